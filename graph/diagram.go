package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/draw"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Diagram draws a box for each label, and an arrow for each type between two of them. A node
// with several labels counts for the rarest. It keeps to the 40 largest labels and the 80 largest arrows.
// No line passes under a box.
func (s *Schema) Diagram() frame.Picture { return frame.Picture(s.network().SVG()) }

// Mermaid gives the same diagram as the text of a Mermaid flowchart.
func (s *Schema) Mermaid() string {
	n := s.network()
	lines := []string{"flowchart LR"}
	for i, node := range n.Nodes {
		text := "<b>" + mermaidText(node.Title) + "</b>"
		for _, line := range node.Lines {
			text += "<br>" + mermaidText(line)
		}
		lines = append(lines, fmt.Sprintf(`  n%d("%s")`, i, text))
	}
	for _, e := range n.Edges {
		lines = append(lines, fmt.Sprintf(`  n%d -->|"%s"| n%d`, e.From, mermaidText(e.Label), e.To))
	}
	for _, note := range n.Notes {
		lines = append(lines, `  note["`+mermaidText(note)+`"]`)
	}
	return strings.Join(lines, "\n") + "\n"
}

// mermaidText gives the code of each character that Mermaid, Markdown or HTML could act on.
func mermaidText(text string) string {
	var out strings.Builder
	inWord := false // where an underscore starts no emphasis
	for _, r := range value.Printable(text) {
		inWord = unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' && inWord
		if inWord || strings.ContainsRune(" ,:()", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}

func (s *Schema) network() (n draw.Network) {
	const mostLabels, mostArrows = 40, 80
	if s.isEmpty() {
		return draw.Network{Notes: []string{s.String()}}
	}
	labels, arrows := s.arrows()
	slices.SortStableFunc(labels, func(a, b Entity) int { return cmp.Compare(b.Count, a.Count) })
	positions := map[string]int{}
	for i, label := range labels[:min(len(labels), mostLabels)] {
		positions[label.Name] = i
		n.Nodes = append(n.Nodes, label.box(i))
	}
	for _, a := range arrows {
		from, hasFrom := positions[a.source]
		to, hasTo := positions[a.target]
		if hasFrom && hasTo && len(n.Edges) < mostArrows {
			n.Edges = append(n.Edges, draw.Edge{
				From: from, To: to, Label: a.name + " (" + value.Count(a.count, "") + ")", Colour: draw.Grey,
			})
		}
	}
	if len(n.Nodes) < len(labels) || len(n.Edges) < len(arrows) {
		n.Notes = []string{
			"not shown: " + value.Count(len(labels)-len(n.Nodes), "smaller label") + " and " +
				value.Count(len(arrows)-len(n.Edges), "arrow"),
		}
	}
	return n
}

type arrow struct {
	name, source, target string
	count                int64
}

// arrows gives the largest first, and the labels with those that a narrowed schema has only as ends.
func (s *Schema) arrows() (labels []Entity, arrows []arrow) {
	labels = slices.Clone(s.Labels)
	sizes := map[string]int64{}
	for _, label := range labels {
		sizes[label.Name] = label.Count
	}
	end := func(names []string) string {
		described := lists.Keep(names, func(name string) bool { return sizes[name] != 0 })
		if len(described) > 0 {
			return slices.MinFunc(described, func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
		}
		name := cmp.Or(names...)
		if _, known := sizes[name]; !known {
			labels = append(labels, Entity{Name: name})
			sizes[name] = 0
		}
		return name
	}
	positions := map[arrow]int{}
	for _, t := range s.Types {
		for _, ends := range t.Ends {
			a := arrow{name: t.Name, source: end(ends.Source), target: end(ends.Target)}
			if _, known := positions[a]; !known {
				positions[a] = len(arrows)
				arrows = append(arrows, a)
			}
			arrows[positions[a]].count += ends.Count
		}
	}
	slices.SortStableFunc(arrows, func(a, b arrow) int { return cmp.Compare(b.count, a.count) })
	return labels, arrows
}

func (e Entity) box(colour int) draw.Node {
	const most = 8
	node := draw.Node{Title: cmp.Or(e.Name, "no label"), Colour: colour}
	if e.Count > 0 {
		node.Title += " (" + value.Count(e.Count, "") + ")"
	}
	for i, p := range e.Properties {
		if i == most-1 && len(e.Properties) > most {
			node.Lines = append(node.Lines, "and "+value.Count(len(e.Properties)-i, "")+" more")
			break
		}
		node.Lines = append(node.Lines, p.Name+": "+strings.Join(lists.SortedKeys(p.Types), " or "))
	}
	return node
}
