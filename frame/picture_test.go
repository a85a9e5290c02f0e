package frame_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/read"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestDrawGraphDrawsWhatAQueryReturns(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	g.Claim(t, "DrawnPerson", "DrawnFilm")
	// The two ids differ in type, so a column that has both is JSON.
	OK(t, g.DB.Exec(t.Context(), `CREATE (:DrawnPerson {first_name: 'Ada', last_name: 'Lee', title: 'Dr', id: 1})
		-[:DRAWN_IN {role: 'lead'}]->(:DrawnFilm {Title: 'Tides', id: 'f', year: 1998})`, nil))
	query := func(returned string) *frame.Frame {
		return Must(read.Query(t.Context(), g.DB, read.CypherQuery{Cypher: `MATCH p = (b:DrawnFilm)<-[r]-(a)
			UNWIND [1, 2] AS twice RETURN ` + returned}))
	}
	frames := []*frame.Frame{Must(read.Relationships(t.Context(), g.DB, read.RelationshipQuery{Type: "DRAWN_IN"}))}
	for _, returned := range []string{
		"p", "a, r, b", "r, b, a", "*", "collect(p)", "[a, r, b]", "nodes(p), relationships(p), null",
		"{who: a, what: [{r: r, b: b}]}", "CASE twice WHEN 1 THEN p ELSE 5 END",
	} {
		frames = append(frames, query(returned))
	}
	for _, f := range frames {
		p := Must(f.DrawGraph())
		Equal(t, arrowsIn(t, p), []string{"Ada Lee --> Tides"})
		Equal(t, p.String(), "(Ada Lee)-[DRAWN_IN]->(Tides)\n2 nodes, 1 relationship")
		_, nodes, _ := shapesOf(t, p)
		Equal(t, nodes[0].Box.Fill != nodes[1].Box.Fill, true)
		Says(t, texts(t, p.SVG()), ":DrawnFilm")
		Equal(t, arrowsIn(t, Must(f.DrawGraph(frame.GraphOptions{Label: "role", Caption: "year"}))),
			[]string{"Ada Lee -lead-> 1998"})
	}
	for returned, want := range map[string]string{
		"a, b":                           "(Ada Lee)\n(Tides)\n2 nodes",
		"r":                              "()-[DRAWN_IN]->()\n2 nodes, 1 relationship\nan empty box",
		"a.first_name, type(r), b.Title": "(Ada)-[DRAWN_IN ×2]->(Tides)",
		"p LIMIT 0":                      "0 nodes",
		"[]":                             "0 nodes",
		"null":                           "0 nodes",
	} {
		Says(t, []string{Must(query(returned).DrawGraph()).String()}, want)
	}
	films := Must(read.Nodes(t.Context(), g.DB, read.NodeQuery{Labels: []string{"DrawnFilm"}}))
	Says(t, []string{Must(films.DrawGraph()).String()}, "(Tides)\n1 node")
	Fails(t, failure(query("b.Title, count(*)").DrawGraph()), "Source and the Target")
	Fails(t, failure(query("p").DrawGraph(frame.GraphOptions{Label: "rol"})), `"rol"`)
	Fails(t, failure(query("p").DrawGraph(frame.GraphOptions{Caption: "nam"})), `"nam"`)
}

func TestDrawGraphCountsWhatItLeavesOut(t *testing.T) {
	var rows [][]any
	for i := range 1000 {
		rows = append(rows, []any{i, -i - 1})
	}
	p := Must(Must(frame.FromRows([]string{"to", "from"}, rows)).DrawGraph())
	Says(t, []string{p.String()}, "(-1)-->(0)", "300 nodes, 150 relationships",
		"not shown: 1,700 more nodes and 850 more relationships")
	Says(t, []string{Must(Must(frame.FromRows([]string{"rel.a", "source.id", "rel.b", "target.id"},
		[][]any{{1, 2, 3, 4}})).DrawGraph()).String()}, "(2)-->(4)")
	for i := range rows {
		rows[i] = []any{1, 2, i}
	}
	p = Must(Must(frame.FromRows([]string{"from", "to", "type"}, rows)).DrawGraph())
	Says(t, []string{p.String()}, "(1)-[×600]->(2)", "too many arrows to name")
}

// bins gives each line of a histogram's text without its bar.
func bins(p frame.Picture, err error) []string {
	lines := strings.Split(Must(p, err).String(), "\n")[1:]
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(strings.ReplaceAll(line, "█", "")), " ")
	}
	return lines
}

func TestBinsOfHistograms(t *testing.T) {
	Equal(t, bins(of("v", 0.0, 0.3, 0.29, 0.9).DrawHistogram("v", frame.ChartOptions{Bins: 3})),
		[]string{"0 to 0.3 2", "0.3 to 0.6 1", "0.6 to 0.9 1"})
	Equal(t, bins(of("v", 1, 10, 99, 1000, 0).DrawHistogram("v", frame.ChartOptions{Bins: 3, LogX: true})),
		[]string{"1 to 10 1", "10 to 100 2", "100 to 1,000 1", "not shown: 1 row with no finite number above zero"})
	Equal(t, bins(of("v", 1, 4, 10).DrawHistogram("v", frame.ChartOptions{LogX: true})),
		[]string{"1 to 2 1", "2 to 4 0", "4 to 8 1", "8 to 16 1"})
	Equal(t, bins(of("v", 2, 4, 4).DrawHistogram("v")), []string{"2 1", "3 0", "4 2"})

	day := func(text string) any { return schema.DateOf(Must(time.Parse(time.DateOnly, text))) }
	Equal(t, bins(of("v", day("2024-02-28"), day("2024-03-01")).DrawHistogram("v")),
		[]string{"from 2024-02-28 1", "from 2024-02-29 0", "from 2024-03-01 1"})
	Equal(t, bins(of("v", day("1969-01-31"), day("1969-02-01"), day("1971-01-01")).DrawHistogram("v"))[:3],
		[]string{"from 1969-01 1", "from 1969-02 1", "from 1969-03 0"})
	Equal(t, bins(of("v", day("2024-01-07"), day("2024-01-08"), day("2024-09-01")).DrawHistogram("v"))[:2],
		[]string{"from 2024-01-01 1", "from 2024-01-08 1"})
	early := time.Date(2024, 3, 1, 0, 30, 0, 0, Must(time.LoadLocation("Asia/Tokyo")))
	Equal(t, bins(of("v", early, early.AddDate(0, 0, 50)).DrawHistogram("v"))[0], "from 2024-03-01 1")
}

func TestDotsStandWhereTheirNumbersSay(t *testing.T) {
	f := Must(frame.FromColumns([]string{"x", "y"}, []int{1, 10, 100}, []int{1, 2, 5}))
	// Each gives how far the middle dot lies from the first towards the last.
	middle := func(opts frame.ChartOptions) (fractions []float64) {
		svg := Must(f.DrawScatter("x", "y", opts)).SVG()
		dots := regexp.MustCompile(`cx="(.*?)" cy="(.*?)"`).FindAllStringSubmatch(svg, -1)
		for axis := 1; axis <= 2; axis++ {
			at := func(dot int) float64 { return Must(strconv.ParseFloat(dots[dot][axis], 64)) }
			fractions = append(fractions, math.Round((at(1)-at(0))/(at(2)-at(0))*100))
		}
		return fractions
	}
	Equal(t, middle(frame.ChartOptions{}), []float64{9, 25})
	Equal(t, middle(frame.ChartOptions{LogX: true, LogY: true}), []float64{50, 43})
}

func TestALineIsSortedAndHasGaps(t *testing.T) {
	f := Must(frame.FromRows([]string{"x", "y", "k"},
		[][]any{{5, 1, "a"}, {1, 2, "a"}, {3, nil, "a"}, {2, 3, "a"}, {4, 4, "a"}, {1, 1, "b"}}))
	svg := Must(f.DrawLine("x", "y", frame.ChartOptions{By: "k", Title: "Tides"})).SVG()
	paths := regexp.MustCompile(` d="(.*?)"`).FindAllStringSubmatch(svg, -1)
	Equal(t, []int{len(paths), strings.Count(paths[0][1], "M")}, []int{2, 2})
	var xs []float64
	for _, m := range regexp.MustCompile(`L(.*?),`).FindAllStringSubmatch(paths[0][1], -1) {
		xs = append(xs, Must(strconv.ParseFloat(m[1], 64)))
	}
	Equal(t, len(xs) == 4 && slices.IsSorted(xs), true)
	Says(t, texts(t, svg), "Tides", "not shown: 1 row")
}

func TestChartsOfManyRowsAreBounded(t *testing.T) {
	xs, ys := make([]int, 200_000), make([]float64, 200_000)
	for i := range xs {
		xs[i], ys[i] = i, math.Sin(float64(i)*1.7)
	}
	f := Must(frame.FromColumns([]string{"x", "y"}, xs, ys))
	Equal(t, len(Must(f.DrawLine("x", "y"))) < 50_000, true)
	Equal(t, len(Must(f.DrawScatter("x", "y"))) < 2_000_000, true)
}

func TestEveryChartOfAwkwardValues(t *testing.T) {
	far := func(year int) any { return schema.DateOf(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)) }
	now := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, cells := range [][]any{
		{}, {nil}, {0.0}, {1}, {5.0, 5.0}, {-math.MaxFloat64, math.MaxFloat64}, {math.MaxFloat64}, {5e-324, 1e-323},
		{5e-324, math.MaxFloat64}, {1e18, 1e18 + 128}, {math.MinInt64, math.MaxInt64}, {-3.0, math.NaN(), math.Inf(1)},
		{0.001, 0.002}, {far(2000)}, {far(-5_000_000), far(5_000_000)}, {now}, {now, now.Add(time.Microsecond)},
		{now, now.Add(3 * time.Second)},
	} {
		f := of("v", cells...)
		for _, opts := range []frame.ChartOptions{{}, {LogX: true, LogY: true}} {
			if kind := f.Columns()[0].Type.Kind; opts.LogX && (kind == schema.KindDate || kind == schema.KindDateTime) {
				Fails(t, failure(f.DrawLine("v", "v", opts)), "no logarithm")
				continue
			}
			t.Log(cells, opts)
			pictures := []frame.Picture{
				Must(f.DrawScatter("v", "v", opts)), Must(f.DrawLine("v", "v", opts)),
				Must(f.DrawHistogram("v", opts)), Must(f.DrawBars("v", "", opts)),
			}
			opts.Bins = 7
			for _, p := range append(pictures, Must(f.DrawHistogram("v", opts))) {
				Says(t, texts(t, p.SVG()), " by v")
				Equal(t, strings.Contains(p.SVG(), `width="-`), false)
			}
		}
	}
	Fails(t, failure(of("v", 1).DrawHistogram("v", frame.ChartOptions{Bins: 501})), "1 to 500")
	Fails(t, failure(of("v", 1).DrawLine("v", "v", frame.ChartOptions{Bins: 5})), "only a histogram")
	Fails(t, failure(of("v", 1).DrawLine("v", "v", frame.ChartOptions{By: "w"})), `"w"`)
	Fails(t, failure((*frame.Frame)(nil).DrawScatter("v", "v")), "nil")
}

func TestTitlesLegendsAndStreamsStayText(t *testing.T) {
	const sly = hostile + "</desc>"
	f := Must(frame.FromRows([]string{sly, "k"}, [][]any{{1, sly}, {2, "b"}}))
	opts := frame.ChartOptions{Title: sly, By: "k"}
	for _, p := range []frame.Picture{
		Must(f.DrawScatter(sly, sly, opts)), Must(f.DrawLine(sly, sly, opts)),
		Must(f.DrawGraph(frame.GraphOptions{Title: sly, Source: "k", Target: "k", Label: "k"})),
	} {
		Says(t, texts(t, p.SVG()), `<script>"&'`)
		Says(t, []string{p.String()}, `<script>"&'`, "</desc>")
		Equal(t, strings.ContainsAny(p.String(), "\x00\x1b"), false)
	}
	Says(t, texts(t, f.Stream().HTML()), `<script>"&'`)
	Equal(t, strings.ContainsAny(f.Stream().String(), "\x00\x1b"), false)
}

func TestRowsAndDigitsOfATable(t *testing.T) {
	view := of("v", 1234.5678, 2.0, 0.00004, math.NaN(), nil).Show(frame.TextOptions{Digits: 2})
	want := []string{"1234.57", "2.00", "4.00e-05", "NaN", "null"}
	Equal(t, strings.Fields(view.String())[3:8], want)
	Equal(t, strings.Fields(strings.Join(texts(t, view.HTML()), " "))[2:7], want)
	lists := of("v", []any{1.0 / 3})
	Says(t, []string{lists.Text(frame.TextOptions{Digits: 1})}, "[0.3]")
	Says(t, []string{lists.String()}, "0.33333")
	long := of("v", slices.Repeat([]any{7}, 500)...)
	for rows, shown := range map[int]int{0: 20, 3: 3, 400: 400, -1: 500} {
		Equal(t, strings.Count(long.Show(frame.TextOptions{Rows: rows}).HTML(), ">7<"), shown)
	}
}

func TestAStreamShowsItsColumnsAndKeepsItsRows(t *testing.T) {
	s := of("v", 1, 2).Stream()
	Equal(t, fmt.Sprint(s), "column  type\nv       integer\na stream of 1 column and 2 rows")
	Says(t, texts(t, s.HTML()), "integer")
	Equal(t, Must(s.Collect()).Len(), 2)
	Says(t, []string{s.String()}, "only once")
}

func TestEachResultHasAPlainTextForm(t *testing.T) {
	f := of("v", 1)
	for _, result := range []interface {
		fmt.Stringer
		SimpleRender() map[string]any
	}{
		f, f.Stream(), f.Show(frame.TextOptions{}), Must(f.DrawHistogram("v")), &graph.Report{}, &graph.Schema{},
		&pipeline.Report{}, &pipeline.Comparison{}, (*frame.Frame)(nil), (*frame.Stream)(nil),
	} {
		forms := result.SimpleRender()
		Equal(t, forms["text/plain"], any(result.String()))
		Equal(t, len(forms), 2)
	}
}

func TestAChainCarriesItsErrorToThePicture(t *testing.T) {
	broken := of("v", 1).Chain().Sort("w").Head(1)
	Fails(t, failure(broken.DrawHistogram("v")), "step 1 (Sort)")
	Says(t, []string{broken.Show(frame.TextOptions{}).HTML()}, "step 1 (Sort)")
	Says(t, []string{fmt.Sprint(broken.SimpleRender()["text/plain"])}, "step 1 (Sort)")
	Equal(t, Must(of("v", 1, 2).Chain().DrawLine("v", "v")), Must(of("v", 1, 2).DrawLine("v", "v")))
}
