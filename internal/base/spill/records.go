package spill

import (
	"bufio"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/limit"
)

// Records is a queue of Arrow records, each with a schema of its own.
type Records struct {
	room  int
	file  *File
	queue []queued
}

// queued is a record in memory, or its place in the file.
type queued struct {
	record       arrow.Record
	offset, size int64
}

// NewRecords keeps up to limit bytes of records in memory.
func NewRecords(dir string, limit int) *Records {
	return &Records{room: limit, file: NewFile(dir, 0)}
}

// Add puts a record at the end.
func (r *Records) Add(record arrow.Record) error {
	if size := column.Size(record); size <= r.room {
		r.room -= size
		r.queue = append(r.queue, queued{record: record})
		return nil
	}
	offset := r.file.Size()
	w := ipc.NewWriter(r.file, ipc.WithSchema(record.Schema()), ipc.WithAllocator(column.Memory))
	if err := w.Write(record); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	r.queue = append(r.queue, queued{offset: offset, size: r.file.Size() - offset})
	return nil
}

// Next takes the first record, or gives io.EOF.
func (r *Records) Next() (arrow.Record, error) {
	if len(r.queue) == 0 {
		return nil, io.EOF
	}
	first := r.queue[0]
	r.queue[0] = queued{}
	r.queue = r.queue[1:]
	return r.load(first)
}

// Replay gives a function that reads all the records, and leaves them in the queue.
func (r *Records) Replay() func() (arrow.Record, error) {
	rest := r.queue
	return func() (arrow.Record, error) {
		if len(rest) == 0 {
			return nil, io.EOF
		}
		first := rest[0]
		rest = rest[1:]
		return r.load(first)
	}
}

// Len counts the records in the queue.
func (r *Records) Len() int { return len(r.queue) }

// At gives the record at a place in the queue, and leaves it there.
func (r *Records) At(place int) (arrow.Record, error) { return r.load(r.queue[place]) }

func (r *Records) load(first queued) (arrow.Record, error) {
	if first.record != nil {
		return first.record, nil
	}
	limit.Sweep(first.size)
	section, err := r.file.Section(first.offset, first.size)
	if err != nil {
		return nil, err
	}
	reader, err := ipc.NewReader(bufio.NewReader(section), ipc.WithAllocator(column.Memory))
	if err != nil {
		return nil, err
	}
	return reader.Read()
}

// Close discards what is left.
func (r *Records) Close() error {
	r.queue = nil
	return r.file.Close()
}

// Fill adds the records that next gives before a bare io.EOF, and shows each to see.
func (r *Records) Fill(next func() (arrow.Record, error), see func(arrow.Record) error) error {
	return Drain(next, func(record arrow.Record) error {
		if err := see(record); err != nil {
			return err
		}
		return r.Add(record)
	})
}

// Drain calls use with each record that next gives before a bare io.EOF.
func Drain(next func() (arrow.Record, error), use func(arrow.Record) error) error {
	for {
		record, err := next()
		if err == io.EOF { //nolint:errorlint // a cut file wraps it
			return nil
		}
		if err == nil {
			err = use(record)
		}
		if err != nil {
			return err
		}
	}
}
