// Package ipc reads and writes Arrow's own formats: the stream, which suits a pipe to
// Python or R, and the file, which is also known as Feather.
package ipc

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/connectors/internal/partition"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/internal/files/pandas"
)

// ReadOptions are the options of Open.
type ReadOptions struct {
	// Storage holds the files. Nil takes paths and https://.
	Storage storage.FileSystem
}

// Open streams a file in either format, or a folder or glob of them, whose columns are united as in frame.Concat.
func Open(ctx context.Context, name string, opts ReadOptions) (*frame.Stream, error) {
	files, name := fileio.Locate(opts.Storage, name)
	paths, err := files.List(ctx, name)
	if err != nil {
		return nil, err
	}
	opened := make([]*part, len(paths))
	indexes := map[string]bool{}
	for i, path := range paths {
		p := &part{ctx: ctx, files: files, name: path}
		if err := p.open(); err != nil {
			return nil, err
		}
		if len(paths) > 1 { // there can be more of them than a process has open files
			if err := p.close(); err != nil {
				return nil, err
			}
		}
		entry, _ := p.schema.Metadata().GetValue(pandas.Key)
		opened[i] = p
		p.index = pandas.Parse(entry, column.Names(p.schema))
		if p.index.IsCustom() {
			indexes[p.index.Name] = true
		}
	}
	partitions := glob.Partitions(name, paths)
	parts := make([]*frame.Stream, len(paths))
	for i, p := range opened {
		producer := frame.Producer{Schema: p.schema, Next: p.next, Close: p.close}
		if p.index != nil && indexes[p.index.Name] {
			if err := p.addIndex(&producer); err != nil {
				return nil, err
			}
		}
		producer = partition.Add(producer, partitions, []partition.File{{Name: paths[i]}})
		if parts[i], err = frame.NewStream(producer); err != nil {
			return nil, p.explain(err)
		}
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return parts[0].Concat(parts[1:]...)
}

// part is one file.
type part struct {
	ctx    context.Context
	files  storage.FileSystem
	name   string
	schema *arrow.Schema
	index  *pandas.Index // a column that is only in the metadata

	file   storage.File
	read   func() (arrow.Record, error)
	record arrow.Record // what is left of the last batch
}

// frameRows cuts up a table that was written as one batch.
const frameRows = 1 << 16

func (p *part) open() (err error) {
	if p.file, err = p.files.Open(p.ctx, p.name); err != nil {
		return err
	}
	if p.schema, p.read, err = decode(p.file); err != nil {
		return errors.Join(p.explain(err), p.close())
	}
	return nil
}

// addIndex adds the part's index to its columns. Only a first pass tells whether the index is for these rows.
func (p *part) addIndex(to *frame.Producer) error {
	var rows int64
	err := spill.Drain(p.next, func(record arrow.Record) error {
		rows += record.NumRows()
		return nil
	})
	if err != nil {
		return errors.Join(err, p.close())
	}
	metadata := pandas.Without(p.schema.Metadata())
	to.Schema = arrow.NewSchema(p.schema.Fields(), &metadata)
	p.index, to.Warnings = p.index.Fit(p.name, rows)
	if p.index != nil {
		*to = partition.WithColumn(*to, p.index.Field(), p.index.Array)
	}
	return p.close()
}

func (p *part) explain(err error) error { return fmt.Errorf("read %s: %w", p.name, err) }

func (p *part) close() error {
	file := p.file
	p.file, p.read, p.record = nil, nil, nil
	if file == nil {
		return nil
	}
	return file.Close()
}

func (p *part) next() (_ arrow.Record, err error) {
	if p.ctx.Err() != nil {
		return nil, context.Cause(p.ctx)
	}
	if p.file == nil {
		if err := p.open(); err != nil {
			return nil, err
		}
	}
	if p.record == nil || p.record.NumRows() == 0 {
		p.record, err = p.read()
		if err == io.EOF { //nolint:errorlint // only a bare io.EOF is the end
			return nil, err
		} else if err != nil {
			return nil, p.explain(err)
		}
	}
	n := min(p.record.NumRows(), frameRows)
	first := p.record.NewSlice(0, n)
	p.record = p.record.NewSlice(n, p.record.NumRows())
	return first, nil
}
