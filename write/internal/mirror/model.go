package mirror

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// This file knows what a job maps, which is all that a mirror compares, erases or deletes. The mapping tells some of
// that, and the rows the rest.

// model numbers all labels, types and properties. The number 0 is the lack of a label.
type model struct {
	names   []string
	numbers map[string]int

	uses []*use
	// mapped has the labels that the job gives to nodes, and owned the sets of them whose nodes it may delete.
	mapped set
	owned  [][]int
	// labels has what to read of each label's nodes, in the order of scans.
	labels map[int]*label
	scans  []*label
	// shapes has the properties by which keyless nodes are matched, for each set of labels.
	shapes map[string]set
	types  map[int]*relationshipType
	// ends has the keys by which rows find the ends of relationships, and unique those of the target's constraints.
	ends, unique []key
}

type set map[int]bool

// use is one way in which rows make entities: an entry, or the merged end of one.
type use struct {
	step int
	// end is set where the row belongs to a relationship, and updates where it makes no entity.
	end, updates bool
	// removes is set where a null erases the value of an earlier row with the same key.
	removes bool
	// erasable has the properties that it compares, unless the entry keeps the stored ones.
	erasable   set
	keepsNulls bool
	// ownKey has the properties of the entry's key, which are content in a row that has only a part of it.
	ownKey []int
	// shapes and scans are those of its rows that have no key.
	shapes []string
	scans  []*label
}

// key is a label, and the properties that identify its nodes, in order.
type key struct {
	label      int
	properties []int
}

func (k key) equal(other key) bool {
	return k.label == other.label && slices.Equal(k.properties, other.properties)
}

// kind is the entities that one key identifies, whichever entries make them.
type kind struct {
	key
	// parallel is set where relationships with no key are told apart by their content.
	parallel bool
	uses     []*use
}

// made tells that some entry creates them, and does not only update them.
func (k *kind) made() bool {
	return slices.ContainsFunc(k.uses, func(u *use) bool { return !u.updates })
}

type label struct {
	name, number int
	kinds        []*kind
	// keyless is set where an entry of nodes is scanned under it, and not only the ends of relationships.
	keyless bool
	columns []int
}

type relationshipType struct {
	name  int
	kinds []*kind
	// owners has the entries that make such relationships.
	owners  []*graph.Relationships
	columns []int
	// content has the properties by which parallel ones are matched.
	content set
}

func (m *model) number(name string) int {
	number, known := m.numbers[name]
	if !known {
		number = len(m.names)
		m.names = append(m.names, strings.Clone(name))
		m.numbers[m.names[number]] = number
	}
	return number
}

func (m *model) numbered(names []string) []int { return value.MapList(names, m.number) }

func (m *model) named(numbers []int) []string {
	return value.MapList(numbers, func(number int) string { return m.names[number] })
}

func (m *model) key(label string, properties []string) key {
	return key{m.number(label), lists.Sorted(m.numbered(properties))}
}

func newModel(ctx context.Context, conn *neo.Conn, job *graph.Job) (*model, error) {
	m := &model{
		names: []string{""}, numbers: map[string]int{"": 0}, mapped: set{},
		labels: map[int]*label{}, shapes: map[string]set{}, types: map[int]*relationshipType{},
	}
	for at, s := range job.Steps() {
		if s.Nodes != nil {
			m.addNodes(at, s)
		} else {
			m.addRelationships(at, s)
		}
	}
	catalog, err := conn.Catalog(ctx)
	if err != nil && !neo.Is(err, "Forbidden") {
		return nil, err
	}
	for _, c := range catalog.Constraints {
		// The property of a key constraint cannot be erased.
		if c.Kind == "unique" && c.Label != "" {
			m.unique = append(m.unique, m.key(c.Label, c.Properties))
		}
	}
	return m, nil
}

// The uses of a step are in this order.
const (
	ownUse = iota
	sourceUse
	targetUse
	usesOfStep
)

func (m *model) addUses(step int, mode schema.Mode, nulls schema.Nulls, ownKey []string) *use {
	for role := range usesOfStep {
		m.uses = append(m.uses, &use{
			step: step, end: role != ownUse, updates: mode == schema.Update, erasable: set{},
			removes: nulls == schema.RemoveOnNull, keepsNulls: nulls == schema.KeepOnNull,
		})
	}
	own := m.uses[step*usesOfStep]
	own.ownKey = m.numbered(ownKey)
	return own
}

func (m *model) addNodes(step int, s graph.Step) {
	n := s.Nodes
	properties := keys.Properties(n.Key, "")
	u := m.addUses(step, s.Mode(), n.Nulls, properties)
	labels := m.numbered(slices.Concat(n.Labels, n.Spring.Parents))
	m.noteLabels(u, labels)
	if len(properties) > 0 {
		m.nodeKind(m.key(n.Labels[0], properties), u)
	}
	if !u.updates && (len(labels) > 0 || n.LabelColumn == "") {
		m.own(labels)
	}
}

// noteLabels takes those of a row. The first of an update only finds the node.
func (m *model) noteLabels(u *use, labels []int) {
	for at, name := range labels {
		if !u.end && (at > 0 || !u.updates) {
			m.mapped[name] = true
		}
	}
}

func (m *model) own(labels []int) {
	m.label(cmp.Or(labels...)).keyless = true
	labels = sortedSet(labels)
	if !slices.ContainsFunc(m.owned, func(other []int) bool { return slices.Equal(other, labels) }) {
		m.owned = append(m.owned, labels)
	}
}

// owns tells whether a node may be deleted. Foreign is set if it has labels that the job does not know.
func (m *model) owns(labels []int, foreign bool) bool {
	return slices.ContainsFunc(m.owned, func(own []int) bool {
		return hasAll(labels, own) && (len(own) > 0 || len(labels) == 0 && !foreign)
	})
}

func (m *model) label(name int) *label {
	if m.labels[name] == nil {
		m.labels[name] = &label{name: name, number: len(m.scans)}
		m.scans = append(m.scans, m.labels[name])
	}
	return m.labels[name]
}

// kindIn finds or adds a kind, and gives its place.
func kindIn(kinds *[]*kind, k key, parallel bool, u *use) int {
	at := slices.IndexFunc(*kinds, func(other *kind) bool { return other.equal(k) && other.parallel == parallel })
	if at < 0 {
		at = len(*kinds)
		*kinds = append(*kinds, &kind{key: k, parallel: parallel})
	}
	(*kinds)[at].uses = lists.AddNew((*kinds)[at].uses, u)
	return at
}

func (m *model) nodeKind(k key, u *use) int { return kindIn(&m.label(k.label).kinds, k, false, u) }

func (m *model) addRelationships(step int, s graph.Step) {
	r := s.Relationships
	u := m.addUses(step, s.Mode(), r.Nulls, keys.Properties(r.Key, column.RelPrefix))
	for side, end := range [2]schema.Endpoint{r.Source, r.Target} {
		if end.Ref != "" {
			continue
		}
		k := m.key(end.Label, keys.Properties(end.Key, mapping.SideNames[side]+"."))
		m.label(k.label)
		if !slices.ContainsFunc(m.ends, k.equal) {
			m.ends = append(m.ends, k)
		}
	}
	if r.Type != "" {
		m.relationshipType(m.number(r.Type), r, u)
	}
}

func (m *model) relationshipType(name int, r *graph.Relationships, u *use) *relationshipType {
	if m.types[name] == nil {
		m.types[name] = &relationshipType{name: name, content: set{}}
	}
	t := m.types[name]
	if !u.updates {
		t.owners = lists.AddNew(t.owners, r)
	}
	return t
}

// shapeName takes labels in order.
func shapeName(labels []int) string { return fmt.Sprint(labels) }

// chooseColumns follows the rows of nodes.
func (m *model) chooseColumns(given map[*use]set) {
	for _, l := range m.scans {
		var names []int
		for _, k := range l.kinds {
			names = append(names, k.properties...)
			for _, u := range k.uses {
				names = append(names, lists.SortedKeys(given[u])...)
			}
		}
		for _, k := range slices.Concat(m.ends, m.unique) {
			if k.label == l.name {
				names = append(names, k.properties...)
			}
		}
		l.columns = sortedSet(append(l.columns, names...))
	}
}

// Check gives the faults that keep a job from being a mirror, and has the server compile the scopes.
func Check(ctx context.Context, conn *neo.Conn, job *graph.Job) (faults []graph.Fault, _ error) {
	add := func(path string, err error) {
		if err != nil {
			faults = append(faults, graph.Fault{Path: path, Message: err.Error()})
		}
	}
	m := job.Mirror
	add("mirror", m.Check())
	if mark := m.MarkLabel + m.MarkProperty; mark == neo.LedgerLabel || mark == neo.StampProperty {
		add("mirror", fmt.Errorf("%s is kept for cypherframe's own use, so it cannot be the mark", mark))
	} else if mark != "" {
		add("mirror", neo.CheckName(mark))
	}
	for _, s := range job.Steps() {
		add(s.Path, checkStep(s))
	}
	params, err := conn.Params(m.Params)
	add("mirror.params", err)
	for _, scope := range [][3]string{
		{"mirror.scope", "(n)", m.Scope},
		{"mirror.relationship_scope", "(source)-[rel]->(target)", m.RelationshipScope},
	} {
		_, err := conn.Rows(ctx, "MATCH "+scope[1]+" WITH * LIMIT 0 WHERE "+condition(scope[2])+" RETURN 1", params)
		if err != nil && neo.Code(err) == "" {
			return nil, err
		}
		add(scope[0], err)
	}
	return faults, nil
}

func checkStep(s graph.Step) error {
	var all []string
	if s.Nodes != nil {
		all = keys.Properties(s.Nodes.Key, "")
	} else {
		r := s.Relationships
		all = keys.Properties(slices.Concat(r.Key, r.Source.Key, r.Target.Key), "")
	}
	switch {
	case s.Mode() == schema.Delete:
		return fmt.Errorf("a mirror finds for itself what to delete: leave out %s", deleteMode)
	case slices.ContainsFunc(all, func(name string) bool { return strings.HasSuffix(name, "elementId>") }):
		return errByElementID
	}
	return nil
}

// condition keeps a user's Cypher to itself. The line break ends a comment.
func condition(cypher string) string {
	if strings.TrimSpace(cypher) == "" {
		return "true"
	}
	return "(\n" + cypher + "\n)"
}
