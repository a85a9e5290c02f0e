package packstream

import (
	"bytes"
	"fmt"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file reads the structures that stand for one value, in the forms that Bolt has had since its version 5.

// The tags of structures.
const (
	Node         = 'N'
	Relationship = 'R'
	// Unbound is a relationship in a path, which has no ends of its own.
	Unbound = 'r'
	Path    = 'P'

	date          = 'D'
	localTime     = 't'
	zonedTime     = 'T'
	localDateTime = 'd'
	offsetInstant = 'I'
	zonedInstant  = 'i'
	duration      = 'E'
	point2D       = 'X'
	point3D       = 'Y'
	vector        = 'V'
	unsupported   = '?'
)

// structures gives the kind of each tag, and the fewest and the most fields.
var structures = [256]struct {
	kind         schema.Kind
	fewest, most int
}{
	Node: {schema.KindMap, 3, 4}, Relationship: {schema.KindMap, 5, 8}, Path: {schema.KindMap, 3, 3},
	date: {schema.KindDate, 1, 1}, localTime: {schema.KindLocalTime, 1, 1}, zonedTime: {schema.KindTime, 2, 2},
	localDateTime: {schema.KindLocalDateTime, 2, 2},
	offsetInstant: {schema.KindDateTime, 3, 3}, zonedInstant: {schema.KindDateTime, 3, 3},
	duration: {schema.KindDuration, 4, 4}, point2D: {schema.KindPoint, 3, 3}, point3D: {schema.KindPoint, 4, 4},
	vector: {schema.KindVector, 2, 2},
}

// Unreadable is the error for a value that is well formed, but has no form in cypherframe.
type Unreadable string

func (u Unreadable) Error() string { return string(u) }

// UnknownType takes the server's name for a type.
func UnknownType(name string) Unreadable {
	return Unreadable("a value of the type " + value.Printable(name) + " cannot be read over this connection")
}

// MaxDepth bounds the nesting of lists and maps, and so the stack of whoever walks them.
const MaxDepth = 1000

// ErrTooDeep is the error for more.
var ErrTooDeep = Unreadable(fmt.Sprintf("lists and maps are nested more than %d deep", MaxDepth))

func (r *Reader) structKind() schema.Kind {
	ahead := *r
	tag, fields := ahead.Struct()
	known := structures[tag]
	switch {
	case ahead.err != nil:
	case known.kind != schema.KindNull && known.fewest <= fields && fields <= known.most:
		return known.kind
	case tag == unsupported && fields == 1: // Append made it of a value.Invalid
		ahead.Fail(Unreadable(ahead.Bytes()))
	case tag == unsupported:
		ahead.Fail(UnknownType(string(ahead.Bytes())))
	default:
		ahead.Fail(fmt.Errorf("%w: it has a structure with the tag %q and %d fields", ErrMalformed, tag, fields))
	}
	r.Fail(ahead.err)
	return schema.KindNull
}

// nanos takes the part of a time that is below a second.
func (r *Reader) nanos() int {
	n := r.Int()
	if n < 0 || n >= 1e9 {
		r.Fail(fmt.Errorf("%w: a time has %d nanoseconds beside its seconds", ErrMalformed, n))
	}
	return int(n)
}

// These take a value whose kind Kind has given.

// Date takes a date.
func (r *Reader) Date() schema.Date {
	r.Struct()
	return schema.Date(r.Int())
}

// LocalTime takes a local time.
func (r *Reader) LocalTime() schema.LocalTime {
	r.Struct()
	return schema.LocalTime(r.Int())
}

// Time takes a time with an offset.
func (r *Reader) Time() schema.Time { return schema.Time{Clock: r.LocalTime(), Offset: int(r.Int())} }

// LocalDateTime takes a local datetime. Of a datetime it gives the time in UTC.
func (r *Reader) LocalDateTime() schema.LocalDateTime {
	tag, _ := r.Struct()
	t := schema.LocalDateTime{Seconds: r.Int(), Nanos: r.nanos()}
	if tag != localDateTime {
		r.Skip()
	}
	return t
}

// DateTime takes a datetime.
func (r *Reader) DateTime() time.Time {
	tag, _ := r.Struct()
	t := time.Unix(r.Int(), int64(r.nanos()))
	if tag == offsetInstant {
		const day = 24 * 60 * 60
		return t.In(value.Offset(int(r.Int() % day)))
	}
	location, err := value.Location(string(r.Bytes()))
	if err != nil {
		r.Fail(Unreadable("a datetime has an " + err.Error()))
		return t
	}
	return t.In(location)
}

// Duration takes a duration.
func (r *Reader) Duration() schema.Duration {
	r.Struct()
	return value.Duration(r.Int(), r.Int(), r.Int(), r.Int())
}

// Point takes a point.
func (r *Reader) Point() schema.Point {
	tag, _ := r.Struct()
	p := schema.Point{SRID: int(int32(r.Int())), X: r.Float(), Y: r.Float()}
	if tag == point3D {
		p.Z = r.Float()
	}
	return p
}

// vectorTypes names the type of a vector's items by its marker.
var vectorTypes = map[byte]string{
	0xc8: "int8", 0xc9: "int16", 0xca: "int32", 0xcb: "int64", 0xc6: "float32", 0xc1: "float64",
}

// Vector takes a vector, and gives the two fields of a value.Vector.
func (r *Reader) Vector() (itemType string, data []byte) {
	r.Struct()
	if marker := r.Bytes(); len(marker) == 1 {
		itemType = vectorTypes[marker[0]]
	}
	data = r.Bytes()
	if itemType == "" || len(data)%value.ItemBytes(itemType) != 0 {
		r.Fail(fmt.Errorf("%w: a vector has items of an unknown type or size", ErrMalformed))
		return "int8", nil
	}
	return itemType, data
}

// Value takes a value as one of the Go types of package value. It shares no memory with the Reader.
// It fails on a node, a relationship or a path.
func (r *Reader) Value() any { return r.value(0) }

func (r *Reader) value(depth int) any {
	if depth > MaxDepth {
		r.Fail(ErrTooDeep)
	}
	switch r.Kind() {
	case schema.KindBoolean:
		return r.Bool()
	case schema.KindInteger:
		return r.Int()
	case schema.KindFloat:
		return r.Float()
	case schema.KindString:
		return string(r.Bytes())
	case schema.KindBytes:
		return bytes.Clone(r.Bytes())
	case schema.KindDate:
		return r.Date()
	case schema.KindLocalTime:
		return r.LocalTime()
	case schema.KindTime:
		return r.Time()
	case schema.KindLocalDateTime:
		return r.LocalDateTime()
	case schema.KindDateTime:
		return r.DateTime()
	case schema.KindDuration:
		return r.Duration()
	case schema.KindPoint:
		return r.Point()
	case schema.KindVector:
		itemType, data := r.Vector()
		return value.Vector{Type: itemType, Data: string(data)}
	case schema.KindList:
		// Nested lists could each claim all the bytes that are left, so a list grows only as its items are found.
		count := r.List()
		list := make([]any, 0, min(count, 256))
		for ; count > 0 && r.err == nil; count-- {
			list = append(list, r.value(depth+1))
		}
		return list
	case schema.KindMap:
		entries := map[string]any{}
		for count := r.Map(); count > 0 && r.err == nil; count-- {
			key := string(r.Bytes())
			entries[key] = r.value(depth + 1)
		}
		return entries
	}
	r.Null()
	return nil
}
