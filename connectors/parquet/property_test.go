package parquet_test

import (
	"flag"
	"fmt"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
)

// seed makes a property test repeatable, unless -rapid.seed asks for other cases.
func seed(t *testing.T) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		check(t, flag.Set("rapid.seed", "1"))
	}
}

func scalars(t *rapid.T) *rapid.Generator[any] {
	unit := rapid.SampledFrom([]int64{1, 1000}).Draw(t, "unit")
	location := zone(t, rapid.SampledFrom([]string{"", "Europe/Oslo", "-03:30"}).Draw(t, "zone"))
	clocks := rapid.Map(rapid.Int64Range(0, 86400e9/unit-1), func(n int64) schema.LocalTime { return schema.LocalTime(n * unit) })
	instants := rapid.Map(rapid.Int64Range(-9e18, 9e18), func(n int64) time.Time {
		if unit == 1 {
			return time.Unix(0, n).In(location)
		}
		return time.UnixMicro(n / 35).In(location)
	})
	return rapid.SampledFrom([]*rapid.Generator[any]{
		rapid.Just[any](nil),
		rapid.Bool().AsAny(),
		rapid.Int64().AsAny(),
		rapid.Map(rapid.Uint64(), math.Float64frombits).AsAny(),
		rapid.String().AsAny(),
		rapid.SampledFrom([]string{"", "a", "b"}).AsAny(),
		rapid.SliceOf(rapid.Byte()).AsAny(),
		rapid.Map(rapid.Int32(), func(n int32) any { return schema.Date(n) }),
		clocks.AsAny(),
		rapid.Map(clocks, func(c schema.LocalTime) any { return schema.Time{Clock: c, Offset: 3600} }),
		instants.AsAny(),
		rapid.Map(instants, schema.LocalDateTimeOf).AsAny(),
		rapid.Map(rapid.Int64(), func(n int64) any {
			return schema.Duration{Months: n / 3, Days: -n, Seconds: n, Nanos: int(n & 0xfffff)}
		}),
		rapid.Map(rapid.Float64(), func(x float64) any { return schema.Point{SRID: schema.Cartesian, X: x, Y: -x} }),
	}).Draw(t, "kind")
}

// cells draws a type, and gives a generator of its values and nulls.
func cells(t *rapid.T, depth int) *rapid.Generator[any] {
	var present *rapid.Generator[any]
	switch shape := rapid.IntRange(0, 4).Draw(t, "shape"); {
	case depth == 0 || shape > 2:
		present = scalars(t)
	case shape == 0:
		present = rapid.SliceOfN(cells(t, depth-1), 0, 4).AsAny()
	case shape == 1:
		a, b := cells(t, depth-1), cells(t, depth-1)
		present = rapid.Custom(func(t *rapid.T) any { return map[string]any{"a": a.Draw(t, "a"), "b": b.Draw(t, "b")} })
	default:
		present = rapid.OneOf(scalars(t), scalars(t))
	}
	return rapid.OneOf(present, present, rapid.Just[any](nil))
}

func tables(t *rapid.T) *frame.Frame {
	rows := make([][]any, rapid.IntRange(0, 40).Draw(t, "rows"))
	names := make([]string, rapid.IntRange(1, 5).Draw(t, "columns"))
	for i := range names {
		names[i] = fmt.Sprint(rapid.StringN(0, 4, -1).Draw(t, "name"), "/", i)
		values := cells(t, 4)
		for r := range rows {
			rows[r] = append(rows[r], values.Draw(t, "cell"))
		}
	}
	return fromRows(t, names, rows...)
}

func TestAnyTableComesBack(t *testing.T) {
	seed(t)
	rapid.Check(t, func(t *rapid.T) {
		want, files := tables(t), &memory{}
		check(t, parquet.Write(t.Context(), "table", want.Stream(), parquet.WriteOptions{
			Storage:      files,
			Compression:  rapid.SampledFrom([]string{"zstd", "none"}).Draw(t, "compression"),
			RowGroupRows: rapid.IntRange(0, 40).Draw(t, "group"),
		}))
		got, err := collect(t, "table", parquet.ReadOptions{Storage: files})
		check(t, err)
		sameFrame(t, got, want)
	})
}
