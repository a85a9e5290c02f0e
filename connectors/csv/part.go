package csv

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/column"
	"github.com/cypherframe/cypherframe/internal/value"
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
	rows      int64
}

// rowReader gives the rows of a part that hold data, with a cell for each column.
type rowReader struct {
	*scanner
	part  *part
	nulls []string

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
	rows, err := newScanner(ctx, file, s.encoding, p.delimiter)
	if err == nil {
		err = p.toHeader(rows)
	}
	if err != nil {
		return nil, err
	}
	if p.header, err = parseHeader(rows.cells, rows.line, p.delimiter); err != nil {
		return nil, err
	}
	p.headerLine, p.rejects = rows.line, p.has(column.RejectRow)
	return &rowReader{scanner: rows, part: p, nulls: s.Null}, nil
}

// next moves to the next row, or gives io.EOF. A null is the zero cell.
func (r *rowReader) next() error {
	width := len(r.part.headings)
	for {
		if err := r.scanner.next(); err != nil {
			return err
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
	if len(r.cells) > width {
		if n := extent(r.cells); n > width {
			return errorAt(r.line, 0, "the row has %s, the last being %s, and the header names %s: put a cell that holds %q in quotes, name every column, or check --delimiter and --header-line",
				value.Count(n, "cell"), value.Brief(r.cells[n-1].text), value.Count(width, "column"), r.part.delimiter)
		}
		r.cells = r.cells[:width]
	}
	for i := range r.cells {
		c := &r.cells[i]
		r.unquoted = r.unquoted || !c.quoted
		if r.part.padded && !c.quoted {
			c.text = strings.TrimSpace(c.text)
		}
		if c.text == "" && r.part.quotesAll || len(r.nulls) > 0 && r.spellsNull(c.text) {
			*c = cell{}
		} else if r.part.headings[i].guarded {
			c.text = unguard(c.text)
		}
	}
	if missing := width - len(r.cells); missing > maxMissing {
		return errorAt(r.line, 0, "the row has only %s for %s: give it a cell for every column", value.Count(len(r.cells), "cell"), value.Count(width, "column"))
	} else if missing > 0 {
		r.short.add(lineCount{1, r.line})
		r.cells = append(r.cells, make([]cell, missing)...)
	}
	return nil
}

func (r *rowReader) spellsNull(text string) bool {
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

func (r *rowReader) warnings() []string {
	var warnings []string
	p := r.part
	if p.title != "" {
		warnings = append(warnings, fmt.Sprintf("%s is read as the header, and the text above it, from %s on, is skipped as a title: if that is wrong, name the header's line with --header-line",
			place{p.name, p.skip + 1}, p.title))
	}
	if r.short.n > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: the row has fewer cells than the header, and the missing ones are read as null (%s in all)",
			place{p.name, r.short.first}, value.Count(r.short.n, "such row")))
	}
	if r.skipped.n > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: the row is empty, and is skipped (%s in all)",
			place{p.name, r.skipped.first}, value.Count(r.skipped.n, "such row")))
	}
	return warnings
}
