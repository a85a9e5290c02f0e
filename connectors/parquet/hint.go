package parquet

import (
	"bytes"
	"encoding/base64"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/cypherframe/cypherframe/schema"
)

// arrowSchemaKey holds, in the footer, what Parquet's types cannot say: zones, durations and field metadata.
const arrowSchemaKey = "ARROW:schema"

func encodeArrowSchema(s *arrow.Schema) (string, error) {
	var stream bytes.Buffer
	if err := ipc.NewWriter(&stream, ipc.WithSchema(s)).Close(); err != nil {
		return "", err
	}
	const endOfStream = 8
	return base64.StdEncoding.EncodeToString(stream.Bytes()[:stream.Len()-endOfStream]), nil
}

// hint is one field of the stored Arrow schema. The zero value says nothing.
type hint struct {
	name     string
	kind     byte // a member of the union Type in Arrow's Schema.fbs
	unit     arrow.TimeUnit
	zone     string
	metadata arrow.Metadata
	children []hint
}

const timestampHint, durationHint = 10, 18

// hintKinds are the members of that union that can stand behind each kind of column.
var hintKinds = map[schema.Kind][]byte{
	schema.KindNull: {1}, schema.KindBoolean: {6}, schema.KindInteger: {2}, schema.KindFloat: {3},
	schema.KindString: {5, 7, 15, 20, 24}, schema.KindBytes: {4, 15, 19, 23}, schema.KindDate: {8}, schema.KindLocalTime: {9},
	schema.KindLocalDateTime: {timestampHint}, schema.KindDateTime: {timestampHint}, schema.KindDuration: {13, durationHint},
	schema.KindTime: {13}, schema.KindPoint: {13}, schema.KindMap: {13, 17}, schema.KindList: {12, 16, 21, 25, 26},
}

func (h hint) named(name string) hint {
	return h.child(slices.IndexFunc(h.children, func(c hint) bool { return c.name == name }))
}

func (h hint) child(i int) hint {
	if i < 0 || i >= len(h.children) {
		return hint{}
	}
	return h.children[i]
}

// apply adds to a field what the hint knows, unless the hint is for another type.
func (h hint) apply(field arrow.Field) arrow.Field {
	if t, ok := field.Type.(*arrow.TimestampType); ok && t.TimeZone != "" && h.zone != "" {
		field.Type = &arrow.TimestampType{Unit: t.Unit, TimeZone: h.zone}
	}
	if h.kind == durationHint && field.Type.ID() == arrow.INT64 {
		field.Type = &arrow.DurationType{Unit: h.unit}
	}
	if c, err := schema.ColumnOf(field); err == nil && slices.Contains(hintKinds[c.Type.Kind], h.kind) {
		field.Metadata = h.metadata
	}
	return field
}

// decodeArrowSchema gives a hint whose children are the columns. Arrow's own
// decoder gives up on a whole schema for one type that is newer than itself,
// and allocates whatever a damaged length tells it to.
func decodeArrowSchema(text string) (_ hint, err error) {
	defer guard(&err, "an offset points outside the message")
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || text == "" {
		return hint{}, err
	}
	// Before the message come a marker, except in old files, and a length.
	data = bytes.TrimPrefix(data, []byte{0xff, 0xff, 0xff, 0xff})[4:]
	budget := len(data)
	root := table{flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}, &budget}.table(messageHeader)
	return hint{children: decodeFields(root.tables(schemaFields), 0), metadata: root.metadata(schemaMetadata)}, nil
}

// The positions of fields in the tables of Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader                   = 2
	schemaFields, schemaMetadata    = 1, 2
	fieldName, fieldKind, fieldType = 0, 2, 3
	fieldChildren, fieldMetadata    = 5, 6
	durationUnit, timestampZone     = 0, 1
	entryKey, entryValue            = 0, 1
)

func decodeFields(fields []table, depth int) []hint {
	if depth > maxDepth {
		return nil
	}
	hints := make([]hint, len(fields))
	for i, field := range fields {
		h := hint{
			name:     field.text(fieldName),
			kind:     field.GetByteSlot(slot(fieldKind), 0),
			metadata: field.metadata(fieldMetadata),
			children: decodeFields(field.tables(fieldChildren), depth+1),
		}
		switch h.kind {
		case timestampHint:
			h.zone = field.table(fieldType).text(timestampZone)
		case durationHint:
			t := field.table(fieldType)
			h.unit = arrow.TimeUnit(t.GetInt16Slot(slot(durationUnit), int16(arrow.Millisecond)) & 3)
		}
		hints[i] = h
	}
	return hints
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
	for i := 0; i < t.VectorLen(offset) && *t.budget > 0; i++ {
		*t.budget--
		tables = append(tables, t.at(t.Vector(offset)+flatbuffers.UOffsetT(4*i)))
	}
	return tables
}
