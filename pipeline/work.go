package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/folder"
)

// work is a job's work folder. It holds the checkpoint, and an Arrow file and a note for each piece.
type work struct {
	path  string
	files graph.Files
	lock  *flock.Flock
	checkpoint
}

// checkpoint is what a resumed run must not find out anew. It holds no secret.
type checkpoint struct {
	Version int `json:"version"`
	// Plan is a checksum of the pipeline, and Fingerprint the one that its load gave the target.
	Plan        string `json:"plan"`
	Fingerprint string `json:"fingerprint,omitempty"`
	// Watermarks is a checksum of those by which the pieces were read.
	Watermarks string `json:"watermarks,omitempty"`
	// Begun is set once the target knows of the run.
	Begun bool `json:"begun,omitempty"`
	// Left is the target's summary after it.
	Left string `json:"left,omitempty"`
	// Layout is what the source of a copy described, as YAML.
	Layout string                   `json:"layout,omitempty"`
	Pieces map[string][]graph.Piece `json:"pieces,omitempty"`
	// Moment is that of a live source before the first piece. Settled is set once it has been compared with a later one.
	Moment  string `json:"moment,omitempty"`
	Settled bool   `json:"settled,omitempty"`
	Changed bool   `json:"changed,omitempty"`
	// Warnings are those of the work that a resumed run does not repeat.
	Warnings []string `json:"warnings,omitempty"`
	// Finished is set once everything is stored. It tells a run that was killed at its very end from one that never began.
	Finished *Report `json:"finished,omitempty"`
	// Doubles is set if to run the job again would not leave the same graph.
	Doubles bool `json:"doubles,omitempty"`
}

// kept is the note beside a file, and the proof that the file is whole.
type kept struct {
	Checksum string   `json:"checksum"`
	Rows     int64    `json:"rows"`
	Warnings []string `json:"warnings,omitempty"`
	// Read counts the rows before a table's steps, and Watermark is the one that they lead to.
	Read      int64  `json:"read,omitempty"`
	Watermark string `json:"watermark,omitempty"`
}

const (
	checkpointName = "job.json"
	lockName       = "lock"
)

// openWork finds a job's folder by its identity, and locks it. Without an identity, it makes one to throw away.
func openWork(opts Options, name, identity string) (_ *work, err error) {
	w := &work{files: opts.Files}
	if opts.WorkDir == "" {
		opts.WorkDir = os.TempDir()
	}
	if err := os.MkdirAll(opts.WorkDir, 0o777); err != nil {
		return nil, fmt.Errorf("make the work folder: %w", err)
	}
	if identity == "" {
		w.path, err = os.MkdirTemp(opts.WorkDir, "cypherframe-")
		return w, err
	}
	w.path = filepath.Join(opts.WorkDir, fmt.Sprintf("cypherframe-%s-%.16s", folder.Names{}.Take(name), identity))
	if err := os.Mkdir(w.path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("make the work folder: %w", err)
	}
	// The name can be guessed, and the system's temporary folder is open to all.
	if info, err := os.Lstat(w.path); err != nil || !info.IsDir() || info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		return nil, fmt.Errorf("%s is not a folder that only its owner can open: delete it, or choose another with --work-dir", w.path)
	}
	w.lock = flock.New(filepath.Join(w.path, lockName))
	if locked, err := w.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the work folder: %w", err)
	} else if !locked {
		return nil, refuse("job %q is running in another process", name)
	}
	if _, err = w.load(checkpointName, &w.checkpoint); err == nil && w.Version > version {
		err = fmt.Errorf("%s is from a later cypherframe: use that one, or delete the folder", w.path)
	}
	if err != nil {
		return nil, errors.Join(err, w.lock.Close())
	}
	return w, nil
}

func (w *work) load(name string, into any) (found bool, err error) {
	text, err := os.ReadFile(filepath.Join(w.path, name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		return false, fmt.Errorf("the work folder %s is damaged: delete it, and run again with --resume: %w", w.path, err)
	}
	return true, nil
}

func (w *work) store(ctx context.Context, name string, content any) error {
	return w.explain(storage.WriteFile(ctx, storage.Local{}, filepath.Join(w.path, name), func(out io.Writer) error {
		return json.NewEncoder(out).Encode(content)
	}))
}

func (w *work) save(ctx context.Context) error { return w.store(ctx, checkpointName, w.checkpoint) }

func lacksSpace(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

func (w *work) explain(err error) error {
	if lacksSpace(err) && strings.Contains(err.Error(), w.path) {
		return fmt.Errorf("the work folder %s has too little space: free some and run again with --resume, or choose another with --work-dir: %w", w.path, err)
	}
	return err
}

// empty deletes the pieces. The checkpoint goes first, so that a kill leaves none that names missing ones.
func (w *work) empty(ctx context.Context, next checkpoint) error {
	if w.checkpoint = (checkpoint{Version: version}); next.Finished != nil {
		w.checkpoint = next
	}
	if err := w.save(ctx); err != nil {
		return err
	}
	entries, err := os.ReadDir(w.path)
	for _, entry := range entries {
		if entry.Name() != lockName && entry.Name() != checkpointName {
			err = errors.Join(err, os.Remove(filepath.Join(w.path, entry.Name())))
		}
	}
	w.checkpoint = next
	return err
}

// close unlocks the folder, and deletes it unless a later run may need it.
func (w *work) close(keep bool) {
	if w == nil {
		return
	}
	if !keep || w.lock == nil {
		_ = os.Remove(filepath.Join(w.path, checkpointName)) // first, as in empty
		_ = os.RemoveAll(w.path)                             // scratch space
	}
	if w.lock != nil {
		_ = w.lock.Close()
	}
}

func (w *work) table(name string) graph.Table {
	return graph.Table{File: filepath.Join(w.path, name+".arrows")}
}

func (w *work) open(ctx context.Context, name string) (*frame.Stream, error) {
	return w.files.Read(ctx, w.table(name), graph.Piece{})
}

func (w *work) checksum(ctx context.Context, name string) (string, error) {
	pieces, err := w.files.Pieces(ctx, w.table(name))
	if err != nil {
		return "", err
	}
	return pieces[0].Checksum, nil
}

// keep stores what produce gives, unless an earlier run has. Produce may add to the note until its stream ends.
func (w *work) keep(ctx context.Context, name string, passed func(rows int), produce func(*kept) (*frame.Stream, error)) (note kept, reused bool, err error) {
	if found, _ := w.load(name+".json", &note); found { // a damaged one is made again
		if sum, _ := w.checksum(ctx, name); sum == note.Checksum {
			passed(int(note.Rows))
			return note, true, nil
		}
	}
	note = kept{}
	rows, err := produce(&note)
	if err != nil {
		return note, false, w.explain(err)
	}
	note.Warnings = rows.Warnings()
	_, err = w.files.Write(ctx, w.table(name).File, rows.Observe(func(n int) {
		note.Rows += int64(n)
		passed(n)
	}))
	if err == nil {
		note.Checksum, err = w.checksum(ctx, name)
	}
	if err != nil {
		return note, false, w.explain(err)
	}
	return note, false, w.store(ctx, name+".json", note)
}
