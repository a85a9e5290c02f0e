package write

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// pass is one way of applying batches of ops.
type pass struct {
	// apply sends a batch in a transaction, and gives the ops that found nothing to
	// apply to. Unless careful, it may act on what it learnt before the transaction.
	apply func(tx *neo.Tx, ops []*op, careful bool) ([]miss, error)
	// blame names the column behind a server's message.
	blame func(message string) string
	// isBadRow tells that the server refused a row, and not the whole write.
	isBadRow func(error) bool
	*queue
}

// stepWriting names the progress of committed rows.
const stepWriting = "writing"

// errUndo comes with misses that may have changed something. The batch is rolled back, and sent again without them.
var errUndo = errors.New("the batch has bad rows")

// parallel calls step on each worker until it has no more to do, or the job
// stops. Batches under way are left to end, so that their outcome is known.
func (j *job) parallel(ctx context.Context, step func(worker int) (more bool, err error)) error {
	var workers sync.WaitGroup
	for worker := range j.Workers {
		workers.Go(func() {
			for more, err := true, error(nil); j.Stop(err) == nil && more; {
				if err = context.Cause(ctx); err == nil {
					more, err = step(worker)
				}
			}
		})
	}
	workers.Wait()
	return j.Stop(nil)
}

// drain hands the batches of a queue to the workers.
func (j *job) drain(ctx context.Context, q *queue, send func(worker int, ops []*op) error) error {
	var taking sync.Mutex
	return j.parallel(ctx, func(worker int) (bool, error) {
		taking.Lock()
		ops, err := q.take(j.BatchSize, batchBytes, 0)
		taking.Unlock()
		if err != nil || len(ops) == 0 {
			return false, err
		}
		return true, send(worker, ops)
	})
}

// commit applies a batch and accounts for its rows. Where the server refuses
// it, it halves the batch until the bad rows are alone.
func (j *job) commit(ctx context.Context, worker int, p *pass, ops []*op, careful bool) error {
	var misses []miss
	var counters neo.Counters
	err := j.conn.Write(ctx, j.workerLog.Once(worker, func(tx *neo.Tx) (err error) {
		tx.Divisible = len(ops) > 1 || j.starved.Load()
		if tx.Repeated {
			j.Note(func(r *graph.Report) { j.progress("trying a batch again", r.Written+r.Folded, r.Read) })
		}
		misses, err = p.apply(tx, ops, careful || tx.Unsure)
		if counters = tx.Counters; err == nil {
			err = j.step.record(tx, p.queue, ops, misses)
		}
		if neo.Is(err, "EntityNotFound") && !p.isBadRow(err) || errors.Is(err, errStale) {
			careful = true
			return neo.Again(err)
		}
		return err
	}))
	switch {
	case err == nil:
		j.account(p, ops, misses, counters)
		return nil
	case errors.Is(err, errUndo):
		for _, m := range misses {
			j.miss(m)
		}
		ops = without(ops, misses)
		if err := j.Stop(nil); err != nil || len(ops) == 0 {
			return err
		}
		return j.commit(ctx, worker, p, ops, careful)
	case errors.Is(err, neo.ErrUnknownOutcome) && (j.workerLog != nil || !p.isBadRow(err)):
		j.Note(func(r *graph.Report) { r.Unknown += p.finishedRows(ops) })
		return err
	case !p.isBadRow(err) && !neo.TooLarge(err):
		return err
	case !careful && !neo.TooLarge(err): // the fault may be a shortcut's
		return j.commit(ctx, worker, p, ops, true)
	case len(ops) == 1:
		if neo.TooLarge(err) {
			j.starved.Store(true)
		}
		bad := graph.Reject{Column: p.blame(err.Error()), Cause: neo.Brief(err)}
		if rows := ops[0].rowCount(); rows > 1 {
			bad.Cause = fmt.Sprintf("%d rows for one entity, from row %d on, were refused together: %s", rows, ops[0].row, bad.Cause)
		}
		j.Reject(bad, ops[0].rows()...)
		return j.Stop(nil)
	}
	if err := j.commit(ctx, worker, p, ops[:len(ops)/2], true); err != nil {
		return err
	}
	return j.commit(ctx, worker, p, ops[len(ops)/2:], true)
}

func (p *pass) finishedRows(ops []*op) (rows int64) {
	for _, o := range ops {
		if !p.preliminary {
			rows += o.rowCount()
		}
	}
	return rows
}

func (j *job) account(p *pass, ops []*op, misses []miss, counters neo.Counters) {
	written, rows := int64(len(ops)-len(misses)), p.finishedRows(ops)
	for _, m := range misses {
		rows -= m.op.rowCount()
		j.miss(m)
	}
	j.Note(func(r *graph.Report) {
		for _, o := range ops {
			if o.several {
				j.Several++
			}
			if o.parallel && j.rerun != nil { // a pipeline has matched it by content
				j.Unmatched++
			}
		}
		r.NodesCreated += int64(counters.NodesCreated)
		r.NodesDeleted += int64(counters.NodesDeleted)
		r.RelationshipsCreated += int64(counters.RelationshipsCreated)
		r.RelationshipsDeleted += int64(counters.RelationshipsDeleted)
		if !p.preliminary {
			r.Written += written
			r.Folded += rows - written
			j.progress(stepWriting, r.Written+r.Folded+r.Filtered+r.Rejected, r.Read)
		}
	})
}

func (j *job) miss(m miss) {
	if m.Cause != "" {
		j.Reject(m.Reject, m.op.rows()...)
	} else {
		j.Note(func(r *graph.Report) { r.Filtered += m.op.rowCount() })
	}
}

// refusesRow tells the errors that a row can cause in a statement that we generated.
func refusesRow(err error) bool {
	return neo.Is(err, "ConstraintValidationFailed", "ConstraintViolation", "TypeError", "ArgumentError", "DataUnsupportedByStoreFormat") ||
		neo.Code(err) != "" && strings.Contains(err.Error(), "too large to index")
}

// unwind starts the statements that take a list for each thing that they need to know of a row.
const unwind = "UNWIND range(0, $n - 1) AS i "

// applied runs a statement that returns the list of the i that it applied, and gives the other ops.
func applied(tx *neo.Tx, cypher string, params map[string]any, ops []*op) (others []*op, err error) {
	params["n"] = len(ops)
	rows, err := tx.Rows(cypher, params)
	if err != nil {
		return nil, err
	}
	done := make([]bool, len(ops))
	for _, i := range rows[0][0].([]any) {
		ops[i.(int64)].several, done[i.(int64)] = done[i.(int64)], true
	}
	for i, o := range ops {
		if !done[i] {
			others = append(others, o)
		}
	}
	return others, nil
}
