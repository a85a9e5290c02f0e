package folder

import (
	"context"
	"fmt"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/mapping"
)

// This file keeps out of an export the rows that their reader has found bad, as those with too many cells.

// withoutBadRows gives a job whose tables lack them.
func withoutBadRows(job *graph.Job) *graph.Job {
	own := *job
	own.Open = func(ctx context.Context, table string) (*frame.Stream, error) {
		rows, err := job.Open(ctx, table)
		if err != nil || !rows.ArrowSchema().HasField(column.RejectCells) {
			return rows, err
		}
		rows, err = rows.FilterFunc(func(r *frame.Row) bool {
			text := r.Map()[column.RejectCells]
			return text == nil || text == ""
		})
		if err != nil {
			return nil, err
		}
		return rows.Drop(column.RejectCells)
	}
	return &own
}

// rejectBadRows comes before any write. It gives the job without them, whose reports count them.
func rejectBadRows(ctx context.Context, job *graph.Job) (*graph.Job, error) {
	found := map[string]*graph.Report{}
	for _, s := range job.Steps() {
		report, err := findBadRows(ctx, job, s)
		if report != nil && err != nil {
			job.Ended(s, report)
		}
		if err != nil {
			return nil, fmt.Errorf("table %s, as %s: %w", s.Table, s, err)
		}
		found[s.Path] = report
	}
	own := withoutBadRows(job)
	own.Ended = func(s graph.Step, report *graph.Report) {
		if bad := found[s.Path]; bad != nil {
			report.Read += bad.Rejected
			report.Rejected, report.Rejects = bad.Rejected, bad.Rejects
		}
		job.Ended(s, report)
	}
	return own, nil
}

// findBadRows gives no report for a table that can have none.
func findBadRows(ctx context.Context, job *graph.Job, s graph.Step) (*graph.Report, error) {
	rows, err := job.Open(ctx, s.Table)
	if err != nil {
		return nil, err
	}
	if !rows.ArrowSchema().HasField(column.RejectCells) {
		return nil, rows.Close()
	}
	opts := mapping.Options{MaxRejects: job.MaxRejects, WorkDir: job.WorkDir}
	if job.Rejects != nil {
		opts.Rejects = func(ctx context.Context, rows *frame.Stream) error { return job.Rejects(ctx, s, rows) }
	}
	return mapping.Render(ctx, rows, graph.Step{}, opts, func(*mapping.Element) error { return nil })
}
