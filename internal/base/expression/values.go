package expression

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/expr-lang/expr/types"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file turns our values into those that expr-lang's operators and functions know, and back.

func typeOf(t schema.Type) types.Type {
	switch t.Kind {
	case schema.KindBoolean:
		return types.Bool
	case schema.KindInteger:
		return types.Int
	case schema.KindFloat:
		return types.Float64
	case schema.KindString, schema.KindLocalTime, schema.KindTime:
		return types.String
	case schema.KindBytes:
		return types.TypeOf([]byte{})
	case schema.KindDate, schema.KindLocalDateTime, schema.KindDateTime:
		return types.TypeOf(time.Time{})
	case schema.KindDuration:
		return types.TypeOf(time.Second)
	case schema.KindPoint:
		return types.Map{"srid": types.Int, "x": types.Float64, "y": types.Float64, "z": types.Float64}
	case schema.KindList:
		return types.Array(typeOf(*t.Elem))
	}
	if len(t.Fields) == 0 {
		return types.Any
	}
	fields := types.Map{}
	for _, field := range t.Fields {
		fields[field.Name] = typeOf(field.Type)
	}
	return fields
}

// instantIn gives the widest of date, local datetime and datetime that occurs in a type, or KindNull.
func instantIn(t schema.Type) (kind schema.Kind) {
	switch {
	case value.Dated(t.Kind):
		return t.Kind
	case t.Kind == schema.KindList:
		return instantIn(*t.Elem)
	}
	for _, field := range t.Fields {
		kind = max(kind, instantIn(field.Type))
	}
	return kind
}

// operand converts a cell. It changes lists and maps in place.
func operand(v any) (_ any, err error) {
	switch v := v.(type) {
	case int64:
		return int(v), nil
	case value.Invalid:
		return value.FromGo(v)
	case schema.Date:
		return v.Time().In(asDate), nil
	case schema.LocalDateTime:
		return v.Time().In(asLocal), nil
	case schema.LocalTime, schema.Time:
		return value.Text(v), nil
	case schema.Duration:
		if span, ok := value.Span(v); ok {
			return span, nil
		}
		return nil, fmt.Errorf("the duration %s has months, or is over 290 years: flatten the column, "+
			"and use its parts", v)
	case schema.Point:
		parts := map[string]any{"srid": v.SRID, "x": v.X, "y": v.Y, "z": nil}
		if v.HasZ() {
			parts["z"] = v.Z
		}
		return parts, nil
	case map[string]any: // a column holds a missing entry as a null
		maps.DeleteFunc(v, func(_ string, item any) bool { return item == nil })
	}
	return within(v, operand)
}

// within converts the items of a list or map, in place.
func within(v any, convert func(any) (any, error)) (_ any, err error) {
	switch v := v.(type) {
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			v[i], err = convert(v[i])
		}
	case map[string]any:
		for key := range v {
			if v[key], err = convert(v[key]); err != nil {
				break
			}
		}
	}
	return v, err
}

// result converts back. Its instants are at least of the given kind.
func result(v any, instant schema.Kind) (any, error) {
	v, err := instantsAs(v, instant)
	if err != nil {
		return nil, err
	}
	return value.FromGo(v)
}

// instantsAs copies lists and maps, which a variable may share.
func instantsAs(v any, instant schema.Kind) (any, error) {
	switch typed := v.(type) {
	case time.Time:
		return instantAs(typed, instant)
	case []any:
		v = slices.Clone(typed)
	case map[string]any:
		v = maps.Clone(typed)
	default:
		return v, nil
	}
	return within(v, func(item any) (any, error) { return instantsAs(item, instant) })
}
