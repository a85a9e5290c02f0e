package read_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/read"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func openHosted(t *testing.T, h *testgraph.Hosted, c bolt.Config) *bolt.DB {
	c.URL = h.URL
	db := Must(bolt.Open(t.Context(), c))
	t.Cleanup(func() { OK(t, db.Close()) })
	return db
}

func TestPiecesAreEvenAndCostOneListingWhateverTheIDs(t *testing.T) {
	t.Parallel()
	const n, pieceRows = 1000, 100
	for _, server := range []string{testgraph.Neo4j5, testgraph.Neo4j2026} {
		g := testgraph.On(t, server)
		g.Raw(t, "CREATE (hub:N@) WITH hub UNWIND range(1, $n) AS i CREATE (hub)-[:K@ {i: i}]->(:N@)", "n", n)
		var scans atomic.Int64
		db := openHosted(t, g.Hosted(t, testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
			if m.Has(g.Name("[rel:`K@`]")) {
				scans.Add(1)
			}
			return testgraph.Pass
		}}), bolt.Config{})
		Equal(t, Must(read.Relationships(t.Context(), db, read.RelationshipQuery{Type: g.Name("K@")})).Len(), n)

		table := graph.Table{Relationships: g.Name("K@"), Bare: true}
		cutter := read.Source(db, read.SourceOptions{PieceRows: pieceRows})
		reader := read.Source(db, read.SourceOptions{})
		defer func() { _, _ = cutter.Close(), reader.Close() }()
		pieces := Must(cutter.Pieces(t.Context(), table))
		Equal(t, len(pieces), n/pieceRows)
		scans.Store(0)
		seen := map[int64]bool{}
		for _, piece := range pieces {
			ids := Must(Must(Must(reader.Read(t.Context(), table, piece)).Collect()).Values("<rel.id>"))
			Equal(t, len(ids), pieceRows)
			for _, id := range ids {
				seen[id.(int64)] = true
				Equal(t, id.(int64) >= 1<<60, true)
			}
		}
		Equal(t, len(seen), n)
		Equal(t, scans.Load(), 2) // to count them, and to list them
	}
}

func TestReadsOutlastASilentRouter(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	g.Raw(t, "CREATE (:N@ {i: 1})")
	h := g.Hosted(t, testgraph.Faults{})
	h.RouteSeconds.Store(1)
	db := openHosted(t, h, bolt.Config{ConnectTimeout: time.Second, RetryTime: 20 * time.Second})
	h.SilentRouter.Store(true)
	time.Sleep(time.Second) // until the table has expired
	var readers sync.WaitGroup
	errs := make([]error, 4)
	for i := range errs {
		readers.Go(func() { _, errs[i] = read.Nodes(t.Context(), db, read.NodeQuery{Labels: g.Labels("N@")}) })
	}
	readers.Wait()
	Equal(t, errs, make([]error, 4))
	Equal(t, h.Unanswered.Load() > 0, true)
}

// It runs alone, since it takes the memory that other tests need.
func TestAQueryThatCannotFitIsTriedOnce(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	testgraph.Alone(t)
	runs := 0
	db := g.Through(t, testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
		if m.Has("collect(") {
			runs++
		}
		return testgraph.Pass
	}}, bolt.Config{})
	// The server counts the one text anew each time, so its pool runs out, which it calls transient, but not its heap.
	const cypher = "WITH reduce(s = 'x', i IN range(1, 20) | s + s) AS s UNWIND range(1, 100000) AS i " +
		"WITH collect(s) AS texts RETURN size(texts)"
	_, err := read.Query(t.Context(), db, read.CypherQuery{Cypher: cypher})
	Fails(t, err, "too little memory", "MemoryPoolOutOfMemoryError")
	Equal(t, runs, 1)
}

func TestAConstraintOfAGraphTypeGetsAWarning(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j2026)
	g.Raw(t, "CREATE CONSTRAINT FOR (n:N@) REQUIRE n.i IS UNIQUE")
	h := g.Hosted(t, testgraph.Faults{})
	h.GraphType.Store(true)
	layout := Must(read.Source(openHosted(t, h, bolt.Config{}), read.SourceOptions{}).Describe(t.Context(),
		graph.Selection{}))
	Says(t, layout.Warnings, g.Name("N@(i)"), "graph type")
}
