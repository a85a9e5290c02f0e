package offline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

const version = 1

// ImporterFiles gives the target that writes the offline importer's files to a folder on this machine.
func ImporterFiles(path string) graph.Target { return folder(path) }

type folder string

// Close has nothing to free.
func (folder) Close() error { return nil }

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// marker stands in the folder until it is whole.
type marker struct {
	Version     int    `json:"version"`
	Fingerprint string `json:"bulk"`
}

// Status is as in graph.Target. The watermarks go to the script, so there are never any to read.
func (f folder) Status(context.Context, string) (graph.Status, error) {
	status := graph.Status{Watermarks: map[string]string{}}
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return status, nil
	}
	var m marker
	if text, _ := os.ReadFile(f.path(glob.Incomplete)); json.Unmarshal(text, &m) == nil && m.Version > version {
		return status, limit.Newer(fmt.Sprint(f), m.Version, version)
	}
	status.Unfinished = m.Fingerprint
	status.Summary = value.Count(len(entries), "file")
	status.HasData = len(entries) > 0 && m.Fingerprint == ""
	status.Final = status.HasData
	return status, err
}

// Check is as in graph.Target.
func (folder) Check(_ context.Context, job *graph.Job) ([]graph.Fault, error) {
	return Check(job, "the importer"), nil
}

// Load is as in graph.Target. A resumed run writes every file again.
func (f folder) Load(ctx context.Context, job *graph.Job) error {
	if err := f.claim(ctx, job); err != nil {
		return err
	}
	if err := job.Begun(); err != nil {
		return err
	}
	l := newLoad(job)
	defer l.close()
	l.folder = f
	if err := l.run(ctx, l.writeAll); err != nil {
		return err
	}
	if err := l.finish(ctx); err != nil {
		return err
	}
	return os.Remove(f.path(glob.Incomplete))
}

// Rehearse is as in cluster.Rehearser.
func (folder) Rehearse(ctx context.Context, job *graph.Job) error {
	l := newLoad(job)
	defer l.close()
	return l.rehearse(ctx)
}

// ours matches all that a run writes.
var ours = regexp.MustCompile(
	`^((nodes|relationships)-[\w@-]+\.csv|import\.args|schema(-enterprise)?\.cypher|\.cypherframe-\w+\.tmp)$`)

func (f folder) claim(ctx context.Context, job *graph.Job) error {
	status, err := f.Status(ctx, job.Name)
	if err != nil {
		return err
	} else if status.Unfinished != job.Unfinished || status.HasData {
		return fmt.Errorf("another run has started to write to %s", f)
	}
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		if ours.MatchString(entry.Name()) {
			err = errors.Join(err, os.Remove(f.path(entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	return f.write(ctx, glob.Incomplete, func(w io.Writer) error {
		return json.NewEncoder(w).Encode(marker{version, job.Fingerprint})
	})
}

func (f folder) write(ctx context.Context, name string, fill func(io.Writer) error) error {
	return storage.WriteFile(ctx, storage.Local{}, f.path(name), fill)
}

// CheckVectors refuses them before anything is written.
func (folder) CheckVectors(context.Context) error {
	return errors.New("the importer's files are written without that type")
}
