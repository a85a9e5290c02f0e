package graph

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/schema"
)

// Layout is a graph as a source describes it.
type Layout struct {
	Tables map[string]Table
	Mapping
	// Warnings tell what the layout leaves out or guesses.
	Warnings []string
	// Notes give the evidence for a guess, and advice. A plan shows them as comments.
	Notes []string
	// Draft is set where the layout lacks a part of its source, which the warnings name. Only a plan takes it.
	Draft bool
	// Keys hold in the source, although it does not declare them. Only a merge makes them, and matches by them.
	// An export takes them for the keys of ends.
	Keys []schema.Constraint
	// Markers are those that a sync keeps on the graph, which a comparison looks past.
	Markers []Marker
	// FromSQL is set on an export of a SQL database. Its nulls then erase in a merge, as the database's do.
	FromSQL bool
}

// Marker is a label on nodes, and a property on them and on relationships that holds their id in another graph.
type Marker struct{ Label, Property string }

// Mapping says how tables make a graph.
type Mapping struct {
	Nodes         []Nodes         `json:"nodes"`
	Relationships []Relationships `json:"relationships"`
	// Constraints are made before the nodes.
	Constraints []schema.Constraint `json:"constraints"`
	// Indexes are made after the relationships.
	Indexes []schema.Index `json:"indexes"`
}

// Nodes maps one table to nodes.
type Nodes struct {
	Table string `json:"table" jsonschema:"required"`
	schema.NodeMapping
}

// Relationships maps one table to relationships.
type Relationships struct {
	Table string `json:"table" jsonschema:"required"`
	schema.RelationshipMapping
	// SkipDangling filters out the rows whose refs name no node, which are otherwise bad rows.
	SkipDangling bool `json:"skip_dangling"`
}

// Step is one entry of a mapping. It has either Nodes or Relationships.
type Step struct {
	// Path names it as a pipeline file does, from 0: "nodes.0" or "relationships.2".
	Path          string
	Table         string
	Nodes         *Nodes
	Relationships *Relationships
}

// Steps gives the nodes and then the relationships. They point into the mapping.
func (m *Mapping) Steps() (steps []Step) {
	for i := range m.Nodes {
		steps = append(steps, Step{Path: fmt.Sprint("nodes.", i), Table: m.Nodes[i].Table, Nodes: &m.Nodes[i]})
	}
	for i := range m.Relationships {
		steps = append(steps, Step{
			Path: fmt.Sprint("relationships.", i), Table: m.Relationships[i].Table, Relationships: &m.Relationships[i],
		})
	}
	return steps
}

// Mode is never empty.
func (s Step) Mode() schema.Mode {
	if s.Nodes != nil {
		return cmp.Or(s.Nodes.Mode, schema.Merge)
	}
	return cmp.Or(s.Relationships.Mode, schema.Merge)
}

// String gives what the step makes, as in (:Person) or [:KNOWS].
func (s Step) String() string {
	if s.Nodes != nil {
		return pattern(s.Nodes.Labels...)
	}
	return "[:" + cmp.Or(s.Relationships.Type, "*") + "]"
}

// Selection is a part of a graph. The zero value is all of it.
type Selection struct {
	// Tables keeps only these tables of a SQL database. Each is a name, SCHEMA.NAME, or a glob.
	Tables []string
	// Labels keeps the nodes that have any of them, and the relationships among those.
	Labels []string
	// Types keeps only the relationships of these types.
	Types []string
	// ExcludeProperties leaves out these properties, and the indexes and constraints on them.
	ExcludeProperties []string
	// HashProperties replaces the values of these properties by keyed hashes. The pipeline does that for any source.
	HashProperties []string `json:",omitempty"`

	// The rest are as in Subgraph. They need a source that is a Chooser.

	Where, Query string         `json:",omitempty"`
	Params       map[string]any `json:"-"`
	Hops         int            `json:",omitempty"`
}

// Narrow keeps the entries that a selection asks for. It is for a source that has no quicker way.
func (l *Layout) Narrow(part Selection) error {
	if len(part.Tables) > 0 {
		return fmt.Errorf("%s is for a SQL database: use %s or %s", diag.Tables, diag.Labels, diag.Types)
	}
	byLabel := len(part.Labels) > 0
	byType := len(part.Types) > 0
	for _, step := range l.Steps() {
		labelsVary := step.Nodes != nil && step.Nodes.LabelColumn != ""
		typesVary := step.Nodes == nil && step.Relationships.TypeColumn != ""
		if labelsVary && byLabel || typesVary && byType {
			return fmt.Errorf("table %s takes its labels or types from a column, so they cannot be selected: "+
				"run plan, and add a filter", step.Table)
		}
	}
	all := len(l.Nodes)
	l.Nodes = slices.DeleteFunc(l.Nodes, func(n Nodes) bool { return byLabel && !lists.Overlap(n.Labels, part.Labels) })
	labels := slices.Clone(part.Labels)
	for _, n := range l.Nodes {
		labels = append(labels, n.Labels...)
	}
	lacks := func(label string) bool { return byLabel && label != "" && !slices.Contains(labels, label) }
	l.Relationships = slices.DeleteFunc(l.Relationships, func(r Relationships) bool {
		return byType && !slices.Contains(part.Types, r.Type) || lacks(r.Source.Label) || lacks(r.Target.Label)
	})
	for i, r := range l.Relationships {
		l.Relationships[i].SkipDangling = r.SkipDangling || len(l.Nodes) < all && r.Source.Ref+r.Target.Ref != ""
	}
	stays := func(ownLabels, types, properties []string) bool {
		if lists.Overlap(properties, part.ExcludeProperties) {
			return false
		}
		if len(types) == 0 {
			return !byLabel || lists.Overlap(ownLabels, labels)
		}
		return !byLabel && !byType ||
			slices.ContainsFunc(l.Relationships, func(r Relationships) bool { return slices.Contains(types, r.Type) })
	}
	l.Indexes = slices.DeleteFunc(l.Indexes, func(x schema.Index) bool {
		return !stays(x.Labels, x.Types, x.Properties)
	})
	l.Constraints = slices.DeleteFunc(l.Constraints, func(c schema.Constraint) bool {
		if c.Type != "" {
			return !stays(nil, []string{c.Type}, c.Properties)
		}
		return !stays([]string{c.Label}, nil, c.Properties)
	})
	return l.exclude(part.ExcludeProperties)
}

// NoteAbsent warns of each excluded property that is not among a source's, since a misspelt one would be copied.
func (l *Layout) NoteAbsent(part Selection, properties []string) {
	for _, name := range lists.Without(part.ExcludeProperties, properties...) {
		l.Warnings = append(l.Warnings,
			fmt.Sprintf("there is no property %q to exclude: names are case-sensitive", name))
	}
}

// exclude also drops the tables that no entry uses.
func (l *Layout) exclude(properties []string) error {
	tables := map[string]Table{}
	for _, step := range l.Steps() {
		table, met := tables[step.Table]
		if !met {
			table = l.Tables[step.Table]
		}
		for _, property := range properties {
			columns := []string{column.Escape(property)}
			var renamed map[string]string
			var constants map[string]any
			if n := step.Nodes; n != nil {
				renamed, constants = n.Properties, n.Constants
			} else {
				columns = append(columns, column.RelPrefix+property)
				renamed = step.Relationships.Properties
				constants = step.Relationships.Constants
			}
			if _, constant := constants[property]; constant || renamed[property] != "" {
				return fmt.Errorf("the mapping of table %s names the property %q: run plan, and take it out there",
					step.Table, property)
			}
			table.Exclude = lists.AddNew(table.Exclude, columns...)
		}
		tables[step.Table] = table
	}
	l.Tables = tables
	return nil
}
