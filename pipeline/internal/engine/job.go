package engine

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

// Options are those of package pipeline, with its connectors as two functions.
type Options struct {
	Settings
	OpenSource func(context.Context, graph.Location) (graph.Source, error)
	OpenTarget func(context.Context, graph.Location) (graph.Target, error)
	// Scheduler is Cluster with its type. It is nil on one machine.
	Scheduler *cluster.Cluster
}

// Settings is pipeline.Options, which documents it.
type Settings struct {
	Files      graph.Files
	Connectors map[string]graph.Connector

	Resume, Restart, DryRun         bool
	Rejects                         string
	MaxRejects                      int64
	ReadWorkers, Workers, BatchSize int
	WorkDir                         string
	Progress                        func(graph.Progress)
	HashKey                         func() string
	Logger                          *slog.Logger
	Cluster                         any
}

// job is what the phases of one run share.
type job struct {
	*spec.Pipeline
	reporter
	opts Options
	// verifying is set where the tables are only compared, and so are read whole.
	verifying bool
	// whole is set where a mirror has found that the new rows of its tables are not enough.
	whole bool
	// follows is set on a machine that does the tasks of another, and knows no watermark.
	follows bool
	// keys is KeyTables in graph.Job.
	keys map[string]string

	sources map[graph.Location]graph.Source
	target  graph.Target
	status  graph.Status
	work    *work
	tables  map[string]*table
}

func newJob(p *spec.Pipeline, opts Options) *job {
	j := &job{Pipeline: p.WithCatchUpDefaults(), opts: opts, sources: map[graph.Location]graph.Source{}}
	j.report = Report{Job: p.Name, DryRun: opts.DryRun}
	j.HashMark = opts.hashMark(p)
	j.faults = j.Check()
	j.onProgress = opts.Progress
	return j
}

func (j *job) close(ctx context.Context, keepWork bool) {
	for at := range j.sources {
		j.disconnect(at)
	}
	closeQuietly(j.target)
	j.work.close(ctx, keepWork)
}

func (j *job) connect(ctx context.Context, at graph.Location) (graph.Source, error) {
	if j.sources[at] == nil {
		source, err := j.opts.OpenSource(ctx, at)
		if err != nil {
			return nil, err
		}
		j.sources[at] = source
	}
	return j.sources[at], nil
}

// disconnect closes a source, and notes what it has cost.
func (j *job) disconnect(at graph.Location) {
	// On a cluster it knows only its own share.
	if source, ok := j.sources[at].(graph.Counted); ok && source.Cost() != "" && j.work.cluster == nil {
		j.note(source.Cost())
	}
	closeQuietly(j.sources[at])
	j.sources[at] = nil
}

func closeQuietly(c io.Closer) {
	if c != nil {
		_ = c.Close() // the work is done, or has its own error
	}
}

// warnAndSave warns in this run, and in any that resumes it.
func (j *job) warnAndSave(ctx context.Context, warning string) error {
	j.warn(warning)
	j.work.Warnings = lists.AddNew(j.work.Warnings, warning)
	return j.work.save(ctx)
}

// asFault makes a fault of an error that lies in what a table says, or in its file.
func (j *job) asFault(ctx context.Context, path string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil || j.File == "" || lacksSpace(err) {
		return fmt.Errorf("%s: %w", path, err)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.faults.Add(path, "%v", err)
	return nil
}

func (j *job) refuseChanged(what string) error {
	if j.HashMark != "" {
		what += ", or the key of the hash,"
	}
	if j.work.Finished != nil {
		return spec.Refuse("the last run of job %q completed, and %s has changed since: run it without %s", j.Name,
			what, diag.Resume)
	}
	return spec.Refuse("%s has changed since the run that is to be resumed: put it back, or start again with %s, "+
		"which keeps what that run wrote", what, diag.Restart)
}

// TargetMapping gives the mapping as a target takes it, without the entries that have neither rows nor columns.
func (j *job) TargetMapping() graph.Mapping {
	m := j.WithSQLDefaults().Mapping
	// To a mirror, an empty table says that its entities are gone.
	counts := func(table string) bool { return j.Mirror != nil || !j.tables[table].columnsUnknown }
	m.Nodes = lists.Keep(m.Nodes, func(n graph.Nodes) bool { return counts(n.Table) })
	m.Relationships = lists.Keep(m.Relationships, func(rel graph.Relationships) bool { return counts(rel.Table) })
	for i := range m.Relationships {
		m.Relationships[i].SkipDangling = false // that is done
	}
	return m
}

func (j *job) write(ctx context.Context, name string, rows *frame.Stream) error {
	warnings, err := j.opts.Files.Write(ctx, name, rows)
	for _, warning := range warnings {
		j.Warn("%s: %s", graph.Location{URL: name}, warning)
	}
	return err
}

// eachElement puts a step's rows through its mapping, and shows progress under a verb. The report
// is nil if the table does not open.
func (j *job) eachElement(
	ctx context.Context, verb string, s graph.Step, each func(*mapping.Element) error,
) (*graph.Report, error) {
	rows, err := j.tables[s.Table].open(ctx)
	if err != nil {
		return nil, err
	}
	total := rows.Rows()
	return mapping.Render(ctx, rows, s, mapping.Options{DryRun: true}, func(e *mapping.Element) error {
		if e.Row%(1<<14) == 0 {
			j.progress(graph.Progress{Step: verb + " " + s.String(), Done: e.Row, Total: total})
		}
		return each(e)
	})
}

// isRepeatable tells that to run the job again would leave the same graph.
func (j *job) isRepeatable() bool {
	return !j.DuplicatesOnRerun() && (j.target == nil || j.status.Watermarks != nil)
}

// unsafeReplace reports an entry that cannot replace. That harms only a target that has data, so a first run is warned.
func (j *job) unsafeReplace(s graph.Step, doubt string) {
	const message = "a changed row of table %s cannot replace its old %s relationships, because %s, " +
		"or add replace: none"
	// A run that is resumed was admitted, and the data may be its own.
	resumed := j.opts.Resume && j.status.Unfinished != ""
	switch {
	case j.faults.Within(s.Path):
	case j.status.HasData && !resumed:
		j.faults.Add(s.Path, message, s.Table, s, doubt)
	default:
		j.Warn("the next run will be refused: "+message, s.Table, s, doubt)
	}
}
