package frame

import (
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/schema"
)

// Stream is a table that arrives frame by frame, so that its size does not
// matter. It can be read once, by one goroutine. Functions that take a stream
// close it.
type Stream struct {
	header
	source Producer
	err    error
	// ahead holds the records that an operation has read and put back.
	ahead []arrow.Record
	allowance
}

// Producer is what a connector supplies to make a Stream.
type Producer struct {
	Schema *arrow.Schema
	// Next gives a record with that schema, or io.EOF after the last. The record
	// must stay valid: it is never released.
	Next func() (arrow.Record, error)
	// Close, if set, is called once: at the end, after an error, or by Stream.Close.
	Close func() error
	// Narrow, if set, is told which columns will be used. The others may then hold nulls in place of their values.
	Narrow func(columns []string)
	// AsKeys, if set, does the work of Stream.AsKeys. It is for text whose types were inferred.
	AsKeys func(kinds map[string]schema.Kind) (*Stream, error)
	// Rows is the number of rows, or 0 if that is not known.
	Rows     int64
	Warnings []string
}

// NewStream makes a stream of a producer's records. It closes the producer if it fails.
func NewStream(p Producer) (*Stream, error) {
	if p.Close == nil {
		p.Close = func() error { return nil }
	}
	if p.Schema == nil || p.Next == nil {
		return nil, errors.Join(errors.New("a producer needs Schema and Next"), p.Close())
	}
	h, err := newHeader(p.Schema, p.Warnings)
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return &Stream{header: h, source: p}, nil
}

func failedStream(err error) *Stream {
	return &Stream{header: header{arrow: arrow.NewSchema(nil, nil)}, err: err}
}

// Stream yields the frame's rows.
func (f *Frame) Stream() *Stream {
	if f == nil {
		return failedStream(errNoFrame)
	}
	records := f.records
	return &Stream{header: f.header, source: Producer{
		Rows:  int64(f.Len()),
		Close: func() error { return nil },
		Next: func() (arrow.Record, error) {
			if len(records) == 0 {
				return nil, io.EOF
			}
			record := records[0]
			records = records[1:]
			return record, nil
		},
	}}
}

var (
	errClosed = errors.New("the stream is closed: a stream can be read only once")
	errSchema = errors.New("a record's columns differ from those of its stream")
)

// Err tells why the stream cannot be read: it is nil, it is closed, or it has failed.
func (s *Stream) Err() error {
	switch {
	case s == nil:
		return errors.New("the stream is nil: look at the error that came with it")
	case isEOF(s.err):
		return nil
	}
	return s.err
}

// Next gives the next frame, which has at least one row, or io.EOF after the last.
func (s *Stream) Next() (*Frame, error) {
	if len(s.ahead) > 0 {
		f := newFrame(s.header, s.ahead[0])
		s.ahead[0] = nil
		s.ahead = s.ahead[1:]
		return f, nil
	}
	for s.err == nil {
		record, err := s.source.Next()
		if err == nil && !sameTypes(record.Schema(), s.arrow) {
			err = errSchema
		}
		if err != nil {
			if closing := s.source.Close(); closing != nil && isEOF(err) {
				err = closing
			}
			s.err = err
		} else if record.NumRows() > 0 {
			if record.Schema() != s.arrow { // its metadata may differ
				record = array.NewRecord(s.arrow, record.Columns(), record.NumRows())
			}
			return newFrame(s.header, record), nil
		}
	}
	return nil, s.err
}

// isEOF takes only a bare io.EOF for the end: a lost connection or a cut file may wrap one.
func isEOF(err error) bool { return err == io.EOF } //nolint:errorlint // see above

func sameTypes(a, b *arrow.Schema) bool {
	return a == b || slices.EqualFunc(a.Fields(), b.Fields(), func(a, b arrow.Field) bool {
		return a.Name == b.Name && arrow.TypeEqual(a.Type, b.Type)
	})
}

// Each calls fn with every frame, until one of them fails, and closes the stream.
func (s *Stream) Each(fn func(*Frame) error) error {
	for {
		f, err := s.Next()
		if isEOF(err) {
			return s.Close()
		}
		if err == nil {
			err = fn(f)
		}
		if err != nil {
			_ = s.Close() // the first failure is the one to report
			return err
		}
	}
}

// Collect reads the rest of the stream into memory.
func (s *Stream) Collect() (*Frame, error) {
	var records []arrow.Record
	err := s.Each(func(f *Frame) error {
		records = append(records, f.records...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return newFrame(s.header, records...), nil
}

// AsKeys takes the place of a stream that has not been read. Where its types were inferred from text, the named columns
// are then never floats, and have the given kind if their cells allow that. Any other stream is given back as it is.
func (s *Stream) AsKeys(kinds map[string]schema.Kind) (*Stream, error) {
	if s == nil || s.err != nil || s.source.AsKeys == nil || len(kinds) == 0 {
		return s, nil
	}
	typed, err := s.source.AsKeys(kinds)
	return typed, errors.Join(err, s.Close())
}

// Rows gives the number of rows in the whole stream, or 0 if that is not known.
func (s *Stream) Rows() int64 { return s.source.Rows }

// Close frees what the stream holds. It is safe to call more than once.
func (s *Stream) Close() error {
	if s == nil {
		return nil
	}
	s.ahead = nil
	open := s.err == nil
	if open || isEOF(s.err) {
		// Without this, a stream used twice would pass for an empty table.
		s.err = errClosed
	}
	if !open {
		return nil
	}
	return s.source.Close()
}

// producer gives the stream's records to an operation.
func (s *Stream) producer() Producer {
	return Producer{
		Schema: s.arrow, Rows: s.Rows(), Warnings: s.warnings, Close: s.Close,
		Next: func() (arrow.Record, error) {
			f, err := s.Next()
			if err != nil {
				return nil, err
			}
			return f.records[0], nil
		},
	}
}

// refuse ends an operation that cannot start.
func (s *Stream) refuse(err error) (*Stream, error) { return nil, errors.Join(err, s.Close()) }
