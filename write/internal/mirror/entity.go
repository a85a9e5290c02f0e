package mirror

import (
	"bytes"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// entity is what the rows with one key make together. It is used again for each key.
type entity struct {
	*model
	tokens []int
	// values is by name, and names lists those that are set.
	values []property
	names  []int
	// whole has the uses that have given a row, and keyed those that have given only the key.
	whole, keyed []*use
	flags
	row record
}

func (e *entity) fold(rows []reader) {
	for _, name := range e.names {
		e.values[name] = property{}
	}
	e.values = append(e.values, make([]property, len(e.model.names)-len(e.values))...)
	e.tokens, e.names, e.whole, e.keyed, e.flags = e.tokens[:0], e.names[:0], e.whole[:0], e.keyed[:0], 0
	for _, data := range rows {
		row := e.row.decode(data)
		e.flags |= row.flags
		e.tokens = lists.AddNew(e.tokens, row.tokens...)
		if row.has(onlyKey) {
			e.keyed = lists.AddNew(e.keyed, e.uses[row.use])
		} else {
			e.whole = lists.AddNew(e.whole, e.uses[row.use])
		}
		for _, p := range row.properties {
			known := e.values[p.name].name != 0
			if !known {
				e.names = append(e.names, p.name)
			}
			if !known || !p.fixed {
				e.values[p.name] = p
			}
		}
	}
	e.keyed = slices.DeleteFunc(e.keyed, func(u *use) bool { return slices.Contains(e.whole, u) })
}

func (e *entity) get(name int) []byte { return e.values[name].data }

// made tells that some row would create it, and does not only update it.
func (e *entity) made() bool {
	creates := func(u *use) bool { return !u.updates }
	return slices.ContainsFunc(e.whole, creates) || slices.ContainsFunc(e.keyed, creates)
}

// gives tells that the source has a value for a property, or may have one in a row that was not read.
func (e *entity) gives(name int) bool {
	return len(e.get(name)) > 0 || slices.ContainsFunc(e.keyed, func(u *use) bool { return u.erasable[name] })
}

// differing names a property that the rows would change, or gives 0.
func (e *entity) differing(stored *record) int {
	wanted, equal := 0, 0
	for _, name := range e.names {
		if p := e.values[name]; !p.fixed && len(p.data) > 0 {
			wanted++
		}
	}
	for _, p := range stored.properties {
		if own := e.values[p.name]; !own.fixed && len(own.data) > 0 && bytes.Equal(own.data, p.data) {
			equal++
		}
	}
	for i := 0; equal < wanted; i++ {
		if p := e.values[e.names[i]]; !p.fixed && len(p.data) > 0 && !bytes.Equal(p.data, stored.get(p.name)) {
			return p.name
		}
	}
	return 0
}

// surplus names the stored properties that the source lacks. In an entity that is not the job's own, those are only
// the nulls of its rows, and not what another entry would have given it.
func (e *entity) surplus(stored *record, k *kind) (names []int) {
	uses := e.whole
	if stored.has(owned) {
		uses = k.uses
	}
	for _, p := range stored.properties {
		if !e.gives(p.name) && slices.ContainsFunc(uses, func(u *use) bool { return u.erasable[p.name] }) {
			names = append(names, p.name)
		}
	}
	return names
}

// phrase tells of one change, for an example.
func (e *entity) phrase(stored *record, name int) string {
	now := value.Brief(decodeValue(e.get(name)))
	before := decodeValue(stored.get(name))
	switch {
	case before == nil:
		return e.model.names[name] + " becomes " + now
	case value.Brief(before) == now:
		return e.model.names[name] + " changes past its start, or in the types of its items"
	}
	return e.model.names[name] + " goes from " + value.Brief(before) + " to " + now
}
