package frame

import (
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// FromTable makes a frame of an Arrow table, without copying. The frame keeps
// a reference for good, so the table's memory should be garbage-collected.
func FromTable(table arrow.Table) (*Frame, error) {
	reader := array.NewTableReader(table, -1)
	defer reader.Release()
	s, err := FromReader(reader)
	if err != nil {
		return nil, err
	}
	return s.Collect()
}

// Table gives the frame as an Arrow table, without copying. Releasing it leaves the frame whole.
func (f *Frame) Table() arrow.Table { return array.NewTableFromRecords(f.arrow, f.records) }

// Records gives the frame's Arrow records. Do not release them.
func (f *Frame) Records() []arrow.Record { return slices.Clone(f.records) }

// FromReader makes a stream of an Arrow reader, without copying. The caller keeps its own reference to the reader.
func FromReader(reader array.RecordReader) (*Stream, error) {
	reader.Retain()
	return NewStream(Producer{
		Schema: reader.Schema(),
		Next: func() (arrow.Record, error) {
			if reader.Next() {
				reader.Record().Retain()
				return reader.Record(), nil
			}
			if err := reader.Err(); err != nil {
				return nil, err
			}
			return nil, io.EOF
		},
		Close: func() error {
			reader.Release()
			return nil
		},
	})
}

// Reader gives the stream as an Arrow reader, without copying. Releasing it closes the stream.
func (s *Stream) Reader() array.RecordReader {
	r := &recordReader{stream: s}
	r.Retain()
	return r
}

type recordReader struct {
	stream     *Stream
	references atomic.Int64
	record     arrow.Record
	err        error
}

func (r *recordReader) Schema() *arrow.Schema { return r.stream.arrow }
func (r *recordReader) Record() arrow.Record  { return r.record }
func (r *recordReader) Err() error            { return r.err }
func (r *recordReader) Retain()               { r.references.Add(1) }

func (r *recordReader) Release() {
	if r.references.Add(-1) == 0 {
		r.err = errors.Join(r.err, r.stream.Close())
	}
}

func (r *recordReader) Next() bool {
	f, err := r.stream.Next()
	r.record = nil
	if err == nil {
		r.record = f.records[0]
	} else if !isEOF(err) {
		r.err = err
	}
	return err == nil
}
