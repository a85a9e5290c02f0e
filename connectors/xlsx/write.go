package xlsx

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/xuri/excelize/v2"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/schema"
)

const (
	firstSheet       = "Sheet1"
	sheetPart        = "xl/worksheets/sheet1.xml"
	otherFormatsHint = "write Parquet or CSV instead"
)

// WriteOptions are the options of Write.
type WriteOptions struct {
	// Storage receives the file. Nil is the local file system.
	Storage storage.FileSystem
	// Sheet is the sheet's name. Empty is Sheet1.
	Sheet string
	// WorkDir holds the rows until all are seen. Empty is the system's temporary folder.
	WorkDir string
	// Warn, if set, is told what Open will not restore.
	Warn func(text string)
}

// Write saves the rows as a workbook of one sheet, and closes the stream. A column with a value that Excel would
// change is written as text, and no cell is a formula. A table past Excel's limits is refused.
func Write(ctx context.Context, name string, rows *frame.Stream, opts WriteOptions) (err error) {
	if err := rows.Err(); err != nil {
		return err
	}
	opts.Storage, name = fileio.Locate(opts.Storage, name)
	w := &writer{WriteOptions: opts, kept: spill.NewRecords(opts.WorkDir, inMemory)}
	defer func() { err = errors.Join(err, rows.Close(), w.kept.Close()) }()
	if err := content.CheckName(name, false); err != nil {
		return err
	}
	var empty *zip.Reader
	err = w.survey(ctx, rows)
	if err == nil {
		empty, err = w.emptyBook()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", value.Printable(name), err)
	}
	return storage.WriteFile(ctx, opts.Storage, name, func(out io.Writer) error { return w.fill(ctx, out, empty) })
}

type writer struct {
	WriteOptions
	columns  []columnWriter
	kept     *spill.Records
	rows     int
	nullRows int
	heading  int // its style
}

// each calls use with the values of every row.
func each(ctx context.Context, record arrow.Record, use func([]any) error) error {
	getters := column.Getters(record)
	values := make([]any, len(getters))
	for row := range int(record.NumRows()) {
		for i, get := range getters {
			values[i] = get(row)
		}
		if err := cmp.Or(ctx.Err(), use(values)); err != nil {
			return err
		}
	}
	return nil
}

// survey sees and keeps every row, since one value may make its whole column text.
func (w *writer) survey(ctx context.Context, rows *frame.Stream) error {
	columns := rows.Columns()
	if len(columns) == 0 || len(columns) > excelize.MaxColumns {
		return fmt.Errorf("the table has %s, and a sheet takes 1 to %s: %s",
			value.Count(len(columns), "column"), value.Count(excelize.MaxColumns, ""), otherFormatsHint)
	}
	for i, from := range columns {
		if err := checkText(from.Name); err != nil {
			return fmt.Errorf("the name of column %d: %w", i+1, err)
		}
		w.columns = append(w.columns, newColumnWriter(i, from, rows.ArrowSchema().Field(i)))
	}
	err := rows.Each(func(f *frame.Frame) error {
		record := f.Records()[0]
		if err := each(ctx, record, w.surveyRow); err != nil {
			return err
		}
		return w.kept.Add(record)
	})
	if err != nil || w.Warn == nil {
		return err
	}
	if names := column.Nested(columns); len(names) > 0 {
		w.Warn(fmt.Sprintf("a sheet holds %s as JSON text, which reads back as string: Parquet keeps the types",
			value.List(names)))
	}
	if w.nullRows > 0 {
		w.Warn(fmt.Sprintf("a row of only nulls is an empty row in a sheet, which readers skip (%s in all): "+
			"Parquet and CSV keep them", value.Count(w.nullRows, "such row")))
	}
	return nil
}

func (w *writer) surveyRow(values []any) error {
	w.rows++
	if w.rows >= excelize.TotalRows {
		return fmt.Errorf("the table has more than the %s that a sheet takes below its header: %s",
			value.Count(excelize.TotalRows-1, "row"), otherFormatsHint)
	}
	if !slices.ContainsFunc(values, func(v any) bool { return v != nil }) {
		w.nullRows++
	}
	for i, v := range values {
		if err := w.columns[i].observe(v); err != nil {
			return fmt.Errorf("row %d, column %q: %w", w.rows, w.columns[i].name, err)
		}
	}
	return nil
}

// emptyBook gives the workbook with all but its cells.
func (w *writer) emptyBook() (_ *zip.Reader, err error) {
	book := excelize.NewFile()
	name := cmp.Or(w.Sheet, firstSheet)
	defer func() { err = errors.Join(err, book.Close()) }()
	if err := book.SetSheetName(firstSheet, name); err != nil {
		return nil, fmt.Errorf("a sheet cannot be named %q: %w", name, err)
	}
	w.heading, err = book.NewStyle(&excelize.Style{NumFmt: 49, Font: &excelize.Font{Bold: true}})
	if err != nil {
		return nil, err
	}
	types := map[string]string{}
	rejects := slices.ContainsFunc(w.columns, func(c columnWriter) bool { return c.name == column.RejectRow })
	for i := range w.columns {
		c := &w.columns[i]
		if c.style, err = book.NewStyle(c.newStyle()); err != nil {
			return nil, err
		}
		// In a rejects file, a correction must not change a column's type.
		if c.needsType() || rejects {
			types[c.name] = c.declared.String()
		}
		if c.declared.Kind == schema.KindNull || i == 0 && types[c.name] == "" { // the first shows where the header is
			types[c.name] = "any"
		}
	}
	const wideEnough = 22 // for a date and a time, which Excel would otherwise show as ####
	last := w.columns[len(w.columns)-1].letters
	err = errors.Join(
		book.SetColWidth(name, "A", last, wideEnough),
		book.SetSheetDimension(name, "A1:"+last+strconv.Itoa(w.rows+1)),
		setTypes(book, types),
	)
	if err != nil {
		return nil, err
	}
	saved, err := book.WriteToBuffer()
	if err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(saved.Bytes()), int64(saved.Len()))
}

func setTypes(book *excelize.File, types map[string]string) error {
	text, err := json.Marshal(types)
	const longest = 127 // Excel cuts a property at 255 UTF-16 units
	n := 0
	for piece := range slices.Chunk([]rune(strings.ReplaceAll(string(text), " ", `\u0020`)), longest) {
		n++
		property := excelize.CustomProperty{Name: typesProperty + strconv.Itoa(n), Value: string(piece)}
		err = errors.Join(err, book.SetCustomProps(property))
	}
	return err
}

// fill copies the empty workbook, with the cells put in. excelize's own stream cannot serve: it rounds
// floats to 15 digits, replaces control characters, and packs the whole file in memory.
func (w *writer) fill(ctx context.Context, out io.Writer, empty *zip.Reader) error {
	archive := zip.NewWriter(out)
	for _, f := range empty.File {
		if f.Name == sheetPart {
			continue
		}
		if err := archive.Copy(f); err != nil {
			return err
		}
	}
	outline, err := fs.ReadFile(empty, sheetPart)
	if err != nil {
		return err
	}
	packed, err := archive.Create(sheetPart)
	if err != nil {
		return err
	}
	before, after, _ := strings.Cut(string(outline), "</sheetData>")
	text := bufio.NewWriterSize(packed, 64<<10) // which keeps its first failure for Flush
	_, _ = text.WriteString(before)
	if err := w.writeRows(ctx, text); err != nil {
		return err
	}
	_, _ = text.WriteString("</sheetData>" + after)
	if err := text.Flush(); err != nil {
		return err
	}
	return archive.Close()
}

func (w *writer) writeRows(ctx context.Context, out io.Writer) error {
	line := []byte(`<row r="1">`)
	row := 1
	for _, c := range w.columns {
		line = appendText(startCell(line, c.letters, row, w.heading), c.name)
	}
	_, err := out.Write(append(line, "</row>"...))
	if err != nil {
		return err
	}
	return spill.Drain(w.kept.Next, func(record arrow.Record) error {
		return each(ctx, record, func(values []any) error {
			row++
			line = fmt.Appendf(line[:0], `<row r="%d">`, row)
			for i, v := range values {
				line = w.columns[i].appendCell(line, row, v)
			}
			line = append(line, "</row>"...)
			_, err := out.Write(line)
			return err
		})
	})
}
