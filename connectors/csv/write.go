package csv

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/schema"
)

const spoolBytes = 16 << 20

// Write saves the rows so that Open restores their values and types, and closes
// the stream. A name that ends in .tsv gets tabs, and one that ends in .gz or the like is
// compressed. A column's name gets a :type only where inference would not do.
func Write(ctx context.Context, name string, rows *frame.Stream, opts WriteOptions) (err error) {
	if err := rows.Err(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	if err := checkMarks(opts.Delimiter, opts.Decimal); err != nil {
		return err
	}
	if opts.Verbatim && opts.Spreadsheet {
		return fmt.Errorf("%s and %s contradict each other: give one", diag.Verbatim, diag.Spreadsheet)
	}
	opts.Storage, name = fileio.Locate(opts.Storage, name)
	opts.Delimiter = cmp.Or(opts.Delimiter, usualDelimiter(name, opts.Decimal))
	w, err := newWriter(name, rows, opts)
	if err != nil {
		return err
	}
	// The header depends on every cell, and the target may be a pipe.
	body := spill.NewFile(opts.WorkDir, spoolBytes)
	w.lookalikes = spill.NewFile(opts.WorkDir, 1<<20)
	defer func() {
		err = errors.Join(err, body.Close(), w.lookalikes.Close())
		if err == nil && opts.Warn != nil {
			for _, warning := range w.warnings {
				opts.Warn(warning)
			}
		}
	}()
	return storage.WriteFile(ctx, opts.Storage, name, func(out io.Writer) error {
		err := rows.Each(func(f *frame.Frame) error { return w.writeRows(ctx, body, f.Records()[0]) })
		if err != nil {
			return err
		}
		spooled, err := body.All()
		if err != nil {
			return err
		}
		return content.WriteText(out, name, func(text io.Writer) error {
			if _, err := io.WriteString(text, w.header()); err != nil {
				return err
			}
			return w.copyBody(text, spooled)
		})
	})
}

type writer struct {
	WriteOptions
	name    string
	columns []columnWriter
	// rejects is set for a rejects file, which has to hold bad values.
	rejects  bool
	rows     int64
	nullRows bool
	// These tell where Open would doubt the file's shape, which a type in the header settles.
	top               []sampleRow // the names, and the first rows
	recurrences       *recurrences
	misleadsDetection bool

	lookalikes *spill.File
	warnings   []string
}

type columnWriter struct {
	// profile is what Open would see.
	profile
	// want is the type to restore.
	want schema.Type
	// marked is set for text that stands for the type, with invalid cells.
	marked bool
	// guarded is set once a cell has been kept from passing for a formula.
	guarded bool
}

func newWriter(name string, rows *frame.Stream, opts WriteOptions) (*writer, error) {
	w := &writer{WriteOptions: opts, name: value.Printable(name)}
	columns := rows.Columns()
	if len(columns) == 0 || len(columns) > maxColumns {
		return nil, fmt.Errorf("%s: the table has %s, and a CSV file takes 1 to %s: write Parquet instead", w.name,
			value.Count(len(columns), "column"), value.Count(maxColumns, ""))
	}
	w.columns = make([]columnWriter, len(columns))
	w.recurrences = newRecurrences(column.Names(rows.ArrowSchema()))
	w.top = []sampleRow{{}}
	for i, from := range columns {
		w.top[0].cells = append(w.top[0].cells, cell{text: from.Name})
		if !utf8.ValidString(from.Name) {
			return nil, fmt.Errorf("%s: the column name %q is not valid UTF-8: rename it", w.name, from.Name)
		}
		c := &w.columns[i]
		c.name = from.Name
		c.want = from.Type
		if t, ok := column.Declared(rows.ArrowSchema().Field(i)); ok && from.Type.Kind == schema.KindString {
			c.want = t
			c.marked = true
		} else if _, ok := parseSuffix(typeName(from.Type)); !ok {
			c.want = column.TextType // maps and nested lists are JSON text
		}
		w.rejects = w.rejects || from.Name == column.RejectRow
	}
	w.Spreadsheet = w.Spreadsheet || w.rejects
	for i := range w.columns {
		if c := &w.columns[i]; w.guards(c.name) {
			if err := w.noteGuard(c, c.name); err != nil {
				return nil, err
			}
		}
	}
	return w, nil
}

func (w *writer) writeRows(ctx context.Context, out *spill.File, record arrow.Record) error {
	getters := column.Getters(record)
	var line []byte
	for row := range int(record.NumRows()) {
		if row%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		w.rows++
		line = line[:0]
		null := true
		var sample []cell
		if len(w.top) < classifiedRows && out.Size() <= sampleBytes {
			sample = make([]cell, len(getters))
		}
		for i, get := range getters {
			if i > 0 {
				line = utf8.AppendRune(line, w.Delimiter)
			}
			v := get(row)
			if v == nil {
				continue
			}
			if len(line)+value.LeastText(v) >= maxRowBytes {
				return w.longRow()
			}
			c := &w.columns[i]
			if !w.rejects && !value.ValidText(v) {
				return fmt.Errorf("%s: row %d, column %q: %s is not valid UTF-8: correct it, or write Parquet instead",
					w.name, w.rows, c.name, value.Brief(v))
			}
			text := w.spell(c, v)
			c.add(text, place{})
			w.noteMisleading(text)
			if sample != nil {
				sample[i].text = strings.Clone(text)
			}
			// With one column, no header shows the delimiter, and a cell must not suggest one.
			quote := needsQuotes(text, w.Delimiter) || len(getters) == 1 && strings.ContainsAny(text, delimiters)
			var err error
			if w.guards(text) {
				err = w.noteGuard(c, text)
				text = guardMark + text
			} else if unguard(text) != text {
				at := lookalike{Offset: out.Size() + int64(len(line)), Column: int64(i)}
				if quote {
					at.Offset++
				}
				err = binary.Write(w.lookalikes, binary.BigEndian, at)
			}
			if err != nil {
				return err
			}
			line = appendCell(line, text, quote || w.Delimiter == '\'' && strings.HasPrefix(text, guardMark))
			null = false
		}
		if extent(sample) > 0 {
			w.top = append(w.top, sampleRow{cells: sample})
		}
		w.nullRows = w.nullRows || null
		if len(line) >= maxRowBytes {
			return w.longRow()
		}
		if len(line) == 0 && w.PlainHeadings {
			line = append(line, `""`...) // most readers skip an empty line
		}
		line = append(line, '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) longRow() error {
	return fmt.Errorf("%s: row %d is longer than the limit of %d MiB: write Parquet instead", w.name, w.rows,
		maxRowBytes>>20)
}

// noteMisleading notes a cell that Open could take for a sign of another shape.
func (w *writer) noteMisleading(text string) {
	w.recurrences.add(text, place{})
	switch {
	case w.misleadsDetection:
	case len(w.columns) == 1:
		first, _, several := strings.Cut(text, " ")
		w.misleadsDetection = several && isNumber(first) && strings.Contains(w.columns[0].name, " ")
	case w.Delimiter == '\t':
		w.misleadsDetection = strings.Contains(text, "\t") && strings.ContainsAny(text, "\r\n")
	}
}

func (w *writer) spell(c *columnWriter, v any) string {
	text := value.Text(v)
	if w.Decimal != ',' || c.want.Kind != schema.KindFloat {
		return text
	}
	if _, valid := value.Parse(text, schema.KindFloat); !valid {
		return text
	}
	text = strings.Replace(text, ".", ",", 1)
	if _, form := readNumber(text, decimalPoint); form == wholeNumber {
		text += "0" // 1,2340 cannot be taken for thousands
	}
	return text
}

func appendCell(line []byte, text string, quote bool) []byte {
	if !quote {
		return append(line, text...)
	}
	line = append(append(line, '"'), strings.ReplaceAll(text, `"`, `""`)...)
	return append(line, '"')
}

// needsType tells whether Open would get the column's name or type wrong, or warn, without a :type.
func (w *writer) needsType(c *columnWriter) bool {
	bare := heading{name: c.name}
	switch {
	case !bare.named() || parseHeading(cell{text: c.name}) != bare || kindOf(c.name) != 0:
		return true
	case c == &w.columns[0] && (w.misleadsDetection || w.recurrences.many() || startsWithCodes(w.top[0], w.top[1:])):
		return true
	case len(w.columns) == 1 && (bare.comment() || c.blanks):
		return true
	case w.rejects && !column.Reserved(c.name): // a correction must not change a column's type
		return c.want.Kind != schema.KindNull
	}
	if c.want.Kind == schema.KindString && c.proof() != 0 { // the text would sway the reading of other columns
		return true
	}
	v := c.infer(evidence{commas: w.Delimiter == ','})
	return c.marked || v.as.Kind != c.want.Kind || len(v.warnings) > 0
}

func (w *writer) header() string {
	var line []byte
	if w.rejects {
		line = []byte("\uFEFF") // overrides the Encoding of the input, when the file is loaded with the same options
	}
	for i := range w.columns {
		if i > 0 {
			line = utf8.AppendRune(line, w.Delimiter)
		}
		c := &w.columns[i]
		h := heading{name: c.name, guarded: c.guarded}
		if w.PlainHeadings {
			line = appendCell(line, c.name, h.needsQuotes(w.Delimiter))
			continue
		}
		if h.guarded || w.nullRows || w.needsType(c) {
			h.suffix = typeName(c.want)
		}
		line = appendCell(line, h.String(), w.nullRows || h.needsQuotes(w.Delimiter))
	}
	return string(line) + "\n"
}
