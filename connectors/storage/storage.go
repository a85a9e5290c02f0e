// Package storage is where the file connectors find their bytes.
package storage

import (
	"context"
	"errors"
	"io"
)

// FileSystem holds files. In a connector's options, nil takes paths and https://.
type FileSystem interface {
	// Open opens one file for reading.
	Open(ctx context.Context, name string) (File, error)
	// Create starts a file, which takes its name only when it is committed.
	Create(ctx context.Context, name string) (Writer, error)
	// List gives, in order, the files that a name stands for: itself, those in
	// its folder and in folders such as year=2024 below that, or those that match
	// it as a glob. It leaves out names that start with a dot or an underscore.
	// No match is an error that wraps fs.ErrNotExist.
	List(ctx context.Context, name string) ([]string, error)
	// MakeFolder makes a folder, unless it is there.
	MakeFolder(ctx context.Context, name string) error
	// Remove deletes one file.
	Remove(ctx context.Context, name string) error
}

// File is an open file. ReadAt is safe for concurrent use.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// Writer is a file in the making.
type Writer interface {
	io.Writer
	// Commit makes the file durable, and visible under its name.
	Commit() error
	// Abort discards the file. After a Commit it does nothing.
	Abort() error
}

// WriteFile creates a file with what fill writes, and leaves nothing behind if that fails.
func WriteFile(ctx context.Context, files FileSystem, name string, fill func(io.Writer) error) error {
	w, err := files.Create(ctx, name)
	if err != nil {
		return err
	}
	err = fill(w)
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		return errors.Join(err, w.Abort())
	}
	return w.Commit()
}
