package graph

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/draw"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Mirror makes a job leave Neo4j equal to its source, within the labels, types and properties that the job maps.
// The zero value is a whole mirror. docs/guides/mirroring.md has the rules.
type Mirror struct {
	// Scope is a Cypher condition on the node n. Nothing outside it is deleted.
	Scope string `json:"scope"`
	// RelationshipScope is one on the relationship rel, and on its source and target.
	RelationshipScope string         `json:"relationship_scope"`
	Params            map[string]any `json:"params" file:"env"`
	// MaxDeletes is the most to delete of each label and type: a number, or a share such as 25%.
	// Unless it is set, that is a tenth, or 10 if that is more, and an empty source is refused.
	MaxDeletes string `json:"max_deletes" file:"env"`
	// Detach also deletes a node that has labels or relationships from outside the job.
	Detach bool `json:"detach"`
	// MarkLabel or MarkProperty, which is set to true, takes the place of a delete.
	MarkLabel    string `json:"mark_label"`
	MarkProperty string `json:"mark_property"`
}

// Check tells why no job could run with these settings.
func (m *Mirror) Check() error {
	switch marks := m.MarkLabel+m.MarkProperty != ""; {
	case m.MarkLabel != "" && m.MarkProperty != "":
		return fmt.Errorf("give only one of %s and %s", diag.MarkLabel, diag.MarkProperty)
	case marks && m.Detach:
		return errors.New("a mirror that marks deletes nothing, so it takes no " + string(diag.MirrorDetach))
	}
	_, err := m.MostDeletes(0)
	return err
}

// MostDeletes gives the limit for a label or a type that has so many stored entities.
func (m *Mirror) MostDeletes(stored int64) (int64, error) {
	const handful = 10
	text := strings.NewReplacer(" ", "", "_", "").Replace(m.MaxDeletes)
	if text == "" {
		return max(stored/10, handful), nil
	}
	if share, isShare := strings.CutSuffix(text, "%"); isShare {
		if percent, err := strconv.ParseFloat(share, 64); err == nil && percent >= 0 && percent <= 100 {
			return int64(float64(stored) * percent / 100), nil
		}
	} else if most, err := strconv.ParseInt(text, 10, 64); err == nil && most >= 0 {
		return most, nil
	}
	return 0, fmt.Errorf("%s is a whole number or a share such as 25%%, and not %s", diag.MaxDeletes,
		value.Brief(m.MaxDeletes))
}

// Changes is what a mirror has done, or in a dry run what it would do.
type Changes struct {
	// Nodes and Relationships count all. Labels counts a node under each of its mapped labels, or under "".
	Nodes         Change   `json:"nodes"`
	Relationships Change   `json:"relationships"`
	Labels        []Change `json:"labels"`
	Types         []Change `json:"types"`
	// Marked is set where what counts as deleted has a mark instead.
	Marked bool `json:"marked,omitempty"`
	// Detached counts the relationships from outside the job that go with deleted nodes.
	Detached int64 `json:"detached,omitempty"`
	// Unmapped has the target's labels and types that the job leaves alone, each as (:Label) or [:TYPE].
	Unmapped []string `json:"unmapped,omitempty"`
	// Examples are a few of each kind of change, a line each.
	Examples []string `json:"examples,omitempty"`
}

// Change counts some entities by what a mirror does to them.
type Change struct {
	Name      string `json:"name,omitempty"`
	Created   int64  `json:"created"`
	Changed   int64  `json:"changed"`
	Unchanged int64  `json:"unchanged"`
	Deleted   int64  `json:"deleted"`
	// Kept ones are not in the source, but stay: they have ties outside the job, or a row was rejected.
	Kept int64 `json:"kept"`
}

// String gives the counts as a table, and the examples.
func (c *Changes) String() string {
	if c == nil {
		return "no changes"
	}
	var rows []draw.Line
	add := func(name string, n Change) {
		rows = append(rows, draw.Line{
			Names: []string{name}, Counts: []int64{n.Created, n.Changed, n.Unchanged, n.Deleted, n.Kept},
		})
	}
	for _, n := range c.Labels {
		add(pattern(n.Name), n)
	}
	for _, n := range c.Types {
		add("[:"+n.Name+"]", n)
	}
	columns := []string{"created", "changed", "unchanged", "deleted", "kept"}
	if c.Marked {
		columns[3] = "marked"
	}
	lines := draw.Tabulate([]string{"entities"}, columns, rows, columns[:4]...)
	if c.Detached > 0 {
		lines = append(lines, "with the nodes, "+value.Count(c.Detached, "relationship")+" from outside the job")
	}
	if len(c.Unmapped) > 0 {
		lines = append(lines, "left alone, since the job does not map them: "+value.List(c.Unmapped))
	}
	return strings.Join(append(lines, value.MapList(c.Examples, value.Printable)...), "\n")
}
