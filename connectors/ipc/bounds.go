package ipc

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// inBounds tells whether every offset and index in an array stays within its data. It may also panic if not.
func inBounds(a arrow.Array) bool {
	rows := a.Len()
	ok := true
	if a.DataType().ID() == arrow.NULL || rows <= 0 {
		return rows >= 0
	}
	if bitmap := a.NullBitmapBytes(); a.NullN() > 0 && 8*len(bitmap) < a.Data().Offset()+rows {
		return false
	}
	switch a := a.(type) {
	case array.ExtensionArray:
		return inBounds(a.Storage())
	case *array.Dictionary:
		for row := 0; row < rows && ok; row++ {
			ok = a.IsNull(row) || uint(a.GetValueIndex(row)) < uint(a.Dictionary().Len())
		}
		return ok && inBounds(a.Indices()) && inBounds(a.Dictionary())
	case *array.Struct:
		for i := 0; i < a.NumField() && ok; i++ {
			ok = a.Field(i).Len() >= rows && inBounds(a.Field(i))
		}
		return ok
	case array.ListLike:
		for row := 0; row < rows && ok; row++ {
			start, end := a.ValueOffsets(row)
			ok = 0 <= start && start <= end && end <= int64(a.ListValues().Len())
		}
		return ok && inBounds(a.ListValues())
	case interface{ Value(int) string }:
		checkValues(a.Value, rows, a.(arrow.Array))
	case interface{ Value(int) []byte }:
		checkValues(a.Value, rows, a.(arrow.Array))
	default:
		values := a.Data().Buffers()[1]
		return values != nil &&
			8*values.Len()/a.DataType().(arrow.FixedWidthDataType).BitWidth() >= a.Data().Offset()+rows
	}
	return true
}

// checkValues lets Go check the bounds of each value. Only a view may hold anything where it is null.
func checkValues[T any](value func(int) T, rows int, a arrow.Array) {
	_, view := a.(array.ViewLike)
	for row := range rows {
		if !view || a.IsValid(row) {
			value(row)
		}
	}
}
