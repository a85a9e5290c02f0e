// Package frame holds tables: a Frame in memory, and a Stream that yields one frame after another.
//
// Both are Arrow underneath. Frames are immutable and garbage-collected, so they need no Release.
//
// An operation on a frame gives a new frame. One on a stream takes the stream over, and closes it if
// it fails. Where only the values can tell a result's type, it first reads the stream into a temporary file.
// A Chain runs several operations on either, and keeps the first error for the end.
package frame

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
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
			warmCaches(record.Columns()...)
		}
	}
	return f
}

// warmCaches fills in what Arrow's arrays work out on first use, which would race between readers.
func warmCaches(arrays ...arrow.Array) {
	for _, a := range arrays {
		if data := a.Data().(*array.Data); data.NullN() < 0 && column.StorageType(a.DataType()).ID() == arrow.NULL {
			data.SetNullN(a.Len()) // to count those of a slice, Arrow would read a bitmap that is not there
		}
		a.NullN()
		switch a := a.(type) {
		case *array.Dictionary:
			warmCaches(a.Indices(), a.Dictionary())
		case array.ExtensionArray:
			warmCaches(a.Storage())
		case array.ListLike:
			warmCaches(a.ListValues())
		case *array.Struct:
			for i := range a.NumField() {
				warmCaches(a.Field(i))
			}
		}
	}
}

// Len counts the rows.
func (f *Frame) Len() int {
	if f == nil || len(f.ends) == 0 {
		return 0
	}
	return f.ends[len(f.ends)-1]
}

var errNoFrame = errors.New("the frame is nil: look at the error that came with it")

// singleRecord gives the rows as one record, for the operations that need all of them at once.
func (f *Frame) singleRecord() (arrow.Record, error) {
	switch {
	case f == nil:
		return nil, errNoFrame
	case len(f.records) == 1:
		return f.records[0], nil
	case f.Len() > math.MaxInt32:
		return nil, fmt.Errorf("the frame has more than %s: use a stream", value.Count(math.MaxInt32, "row"))
	}
	arrays, err := column.InParallel(column.Sequence[int](len(f.columns)), func(at int) (arrow.Array, error) {
		field := f.arrow.Field(at)
		parts := value.MapList(f.records, func(record arrow.Record) arrow.Array { return record.Column(at) })
		if len(parts) == 0 {
			empty := column.Nulls(field.Type, 0)
			warmCaches(empty)
			return empty, nil
		}
		a, err := column.Concat(parts)
		if err != nil {
			return nil, fmt.Errorf("column %q does not fit in one array, which holds 2 GB or one dictionary: "+
				"drop it, cast it, or take fewer rows: %w", field.Name, err)
		}
		warmCaches(a)
		return a, nil
	})
	if err != nil {
		return nil, err
	}
	return array.NewRecord(f.arrow, arrays, int64(f.Len())), nil
}

// viaStream runs an operation of streams on the frame.
func (f *Frame) viaStream(operation func(*Stream) (*Stream, error)) (*Frame, error) {
	if f == nil {
		return nil, errNoFrame
	}
	return collected(operation(f.held()))
}

// held gives a stream that no operation moves to disk.
func (f *Frame) held() *Stream {
	s := f.Stream()
	s.inMemory = true
	return s
}

// via is viaStream for a method of one argument.
func via[T any](f *Frame, method func(*Stream, T) (*Stream, error), argument T) (*Frame, error) {
	return f.viaStream(func(s *Stream) (*Stream, error) { return method(s, argument) })
}

// find gives the positions of columns.
func (h header) find(names ...string) (positions []int, err error) {
	positions = make([]int, len(names))
	for i, name := range names {
		if positions[i], err = column.Find(h.arrow, name); err != nil {
			return nil, err
		}
	}
	return positions, nil
}

// withCompanion gives a column's position and, if it has a companion, that one's.
func (h header) withCompanion(at int) []int {
	return append([]int{at}, h.arrow.FieldIndices(column.Companion(h.columns[at].Name))...)
}

func (h header) hasCompanion(at int) bool { return len(h.withCompanion(at)) > 1 }

// mainColumns gives the positions of all columns but the companions of others.
func (h header) mainColumns() (positions []int) {
	companions := map[string]bool{}
	for _, c := range h.columns {
		companions[column.Companion(c.Name)] = true
	}
	for at, c := range h.columns {
		if !companions[c.Name] {
			positions = append(positions, at)
		}
	}
	return positions
}
