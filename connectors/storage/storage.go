// Package storage is where the file connectors find their bytes.
package storage

import (
	"context"
	"errors"
	"io"
)

// FileSystem holds files. A nil FileSystem in a connector's options means Local.
type FileSystem interface {
	// Open opens one file for reading.
	Open(ctx context.Context, name string) (File, error)
	// Create starts a file, which takes its name only when it is committed.
	Create(ctx context.Context, name string) (Writer, error)
	// List gives, in order, the files that a name stands for: itself, those in
	// its folder, or those that match it as a glob. No match is an error.
	List(ctx context.Context, name string) ([]string, error)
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
	if err = fill(w); err == nil {
		err = ctx.Err()
	}
	if err != nil {
		return errors.Join(err, w.Abort())
	}
	return w.Commit()
}
