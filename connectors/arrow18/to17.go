package arrow18

import (
	"encoding/binary"
	"fmt"

	arrow18 "github.com/apache/arrow-go/v18/arrow"
	arrow17 "github.com/apache/arrow/go/v17/arrow"
	array17 "github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	memory17 "github.com/apache/arrow/go/v17/arrow/memory"
)

// This file converts from version 18 to 17. The two share no Go type, so to18.go mirrors it.

func schemaTo17(s *arrow18.Schema) (*arrow17.Schema, error) {
	fields, err := fieldsTo17(s.Fields())
	if err != nil {
		return nil, err
	}
	return arrow17.NewSchema(fields, new(arrow17.NewMetadata(s.Metadata().Keys(), s.Metadata().Values()))), nil
}

func fieldsTo17(fields []arrow18.Field) ([]arrow17.Field, error) {
	out := make([]arrow17.Field, len(fields))
	for i, field := range fields {
		t, err := typeTo17(field.Type)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		marks := metadata{field.Metadata.Keys(), field.Metadata.Values()}
		values := field.Type
		if dictionary, ok := values.(*arrow18.DictionaryType); ok {
			values = dictionary.ValueType
		}
		if extension, ok := values.(arrow18.ExtensionType); ok {
			marks = marks.withExtension(extension.ExtensionName(), extension.Serialize())
		}
		if known := arrow17.GetExtensionType(marks.get(extensionName)); known != nil {
			if extension, err := known.Deserialize(t, marks.get(extensionData)); err == nil {
				t, marks = extension, marks.withoutExtension()
			}
		}
		out[i] = arrow17.Field{
			Name: field.Name, Type: t, Nullable: field.Nullable,
			Metadata: arrow17.NewMetadata(marks.keys, marks.values),
		}
	}
	return out, nil
}

func typeTo17(t arrow18.DataType) (arrow17.DataType, error) {
	switch t := t.(type) {
	case arrow18.ExtensionType:
		return typeTo17(t.StorageType())
	case arrow18.NestedType:
		return nestedTo17(t)
	case *arrow18.DictionaryType:
		values, err := typeTo17(t.ValueType)
		return &arrow17.DictionaryType{
			IndexType: plain17[arrow17.Type(t.IndexType.ID())], ValueType: values, Ordered: t.Ordered,
		}, err
	case *arrow18.FixedSizeBinaryType:
		return &arrow17.FixedSizeBinaryType{ByteWidth: t.ByteWidth}, nil
	case *arrow18.TimestampType:
		return &arrow17.TimestampType{Unit: arrow17.TimeUnit(t.Unit), TimeZone: t.TimeZone}, nil
	case *arrow18.Time32Type:
		return &arrow17.Time32Type{Unit: arrow17.TimeUnit(t.Unit)}, nil
	case *arrow18.Time64Type:
		return &arrow17.Time64Type{Unit: arrow17.TimeUnit(t.Unit)}, nil
	case *arrow18.DurationType:
		return &arrow17.DurationType{Unit: arrow17.TimeUnit(t.Unit)}, nil
	case *arrow18.Decimal256Type:
		return &arrow17.Decimal256Type{Precision: t.Precision, Scale: t.Scale}, nil
	case arrow18.DecimalType:
		return &arrow17.Decimal128Type{Precision: t.GetPrecision(), Scale: t.GetScale()}, nil
	}
	if plain := plain17[arrow17.Type(t.ID())]; plain != nil {
		return plain, nil
	}
	return nil, fmt.Errorf("version 17 of Arrow lacks the type %s: convert the column where the table is made", t)
}

// plain17 has the types without parameters. Both versions give them the same numbers.
var plain17 = byID[arrow17.Type, arrow17.DataType](
	arrow17.Null, &arrow17.BooleanType{}, &arrow17.Float16Type{}, &arrow17.Float32Type{}, &arrow17.Float64Type{},
	&arrow17.Int8Type{}, &arrow17.Int16Type{}, &arrow17.Int32Type{}, &arrow17.Int64Type{},
	&arrow17.Uint8Type{}, &arrow17.Uint16Type{}, &arrow17.Uint32Type{}, &arrow17.Uint64Type{},
	&arrow17.StringType{}, &arrow17.LargeStringType{}, &arrow17.StringViewType{},
	&arrow17.BinaryType{}, &arrow17.LargeBinaryType{}, &arrow17.BinaryViewType{},
	&arrow17.Date32Type{}, &arrow17.Date64Type{},
	&arrow17.MonthIntervalType{}, &arrow17.DayTimeIntervalType{}, &arrow17.MonthDayNanoIntervalType{},
)

func nestedTo17(t arrow18.NestedType) (arrow17.DataType, error) {
	fields, err := fieldsTo17(t.Fields())
	if err != nil {
		return nil, err
	}
	switch t := t.(type) {
	case *arrow18.StructType:
		return arrow17.StructOf(fields...), nil
	case *arrow18.ListType:
		return arrow17.ListOfField(fields[0]), nil
	case *arrow18.LargeListType:
		return arrow17.LargeListOfField(fields[0]), nil
	case *arrow18.ListViewType:
		return arrow17.ListViewOfField(fields[0]), nil
	case *arrow18.LargeListViewType:
		return arrow17.LargeListViewOfField(fields[0]), nil
	case *arrow18.FixedSizeListType:
		return arrow17.FixedSizeListOfField(t.Len(), fields[0]), nil
	case *arrow18.MapType:
		entry := fields[0].Type.(*arrow17.StructType)
		key, item := entry.Field(0), entry.Field(1)
		out := arrow17.MapOfWithMetadata(key.Type, key.Metadata, item.Type, item.Metadata)
		out.SetItemNullable(item.Nullable)
		out.KeysSorted = t.KeysSorted
		return out, nil
	case arrow18.UnionType:
		return arrow17.UnionOf(arrow17.UnionMode(t.Mode()), fields, t.TypeCodes()), nil
	case *arrow18.RunEndEncodedType:
		out := arrow17.RunEndEncodedOf(fields[0].Type, fields[1].Type)
		out.ValueNullable = t.ValueNullable
		return out, nil
	}
	return nil, fmt.Errorf("version 17 of Arrow lacks the type %s: convert the column where the table is made", t)
}

// recordTo17 takes the record's schema, already converted.
func recordTo17(record arrow18.RecordBatch, s *arrow17.Schema) arrow17.Record {
	columns := make([]arrow17.Array, record.NumCols())
	for i, column := range record.Columns() {
		columns[i] = array17.MakeFromData(dataTo17(column.Data(), s.Field(i).Type))
	}
	return array17.NewRecord(s, columns, record.NumRows())
}

func dataTo17(data arrow18.ArrayData, t arrow17.DataType) *array17.Data {
	buffers := make([]*memory17.Buffer, len(data.Buffers()))
	for i, buffer := range data.Buffers() {
		if buffer != nil {
			buffers[i] = memory17.NewBufferBytes(lasting(buffer))
		}
	}
	stored := t
	if extension, ok := t.(arrow17.ExtensionType); ok {
		stored = extension.StorageType()
	}
	var children []arrow17.ArrayData
	switch stored := stored.(type) {
	case *arrow17.DictionaryType:
		values := dataTo17(data.Dictionary(), stored.ValueType)
		return array17.NewDataWithDictionary(t, data.Len(), buffers, data.NullN(), data.Offset(), values)
	case arrow17.NestedType:
		for i, field := range stored.Fields() {
			children = append(children, dataTo17(data.Children()[i], field.Type))
		}
	case *arrow17.Decimal128Type:
		if width := bytesOf(data.DataType()); width < arrow17.Decimal128SizeBytes && buffers[1] != nil {
			buffers[1] = memory17.NewBufferBytes(widened(buffers[1].Bytes(), width))
		}
	}
	return array17.NewData(t, data.Len(), buffers, children, data.NullN(), data.Offset())
}

// bytesOf gives the size of a decimal.
func bytesOf(t arrow18.DataType) int {
	if extension, ok := t.(arrow18.ExtensionType); ok {
		t = extension.StorageType()
	}
	return t.(arrow18.FixedWidthDataType).Bytes()
}

// widened turns decimals of 32 or 64 bits, which version 17 lacks, into those of 128.
func widened(narrow []byte, width int) []byte {
	wide := make([]decimal128.Num, len(narrow)/width)
	for i := range wide {
		cell := narrow[i*width:]
		if width == arrow18.Decimal32SizeBytes {
			wide[i] = decimal128.FromI64(int64(int32(binary.NativeEndian.Uint32(cell))))
		} else {
			wide[i] = decimal128.FromI64(int64(binary.NativeEndian.Uint64(cell)))
		}
	}
	return arrow17.Decimal128Traits.CastToBytes(wide)
}
