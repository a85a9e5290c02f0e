package column

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

func getMap(a *array.Map) Getter {
	t := a.DataType().(*arrow.MapType)
	getKey := Get(t.KeyField(), a.Keys())
	getItem := Get(t.ItemField(), a.Items())
	return func(row int) any {
		start, end := a.ValueOffsets(row)
		entries := make(map[string]any, end-start)
		for i := int(start); i < int(end); i++ {
			entries[value.Text(getKey(i))] = getItem(i)
		}
		if len(entries) < int(end-start) {
			return value.Invalid{Text: a.ValueStr(row), Reason: "the map holds one key twice"}
		}
		return entries
	}
}

// getStruct reads a struct as the one value that its shape stands for, or else as a map.
func getStruct(a *array.Struct, kind schema.Kind, marked bool) Getter {
	fields := a.DataType().(*arrow.StructType).Fields()
	getters := make([]Getter, len(fields))
	for i, field := range fields {
		getters[i] = Get(field, a.Field(i))
	}
	return func(row int) any {
		entries := make(map[string]any, len(fields))
		for i, field := range fields {
			entries[field.Name] = getters[i](row)
		}
		switch {
		case kind != schema.KindMap:
			return assemble(entries, kind)
		case !marked && len(fields) == 2:
			return sparkTime(entries)
		}
		return entries
	}
}

func assemble(parts map[string]any, kind schema.Kind) any {
	whole := true
	integer := func(name string) int64 {
		n, ok := parts[name].(int64)
		whole = whole && ok
		return n
	}
	var v any
	switch kind {
	case schema.KindTime:
		clock, ok := parts["time"].(schema.LocalTime)
		v = schema.Time{Clock: clock, Offset: int(integer("offset"))}
		whole = whole && ok
	case schema.KindDuration:
		v = value.Duration(integer("months"), integer("days"), integer("seconds"), integer("nanoseconds"))
	default:
		x, hasX := parts["x"].(float64)
		y, hasY := parts["y"].(float64)
		z, hasZ := parts["z"].(float64)
		p := schema.Point{SRID: int(integer("srid")), X: x, Y: y, Z: z}
		v = p
		whole = whole && hasX && hasY && (hasZ || !p.HasZ())
	}
	if !whole {
		return value.Invalid{
			Text: value.Text(parts), Reason: fmt.Sprintf("%s lacks a part of a %s", value.Brief(parts), kind),
		}
	}
	return v
}

var sparkTimes = map[string]schema.Kind{"local-time": schema.KindLocalTime, "offset-time": schema.KindTime}

// sparkTime reads the Spark connector's {type, value}, which only its tag tells from any other pair of strings.
func sparkTime(entries map[string]any) any {
	tag, _ := entries["type"].(string)
	text, isText := entries["value"].(string)
	kind, tagged := sparkTimes[tag]
	if !tagged || !isText {
		return entries
	}
	v, err := value.Cast(text, schema.Type{Kind: kind})
	if err != nil {
		return value.Invalid{Text: text, Reason: err.Error()}
	}
	return v
}
