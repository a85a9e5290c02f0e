package load

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
	"github.com/cypherframe/cypherframe/internal/resolve"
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

var errForeignStamp = errors.New("a stored node has the property " + stampProperty +
	", which is kept for cypherframe's own use")

func newSalt() int64 { return rand.Int64N(mapping.StampMask) }

func splitKeyless(ops []*op) (unkeyed, keyed []*op) {
	_, groups := group(ops, func(o *op) bool { return mapping.HasNoKey(o.key) })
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

// setStamps gives each node a stamp, unless it has one.
const setStamps = unwind + "MATCH (n) WHERE id(n) = $ids[i] " +
	"SET n." + stampProperty + " = coalesce(n." + stampProperty + ", $stamps[i])"

func stampParams(ops []*op, stamp func(*op) int64) map[string]any {
	return map[string]any{"n": len(ops), "ids": value.MapList(ops, idOf), "stamps": value.MapList(ops, stamp)}
}

// stamp marks the nodes that were there already. One that another step has marked keeps its stamp.
func (w *nodes) stamp(tx *neo.Tx, ops []*op, misses []miss) error {
	ops = lists.Keep(without(ops, misses), func(o *op) bool { return !o.refs.stamped })
	if len(ops) == 0 {
		return nil
	}
	params := stampParams(ops, func(o *op) int64 { return w.StampOf(o.row) })
	err := eachNode(tx, setStamps, "coalesce(n."+stampProperty+", false)", params, ops, func(o *op, stamp any) {
		o.refs.stamp, o.refs.stamped = stamp.(int64)
	})
	if err == nil && slices.ContainsFunc(ops, func(o *op) bool { return !o.refs.stamped }) {
		return errForeignStamp
	}
	return err
}

// refsOf takes ops that all have refs, or have none.
func refsOf(ops []*op) (all ledger.Refs) {
	for _, o := range ops {
		if o.refs == nil {
			break
		}
		for names := value.Reader(o.refs.names); len(names) > 0; {
			all.Add(ledger.Ref{Name: names.Skip(1), ID: o.id, Stamp: o.refs.stamp})
		}
	}
	return all
}

// refIndex reads the job's refs from the ledger, the first time.
func (j *jobRun) refIndex(ctx context.Context) (*spill.Index, error) {
	if j.index != nil {
		return j.index, nil
	}
	err := j.conn.Read(ctx, func(tx *neo.Tx) error {
		sorter := spill.NewSorter(j.WorkDir, sorterBytes/2)
		defer sorter.Close()
		err := j.ledger.EachRef(tx, func(ref ledger.Ref) error {
			return sorter.Add(ref.Name, uvarints(ref.ID, ref.Stamp))
		})
		if err == nil {
			j.index, err = j.scratch.index(sorter)
		}
		return err
	})
	return j.index, err
}

// recall gives each key the id, or missing or ambiguous, and the stamp that the ledger has for it.
func (f *finder) recall(keys [][]byte, set func(i int, id, stamp int64)) error {
	for i := range keys {
		set(i, missing, 0)
		if f.plan == nil {
			continue
		}
		id, proof, err := f.plan.FindRef(keys[i])
		if err != nil {
			return err
		}
		set(i, id, ^proof) // which is negative, as no stamp is
	}
	return f.index.Find(keys, func(i int, places []byte) {
		r := value.Reader(places)
		id := int64(r.Count())
		stamp := int64(r.Count())
		for ; len(r) > 0; r.Count() {
			id = resolve.Match(id, int64(r.Count()))
		}
		set(i, id, stamp)
	})
}

// confirm is recall for a careful batch: a node that has lost its stamp is missing.
func (f *finder) confirm(tx *neo.Tx, keys [][]byte) (found, error) {
	ids := make([]int64, len(keys))
	stamps := make([]int64, len(keys))
	if err := f.recall(keys, func(i int, id, stamp int64) { ids[i], stamps[i] = id, stamp }); err != nil {
		return nil, err
	}
	const stamped = unwind + "MATCH (n) WHERE id(n) = $ids[i] WITH i, n SKIP 0 " +
		"WHERE n." + stampProperty + " = $stamps[i] RETURN collect(i)"
	rows, err := tx.Rows(stamped, map[string]any{"n": len(keys), "ids": ids, "stamps": stamps})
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
	return confirmed, f.prove(tx, ids, stamps, confirmed)
}

// prove confirms the unchanged nodes of a mirror, by what identifies them.
func (f *finder) prove(tx *neo.Tx, ids, stamps []int64, confirmed found) error {
	var places []int
	for i, stamp := range stamps {
		if stamp < 0 && ids[i] >= 0 {
			places = append(places, i)
		}
	}
	if len(places) == 0 {
		return nil
	}
	same, err := f.plan.Prove(tx, value.MapList(places, func(i int) int64 { return ids[i] }),
		value.MapList(places, func(i int) int64 { return ^stamps[i] }))
	for at, i := range places {
		if same[at] {
			confirmed[i] = ids[i]
		}
	}
	return err
}

func refFault(k mapping.Key, encoded value.Reader, id int64) graph.Reject {
	cause := resolve.RefCause(id, encoded.Next())
	if id == missing {
		cause += ", or it has been deleted"
	}
	return k.Reject(graph.RejectUnmatched, "%s", cause)
}
