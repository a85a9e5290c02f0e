package folder

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// A frame ends at so many rows, or bytes. A cell takes about cellBytes even if it is null.
const (
	frameRows  = 32 << 10
	frameBytes = 8 << 20
	cellBytes  = 16
)

// csvReader is the reverse of writeCSV, and takes nothing else. csv.Scan cannot serve, since an export must always
// open again: it judges a file by its first bytes, and refuses rows that are far smaller than Neo4j's values.
type csvReader struct {
	in       *bufio.Reader
	schema   *arrow.Schema
	types    []schema.Type
	builders []*column.Builder
	line     []byte
	// read counts the rows, with the header.
	read int64
}

func (f *folder) openCSV(ctx context.Context, table stored) (*frame.Stream, error) {
	types, fields, err := restoreColumns(table.Columns)
	if err != nil {
		return nil, fmt.Errorf("%s, for %s: %w", f.path(manifestName), table.File, err)
	}
	file, err := f.files.Open(ctx, f.path(table.File))
	if err != nil {
		return nil, err
	}
	r := &csvReader{
		in:     bufio.NewReaderSize(io.NewSectionReader(file, 0, file.Size()), 1<<20),
		schema: fields, types: types, builders: value.MapList(types, column.NewBuilder),
	}
	next := func() (arrow.Record, error) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		record, err := r.next()
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s, row %d: %w", f.path(table.File), r.read-1, err)
		case record.NumRows() > 0:
			return record, nil
		case r.read != table.Rows+1:
			return nil, fmt.Errorf("%s does not have the %s that %s lists: export again", f.path(table.File),
				value.Count(table.Rows, "row"), manifestName)
		}
		return nil, io.EOF
	}
	return frame.NewStream(frame.Producer{Schema: fields, Rows: table.Rows, Next: next, Close: file.Close})
}

// next gives no rows at the end.
func (r *csvReader) next() (arrow.Record, error) {
	var rows int64
	for size := 0; rows < frameRows && size < frameBytes; size += len(r.line) + cellBytes*len(r.types) {
		if err := r.nextLine(); err != nil {
			return nil, err
		} else if len(r.line) == 0 {
			break
		}
		r.read++
		if r.read == 1 {
			continue
		}
		if err := r.addRow(string(r.line[:len(r.line)-1])); err != nil {
			return nil, err
		}
		rows++
	}
	return array.NewRecord(r.schema, value.MapList(r.builders, (*column.Builder).Array), rows), nil
}

var errShape = errors.New("it is not as an export writes it: export again")

// nextLine reads up to a line end outside quotes, or nothing at the end of the file.
func (r *csvReader) nextLine() error {
	r.line = r.line[:0]
	for quotes := 0; len(r.line) <= mostRow; {
		more, err := r.in.ReadSlice('\n')
		r.line = append(r.line, more...)
		quotes += bytes.Count(more, []byte{'"'})
		switch {
		case err == nil && quotes%2 == 0, errors.Is(err, io.EOF) && len(r.line) == 0:
			return nil
		case errors.Is(err, io.EOF):
			return errShape
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
	return errShape
}

func (r *csvReader) addRow(line string) error {
	for at, t := range r.types {
		var ok bool
		if line, ok = strings.CutPrefix(line, ","[:min(at, 1)]); !ok {
			return errShape
		}
		var v any
		if v, line = cutCell(line); v != nil {
			if v, ok = parseCell(v.(string), t); !ok {
				return fmt.Errorf("column %q: %w", r.schema.Field(at).Name, errShape)
			}
		}
		r.builders[at].Append(v)
	}
	if line != "" {
		return errShape
	}
	return nil
}

// cutCell gives the text of the first cell, or nil if that is empty and has no quotes.
func cutCell(line string) (text any, rest string) {
	if !strings.HasPrefix(line, `"`) {
		end := strings.IndexByte(line, ',')
		if end < 0 {
			end = len(line)
		}
		if end == 0 {
			return nil, line
		}
		return line[:end], line[end:]
	}
	end := 0
	for strings.HasPrefix(line[end:], `"`) { // a doubled quote closes, and opens again
		end += strings.IndexByte(line[end+1:], '"') + 2
	}
	return strings.ReplaceAll(line[1:max(end-1, 1)], `""`, `"`), line[end:]
}

func parseCell(text string, t schema.Type) (any, bool) {
	if t.Kind == schema.KindList || t.Kind == schema.KindMap {
		v, err := value.ParseJSON(text)
		if err != nil {
			return nil, false
		}
		return fromJSON(v, t)
	}
	if strings.HasPrefix(text, guardMark) && needsGuard(text) {
		text = text[len(guardMark):]
	}
	return value.Parse(text, t.Kind)
}

// fromJSON gives their types back to the values that JSON can hold only as text.
func fromJSON(v any, t schema.Type) (_ any, ok bool) {
	switch v := v.(type) {
	case nil:
		return nil, true
	case string:
		return value.Parse(v, t.Kind)
	case []any:
		ok = t.Kind == schema.KindList
		for i := 0; i < len(v) && ok; i++ {
			v[i], ok = fromJSON(v[i], *t.Elem)
		}
		return v, ok
	case map[string]any:
		ok = t.Kind == schema.KindMap
		for i := 0; i < len(t.Fields) && ok; i++ {
			field := t.Fields[i]
			v[field.Name], ok = fromJSON(v[field.Name], field.Type)
		}
		return v, ok
	}
	return v, value.KindOf(v) == t.Kind
}
