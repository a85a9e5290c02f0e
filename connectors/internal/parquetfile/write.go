package parquetfile

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/fileio"
)

const (
	// createdBy has the form that Java readers must parse before they trust the statistics of strings.
	createdBy = "cypherframe version 0.0.0"

	defaultGroupRows = 1 << 20
	// groupBytes bounds a row group before compression. It is all that a writer holds.
	groupBytes = 32 << 20
	// The size of a row group is checked after each step.
	stepRows, stepBytes = 1 << 14, 4 << 20
)

// WriteOptions is parquet.WriteOptions.
type WriteOptions struct {
	Storage      storage.FileSystem
	Compression  string
	RowGroupRows int
	PartBytes    int64
}

// Write is parquet.Write.
func Write(ctx context.Context, name string, rows *frame.Stream, opts WriteOptions) error {
	files, name := fileio.Locate(opts.Storage, name)
	w, err := newWriter(name, rows, opts)
	switch {
	case err != nil:
		err = fmt.Errorf("write %s: %w", name, err)
	case opts.PartBytes > 0:
		err = w.writeParts(ctx, files)
	default:
		err = storage.WriteFile(ctx, files, name, func(out io.Writer) error { return w.write(ctx, out) })
	}
	return errors.Join(err, rows.Close())
}

type writer struct {
	name      string
	groupRows int
	partBytes int64
	source    *frame.Stream
	// pending holds the rows that have been read from the source, and not yet added.
	pending arrow.Record
	ended   bool

	footer format.FileMetaData
	chunks []*chunkWriter
	rows   int // in the current row group
	step   int // how many rows to add before the next look at its size

	out    *bufio.Writer // which keeps its first error for Flush
	offset int64
	// need is the most that a reader holds for any row group.
	need int64
}

func newWriter(name string, rows *frame.Stream, opts WriteOptions) (*writer, error) {
	codec, known := compressions[strings.ToLower(opts.Compression)]
	switch {
	case rows.Err() != nil:
		return nil, rows.Err()
	case !known:
		return nil, fmt.Errorf("unknown compression %q: use zstd, snappy, gzip or none", opts.Compression)
	case opts.RowGroupRows < 0:
		return nil, fmt.Errorf("RowGroupRows is %d: give a positive number, or 0 for the default", opts.RowGroupRows)
	case opts.PartBytes < 0:
		return nil, fmt.Errorf("PartBytes is %d: give a positive number, or 0 for one file", opts.PartBytes)
	}
	p, err := newPlan(rows.ArrowSchema())
	if err != nil {
		return nil, err
	}
	stored, err := encodeArrowSchema(p.schema)
	if err != nil {
		return nil, err
	}
	w := &writer{
		name: name, source: rows, partBytes: cmp.Or(opts.PartBytes, math.MaxInt64),
		groupRows: cmp.Or(opts.RowGroupRows, defaultGroupRows), step: 1,
	}
	w.footer = format.FileMetaData{
		Version:          2,
		Schema:           p.elements,
		KeyValueMetadata: []format.KeyValue{{Key: arrowSchemaKey, Value: stored}},
		CreatedBy:        createdBy,
	}
	// Other readers look for a table's metadata here, and not in its Arrow schema.
	metadata := p.schema.Metadata()
	for i, key := range metadata.Keys() {
		if key != arrowSchemaKey {
			w.footer.KeyValueMetadata = append(w.footer.KeyValueMetadata,
				format.KeyValue{Key: key, Value: metadata.Values()[i]})
		}
	}
	for _, l := range p.leaves {
		w.chunks = append(w.chunks, &chunkWriter{leaf: l, codec: codecs[codec]})
		w.footer.ColumnOrders = append(w.footer.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	return w, nil
}

// more tells whether rows are left, and makes some of them pending.
func (w *writer) more() (bool, error) {
	if w.pending == nil && !w.ended {
		f, err := w.source.Next()
		w.ended = err == io.EOF //nolint:errorlint // only a bare io.EOF is the end
		if err == nil {
			w.pending = f.Records()[0]
		} else if !w.ended {
			return false, err
		}
	}
	return !w.ended, nil
}

// write makes one file, of all the rows or of a part's share.
func (w *writer) write(ctx context.Context, out io.Writer) error {
	w.out = bufio.NewWriterSize(out, 64<<10)
	w.offset = 0
	w.footer.RowGroups = nil
	w.footer.NumRows = 0
	w.need = 0
	w.put([]byte(magic))
	more, err := w.more()
	for more && err == nil && !w.full() {
		err = w.add(ctx)
		if err == nil {
			more, err = w.more()
		}
	}
	if err == nil {
		err = w.endGroup()
	}
	if err != nil {
		return err
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
	if err != nil {
		return err
	}
	w.put(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	if most := limit.Unpacked(w.offset); w.need > most {
		return fmt.Errorf("write %s: a row unpacks to more than %d MiB, so the file could not be read again: "+
			"spread it over several rows, write it without compression, %s", w.name, most>>20, limit.RaiseUnpacked)
	}
	return w.out.Flush()
}

func (w *writer) put(data []byte) {
	_, _ = w.out.Write(data)
	w.offset += int64(len(data))
}

func (w *writer) full() bool { return w.offset >= w.partBytes && w.footer.NumRows > 0 }

// add takes the pending rows, or those that the file has room for.
func (w *writer) add(ctx context.Context) error {
	record := w.pending
	w.pending = nil
	shredders := make([]shredder, len(w.chunks))
	// One at a time: Arrow's arrays fill in some of their fields on first use.
	err := w.each(1, func(i int, c *chunkWriter) {
		shredders[i] = c.shredder(record.Column(c.leaf.route[0]), c.leaf.route[1:], levels{}.optional())
	})
	rows := int(record.NumRows())
	for from := 0; from < rows && err == nil; {
		if err := ctx.Err(); err != nil {
			return err
		} else if w.full() {
			w.pending = record.NewSlice(int64(from), int64(rows))
			break
		}
		n := min(w.step, rows-from, w.groupRows-w.rows)
		before := w.size()
		err = w.each(runtime.GOMAXPROCS(0), func(i int, _ *chunkWriter) { shredders[i](from, from+n, 0) })
		w.rows += n
		from += n
		// A record's own size is no guide: it may be a slice, or repeat the entries of a dictionary.
		size := w.size()
		w.step = min(2*w.step, stepRows, int(min(stepBytes, w.partBytes/16))/max((size-before)/n, 1)+1)
		if err == nil && (w.rows == w.groupRows || int64(size) >= min(groupBytes, w.partBytes/4+1)) {
			err = w.endGroup()
		}
	}
	return err
}

func (w *writer) size() (size int) {
	for _, c := range w.chunks {
		size += c.size()
	}
	return size
}

// each calls fn with every chunk, on several goroutines.
func (w *writer) each(workers int, fn func(int, *chunkWriter)) error {
	var group errgroup.Group
	group.SetLimit(workers)
	for i, c := range w.chunks {
		group.Go(func() error {
			func() {
				defer recoverAs(&c.err, "its Arrow array is malformed")
				fn(i, c)
			}()
			if c.err != nil {
				return fmt.Errorf("write %s: column %q: %w", w.name, c.leaf.path[0], c.err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (w *writer) endGroup() error {
	if w.rows == 0 {
		return nil
	}
	if err := w.each(runtime.GOMAXPROCS(0), func(_ int, c *chunkWriter) { c.finish() }); err != nil {
		return err
	}
	group := format.RowGroup{
		NumRows: int64(w.rows), FileOffset: w.offset, Ordinal: int16(min(len(w.footer.RowGroups), math.MaxInt16)),
	}
	var need int64
	for _, c := range w.chunks {
		need += c.need
		meta := c.metadata(w.offset)
		for _, page := range c.pages {
			w.put(page)
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
		*c = chunkWriter{leaf: c.leaf, codec: c.codec}
	}
	w.need = max(w.need, need)
	w.footer.RowGroups = append(w.footer.RowGroups, group)
	w.footer.NumRows += group.NumRows
	w.rows = 0
	return w.out.Flush()
}
