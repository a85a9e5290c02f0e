package csv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

const (
	frameRows  = 32 << 10
	frameBytes = 16 << 20
	// cellBytes is about what a cell takes in a frame besides its text, even if it is null.
	cellBytes = 8
)

// Open reads a file, or a folder or glob of files with the same header, as one
// table. It goes through the text once for the types, so the stream's columns,
// row count and warnings are final, and again as the stream is read.
func Open(ctx context.Context, name string, opts ReadOptions) (*frame.Stream, error) {
	opts.Storage, name = fileio.Locate(opts.Storage, name)
	checked, err := opts.check()
	if err != nil {
		return nil, err
	}
	files, err := checked.Storage.List(ctx, name)
	if err != nil {
		return nil, err
	}
	if opts.HeaderFile != "" {
		if err := checked.readNames(ctx); err != nil {
			return nil, err
		}
	}
	s, err := surveyFiles(ctx, files, checked)
	s, err = s.withOtherQuotes(ctx, files, err)
	if err != nil {
		return nil, err
	}
	if len(s.parts) == 0 {
		return nil, fmt.Errorf("%s is empty: a table needs at least a line of column names", value.Printable(name))
	}
	columns, err := s.decide(ctx)
	if err != nil {
		return nil, err
	}
	t := table{
		ctx: ctx, settings: s.settings, parts: s.parts, columns: columns, partitions: glob.Partitions(name, files),
	}
	return t.stream(s.profiles, s.warnings)
}

// table is the second pass.
type table struct {
	ctx        context.Context
	settings   *settings
	parts      []*part // those not yet read to their end
	columns    []*columnReader
	schema     *arrow.Schema
	partitions []glob.Partition

	file storage.File // that of parts[0], once it is open
	rows *rowReader
	read int64
}

var errChanged = errors.New("the file changed while it was being read: try again when nothing writes to it")

func (t *table) next() (arrow.Record, error) {
	if err := t.ctx.Err(); err != nil {
		return nil, err
	}
	rows, size := 0, 0
	for rows < frameRows && size < frameBytes {
		if err := t.nextRow(); err != nil {
			return nil, err
		}
		if len(t.parts) == 0 {
			break
		}
		for _, c := range t.columns {
			if !c.add(c.cellOf(t.rows)) {
				return nil, inFile(t.parts[0].name, errChanged)
			}
		}
		rows++
		size += t.rows.size + cellBytes*len(t.columns)
	}
	if rows == 0 {
		return nil, io.EOF
	}
	return recordOf(t.schema, t.columns, rows), nil
}

// nextRow moves t.rows on, from one file to the next. After the last row, no parts are left.
func (t *table) nextRow() (err error) {
	for len(t.parts) > 0 {
		p := t.parts[0]
		if t.file == nil {
			err = t.openFile(p)
		}
		if err == nil {
			err = t.rows.next()
		}
		if !errors.Is(err, io.EOF) {
			t.read++
			return inFile(p.name, err)
		}
		t.parts = t.parts[1:]
		err = t.closeFile()
		if t.read != p.rows {
			err = errChanged
		}
		if err != nil {
			return inFile(p.name, err)
		}
	}
	return nil
}

// openFile checks that the file is still the one that was surveyed.
func (t *table) openFile(p *part) error {
	file, err := t.settings.Storage.Open(t.ctx, p.name)
	if err != nil {
		return err
	}
	t.file = file
	t.read = 0
	headings := p.headings
	t.rows, err = p.openRows(t.ctx, file, t.settings)
	if file.Size() != p.size || errors.Is(err, io.EOF) || err == nil && !slices.Equal(headings, p.headings) {
		return errChanged
	}
	return err
}

func (t *table) closeFile() error {
	file := t.file
	t.file = nil
	if file == nil {
		return nil
	}
	return file.Close()
}
