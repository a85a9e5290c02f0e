package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/neo/ddl"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
	"github.com/cypherframe/cypherframe/internal/streaming"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/write/internal/mirror"
)

// mirrorer is a job that writes only the rows which differ from the target, and then takes away what the rows lack.
type mirrorer struct{ *jobRun }

func newMirrorer(j *jobRun) mirrorer {
	own := *j.Job
	own.Mapping = mirror.Merging(own.Mapping)
	j.Job = &own
	return mirrorer{j}
}

func (j mirrorer) close() {
	if j.plan != nil {
		j.plan.Close()
		j.plan = nil
	}
}

func (j mirrorer) compare(ctx context.Context) (err error) {
	j.close()
	j.plan, err = mirror.Compare(ctx, j.conn, j.Job, j.options.Cast)
	return err
}

// check stops at a bad row, unless there is a place for those, and at too many deletes.
func (j mirrorer) check() error {
	if at, bad := j.plan.FirstBadRow(); bad != nil && j.Rejects == nil {
		j.Ended(j.Steps()[at], &graph.Report{
			Read: j.plan.Rows[at].Report.Read, Rejected: 1, NotAttempted: j.plan.Rows[at].Report.Read - 1,
			Rejects: j.plan.Rows[at].Report.Rejects[:1],
		})
		return inStep(j.Steps()[at], bad)
	}
	return j.plan.CheckLimits()
}

func (j mirrorer) rehearse(ctx context.Context) error {
	defer j.close()
	if err := j.compare(ctx); err != nil {
		return err
	}
	if len(j.Before) > 0 {
		j.Warn("a dry run leaves out the statements in before, so it does not see what they change")
	}
	for at, s := range j.Steps() {
		j.Ended(s, &j.plan.Rows[at].Report)
	}
	j.Mirrored(j.plan.Changes(j.plan.HasBadRows()))
	return j.plan.CheckLimits()
}

func (j mirrorer) load(ctx context.Context, spread *cluster.Spread) error {
	defer j.close()
	err := j.compare(ctx)
	if err == nil && len(j.Before) > 0 { // they may make the nodes that some rows lack
		err = j.plan.CheckLimits()
	} else if err == nil {
		err = j.check()
	}
	if err != nil {
		return err
	}
	maker := ddl.Maker{Conn: j.conn, Warn: j.Warn, Made: j.Made, Doing: func(step string) { j.progress(step, 0, 0) }}
	if j.plan.Idle() && j.Unfinished == "" && len(j.Before)+len(j.After) == 0 {
		return j.loadNothing(ctx, maker)
	}
	if err := j.claim(ctx); err != nil {
		return err
	}
	rejected := false
	ended := j.Ended
	j.Ended = func(s graph.Step, report *graph.Report) {
		rejected = rejected || report.Rejected > 0
		ended(s, report)
	}
	return j.runPhases(ctx,
		j.Begun,
		func() error { return j.recallStatements(ctx) },
		func() error { return script(j).run(ctx, "before", j.Before) },
		func() error {
			if j.Unfinished == "" && len(j.Before) == 0 {
				return nil
			}
			// The earlier run may have gone on until the claim.
			if err := j.compare(ctx); err != nil {
				return err
			}
			return j.check()
		},
		func() error { return j.plan.FreeUniqueValues(ctx, j.ledger.CheckLease) },
		func() error { return maker.Constraints(ctx, j.Constraints) },
		func() error { return j.writeRows(ctx, spread) },
		func() error { return j.ledger.Purge(ctx, ledger.Batches, ledger.MatchedRelationships) },
		func() (err error) {
			// A plan with a bad row has met no limit, even if the write has then found that row good.
			if rejected = rejected || j.plan.HasBadRows(); !rejected {
				err = j.plan.TakeAway(ctx, j.ledger.CheckLease)
			}
			if err == nil {
				j.Mirrored(j.plan.Changes(rejected))
			}
			return err
		},
		func() error { return maker.Indexes(ctx, j.Indexes) },
		func() error { return script(j).run(ctx, "after", j.After) },
		func() error { return j.complete(ctx) },
	)
}

// loadNothing leaves no trace in the target's log, unless a constraint, an index or a watermark is new.
func (j mirrorer) loadNothing(ctx context.Context, maker ddl.Maker) error {
	if err := cmp.Or(maker.Constraints(ctx, j.Constraints), j.writeRows(ctx, nil)); err != nil {
		return err
	}
	j.Mirrored(j.plan.Changes(false))
	if err := maker.Indexes(ctx, j.Indexes); err != nil {
		return err
	}
	state, err := j.ledger.State(ctx)
	if err != nil {
		return err
	}
	watermarks, err := j.Complete()
	if err != nil || maps.Equal(watermarks, state.Watermarks) {
		return err
	}
	if err := j.claim(ctx); err != nil {
		return err
	}
	return j.ledger.Complete(ctx, watermarks)
}

// recallStatements keeps of an earlier run only which statements it has run. The new plan knows the rest.
func (j mirrorer) recallStatements(ctx context.Context) error {
	if !j.Resume {
		return nil
	}
	j.Resume = false
	err := j.recall(ctx)
	maps.DeleteFunc(j.completed, func(path, _ string) bool {
		return !strings.HasPrefix(path, "before.") && !strings.HasPrefix(path, "after.")
	})
	return cmp.Or(err, j.ledger.Purge(ctx, ledger.Batches, ledger.MatchedNodes, ledger.MatchedRelationships))
}

// writeRows leaves a first load to all the machines, which then need nothing of the plan.
func (j mirrorer) writeRows(ctx context.Context, spread *cluster.Spread) error {
	if spread == nil || !j.plan.AllNew() || j.Unfinished != "" {
		return stepper{jobRun: j.jobRun}.run(ctx)
	}
	whole := *j.jobRun
	whole.plan = nil
	return stepper{&whole, spread}.run(ctx)
}

// mirrored gives what the plan says of a step's rows, or nil outside a mirror.
func (j *jobRun) mirrored(s graph.Step) *mirror.Rows {
	if j.plan == nil {
		return nil
	}
	return j.plan.Rows[stepAt(j.Steps(), s.Path)]
}

// passOver reports on a step that has nothing to write.
func (j *jobRun) passOver(ctx context.Context, s graph.Step) (*graph.Report, error) {
	report := j.mirrored(s).Report
	if j.Rejects == nil {
		return &report, nil
	}
	none, err := frame.NewStream(frame.Producer{
		Schema: arrow.NewSchema([]arrow.Field{{Name: column.RejectRow, Type: arrow.PrimitiveTypes.Int64}}, nil),
		Next:   func() (arrow.Record, error) { return nil, io.EOF },
	})
	if err != nil {
		return &report, err
	}
	return &report, errors.Join(j.Rejects(ctx, s, none), none.Close())
}

var errUnchanged = errors.New("the row equals what is stored")

// sift gives errUnchanged or a bad row for one that a mirror does not write.
func (s *step) sift(row int64) error {
	switch {
	case s == nil || s.mirrored == nil:
		return nil
	case s.mirrored.Unchanged.Has(row):
		return errUnchanged
	case s.mirrored.Orphans.Has(row):
		return mirror.Orphan
	}
	return nil
}

// mirror runs a single write as a job of one step, since that reads its table more than once.
func (w Write) mirror(ctx context.Context, s graph.Step) (*graph.Report, error) {
	start := time.Now()
	report := &graph.Report{}
	kept := spill.NewRecords(w.WorkDir, sorterBytes/2)
	defer kept.Close()
	table, err := w.keep(kept)
	if err != nil {
		return report, err
	}
	var warnings []string
	var changes *graph.Changes
	scope := content.Sum(w.Mirror.Scope, w.Mirror.RelationshipScope, fmt.Sprint(w.Mirror.Params))
	job := &graph.Job{
		Name:   fmt.Sprintf("mirror %s %.8s", s, scope),
		Mirror: w.Mirror, Fingerprint: "mirror", Begun: func() error { return nil },
		Open: func(context.Context, string) (*frame.Stream, error) {
			table.Next = kept.Replay()
			return frame.NewStream(table)
		},
		Ended:    func(_ graph.Step, ended *graph.Report) { report = ended },
		Mirrored: func(found *graph.Changes) { changes = found },
		Warn:     func(text string) { warnings = append(warnings, text) },
		Complete: func() (map[string]string, error) { return nil, nil }, //nolint:nilnil // it has no watermarks
		Progress: w.Progress, Workers: w.Workers, BatchSize: w.BatchSize, MaxRejects: w.MaxRejects, WorkDir: w.WorkDir,
	}
	if s.Nodes != nil {
		job.Nodes = []graph.Nodes{*s.Nodes}
	} else {
		job.Relationships = []graph.Relationships{*s.Relationships}
	}
	if w.Rejects != nil {
		job.Rejects = func(ctx context.Context, _ graph.Step, rows *frame.Stream) error { return w.Rejects(ctx, rows) }
	}
	err = w.runMirror(ctx, job)
	report.Changes = changes
	report.Warnings = lists.AddNew(slices.Clone(table.Warnings), slices.Concat(report.Warnings, warnings)...)
	report.Seconds = time.Since(start).Seconds()
	return report, err
}

// keep reads the rows to their end.
func (w Write) keep(to *spill.Records) (frame.Producer, error) {
	from := streaming.Producer(w.Rows)
	table := frame.Producer{Schema: from.Schema, Warnings: from.Warnings}
	err := to.Fill(from.Next, func(record arrow.Record) error {
		table.Rows += record.NumRows()
		return nil
	})
	return table, errors.Join(err, w.Rows.Close())
}

func (w Write) runMirror(ctx context.Context, job *graph.Job) error {
	s := job.Steps()[0]
	j := newJobRun(w.Conn, job)
	defer j.scratch.close()
	j.options = Options{Cast: w.Cast, Constraints: w.Constraints}
	faults, err := mirror.Check(ctx, w.Conn, job)
	switch {
	case err != nil:
		return err
	case len(faults) > 0:
		return fmt.Errorf("%w: %s", ErrMapping, faults[0].Message)
	case s.Mode() == schema.Update:
		return fmt.Errorf("%w: a mirror makes the entities that it owns: leave out %s", ErrMapping,
			diag.Mode.Set(schema.Update))
	case w.Rows.ArrowSchema().HasField(column.RejectRow):
		return fmt.Errorf("%w: a rejects file holds only some of the rows, so a mirror would delete the others: "+
			"mirror the whole corrected table", ErrMapping)
	}
	if err := j.scan(ctx, s, func(writer) func(int64) error { return nil }); err != nil {
		return err
	}
	if w.DryRun {
		return newMirrorer(j).rehearse(ctx)
	}
	state, err := j.ledger.State(ctx)
	if err != nil {
		return err
	}
	job.Unfinished = state.Fingerprint
	return newMirrorer(j).load(ctx, nil)
}
