package column

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Ranks gives each cell of a column a number that is in the order of the values, and tells
// which cells are null. Strings are in the order of their bytes, and NaN is above all numbers.
// A column of mixed types is in the order of its exact values, with integers among floats.
func Ranks(record arrow.Record, at int) (ranks []uint64, null func(row int) bool, err error) {
	field := record.Schema().Field(at)
	a := record.Column(at)
	c, err := schema.ColumnOf(field)
	if err != nil {
		return nil, nil, err
	}
	if kind := itemKind(c.Type); kind == schema.KindPoint || kind == schema.KindMap || kind == schema.KindList {
		return nil, nil, fmt.Errorf("column %q is %s, which has no order: flatten it, or derive a column that has one",
			c.Name, c.Type)
	}
	ranks = make([]uint64, a.Len())
	switch a := a.(type) {
	case *array.Int64, *array.Timestamp:
		for row, n := range arrow.GetValues[int64](a.Data(), 1) {
			ranks[row] = uint64(n) ^ 1<<63
		}
	case *array.Uint64:
		copy(ranks, a.Uint64Values())
	case *array.Float64:
		for row, f := range a.Float64Values() {
			ranks[row] = floatRank(f)
		}
	default:
		rankByComparing(ranks, record, at)
	}
	return ranks, IsNull(a), nil
}

func floatRank(f float64) uint64 {
	switch {
	case math.IsNaN(f):
		return math.MaxUint64
	case f < 0:
		return ^math.Float64bits(f)
	}
	return math.Float64bits(f) | 1<<63
}

// rankByComparing sorts only the different values of a column.
func rankByComparing(ranks []uint64, record arrow.Record, at int) {
	type entry struct {
		number, row int32
		// prefix holds the first bytes of a string, which settle most comparisons without a look at the rest.
		prefix uint64
	}
	keys := NewKeys(1)
	numbers := keys.Add(record, []int{at})
	entries := make([]entry, 0, keys.Len())
	for row, number := range numbers {
		if int(number) == len(entries) {
			entries = append(entries, entry{number: number, row: int32(row)})
		}
	}
	var order func(a, b entry) int
	plain := record.Column(at)
	get := Exact(record, at)
	if record.Schema().HasField(Companion(record.ColumnName(at))) {
		plain = nil
	}
	switch cells := plain.(type) {
	case *array.String:
		for i, e := range entries {
			var first [8]byte
			copy(first[:], cells.Value(int(e.row)))
			entries[i].prefix = binary.BigEndian.Uint64(first[:])
		}
		order = func(a, b entry) int {
			if a.prefix != b.prefix {
				return cmp.Compare(a.prefix, b.prefix)
			}
			return strings.Compare(cells.Value(int(a.row)), cells.Value(int(b.row)))
		}
	case *array.Decimal128:
		order = func(a, b entry) int { return cells.Value(int(a.row)).Cmp(cells.Value(int(b.row))) }
	case *array.Decimal256:
		order = func(a, b entry) int { return cells.Value(int(a.row)).Cmp(cells.Value(int(b.row))) }
	default:
		values := value.MapList(entries, func(e entry) any { return get(int(e.row)) })
		if plain != nil && endsInDecimals(plain.DataType()) {
			values = value.MapList(values, asFractions)
		}
		order = func(a, b entry) int { return compare(values[a.number], values[b.number]) }
	}
	slices.SortFunc(entries, order)
	places := make([]uint64, len(entries))
	for place, e := range entries {
		places[e.number] = uint64(place)
		if place > 0 && order(entries[place-1], e) == 0 {
			places[e.number] = places[entries[place-1].number]
		}
	}
	for row, number := range numbers {
		ranks[row] = places[number]
	}
}

// endsInDecimals tells whether the values behind any dictionaries, lists and extensions are decimals.
func endsInDecimals(t arrow.DataType) bool {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return endsInDecimals(t.ValueType)
	case arrow.ExtensionType:
		return endsInDecimals(t.StorageType())
	case arrow.ListLikeType:
		return endsInDecimals(t.Elem())
	}
	return arrow.IsDecimal(t.ID())
}

// asFractions puts numbers in the place of the texts of decimals.
func asFractions(v any) any {
	switch v := v.(type) {
	case string:
		number, _ := new(big.Rat).SetString(v)
		return number
	case []any:
		return value.MapList(v, asFractions)
	}
	return v
}

// compare orders values of one kind, and puts a null last. Durations and times with offsets are in
// the order that Neo4j gives them.
func compare(a, b any) int {
	if n, ok := a.(int64); ok && value.KindOf(b) == schema.KindFloat {
		if math.IsNaN(b.(float64)) {
			return -1
		}
		return new(big.Float).SetInt64(n).Cmp(big.NewFloat(b.(float64)))
	} else if value.KindOf(a) == schema.KindFloat && value.KindOf(b) == schema.KindInteger {
		return -compare(b, a)
	}
	if order := cmp.Compare(value.KindOf(b), value.KindOf(a)); order != 0 {
		return order
	}
	switch a := a.(type) {
	case nil:
		return 0
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return cmp.Compare(floatRank(a), floatRank(b.(float64)))
	case *big.Rat:
		return a.Cmp(b.(*big.Rat))
	case []byte:
		return bytes.Compare(a, b.([]byte))
	case schema.Date:
		return cmp.Compare(a, b.(schema.Date))
	case schema.LocalTime:
		return cmp.Compare(a, b.(schema.LocalTime))
	case schema.Time:
		b := b.(schema.Time)
		return cmp.Compare(int64(a.Clock)-int64(a.Offset)*1e9, int64(b.Clock)-int64(b.Offset)*1e9)
	case schema.LocalDateTime:
		return a.Time().Compare(b.(schema.LocalDateTime).Time())
	case time.Time:
		return a.Compare(b.(time.Time))
	case schema.Duration:
		const month, day = 2_629_746, 86_400
		b := b.(schema.Duration)
		return cmp.Or(cmp.Compare(a.Months*month+a.Days*day+a.Seconds, b.Months*month+b.Days*day+b.Seconds),
			cmp.Compare(a.Nanos, b.Nanos))
	case []any:
		return slices.CompareFunc(a, b.([]any), compare)
	}
	return strings.Compare(value.Text(a), value.Text(b))
}
