package verify

import (
	"encoding/binary"
	"maps"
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
	tokens     []string
	properties map[string]any
}

func newEntity(e *mapping.Element) *entity {
	made := &entity{properties: make(map[string]any, len(e.Properties))}
	for _, p := range e.Properties {
		made.properties[p.Name] = p.Value
	}
	made.apply(e.Tokens, nil)
	return made
}

// propertiesOf gives the properties that only a new entity gets, or the others.
func propertiesOf(e *mapping.Element, createOnly bool) map[string]any {
	properties := map[string]any{}
	for _, p := range e.Properties {
		if p.CreateOnly == createOnly {
			properties[p.Name] = p.Value
		}
	}
	return properties
}

// keyName gives equal bytes for the elements of one label or type, and one key.
func keyName(e *mapping.Element) []byte {
	return newNodeKey(e.Tokens[0], e.Key).of(propertiesOf(e, true))
}

func (e *entity) apply(tokens []string, set map[string]any) {
	e.tokens = append(e.tokens, tokens...)
	slices.Sort(e.tokens)
	e.tokens = slices.Compact(e.tokens)
	maps.Copy(e.properties, set)
	maps.DeleteFunc(e.properties, func(_ string, v any) bool { return v == nil })
}

// encode gives equal bytes for equal content, and only for that.
func (e *entity) encode() []byte {
	b := binary.AppendUvarint(make([]byte, 0, 128), uint64(len(e.tokens)))
	for _, token := range e.tokens {
		b = value.Append(b, token)
	}
	b = binary.AppendUvarint(b, uint64(len(e.properties)))
	for _, name := range lists.SortedKeys(e.properties) {
		b = resolve.AppendProperty(b, name, e.properties[name])
	}
	return b
}

func decodeEntity(r *value.Reader) *entity {
	e := &entity{properties: map[string]any{}}
	for range r.Count() {
		e.tokens = append(e.tokens, r.Next().(string))
	}
	for range r.Count() {
		name := r.Next().(string)
		e.properties[name] = r.Next()
	}
	return e
}

const hashBytes = 16

func hash(parts ...[]byte) []byte {
	sum := xxh3.Hash128(slices.Concat(parts...)).Bytes()
	return sum[:]
}

// nodeKey is a label, and the properties that identify its nodes, in name order.
type nodeKey struct {
	label      string
	properties []string
}

func newNodeKey(label string, properties []string) nodeKey {
	return nodeKey{label, lists.Sorted(properties)}
}

// of gives equal bytes where Neo4j takes the keys for equal, and nil if a part is missing.
func (k nodeKey) of(properties map[string]any) []byte {
	b := value.Append(nil, k.label)
	for _, name := range k.properties {
		if properties[name] == nil {
			return nil
		}
		b = value.AppendKey(value.Append(b, name), properties[name])
	}
	return b
}

func (k nodeKey) fits(e *entity) []byte {
	if !slices.Contains(e.tokens, k.label) {
		return nil
	}
	return k.of(e.properties)
}

// spell gives the labels or the type, and the named properties or else the first few.
func (e *entity) spell(names []string) string {
	const most = 4
	if names == nil {
		names = lists.SortedKeys(e.properties)
	}
	var text string
	var entries []string
	for _, token := range e.tokens {
		text += ":" + token
	}
	for _, name := range names[:min(len(names), most)] {
		entries = append(entries, name+": "+value.Brief(e.properties[name]))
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
	all := maps.Clone(e.properties)
	maps.Copy(all, other.properties)
	for _, name := range lists.SortedKeys(all) {
		want, got := e.properties[name], other.properties[name]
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
