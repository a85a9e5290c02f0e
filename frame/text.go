package frame

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// TextOptions bound a printed table. A negative number lifts its bound.
type TextOptions struct {
	// Rows is the most rows to show, half from each end. It is 10 unless set.
	Rows int
	// Width is the most characters in a line. It is 120 unless set. The columns that do not fit are
	// named below the table.
	Width int
	// Digits is the number of digits after the point of a float. Unless it is set, each has all that it needs.
	Digits int
}

const (
	ellipsis = "…"
	gap      = "  "
	// Cells are cut to the first width, and to the second if the table is too wide.
	wideCell, narrowCell = 80, 24
)

// widths does not ask the environment whether ambiguous characters are wide, so a table is the same everywhere.
var widths = &runewidth.Condition{StrictEmojiNeutral: true}

// String gives the frame as a table of at most ten rows.
func (f *Frame) String() string { return f.Text(TextOptions{}) }

// Text gives the frame as a table. A null shows as null, and a string that could be taken for one,
// or for nothing, in quotes.
func (f *Frame) Text(opts TextOptions) string {
	if f == nil {
		return "no frame"
	}
	text, _ := f.Stream().Text(opts) // a frame's stream cannot fail
	return text
}

// Text reads the whole stream, and gives its first and last rows as Frame.Text does.
func (s *Stream) Text(opts TextOptions) (string, error) {
	rows, footer, err := s.sample(cmp.Or(opts.Rows, 10), opts.Digits)
	if err != nil {
		return "", err
	}
	return layOut(s.columns, rows, cmp.Or(opts.Width, 120), footer), nil
}

func numeric(t schema.Type) bool { return value.Numeric(t.Kind) }

// sample reads the whole stream, and spells the names, the types, and the most rows from its two ends.
func (s *Stream) sample(most, digits int) (rows [][]string, footer string, err error) {
	var head, tail [][]string
	total := 0
	err = s.Each(func(f *Frame) error {
		total += f.Len()
		first := f.Len()
		if most >= 0 {
			first = min(first, most-most/2-len(head))
		}
		head = append(head, f.cells(0, first, digits)...)
		tail = append(tail, f.cells(max(first, f.Len()-most/2), f.Len(), digits)...)
		tail = tail[max(len(tail)-max(most/2, 0), 0):]
		return nil
	})
	if err != nil {
		return nil, "", err
	}
	names := make([]string, len(s.columns))
	types := make([]string, len(s.columns))
	for at, c := range s.columns {
		names[at] = value.Printable(c.Name)
		types[at] = c.Type.String()
	}
	footer = value.Count(total, "row")
	if shown := len(head) + len(tail); shown < total {
		footer += " (" + value.Count(shown, "") + " shown)"
		head = append(head, slices.Repeat([]string{ellipsis}, len(s.columns)))
	}
	footer += ", " + value.Count(len(s.columns), "column")
	return slices.Concat([][]string{names, types}, head, tail), footer, nil
}

// cells spells some rows of a frame that has one record.
func (f *Frame) cells(from, to, digits int) [][]string {
	if from >= to {
		return nil
	}
	rows := make([][]string, to-from)
	for _, get := range column.Getters(f.records[0]) {
		for i := range rows {
			rows[i] = append(rows[i], roundedText(get(from+i), digits))
		}
	}
	return rows
}

// roundedText is cellText with so many digits after the point of each float, if that is more than none.
func roundedText(v any, digits int) string {
	const mostDigits = 30
	if digits <= 0 {
		return cellText(v)
	}
	digits = min(digits, mostDigits)
	spell := func(f float64) string {
		if size := math.Abs(f); size >= 1e15 || size != 0 && size < math.Pow10(-digits)/2 { // it must not pass for zero
			return strconv.FormatFloat(f, 'e', digits, 64)
		}
		return strconv.FormatFloat(f, 'f', digits, 64)
	}
	if f, ok := v.(float64); ok && value.Finite(f) {
		return spell(f)
	}
	return cellText(value.Rewrite(v, func(item any) any {
		if f, ok := item.(float64); ok && value.Finite(f) {
			item, _ = strconv.ParseFloat(spell(f), 64)
		}
		return item
	}))
}

func cellText(v any) string {
	text := value.Shortened(v, 8*wideCell)
	if value.KindOf(v) == schema.KindString && (text == "" || text == "null" || text != strings.TrimSpace(text)) {
		return strconv.Quote(text)
	}
	return strings.Clone(value.Printable(text)) // let go of the frame
}

// layOut aligns rows, of which the first two are the names and the types.
func layOut(columns []schema.Column, rows [][]string, width int, footer string) string {
	sizes, fitting := measure(rows, wideCell, width)
	if fitting < len(columns) {
		sizes, fitting = measure(rows, narrowCell, width)
	}
	rule := value.MapList(sizes, func(size int) string { return strings.Repeat("─", size) })
	var out strings.Builder
	for _, row := range slices.Insert(slices.Clone(rows), 2, rule) {
		cells := make([]string, fitting)
		for at := range cells {
			cells[at] = widths.Truncate(row[at], sizes[at], ellipsis)
			if numeric(columns[at].Type) {
				cells[at] = widths.FillLeft(cells[at], sizes[at])
			}
			cells[at] = widths.FillRight(cells[at], sizes[at])
		}
		if fitting > 0 {
			out.WriteString(strings.TrimRight(strings.Join(cells, gap), " ") + "\n")
		}
	}
	if hidden := rows[0][fitting:]; len(hidden) > 0 {
		footer += "\n" + widths.Truncate("not shown: "+strings.Join(hidden, ", "), 3*width, ellipsis)
	}
	return out.String() + footer
}

// measure gives the width of each column, and how many of them fit in a line: at least one.
func measure(rows [][]string, cell, line int) (sizes []int, fitting int) {
	used := -len(gap)
	for at := range rows[0] {
		size := 1
		for _, row := range rows {
			size = max(size, min(widths.StringWidth(row[at]), cell))
		}
		sizes = append(sizes, size)
		used += len(gap) + size
		if used <= line || line < 0 || at == 0 {
			fitting++
		}
	}
	return sizes, fitting
}
