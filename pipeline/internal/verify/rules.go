package verify

import (
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/schema"
)

// rules say what identifies a node, and what counts. Both sides have the same.
type rules struct {
	dir string
	// keys identify nodes, and ends are those by which relationships find them.
	keys, ends []nodeKey
	// compared tells whether a node of the actual graph counts. One that does not can be an end in both.
	compared func(*entity) bool
	// ignored are the excluded properties, which a pipeline's own tables still have, and those of markers.
	ignored []string
	// markers are the labels that a sync adds.
	markers []string
}

func (r *rules) addMarkers(markers []graph.Marker) {
	for _, m := range markers {
		r.markers = append(r.markers, m.Label)
		r.ignored = append(r.ignored, m.Property)
	}
}

// addKeys takes the keys of a mapping. The first that fits a node identifies it.
func (r *rules) addKeys(m *graph.Mapping) {
	add := func(list *[]nodeKey, label string, key schema.Key, prefix string) {
		k := newNodeKey(label, keys.Properties(key, prefix))
		same := func(other nodeKey) bool {
			return other.label == k.label && slices.Equal(other.properties, k.properties)
		}
		if len(key) > 0 && !slices.ContainsFunc(*list, same) {
			*list = append(*list, k)
		}
	}
	for _, n := range m.Nodes {
		if len(n.Labels) > 0 {
			add(&r.keys, n.Labels[0], n.Key, "")
		}
	}
	for _, rel := range m.Relationships {
		for _, list := range []*[]nodeKey{&r.keys, &r.ends} {
			add(list, rel.Source.Label, rel.Source.Key, column.SourcePrefix)
			add(list, rel.Target.Label, rel.Target.Key, column.TargetPrefix)
		}
	}
	for _, constraint := range m.Constraints {
		if constraint.Unique() && constraint.Label != "" {
			r.keys = append(r.keys, newNodeKey(constraint.Label, constraint.Properties))
		}
	}
}

// encode first takes the ignored properties out of the entity.
func (r *rules) encode(b []byte, e *entity) []byte {
	if len(r.ignored) > 0 {
		isIgnored := func(p property) bool { return slices.Contains(r.ignored, p.name) }
		e.properties = slices.DeleteFunc(e.properties, isIgnored)
	}
	return e.appendTo(b)
}

// keyOf gives nil for a node that has none.
func (r *rules) keyOf(e *entity) *nodeKey {
	for i := range r.keys {
		if r.keys[i].fits(e) {
			return &r.keys[i]
		}
	}
	return nil
}

// nodeKey is a label, and the properties that identify its nodes, in name order.
type nodeKey struct {
	label      string
	properties []string
}

func newNodeKey(label string, properties []string) nodeKey {
	return nodeKey{label, lists.Sorted(properties)}
}

func (k nodeKey) fits(e *entity) bool {
	return slices.Contains(e.tokens, k.label) &&
		!slices.ContainsFunc(k.properties, func(name string) bool { return e.get(name) == nil })
}

// appendTo adds equal bytes where Neo4j takes the keys for equal.
func (k nodeKey) appendTo(b []byte, e *entity) []byte {
	b = value.Append(b, k.label)
	for _, name := range k.properties {
		b = value.AppendKey(value.Append(b, name), e.get(name))
	}
	return b
}

// appendKeyOf is appendTo for the label or the type of a row, and its own key.
func appendKeyOf(b []byte, e *mapping.Element) []byte {
	var key entity
	for _, p := range e.Properties[:len(e.Key)] {
		key.set(p.Name, p.Value)
	}
	return newNodeKey(e.Tokens[0], e.Key).appendTo(b, &key)
}
