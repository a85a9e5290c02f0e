package cdc

import (
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// This file writes the difference between the model and the target. The server checks uniqueness at each
// change, so all that frees a key goes before all that takes one.

const (
	nodeByID         = "UNWIND $rows AS row MATCH (e) WHERE id(e) = row[0] "
	relationshipByID = "UNWIND $rows AS row MATCH ()-[e]->() WHERE id(e) = row[0] "
)

// writes holds the rows of each statement.
type writes map[string][]any

func (w writes) add(cypher string, row ...any) { w[cypher] = append(w[cypher], row) }

func (m *model) run(stages ...writes) error {
	for _, w := range stages {
		for _, cypher := range lists.SortedKeys(w) {
			if err := m.each(w[cypher], cypher, func([]any) error { return nil }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *model) store() error {
	unlink := writes{}
	remove := writes{}
	release := writes{}
	set := writes{}
	label := writes{}
	fresh := map[string][]*entity{}
	for _, n := range m.entities {
		match := nodeByID
		if n.kind != "" {
			match = relationshipByID
		}
		switch {
		case n.stored == n.now:
		case n.now == nil && n.kind != "":
			unlink.add(match+"DELETE e", n.id)
		case n.now == nil:
			remove.add(match+"DETACH DELETE e", n.id)
		case n.stored == nil && n.kind == "":
			labels := neo.Labels(lists.Sorted(n.now.Labels)...)
			fresh[labels] = append(fresh[labels], n)
		case n.stored != nil:
			first, then := m.edits(n)
			if len(first) > 0 {
				release.add(match+"SET e += row[1]", n.id, first)
			}
			if len(then) > 0 {
				set.add(match+"SET e += row[1]", n.id, then)
			}
			for _, lost := range lists.Without(n.stored.Labels, n.now.Labels...) {
				release.add(match+"REMOVE e"+neo.Labels(lost), n.id)
			}
			for _, gained := range lists.Without(n.now.Labels, n.stored.Labels...) {
				label.add(match+"SET e"+neo.Labels(gained), n.id)
			}
		}
	}
	if err := m.run(unlink, remove, release, set, label); err != nil {
		return err
	}
	for _, labels := range lists.SortedKeys(fresh) {
		if err := m.createNodes(labels, fresh[labels]); err != nil {
			return err
		}
	}
	create := writes{}
	for _, r := range m.entities {
		if r.kind != "" && r.stored == nil && r.alive() {
			create.add(byEnds+"CREATE (s)-[e"+neo.Labels(r.kind)+"]->(t) SET e = row[2]",
				r.source.id, r.target.id, properties(r))
		}
	}
	return m.run(create)
}

// edits gives the properties to remove first, and those to set.
func (m *model) edits(n *entity) (first, then map[string]any) {
	first = map[string]any{}
	then = map[string]any{}
	for name, v := range n.now.Properties {
		if !value.Same(v, n.stored.Properties[name]) {
			then[name] = toDriver(v)
		}
	}
	for name, old := range n.stored.Properties {
		v, kind := n.now.Properties[name], value.KindOf(old)
		if v != nil && then[name] == nil {
			continue
		}
		// The server does not store a value over one that it counts as equal.
		mayEqual := kind == schema.KindList || kind != value.KindOf(v) && v != nil ||
			neo.NeedsEraseFirst(old) || neo.NeedsEraseFirst(v)
		inKey := func(c schema.Constraint) bool { return slices.Contains(c.Properties, name) }
		if mayEqual || slices.ContainsFunc(m.unique, inKey) {
			first[name] = nil
		} else if v == nil {
			then[name] = nil
		}
	}
	return first, then
}

func properties(n *entity) any {
	out := make(map[string]any, len(n.now.Properties))
	for name, v := range n.now.Properties {
		out[name] = toDriver(v)
	}
	return out
}

func (m *model) createNodes(labels string, all []*entity) error {
	cypher := "UNWIND $rows AS row CREATE (e" + labels + ") SET e = row RETURN collect(id(e))"
	return m.each(value.MapList(all, properties), cypher, func(row []any) error {
		for _, id := range row[0].([]any) {
			all[0].id = integer(id)
			all = all[1:]
		}
		return nil
	})
}
