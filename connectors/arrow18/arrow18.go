// Package arrow18 converts between frames, which are built on version 17 of Arrow's Go module, and version 18, which
// DuckDB's and ADBC's drivers and iceberg-go use.
//
// Both sides share the buffers, and keep the metadata of schemas and fields. There are two exceptions. A buffer
// that its allocator must get back, such as one that DuckDB has made in C, is copied, because a frame is never
// released. Decimals of 32 and 64 bits, which version 17 lacks, widen to 128.
//
// An extension type that the other version has not registered becomes its storage type, with its name in the field's
// metadata, as in an Arrow file.
package arrow18

import (
	"cmp"
	"errors"
	"io"

	arrow18 "github.com/apache/arrow-go/v18/arrow"
	array18 "github.com/apache/arrow-go/v18/arrow/array"
	arrow17 "github.com/apache/arrow/go/v17/arrow"
	array17 "github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/frame"
)

var errNil = errors.New("there are no rows to convert: look at the error that came with the nil")

// FromReader makes a stream of a reader. The caller keeps its own reference to the reader.
func FromReader(reader array18.RecordReader) (*frame.Stream, error) {
	if reader == nil {
		return nil, errNil
	}
	source := reader.Schema()
	columns, err := schemaTo17(source)
	if err != nil {
		return nil, err
	}
	reader.Retain()
	return frame.NewStream(frame.Producer{
		Schema: columns,
		Next: func() (arrow17.Record, error) {
			if !reader.Next() {
				return nil, cmp.Or(reader.Err(), io.EOF)
			}
			record := reader.RecordBatch()
			if record.Schema() != source { // the stream checks that it fits
				return FromRecord(record)
			}
			return recordTo17(record, columns), nil
		},
		Close: func() error {
			reader.Release()
			return nil
		},
	})
}

// FromTable makes a frame of a table, which the caller may then release.
func FromTable(table arrow18.Table) (*frame.Frame, error) {
	if table == nil {
		return nil, errNil
	}
	reader := array18.NewTableReader(table, -1)
	defer reader.Release()
	rows, err := FromReader(reader)
	if err != nil {
		return nil, err
	}
	return rows.Collect()
}

// FromRecord converts one record to version 17. It also takes unions and run-end encoding, which frames do not.
func FromRecord(record arrow18.RecordBatch) (arrow17.Record, error) {
	if record == nil {
		return nil, errNil
	}
	columns, err := schemaTo17(record.Schema())
	if err != nil {
		return nil, err
	}
	return recordTo17(record, columns), nil
}

// Record is the reverse of FromRecord.
func Record(record arrow17.Record) (arrow18.RecordBatch, error) {
	if record == nil {
		return nil, errNil
	}
	columns, err := schemaTo18(record.Schema())
	if err != nil {
		return nil, err
	}
	return recordTo18(record, columns), nil
}

// Table gives a frame as a table. Releasing it leaves the frame whole.
func Table(f *frame.Frame) (arrow18.Table, error) {
	if f == nil {
		return nil, errNil
	}
	columns, err := schemaTo18(f.ArrowSchema())
	if err != nil {
		return nil, err
	}
	var records []arrow18.RecordBatch
	for _, record := range f.Records() {
		records = append(records, recordTo18(record, columns))
	}
	return array18.NewTableFromRecords(columns, records), nil
}

// Reader gives a stream as a reader. Releasing it closes the stream.
func Reader(rows *frame.Stream) (array18.RecordReader, error) {
	if err := rows.Err(); err != nil {
		return nil, err
	}
	columns, err := schemaTo18(rows.ArrowSchema())
	if err != nil {
		return nil, errors.Join(err, rows.Close())
	}
	return &reader{RecordReader: rows.Reader(), schema: columns}, nil
}

// reader leaves the counting of references, and the error, to the reader of version 17.
type reader struct {
	array17.RecordReader
	schema *arrow18.Schema
	record arrow18.RecordBatch
}

func (r *reader) Schema() *arrow18.Schema          { return r.schema }
func (r *reader) RecordBatch() arrow18.RecordBatch { return r.record }
func (r *reader) Record() arrow18.RecordBatch      { return r.record }

func (r *reader) Next() bool {
	r.record = nil
	if r.RecordReader.Next() {
		r.record = recordTo18(r.RecordReader.Record(), r.schema)
	}
	return r.record != nil
}
