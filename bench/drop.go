package main

import (
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// receiveAndDrop shows the most that any client could gain. It sends the statements that our command has sent for
// a task's rows, and looks at none of their records.
func (t task) receiveAndDrop() func() sample {
	var statements []neo.Statement
	return func() sample {
		if statements == nil {
			statements = t.statements()
			bench.awaitIdle()
		}
		return bench.timed(func() {
			var group errgroup.Group
			group.SetLimit(runtime.NumCPU())
			for _, s := range statements {
				group.Go(func() error { return (*neo.Conn)(bench.db).Fetch(ctx, s) })
			}
			check(group.Wait())
		})
	}
}

func (t task) statements() (all []neo.Statement) {
	h := testgraph.NewHosted(ctx, bench.url, testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
		if m.IsRun() && (m.Has("$_packs") || m.Has(t.cypher)) {
			s := neo.Statement{AsIs: true, Each: func(*neo.Record) error { return nil }}
			s.Cypher, s.Params = m.Statement()
			all = append(all, s)
		}
		return testgraph.Pass
	}})
	h.DenseIDs.Store(true)
	t.oursThrough(h.URL, "").run()
	return all
}
