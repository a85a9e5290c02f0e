package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/draw"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Comparison is the result of Verify.
type Comparison struct {
	// Nodes and Relationships count all. Labels counts a node under each of its labels, or under "".
	Nodes         Count   `json:"nodes"`
	Relationships Count   `json:"relationships"`
	Labels        []Count `json:"labels"`
	Types         []Count `json:"types"`
	// Indexes has a line for each index whose options differ.
	Indexes []string `json:"indexes,omitempty"`
	// Twins counts the nodes of one side that equal another in their content and in their neighbours'.
	Twins int64 `json:"twins,omitempty"`
	// Examples are a few differences of each kind, a line each.
	Examples []string `json:"examples,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Seconds  float64  `json:"seconds"`
}

// Count is some entities on both sides.
type Count struct {
	Name string `json:"name,omitempty"`
	From int64  `json:"from"`
	To   int64  `json:"to"`
	// Missing ones are only in the first graph, and extra ones only in the second.
	Missing int64 `json:"missing"`
	Extra   int64 `json:"extra"`
	// Differing ones have the same key, or the same type and ends, and other content.
	Differing int64 `json:"differing"`
}

func (c Count) differences() int64 { return c.Missing + c.Extra + c.Differing }

// Same tells that no difference was found.
func (c *Comparison) Same() bool { return c.sameData() && len(c.Indexes) == 0 }

func (c *Comparison) sameData() bool { return c.Nodes.differences()+c.Relationships.differences() == 0 }

// String gives the counts as a table, and the examples.
func (c *Comparison) String() string {
	if c == nil {
		return "no comparison"
	}
	var rows []draw.Line
	for i, counts := range [][]Count{c.Labels, c.Types} {
		for _, n := range counts {
			name := strings.Replace(fmt.Sprintf([...]string{"(:%s)", "[:%s]"}[i], n.Name), "(:)", "()", 1)
			rows = append(rows, draw.Line{
				Names: []string{name}, Counts: []int64{n.From, n.To, n.Missing, n.Extra, n.Differing},
			})
		}
	}
	lines := draw.Tabulate([]string{"entities"}, []string{"from", "to", "missing", "extra", "differing"},
		rows, "from", "to")
	for _, example := range slices.Concat(c.Examples, c.Indexes) {
		lines = append(lines, value.Printable(example))
	}
	verdict := fmt.Sprintf("no difference in %s and %s", value.Count(c.Nodes.From, "node"),
		value.Count(c.Relationships.From, "relationship"))
	if !c.sameData() {
		verdict = fmt.Sprintf("differences in %s and %s", value.Count(c.Nodes.differences(), "node"),
			value.Count(c.Relationships.differences(), "relationship"))
	}
	if len(c.Indexes) > 0 {
		verdict += "; the options of " + value.Count(len(c.Indexes), "") + " of the indexes differ"
	}
	if c.Twins > 0 {
		lines = append(lines,
			value.Count(c.Twins, "node")+" are twins: each equals another, and so do their neighbours")
	}
	return strings.Join(append(lines, verdict, draw.Took(c.Seconds)), "\n")
}

// HTML gives what String does, and the warnings, for a notebook.
func (c *Comparison) HTML() string {
	if c == nil {
		return c.String()
	}
	return draw.Text(strings.Join(append([]string{c.String()}, c.Warnings...), "\n"))
}

// SimpleRender gives a notebook both String and HTML.
func (c *Comparison) SimpleRender() map[string]any { return draw.Forms(c) }
