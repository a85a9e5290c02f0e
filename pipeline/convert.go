package pipeline

import (
	"errors"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/pipeline/internal/engine"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
	"github.com/cypherframe/cypherframe/pipeline/internal/verify"
)

// This file copies between the public structs and the internal ones. Aliases would do, but gophernotes takes none.

func (p *Pipeline) spec() *spec.Pipeline {
	job := &spec.Pipeline{
		Version: p.Version, Name: p.Name, From: p.From, To: p.To, Before: p.Before, Mapping: p.Mapping, After: p.After,
		Tables: map[string]spec.Table{}, Warnings: p.Warnings, File: p.file, Lines: p.lines, ParseFaults: p.faults,
		Export: p.Export, Subgraph: p.Subgraph, Hash: p.Hash, Mirror: p.Mirror,
	}
	for name, t := range p.Tables {
		job.Tables[name] = spec.Table{
			Table: t.Table, Of: t.Of, From: t.From, Incremental: spec.Incremental(t.Incremental),
			Steps: value.MapList(t.Steps, Step.spec), Output: t.Output, Verbatim: t.Verbatim,
			PlainHeadings: t.PlainHeadings,
		}
	}
	return job
}

func (s Step) spec() spec.Step {
	step := spec.Step{
		Select: s.Select, Drop: s.Drop, Rename: s.Rename, Cast: s.Cast, Filter: s.Filter, Derive: s.Derive,
		FillNull: s.FillNull, Explode: s.Explode, Flatten: s.Flatten, Head: s.Head, Concat: s.Concat,
		Join: (*spec.Join)(s.Join), Sort: s.Sort, Distinct: s.Distinct, Group: (*spec.Group)(s.Group),
		Tail: s.Tail, Slice: (*spec.Slice)(s.Slice), Sample: (*spec.Sample)(s.Sample), Top: (*spec.Top)(s.Top),
		Melt: (*spec.Melt)(s.Melt), ValueCounts: s.ValueCounts, Describe: s.Describe,
	}
	if w := s.Window; w != nil {
		step.Window = &spec.Window{
			Group: spec.Group(w.Group), Sort: w.Sort, Cumulative: w.Cumulative, Rolling: w.Rolling,
			RowNumber: w.RowNumber, Rank: w.Rank, DenseRank: w.DenseRank, Shift: w.Shift,
		}
	}
	if s.Pivot != nil {
		step.Pivot = &spec.Pivot{Group: spec.Group(s.Pivot.Group), On: s.Pivot.On}
	}
	return step
}

// publicPlan copies what a source describes, which has no steps and no outputs.
func publicPlan(job *spec.Pipeline) *Pipeline {
	p := &Pipeline{
		Version: job.Version, Name: job.Name, From: job.From, To: job.To, Export: job.Export,
		Subgraph: job.Subgraph, Hash: job.Hash,
		Tables: map[string]Table{}, Mapping: job.Mapping, Warnings: job.Warnings, Notes: job.Notes,
		Mirror: job.Mirror,
	}
	for name, t := range job.Tables {
		p.Tables[name] = Table{Table: t.Table}
	}
	return p
}

func publicReport(r engine.Report) *Report {
	report := &Report{
		Job: r.Job, DryRun: r.DryRun, Notes: r.Notes, Warnings: r.Warnings, Resumable: r.Resumable, Seconds: r.Seconds,
		Changes: r.Changes,
	}
	for _, s := range r.Steps {
		report.Steps = append(report.Steps, StepReport(s))
	}
	return report
}

func publicComparison(r *verify.Result, took time.Duration) *Comparison {
	count := func(c verify.Count) Count { return Count(c) }
	return &Comparison{
		Nodes: count(r.Nodes), Relationships: count(r.Relationships),
		Labels: value.MapList(r.Labels, count), Types: value.MapList(r.Types, count),
		Indexes: r.Indexes, Twins: r.Twins, Examples: r.Examples, Warnings: r.Warnings, Seconds: took.Seconds(),
	}
}

func publicError(err error) error {
	if faults, ok := errors.AsType[spec.Faults](err); ok {
		return Faults(faults)
	}
	return err
}
