package read_test

import (
	"context"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/read"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestMain(m *testing.M) {
	// A zone with a change of clocks shows any result that depends on the host's.
	time.Local = Must(time.LoadLocation("Europe/Berlin"))
	testgraph.Main(m)
}

func nodes(t *testing.T, g *testgraph.Graph, label string, q read.NodeQuery) *frame.Frame {
	t.Helper()
	q.Labels = g.Labels(strings.Split(label, ":")...)
	f, err := read.Nodes(t.Context(), g.DB, q)
	OK(t, err)
	return f
}

func header(f *frame.Frame) string {
	var columns []string
	for _, c := range f.Columns() {
		columns = append(columns, c.Name+":"+c.Type.String())
	}
	return strings.Join(columns, " ")
}

func values(t *testing.T, f *frame.Frame, name string, want ...any) {
	t.Helper()
	Same(t, Must(f.Values(name)), want)
}

func TestEveryType(t *testing.T) {
	t.Parallel()
	berlin := Must(time.LoadLocation("Europe/Berlin"))
	cases := []struct {
		cypher, arrow string
		want          any
	}{
		{"true", "bool", true},
		{"-9223372036854775807", "int64", -math.MaxInt64},
		{"0.0 / 0.0", "float64", math.NaN()},
		{"''", "utf8", ""},
		{"$bytes", "binary", []byte{0, 255}},
		{"date('1969-12-31')", "date32", schema.Date(-1)},
		{"date('9999-12-31')", "date32", schema.Date(2932896)},
		{"localtime('02:30:00.000001')", "time64[us]", schema.LocalTime(9000e9 + 1000)},
		{"localtime('00:00:00.000000001')", "time64[ns]", schema.LocalTime(1)},
		{"time('02:30-05:30')", "struct<time: time64[us], offset: int32>", schema.Time{Clock: 9000e9, Offset: -19800}},
		{"localdatetime('9999-12-31T23:59:59')", "timestamp[us]", schema.LocalDateTime{Seconds: 253402300799}},
		// Berlin skips it
		{"localdatetime('2024-03-31T02:30')", "timestamp[us]", schema.LocalDateTime{Seconds: 1711852200}},
		{
			"[localdatetime('2024-03-31T02:30')]", "list<element: timestamp[us], nullable>",
			[]any{schema.LocalDateTime{Seconds: 1711852200}},
		},
		{"datetime('1970-01-01T00:00:00.000000001Z')", "timestamp[ns, tz=UTC]", time.Unix(0, 1).UTC()},
		{"datetime('1970-01-01T02:00+02:00')", "timestamp[us, tz=+02:00]", time.Unix(0, 0).In(value.Offset(7200))},
		{
			"datetime('2024-07-01T12:00[Europe/Berlin]')", "timestamp[us, tz=Europe/Berlin]",
			time.Date(2024, 7, 1, 12, 0, 0, 0, berlin),
		},
		{
			"duration('P1Y2DT-0.5S')", "struct<months: int64, days: int64, seconds: int64, nanoseconds: int32>",
			schema.Duration{Months: 12, Days: 2, Seconds: -1, Nanos: 5e8},
		},
		{
			"point({latitude: 1, longitude: 2})", "struct<srid: int32, x: float64, y: float64, z: float64>",
			schema.Point{SRID: 4326, X: 2, Y: 1},
		},
		{
			"point({x: 1, y: 2, z: 3})", "struct<srid: int32, x: float64, y: float64, z: float64>",
			schema.Point{SRID: 9157, X: 1, Y: 2, Z: 3},
		},
		{"['a', '']", "list<element: utf8, nullable>", []string{"a", ""}},
		{"[]", "list<element: null, nullable>", []any{}},
	}
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		for i, c := range cases {
			g.Raw(t, "CREATE (:T@ {i: $i, v: "+c.cypher+"})", "i", i, "bytes", []byte{0, 255})
			for _, columns := range [][]string{nil, {"v"}} {
				f := nodes(t, g, "T@", read.NodeQuery{
					Where: "n.i = $i", Params: map[string]any{"i": i}, Columns: columns,
				})
				values(t, f, "v", c.want)
				Equal(t, f.ArrowSchema().Field(f.ArrowSchema().NumFields()-1).Type.String(), c.arrow)
				Equal(t, f.Warnings(), nil)
			}
		}
	})
}

func TestNodes(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		g.Raw(t, "CREATE (:P@ {name: 'Ada', born: 1815}), (:P@:Q@ {name: 'Bo', born: 1990, `<labels>`: 'own'}), "+
			"(:P@ {name: 'Cy'}), (:Q@ {name: 'no'})")
		f := nodes(t, g, "P@", read.NodeQuery{OrderBy: []string{"name DESC"}})
		Equal(t, header(f), "<elementId>:string <labels>:string[] <<labels>>:string born:integer name:string")
		values(t, f, "born", nil, 1990, 1815)
		values(t, f, "<<labels>>", nil, "own", nil)
		Same(t, f.Row(0).Value("<labels>"), g.Labels("P@"))

		values(t, nodes(t, g, "P@:Q@", read.NodeQuery{}), "name", "Bo")
		values(t, nodes(t, g, "P@", read.NodeQuery{OrderBy: []string{"born"}, Limit: 2}), "name", "Ada", "Bo")
		values(t, nodes(t, g, "P@", read.NodeQuery{Where: "n.born < 1900 OR n.name = 'no' // comment"}), "name", "Ada")
		f = nodes(t, g, "P@", read.NodeQuery{
			Columns: []string{"name", "born", "bron"},
			Cast:    map[string]string{"born": "float"},
			OrderBy: []string{"name"},
		})
		Equal(t, header(f), "name:string born:float bron:null")
		Says(t, f.Warnings(), `"bron" is null in every row`)

		Says(t, nodes(t, g, "P@", read.NodeQuery{OrderBy: []string{g.Name("typo@ descending")}, Limit: 1}).Warnings(),
			"typo")
		Says(t, nodes(t, g, "P@", read.NodeQuery{Where: g.Name("n.typo@ > 1")}).Warnings(), "typo")

		_, err := read.Nodes(t.Context(), nil, read.NodeQuery{})
		Fails(t, err, "needs a database")
		_, err = read.Nodes(t.Context(), g.DB, read.NodeQuery{
			Labels: g.Labels("P@"), Cast: map[string]string{"name": "integer"},
		})
		Fails(t, err, "<elementId>", `column "name"`, "not a valid integer")
		_, err = read.Nodes(t.Context(), g.DB, read.NodeQuery{Labels: g.Labels("P@"), Where: "born > 1"})
		Fails(t, err, "born", "not defined")
	})
}

func TestEmptyResultsKeepTheirColumns(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		f := nodes(t, g, "Nothing@", read.NodeQuery{Cast: map[string]string{"id": "integer"}})
		Equal(t, header(f), "<elementId>:string <labels>:string[] id:integer")
		Says(t, f.Warnings(), "no node has the label")
		f = Must(read.Query(t.Context(), g.DB, read.CypherQuery{Cypher: "UNWIND [] AS a RETURN a, 1 AS b"}))
		Equal(t, header(f), "a:null b:null")
		f = Must(read.Relationships(t.Context(), g.DB, read.RelationshipQuery{Type: g.Name("NONE@")}))
		Equal(t, header(f), "<rel.elementId>:string <rel.type>:string <source.elementId>:string "+
			"<source.labels>:string[] <target.elementId>:string <target.labels>:string[]")
	})
}

func TestRelationships(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		g.Raw(t, "CREATE (a:P@ {name: 'Ada'})-[:R@ {w: 1}]->(m:M@ {title: 'X'}), (a)-[:R@ {w: 2}]->(a), (m)-[:R@ {w: "+
			"3}]->(a), (a)-[:S@]->(m)")
		rels := func(q read.RelationshipQuery) *frame.Frame {
			q.Type = g.Name("R@")
			q.OrderBy = []string{"w"}
			f, err := read.Relationships(t.Context(), g.DB, q)
			OK(t, err)
			return f
		}
		f := rels(read.RelationshipQuery{})
		Equal(t, header(f), "<rel.elementId>:string <rel.type>:string <source.elementId>:string "+
			"<source.labels>:string[] source.name:string source.title:string "+
			"<target.elementId>:string <target.labels>:string[] target.name:string target.title:string rel.w:integer")
		values(t, f, "source.name", "Ada", "Ada", nil)
		values(t, f, "target.name", nil, "Ada", "Ada")
		values(t, rels(read.RelationshipQuery{Source: g.Labels("P@"), Target: g.Labels("M@")}), "rel.w", 1)
		values(t, rels(read.RelationshipQuery{Where: "source = target OR rel.w = 3", Columns: []string{"w"}}),
			"rel.w", 2, 3)
		Equal(t, Must(read.Relationships(t.Context(), g.DB, read.RelationshipQuery{Source: g.Labels("P@")})).Len(), 3)
	})
}

func TestQuery(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		g.Raw(t, "CREATE (:A@ {x: 1})-[:R@ {w: 2.5}]->(:A@ {y: 'b'})")
		query := func(cypher string) (*frame.Frame, error) {
			return read.Query(t.Context(), g.DB,
				read.CypherQuery{Cypher: g.Name(cypher), Params: map[string]any{"day": schema.Date(1)}})
		}
		f, err := query("MATCH p = (a:A@)-[r]->() " +
			"RETURN a, r, p, {k: [[1], []], d: $day} AS m, id(a) >= 0 AS deprecated")
		OK(t, err)
		Equal(t, header(f), "a:map r:map p:map m:map deprecated:boolean")
		Equal(t, f.Warnings(), nil)
		row := f.Row(0).Map()
		Same(t, row["m"], map[string]any{"k": [][]int{{1}, {}}, "d": schema.Date(1)})
		Same(t, row["r"].(map[string]any)["<source.elementId>"], row["a"].(map[string]any)["<elementId>"])
		Same(t, row["p"].(map[string]any)["nodes"].([]any)[1].(map[string]any)["y"], "b")

		if g.Server != testgraph.Neo4j4 { // which tells only under EXPLAIN
			Says(t, Must(query("MATCH (n:Misspelt@) RETURN n")).Warnings(), "Misspelt")
		}
		usesTheLane(t, g.DB)
		_, err = query("CREATE (:A@)")
		Fails(t, err, "the query writes")
		g.Has(t, "MATCH (n:A@) RETURN count(n)", []any{2})
		_, err = query("UNWIND [1, 0] AS n RETURN 1 / n")
		Fails(t, err, "by zero")
	})
}

func TestInferenceSeesEveryValue(t *testing.T) {
	t.Parallel()
	const n = 50_000
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		g.Raw(t, "UNWIND range(1, $n) AS i CREATE (:N@ {i: i, mixed: i, at: datetime('2024-01-01T00:00+01:00')})",
			"n", n)
		g.Raw(t, "MATCH (n:N@ {i: $n - 7}) "+
			"SET n.rare = true, n.mixed = 1.5, n.at = datetime('2024-01-01T00:00:00.000000001Z')", "n", n)
		g.Raw(t, "MATCH (n:N@ {i: $n - 20000}) REMOVE n.at SET n:Also@, n.other = 'in place of at'", "n", n)
		var last graph.Progress
		f := nodes(t, g, "N@", read.NodeQuery{Progress: func(p graph.Progress) { last = p }})
		Equal(t, header(f),
			"<elementId>:string <labels>:string[] at:datetime i:integer mixed:string other:string rare:boolean")
		odd := Must(f.Values("i"))
		Same(t, f.Row(slices.Index(odd, any(int64(n-7)))).Value("rare"), true)
		Equal(t, len(f.Row(slices.Index(odd, any(int64(n-20000)))).Value("<labels>").([]any)), 2)
		Says(t, f.Warnings(), `"mixed"`, "49,999 integer", "1 float", "NodeQuery.Exact")
		Says(t, f.Warnings(), `"at"`, "UTC")
		Equal(t, last, graph.Progress{Step: "reading", Done: n, Total: n})
		eachOnce(t, f, n)
		Equal(t, header(nodes(t, g, "N@", read.NodeQuery{Columns: []string{"mixed"}, Exact: true})),
			"mixed:string <exact.mixed>:string")

		ordered := Must(nodes(t, g, "N@", read.NodeQuery{
			Columns: []string{"i"}, OrderBy: []string{"i desc"}, Workers: 8,
		}).Values("i"))
		Equal(t, len(ordered) == n && slices.IsSortedFunc(ordered, func(a, b any) int {
			return int(b.(int64) - a.(int64))
		}), true)
		Equal(t, nodes(t, g, "N@", read.NodeQuery{Where: "n.i % 500 = 0"}).Len(), n/500)
		if half := nodes(t, g, "N@", read.NodeQuery{Where: "rand() < 0.5", Columns: []string{"i"}}).
			Len(); half < n*4/10 || half > n*6/10 {
			t.Errorf("a condition that holds for half of %d nodes gave %d", n, half)
		}
	})
}

// eachOnce checks that the column i holds 1 to n, beside any negative numbers.
func eachOnce(t *testing.T, f *frame.Frame, n int) {
	t.Helper()
	seen := make([]int, n)
	for _, i := range Must(f.Values("i")) {
		if i.(int64) > 0 {
			seen[i.(int64)-1]++
		}
	}
	Equal(t, [2]int{slices.Min(seen), slices.Max(seen)}, [2]int{1, 1})
}

func TestStreamSpillsAndCleansUp(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	q := read.CypherQuery{
		Cypher: "UNWIND range(1, 5000) AS i " +
			"RETURN i, $text AS text, [] AS none, null AS nothing, CASE i WHEN 5000 THEN 'x' ELSE i END AS late",
		Params: map[string]any{"text": strings.Repeat("x", 10_000)}, WorkDir: t.TempDir(),
	}
	f := Must(Must(read.StreamQuery(t.Context(), g.DB, q)).Collect())
	eachOnce(t, f, 5000)
	Same(t, f.Row(4998).Map(), map[string]any{"i": 4999, "text": q.Params["text"], "none": []any{}, "late": "4999"})
	Equal(t, len(Must(os.ReadDir(q.WorkDir))), 0)

	q.WorkDir += "/missing"
	_, err := read.StreamQuery(t.Context(), g.DB, q)
	Fails(t, err, "Options.WorkDir")
}

func TestDeclaredStreamStartsAtOnceAndStops(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	endless := read.CypherQuery{
		Cypher: "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN b",
		Cast:   map[string]string{"b": "integer"},
	}
	s := Must(read.StreamQuery(t.Context(), g.DB, endless))
	Same(t, Must(s.Next()).Row(0).Value("b"), 1)
	OK(t, s.Close())

	ctx, cancel := context.WithCancel(t.Context())
	endless.Progress = func(graph.Progress) { cancel() }
	_, err := read.Query(ctx, g.DB, endless)
	Equal(t, errors.Is(err, context.Canceled), true)
}

func TestSchema(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		g.Raw(t, "CREATE (:A@ {x: 1, l: [1]})-[:R@ {w: 1.0}]->(:A@ {x: 'a'})")
		got, err := read.Schema(t.Context(), g.DB, read.SchemaQuery{Labels: g.Labels("A@"), Types: g.Labels("R@")})
		OK(t, err)
		Equal(t, got.String(), g.Name(`(:A@)  2 nodes
  l  integer[] on 1
  x  integer on 1, string on 1

[:R@]  1 relationship
  (:A@) → (:A@)  1
  w  float`))
	})
}
