package graph

import (
	"fmt"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Schema is what a graph holds.
type Schema struct {
	// Labels has an entry with an empty name for the nodes that have no label.
	Labels []Entity `json:"labels"`
	Types  []Entity `json:"types"`
}

// Entity is the nodes of one label, or the relationships of one type.
type Entity struct {
	Name       string     `json:"name"`
	Count      int64      `json:"count"`
	Properties []Property `json:"properties"`
	// Ends says which nodes the relationships join, the most frequent first.
	Ends []Ends `json:"ends,omitempty"`
}

// Property counts the values of one property by the name of their type.
type Property struct {
	Name  string           `json:"name"`
	Types map[string]int64 `json:"types"`
}

// Ends counts the relationships from nodes with one set of labels to nodes with another.
type Ends struct {
	Source []string `json:"source"`
	Target []string `json:"target"`
	Count  int64    `json:"count"`
}

func (s *Schema) isEmpty() bool { return s == nil || len(s.Labels)+len(s.Types) == 0 }

// String lists each label and type with its count, and under it the properties.
func (s *Schema) String() string {
	if s.isEmpty() {
		return "The graph is empty."
	}
	var blocks []string
	for _, label := range s.Labels {
		blocks = append(blocks, label.block(pattern(label.Name), "node"))
	}
	for _, t := range s.Types {
		blocks = append(blocks, t.block("[:"+t.Name+"]", "relationship"))
	}
	return strings.Join(blocks, "\n\n")
}

func pattern(labels ...string) string {
	return "(" + strings.TrimSuffix(":"+strings.Join(labels, ":"), ":") + ")"
}

func (e Ends) pattern() string { return pattern(e.Source...) + " → " + pattern(e.Target...) }

// types names the property's types, each with its count unless all entities have it.
func (p Property) types(entities int64) (types []string) {
	for _, name := range lists.SortedKeys(p.Types) {
		if n := p.Types[name]; n != entities {
			name += " on " + value.Count(n, "")
		}
		types = append(types, name)
	}
	return types
}

const mostEnds = 10

func (e Entity) block(title, noun string) string {
	lines := []string{title + "  " + value.Count(e.Count, noun)}
	for _, ends := range e.Ends[:min(len(e.Ends), mostEnds)] {
		lines = append(lines, "  "+ends.pattern()+"  "+value.Count(ends.Count, ""))
	}
	if len(e.Ends) > mostEnds {
		lines = append(lines, "  and "+value.Count(len(e.Ends)-mostEnds, "other pair")+" of ends")
	}
	width := 0
	for _, p := range e.Properties {
		width = max(width, min(len([]rune(p.Name)), 40))
	}
	for _, p := range e.Properties {
		lines = append(lines, fmt.Sprintf("  %-*s  %s", width, p.Name, strings.Join(p.types(e.Count), ", ")))
	}
	return strings.Join(value.MapList(lines, value.Printable), "\n")
}
