package write_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

// through gives the same graph by way of a proxy that decides on each of the client's messages.
func through(
	t *testing.T, g *testgraph.Graph, retry time.Duration, request func(testgraph.Message) testgraph.Action,
) *testgraph.Graph {
	proxied := *g
	proxied.DB = g.Through(t, testgraph.Faults{Request: request}, bolt.Config{RetryTime: retry})
	return &proxied
}

// It is not parallel, since other tests leave ledgers behind on purpose.
func TestLostCommitsNeverDoubleRows(t *testing.T) {
	const n = 120
	rows := func() *frame.Stream { return generate("id a b", n, func(i int) row { return row{i, i, i / 2} }) }
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		ledgers := g.Raw(t, "MATCH (n:_Cypherframe) RETURN collect(n.token)")[0][0]
		commits := 0
		lossy := through(t, g, time.Minute, func(m testgraph.Message) testgraph.Action {
			if !m.IsCommit() {
				return testgraph.Pass
			}
			commits++
			return map[int]testgraph.Action{0: testgraph.Cut, 3: testgraph.LoseAnswer, 5: testgraph.Overtake}[commits%7]
		})
		opts := write.Options{BatchSize: 10}
		all := counts{Written: n}

		nodes(t, lossy, rows(), schema.NodeMapping{Labels: g.Labels("Log@"), Mode: schema.Create}, opts).gives(all)
		query(t, lossy, rows(), "CREATE (:Log@ {id: row.id})", opts).gives(all)
		g.Has(t, "MATCH (n:Log@) RETURN count(n), count(DISTINCT n.id)", row{2 * n, n})
		for _, mode := range []schema.Mode{schema.Create, schema.Delete, schema.Merge} {
			nodes(t, lossy, rows(), people(g, mode), opts).gives(all)
		}
		g.Has(t, "MATCH (n:P@) RETURN count(n)", row{n})
		for _, mode := range []schema.Mode{schema.Create, schema.Delete, schema.Merge, schema.Merge} {
			relationships(t, lossy, rows(), knows(g, mode), opts).gives(all)
			g.Has(t, "MATCH ()-[r:K@]->() RETURN count(r)", row{map[bool]int{true: n}[mode != schema.Delete]})
		}

		// Other packages' tests may be writing, and their ledgers go when they end.
		left := g.Raw(t, "MATCH (n:_Cypherframe) WHERE NOT n.token IN $old RETURN collect(n.token)", "old",
			ledgers)[0][0]
		for range 600 {
			left = g.Raw(t, "MATCH (n:_Cypherframe) WHERE n.token IN $left RETURN collect(n.token)", "left", left)[0][0]
			if len(left.(row)) == 0 {
				break
			}
			time.Sleep(100 * time.Millisecond)
		}
		Same(t, left, row{})
	})
}

func TestAServerThatNeverComesBackLeavesRowsUnknown(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	batches := 0
	gone := through(t, g, 200*time.Millisecond, func(m testgraph.Message) testgraph.Action {
		switch {
		case m.Has("CREATE (n"):
			batches++
		case batches == 2 && m.IsCommit():
			batches++
			return testgraph.LoseAnswer
		case batches > 2:
			return testgraph.Cut
		}
		return testgraph.Pass
	})
	o := nodes(t, gone, generate("id", 50, func(i int) row { return row{i} }), people(g, ""),
		write.Options{Workers: 1, BatchSize: 10}).fails("did not say whether it committed")
	Equal(t, o.counts(), counts{Written: 10, Unknown: 10, NotAttempted: 30})
}

func TestAnInterruptedWriteReportsWhatIsStored(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	ctx, cancel := context.WithCancel(t.Context())
	report, err := write.Nodes(ctx, g.DB, generate("id", 5000, func(i int) row { return row{i} }),
		people(g, schema.Create), write.Options{
			BatchSize: 50, Progress: func(p graph.Progress) {
				if p.Step == "writing" && p.Done > 500 {
					cancel()
				}
			},
		})
	o := ended(t, report, err)
	Equal(t, errors.Is(err, context.Canceled) && o.NotAttempted > 0 && o.Unknown == 0, true)
	g.Has(t, "MATCH (n:P@) RETURN count(n)", row{o.Written})
}

func TestTwoLoadsAtOnceMakeNoDuplicates(t *testing.T) {
	t.Parallel()
	const n = 300
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		m := knows(g, "")
		m.Endpoints = schema.MergeEndpoints
		rows := make([]row, 1500)
		for i := range rows {
			rows[i] = row{i % n, i / n}
		}
		var loads sync.WaitGroup
		failures := make([]error, 2)
		for i, batch := range []int{40, 70} {
			loads.Go(func() {
				_, failures[i] = write.Relationships(t.Context(), g.DB, table("a b", slices.Clone(rows)...),
					m, write.Options{BatchSize: batch})
			})
		}
		loads.Wait()
		OK(t, errors.Join(failures...))
		g.Has(t, "MATCH (n:P@) RETURN count(n)", row{n})
		g.Has(t, "MATCH ()-[r:K@]->() RETURN count(r)", row{len(rows)})
	})
}

// A load balancer can drop the client, and leave the server a transaction that holds its locks.
func TestAWriteDoesNotWaitForItsOwnLostTransaction(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		for _, mode := range []schema.Mode{schema.Create, schema.Merge} {
			commits := 0
			lossy := through(t, g, time.Minute, func(m testgraph.Message) testgraph.Action {
				if m.IsCommit() {
					commits++
					if commits == 4 {
						return testgraph.Strand
					}
				}
				return testgraph.Pass
			})
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			rows := generate("id v", 60, func(i int) row { return row{i, string(mode)} })
			report, err := write.Nodes(ctx, lossy.DB, rows, people(g, mode), write.Options{BatchSize: 10, Workers: 1})
			OK(t, err)
			Equal(t, [2]bool{report.Written == 60, commits > 4}, [2]bool{true, true})
			g.Has(t, "MATCH (n:P@) RETURN n.v, count(*)", row{string(mode), 60})
		}
	})
}
