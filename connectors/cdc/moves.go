package cdc

import (
	"maps"
	"slices"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// A transaction does not lock the ends of its relationships, so the trigger may read a key that an
// earlier transaction is still changing. This file corrects such an end from that transaction's event.

// moves holds the labels and keys of the nodes for which those have changed lately.
type moves struct {
	latest map[string]*move
	order  []*move
}

type move struct {
	id string
	at time.Time
	change.Image
}

const (
	moveTime = time.Minute
	// A position has fewer, since it is written with every batch.
	mostMoves = 100_000
	mostSaved = 50
)

func (m *moves) add(next *move) {
	m.latest[next.id] = next
	m.order = append(m.order, next)
}

// correctEnds takes the events in the order in which the sink gets them.
func (m *moves) correctEnds(e *change.Event, keys []string) {
	for len(m.order) > mostMoves || len(m.order) > 0 && e.Time.Sub(m.order[0].at) > moveTime {
		if m.latest[m.order[0].id] == m.order[0] {
			delete(m.latest, m.order[0].id)
		}
		m.order = m.order[1:]
	}
	changed := func(name string) bool { return !value.Same(e.Before.Properties[name], e.After.Properties[name]) }
	switch {
	case e.Type != "":
		for _, end := range []*change.End{&e.Source, &e.Target} {
			if known := m.latest[end.ID]; known != nil {
				end.Image = known.Image
			}
		}
	case e.Op != change.Updated:
		delete(m.latest, e.ID)
	case !slices.Equal(e.Before.Labels, e.After.Labels) || slices.ContainsFunc(keys, changed):
		own := maps.Clone(e.After.Properties)
		maps.DeleteFunc(own, func(name string, _ any) bool { return !slices.Contains(keys, name) })
		m.add(&move{e.ID, e.Time, change.Image{Labels: e.After.Labels, Properties: own}})
	}
}

func (m *moves) save() (all []string) {
	for _, one := range m.order[max(len(m.order)-mostSaved, 0):] {
		if m.latest[one.id] == one {
			all = append(all, value.Tagged([]any{one.id, one.at.UnixNano(), value.Strings(one.Labels), one.Properties}))
		}
	}
	return all
}

func restoreMoves(saved []string) *moves {
	m := &moves{latest: map[string]*move{}}
	for _, one := range saved {
		v, _ := value.ParseTagged(one)
		if fields, _ := v.([]any); len(fields) == 4 {
			m.add(&move{
				text(fields[0]), time.Unix(0, integer(fields[1])),
				change.Image{Labels: neo.Strings(fields[2]), Properties: object(fields[3])},
			})
		}
	}
	return m
}
