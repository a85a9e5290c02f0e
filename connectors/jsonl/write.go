package jsonl

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/schema"
)

// WriteOptions are the options of Write.
type WriteOptions struct {
	// Storage holds the file. Nil is this machine's file system.
	Storage storage.FileSystem
	// Exact adds a key <exact.NAME> beside each value that JSON has no type for, such
	// as a date, from which Open restores it. A rejects file always has these.
	Exact bool
	// Warn, if set, is told of each column that has lost a type for want of Exact.
	Warn func(warning string)
}

// Write saves an object for each row, and closes the stream. What JSON has no type for, NaN
// included, is a string. A name that ends in .gz is compressed. The file appears only once it is whole.
func Write(ctx context.Context, name string, rows *frame.Stream, opts WriteOptions) error {
	if err := rows.Err(); err != nil {
		return err
	}
	files, name := fileio.Locate(opts.Storage, name)
	w := &writer{WriteOptions: opts, name: value.Printable(name), warned: map[string]bool{}}
	w.Exact = w.Exact || rows.ArrowSchema().HasField(column.RejectRow)
	err := storage.WriteFile(ctx, files, name, func(file io.Writer) error {
		return content.WriteText(file, name, func(text io.Writer) error {
			out := bufio.NewWriterSize(text, 64<<10)
			err := rows.Each(func(f *frame.Frame) error { return w.write(ctx, out, f.Records()[0]) })
			if err != nil {
				return err
			}
			return out.Flush()
		})
	})
	return errors.Join(err, rows.Close())
}

type writer struct {
	WriteOptions
	name   string
	rows   int64
	warned map[string]bool
}

// source is a column of one record.
type source struct {
	name string
	get  column.Getter
	// hasCompanion is set where the column's own type would not restore some cells.
	hasCompanion bool
}

func sourcesOf(record arrow.Record) (sources []source) {
	for at, field := range record.Schema().Fields() {
		if column.IsCompanion(field.Name) {
			continue
		}
		get := column.Exact(record, at)
		s := source{name: field.Name, get: get, hasCompanion: record.Schema().HasField(column.Companion(field.Name))}
		if t, ok := column.Declared(field); ok {
			s.get = func(row int) any { // only the invalid cells stay text
				if v, err := value.Cast(get(row), t); err == nil {
					return v
				}
				return get(row)
			}
		}
		sources = append(sources, s)
	}
	return sources
}

func (w *writer) write(ctx context.Context, out io.Writer, record arrow.Record) (err error) {
	sources := sourcesOf(record)
	var line []byte
	for row := range int(record.NumRows()) {
		w.rows++
		if row%1024 == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		line = append(line[:0], '{')
		for _, s := range sources {
			v := s.get(row)
			if len(line)+value.LeastText(v) >= maxRowBytes {
				return w.longRow()
			}
			if line, err = w.appendCell(line, s, v); err != nil {
				return fmt.Errorf("%s: row %d, column %q: the text is not valid UTF-8: correct it, "+
					"or write Parquet instead", w.name, w.rows, s.name)
			}
		}
		if len(line) >= maxRowBytes {
			return w.longRow()
		}
		if _, err := out.Write(append(line, '}', '\n')); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) longRow() error {
	return fmt.Errorf("%s: row %d is longer than the limit of %d MiB: write Parquet instead", w.name, w.rows,
		maxRowBytes>>20)
}

func (w *writer) appendCell(line []byte, s source, v any) ([]byte, error) {
	line, err := appendEntry(line, s.name, v)
	foreign := has(v, func(v any) bool { return !native(v) })
	switch {
	case err != nil:
		return nil, err
	// Open would make a float of an integer among floats.
	case foreign && w.Exact, s.hasCompanion && (foreign || has(v, isInteger)):
		return appendEntry(line, column.Companion(s.name), value.Tagged(v))
	case foreign && w.Warn != nil && !w.warned[s.name]:
		w.warned[s.name] = true
		w.Warn(fmt.Sprintf("column %q has values that JSON has no type for, such as %s, which read back as strings: "+
			"%s keeps their types", s.name, value.Brief(v), diag.WriteExact))
	}
	return line, nil
}

func isInteger(v any) bool { return value.KindOf(v) == schema.KindInteger }

func native(v any) bool {
	switch v := v.(type) {
	case nil, bool, int64, string:
		return true
	case float64:
		return value.Finite(v)
	}
	return false
}

// has tells whether a value, or one at any depth in it, passes a test.
func has(v any, test func(any) bool) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return has(item, test) })
	case map[string]any:
		return has(slices.Collect(maps.Values(v)), test)
	}
	return test(v)
}

func appendEntry(out []byte, key string, v any) ([]byte, error) {
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	out, err := jsontext.AppendQuote(out, key)
	if err != nil {
		return nil, err
	}
	return appendValue(append(out, ':'), v)
}

// appendValue leaves out the null entries of a map, as Neo4j and Arrow do not tell them from missing ones.
func appendValue(out []byte, v any) (_ []byte, err error) {
	switch v := v.(type) {
	case []any:
		out = append(out, '[')
		for i := 0; i < len(v) && err == nil; i++ {
			if i > 0 {
				out = append(out, ',')
			}
			out, err = appendValue(out, v[i])
		}
		return append(out, ']'), err
	case map[string]any:
		out = append(out, '{')
		for _, key := range lists.SortedKeys(v) {
			if v[key] != nil && err == nil {
				out, err = appendEntry(out, key, v[key])
			}
		}
		return append(out, '}'), err
	}
	if native(v) && value.KindOf(v) != schema.KindString {
		return append(out, value.Text(v)...), nil
	}
	return jsontext.AppendQuote(out, value.Text(v))
}
