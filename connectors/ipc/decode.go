package ipc

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/arrowschema"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

// This file stands between a damaged file and Arrow's readers, which trust their input.

var errCut = errors.New("it is cut short, or its writer did not close it: write or copy it again")

func damaged(cause any) error { return fmt.Errorf("it is damaged (%v)", cause) }

func recoverDamage(err *error) {
	if p := recover(); p != nil {
		*err = damaged(p)
	}
}

// boundedAllocator refuses a batch that is too large, or that only damage asks for. Running out of
// memory cannot be recovered from.
type boundedAllocator struct {
	memory.Allocator
	// used counts the bytes of the current batch, in a file of that size.
	used, most, size int64
	// last counts those of the batch before, which Arrow's reader holds until it has the next.
	last int64
	// repeats is what is left of limit.Repeated.
	repeats int64
}

func (b *boundedAllocator) hugeBatch() error {
	if b.used <= b.most && b.tooLarge() {
		return limit.NoRoom()
	}
	return fmt.Errorf("a batch or a row unpacks to more than %d MiB, the limit for a file of its size: "+
		"write it again with smaller batches and cells, %s", b.most>>20, limit.RaiseUnpacked)
}

func (b *boundedAllocator) Allocate(size int) []byte { return b.Reallocate(size, nil) }

func (b *boundedAllocator) Reallocate(size int, old []byte) []byte {
	if size < 0 || int64(size) > limit.BestRatio*b.size {
		panic(fmt.Sprintf("a buffer of %d bytes", size))
	}
	b.used += int64(size - len(old))
	if b.tooLarge() {
		panic(b.hugeBatch())
	}
	limit.Sweep(int64(size))
	return b.Allocator.Reallocate(size, old)
}

func (b *boundedAllocator) tooLarge() bool { return b.used > b.most || b.used+b.last > limit.Room() }

func bytesAt(file storage.File, offset, n int64) ([]byte, error) {
	if offset < 0 || n < 0 || offset+n > file.Size() {
		return nil, errCut
	}
	data := make([]byte, n)
	_, err := io.ReadFull(io.NewSectionReader(file, offset, n), data)
	return data, err
}

// decode gives a file's schema, and a function that gives its batches and then io.EOF.
func decode(file storage.File) (_ *arrow.Schema, _ func() (arrow.Record, error), err error) {
	defer recoverDamage(&err)
	head, err := bytesAt(file, 0, min(file.Size(), 16))
	switch {
	case err != nil:
		return nil, nil, err
	case len(head) == 0:
		return nil, nil, errors.New("it is empty: look at the program that wrote it")
	case content.Binary(head) != "arrow":
		return nil, nil, content.Mislabelled("Arrow", file)
	}
	open := openStream
	allocator := &boundedAllocator{Allocator: column.Memory, size: file.Size()}
	allocator.most = limit.Unpacked(file.Size())
	allocator.repeats = limit.Repeated(file.Size())
	if bytes.HasPrefix(head, ipc.Magic) {
		open = openFile
	}
	reader, err := open(file, ipc.WithAllocator(allocator))
	if err != nil {
		return nil, nil, err
	}
	return plainSchema(reader.Schema()), func() (record arrow.Record, err error) {
		defer func() {
			if allocator.tooLarge() {
				err = allocator.hugeBatch()
			}
			allocator.used, allocator.last = 0, allocator.used
		}()
		defer recoverDamage(&err)
		if record, err = reader.Read(); err != nil {
			return nil, err
		} else if record == nil {
			return nil, errCut
		}
		record.Retain()
		for at, a := range record.Columns() {
			if int64(a.Len()) != record.NumRows() || !inBounds(a) {
				return nil, damaged(fmt.Sprintf("column %q points outside its data", record.ColumnName(at)))
			}
		}
		if err := allocator.checkSize(record); err != nil {
			return nil, err
		}
		return plainRecord(record)
	}, nil
}

type batches interface {
	Schema() *arrow.Schema
	Read() (arrow.Record, error)
}

func openFile(file storage.File, allocator ipc.Option) (batches, error) {
	const tailBytes = 10
	tail, err := bytesAt(file, file.Size()-tailBytes, tailBytes)
	if err != nil {
		return nil, err
	} else if !bytes.HasSuffix(tail, ipc.Magic) {
		return nil, errCut
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	footer, err := bytesAt(file, file.Size()-tailBytes-length, length)
	if err != nil {
		return nil, err
	}
	if err := checkSchema(arrowschema.FromFooter(footer)); err != nil {
		return nil, err
	}
	return ipc.NewFileReader(io.NewSectionReader(file, 0, file.Size()), allocator, ipc.WithEnsureNativeEndian(true))
}

func openStream(file storage.File, allocator ipc.Option) (batches, error) {
	head, err := bytesAt(file, 0, 8)
	if err != nil {
		return nil, err
	}
	message, err := bytesAt(file, 8, int64(binary.LittleEndian.Uint32(head[4:])))
	if err != nil {
		return nil, err
	}
	if err := checkSchema(arrowschema.FromMessage(message)); err != nil {
		return nil, err
	}
	source := content.Buffered(file)
	messages := strictEnd{ipc.NewMessageReader(source, allocator), source, file.Size()}
	return ipc.NewReaderFromMessageReader(messages, allocator, ipc.WithEnsureNativeEndian(true))
}

// checkSchema names the column whose type Arrow v17 does not know.
func checkSchema(root arrowschema.Field, err error) error {
	if err != nil {
		return damaged(err)
	} else if len(root.Children) > limit.Columns {
		return fmt.Errorf("it has more than %s: write it again with fewer", value.Count(limit.Columns, "column"))
	}
	for _, c := range root.Children {
		if name := unknownType(c); name != "" {
			return fmt.Errorf("column %q: the Arrow type %s cannot be read: convert the column where the table is made",
				c.Name, name)
		}
	}
	return nil
}

func unknownType(f arrowschema.Field) (name string) {
	const lastKind = 26
	if f.Kind == arrowschema.Decimal && f.Bits < 128 {
		return fmt.Sprintf("decimal%d", f.Bits)
	} else if f.Kind > lastKind {
		return fmt.Sprintf("number %d", f.Kind)
	}
	for i := 0; i < len(f.Children) && name == ""; i++ {
		name = unknownType(f.Children[i])
	}
	return name
}

// strictEnd requires a stream's end marker, and nothing after it. Arrow's reader takes a cut
// between two batches for the end.
type strictEnd struct {
	ipc.MessageReader
	source *bufio.Reader
	size   int64
}

func (c strictEnd) Message() (*ipc.Message, error) {
	// Arrow allocates the length that a message claims, and not through our allocator.
	head, _ := c.source.Peek(8)
	head = bytes.TrimPrefix(head, []byte("\xff\xff\xff\xff"))
	if len(head) >= 4 && int64(int32(binary.LittleEndian.Uint32(head))) > c.size {
		return nil, errCut
	}
	message, err := c.MessageReader.Message()
	switch {
	case err == io.EOF: //nolint:errorlint // the marker gives a bare one, and a cut a wrapped one
		_, err = c.source.ReadByte()
		if err == nil {
			return nil, errors.New("more follows the end of its table: give each table a file of its own")
		}
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errCut
	}
	return message, err
}
