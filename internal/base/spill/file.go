// Package spill keeps data in memory while it is small, and in temporary files beyond that.
package spill

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/diag"
)

// File is scratch space: append to it, then read any part. It moves from memory to disk past a limit.
type File struct {
	dir    string
	limit  int
	memory []byte
	disk   *os.File
	writer *bufio.Writer
	named  bool
	size   int64
}

// NewFile keeps up to limit bytes in memory. An empty dir is the system's temporary folder.
func NewFile(dir string, limit int) *File { return &File{dir: dir, limit: limit} }

// Size counts the bytes written.
func (f *File) Size() int64 { return f.size }

func (f *File) Write(p []byte) (int, error) {
	if f.disk == nil && len(f.memory)+len(p) <= f.limit {
		if len(p) > cap(f.memory)-len(f.memory) { // append would grow a large slice in many small steps
			f.memory = slices.Grow(f.memory, min(len(f.memory)+len(p), f.limit-len(f.memory)))
		}
		f.memory = append(f.memory, p...)
		f.size += int64(len(p))
		return len(p), nil
	}
	if f.disk == nil {
		if err := f.moveToDisk(); err != nil {
			return 0, f.explain(err)
		}
	}
	n, err := f.writer.Write(p)
	f.size += int64(n)
	return n, f.explain(err)
}

func (f *File) moveToDisk() error {
	disk, err := os.CreateTemp(f.dir, "cypherframe-*")
	if err != nil {
		return err
	}
	// Where an open file can be removed, not even a kill leaves it behind.
	f.named = os.Remove(disk.Name()) != nil
	f.disk = disk
	f.writer = bufio.NewWriterSize(disk, 256<<10)
	_, err = f.writer.Write(f.memory)
	f.memory = nil
	return err
}

func (f *File) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write to the work folder; free some space, or choose another with %s: %w",
		diag.WorkDir, err)
}

// Truncate forgets all but the first bytes.
func (f *File) Truncate(size int64) error {
	f.size = size
	if f.disk == nil {
		f.memory = f.memory[:size]
		return nil
	}
	if err := f.writer.Flush(); err != nil {
		return f.explain(err)
	}
	_, err := f.disk.Seek(size, io.SeekStart)
	return err
}

// Section reads n of the bytes written so far. Sections can be read concurrently.
func (f *File) Section(offset, n int64) (*io.SectionReader, error) {
	if f.disk == nil {
		return io.NewSectionReader(bytes.NewReader(f.memory), offset, n), nil
	}
	return io.NewSectionReader(f.disk, offset, n), f.explain(f.writer.Flush())
}

// All is the section of all the bytes written so far.
func (f *File) All() (*io.SectionReader, error) { return f.Section(0, f.size) }

// Close discards the content.
func (f *File) Close() error {
	disk := f.disk
	f.memory, f.disk, f.writer = nil, nil, nil
	if disk == nil {
		return nil
	}
	err := disk.Close()
	if f.named {
		err = errors.Join(err, os.Remove(disk.Name()))
	}
	return err
}
