package column

import (
	"errors"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file takes the rows of each layout. Arrow's kernel lacks most nested types, and is quadratic for strings.

var errTooLarge = errors.New("a column would pass 2 GB, which is all that one array holds: take fewer rows")

// taken is the validity of the rows that are picked from an array.
type taken struct {
	as    arrow.DataType
	rows  int
	bits  []byte
	nulls int
}

func validity(a arrow.Array, picks *array.Int32) taken {
	t := taken{as: a.DataType(), rows: picks.Len()}
	if a.NullN() == 0 && picks.NullN() == 0 {
		return t
	}
	if a.NullN() == 0 {
		t.bits = make([]byte, bitutil.BytesForBits(int64(t.rows)))
		bitutil.SetBitsTo(t.bits, 0, int64(t.rows), true)
	} else {
		t.bits = pickBits(a.NullBitmapBytes(), a.Data().Offset(), picks.Int32Values())
	}
	if picks.NullN() > 0 {
		for i, picked := range picks.NullBitmapBytes()[:len(t.bits)] { // Picks leaves no offset
			t.bits[i] &= picked
		}
	}
	t.nulls = t.rows - bitutil.CountSetBits(t.bits, 0, t.rows)
	return t
}

func (t taken) valid(i int) bool { return t.bits == nil || bitutil.BitIsSet(t.bits, i) }

func (t taken) array(children []arrow.ArrayData, contents ...[]byte) arrow.Array {
	if t.nulls == 0 {
		t.bits = nil
	}
	buffers := Buffers(t.bits, contents...)
	return array.MakeFromData(array.NewData(t.as, t.rows, buffers, children, t.nulls, 0))
}

// Buffers wraps the bytes of an array, without copying. Its bitmap of valid rows is nil if it has no nulls.
func Buffers(valid []byte, contents ...[]byte) []*memory.Buffer {
	buffers := []*memory.Buffer{nil}
	if valid != nil {
		buffers[0] = memory.NewBufferBytes(valid)
	}
	for _, content := range contents {
		buffers = append(buffers, memory.NewBufferBytes(content))
	}
	return buffers
}

// takeNumbers serves every type of that width.
func takeNumbers[N int32 | int64](a arrow.Array, picks *array.Int32) arrow.Array {
	from := arrow.GetValues[N](a.Data(), 1)
	values := make([]N, picks.Len())
	for i, row := range picks.Int32Values() {
		values[i] = from[row]
	}
	return validity(a, picks).array(nil, arrow.GetBytes(values))
}

func takeBytes[N int32 | int64](a arrow.Array, picks *array.Int32) (arrow.Array, error) {
	t := validity(a, picks)
	buffers := a.Data().Buffers()
	old := arrow.GetData[N](buffers[1].Bytes())[a.Data().Offset():]
	starts := make([]N, t.rows)
	offsets := make([]N, t.rows+1)
	for i, row := range picks.Int32Values() { // it does nothing else, so that its waits for memory overlap
		starts[i], offsets[i+1] = old[row], old[row+1]
	}
	size := int64(0)
	for i, start := range starts {
		if t.nulls == 0 || t.valid(i) {
			size += int64(offsets[i+1] - start)
		}
		offsets[i+1] = N(size)
	}
	if int64(N(size)) != size {
		return nil, errTooLarge
	}
	// So many bytes are copied faster than fewer, and the next row overwrites the surplus.
	const short, half = 32, 16
	data := make([]byte, size+short)
	if size > 0 {
		from := buffers[2].Bytes()
		for i, start := range starts {
			if offsets[i+1]-offsets[i] <= short && int(start) <= len(from)-short {
				to, text := (*[short]byte)(data[offsets[i]:]), (*[short]byte)(from[start:])
				*(*[half]byte)(to[:half]) = [half]byte(text[:half]) // a half needs no call
				*(*[half]byte)(to[half:]) = [half]byte(text[half:])
			} else {
				copy(data[offsets[i]:offsets[i+1]], from[start:])
			}
		}
		clear(data[size:])
	}
	return t.array(nil, arrow.GetBytes(offsets), data[:size]), nil
}

func takeStructs(a *array.Struct, picks *array.Int32) (arrow.Array, error) {
	children := make([]arrow.ArrayData, a.NumField())
	for i := range children {
		field, err := Take(a.Field(i), picks)
		if err != nil {
			return nil, err
		}
		children[i] = field.Data()
	}
	return validity(a, picks).array(children), nil
}

// TakeLists is Take for lists. The result has the given type, which may be another kind of list.
func TakeLists(a array.ListLike, picks *array.Int32, as arrow.DataType) (arrow.Array, error) {
	t := validity(a, picks)
	t.as = as
	id := as.ID()
	var items []int32
	offsets := make([]int64, t.rows+1)
	sizes := make([]int64, t.rows)
	for i, row := range picks.Int32Values() {
		if t.valid(i) || id == arrow.FIXED_SIZE_LIST { // in which a null has items too
			for item, end := a.ValueOffsets(int(row)); item < end; item++ {
				items = append(items, int32(item))
			}
		}
		offsets[i+1] = int64(len(items))
		sizes[i] = int64(len(items)) - offsets[i]
		if len(items) > math.MaxInt32 {
			return nil, errTooLarge
		}
	}
	values, err := Take(a.ListValues(), Picks(items))
	if err != nil {
		return nil, err
	}
	children := []arrow.ArrayData{values.Data()}
	switch id {
	case arrow.FIXED_SIZE_LIST:
		return t.array(children), nil
	case arrow.LARGE_LIST:
		return t.array(children, arrow.GetBytes(offsets)), nil
	case arrow.LARGE_LIST_VIEW:
		return t.array(children, arrow.GetBytes(offsets), arrow.GetBytes(sizes)), nil
	case arrow.LIST_VIEW:
		return t.array(children, narrowed(offsets), narrowed(sizes)), nil
	}
	return t.array(children, narrowed(offsets)), nil
}

func narrowed(wide []int64) []byte {
	return arrow.GetBytes(value.MapList(wide, func(n int64) int32 { return int32(n) }))
}

func takeBits(a *array.Boolean, picks *array.Int32) arrow.Array {
	from, offset := a.Data().Buffers()[1].Bytes(), a.Data().Offset()
	return validity(a, picks).array(nil, pickBits(from, offset, picks.Int32Values()))
}

func pickBits(from []byte, offset int, rows []int32) []byte {
	bits := make([]byte, bitutil.BytesForBits(int64(len(rows))))
	for i, row := range rows {
		bit := uint(offset) + uint(row)
		bits[i>>3] |= from[bit>>3] >> (bit & 7) & 1 << (i & 7)
	}
	return bits
}

// takeFixed copies so many bytes for each row. Those of a view point into further buffers, which stay as they are.
func takeFixed(a arrow.Array, picks *array.Int32, width int) arrow.Array {
	t := validity(a, picks)
	buffers := a.Data().Buffers()
	old := buffers[1].Bytes()[width*a.Data().Offset():]
	contents := [][]byte{make([]byte, width*t.rows)}
	for i, row := range picks.Int32Values() {
		if t.valid(i) {
			copy(contents[0][width*i:][:width], old[width*int(row):])
		}
	}
	for _, buffer := range buffers[2:] {
		contents = append(contents, buffer.Bytes())
	}
	return t.array(nil, contents...)
}
