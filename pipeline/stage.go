package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"

	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/retry"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/streaming"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/write"
)

// This file is the side of a machine that does a run's tasks.

// stage is the file of some tasks that may run side by side. It holds no secret.
type stage struct {
	Version int    `json:"version"`
	Layout  string `json:"layout,omitempty"`
	Merge   bool   `json:"merge,omitempty"`
	Outline string `json:"outline,omitempty"`
	// Snapshots are those to read each table from.
	Snapshots map[string]string  `json:"snapshots,omitempty"`
	Tables    map[string]*shared `json:"tables,omitempty"`
	Hollow    []string           `json:"hollow,omitempty"`

	Rejects    bool  `json:"rejects,omitempty"`
	MaxRejects int64 `json:"max_rejects,omitempty"`
	BatchSize  int   `json:"batch_size,omitempty"`

	Tasks []task `json:"tasks"`
}

// shared is how any machine opens a table: as another, as a piece in place, or as files in the work folder.
type shared struct {
	Of    string       `json:"of,omitempty"`
	Piece *graph.Piece `json:"piece,omitempty"`
	Parts int          `json:"parts,omitempty"`
	Files []string     `json:"files,omitempty"`
	// Schema is the start of an Arrow stream. It is left out where the files agree.
	Schema []byte `json:"schema,omitempty"`
	Rows   int64  `json:"rows,omitempty"`
}

func (s *stage) parts(table string) int {
	if t := s.Tables[table]; t.Of == "" {
		return max(t.Parts, len(t.Files))
	}
	return s.parts(s.Tables[table].Of)
}

// The kinds of task.
const reading, making, writing, loading = "read", "make", "write", "load"

type task struct {
	Kind  string `json:"kind"`
	Table string `json:"table"`
	// Name is that of its outcome's file.
	Name     string                 `json:"name"`
	Piece    graph.Piece            `json:"piece,omitzero"`
	Since    string                 `json:"since,omitempty"`
	Keys     map[string]schema.Kind `json:"keys,omitempty"`
	Part     int                    `json:"part,omitempty"`
	Position string                 `json:"position,omitempty"`
}

type outcome struct {
	Stage string `json:"stage"`
	// Kept is the file that it has made. For a load, that has the rejected rows.
	Kept     kept     `json:"kept"`
	Result   string   `json:"result,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Failure  *failure `json:"failure,omitempty"`
}

// failure is an error, with what callers ask of it.
type failure struct {
	Message string        `json:"message"`
	Reject  *graph.Reject `json:"reject,omitempty"`
	Mapping bool          `json:"mapping,omitempty"`
}

func (f *failure) Error() string { return f.Message }

func (f *failure) Unwrap() error {
	if f.Reject != nil {
		return *f.Reject
	} else if f.Mapping {
		return write.ErrMapping
	}
	return nil
}

func mayPass(ctx context.Context, err error) error {
	if err != nil && (ctx.Err() != nil || neo.Transient(err) || neo.Is(err, "Terminated", "LockClientStopped", "EntityNotFound") || errors.Is(err, neo.ErrUnknownOutcome) ||
		errors.Is(err, graph.ErrTakenOver) || errors.Is(err, retry.ErrLost) || errors.As(err, new(*net.OpError))) {
		return fmt.Errorf("%w: %w", cluster.ErrRetry, err)
	}
	return err
}

// Stage is some tasks of a job on many machines, as one machine sees them. Only the command's worker uses it.
type Stage interface {
	// Do runs one task, and tells of its rows so far. It may be called from several goroutines.
	// Held must fail once the task has been given to another machine.
	Do(ctx context.Context, task int, progress func(rows int64), held func(context.Context) error) error
	Close() error
}

type openedStage struct {
	name string
	file stage
	run  *run
	mu   sync.Mutex // guards the run's sources and its target
}

// OpenStage is for the command's worker, and needs Options.Cluster. For a copy, the pipeline has only From and To.
func (p *Pipeline) OpenStage(ctx context.Context, opts Options, name string) (Stage, error) {
	if opts.cluster() == nil {
		return nil, errors.New("a stage needs the option Cluster")
	}
	s := &openedStage{name: name, run: &run{Pipeline: p, opts: opts}}
	r := s.run
	r.work = sharedWork(opts.cluster(), opts)
	switch found, err := r.work.load(ctx, name+".json", &s.file); {
	case err != nil:
		return nil, mayPass(ctx, err)
	case !found:
		return nil, fmt.Errorf("a worker cannot see the work folder %s, which all machines must share", r.work.path)
	case s.file.Version > version:
		return nil, fmt.Errorf("%w: %w", cluster.ErrRetry, limit.Newer("the job", s.file.Version, version))
	case s.file.Layout != "":
		r.transfer, r.work.Layout = &Transfer{From: p.From, To: p.To, Merge: s.file.Merge}, s.file.Layout
		r.Pipeline = r.transfer.pipeline()
	}
	if err := r.begin(); err != nil {
		return nil, err
	} else if err := cmp.Or(r.describe(ctx), r.explain(r.faults)); err != nil {
		return nil, fmt.Errorf("on a worker: %w", err)
	} else if r.outline() != s.file.Outline {
		return nil, errors.New("two workers read the pipeline differently: give them the same variables")
	}
	r.needed()
	for _, name := range s.file.Hollow {
		r.tables[name].hollow = true
	}
	return s, nil
}

func (s *openedStage) Close() error {
	s.run.end(context.Background(), true)
	return nil
}

func (s *openedStage) Do(ctx context.Context, number int, progress func(rows int64), held func(context.Context) error) error {
	if number < 0 || number >= len(s.file.Tasks) || s.run.tables[s.file.Tasks[number].Table] == nil {
		return fmt.Errorf("the stage has no task %d", number)
	}
	task, o := s.file.Tasks[number], &outcome{Stage: s.name}
	err := mayPass(ctx, s.do(ctx, task, o, progress))
	if err != nil && !errors.Is(err, cluster.ErrRetry) {
		o.Failure = &failure{Message: err.Error(), Mapping: errors.Is(err, write.ErrMapping) || errors.Is(err, column.ErrMissing)}
		if bad, ok := errors.AsType[graph.Reject](err); ok {
			o.Failure.Reject = &bad
		}
		err = cluster.ErrTask
	} else if err != nil && o.Result == "" {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if lost := s.run.work.storeIf(ctx, task.Name+".json", o, held); lost != nil {
		if o.Kept.File != "" {
			_ = s.run.opts.Files.Remove(ctx, s.run.work.table(o.Kept.File).File) // scratch space
		}
		return fmt.Errorf("%w: %w", cluster.ErrRetry, lost)
	}
	return err
}

func (s *openedStage) do(ctx context.Context, task task, o *outcome, progress func(rows int64)) (err error) {
	r, done := s.run, int64(0)
	t, passed := *r.tables[task.Table], func(rows int) {
		done += int64(rows)
		progress(done)
	}
	switch task.Kind {
	case reading:
		t.Keys = task.Keys
		if since, _ := value.ParseTagged(task.Since); task.Since != "" {
			t.Since = &graph.Since{Column: t.Incremental.Column, Value: since}
		}
		o.Kept, err = r.work.make(ctx, task.Name, passed, func(*kept) (*frame.Stream, error) { return s.read(ctx, t, task.Piece) })
	case making:
		o.Kept, err = r.work.make(ctx, task.Name, passed, func(note *kept) (*frame.Stream, error) {
			rows, err := s.open(ctx, t.name, task.Part)
			if err != nil {
				return nil, err
			}
			rows, _, err = t.apply(streaming.Observe(rows, func(n int) { note.Read += int64(n) }), func(name string) (*frame.Stream, error) { return s.open(ctx, name, whole) })
			return rows, err
		})
	case writing:
		t.open = func(ctx context.Context) (*frame.Stream, error) { return s.open(ctx, task.Table, whole) }
		o.Kept, err = r.output(ctx, &t, func(rows, _ int64) { progress(rows) })
	case loading:
		o.Result, err = s.load(ctx, task, o, progress)
	default:
		err = fmt.Errorf("the task is of an unknown kind, so %w on a worker with a later cypherframe", cluster.ErrRetry)
	}
	return err
}

func (s *openedStage) read(ctx context.Context, t table, piece graph.Piece) (_ *frame.Stream, err error) {
	if t.source = s.run.opts.Files; t.File == "" {
		if t.source, err = s.connect(ctx, cmp.Or(t.From, s.run.From), s.file.Snapshots[t.name]); err != nil {
			return nil, fmt.Errorf("on a worker: %w", err)
		}
	}
	return t.read(ctx, piece)
}

func (s *openedStage) connect(ctx context.Context, at graph.Location, snapshot string) (graph.Source, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	isNew := s.run.sources[at] == nil
	source, err := s.run.connect(ctx, at)
	if frozen, ok := source.(cluster.Frozen); ok && isNew && snapshot != "" {
		if err = frozen.Join(ctx, snapshot); err != nil {
			s.run.disconnect(at)
		}
	}
	return source, err
}

// whole stands for all the parts of a table.
const whole = -1

func (s *openedStage) open(ctx context.Context, name string, part int) (*frame.Stream, error) {
	t, form := s.run.tables[name], s.file.Tables[name]
	switch {
	case form == nil || t == nil:
		return nil, fmt.Errorf("the stage has no table %s", name)
	case form.Of != "":
		rows, err := s.open(ctx, form.Of, part)
		if err != nil {
			return nil, err
		}
		return t.exclude(rows)
	case form.Piece != nil:
		piece := *form.Piece
		if part != whole {
			piece.Part, piece.Parts = part, form.Parts
		}
		return s.read(ctx, *t, piece)
	}
	files, u := form.Files, &united{rows: form.Rows}
	if part != whole {
		files, u.rows = files[part:part+1], 0
	}
	if form.Schema != nil {
		reader, err := ipc.NewReader(bytes.NewReader(form.Schema))
		if err != nil {
			return nil, err
		}
		u.schema, u.union, u.rebuilt = reader.Schema(), &union{}, column.Tally{}.Unify(nil, true)
	}
	return s.run.work.chain(ctx, files, u)
}

func (s *openedStage) load(ctx context.Context, task task, o *outcome, progress func(rows int64)) (_ string, err error) {
	r := s.run
	if s.mu.Lock(); r.target == nil {
		var target graph.Target
		if target, err = r.opts.target(ctx, r.To); err == nil {
			r.target = target
		}
	}
	target, divisible := r.target.(cluster.Divisible)
	if s.mu.Unlock(); err != nil || !divisible {
		return "", fmt.Errorf("on a worker: %w", cmp.Or(err, errors.New("the target cannot load a part")))
	}
	job := &graph.Job{
		Name: r.Name, Mapping: r.withoutHollow(), BatchSize: s.file.BatchSize, MaxRejects: s.file.MaxRejects, WorkDir: r.work.scratch,
		Open:     func(ctx context.Context, table string) (*frame.Stream, error) { return s.open(ctx, table, whole) },
		Progress: func(p graph.Progress) { progress(p.Done) },
		Warn:     func(text string) { o.Warnings = append(o.Warnings, text) },
	}
	if s.file.Rejects {
		job.Rejects = func(ctx context.Context, _ graph.Step, rows *frame.Stream) (err error) {
			if rows.Rows() > 0 {
				o.Kept, err = r.work.make(ctx, task.Name, func(int) {}, func(*kept) (*frame.Stream, error) { return rows, nil })
			}
			return err
		}
	}
	return target.LoadPart(ctx, job, task.Position)
}
