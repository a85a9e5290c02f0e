package arrow18

import (
	"fmt"

	arrow18 "github.com/apache/arrow-go/v18/arrow"
	array18 "github.com/apache/arrow-go/v18/arrow/array"
	memory18 "github.com/apache/arrow-go/v18/arrow/memory"
	arrow17 "github.com/apache/arrow/go/v17/arrow"
)

// This file converts from version 17 to 18. The two share no Go type, so to17.go mirrors it.

func schemaTo18(s *arrow17.Schema) (*arrow18.Schema, error) {
	fields, err := fieldsTo18(s.Fields())
	if err != nil {
		return nil, err
	}
	return arrow18.NewSchema(fields, new(arrow18.NewMetadata(s.Metadata().Keys(), s.Metadata().Values()))), nil
}

func fieldsTo18(fields []arrow17.Field) ([]arrow18.Field, error) {
	out := make([]arrow18.Field, len(fields))
	for i, field := range fields {
		t, err := typeTo18(field.Type)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		marks := metadata{field.Metadata.Keys(), field.Metadata.Values()}
		values := field.Type
		if dictionary, ok := values.(*arrow17.DictionaryType); ok {
			values = dictionary.ValueType
		}
		if extension, ok := values.(arrow17.ExtensionType); ok {
			marks = marks.withExtension(extension.ExtensionName(), extension.Serialize())
		}
		if known := arrow18.GetExtensionType(marks.get(extensionName)); known != nil {
			if extension, err := known.Deserialize(t, marks.get(extensionData)); err == nil {
				t, marks = extension, marks.withoutExtension()
			}
		}
		out[i] = arrow18.Field{
			Name: field.Name, Type: t, Nullable: field.Nullable,
			Metadata: arrow18.NewMetadata(marks.keys, marks.values),
		}
	}
	return out, nil
}

func typeTo18(t arrow17.DataType) (arrow18.DataType, error) {
	switch t := t.(type) {
	case arrow17.ExtensionType:
		return typeTo18(t.StorageType())
	case arrow17.NestedType:
		return nestedTo18(t)
	case *arrow17.DictionaryType:
		values, err := typeTo18(t.ValueType)
		return &arrow18.DictionaryType{
			IndexType: plain18[arrow18.Type(t.IndexType.ID())], ValueType: values, Ordered: t.Ordered,
		}, err
	case *arrow17.FixedSizeBinaryType:
		return &arrow18.FixedSizeBinaryType{ByteWidth: t.ByteWidth}, nil
	case *arrow17.TimestampType:
		return &arrow18.TimestampType{Unit: arrow18.TimeUnit(t.Unit), TimeZone: t.TimeZone}, nil
	case *arrow17.Time32Type:
		return &arrow18.Time32Type{Unit: arrow18.TimeUnit(t.Unit)}, nil
	case *arrow17.Time64Type:
		return &arrow18.Time64Type{Unit: arrow18.TimeUnit(t.Unit)}, nil
	case *arrow17.DurationType:
		return &arrow18.DurationType{Unit: arrow18.TimeUnit(t.Unit)}, nil
	case *arrow17.Decimal256Type:
		return &arrow18.Decimal256Type{Precision: t.Precision, Scale: t.Scale}, nil
	case arrow17.DecimalType:
		return &arrow18.Decimal128Type{Precision: t.GetPrecision(), Scale: t.GetScale()}, nil
	}
	if plain := plain18[arrow18.Type(t.ID())]; plain != nil {
		return plain, nil
	}
	return nil, fmt.Errorf("version 18 of Arrow lacks the type %s: convert the column where the table is made", t)
}

// plain18 has the types without parameters. Both versions give them the same numbers.
var plain18 = byID[arrow18.Type, arrow18.DataType](
	arrow18.Null, &arrow18.BooleanType{}, &arrow18.Float16Type{}, &arrow18.Float32Type{}, &arrow18.Float64Type{},
	&arrow18.Int8Type{}, &arrow18.Int16Type{}, &arrow18.Int32Type{}, &arrow18.Int64Type{},
	&arrow18.Uint8Type{}, &arrow18.Uint16Type{}, &arrow18.Uint32Type{}, &arrow18.Uint64Type{},
	&arrow18.StringType{}, &arrow18.LargeStringType{}, &arrow18.StringViewType{},
	&arrow18.BinaryType{}, &arrow18.LargeBinaryType{}, &arrow18.BinaryViewType{},
	&arrow18.Date32Type{}, &arrow18.Date64Type{},
	&arrow18.MonthIntervalType{}, &arrow18.DayTimeIntervalType{}, &arrow18.MonthDayNanoIntervalType{},
)

func nestedTo18(t arrow17.NestedType) (arrow18.DataType, error) {
	fields, err := fieldsTo18(t.Fields())
	if err != nil {
		return nil, err
	}
	switch t := t.(type) {
	case *arrow17.StructType:
		return arrow18.StructOf(fields...), nil
	case *arrow17.ListType:
		return arrow18.ListOfField(fields[0]), nil
	case *arrow17.LargeListType:
		return arrow18.LargeListOfField(fields[0]), nil
	case *arrow17.ListViewType:
		return arrow18.ListViewOfField(fields[0]), nil
	case *arrow17.LargeListViewType:
		return arrow18.LargeListViewOfField(fields[0]), nil
	case *arrow17.FixedSizeListType:
		return arrow18.FixedSizeListOfField(t.Len(), fields[0]), nil
	case *arrow17.MapType:
		entry := fields[0].Type.(*arrow18.StructType)
		key, item := entry.Field(0), entry.Field(1)
		out := arrow18.MapOfWithMetadata(key.Type, key.Metadata, item.Type, item.Metadata)
		out.SetItemNullable(item.Nullable)
		out.KeysSorted = t.KeysSorted
		return out, nil
	case arrow17.UnionType:
		return arrow18.UnionOf(arrow18.UnionMode(t.Mode()), fields, t.TypeCodes()), nil
	case *arrow17.RunEndEncodedType:
		out := arrow18.RunEndEncodedOf(fields[0].Type, fields[1].Type)
		out.ValueNullable = t.ValueNullable
		return out, nil
	}
	return nil, fmt.Errorf("version 18 of Arrow lacks the type %s: convert the column where the table is made", t)
}

// recordTo18 takes the record's schema, already converted.
func recordTo18(record arrow17.Record, s *arrow18.Schema) arrow18.RecordBatch {
	columns := make([]arrow18.Array, record.NumCols())
	for i, column := range record.Columns() {
		columns[i] = array18.MakeFromData(dataTo18(column.Data(), s.Field(i).Type))
	}
	return array18.NewRecordBatch(s, columns, record.NumRows())
}

func dataTo18(data arrow17.ArrayData, t arrow18.DataType) *array18.Data {
	buffers := make([]*memory18.Buffer, len(data.Buffers()))
	for i, buffer := range data.Buffers() {
		if buffer != nil {
			buffers[i] = memory18.NewBufferBytes(lasting(buffer))
		}
	}
	stored := t
	if extension, ok := t.(arrow18.ExtensionType); ok {
		stored = extension.StorageType()
	}
	var children []arrow18.ArrayData
	switch stored := stored.(type) {
	case *arrow18.DictionaryType:
		values := dataTo18(data.Dictionary(), stored.ValueType)
		return array18.NewDataWithDictionary(t, data.Len(), buffers, data.NullN(), data.Offset(), values)
	case arrow18.NestedType:
		for i, field := range stored.Fields() {
			children = append(children, dataTo18(data.Children()[i], field.Type))
		}
	}
	return array18.NewData(t, data.Len(), buffers, children, data.NullN(), data.Offset())
}
