package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
)

const (
	mostWorkers      = 64
	defaultBatchRows = 5000
	batchBytes       = 2 << 20
	sorterBytes      = 64 << 20
)

// writer is what differs between nodes, relationships and a user's statement.
type writer interface {
	// add checks the table's current row and keeps it. A bad row gives a graph.Reject, and one to leave out mapping.ErrFiltered.
	add(row int64) error
	// write sends what was kept. In a dry run it only looks.
	write(ctx context.Context) error
}

// job is one write.
type job struct {
	Options
	conn     *neo.Conn
	capacity neo.Capacity
	table    *mapping.Table
	scratch  scratch
	queues   int
	// workerLog is set where the write is not safe to repeat, or can be taken over.
	workerLog *ledger.Workers
	// step is set where the write is one of a pipeline's, and once rerun has claimed a job for it.
	step *step
	// rerun is set on a single write that is not safe to repeat.
	rerun *rerun
	// share is set where other machines write the rest of the table.
	share *share

	// unproven is set where a row that is committed may have found nothing to apply to.
	unproven bool
	// starved is set once a single op has lacked memory for the whole retry time. No other waits for it again.
	starved atomic.Bool

	mapping.Tally
	// oddities change only inside Note.
	oddities
}

// oddities are the counts behind a write's warnings.
type oddities struct {
	// Several counts the ops that matched more than one relationship.
	Several int64 `json:"several"`
	// Unmatched counts the ops that a merge has created for lack of a key.
	Unmatched int64 `json:"-"`
	// Unwanted counts the filtered rows that the mapping has left out.
	Unwanted int64 `json:"unwanted"`
}

func run(ctx context.Context, db *bolt.DB, rows *frame.Stream, opts Options, plan func(*job) (writer, error)) (*graph.Report, error) {
	if db == nil || rows == nil {
		return &graph.Report{}, errors.Join(errors.New("a write needs a database and a stream"), rows.Close())
	}
	return (&job{Options: opts, conn: (*neo.Conn)(db)}).run(ctx, rows, plan)
}

func (j *job) run(ctx context.Context, rows *frame.Stream, plan func(*job) (writer, error)) (*graph.Report, error) {
	start := time.Now()
	defer j.closeSorters()
	j.Report.Warnings = rows.Warnings()
	w, err := j.plan(rows, plan)
	if err != nil {
		return &j.Report, errors.Join(fmt.Errorf("%w: %w", ErrMapping, err), rows.Close())
	}
	if err := j.rerun.list(ctx); err != nil {
		return &j.Report, errors.Join(j.finish(ctx, err), rows.Close())
	}
	var asking sync.WaitGroup
	asking.Go(func() { j.capacity = j.conn.Capacity(ctx) })
	err = j.Read(ctx, rows, w.add, j.setAside)
	if asking.Wait(); err == nil && j.Report.Read > j.Report.Rejected {
		j.Workers = cmp.Or(j.Workers, j.capacity.Workers)
		err = j.write(ctx, w)
	}
	err = j.rerun.close(context.WithoutCancel(ctx), j.finish(ctx, err))
	j.Report.Seconds = time.Since(start).Seconds()
	return &j.Report, err
}

func (j *job) write(ctx context.Context, w writer) error {
	if err := j.rerun.claim(ctx); err != nil {
		return err
	}
	if err := j.step.open(ctx, j); err != nil {
		return err
	}
	return w.write(ctx)
}

func (j *job) plan(rows *frame.Stream, plan func(*job) (writer, error)) (w writer, err error) {
	if j.Workers < 0 || j.Workers > mostWorkers || j.BatchSize < 0 || j.MaxRejects < 0 {
		return nil, fmt.Errorf("workers must be 1 to %d, and the batch size and the most rejects cannot be negative", mostWorkers)
	}
	if j.Resume && j.Restart {
		return nil, errors.New("give only one of resume and restart")
	}
	if err := mapping.Choose("constraints", &j.Constraints, CreateConstraints, RequireConstraints, NoConstraints); err != nil {
		return nil, err
	}
	j.scratch.dir = j.WorkDir
	j.table, err = j.Open(rows, mapping.Options{
		Cast: j.Cast, Rejects: j.Rejects, MaxRejects: j.MaxRejects, DryRun: j.DryRun, WorkDir: j.WorkDir,
		Check:    j.conn.Check,
		Progress: func(done, total int64) { j.progress("checking", done, total) },
	})
	if err != nil {
		return nil, err
	}
	if w, err = plan(j); err != nil {
		return nil, err
	}
	j.BatchSize = cmp.Or(j.BatchSize, defaultBatchRows)
	j.Report.Warnings = append(j.Report.Warnings, j.table.Warnings()...)
	if j.DryRun {
		j.Report.Plan = &graph.Plan{Columns: j.table.Uses()}
	}
	return w, nil
}

func (j *job) openLedger(ctx context.Context) (err error) {
	if j.workerLog == nil && !j.DryRun {
		j.workerLog, err = ledger.OpenWorkers(ctx, j.conn, nil, j.Workers)
	}
	return err
}

func (j *job) closeSorters() {
	j.scratch.close()
	j.Tally.Close()
}

// setAside gives nil if the write may go on without a row that was not added.
func (j *job) setAside(row int64, why error) error {
	if why == errElsewhere { //nolint:errorlint // most rows of a share pass here
		return nil
	}
	switch bad, isBad := errors.AsType[graph.Reject](why); {
	case !isBad && !errors.Is(why, mapping.ErrFiltered):
		return why
	case !j.share.isFirst() && isBad:
		if j.share.bad++; j.Rejects == nil || j.MaxRejects > 0 && j.share.bad > j.MaxRejects {
			return errStoppedElsewhere
		}
	case !j.share.isFirst():
	case isBad:
		j.Reject(bad, row)
	default:
		j.filter()
	}
	return j.Stop(nil)
}

func (j *job) filter() {
	j.Note(func(r *graph.Report) { r.Filtered, j.Unwanted = r.Filtered+1, j.Unwanted+1 })
}

func (j *job) progress(step string, done, total int64) {
	if j.Progress != nil {
		j.Progress(graph.Progress{Step: step, Done: done, Total: total})
	}
}

func (j *job) warn(format string, args ...any) {
	j.Note(func(r *graph.Report) { r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...)) })
}

// conclude works out what follows from the counts of the whole table.
func (j *job) conclude() {
	r := &j.Report
	r.NotAttempted = r.Read - r.Written - r.Folded - r.Filtered - r.Rejected - r.Unknown
	if r.Folded > 0 {
		j.warn("%s had the key of an earlier row: rows with one key were applied in order, to one entity", value.Count(r.Folded, "row"))
	}
	if j.Several > 0 {
		j.warn("%s matched more than one relationship, and applied to all of them: a key tells parallel relationships apart", value.Count(j.Several, "row"))
	}
	if j.Unmatched > 0 {
		j.warn("%s cannot be matched for lack of a key: each was created, beside any that the target had", value.Count(j.Unmatched, "row"))
	}
	if j.unproven && r.Written > 0 {
		r.Sent, r.Written = r.Written, 0
		j.warn("the statement's shape hides whether it found something for each row, so they count as sent")
	}
	if r.Filtered > j.Unwanted && !j.AllowUnmatched {
		j.warn("%s matched nothing to delete", value.Count(r.Filtered-j.Unwanted, "row"))
	}
}

// finish closes the books, whether or not the write has failed.
func (j *job) finish(ctx context.Context, err error) error {
	if j.step.addEarlier(&j.Report); j.share == nil {
		j.conclude()
	}
	ctx = context.WithoutCancel(ctx)
	if failed := j.workerLog.Remove(ctx); failed != nil {
		j.warn("this write's nodes with the label %s are still in the database, and can be deleted: %v", neo.LedgerLabel, failed)
	}
	return j.Finish(ctx, err)
}
