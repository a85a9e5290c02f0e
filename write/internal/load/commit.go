package load

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
)

// committer runs the workers of a write, and commits their batches.
type committer struct {
	conn *neo.Conn
	// opts is shared, since a writer may lower the number of workers.
	opts *Options
	*tally
	// log is set where the write is not safe to repeat, or can be taken over.
	log *ledger.Workers
	// outOfMemory is set once a single op has lacked memory for the whole retry time. No other waits for it again.
	outOfMemory atomic.Bool
}

// openLog makes each later commit take effect once. The job may be nil.
func (c *committer) openLog(ctx context.Context, job *ledger.Job) (err error) {
	if c.log == nil && !c.opts.DryRun {
		c.log, err = ledger.OpenWorkers(ctx, c.conn, job, c.opts.Workers)
	}
	return err
}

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

// errUndo comes with misses that may have changed something. The batch is rolled back, and sent again without them.
var errUndo = errors.New("the batch has bad rows")

// parallel calls step on each worker until it has no more to do, or the write
// stops. Batches under way are left to end, so that their outcome is known.
func (c *committer) parallel(ctx context.Context, step func(worker int) (more bool, err error)) error {
	var workers sync.WaitGroup
	for worker := range c.opts.Workers {
		workers.Go(func() {
			for more, err := true, error(nil); c.Stop(err) == nil && more; {
				err = context.Cause(ctx)
				if err == nil {
					more, err = step(worker)
				}
			}
		})
	}
	workers.Wait()
	return c.Stop(nil)
}

// drain hands the batches of a queue to the workers.
func (c *committer) drain(ctx context.Context, q *queue, send func(worker int, ops []*op) error) error {
	var taking sync.Mutex
	return c.parallel(ctx, func(worker int) (bool, error) {
		taking.Lock()
		ops, err := q.take(c.opts.BatchSize, batchBytes, 0)
		taking.Unlock()
		if err != nil || len(ops) == 0 {
			return false, err
		}
		return true, send(worker, ops)
	})
}

// commit applies a batch and accounts for its rows. Where the server refuses
// it, it halves the batch until the bad rows are alone.
func (c *committer) commit(ctx context.Context, worker int, p *pass, ops []*op, careful bool) error {
	var misses []miss
	var counters neo.Counters
	err := c.conn.Write(ctx, c.log.Once(worker, func(tx *neo.Tx) (err error) {
		tx.Divisible = len(ops) > 1 || c.outOfMemory.Load()
		if tx.Repeated {
			c.Note(func(r *graph.Report) { c.progress("trying a batch again", r.Written+r.Folded, r.Read) })
		}
		misses, err = p.apply(tx, ops, careful || tx.Unsure)
		counters = tx.Counters
		if err == nil {
			err = p.load.step.record(tx, p.queue, ops, misses)
		}
		if neo.Is(err, "EntityNotFound") && !p.isBadRow(err) || errors.Is(err, errStale) {
			careful = true
			return neo.Again(err)
		}
		return err
	}))
	switch {
	case err == nil:
		c.account(p, ops, misses, counters)
		return nil
	case errors.Is(err, errUndo):
		c.miss(misses...)
		ops = without(ops, misses)
		if err := c.Stop(nil); err != nil || len(ops) == 0 {
			return err
		}
		return c.commit(ctx, worker, p, ops, careful)
	case errors.Is(err, neo.ErrUnknownOutcome) && (c.log != nil || !p.isBadRow(err)):
		c.Note(func(r *graph.Report) { r.Unknown += p.finishedRows(ops) })
		return err
	case !p.isBadRow(err) && !neo.TooLarge(err):
		return err
	case !careful && !neo.TooLarge(err): // the fault may be a shortcut's
		return c.commit(ctx, worker, p, ops, true)
	case len(ops) == 1:
		if neo.TooLarge(err) {
			c.outOfMemory.Store(true)
		}
		// The row has failed on its own, so no caller should retry, even for a lack of memory.
		bad := graph.Reject{
			Column: p.blame(err.Error()), Cause: neo.Brief(err), Kind: graph.RejectServer, Err: neo.Final(err),
		}
		if rows := ops[0].rowCount(); rows > 1 {
			bad.Cause = fmt.Sprintf("%d rows for one entity, from row %d on, were refused together: %s",
				rows, ops[0].row, bad.Cause)
		}
		c.Reject(bad, ops[0].rows()...)
		return c.Stop(nil)
	}
	if err := c.commit(ctx, worker, p, ops[:len(ops)/2], true); err != nil {
		return err
	}
	return c.commit(ctx, worker, p, ops[len(ops)/2:], true)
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
		ops[i.(int64)].several, done[i.(int64)] = done[i.(int64)], true
	}
	for i, o := range ops {
		if !done[i] {
			others = append(others, o)
		}
	}
	return others, nil
}
