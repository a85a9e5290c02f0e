package engine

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
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/retry"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/streaming"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/write"
)

// This file is the side of a machine that does a run's tasks.

// stageFile holds some tasks that may run side by side. It holds no secret.
type stageFile struct {
	Version int    `json:"version"`
	Name    string `json:"name,omitempty"`
	Layout  string `json:"layout,omitempty"`
	Merge   bool   `json:"merge,omitempty"`
	Mirror  bool   `json:"mirror,omitempty"`
	Outline string `json:"outline,omitempty"`
	// HashMark stands for the key of the hash, and Chosen names the tables whose pieces are files of ids.
	HashMark string   `json:"hash_mark,omitempty"`
	Chosen   []string `json:"chosen,omitempty"`
	// Snapshots are those to read each table from.
	Snapshots      map[string]string       `json:"snapshots,omitempty"`
	Tables         map[string]*sharedTable `json:"tables,omitempty"`
	ColumnsUnknown []string                `json:"hollow,omitempty"`

	Rejects    bool  `json:"rejects,omitempty"`
	MaxRejects int64 `json:"max_rejects,omitempty"`
	BatchSize  int   `json:"batch_size,omitempty"`

	Tasks []task `json:"tasks"`
}

// sharedTable is how any machine opens a table: as another, as a piece in place, or as files in the work folder.
type sharedTable struct {
	Of    string       `json:"of,omitempty"`
	Piece *graph.Piece `json:"piece,omitempty"`
	Parts int          `json:"parts,omitempty"`
	Files []string     `json:"files,omitempty"`
	// Schema is the start of an Arrow stream. It is left out where the files agree.
	Schema []byte `json:"schema,omitempty"`
	Rows   int64  `json:"rows,omitempty"`
}

func (s *stageFile) parts(table string) int {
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
	// Record is the file that it has made. For a load, that has the rejected rows.
	Record   pieceRecord `json:"kept"`
	Result   string      `json:"result,omitempty"`
	Warnings []string    `json:"warnings,omitempty"`
	Failure  *failure    `json:"failure,omitempty"`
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

// markRetryable marks an error that another attempt may not meet.
func markRetryable(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	interrupted := ctx.Err() != nil || errors.Is(err, graph.ErrTakenOver) ||
		neo.Is(err, "Terminated", "LockClientStopped", "EntityNotFound")
	outage := neo.Transient(err) || errors.Is(err, neo.ErrUnknownOutcome) ||
		errors.Is(err, retry.ErrLost) || errors.As(err, new(*net.OpError))
	if interrupted || outage {
		return fmt.Errorf("%w: %w", cluster.ErrRetry, err)
	}
	return err
}

// Stage is some tasks as one machine sees them. It keeps the connections that they share.
type Stage struct {
	name string
	file stageFile
	job  *job
	mu   sync.Mutex // guards the job's sources and its target
}

// OpenStage takes the job as this machine parses it or, for a copy, one with only From and To.
func OpenStage(ctx context.Context, p *spec.Pipeline, opts Options, name string) (*Stage, error) {
	s, w := &Stage{name: name}, sharedWork(opts)
	switch found, err := w.load(ctx, name+".json", &s.file); {
	case err != nil:
		return nil, markRetryable(ctx, err)
	case !found:
		return nil, fmt.Errorf("a worker cannot see the work folder %s, which all machines must share", w.path)
	case s.file.Version > spec.Version:
		return nil, fmt.Errorf("%w: %w", cluster.ErrRetry, limit.Newer("the job", s.file.Version, spec.Version))
	case s.file.Layout != "":
		p = spec.Transfer{From: p.From, To: p.To, Merge: s.file.Merge}.Pipeline()
		p.Name = cmp.Or(s.file.Name, p.Name)
		w.Layout = s.file.Layout
	}
	// The settings of a mirror are for the leader alone, and may have come from its flags.
	p.Mirror = nil
	if s.file.Mirror {
		p.Mirror = &graph.Mirror{Scope: "true"}
	}
	j := newJob(p, opts)
	j.work = w
	j.follows = true
	s.job = j
	if err := cmp.Or(starter{j}.describe(ctx), j.Explain(j.faults)); err != nil {
		return nil, fmt.Errorf("on a worker: %w", err)
	}
	if j.Outline() != s.file.Outline {
		return nil, errors.New("two workers read the pipeline differently: give them the same variables")
	}
	if opts.hashMark(j.Pipeline) != s.file.HashMark && j.Hashes() {
		return nil, fmt.Errorf("two workers differ in %s: set it to the same secret on all", diag.HashKey)
	}
	j.planTables()
	for _, name := range s.file.Chosen {
		if t := j.tables[name]; t != nil {
			t.chosenIn = w
		}
	}
	for _, name := range s.file.ColumnsUnknown {
		j.tables[name].columnsUnknown = true
	}
	return s, nil
}

// Close ends the connections.
func (s *Stage) Close() error {
	s.job.close(context.Background(), true)
	return nil
}

// Do is as in pipeline.Stage.
func (s *Stage) Do(ctx context.Context, number int, progress func(rows int64), held func(context.Context) error) error {
	if number < 0 || number >= len(s.file.Tasks) || s.job.tables[s.file.Tasks[number].Table] == nil {
		return fmt.Errorf("the stage has no task %d", number)
	}
	task := s.file.Tasks[number]
	o := &outcome{Stage: s.name}
	err := markRetryable(ctx, s.do(ctx, task, o, progress))
	if err != nil && !errors.Is(err, cluster.ErrRetry) {
		o.Failure = &failure{
			Message: err.Error(), Mapping: errors.Is(err, write.ErrMapping) || errors.Is(err, column.ErrMissing),
		}
		if bad, ok := errors.AsType[graph.Reject](err); ok {
			o.Failure.Reject = &bad
		}
		err = cluster.ErrTask
	} else if err != nil && o.Result == "" {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if lost := s.job.work.storeIf(ctx, task.Name+".json", o, held); lost != nil {
		if o.Record.File != "" {
			_ = s.job.work.storage.Remove(ctx, s.job.work.file(o.Record.File)) // scratch space
		}
		return fmt.Errorf("%w: %w", cluster.ErrRetry, lost)
	}
	return err
}

func (s *Stage) do(ctx context.Context, task task, o *outcome, progress func(rows int64)) (err error) {
	j, done := s.job, int64(0)
	t := *j.tables[task.Table]
	passed := func(rows int) {
		done += int64(rows)
		progress(done)
	}
	switch task.Kind {
	case reading:
		t.Keys = task.Keys
		if since, _ := value.ParseTagged(task.Since); task.Since != "" {
			t.Since = &graph.Since{Column: t.Incremental.Column, Value: since}
		}
		o.Record, err = j.work.writePiece(ctx, task.Name, passed, func(*pieceRecord) (*frame.Stream, error) {
			return s.read(ctx, t, task.Piece)
		})
	case making:
		o.Record, err = j.work.writePiece(ctx, task.Name, passed, func(saved *pieceRecord) (*frame.Stream, error) {
			rows, err := s.open(ctx, t.name, task.Part)
			if err != nil {
				return nil, err
			}
			rows = streaming.Observe(rows, func(n int) { saved.Read += int64(n) })
			rows, _, err = t.apply(ctx, rows, j.work.scratch,
				func(name string) (*frame.Stream, error) { return s.open(ctx, name, whole) })
			return rows, err
		})
	case writing:
		t.open = func(ctx context.Context) (*frame.Stream, error) { return s.open(ctx, task.Table, whole) }
		o.Record, err = j.output(ctx, &t, func(rows, _ int64) { progress(rows) })
	case loading:
		o.Result, err = s.load(ctx, task, o, progress)
	default:
		err = fmt.Errorf("the task is of an unknown kind, so %w on a worker with a later cypherframe", cluster.ErrRetry)
	}
	return err
}

func (s *Stage) read(ctx context.Context, t table, piece graph.Piece) (_ *frame.Stream, err error) {
	t.source = s.job.opts.Files
	if t.File == "" {
		if t.source, err = s.connect(ctx, cmp.Or(t.From, s.job.From), s.file.Snapshots[t.name]); err != nil {
			return nil, fmt.Errorf("on a worker: %w", err)
		}
	}
	return t.read(ctx, piece)
}

func (s *Stage) connect(ctx context.Context, at graph.Location, snapshot string) (graph.Source, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	isNew := s.job.sources[at] == nil
	source, err := s.job.connect(ctx, at)
	if frozen, ok := source.(cluster.Frozen); ok && isNew && snapshot != "" {
		if err = frozen.Join(ctx, snapshot); err != nil {
			s.job.disconnect(at)
		}
	}
	return source, err
}

// whole stands for all the parts of a table.
const whole = -1

func (s *Stage) open(ctx context.Context, name string, part int) (*frame.Stream, error) {
	t, form := s.job.tables[name], s.file.Tables[name]
	switch {
	case form == nil || t == nil:
		return nil, fmt.Errorf("the stage has no table %s", name)
	case form.Of != "":
		return t.conceal(s.open(ctx, form.Of, part))
	case form.Piece != nil:
		piece := *form.Piece
		if part != whole {
			piece.Part, piece.Parts = part, form.Parts
		}
		return s.read(ctx, *t, piece)
	}
	files, u := form.Files, &union{rows: form.Rows}
	if part != whole {
		files = files[part : part+1]
		u.rows = 0
	}
	if form.Schema != nil {
		reader, err := ipc.NewReader(bytes.NewReader(form.Schema))
		if err != nil {
			return nil, err
		}
		u.schema = reader.Schema()
		u.rebuilt = column.Tally{}.Unify(nil, true)
	}
	return s.job.work.chain(ctx, files, u)
}

func (s *Stage) load(ctx context.Context, task task, o *outcome, progress func(rows int64)) (_ string, err error) {
	j := s.job
	s.mu.Lock()
	if j.target == nil {
		var target graph.Target
		target, err = j.opts.OpenTarget(ctx, j.To)
		if err == nil {
			j.target = target
		}
	}
	target, divisible := j.target.(cluster.Divisible)
	s.mu.Unlock()
	if err != nil || !divisible {
		return "", fmt.Errorf("on a worker: %w", cmp.Or(err, errors.New("the target cannot load a part")))
	}
	job := &graph.Job{
		Name: j.Name, Mapping: j.TargetMapping(), BatchSize: s.file.BatchSize, MaxRejects: s.file.MaxRejects,
		WorkDir:  j.work.scratch,
		Open:     func(ctx context.Context, table string) (*frame.Stream, error) { return s.open(ctx, table, whole) },
		Progress: func(p graph.Progress) { progress(p.Done) },
		Warn:     func(text string) { o.Warnings = append(o.Warnings, text) },
	}
	if s.file.Rejects {
		job.Rejects = func(ctx context.Context, _ graph.Step, rows *frame.Stream) (err error) {
			if rows.Rows() > 0 {
				o.Record, err = j.work.writePiece(ctx, task.Name, func(int) {},
					func(*pieceRecord) (*frame.Stream, error) { return rows, nil })
			}
			return err
		}
	}
	return target.LoadPart(ctx, job, task.Position)
}
