package csv

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/schema"
)

// This file has what differs for a sheet, whose cells come split and typed. Its rows count as lines.

// gridRows stands in for a scanner's text.
type gridRows struct {
	next  func() (int, []content.Cell, error)
	types map[string]string
	// skip is the number of rows to pass over, and gap the empty ones above the last.
	skip, gap int
}

func (s *scanner) nextInGrid() error {
	number, cells, err := s.grid.next()
	for err == nil && number <= s.grid.skip {
		number, cells, err = s.grid.next()
	}
	if err != nil {
		return err
	}
	s.grid.gap = number - s.lines - 1
	s.cells = s.cells[:0]
	s.line = number
	s.lines = number
	s.size = 0
	for _, from := range cells {
		c := cell{text: from.Text, kind: from.Kind}
		// People paste dumps into sheets, and clear a cell with a space. What we wrote is meant as it stands.
		mayBeNull := blank(c) || c.text == nullWord || c.text == nullEscape
		c.quoted = c.kind == content.TextCell && (len(s.grid.types) > 0 || !mayBeNull)
		s.cells = append(s.cells, c)
		s.size += len(c.text)
	}
	return s.ctx.Err()
}

// findInGrid finds the header of a sheet.
func (f *finder) findInGrid(grid content.Grid) (layout, error) {
	l := layout{delimiter: ",", quotes: doubledQuotes}
	rows, _, err := l.sample(f.ctx, f.file, f.settings)
	if err != nil {
		return l, err
	}
	if slices.ContainsFunc(rows[0].cells, func(c cell) bool { return c.text == column.RejectRow }) {
		f.HeaderLine = rows[0].line
		f.NoHeader = false
		f.names = nil
	}
	if _, writtenByUs := grid.Types()[rows[0].cells[0].text]; writtenByUs && f.HeaderLine == 0 && !f.headless() {
		f.HeaderLine = rows[0].line
	}
	l.skip = max(f.HeaderLine-1, 0)
	l.open = f.HeaderLine > 0
	c, err := f.try(l)
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s is %d, but the sheet has nothing from there on", diag.HeaderLine, f.HeaderLine)
	}
	if err != nil {
		return l, err
	}
	return f.decideHeader(c)
}

// gridHeader is parseHeader for a sheet, which has no style of quotes or spaces.
func gridHeader(rows *scanner, l layout) (header, error) {
	h, err := parseHeader(rows.cells, rows.line, l)
	h.padded = false
	h.overquoted = false
	h.literal = false
	h.writtenByUs = len(rows.grid.types) > 0
	if err != nil || l.headless || l.names != nil {
		return h, err
	}
	if l.open {
		h.headings = append(h.headings, make([]heading, len(rows.cells)-len(h.headings))...)
	}
	seen := map[string]bool{}
	for i, c := range rows.cells[:len(h.headings)] {
		t, declared := parseSuffix(rows.grid.types[c.text])
		if !declared || !c.quoted || seen[c.text] {
			continue
		}
		seen[c.text] = true
		h.headings[i] = heading{name: c.text}
		if t.Kind != schema.KindNull || c.text == "" {
			h.headings[i].suffix = typeName(t)
		}
	}
	return h, nil
}

// rowText spells a sheet's row as a line of CSV.
func rowText(cells []cell) string {
	return strings.Join(value.MapList(cells, func(c cell) string {
		return string(appendCell(nil, c.text, c.text != "" && needsQuotes(c.text, ',')))
	}), ",")
}

// typedCells counts the cells of a column that are text or durations by their own type, whatever they look like.
type typedCells struct {
	n, durations, integers int64
	first                  firstCell
}

func (p *profile) addCell(c cell, at place) {
	if c.kind == content.PlainCell || !p.undeclared() || blank(c) {
		p.add(c.text, at)
		return
	}
	p.cells++
	p.own.n++
	p.own.first.note(c.text, at)
	if c.kind == content.DurationCell {
		p.own.durations++
	} else if n, err := strconv.ParseInt(c.text, 10, 64); err == nil && strconv.FormatInt(n, 10) == c.text {
		p.own.integers++
	}
}

// integersAsText tells whether a column would be integer, if some of its numbers were not stored as text.
func (p *profile) integersAsText() bool {
	return p.own.n > 0 && p.own.integers+p.fits[decimalPoint] == p.cells && !p.forms[decimalPoint][fraction]
}

// planForTypedCells is the plan for a column that has such cells.
func (p *profile) planForTypedCells() columnPlan {
	if p.own.durations == p.cells {
		return columnPlan{as: schema.Type{Kind: schema.KindDuration}}
	}
	v := columnPlan{as: column.TextType}
	if p.own.n-p.own.durations < p.cells {
		v = p.staysText("%s is of another type than some of its cells: "+noValueHint, p.own.first)
	}
	return v
}
