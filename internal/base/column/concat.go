package column

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file merges dictionaries. Where Arrow v17 does that, a null changes the values before it, and most types fail.

// Concat puts arrays of one type end to end.
func Concat(parts []arrow.Array) (arrow.Array, error) {
	data := value.MapList(parts, arrow.Array.Data)
	putBack, err := takeOutDictionaries(data)
	if err != nil {
		return nil, err
	}
	all, err := array.Concatenate(value.MapList(data, array.MakeFromData), Memory)
	if err != nil {
		return nil, err
	}
	return array.MakeFromData(putBack(all.Data())), nil
}

// takeOutDictionaries leaves the parts with plain indices in the place of dictionaries, at any depth.
// The function gives the joined parts the merged dictionaries.
func takeOutDictionaries(parts []arrow.ArrayData) (putBack func(arrow.ArrayData) arrow.ArrayData, _ error) {
	own := parts[0].DataType()
	storage := StorageType(own)
	if t, ok := storage.(*arrow.DictionaryType); ok {
		indices, values, err := merged(t, parts)
		copy(parts, value.MapList(indices, arrow.Array.Data))
		return func(all arrow.ArrayData) arrow.ArrayData { return retyped(all, own, values.Data()) }, err
	}
	if storage.ID() == arrow.NULL { // to make an array of these, Arrow writes to them, and others may be reading
		for i, part := range parts {
			parts[i] = retyped(part, own, part.Dictionary())
		}
	}
	putBacks := make([]func(arrow.ArrayData) arrow.ArrayData, len(parts[0].Children()))
	for at := range putBacks {
		children := value.MapList(parts, func(part arrow.ArrayData) arrow.ArrayData { return part.Children()[at] })
		var err error
		if putBacks[at], err = takeOutDictionaries(children); err != nil {
			return nil, err
		}
		for i, part := range parts {
			parts[i] = withChild(part, at, children[i])
		}
	}
	return func(all arrow.ArrayData) arrow.ArrayData {
		for at, putBack := range putBacks {
			all = withChild(all, at, putBack(all.Children()[at]))
		}
		return all
	}, nil
}

func withChild(data arrow.ArrayData, at int, child arrow.ArrayData) arrow.ArrayData {
	children := slices.Clone(data.Children())
	children[at] = child
	return array.NewData(data.DataType(), data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

// retyped gives the same buffers another type and dictionary.
func retyped(data arrow.ArrayData, t arrow.DataType, dictionary arrow.ArrayData) arrow.ArrayData {
	out := array.NewData(t, data.Len(), data.Buffers(), data.Children(), data.NullN(), data.Offset())
	out.SetDictionary(dictionary)
	return out
}

// extended makes an extension of its storage. Arrow's own function for that drops a dictionary.
func extended(t arrow.ExtensionType, storage arrow.Array) arrow.Array {
	return array.MakeFromData(retyped(storage.Data(), t, storage.Data().Dictionary()))
}

// merged gives one dictionary for all parts, and the indices of each into it.
func merged(t *arrow.DictionaryType, parts []arrow.ArrayData) (indices []arrow.Array, _ arrow.Array, _ error) {
	var added []arrow.Array
	var codes []int // in the new dictionary, of the values in the part's own
	known, count := map[string]int{}, 0
	for i, part := range parts {
		coded := array.NewDictionaryData(retyped(part, t, part.Dictionary()))
		if own := coded.Dictionary(); i == 0 || part.Dictionary() != parts[i-1].Dictionary() {
			var fresh []int32
			codes = make([]int, own.Len())
			for row := range codes {
				key := identity(own, row, count)
				if _, ok := known[key]; !ok {
					known[key], fresh = count, append(fresh, int32(row))
					count++
				}
				codes[row] = known[key]
			}
			values, err := Take(own, Picks(fresh))
			if err != nil {
				return nil, nil, err
			}
			added = append(added, values)
		}
		indices = append(indices, recoded(coded, codes))
	}
	bits := t.IndexType.(arrow.FixedWidthDataType).BitWidth()
	if arrow.IsSignedInteger(t.IndexType.ID()) {
		bits--
	}
	if count > 1<<min(bits, 31) {
		return nil, nil, fmt.Errorf("its dictionaries have %d values, too many for indices of %s", count, t.IndexType)
	}
	values, err := Concat(added)
	if err != nil {
		return nil, nil, err
	}
	return indices, values, nil
}

// identity is the same only for equal values. A nested one, or a boolean, gets a new number instead.
func identity(a arrow.Array, row, number int) string {
	if a.IsNull(row) {
		return ""
	}
	switch a := a.(type) {
	case interface{ Value(int) string }:
		return "=" + a.Value(row)
	case interface{ Value(int) []byte }:
		return "=" + string(a.Value(row))
	}
	if t, ok := a.DataType().(arrow.FixedWidthDataType); ok && t.BitWidth() >= 8 && t.ID() != arrow.DICTIONARY {
		width := t.BitWidth() / 8
		return "=" + string(a.Data().Buffers()[1].Bytes()[(a.Data().Offset()+row)*width:][:width])
	}
	return fmt.Sprint(number)
}

// recoded gives the code for each index.
func recoded(a *array.Dictionary, codes []int) arrow.Array {
	t := taken{as: a.Indices().DataType(), rows: a.Len(), bits: make([]byte, a.Len()/8+1), nulls: a.NullN()}
	width := t.as.(arrow.FixedWidthDataType).Bytes()
	indices := make([]byte, width*t.rows+8) // the next row overwrites the surplus
	for row := range t.rows {
		if a.IsValid(row) {
			bitutil.SetBit(t.bits, row)
			binary.LittleEndian.PutUint64(indices[width*row:], uint64(codes[a.GetValueIndex(row)]))
		}
	}
	return t.array(nil, indices[:width*t.rows])
}
