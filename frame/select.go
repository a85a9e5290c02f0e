package frame

import (
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/column"
)

// Select gives a stream of the named columns, in that order, each with its companion. It takes over s.
func (s *Stream) Select(names ...string) (*Stream, error) {
	var positions []int
	for _, name := range names {
		at, err := column.Find(s.arrow, name)
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		positions = append(positions, at)
		if companion := column.Companion(name); !slices.Contains(names, companion) {
			positions = append(positions, s.arrow.FieldIndices(companion)...)
		}
	}
	fields := make([]arrow.Field, len(positions))
	for i, at := range positions {
		fields[i] = s.arrow.Field(at)
	}
	chosen := arrow.NewSchema(fields, nil)
	return NewStream(s.derive(chosen, s.Rows(), func(record arrow.Record) arrow.Record {
		arrays := make([]arrow.Array, len(positions))
		for i, at := range positions {
			arrays[i] = record.Column(at)
		}
		return array.NewRecord(chosen, arrays, record.NumRows())
	}))
}

// Head gives a stream of the first n rows, and reads no further. It takes over s.
func (s *Stream) Head(n int) *Stream {
	left := max(int64(n), 0)
	p := s.derive(s.arrow, min(s.Rows(), left), func(record arrow.Record) arrow.Record {
		record = record.NewSlice(0, min(left, record.NumRows()))
		left -= record.NumRows()
		return record
	})
	next := p.Next
	p.Next = func() (arrow.Record, error) {
		if left == 0 {
			return nil, io.EOF
		}
		return next()
	}
	return &Stream{header: s.header, source: p}
}

// derive gives a producer of s's records, each changed.
func (s *Stream) derive(to *arrow.Schema, rows int64, change func(arrow.Record) arrow.Record) Producer {
	return Producer{
		Schema: to, Rows: rows, Warnings: s.warnings, Close: s.Close,
		Next: func() (arrow.Record, error) {
			f, err := s.Next()
			if err != nil {
				return nil, err
			}
			return change(f.records[0]), nil
		},
	}
}
