package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/files/filename"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

// Local is this machine's file system.
type Local struct{}

type localFile struct {
	*os.File
	size int64
}

func (f localFile) Size() int64 { return f.size }

// Open opens a regular file.
func (Local) Open(_ context.Context, name string) (File, error) {
	if err := checkPath(name); err != nil {
		return nil, err
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil, pathError("open", name, err)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("open %s: it is not a regular file; for a pipe, give - and use standard input", name)
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	return localFile{f, info.Size()}, nil
}

// checkPath keeps a password out of errors, and out of the names of files.
func checkPath(name string) error {
	if filename.Scheme(name) != "" && address.Shown(name) != name {
		return fmt.Errorf("%s is not a path on this machine", address.Shown(name))
	}
	if filename.IsMistypedURL(name) {
		return fmt.Errorf("%s looks like an address with a secret, but does not start as a URL does, with a scheme "+
			"and ://, such as neo4j:// or https://; if it is a path, start it with ./", address.Shown(name))
	}
	return nil
}

// pathError names the user's file in an error, instead of a system call or a temporary file.
func pathError(action, name string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return &fs.PathError{Op: action, Path: name, Err: err}
}

// List follows symbolic links.
func (Local) List(_ context.Context, name string) ([]string, error) {
	if err := checkPath(name); err != nil {
		return nil, err
	}
	return glob.ListLocal(name)
}

// MakeFolder also makes the folders above it.
func (Local) MakeFolder(_ context.Context, name string) error {
	if err := checkPath(name); err != nil {
		return err
	}
	return os.MkdirAll(name, 0o777)
}

// Remove deletes a file.
func (Local) Remove(_ context.Context, name string) error {
	if err := checkPath(name); err != nil {
		return err
	}
	return os.Remove(name)
}

// Create writes to a hidden file in the same folder, which Commit renames.
func (Local) Create(_ context.Context, name string) (Writer, error) {
	if err := checkPath(name); err != nil {
		return nil, err
	}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	old, err := os.Stat(name)
	if err == nil && !old.Mode().IsRegular() {
		return nil, fmt.Errorf("create %s: it exists and is not a regular file; for a pipe, "+
			"give - and use standard output", name)
	}
	temporary := filepath.Join(filepath.Dir(name), ".cypherframe-"+rand.Text()+".tmp")
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, pathError("create", name, err)
	}
	if old != nil {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	return &localWriter{file: f, name: name}, nil
}

type localWriter struct {
	file *os.File
	name string
	done bool
}

func (w *localWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if err != nil {
		err = pathError("write", w.name, err)
	}
	return n, err
}

func (w *localWriter) Commit() error {
	err := errors.Join(w.file.Sync(), w.file.Close())
	if err == nil {
		err = os.Rename(w.file.Name(), w.name)
	}
	if err != nil {
		return errors.Join(pathError("write", w.name, err), w.Abort())
	}
	w.done = true
	return nil
}

func (w *localWriter) Abort() error {
	if w.done {
		return nil
	}
	w.done = true
	_ = w.file.Close() // its content no longer matters
	return os.Remove(w.file.Name())
}
