package sqldb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/internal/naming"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// mapper makes a layout of the chosen tables.
type mapper struct {
	graph.Layout
	floats bool
	chosen []*table
	labels map[*table]string
	joins  map[*table]bool
	// referenced holds the columns that any foreign key points to.
	referenced map[*field]bool
	// types holds those that start at each table's nodes. They differ, so that a catch-up load can
	// replace each on its own.
	types    map[*table]naming.Set
	decimals []string
}

func (m *mapper) warn(format string, args ...any) {
	m.Warnings = append(m.Warnings, fmt.Sprintf(format, args...))
}

func (m *mapper) add() error {
	declared := false
	for _, t := range m.chosen {
		if _, twice := m.Tables[t.relation]; twice {
			return fmt.Errorf("two tables are called %s, one of them with a dot in its name: leave out one with %s",
				t.relation, diag.Tables)
		}
		m.Tables[t.relation] = m.table(t)
		m.types[t] = naming.Set{}
		declared = declared || len(t.foreign) > 0
	}
	for _, t := range m.chosen {
		if !m.joins[t] {
			m.addNodes(t)
		}
	}
	for _, t := range m.chosen {
		if m.joins[t] && len(m.links(t)) == 2 {
			m.addJoin(t)
		}
	}
	if !declared && len(m.chosen) > 1 {
		m.warn("no foreign key was found, so the graph has no relationships: run plan, and add them to the file")
	}
	if len(m.decimals) > 0 {
		m.warn("Neo4j has no decimal type, so these columns are exact text; %s makes them summable: %s",
			diag.FloatDecimals, value.List(m.decimals))
	}
	return nil
}

func (m *mapper) table(t *table) graph.Table {
	spec := graph.Table{Relation: t.relation}
	var more []string
	for _, k := range m.links(t) {
		more = append(more, k.lookUps...)
	}
	if m.needsRef(t) {
		more = append(more, column.ID)
	}
	if len(more) > 0 {
		spec.Columns = append([]string{everyColumn}, more...)
	}
	for _, f := range t.fields {
		// A key stays exact.
		if !f.isDecimal() || slices.Contains(t.key(), f) || m.referenced[f] || t.inForeignKey(f) {
			continue
		}
		cast := "float"
		if !m.floats {
			cast = "string"
			m.decimals = append(m.decimals, t.relation+"."+f.name)
		}
		if f.elem != nil {
			cast += "[]"
		}
		if spec.Cast == nil {
			spec.Cast = map[string]string{}
		}
		spec.Cast[column.Escape(f.name)] = cast
	}
	return spec
}

// keyOf takes the properties of the targets from the columns.
func keyOf(targets []*field, from []string) (key schema.Key) {
	// A write reads a meaning into some names, unless the property is spelled out.
	plain := slices.Equal(names(targets), from) && !strings.ContainsAny(strings.Join(from, ""), ".<")
	for i, target := range targets {
		key = append(key, schema.KeyPart{Column: from[i]})
		if !plain {
			key[i].Property = target.name
		}
	}
	return key
}

func (m *mapper) parentOf(k *foreignKey) schema.Endpoint {
	from := k.lookUps
	if from == nil {
		from = columns(k.fields)
	}
	return schema.Endpoint{Label: m.labels[k.parent], Key: keyOf(k.targets, from)}
}

// needsRef tells a table with no key whose rows have relationships, or of which some have a key.
func (m *mapper) needsRef(t *table) bool {
	return t.key() == nil && !m.joins[t] && (len(m.links(t)) > 0 || t.nullableKey() != nil)
}

// nullableKey gives unique columns, which identify the rows that have no null in them.
func (t *table) nullableKey() []*field {
	for _, x := range t.indexes {
		if x.identifies() && !slices.ContainsFunc(x.fields, (*field).isDecimal) {
			return x.fields
		}
	}
	return nil
}

func (m *mapper) addNodes(t *table) {
	nodes := graph.Nodes{
		Table:       t.relation,
		NodeMapping: schema.NodeMapping{Labels: []string{m.labels[t]}, Key: keyOf(t.key(), columns(t.key()))},
	}
	own := schema.Endpoint{Label: m.labels[t], Key: nodes.Key}
	links := m.links(t)
	if nodes.Key == nil {
		nodes.Mode = schema.Merge // by content
		m.warn("table %s has no key, so a later run cannot tell a changed row from a new one", t.relation)
	}
	if m.needsRef(t) {
		nodes.Ref = column.ID
		own = schema.Endpoint{Ref: column.ID}
		for _, f := range t.nullableKey() {
			nodes.Key = append(nodes.Key, schema.KeyPart{Property: f.name, Column: column.Escape(f.name)})
		}
	}
	for _, k := range distinct(t.foreign) {
		if !slices.Contains(links, k) {
			why := cmp.Or(k.obstacle, "is not copied")
			if k.parent == nil {
				why = "is missing, or has no unique key on the columns that it names"
			}
			m.warn("the foreign key %s(%s) stays a property, because table %s %s", t.relation,
				strings.Join(names(k.fields), ", "), k.parentName, why)
			continue
		}
		link := schema.RelationshipMapping{
			Type: m.types[t].First(k.types(m.labels[k.parent])...), Source: own, Target: m.parentOf(k),
			Optional: hasNulls(k.fields), Columns: []string{},
		}
		m.Relationships = append(m.Relationships, graph.Relationships{Table: t.relation, RelationshipMapping: link})
	}
	dropped := lists.Keep(t.fields, func(f *field) bool { return m.onlyLinks(t, f, links) })
	nodes.Exclude = columns(dropped)
	m.Nodes = append(m.Nodes, nodes)
	m.addRules(t, schema.Constraint{Label: m.labels[t]}, dropped)
}

// onlyLinks tells a column of which the relationships say all there is.
func (m *mapper) onlyLinks(t *table, f *field, links []*foreignKey) bool {
	if !t.inForeignKey(f) || m.referenced[f] || slices.Contains(t.key(), f) {
		return false
	}
	for _, k := range distinct(t.foreign) {
		// A key that is half null makes no relationship, and its other half would be lost.
		if slices.Contains(k.fields, f) && (!slices.Contains(links, k) || len(k.fields) > 1 && hasNulls(k.fields)) {
			return false
		}
	}
	return !slices.ContainsFunc(t.indexes, func(x *index) bool {
		return slices.Contains(x.fields, f) && x.unsupported == "" && !x.onlyForForeignKey(links)
	})
}

// onlyForForeignKey tells an index that is there only to find the rows of a foreign key.
func (x *index) onlyForForeignKey(links []*foreignKey) bool {
	return !x.unique && slices.ContainsFunc(links, func(k *foreignKey) bool { return sameSet(k.fields, x.fields) })
}

func (m *mapper) addJoin(t *table) {
	links := m.links(t)
	r := graph.Relationships{Table: t.relation, RelationshipMapping: schema.RelationshipMapping{
		Type:   m.types[links[0].parent].First(cmp.Or(naming.UpperSnake(naming.Words(t.name)), t.name)),
		Source: m.parentOf(links[0]), Target: m.parentOf(links[1]),
	}}
	if t.key() == nil { // equal rows are parallel relationships
		r.KeepParallel = true
		m.warn("table %s has no key, so a later run cannot tell a changed row from a new one", t.relation)
	}
	ends := slices.Concat(links[0].fields, links[1].fields)
	for _, k := range links {
		if k.lookUps != nil {
			r.Exclude = append(r.Exclude, columns(k.fields)...)
		}
	}
	for _, f := range t.fields {
		prefix, _, dotted := strings.Cut(f.name, ".")
		if dotted && !slices.Contains(ends, f) &&
			slices.Contains([]string{column.SourcePrefix, column.TargetPrefix, column.RelPrefix}, prefix+".") {
			if r.Properties == nil {
				r.Properties = map[string]string{}
			}
			r.Properties[f.name] = f.name
		}
	}
	m.Relationships = append(m.Relationships, r)
	m.addRules(t, schema.Constraint{Type: r.Type}, ends)
}

// addRules carries over a table's indexes, to the label or the type in on. The absent columns are no properties.
func (m *mapper) addRules(t *table, on schema.Constraint, absent []*field) {
	for _, x := range t.indexes {
		stored := lists.Without(x.fields, absent...)
		on.Properties = names(x.fields)
		made := schema.Index{Labels: []string{on.Label}, Properties: on.Properties}
		if on.Type != "" {
			made.Labels = nil
			made.Types = []string{on.Type}
		}
		if x.fullText { // a query needs its name
			made.Kind = "fulltext"
			made.Name = t.relation + "_" + x.name
		}
		switch {
		case x.unsupported != "":
			m.warn("the index %s of table %s is not carried over: %s", x.name, t.relation, x.unsupported)
		case sameSet(x.fields, t.key()) && !x.fullText, x.onlyForForeignKey(m.links(t)), len(stored) == 0 && !x.unique:
			// The key has a constraint, and a relationship is its own index.
		case len(stored) < len(x.fields):
			m.warn("the index %s of table %s is not carried over: it is on an end of the relationships", x.name,
				t.relation)
		case x.identifies():
			if !lists.HasAlike(m.Constraints, on) {
				m.Constraints = append(m.Constraints, on)
			}
		case !lists.HasAlike(m.Indexes, made):
			m.Indexes = append(m.Indexes, made)
			if x.unique {
				m.warn("the index %s of table %s is unique only among some rows, so it becomes a plain index", x.name,
					t.relation)
			}
		}
	}
}
