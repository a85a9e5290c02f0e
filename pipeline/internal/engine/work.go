package engine

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/cypherframe/cypherframe/connectors/ipc"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/internal/streaming"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
	"github.com/cypherframe/cypherframe/schema"
)

// work is a job's work folder. It holds the checkpoint, and an Arrow file and a record for each piece.
type work struct {
	// scratch is the folder for temporary files, which is path unless that is a cluster's.
	path, scratch string
	storage       storage.FileSystem
	lock          *flock.Flock
	cluster       *cluster.Cluster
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
	// Chosen has all the nodes of a subgraph, once it is found.
	Chosen []graph.Piece `json:"chosen,omitempty"`
	// Moment is that of a live source before the first piece. Settled is set once it has been
	// compared with a later one.
	Moment  string `json:"moment,omitempty"`
	Settled bool   `json:"settled,omitempty"`
	Changed bool   `json:"changed,omitempty"`
	// Keys has, by table and column, the kinds that the keys of files are read as.
	Keys map[string]map[string]schema.Kind `json:"keys,omitempty"`
	// Mended has the bare tables of a source that changed, once they have been put right.
	Mended map[string]mended `json:"mended,omitempty"`
	// Warnings are those of the work that a resumed run does not repeat.
	Warnings []string `json:"warnings,omitempty"`
	// Finished is set once everything is stored. It tells a run that was killed at its very end
	// from one that never began.
	Finished *Report `json:"finished,omitempty"`
	// DuplicatesOnRerun is set if to run the job again would not leave the same graph.
	DuplicatesOnRerun bool `json:"doubles,omitempty"`

	// The rest is for a cluster. Run is its name for the run, Epoch starts the names of tasks, and
	// Records has the records that count.
	Run     string                 `json:"run,omitempty"`
	Epoch   string                 `json:"epoch,omitempty"`
	Records map[string]pieceRecord `json:"kept,omitempty"`
}

// pieceRecord describes a file in the work folder, and proves that it is whole.
type pieceRecord struct {
	File string `json:"file"`
	// Schema is a checksum of the columns.
	Schema   string   `json:"schema"`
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

func sharedWork(opts Options) *work {
	c := opts.Scheduler
	return &work{path: strings.TrimRight(c.Folder, "/"), scratch: opts.WorkDir, storage: c.Storage, cluster: c}
}

// openWork finds a job's folder by its identity, and locks it. Without an identity, it makes one to throw away.
func openWork(ctx context.Context, opts Options, name, identity string) (_ *work, err error) {
	if opts.Scheduler != nil && identity != "" {
		w := sharedWork(opts)
		if err := w.storage.MakeFolder(ctx, w.path); err != nil {
			return nil, fmt.Errorf("make the work folder: %w", err)
		} else if err := w.loadCheckpoint(ctx); err != nil {
			return nil, err
		}
		return w, nil
	}
	w := &work{storage: storage.Local{}}
	defer func() { w.scratch = w.path }()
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
	w.path = filepath.Join(opts.WorkDir, fmt.Sprintf("cypherframe-%s-%.16s", glob.Names{}.Take(name), identity))
	if err := os.Mkdir(w.path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("make the work folder: %w", err)
	}
	// The name can be guessed, and the system's temporary folder is open to all.
	info, err := os.Lstat(w.path)
	if err != nil || !info.IsDir() || info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		return nil, fmt.Errorf("%s is not a folder that only its owner can open: delete it, or choose another with %s",
			w.path, diag.WorkDir)
	}
	w.lock = flock.New(filepath.Join(w.path, lockName))
	if locked, err := w.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the work folder: %w", err)
	} else if !locked {
		return nil, spec.Refuse("job %q is running in another process", name)
	}
	if err := w.loadCheckpoint(ctx); err != nil {
		return nil, errors.Join(err, w.lock.Close())
	}
	return w, nil
}

func (w *work) loadCheckpoint(ctx context.Context) error {
	_, err := w.load(ctx, checkpointName, &w.checkpoint)
	if err == nil && w.Version > spec.Version {
		return limit.Newer("the work folder "+w.path, w.Version, spec.Version)
	}
	return err
}

func (w *work) load(ctx context.Context, name string, into any) (found bool, err error) {
	err = fileio.ReadFile(ctx, w.storage, w.path+"/"+name, func(in io.Reader) error {
		text, err := io.ReadAll(in)
		if err == nil && json.Unmarshal(text, into) != nil {
			return w.damaged()
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (w *work) damaged() error {
	return fmt.Errorf("the work folder %s is damaged: delete it, and run again with %s", w.path, diag.Resume)
}

// checkHeld fails on a machine that another has replaced, which must change nothing more.
func (w *work) checkHeld(ctx context.Context) error {
	if w.cluster == nil {
		return nil
	}
	return w.cluster.Held(ctx)
}

func (w *work) store(ctx context.Context, name string, content any) error {
	return w.storeIf(ctx, name, content, w.checkHeld)
}

// storeIf asks held just before the file appears.
func (w *work) storeIf(ctx context.Context, name string, content any, held func(context.Context) error) error {
	return w.explainNoSpace(storage.WriteFile(ctx, w.storage, w.path+"/"+name, func(out io.Writer) error {
		if err := json.NewEncoder(out).Encode(content); err != nil {
			return err
		}
		return held(ctx)
	}))
}

func (w *work) save(ctx context.Context) error { return w.store(ctx, checkpointName, w.checkpoint) }

func lacksSpace(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

var errNoSpace = errors.New("too little space")

// explainNoSpace adds advice, once, to the error of a file in the folder that found no room.
func (w *work) explainNoSpace(err error) error {
	if lacksSpace(err) && strings.Contains(err.Error(), w.path) && !errors.Is(err, errNoSpace) {
		return fmt.Errorf("the work folder %s has %w: free some and run again with %s, or choose another with %s: %w",
			w.path, errNoSpace, diag.Resume, diag.WorkDir, err)
	}
	return err
}

// reset deletes the pieces. The checkpoint goes first, so that a kill leaves none that names missing ones.
func (w *work) reset(ctx context.Context, next checkpoint) error {
	w.checkpoint = checkpoint{Version: spec.Version}
	if next.Finished != nil {
		w.checkpoint = next
	}
	if err := w.save(ctx); err != nil {
		return err
	}
	w.checkpoint = next
	return w.remove(ctx, lockName, checkpointName)
}

// remove deletes all files but some.
func (w *work) remove(ctx context.Context, spared ...string) error {
	names, err := w.storage.List(ctx, w.path)
	if _, local := (graph.Location{URL: w.path}).Path(); local { // with the hidden ones that a kill has left
		var entries []os.DirEntry
		entries, err = os.ReadDir(w.path)
		names = nil
		for _, entry := range entries {
			names = append(names, w.path+"/"+entry.Name())
		}
	}
	if err != nil {
		return err
	}
	return inParallel(ctx, len(names), func(ctx context.Context, i int) error {
		if slices.Contains(spared, path.Base(names[i])) {
			return nil
		} else if err := w.storage.Remove(ctx, names[i]); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

// close unlocks the folder, and deletes it unless a later run may need it.
func (w *work) close(ctx context.Context, keep bool) {
	if w == nil {
		return
	}
	ctx = context.WithoutCancel(ctx)
	if (!keep || w.lock == nil && w.cluster == nil) && w.checkHeld(ctx) == nil {
		// It is scratch space. The checkpoint goes first, as in reset.
		_ = w.storage.Remove(ctx, w.path+"/"+checkpointName)
		_ = w.remove(ctx)
		_ = w.storage.Remove(ctx, w.path)
	}
	if w.lock != nil {
		_ = w.lock.Close()
	}
}

func (w *work) file(name string) string { return w.path + "/" + name + ".arrows" }

func (w *work) open(ctx context.Context, name string) (*frame.Stream, error) {
	return ipc.Open(ctx, w.file(name), ipc.ReadOptions{Storage: w.storage})
}

func (w *work) checksum(ctx context.Context, name string) (string, error) {
	file, err := w.storage.Open(ctx, w.file(name))
	if err != nil {
		return "", err
	}
	sum, err := content.Checksum(ctx, file, file.Size())
	if err := errors.Join(err, file.Close()); err != nil {
		return "", fmt.Errorf("read %s: %w", w.file(name), err)
	}
	return content.Sum(sum), nil
}

// producer gives the rows of a file. It may add to the record until they end.
type producer func(*pieceRecord) (*frame.Stream, error)

// writeOnce stores what produce gives, unless an earlier run has.
func (w *work) writeOnce(
	ctx context.Context, name string, passed func(rows int), produce producer,
) (saved pieceRecord, reused bool, err error) {
	saved, reused = w.Records[name]
	if w.cluster == nil {
		if found, _ := w.load(ctx, name+".json", &saved); found { // a damaged one is made again
			sum, _ := w.checksum(ctx, name)
			reused = sum == saved.Checksum && saved.File == name
		}
	}
	if reused {
		passed(int(saved.Rows))
		return saved, true, nil
	} else if saved, err = w.writePiece(ctx, name, passed, produce); err != nil {
		return saved, false, err
	} else if w.cluster == nil {
		return saved, false, w.store(ctx, name+".json", saved)
	}
	w.Records[name] = saved
	return saved, false, w.save(ctx)
}

// writePiece writes a file. On a cluster its name is new each time, so that a machine that was only
// paused replaces none.
func (w *work) writePiece(
	ctx context.Context, name string, passed func(rows int), produce producer,
) (saved pieceRecord, _ error) {
	if w.cluster != nil {
		name += "-" + rand.Text()[:8]
	}
	rows, err := produce(&saved)
	if err != nil {
		return pieceRecord{}, w.explainNoSpace(err)
	}
	saved.File = name
	saved.Warnings = rows.Warnings()
	saved.Schema = content.Sum(rows.ArrowSchema().String(), rows.ArrowSchema().Fingerprint())[:16]
	rows = streaming.Observe(rows, func(n int) {
		saved.Rows += int64(n)
		passed(n)
	})
	err = ipc.Write(ctx, w.file(name), rows, ipc.WriteOptions{Storage: w.storage})
	if err == nil {
		saved.Checksum, err = w.checksum(ctx, name)
	}
	if err != nil {
		return pieceRecord{}, w.explainNoSpace(err)
	}
	return saved, nil
}

func filesOf(records []pieceRecord) (files []string) {
	for _, saved := range records {
		files = append(files, saved.File)
	}
	return files
}

func (w *work) newCheckpoint(plan string) checkpoint {
	c := checkpoint{
		Version: spec.Version, Plan: plan, Pieces: map[string][]graph.Piece{}, Records: map[string]pieceRecord{},
	}
	if w.cluster != nil {
		c.Run = w.cluster.Run
		c.Epoch = rand.Text()[:8]
	}
	return c
}
