package write_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

func numbered(n int) *frame.Stream {
	return generate("id a b", n, func(i int) row { return row{i * 7 % n, i % 5, i % 3} })
}

// interrupted gives a context that ends once the options have seen some batches written.
func interrupted(t *testing.T) (context.Context, write.Options) {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	return ctx, write.Options{BatchSize: 10, Workers: 2, Progress: func(p graph.Progress) {
		if p.Step == "writing" && p.Done >= 20 {
			cancel()
		}
	}}
}

func TestAnUnfinishedWriteIsRefusedOrResumed(t *testing.T) {
	t.Parallel()
	const n = 100
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		logs := schema.NodeMapping{Labels: g.Labels("Log@"), Key: key("id"), Mode: schema.Create}
		links := knows(g, schema.Create)
		links.Endpoints = schema.MergeEndpoints
		for made, run := range map[string]func(context.Context, write.Options) (*graph.Report, error){
			"(e:Log@)": func(ctx context.Context, opts write.Options) (*graph.Report, error) {
				return write.Nodes(ctx, g.DB, numbered(n), logs, opts)
			},
			"()-[e:K@]->()": func(ctx context.Context, opts write.Options) (*graph.Report, error) {
				return write.Relationships(ctx, g.DB, numbered(n), links, opts)
			},
			"(e:Own@)": func(ctx context.Context, opts write.Options) (*graph.Report, error) {
				return write.Query(ctx, g.DB, numbered(n), g.Name("CREATE (:Own@ {id: row.id})"), opts)
			},
		} {
			count := "MATCH " + made + " RETURN count(e), count(DISTINCT e.id)"
			first, err := run(interrupted(t))
			Equal(t, errors.Is(err, context.Canceled) && first.NotAttempted > 0, true)
			for _, opts := range []write.Options{plain, {DryRun: true}} {
				_, err = run(t.Context(), opts)
				Fails(t, err, "did not complete", "Options.Resume", "Options.Restart")
				Equal(t, errors.Is(err, graph.ErrRefused), true)
			}
			g.Has(t, count, row{first.Written, first.Written})
			report, err := run(t.Context(), write.Options{Resume: true, BatchSize: 33})
			Equal(t, ended(t, report, err).gives(counts{Written: n}).Resumed, first.Written)
			g.Has(t, count, row{n, n})
			_, err = run(t.Context(), write.Options{DryRun: true})
			OK(t, err)
		}
	})
}

func TestACorrectedTableGoesOnAndAChangedOneIsRefused(t *testing.T) {
	t.Parallel()
	const cypher = "CREATE (:Log@ {id: row.id, share: 10 / row.parts})"
	g := testgraph.On(t, testgraph.Neo4j5)
	rows := func(first, parts int) *frame.Stream {
		return table("id parts", row{first, 1}, row{2, 1}, row{3, parts}, row{4, 1})
	}
	query(t, g, rows(1, 0), cypher, plain).fails("row 3")
	query(t, g, rows(1, 5), cypher, plain).fails("committed 2 rows", "Options.Resume")
	query(t, g, rows(7, 5), cypher, write.Options{Resume: true}).fails("cannot be resumed")
	Says(t, query(t, g, table("id parts", row{9, 1}), cypher, plain).gives(counts{Written: 1}).Warnings, "other rows")
	query(t, g, rows(1, 5), cypher, write.Options{Resume: true}).gives(counts{Written: 4})
	g.Has(t, "MATCH (l:Log@) WITH l, l.id AS id ORDER BY id DELETE l RETURN collect(id)", row{row{1, 2, 3, 4, 9}})

	query(t, g, rows(1, 0), cypher, plain).fails("row 3")
	query(t, g, rows(7, 5), cypher, write.Options{Restart: true}).gives(counts{Written: 4})
	Equal(t, len(query(t, g, rows(7, 5), cypher, plain).gives(counts{Written: 4}).Warnings), 0)
	g.Has(t, "MATCH (l:Log@) RETURN count(l)", row{10})
}

func TestAStatementThatWasMendedAfterItFailedIsRefused(t *testing.T) {
	t.Parallel()
	const failing = "CREATE (:Log@ {id: row.id, share: 10 / row.parts})"
	const mended = "CREATE (l:`Log@` {id: row.id}) SET l.share = CASE WHEN row.parts > 0 THEN 10 / row.parts END"
	g := testgraph.On(t, testgraph.Neo4j5)
	rows := func() *frame.Stream { return table("id parts", row{1, 1}, row{2, 1}, row{3, 0}) }
	query(t, g, rows(), failing, plain).fails("row 3")
	for _, opts := range []write.Options{plain, {Resume: true}} {
		query(t, g, rows(), mended, opts).fails("committed 2 rows", "another statement", "Options.Restart")
	}
	query(t, g, rows(), "CREATE (:Other@)", plain).gives(counts{Written: 3})
	g.Has(t, "MATCH (l:Log@) DELETE l RETURN count(*)", row{2})
	query(t, g, rows(), mended, write.Options{Restart: true}).gives(counts{Written: 3})
	query(t, g, rows(), mended, plain).gives(counts{Written: 3})
}

func TestAResumedStatementKeepsWhatItFiltered(t *testing.T) {
	t.Parallel()
	const cypher = "CREATE (l:Log@) WITH l, row WHERE row.id % 2 = 0 SET l.even = true"
	g := testgraph.On(t, testgraph.Neo4j5)
	ctx, opts := interrupted(t)
	opts.AllowUnmatched = true
	_, err := write.Query(ctx, g.DB, numbered(100), g.Name(cypher), opts)
	Equal(t, errors.Is(err, context.Canceled), true)
	opts = write.Options{AllowUnmatched: true, Resume: true}
	query(t, g, numbered(100), cypher, opts).gives(counts{Written: 50, Filtered: 50})
	g.Has(t, "MATCH (l:Log@) RETURN count(l), count(l.even)", row{100, 50})
}

// The client that loses its server can tell it nothing more, like one that is killed.
func TestAWriteThatVanishedInACommitIsResumed(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	batches := 0
	gone := through(t, g, 100*time.Millisecond, func(m testgraph.Message) testgraph.Action {
		switch {
		case batches > 2:
			return testgraph.Cut
		case m.Has("CREATE (n"):
			batches++
		case batches == 2 && m.IsCommit():
			batches++
			return testgraph.LoseAnswer
		}
		return testgraph.Pass
	})
	m := schema.NodeMapping{Labels: g.Labels("Log@"), Mode: schema.Create}
	opts := write.Options{BatchSize: 10, Workers: 1}
	nodes(t, gone, numbered(50), m, opts).fails("did not say")
	nodes(t, g, numbered(50), m, plain).fails("committed 20 rows")
	nodes(t, g, numbered(50), m, write.Options{Resume: true}).gives(counts{Written: 50})
	g.Has(t, "MATCH (l:Log@) RETURN count(l), count(DISTINCT l.id)", row{50, 50})
}

func TestTheSameStatementRunsInManyGoroutines(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	var writes sync.WaitGroup
	failures := make([]error, 4)
	for i := range failures {
		writes.Go(func() {
			for range 2 {
				opts := write.Options{BatchSize: 2}
				_, err := write.Query(t.Context(), g.DB, numbered(6), g.Name("CREATE (:Log@)"), opts)
				failures[i] = errors.Join(failures[i], err)
			}
		})
	}
	writes.Wait()
	OK(t, errors.Join(failures...))
	g.Has(t, "MATCH (l:Log@) RETURN count(l)", row{48})
}
