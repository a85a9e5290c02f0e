// Package draw makes the HTML tables and SVG pictures that notebooks show. All text that it is given stays text.
package draw

import (
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// escape serves both HTML and SVG, which is XML and so allows fewer characters.
func escape(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(value.Printable(text))) // a strings.Builder cannot fail
	return out.String()
}

// Cell is one cell of a table.
type Cell struct {
	Text          string
	Number, Faint bool
}

// Table has notes below its rows.
type Table struct {
	Head, Body [][]Cell
	Notes      []string
	// Whole shows all rows, however many.
	Whole bool
}

const mostRows, mostNotes, mostText = 300, 12, 400

// HTML takes its colours from the page, so that it suits light and dark themes.
func (t Table) HTML() string {
	var out strings.Builder
	// The classes keep a notebook from typesetting what stands between dollar signs.
	out.WriteString(`<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto"><table>` + "\n")
	section := func(name, tag string, rows [][]Cell) {
		fmt.Fprintf(&out, "<%s>\n", name)
		for _, row := range rows {
			out.WriteString("<tr>")
			for _, c := range row {
				style := "text-align:left"
				if c.Number {
					style = "text-align:right"
				}
				if c.Faint {
					style += ";opacity:.55;font-style:italic;font-weight:normal"
				}
				fmt.Fprintf(&out, `<%s style="%s;white-space:pre">%s</%[1]s>`, tag, style,
					escape(cut(c.Text, mostText)))
			}
			out.WriteString("</tr>\n")
		}
		fmt.Fprintf(&out, "</%s>\n", name)
	}
	section("thead", "th", t.Head)
	shown := len(t.Body)
	if !t.Whole {
		shown = min(shown, mostRows)
	}
	section("tbody", "td", t.Body[:shown])
	out.WriteString("</table>\n")
	if len(t.Body) > shown {
		t.Notes = append([]string{"not shown: " + value.Count(len(t.Body)-shown, "more line")}, t.Notes...)
	}
	for i, note := range t.Notes[:min(len(t.Notes), mostNotes)] {
		if i == mostNotes-1 && len(t.Notes) > mostNotes {
			note = "and " + value.Count(len(t.Notes)-i, "") + " more"
		}
		fmt.Fprintf(&out, "<div><small>%s</small></div>\n", escape(cut(note, mostText)))
	}
	return out.String() + "</div>"
}

// Text gives lines as they are.
func Text(text string) string {
	lines := strings.Split(text, "\n")
	if len(lines) > mostRows {
		lines = append(lines[:mostRows], "and "+value.Count(len(lines)-mostRows, "more line"))
	}
	for i, line := range lines {
		lines[i] = escape(cut(line, mostText))
	}
	return "<pre>" + strings.Join(lines, "\n") + "</pre>"
}

// Result is what a cell of a notebook can end with.
type Result interface {
	String() string
	HTML() string
}

// Forms gives a result's text and HTML by their MIME types. gophernotes adds no text of its own to HTML, so that
// a console, or a notebook turned into text, would show nothing.
func Forms(result Result) map[string]any {
	return map[string]any{"text/plain": result.String(), "text/html": result.HTML()}
}
