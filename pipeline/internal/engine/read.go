package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

// Tables are those of a job that is only read, as for a comparison.
type Tables struct{ *job }

// Read makes a job's tables ready, in a work folder that nothing resumes.
// Narrow, if set, may take entries out of the mapping before any row is read.
func Read(ctx context.Context, p *spec.Pipeline, opts Options, narrow func(*graph.Mapping)) (_ Tables, err error) {
	j := newJob(p, opts)
	j.verifying = true
	defer func() {
		if err != nil {
			j.close(ctx, false)
		}
	}()
	if j.work, err = openWork(ctx, opts, "", ""); err != nil {
		return Tables{}, err
	}
	j.work.checkpoint = j.work.newCheckpoint("")
	if err := (starter{j}).describe(ctx); err != nil {
		return Tables{}, err
	}
	if narrow != nil {
		narrow(&j.Mapping)
	}
	return Tables{j}, prepare(ctx, j)
}

// Close deletes the work folder, if Read has made one.
func (t Tables) Close(ctx context.Context) {
	if t.job != nil {
		t.close(ctx, false)
	}
}

// Dir is a folder for temporary files.
func (t Tables) Dir() string { return t.work.path }

// ExplainNoSpace adds advice to the error of a full Dir.
func (t Tables) ExplainNoSpace(err error) error { return t.work.explainNoSpace(err) }

// AllWarnings gives those of the read.
func (t Tables) AllWarnings() []string { return t.report.Warnings }

// Each passes on the rows of a step, and warns of the bad ones.
func (t Tables) Each(ctx context.Context, s graph.Step, each func(*mapping.Element) error) error {
	report, err := t.eachElement(ctx, "comparing", s, func(e *mapping.Element) error {
		if slices.Contains(e.Key, column.ElementID) ||
			e.Source != nil && slices.Contains(slices.Concat(e.Source.Key, e.Target.Key), column.ElementID) {
			return fmt.Errorf("%s finds entities by their element ids, which a comparison ignores", s.Path)
		}
		return each(e)
	})
	if report == nil {
		return err
	}
	left := t.tables[s.Table].left
	t.warnOfBadRows(s, report.Rejected+left.Rejected, slices.Concat(report.Rejects, left.Rejects))
	return err
}

func (t Tables) warnOfBadRows(s graph.Step, count int64, first []graph.Reject) {
	if count > 0 {
		t.Warn("table %s has %s, which no graph would hold, such as %v", s.Table,
			value.Count(count, "bad row"), first[0])
	}
}
