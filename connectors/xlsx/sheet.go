package xlsx

import (
	"cmp"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

const (
	maxMerges = 1_000_000
	// maxArea bounds the rows that hold something, times the columns between the outermost cells.
	maxArea = 250_000_000
	// uncomputed is the text of a formula that has no stored value, by which the option Null can name it.
	uncomputed = "="
)

// sheetReader turns a sheet's XML into a grid. It keeps the cells, since their merges come after them.
type sheetReader struct {
	grid
	book *book
	kept *spill.File

	row, column int
	filled      int // the rows that hold something
	lastKept    int
	bytes       int64
	rowBytes    int
	buffer      []byte

	failures, formulas cellCount
	computed           bool // a formula has another value than 0
}

// cellCount counts cells, and keeps the first.
type cellCount struct {
	n           int
	place, text string
}

func (r *sheetReader) note(into *cellCount, text string) {
	into.n++
	if into.n == 1 {
		into.place = r.place()
		into.text = text
	}
}

func (r *sheetReader) place() string {
	name, _ := excelize.CoordinatesToCellName(r.column, r.row) // both are within a sheet
	return name
}

var computeHint = "open the workbook in a spreadsheet program and save it, which computes them, " +
	"or read such cells as null with " + diag.Null.Set(uncomputed).String()

func (r *sheetReader) read(s sheet) error {
	err := r.book.eachElement(s.part, func(p *part, name string, attributes []xml.Attr) error {
		switch name {
		case "row":
			return r.startRow(attribute(attributes, "r"))
		case "c":
			return r.addCell(p, attributes)
		case "mergeCell":
			return r.addMerge(attribute(attributes, "ref"))
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case int64(r.filled)*int64(r.right-r.left+1) > maxArea:
		return pastLimit("the area that its cells span", value.Count(maxArea, "cell"))
	case r.formulas.n > 0 && !r.computed && r.book.Calculation.Pending && !r.nullsFormulas():
		// XlsxWriter, and so pandas, stores 0 for each, and asks for them to be computed on opening.
		return fmt.Errorf("cell %s and all other formulas have 0 in place of a value: %s", r.formulas.place,
			computeHint)
	}
	r.placeholders = !r.computed && r.book.Calculation.Pending
	slices.SortFunc(r.merges, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
	return nil
}

func (r *sheetReader) nullsFormulas() bool {
	return slices.Contains(r.book.opts.Table.Null, uncomputed)
}

func (r *sheetReader) startRow(number string) error {
	row := r.row + 1
	if number != "" {
		row, _ = strconv.Atoi(number) // 0 is refused
	}
	if row > excelize.TotalRows {
		return pastLimit("it", value.Count(excelize.TotalRows, "row"))
	} else if row <= r.row {
		return damaged("row %.20q comes after row %d", number, r.row)
	}
	r.row = row
	r.column = 0
	r.rowBytes = 0
	return nil
}

func (r *sheetReader) addCell(p *part, attributes []xml.Attr) error {
	column, row := r.column+1, r.row
	name := attribute(attributes, "r")
	if name != "" {
		column, row, _ = excelize.CellNameToCoordinates(name) // a bad one is refused below
	}
	if r.column == 0 && row > r.row && row <= excelize.TotalRows { // a row need not have its own number
		r.row = row
	}
	if row != r.row || row == 0 || column <= r.column || column > excelize.MaxColumns {
		return damaged("the cell %.20q is out of place in row %d", name, r.row)
	}
	r.column = column
	raw, err := p.cell(attributes)
	if err != nil {
		return err
	}
	cell, err := r.convert(raw)
	if err != nil {
		return fmt.Errorf("cell %s: %w", r.place(), err)
	}
	if cell == (content.Cell{}) {
		return nil
	}
	if raw.formula && raw.text == "0" {
		cell.Kind |= zeroFormula
	}
	return r.keep(cell)
}

func (r *sheetReader) convert(raw rawCell) (content.Cell, error) {
	if raw.formula {
		if raw.text == "" && (raw.kind != "str" || !raw.stored) && !r.nullsFormulas() {
			return content.Cell{}, errors.New("its formula has no stored value, as when a program writes formulas: " +
				computeHint)
		}
		r.note(&r.formulas, "")
		r.computed = r.computed || raw.text != "0" && raw.text != ""
	}
	if raw.text == "" && (raw.kind != "inlineStr" || raw.formula || !raw.stored) {
		return content.Cell{}, nil
	}
	switch raw.kind {
	case "s":
		text, err := r.book.sharedText(raw.text)
		return content.Cell{Text: text, Kind: content.TextCell}, err
	case "e":
		if !slices.Contains(r.book.opts.Table.Null, raw.text) {
			r.note(&r.failures, raw.text)
		}
	case "b":
		return content.Cell{Text: strconv.FormatBool(raw.text == "1" || strings.EqualFold(raw.text, "true"))}, nil
	case "d": // ISO 8601, in which a zone means nothing to Excel
		if strings.HasPrefix(raw.text, "P") {
			return content.Cell{Text: raw.text, Kind: content.DurationCell}, nil
		}
		return content.Cell{Text: strings.TrimSuffix(raw.text, "Z")}, nil
	case "", "n":
		return r.book.number(raw.text, raw.style)
	}
	return content.Cell{Text: raw.text, Kind: content.TextCell}, nil
}

func (r *sheetReader) keep(cell content.Cell) error {
	r.rowBytes += len(cell.Text)
	r.bytes += int64(len(cell.Text))
	if r.rowBytes > maxHeld {
		return pastLimit(fmt.Sprintf("row %d", r.row), fmt.Sprintf("%d MiB", maxHeld>>20))
	} else if r.bytes > maxUnpacked {
		return pastLimit("it", fmt.Sprintf("%d GiB of text", maxUnpacked>>30))
	}
	if r.lastKept != r.row {
		r.lastKept = r.row
		r.filled++
	}
	r.left, r.right = min(cmp.Or(r.left, r.column), r.column), max(r.right, r.column)
	r.buffer = r.buffer[:0]
	for _, n := range [...]int{r.row, r.column, int(cell.Kind), len(cell.Text)} {
		r.buffer = binary.AppendUvarint(r.buffer, uint64(n))
	}
	r.buffer = append(r.buffer, cell.Text...)
	_, err := r.kept.Write(r.buffer)
	return err
}

func (r *sheetReader) addMerge(area string) error {
	from, to, _ := strings.Cut(area, ":")
	left, top, err := excelize.CellNameToCoordinates(from)
	_, bottom, failed := excelize.CellNameToCoordinates(cmp.Or(to, from))
	switch {
	case err != nil || failed != nil:
		return damaged("the merged cells %.30q are no area", area)
	case len(r.merges) == maxMerges:
		return pastLimit("it", value.Count(maxMerges, "merged cell"))
	}
	r.merges = append(r.merges, merge{int32(left), int32(top), int32(bottom)})
	return nil
}

func (r *sheetReader) warnings() (warnings []string) {
	if f := r.failures; f.n > 0 {
		warnings = append(warnings, fmt.Sprintf("cell %s holds the error %s, which is read as text (%s in all): "+
			"correct it, or name it with %s", f.place, value.Brief(f.text), value.Count(f.n, "such cell"), diag.Null))
	}
	// A title is often merged across the top, and is told of as a title.
	if at := slices.IndexFunc(r.merges, func(m merge) bool { return m.bottom > 1 }); at >= 0 {
		place, _ := excelize.CoordinatesToCellName(int(r.merges[at].column), int(r.merges[at].top)) // as it was read
		warnings = append(warnings, fmt.Sprintf("a merged cell, such as %s, is read in its first column, "+
			"and in each row that it spans", place))
	}
	return warnings
}
