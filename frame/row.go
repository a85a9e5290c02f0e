package frame

import (
	"cmp"
	"fmt"
	"sort"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Row is one row of a frame, for one goroutine. A typed method gives false for a null. It does so
// too for a wrong name or type, which Err then tells, and which fails the operation that gave the row.
type Row struct {
	record  arrow.Record
	getters []column.Getter // made on first use, and shared by the rows of an operation
	at      int
	err     error
}

// rowsOf gives the rows of a record.
func rowsOf(record arrow.Record) func(at int) *Row {
	getters := make([]column.Getter, record.NumCols())
	return func(at int) *Row { return &Row{record: record, getters: getters, at: at} }
}

// Row gives a row. The first is 0.
func (f *Frame) Row(at int) *Row {
	if at < 0 || at >= f.Len() {
		return &Row{err: fmt.Errorf("there is no row %d: the frame has %s, from 0", at, value.Count(f.Len(), "row"))}
	}
	i := sort.SearchInts(f.ends, at+1)
	return rowsOf(f.records[i])(at - f.ends[i] + int(f.records[i].NumRows()))
}

// EachRow calls fn with every row, until it fails.
func (f *Frame) EachRow(fn func(*Row) error) error { return f.Stream().EachRow(fn) }

// EachRow is as in Frame, and closes the stream.
func (s *Stream) EachRow(fn func(*Row) error) error {
	seen := 0
	return s.Each(func(f *Frame) error {
		row := rowsOf(f.records[0])
		for at := range f.Len() {
			seen++
			r := row(at)
			if err := cmp.Or(r.err, fn(r)); err != nil {
				return fmt.Errorf("row %d: %w", seen, err)
			}
		}
		return nil
	})
}

// Err gives the first fault in the use of the row.
func (r *Row) Err() error { return r.err }

// Value gives a cell as one of the Go types listed with schema.Kind. A null is nil.
func (r *Row) Value(name string) any {
	if r.record == nil {
		return nil
	}
	at, err := column.Find(r.record.Schema(), name)
	if err != nil {
		r.err = cmp.Or(r.err, err)
		return nil
	}
	if r.getters[at] == nil {
		r.getters[at] = column.Zoned(r.record, at)
	}
	return exported(r.getters[at](r.at))
}

// Map gives all cells by the names of their columns.
func (r *Row) Map() map[string]any {
	if r.record == nil {
		return nil
	}
	cells := make(map[string]any, len(r.getters))
	for _, name := range column.Names(r.record.Schema()) {
		cells[name] = r.Value(name)
	}
	return cells
}

// Int gives a whole number.
func (r *Row) Int(name string) (int64, bool) { return cell[int64](r, name) }

// Float gives a number.
func (r *Row) Float(name string) (float64, bool) { return cell[float64](r, name) }

// Text gives a string.
func (r *Row) Text(name string) (string, bool) { return cell[string](r, name) }

// Bool gives a boolean.
func (r *Row) Bool(name string) (v, ok bool) { return cell[bool](r, name) }

// Time gives a datetime, or in UTC a date or a local datetime.
func (r *Row) Time(name string) (time.Time, bool) { return cell[time.Time](r, name) }

func cell[T any](r *Row, name string) (T, bool) {
	v, ok, err := as[T](r.Value(name))
	if err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("the cell in %q: %w", name, err))
	}
	return v, ok
}

func (r *Row) String() string {
	if r.record == nil {
		return fmt.Sprint(r.err)
	}
	h, _ := newHeader(r.record.Schema(), nil) // the record is a frame's
	return newFrame(h, r.record.NewSlice(int64(r.at), int64(r.at)+1)).String()
}
