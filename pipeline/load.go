package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/streaming"
	"github.com/cypherframe/cypherframe/write"
)

// load hands the tables, which are ready and checked, to the target and the outputs.
func (r *run) load(ctx context.Context) (err error) {
	fingerprint, err := r.fingerprint()
	if err != nil {
		return err
	}
	resume := r.opts.Resume && r.status.Unfinished != ""
	if resume && fingerprint != r.status.Unfinished {
		return r.changed("the input or the mapping")
	}
	job := &graph.Job{
		Name: r.Name, Fingerprint: fingerprint, Unfinished: r.status.Unfinished, Resume: resume,
		Mapping: r.withoutHollow(), FromSQL: len(r.Steps()) > 0 && r.allSQL(), Before: r.Before, After: r.After,
		Workers: r.opts.Workers, BatchSize: r.opts.BatchSize, MaxRejects: r.opts.MaxRejects, WorkDir: r.work.scratch,
		Open:     func(ctx context.Context, table string) (*frame.Stream, error) { return r.tables[table].open(ctx) },
		Ended:    r.ended,
		Progress: r.progress,
		Warn:     func(text string) { r.warn("%s", text) },
		Made:     func(text string) { r.note("made the " + text) },
	}
	if r.opts.DryRun {
		return r.rehearse(ctx, job)
	}
	r.nameRejects()
	if err := r.checkRejects(); err != nil {
		return err
	}
	if err := r.admitAgain(ctx); err != nil {
		return err
	}
	defer func() { err = afterWriting(err, r.work.Begun || len(r.report.Steps) > 0) }()
	r.work.Fingerprint, r.work.Doubles = fingerprint, !r.isRepeatable()
	if err := errors.Join(r.work.save(ctx), r.writeOutputs(ctx), r.keepDropped(ctx)); err != nil || r.target == nil {
		return err
	}
	job.Begun = func() error {
		r.work.Begun = true
		return r.work.save(ctx)
	}
	job.Complete = func() (map[string]string, error) {
		watermarks, finished := r.watermarks(), r.report
		r.work.Finished = &finished
		return watermarks, r.work.save(ctx)
	}
	if r.opts.Rejects != "" {
		job.Rejects = func(ctx context.Context, s graph.Step, rows *frame.Stream) error {
			if rows.Rows() == 0 { // a file from an earlier run must not be taken for this one's
				return r.opts.Files.Remove(ctx, r.rejectsFile(s, ""))
			}
			return r.write(ctx, r.rejectsFile(s, ""), rows)
		}
	}
	if err := r.work.held(ctx); err != nil {
		return err
	}
	if target, ok := r.target.(cluster.Divisible); ok && r.work.cluster != nil {
		return r.work.explain(target.LoadSpread(ctx, job, r.spreader()))
	}
	return r.work.explain(r.target.Load(ctx, job))
}

// afterWriting keeps only the text of an error whose kind would promise that nothing has changed.
func afterWriting(err error, written bool) error {
	if written && (errors.Is(err, write.ErrMapping) || errors.Is(err, column.ErrMissing) || errors.As(err, new(Faults))) {
		return errors.New(mappingFlags.Replace(err.Error()))
	}
	return err
}

// withoutHollow gives the mapping as a target takes it, without the entries that have neither rows nor columns.
func (r *run) withoutHollow() graph.Mapping {
	m := r.governed(r.governs).Mapping
	m.Nodes = slices.DeleteFunc(slices.Clone(m.Nodes), func(n graph.Nodes) bool { return r.tables[n.Table].hollow })
	m.Relationships = slices.DeleteFunc(slices.Clone(m.Relationships), func(rel graph.Relationships) bool { return r.tables[rel.Table].hollow })
	for i := range m.Relationships {
		m.Relationships[i].SkipDangling = false // that is done
	}
	return m
}

func (r *run) note(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Notes = append(r.report.Notes, text)
}

func (p *Pipeline) uses(table string) []graph.Step {
	return slices.DeleteFunc(p.Steps(), func(s graph.Step) bool { return s.Table != table })
}

// nameRejects names each step's file for its table and, if that has several uses, for the label or the type.
func (r *run) nameRejects() {
	m, taken, uses := r.withoutHollow(), glob.Names{}, map[string]int{}
	for _, s := range r.Steps() {
		uses[s.Table]++
	}
	r.rejects = map[string]string{}
	for _, s := range m.Steps() {
		wish := s.Table
		if uses[s.Table] > 1 {
			wish += "-" + strings.Trim(s.String(), "([:*])")
		}
		r.rejects[s.Path] = taken.Take(wish)
	}
}

func (r *run) rejectsFile(s graph.Step, suffix string) string {
	return strings.TrimRight(r.opts.Rejects, "/") + "/" + r.rejects[s.Path] + suffix + ".rejects.parquet"
}

// ended adds the rows that never reached the target.
func (r *run) ended(s graph.Step, from *graph.Report) {
	report, left := *from, r.tables[s.Table].left
	step := StepReport{Table: s.Table, As: s.String(), Report: &report}
	if r.opts.Rejects != "" && report.Rejected > 0 && !r.opts.DryRun {
		step.RejectsFile = r.rejectsFile(s, "")
	}
	report.Read, report.Filtered, report.Rejected = report.Read+left.Read, report.Filtered+left.Filtered, report.Rejected+left.Rejected
	report.Rejects = slices.Concat(report.Rejects, left.Rejects)
	r.pass(r.tables[s.Table], report.Warnings)
	report.Warnings = nil
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Steps = append(r.report.Steps, step)
}

func (r *run) write(ctx context.Context, name string, rows *frame.Stream) error {
	warnings, err := r.opts.Files.Write(ctx, name, rows)
	for _, warning := range warnings {
		r.warn("%s: %s", graph.Location{URL: name}, warning)
	}
	return err
}

func (r *run) writeOutputs(ctx context.Context) error {
	var tables []*table
	for _, name := range r.tableNames() {
		if t := r.tables[name]; t != nil && t.Output != "" {
			tables = append(tables, t)
		}
	}
	if r.work.cluster != nil && len(tables) > 0 {
		return r.spreadOutputs(ctx, tables)
	}
	for _, t := range tables {
		step := "writing " + graph.Location{URL: t.Output}.String()
		note, err := r.output(ctx, t, func(done, total int64) { r.progress(graph.Progress{Step: step, Done: done, Total: total}) })
		if err != nil {
			return err
		}
		r.wrote(t, note)
	}
	return nil
}

// csvFiles is a graph.Files that takes options for CSV, as that of package file does.
type csvFiles interface {
	WriteCSV(ctx context.Context, name string, rows *frame.Stream, verbatim, plainHeadings bool) ([]string, error)
}

func (r *run) writeOutput(ctx context.Context, t *table, rows *frame.Stream) (warnings []string, err error) {
	if !t.Verbatim && !t.PlainHeadings {
		return r.opts.Files.Write(ctx, t.Output, rows)
	}
	files, ok := r.opts.Files.(csvFiles)
	if !ok {
		return nil, errors.Join(errors.New("verbatim and plain_headings need file.Files in Options.Files"), rows.Close())
	}
	return files.WriteCSV(ctx, t.Output, rows, t.Verbatim, t.PlainHeadings)
}

// output writes a table's file, and gives its rows and its warnings.
func (r *run) output(ctx context.Context, t *table, progress func(done, total int64)) (note kept, _ error) {
	rows, err := t.open(ctx)
	if err != nil {
		return note, err
	}
	total := rows.Rows()
	for _, warning := range rows.Warnings() {
		note.Warnings = append(note.Warnings, fmt.Sprintf("table %s: %s", t.name, warning))
	}
	warnings, err := r.writeOutput(ctx, t, streaming.Observe(rows, func(n int) {
		note.Rows += int64(n)
		progress(note.Rows, total)
	}))
	for _, warning := range warnings {
		note.Warnings = append(note.Warnings, fmt.Sprintf("%s: %s", graph.Location{URL: t.Output}, warning))
	}
	if err != nil {
		return note, fmt.Errorf("table %s: %w", t.name, err)
	}
	return note, nil
}

func (r *run) wrote(t *table, note kept) {
	for _, warning := range note.Warnings {
		r.warn("%s", warning)
	}
	r.report.Steps = append(r.report.Steps, StepReport{Table: t.name, As: graph.Location{URL: t.Output}.String(), Report: &graph.Report{Read: note.Rows, Written: note.Rows}})
}

// keepDropped stores the rows that were rejected because their source changed.
func (r *run) keepDropped(ctx context.Context) error {
	m := r.withoutHollow()
	for _, s := range m.Steps() {
		if t := r.tables[s.Table]; t.left.Rejected > 0 && r.opts.Rejects != "" {
			rows, err := t.only(ctx, true)
			if err == nil {
				err = r.write(ctx, r.rejectsFile(s, ".changed"), rows)
			}
			if err != nil {
				return err
			}
			r.note(fmt.Sprintf("wrote %s to %s", value.Count(t.left.Read, "row"), r.rejectsFile(s, ".changed")))
		}
	}
	return nil
}

// eachElement puts a step's rows through its mapping, and shows progress under a verb. The report is nil if the table does not open.
func (r *run) eachElement(ctx context.Context, verb string, s graph.Step, each func(*mapping.Element) error) (*graph.Report, error) {
	rows, err := r.tables[s.Table].open(ctx)
	if err != nil {
		return nil, err
	}
	total := rows.Rows()
	return mapping.Render(ctx, rows, s, mapping.Options{DryRun: true}, func(e *mapping.Element) error {
		if e.Row%(1<<14) == 0 {
			r.progress(graph.Progress{Step: verb + " " + s.String(), Done: e.Row, Total: total})
		}
		return each(e)
	})
}

// Rehearse is as in cluster.Rehearser.
func (t ownedTarget) Rehearse(ctx context.Context, job *graph.Job) error {
	return t.Target.(cluster.Rehearser).Rehearse(ctx, job)
}

// rehearse puts every row through the mapping, unless the target has a dry run of its own.
func (r *run) rehearse(ctx context.Context, job *graph.Job) error {
	if target, ok := r.target.(cluster.Rehearser); ok {
		return r.work.explain(target.Rehearse(ctx, job))
	}
	for _, s := range job.Steps() {
		report, err := r.eachElement(ctx, "checking", s, func(*mapping.Element) error { return nil })
		if report == nil {
			return err
		}
		if r.ended(s, report); err != nil {
			return fmt.Errorf("table %s, as %s: %w", s.Table, s, err)
		}
	}
	return nil
}
