package parquetfile

import (
	"bytes"
	"errors"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

// batches hold the same rows of each leaf.
type batches map[*leaf]batch

// slots are the rows of one array: of a column, or of the elements of all its lists.
type slots struct {
	count, nulls int
	valid        []byte // a bitmap, or nil if there are no nulls
}

func (s slots) isValid(i int) bool { return s.valid == nil || bitutil.BitIsSet(s.valid, i) }

func (b *batch) starts(at levels, entry int) bool {
	return b.def[entry] >= at.slot && (len(b.rep) == 0 || b.rep[entry] <= at.rep)
}

func (b *batch) slots(n *node) slots {
	if len(b.def) == 0 || (len(b.rep) == 0 || n.leaf != nil) && bytes.Count(b.def, []byte{n.def}) == b.entries {
		return slots{count: b.entries}
	}
	s := slots{valid: make([]byte, (b.entries+7)/8)}
	for i, def := range b.def {
		if !b.starts(n.levels, i) {
			continue
		}
		if def >= n.def {
			bitutil.SetBit(s.valid, s.count)
		} else {
			s.nulls++
		}
		s.count++
	}
	if s.nulls == 0 {
		s.valid = nil
	}
	return s
}

func (s slots) data(t arrow.DataType, children []arrow.ArrayData, contents ...[]byte) arrow.ArrayData {
	return array.NewData(t, s.count, column.Buffers(s.valid, contents...), children, s.nulls, 0)
}

// assemble builds count rows of a node as type t, which the union of the parts gave. A nil node is
// one that the file lacks.
func (all batches) assemble(n *node, t arrow.DataType, count int) (arrow.ArrayData, error) {
	if n == nil || n.field.Type.ID() == arrow.NULL {
		return array.MakeArrayOfNull(column.Memory, t, count).Data(), nil
	}
	// Any leaf below a node tells where it is null, and how long its lists are.
	first := n
	for first.leaf == nil {
		first = first.children[0]
	}
	b := all[first.leaf]
	s := b.slots(n)
	if s.count != count {
		return nil, damaged("the column's fields differ in length")
	}
	switch t := t.(type) {
	case *arrow.StructType:
		children := make([]arrow.ArrayData, t.NumFields())
		for i, field := range t.Fields() {
			var err error
			if children[i], err = all.assemble(n.child(field.Name), field.Type, count); err != nil {
				return nil, err
			}
		}
		return s.data(t, children), nil
	case arrow.ListLikeType:
		offsets := b.listOffsets(n, count)
		elements, err := all.assemble(n.children[0], t.Elem(), int(offsets[count]))
		if err != nil {
			return nil, err
		}
		if t.ID() == arrow.MAP && elements.Children()[0].NullN() > 0 {
			return nil, errNullKey
		}
		return s.data(t, []arrow.ArrayData{elements}, arrow.GetBytes(offsets)), nil
	case *arrow.BooleanType:
		return s.data(t, nil, packBits(s.spread(b.values.data, 1))), nil
	case arrow.FixedWidthDataType:
		data, err := n.leaf.converted(b.values, count-s.nulls, n.field.Type.(arrow.FixedWidthDataType).Bytes())
		if err == nil {
			data, err = widened(data, n.field.Type, t)
		}
		if err != nil {
			return nil, err
		}
		return s.data(t, nil, s.spread(data, t.Bytes())), nil
	}
	return s.data(t, nil, arrow.GetBytes(s.spreadOffsets(b.values.offsets)), b.values.data), nil
}

var errNullKey = errors.New("a map has a null key, which neither Arrow nor Parquet allows")

func (b *batch) listOffsets(n *node, count int) []int32 {
	offsets := make([]int32, 0, count+1)
	elements := int32(0)
	inner := n.repeated()
	for i := range b.entries {
		if b.starts(n.levels, i) {
			offsets = append(offsets, elements)
		}
		if b.starts(inner, i) {
			elements++
		}
	}
	return append(offsets, elements)
}

func (l *leaf) converted(v values, count, width int) ([]byte, error) {
	if l.convert == nil {
		return v.data, nil
	}
	out := make([]byte, count*width)
	for i := range count {
		if err := l.convert(out[i*width:(i+1)*width], v.at(i, l.width)); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// spread leaves the gaps that Arrow has for nulls, and Parquet has not.
func (s slots) spread(data []byte, width int) []byte {
	if s.nulls == 0 {
		return data
	}
	out := make([]byte, s.count*width)
	for i := 0; len(data) > 0; i++ {
		if s.isValid(i) {
			data = data[copy(out[i*width:(i+1)*width], data):]
		}
	}
	return out
}

func (s slots) spreadOffsets(offsets []uint32) []uint32 {
	if s.nulls == 0 {
		return offsets
	}
	out := make([]uint32, s.count+1)
	value := 0
	for i := range s.count {
		if s.isValid(i) {
			value++
		}
		out[i+1] = offsets[value]
	}
	return out
}

// packBits turns bytes that are 0 or 1 into bits.
func packBits(flags []byte) []byte {
	out := make([]byte, (len(flags)+7)/8)
	for i, flag := range flags {
		out[i/8] |= flag << (i % 8)
	}
	return out
}
