package column

import (
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Keys numbers the different keys of a table from 0, in the order in which they first appear.
// 1 equals 1.0, NaN equals NaN, null equals null, and datetimes are equal if their instants are.
type Keys struct {
	columns []*numbering
	// pairs[i] numbers the keys up to column i+1, by the number up to column i and that of the cell.
	pairs []integerTable
}

// NewKeys starts the numbering of keys of so many columns. With none, all rows have one key.
func NewKeys(columns int) *Keys {
	k := &Keys{}
	for range columns {
		k.columns = append(k.columns, &numbering{others: map[any]int32{}})
		k.pairs = append(k.pairs, integerTable{})
	}
	return k
}

// Add gives the number of each row's key, which is in the columns at those positions.
func (k *Keys) Add(record arrow.Record, at []int) []int32 { return k.number(record, at, true) }

// Find is Add with None for a key that is new, or has a null. Several goroutines may call it at once.
func (k *Keys) Find(record arrow.Record, at []int) []int32 { return k.number(record, at, false) }

// Len counts the different keys.
func (k *Keys) Len() int {
	if len(k.columns) == 0 {
		return 1
	} else if len(k.columns) == 1 {
		return int(k.columns[0].count)
	}
	return k.pairs[len(k.columns)-2].used
}

func (k *Keys) number(record arrow.Record, at []int, add bool) []int32 {
	if len(k.columns) == 0 {
		return make([]int32, record.NumRows())
	}
	numbers := k.columns[0].number(record, at[0], add)
	for i, c := range k.columns[1:] {
		k.pairs[i].pair(numbers, c.number(record, at[i+1], add), add)
	}
	return numbers
}

// numbering is for one column. The commonest types have tables of their own, which are faster.
type numbering struct {
	integers integerTable
	texts    textTable
	others   map[any]int32
	count    int32
}

func look[K comparable](known map[K]int32, key K, count *int32, add bool) int32 {
	number, found := known[key]
	switch {
	case found:
		return number
	case !add:
		return None
	}
	known[key] = *count
	*count++
	return *count - 1
}

func (n *numbering) number(record arrow.Record, at int, add bool) []int32 {
	numbers := make([]int32, record.NumRows())
	a := record.Column(at)
	if record.Schema().HasField(Companion(record.ColumnName(at))) {
		a = nil
	}
	switch a := a.(type) {
	case *array.Int64:
		nulls := a.NullN() > 0
		keys := a.Int64Values()
		for row, key := range keys {
			if row%prefetched == 0 {
				n.integers.prefetch(keys[row:min(row+prefetched, len(keys))])
			}
			if nulls && a.IsNull(row) {
				numbers[row] = n.any(nil, add)
			} else {
				numbers[row] = n.integers.look(key, &n.count, add)
			}
		}
	case *array.String:
		nulls := a.NullN() > 0
		for row := range numbers {
			if nulls && a.IsNull(row) {
				numbers[row] = n.any(nil, add)
			} else {
				numbers[row] = n.texts.look(a.Value(row), &n.count, add)
			}
		}
	default:
		get := Exact(record, at)
		for row := range numbers {
			numbers[row] = n.any(value.GroupForm(get(row)), add)
		}
	}
	return numbers
}

func (n *numbering) any(v any, add bool) int32 {
	type spelled string
	switch key := v.(type) {
	case nil:
		if !add {
			return None
		}
	case int64:
		return n.integers.look(key, &n.count, add)
	case string:
		return n.texts.look(key, &n.count, add)
	case float64:
		if math.IsNaN(key) {
			v = spelled("NaN")
		}
	case []byte, []any, map[string]any, schema.Point:
		v = spelled(value.Tagged(v))
	}
	return look(n.others, v, &n.count, add)
}
