package column

import (
	"hash/maphash"
	"math"
	"math/bits"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Hashes gives a hash of each row's key. The keys that Keys takes for equal have the same one, whatever their types.
func Hashes(record arrow.Record, key []int, seed maphash.Seed) []uint64 {
	hashes := make([]uint64, record.NumRows())
	for _, at := range key {
		get := Exact(record, at)
		plain := !record.Schema().HasField(Companion(record.ColumnName(at)))
		integers, _ := record.Column(at).(*array.Int64)
		texts, _ := record.Column(at).(*array.String)
		for row, before := range hashes {
			var cell uint64
			switch {
			case plain && integers != nil && integers.IsValid(row):
				cell = maphash.Comparable(seed, integers.Value(row))
			case plain && texts != nil && texts.IsValid(row):
				cell = maphash.String(seed, texts.Value(row))
			default:
				cell = hash(value.GroupForm(get(row)), seed)
			}
			hashes[row] = bits.RotateLeft64(before*0x9e3779b97f4a7c15, 29) + cell
		}
	}
	return hashes
}

func hash(v any, seed maphash.Seed) uint64 {
	switch v := v.(type) {
	case nil:
		return maphash.String(seed, "null") + 2
	case int64:
		return maphash.Comparable(seed, v)
	case string:
		return maphash.String(seed, v)
	case float64:
		if math.IsNaN(v) {
			v = math.NaN() // of which there are many
		}
		return ^maphash.Comparable(seed, math.Float64bits(v))
	}
	return maphash.String(seed, value.Tagged(v)) + 1
}
