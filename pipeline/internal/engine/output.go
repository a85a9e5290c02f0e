package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/streaming"
)

// This file writes the tables that have an output file.

func (ld *loader) writeOutputs(ctx context.Context) error {
	tables := value.MapList(ld.Outputs(), func(name string) *table { return ld.tables[name] })
	if ld.work.cluster != nil && len(tables) > 0 {
		return ld.spreadOutputs(ctx, tables)
	}
	for _, t := range tables {
		step := "writing " + graph.Location{URL: t.Output}.String()
		saved, err := ld.output(ctx, t, func(done, total int64) {
			ld.progress(graph.Progress{Step: step, Done: done, Total: total})
		})
		if err != nil {
			return err
		}
		ld.outputEnded(t, saved)
	}
	return nil
}

// csvFiles is a graph.Files that takes options for CSV, as that of package file does.
type csvFiles interface {
	WriteCSV(ctx context.Context, name string, rows *frame.Stream, verbatim, plainHeadings bool) ([]string, error)
}

func (j *job) writeOutput(ctx context.Context, t *table, rows *frame.Stream) (warnings []string, err error) {
	if !t.Verbatim && !t.PlainHeadings {
		return j.opts.Files.Write(ctx, t.Output, rows)
	}
	files, ok := j.opts.Files.(csvFiles)
	if !ok {
		return nil, errors.Join(errors.New("verbatim and plain_headings need file.Files in Options.Files"),
			rows.Close())
	}
	return files.WriteCSV(ctx, t.Output, rows, t.Verbatim, t.PlainHeadings)
}

// output writes a table's file, and gives its rows and its warnings.
func (j *job) output(ctx context.Context, t *table, progress func(done, total int64)) (saved pieceRecord, _ error) {
	rows, err := t.open(ctx)
	if err != nil {
		return saved, err
	}
	total := rows.Rows()
	for _, warning := range rows.Warnings() {
		saved.Warnings = append(saved.Warnings, fmt.Sprintf("table %s: %s", t.name, warning))
	}
	warnings, err := j.writeOutput(ctx, t, streaming.Observe(rows, func(n int) {
		saved.Rows += int64(n)
		progress(saved.Rows, total)
	}))
	for _, warning := range warnings {
		saved.Warnings = append(saved.Warnings, fmt.Sprintf("%s: %s", graph.Location{URL: t.Output}, warning))
	}
	if err != nil {
		return saved, fmt.Errorf("table %s: %w", t.name, err)
	}
	return saved, nil
}

func (ld *loader) outputEnded(t *table, saved pieceRecord) {
	ld.warn(saved.Warnings...)
	ld.report.Steps = append(ld.report.Steps, StepReport{
		Table:  t.name,
		As:     graph.Location{URL: t.Output}.String(),
		Report: &graph.Report{Read: saved.Rows, Written: saved.Rows},
	})
}
