package engine

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
	"github.com/cypherframe/cypherframe/write"
)

// loader hands the tables, which are ready and checked, to the target and the outputs.
type loader struct {
	*job
	// rejects names the file of each step's bad rows.
	rejects map[string]string
}

func (ld *loader) load(ctx context.Context) (err error) {
	checksums := map[string]string{}
	for name, t := range ld.tables {
		checksums[name] = t.checksum
	}
	fingerprint, err := ld.Fingerprint(checksums)
	if err != nil {
		return err
	}
	resume := ld.opts.Resume && ld.status.Unfinished != ""
	if resume && fingerprint != ld.status.Unfinished {
		return ld.refuseChanged("the input or the mapping")
	}
	job := &graph.Job{
		Name: ld.Name, Fingerprint: fingerprint, Unfinished: ld.status.Unfinished, Resume: resume,
		Mapping: ld.TargetMapping(), FromSQL: len(ld.Steps()) > 0 && ld.AllSQL(), Before: ld.Before, After: ld.After,
		Workers: ld.opts.Workers, BatchSize: ld.opts.BatchSize, MaxRejects: ld.opts.MaxRejects,
		Keys: ld.Keys, Export: ld.Export,
		WorkDir:  ld.work.scratch,
		Open:     func(ctx context.Context, table string) (*frame.Stream, error) { return ld.tables[table].open(ctx) },
		Ended:    ld.stepEnded,
		Progress: ld.progress,
		Warn:     func(text string) { ld.warn(text) },
		Made:     func(text string) { ld.note("made the " + text) },
		Mirror:   ld.Mirror, KeyTables: ld.keys, Mirrored: func(changes *graph.Changes) { ld.report.Changes = changes },
	}
	for _, t := range ld.tables {
		job.Incomplete = job.Incomplete || t.left.Rejected > 0
	}
	if ld.opts.DryRun {
		return ld.dryRun(ctx, job)
	}
	ld.nameRejects()
	if err := ld.checkRejects(); err != nil {
		return err
	}
	if err := ld.checkStillEmpty(ctx); err != nil {
		return err
	}
	defer func() { err = afterWriting(err, ld.work.Begun || len(ld.report.Steps) > 0) }()
	ld.work.Fingerprint = fingerprint
	ld.work.DuplicatesOnRerun = !ld.isRepeatable()
	err = errors.Join(ld.work.save(ctx), ld.writeOutputs(ctx), ld.writeDropped(ctx))
	if err != nil || ld.target == nil {
		return err
	}
	job.Begun = func() error {
		ld.work.Begun = true
		return ld.work.save(ctx)
	}
	job.Complete = func() (map[string]string, error) {
		watermarks := ld.watermarks()
		finished := ld.report
		ld.work.Finished = &finished
		return watermarks, ld.work.save(ctx)
	}
	if ld.opts.Rejects != "" {
		job.Rejects = func(ctx context.Context, s graph.Step, rows *frame.Stream) error {
			if rows.Rows() == 0 { // a file from an earlier run must not be taken for this one's
				return ld.opts.Files.Remove(ctx, ld.rejectsFile(s, ""))
			}
			return ld.write(ctx, ld.rejectsFile(s, ""), rows)
		}
	}
	if err := ld.work.checkHeld(ctx); err != nil {
		return err
	}
	if target, ok := ld.target.(cluster.Divisible); ok && ld.work.cluster != nil {
		return ld.work.explainNoSpace(target.LoadSpread(ctx, job, ld.newSpread()))
	}
	return ld.work.explainNoSpace(ld.target.Load(ctx, job))
}

// afterWriting keeps only the text of an error whose kind would promise that nothing has changed.
func afterWriting(err error, written bool) error {
	if written && (errors.Is(err, write.ErrMapping) || errors.Is(err, column.ErrMissing)) {
		return errors.New(spec.InEntryTerms(err))
	}
	return err
}

// nameRejects names each step's file for its table and, if that has several uses, for the label or the type.
func (ld *loader) nameRejects() {
	m := ld.TargetMapping()
	ld.rejects = map[string]string{}
	taken := glob.Names{}
	uses := map[string]int{}
	for _, s := range ld.Steps() {
		uses[s.Table]++
	}
	for _, s := range m.Steps() {
		wish := s.Table
		if uses[s.Table] > 1 {
			wish += "-" + strings.Trim(s.String(), "([:*])")
		}
		ld.rejects[s.Path] = taken.Take(wish)
	}
}

func (ld *loader) rejectsFile(s graph.Step, suffix string) string {
	return strings.TrimRight(ld.opts.Rejects, "/") + "/" + ld.rejects[s.Path] + suffix + ".rejects.parquet"
}

// stepEnded adds the rows that never reached the target.
func (ld *loader) stepEnded(s graph.Step, from *graph.Report) {
	report, left := *from, ld.tables[s.Table].left
	step := StepReport{Table: s.Table, As: s.String(), Report: &report}
	if ld.opts.Rejects != "" && report.Rejected > 0 && !ld.opts.DryRun {
		step.RejectsFile = ld.rejectsFile(s, "")
	}
	report.Read += left.Read
	report.Filtered += left.Filtered
	report.Rejected += left.Rejected
	report.Rejects = slices.Concat(report.Rejects, left.Rejects)
	ld.warnOfTable(ld.tables[s.Table], report.Warnings)
	report.Warnings = nil
	ld.mu.Lock()
	defer ld.mu.Unlock()
	ld.report.Steps = append(ld.report.Steps, step)
}

// writeDropped stores the rows that were rejected because their source changed.
func (ld *loader) writeDropped(ctx context.Context) error {
	m := ld.TargetMapping()
	for _, s := range m.Steps() {
		if t := ld.tables[s.Table]; t.left.Rejected > 0 && ld.opts.Rejects != "" {
			rows, err := t.only(ctx, true)
			if err == nil {
				err = ld.write(ctx, ld.rejectsFile(s, ".changed"), rows)
			}
			if err != nil {
				return err
			}
			ld.note(fmt.Sprintf("wrote %s to %s", value.Count(t.left.Read, "row"), ld.rejectsFile(s, ".changed")))
		}
	}
	return nil
}

// dryRun puts every row through the mapping, unless the target has a dry run of its own.
func (ld *loader) dryRun(ctx context.Context, job *graph.Job) error {
	if target, ok := ld.target.(cluster.Rehearser); ok {
		return ld.work.explainNoSpace(target.Rehearse(ctx, job))
	}
	for _, s := range job.Steps() {
		report, err := ld.eachElement(ctx, "checking", s, ignore)
		if report == nil {
			return err
		}
		ld.stepEnded(s, report)
		if err != nil {
			return fmt.Errorf("table %s, as %s: %w", s.Table, s, err)
		}
	}
	return nil
}

// checkRejects refuses a folder for bad rows in which one of their files would harm an input. It needs their names.
func (ld *loader) checkRejects() error {
	if ld.opts.Rejects == "" {
		return nil
	}
	for _, reader := range ld.TableNames() {
		input := ld.Tables[reader].File
		for _, s := range ld.Steps() {
			name := ld.rejectsFile(s, "")
			if input != "" && (glob.Holds(input, name) || glob.Holds(input, ld.rejectsFile(s, ".changed"))) {
				message := fmt.Sprintf("the bad rows would go to %s in %s, "+
					"which would replace or add to the input of table %s: give %s another folder",
					path.Base(name), graph.Location{URL: ld.opts.Rejects}, reader, diag.Rejects)
				return spec.Faults{{Message: message}}
			}
		}
	}
	return nil
}

// checkStillEmpty follows the read, during which another copy may have filled a database that was empty.
func (ld *loader) checkStillEmpty(ctx context.Context) error {
	if ld.Transfer == nil || ld.Transfer.Merge || ld.status.Watermarks == nil || ld.status.Unfinished != "" {
		return nil
	}
	now, err := ld.target.Status(ctx, ld.Name)
	if err == nil && now.HasData {
		return spec.Refuse("%s has got data while the source was read: copy to an empty database, or add %s", ld.To,
			diag.Merge)
	}
	return err
}
