// Package engine runs a job in four phases, each with a type of its own:
//
//   - a starter asks the target and the work folder whether the job starts, resumes or is refused;
//   - an extractor copies the pieces of its tables to the work folder;
//   - a unifier gives each table its columns, runs its steps, and checks the mapping against it;
//   - a loader hands the tables to the target and to the output files.
//
// On a cluster, the phases hand their tasks to other machines, where a Stage does them.
package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

// Run runs a job. Its report tells what became of the rows even if it fails.
func Run(ctx context.Context, p *spec.Pipeline, opts Options) (Report, error) {
	start := time.Now()
	j := newJob(p, opts)
	keepWork, err := run(ctx, j)
	if errors.Is(err, cluster.ErrPartial) {
		j.close(ctx, false)
		opts.Resume, opts.Restart = false, true
		j = newJob(p, opts)
		j.whole = true
		j.note("read the incremental tables whole, because the target lacked some of their older rows")
		keepWork, err = run(ctx, j)
	}
	j.close(ctx, keepWork)
	if !opts.Resume { // a cluster may have resumed it unasked
		for _, s := range j.report.Steps {
			s.Resumed = 0
		}
	}
	j.report.Seconds = time.Since(start).Seconds()
	return j.report, err
}

// run also tells whether a later run may need the work folder.
func run(ctx context.Context, j *job) (keepWork bool, err error) {
	start := starter{j}
	if err := start.openTarget(ctx); err != nil {
		return true, cmp.Or(j.Explain(j.faults), err)
	}
	identity := ""
	if !j.opts.DryRun && len(j.faults) == 0 {
		identity = j.Identity()
	}
	if j.work, err = openWork(ctx, j.opts, j.Name, identity); err != nil {
		return true, err
	}
	hadWork := j.work.Plan != ""
	if finished, err := start.begin(ctx); finished || err != nil {
		return hadWork, err
	}
	err = start.describe(ctx)
	if err == nil && j.Transfer != nil && j.target != nil { // only now does a copy have a mapping
		err = start.checkTarget(ctx)
	}
	if err == nil {
		err = prepare(ctx, j)
	}
	if err == nil {
		err = (&loader{job: j}).load(ctx)
	}
	if err != nil {
		// What was read from a server is worth keeping, and so is what a load has begun with.
		hasRead := len(j.faults) == 0 && len(j.sources) > 0 && len(j.work.Pieces) > 0
		keepWork = hasRead || j.status.Unfinished+j.work.Fingerprint != ""
		j.report.Resumable = keepWork && identity != ""
		return keepWork, err
	}
	if identity == "" || j.isRepeatable() {
		return false, nil
	}
	// The checkpoint stays, so that to resume a finished job writes no duplicates.
	if j.target != nil {
		after, _ := j.target.Status(ctx, j.Name) // without it, a later run has less to go by
		j.work.Left = after.Summary
	}
	return true, j.work.reset(context.WithoutCancel(ctx), j.work.checkpoint)
}

// prepare extracts and unifies the files first, and the tables of servers only if no fault has shown by then.
func prepare(ctx context.Context, j *job) error {
	ex := extractor{j}
	if err := ex.choose(ctx); err != nil {
		return err
	}
	tables := j.planTables()
	un, err := newUnifier(ctx, j, tables)
	if err != nil {
		return err
	}
	for _, remote := range []bool{false, true} {
		wave, err := ex.findWave(ctx, tables, remote)
		if err != nil {
			return err
		}
		if remote && len(j.faults) > 0 {
			break
		}
		if err := ex.extract(ctx, wave); err != nil {
			return err
		}
		if err := ex.checkCounts(ctx, wave); err != nil {
			return err
		}
		if remote {
			added, err := ex.mend(ctx, wave)
			if err != nil {
				return err
			}
			tables = append(tables, added...)
		}
		if err := un.unify(ctx, tables); err != nil {
			return err
		}
	}
	if err := un.checkHashed(ctx, tables); err != nil {
		return err
	}
	un.checkOwners(ctx)
	if err := cmp.Or(context.Cause(ctx), j.Explain(j.faults)); err != nil {
		return err
	}
	if err := un.checkRefs(ctx); err != nil {
		return err
	}
	ex.disconnectIdle(tables)
	return nil
}
