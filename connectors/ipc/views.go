package ipc

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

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

func plainRecord(record arrow.Record) (_ arrow.Record, err error) {
	arrays := make([]arrow.Array, record.NumCols())
	for at, a := range record.Columns() {
		if arrays[at], err = withoutViews(a); err != nil {
			return nil, err
		}
	}
	return array.NewRecord(plainSchema(record.Schema()), arrays, record.NumRows()), nil
}

func withoutViews(a arrow.Array) (arrow.Array, error) {
	t := plainType(a.DataType())
	if arrow.TypeEqual(t, a.DataType()) {
		return a, nil
	}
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
		return compactLists(a.(array.ListLike), t)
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

// compactLists lays the items of a view's lists one after another.
func compactLists(lists array.ListLike, t arrow.DataType) (arrow.Array, error) {
	var rows []int32
	offsets := []int64{0}
	valid := array.NewBooleanBuilder(column.Memory)
	for row := range lists.Len() {
		valid.Append(lists.IsValid(row))
		for item, end := lists.ValueOffsets(row); item < end && lists.IsValid(row); item++ {
			rows = append(rows, int32(item))
		}
		offsets = append(offsets, int64(len(rows)))
	}
	items, err := withoutViews(lists.ListValues())
	if err == nil {
		items, err = column.Take(items, column.Picks(rows))
	}
	if err != nil {
		return nil, err
	}
	buffers := []*memory.Buffer{valid.NewArray().Data().Buffers()[1], memory.NewBufferBytes(arrow.GetBytes(offsets))}
	data := array.NewData(t, lists.Len(), buffers, []arrow.ArrayData{items.Data()}, lists.NullN(), 0)
	return array.MakeFromData(data), nil
}
