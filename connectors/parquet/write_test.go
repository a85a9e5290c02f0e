package parquet_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// repeat streams a record until before, which is told how many have gone, gives an error.
func repeat(t tester, record arrow.Record, before func(n int) error) *frame.Stream {
	t.Helper()
	n := -1
	rows, err := frame.NewStream(frame.Producer{Schema: record.Schema(), Next: func() (arrow.Record, error) {
		n++
		return record, before(n)
	}})
	testenv.OK(t, err)
	return rows
}

func times(count int) func(int) error {
	return func(n int) error {
		if n == count {
			return io.EOF
		}
		return nil
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	old := fromRows(t, []string{"id"}, []any{1})
	lost := errors.New("the connection is lost")
	for _, cause := range []error{lost, context.Canceled} {
		ctx, cancel := context.WithCancel(t.Context())
		name := save(t, filepath.Join(t.TempDir(), "table.parquet"), old)
		rows := repeat(t, everyType(t).Records()[0], func(n int) error {
			if n < 2 {
				return nil
			}
			sameFrame(t, load(t, name), old)
			cancel()
			if errors.Is(cause, lost) {
				return lost
			}
			return nil
		})
		if err := parquet.Write(ctx, name, rows, parquet.WriteOptions{RowGroupRows: 1}); !errors.Is(err, cause) {
			t.Errorf("got %v, want %v", err, cause)
		}
		cancel()
		sameFrame(t, load(t, name), old)
		if left, err := os.ReadDir(filepath.Dir(name)); err != nil || len(left) != 1 {
			t.Errorf("the folder holds %v (%v)", left, err)
		}
	}
}

func TestAFullDisk(t *testing.T) {
	for _, f := range []*frame.Frame{everyType(t), everyType(t).Head(0)} {
		files := &memory{full: errors.New("no space left")}
		if err := parquet.Write(t.Context(), "table", f.Stream(), parquet.WriteOptions{Storage: files}); !errors.Is(err,
			files.full) || len(files.files) > 0 {
			t.Errorf("got %v, and %d files", err, len(files.files))
		}
	}
}

func TestAFileCanReplaceItself(t *testing.T) {
	want := everyType(t)
	name := save(t, filepath.Join(t.TempDir(), "table.parquet"), want)
	rows, err := parquet.Open(t.Context(), name, parquet.ReadOptions{})
	testenv.OK(t, err)
	testenv.OK(t, parquet.Write(t.Context(), name, rows, parquet.WriteOptions{Compression: "snappy"}))
	sameFrame(t, load(t, name), want)
}

func TestRowGroupRows(t *testing.T) {
	files := &memory{}
	rows := repeat(t, fromRows(t, []string{"id"}, []any{1}, []any{2}).Records()[0], times(4))
	testenv.OK(t, parquet.Write(t.Context(), "table", rows, parquet.WriteOptions{Storage: files, RowGroupRows: 3}))
	f, err := collect(t, "table", parquet.ReadOptions{Storage: files})
	testenv.OK(t, err)
	var sizes []int64
	for _, record := range f.Records() {
		sizes = append(sizes, record.NumRows())
	}
	if !slices.Equal(sizes, []int64{3, 3, 2}) {
		t.Errorf("the row groups have %v rows", sizes)
	}
}

func TestWhatCannotBeWritten(t *testing.T) {
	plain := fromRows(t, []string{"id"}, []any{1})
	twin := arrow.Field{Name: "a", Type: arrow.PrimitiveTypes.Int8}
	seconds := fromJSON(t, arrow.PrimitiveTypes.Int64, `["9223372036854775807"]`).Data()
	far := array.MakeFromData(array.NewData(arrow.FixedWidthTypes.Timestamp_s, 1, seconds.Buffers(), nil, 0, 0))
	for _, c := range []struct {
		rows *frame.Stream
		opts parquet.WriteOptions
		want string
	}{
		{nil, parquet.WriteOptions{}, "the stream is nil"},
		{plain.Stream(), parquet.WriteOptions{Compression: "lzo"}, "use zstd, snappy, gzip or none"},
		{plain.Stream(), parquet.WriteOptions{RowGroupRows: -1}, "RowGroupRows is -1"},
		{
			fromArray(t, fromJSON(t, arrow.StructOf(twin, twin), "[null]")).Stream(), parquet.WriteOptions{},
			`two fields are named "a"`,
		},
		{
			fromArray(t, far).Stream(), parquet.WriteOptions{},
			`column "v": a value of type timestamp[s, tz=UTC] is beyond`,
		},
	} {
		files := &memory{}
		c.opts.Storage = files
		testenv.Fails(t, parquet.Write(t.Context(), "table", c.rows, c.opts), "write table", c.want)
		if len(files.files) > 0 {
			t.Errorf("%s: a file was made", c.want)
		}
		if c.rows != nil {
			_, err := c.rows.Next()
			testenv.Fails(t, err, "the stream is closed")
		}
	}
}
