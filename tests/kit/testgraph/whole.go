package testgraph

import (
	"testing"

	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// Whole gives a test all of a server's database, and empties it before and after. Its names need no @.
func Whole(t testing.TB, server string) *Graph {
	t.Helper()
	g := On(t, server)
	Alone(t)
	g.Wipe(t)
	t.Cleanup(func() { g.Wipe(t) })
	return g
}

// Wipe deletes everything in the database. It is for a graph from Whole.
func (g *Graph) Wipe(t testenv.T) {
	t.Helper()
	for _, kind := range []string{"CONSTRAINT", "INDEX"} {
		for _, row := range g.Raw(t, "SHOW "+kind+" YIELD name, type WHERE type <> 'LOOKUP' RETURN name") {
			g.Raw(t, "DROP "+kind+" "+neo.Quote(row[0].(string)))
		}
	}
	batch := 20000
	if g.Server == Small {
		batch = 20
	}
	for deleted := true; deleted; {
		deleted = g.Raw(t, "MATCH (n) WITH n LIMIT $batch DETACH DELETE n RETURN count(*)", "batch", batch)[0][0] !=
			int64(0)
	}
}
