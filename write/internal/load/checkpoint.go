package load

import (
	"context"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
	"github.com/cypherframe/cypherframe/write/internal/mirror"
)

// step is the checkpoint of one write of a job. Each transaction records the
// places of its ops in their queue, which depend on nothing but the table and the
// mapping. A bad row is not recorded, so a resumed run meets and reports it again.
// The methods do nothing on a nil step.
type step struct {
	job *jobRun
	// entry is empty for a single write. Path is that of the entry, or of a share of it.
	entry graph.Step
	path  string
	// salt sets its stamps apart from those of other steps.
	salt int64
	// earlier is what earlier runs have committed.
	earlier ledger.Committed
	// matches holds the lists of rows that a match by content has made.
	matches [2]spill.Bits
	// mirrored is set in a mirror, and takes the place of such a match.
	mirrored *mirror.Rows
}

// open fences the write, and learns what is done.
func (s *step) open(ctx context.Context, l *tableLoad) (err error) {
	if s == nil {
		return nil
	}
	err = l.openLog(ctx, s.job.ledger)
	if s.mirrored != nil {
		s.matches[apartRows] = s.mirrored.Apart
	} else if err == nil && !l.DryRun && s.entry.Path != "" && byContent(s.entry) {
		s.matches, err = s.job.ledger.Matched(ctx, s.entry.Path)
	}
	if err != nil || !s.job.Resume {
		return err
	}
	s.earlier, err = s.job.ledger.Committed(ctx, s.path)
	return err
}

func serverCounts(r *graph.Report) []*int64 {
	return []*int64{&r.NodesCreated, &r.NodesDeleted, &r.RelationshipsCreated, &r.RelationshipsDeleted}
}

func (s *step) addEarlier(r *graph.Report) {
	for i := 0; s != nil && i < len(serverCounts(r)); i++ {
		*serverCounts(r)[i] += s.earlier.Counts[i]
	}
}

// skips tells whether an earlier run committed the op, and accounts for it if so.
func (s *step) skips(q *queue, o *op) bool {
	if s == nil || s.earlier.Places[q.number] == nil || !s.earlier.Places[q.number].Has(o.place) {
		return false
	}
	if s.earlier.Filtered.Has(o.place) {
		q.load.filter()
	} else if !q.preliminary {
		q.load.Note(func(r *graph.Report) {
			r.Written++
			r.Folded += o.rowCount() - 1
			r.Resumed += o.rowCount()
		})
	}
	return true
}

// record adds the checkpoint of a batch to the batch's own transaction.
func (s *step) record(tx *neo.Tx, q *queue, ops []*op, misses []miss) error {
	if s == nil {
		return nil
	}
	rerun := q.load.rerun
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
	ops = without(ops, misses)
	if len(ops) == 0 {
		return nil
	}
	return s.job.ledger.AddBatch(tx, ledger.Batch{
		Step:     s.path,
		Queue:    q.number,
		Places:   value.MapList(ops, func(o *op) int64 { return o.place }),
		Filtered: filtered,
		Counters: tx.Counters,
		Refs:     refsOf(ops),
		Sums:     rerun.sumsOf(ops),
	})
}

func without(ops []*op, misses []miss) []*op {
	if len(misses) == 0 {
		return ops
	}
	missed := map[*op]bool{}
	for _, m := range misses {
		missed[m.op] = true
	}
	return lists.Keep(ops, func(o *op) bool { return !missed[o] })
}
