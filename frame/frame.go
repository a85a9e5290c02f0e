// Package frame holds tables: a Frame in memory, and a Stream that yields one frame after another.
//
// Both are Arrow underneath. Frames are immutable and garbage-collected, so they need no Release.
package frame

import (
	"fmt"
	"slices"
	"sort"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/column"
	"github.com/cypherframe/cypherframe/internal/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Frame is a table in memory. It is safe for concurrent use.
type Frame struct {
	header
	records []arrow.Record
	ends    []int // ends[i] counts the rows up to and including records[i]
}

// header is what frames and streams both know before their first row.
type header struct {
	arrow    *arrow.Schema
	columns  []schema.Column
	warnings []string
}

func newHeader(s *arrow.Schema, warnings []string) (header, error) {
	h := header{arrow: s, warnings: warnings}
	for _, field := range s.Fields() {
		c, err := schema.ColumnOf(field)
		if err != nil {
			return header{}, err
		}
		if len(s.FieldIndices(c.Name)) > 1 {
			return header{}, fmt.Errorf("two columns are named %q: rename one", c.Name)
		}
		h.columns = append(h.columns, c)
	}
	return h, nil
}

// Columns gives the names and types of the columns.
func (h header) Columns() []schema.Column { return slices.Clone(h.columns) }

// Warnings tells, a sentence each, what the table's source could not give exactly.
func (h header) Warnings() []string { return slices.Clone(h.warnings) }

// ArrowSchema gives the columns as Arrow describes them.
func (h header) ArrowSchema() *arrow.Schema { return h.arrow }

func newFrame(h header, records ...arrow.Record) *Frame {
	f := &Frame{header: h}
	for _, record := range records {
		if record.NumRows() > 0 {
			f.ends = append(f.ends, f.Len()+int(record.NumRows()))
			f.records = append(f.records, record)
		}
	}
	return f
}

// FromRows makes a frame from rows of Go values, and infers the types from all
// of them. A column of mixed types becomes string, with a companion column
// that keeps the original values.
func FromRows(names []string, rows [][]any) (*Frame, error) {
	columns := make([][]any, len(names))
	for i := range columns {
		columns[i] = make([]any, len(rows))
	}
	for r, row := range rows {
		if len(row) != len(names) {
			return nil, fmt.Errorf("row %d has %s for %s", r+1, value.Count(len(row), "value"), value.Count(len(names), "column"))
		}
		for i, cell := range row {
			var err error
			if columns[i][r], err = value.FromGo(cell); err != nil {
				return nil, fmt.Errorf("row %d, column %q: %w", r+1, names[i], err)
			}
		}
	}
	chunk := column.NewChunk(names, columns, len(rows))
	h, err := newHeader(chunk.Record.Schema(), column.Tally(chunk.Censuses).Unify(names, true).Warnings)
	if err != nil {
		return nil, err
	}
	return newFrame(h, chunk.Record), nil
}

// Len counts the rows.
func (f *Frame) Len() int {
	if f == nil || len(f.ends) == 0 {
		return 0
	}
	return f.ends[len(f.ends)-1]
}

// Values gives the cells of a column, as the Go types listed with schema.Kind. A null is nil.
func (f *Frame) Values(name string) ([]any, error) {
	at, err := column.Find(f.arrow, name)
	if err != nil {
		return nil, err
	}
	values := make([]any, 0, f.Len())
	for _, record := range f.records {
		get := column.Get(f.arrow.Field(at), record.Column(at))
		for row := range int(record.NumRows()) {
			values = append(values, exported(get(row)))
		}
	}
	return values, nil
}

// Row gives the cells of a row by column name, or nil if there is no such row. The first row is 0.
func (f *Frame) Row(row int) map[string]any {
	if row < 0 || row >= f.Len() {
		return nil
	}
	cells := make(map[string]any, len(f.columns))
	for at, c := range f.columns {
		cells[c.Name] = exported(f.cell(row, at))
	}
	return cells
}

func (f *Frame) cell(row, at int) any {
	i := sort.SearchInts(f.ends, row+1)
	record := f.records[i]
	return column.Get(f.arrow.Field(at), record.Column(at))(row - f.ends[i] + int(record.NumRows()))
}

// exported gives a value that a caller can name, and can change without changing the frame.
func exported(v any) any {
	switch v := v.(type) {
	case value.Invalid:
		return v.Text
	case []byte:
		return append([]byte{}, v...)
	case []any:
		for i, item := range v {
			v[i] = exported(item)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = exported(item)
		}
	}
	return v
}

// Head gives the first n rows.
func (f *Frame) Head(n int) *Frame {
	head, _ := f.Stream().Head(n).Collect() // a frame's stream cannot fail
	return head
}
