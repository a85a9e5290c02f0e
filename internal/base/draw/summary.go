package draw

import (
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Took is the last line of a report.
func Took(seconds float64) string {
	return "took " + time.Duration(seconds*1e9).Round(10*time.Millisecond).String()
}

// Line is a row of a report's table.
type Line struct {
	Names  []string
	Counts []int64
}

// Tabulate gives the lines of a table with those titles. It leaves out a column of counts that are
// all zero, unless it is one of always.
func Tabulate(names, counts []string, rows []Line, always ...string) []string {
	lines := make([]string, len(rows)+1)
	column := func(title string, pad func(string, int) string, cell func(Line) string) {
		cells := []string{title}
		width := 0
		for _, row := range rows {
			cells = append(cells, runewidth.Truncate(value.Printable(cell(row)), 60, "…"))
		}
		for _, text := range cells {
			width = max(width, runewidth.StringWidth(text))
		}
		for i, text := range cells {
			lines[i] += pad(text, width) + "  "
		}
	}
	for i, title := range names {
		column(title, runewidth.FillRight, func(row Line) string { return row.Names[i] })
	}
	for i, title := range counts {
		if slices.Contains(always, title) ||
			slices.ContainsFunc(rows, func(row Line) bool { return row.Counts[i] != 0 }) {
			column(title, runewidth.FillLeft, func(row Line) string { return value.Count(row.Counts[i], "") })
		}
	}
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return lines
}
