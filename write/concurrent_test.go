package write_test

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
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
	t.Parallel()
	const n = 300
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		for _, mode := range []schema.Mode{schema.Merge, schema.Create} {
			g.Clear(t)
			addPeople(t, g, n)
			first := map[schema.Mode]string{schema.Merge: "SET n += {}", schema.Create: "CREATE (s)"}[mode]
			meddled := before(t, g, first, func() {
				g.Raw(t, "MATCH (n:P@ {id: 10}) SET n.id = -10 CREATE (:P@ {id: 10})")
				g.Raw(t, "MATCH (n:P@ {id: 110}) REMOVE n:P@ SET n:Other@ CREATE (:P@ {id: 110})")
				g.Raw(t, "MATCH (n:P@ {id: 210}) DELETE n")
			})
			opts := tolerant
			opts.BatchSize = 50
			relationships(t, meddled, ring(n), knows(g, mode), opts).gives(counts{Written: n - 2, Rejected: 2})
			g.Has(t, "MATCH (a)-[r:K@]->(b) RETURN count(r), sum(CASE WHEN a:P@ AND b:P@ AND a.id = r.w "+
				"AND b.id = (r.w + 1) % 300 THEN 1 END)", row{n - 2, n - 2})
		}
	})
}

// It is not parallel, since other tests would hold the ids back or take them.
func TestIDsThatAreReallyReused(t *testing.T) {
	const n = 3000
	g := testgraph.On(t, testgraph.Neo4j5)
	addPeople(t, g, n)
	reused := false
	// Between the look-up and this message the write has no transaction, which would hold the ids back.
	lookedUp := false
	meddled := through(t, g, time.Minute, func(m testgraph.Message) testgraph.Action {
		lookedUp = lookedUp || m.Has("$low")
		if lookedUp && !reused && m.IsBegin() {
			freed := g.Raw(t, "MATCH (n:P@) WHERE n.id >= 1000 WITH n, id(n) AS id DELETE n RETURN collect(id)")[0][0]
			for deadline := time.Now().Add(5 * time.Minute); !reused &&
				time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
				reused = g.Raw(t, "UNWIND range(1, 2000) AS i CREATE (n:Other@ {id: i}) WITH n WHERE id(n) IN $freed "+
					"RETURN count(n) > 0", "freed", freed)[0][0].(bool)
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
	t.Parallel()
	const n = 300
	rows := func() *frame.Stream { return generate("id name", n, func(i int) row { return row{i, "ours"} }) }
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		all := func() {
			g.Has(t, "MATCH (n:P@) RETURN count(n), count(DISTINCT n.id), collect(DISTINCT n.name)",
				row{n, n, row{"ours"}})
		}
		appear := func() { g.Raw(t, "CREATE (:P@ {id: 7, name: 'theirs'})") }
		nodes(t, before(t, g, "CREATE (n", appear), rows(), people(g, ""), plain).gives(counts{Written: n})
		all()
		g.Raw(t, "MATCH (n:P@ {id: 7}) DELETE n")
		nodes(t, before(t, g, "CREATE (n", appear), rows(), people(g, ""), plain).gives(counts{Written: n})
		all()
		nodes(t, before(t, g, "$ids", func() { g.Raw(t, "MATCH (n:P@ {id: 7}) DELETE n") }), rows(), people(g, ""),
			plain).gives(counts{Written: n})
		all()
	})
}

// shapes gives the ends of row i, in tables that are searched in different ways.
var shapes = map[string]func(i int) (a, b int){
	"ring":     func(i int) (int, int) { return i, (i + 1) % 400 },
	"to hub":   func(i int) (int, int) { return i, 0 },
	"from hub": func(i int) (int, int) { return 0, i },
	"dense":    func(i int) (int, int) { return i / 20, i % 20 },
	"parallel": func(int) (int, int) { return 0, 1 },
}

func shaped(ends func(int) (int, int), n int) *frame.Stream {
	return generate("a b nr w", n, func(i int) row {
		a, b := ends(i)
		return row{a, b, i, i}
	})
}

// The other client also deletes one between the same nodes, so that no count or degree gives it away.
func TestARelationshipThatAnotherClientMergesMeanwhile(t *testing.T) {
	t.Parallel()
	const n = 400
	const ends = "MATCH (a:P@ {id: $a}), (b:P@ {id: $b}) "
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		addPeople(t, g, n)
		m := knows(g, "")
		m.Key = key("nr")
		for name, shape := range shapes {
			t.Log(name)
			a, b := shape(n - 1)
			g.Raw(t, "MATCH (:P@)-[r]->() DELETE r")
			g.Raw(t, ends+"CREATE (a)-[:K@ {nr: -1}]->(b)", "a", a, "b", b)
			meddled := before(t, g, "SET n += {}", func() {
				g.Raw(t, ends+"MATCH (a)-[r {nr: -1}]->(b) DELETE r MERGE (a)-[:K@ {nr: $nr, theirs: true}]->(b)",
					"a", a, "b", b, "nr", n-1)
			})
			o := relationships(t, meddled, shaped(shape, n), m, write.Options{BatchSize: 150}).gives(counts{Written: n})
			Equal(t, o.RelationshipsCreated, n-1)
			g.Has(t, "MATCH ()-[r:K@]->() RETURN count(r), count(r.w), count(r.theirs)", row{n, n, 1})
		}
	})
}

func TestAnotherMergeWaitsBetweenTheSearchAndTheCommit(t *testing.T) {
	t.Parallel()
	const theirs = "MATCH (a:P@ {id: 7}), (b:P@ {id: 8}) MERGE (a)-[:K@]->(b)"
	const waits = "SHOW TRANSACTIONS YIELD currentQuery, status " +
		"WHERE currentQuery ENDS WITH ':K@]->(b)' AND status STARTS WITH 'Blocked' RETURN status"
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		addPeople(t, g, 20)
		done := make(chan struct{})
		meddled := before(t, g, "CREATE (s)", func() {
			go func() {
				defer close(done)
				g.Raw(t, theirs)
			}()
			for len(g.Raw(t, waits)) == 0 {
				select {
				case <-done:
					return
				case <-time.After(10 * time.Millisecond):
				}
			}
		})
		relationships(t, meddled, ring(20), knows(g, ""), write.Options{Workers: 2}).gives(counts{Written: 20})
		<-done
		g.Has(t, "MATCH ()-[r:K@]->() RETURN count(r)", row{20})
	})
}

func TestTwoMergesOfEveryShapeAtOnce(t *testing.T) {
	t.Parallel()
	const n = 400
	g := testgraph.On(t, testgraph.Neo4j5)
	addPeople(t, g, n)
	for name, shape := range shapes {
		m := knows(g, "")
		if name == "parallel" {
			m.Key = key("nr")
		}
		var loads sync.WaitGroup
		failures := make([]error, 2)
		for i, batch := range []int{40, 70} {
			loads.Go(func() {
				_, failures[i] = write.Relationships(t.Context(), g.DB, shaped(shape, n),
					m, write.Options{BatchSize: batch})
			})
		}
		loads.Wait()
		OK(t, errors.Join(failures...))
		g.Has(t, "MATCH (:P@)-[r]->() DELETE r RETURN '"+name+"', count(*)", row{name, n})
	}
}
