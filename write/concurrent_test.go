package write_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/frame"
	. "github.com/cypherframe/cypherframe/internal/testenv"
	"github.com/cypherframe/cypherframe/internal/testgraph"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/write"
)

// before lets another client act just before the first statement that has the text.
func before(t *testing.T, g *testgraph.Graph, text string, act func()) *testgraph.Graph {
	acted := false
	t.Cleanup(func() { Equal(t, acted, true) })
	return through(t, g, time.Minute, func(m testgraph.Message) testgraph.Action {
		if !acted && m.Has(text) {
			acted = true
			act()
		}
		return testgraph.Pass
	})
}

func ring(n int) *frame.Stream {
	return generate("a b w", n, func(i int) row { return row{i, (i + 1) % n, i} })
}

// The server reuses an id only some seconds after its delete, and only if no
// older transaction is open. To give the looked-up node another label or key leaves the write in the same position.
func TestNoRelationshipLandsOnANodeThatHasTakenTheID(t *testing.T) {
	const n = 300
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		for _, mode := range []schema.Mode{schema.Merge, schema.Create} {
			g.Clear(t)
			addPeople(t, g, n)
			meddled := before(t, g, "CREATE (s)", func() {
				g.Raw(t, "MATCH (n:P@ {id: 10}) SET n.id = -10 CREATE (:P@ {id: 10})")
				g.Raw(t, "MATCH (n:P@ {id: 110}) REMOVE n:P@ SET n:Other@ CREATE (:P@ {id: 110})")
				g.Raw(t, "MATCH (n:P@ {id: 210}) DELETE n")
			})
			opts := tolerant
			opts.BatchSize = 50
			relationships(t, meddled, ring(n), knows(g, mode), opts).gives(counts{Written: n - 2, Rejected: 2})
			g.Has(t, "MATCH (a)-[r:K@]->(b) RETURN count(r), sum(CASE WHEN a:P@ AND b:P@ AND a.id = r.w AND b.id = (r.w + 1) % 300 THEN 1 END)", row{n - 2, n - 2})
		}
	})
}

func TestIDsThatAreReallyReused(t *testing.T) {
	const n = 3000
	g := testgraph.On(t, testgraph.Neo4j5)
	addPeople(t, g, n)
	reused := false
	// Between the look-up and this message the write has no transaction, which would hold the ids back.
	lookedUp := false
	meddled := through(t, g, time.Minute, func(m testgraph.Message) testgraph.Action {
		if lookedUp = lookedUp || m.Has("$low"); lookedUp && !reused && m.IsBegin() {
			freed := g.Raw(t, "MATCH (n:P@) WHERE n.id >= 1000 WITH n, id(n) AS id DELETE n RETURN collect(id)")[0][0]
			for deadline := time.Now().Add(5 * time.Minute); !reused && time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
				reused = g.Raw(t, "UNWIND range(1, 2000) AS i CREATE (n:Other@ {id: i}) WITH n WHERE id(n) IN $freed RETURN count(n) > 0", "freed", freed)[0][0].(bool)
			}
		}
		return testgraph.Pass
	})
	opts := tolerant
	opts.BatchSize, opts.Workers = 1000, 1
	relationships(t, meddled, ring(n), knows(g, ""), opts).gives(counts{Written: 999, Rejected: n - 999})
	Equal(t, reused, true)
	g.Has(t, "MATCH (a)-[r:K@]->(b) RETURN count(r), sum(CASE WHEN a:P@ AND b:P@ THEN 1 END)", row{999, 999})
}

func TestMergeMakesNoDuplicateOfANodeThatAppearsOrGoes(t *testing.T) {
	const n = 300
	rows := func() *frame.Stream { return generate("id name", n, func(i int) row { return row{i, "ours"} }) }
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		all := func() {
			g.Has(t, "MATCH (n:P@) RETURN count(n), count(DISTINCT n.id), collect(DISTINCT n.name)", row{n, n, row{"ours"}})
		}
		appear := func() { g.Raw(t, "CREATE (:P@ {id: 7, name: 'theirs'})") }
		nodes(t, before(t, g, "CREATE (n", appear), rows(), people(g, ""), plain).gives(counts{Written: n})
		all()
		g.Raw(t, "MATCH (n:P@ {id: 7}) DELETE n")
		nodes(t, before(t, g, "CREATE (n", appear), rows(), people(g, ""), plain).gives(counts{Written: n})
		all()
		nodes(t, before(t, g, "$ids", func() { g.Raw(t, "MATCH (n:P@ {id: 7}) DELETE n") }), rows(), people(g, ""), plain).gives(counts{Written: n})
		all()
	})
}

func TestARelationshipThatAnotherClientWritesMeanwhile(t *testing.T) {
	const n, theirs = 400, "MATCH (a:P@ {id: 7}), (b:P@ {id: 8}) MERGE (a)-[:K@]->(b)"
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		addPeople(t, g, n)
		load := func(shared bool, meddling string) (warnings string) {
			meddled := before(t, g, "SET r +=", func() { g.Raw(t, meddling) })
			return strings.Join(relationships(t, meddled, ring(n), knows(g, ""), write.Options{BatchSize: 150, Shared: shared}).gives(counts{Written: n}).Warnings, "")
		}
		count := func(want int) { g.Has(t, "MATCH ()-[r:K@]->() RETURN count(r), count(r.w)", row{want, n}) }

		Says(t, []string{load(false, theirs)}, "another client created 1 relationship", "--shared")
		count(n + 1)
		g.Raw(t, "MATCH (:P@ {id: 7})-[r:K@]->() DELETE r")
		Says(t, []string{load(false, theirs)}, "another client created 1 relationship")
		count(n + 1)
		g.Raw(t, "MATCH (:P@ {id: 7})-[r:K@]->() DELETE r")
		Equal(t, load(true, theirs), "")
		count(n)
		Equal(t, load(false, "MATCH (:P@ {id: 7})-[r:K@]->() DELETE r"), "")
		count(n)
	})
}
