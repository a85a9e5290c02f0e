package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/pipeline/internal/engine"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
	"github.com/cypherframe/cypherframe/pipeline/internal/verify"
)

// Run runs the job. Its report, which is never nil, tells what became of the rows even if it fails.
func (p *Pipeline) Run(ctx context.Context, opts Options) (*Report, error) {
	return run(ctx, p.spec(), opts)
}

// Transfer is a whole graph, or a part of it, and where it goes.
type Transfer struct {
	From, To graph.Location
	// Export is for a To that is an export folder.
	Export graph.Export
	graph.Selection
	// Merge lets the target have data. Nodes are then matched by the source's uniqueness constraints, or by content.
	Merge bool
	// Mirror, if set, is a merge that also deletes what the source lacks. Verify then compares only what it would.
	Mirror *graph.Mirror
}

// Plan gives the pipeline that Copy would run. It does not look at the target.
func Plan(ctx context.Context, t Transfer, opts Options) (*Pipeline, error) {
	source, err := opts.source(ctx, t.From)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }() // it was only read
	job := spec.Transfer(t).Pipeline()
	err = job.Describe(ctx, source, true)
	job.ScopeOwnConditions()
	return publicPlan(job), publicError(err)
}

// Copy is Plan and then Run, but refuses a target that has data unless it resumes or merges.
func Copy(ctx context.Context, t Transfer, opts Options) (*Report, error) {
	return run(ctx, spec.Transfer(t).Pipeline(), opts)
}

func run(ctx context.Context, job *spec.Pipeline, opts Options) (*Report, error) {
	checked, err := opts.engine(job)
	if err != nil {
		return &Report{Job: job.Name, DryRun: opts.DryRun}, err
	}
	report, err := engine.Run(ctx, job, checked)
	public := publicReport(report)
	diag.Log(ctx, opts.Logger, "pipeline", public.Warnings)
	return public, spec.Reword(publicError(err))
}

// Verify compares two graphs by content, whatever their ids and order. Of the options it uses those for reading.
// A subgraph and hashes apply only to From, so that To is compared with what Copy would make.
func Verify(ctx context.Context, t Transfer, opts Options) (*Comparison, error) {
	t.Merge = false
	both := graph.Selection{Tables: t.Tables, Labels: t.Labels, Types: t.Types, ExcludeProperties: t.ExcludeProperties}
	return compare(ctx, spec.Transfer(t).Pipeline(), both, opts)
}

// Verify compares the graph that the tables make with the target's nodes of
// the same labels and its relationships of the same types, less the excluded properties.
func (p *Pipeline) Verify(ctx context.Context, part graph.Selection, opts Options) (*Comparison, error) {
	if len(part.Labels)+len(part.Types)+len(part.Tables)+len(part.HashProperties) > 0 || part.Subgraph() != nil {
		return nil, errors.New("a pipeline names its own labels, types, tables, subgraph and hashes: " +
			"select only by ExcludeProperties")
	}
	if p.To.URL == "" && len(p.faults) == 0 {
		return nil, Faults{
			{File: p.file, Line: p.lines.Of(""), Message: "the pipeline has no target to compare its tables with"},
		}
	}
	if p.Mirror != nil && len(part.ExcludeProperties) > 0 {
		return nil, errors.New("a mirror compares all that it maps, and nothing else: exclude columns in its entries")
	}
	job := p.spec()
	return compare(ctx, job, job.OwnSelection(part.ExcludeProperties), opts)
}

func compare(ctx context.Context, job *spec.Pipeline, part graph.Selection, opts Options) (*Comparison, error) {
	checked, err := opts.engine(job)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	result, err := verify.Compare(ctx, job, part, checked)
	if err != nil {
		return nil, publicError(err)
	}
	return publicComparison(result, time.Since(start)), nil
}

// Stage is some tasks of a job on many machines, as one machine sees them. Only the command's worker uses it.
type Stage interface {
	// Do runs one task, and tells of its rows so far. It may be called from several goroutines.
	// Held must fail once the task has been given to another machine.
	Do(ctx context.Context, task int, progress func(rows int64), held func(context.Context) error) error
	Close() error
}

// OpenStage is for the command's worker, and needs Options.Cluster. For a copy, the pipeline has only From and To.
func (p *Pipeline) OpenStage(ctx context.Context, opts Options, name string) (Stage, error) {
	job := p.spec()
	checked, err := opts.engine(job)
	if err != nil {
		return nil, err
	}
	if checked.Scheduler == nil {
		return nil, errors.New("a stage needs the option Cluster")
	}
	stage, err := engine.OpenStage(ctx, job, checked, name)
	if err != nil {
		return nil, err
	}
	return stage, nil
}
