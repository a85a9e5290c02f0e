package value

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cypherframe/cypherframe/internal/base/iso8601"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/schema"
)

var examples = map[schema.Kind]string{
	schema.KindBoolean: "true", schema.KindInteger: "42", schema.KindFloat: "1234.5",
	schema.KindBytes: "AQID, in Base64",
	schema.KindDate:  "2024-12-31", schema.KindLocalTime: "23:59:00", schema.KindTime: "23:59:00+01:00",
	schema.KindLocalDateTime: "2024-12-31T23:59:00", schema.KindDateTime: "2024-12-31T23:59:00+01:00",
	schema.KindDuration: "P1DT2H", schema.KindPoint: "{latitude: 55.6, longitude: 12.6}", schema.KindList: "[1, 2]",
}

// Cast converts v to a declared type. A number that would change is an error.
func Cast(v any, t schema.Type) (any, error) {
	if invalid, ok := v.(Invalid); ok {
		v = invalid.Text
	}
	if v == nil {
		return nil, nil
	}
	v = Listed(v)
	if text, ok := v.(string); ok && t.Kind == schema.KindList {
		if hint := OtherSeparator(text, t); hint != "" {
			return nil, fmt.Errorf("%s has no semicolon, so it would be one item: %s", Brief(text), hint)
		}
		if strings.TrimSpace(text) == "" {
			return nil, nil
		}
		if err := CheckItems(text, t.Separator); err != nil {
			return nil, err
		}
		if items, ok := Items(text, t.Separator); ok {
			v = items
		}
	}
	if list, ok := v.([]any); ok && t.Kind == schema.KindList {
		out := make([]any, len(list))
		for i, item := range list {
			var err error
			if out[i], err = Cast(item, *t.Elem); err != nil {
				return nil, err
			}
		}
		return out, nil
	}
	if out, ok := castAs(v, t); ok {
		return out, nil
	}
	if text, ok := v.(string); ok {
		advice := cmp.Or(Advice(text, t), orderAdvice(text, t))
		return nil, fmt.Errorf("%s is not a valid %s (such as %s)%s", Brief(v), t, examples[t.Kind], advice)
	}
	return nil, fmt.Errorf("the %s %s has no exact value as %s%s", KindOf(v), Brief(v), t, Advice(Text(v), t))
}

func castScalar(v any, to schema.Kind) (any, bool) {
	if KindOf(v) == to {
		return v, true
	}
	if to == schema.KindString {
		return Text(v), true
	}
	switch v := v.(type) {
	case string:
		return Parse(v, to)
	case int64:
		if to == schema.KindBoolean {
			return v == 1, v == 0 || v == 1
		}
		back, ok := Whole(float64(v))
		return float64(v), to == schema.KindFloat && ok && back == v
	case float64:
		n, ok := Whole(v)
		return n, ok && to == schema.KindInteger
	case interface{ Time() time.Time }: // a date or a local datetime
		return castInstant(v.Time().In(Offset(0)), to)
	case time.Time:
		return castInstant(v, to)
	case schema.LocalTime:
		return schema.Time{Clock: v}, to == schema.KindTime
	case schema.Time:
		return v.Clock, to == schema.KindLocalTime
	}
	return nil, false
}

func castInstant(t time.Time, to schema.Kind) (any, bool) {
	switch to {
	case schema.KindDate:
		return schema.DateOf(t), true
	case schema.KindLocalDateTime:
		return schema.LocalDateTimeOf(t), true
	}
	return t, to == schema.KindDateTime
}

// Whole gives the integer that equals f, if there is one.
func Whole(f float64) (int64, bool) {
	return int64(f), f == math.Trunc(f) && f >= -(1<<63) && f < 1<<63
}

// The limits of Neo4j's temporal values, which are Java's.
const (
	maxOffset = iso8601.MaxOffset
	firstDay  = -365_243_219_162
	lastDay   = 365_241_780_471
)

// Check tells why v cannot be sent to Neo4j. A server drops the connection on such a value.
func Check(v any) error {
	ok := true
	switch v := v.(type) {
	case Invalid:
		return fmt.Errorf("%s", v.Reason)
	case string:
		if !utf8.ValidString(v) {
			return fmt.Errorf("%s is not valid UTF-8", Brief(v))
		}
	case schema.Date:
		ok = v >= firstDay && v <= lastDay
	case schema.LocalTime:
		ok = v >= 0 && v < schema.LocalTime(24*time.Hour)
	case schema.Time:
		ok = Check(v.Clock) == nil && v.Offset >= -maxOffset && v.Offset <= maxOffset
	case schema.LocalDateTime:
		ok = v.Seconds >= firstDay*86400 && v.Seconds < (lastDay+1)*86400 && v.Nanos >= 0 && v.Nanos < 1e9
	case time.Time:
		_, offset := v.Zone()
		ok = Check(schema.LocalDateTime{Seconds: v.Unix() + int64(offset)}) == nil && offset >= -maxOffset &&
			offset <= maxOffset
	case schema.Duration:
		ok = math.Abs(float64(v.Months)*2_629_746)+math.Abs(float64(v.Days)*86400)+math.Abs(float64(v.Seconds)) <= 1<<63
	case schema.Point:
		return checkPoint(v)
	case []any:
		for _, item := range v {
			if err := Check(item); err != nil {
				return err
			}
		}
	case map[string]any:
		for key, item := range v {
			if err := Check([]any{key, item}); err != nil {
				return err
			}
		}
	}
	if !ok {
		return fmt.Errorf("the %s is outside the range that Neo4j holds", KindOf(v))
	}
	return nil
}

// Storable tells why Neo4j cannot keep a value in a property, or would change it.
func Storable(v any) error {
	size := Size(v)
	if size > limit.Value {
		return fmt.Errorf("the value takes more than %d MiB: keep it in a file, and store the file's name",
			limit.Value>>20)
	}
	if int64(size) > limit.Sendable() {
		return limit.NotSendable("value")
	}
	list, _ := v.([]any)
	for _, item := range list {
		kind := KindOf(item)
		first := KindOf(list[0])
		point, isPoint := item.(schema.Point)
		switch {
		case kind == schema.KindNull:
			return fmt.Errorf("Neo4j cannot store a list with a null in it: %s", Brief(v))
		case kind >= schema.KindList || kind == schema.KindBytes:
			return fmt.Errorf("Neo4j cannot store a %s inside a list: cast the column to string, which gives JSON",
				kind)
		case kind != first:
			return fmt.Errorf("Neo4j cannot store a list that mixes %s and %s: cast the column to a list of one type",
				first, kind)
		case isPoint && point.SRID != list[0].(schema.Point).SRID:
			return fmt.Errorf("Neo4j cannot store a list of points in different coordinate systems")
		}
	}
	return nil
}

func checkPoint(p schema.Point) error {
	geographic := p.SRID == schema.WGS84 || p.SRID == schema.WGS84Height
	switch {
	case !geographic && p.SRID != schema.Cartesian && p.SRID != schema.Cartesian3D:
		return fmt.Errorf("Neo4j has no coordinate system %d: use 4326, 4979, 7203 or 9157", p.SRID)
	case math.IsNaN(p.X*0 + p.Y*0 + p.Z*0):
		return fmt.Errorf("%s has a coordinate that is not finite", p)
	case p.Z != 0 && !p.HasZ():
		return fmt.Errorf("the coordinate system %d has no z", p.SRID)
	case geographic && (math.Abs(p.Y) > 90 || math.Abs(p.X) > 180):
		return fmt.Errorf("%s is off the globe: x is the longitude and y the latitude", p)
	}
	return nil
}
