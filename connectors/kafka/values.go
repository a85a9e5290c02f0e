package kafka

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file spells values as Streams does, with the names of Java's types.

var javaNames = map[schema.Kind]string{
	schema.KindString:        "String",
	schema.KindInteger:       "Long",
	schema.KindFloat:         "Double",
	schema.KindBoolean:       "Boolean",
	schema.KindBytes:         "byte[]",
	schema.KindDate:          "LocalDate",
	schema.KindLocalTime:     "LocalTime",
	schema.KindTime:          "OffsetTime",
	schema.KindLocalDateTime: "LocalDateTime",
	schema.KindDateTime:      "ZonedDateTime",
	schema.KindDuration:      "DurationValue",
	schema.KindPoint:         "PointValue",
}

// javaKinds is by those names in lower case, and by those that only Java's own API writes.
var javaKinds = func() map[string]schema.Kind {
	kinds := map[string]schema.Kind{
		"integer":   schema.KindInteger,
		"int":       schema.KindInteger,
		"short":     schema.KindInteger,
		"byte":      schema.KindInteger,
		"float":     schema.KindFloat,
		"character": schema.KindString,
		"char":      schema.KindString,
	}
	for kind, name := range javaNames {
		kinds[strings.ToLower(name)] = kind
	}
	return kinds
}()

var systems = map[int]string{
	schema.Cartesian:   "cartesian",
	schema.Cartesian3D: "cartesian-3d",
	schema.WGS84:       "wgs-84",
	schema.WGS84Height: "wgs-84-3d",
}

func axes(srid int) [3]string {
	if srid == schema.WGS84 || srid == schema.WGS84Height {
		return [...]string{"longitude", "latitude", "height"}
	}
	return [...]string{"x", "y", "z"}
}

// spellAll gives the types of all the properties, or only of those whose JSON does not tell.
func spellAll(properties map[string]any, all bool) (spelled map[string]any, types map[string]string) {
	spelled = make(map[string]any, len(properties))
	types = map[string]string{}
	for name, v := range properties {
		var evident bool
		spelled[name], evident = spell(v)
		if all || !evident {
			types[name] = javaName(v)
		}
	}
	return spelled, types
}

func javaName(v any) string {
	list, isList := v.([]any)
	if !isList {
		return javaNames[value.KindOf(v)]
	}
	if len(list) == 0 {
		return "String[]"
	}
	if kind := value.KindOf(list[0]); kind < schema.KindString {
		return strings.ToLower(javaNames[kind]) + "[]"
	}
	return javaName(list[0]) + "[]"
}

func spell(v any) (spelled any, evident bool) {
	switch v := v.(type) {
	case nil, bool, int64, string:
		return v, true
	case float64:
		if value.Finite(v) {
			return json.Number(value.Text(v)), true
		}
	case schema.Point:
		point := map[string]any{"crs": systems[v.SRID]}
		for i, f := range []float64{v.X, v.Y, v.Z} {
			if i < 2 || v.HasZ() {
				point[axes(v.SRID)[i]], _ = spell(f)
			}
		}
		return point, true
	case []any:
		items, all := make([]any, len(v)), true
		for i, item := range v {
			items[i], evident = spell(item)
			all = all && evident
		}
		return items, all
	}
	return value.Text(v), false
}

// readAll takes a value that a hint does not fit, or that has no type, as its JSON shows it.
func (c Coordinates) readAll(spelled map[string]any, types, hints map[string]string) (map[string]any, error) {
	values := make(map[string]any, len(spelled))
	for name, raw := range spelled {
		if raw == nil {
			continue
		}
		v, err := c.read(raw, cmp.Or(types[name], hints[name]))
		if err != nil && types[name] == "" {
			v, err = c.read(raw, "")
		}
		values[name] = v
		if err != nil {
			return nil, fmt.Errorf("property %.80q: %w", name, err)
		}
	}
	return values, nil
}

func (c Coordinates) read(raw any, javaType string) (_ any, err error) {
	kind, known := javaKinds[strings.ToLower(javaType)]
	itemType, isList := strings.CutSuffix(javaType, "[]")
	if items, ok := raw.([]any); ok && (isList || javaType == "") {
		values := make([]any, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			values[i], err = c.read(items[i], itemType)
		}
		return values, err
	}
	if javaType != "" && !known && !isList {
		return nil, fmt.Errorf("the type %.40q is unknown", javaType)
	}
	var v any
	switch raw := raw.(type) {
	case bool:
		v = raw
	case json.Number:
		v = value.JSONNumber(string(raw))
		if kind == schema.KindFloat {
			v, _ = value.Parse(string(raw), kind)
		}
	case string:
		v = raw
		if kind >= schema.KindFloat && kind != schema.KindString {
			v, _ = value.Parse(raw, kind)
		}
	case map[string]any:
		if raw["crs"] != nil {
			return c.point(raw)
		}
		if kind == schema.KindDuration || raw["units"] != nil {
			return nil, errors.New("the Streams plugin sends a duration without its amounts: " +
				"store it as text in the source")
		}
	}
	if v == nil || javaType != "" && value.KindOf(v) != kind {
		return nil, fmt.Errorf("%s is no %.40s", brief(raw), cmp.Or(javaType, "value of Neo4j's"))
	}
	return v, value.Check(v)
}

func brief(raw any) string {
	text, _ := json.Marshal(raw) // it came from JSON
	return value.Printable(fmt.Sprintf("%.60s", text))
}

func (c Coordinates) point(fields map[string]any) (any, error) {
	var p schema.Point
	for srid, name := range systems {
		if fields["crs"] == name {
			p.SRID = srid
		}
	}
	for i, coordinate := range []*float64{&p.X, &p.Y, &p.Z} {
		number, _ := fields[axes(p.SRID)[i]].(json.Number)
		f, err := number.Float64()
		*coordinate = f
		if p.SRID == 0 || err != nil && (i < 2 || p.HasZ()) {
			return nil, fmt.Errorf("%s is no point", brief(fields))
		}
	}
	if geographic := axes(p.SRID)[0] != "x"; geographic && c == "" {
		return nil, fmt.Errorf("before 4.1.6 the Streams plugin swaps latitude and longitude, "+
			"and an event has no version: add %s or %s", diag.Coordinates.Set(Swapped), diag.Coordinates.Set(Straight))
	} else if geographic && c == Swapped {
		p.X, p.Y = p.Y, p.X
	}
	return p, value.Check(p)
}
