package frame_test

import (
	"database/sql"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func of(name string, cells ...any) *frame.Frame {
	return Must(frame.FromColumns([]string{name}, cells))
}

// exact gives a column as a writer sees it.
func exact(f *frame.Frame, name string) []any {
	cells := []any{}
	for _, record := range f.Records() {
		cells = append(cells,
			column.Values(column.Exact(record, Must(column.Find(record.Schema(), name))), int(record.NumRows()))...)
	}
	return cells
}

func failure[T any](_ T, err error) error { return err }

func TestEveryValueSurvivesEveryOperation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, 12).Draw(t, "rows")
		cells := Column(t, n)
		ids := make([]int, n)
		for i := range ids {
			ids[i] = i
		}
		f := Must(frame.FromColumns([]string{"id", "v"}, ids, cells))
		backwards := slices.Clone(cells)
		slices.Reverse(backwards)
		Same(t, exact(Must(f.Sort("id desc")), "v"), backwards)
		onDisk := frame.Cramped(Must(f.Concat(f)), 600).Chain().Sort("id desc").Distinct()
		Same(t, exact(Must(onDisk.Frame()), "v"), backwards)
		Same(t, exact(Must(f.Head(n-1).Filter("id > 0")), "v"), cells[1:n-1])
		Same(t, exact(Must(f.Rename(map[string]string{"v": "w"})), "w"), cells)
		Same(t,
			exact(Must(Must(f.Drop("v")).Join(Must(f.Filter("id > 0")),
				frame.JoinOptions{Kind: frame.LeftJoin, On: []string{"id"}})), "v"), append([]any{nil}, cells[1:]...))
		Same(t, exact(Must(Must(f.Concat(of("v", "text", nil))).Distinct("id")), "v"),
			append(slices.Clone(cells), "text"))
		Same(t, exact(Must(Must(f.Group([]string{"id"}, frame.Collect("v").As("v"))).Select("v")), "v"),
			column.Values(func(i int) any {
				return slices.DeleteFunc([]any{cells[i]}, func(v any) bool { return v == nil })
			}, n))
		var back []struct{ V any }
		OK(t, f.ToStructs(&back))
		Same(t, column.Values(func(i int) any { return back[i].V }, n), cells)
		Equal(t, Must(f.Describe()).Len(), 2)
	})
}

func TestOtherArrowTypesPassThrough(t *testing.T) {
	text := arrow.BinaryTypes.String
	for _, c := range []struct {
		t    arrow.DataType
		json string
	}{
		{arrow.BinaryTypes.StringView, `["a", null, "a text too long to be inline"]`},
		{arrow.BinaryTypes.LargeString, `["a", null, "c"]`},
		{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text}, `["a", null, "b"]`},
		{arrow.PrimitiveTypes.Uint8, `[1, null, 3]`},
		{arrow.FixedWidthTypes.Boolean, `[true, null, false]`},
		{&arrow.Decimal256Type{Precision: 50, Scale: 1}, `["1.5", null, "-3.0"]`},
		{arrow.FixedWidthTypes.Float16, `[1, null, 3]`},
		{&arrow.Decimal128Type{Precision: 5, Scale: 2}, `["1.50", null, "-3.00"]`},
		{&arrow.FixedSizeBinaryType{ByteWidth: 3}, `["AAAA", null, "AQID"]`},
		{arrow.FixedWidthTypes.MonthDayNanoInterval, `[{"months": 1}, null, {"days": 2}]`},
		{arrow.FixedWidthTypes.DayTimeInterval, `[{"days": 1}, null, {"days": 2}]`},
		{arrow.FixedWidthTypes.Duration_ms, `[1, null, 3]`},
		{arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Float32), `[[1, 2], null, [3, 4]]`},
		{arrow.LargeListOf(arrow.BinaryTypes.StringView), `[["a"], null, ["b", "c"]]`},
		{arrow.ListViewOf(text), `[["a"], null, ["b", "c"]]`},
		{arrow.MapOf(text, text), `[[{"key": "a", "value": "b"}], null, []]`},
		{
			arrow.ListOf(arrow.StructOf(arrow.Field{Name: "a", Type: arrow.ListOf(text), Nullable: true})),
			`[[{"a": ["x"]}], null, [null, {"a": ["y", "z"]}]]`,
		},
	} {
		t.Run(c.t.String(), func(t *testing.T) {
			a, _, err := array.FromJSON(column.Memory, c.t, strings.NewReader(c.json))
			OK(t, err)
			s := arrow.NewSchema([]arrow.Field{
				{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: "v", Type: c.t, Nullable: true},
			}, nil)
			record := array.NewRecord(s, []arrow.Array{
				column.Build(schema.Type{Kind: schema.KindInteger}, []any{int64(0), int64(1), int64(2)}), a,
			}, 3)
			f := Must(frame.FromTable(
				array.NewTableFromRecords(s, []arrow.Record{record.NewSlice(0, 1), record.NewSlice(1, 3)})))
			v := exact(f, "v")
			Same(t, exact(Must(f.Sort("id desc")), "v"), []any{v[2], nil, v[0]})
			onDisk := frame.Cramped(Must(f.Concat(f, f, f, f, f)), 100).Chain().Sort("id desc").Distinct("v")
			Same(t, exact(Must(onDisk.Frame()), "v"), []any{v[2], nil, v[0]})
			Same(t, exact(Must(f.Filter("v != nil")), "v"), []any{v[0], v[2]})
			Same(t, exact(Must(of("id", 2, 9, 2).Join(f, frame.JoinOptions{Kind: frame.LeftJoin, On: []string{"id"}})),
				"v"), []any{v[2], nil, v[2]})
			Same(t, exact(Must(Must(f.Concat(f)).Distinct("v")), "v"), v)
			Same(t, Must(f.Group(nil, frame.Collect("v"), frame.Count("v"))).Row(0).Map(),
				map[string]any{"collect_v": []any{v[0], v[2]}, "count_v": 2})
		})
	}
}

func TestNested(t *testing.T) {
	berlin := time.Unix(0, 0).In(Must(value.Location("Europe/Berlin")))
	tokyo := time.Unix(0, 0).In(Must(value.Location("Asia/Tokyo")))
	Same(t, exact(Must(of("v", []any{berlin, tokyo}, []any{}, []any{tokyo}).Explode("v")), "v"),
		[]any{berlin, tokyo, nil, tokyo})

	flat := Must(of("n", map[string]any{"a": 1, "b": "x"}, nil, map[string]any{"a": "one"}).Flatten("n"))
	Equal(t, column.Names(flat.ArrowSchema()), []string{"n.a", "<exact.n.a>", "n.b"})
	Same(t, exact(flat, "n.a"), []any{1, nil, "one"})
	Same(t, exact(Must(of("p", nil, schema.Point{SRID: schema.Cartesian, X: 1, Y: 2}).Flatten("p")), "p.y"),
		[]any{nil, 2.0})
}

func TestConcatUnitesTypes(t *testing.T) {
	Same(t, Must(Must(of("v", 1).Concat(of("v", 2.5), of("w", true))).Values("v")), []any{1.0, 2.5, nil})
	for _, other := range []any{"x", 0.5} {
		f := Must(of("v", 1<<53+1).Concat(of("v", other)))
		Same(t, exact(f, "v"), []any{1<<53 + 1, other})
		Says(t, f.Warnings(), "mixed types")
	}
	marked := Must(Must(of("v", 1, "a").Drop("<exact.v>")).Concat(of("v", "b")))
	Equal(t, marked.ArrowSchema().Field(0).Metadata.FindKey(column.StringifiedKey) >= 0, true)
}

func TestCastAndDeriveDiscardCompanions(t *testing.T) {
	mixed := of("v", 1, 2.0, "3", nil)
	SameTable(t, Must(mixed.Cast(map[string]string{"v": "integer"})), of("v", 1, 2, 3, nil))
	Equal(t, len(Must(mixed.Cast(map[string]string{"v": "float"})).Warnings()), 0)
	SameTable(t, Must(mixed.Derive("v", "len(v)")), of("v", 1, 3, 1, nil))
	Same(t, exact(Must(mixed.FillNull(map[string]any{"v": 0})), "v"), []any{1, 2.0, "3", 0})
}

func TestExpressionsNameAnyColumn(t *testing.T) {
	f := Must(frame.FromRows([]string{"source.name", "<labels>", "unit price", "len", "a`b"},
		[][]any{{"x", []string{"A"}, 2, 3, 4}}))
	got := Must(f.Derive("y", "source.name + `<labels>`[0] + string(`unit price` * len + $env[\"a`b\"])"))
	Same(t, got.Row(0).Value("y"), "xA10")
}

func TestFaultsSayWhereAndWhy(t *testing.T) {
	f := Must(frame.FromRows([]string{"n", "s", "p"},
		[][]any{{1, "1", schema.Point{SRID: schema.Cartesian}}, {math.MaxInt64, "x", nil}}))
	for want, err := range map[string]error{
		`did you mean "n"`:              failure(f.Filter("N > 1")),
		"compare with ==":               failure(f.Filter("n = 1")),
		"cast the column":               failure(f.Head(0).Filter("s > 1")),
		"must give true or false":       failure(f.Filter("n + 1")),
		`no function "sqr"`:             failure(f.Derive("y", "sqr(n)")),
		`row 2, column "y"`:             failure(f.Derive("y", "n + 1")),
		`row 2, column "s": "x" is not`: failure(f.Cast(map[string]string{"s": "integer"})),
		`the nulls of "n"`:              failure(f.FillNull(map[string]any{"n": 0.5})),
		`two columns are named "s"`:     failure(f.Rename(map[string]string{"n": "s"})),
		"which has no order":            failure(f.Sort("p")),
		"only a list":                   failure(f.Explode("n")),
		"no parts":                      failure(f.Flatten("n")),
		"so no row could match": failure(
			f.Join(f, frame.JoinOptions{On: []string{"n"}, RightOn: []string{"s"}})),
		"use inner, left, right":            failure(f.Join(f, frame.JoinOptions{Kind: "sideways", On: []string{"n"}})),
		`sum of "n": it is too large`:       failure(f.Group(nil, frame.Sum("n"))),
		`mean of "s": the column is string`: failure(f.Group(nil, frame.Mean("s"))),
		"the frame is nil":                  failure(f.Concat(nil)),
		"is a companion":                    failure(of("v", 1, "a").Derive("<exact.v>", "1")),
		`row 1: there is no column "m"`: failure(
			f.FilterFunc(func(r *frame.Row) bool { return r.Value("m") != nil })),
		`the string "1" does not fit in bool`: failure(f.FilterFunc(func(r *frame.Row) bool {
			ok, _ := r.Bool("s")
			return ok
		})),
		`row 1, column "y": mine`: failure(f.DeriveFunc("y", func(*frame.Row) (any, error) {
			return nil, errors.New("mine")
		})),
		`row 2, column "n"`:         f.ToStructs(&[]struct{ N int8 }{}),
		"make it *schema.Point":     f.ToStructs(&[]struct{ P schema.Point }{}),
		"give a pointer to a slice": f.ToStructs([]struct{ N int }{}),
		"there is no row 2":         f.Row(2).Err(),
	} {
		t.Run(want, func(t *testing.T) { Fails(t, err, want) })
	}
}

// endless repeats a frame, and counts how often.
func endless(f *frame.Frame, read, closed *int) *frame.Stream {
	return Must(frame.NewStream(frame.Producer{
		Schema: f.ArrowSchema(),
		Next: func() (arrow.Record, error) {
			*read++
			return f.Records()[0], nil
		},
		Close: func() error {
			*closed++
			return nil
		},
	}))
}

func TestStreamsAreReadAsTheyAreNeeded(t *testing.T) {
	var read, closed int
	s := endless(Must(frame.FromRows([]string{"n", "l"}, [][]any{{1, []int{1, 2}}, {nil, []int{3}}})), &read, &closed)
	s = Must(Must(Must(Must(s.FillNull(map[string]any{"n": 0})).Explode("l")).Derive("m", "n + l")).Filter("m > 2"))
	s = Must(Must(s.Cast(map[string]string{"m": "float"})).Join(of("n", 0, 1), frame.JoinOptions{On: []string{"n"}}))
	Same(t, Must(Must(s.Head(3).Collect()).Values("m")), []any{3.0, 3.0, 3.0})
	Equal(t, [2]int{read, closed}, [2]int{2, 1})

	Fails(t, failure(endless(of("n", 1), &read, &closed).Filter("m")), "no column")
	Equal(t, closed, 2)
}

func TestAJoinWithAHubComesInBoundedFrames(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes large tables")
	}
	wide := Must(frame.FromRows([]string{"k", "text"}, [][]any{{1, strings.Repeat("x", 4<<20)}}))
	rows := 0
	OK(t, Must(of("k", slices.Repeat([]any{1}, 30)...).Stream().Join(wide, frame.JoinOptions{On: []string{"k"}})).
		Each(func(f *frame.Frame) error {
			rows += f.Len()
			Equal(t, f.Len() < 10, true)
			return nil
		}))
	Equal(t, rows, 30)
}

func TestTheLastRowOfAStreamCanChangeAType(t *testing.T) {
	block := of("text", slices.Repeat([]any{strings.Repeat("x", 1<<20)}, 4)...)
	left := 12 // more than is kept in memory
	s := Must(frame.NewStream(frame.Producer{Schema: block.ArrowSchema(), Next: func() (arrow.Record, error) {
		left--
		if left < 0 {
			return nil, io.EOF
		}
		return block.Records()[0], nil
	}}))
	f := Must(Must(s.DeriveFunc("y", func(*frame.Row) (any, error) { return []any{1, 0.5}[1-min(left, 1)], nil })).
		Collect())
	Same(t, Must(f.Values("y")), append(slices.Repeat([]any{1.0}, 44), 0.5, 0.5, 0.5, 0.5))
}

func TestStructsComeBack(t *testing.T) {
	type Base struct{ ID uint16 }
	type place struct {
		Base
		Name    string `frame:"name"`
		Height  *float32
		Tags    []string
		Founded time.Time
		Visit   time.Duration
		Address struct{ Street string }
		Skipped int `frame:"-"`
	}
	places := []place{
		{
			Base:    Base{7},
			Name:    "a",
			Height:  new(float32(1.5)),
			Tags:    []string{"x"},
			Founded: time.Unix(9, 0).UTC(),
			Visit:   time.Hour,
		},
		{Tags: []string{}},
	}
	f := Must(frame.FromStructs(places))
	Equal(t, column.Names(f.ArrowSchema()), []string{"ID", "name", "Height", "Tags", "Founded", "Visit", "Address"})
	var back []place
	OK(t, f.ToStructs(&back))
	Equal(t, back, places)

	heights, ok, err := f.Floats("Height")
	OK(t, err)
	Equal(t, heights, []float64{1.5, 0})
	Equal(t, ok, []bool{true, false})
	Equal(t, Must(frame.FromStructs([]place{})).Columns()[2].Type.Kind, schema.KindFloat)
	SameTable(t, Must(frame.FromMaps([]map[string]any{{"b": 1}, {"a": "x"}})),
		Must(frame.FromColumns([]string{"a", "b"}, []any{nil, "x"}, []*int{new(1), nil})))
}

func TestDescribe(t *testing.T) {
	Same(t, Must(of("v", 6, nil, 1, 1, 4).Describe()).Row(0).Map(), map[string]any{
		"column": "v", "type": "integer", "values": 4, "nulls": 1, "distinct": 3, "min": "1", "max": "6", "median": 2.5,
		"q1": 1.0, "q3": 4.5, "mean": 3.0, "std": math.Sqrt(6),
	})
}

func TestFunctionsNeitherWrapNorFailOnNulls(t *testing.T) {
	f := Must(frame.FromMaps([]map[string]any{
		{
			"n":    math.MinInt64,
			"x":    2.5,
			"l":    []any{1, nil, 3},
			"s":    "héllo",
			"m":    map[string]any{"a": 1},
			"day":  schema.Date(-200_000),
			"span": 200 * 365 * 24 * time.Hour,
		},
		{"m": map[string]any{"b": 1}},
	}))
	for source, want := range map[string]any{
		"sum(l)": 4, "sum(l, # * 2)": 8, "max(l)": 3, "mean(l)": 2.0, "l[5]": nil, "l[-1]": 3, "l[1:]": []any{nil, 3},
		"max(n, x)": 2.5, "int(x)": 2,
		"s[:2]": "hé", "string(day)": "1422-06-03", "int(day.Month())": 6,
	} {
		t.Run(source, func(t *testing.T) {
			got, err := f.Derive("y", source)
			OK(t, err)
			Same(t, Must(got.Values("y"))[0], want)
			Equal(t, got.Row(1).Value("y") == nil, true)
		})
	}
	Same(t, Must(Must(f.Derive("y", `"b" in m`)).Values("y")), []any{false, true})
	for source, want := range map[string]string{
		"abs(n)": "too large", "-n": "too large", "sum([n, -1])": "too large", "int(x * 1e30)": "beyond",
		"span + span": "290 years", "span * 2": "290 years",
		`date("2024-01-01") - day`: "290 years", `day ?? date("2024-01-01T00:00:00+02:00")`: "has an offset",
	} {
		Fails(t, failure(f.Derive("y", source)), want)
	}
}

func TestMixedNumbersSortByValue(t *testing.T) {
	Same(t, exact(Must(of("v", 10, nil, 2.5, 100, 9).Sort("v")), "v"), []any{2.5, 9, 10, 100, nil})
}

func TestNoFieldIsLost(t *testing.T) {
	type A struct {
		ID int `frame:"a_id"`
	}
	type B struct{ ID int }
	type C struct{ ID int }
	Same(t, Must(frame.FromStructs([]struct {
		A
		ID   int
		Note sql.NullString
	}{{A: A{1}, ID: 2}})).Row(0).Map(), map[string]any{"a_id": 1, "ID": 2})
	Fails(t, failure(frame.FromStructs([]struct {
		B
		C
	}{{}})), `two columns are named "ID"`)
	var rows []struct{ Node struct{ Name sql.NullString } }
	OK(t, of("node", map[string]any{"name": "Ann"}).ToStructs(&rows))
	Equal(t, rows[0].Node.Name.String, "Ann")
}
