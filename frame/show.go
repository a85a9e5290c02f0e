package frame

import (
	"cmp"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/draw"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// View is a table as it is shown, in a notebook or as text.
type View struct{ text, html string }

// String gives the table as text.
func (v View) String() string { return cmp.Or(v.text, "no frame") }

// HTML gives the table as HTML.
func (v View) HTML() string { return cmp.Or(v.html, "no frame") }

// SimpleRender gives a notebook both String and HTML.
func (v View) SimpleRender() map[string]any { return draw.Forms(v) }

// Show gives the frame with the rows and digits that the options ask for. Unless they are set, it has 20 rows,
// and as HTML 40 columns. A negative Width shows all columns.
func (f *Frame) Show(opts TextOptions) View {
	view, _ := f.Stream().Show(opts) // only the stream of a nil frame fails, and the empty view says so
	return view
}

// HTML gives the frame as a table of at most 20 rows and 40 columns, which a notebook shows.
func (f *Frame) HTML() string { return f.Show(TextOptions{}).HTML() }

// SimpleRender gives a notebook the same rows as text and as HTML.
func (f *Frame) SimpleRender() map[string]any { return f.Show(TextOptions{}).SimpleRender() }

// Show reads the whole stream, and gives its first and last rows as Frame.Show does.
func (s *Stream) Show(opts TextOptions) (View, error) {
	const mostRows, mostColumns = 20, 40
	rows, footer, err := s.sample(cmp.Or(opts.Rows, mostRows), opts.Digits)
	if err != nil {
		return View{}, err
	}
	table := draw.Table{Notes: append([]string{footer}, s.warnings...), Whole: true}
	shown := len(s.columns)
	if opts.Width >= 0 && shown > mostColumns {
		shown = mostColumns
		table.Notes[0] += "; not shown: " + value.List(rows[0][shown:])
	}
	for i, row := range rows {
		cells := make([]draw.Cell, shown)
		for at, text := range row[:shown] {
			cells[at] = draw.Cell{
				Text:   widths.Truncate(text, wideCell, ellipsis),
				Number: numeric(s.columns[at].Type),
				Faint:  i == 1 || i > 1 && text == "null",
			}
		}
		if i < 2 {
			table.Head = append(table.Head, cells)
		} else {
			table.Body = append(table.Body, cells)
		}
	}
	return View{text: layOut(s.columns, rows, cmp.Or(opts.Width, 120), footer), html: table.HTML()}, nil
}

// String lists the stream's columns with their types. It reads no row.
func (s *Stream) String() string {
	if s == nil {
		return "no stream"
	}
	rows := [][]string{{"column", "type"}}
	size := len("column")
	for _, c := range s.columns {
		name := widths.Truncate(value.Printable(c.Name), wideCell, ellipsis)
		size = max(size, widths.StringWidth(name))
		rows = append(rows, []string{name, widths.Truncate(value.Printable(c.Type.String()), wideCell, ellipsis)})
	}
	text := ""
	for _, row := range rows[:min(len(rows), mostListed+1)] {
		text += widths.FillRight(row[0], size) + gap + row[1] + "\n"
	}
	return text + s.state()
}

// HTML gives what String does as a table, which a notebook shows.
func (s *Stream) HTML() string {
	if s == nil {
		return s.String()
	}
	return draw.Table{
		Head: [][]draw.Cell{{{Text: "column"}, {Text: "type"}}},
		Body: value.MapList(s.columns[:min(len(s.columns), mostListed)], func(c schema.Column) []draw.Cell {
			return []draw.Cell{{Text: c.Name}, {Text: c.Type.String(), Faint: true}}
		}),
		Notes: slices.Concat([]string{s.state()}, s.warnings),
	}.HTML()
}

// SimpleRender gives a notebook both String and HTML.
func (s *Stream) SimpleRender() map[string]any { return draw.Forms(s) }

const mostListed = 100

func (s *Stream) state() string {
	text := "a stream of " + value.Count(len(s.columns), "column")
	if len(s.columns) > mostListed {
		text += " (" + value.Count(mostListed, "") + " shown)"
	}
	if s.Rows() > 0 {
		text += " and " + value.Count(s.Rows(), "row")
	}
	switch {
	case isEOF(s.err):
		text += "; it has been read"
	case s.err != nil:
		text += "; " + value.Printable(s.err.Error())
	}
	return text
}
