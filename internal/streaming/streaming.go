// Package streaming wraps a frame.Stream in ways that are no part of the public API.
package streaming

import (
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/frame"
)

// Producer gives a stream's records, for a caller that changes a part of it and makes a new stream.
func Producer(rows *frame.Stream) frame.Producer {
	return frame.Producer{
		Schema: rows.ArrowSchema(), Rows: rows.Rows(), Warnings: rows.Warnings(), Close: rows.Close,
		Next: func() (arrow.Record, error) {
			f, err := rows.Next()
			if err != nil {
				return nil, err
			}
			return f.Records()[0], nil
		},
	}
}

// Map gives what change makes of each record, which keeps its columns and its number of rows.
// It calls any closed functions at the end.
func Map(rows *frame.Stream, change func(arrow.Record) (arrow.Record, error), closed ...func()) *frame.Stream {
	source := Producer(rows)
	source.Close = func() error {
		for _, fn := range closed {
			fn()
		}
		return rows.Close()
	}
	next := source.Next
	source.Next = func() (arrow.Record, error) {
		record, err := next()
		if err != nil {
			return nil, err
		}
		return change(record)
	}
	mapped, _ := frame.NewStream(source) // the schema is that of a stream, so it is valid
	return mapped
}

// Observe gives the same rows, for a display of progress. It tells passed the number of rows in each frame.
func Observe(rows *frame.Stream, passed func(rows int), closed ...func()) *frame.Stream {
	return Map(rows, func(record arrow.Record) (arrow.Record, error) {
		passed(int(record.NumRows()))
		return record, nil
	}, closed...)
}
