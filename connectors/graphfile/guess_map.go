package graphfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/internal/naming"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file maps plain tables by what their values have proved, as package sqldb does by a catalog.

func (g *guess) note(format string, args ...any) {
	g.Notes = append(g.Notes, fmt.Sprintf(format, args...))
}

// doubt is a note that a copy shows too.
func (g *guess) doubt(format string, args ...any) {
	g.note(format, args...)
	g.Warnings = append(g.Warnings, fmt.Sprintf(format, args...))
}

func (s *suspect) String() string { return s.table.name + "." + value.Printable(s.name) }

func (g *guess) mapAll() {
	labels := naming.Set{}
	for _, c := range g.candidates {
		c.label = labels.First(cmp.Or(naming.Camel(naming.Singular(c.title)), c.name))
		g.Tables[c.name] = c.spec
		g.findKey(c)
	}
	for _, c := range g.candidates {
		for _, s := range c.suspects {
			g.findParent(s)
		}
	}
	types := map[*candidate]naming.Set{}
	for _, c := range g.candidates {
		types[c] = naming.Set{}
	}
	for _, c := range g.candidates {
		if !c.joins() {
			g.addNodes(c, types[c])
		}
	}
	for _, c := range g.candidates {
		if c.joins() {
			g.addJoin(c, types[c.links[0].parent])
		}
	}
	if len(g.Relationships) == 0 && len(g.candidates) > 1 {
		g.doubt("no foreign key was found, so the graph has no relationships: run plan, and add them to the file")
	}
}

// findKey prefers id to code, and takes a first column of another name only if that names no other table.
func (g *guess) findKey(c *candidate) {
	possible := lists.Keep(c.suspects, func(s *suspect) bool {
		_, refers := naming.Role(s.name)
		return s.isOwn() || refers && s.name == c.columns[0] && !slices.ContainsFunc(g.candidates, s.names)
	})
	isID := func(s *suspect) int { return side(strings.HasSuffix(strings.ToLower(s.name), "id")) }
	slices.SortStableFunc(possible, func(a, b *suspect) int { return isID(b) - isID(a) })
	for _, s := range possible {
		if s.values == c.rows && s.repeats == 0 {
			c.key = s
			g.note("%s is the key: its %s differ, and none is null", s, value.Count(c.rows, "value"))
			return
		}
		tell := g.note
		if s.isOwn() && isID(s) == 1 && c.failedID == nil {
			c.failedID = s
			tell = g.doubt
		}
		tell("%s is no key: it has %s and %s", s,
			value.Count(s.repeats, "repeat"), value.Count(c.rows-s.values, "null"))
	}
}

func (g *guess) findParent(s *suspect) {
	if s.values == 0 || s.isOwn() && s == s.table.key {
		return
	}
	keyed := lists.Keep(g.candidates, func(c *candidate) bool { return c.key != nil && c.key != s })
	named := lists.Keep(keyed, func(c *candidate) bool {
		return s.names(c) || len(s.role) > 0 && s != s.table.key && strings.EqualFold(s.name, c.key.name)
	})
	// Of line and invoice_line, invoice_line_id names the longer.
	slices.SortStableFunc(named, func(a, b *candidate) int { return len(b.title) - len(a.title) })
	holds := func(c *candidate) bool { return s.found[c.key].values == s.values }
	// The keys of a table's bad rows are not known, so each of those may stand for a missing value.
	mayHold := func(c *candidate) bool {
		return s.found[c.key].values > 0 && s.values-s.repeats-s.found[c.key].distinct <= c.bad && c.bad > 0
	}
	keyless := lists.Keep(g.candidates, func(c *candidate) bool { return c.key == nil && c != s.table && s.names(c) })
	switch possible := lists.Keep(keyed, holds); {
	case len(named) > 0 && s.isText != named[0].key.isText && s.oddText+named[0].key.oddText != "":
		g.doubt("%s stays a property: only one of it and %s is text, and the other has %s, which is no plain integer; "+
			"to link them, spell them alike", s, named[0].key, value.Brief(s.oddText+named[0].key.oddText))
	case len(named) > 0 && (holds(named[0]) || mayHold(named[0])):
		s.parent = named[0]
		s.table.links = append(s.table.links, s)
		if s.isText != s.parent.key.isText {
			g.asText(s)
			g.asText(s.parent.key)
		}
		if holds(s.parent) {
			g.note("%s is a foreign key: its %s are all in %s", s, value.Count(s.values, "value"), s.parent.key)
		} else {
			g.note("%s is a foreign key: its %s are in %s, but for %s, which that table's bad rows may hold", s,
				value.Count(s.values, "value"), s.parent.key, value.Count(s.values-s.found[s.parent.key].values, ""))
		}
	case len(named) > 0:
		g.doubt("%s stays a property: %s of its %s are not in %s; to link the others, add the relationship to what "+
			"plan prints", s, value.Count(s.values-s.found[named[0].key].values, ""),
			value.Count(s.values, "value"), named[0].key)
	case len(keyless) > 0:
		g.doubt("%s stays a property, since table %s has no key", s, keyless[0].name)
	case len(possible) > 0 && s != s.table.key && len(s.role) > 0:
		slices.SortStableFunc(possible, func(a, b *candidate) int { return cmp.Compare(a.rows, b.rows) })
		keys := value.MapList(possible[:min(len(possible), 5)], func(c *candidate) string { return c.key.String() })
		g.doubt("%s stays a property, since its name shows no table: its values are all in %s; if it refers to one "+
			"of them, add the relationship to what plan prints", s, strings.Join(keys, ", and in "))
	}
}

func (g *guess) asText(s *suspect) {
	spec := g.Tables[s.table.name]
	if spec.Cast == nil {
		spec.Cast = map[string]string{}
	}
	spec.Cast[s.name] = "string"
	g.Tables[s.table.name] = spec
}

// joins tells a table that does nothing but link two rows. One with an id holds things, even if an id repeats.
func (c *candidate) joins() bool {
	return c.key == nil && (c.failedID == nil || c.failedID.parent != nil) &&
		len(c.links) == 2 && c.links[0].values == c.rows && c.links[1].values == c.rows
}

// keyFrom spells the property out, since a write reads a meaning into some names.
func keyFrom(key, from *suspect) schema.Key {
	if key.name == from.name && !strings.ContainsAny(from.name, ".<") {
		return schema.Key{{Column: from.name}}
	}
	return schema.Key{{Property: column.Unescape(key.name), Column: from.name}}
}

func (s *suspect) endpoint() schema.Endpoint {
	return schema.Endpoint{Label: s.parent.label, Key: keyFrom(s.parent.key, s)}
}

func (g *guess) addNodes(c *candidate, types naming.Set) {
	nodes := schema.NodeMapping{Labels: []string{c.label}}
	own := schema.Endpoint{Ref: column.ID}
	switch {
	case c.key != nil:
		nodes.Key = keyFrom(c.key, c.key)
		own = schema.Endpoint{Label: c.label, Key: nodes.Key}
	case c.unread != nil:
		nodes.Mode = schema.Merge
		g.note("table %s has no key and no relationships, since it cannot be read as it stands: %v", c.name, c.unread)
	default:
		nodes.Mode = schema.Merge // by content
		g.doubt("table %s has no key, so a later run cannot tell a changed row from a new one", c.name)
	}
	if c.key == nil && len(c.links) > 0 {
		nodes.Ref = column.ID
		g.Tables[c.name] = graph.Table{Relation: c.name, Cast: g.Tables[c.name].Cast}
	}
	for _, s := range c.links {
		if s != c.key {
			nodes.Exclude = append(nodes.Exclude, s.name)
		}
		link := schema.RelationshipMapping{
			Type:   types.First(naming.Types([]string{s.name}, strings.Join(s.role, "_"), s.parent.label)...),
			Source: own, Target: s.endpoint(), Optional: s.values < c.rows, Columns: []string{},
		}
		g.Relationships = append(g.Relationships, graph.Relationships{Table: c.name, RelationshipMapping: link})
	}
	g.Nodes = append(g.Nodes, graph.Nodes{Table: c.name, NodeMapping: nodes})
}

func (g *guess) addJoin(c *candidate, types naming.Set) {
	r := schema.RelationshipMapping{
		Type:   types.First(cmp.Or(naming.UpperSnake(naming.Words(c.title)), c.name)),
		Source: c.links[0].endpoint(), Target: c.links[1].endpoint(),
	}
	g.note("table %s becomes relationships: it has no key of its own, and each row links two others", c.name)
	if c.pair == nil || c.pair.repeats > 0 || !slices.Equal(c.references[:2], c.links) {
		r.KeepParallel = true
		g.doubt("table %s has no key, so a later run cannot tell a changed row from a new one", c.name)
	}
	for _, name := range c.columns {
		prefix, _, dotted := strings.Cut(name, ".")
		isEnd := name == c.links[0].name || name == c.links[1].name
		special := slices.Contains([]string{column.SourcePrefix, column.TargetPrefix, column.RelPrefix}, prefix+".")
		if dotted && special && !isEnd {
			if r.Properties == nil {
				r.Properties = map[string]string{}
			}
			r.Properties[name] = name
		}
	}
	g.Relationships = append(g.Relationships, graph.Relationships{Table: c.name, RelationshipMapping: r})
}
