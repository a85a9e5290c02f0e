package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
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
	info, err := os.Stat(name)
	if err != nil {
		return nil, plain("open", name, err)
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

// plain names the user's file in an error, instead of a system call or a temporary file.
func plain(action, name string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return &fs.PathError{Op: action, Path: name, Err: err}
}

// hidden tells the files that Spark and Hadoop keep beside a table, and our temporary ones.
func hidden(name string) bool {
	base := filepath.Base(name)
	return strings.HasPrefix(base, ".") || strings.HasPrefix(base, "_")
}

// List leaves out the files of a folder or glob whose names start with a dot or an underscore.
func (Local) List(_ context.Context, name string) ([]string, error) {
	var found []string
	info, err := os.Stat(name)
	switch {
	case err == nil && !info.IsDir():
		return []string{name}, nil
	case err == nil:
		entries, err := os.ReadDir(name)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			found = append(found, filepath.Join(name, entry.Name()))
		}
	case strings.ContainsAny(name, "*?["):
		if found, err = filepath.Glob(name); err != nil {
			return nil, plain("open", name, err)
		}
	default:
		return nil, plain("open", name, err)
	}
	var files []string
	for _, file := range found {
		if hidden(file) && (info != nil || !hidden(name)) {
			continue
		}
		if info, err := os.Stat(file); err == nil && info.IsDir() {
			// To pass over it would drop its rows in silence.
			return nil, fmt.Errorf("%s holds the folder %s: name the files with a glob, such as %s", name, file, filepath.Join(filepath.Dir(file), "*", "*"))
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("no file matches %s: %w", name, fs.ErrNotExist)
	}
	return files, nil
}

// Create writes to a hidden file in the same folder, which Commit renames.
func (Local) Create(_ context.Context, name string) (Writer, error) {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	old, err := os.Stat(name)
	if err == nil && !old.Mode().IsRegular() {
		return nil, fmt.Errorf("create %s: it exists and is not a regular file; for a pipe, give - and use standard output", name)
	}
	temporary := filepath.Join(filepath.Dir(name), ".cypherframe-"+rand.Text()+".tmp")
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, plain("create", name, err)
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
		err = plain("write", w.name, err)
	}
	return n, err
}

func (w *localWriter) Commit() error {
	err := errors.Join(w.file.Sync(), w.file.Close())
	if err == nil {
		err = os.Rename(w.file.Name(), w.name)
	}
	if err != nil {
		return errors.Join(plain("write", w.name, err), w.Abort())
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
