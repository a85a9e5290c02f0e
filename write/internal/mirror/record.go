package mirror

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/resolve"
)

// This file has the form in which rows and stored entities are sorted.

type reader = value.Reader

func put(b []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, uint64(n))
	}
	return b
}

func take(r *reader) int64 { return int64(r.Count()) }

func putBytes(b, data []byte) []byte { return append(put(b, int64(len(data))), data...) }

func takeBytes(r *reader) []byte {
	size := r.Count()
	data := (*r)[:size:size]
	*r = (*r)[size:]
	return data
}

func putList(b []byte, names []int) []byte {
	b = put(b, int64(len(names)))
	for _, name := range names {
		b = put(b, int64(name))
	}
	return b
}

func takeList(r *reader, into []int) []int {
	for range r.Count() {
		into = append(into, r.Count())
	}
	return into
}

// ordered appends ids so that they sort by their bytes.
func ordered(b []byte, ids ...int64) []byte {
	for _, id := range ids {
		b = binary.BigEndian.AppendUint64(b, uint64(id))
	}
	return b
}

func takeOrdered(r *reader) int64 {
	id := binary.BigEndian.Uint64(*r)
	*r = (*r)[8:]
	return int64(id)
}

type flags int64

const (
	stored flags = 1 << iota
	// onlyKey is set on a row that tells only that its entity exists.
	onlyKey
	// forced is set on the row of a relationship that must be written for the sake of an end.
	forced
	// inScope is set where the job's condition holds, and owned where the labels and types are the job's too.
	inScope
	owned
	marked
	// foreign is set on a node with a label that the job does not map.
	foreign
	// matched and written are set in the verdict on a stored node.
	matched
	written
)

func (f flags) has(wanted flags) bool { return f&wanted != 0 }

func flagIf(is bool, f flags) flags {
	if is {
		return f
	}
	return 0
}

// record is a row, or a stored entity.
type record struct {
	flags
	// id is that of a stored entity, or the number of a row.
	id int64
	// use and ref are a row's, and proof is a stored node's.
	use   int
	ref   []byte
	proof int64
	// kind is a place in the kinds of its label or type, or keyless.
	label, kind int
	tokens      []int
	properties  []property
}

const keyless = -1

// property has equal data for equal values, and none for a null.
type property struct {
	name int
	// fixed is set where only a new entity gets it.
	fixed bool
	data  []byte
}

func encodeValue(b []byte, v any) []byte { return resolve.AppendProperty(b, "", v) }

func decodeValue(data reader) any {
	if len(data) == 0 {
		return nil
	}
	data.Skip(1)
	return data.Next()
}

func (r *record) appendTo(b []byte) []byte {
	b = put(b, int64(r.flags), r.id, int64(r.use), r.proof, int64(r.label), int64(r.kind+1))
	b = put(putList(putBytes(b, r.ref), r.tokens), int64(len(r.properties)))
	for _, p := range r.properties {
		b = putBytes(put(b, int64(p.name)<<1|int64(flagIf(p.fixed, 1))), p.data)
	}
	return b
}

// decode keeps the record's room.
func (r *record) decode(data reader) *record {
	*r = record{
		flags: flags(take(&data)), id: take(&data), use: data.Count(), proof: take(&data), label: data.Count(),
		kind: data.Count() - 1, ref: takeBytes(&data), tokens: takeList(&data, r.tokens[:0]),
		properties: r.properties[:0],
	}
	for range data.Count() {
		name := data.Count()
		r.properties = append(r.properties, property{name: name >> 1, fixed: name&1 == 1, data: takeBytes(&data)})
	}
	return r
}

func isStored(data reader) bool { return flags(take(&data)).has(stored) }

// split takes a group, in which the rows come first.
func split(group []reader) (rows, entities []reader) {
	at := slices.IndexFunc(group, isStored)
	if at < 0 {
		return group, nil
	}
	return group[:at], group[at:]
}

func (r *record) get(name int) []byte {
	for _, p := range r.properties {
		if p.name == name {
			return p.data
		}
	}
	return nil
}

// maker fills one record again and again.
type maker struct {
	record
	values, buffer []byte
}

func (m *maker) start(f flags, id int64) {
	m.record = record{flags: f, id: id, tokens: m.tokens[:0], properties: m.properties[:0], ref: m.ref[:0]}
	m.values = m.values[:0]
}

func (m *maker) add(name int, fixed bool, v any) {
	from := len(m.values)
	if v != nil {
		m.values = encodeValue(m.values, v)
	}
	m.properties = append(m.properties, property{name, fixed, m.values[from:]})
}

// fill takes a row, and notes in given what its use maps.
func (m *maker) fill(names *model, useAt int, e *mapping.Element, row int64, f flags, given set) {
	u := names.uses[useAt]
	m.start(f, row)
	m.use = useAt
	for _, token := range e.Tokens {
		m.tokens = append(m.tokens, names.number(token))
	}
	for _, p := range e.Properties {
		name := names.number(p.Name)
		if !p.CreateOnly && !given[name] {
			given[name] = true
			u.erasable[name] = !u.keepsNulls
		}
		if p.Value != nil || u.removes {
			m.add(name, p.CreateOnly, p.Value)
		}
	}
}

func (m *maker) encoded() []byte {
	m.buffer = m.appendTo(m.buffer[:0])
	return m.buffer
}

type digest = [16]byte

// namer gives the hashes by which entities are found.
type namer struct{ buffer []byte }

// byKey is false if a part of the key is null. Keys that Neo4j takes for equal have one name.
func (n *namer) byKey(k key, get func(name int) []byte) (digest, bool) {
	b := put(append(n.buffer[:0], 'k'), int64(k.label))
	for _, name := range k.properties {
		v := decodeValue(get(name))
		if v == nil {
			return digest{}, false
		}
		b = value.AppendKey(put(b, int64(name)), v)
	}
	n.buffer = b
	return xxh3.Hash128(b).Bytes(), true
}

// byContent takes some tokens in order, and the properties that count, in any order.
func (n *namer) byContent(tokens []int, properties []property, counts func(property) bool) digest {
	var sum xxh3.Uint128
	for _, p := range properties {
		if len(p.data) > 0 && counts(p) {
			own := xxh3.Hash128Seed(p.data, uint64(p.name))
			sum.Hi += own.Hi
			sum.Lo += own.Lo
		}
	}
	n.buffer = ordered(putList(append(n.buffer[:0], 'c'), tokens), int64(sum.Hi), int64(sum.Lo))
	return xxh3.Hash128(n.buffer).Bytes()
}

func (n *namer) byRef(ref []byte) digest {
	n.buffer = append(append(n.buffer[:0], 'r'), ref...)
	return xxh3.Hash128(n.buffer).Bytes()
}

// isContent tells the properties by which a row with no key is matched.
func (u *use) isContent(p property) bool { return !p.fixed || slices.Contains(u.ownKey, p.name) }
