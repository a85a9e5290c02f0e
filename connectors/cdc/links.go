package cdc

import (
	"slices"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file finds the relationship of an event among those between its ends.

// nameOf is what a relationship goes by: its id in the source or, with no marker, its properties.
func (m *model) nameOf(properties map[string]any) string {
	if m.marked() {
		return text(properties[m.marker.Property])
	}
	var name []byte
	for _, key := range lists.SortedKeys(properties) {
		name = value.Append(value.Append(name, key), properties[key])
	}
	return string(name)
}

func (m *model) list(l link, r *entity) {
	if m.between[l] == nil {
		m.between[l] = map[string][]*entity{}
	}
	name := m.nameOf(r.now.Properties)
	m.between[l][name] = append(m.between[l][name], r)
}

// pick takes the event's relationship off the list. It is nil if there is none, and ok unless several might be it.
func (m *model) pick(e *change.Event, l link) (r *entity, ok bool) {
	all, name := m.between[l], e.ID
	switch {
	case m.marked():
	case e.Op == change.Created:
		return nil, true
	default:
		name, ok = m.closest(e, all)
		if !ok {
			return nil, len(all) == 0
		}
	}
	candidates := all[name]
	at := len(candidates) - 1
	if at > 0 && e.Before != nil && m.marked() { // twins, which a repair is removing
		at = max(slices.IndexFunc(candidates, func(r *entity) bool { return r.alive() && m.fits(e, r.now) }), 0)
	}
	if at < 0 {
		return nil, true
	}
	r = candidates[at]
	all[name] = slices.Delete(candidates, at, at+1)
	if len(all[name]) == 0 {
		delete(all, name)
	}
	return r, true
}

// closest gives the one name that fits what an event starts from. Relationships with the same name are interchangeable.
func (m *model) closest(e *change.Event, all map[string][]*entity) (name string, ok bool) {
	name = m.nameOf(e.Before.Properties)
	if !e.Partial && all[name] != nil {
		return name, true
	}
	for other, same := range all {
		if m.fits(e, same[0].now) {
			if ok {
				return "", false
			}
			name = other
			ok = true
		}
	}
	return name, ok
}

func (m *model) playRelationship(e *change.Event, l link) {
	r, ok := m.pick(e, l)
	if !ok {
		m.reject(e, "its properties identify no one relationship between those nodes: use %s", useSourceID)
		return
	}
	m.checkDrift(e, r)
	if e.Op != change.Deleted {
		if !r.alive() {
			r = &entity{link: l}
			m.entities = append(m.entities, r)
		}
		m.set(r, m.result(e, r.now))
		m.list(l, r)
	} else if r.alive() {
		m.set(r, nil)
	}
}
