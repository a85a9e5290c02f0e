package write

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// step is the checkpoint of one write of a job. Each transaction records the
// places of its ops in their queue, which depend on nothing but the table and the
// mapping. A bad row is not recorded, so a resumed run meets and reports it again.
// The methods do nothing on a nil step.
type step struct {
	load *load
	path string
	// salt sets its stamps apart from those of other steps.
	salt int64
	// done holds the places that earlier runs committed, by queue, and earlier their counts.
	done    map[int]*spill.Bits
	earlier graph.Report
	// filtered holds those of the places that a statement has left out on purpose.
	filtered spill.Bits
	// matches holds the lists of rows that a match by content has made.
	matches [2]spill.Bits
}

// open fences the write, and learns what is done.
func (s *step) open(ctx context.Context, j *job) (err error) {
	if s == nil {
		return nil
	}
	if !j.DryRun {
		j.ledger, err = newLedger(ctx, j.conn, s.load, j.Workers)
	}
	if err == nil && !j.DryRun {
		err = s.recallMatches(ctx)
	}
	if err != nil || !s.load.Resume {
		return err
	}
	return j.conn.Read(ctx, func(tx *neo.Tx) error {
		s.done, s.earlier = map[int]*spill.Bits{}, graph.Report{}
		result, err := tx.Run(anyEntry+"WHERE entry.name = $name AND entry.kind = 'batch' AND entry.step = $step "+
			"RETURN entry.queue, entry.places, entry.counts, entry.filtered",
			map[string]any{"name": s.load.Name, "step": s.path})
		if err != nil {
			return err
		}
		_, err = result.Each(func(row []any) error {
			number := int(row[0].(int64))
			s.done[number] = cmp.Or(s.done[number], &spill.Bits{})
			addRuns(s.done[number], row[1].([]byte))
			if runs, ok := row[3].([]byte); ok {
				addRuns(&s.filtered, runs)
			}
			for i, count := range serverCounts(&s.earlier) {
				*count += row[2].([]any)[i].(int64)
			}
			return nil
		})
		return neo.AgainIfDeleted(err)
	})
}

func serverCounts(r *graph.Report) []*int64 {
	return []*int64{&r.NodesCreated, &r.NodesDeleted, &r.RelationshipsCreated, &r.RelationshipsDeleted}
}

func (s *step) addEarlier(r *graph.Report) {
	for i := 0; s != nil && i < len(serverCounts(r)); i++ {
		*serverCounts(r)[i] += *serverCounts(&s.earlier)[i]
	}
}

// skips tells whether an earlier run committed the op, and accounts for it if so.
func (s *step) skips(q *queue, o *op) bool {
	if s == nil || s.done[q.number] == nil || !s.done[q.number].Has(o.place) {
		return false
	}
	if s.filtered.Has(o.place) {
		q.job.filter()
	} else if !q.preliminary {
		q.job.Note(func(r *graph.Report) {
			r.Written, r.Folded, r.Resumed = r.Written+1, r.Folded+o.rowCount()-1, r.Resumed+o.rowCount()
		})
	}
	return true
}

// record adds the checkpoint of a batch to the batch's own transaction.
func (s *step) record(tx *neo.Tx, q *queue, ops []*op, misses []miss) error {
	if s == nil {
		return nil
	}
	rerun := q.job.rerun
	if rerun != nil && q != rerun.queue { // merged ends are safe to repeat
		return nil
	}
	// A statement may have written something for a row before it filtered it.
	var filtered []int64
	if rerun != nil && len(misses) > 0 && misses[0].Cause == "" {
		for _, m := range misses {
			filtered = append(filtered, m.op.place)
		}
		misses = nil
	}
	if ops = without(ops, misses); len(ops) == 0 {
		return nil
	}
	c := tx.Counters
	entry := map[string]any{
		"name": s.load.Name, "step": s.path, "queue": q.number, "places": runsOf(each(ops, func(o *op) int64 { return o.place })),
		"counts": []int{c.NodesCreated, c.NodesDeleted, c.RelationshipsCreated, c.RelationshipsDeleted},
	}
	if ops[0].refs != nil {
		entry["refs"] = packRefs(ops)
	}
	if filtered != nil {
		entry["filtered"] = runsOf(filtered)
	}
	rerun.describe(entry, ops)
	_, err := addEntry(tx, "batch", entry)
	return err
}

func without(ops []*op, misses []miss) []*op {
	if len(misses) == 0 {
		return ops
	}
	missed := map[*op]bool{}
	for _, m := range misses {
		missed[m.op] = true
	}
	return slices.DeleteFunc(slices.Clone(ops), func(o *op) bool { return missed[o] })
}

// runsOf spells a set as the gap before each run of neighbours, doubled, and plus one if a length follows.
func runsOf(places []int64) (runs []byte) {
	slices.Sort(places)
	var end int64
	for len(places) > 0 {
		n := 1
		for n < len(places) && places[n] == places[0]+int64(n) {
			n++
		}
		if gap := uint64(places[0]-end) << 1; n == 1 {
			runs = binary.AppendUvarint(runs, gap)
		} else {
			runs = binary.AppendUvarint(binary.AppendUvarint(runs, gap|1), uint64(n))
		}
		end, places = places[0]+int64(n), places[n:]
	}
	return runs
}

// addRuns gives the number of places.
func addRuns(set *spill.Bits, runs value.Reader) (count int64) {
	for place := int64(0); len(runs) > 0; {
		gap, n := runs.Count(), 1
		if gap&1 == 1 {
			n = runs.Count()
		}
		count += int64(n)
		for place += int64(gap >> 1); n > 0; place, n = place+1, n-1 {
			set.Add(place)
		}
	}
	return count
}
