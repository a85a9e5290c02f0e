package graphfile

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/internal/offline"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/schema"
)

const (
	neptuneScheme = "neptune"
	markerVersion = 1
)

// writer is a format that is written in two passes.
type writer interface {
	// survey meets every entity, and counts what the format cannot hold.
	survey(part int, e *offline.Entity, losses *tally)
	write(ctx context.Context, g *offline.Graph, t *target) error
}

// target is one file, or Neptune's folder.
type target struct {
	files storage.FileSystem
	name  string
	// folder holds the files, and marker stands in it until they are whole.
	folder, marker string
	newWriter      func(*graph.Job) writer
	// runsCypher is set where constraints, indexes and statements can go too.
	runsCypher bool
}

// newTarget gives nil for a location that names none of our formats.
func newTarget(at graph.Location, opts Options) (graph.Target, error) {
	t := &target{}
	if at.Scheme() == neptuneScheme {
		folder, _ := at.Path()
		if folder == "" || strings.Contains(folder, "://") {
			return nil, errors.New("the files for Neptune go to a folder on this machine: write neptune:FOLDER")
		}
		t.files, t.name = fileio.Locate(opts.Storage, folder)
		t.folder = strings.TrimRight(t.name, `/\`) + "/"
		t.marker = t.folder + glob.Incomplete
		t.newWriter = func(*graph.Job) writer { return &neptuneWriter{} }
		return t, nil
	}
	t.files, t.name = fileio.Locate(opts.Storage, at.URL)
	switch ending(t.name) {
	case ".graphml":
		t.newWriter = func(*graph.Job) writer { return &graphMLWriter{} }
	case ".cypher":
		t.newWriter = func(job *graph.Job) writer { return &scriptWriter{after: job.After} }
		t.runsCypher = true
	default:
		return nil, nil
	}
	t.folder = strings.TrimSuffix(t.name, base(t.name))
	t.marker = t.folder + "." + base(t.name) + ".incomplete"
	return t, content.CheckName(t.name, true)
}

// Close has nothing to free.
func (*target) Close() error { return nil }

// marker is the content of that file.
type marker struct {
	Version     int    `json:"version"`
	Fingerprint string `json:"fingerprint"`
	// Files are those that the run may have left.
	Files []string `json:"files,omitempty"`
}

func (t *target) readMarker(ctx context.Context) (m marker, _ error) {
	err := fileio.ReadFile(ctx, t.files, t.marker, func(in io.Reader) error {
		_ = json.NewDecoder(in).Decode(&m) // another program's file counts as data
		return nil
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return m, nil
	case m.Version > markerVersion:
		return m, limit.Newer(t.marker, m.Version, markerVersion)
	}
	return m, err
}

func (t *target) writeMarker(ctx context.Context, m marker) error {
	m.Version = markerVersion
	return storage.WriteFile(ctx, t.files, t.marker, func(out io.Writer) error {
		return json.NewEncoder(out).Encode(m)
	})
}

// Status is as in graph.Target.
func (t *target) Status(ctx context.Context, _ string) (graph.Status, error) {
	m, err := t.readMarker(ctx)
	if err != nil || m.Fingerprint != "" {
		return graph.Status{Unfinished: m.Fingerprint}, err
	}
	found, err := t.files.List(ctx, t.name)
	used := !errors.Is(err, fs.ErrNotExist)
	if used && err != nil && !errors.Is(err, glob.ErrLayout) {
		return graph.Status{}, err
	}
	return graph.Status{HasData: used, Final: used, Summary: value.Count(len(found), "file")}, nil
}

// Check is as in graph.Target.
func (t *target) Check(_ context.Context, job *graph.Job) ([]graph.Fault, error) {
	faults := offline.Check(job, "the program that reads "+t.name)
	if len(job.After) > 0 && !t.runsCypher {
		faults = append(faults, graph.Fault{Path: "after", Message: t.name + " can hold no statements"})
	}
	return faults, nil
}

// CheckVectors refuses them before anything is written.
func (t *target) CheckVectors(context.Context) error {
	return fmt.Errorf("%s is written without that type", t.name)
}

// Rehearse is as in cluster.Rehearser.
func (t *target) Rehearse(ctx context.Context, job *graph.Job) error {
	return offline.Rehearse(ctx, job, func(g *offline.Graph) error { return t.survey(ctx, job, g, t.newWriter(job)) })
}

// Load is as in graph.Target. A resumed run writes everything again.
func (t *target) Load(ctx context.Context, job *graph.Job) error {
	if err := t.claim(ctx, job); err != nil {
		return err
	}
	if err := job.Begun(); err != nil {
		return err
	}
	err := offline.Load(ctx, job, func(g *offline.Graph) error {
		w := t.newWriter(job)
		if err := t.survey(ctx, job, g, w); err != nil {
			return err
		}
		job.Progress(graph.Progress{Step: "writing " + t.name})
		return w.write(ctx, g, t)
	})
	if err == nil {
		_, err = job.Complete()
	}
	if err != nil {
		return err
	}
	return t.files.Remove(ctx, t.marker)
}

// claim also removes what an earlier run has left, whose mapping may have been another.
func (t *target) claim(ctx context.Context, job *graph.Job) error {
	status, err := t.Status(ctx, job.Name)
	if err != nil {
		return err
	} else if status.Unfinished != job.Unfinished || status.HasData {
		return fmt.Errorf("another run has started to write to %s", t.name)
	}
	old, err := t.readMarker(ctx)
	for _, name := range old.Files {
		if err == nil && glob.Plain(name) {
			err = t.files.Remove(ctx, t.folder+name)
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if err == nil && t.folder != "" {
		err = t.files.MakeFolder(ctx, t.folder)
	}
	if err != nil {
		return err
	}
	return t.writeMarker(ctx, marker{Fingerprint: job.Fingerprint})
}

func (t *target) survey(ctx context.Context, job *graph.Job, g *offline.Graph, w writer) error {
	var losses tally
	for i, part := range g.Parts {
		err := part.Each(ctx, func(e *offline.Entity) error {
			w.survey(i, e, &losses)
			return nil
		})
		if err != nil {
			return err
		}
	}
	if rules := len(job.Constraints) + len(job.Indexes); rules > 0 && !t.runsCypher {
		job.Warn(fmt.Sprintf("%s can hold no constraints or indexes, and the graph has %d", t.name, rules))
	}
	for _, c := range job.Constraints {
		if t.runsCypher && c.Kind != "" && c.Kind != "unique" {
			job.Warn(fmt.Sprintf("the %s needs Neo4j Enterprise, so the script has at most its uniqueness", c))
		}
	}
	for _, text := range losses.list() {
		job.Warn(text)
	}
	return nil
}

// writeText packs the file as its name says. An error of the buffer shows when it is flushed.
func (t *target) writeText(ctx context.Context, name string, fill func(*bufio.Writer) error) error {
	return storage.WriteFile(ctx, t.files, name, func(file io.Writer) error {
		return content.WriteText(file, name, func(text io.Writer) error {
			out := bufio.NewWriterSize(text, 256<<10)
			return cmp.Or(fill(out), out.Flush())
		})
	})
}

// put ignores the error, which the buffer keeps.
func put(out *bufio.Writer, texts ...string) {
	for _, text := range texts {
		_, _ = out.WriteString(text)
	}
}

// itemKind gives the kind of a value, or of a list's items. An empty list counts as one of strings.
func itemKind(v any) (kind schema.Kind, isList bool) {
	list, isList := v.([]any)
	switch {
	case !isList:
		return value.KindOf(v), false
	case len(list) == 0:
		return schema.KindString, true
	}
	return value.KindOf(list[0]), true
}

// isPlain tells the kinds that every format has.
func isPlain(kind schema.Kind) bool {
	return kind == schema.KindString || kind == schema.KindBoolean || value.Numeric(kind)
}
