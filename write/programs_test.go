package write_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/read"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

func rowsNamed(names string, rows ...row) *frame.Stream {
	return Must(frame.FromRows(strings.Fields(names), rows)).Stream()
}

func TestAPreviewShowsWhatAWriteStores(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	end := func(column string) schema.Endpoint {
		return schema.Endpoint{Label: g.Name("P@"), Key: schema.Key{{Property: "id", Column: column}}}
	}
	m := schema.RelationshipMapping{
		Type: g.Name("K@"), Source: end("a"), Target: end("b"), Endpoints: schema.MergeEndpoints,
		Constants: map[string]any{"from": "test"},
	}
	opts := tolerant
	opts.Cast = map[string]string{"since": "date"}
	rows := func() *frame.Stream {
		return rowsNamed("a b since", row{1, 2, "2024-03-31"}, row{2, 3, "never"}, row{nil, 1, nil}, row{3, 1, nil})
	}
	preview, report, err := write.PreviewRelationships(t.Context(), rows(), m, opts)
	OK(t, err)
	written := Must(write.Relationships(t.Context(), g.DB, rows(), m, opts))
	Equal(t, [2]int64{report.NotAttempted, report.Rejected}, [2]int64{written.Written, 2})
	Equal(t, report.Rejects[0].Error(), written.Rejects[0].Error())

	stored := Must(read.Relationships(t.Context(), g.DB,
		read.RelationshipQuery{Type: m.Type, Source: g.Labels("P@"), Target: g.Labels("P@")}))
	stored = Must(stored.Drop("<rel.elementId>", "<source.elementId>", "<target.elementId>"))
	Equal(t, frame.Diff(stored, preview, frame.DiffOptions{IgnoreRowOrder: true}), "")
}

func TestAPreviewRefusesWhatAWriteRefuses(t *testing.T) {
	for _, m := range []schema.NodeMapping{
		{Labels: []string{"P"}, Key: schema.Key{{Column: "code"}}}, {Labels: []string{"P"}, Mode: schema.Merge},
		{Ref: "id"},
	} {
		_, _, err := write.PreviewNodes(t.Context(), rowsNamed("id", row{1}), m, write.Options{})
		Equal(t, errors.Is(err, write.ErrMapping), true)
	}
	m := schema.NodeMapping{Labels: []string{"P"}, Key: schema.Key{{Column: "id"}}}
	_, _, err := write.PreviewNodes(t.Context(), rowsNamed("id", row{1}, row{nil}), m, write.Options{})
	bad, _ := errors.AsType[graph.Reject](err)
	Equal(t, bad.Row, 2)
}

func TestRejectsIsCalledOnlyWithRows(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	var calls []int64
	opts := write.Options{Rejects: func(_ context.Context, rows *frame.Stream) error {
		calls = append(calls, rows.Rows())
		return nil
	}}
	for _, rows := range [][]row{{}, {{1}}, {{nil}, {2}}} {
		Must(write.Nodes(t.Context(), g.DB, rowsNamed("id", rows...), people(g, schema.Merge), opts))
	}
	Equal(t, calls, []int64{1})
}

func TestALoggerHearsOfRetriesAndWarningsAndOfNoSecret(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	var log, other strings.Builder
	var commits atomic.Int64
	db := g.Through(t, testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
		if m.IsCommit() && commits.Add(1) == 1 {
			return testgraph.Cut
		}
		return testgraph.Pass
	}}, bolt.Config{Password: "s3cret", Logger: slog.New(slog.NewJSONHandler(&log, nil))})

	Must(write.Nodes(t.Context(), db, rowsNamed("id", row{1.5}), people(g, schema.Merge), write.Options{}))
	mixed := read.CypherQuery{Cypher: "UNWIND [1, 'a'] AS mixed RETURN mixed"}
	Must(read.Query(t.Context(), db, mixed))
	lines := strings.Split(log.String(), "\n")
	Says(t, lines, `"level":"WARN"`, `"msg":"retrying"`, `"attempt":1`, `"error":"`)
	Says(t, lines, "is float", `"operation":"write"`)
	Says(t, lines, "mixed", `"operation":"read"`)
	Equal(t, strings.Contains(log.String(), "s3cret"), false)

	Must(read.Query(t.Context(), db.WithLogger(slog.New(slog.NewTextHandler(&other, nil))), mixed))
	Says(t, []string{other.String()}, "mixed", "operation=read")
	Equal(t, strings.Count(log.String(), "\n")+1, len(lines))
}

func TestAWriteReportsTheStepThatFailed(t *testing.T) {
	rows, _ := rowsNamed("id", row{1}).Chain().Sort("nothing").Stream()
	_, err := write.Nodes(t.Context(), nil, rows, schema.NodeMapping{}, write.Options{})
	Fails(t, err, "step 1 (Sort)")
}
