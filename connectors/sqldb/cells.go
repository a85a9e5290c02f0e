package sqldb

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file turns a property's value into a cell, and back. A cell has the text form that PostgreSQL's COPY and
// MySQL's LOAD DATA share.

const (
	nullCell = `\N`
	// The databases all have the years 1 to 9999, and microseconds.
	firstSecond, lastSecond = -62135596800, 253402300799
	nanosInMicro            = 1000
	clockLayout             = "15:04:05.999999"
	instantLayout           = time.DateOnly + " " + clockLayout
)

// fit gives the value that a column holds in the place of v: v itself, the nearest that there is, or nil.
func (f *form) fit(c *graphColumn, v any) any {
	items, isList := v.([]any)
	if !c.list || !isList {
		return f.nearest(convert(v, c.kind))
	}
	near := make([]any, len(items))
	for i, item := range items {
		if near[i] = convert(item, c.kind); !f.rich || c.kind == schema.KindPoint { // it is kept as text
			continue
		}
		if near[i] = f.nearest(near[i]); near[i] == nil {
			return nil
		}
	}
	return near
}

// convert is for a column of mixed types.
func convert(v any, kind schema.Kind) any {
	if n, isInteger := v.(int64); isInteger && kind == schema.KindFloat {
		return float64(n)
	}
	if _, isText := v.(string); !isText && kind == schema.KindString {
		return value.Text(v)
	}
	return v
}

func (f *form) nearest(v any) any {
	switch own := v.(type) {
	case string:
		if f.noNUL && strings.IndexByte(own, 0) >= 0 {
			return strings.ReplaceAll(own, "\x00", "\uFFFD")
		}
	case float64:
		if !f.holdsFloat(own) {
			return keepIf(own == 0, 0.0)
		}
	case schema.Date:
		const day = 24 * 60 * 60
		return keepIf(own >= firstSecond/day && own <= lastSecond/day, v)
	case schema.LocalTime:
		return own - own%nanosInMicro
	case schema.LocalDateTime:
		own.Nanos -= own.Nanos % nanosInMicro
		return keepIf(own.Seconds >= firstSecond && own.Seconds <= lastSecond, own)
	case time.Time:
		near := own.Truncate(time.Microsecond).In(value.Offset(0))
		return keepIf(own.Unix() >= firstSecond && own.Unix() <= lastSecond, near)
	case schema.Time:
		if f.rich {
			own.Clock -= own.Clock % nanosInMicro
			return keepIf(max(own.Offset, -own.Offset) < 16*60*60, own)
		}
	case schema.Duration:
		if f.rich {
			own.Nanos -= own.Nanos % nanosInMicro
			parts := []int64{own.Months, own.Days, own.Seconds}
			return keepIf(slices.Min(parts) > math.MinInt32 && slices.Max(parts) < math.MaxInt32, own)
		}
	case schema.Point:
		for _, coordinate := range []*float64{&own.X, &own.Y, &own.Z} {
			if !value.Finite(*coordinate) {
				return nil
			} else if *coordinate == 0 {
				*coordinate = 0 // PostgreSQL's JSON has no negative zero
			}
		}
		return own
	}
	return v
}

func keepIf(fits bool, v any) any {
	if !fits {
		return nil
	}
	return v
}

// jsonPoint is how a column has a point.
type jsonPoint struct {
	SRID int      `json:"srid"`
	X    float64  `json:"x"`
	Y    float64  `json:"y"`
	Z    *float64 `json:"z,omitempty"`
}

// appendCell takes a value that fit has given.
func (f *form) appendCell(b []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, nullCell...)
	case string:
		return appendEscaped(b, v)
	case []byte:
		return hex.AppendEncode(append(b, f.hexMark...), v)
	case schema.Point:
		point := jsonPoint{SRID: v.SRID, X: v.X, Y: v.Y}
		if v.HasZ() {
			point.Z = &v.Z
		}
		return append(b, entryText(point)...)
	case []any:
		if f.rich {
			return f.appendArray(b, v)
		}
		return appendEscaped(b, value.Text(v))
	}
	return f.appendPlain(b, v)
}

// appendPlain is for the values whose text needs no escapes.
func (f *form) appendPlain(b []byte, v any) []byte {
	switch v := v.(type) {
	case bool:
		if v {
			return append(b, '1')
		}
		return append(b, '0')
	case int64:
		return strconv.AppendInt(b, v, 10)
	case float64:
		return strconv.AppendFloat(b, v, 'g', -1, 64)
	case schema.Date:
		return v.Time().AppendFormat(b, time.DateOnly)
	case schema.LocalTime:
		return time.Unix(0, int64(v)).UTC().AppendFormat(b, clockLayout)
	case schema.LocalDateTime:
		return v.Time().AppendFormat(b, instantLayout)
	case time.Time:
		return append(v.AppendFormat(b, instantLayout), f.utc...)
	case schema.Duration:
		if f.rich { // with all its signs, this reads the same under every IntervalStyle
			return fmt.Appendf(b, "%+d mons %+d days %+d secs %+d usecs",
				v.Months, v.Days, v.Seconds, v.Nanos/nanosInMicro)
		}
	}
	return append(b, value.Text(v)...)
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (f *form) appendArray(b []byte, items []any) []byte {
	b = append(b, '{')
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(b, '"')
		if text, isText := item.(string); isText {
			b = appendEscaped(b, arrayEscapes.Replace(text))
		} else {
			b = f.appendPlain(b, item)
		}
		b = append(b, '"')
	}
	return append(b, '}')
}

var (
	cellEscapes   = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)
	cellUnescapes = strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\r`, "\r")
)

func appendEscaped(b []byte, text string) []byte { return append(b, cellEscapes.Replace(text)...) }

// parameter gives a cell as a statement takes it. SQLite would not read every float exactly from its text.
func parameter(c *graphColumn, cell string) (any, error) {
	switch {
	case cell == nullCell:
		return nil, nil
	case c.list:
	case c.kind == schema.KindInteger || c.kind == schema.KindBoolean:
		return strconv.ParseInt(cell, 10, 64)
	case c.kind == schema.KindFloat:
		return strconv.ParseFloat(cell, 64)
	case c.kind == schema.KindBytes:
		return hex.AppendDecode([]byte{}, []byte(cell))
	}
	if strings.Contains(cell, `\`) {
		return cellUnescapes.Replace(cell), nil
	}
	return cell, nil
}

// restore takes a column's value as any source reads it, and its companion's. A companion counts only as long as
// the column still has what was written with it.
func (f *form) restore(c *graphColumn, stored, companion any) any {
	if text, isText := stored.(string); isText && c.list {
		if parsed, err := value.ParseJSON(text); err == nil && value.KindOf(parsed) == schema.KindList {
			stored = parsed
		}
	}
	if items, isList := stored.([]any); isList {
		stored = value.MapList(items, func(item any) any { return restoreKind(item, c.kind) })
	} else if !c.list {
		stored = restoreKind(stored, c.kind)
	}
	if text, isText := companion.(string); isText {
		if exact, err := value.ParseTagged(text); err == nil && value.Same(f.fit(c, exact), stored) {
			return exact
		}
	}
	return stored
}

// restoreKind leaves as it is a value that someone has changed to one of another kind.
func restoreKind(stored any, kind schema.Kind) any {
	switch v := stored.(type) {
	case schema.LocalDateTime:
		if kind == schema.KindDateTime {
			return v.Time().In(value.Offset(0))
		}
	case string:
		var point jsonPoint
		if kind == schema.KindPoint && json.Unmarshal([]byte(v), &point) == nil {
			restored := schema.Point{SRID: point.SRID, X: point.X, Y: point.Y}
			if point.Z != nil {
				restored.Z = *point.Z
			}
			return validOr(restored, stored)
		}
		if kind != schema.KindString {
			stored, _ = parsed(v, kind)
		}
	}
	return stored
}

// validOr gives v if Neo4j can have it.
func validOr(v, otherwise any) any {
	if value.Check(v) != nil {
		return otherwise
	}
	return v
}
