// Package lists holds the small steps on slices that package slices lacks. Only AddNew may write to a slice that it
// is given, as append does.
package lists

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Keep gives a copy with only the items that pass. It asks about each once, in order.
func Keep[T any](list []T, passes func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !passes(item) })
}

// Without gives a copy that lacks some items.
func Without[T comparable](list []T, items ...T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(items, item) })
}

// AddNew appends those of the items that the list lacks.
func AddNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Overlap tells whether some item is in both lists.
func Overlap[T comparable](a, b []T) bool {
	return slices.ContainsFunc(a, func(item T) bool { return slices.Contains(b, item) })
}

// HasAlike is slices.Contains for items that are told apart by their text, as indexes and constraints are.
func HasAlike[T fmt.Stringer](list []T, item T) bool {
	return slices.ContainsFunc(list, func(other T) bool { return other.String() == item.String() })
}

// SortedKeys gives the keys of a map in order.
func SortedKeys[K cmp.Ordered, V any](entries map[K]V) []K { return slices.Sorted(maps.Keys(entries)) }

// Sorted gives a copy in order.
func Sorted[T cmp.Ordered](list []T) []T { return slices.Sorted(slices.Values(list)) }
