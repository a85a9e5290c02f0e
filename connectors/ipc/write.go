package ipc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/fileio"
)

// WriteOptions are the options of Write.
type WriteOptions struct {
	// Storage holds the file. Nil is this machine's file system.
	Storage storage.FileSystem
	// Stream chooses the stream format, as a name that ends in .arrows does, over the file format.
	Stream bool
}

// Write stores the rows without compression, and closes the stream. The file appears only once it is whole.
func Write(ctx context.Context, name string, rows *frame.Stream, opts WriteOptions) error {
	if err := rows.Err(); err != nil {
		return err
	}
	files, name := fileio.Locate(opts.Storage, name)
	// The file format has room for one dictionary in a column, and each frame may have its own.
	fields := plainFields(rows.ArrowSchema().Fields()...)
	metadata := rows.ArrowSchema().Metadata()
	for i, field := range fields {
		if coded, ok := field.Type.(*arrow.DictionaryType); ok {
			fields[i].Type = coded.ValueType
			fields[i].Nullable = true
		}
	}
	schema := arrow.NewSchema(fields, &metadata)
	err := storage.WriteFile(ctx, files, name, func(file io.Writer) (err error) {
		out := &countingWriter{Writer: bufio.NewWriterSize(file, 64<<10)}
		var w batchWriter = ipc.NewWriter(out, ipc.WithSchema(schema), ipc.WithAllocator(column.Memory))
		if !opts.Stream && !strings.HasSuffix(strings.ToLower(name), ".arrows") {
			if w, err = ipc.NewFileWriter(out, ipc.WithSchema(schema), ipc.WithAllocator(column.Memory)); err != nil {
				return err
			}
		}
		err = rows.Each(func(f *frame.Frame) error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err := add(w, schema, f.Records()[0]); err != nil {
				return fmt.Errorf("write %s: %w", name, err)
			}
			return nil
		})
		if err != nil {
			// At the other end of a pipe, a cut between two batches would pass for the end. A batch
			// that never comes does not.
			_, _ = out.Write([]byte("\xff\xff\xff\xff\x08\x00\x00\x00"))
			_ = out.Flush()
			return err
		}
		return errors.Join(w.Close(), out.Flush())
	})
	return errors.Join(err, rows.Close())
}

type batchWriter interface {
	Write(arrow.Record) error
	Close() error
}

// add writes a record in batches whose decoded dictionaries fit their arrays.
func add(w batchWriter, schema *arrow.Schema, record arrow.Record) error {
	record, err := plainRecord(record)
	if err != nil {
		return err
	}
	step := int64(64<<20/(column.Widest(record.Columns()...)+1) + 1)
	for from := int64(0); from < record.NumRows() && err == nil; from += step {
		batch := record.NewSlice(from, min(from+step, record.NumRows()))
		batch, err = mapColumns(batch, schema, column.Decoded)
		if err == nil {
			err = w.Write(batch)
		}
	}
	return err
}

// countingWriter has the one Seek that Arrow's file writer makes, which asks for the position.
type countingWriter struct {
	*bufio.Writer
	position int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.position += int64(n)
	return n, err
}

func (c *countingWriter) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	return c.position, nil
}
