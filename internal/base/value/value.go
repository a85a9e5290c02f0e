// Package value holds the rules for single values: their kinds, their text, and casts between them.
//
// A value is one of the Go types listed with schema.Kind, an Invalid or a Vector. A
// datetime with an offset and no zone name is in a location called "Offset",
// as in the Neo4j driver.
package value

import (
	"bytes"
	"math"
	"slices"
	"time"

	"github.com/cypherframe/cypherframe/schema"
)

// Invalid is a cell that has no Neo4j value. It still shows, and casts, as its text.
type Invalid struct {
	Text   string
	Reason string
}

// KindOf gives the kind of v. An Invalid counts as a string.
func KindOf(v any) schema.Kind {
	switch v.(type) {
	case nil:
		return schema.KindNull
	case bool:
		return schema.KindBoolean
	case int64:
		return schema.KindInteger
	case float64:
		return schema.KindFloat
	case []byte:
		return schema.KindBytes
	case schema.Date:
		return schema.KindDate
	case schema.LocalTime:
		return schema.KindLocalTime
	case schema.Time:
		return schema.KindTime
	case schema.LocalDateTime:
		return schema.KindLocalDateTime
	case time.Time:
		return schema.KindDateTime
	case schema.Duration:
		return schema.KindDuration
	case schema.Point:
		return schema.KindPoint
	case []any:
		return schema.KindList
	case map[string]any:
		return schema.KindMap
	case Vector:
		return schema.KindVector
	}
	return schema.KindString
}

// Numeric tells the kinds of numbers.
func Numeric(kind schema.Kind) bool { return kind == schema.KindInteger || kind == schema.KindFloat }

// Finite is false for NaN and the infinities.
func Finite(f float64) bool { return !math.IsNaN(f * 0) }

// Same tells whether a and b have one type and one value. NaN is the same as
// NaN, 1 is not the same as 1.0, and in a map a null is the same as no entry.
func Same(a, b any) bool {
	switch a := a.(type) {
	case float64:
		b, ok := b.(float64)
		return ok && (math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b))
	case schema.Point:
		b, ok := b.(schema.Point)
		return ok && a.SRID == b.SRID && Same(a.X, b.X) && Same(a.Y, b.Y) && Same(a.Z, b.Z)
	case []byte:
		b, ok := b.([]byte)
		return ok && bytes.Equal(a, b)
	case time.Time:
		b, ok := b.(time.Time)
		return ok && a.Equal(b) && Zone(a) == Zone(b)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Same)
	case map[string]any:
		b, ok := b.(map[string]any)
		for key, v := range a {
			ok = ok && Same(v, b[key])
		}
		for key, v := range b {
			ok = ok && (v == nil || a[key] != nil)
		}
		return ok
	}
	return a == b
}

// Rewrite puts what change gives in the place of each value that is no list or map, at any depth.
// It reuses the lists and maps.
func Rewrite(v any, change func(any) any) any {
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = Rewrite(item, change)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = Rewrite(item, change)
		}
	default:
		return change(v)
	}
	return v
}

// Strings gives texts as a list.
func Strings(texts []string) []any { return MapList(texts, func(text string) any { return text }) }

// Size estimates the bytes that v takes in memory.
func Size(v any) int {
	const boxed = 24
	size := boxed
	switch v := v.(type) {
	case string:
		size += len(v)
	case []byte:
		size += len(v)
	case Vector:
		size += len(v.Data)
	case []any:
		for _, item := range v {
			size += Size(item)
		}
	case map[string]any:
		for key, item := range v {
			size += boxed + len(key) + Size(item)
		}
	}
	return size
}

// Duration makes a duration whose nanoseconds are within one second, as Neo4j keeps them.
func Duration(months, days, seconds, nanos int64) schema.Duration {
	seconds += nanos / 1e9
	nanos %= 1e9
	if nanos < 0 {
		seconds, nanos = seconds-1, nanos+1e9
	}
	return schema.Duration{Months: months, Days: days, Seconds: seconds, Nanos: int(nanos)}
}
