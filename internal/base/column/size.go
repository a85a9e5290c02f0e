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

// Widest gives a bound on the bytes in any one row of the arrays.
func Widest(arrays ...arrow.Array) (bytes int) {
	for _, a := range arrays {
		longest := 0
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
