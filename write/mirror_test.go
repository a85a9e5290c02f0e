package write_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

func TestAMirrorFindsEveryValueUnchanged(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	const rows = 20
	m := schema.NodeMapping{Labels: g.Labels("A@"), Key: schema.Key{{Column: "id"}}}
	opts := write.Options{Mirror: &graph.Mirror{}}
	for seed := range 3 {
		names, columns := []string{"id", "narrow"}, []any{make([]int64, rows), make([][]float32, rows)}
		for i := range rows {
			columns[0].([]int64)[i] = int64(i)
			columns[1].([][]float32)[i] = []float32{0.1, float32(seed)}
		}
		for i := range 20 {
			names = append(names, fmt.Sprint("c", i))
			cells := rapid.Custom(func(t *rapid.T) []any { return Column(t, rows) })
			columns = append(columns, cells.Example(100*seed+i))
		}
		table := Must(frame.FromColumns(names, columns...))
		Equal(t, Must(write.Nodes(t.Context(), g.DB, table.Stream(), m, opts)).Written, rows)
		report := Must(write.Nodes(t.Context(), g.DB, table.Stream(), m, opts))
		Equal(t, report.Changes.Examples, nil)
		Equal(t, report.Unchanged, rows)
	}
}

func TestAMirrorOfRelationshipsLeavesTheirNodes(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	g.Raw(t, "CREATE (a:A@ {id: 1}), (b:A@ {id: 2}), (:A@ {id: 3}), (a)-[:R@ {day: 1}]->(b), (a)-[:R@ {day: 2}]->(b), "+
		"(b)-[:R@ {day: 2}]->(a), (a)-[:R@ {day: 2}]->(:Other@)")
	end := func(column string) schema.Endpoint {
		return schema.Endpoint{Label: g.Name("A@"), Key: schema.Key{{Property: "id", Column: column}}}
	}
	m := schema.RelationshipMapping{Type: g.Name("R@"), Source: end("from"), Target: end("to"), Mode: schema.Create}
	table := Must(frame.FromColumns([]string{"from", "to", "day"}, []int{1, 1}, []int{2, 2}, []int{2, 2}))
	opts := write.Options{Mirror: &graph.Mirror{RelationshipScope: "rel.day = $day", Params: map[string]any{"day": 2}}}
	report := Must(write.Relationships(t.Context(), g.DB, table.Stream(), m, opts))
	Equal(t, report.Changes.Relationships, graph.Change{Created: 1, Unchanged: 1, Deleted: 1})
	Equal(t, report.Written+report.Unchanged, report.Read)
	g.Has(t, "MATCH (a:A@) OPTIONAL MATCH (a)-[r]->(b) RETURN a.id, r.day, b.id ORDER BY a.id, r.day, b.id",
		[]any{1, 1, 2}, []any{1, 2, 2}, []any{1, 2, 2}, []any{1, 2, nil}, []any{2, nil, nil}, []any{3, nil, nil})

	m.Mode = schema.Delete
	_, err := write.Relationships(t.Context(), g.DB, table.Stream(), m, opts)
	Fails(t, err, "finds for itself what to delete")
	_, err = write.Query(t.Context(), g.DB, table.Stream(), "RETURN 1", opts)
	Fails(t, err, "needs a mapping")
}
