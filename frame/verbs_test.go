package frame_test

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/value"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

type steps func(t, u *frame.Chain) *frame.Chain

// verbCase has SQL for DuckDB, or else an expression for Polars, which starts with "t.".
type verbCase struct {
	peer string
	run  steps
}

func key(names ...string) []string { return names }

func aggregateCases() (all []verbCase) {
	for _, c := range []struct {
		sql, expression string
		aggregate       frame.Aggregate
		slides          bool
	}{
		{"count(*) %s", "countRows()", frame.CountRows(), true},
		{"count(f) %s", "count(f)", frame.Count("f"), true},
		{"count(DISTINCT f) %s", "countDistinct(f)", frame.CountDistinct("f"), false},
		{"(sum(n) %s)::BIGINT", "sum(n)", frame.Sum("n"), true},
		{"(sum(b::INT) %s)::BIGINT", "sum(b)", frame.Sum("b"), true},
		{"sum(m) %s", "sum(m)", frame.Sum("m"), true},
		{"sum(f) %s", "sum(f)", frame.Sum("f"), true},
		{"avg(m) %s", "mean(m)", frame.Mean("m"), true},
		{"avg(x) %s", "mean(x)", frame.Mean("x"), true},
		{"min(s) %s", "min(s)", frame.Min("s"), true},
		{"max(f) %s", "max(f)", frame.Max("f"), true},
		{"arg_min(d, i) %s", "first(d)", frame.First("d"), false},
		{"arg_max(s, i) %s", "last(s)", frame.Last("s"), false},
		{"median(n) %s", "median(n)", frame.Median("n"), true},
		{"quantile_cont(f, 0.3) %s", "quantile(f, 0.3)", frame.Quantile("f", 0.3), false},
		{"stddev_samp(x) %s", "std(x)", frame.Std("x"), true},
		{"var_samp(n) %s", "variance(n)", frame.Variance("n"), true},
		{"CASE WHEN count(x + n) %[1]s > 1 THEN corr(x, n) %[1]s END", "corr(x, n)", frame.Corr("x", "n"), true},
	} {
		a := c.aggregate.As("y")
		add := func(sql, over string, run func(t *frame.Chain) *frame.Chain) {
			all = append(all, verbCase{
				fmt.Sprintf(sql, fmt.Sprintf(c.sql, over)), func(t, _ *frame.Chain) *frame.Chain { return run(t) },
			})
		}
		const each = "SELECT i, %s y FROM t ORDER BY i"
		add("SELECT %s y FROM t", "", func(t *frame.Chain) *frame.Chain { return t.Group(nil, a) })
		add("SELECT k, b kb, %s y FROM t GROUP BY k, b ORDER BY min(i)", "", func(t *frame.Chain) *frame.Chain {
			return t.Group(key("k", "b"), a).Rename(map[string]string{"b": "kb"})
		})
		add(each, "OVER ()", func(t *frame.Chain) *frame.Chain { return t.Derive("y", c.expression).Select("i", "y") })
		add(each, "OVER (PARTITION BY k, year(d) > 1970)", func(t *frame.Chain) *frame.Chain {
			return t.Derive("y", c.expression+".over(k, year(d) > 1970)").Select("i", "y")
		})
		if !c.slides {
			continue
		}
		opts := frame.WindowOptions{By: key("k"), Sort: key("f desc")}
		const over = "OVER (PARTITION BY k ORDER BY f DESC, i ROWS "
		add(each, over+"3 PRECEDING)", func(t *frame.Chain) *frame.Chain {
			return t.Window(opts, a.Rolling(4)).Select("i", "y")
		})
		if c.expression != "median(n)" {
			add(each, over+"UNBOUNDED PRECEDING)", func(t *frame.Chain) *frame.Chain {
				return t.Window(opts, a.Cumulative()).Select("i", "y")
			})
		}
	}
	return all
}

func expressionCases() (all []verbCase) {
	const local = `c("z").dt.convert_time_zone("America/Sao_Paulo")`
	for source, peer := range map[string]string{
		"sqrt(f)": `c("f").sqrt()`, "log(f)": `c("f").log()`, "log(n, 2)": `c("n").log(2)`,
		"log10(x)": `c("x").log10()`,
		"exp(f)":   `c("f").exp()`, "round(x, 2)": "round(x, 2)", "round(f, 0)": "round(f, 0)",
		"round(n, -1)": "round(n, -1)", "round(x, -1)": "round(x, -1)",
		`s matches "^a.*[0-9]$"`:                     "regexp_matches(s, '^a.*[0-9]$')",
		`regexExtract(s, "(.)-([0-9]+)") ?? "no"`:    `c("s").str.extract("(.)-([0-9]+)").fill_null("no")`,
		`regexExtract(s, "(.)-([0-9]+)", 2)`:         `c("s").str.extract("(.)-([0-9]+)", 2)`,
		`regexReplace(s, "([a-z])([a-z])", "$2_$1")`: `regexp_replace(s, '([a-z])([a-z])', '\2_\1', 'g')`,
		"year(d)": "year(d)", "quarter(d)": "quarter(d)", "month(d)": "month(d)", "day(d)": "day(d)",
		"weekday(d)": "isodow(d)", "week(d)": "week(d)", "isoYear(d)": "isoyear(d)", "dayOfYear(d)": "dayofyear(d)",
		"hour(z)": "hour(z)", "minute(z)": "minute(z)", "second(z)": "second(z)",
		`floor(d, "week")`: `c("d").dt.truncate("1w")`, `floor(d, "month")`: `c("d").dt.truncate("1mo")`,
		`floor(d, "quarter")`: `c("d").dt.truncate("1q")`, `floor(d, "year")`: `c("d").dt.truncate("1y")`,
		`floor(z, "hour").Unix()`:                                    `c("z").dt.truncate("1h").dt.epoch("s")`,
		`day(z.In(timezone("America/Sao_Paulo")))`:                   local + ".dt.day()",
		`floor(z.In(timezone("America/Sao_Paulo")), "month").Unix()`: local + `.dt.truncate("1mo").dt.epoch("s")`,
		`floor(z.In(timezone("America/Sao_Paulo")), "day").Unix()`: "epoch(timezone('America/Sao_Paulo', " +
			"date_trunc('day', timezone('America/Sao_Paulo', z))))::BIGINT",
		"((x - mean(x)) / std(x)).over(s)": `((c("x") - c("x").mean()) / c("x").std()).over("s")`,
		"max(x - mean(x).over(b))":         `(c("x") - c("x").mean().over("b")).max()`,
		"std(f).over(k)":                   `c("f").drop_nulls().std().over("k")`,
	} {
		if peer[0] == '(' || peer[:2] == "c(" {
			peer = `t.select("i", y=` + peer + ")"
		} else {
			peer = "SELECT i, " + peer + " y FROM t ORDER BY i"
		}
		all = append(all, verbCase{peer, func(t, _ *frame.Chain) *frame.Chain {
			return t.Derive("y", source).Select("i", "y")
		}})
	}
	return all
}

func joinCases() (all []verbCase) {
	join := func(opts frame.JoinOptions, left, right []string) steps {
		return func(t, u *frame.Chain) *frame.Chain { return t.Select(left...).Join(u.Select(right...), opts) }
	}
	for kind, sql := range map[frame.JoinKind]string{
		frame.InnerJoin: "", frame.LeftJoin: "LEFT", frame.RightJoin: "RIGHT", frame.OuterJoin: "FULL",
	} {
		all = append(all, verbCase{
			"SELECT t.i, k, b, t.m, u.i i_right, u.m m_right FROM t " + sql + " JOIN u USING (k, b) ORDER BY t.i, u.i",
			join(frame.JoinOptions{Kind: kind, On: key("k", "b")}, key("i", "k", "b", "m"), key("i", "b", "k", "m")),
		}, verbCase{
			"SELECT t.i, coalesce(t.f, u.k) f, u.i i_right FROM t " + sql + " JOIN u ON t.f = u.k ORDER BY t.i, u.i",
			func(t, u *frame.Chain) *frame.Chain {
				opts := frame.JoinOptions{Kind: kind, On: key("f"), RightOn: key("k")}
				// As in Concat, the integers stay such where the left has no floats.
				return join(opts, key("i", "f"), key("i", "k"))(t, u).Cast(map[string]string{"f": "float"})
			},
		})
	}
	for _, kind := range []frame.JoinKind{frame.SemiJoin, frame.AntiJoin} {
		all = append(all, verbCase{
			"SELECT i, f, s FROM t " + string(kind) + " JOIN u USING (f, s) ORDER BY i",
			join(frame.JoinOptions{Kind: kind, On: key("f", "s")}, key("i", "f", "s"), key("f", "s", "x")),
		})
	}
	return append(all, verbCase{
		"SELECT t.i, u.i i_right, u.s FROM t, u WHERE t.i < 9 ORDER BY t.i, u.i", func(t, u *frame.Chain) *frame.Chain {
			return t.Select("i").Head(9).Join(u.Select("i", "s"), frame.JoinOptions{Kind: frame.CrossJoin})
		},
	})
}

func tableCases() (all []verbCase) {
	add := func(peer string, run func(t *frame.Chain) *frame.Chain) {
		all = append(all, verbCase{peer, func(t, _ *frame.Chain) *frame.Chain { return run(t) }})
	}
	add(`SELECT i, row_number() OVER e "row_number", rank() OVER w "rank", dense_rank() OVER w "dense_rank",
		lag(d, 2) OVER e shift_d, lead(s) OVER e shift_s, last_value(x IGNORE NULLS) OVER (e ROWS 1 PRECEDING)
		rolling_last_x, first_value(n IGNORE NULLS) OVER (e ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
		first_n FROM t WINDOW w AS (PARTITION BY b ORDER BY f DESC, s), e AS (PARTITION BY b ORDER BY f DESC, s, i)
		ORDER BY i`, func(t *frame.Chain) *frame.Chain {
		return t.Window(frame.WindowOptions{By: key("b"), Sort: key("f desc", "s")}, frame.RowNumber(), frame.Rank(),
			frame.DenseRank(), frame.Shift("d", 2), frame.Shift("s", -1), frame.Last("x").Rolling(2), frame.First("n")).
			Drop("k", "n", "s", "x", "f", "b", "m", "d", "z")
	})
	add("FROM t QUALIFY row_number() OVER (PARTITION BY k ORDER BY f DESC, i) <= 3 ORDER BY f DESC, i",
		func(t *frame.Chain) *frame.Chain { return t.Top(3, key("k"), "f desc") })
	add("FROM t ORDER BY s DESC, f, m, i", func(t *frame.Chain) *frame.Chain { return t.Sort("s desc", "f", "m") })
	add("FROM t ORDER BY b, i", func(t *frame.Chain) *frame.Chain { return t.Sort("b") })
	add("FROM t QUALIFY row_number() OVER (PARTITION BY s, f ORDER BY i) = 1 ORDER BY i",
		func(t *frame.Chain) *frame.Chain { return t.Distinct("s", "f") })
	add("SELECT f, count(*) count FROM t GROUP BY f ORDER BY 2 DESC, min(i)",
		func(t *frame.Chain) *frame.Chain { return t.ValueCounts("f") })
	add(`SELECT 'x' "column", quantile_cont(x, 0.25) q1, median(x) median, quantile_cont(x, 0.75) q3 FROM t`,
		func(t *frame.Chain) *frame.Chain {
			return t.Select("x").Describe().Select("column", "q1", "median", "q3")
		})
	add("t.tail(9)", func(t *frame.Chain) *frame.Chain { return t.Tail(9) })
	add("t.slice(8, 60)", func(t *frame.Chain) *frame.Chain { return t.Slice(8, 60) })
	add("t.tail(11).head(4)", func(t *frame.Chain) *frame.Chain { return t.Slice(-11, 4) })
	add(`t.pivot("k", index=["s", "b"], values="f", aggregate_function="mean")`,
		func(t *frame.Chain) *frame.Chain { return t.Pivot(key("s", "b"), "k", frame.Mean("f")) })
	add(`t.pivot("b", index="f", values="i", aggregate_function="len").with_columns(pl.exclude("f").fill_null(0))`,
		func(t *frame.Chain) *frame.Chain { return t.Pivot(key("f"), "b", frame.CountRows()) })
	for _, melted := range [][]string{{"x", "f"}, {"k", "f"}, {"k", "n"}} {
		add(fmt.Sprintf(`t.unpivot(%s, index=["i", "s"]).sort("i", maintain_order=True)`, Must(json.Marshal(melted))),
			func(t *frame.Chain) *frame.Chain {
				return t.Melt(frame.MeltOptions{Keep: key("i", "s"), Columns: melted})
			})
	}
	return all
}

// near is SameTable, but floats may differ in their last digits, and a column without values may have any type.
func near(t *testing.T, got, want *frame.Frame) {
	t.Helper()
	Equal(t, [2]int{got.Len(), len(got.Columns())}, [2]int{want.Len(), len(want.Columns())})
	for at, c := range want.Columns() {
		Equal(t, got.Columns()[at].Name, c.Name)
		ours := Must(got.Values(c.Name))
		for row, theirs := range Must(want.Values(c.Name)) {
			a, isFloat := ours[row].(float64)
			b, ok := theirs.(float64)
			if !value.Same(ours[row], theirs) && !(isFloat && ok && math.Abs(a-b) <= 1e-9*max(math.Abs(b), 1)) {
				t.Fatalf("row %d of %d, %s: got %#v, want %#v", row, want.Len(), c.Name, ours[row], theirs)
			}
		}
	}
}

// Each case runs on frames, and on streams with so little memory that they go to disk, and are split there again.
func TestVerbsAgreeWithDuckDBAndPolars(t *testing.T) {
	Long(t)
	t.Parallel()
	all := append(append(append(aggregateCases(), expressionCases()...), joinCases()...), tableCases()...)
	folders := map[string]int{t.TempDir(): 0, t.TempDir(): 14, t.TempDir(): 110}
	peers := value.MapList(all, func(c verbCase) string { return c.peer })
	Python(t, "testdata/verbs.py", string(Must(json.Marshal(peers))), string(Must(json.Marshal(folders))))
	for folder := range folders {
		load := func(name any) *frame.Frame {
			file := filepath.Join(folder, fmt.Sprint(name, ".parquet"))
			return Must(frame.From(parquet.Open(t.Context(), file, parquet.ReadOptions{})).Frame())
		}
		left, right := load("t"), load("u")
		for i, c := range all {
			t.Run(c.peer, func(t *testing.T) {
				want := load(i)
				got, err := c.run(left.Chain(), right.Chain()).Frame()
				OK(t, err)
				near(t, got, want)
				spilled, err := c.run(frame.Cramped(left, 1500).Chain(), frame.Cramped(right, 1500).Chain()).Frame()
				OK(t, err)
				near(t, spilled, want)
				Equal(t, spilled.Columns(), got.Columns())
			})
		}
	}
}
