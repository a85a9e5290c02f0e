package parquet_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func zone(t tester, name string) *time.Location {
	t.Helper()
	location, err := value.Location(name)
	testenv.OK(t, err)
	return location
}

// everyType has a column for each Neo4j type, with its awkward values, and one for lists of it.
func everyType(t *testing.T) *frame.Frame {
	t.Helper()
	last := time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC)
	fine := time.Date(1969, 1, 2, 3, 4, 5, 6, time.UTC)
	columns := []struct {
		name   string
		values [3]any
	}{
		{"boolean", [3]any{true, false, true}},
		{"integer", [3]any{math.MinInt64, 0, math.MaxInt64}},
		{"float", [3]any{math.NaN(), math.Copysign(0, -1), math.Inf(1)}},
		{"string", [3]any{"", "a\x00b", "港 🚢"}},
		{"bytes", [3]any{[]byte{}, []byte{0}, []byte{0xff, 0xfe}}},
		{"date", [3]any{schema.DateOf(last), schema.Date(0), schema.Date(-719162)}},
		{"localtime", [3]any{schema.LocalTime(0), schema.LocalTime(86399999999000)}},
		{"localtime ns", [3]any{schema.LocalTime(86399999999999)}},
		{"time", [3]any{schema.Time{Clock: 1, Offset: -3600}, schema.Time{Offset: 64800}}},
		{"localdatetime", [3]any{schema.LocalDateTimeOf(last)}},
		{"localdatetime ns", [3]any{schema.LocalDateTimeOf(fine)}},
		{"datetime", [3]any{last}},
		{"oslo", [3]any{fine.In(zone(t, "Europe/Oslo"))}},
		{"offset", [3]any{last.In(value.Offset(-12600))}},
		{
			"duration", [3]any{
				schema.Duration{Months: -1, Days: 2, Seconds: math.MinInt64, Nanos: 999999999}, schema.Duration{},
			},
		},
		{"point", [3]any{schema.Point{SRID: schema.WGS84, X: 1, Y: 2}, schema.Point{SRID: schema.Cartesian3D, Z: 3}}},
		{"map", [3]any{map[string]any{"a.b": 1, "in": map[string]any{"x": []any{}}}, map[string]any{}}},
		{"map like a point", [3]any{map[string]any{"srid": 1, "x": 1.0, "y": 2.0}}},
		{"null", [3]any{}},
		{"empty", [3]any{[]any{}}},
		{"mixed", [3]any{1, "1", 1.0}},
		{"zones", [3]any{last, last.In(zone(t, "America/Lima"))}},
	}
	var names []string
	rows := make([][]any, 4)
	for _, c := range columns {
		names = append(names, c.name, c.name+"[]")
		lists := []any{c.values[:], []any{}, nil, []any{nil, c.values[0]}}
		for i, v := range append(c.values[:], nil) {
			rows[i] = append(rows[i], v, lists[i])
		}
	}
	return fromRows(t, names, rows...)
}

func TestEveryNeo4jTypeComesBack(t *testing.T) {
	t.Parallel()
	want := everyType(t)
	for _, compression := range []string{"", "zstd", "Snappy", "gzip", "none"} {
		for groupRows := range 4 {
			name := filepath.Join(t.TempDir(), "table.parquet")
			testenv.OK(t, parquet.Write(t.Context(), name, want.Stream(),
				parquet.WriteOptions{Compression: compression, RowGroupRows: groupRows}))
			sameFrame(t, load(t, name), want)
		}
	}
}

func TestAnEmptyTableKeepsItsColumns(t *testing.T) {
	for _, want := range []*frame.Frame{everyType(t).Head(0), fromRows(t, nil), fromRows(t, nil, []any{}, []any{})} {
		sameFrame(t, roundTrip(t, want), want)
	}
}

func oddNames(t *testing.T) *frame.Frame {
	t.Helper()
	names := []string{"z", "a.b", "a", "A", " a b ", "`x`", "", "<labels>", "list", "港", "a,b", "a\nb", `\u0060`}
	row := make([]any, len(names))
	for i, name := range names {
		row[i] = name
	}
	row[2] = map[string]any{"b": 1, "": 2}
	return fromRows(t, names, row)
}

func TestNamesAndTheirOrderComeBack(t *testing.T) {
	want := oddNames(t)
	sameFrame(t, roundTrip(t, want), want)
}

func withMetadata(t *testing.T) *frame.Frame {
	t.Helper()
	text := column.Marked(schema.Column{Name: "text", Type: schema.Type{Kind: schema.KindString}}.ArrowField(),
		column.StringifiedKey, "true")
	utc := schema.Type{Kind: schema.KindDateTime, Zone: "UTC"}
	stamps := schema.Type{Kind: schema.KindList, Elem: &utc}
	metadata := arrow.MetadataFrom(map[string]string{"owner": "harbour office", "blank": ""})
	s := arrow.NewSchema([]arrow.Field{text, schema.Column{Name: "stamps", Type: stamps}.ArrowField()}, &metadata)
	arrays := []arrow.Array{fromJSON(t, text.Type, `["1"]`), column.Build(stamps, []any{[]any{time.Unix(1, 0)}})}
	return fromRecord(t, array.NewRecord(s, arrays, 1))
}

func TestMetadataComesBack(t *testing.T) {
	want := withMetadata(t)
	got := roundTrip(t, want)
	sameFrame(t, got, want)
	wantValues(t, got, "stamps", []any{time.Unix(1, 0).UTC()})
}

func TestCompanionsRestoreTheirValues(t *testing.T) {
	want := []any{int64(1), "1", 1.0, nil}
	record := roundTrip(t, everyType(t)).Records()[0]
	at, err := column.Find(record.Schema(), "mixed")
	testenv.OK(t, err)
	if got := column.Values(column.Exact(record, at), len(want)); !value.Same(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestOtherArrowTypesKeepTheirValues(t *testing.T) {
	t.Parallel()
	number, text, fixed := arrow.PrimitiveTypes, arrow.BinaryTypes, arrow.FixedWidthTypes
	const same = ""
	for _, c := range []struct {
		kind         arrow.DataType
		json, stored string
	}{
		{number.Int8, `[1, -128, null, 127]`, same},
		{number.Int16, `[1, -32768, null]`, same},
		{number.Int32, `[1, -2147483648, null]`, same},
		{number.Uint8, `[1, 255, null]`, same},
		{number.Uint16, `[1, 65535, null]`, same},
		{number.Uint32, `[1, 4294967295, null]`, same},
		{number.Uint64, `[1, "18446744073709551615", null]`, same},
		{fixed.Float16, `[1, -0.5, null]`, same},
		{number.Float32, `[1, 0.1, null]`, same},
		{fixed.Boolean, `[true, false, null, true]`, same},
		{&arrow.Decimal128Type{Precision: 38, Scale: 2}, `["1", "-12.34", null]`, same},
		{&arrow.Decimal256Type{Precision: 70, Scale: 1}, `["1", "-0.5", null]`, same},
		{&arrow.Decimal128Type{Precision: 2, Scale: 4}, `["0.0001", "-0.0012", null]`, "utf8"},
		{&arrow.FixedSizeBinaryType{ByteWidth: 2}, `["AAE=", null, "//8="]`, same},
		{text.LargeString, `["a", "", null]`, "utf8"},
		{text.StringView, `["a", "longer than twelve bytes", null]`, "utf8"},
		{text.LargeBinary, `["AAE=", "", null]`, "binary"},
		{&arrow.DictionaryType{IndexType: number.Int8, ValueType: text.String}, `["a", "b", null, "a"]`, "utf8"},
		{fixed.Date64, `["1970-01-01", "1969-12-31", null]`, "date32"},
		{fixed.Time32s, `["00:00:01", "23:59:59", null]`, "time32[ms]"},
		{fixed.Time32ms, `["00:00:01", "23:59:59.999", null]`, same},
		{fixed.Timestamp_s, `["1970-01-01T00:00:00", "1901-02-03T04:05:06", null]`, "timestamp[ms, tz=UTC]"},
		{fixed.Duration_s, `["1s", "-5s", null]`, same},
		{
			fixed.MonthDayNanoInterval, `[null, {"months": -1, "days": 2, "nanoseconds": -3}]`,
			"struct<months: int64, days: int64, seconds: int64, nanoseconds: int32>",
		},
		{arrow.LargeListOf(number.Int8), `[[1], [], null, [2, null]]`, "list<element: int8, nullable>"},
		{arrow.ListViewOf(number.Int8), `[[1], [], null, [2, null]]`, "list<element: int8, nullable>"},
		{arrow.FixedSizeListOf(2, number.Float32), `[[1, 2], null, [3, null]]`, "list<element: float32, nullable>"},
		{
			arrow.MapOf(text.String, number.Int8),
			`[[], [{"key": "a", "value": 1}, {"key": "b", "value": null}], null]`, same,
		},
		{arrow.StructOf(), `[{}, null, {}]`, "map<utf8, null, items_nullable>"},
	} {
		t.Run(c.kind.String(), func(t *testing.T) {
			if c.stored == same {
				c.stored = c.kind.String()
			}
			whole := fromJSON(t, c.kind, c.json)
			for _, a := range []arrow.Array{whole, array.NewSlice(whole, 1, int64(whole.Len()))} {
				want := fromArray(t, a)
				got := roundTrip(t, want)
				sameValues(t, got, want)
				if kind := got.ArrowSchema().Field(0).Type.String(); kind != c.stored {
					t.Errorf("it came back as %s, want %s", kind, c.stored)
				}
			}
		})
	}
}

// manyPages outgrows pages, frames and the dictionary, and has lists that are longer than a page.
func manyPages(t *testing.T) *frame.Frame {
	t.Helper()
	rows := make([][]any, 70_000)
	for i := range rows {
		word := fmt.Sprint("word ", i%10)
		if i > 40_000 {
			word = fmt.Sprint("word ", i)
		}
		rows[i] = []any{i, word, i%3 == 0, nil, []any{i, nil}[:i%3]}
		if i%30_000 == 1 {
			rows[i][3], rows[i][4] = strings.Repeat("long", 100_000), make([]int64, 50_000)
		}
	}
	return fromRows(t, []string{"id", "word", "flag", "sparse", "list"}, rows...)
}
