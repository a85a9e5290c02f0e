package write

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file lets a pipeline's relationships find nodes that have no key. The
// ledger keeps the internal id of each ref, so no index is needed. Ids are reused,
// so each node also bears a stamp, which proves it, until the relationships are written.

// refs is what an op adds to the ledger.
type refs struct {
	// names holds the ref of each of its rows, as keys are encoded.
	names []byte
	// stamp is the node's, once stamped is set.
	stamp   int64
	stamped bool
}

const stampProperty = neo.StampProperty

var (
	errForeignStamp = errors.New("a stored node has the property " + stampProperty + ", which is kept for cypherframe's own use")
	errDamaged      = errors.New("the ledger is damaged: run cleanup, and start the job again")
)

func newSalt() int64 { return rand.Int64N(mapping.StampMask) }

func isLoose(o *op) bool { return mapping.HasNoKey(o.key) }

func splitLoose(ops []*op) (loose, keyed []*op) {
	_, groups := group(ops, isLoose)
	return groups[true], groups[false]
}

// eachNode runs a statement that gives each op its node, as n, and passes on a value of that node.
func eachNode(tx *neo.Tx, cypher, expression string, params map[string]any, ops []*op, note func(*op, any)) error {
	rows, err := tx.Rows(cypher+" RETURN collect(i), collect("+expression+")", params)
	if err != nil {
		return err
	}
	for at, i := range rows[0][0].([]any) {
		note(ops[i.(int64)], rows[0][1].([]any)[at])
	}
	return nil
}

// stamp marks the nodes that were there already. One that another step has marked keeps its stamp.
func (w *nodes) stamp(tx *neo.Tx, ops []*op, misses []miss) error {
	ops = slices.DeleteFunc(slices.Clone(without(ops, misses)), func(o *op) bool { return o.refs.stamped })
	if len(ops) == 0 {
		return nil
	}
	params := map[string]any{"n": len(ops), "ids": each(ops, func(o *op) int64 { return o.id }), "stamps": each(ops, func(o *op) int64 { return w.StampOf(o.row) })}
	cypher := fmt.Sprintf("%sMATCH (n) WHERE id(n) = $ids[i] SET n.%s = coalesce(n.%[2]s, $stamps[i])", unwind, stampProperty)
	err := eachNode(tx, cypher, "coalesce(n."+stampProperty+", false)", params, ops, func(o *op, stamp any) { o.refs.stamp, o.refs.stamped = stamp.(int64) })
	if err == nil && slices.ContainsFunc(ops, func(o *op) bool { return !o.refs.stamped }) {
		return errForeignStamp
	}
	return err
}

// packRefs spells, for each ref, the steps from the last id and stamp, and how its name differs from the last.
func packRefs(ops []*op) (packed []byte) {
	var id, stamp int64
	var last []byte
	for _, o := range ops {
		for names := value.Reader(o.refs.names); len(names) > 0; {
			name, shared := names.Skip(1), 0
			for shared < min(len(name), len(last)) && name[shared] == last[shared] {
				shared++
			}
			for _, n := range [...]int64{o.id - id, o.refs.stamp - stamp, int64(shared), int64(len(name) - shared)} {
				packed = binary.AppendVarint(packed, n)
			}
			packed, id, stamp, last = append(packed, name[shared:]...), o.id, o.refs.stamp, name
		}
	}
	return packed
}

func unpackRefs(packed []byte, each func(name []byte, id, stamp int64) error) error {
	var id, stamp int64
	var name []byte
	for len(packed) > 0 {
		var numbers [4]int64
		for i := range numbers {
			n, size := binary.Varint(packed)
			numbers[i], packed = n, packed[max(size, 0):]
		}
		shared, rest := numbers[2], numbers[3]
		if shared < 0 || shared > int64(len(name)) || rest < 0 || rest > int64(len(packed)) || shared+rest == 0 {
			return errDamaged
		}
		id, stamp, name, packed = id+numbers[0], stamp+numbers[1], append(name[:shared], packed[:rest]...), packed[rest:]
		if err := each(name, id, stamp); err != nil {
			return err
		}
	}
	return nil
}

// refIndex reads the job's refs from the ledger, the first time.
func (l *load) refIndex(ctx context.Context) (*spill.Index, error) {
	if l.index != nil {
		return l.index, nil
	}
	err := l.conn.Read(ctx, func(tx *neo.Tx) error {
		sorter := spill.NewSorter(l.WorkDir, sorterBytes/2)
		defer func() { _ = sorter.Close() }() // scratch space
		result, err := tx.Run(anyEntry+"WHERE entry.name = $name AND entry.refs IS NOT NULL RETURN entry.refs", map[string]any{"name": l.Name})
		if err != nil {
			return err
		}
		_, err = result.Each(func(row []any) error {
			return unpackRefs(row[0].([]byte), func(name []byte, id, stamp int64) error {
				return sorter.Add(name, uvarints(id, stamp))
			})
		})
		if err != nil {
			return neo.AgainIfDeleted(err)
		}
		sorted, err := sorter.Sorted()
		if err == nil {
			l.index, err = spill.NewIndex(l.WorkDir, sorterBytes/4, sorted)
		}
		return err
	})
	return l.index, err
}

// recall gives each key the id, or missing or ambiguous, and the stamp that the ledger has for it.
func (f *finder) recall(keys [][]byte, set func(i int, id, stamp int64)) error {
	for i := range keys {
		set(i, missing, 0)
	}
	return f.index.Find(keys, func(i int, places []byte) {
		r := value.Reader(places)
		id, stamp := int64(r.Count()), int64(r.Count())
		for ; len(r) > 0; r.Count() {
			if int64(r.Count()) != id {
				id = ambiguous
			}
		}
		set(i, id, stamp)
	})
}

// confirm is recall for a careful batch: a node that has lost its stamp is missing.
func (f *finder) confirm(tx *neo.Tx, keys [][]byte) (found, error) {
	ids, stamps := make([]int64, len(keys)), make([]int64, len(keys))
	if err := f.recall(keys, func(i int, id, stamp int64) { ids[i], stamps[i] = id, stamp }); err != nil {
		return nil, err
	}
	rows, err := tx.Rows(unwind+"MATCH (n) WHERE id(n) = $ids[i] WITH i, n SKIP 0 WHERE n."+stampProperty+" = $stamps[i] RETURN collect(i)",
		map[string]any{"n": len(keys), "ids": ids, "stamps": stamps})
	if err != nil {
		return nil, err
	}
	confirmed := make(found, len(ids))
	for i, id := range ids {
		confirmed[i] = min(id, missing)
	}
	for _, i := range rows[0][0].([]any) {
		confirmed[i.(int64)] = ids[i.(int64)]
	}
	return confirmed, nil
}

func refFault(k mapping.Key, encoded value.Reader, id int64) graph.Reject {
	if id == ambiguous {
		return k.Reject("more than one node of this job has the ref %s", value.Brief(encoded.Next()))
	}
	return k.Reject("no node of this job has the ref %s, or it has been deleted", value.Brief(encoded.Next()))
}

// unstamp takes the stamps of one batch off their nodes, and deletes its entry.
func unstamp(tx *neo.Tx, name string, entry any) error {
	const ours = entryByID + "AND entry.name = $name AND entry.refs IS NOT NULL "
	params := map[string]any{"id": entry, "name": name}
	rows, err := tx.Rows(ours+"RETURN entry.refs", params)
	if err != nil || len(rows) == 0 {
		return err
	}
	var ids, stamps []int64
	packed, _ := rows[0][0].([]byte)
	// What is damaged cannot be undone, and must not keep the rest from it.
	_ = unpackRefs(packed, func(_ []byte, id, stamp int64) error {
		ids, stamps = append(ids, id), append(stamps, stamp)
		return nil
	})
	_, err = tx.Rows(unwind+"MATCH (n) WHERE id(n) = $ids[i] WITH i, n SKIP 0 WHERE n."+stampProperty+" = $stamps[i] REMOVE n."+stampProperty,
		map[string]any{"n": len(ids), "ids": ids, "stamps": stamps})
	if err == nil {
		_, err = tx.Rows(ours+"DELETE entry", params)
	}
	return err
}
