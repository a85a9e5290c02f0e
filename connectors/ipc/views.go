package ipc

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

// This file turns views into the large string, binary and list types. Arrow v17 has no kernels for views, and its
// writer panics on some.

func plainSchema(s *arrow.Schema) *arrow.Schema {
	metadata := s.Metadata()
	return arrow.NewSchema(plainFields(s.Fields()...), &metadata)
}

func plainFields(fields ...arrow.Field) []arrow.Field {
	for i := range fields {
		fields[i].Type = plainType(fields[i].Type)
	}
	return fields
}

func plainType(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.StringViewType:
		return arrow.BinaryTypes.LargeString
	case *arrow.BinaryViewType:
		return arrow.BinaryTypes.LargeBinary
	case *arrow.DictionaryType:
		return &arrow.DictionaryType{IndexType: t.IndexType, ValueType: plainType(t.ValueType), Ordered: t.Ordered}
	case *arrow.StructType:
		return arrow.StructOf(plainFields(t.Fields()...)...)
	case *arrow.MapType:
		parts := plainFields(t.KeyField(), t.ItemField())
		return column.MapOf(parts[0], parts[1])
	case *arrow.ListType:
		return arrow.ListOfField(plainFields(t.ElemField())[0])
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOfField(t.Len(), plainFields(t.ElemField())[0])
	case arrow.ListLikeType:
		return arrow.LargeListOfField(plainFields(t.ElemField())[0])
	}
	return t
}

func plainRecord(record arrow.Record) (arrow.Record, error) {
	return mapColumns(record, plainSchema(record.Schema()), withoutViews)
}

// mapColumns gives a record of what change makes of each column.
func mapColumns(
	record arrow.Record, as *arrow.Schema, change func(arrow.Array) (arrow.Array, error),
) (_ arrow.Record, err error) {
	arrays := make([]arrow.Array, record.NumCols())
	for at, a := range record.Columns() {
		if arrays[at], err = change(a); err != nil {
			return nil, err
		}
	}
	return array.NewRecord(as, arrays, record.NumRows()), nil
}

func hasViews(a arrow.Array) bool { return !arrow.TypeEqual(plainType(a.DataType()), a.DataType()) }

func withoutViews(a arrow.Array) (arrow.Array, error) {
	if !hasViews(a) {
		return a, nil
	}
	t := plainType(a.DataType())
	switch a := a.(type) {
	case *array.StringView:
		return copyViews(a, t, func(b *array.BinaryBuilder, row int) { b.AppendString(a.Value(row)) }), nil
	case *array.BinaryView:
		return copyViews(a, t, func(b *array.BinaryBuilder, row int) { b.Append(a.Value(row)) }), nil
	case *array.Dictionary:
		values, err := withoutViews(a.Dictionary())
		if err != nil {
			return nil, err
		}
		return array.NewDictionaryArray(t, a.Indices(), values), nil
	case *array.ListView, *array.LargeListView:
		// This lays the items of the lists one after another.
		every := column.Picks(column.Sequence[int32](a.Len()))
		large := arrow.LargeListOfField(a.DataType().(arrow.ListLikeType).ElemField())
		lists, err := column.TakeLists(a.(array.ListLike), every, large)
		if err != nil {
			return nil, err
		}
		return withoutViews(lists)
	}
	data := a.Data()
	children := make([]arrow.ArrayData, len(data.Children()))
	for i, child := range data.Children() {
		inner, err := withoutViews(array.MakeFromData(child))
		if err != nil {
			return nil, err
		}
		children[i] = inner.Data()
	}
	return array.MakeFromData(array.NewData(t, data.Len(), data.Buffers(), children, a.NullN(), data.Offset())), nil
}

func copyViews(a arrow.Array, t arrow.DataType, add func(*array.BinaryBuilder, int)) arrow.Array {
	b := array.NewBinaryBuilder(column.Memory, t.(arrow.BinaryDataType))
	size := 0
	for row := range a.Len() {
		if a.IsValid(row) {
			size += a.(array.ViewLike).ValueHeader(row).Len()
		}
	}
	b.ReserveData(size)
	for row := range a.Len() {
		if a.IsNull(row) {
			b.AppendNull()
		} else {
			add(b, row)
		}
	}
	return array.MakeFromData(b.NewArray().Data())
}
