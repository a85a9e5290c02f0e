package load

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
)

// This file runs the workers of a write, and commits their batches.

// openLog makes each later commit take effect once. The job may be nil.
func (l *tableLoad) openLog(ctx context.Context, job *ledger.Job) (err error) {
	if l.log == nil && !l.DryRun {
		l.log, err = ledger.OpenWorkers(ctx, l.conn, job, l.Workers)
	}
	return err
}

// pass is one way of applying batches of ops.
type pass struct {
	// apply sends a batch in a transaction, and gives the ops that found nothing to
	// apply to. Unless careful, it may act on what it learnt before the transaction.
	apply func(tx *neo.Tx, ops []*op, careful bool) ([]miss, error)
	// properties tells the column behind a server's message.
	properties *properties
	// isBadRow tells that the server refused a row, and not the whole write.
	isBadRow func(error) bool
	*queue
}

// errUndo comes with misses that may have changed something. The batch is rolled back, and sent again without them.
var errUndo = errors.New("the batch has bad rows")

// parallel calls step on each worker until it has no more to do, or the write
// stops. Batches under way are left to end, so that their outcome is known.
func (l *tableLoad) parallel(ctx context.Context, step func(worker int) (more bool, err error)) error {
	var workers sync.WaitGroup
	for worker := range l.Workers {
		workers.Go(func() {
			for more, err := true, error(nil); l.Stop(err) == nil && more; {
				err = context.Cause(ctx)
				if err == nil {
					more, err = step(worker)
				}
			}
		})
	}
	workers.Wait()
	return l.Stop(nil)
}

// drain hands its batches to the workers.
func (q *queue) drain(ctx context.Context, send func(worker int, ops []*op) error) error {
	var taking sync.Mutex
	return q.load.parallel(ctx, func(worker int) (bool, error) {
		taking.Lock()
		ops, err := q.take(q.load.BatchSize, batchBytes, 0)
		taking.Unlock()
		if err != nil || len(ops) == 0 {
			return false, err
		}
		return true, send(worker, ops)
	})
}

// commit applies a batch and accounts for its rows. Where the server refuses
// it, it halves the batch until the bad rows are alone.
func (p *pass) commit(ctx context.Context, worker int, ops []*op, careful bool) error {
	l := p.load
	var misses []miss
	var counters neo.Counters
	err := l.conn.Write(ctx, l.log.Once(worker, func(tx *neo.Tx) (err error) {
		tx.Divisible = len(ops) > 1 || l.outOfMemory.Load()
		if tx.Repeated {
			l.Note(func(r *graph.Report) { l.progress("trying a batch again", r.Written+r.Folded, r.Read) })
		}
		misses, err = p.apply(tx, ops, careful || tx.Unsure)
		counters = tx.Counters
		if err == nil {
			err = l.step.record(tx, p.queue, ops, misses)
		}
		if neo.Is(err, "EntityNotFound") && !p.isBadRow(err) || errors.Is(err, errStale) {
			careful = true
			return neo.Again(err)
		}
		return err
	}))
	switch {
	case err == nil:
		l.account(p, ops, misses, counters)
		return nil
	case errors.Is(err, errUndo):
		l.miss(misses...)
		ops = without(ops, misses)
		if err := l.Stop(nil); err != nil || len(ops) == 0 {
			return err
		}
		return p.commit(ctx, worker, ops, careful)
	case errors.Is(err, neo.ErrUnknownOutcome) && (l.log != nil || !p.isBadRow(err)):
		l.Note(func(r *graph.Report) { r.Unknown += p.finishedRows(ops) })
		return err
	case !p.isBadRow(err) && !neo.TooLarge(err):
		return err
	case !careful && !neo.TooLarge(err): // the fault may be a shortcut's
		return p.commit(ctx, worker, ops, true)
	case len(ops) == 1:
		if neo.TooLarge(err) {
			l.outOfMemory.Store(true)
		}
		// The row has failed on its own, so no caller should retry, even for a lack of memory.
		bad := graph.Reject{
			Column: p.properties.blame(err.Error()), Cause: neo.Brief(err),
			Kind: graph.RejectServer, Err: neo.Final(err),
		}
		if rows := ops[0].rowCount(); rows > 1 {
			bad.Cause = fmt.Sprintf("%d rows for one entity, from row %d on, were refused together: %s",
				rows, ops[0].row, bad.Cause)
		}
		l.Reject(bad, ops[0].rows()...)
		return l.Stop(nil)
	}
	if err := p.commit(ctx, worker, ops[:len(ops)/2], true); err != nil {
		return err
	}
	return p.commit(ctx, worker, ops[len(ops)/2:], true)
}

func (p *pass) finishedRows(ops []*op) (rows int64) {
	for _, o := range ops {
		if !p.preliminary {
			rows += o.rowCount()
		}
	}
	return rows
}

// refusesRow tells the errors that a row can cause in a statement that we generated.
func refusesRow(err error) bool {
	return neo.Is(err, "ConstraintValidationFailed", "ConstraintViolation") ||
		neo.Is(err, "TypeError", "ArgumentError", "DataUnsupportedByStoreFormat") ||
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
		ops[i.(int64)].several = done[i.(int64)]
		done[i.(int64)] = true
	}
	for i, o := range ops {
		if !done[i] {
			others = append(others, o)
		}
	}
	return others, nil
}
