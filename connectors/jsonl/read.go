// Package jsonl reads and writes JSON Lines: an object for each row. It also reads an array of objects.
package jsonl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/cypherframe/cypherframe/connectors/internal/partition"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/internal/streaming"
)

// ReadOptions are the options of Open.
type ReadOptions struct {
	// Storage holds the files. Nil takes paths and https://.
	Storage storage.FileSystem
	// WorkDir holds the rows until their types are known. Empty is the system's temporary folder.
	WorkDir string
}

// Open reads a file, a folder or a glob as one table, with a column for each key that any row has. Integers
// beside floats become floats. Any other mix becomes string, with a companion and a warning.
func Open(ctx context.Context, name string, opts ReadOptions) (*frame.Stream, error) {
	files, name := fileio.Locate(opts.Storage, name)
	paths, err := files.List(ctx, name)
	if err != nil {
		return nil, err
	}
	t := &table{batch: infer.NewBatch(nil), exact: map[string]bool{}}
	var read []partition.File
	rows, err := infer.Table{
		Exact: true, WorkDir: opts.WorkDir,
		Chunks: func(ctx context.Context, emit func(column.Chunk) error) error {
			for _, path := range paths {
				count := -int64(t.batch.Rows())
				err := t.read(ctx, files, path, func(chunk column.Chunk) error {
					count += chunk.Record.NumRows()
					return emit(chunk)
				})
				if err != nil {
					return err
				}
				read = append(read, partition.File{Name: path, Rows: count + int64(t.batch.Rows())})
			}
			return emit(t.batch.Chunk())
		},
		Describe: func(tally column.Tally, _ int64) (names, warnings []string, _ error) {
			names = t.batch.Names()
			if len(names) == 0 {
				return nil, nil, fmt.Errorf("%s is empty: a table needs an object with at least one key", name)
			}
			for _, name := range names {
				if !t.exact[name] {
					tally.Column(name).Widen()
				}
			}
			return names, t.warnings, nil
		},
	}.Stream(ctx)
	partitions := glob.Partitions(name, paths)
	if err != nil || len(partitions) == 0 {
		return rows, err
	}
	return frame.NewStream(partition.Add(streaming.Producer(rows), partitions, read))
}

type table struct {
	batch *infer.Batch
	// exact holds the columns that have had a companion.
	exact    map[string]bool
	warnings []string
}

func (t *table) read(
	ctx context.Context, files storage.FileSystem, name string, emit func(column.Chunk) error,
) (err error) {
	file, err := files.Open(ctx, name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	s, err := newScanner(file)
	if err != nil {
		return fmt.Errorf("%s: %w", value.Printable(name), err)
	}
	for {
		err = s.next()
		if err == nil {
			err = t.add(s.entries)
		}
		if err == io.EOF { //nolint:errorlint // only a bare io.EOF is the end
			break
		} else if err != nil {
			return fmt.Errorf("%s, %w", value.Printable(name), s.explain(err))
		}
		if t.batch.Full() {
			if err := errors.Join(context.Cause(ctx), emit(t.batch.Chunk())); err != nil {
				return err
			}
		}
	}
	if s.huge != "" {
		t.warnings = append(t.warnings, fmt.Sprintf("%s has numbers that are too large for Neo4j, such as %s: "+
			"they became strings", value.Printable(name), value.Brief(s.huge)))
	}
	return nil
}

func (t *table) add(entries []entry) error {
	var tagged map[string]any
	for _, e := range entries {
		if column.IsCompanion(e.key) {
			if tagged == nil {
				tagged = map[string]any{}
			}
			tagged[e.key] = e.value
		}
	}
	for _, e := range entries {
		if tagged != nil && column.IsCompanion(e.key) {
			continue
		}
		cells, err := t.batch.Column(e.key)
		if err != nil {
			return err
		}
		if tagged != nil {
			if e.value, err = t.restore(e, tagged[column.Companion(e.key)]); err != nil {
				return err
			}
		}
		if err := cells.Set(e.value); err != nil {
			return err
		}
	}
	t.batch.EndRow()
	return nil
}

// restore gives the value in a companion, unless the cell has been edited since.
func (t *table) restore(e entry, companion any) (any, error) {
	if companion == nil {
		return e.value, nil
	}
	original, err := value.ParseTagged(value.Text(companion))
	if err != nil {
		return nil, fmt.Errorf("the cell in %q is %w", column.Companion(e.key), err)
	}
	t.exact[e.key] = true
	cell, _ := appendValue(nil, e.value) // both were valid JSON
	written, _ := appendValue(nil, original)
	// A program that has passed the file on may have kept the column as the string that a frame shows.
	if bytes.Equal(cell, written) || e.value == any(value.Text(original)) {
		return original, nil
	}
	return e.value, nil
}
