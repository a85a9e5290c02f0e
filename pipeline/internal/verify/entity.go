package verify

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/resolve"
)

// entity is the content of a node or a relationship.
type entity struct {
	// Both are in the order of the names.
	tokens     []string
	properties []property
}

type property struct {
	name  string
	value any
}

// fill gives the entity that a row creates, in the room that e has.
func (e *entity) fill(row *mapping.Element) *entity {
	e.tokens = e.tokens[:0]
	e.properties = e.properties[:0]
	for _, p := range row.Properties {
		if p.Value != nil {
			e.set(p.Name, p.Value)
		}
	}
	e.addTokens(row.Tokens)
	return e
}

func (e *entity) find(name string) (int, bool) {
	// Columns are usually in order.
	if last := len(e.properties) - 1; last < 0 || e.properties[last].name < name {
		return last + 1, false
	}
	return slices.BinarySearchFunc(e.properties, name, func(p property, name string) int {
		return strings.Compare(p.name, name)
	})
}

func (e *entity) get(name string) any {
	if at, found := e.find(name); found {
		return e.properties[at].value
	}
	return nil
}

func (e *entity) set(name string, v any) {
	if at, found := e.find(name); found {
		e.properties[at].value = v
	} else {
		e.properties = slices.Insert(e.properties, at, property{name, v})
	}
}

func (e *entity) addTokens(tokens []string) {
	e.tokens = append(e.tokens, tokens...)
	slices.Sort(e.tokens)
	e.tokens = slices.Compact(e.tokens)
}

// apply sets properties, of which a null erases the stored one.
func (e *entity) apply(tokens []string, set []property) {
	e.addTokens(tokens)
	for _, p := range set {
		e.set(p.name, p.value)
	}
	e.properties = slices.DeleteFunc(e.properties, func(p property) bool { return p.value == nil })
}

func (e *entity) names() []string {
	return value.MapList(e.properties, func(p property) string { return p.name })
}

// appendTo adds equal bytes for equal content, and only for that.
func (e *entity) appendTo(b []byte) []byte {
	b = binary.AppendUvarint(b, uint64(len(e.tokens)))
	for _, token := range e.tokens {
		b = value.Append(b, token)
	}
	b = binary.AppendUvarint(b, uint64(len(e.properties)))
	for _, p := range e.properties {
		b = resolve.AppendProperty(b, p.name, p.value)
	}
	return b
}

func decodeEntity(r *value.Reader) *entity {
	e := &entity{}
	for range r.Count() {
		e.tokens = append(e.tokens, r.Next().(string))
	}
	e.properties = make([]property, r.Count())
	for i := range e.properties {
		e.properties[i] = property{r.Next().(string), r.Next()}
	}
	return e
}

const hashBytes = 16

type digest [hashBytes]byte

func hash(b []byte) digest { return xxh3.Hash128(b).Bytes() }

// spell gives the labels or the type, and the named properties or else the first few.
func (e *entity) spell(names []string) string {
	const most = 4
	if names == nil {
		names = e.names()
	}
	var text string
	var entries []string
	for _, token := range e.tokens {
		text += ":" + token
	}
	for _, name := range names[:min(len(names), most)] {
		entries = append(entries, name+": "+value.Brief(e.get(name)))
	}
	if len(names) > most {
		entries = append(entries, "…")
	}
	if len(entries) > 0 {
		text += " {" + strings.Join(entries, ", ") + "}"
	}
	return strings.TrimSpace(text)
}

// differences tells how another entity differs, a phrase for each property.
func (e *entity) differences(other *entity) (phrases []string) {
	if !slices.Equal(e.tokens, other.tokens) {
		phrases = append(phrases, "the labels are "+value.List(other.tokens)+", not "+value.List(e.tokens))
	}
	for _, name := range slices.Compact(lists.Sorted(append(e.names(), other.names()...))) {
		want, got := e.get(name), other.get(name)
		switch {
		case value.Same(want, got):
		case got == nil:
			phrases = append(phrases, name+" is missing")
		case want == nil:
			phrases = append(phrases, name+" is extra")
		case value.KindOf(got) != value.KindOf(want):
			phrases = append(phrases, name+" is the "+value.KindOf(got).String()+" "+value.Brief(got)+", not the "+
				value.KindOf(want).String()+" "+value.Brief(want))
		case value.Brief(got) == value.Brief(want):
			phrases = append(phrases, name+" differs past its start, or in the types of its items")
		default:
			phrases = append(phrases, name+" is "+value.Brief(got)+", not "+value.Brief(want))
		}
	}
	return phrases
}
