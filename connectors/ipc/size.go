package ipc

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/limit"
)

// This file bounds what a batch stands for. Dictionaries and views repeat bytes, and nulls have none.

// sizer gives the bytes in some rows of an array, had each its own. It may stop counting past the limit.
type sizer func(from, to int) int64

// checkSize refuses a valid batch that would take too much once its values are used.
func (b *boundedAllocator) checkSize(record arrow.Record) error {
	if int64(column.Size(record)) > b.most { // dictionaries stay from earlier batches
		return b.hugeBatch()
	}
	var sizers []sizer
	var copied []bool
	tight := (1+limit.RowCopies)*b.used+b.last > limit.Room()
	for _, a := range record.Columns() {
		isView := hasViews(a)
		_, isNested := a.DataType().(arrow.NestedType)
		if id := a.DataType().ID(); tight || isView || isNested || id == arrow.DICTIONARY || id == arrow.EXTENSION {
			sizers = append(sizers, b.sizerOf(a))
			copied = append(copied, isView && id != arrow.DICTIONARY)
		}
	}
	for row := 0; row < int(record.NumRows()) && len(sizers) > 0; row++ {
		var total int64
		for i, sizeOf := range sizers {
			size := sizeOf(row, row+1)
			total += size
			if copied[i] {
				b.used += size
			}
			if total > b.most || b.tooLarge() {
				return b.hugeBatch()
			}
		}
		if b.used+max(b.last+total, limit.RowCopies*total) > limit.Room() {
			return limit.NoRoom()
		}
		if total > limit.LargeValue {
			b.repeats -= total
		}
		if b.repeats < 0 {
			return limit.ErrRepeated
		}
	}
	return nil
}

func (b *boundedAllocator) sizerOf(a arrow.Array) sizer {
	switch a := a.(type) {
	case array.ExtensionArray:
		return b.sizerOf(a.Storage())
	case *array.Dictionary:
		entries := b.sizerOf(a.Dictionary())
		if hasViews(a.Dictionary()) { // its entries are copied once, used or not
			b.used += entries(0, a.Dictionary().Len())
		}
		return b.rowByRow(a, func(row int) int64 {
			at := a.GetValueIndex(row)
			return entries(at, at+1)
		})
	case *array.Struct:
		fields := make([]sizer, a.NumField())
		for i := range fields {
			fields[i] = b.sizerOf(a.Field(i))
		}
		return func(from, to int) (size int64) {
			for _, field := range fields {
				size += field(from, to)
			}
			return size
		}
	case array.ListLike:
		items := b.sizerOf(a.ListValues())
		return b.rowByRow(a, func(row int) int64 {
			start, end := a.ValueOffsets(row)
			if end-start > b.most/limit.Item {
				return b.most + 1
			}
			return (end-start)*limit.Item + items(int(start), int(end))
		})
	case interface{ ValueLen(int) int }:
		return b.rowByRow(a.(arrow.Array), func(row int) int64 { return int64(a.ValueLen(row)) })
	}
	width := 0
	if t, ok := a.DataType().(arrow.FixedWidthDataType); ok {
		width = t.Bytes()
	}
	return func(from, to int) int64 { return int64(to-from) * int64(width) }
}

func (b *boundedAllocator) rowByRow(a arrow.Array, sizeOf func(row int) int64) sizer {
	return func(from, to int) (size int64) {
		for row := from; row < to && size <= b.most; row++ {
			if a.IsValid(row) {
				size += sizeOf(row)
			}
		}
		return size
	}
}
