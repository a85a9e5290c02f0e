package expression

import (
	"slices"
	"sync"
	"time"

	"github.com/expr-lang/expr/vm/runtime"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

// collectsAll tells whether the input is collect(x) over all rows: one list, which has no nulls.
func (in *input) collectsAll() bool {
	return in != nil && in.aggregate != nil && in.aggregate.Verb == "collect" && in.aggregate.Over == nil
}

// indexed is the operator in, for such a list. To search all of it for each row would take quadratic time.
func indexed(list *input) function {
	spell := func(v any) any { return v }
	if column.DecimalType(innermost(list.aggregate.Arguments[0].gives)) != nil {
		spell = canonical
	}
	index := sync.OnceValues(func() (map[any][]any, error) {
		all, err := operand(list.get(0))
		items, _ := all.([]any)
		buckets := map[any][]any{}
		for _, item := range items {
			item = spell(item)
			for _, key := range bucketsOf(item) {
				buckets[key] = append(buckets[key], item)
			}
		}
		return buckets, err
	})
	return func(sides ...any) (any, error) {
		buckets, err := index()
		sought := spell(sides[0])
		return slices.ContainsFunc(bucketsOf(sought), func(key any) bool {
			found, _ := in(sought, buckets[key]) // it has no errors
			return found == true
		}), err
	}
}

// bucketsOf gives keys of which two equal values share at least one.
func bucketsOf(v any) []any {
	switch v := v.(type) {
	case int, float64:
		return []any{runtime.ToFloat64(v)}
	case time.Time:
		return slices.Compact([]any{v.UTC(), sameClockIn(v, time.UTC)})
	case string, bool, time.Duration:
		return []any{v}
	}
	return []any{nil}
}
