package write_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

// bothWays has options with which a few rows take the short way, and the usual one.
var bothWays = []write.Options{{}, {Workers: 2}}

func TestAFewRowsTakeOneStatement(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		var runs atomic.Int64
		g = through(t, g, time.Minute, func(m testgraph.Message) testgraph.Action {
			if m.IsRun() {
				runs.Add(1)
			}
			return testgraph.Pass
		})
		for range 2 { // the first makes the constraint, and the second sees it
			nodes(t, g, table("id v", row{1, "a"}), people(g, ""), plain).gives(counts{Written: 1})
		}
		runs.Store(0)
		merged := nodes(t, g, table("id v", row{1, "b"}, row{2, "c"}, row{2, "d"}), people(g, ""), plain)
		Equal(t, merged.gives(counts{Written: 2, Folded: 1}).NodesCreated, 1)
		nodes(t, g, table("id w", row{2, true}), people(g, schema.Update), plain).gives(counts{Written: 1})
		linked := relationships(t, g, table("a b w", row{1, 2, 1}, row{2, 2, 2}), knows(g, ""), plain)
		Equal(t, linked.gives(counts{Written: 2}).RelationshipsCreated, 2)
		relationships(t, g, table("a b w", row{1, 2, 3}), knows(g, schema.Update), plain).gives(counts{Written: 1})
		if g.Server != testgraph.Neo4j4 { // which is asked for the constraints each time
			Equal(t, runs.Load(), 4)
		}
		g.Has(t, "MATCH (a:P@)-[r]->(b) RETURN a.v, r.w, b.v, b.w ORDER BY a.id",
			row{"b", 3, "d", true}, row{"d", 2, "d", true})
	})
}

func TestAFewRowsGetEveryCheck(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		// After this, the connection believes in the constraint.
		trust := func() {
			for range 2 {
				nodes(t, g, table("id", row{1}, row{2}), people(g, ""), plain).gives(counts{Written: 2})
			}
		}
		trust()
		nodes(t, g, table("id", row{"1"}), people(g, ""), plain).fails("stored as integer")
		trust()
		nodes(t, g, table("id v", row{1, 1}, row{9, 1}), people(g, schema.Update), plain).fails("row 2", "no P")
		trust()
		relationships(t, g, table("a b", row{1, 9}), knows(g, ""), plain).fails("row 1", "id = 9")
		g.Has(t, "MATCH (n:P@) RETURN count(n)", row{2})

		g.Raw(t, "MATCH (a:P@ {id: 1}) CREATE (a)-[:K@]->(a), (a)-[:K@]->(a)")
		trust()
		Says(t, relationships(t, g, table("a b", row{1, 1}), knows(g, ""), plain).Warnings, "more than one")

		trust()
		g.Clear(t)
		Equal(t, len(nodes(t, g, table("id", row{1}), people(g, ""), plain).ConstraintsCreated), 1)

		trust()
		g.Clear(t)
		g.Raw(t, "CREATE INDEX FOR (n:P@) ON (n.id)")
		g.Raw(t, "CREATE (:P@ {id: 1}), (:P@ {id: 1})")
		g.Raw(t, "CALL db.awaitIndexes()")
		nodes(t, g, table("id v", row{1, 1}), people(g, ""), plain).fails("more than one")
		g.Has(t, "MATCH (n:P@) RETURN count(n.v)", row{0})
	})
}
