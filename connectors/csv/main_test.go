package csv_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// memory is a file system of names and their content.
type memory map[string]string

type memoryFile struct {
	*strings.Reader
	io.Closer
}

func (m memory) Open(_ context.Context, name string) (storage.File, error) {
	text, ok := m[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return memoryFile{strings.NewReader(text), io.NopCloser(nil)}, nil
}

func (memory) List(_ context.Context, name string) ([]string, error) {
	return strings.Split(name, "+"), nil
}

func (m memory) Create(_ context.Context, name string) (storage.Writer, error) {
	return &memoryWriter{files: m, name: name}, nil
}

func (memory) MakeFolder(context.Context, string) error { return nil }
func (m memory) Remove(_ context.Context, name string) error {
	delete(m, name)
	return nil
}

type memoryWriter struct {
	bytes.Buffer
	files memory
	name  string
}

func (w *memoryWriter) Commit() error {
	w.files[w.name] = w.String()
	return nil
}
func (*memoryWriter) Abort() error { return nil }

// tester is what tests and property tests have in common.
type tester interface {
	Helper()
	Fatalf(string, ...any)
	Context() context.Context
}

func read(t tester, text string, opts csv.ReadOptions) (*frame.Frame, error) {
	opts.Storage = memory{"t.csv": text}
	rows, err := csv.Open(t.Context(), "t.csv", opts)
	if err != nil {
		return nil, err
	}
	f, err := rows.Collect()
	if err != nil || rows.Rows() != int64(f.Len()) {
		t.Fatalf("Open promised %d rows, and the stream gave %d, %v", rows.Rows(), f.Len(), err)
	}
	return f, nil
}

func mustRead(t tester, text string, opts csv.ReadOptions) *frame.Frame {
	t.Helper()
	f, err := read(t, text, opts)
	if err != nil {
		t.Fatalf("%v, in %.1000q", err, text)
	}
	return f
}

func written(t tester, f *frame.Frame, opts csv.WriteOptions) string {
	t.Helper()
	files := memory{}
	opts.Storage = files
	testenv.OK(t, csv.Write(t.Context(), "t.csv", f.Stream(), opts))
	return files["t.csv"]
}

func table(t tester, names []string, rows ...[]any) *frame.Frame {
	t.Helper()
	f, err := frame.FromRows(names, rows)
	testenv.OK(t, err)
	return f
}

// dump spells a frame exactly, column by column: `a:integer 1 null | b:string "x" ""`.
func dump(f *frame.Frame) string {
	var columns []string
	for _, c := range f.Columns() {
		words := []string{c.Name + ":" + c.Type.String()}
		values, _ := f.Values(c.Name)
		for _, v := range values {
			if _, isText := v.(string); isText {
				words = append(words, fmt.Sprintf("%q", v))
			} else {
				words = append(words, value.Text(v))
			}
		}
		columns = append(columns, strings.Join(words, " "))
	}
	return strings.Join(columns, " | ")
}

// check compares a frame with its dump, and looks for a part of a warning. An empty one means that there are none.
func check(t tester, f *frame.Frame, want, warning string) {
	t.Helper()
	if got := dump(f); got != want {
		t.Fatalf("\n got %s\nwant %s\nwarnings %q", got, want, f.Warnings())
	}
	if got := strings.Join(f.Warnings(), "\n"); !strings.Contains(got, warning) || warning == "" && got != "" {
		t.Fatalf("warnings are %q, want %q", got, warning)
	}
}

func gzipped(text string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text)) // a Builder cannot fail
	_ = w.Close()
	return out.String()
}
