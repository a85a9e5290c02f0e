package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/read"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// restless calls a function before each read by id.
type restless struct {
	graph.Source
	graph.Rereader
	before func(graph.Table)
}

func (r restless) Reread(ctx context.Context, table graph.Table, ids []int64) (*frame.Stream, error) {
	r.before(table)
	return r.Rereader.Reread(ctx, table, ids)
}

// disturbed runs statements before the first piece, before the first of relationships, and before each read by id.
func disturbed(t *testing.T, g *testgraph.Graph, first, between, again string) pipeline.Options {
	var once [2]sync.Once
	opts := meddle(options(t), func(table graph.Table) error {
		once[0].Do(func() { g.Raw(t, first) })
		if table.Relationships != "" {
			once[1].Do(func() { g.Raw(t, between) })
		}
		return nil
	})
	connector := opts.Connectors["bolt"]
	open := connector.Source
	connector.Source = func(ctx context.Context, at graph.Location) (graph.Source, error) {
		source, err := open(ctx, at)
		return restless{source, source.(graph.Rereader), func(graph.Table) { g.Raw(t, again) }}, err
	}
	opts.Connectors["bolt"] = connector
	return opts
}

const (
	pairs = "CREATE (:P {id: 1})-[:K {n: 1}]->(:P {id: 2}), (:P {id: 3})-[:K {n: 3}]->(:P {id: 4}), (:Q {id: " +
		"5})-[:K {n: 5}]->(:P {id: 6})"
	nothing = "RETURN 1"
)

func TestAnExportHasWhatChangedWhileItWasRead(t *testing.T) {
	Long(t)
	for _, server := range []string{testgraph.Neo4j4, testgraph.Neo4j5, testgraph.Neo4j2026} {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			g := testgraph.Whole(t, server)
			for name, change := range map[string][2]string{
				"a new label":    {"MATCH (n:Q) REMOVE n:Q SET n:R", nothing},
				"no label":       {"MATCH (n:Q) REMOVE n:Q", nothing},
				"there and back": {"MATCH (n:Q) SET n:R", "MATCH (n:R) REMOVE n:R"},
				"a property":     {nothing, "MATCH (n {id: 2}) SET n.id = 'two'"},
				"a deleted end":  {nothing, "MATCH (n {id: 4}) DETACH DELETE n"},
				"a new node":     {"CREATE (:New)", nothing},
				// To a reader, this is a new node and a new relationship that have the old ones' ids.
				"a reused id": {nothing, "MATCH (n:Q)-[r]->() SET n = {id: 50}, r = {n: 50}"},
			} {
				g.Wipe(t)
				g.Raw(t, pairs)
				export := t.TempDir()
				report, err := pipeline.Copy(t.Context(), transfer(g.URL, export),
					disturbed(t, g, change[0], change[1], nothing))
				OK(t, err)
				found := Must(pipeline.Verify(t.Context(), transfer(export, g.URL), options(t)))
				Equal(t, row{name, report.Rejected(), found.Examples}, row{name, int64(0), []string(nil)})
			}
		})
	}
}

func TestOnlyWhatStaysInDoubtIsRejected(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	for name, c := range map[string]struct {
		change   string
		rejected int64
	}{
		"a node and its relationship count on": {
			"MATCH (n:Q)-[r]->() SET n.seen = coalesce(n.seen, 0) + 1, r.n = r.n + 1", 0,
		},
		"nothing of the node lasts": {"MATCH (n:Q)-[r]->() SET n.id = n.id + 10, r.n = r.n + 10", 1},
		// The node is lost, and with it its relationship.
		"its labels never rest": {"MATCH (n {id: 5}) SET n.turn = coalesce(n.turn, 0) + 1 REMOVE n:Q:Odd:Even " +
			"FOREACH (_ IN range(1, n.turn % 2) | SET n:Odd) FOREACH (_ IN range(n.turn % 2, 0) | SET n:Even)", 2},
	} {
		g.Wipe(t)
		g.Raw(t, pairs)
		opts := disturbed(t, g, nothing, c.change, c.change)
		opts.Rejects = t.TempDir()
		report, err := pipeline.Copy(t.Context(), transfer(g.URL, t.TempDir()), opts)
		OK(t, err)
		files := Must(filepath.Glob(opts.Rejects + "/K.*.rejects.parquet"))
		Equal(t, row{name, report.Rejected(), len(files) > 0}, row{name, c.rejected, c.rejected > 0})
	}
}

func TestAMendedCopyResumesWithItsNewTables(t *testing.T) {
	from := testgraph.Whole(t, testgraph.Neo4j5)
	to := testgraph.Whole(t, testgraph.Neo4j2026)
	from.Raw(t, pairs)
	opts := disturbed(t, from, "MATCH (n:Q) REMOVE n:Q SET n:R", nothing, nothing)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts.Progress = func(p graph.Progress) {
		if p.Step == "checking the ends of relationships" {
			cancel()
		}
	}
	Equal(t, errors.Is(failure(pipeline.Copy(ctx, transfer(from.URL, to.URL), opts)), context.Canceled), true)
	want := from.Dump(t)
	from.Raw(t, "MATCH (n) DETACH DELETE n")
	opts.Resume, opts.Progress = true, nil
	OK(t, failure(pipeline.Copy(t.Context(), transfer(from.URL, to.URL), opts)))
	Equal(t, to.Dump(t), want)
}

func TestEachNodeIsExportedOnceBesideAClientThatRelabels(t *testing.T) {
	Long(t)
	const n = 5000
	g := testgraph.Whole(t, testgraph.Neo4j5)
	export := t.TempDir()
	g.Raw(t, "CREATE (hub:Hub {id: 0}) WITH hub UNWIND range(1, $n) AS i CREATE (:A {id: i})-[:OF {id: i}]->(hub)",
		"n", n)
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			g.Raw(t, fmt.Sprintf("MATCH (n)-[r:OF]->() WHERE n.id %% 97 = $i %% 97 REMOVE n:A:B:C "+
				"SET n:%c, n.seen = $i, r.seen = $i", 'A'+i%3), "i", i)
		}
	})
	opts := options(t)
	opts.Connectors["bolt"] = pipeline.Neo4j(nil, read.SourceOptions{PieceRows: 500})
	report, err := pipeline.Copy(t.Context(), transfer(g.URL, export), opts)
	stop()
	writer.Wait()
	OK(t, err)
	Equal(t, report.Rejected(), 0)
	Says(t, report.Warnings, "was written to while it was read")

	g.Wipe(t)
	mustCopy(t, export, g.URL)
	g.Has(t, "MATCH (n) RETURN count(n), count(DISTINCT n.id)", row{n + 1, n + 1})
	g.Has(t, "MATCH (n)-[r]->(:Hub) WHERE n.id = r.id RETURN count(r), count(DISTINCT n)", row{n, n})
}
