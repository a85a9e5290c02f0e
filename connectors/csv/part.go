package csv

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// maxMissing bounds the nulls that fill up a short row, and so the work for each byte of a file.
const maxMissing = 1000

// part is one file of a table, and what the first pass learned of it.
type part struct {
	name string
	size int64
	layout
	header
	headerLine int
	rejects    bool
	// quotesAll is set where every cell is in quotes, so that "" is the only way to write null.
	quotesAll bool
	// nullWord is set where NULL stands for null.
	nullWord bool
	rows     int64
}

// rowReader gives the rows of a part that hold data, with a cell for each column.
type rowReader struct {
	*scanner
	part  *part
	nulls []string
	// keepsLong is set where a row with too many cells is given as nulls, with its text in surplus.
	keepsLong bool
	surplus   string
	// pending is set while the scanner is on a first row that is data.
	pending bool

	// onlyQuotes is set where the row holds nothing but "", which makes it an empty row if the part quotes all.
	onlyQuotes bool
	unquoted   bool // a cell had no quotes
	short      lineCount
	skipped    lineCount // empty rows that may have been meant as nulls
	gap        lineCount // those since the last row, which count only if another follows
}

// lineCount counts rows, and keeps the line of the first.
type lineCount struct{ n, first int }

func (c *lineCount) add(other lineCount) {
	if c.n == 0 {
		c.first = other.first
	}
	c.n += other.n
}

// openRows reads the header into the part. It gives io.EOF if there is none.
func (p *part) openRows(ctx context.Context, file storage.File, s *settings) (*rowReader, error) {
	rows, err := newScanner(ctx, file, s.encoding, p.layout)
	if err == nil {
		err = p.toHeader(rows)
	}
	if err != nil {
		return nil, err
	}
	if rows.grid != nil {
		p.header, err = gridHeader(rows, p.layout)
	} else {
		p.header, err = parseHeader(rows.cells, rows.line, p.layout)
	}
	if err != nil {
		return nil, err
	}
	p.headerLine = rows.line
	p.rejects = slices.Contains(p.columnNames(), column.RejectRow)
	return &rowReader{scanner: rows, part: p, nulls: s.Null, keepsLong: s.KeepInvalid, pending: p.headless}, nil
}

// next moves to the next row, or gives io.EOF. A null is the zero cell.
func (r *rowReader) next() error {
	width := len(r.part.headings)
	for {
		if r.pending {
			r.pending = false
		} else if err := r.scanner.next(); err != nil {
			return err
		} else if r.grid != nil && r.grid.gap > 0 {
			r.gap.add(lineCount{r.grid.gap, r.line - r.grid.gap})
		}
		if !r.empty() || r.part.literal && len(r.cells) == width && !r.cells[0].quoted {
			break
		}
		if len(r.cells) == width {
			r.gap.add(lineCount{1, r.line})
		}
	}
	r.skipped.add(r.gap)
	r.gap = lineCount{}
	r.surplus = ""
	if r.lines > r.line && r.quoteSpansRows() {
		return errorAt(r.line, 0,
			"a quote opens here and closes on line %d, but the lines look like rows of their own: "+
				"if they are, add %s; if they are one row, add %s", r.lines, diag.Quotes.Set(noQuotes),
			diag.Quotes.Set(doubledQuotes))
	}
	if len(r.cells) > width {
		if err := r.cut(width); err != nil {
			return err
		}
	}
	for i := range r.cells {
		c := &r.cells[i]
		r.unquoted = r.unquoted || !c.quoted
		if r.part.padded && !c.quoted {
			c.text = strings.TrimSpace(c.text)
		}
		if c.text == "" && r.part.quotesAll || len(r.nulls) > 0 && r.isNamedNull(c.text) || r.part.isDumpNull(c) {
			*c = cell{}
		} else if r.part.headings[i].guarded {
			c.text = unguard(c.text)
		}
	}
	if missing := width - len(r.cells); missing > maxMissing {
		return errorAt(r.line, 0, "the row has only %s for %s: give it a cell for every column",
			value.Count(len(r.cells), "cell"), value.Count(width, "column"))
	} else if missing > 0 {
		r.short.add(lineCount{1, r.line})
		r.cells = append(r.cells, make([]cell, missing)...)
	}
	return nil
}

// cut deals with a row that goes on past the last column.
func (r *rowReader) cut(width int) error {
	n := extent(r.cells)
	cells := r.cells
	r.cells = cells[:width]
	switch {
	case n <= width:
		return nil
	case r.keepsLong && !r.part.numeric: // no cell can be trusted to be in its column
		r.surplus = r.raw
		if r.grid != nil {
			r.surplus = rowText(cells[:n])
		}
		clear(r.cells)
		return nil
	}
	hint := fmt.Sprintf("put a cell that holds %q in quotes, name every column, or check %s and %s", r.delimiter,
		diag.Delimiter, diag.HeaderLine)
	switch {
	case r.grid != nil:
		hint = fmt.Sprintf("name every column, or name the header's row with %s, which also reads columns with no name",
			diag.HeaderLine)
	case r.delimiter == " " && !r.spaceRuns:
		hint += fmt.Sprintf("; %s takes a run of them for one", diag.Separator.Set(value.Spaces))
	case r.otherQuotes == backslashQuotes:
		hint += r.suspectQuoting(r.raw)
	}
	return errorAt(r.line, 0, "the row has %s, the last being %s, and the table has %s: %s",
		value.Count(n, "cell"), value.Brief(cells[n-1].text), value.Count(width, "column"), hint)
}

func (p *part) isDumpNull(c *cell) bool {
	return (c.text == nullEscape || p.nullWord && c.text == nullWord) && !c.quoted && !p.writtenByUs
}

func (r *rowReader) isNamedNull(text string) bool {
	trimmed := strings.TrimSpace(text)
	return slices.Contains(r.nulls, text) || trimmed != "" && slices.Contains(r.nulls, trimmed)
}

func (r *rowReader) empty() bool {
	r.onlyQuotes = false
	quoted := false
	for _, c := range r.cells {
		if c.text != "" && (c.quoted || !blank(c)) {
			return false
		}
		quoted = quoted || c.quoted
	}
	r.onlyQuotes = quoted
	return !quoted || r.part.quotesAll
}

func (r *rowReader) warnings() (warnings []string) {
	p := r.part
	warn := func(line int, format string, args ...any) {
		warnings = append(warnings, place{p.name, line}.String()+fmt.Sprintf(format, args...))
	}
	for _, note := range p.renamed {
		warn(p.headerLine, ": %s", note)
	}
	switch p.firstRow {
	case valuesRow:
		warn(p.headerLine, " is read as data, and the columns are called column1, column2 and so on: "+
			"name them with %s", diag.Names)
	case yearsRow:
		warn(p.headerLine, " is read as a header of years: %s", headerHint(p.headerLine))
	}
	if p.title != "" && p.headless {
		warn(p.headerLine, " is the first row, and the text above it, such as %s, is skipped as a comment", p.title)
	} else if p.title != "" {
		warn(p.skip+1, " is read as the header, and the text above it, from %s on, is skipped as a title: "+
			"if that is wrong, name the header's line with %s", p.title, diag.HeaderLine)
	}
	if r.short.n > 0 {
		warn(r.short.first, ": the row has fewer cells than the header, and the missing ones are read as null "+
			"(%s in all)", value.Count(r.short.n, "such row"))
	}
	if r.skipped.n > 0 {
		warn(r.skipped.first, ": the row is empty, and is skipped (%s in all)", value.Count(r.skipped.n, "such row"))
	}
	return warnings
}
