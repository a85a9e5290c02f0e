package column

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// None stands for a row that is not there.
const None int32 = -1

// Sequence counts from 0 to n-1.
func Sequence[N int | int32](n int) []N {
	all := make([]N, n)
	for i := range all {
		all[i] = N(i)
	}
	return all
}

// Picks makes the argument of Take. It keeps the slice, and puts zero in the place of None.
func Picks(rows []int32) *array.Int32 {
	var valid []byte
	nulls := 0
	if slices.Contains(rows, None) {
		valid = make([]byte, bitutil.BytesForBits(int64(len(rows))))
		for i, row := range rows {
			if row == None {
				rows[i] = 0
				nulls++
			} else {
				bitutil.SetBit(valid, i)
			}
		}
	}
	buffers := Buffers(valid, arrow.GetBytes(rows))
	return array.NewInt32Data(array.NewData(arrow.PrimitiveTypes.Int32, len(rows), buffers, nil, nulls, 0))
}

// Take gives the picked rows of an array of any type, and null for each None.
func Take(a arrow.Array, picks *array.Int32) (arrow.Array, error) {
	if picks.NullN() == picks.Len() {
		return Nulls(a.DataType(), picks.Len()), nil
	}
	switch a := a.(type) {
	case *array.Dictionary:
		indices, err := Take(a.Indices(), picks)
		if err != nil {
			return nil, err
		}
		return array.NewDictionaryArray(a.DataType(), indices, a.Dictionary()), nil
	case array.ExtensionArray:
		storage, err := Take(a.Storage(), picks)
		if err != nil {
			return nil, err
		}
		return extended(a.ExtensionType(), storage), nil
	case *array.String, *array.Binary:
		return takeBytes[int32](a, picks)
	case *array.LargeString, *array.LargeBinary:
		return takeBytes[int64](a, picks)
	case *array.Struct:
		return takeStructs(a, picks)
	case array.ListLike:
		return TakeLists(a, picks, a.DataType())
	case array.ViewLike:
		return takeFixed(a, picks, arrow.ViewHeaderSizeBytes), nil
	case *array.Boolean:
		return takeBits(a, picks), nil
	case *array.Null:
		return array.NewNull(picks.Len()), nil
	}
	switch t, ok := a.DataType().(arrow.FixedWidthDataType); {
	case !ok:
		return nil, fmt.Errorf("the rows of Arrow's type %s cannot be taken", a.DataType())
	case t.BitWidth() == 64:
		return takeNumbers[int64](a, picks), nil
	case t.BitWidth() == 32:
		return takeNumbers[int32](a, picks), nil
	default:
		return takeFixed(a, picks, t.BitWidth()/8), nil
	}
}

// TakeAll gives those rows of each array, on all cores. It changes the slice as Picks does.
func TakeAll(arrays []arrow.Array, rows []int32) (_ []arrow.Array, err error) {
	picks := Picks(rows)
	if len(rows) < 4096 { // too few to be worth a goroutine
		taken := make([]arrow.Array, len(arrays))
		for i := 0; i < len(arrays) && err == nil; i++ {
			taken[i], err = Take(arrays[i], picks)
		}
		return taken, err
	}
	return InParallel(arrays, func(a arrow.Array) (arrow.Array, error) { return Take(a, picks) })
}

// InParallel builds an array for each item, on all cores.
func InParallel[T any](items []T, build func(T) (arrow.Array, error)) ([]arrow.Array, error) {
	arrays := make([]arrow.Array, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		group.Go(func() (err error) {
			arrays[i], err = build(item)
			return err
		})
	}
	return arrays, group.Wait()
}

// Decoded gives a dictionary's values in the place of its indices, and any other array as it is.
func Decoded(a arrow.Array) (arrow.Array, error) {
	coded, ok := a.(*array.Dictionary)
	if !ok {
		return a, nil
	}
	rows := make([]int32, a.Len())
	for row := range rows {
		rows[row] = None
		if a.IsValid(row) {
			rows[row] = int32(coded.GetValueIndex(row))
		}
	}
	return Take(coded.Dictionary(), Picks(rows))
}

// Nulls makes an array of n nulls. Arrow has no builder for some dictionaries, nor for whatever holds one of those.
func Nulls(t arrow.DataType, n int) arrow.Array {
	none := taken{as: t, rows: n, bits: make([]byte, n/8+1), nulls: n}
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return array.NewDictionaryArray(t, Nulls(t.IndexType, n), Nulls(t.ValueType, 0))
	case arrow.ExtensionType:
		return extended(t, Nulls(t.StorageType(), n))
	case *arrow.StructType:
		return none.array(value.MapList(t.Fields(), func(f arrow.Field) arrow.ArrayData {
			return Nulls(f.Type, n).Data()
		}))
	case *arrow.FixedSizeListType:
		return none.array([]arrow.ArrayData{Nulls(t.Elem(), n*int(t.Len())).Data()})
	case arrow.ListLikeType:
		zeros := value.MapList(t.Layout().Buffers[1:], func(b arrow.BufferSpec) []byte {
			return make([]byte, b.ByteWidth*(n+1))
		})
		return none.array([]arrow.ArrayData{Nulls(t.Elem(), 0).Data()}, zeros...)
	}
	b := array.NewBuilder(Memory, t)
	b.AppendNulls(n)
	return b.NewArray()
}
