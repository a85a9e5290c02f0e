package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ddl"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
)

// writer is what differs between nodes, relationships and a user's statement.
type writer interface {
	// add checks the table's current row and keeps it. A bad row gives a graph.Reject, and one to
	// leave out mapping.ErrFiltered.
	add(row int64) error
	// write sends what was kept. In a dry run it only looks.
	write(ctx context.Context) error
}

// planner binds a mapping to the table of a load.
type planner func(*tableLoad) (writer, error)

// tableLoad is the write of one table: it binds the mapping, reads and checks every row, and has a writer send them.
type tableLoad struct {
	Options
	*tally
	conn        *neo.Conn
	capacity    neo.Capacity
	table       *mapping.Table
	embeddings  embeddings
	scratch     scratch
	queuedBytes int
	queues      int
	// step is set where the write is one of a pipeline's, and once rerun has claimed a job for it.
	step *step
	// rerun is set on a single write that is not safe to repeat.
	rerun *rerun
	// share is set where other machines write the rest of the table.
	share *share
	// log is set where the write is not safe to repeat, or can be taken over.
	log *ledger.Workers
	// outOfMemory is set once a single op has lacked memory for the whole retry time. No other waits for it again.
	outOfMemory atomic.Bool
}

func newTableLoad(conn *neo.Conn, opts Options) *tableLoad {
	return &tableLoad{Options: opts, conn: conn, tally: &tally{listener: opts.Progress}}
}

func (l *tableLoad) run(ctx context.Context, rows *frame.Stream, plan planner) (*graph.Report, error) {
	start := time.Now()
	defer l.close()
	l.Report.Warnings = rows.Warnings()
	w, err := l.plan(ctx, rows, plan)
	if err != nil {
		return &l.Report, errors.Join(fmt.Errorf("%w: %w", ErrMapping, err), rows.Close())
	}
	err = l.rerun.list(ctx)
	if err == nil {
		err = l.learnSetters(ctx)
	}
	if err != nil {
		return &l.Report, errors.Join(l.finish(ctx, err), rows.Close())
	}
	// The server is asked while the table is read, once that proves to have more than a few rows.
	var asking sync.WaitGroup
	add := func(row int64) error {
		if row == fewRows+1 {
			asking.Go(func() { l.conn.Capacity(ctx) })
		}
		return w.add(row)
	}
	err = l.Read(ctx, rows, add, l.setAside)
	asking.Wait()
	if err == nil && l.Report.Read > l.Report.Rejected {
		l.capacity = neo.Capacity{Cores: 2, Workers: 1}
		if !l.isSmall() {
			l.capacity = l.conn.Capacity(ctx)
		}
		l.Workers = cmp.Or(l.Workers, l.capacity.Workers)
		err = l.write(ctx, w)
	}
	err = l.rerun.close(context.WithoutCancel(ctx), l.finish(ctx, err))
	l.Report.Seconds = time.Since(start).Seconds()
	return &l.Report, err
}

func (l *tableLoad) write(ctx context.Context, w writer) error {
	if err := l.rerun.claim(ctx); err != nil {
		return err
	}
	if err := l.step.open(ctx, l); err != nil {
		return err
	}
	return w.write(ctx)
}

func (l *tableLoad) plan(ctx context.Context, rows *frame.Stream, plan planner) (w writer, err error) {
	if l.Workers < 0 || l.Workers > mostWorkers || l.BatchSize < 0 || l.MaxRejects < 0 {
		return nil, fmt.Errorf("workers must be 1 to %d, and the batch size and the most rejects cannot be negative",
			mostWorkers)
	}
	if l.Resume && l.Restart {
		return nil, errors.New("give only one of resume and restart")
	}
	err = mapping.Choose("constraints", &l.Constraints, createConstraints, requireConstraints, noConstraints)
	if err != nil {
		return nil, err
	}
	l.scratch.dir = l.WorkDir
	l.embeddings.indexes = sync.OnceValues(func() ([]ddl.VectorIndex, error) { return l.vectorIndexes(ctx) })
	l.table, err = l.Open(rows, mapping.Options{
		Cast: l.Cast, Rejects: l.Rejects, MaxRejects: l.MaxRejects, DryRun: l.DryRun, WorkDir: l.WorkDir,
		Check:        l.conn.Check,
		CheckVectors: func() error { return l.conn.CheckVectors(ctx) },
		Progress:     func(done, total int64) { l.progress(graph.StepChecking, done, total) },
	})
	if err != nil {
		return nil, err
	}
	if w, err = plan(l); err != nil {
		return nil, err
	}
	l.BatchSize = cmp.Or(l.BatchSize, defaultBatchRows)
	l.Report.Warnings = append(l.Report.Warnings, l.table.Warnings()...)
	if l.DryRun {
		l.Report.Plan = &graph.Plan{Columns: l.table.Uses()}
	}
	return w, nil
}

func (l *tableLoad) close() {
	l.scratch.close()
	l.Close()
}

// setAside gives nil if the write may go on without a row that was not added.
func (l *tableLoad) setAside(row int64, why error) error {
	if why == errOtherShare { //nolint:errorlint // most rows of a share pass here
		return nil
	}
	if why == errUnchanged { //nolint:errorlint // and most of a mirror
		l.Report.Unchanged++
		return nil
	}
	switch bad, isBad := errors.AsType[graph.Reject](why); {
	case !isBad && !errors.Is(why, mapping.ErrFiltered):
		return why
	case !l.share.isFirst() && isBad:
		l.share.bad++
		if l.Rejects == nil || l.MaxRejects > 0 && l.share.bad > l.MaxRejects {
			return errOtherShareStopped
		}
	case !l.share.isFirst():
	case isBad:
		l.Reject(bad, row)
	default:
		l.filter()
	}
	return l.Stop(nil)
}

// finish completes the report, whether or not the write has failed.
func (l *tableLoad) finish(ctx context.Context, err error) error {
	l.step.addEarlier(&l.Report)
	if l.share == nil {
		l.conclude(l.AllowUnmatched)
	}
	ctx = context.WithoutCancel(ctx)
	if failed := l.log.Remove(ctx); failed != nil {
		l.warn("this write's nodes with the label %s are still in the database, and can be deleted: %v",
			neo.LedgerLabel, failed)
	}
	return l.Finish(ctx, err)
}
