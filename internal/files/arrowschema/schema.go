// Package arrowschema reads what it can of a serialised Arrow schema. Arrow's own decoder gives up on a
// whole schema for one type that is newer than itself, and allocates whatever a damaged length tells it to.
package arrowschema

import (
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	flatbuffers "github.com/google/flatbuffers/go"
)

// Field is one field of a schema. The zero value says nothing.
type Field struct {
	Name     string
	Kind     byte // a member of the union Type in Arrow's Schema.fbs
	Unit     arrow.TimeUnit
	Zone     string
	Bits     int
	Metadata arrow.Metadata
	Children []Field
}

// The kinds that have Bits, a Zone and a Unit.
const (
	Decimal   = 7
	Timestamp = 10
	Duration  = 18
)

const maxDepth = 250

// Named gives the child of that name.
func (f Field) Named(name string) Field {
	return f.Child(slices.IndexFunc(f.Children, func(c Field) bool { return c.Name == name }))
}

// Child gives the child at that position.
func (f Field) Child(i int) Field {
	if i < 0 || i >= len(f.Children) {
		return Field{}
	}
	return f.Children[i]
}

// FromMessage gives a field whose children are the columns, from a stream's first message.
func FromMessage(data []byte) (Field, error) { return decode(data, messageHeader) }

// FromFooter does so from the footer of a file.
func FromFooter(data []byte) (Field, error) { return decode(data, footerSchema) }

func decode(data []byte, schema int) (_ Field, err error) {
	defer func() {
		if p := recover(); p != nil { // which is how FlatBuffers tells of an offset outside the data
			err = fmt.Errorf("the schema cannot be decoded (%v)", p)
		}
	}()
	budget := len(data)
	root := table{flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}, &budget}.table(schema)
	return Field{Children: decodeFields(root.tables(schemaFields), 0), Metadata: root.metadata(schemaMetadata)}, nil
}

// The positions of fields in the tables of Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader, footerSchema     = 2, 1
	schemaFields, schemaMetadata    = 1, 2
	fieldName, fieldKind, fieldType = 0, 2, 3
	fieldChildren, fieldMetadata    = 5, 6
	durationUnit, timestampZone     = 0, 1
	decimalBits                     = 2
	entryKey, entryValue            = 0, 1
)

func decodeFields(fields []table, depth int) []Field {
	if depth > maxDepth {
		panic("it is nested too deep")
	}
	decoded := make([]Field, len(fields))
	for i, field := range fields {
		h := Field{
			Name:     field.text(fieldName),
			Kind:     field.GetByteSlot(slot(fieldKind), 0),
			Metadata: field.metadata(fieldMetadata),
			Children: decodeFields(field.tables(fieldChildren), depth+1),
		}
		switch h.Kind {
		case Decimal:
			t := field.table(fieldType)
			h.Bits = int(t.GetInt32Slot(slot(decimalBits), 128))
		case Timestamp:
			h.Zone = field.table(fieldType).text(timestampZone)
		case Duration:
			t := field.table(fieldType)
			h.Unit = arrow.TimeUnit(t.GetInt16Slot(slot(durationUnit), int16(arrow.Millisecond)) & 3)
		}
		decoded[i] = h
	}
	return decoded
}

// table reads the fields of a FlatBuffers table by their position.
type table struct {
	flatbuffers.Table
	budget *int // how many more tables the message could hold; damage can make them form a loop
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (t table) offset(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slot(field)))
}

func (t table) at(offset flatbuffers.UOffsetT) table {
	t.Pos = t.Indirect(offset)
	return t
}

func (t table) table(field int) table { return t.at(t.Pos + t.offset(field)) }

func (t table) text(field int) string {
	if t.offset(field) == 0 {
		return ""
	}
	return string(t.ByteVector(t.Pos + t.offset(field)))
}

func (t table) metadata(field int) arrow.Metadata {
	entries := map[string]string{}
	for _, entry := range t.tables(field) {
		entries[entry.text(entryKey)] = entry.text(entryValue)
	}
	return arrow.MetadataFrom(entries)
}

func (t table) tables(field int) []table {
	offset := t.offset(field)
	if offset == 0 {
		return nil
	}
	var tables []table
	*t.budget -= t.VectorLen(offset)
	if *t.budget < 0 {
		panic("it has more parts than bytes")
	}
	for i := range t.VectorLen(offset) {
		tables = append(tables, t.at(t.Vector(offset)+flatbuffers.UOffsetT(4*i)))
	}
	return tables
}
