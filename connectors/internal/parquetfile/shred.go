package parquetfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/schema"
)

// shredder adds to a chunk what its leaf holds in a range of an array's rows.
// The first has the repetition level first, and the others follow it in the same list.
type shredder func(from, to int, first uint8)

// shredder follows a route from an array, whose values are at the given levels, down to the leaf.
func (c *chunkWriter) shredder(a arrow.Array, route []int, at levels) shredder {
	return c.nullable(a, at, false, func(a arrow.Array) shredder { return c.present(a, route, at) })
}

// nullable handles an array's nulls, and leaves the runs between them to the shredder that present makes.
func (c *chunkWriter) nullable(a arrow.Array, at levels, isKey bool, present func(arrow.Array) shredder) shredder {
	nulls := func(from, to int, first uint8) { c.addLevels(to-from, at.def-1, first, at.rep) }
	if isKey {
		nulls = func(int, int, uint8) { c.err = errNullKey }
	}
	var values shredder
	switch a := a.(type) {
	case *array.Null:
		return nulls
	case array.ExtensionArray:
		return c.nullable(a.Storage(), at, isKey, present)
	case *array.Dictionary:
		entry := c.nullable(a.Dictionary(), at, isKey, present)
		values = func(from, to int, first uint8) {
			for ; from < to; from, first = from+1, at.rep {
				i := a.GetValueIndex(from)
				entry(i, i+1, first)
			}
		}
	default:
		values = present(a)
	}
	valid := a.NullBitmapBytes()
	offset := a.Data().Offset()
	if len(valid) == 0 || a.Data().NullN() == 0 {
		return values
	}
	return func(from, to int, first uint8) {
		for end := from; from < to; from, first = end, at.rep {
			isValid := bitutil.BitIsSet(valid, offset+from)
			for end++; end < to && bitutil.BitIsSet(valid, offset+end) == isValid; {
				end++
			}
			if isValid {
				values(from, end, first)
			} else {
				nulls(from, end, first)
			}
		}
	}
}

// present makes the shredder for rows that are not null.
func (c *chunkWriter) present(a arrow.Array, route []int, at levels) shredder {
	if lacksParquetType(a.DataType()) {
		field := arrow.Field{Type: a.DataType()}
		meaning, _ := schema.ColumnOf(field)
		a = column.Build(meaning.Type, column.Values(column.Get(field, a), a.Len()))
	}
	switch a := a.(type) {
	case *array.Map:
		child := a.ListValues().(*array.Struct).Field(route[0])
		inner := at.repeated()
		if route[0] == 1 {
			return c.lists(a, at, c.shredder(child, route[1:], inner.optional()))
		}
		keys := c.nullable(child, inner, true, func(a arrow.Array) shredder { return c.present(a, route[1:], inner) })
		return c.lists(a, at, keys)
	case array.ListLike:
		return c.lists(a, at, c.shredder(a.ListValues(), route, at.repeated().optional()))
	case *array.Struct:
		if a.NumField() == 0 { // stored as an empty map
			return func(from, to int, first uint8) { c.addLevels(to-from, at.def, first, at.rep) }
		}
		return c.shredder(a.Field(route[0]), route[1:], at.optional())
	}
	encode := c.encoder(a)
	return func(from, to int, first uint8) {
		for ; from < to; first = at.rep {
			c.endPageIfFull(first)
			end := encode(from, to)
			c.appendLevels(end-from, at.def, first, at.rep)
			from = end
		}
	}
}

func (c *chunkWriter) lists(a array.ListLike, at levels, elements shredder) shredder {
	return func(from, to int, first uint8) {
		for ; from < to; from, first = from+1, at.rep {
			if start, end := a.ValueOffsets(from); start == end {
				c.addLevels(1, at.def, first, at.rep)
			} else {
				elements(int(start), int(end), first)
			}
		}
	}
}

// encoder appends values to the page in plain encoding. It takes at least one, may stop
// early once the page is full, and tells where it stopped.
type encoder func(from, to int) (end int)

func (c *chunkWriter) encoder(a arrow.Array) encoder {
	switch a := a.(type) {
	case *array.Boolean:
		return func(from, to int) int {
			for i := from; i < to; i++ {
				c.plain = append(c.plain, 0)
				if a.Value(i) {
					c.plain[len(c.plain)-1] = 1
				}
			}
			return to
		}
	case *array.Int8:
		return widen(c, a.Int8Values())
	case *array.Int16:
		return widen(c, a.Int16Values())
	case *array.Uint8:
		return widen(c, a.Uint8Values())
	case *array.Uint16:
		return widen(c, a.Uint16Values())
	case *array.Date64:
		return c.rescale(a, func(i int) (int64, bool) {
			const millis = int64(day / 1e6)
			days := int64(a.Value(i)) / millis
			if int64(a.Value(i))%millis < 0 {
				days--
			}
			return days, true
		})
	case *array.Time32:
		if a.DataType().(*arrow.Time32Type).Unit == arrow.Second {
			return c.rescale(a, func(i int) (int64, bool) { return toMillis(int64(a.Value(i))) })
		}
	case *array.Timestamp:
		if a.DataType().(*arrow.TimestampType).Unit == arrow.Second {
			return c.rescale(a, func(i int) (int64, bool) { return toMillis(int64(a.Value(i))) })
		}
	case *array.FixedSizeBinary:
	case interface{ Value(int) string }:
		return byteArrays(c, a.Value)
	case interface{ Value(int) []byte }:
		return byteArrays(c, a.Value)
	}
	width := a.DataType().(arrow.FixedWidthDataType).Bytes()
	offset := a.Data().Offset()
	_, bigEndian := a.DataType().(arrow.DecimalType)
	return func(from, to int) int {
		to = min(to, from+pageBytes/4/width+1)
		start := len(c.plain)
		c.plain = append(c.plain, a.Data().Buffers()[1].Bytes()[(offset+from)*width:(offset+to)*width]...)
		for ; bigEndian && start < len(c.plain); start += width {
			slices.Reverse(c.plain[start : start+width])
		}
		return to
	}
}

func widen[N int8 | int16 | uint8 | uint16](c *chunkWriter, numbers []N) encoder {
	return func(from, to int) int {
		for _, n := range numbers[from:to] {
			c.plain = binary.LittleEndian.AppendUint32(c.plain, uint32(n))
		}
		return to
	}
}

func toMillis(seconds int64) (int64, bool) {
	return seconds * 1000, seconds >= math.MinInt64/1000 && seconds <= math.MaxInt64/1000
}

// rescale encodes times whose unit Parquet lacks.
func (c *chunkWriter) rescale(a arrow.Array, scaled func(i int) (n int64, fits bool)) encoder {
	width := physicalTypes[c.leaf.physical].width
	return func(from, to int) int {
		for i := from; i < to; i++ {
			n, fits := scaled(i)
			if !fits || width == 4 && n != int64(int32(n)) {
				c.err = fmt.Errorf("a value of type %s is beyond the range of Parquet: cast the column to string",
					a.DataType())
			}
			c.plain = binary.LittleEndian.AppendUint64(c.plain, uint64(n))[:len(c.plain)+width]
		}
		return to
	}
}

func byteArrays[T string | []byte](c *chunkWriter, value func(int) T) encoder {
	return func(from, to int) int {
		plain := c.plain
		for more := true; more; more = from < to && len(plain) < pageBytes {
			v := value(from)
			if len(v) > frameBytes {
				limit.Sweep(int64(len(v)))
				plain = slices.Grow(plain, len(v)+pageBytes) // with room for the page's levels
			}
			plain = append(binary.LittleEndian.AppendUint32(plain, uint32(len(v))), v...)
			from++
		}
		c.plain = plain
		return from
	}
}
