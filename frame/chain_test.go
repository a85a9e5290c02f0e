package frame_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestAChainNamesTheStepThatFailedFirst(t *testing.T) {
	f := of("n", "1", "<b>")
	for _, start := range []func() *frame.Chain{f.Chain, func() *frame.Chain { return f.Stream().Chain() }} {
		cast := func() *frame.Chain { return start().Head(5).Cast(map[string]string{"n": "integer"}) }
		for _, c := range []*frame.Chain{cast().Filter("n > 0"), cast().Sort("n").Select("nothing")} {
			failed, ok := errors.AsType[*frame.StepError](failure(c.Frame()))
			Equal(t, []any{ok, failed.Step, failed.Verb}, []any{true, 2, "Cast"})
			Says(t, []string{c.String()}, "error: step 2 (Cast): row 2")
			Says(t, []string{c.HTML()}, "step 2 (Cast)", "&lt;b&gt;")
		}
		Fails(t, start().Join(start().Drop("m"), frame.JoinOptions{}).Err(),
			"step 1 (Join): the other table: step 1 (Drop)")
	}
	for _, c := range []*frame.Chain{
		nil, {}, frame.From(nil, nil), (*frame.Frame)(nil).Chain(), f.Chain().Concat(nil),
	} {
		Equal(t, strings.HasPrefix(c.Head(1).String(), "error: "), true)
	}
}

func TestAChainLeavesItsSourcesErrorAloneAndClosesItsStreams(t *testing.T) {
	lost := errors.New("lost")
	closed := 0
	source := func() *frame.Chain {
		return frame.From(frame.NewStream(frame.Producer{
			Schema: of("n", 1).ArrowSchema(), Close: func() error { closed++; return nil },
			Next: func() (arrow.Record, error) { return nil, lost },
		}))
	}
	Equal(t, source().Filter("n > 0").Sort("n").Err().Error(), "lost")
	Equal(t, errors.Is(frame.From(nil, lost).Concat(source()).Err(), lost), true)
	Fails(t, source().Join(source(), frame.JoinOptions{On: key("m")}).Err(), "step 1 (Join)")
	Equal(t, closed, 4)
}

func TestOnlyAChainInMemoryIsUsedTwice(t *testing.T) {
	c := of("n", 1, 2).Stream().Chain()
	c.Head(1)
	Fails(t, c.Tail(1).Err(), "only once")
	c = of("n", 1, 2).Stream().Chain()
	Says(t, []string{c.HTML()}, "2 rows")
	Equal(t, Must(c.Concat(c, c.Head(1)).Frame()).Len(), 5)
}

// No peer has columns of mixed types, so the frame's result, which other tests check, is the measure for the stream.
func TestMixedTypesGiveTheSameOnDisk(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(3, 0))
	cells := []any{nil, 1, 1.0, "1", 2.5, math.NaN(), true, schema.Date(3), "x", 7, time.Unix(9, 0).UTC()}
	var rows [][]any
	for i := range 150 {
		rows = append(rows, []any{i, cells[r.IntN(len(cells))], cells[r.IntN(len(cells))], []int{r.IntN(9)}})
	}
	f := Must(frame.FromRows(key("i", "a", "b", "l"), rows))
	Equal(t, Must(f.Distinct("a")).Len(), len(cells)-1) // 1 is 1.0, and not "1"
	for name, run := range map[string]steps{
		"sort":     func(t, _ *frame.Chain) *frame.Chain { return t.Sort("a desc", "b") },
		"distinct": func(t, _ *frame.Chain) *frame.Chain { return t.Distinct("a", "l") },
		"group": func(t, _ *frame.Chain) *frame.Chain {
			return t.Group(key("a"), frame.Max("b"), frame.First("b"), frame.Sum("i"))
		},
		"collect": func(t, _ *frame.Chain) *frame.Chain {
			return t.Group(key("a", "l"), frame.Collect("b"), frame.CountDistinct("b"))
		},
		"join": func(t, u *frame.Chain) *frame.Chain {
			return t.Join(u.Head(40), frame.JoinOptions{Kind: frame.OuterJoin, On: key("a"), RightOn: key("b")})
		},
		"window": func(t, _ *frame.Chain) *frame.Chain {
			return t.Window(frame.WindowOptions{By: key("a"), Sort: key("b")}, frame.Rank(), frame.Shift("b", 1))
		},
		"melt": func(t, _ *frame.Chain) *frame.Chain { return t.Melt(frame.MeltOptions{Keep: key("l")}) },
		"pivot": func(t, _ *frame.Chain) *frame.Chain {
			return t.Pivot(key("a"), "l", frame.Last("b"), frame.Sum("i"))
		},
		"sample": func(t, _ *frame.Chain) *frame.Chain { return t.Sample(20, 4) },
	} {
		t.Run(name, func(t *testing.T) {
			want := Must(run(f.Chain(), f.Chain()).Frame())
			got := Must(run(frame.Cramped(f, 3000).Chain(), frame.Cramped(f, 3000).Chain()).Frame())
			Equal(t, got.Len(), want.Len())
			for _, c := range want.Columns() {
				if !column.IsCompanion(c.Name) {
					Same(t, exact(got, c.Name), exact(want, c.Name))
				}
			}
		})
	}
}

func TestASampleIsFairAndRepeatable(t *testing.T) {
	f := of("n", 0, 1, 2, 3, 4)
	var picked [5]int
	for seed := range int64(1000) {
		numbers, _, _ := Must(f.Sample(2, seed)).Ints("n")
		Equal(t, len(numbers) == 2 && numbers[0] < numbers[1], true)
		picked[numbers[0]]++
		picked[numbers[1]]++
	}
	for _, times := range picked {
		Equal(t, times > 350 && times < 450, true)
	}
	SameTable(t, Must(f.Sample(3, 7)), Must(f.Sample(3, 7)))
	SameTable(t, Must(f.Sample(9, 7)), f)
}

func TestADayStartsAtItsFirstInstant(t *testing.T) {
	for zone, times := range map[string][2]string{
		"America/Sao_Paulo": {"2018-11-04T15:00:00Z", "2018-11-04T03:00:00Z"}, // it has no midnight
		"America/Havana":    {"2023-11-05T15:00:00Z", "2023-11-05T04:00:00Z"}, // it has two
		"Asia/Amman":        {"2021-10-29T12:00:00Z", "2021-10-28T21:00:00Z"},
	} {
		at := Must(time.Parse(time.RFC3339, times[0])).In(Must(time.LoadLocation(zone)))
		start := exact(Must(of("day", at).Derive("y", `floor(day, "day")`)), "y")[0].(time.Time)
		Equal(t, key(start.UTC().Format(time.RFC3339), start.Location().String()), key(times[1], zone))
	}
}

func TestVerbsRefuseWhatTheyCannotDo(t *testing.T) {
	c := Must(frame.FromRows(key("n", "s"), [][]any{{1, "a"}})).Chain()
	window := func(a frame.Aggregate) *frame.Chain { return c.Window(frame.WindowOptions{}, a) }
	for want, failed := range map[string]*frame.Chain{
		"use it in Window":     c.Group(nil, frame.Rank()),
		"from 0 to 1":          c.Group(nil, frame.Quantile("n", math.NaN())),
		`std of "s"`:           c.Group(nil, frame.Std("s")),
		"columns to sort by":   window(frame.Rank()),
		"at least one":         window(frame.Sum("n").Rolling(0)),
		"cannot be cumulative": window(frame.Median("n").Cumulative()),
		`named "s"`:            window(frame.RowNumber().As("s")),
		"takes no key":         c.Join(c, frame.JoinOptions{Kind: frame.CrossJoin, On: key("n")}),
		"name an aggregate":    c.Pivot(nil, "s"),
		"left to melt":         c.Melt(frame.MeltOptions{Keep: key("n", "s")}),
		"negative":             c.Sample(-1, 0),
		"follows an aggregate": c.Derive("y", "n.over(s)"),
		"leave out the quotes": c.Derive("y", `sum(n).over("s")`),
		"quantile(price, 0.9)": c.Derive("y", "quantile(n, n)"),
		"takes 2 arguments":    c.Derive("y", "corr(n)"),
		"sqrt takes a number":  c.Derive("y", "sqrt(s)"),
		"missing closing":      c.Derive("y", `regexExtract(s, "(")`),
		"no group 2":           c.Derive("y", `regexReplace(s, "(a)", "$2")`),
		"use minute, hour":     c.Derive("y", `floor(now(), "moon")`),
	} {
		t.Run(want, func(t *testing.T) { Fails(t, failed.Err(), want) })
	}
}

func TestTemporaryFilesGoToTheWorkDir(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	rows := frame.Cramped(of("n", slices.Repeat([]any{1}, 50)...), 100).Chain().WorkDir(missing)
	Fails(t, rows.Filter("n > 0").Sort("n").Err(), "step 2 (Sort)", missing)
}

func TestWorkOnDiskEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	f := of("n", column.Values(func(i int) any { return i }, 200)...)
	start := func() *frame.Chain { return frame.Cramped(f, 100).Chain().WithContext(ctx).Filter("n >= 0") }
	for _, c := range []*frame.Chain{
		start().Sort("n"), start().Distinct(), start().Group([]string{"n"}, frame.CountRows()),
		start().Join(frame.Cramped(f, 100), frame.JoinOptions{On: key("n")}),
	} {
		Equal(t, errors.Is(failure(c.Frame()), context.Canceled), true)
	}
}

// Merging and slicing make arrays that start in the middle of their buffers, which every type and writer must take.
func TestOtherProgramsFilesSurviveTheDisk(t *testing.T) {
	t.Parallel()
	names := Must(filepath.Glob(filepath.Join(Data(t, "parquet-testing"), "*.parquet")))
	checked := 0
	for _, name := range names {
		f, err := frame.From(parquet.Open(t.Context(), name, parquet.ReadOptions{})).Head(24).Frame()
		if err != nil || f.Len() == 0 {
			continue // the connector's tests say which files are refused
		}
		checked++
		t.Run(filepath.Base(name), func(t *testing.T) {
			numbered := f.Chain().Concat(f, f).Window(frame.WindowOptions{}, frame.RowNumber().As("#"))
			all := Must(numbered.Derive("odd", "`#` % 3").Frame())
			room := column.Used(all.Records()[0].Columns()...) / 3
			got := frame.Cramped(all, room).Chain().Sort("odd").Distinct().Sort("#").Slice(1, -1)
			want := all.Slice(1, -1)
			SameTable(t, Must(got.Frame()), want)
			written := func(f *frame.Frame) *frame.Chain {
				file := filepath.Join(t.TempDir(), "out.parquet")
				OK(t, parquet.Write(t.Context(), file, f.Stream(), parquet.WriteOptions{}))
				return frame.From(parquet.Open(t.Context(), file, parquet.ReadOptions{}))
			}
			SameTable(t, Must(written(want).Frame()), Must(written(all).Slice(1, -1).Frame()))
		})
	}
	Equal(t, checked > 25, true)
}
