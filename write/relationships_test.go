package write_test

import (
	"math/rand/v2"
	"testing"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

const allLinks = "MATCH (a:P@)-[r:K@]->(b) RETURN a.id, b.id, r.w ORDER BY a.id, b.id, r.w"

func addPeople(t *testing.T, g *testgraph.Graph, n int) {
	nodes(t, g, generate("id", n, func(i int) row { return row{i} }), people(g, ""), plain).
		gives(counts{Written: int64(n)})
}

func TestRelationshipModes(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		addPeople(t, g, 4)
		o := relationships(t, g, table("a b w", row{1, 2, 1}, row{1, 2, 2}, row{2, 1, 3}, row{3, 3, 4}, row{1, 9, 5},
			row{nil, 1, 6}), knows(g, ""), tolerant).
			gives(counts{Written: 3, Folded: 1, Rejected: 2})
		Says(t, causes(o), `row 5, column "b"`, "node has id = 9")
		g.Has(t, allLinks, row{1, 2, 2}, row{2, 1, 3}, row{3, 3, 4})
		relationships(t, g, table("a b w", row{0, 1, 1}, row{1, 9, 5}), knows(g, ""), plain).fails("row 2", "id = 9")

		o = relationships(t, g, table("a b rel.w", row{1, 2, 7}, row{1, 3, 8}), knows(g, schema.Update), tolerant).
			gives(counts{Written: 1, Rejected: 1})
		Says(t, causes(o), "unmatched: row 2", "there is no K")
		relationships(t, g, table("a b w", row{2, 1, 3}, row{2, 1, 3}), knows(g, schema.Create), plain).
			gives(counts{Written: 2})
		g.Has(t, allLinks, row{1, 2, 7}, row{2, 1, 3}, row{2, 1, 3}, row{2, 1, 3}, row{3, 3, 4})

		o = relationships(t, g, table("a b", row{2, 1}, row{1, 3}, row{1, 9}), knows(g, schema.Delete), plain).
			gives(counts{Written: 1, Filtered: 2})
		Equal(t, o.RelationshipsDeleted, 3)
		Says(t, o.Warnings, "1 row matched more than one relationship")
		g.Has(t, allLinks, row{1, 2, 7}, row{3, 3, 4})
	})
}

func TestParallelRelationshipsSurviveByKey(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		addPeople(t, g, 3)
		m := knows(g, "")
		m.Key = key("nr")
		m.CreateOnly = []string{"first"}
		// The two pairs of nodes have few rows and many, which are looked up in different ways.
		rows := func(n, w int) *frame.Stream {
			return generate("a b nr w first", n, func(i int) row { return row{0, 1 + min(i/3, 1), i, w, w} })
		}
		relationships(t, g, rows(100, 1), m, plain).gives(counts{Written: 100})
		Equal(t, relationships(t, g, rows(150, 2), m, plain).gives(counts{Written: 150}).RelationshipsCreated, 50)
		g.Has(t, "MATCH (:P@)-[r]->() RETURN count(r), count(DISTINCT r.nr), sum(r.w), sum(r.first)",
			row{150, 150, 300, 200})
		relationships(t, g, table("a b nr first", row{0, 1, "1", 1}), m, plain).fails(`Options.Cast["nr"] = "integer"`)
		m.Mode = schema.Update
		relationships(t, g, rows(160, 3), m, tolerant).gives(counts{Written: 150, Rejected: 10})
		m.Mode = schema.Delete
		relationships(t, g, rows(160, 3), m, plain).gives(counts{Written: 150, Filtered: 10})
		g.Has(t, allLinks)
	})
}

func TestMergedEndpointsAndTypeColumn(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		m := schema.RelationshipMapping{
			TypeColumn: "type", Endpoints: schema.MergeEndpoints,
			Source: schema.Endpoint{Label: g.Name("P@"), Key: key("source.id")},
			Target: schema.Endpoint{
				Label: g.Name("P@"), Key: schema.Key{{Property: "id"}}, Properties: map[string]string{"name": "to"},
			},
		}
		rows := func() *frame.Stream {
			return table("source.id source.name target.id to type w",
				row{1, "Ada", 2, "B", g.Name("K@"), 1}, row{2, "Bo", 3, "Cy", g.Name("L@"), 2},
				row{4, "No", 5, "No", nil, 3})
		}
		for _, created := range []int64{3, 0} {
			Equal(t, relationships(t, g, rows(), m, tolerant).gives(counts{Written: 2, Rejected: 1}).NodesCreated,
				created)
		}
		g.Has(t, allPeople, row{1, "Ada"}, row{2, "Bo"}, row{3, "Cy"})
		g.Has(t, "MATCH (a:P@)-[r]->(b) RETURN a.id, type(r), b.id, properties(r) ORDER BY a.id",
			row{1, g.Name("K@"), 2, map[string]any{"w": 1}}, row{2, g.Name("L@"), 3, map[string]any{"w": 2}})

		m.Endpoints, m.Target.Properties = schema.MatchEndpoints, nil
		Says(t, relationships(t, g, rows(), m, tolerant).Warnings, "not stored", `"source.name"`)
	})
}

func TestAmbiguousEndpoint(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	g.Raw(t, "CREATE (:P@ {id: 1}), (:P@ {id: 2}), (:P@ {id: 2})")
	for _, constraints := range []write.Constraints{write.NoConstraints, write.CreateConstraints} {
		opts := tolerant
		opts.Constraints = constraints
		o := relationships(t, g, table("a b", row{1, 1}, row{1, 2}), knows(g, ""), opts).
			gives(counts{Written: 1, Rejected: 1})
		Says(t, causes(o), "more than one", "id = 2")
	}
}

func TestReplaceSource(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		addPeople(t, g, 4)
		relationships(t, g, table("a b", row{0, 1}, row{0, 2}, row{1, 2}, row{2, 3}), knows(g, ""), plain)
		g.Raw(t, "MATCH (a:P@ {id: 0}) CREATE (a)-[:OTHER@]->(a)")
		m := knows(g, "")
		m.Replace = schema.ReplaceSource
		o := relationships(t, g, table("a b", row{0, 2}, row{0, 3}, row{1, 9}), m, tolerant).
			gives(counts{Written: 2, Rejected: 1})
		Says(t, o.Warnings, "1 source node kept all")
		g.Has(t, allLinks, row{0, 2, nil}, row{0, 3, nil}, row{1, 2, nil}, row{2, 3, nil})
		g.Has(t, "MATCH ()-[r:OTHER@]->() RETURN count(r)", row{1})
	})
}

func TestReplaceTargetKeepsToItsLabelsAndKeys(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		addPeople(t, g, 3)
		m := knows(g, "")
		m.Key = key("w")
		relationships(t, g, table("a b w", row{0, 1, 1}, row{0, 1, 2}, row{2, 1, 1}, row{0, 2, 1}), m, plain)
		g.Raw(t, "MATCH (b:P@ {id: 1}) CREATE (:Q@)-[:K@]->(b)-[:K@]->(:Q@)")
		rows := func() *frame.Stream { return table("a b w", row{0, 1, 2}, row{1, 1, 3}) }
		m.Replace = schema.ReplaceTarget
		Equal(t, relationships(t, g, rows(), m, write.Options{DryRun: true}).Plan.Replaced, 2)
		Equal(t, relationships(t, g, rows(), m, write.Options{BatchSize: 1}).RelationshipsDeleted, 2)
		m.Replace = schema.ReplaceSource
		Equal(t, relationships(t, g, rows(), m, plain).RelationshipsDeleted, 1)
		g.Has(t, "MATCH (a)-[r:K@]->(b) RETURN a.id, b.id, r.w ORDER BY a.id, b.id",
			row{0, 1, 2}, row{1, 1, 3}, row{1, nil, nil}, row{nil, 1, nil})
	})
}

func TestTheGraphIsTheSameWithAnyNumberOfWorkers(t *testing.T) {
	t.Parallel()
	const n = 200
	random := rand.New(rand.NewPCG(1, 2))
	want := map[[2]int64]int64{}
	var rows []row
	for i := range int64(4000) {
		u := random.Float64()
		pair := [2]int64{random.Int64N(n), int64(n * u * u * u)}
		rows = append(rows, row{pair[0], pair[1], i})
		want[pair] = i
	}
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		for _, workers := range []int{1, 8} {
			g.Clear(t)
			m := knows(g, "")
			m.Endpoints = schema.MergeEndpoints
			// The second write finds half of its relationships.
			for _, part := range [][]row{rows[:2000], rows} {
				OK(t, relationships(t, g, table("a b w", part...), m, write.Options{Workers: workers, BatchSize: 100}).
					err)
			}
			stored := g.Raw(t, allLinks)
			got := map[[2]int64]int64{}
			for _, link := range stored {
				got[[2]int64{link[0].(int64), link[1].(int64)}] = link[2].(int64)
			}
			Equal(t, len(stored), len(want))
			Equal(t, got, want)
		}
	})
}
