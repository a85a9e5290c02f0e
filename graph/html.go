package graph

import (
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/draw"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// HTML gives what String does, with the warnings and the first rejects, as tables that a notebook shows.
func (r *Report) HTML() string {
	if r == nil {
		return r.String()
	}
	table := draw.Table{Notes: slices.Concat(r.outcome(), r.Warnings)}
	for _, c := range r.counts() {
		table.Body = append(table.Body, []draw.Cell{{Text: c.name}, {Text: value.Count(c.n, ""), Number: true}})
	}
	html := table.HTML()
	if len(r.Rejects) > 0 {
		rejects := draw.Table{
			Head: [][]draw.Cell{{{Text: "rejected row", Number: true}, {Text: "column"}, {Text: "cause"}}},
		}
		for _, reject := range r.Rejects {
			rejects.Body = append(rejects.Body, []draw.Cell{
				{Text: value.Count(reject.Row, ""), Number: true}, {Text: reject.Column}, {Text: reject.Cause},
			})
		}
		html += rejects.HTML()
	}
	if r.Plan != nil {
		html = draw.Text(r.Plan.String()) + html
	}
	return html
}

// HTML gives what String does as a table, which a notebook shows.
func (s *Schema) HTML() string {
	const mostProperties = 30
	if s.isEmpty() {
		return s.String()
	}
	table := draw.Table{
		Head: [][]draw.Cell{
			{{Text: "label or type"}, {Text: "count", Number: true}, {Text: "property"}, {Text: "type"}},
		},
	}
	add := func(e Entity, title string) {
		left := [][]draw.Cell{{{Text: title}, {Text: value.Count(e.Count, ""), Number: true}}}
		for _, ends := range e.Ends[:min(len(e.Ends), mostEnds)] {
			left = append(left, []draw.Cell{
				{Text: "  " + ends.pattern(), Faint: true},
				{Text: value.Count(ends.Count, ""), Number: true, Faint: true},
			})
		}
		if len(e.Ends) > mostEnds {
			left = append(left, []draw.Cell{
				{Text: "  and " + value.Count(len(e.Ends)-mostEnds, "") + " more", Faint: true}, {},
			})
		}
		var right [][]draw.Cell
		for _, p := range e.Properties[:min(len(e.Properties), mostProperties)] {
			right = append(right, []draw.Cell{{Text: p.Name}, {Text: strings.Join(p.types(e.Count), ", ")}})
		}
		if len(e.Properties) > mostProperties {
			right = append(right, []draw.Cell{
				{Text: "and " + value.Count(len(e.Properties)-mostProperties, "") + " more", Faint: true}, {},
			})
		}
		for i := range max(len(left), len(right)) {
			row := make([]draw.Cell, 4)
			if i < len(left) {
				copy(row, left[i])
			}
			if i < len(right) {
				copy(row[2:], right[i])
			}
			table.Body = append(table.Body, row)
		}
	}
	for _, label := range s.Labels {
		add(label, pattern(label.Name))
	}
	for _, t := range s.Types {
		add(t, "[:"+t.Name+"]")
	}
	return table.HTML()
}

// SimpleRender gives a notebook both String and HTML.
func (r *Report) SimpleRender() map[string]any { return draw.Forms(r) }

// SimpleRender gives a notebook both String and HTML.
func (s *Schema) SimpleRender() map[string]any { return draw.Forms(s) }
