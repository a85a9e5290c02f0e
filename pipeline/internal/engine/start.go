package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/pipeline/internal/pseudonym"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

// starter opens the target, and finds out whether the job starts, resumes, is refused, or has finished already.
type starter struct{ *job }

func (st starter) openTarget(ctx context.Context) error {
	for _, name := range st.Outputs() {
		if err := st.opts.Files.CheckName(st.Tables[name].Output); err != nil {
			st.faults.Add(spec.TablePath(name)+".output", "%v", err)
		}
	}
	if st.faults.Within("to") {
		return nil
	}
	if st.To.URL != "" {
		target, err := st.opts.OpenTarget(ctx, st.To)
		if err != nil {
			return err
		}
		st.target = target
		if st.status, err = target.Status(ctx, st.Name); err != nil {
			return err
		}
		if err := st.checkTarget(ctx); err != nil {
			return err
		}
	}
	if _, exports := st.target.(cluster.Exporter); !exports && !st.Export.IsZero() {
		st.faults.Add("export", "a format, end keys and dense ids are only for a target that is an export folder")
	}
	if err := st.checkMirror(ctx); err != nil {
		return err
	}
	// A copy's other faults are found once it is described.
	if st.Transfer != nil && (st.faults.Within("export") || st.faults.Within("mirror")) {
		return st.Explain(st.faults)
	}
	for s, doubt := range st.UnsafeReplaces() {
		st.unsafeReplace(s, doubt)
	}
	for _, name := range st.TableNames() {
		if st.Tables[name].Incremental.Column != "" && st.status.Watermarks == nil {
			st.faults.Add(spec.TablePath(name)+".incremental",
				"this needs a target that keeps a watermark, such as Neo4j")
		}
	}
	return nil
}

// checkTarget adds the faults that the target finds in the mapping.
func (st starter) checkTarget(ctx context.Context) error {
	found, err := st.target.Check(ctx, &graph.Job{
		Name: st.Name, Mapping: st.Mapping, Before: st.Before, After: st.After, Export: st.Export,
	})
	st.faults = append(st.faults, found...)
	return err
}

// begin readies the work folder for this run, unless the job has finished or is refused.
func (st starter) begin(ctx context.Context) (finished bool, _ error) {
	unscoped, err := st.Checksum()
	if err != nil {
		return false, err
	}
	plan := content.Sum(append(st.Scopes(st.TableNames()), unscoped)...)
	own := st.resumeOwnRun()
	w := st.work
	if w.Plan == unscoped { // as in a work folder of the first release
		w.Plan = plan
	}
	switch decideStart(st.situation(plan)) {
	case listFaults:
		return false, w.reset(ctx, w.newCheckpoint(plan))
	case repeatReport:
		return true, st.repeatReport(ctx, plan, own)
	case refuseVanished:
		return false, spec.Refuse("the run of job %q that began here is gone from %s: "+
			"another run has completed it, or cleanup has removed it; check with verify", st.Name, st.To)
	case refuseUnfinishedCopy:
		return false, spec.Refuse("a copy to %s has not completed, and may still be going: go on with %s; "+
			"to start again, empty the database, or add %s %s", st.To, diag.Resume, diag.Restart, diag.Merge)
	case refuseUnfinished:
		return false, spec.Refuse("a run of job %q to %s has not completed, and may still be going: "+
			"go on with %s, or start again with %s, which keeps what it wrote",
			st.Name, st.To, diag.Resume, diag.Restart)
	case refuseFinal:
		if st.status.Refusal != "" {
			return false, spec.Refuse("%s", st.status.Refusal)
		}
		return false, spec.Refuse("%s is not empty, and nothing is deleted unasked: choose a new name", st.To)
	case refuseData:
		return false, spec.Refuse("%s has data: copy to an empty database, or add %s or %s", st.To, diag.Merge,
			diag.Mirror)
	case startAfresh:
		if st.opts.Resume && st.status.Unfinished == "" && !own {
			st.Warn("there is no run of job %q to resume, so it starts from the beginning", st.Name)
		}
		next := w.newCheckpoint(plan)
		next.Watermarks = sumOfWatermarks(st.status)
		return false, w.reset(ctx, next)
	case refuseChangedPlan:
		return false, st.refuseChanged("the mapping or the selection")
	case resume:
		blank := w.newCheckpoint(plan)
		maps.Copy(blank.Pieces, w.Pieces)
		maps.Copy(blank.Records, w.Records)
		w.Finished = nil
		w.Pieces = blank.Pieces
		w.Records = blank.Records
		w.Run = blank.Run
		st.report.Warnings = slices.Clone(w.Warnings)
	}
	return false, nil
}

func (st starter) situation(plan string) situation {
	return situation{
		plan: plan, faulty: len(st.faults) > 0, repeatable: st.isRepeatable(), transfer: st.Transfer,
		resume: st.opts.Resume, restart: st.opts.Restart,
		noTarget: st.target == nil, target: st.status, saved: st.work.checkpoint,
	}
}

// resumeOwnRun lets a run on a cluster resume itself, once the machine that led it is lost.
func (st starter) resumeOwnRun() bool {
	w, unfinished := st.work, st.status.Unfinished
	own := w.cluster != nil && w.Run == w.cluster.Run &&
		(w.Begun || unfinished == "" || unfinished == w.Fingerprint && !st.opts.Restart)
	if own {
		st.opts.Resume, st.opts.Restart = true, false
	}
	return own
}

// repeatReport gives the report of a run that completed, unless its input has changed.
func (st starter) repeatReport(ctx context.Context, plan string, own bool) error {
	if st.work.Plan != plan {
		return st.refuseChanged("the mapping or the selection")
	} else if st.work.Left != "" && st.work.Left != st.status.Summary {
		return st.refuseChanged("the target")
	}
	if err := st.describe(ctx); err != nil {
		return err
	}
	for _, t := range st.planTables() {
		if slices.ContainsFunc(st.work.Pieces[t.name], hasChecksum) {
			if err := cmp.Or(extractor(st).findPieces(ctx, t), st.Explain(st.faults)); err != nil {
				return err
			}
		}
	}
	st.report = *st.work.Finished
	for _, s := range st.report.Steps {
		s.Resumed = s.Written + s.Folded
	}
	if !own {
		st.Warn("the last run of job %q completed, so there is nothing to resume: this is its report", st.Name)
	}
	return nil
}

// describe fills in a copy. A resumed one keeps its first layout, although the source may have gained a label since.
func (st starter) describe(ctx context.Context) error {
	switch {
	case st.Transfer == nil:
	case st.work.Layout == "":
		if err := st.askSource(ctx); err != nil {
			return err
		}
	case !st.SetLayout(st.work.Layout):
		return st.work.damaged()
	}
	st.warn(st.Warnings...)
	return nil
}

func (st starter) askSource(ctx context.Context) error {
	source, err := st.connect(ctx, st.From)
	if err != nil {
		return err
	}
	if shared, ok := source.(cluster.Shared); ok && st.verifying && st.From == st.To {
		shared.AsTarget()
	}
	if err := st.saveMoment(ctx); err != nil {
		return err
	}
	if err := st.Describe(ctx, source, !st.verifying); err != nil {
		return pseudonym.Censor(st.Hash, err)
	}
	if st.Draft {
		st.warn(st.Warnings...)
		return spec.Refuse("a part of %s cannot be carried over: run plan, complete the file that it prints, "+
			"and run that", st.From)
	}
	st.faults = st.Check()
	st.work.Layout, err = st.Layout()
	return err
}
