package frame

import (
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/expression"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Head gives the first n rows.
func (f *Frame) Head(n int) *Frame {
	head, _ := f.Stream().Head(n).Collect() // a frame's stream cannot fail
	return head
}

// Head is as in Frame, and reads no further.
func (s *Stream) Head(n int) *Stream {
	left := max(int64(n), 0)
	p := s.producer()
	next := p.Next
	p.Rows = min(p.Rows, left)
	p.Next = func() (arrow.Record, error) {
		if left == 0 {
			return nil, io.EOF
		}
		record, err := next()
		if err == nil {
			record = record.NewSlice(0, min(left, record.NumRows()))
			left -= record.NumRows()
		}
		return record, err
	}
	return &Stream{header: s.header, source: p, allowance: s.allowance}
}

// Filter keeps the rows for which an expr-lang expression, such as `age > 30 && city == "Oslo"`,
// is true. As in SQL, a comparison with null is neither true nor false.
func (f *Frame) Filter(condition string) (*Frame, error) {
	return via(f, (*Stream).Filter, condition)
}

// Filter is as in Frame.
func (s *Stream) Filter(condition string) (*Stream, error) {
	e, err := expression.Compile(condition, s.arrow)
	if err == nil {
		err = e.Condition()
	}
	if err != nil {
		return s.refuse(err)
	}
	if s.inMemory {
		f, err := s.Collect()
		if err != nil {
			return nil, err
		} else if kept := f.filtered(e); kept != nil {
			return kept.held(), nil
		}
		s = f.held()
	}
	return s.withAggregates(e, func(s *Stream) (*Stream, error) {
		oneByOne := rowsWhere(e.On)
		return s.keep(func(record arrow.Record) ([]int32, error) {
			if rows, ok := e.TrueRows(record); ok {
				return rows, nil
			}
			return oneByOne(record)
		})
	})
}

// filtered works on all cores. It gives nil if a record must be done row by row, or fails, which the plain way reports.
func (f *Frame) filtered(e *expression.Expression) *Frame {
	records := make([]arrow.Record, len(f.records))
	inParallel(len(records), func(i int) {
		rows, ok := e.TrueRows(f.records[i])
		if !ok {
			return
		}
		records[i] = f.records[i]
		if int64(len(rows)) < records[i].NumRows() {
			records[i], _ = take(f.records[i], rows)
		}
	})
	if slices.Contains(records, nil) {
		return nil
	}
	return newFrame(f.header, records...)
}

// FilterFunc keeps the rows for which a Go function gives true.
func (f *Frame) FilterFunc(keep func(*Row) bool) (*Frame, error) {
	return via(f, (*Stream).FilterFunc, keep)
}

// FilterFunc is as in Frame.
func (s *Stream) FilterFunc(keep func(*Row) bool) (*Stream, error) {
	if keep == nil {
		return s.refuse(errNoFunction)
	}
	return s.keep(rowsWhere(cellsFromFunc(func(r *Row) (any, error) { return keep(r), nil })))
}

// rowsWhere lists the rows, of one record after another, for which a condition is true.
func rowsWhere(condition cells) func(arrow.Record) ([]int32, error) {
	var seen int64
	return func(record arrow.Record) (rows []int32, _ error) {
		test := condition(record)
		for row := range int(record.NumRows()) {
			seen++
			v, err := test(row)
			passes, ok := v.(bool)
			switch {
			case err != nil:
				return nil, fmt.Errorf("row %d: %w", seen, err)
			case !ok && v != nil:
				return nil, fmt.Errorf("row %d: the condition gives %s, and must give true or false", seen,
					value.Brief(v))
			case passes:
				rows = append(rows, int32(row))
			}
		}
		return rows, nil
	}
}

func (s *Stream) keep(choose func(arrow.Record) ([]int32, error)) (*Stream, error) {
	p := s.producer()
	next := p.Next
	p.Rows = 0
	p.Next = func() (arrow.Record, error) {
		record, err := next()
		if err != nil {
			return nil, err
		}
		rows, err := choose(record)
		if err != nil || len(rows) == int(record.NumRows()) {
			return record, err
		}
		return take(record, rows)
	}
	return s.stream(p)
}

func take(record arrow.Record, rows []int32) (arrow.Record, error) {
	arrays, err := column.TakeAll(record.Columns(), rows)
	if err != nil {
		return nil, err
	}
	return array.NewRecord(record.Schema(), arrays, int64(len(rows))), nil
}
