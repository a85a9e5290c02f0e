package cdc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// This file reads what a batch touches into the model.

// each runs a statement that unwinds $rows, a few at a time: the server takes in a whole message
// before it counts memory.
func (m *model) each(rows []any, cypher string, fn func(row []any) error) error {
	const mostBytes = 4 << 20
	for len(rows) > 0 {
		n := 0
		for bytes := 0; n < len(rows) && bytes < mostBytes; n++ {
			bytes += value.Size(rows[n])
		}
		if err := m.tx.Each(cypher, map[string]any{"rows": rows[:n]}, fn); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// fetch gives fn the id, the properties and some more items of each e that matches.
// They come in one record, since the driver's cost is for each.
func (m *model) fetch(rows []any, match, more string, fn func(row []any)) error {
	var found []any
	var decoder neo.Decoder
	read := func(properties string) error {
		found = nil
		cypher := match + " RETURN collect([id(e), " + properties + ", " + more + "])"
		return m.each(rows, cypher, func(record []any) error {
			decoded, err := decoder.Decode(record[0])
			if err != nil {
				return fmt.Errorf("in the target, property %w", err)
			}
			found = append(found, decoded.([]any)...)
			return nil
		})
	}
	err := read("properties(e)")
	if err == nil && decoder.Doubts > 0 {
		err = read(neo.TimesAsText("properties(e)"))
		neo.FromText(found)
	}
	for i := 0; i < len(found) && err == nil; i++ {
		fn(found[i].([]any))
	}
	return err
}

// load takes an internal id, properties and labels. It gives the same entity for the same id.
func (m *model) load(row []any, l link) *entity {
	at := graphscan.Place{Relationship: l.kind != "", ID: integer(row[0])}
	n := m.loaded[at]
	if n != nil {
		return n
	}
	n = &entity{id: at.ID, stored: &change.Image{Labels: neo.Strings(row[2]), Properties: object(row[1])}, link: l}
	m.set(n, n.stored)
	m.loaded[at] = n
	m.entities = append(m.entities, n)
	if m.marked() && slices.Contains(n.stored.Labels, m.marker.Label) {
		m.byID[text(n.stored.Properties[m.marker.Property])] = n
	}
	return n
}

func (m *model) loadNodes() error {
	var ids []any
	met := map[string]bool{}
	for _, e := range m.Events {
		own := []string{e.ID}
		if e.Type != "" {
			own = []string{e.Source.ID, e.Target.ID}
		}
		for _, id := range own {
			if m.marked() && !met[id] {
				ids = append(ids, id)
				met[id] = true
			}
		}
	}
	match := "UNWIND $rows AS id MATCH (e" + neo.Labels(m.marker.Label) + " {" + neo.Quote(m.marker.Property) + ": id})"
	err := m.fetch(ids, match, "labels(e)", func(row []any) { m.load(row, link{}) })
	for _, c := range m.indexed {
		if err == nil {
			err = m.loadByKey(c)
		}
	}
	return err
}

// loadByKey reads the entities that have the batch's keys of one constraint.
func (m *model) loadByKey(c schema.Constraint) error {
	var keys []any
	met := map[string]bool{}
	add := func(image *change.Image, kind string) {
		key := keyOf(c, image, kind)
		if key == nil {
			return
		}
		if packed := string(value.Append(nil, key)); !met[packed] {
			keys = append(keys, toDriver(key))
			met[packed] = true
		}
	}
	for _, e := range m.Events {
		add(e.After, e.Type)
		if !m.marked() {
			add(e.Before, e.Type)
			add(&e.Source.Image, "")
			add(&e.Target.Image, "")
		}
	}
	var tests []string
	for i, name := range c.Properties {
		tests = append(tests, fmt.Sprintf("%s: key[%d]", neo.Quote(name), i))
	}
	key := " {" + strings.Join(tests, ", ") + "}"
	match := "(e" + neo.Labels(c.Label) + key + ")"
	labels := "labels(e)"
	if c.Type != "" {
		match = "()-[e" + neo.Labels(c.Type) + key + "]->()"
		labels = "null"
	}
	load := func(row []any) { m.load(row, link{kind: c.Type}) }
	return m.fetch(keys, "UNWIND $rows AS key MATCH "+match, labels, load)
}

// byEnds finds two nodes by their ids, in a way that no statistics can turn into a scan.
const byEnds = "UNWIND $rows AS row MATCH (s) WHERE id(s) = row[0] WITH row, s SKIP 0 " +
	"MATCH (t) WHERE id(t) = row[1] WITH row, s, t SKIP 0 "

// loadRelationships looks between each two nodes once, however many events they have.
func (m *model) loadRelationships(links map[*change.Event]link) error {
	var order []link
	wanted, rows := map[link]map[string]any{}, map[string][]any{}
	for _, e := range m.Events {
		l := links[e]
		if !l.source.alive() || !l.target.alive() || l.source.stored == nil || l.target.stored == nil ||
			!m.marked() && e.Op == change.Created {
			continue
		}
		if wanted[l] == nil {
			wanted[l] = map[string]any{}
			rows[l.kind] = append(rows[l.kind], []any{l.source.id, l.target.id, len(order), wanted[l]})
			order = append(order, l)
		}
		wanted[l][e.ID] = true
	}
	for _, kind := range lists.SortedKeys(rows) {
		cypher := byEnds + "MATCH (s)-[e" + neo.Labels(kind) + "]->(t) "
		if m.marked() {
			cypher += "WHERE row[3][toStringOrNull(e." + neo.Quote(m.marker.Property) + ")] "
		}
		err := m.fetch(rows[kind], cypher, "null, row[2]", func(row []any) {
			l := order[integer(row[3])]
			if r := m.load(row, l); r.alive() {
				m.list(l, r)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// toDriver leaves the event's own lists as they are, since a batch may be played again.
func toDriver(v any) any {
	if list, ok := v.([]any); ok {
		return value.MapList(list, toDriver)
	}
	return neo.ToDriver(v)
}
