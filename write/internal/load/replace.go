package load

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// replacer deletes, after the rows are written, the relationships that no row holds. It takes the rows of one
// write, or of all the entries of a job that share a type. It looks only at the owners, which are the nodes
// at the end that an entry replaces, and at their relationships of its type to its other label.
type replacer struct {
	*scratch
	conn    *neo.Conn
	batch   int
	dryRun  bool
	entries []*replacing
	// links holds the rows and then the stored relationships, by type and ends.
	links *spill.Sorter
	// owners holds their keys, by entry and type.
	owners *spill.Sorter
	// decisions holds, by owner, whatever spares it and then its stale relationships.
	decisions *spill.Sorter
	// commit runs the deletes of one entry.
	commit func(ctx context.Context, entry int, count int64, work func(*neo.Tx) error) error
	// spared counts the owners at each end that keep stale relationships because of a bad row.
	spared [2]int64
	// sparesAll is set by a row that could not be split into its cells, and so may be any owner's.
	sparesAll bool
}

// replacing is one entry.
type replacing struct {
	rowEnds
	// side is that of the owners, or noSide where the rows are only kept.
	side int
	// noted counts its rows, but for those that their reader has found bad.
	noted int64
}

const noSide = -1

var replacedSides = map[schema.Replace]int{
	"": noSide, schema.ReplaceNone: noSide, schema.ReplaceSource: source, schema.ReplaceTarget: target,
}

// What became of a row.
const (
	goodRow = iota
	nullRow
	badRow
)

func newReplacer(space *scratch, conn *neo.Conn, dryRun bool) *replacer {
	r := &replacer{scratch: space, conn: conn, dryRun: dryRun}
	r.links = r.sorter()
	r.owners = r.sorter()
	r.decisions = r.sorter()
	return r
}

func (r *replacer) join(w *relationships) *replacing {
	e := &replacing{rowEnds: rowEnds{w, r.sorter()}, side: replacedSides[w.Replace]}
	r.entries = append(r.entries, e)
	return e
}

// note keeps the current row, for which encoding has given why.
func (e *replacing) note(why error) error {
	w := e.w
	e.noted++
	if why == nil {
		_, typeSlot, own := w.SplitKey(w.Row.Key)
		return e.add(append(pack(nil, goodRow, int64(typeSlot)), own...))
	}
	for side := range w.ends {
		if w.EncodeEnd(side) != nil {
			w.Ends[side].Row.Key = nil
		}
	}
	if errors.Is(why, mapping.ErrFiltered) {
		return e.add(pack(nil, nullRow, int64(w.TypeSlot)))
	}
	return e.add(pack(nil, badRow, int64(w.TypeSlot)))
}

func linkKey(typeName string, from, to int64) []byte {
	return pack(value.Append(nil, typeName), from, to)
}

// spare leaves an owner as it is: without one of its rows, the table's picture of it is incomplete.
func (r *replacer) spare(side int, id int64) error {
	return r.decisions.Add(append(pack(nil, int64(side), id), 0), nil)
}

// gather finds the nodes of the latest entry's rows.
func (r *replacer) gather(ctx context.Context, refs *spill.Index) error {
	at := len(r.entries) - 1
	e := r.entries[at]
	r.sparesAll = r.sparesAll || e.noted < e.w.load.Report.Read
	return e.each(ctx, refs, func(ends [2]*node, data value.Reader) error {
		state := unpack(&data)
		typeSlot := unpack(&data)
		known := state != badRow || e.w.TypeColumn == nil
		if known && e.side != noSide && ends[e.side].id >= 0 && ends[e.side].id != plannedID {
			owner := append(pack(nil, int64(at), typeSlot), ends[e.side].key...)
			if err := r.owners.Add(owner, nil); err != nil {
				return err
			}
		}
		if state == nullRow {
			return nil
		}
		if state == badRow || min(ends[source].id, ends[target].id) < 0 {
			return errors.Join(r.spare(source, ends[source].id), r.spare(target, ends[target].id))
		}
		key := linkKey(e.w.TypeName(int(typeSlot)), ends[source].id, ends[target].id)
		return r.links.Add(append(key, 0), append(pack(nil, int64(at)), data...))
	})
}

// sweep comes once every entry is gathered.
func (r *replacer) sweep(ctx context.Context) error {
	var group, last []byte
	var keys [][]byte
	err := r.owners.Each(func(owner, _ value.Reader) error {
		const groupBytes = 16
		if bytes.Equal(owner, last) {
			return nil
		}
		if len(keys) == lookupKeys || !bytes.Equal(owner[:groupBytes], group) {
			if err := r.readStored(ctx, group, keys); err != nil {
				return err
			}
			group = owner[:groupBytes]
			keys = nil
		}
		keys = append(keys, owner[groupBytes:])
		last = owner
		return nil
	})
	if err == nil {
		err = r.readStored(ctx, group, keys)
	}
	if err == nil {
		err = r.findStale()
	}
	if err == nil {
		err = r.deleteStale(ctx)
	}
	return err
}

// readStored adds the relationships of some owners. A second attempt adds them again, which findStale allows for.
func (r *replacer) readStored(ctx context.Context, group value.Reader, keys [][]byte) error {
	if len(keys) == 0 {
		return nil
	}
	at := unpack(&group)
	typeSlot := unpack(&group)
	e := r.entries[at]
	typeName := e.w.TypeName(int(typeSlot))
	other := [2]string{"t", "s"}[e.side]
	owner := e.w.ends[e.side]
	var own []string
	for _, entry := range r.entries {
		own = append(own, storedKey(entry.w.Key, r.conn, "r")...)
	}
	// Without the barriers the planner may start from all the nodes of the other label.
	cypher := fmt.Sprintf("UNWIND $ids AS id MATCH (%[1]s) WHERE id(%[1]s) = id WITH %[1]s SKIP 0 "+
		"MATCH (s)-[r%s]->(t) WITH s, r, t SKIP 0 WHERE %s%s RETURN id(r), id(s), id(t), [%s]",
		[2]string{"s", "t"}[e.side], neo.Labels(typeName), other, neo.Labels(e.w.ends[1-e.side].label),
		strings.Join(own, ", "))
	return r.conn.Read(ctx, func(tx *neo.Tx) error {
		ids, err := owner.find(tx, keys)
		if err == nil && owner.byRef && r.dryRun { // no node has a stamp
			err = owner.recall(keys, func(i int, id, _ int64) { ids[i] = id })
		}
		if err != nil {
			return err
		}
		ids = slices.DeleteFunc(ids, func(id int64) bool { return id < 0 || id == plannedID })
		err = tx.Each(cypher, map[string]any{"ids": []int64(ids)}, func(row []any) error {
			data, exact := fromStored(pack(nil, at, row[0].(int64)), row[3].([]any))
			if !exact {
				return neo.ErrHostZone
			}
			return r.links.Add(append(linkKey(typeName, row[1].(int64), row[2].(int64)), 1), data)
		})
		return neo.AgainIfDeleted(err)
	})
}

// heldRow is a row among those of one type between two nodes.
type heldRow struct {
	entry int
	key   string
}

// findStale compares the rows and the stored relationships of each type and pair of nodes.
func (r *replacer) findStale() error {
	var pair value.Reader
	rows, seen := map[heldRow]bool{}, map[int64]bool{}
	ends := func() [2]int64 {
		ids := pair[len(pair)-16:]
		return [2]int64{unpack(&ids), unpack(&ids)}
	}
	// A row that is not stored by now is one that the server has refused.
	spareRefused := func() (err error) {
		for row, stored := range rows {
			if side := r.entries[row.entry].side; !stored && side != noSide && !r.dryRun {
				err = errors.Join(err, r.spare(side, ends()[side]))
			}
		}
		return err
	}
	err := r.links.Each(func(key, data value.Reader) error {
		if !bytes.Equal(key[:len(key)-1], pair) {
			if err := spareRefused(); err != nil {
				return err
			}
			pair = key[:len(key)-1]
			rows = map[heldRow]bool{}
			seen = map[int64]bool{}
		}
		entry := unpack(&data)
		if key[len(key)-1] == 0 {
			if mapping.HasNoKey(data) {
				data = nil
			}
			rows[heldRow{int(entry), string(data)}] = false
			return nil
		}
		id := unpack(&data)
		kept := seen[id]
		seen[id] = true
		for at, e := range r.entries {
			for _, row := range [2]heldRow{{at, string(data.Skip(len(e.w.Key)))}, {at, ""}} {
				if _, held := rows[row]; held {
					rows[row] = true
					kept = true
				}
			}
		}
		if kept {
			return nil
		}
		side := r.entries[entry].side
		return r.decisions.Add(append(pack(nil, int64(side), ends()[side]), 1), append(pack(nil, entry, id), pair...))
	})
	return errors.Join(err, spareRefused())
}

// deleteProved checks the type and the ends, because ids are reused after a delete.
const deleteProved = unwind + "MATCH (s)-[r]->(t) WHERE id(r) = $r[i] WITH i, s, r, t SKIP 0 " +
	"WHERE type(r) = $types[i] AND id(s) = $s[i] AND id(t) = $t[i] DELETE r"

func (r *replacer) deleteStale(ctx context.Context) error {
	batches := make([][]value.Reader, len(r.entries))
	flush := func(entry int) error {
		var ids, from, to []int64
		var types []any
		for _, stale := range batches[entry] {
			ids = append(ids, unpack(&stale))
			types = append(types, stale.Next())
			from = append(from, unpack(&stale))
			to = append(to, unpack(&stale))
		}
		batches[entry] = nil
		if len(ids) == 0 {
			return nil
		}
		return r.commit(ctx, entry, int64(len(ids)), func(tx *neo.Tx) error {
			_, err := tx.Rows(deleteProved, map[string]any{"n": len(ids), "r": ids, "types": types, "s": from, "t": to})
			return neo.AgainIfDeleted(err)
		})
	}
	var spared, counted []byte
	err := r.decisions.Each(func(key, data value.Reader) error {
		switch owner := key[:len(key)-1]; {
		case key[len(key)-1] == 0:
			spared = owner
		case bytes.Equal(owner, counted):
		case bytes.Equal(owner, spared) || r.sparesAll:
			r.spared[binary.BigEndian.Uint64(owner)]++
			counted = owner
		default:
			entry := int(unpack(&data))
			batches[entry] = append(batches[entry], data)
			if len(batches[entry]) >= r.batch {
				return flush(entry)
			}
		}
		return nil
	})
	for entry := 0; entry < len(batches) && err == nil; entry++ {
		err = flush(entry)
	}
	return err
}

func (r *replacer) warnings() (warnings []string) {
	for side, count := range r.spared {
		if count > 0 {
			owners := value.Count(count, mapping.SideNames[side]+" node")
			warnings = append(warnings, owners+" kept all old relationships, because of rejected rows")
		}
	}
	return warnings
}

// replace is for a single write, which has noted its rows as it read them.
func (w *relationships) replace(ctx context.Context) error {
	l, r := w.load, w.replacer
	r.batch = l.BatchSize
	r.commit = func(ctx context.Context, _ int, count int64, work func(*neo.Tx) error) error {
		if l.DryRun {
			l.Note(func(report *graph.Report) { report.Plan.Replaced += count })
			return nil
		}
		err := l.conn.Write(ctx, work)
		if err == nil {
			l.Note(func(report *graph.Report) { report.RelationshipsDeleted += count })
		}
		return err
	}
	if l.DryRun && w.ends[source].merger != nil {
		w.ends[source].simulated, w.ends[target].simulated = allMerged, allMerged
	}
	err := r.gather(ctx, nil)
	if err == nil {
		err = r.sweep(ctx)
	}
	if err != nil && !l.DryRun {
		return fmt.Errorf("all rows are written, but some old relationships are left; run the write again: %w", err)
	}
	l.Note(func(report *graph.Report) { report.Warnings = append(report.Warnings, r.warnings()...) })
	return err
}
