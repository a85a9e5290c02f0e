package column

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// Size gives the bytes in a record's buffers.
func Size(record arrow.Record) int {
	size := 0
	for _, a := range record.Columns() {
		size += int(a.Data().SizeInBytes())
	}
	return size
}

// Used is Size, but of a slice it counts only its own rows, and not all that share its buffers.
func Used(arrays ...arrow.Array) (bytes int) {
	for _, a := range arrays {
		if a.Len() == 0 {
			continue
		}
		bytes += a.Len() / 8
		switch a := a.(type) {
		case array.ExtensionArray:
			bytes += Used(a.Storage())
		case *array.Dictionary:
			bytes += Used(a.Indices(), a.Dictionary())
		case *array.String:
			bytes += 4*a.Len() + len(a.ValueBytes())
		case *array.Binary:
			bytes += 4*a.Len() + len(a.ValueBytes())
		case *array.Struct:
			for i := range a.NumField() {
				bytes += Used(a.Field(i))
			}
		case *array.List:
			from, _ := a.ValueOffsets(0)
			_, to := a.ValueOffsets(a.Len() - 1)
			bytes += 4*a.Len() + Used(array.NewSlice(a.ListValues(), from, to))
		default:
			if t, ok := a.DataType().(arrow.FixedWidthDataType); ok {
				bytes += a.Len() * t.BitWidth() / 8
			} else {
				bytes += int(a.Data().SizeInBytes())
			}
		}
	}
	return bytes
}

// Widest gives a bound on the bytes in any one row of the arrays.
func Widest(arrays ...arrow.Array) (bytes int) {
	for _, a := range arrays {
		longest := 0
		if a.Len() == 0 {
			continue
		}
		switch a := a.(type) {
		case array.ExtensionArray:
			bytes += Widest(a.Storage())
		case *array.Dictionary:
			bytes += Widest(a.Dictionary())
		case *array.Struct:
			for i := range a.NumField() {
				bytes += Widest(a.Field(i))
			}
		case array.ListLike:
			for row := range a.Len() {
				start, end := a.ValueOffsets(row)
				longest = max(longest, int(end-start))
			}
			bytes += longest * Widest(a.ListValues())
		case *array.String:
			for row, offsets := 0, a.ValueOffsets(); row < a.Len(); row++ {
				longest = max(longest, int(offsets[row+1]-offsets[row]))
			}
			bytes += longest
		case interface{ ValueLen(int) int }:
			for row := range a.(arrow.Array).Len() {
				longest = max(longest, a.ValueLen(row))
			}
			bytes += longest
		}
		bytes += 8
	}
	return bytes
}

// Compact copies views, which would otherwise hold on to the text of all the rows that they were taken from.
func Compact(a arrow.Array) arrow.Array {
	views, ok := a.(array.ViewLike)
	if !ok {
		return a
	}
	b := array.NewBinaryViewBuilder(Memory)
	for row := range a.Len() {
		switch texts, _ := views.(*array.StringView); {
		case a.IsNull(row):
			b.AppendNull()
		case texts != nil:
			b.AppendString(texts.Value(row))
		default:
			b.Append(views.(*array.BinaryView).Value(row))
		}
	}
	data := b.NewArray().Data()
	return array.MakeFromData(array.NewData(a.DataType(), a.Len(), data.Buffers(), nil, data.NullN(), 0))
}
