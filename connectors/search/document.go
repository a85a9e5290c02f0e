package search

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/search/internal/spel"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file makes the documents of an entity.

// ref names a document.
type ref struct{ index, id string }

func (r ref) String() string { return r.index + "/" + value.Brief(r.id) }

type doc struct {
	ref
	// rules are those that have made it.
	rules []*rule
	body  []byte
	// points are the fields that have geographic points.
	points []string
}

const mostIDBytes, mostDocumentBytes = 512, 50 << 20

func (m *mapping) entity(e *change.Event, image *change.Image) *spel.Entity {
	out := &spel.Entity{
		ID:         e.ID,
		Type:       e.Type,
		Labels:     image.Labels,
		Properties: image.Properties,
		Hidden:     m.side(e.Type != "").blacklist,
	}
	end := func(end change.End) *spel.Entity {
		return &spel.Entity{
			ID: end.ID, Labels: end.Labels, Properties: end.Properties, Hidden: m.nodes.blacklist, Partial: true,
		}
	}
	if e.Type != "" {
		out.Start = end(e.Source)
		out.End = end(e.Target)
	}
	return out
}

func (m *mapping) idOf(e *spel.Entity) (string, error) {
	if m.key == "" {
		return e.ID, nil
	}
	if e.Properties[m.key] == nil {
		return "", fmt.Errorf("it lacks the key property %q", m.key)
	}
	id := value.Text(e.Properties[m.key])
	if id == "" || len(id) > mostIDBytes {
		return "", fmt.Errorf("its key %q has %s, and a document's id has 1 to %d", m.key, value.Count(len(id), "byte"),
			mostIDBytes)
	}
	return id, nil
}

// indexOf gives "" for an entity that the rule does not match.
func (r *rule) indexOf(e *spel.Entity) (string, error) {
	v, err := r.condition.run(e)
	var matches bool
	if err == nil {
		matches, err = spel.Truth(v)
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("%s, condition: %w", r.name, err)
	case !matches:
		return "", nil
	case r.index.constant:
		return r.index.source, nil
	}
	v, err = r.index.run(e)
	if err == nil && v == nil {
		err = errors.New("it is null")
	} else if err == nil {
		err = checkIndex(value.Text(v))
	}
	if err != nil {
		return "", fmt.Errorf("%s, index: %w", r.name, err)
	}
	return value.Text(v), nil
}

// locateDocs gives the documents without their content. A rule that fails does not hold up the others.
func (m *mapping) locateDocs(e *spel.Entity) (docs []*doc, bad error) {
	for _, r := range m.side(e.Type != "").rules {
		index, err := r.indexOf(e)
		if at := slices.IndexFunc(docs, func(d *doc) bool { return d.index == index }); at >= 0 {
			docs[at].rules = append(docs[at].rules, r)
		} else if index != "" {
			docs = append(docs, &doc{ref: ref{index: index}, rules: []*rule{r}})
		} else if bad == nil {
			bad = err
		}
	}
	if len(docs) == 0 {
		return nil, bad
	}
	id, err := m.idOf(e)
	if err != nil {
		return nil, err
	}
	for _, d := range docs {
		d.id = id
	}
	return docs, bad
}

// queryFunc runs a field's query.
type queryFunc func(cypher string, e *spel.Entity) (any, error)

// fill gives a document its body. Of two rules, the later one's fields win, and the type is a list.
func (m *mapping) fill(d *doc, e *spel.Entity, ask queryFunc) (err error) {
	fields := make(map[string]any, len(e.Properties)+4)
	types := []any{}
	for _, r := range d.rules {
		for _, field := range r.fields {
			if field.query != "" {
				fields[field.name], err = ask(field.query, e)
			} else {
				fields[field.name], err = field.run(e)
			}
			if err != nil && !errors.Is(err, spel.ErrAbsent) {
				return fmt.Errorf("%s, field %q: %w", r.name, field.name, err)
			}
		}
		if name, err := r.typ.run(e); err != nil {
			return fmt.Errorf("%s, type: %w", r.name, err)
		} else if name != nil && name != "" {
			types = lists.AddNew(types, any(value.Text(name)))
		}
	}
	if m.remaining {
		m.addRemaining(fields, e)
	}
	if m.excludeEmpty {
		maps.DeleteFunc(fields, func(_ string, v any) bool { return v == nil })
	}
	name := "type"
	if _, taken := fields[name]; taken && len(types) > 0 {
		name = "@type"
		_, taken = fields[name]
		if taken {
			types = nil
			m.warn(`some documents have the fields "type" and "@type" of their own, ` +
				`so their mapping's type is left out`)
		} else {
			m.warn(`some documents have a field "type" of their own, so their mapping's type is in "@type"`)
		}
	}
	if len(types) == 1 {
		fields[name] = types[0]
	} else if len(types) > 1 {
		fields[name] = types
	}
	if err := d.encode(fields); err != nil {
		return err
	}
	if len(d.body) > mostDocumentBytes {
		return fmt.Errorf("its document is larger than %d MiB", mostDocumentBytes>>20)
	}
	return nil
}

// addRemaining follows the module, in which a node's computed field wins, and a relationship's stored property does.
func (m *mapping) addRemaining(fields map[string]any, e *spel.Entity) {
	for name, v := range e.Properties {
		_, computed := fields[name]
		if computed && m.key == "" {
			m.warn(fmt.Sprintf("the default mapping has a field %q of its own, "+
				"so it or the property of that name is left out: write a mapping file", name))
		}
		if computed && e.Type == "" || slices.Contains(e.Hidden, name) {
			continue
		}
		for _, hidden := range e.Hidden {
			if strings.EqualFold(strings.TrimSpace(hidden), name) {
				m.warn(fmt.Sprintf("the property %q is indexed, since the blacklist has %q and its names are exact",
					name, hidden))
			}
		}
		fields[name] = v
	}
}

// reject keeps the blacklisted properties out of wherever rejects go.
func (m *mapping) reject(e *change.Event, reason string) change.Reject {
	for _, image := range []**change.Image{&e.Before, &e.After} {
		if *image != nil {
			shown := maps.Clone((*image).Properties)
			for _, name := range m.side(e.Type != "").blacklist {
				delete(shown, name)
			}
			*image = &change.Image{Labels: (*image).Labels, Properties: shown}
		}
	}
	return e.Reject("%s", reason)
}
