package parquet_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// tester is what testing.T and rapid.T share.
type tester interface {
	testenv.T
	Context() context.Context
}

func fromRows(t tester, names []string, rows ...[]any) *frame.Frame {
	t.Helper()
	f, err := frame.FromRows(names, rows)
	testenv.OK(t, err)
	return f
}

func fromRecord(t tester, record arrow.Record) *frame.Frame {
	t.Helper()
	f, err := frame.FromTable(array.NewTableFromRecords(record.Schema(), []arrow.Record{record}))
	testenv.OK(t, err)
	return f
}

func fromJSON(t tester, kind arrow.DataType, text string) arrow.Array {
	t.Helper()
	a, _, err := array.FromJSON(column.Memory, kind, strings.NewReader(text), array.WithUseNumber())
	testenv.OK(t, err)
	return a
}

// fromArray makes a frame whose one column is named v.
func fromArray(t tester, a arrow.Array) *frame.Frame {
	t.Helper()
	s := arrow.NewSchema([]arrow.Field{{Name: "v", Type: a.DataType(), Nullable: true}}, nil)
	return fromRecord(t, array.NewRecord(s, []arrow.Array{a}, int64(a.Len())))
}

func save(t tester, name string, f *frame.Frame) string {
	t.Helper()
	testenv.OK(t, parquet.Write(t.Context(), name, f.Stream(), parquet.WriteOptions{}))
	return name
}

func collect(t tester, name string, opts parquet.ReadOptions) (*frame.Frame, error) {
	t.Helper()
	rows, err := parquet.Open(t.Context(), name, opts)
	if err != nil {
		return nil, err
	}
	f, err := rows.Collect()
	if err == nil && int64(f.Len()) != rows.Rows() {
		t.Fatalf("%s announced %d rows, and gave %d", name, rows.Rows(), f.Len())
	}
	return f, err
}

func load(t tester, name string) *frame.Frame {
	t.Helper()
	f, err := collect(t, name, parquet.ReadOptions{})
	testenv.OK(t, err)
	return f
}

func roundTrip(t *testing.T, f *frame.Frame) *frame.Frame {
	t.Helper()
	return load(t, save(t, filepath.Join(t.TempDir(), "table.parquet"), f))
}

func wantValues(t tester, f *frame.Frame, name string, want ...any) {
	t.Helper()
	got, err := f.Values(name)
	testenv.OK(t, err)
	if len(got) != len(want) {
		t.Fatalf("column %q has %d rows, want %d", name, len(got), len(want))
	}
	for i := range got {
		if !value.Same(got[i], want[i]) {
			t.Fatalf("row %d of %q is %#v, want %#v", i+1, name, got[i], want[i])
		}
	}
}

func wantColumns(t tester, f *frame.Frame, want ...string) {
	t.Helper()
	testenv.Equal(t, fmt.Sprintf("%q", column.Names(f.ArrowSchema())), fmt.Sprintf("%q", want))
}

// sameValues compares what two frames are to Neo4j.
func sameValues(t tester, got, want *frame.Frame) {
	t.Helper()
	wantColumns(t, got, column.Names(want.ArrowSchema())...)
	if got.Len() != want.Len() {
		t.Fatalf("got %d rows, want %d", got.Len(), want.Len())
	}
	for i, c := range want.Columns() {
		if kind := got.Columns()[i].Type; kind.String() != c.Type.String() {
			t.Fatalf("column %q is %s, want %s", c.Name, kind, c.Type)
		}
		values, err := want.Values(c.Name)
		testenv.OK(t, err)
		wantValues(t, got, c.Name, values...)
	}
}

// sameFrame also compares the Arrow types and all metadata.
func sameFrame(t tester, got, want *frame.Frame) {
	t.Helper()
	a := got.ArrowSchema()
	b := want.ArrowSchema()
	if !a.Equal(b) || !a.Metadata().Equal(b.Metadata()) {
		t.Fatalf("got %v\nwant %v", a, b)
	}
	sameValues(t, got, want)
}

func contents(t tester, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	testenv.OK(t, err)
	return data
}

// memory is a file system that counts its open files, and whose disk can be full.
type memory struct {
	storage.FileSystem
	files map[string][]byte
	open  int
	full  error
}

func holding(name string, data []byte) *memory { return &memory{files: map[string][]byte{name: data}} }

func (m *memory) List(_ context.Context, name string) ([]string, error) { return []string{name}, nil }

func (m *memory) Open(_ context.Context, name string) (storage.File, error) {
	data, found := m.files[name]
	if !found {
		return nil, fs.ErrNotExist
	}
	m.open++
	return memoryFile{bytes.NewReader(data), m}, nil
}

func (m *memory) Create(_ context.Context, name string) (storage.Writer, error) {
	return &memoryWriter{in: m, name: name}, nil
}

type memoryFile struct {
	*bytes.Reader
	in *memory
}

func (f memoryFile) Close() error {
	f.in.open--
	return nil
}

type memoryWriter struct {
	in   *memory
	name string
	data []byte
}

func (w *memoryWriter) Write(p []byte) (int, error) {
	if w.in.full != nil {
		return 0, w.in.full
	}
	w.data = append(w.data, p...)
	return len(p), nil
}

func (w *memoryWriter) Commit() error {
	w.in.files = map[string][]byte{w.name: w.data}
	return nil
}

func (w *memoryWriter) Abort() error { return nil }
