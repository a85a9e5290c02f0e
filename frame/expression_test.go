package frame_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func spelledColumn(f *frame.Frame, name string) string {
	at := f.ArrowSchema().FieldIndices(name)[0]
	return f.Columns()[at].Type.String() + " " + value.Text(Must(f.Values(name)))
}

func TestAggregatesAreOverTheColumn(t *testing.T) {
	part := func(rows ...[]any) *frame.Frame {
		return Must(frame.FromRows([]string{"x", "f", "s", "d", "l"}, rows))
	}
	first := part([]any{1, -2.5, "b", schema.Date(2), []int{1, 5}}, []any{nil, nil, nil, nil, nil})
	second := part([]any{8, math.NaN(), "a", schema.Date(0), []int{2}},
		[]any{3, -0.5, "c", schema.Date(1), []int{7, 3}})
	for source, want := range map[string]string{
		"x == max(x)":                 "boolean [false,null,true,false]",
		"x - mean(x)":                 "float [-3.0,null,4.0,-1.0]",
		"min(x)":                      "integer [1,1,1,1]",
		"x | median()":                "float [3.0,3.0,3.0,3.0]",
		"median(x > 1 ? x : nil)":     "float [5.5,5.5,5.5,5.5]",
		"median(f)":                   "float [-0.5,-0.5,-0.5,-0.5]",
		"[min(f), max(f)][0]":         "float [-2.5,-2.5,-2.5,-2.5]",
		"sum(x * 2) + max(`x`)":       "integer [32,32,32,32]",
		"max(abs(x - mean(x)))":       "float [4.0,4.0,4.0,4.0]",
		"max(s)":                      `string ["c","c","c","c"]`,
		"min(d)":                      `date ["1970-01-01","1970-01-01","1970-01-01","1970-01-01"]`,
		"max(l)":                      "integer [5,null,2,7]",
		"max(x, 2)":                   "integer [2,null,8,3]",
		"max(len(l))":                 "integer [2,2,2,2]",
		"count(l, # > min(x))":        "integer [1,null,1,2]",
		"max(x > 9 ? x : nil) == nil": "boolean [true,true,true,true]",
	} {
		t.Run(source, func(t *testing.T) {
			Equal(t, spelledColumn(Must(Must(first.Concat(second)).Derive("y", source)), "y"), want)
			rows := Must(Must(first.Stream().Concat(second.Stream())).Derive("y", source))
			Equal(t, spelledColumn(Must(rows.Collect()), "y"), want)
		})
	}
	kept := Must(Must(Must(first.Stream().Concat(second.Stream())).Filter("x == max(x)")).Collect())
	Equal(t, spelledColumn(kept, "x"), "integer [8]")
	Equal(t, Must(first.Head(0).Filter("x > median(x)")).Len(), 0)
	for source, want := range map[string]string{
		"let y = x; max(y)": "of one value", "map(l, min(#))": "of one value", "mean(s)": "no mean of string",
		"sum(x * 0 + 9223372036854775807)": "too large",
	} {
		Fails(t, failure(second.Derive("y", source)), want)
	}
	mixed := Must(frame.FromRows([]string{"m"}, [][]any{{10}, {9.5}}))
	Fails(t, failure(mixed.Derive("y", "max(m)")), "cast the column")
}

// The variable hides the aggregate, so that its list is searched item by item.
func TestACollectedColumnIsSearchedAsAnyList(t *testing.T) {
	east := time.FixedZone("", 3600)
	day := time.Date(1970, 1, 2, 0, 0, 0, 0, east)
	for _, c := range []struct {
		x, y []any
		want string
	}{
		{[]any{1, 2, nil}, []any{2.0, nil, math.NaN()}, "[false,true,null]"},
		{[]any{math.NaN(), 0.0}, []any{math.NaN(), math.Copysign(0, -1)}, "[false,true]"},
		{[]any{1 << 60, 1<<60 + 1}, []any{1 << 60, 1 << 60}, "[true,false]"},
		{[]any{"a", "B"}, []any{"b", "a"}, "[true,false]"},
		{[]any{day, day.Add(time.Hour)}, []any{day.UTC(), nil}, "[true,false]"},
		{[]any{day, day.Add(time.Hour)}, []any{schema.Date(1), nil}, "[true,false]"},
	} {
		f := Must(frame.FromColumns([]string{"x", "y"}, c.x, c.y))
		for _, source := range []string{"x in collect(y)", "let list = collect(y); x in list"} {
			Equal(t, spelledColumn(Must(f.Derive("z", source)), "z"), "boolean "+c.want)
		}
	}
}

func TestTextAndTimesInExpressions(t *testing.T) {
	berlin := Must(time.LoadLocation("Europe/Berlin"))
	f := Must(frame.FromMaps([]map[string]any{{
		"s": "São Paulo, BR", "iso": "2024-03-25", "t": time.Date(2024, 3, 31, 0, 30, 0, 0, berlin),
		"d": schema.Date(19807), "end": schema.Date(2932896),
	}}))
	for source, want := range map[string]string{
		"s[:indexOf(s, ',')]": `string ["São Paulo"]`, "lastIndexOf(s, 'o')": "integer [8]",
		"indexOf(s, 'x')": "integer [-1]",
		"get(fromJSON(toJSON(s)), 1) + fromJSON(toJSON(s))[2]": `string ["ão"]`, "len(s)": "integer [13]",

		"date(iso)": `date ["2024-03-25"]`, "[date(iso)]": `date[] [["2024-03-25"]]`,
		"string(date(iso))":                `string ["2024-03-25"]`,
		"date('25.03.2024', '02.01.2006')": `date ["2024-03-25"]`,
		"date(iso + ' 10:00:00')":          `localdatetime ["2024-03-25T10:00:00"]`,
		"date(iso + 'T10:00:00+02:00')":    `datetime ["2024-03-25T10:00:00+02:00"]`,
		"date(t)":                          `date ["2024-03-31"]`,
		"t > d ? d : end":                  `date ["2024-03-25"]`,
		"t < d ? t : d":                    `datetime ["2024-03-25T00:00:00Z"]`,

		"d.ISOWeek()": "integer [13]", "t.Truncate(duration('24h')).Hour()": "integer [0]",
		"duration('90m').Truncate(duration('1h')).Hours()": "float [1.0]",
		"t.Sub(date('2024-03-31')).Minutes()":              "float [30.0]",

		"t >= date('2024-03-31')": "boolean [true]", "t.Before(date('2024-03-31'))": "boolean [false]",
		"t in [date('2024-03-31 00:30:00')]": "boolean [true]", "t < date('2024-03-31T00:00:00Z')": "boolean [true]",
	} {
		t.Run(source, func(t *testing.T) {
			Equal(t, spelledColumn(Must(f.Derive("y", source)), "y"), want)
		})
	}
	for source, want := range map[string]string{
		"end.Sub(date('2000-01-01'))": "290 years", "end.UnixNano()": "UnixMicro", "t.Zone()": "several results",
		"d.Date()": "Date", "t.Clock()": "Clock",
	} {
		Fails(t, failure(f.Derive("y", source)), want)
	}
}

func TestWholeColumnsGiveWhatSingleRowsDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(cells ...any) []any {
			some := rapid.SliceOfN(rapid.SampledFrom(cells), 7, 9).Draw(t, "cells")
			return append(slices.Repeat(some, 200)[:1400], cells[0])
		}
		edge := rapid.SampledFrom([]int{3, 1 << 31, 1 << 62, math.MaxInt64, math.MinInt64}).Draw(t, "edge")
		record := Must(frame.FromColumns([]string{"i", "j", "x", "s", "b"},
			draw(1, nil, 0, -7, edge), draw(2, nil, -1, edge), draw(0.1, nil, 0.0, math.NaN(), math.Inf(1)),
			draw("a", nil, "", "é"), draw(true, nil, false),
		)).Records()[0]
		from := rapid.Int64Range(0, 70).Draw(t, "from")
		record = record.NewSlice(from, from+rapid.SampledFrom([]int64{1, 13, 64, 1300}).Draw(t, "rows"))
		f := Must(frame.FromTable(array.NewTableFromRecords(record.Schema(), []arrow.Record{record})))

		one := func(choices string) string { return rapid.SampledFrom(strings.Split(choices, ",")).Draw(t, "part") }
		chain := func(operand func() string, operators string) string {
			source := operand()
			for range rapid.IntRange(0, 2).Draw(t, "operators") {
				source += " " + one(operators) + " " + operand()
			}
			return source
		}
		number := func() string { return chain(func() string { return one("i,j,x,-i,-x,2,0.5,(i - j)") }, "+,-,*,/") }
		test := func() string {
			order := " " + one("==,!=,<,<=,>,>=") + " "
			return one(",!") + "(" + one(number()+order+number()+`,s`+order+`"a",b,x == nil,s != nil`) + ")"
		}
		source := number()
		if rapid.Bool().Draw(t, "condition") {
			source = chain(test, "&&,||")
			if want, err := f.Filter("let oneByOne = 0; " + source); err == nil {
				SameTable(t, Must(f.Filter(source)), want)
			}
		}
		got, err := f.Derive("r", source)
		want, fault := f.Derive("r", "let oneByOne = 0; "+source)
		Equal(t, err == nil, fault == nil)
		if fault == nil {
			Equal(t, spelledColumn(got, "r"), spelledColumn(want, "r"))
		}
	})
}
