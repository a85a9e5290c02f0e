package read_test

import (
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/read"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// byDriver gives the same database without the lane.
func byDriver(t *testing.T, db *bolt.DB) *bolt.DB {
	return Must(bolt.FromDriver(t.Context(), db.Driver(), db.Database()))
}

func query(t *testing.T, db *bolt.DB, cypher string) (*frame.Frame, error) {
	return read.Query(t.Context(), db, read.CypherQuery{Cypher: cypher, Exact: true})
}

// skippedInBerlin shows whether a read has used the lane: the driver cannot give it.
const skippedInBerlin = "RETURN localdatetime('2024-03-31T02:30') AS t"

func usesTheLane(t *testing.T, db *bolt.DB) {
	t.Helper()
	values(t, Must(query(t, db, skippedInBerlin)), "t", schema.LocalDateTime{Seconds: 1711852200})
}

func TestTheLaneAndTheDriverGiveEqualTables(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		ctx, driver := t.Context(), byDriver(t, g.DB)
		rapid.Check(t, func(r *rapid.T) {
			n := rapid.IntRange(1, 5).Draw(r, "nodes")
			a, b, c := Column(r, n), Column(r, n), Column(r, n)
			var stored []any
			for i := range n {
				own := map[string]any{"i": int64(i), "a": a[i], "<labels>": b[i]}
				to := rapid.Int64Range(0, int64(n-1)).Draw(r, "to")
				stored = append(stored, []any{own, map[string]any{"i": int64(i), "c": c[i]}, to})
			}
			g.Raw(r, "MATCH (n:N@) DETACH DELETE n")
			g.Raw(r, "UNWIND $rows AS row CREATE (n:N@) SET n = row[0] WITH collect(n) AS all UNWIND $rows AS row "+
				"WITH row, all[row[0].i] AS a, all[row[2]] AS b CREATE (a)-[r:R@]->(b) SET r = row[1]",
				"rows", neo.ToDriver(stored))
			// With a limit they come in one statement, and without one in packs.
			limit := rapid.SampledFrom([]int64{0, 10}).Draw(r, "limit")
			order := []string{"i"}
			for _, table := range []func(*bolt.DB) (*frame.Frame, error){
				func(db *bolt.DB) (*frame.Frame, error) {
					return read.Nodes(ctx, db,
						read.NodeQuery{Labels: g.Labels("N@"), OrderBy: order, Limit: limit, Exact: true})
				},
				func(db *bolt.DB) (*frame.Frame, error) {
					return read.Relationships(ctx, db,
						read.RelationshipQuery{Type: g.Name("R@"), OrderBy: order, Limit: limit, Exact: true})
				},
				func(db *bolt.DB) (*frame.Frame, error) {
					return query(t, db, g.Name("MATCH (n:N@)-[r]->() OPTIONAL MATCH p = (n)-[*2]-() "+
						"RETURN n, r, p, n.a, {k: [r.c, n]} AS m ORDER BY n.i, [x IN relationships(p) | x.i], "+
						"[x IN nodes(p) | x.i]"))
				},
			} {
				got, err := table(g.DB)
				OK(r, err)
				want, err := table(driver)
				if err != nil && got.ArrowSchema().HasField("p") { // a query cannot be asked again in another form
					Fails(r, err, "change of clocks")
					continue
				}
				OK(r, err)
				SameTable(r, got, want)
				Equal(r, got.Warnings(), want.Warnings())
			}
		})
	})
}

func TestAPathHasItsNodesInOrder(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		g.Raw(t, "CREATE (a:N@ {i: 1})-[:R@]->(b:N@ {i: 2}), (a)-[:S@]->(b), (a)-[:T@]->(a)")
		for _, db := range []*bolt.DB{g.DB, byDriver(t, g.DB)} {
			f := Must(query(t, db, g.Name("MATCH p = (:N@)-[:R@]->()<-[:S@]-()-[:T@]->() "+
				"RETURN p, {nodes: nodes(p), relationships: relationships(p)} AS want")))
			Same(t, f.Row(0).Value("p"), f.Row(0).Value("want"))
		}
	})
}

func TestTheLaneIsUsedWithTLSAndOnACluster(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	for _, scheme := range []string{"bolt", "neo4j", "bolt+ssc", "neo4j+s"} {
		address := Must(url.Parse(g.URL))
		address.Scheme = scheme
		config := bolt.Config{URL: address.String()}
		if scheme == "neo4j+s" {
			config.CAFile = Services(t, "path", g.Server) + "/certificates/ca.crt"
		}
		db := Must(bolt.Open(t.Context(), config))
		usesTheLane(t, db)
		OK(t, db.Close())
	}
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		usesTheLane(t, openHosted(t, g.Hosted(t, testgraph.Faults{}), bolt.Config{}))
	})
	_, err := query(t, byDriver(t, g.DB), skippedInBerlin)
	Fails(t, err, "change of clocks", "TZ=UTC")
}

func TestTheLaneHasTheDriversBookmarksAndTimeout(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	var begin atomic.Value
	db := g.Through(t, testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
		if m.IsBegin() {
			begin.Store(string(m))
		}
		return testgraph.Pass
	}}, bolt.Config{})
	usesTheLane(t, db)
	OK(t, db.Exec(t.Context(), g.Name("CREATE (:N@)"), nil))
	bookmarks := Must(db.Driver().ExecuteQueryBookmarkManager().GetBookmarks(t.Context()))
	usesTheLane(t, db)
	Says(t, []string{begin.Load().(string)}, bookmarks[0], "cypherframetest", "\x83app\x8bcypherframe")

	db = g.Through(t, testgraph.Faults{}, bolt.Config{TransactionTimeout: 300 * time.Millisecond})
	_, err := query(t, db, "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN sum(b)")
	Fails(t, err, "TransactionTimedOut")
}

func TestAFewRowsTakeOneStatement(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	g.Raw(t, "UNWIND range(1, 2001) AS i CREATE (n:N@ {i: i}) WITH n WHERE n.i <= 2000 SET n:Few@")
	var runs atomic.Int64
	db := g.Through(t, testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
		if m.IsRun() {
			runs.Add(1)
		}
		return testgraph.Pass
	}}, bolt.Config{})
	runs.Store(0)
	eachOnce(t, Must(read.Nodes(t.Context(), db, read.NodeQuery{Labels: g.Labels("Few@")})), 2000)
	Equal(t, runs.Load(), 1)
	eachOnce(t, Must(read.Nodes(t.Context(), db, read.NodeQuery{Labels: g.Labels("N@")})), 2001)
}

func TestHugeValuesAreSentOnceAndOutlastACutInTheirMiddle(t *testing.T) {
	t.Parallel()
	const n, huge = 6000, 40
	g := testgraph.On(t, testgraph.Neo4j5)
	g.Raw(t, "UNWIND range(1, $n) AS i "+
		// The server's sample finds the run. Whatever the ids, it passes over the ten even or the ten odd rows.
		"CREATE (:N@ {i: i, text: CASE WHEN 5000 <= i < 5020 OR i IN range(3002, 3020, 2) + range(3601, 3619, 2) "+
		"THEN $text END})",
		"n", n, "text", strings.Repeat("x", 1<<20))
	for _, cuts := range []int{0, 1} {
		var sent atomic.Int64
		db := g.Through(t, testgraph.Faults{Answer: func(m testgraph.Message) testgraph.Action {
			if len(m) > 5<<20 && cuts > 0 {
				cuts--
				return testgraph.Halve
			}
			sent.Add(int64(len(m)))
			return testgraph.Pass
		}}, bolt.Config{})
		f := Must(read.Nodes(t.Context(), db, read.NodeQuery{Labels: g.Labels("N@"), OrderBy: []string{"i"}}))
		eachOnce(t, f, n)
		Equal(t, cuts, 0)
		Equal(t, sent.Load()>>20 <= huge, true)
	}
}

func TestVectorsAreListsOfTheirOwnWidth(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j2026)
	for _, itemType := range []string{"int8", "int16", "int32", "int64", "float32", "float64"} {
		f := Must(query(t, g.DB, fmt.Sprintf("CYPHER 25 UNWIND [[1, -2], null, [3]] AS v "+
			"RETURN vector(v, size(v), %s) AS v", itemType)))
		Equal(t, f.ArrowSchema().Field(0).Type.String(), "list<element: "+itemType+", nullable>")
		Equal(t, f.Columns()[0].Type.Vector, itemType)
		want := Must(value.Cast("[1, -2]", f.Columns()[0].Type))
		Same(t, Must(f.Values("v"))[:2], []any{want, nil})
	}

	mixed := "CYPHER 25 UNWIND [vector([1], 1, INT8), [0.5]] AS v RETURN v"
	f := Must(query(t, g.DB, mixed))
	values(t, f, "v", "vector([1], 1, INT8)", "[0.5]")
	Says(t, f.Warnings(), "1 list, 1 vector")
	f = Must(read.Query(t.Context(), g.DB, read.CypherQuery{Cypher: mixed, Cast: map[string]string{"v": "float32[]"}}))
	values(t, f, "v", []float64{1}, []float64{0.5})

	_, err := query(t, byDriver(t, g.DB), mixed)
	Fails(t, err, `column "v"`, "VECTOR", "toFloatList")
}
