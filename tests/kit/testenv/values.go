package testenv

import (
	"math"
	"time"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Column draws the cells of a column that Neo4j can store: of one type or of several, as lists or not, with nulls.
func Column(t *rapid.T, rows int) []any {
	kinds := rapid.SliceOfN(rapid.IntRange(int(schema.KindBoolean), int(schema.KindPoint)), 1, 2).Draw(t, "kinds")
	lists := rapid.IntRange(0, 4).Draw(t, "lists") // 0: all, 1: some, else none
	cells := make([]any, rows)
	for i := range cells {
		kind := schema.Kind(rapid.SampledFrom(kinds).Draw(t, "kind"))
		switch choice := rapid.IntRange(0, 5).Draw(t, "cell"); {
		case choice == 5:
		case kind != schema.KindBytes && (lists == 0 || lists == 1 && choice%2 == 0):
			cells[i] = list(t, kind)
		default:
			cells[i] = Value(t, kind)
		}
	}
	return cells
}

func list(t *rapid.T, kind schema.Kind) []any {
	items := []any{}
	for range rapid.IntRange(0, 3).Draw(t, "length") {
		item := Value(t, kind)
		if p, ok := item.(schema.Point); !ok || len(items) == 0 || p.SRID == items[0].(schema.Point).SRID {
			items = append(items, item)
		}
	}
	return items
}

// Value draws a value of a kind other than list and map, with a liking for the awkward ones.
func Value(t *rapid.T, kind schema.Kind) any {
	const (
		year1, year1971, year2037, year9999 = -62135596800, 31536000, 2114380800, 253402300799
		skippedInBerlin                     = 1711852200 // 2024-03-31T02:30
	)
	among := func(label string, low, high int64, special ...int64) int64 {
		return rapid.OneOf(rapid.SampledFrom(special), rapid.Int64Range(low, high)).Draw(t, label)
	}
	nanos := func() int { return int(among("nanos", 0, 999_999_999, 0, 1000, 1, 999_999_999)) }
	clock := func() schema.LocalTime {
		return schema.LocalTime(among("second", 0, 86399, 0, 86399)*1e9 + int64(nanos()))
	}
	offset := func() int { return int(among("offset", -18*3600, 18*3600, 0, 3600, -19800)) }
	instant := func() int64 { return among("seconds", year1, year9999, 0, -1, skippedInBerlin, year1, year9999, 1e15) }
	switch kind {
	case schema.KindBoolean:
		return rapid.Bool().Draw(t, "boolean")
	case schema.KindInteger:
		return among("integer", math.MinInt64, math.MaxInt64, 0, 1, math.MinInt64, math.MaxInt64, 1<<53+1)
	case schema.KindFloat:
		special := []float64{
			math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 1, math.SmallestNonzeroFloat64,
		}
		return rapid.OneOf(rapid.SampledFrom(special), rapid.Float64()).Draw(t, "float")
	case schema.KindString:
		special := []string{"", "null", "1", "1.0", "007", "[]", " a ", "a,\"b\"\r\n", "=1+1", "2024-01-01", "\x00"}
		return rapid.OneOf(rapid.SampledFrom(special), rapid.StringN(0, 8, -1)).Draw(t, "string")
	case schema.KindBytes:
		return append([]byte{}, rapid.SliceOfN(rapid.Byte(), 0, 5).Draw(t, "bytes")...)
	case schema.KindDate:
		return schema.Date(among("day", year1/86400, year9999/86400, 0, -1, year9999/86400, 365_241_780_471))
	case schema.KindLocalTime:
		return clock()
	case schema.KindTime:
		return schema.Time{Clock: clock(), Offset: offset()}
	case schema.KindLocalDateTime:
		return schema.LocalDateTime{Seconds: instant(), Nanos: nanos()}
	case schema.KindDateTime:
		if zone := rapid.SampledFrom([]string{"", "", "UTC", "Europe/Berlin", "America/New_York"}).Draw(t,
			"zone"); zone != "" {
			// Java and Go may disagree about the zones of other years.
			return time.Unix(among("seconds", year1971, year2037, skippedInBerlin, year9999-86400), int64(nanos())).
				In(Must(value.Location(zone)))
		}
		return time.Unix(instant(), int64(nanos())).In(value.Offset(offset()))
	case schema.KindDuration:
		part := func(label string) int64 { return among(label, -1e9, 1e9, 0, -1, 14) }
		return schema.Duration{Months: part("months"), Days: part("days"), Seconds: part("seconds"), Nanos: nanos()}
	}
	p := schema.Point{
		SRID: rapid.SampledFrom([]int{schema.WGS84, schema.WGS84Height, schema.Cartesian, schema.Cartesian3D}).Draw(t,
			"srid"),
		X: rapid.Float64Range(-180, 180).Draw(t, "x"), Y: rapid.Float64Range(-90, 90).Draw(t, "y"),
	}
	if p.HasZ() {
		p.Z = rapid.Float64Range(-1e6, 1e6).Draw(t, "z")
	}
	return p
}
