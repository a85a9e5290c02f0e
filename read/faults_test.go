package read_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/read"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// cutEvery ends a connection at every nth record of some size.
func cutEvery(n int64, fewestBytes int, cuts *atomic.Int64) testgraph.Faults {
	var records int64
	return testgraph.Faults{Answer: func(m testgraph.Message) testgraph.Action {
		if m.IsRecord() && len(m) >= fewestBytes {
			records++
			if records%n == 0 {
				cuts.Add(1)
				return testgraph.Cut
			}
		}
		return testgraph.Pass
	}}
}

func TestEachNodeComesOnceDespiteCutsAndOtherClients(t *testing.T) {
	t.Parallel()
	const n = 30_000
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		g.Raw(t, "UNWIND range(1, $n) AS i CREATE (:N@ {i: i}) WITH i WHERE i % 10 = 0 CREATE (:N@ {i: -i})", "n", n)
		for _, order := range [][]string{nil, {"i"}} {
			var cuts atomic.Int64
			faults := cutEvery(11, 1000, &cuts)
			faults.Request = func(m testgraph.Message) testgraph.Action {
				if m.Has("$_packs") {
					g.Raw(t, "MATCH (n:N@) WHERE n.i < 0 WITH n LIMIT 50 DELETE n CREATE (:N@ {i: -1})")
				}
				return testgraph.Pass
			}
			f, err := read.Nodes(t.Context(), g.Through(t, faults, bolt.Config{}),
				read.NodeQuery{Labels: g.Labels("N@"), OrderBy: order})
			OK(t, err)
			eachOnce(t, f, n)
			Equal(t, cuts.Load() > 2, true)
		}
	})
}

func TestQueryRunsOnceAsItIs(t *testing.T) {
	t.Parallel()
	const cypher = "UNWIND range(1, 100) AS i RETURN i"
	g := testgraph.On(t, testgraph.Neo4j5)
	var cuts, runs atomic.Int64
	faults := cutEvery(150, 0, &cuts)
	faults.Request = func(m testgraph.Message) testgraph.Action {
		if m.Has(string(rune(len(cypher))) + cypher) { // Bolt puts the length before a text
			runs.Add(1)
		}
		return testgraph.Pass
	}
	db := g.Through(t, faults, bolt.Config{})
	eachOnce(t, Must(read.Query(t.Context(), db, read.CypherQuery{Cypher: cypher})), 100)
	_, err := read.Query(t.Context(), db, read.CypherQuery{Cypher: cypher})
	Fails(t, err, "no connection")
	Equal(t, runs.Load(), 2)
}

func TestReadFailsWhenTheServerStaysAway(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	g.Raw(t, "UNWIND range(1, 3000) AS i CREATE (:N@ {i: i})")
	db := g.Through(t, testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
		if m.Has("$_packs") {
			return testgraph.Cut
		}
		return testgraph.Pass
	}}, bolt.Config{RetryTime: 200 * time.Millisecond})
	_, err := read.Nodes(t.Context(), db, read.NodeQuery{Labels: g.Labels("N@")})
	Fails(t, err, "gave up after")
}
