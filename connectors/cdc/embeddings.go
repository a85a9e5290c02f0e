package cdc

import (
	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/neo/ddl"
)

// embeddings warns of those that a vector index of the target leaves out. The indexes of a copy are made after its
// events, so it remembers the lengths that it has met.
type embeddings struct {
	indexes []ddl.VectorIndex
	// lengths has the first length of each property's lists, or several.
	lengths map[listProperty]int
	warned  map[string]bool
}

// listProperty names a property of the nodes with one label, or of the relationships of one type.
type listProperty struct{ label, kind, name string }

const several = -1

func (x *embeddings) check(events []*change.Event, warn func(string)) {
	if x.lengths == nil {
		x.lengths = map[listProperty]int{}
		x.warned = map[string]bool{}
	}
	for _, e := range events {
		if e.After != nil {
			x.meet(e)
		}
	}
	for _, index := range x.indexes {
		for p, length := range x.lengths {
			misfit := p.name == index.Property && length != index.Dimensions && index.Covers([]string{p.label}, p.kind)
			if misfit && !x.warned[index.Kept()] {
				x.warned[index.Kept()] = true
				warn(index.Kept())
			}
		}
	}
}

func (x *embeddings) meet(e *change.Event) {
	note := func(p listProperty, length int) {
		if first, met := x.lengths[p]; met && first != length {
			length = several
		}
		x.lengths[p] = length
	}
	for name, v := range e.After.Properties {
		list, isList := v.([]any)
		if isList && e.Type != "" {
			note(listProperty{kind: e.Type, name: name}, len(list))
		}
		for i := 0; isList && i < len(e.After.Labels); i++ {
			note(listProperty{label: e.After.Labels[i], name: name}, len(list))
		}
	}
}
