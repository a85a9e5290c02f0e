package graphfile

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// place is a line of a file.
type place struct {
	file string
	line int
}

func (p place) String() string { return fmt.Sprintf("%s, line %d", value.Printable(p.file), p.line) }

func (p place) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// ref names a node within its files.
type ref struct{ space, id string }

// appendKey sorts the ids of a space as numbers, where they are such. That is often the order of the file.
func (r ref) appendKey(b []byte) []byte {
	return append(append(append(b, r.space...), 0, byte(min(len(r.id), 255))), r.id...)
}

func (r ref) String() string {
	if r.space == "" {
		return "the id " + value.Brief(r.id)
	}
	return fmt.Sprintf("the id %s in the space %s", value.Brief(r.id), value.Brief(r.space))
}

// entity is a node or a relationship, as a file gives it.
type entity struct {
	at           place
	relationship bool
	// ref counts only if identified is set.
	ref
	identified bool
	// implied is set on a node that is known only as the end of a relationship.
	implied bool
	ends    [2]ref
	// tokens are the labels, or the type.
	tokens     []string
	properties []property
	// fault tells why it is a bad row.
	fault string
}

type property struct {
	name  string
	value any
	// single is set where rows with one id may not differ in it.
	single bool
}

// idName stands for the property that keeps an entity's id, whose name is chosen last. No property can have it.
const idName = "\x00"

// start empties the entity, and keeps its room.
func (e *entity) start(at place, relationship bool) {
	*e = entity{at: at, relationship: relationship, tokens: e.tokens[:0], properties: e.properties[:0]}
}

// fail keeps the first fault.
func (e *entity) fail(format string, args ...any) {
	if e.fault == "" {
		e.fault = e.at.errorf(format, args...).Error()
	}
}

// set takes the result of parsing a text, which stays in the row if that has failed.
func (e *entity) set(name, text string, v any, err error) {
	if err == nil && v != nil {
		err = value.Check(v)
	}
	if err != nil {
		e.fail("property %q: %v", name, err)
		v = strings.ToValidUTF8(text, "\uFFFD")
	}
	if v != nil {
		e.properties = append(e.properties, property{name: name, value: v})
	}
}

func (e *entity) find(name string) int {
	return slices.IndexFunc(e.properties, func(p property) bool { return p.name == name })
}

// addLabels takes them between separators.
func (e *entity) addLabels(text, separator string) {
	for label := range strings.SplitSeq(text, separator) {
		if label != "" {
			e.tokens = append(e.tokens, label)
		}
	}
}

// checkNames takes out those that Neo4j cannot have.
func (e *entity) checkNames() {
	bad := func(name string) bool {
		err := neo.CheckName(name)
		if err != nil {
			e.fail("a label, a type or a property: %v", err)
		}
		return err != nil
	}
	e.tokens = slices.DeleteFunc(e.tokens, bad)
	e.properties = slices.DeleteFunc(e.properties, func(p property) bool { return p.name != idName && bad(p.name) })
	if e.relationship && len(e.tokens) != 1 {
		e.fail("a relationship needs one type, and this has %d", len(e.tokens))
		e.tokens = append(e.tokens[:0], "UNKNOWN")
	}
}

// absorb adds a later row with the same id, as Neptune does: the values of a node's property form a set.
// It gives the properties that have thereby got several.
func (e *entity) absorb(later *entity) (several []string) {
	if e.fault == "" {
		e.fault = later.fault
	}
	first := e.at
	e.at = later.at
	defer func() { e.at = first }()
	if e.relationship && (e.ends != later.ends || e.tokens[0] != later.tokens[0]) {
		e.fail("%s has %s too, with other ends or another type", first, e.ref)
		return nil
	}
	if !e.relationship {
		e.tokens = append(e.tokens, later.tokens...) // its table drops the repeats
	}
	for _, p := range later.properties {
		at := e.find(p.name)
		switch {
		case at < 0:
			e.properties = append(e.properties, p)
		case value.Same(e.properties[at].value, p.value):
		case p.single || e.properties[at].single || e.relationship:
			e.fail("%s has %s too, with another value for the single property %q", first, e.ref, p.name)
		default:
			e.properties[at].value = append(asList(e.properties[at].value), asList(p.value)...)
			several = append(several, p.name)
		}
	}
	return several
}

func asList(v any) []any {
	if list, ok := v.([]any); ok {
		return list
	}
	return []any{v}
}

// distinct keeps the first of equal items.
func distinct(items []any) []any {
	seen := make(map[string]bool, len(items))
	return slices.DeleteFunc(items, func(item any) bool {
		key := string(value.Append(nil, item))
		met := seen[key]
		seen[key] = true
		return met
	})
}

// dictionary numbers the names of files, spaces, tokens and properties, which repeat in every row.
type dictionary struct {
	numbers map[string]int
	names   []string
}

func (d *dictionary) append(b []byte, name string) []byte {
	number, known := d.numbers[name]
	if !known {
		name = strings.Clone(name)
		number = len(d.names)
		d.numbers[name] = number
		d.names = append(d.names, name)
	}
	return appendCount(b, number)
}

func (d *dictionary) take(r *value.Reader) string { return d.names[r.Count()] }

func appendCount(b []byte, n int) []byte { return binary.AppendUvarint(b, uint64(n)) }

func appendText(b []byte, text string) []byte { return append(appendCount(b, len(text)), text...) }

func takeText(r *value.Reader) string {
	size := r.Count()
	text := string((*r)[:size])
	*r = (*r)[size:]
	return text
}

func appendFlag(b []byte, set bool) []byte {
	if set {
		return append(b, 1)
	}
	return append(b, 0)
}

func (d *dictionary) encode(b []byte, e *entity) []byte {
	b = appendCount(d.append(b, e.at.file), e.at.line)
	b = appendFlag(appendFlag(appendFlag(b, e.relationship), e.identified), e.implied)
	for _, r := range [...]ref{e.ref, e.ends[0], e.ends[1]} {
		b = appendText(d.append(b, r.space), r.id)
	}
	b = appendCount(appendText(b, e.fault), len(e.tokens))
	for _, token := range e.tokens {
		b = d.append(b, token)
	}
	b = appendCount(b, len(e.properties))
	for _, p := range e.properties {
		b = value.Append(appendFlag(d.append(b, p.name), p.single), p.value)
	}
	return b
}

func (d *dictionary) decode(r value.Reader, e *entity) {
	at := place{d.take(&r), r.Count()}
	e.start(at, r.Count() == 1)
	e.identified = r.Count() == 1
	e.implied = r.Count() == 1
	for _, into := range [...]*ref{&e.ref, &e.ends[0], &e.ends[1]} {
		*into = ref{d.take(&r), takeText(&r)}
	}
	e.fault = takeText(&r)
	for range r.Count() {
		e.tokens = append(e.tokens, d.take(&r))
	}
	for range r.Count() {
		e.properties = append(e.properties, property{name: d.take(&r), single: r.Count() == 1, value: r.Next()})
	}
}
