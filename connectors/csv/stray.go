package csv

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/diag"
)

// strayRows looks for rows that may be no data. Nothing proves that, so they are read, with a warning.
type strayRows struct {
	body     int  // the line below the header
	total    int  // the line of the last row, if that looks like a sum
	setApart bool // an empty row follows the header
}

var totalWords = []string{"total", "totals", "grand total", "sum", "summe", "gesamt"}

func (s *strayRows) add(p *part, cells []cell, line int) {
	s.total = 0
	if p.rows == 0 {
		s.setApart = blank(cells[0]) || line > s.body
		return
	}
	at := slices.IndexFunc(cells, func(c cell) bool { return c.text != "" })
	if at < 0 {
		return
	}
	label := strings.TrimSuffix(strings.TrimSpace(cells[at].text), ":")
	isLabel := func(word string) bool { return len(word) == len(label) && strings.EqualFold(word, label) }
	if slices.ContainsFunc(totalWords, isLabel) {
		s.total = line
	}
}

func (s *strayRows) warnings(p *part, opts *settings) (warnings []string) {
	// With one column, a title is as wide as the table.
	guessed := opts.HeaderLine == 0 && !p.headless
	if h := p.headings[0]; len(p.headings) == 1 && guessed && (h.comment() || s.setApart && h.suffix == "") {
		warnings = append(warnings,
			fmt.Sprintf("%s is read as the header, though it may be a title: if it is one, "+
				"name the header's line with %s",
				place{p.name, p.headerLine}, diag.HeaderLine))
	}
	if s.total > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: the last row looks like a total, and is read like the others: "+
			"if it is one, remove it", place{p.name, s.total}))
	}
	return warnings
}
