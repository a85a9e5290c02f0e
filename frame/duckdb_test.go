package frame_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

type randomRow struct {
	I int64        `frame:"i"`
	K *int64       `frame:"k"`
	S *string      `frame:"s"`
	X *float64     `frame:"x"`
	B *bool        `frame:"b"`
	D *schema.Date `frame:"d"`
	L *[]int64     `frame:"l"`
}

func sometimes[T any](r *rand.Rand, v T) *T {
	if r.IntN(5) == 0 {
		return nil
	}
	return &v
}

// randomTable has floats whose sums are exact, so that no tolerance is needed.
func randomTable(r *rand.Rand, rows int) *frame.Frame {
	texts := []string{"", "a", "A", "ab", "é", "a long shared start, 1", "a long shared start, 2", "null"}
	all := make([]randomRow, rows)
	for i := range all {
		all[i] = randomRow{
			int64(i), sometimes(r, r.Int64N(9)-3), sometimes(r, texts[r.IntN(len(texts))]),
			sometimes(r, float64(r.IntN(41)-20)/4),
			sometimes(r, r.IntN(2) == 0), sometimes(r, schema.Date(r.IntN(800)-400)),
			sometimes(r, []int64{r.Int64N(4), r.Int64N(4), 7}[:r.IntN(4)]),
		}
	}
	return Must(frame.FromStructs(all))
}

type comparison struct {
	sql string
	run func(t, u *frame.Frame) (*frame.Frame, error)
}

func comparisons() (all []comparison) {
	add := func(sql string, run func(t, u *frame.Frame) (*frame.Frame, error)) {
		all = append(all, comparison{sql, run})
	}
	for source, sql := range map[string]string{
		`k > 1`: "k > 1", `x <= -0.5 || b`: "x <= -0.5 OR b", `not (k == 2 and s != "a")`: "NOT (k = 2 AND s <> 'a')",
		`!b`:       "NOT b",
		`s < "ab"`: "s < 'ab'", `k == nil`: "k IS NULL", `s != null && x > k`: "s IS NOT NULL AND x > k",
		`l == nil or i != nil and b`: "l IS NULL OR b",
		`k in [1, 2]`:                "k IN (1, 2)", `k not in [1, nil]`: "k NOT IN (1, NULL)",
		`7 in l`:             "list_contains(l, 7)",
		`len(l) > 1`:         "len(l) > 1",
		`k + 1 > x or not b`: "k + 1 > x OR NOT b", `s startsWith "a"`: "starts_with(s, 'a')",
		`d >= date("1970-03-01")`: "d >= DATE '1970-03-01'",
		`(k ?? 0) % 2 == 0`:       "coalesce(k, 0) % 2 = 0", `d.Year() == 1969`: "year(d) = 1969",
	} {
		add("SELECT * FROM t WHERE "+sql+" ORDER BY i",
			func(t, _ *frame.Frame) (*frame.Frame, error) { return t.Filter(source) })
		add("SELECT *, "+sql+" AS y FROM t ORDER BY i", func(t, _ *frame.Frame) (*frame.Frame, error) {
			return t.Derive("y", source)
		})
	}
	for source, sql := range map[string]string{
		`k * 2 - i`: "k * 2 - i", `-x + k`: "-x + k", `k / 4`: "k / 4", `upper(s) + "!"`: "upper(s) || '!'",
		`abs(k)`:    "abs(k)",
		`b ? k : 0`: "CASE WHEN b THEN k ELSE 0 END", `s ?? "none"`: "coalesce(s, 'none')",
	} {
		add("SELECT *, "+sql+" AS y FROM t ORDER BY i", func(t, _ *frame.Frame) (*frame.Frame, error) {
			return t.Derive("y", source)
		})
	}
	for sql, by := range map[string][]string{
		"x":              {"x"},
		"s DESC, k":      {"s desc", "k"},
		"b, d DESC":      {"b asc", "d DESC"},
		"k DESC, x DESC": {"k desc", "x desc"},
		"l":              {"l"},
	} {
		add("SELECT * FROM t ORDER BY "+sql+", i",
			func(t, _ *frame.Frame) (*frame.Frame, error) { return t.Sort(by...) })
	}
	for kind, sql := range map[frame.JoinKind]string{frame.InnerJoin: "JOIN", frame.LeftJoin: "LEFT JOIN"} {
		add("SELECT t.*, u.i i_right, u.x x_right, u.b b_right, u.d d_right, u.l l_right FROM t "+sql+
			" u ON t.k = u.k AND t.s = u.s ORDER BY t.i, u.i",
			func(t, u *frame.Frame) (*frame.Frame, error) {
				return t.Join(u, frame.JoinOptions{Kind: kind, On: []string{"k", "s"}})
			})
		add("SELECT t.*, u.i i2 FROM t "+sql+" u ON t.k = u.x ORDER BY t.i, u.i",
			func(t, u *frame.Frame) (*frame.Frame, error) {
				return t.Join(Must(u.Select("i", "x")),
					frame.JoinOptions{Kind: kind, On: []string{"k"}, RightOn: []string{"x"}, Suffix: "2"})
			})
	}
	add("SELECT * FROM t ANTI JOIN u USING (k, b) ORDER BY i", func(t, u *frame.Frame) (*frame.Frame, error) {
		return t.Join(u, frame.JoinOptions{Kind: frame.AntiJoin, On: []string{"k", "b"}})
	})
	const aggregates = `count(*) count, count(x) count_x, sum(k)::BIGINT sum_k, sum(x) total, avg(x) mean_x,
		min(s) min_s, max(d) max_d, max(x) max_x,
		coalesce(list(s ORDER BY i) FILTER (s IS NOT NULL), []) collect_s FROM t`
	for sql, key := range map[string][]string{
		"k, " + aggregates + " GROUP BY k ORDER BY min(i)":             {"k"},
		"s, b, l, " + aggregates + " GROUP BY s, b, l ORDER BY min(i)": {"s", "b", "l"},
		aggregates: nil,
	} {
		add("SELECT "+sql, func(t, _ *frame.Frame) (*frame.Frame, error) {
			return t.Group(key, frame.CountRows(), frame.Count("x"), frame.Sum("k"), frame.Sum("x").As("total"),
				frame.Mean("x"),
				frame.Min("s"), frame.Max("d"), frame.Max("x"), frame.Collect("s"))
		})
	}
	add("SELECT * FROM t QUALIFY row_number() OVER (PARTITION BY s, x ORDER BY i) = 1 ORDER BY i",
		func(t, _ *frame.Frame) (*frame.Frame, error) { return t.Distinct("s", "x") })
	add("SELECT * REPLACE (coalesce(x, 0) AS x, coalesce(d, DATE '2000-01-01') AS d) FROM t ORDER BY i",
		func(t, _ *frame.Frame) (*frame.Frame, error) {
			return t.FillNull(map[string]any{"x": 0, "d": "2000-01-01"})
		})
	add("SELECT * REPLACE (k::DOUBLE AS k, d::VARCHAR AS d) FROM t ORDER BY i",
		func(t, _ *frame.Frame) (*frame.Frame, error) {
			return t.Cast(map[string]string{"k": "float", "d": "string"})
		})
	add("SELECT t.* REPLACE (l[n] AS l) FROM t, range(1, 4) r(n) WHERE n <= greatest(len(l), 1) ORDER BY i, n",
		func(t, _ *frame.Frame) (*frame.Frame, error) { return t.Explode("l") })
	add("SELECT * EXCLUDE part FROM (SELECT i, k, s, 0 part FROM t UNION ALL BY NAME SELECT x k, d, i, 1 part "+
		"FROM u) ORDER BY part, i", func(t, u *frame.Frame) (*frame.Frame, error) {
		return Must(t.Select("i", "k", "s")).
			Concat(Must(Must(u.Select("x", "d", "i")).Rename(map[string]string{"x": "k"})))
	})
	return all
}

func TestOperationsAgreeWithDuckDB(t *testing.T) {
	t.Parallel()
	load := func(folder, name string) *frame.Frame {
		return Must(
			Must(parquet.Open(t.Context(), filepath.Join(folder, name+".parquet"), parquet.ReadOptions{})).Collect())
	}
	all := comparisons()
	statements := []string{}
	folders := []string{}
	for _, c := range all {
		statements = append(statements, c.sql)
	}
	for seed, rows := range []int{0, 12, 70, 900} {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		folder := t.TempDir()
		for name, f := range map[string]*frame.Frame{"t": randomTable(r, rows), "u": randomTable(r, 30)} {
			OK(t, parquet.Write(t.Context(), filepath.Join(folder, name+".parquet"), f.Stream(),
				parquet.WriteOptions{RowGroupRows: 20 + rows/4}))
		}
		folders = append(folders, folder)
	}
	Python(t, append([]string{"testdata/duck.py", string(Must(json.Marshal(statements)))}, folders...)...)
	for i, c := range all {
		t.Run(c.sql, func(t *testing.T) {
			for _, folder := range folders {
				got, err := c.run(load(folder, "t"), load(folder, "u"))
				OK(t, err)
				if want := load(folder, fmt.Sprint(i)); want.Len() > 0 {
					SameTable(t, got, want)
				} else { // without a value, some results have no type
					Equal(t, [2]int{got.Len(), len(got.Columns())}, [2]int{0, len(want.Columns())})
				}
			}
		})
	}
}
