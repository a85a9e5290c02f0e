package testgraph

import (
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// The packages' tests run side by side, in processes that each hold this lock until they end.
var turn struct {
	sync.Mutex
	file *flock.Flock
}

func share(alone bool) {
	turn.Lock()
	defer turn.Unlock()
	if turn.file == nil {
		home := testenv.Must(exec.Command(testenv.Script("services.sh"), "path", Neo4j5).Output())
		turn.file = flock.New(strings.TrimSpace(string(home)) + ".lock")
	}
	// Where the lock cannot be made, no server has been started, and the test skips or fails for that.
	if alone {
		_ = turn.file.Lock()
	} else if !turn.file.Locked() {
		_ = turn.file.RLock()
	}
}

// Whole gives a test all of a server's database, and empties it before and after. Its names need no @.
func Whole(t testing.TB, server string) *Graph {
	t.Helper()
	g := On(t, server)
	share(true)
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
		deleted = g.Raw(t, "MATCH (n) WITH n LIMIT $batch DETACH DELETE n RETURN count(*)", "batch", batch)[0][0] != int64(0)
	}
}
