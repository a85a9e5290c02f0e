package load

import (
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// prepared binds a mapping and reads a table, which needs no server.
func prepared[W writer](t *testing.T, bind func(*tableLoad) (W, error), columns string, rows ...[]any) W {
	t.Helper()
	l := newTableLoad(&neo.Conn{}, Options{})
	t.Cleanup(l.close)
	stream := Must(frame.FromRows(strings.Fields(columns), rows)).Stream()
	w := Must(l.plan(t.Context(), stream, func(l *tableLoad) (writer, error) { return bind(l) }))
	OK(t, l.Read(t.Context(), stream, w.add, l.setAside))
	return w.(W)
}

func people(t *testing.T, m schema.NodeMapping, rows ...[]any) (*nodes, []*op) {
	m.Labels = []string{"P"}
	m.Key = schema.Key{{Column: "id"}}
	w := prepared(t, func(l *tableLoad) (*nodes, error) { return newNodes(l, m) }, "id name", rows...)
	return w, Must(w.queue.take(100, batchBytes, 0))
}

func TestNodesAreSentAsColumnsInKeyOrder(t *testing.T) {
	w, ops := people(t, schema.NodeMapping{}, []any{2, "Bob"}, []any{1, "Ada"})
	params := map[string]any{}
	Equal(t, w.create(params, "", ops), unwind+"CREATE (n:`P`) SET n += {`id`: $all0[i], `name`: $all1[i]}")
	Equal(t, params, map[string]any{"all0": []any{int64(1), int64(2)}, "all1": []any{"Ada", "Bob"}})
}

func TestAGapInAColumnDoesNotEraseAStoredValue(t *testing.T) {
	w, ops := people(t, schema.NodeMapping{}, []any{1, "Ada"}, []any{2, nil})
	params := map[string]any{}
	Equal(t, w.change(params, "", ops), unwind+"MATCH (n) WHERE id(n) = $ids[i] SET n += $set[i] RETURN collect(i)")
	Equal(t, params["set"].([]any), []any{map[string]any{"name": "Ada"}, map[string]any{}})
}

func TestADeleteSparesConnectedNodesUnlessItDetaches(t *testing.T) {
	for detach, action := range map[bool]string{false: unconnected + " DELETE n", true: "DETACH DELETE n"} {
		w, ops := people(t, schema.NodeMapping{Mode: schema.Delete, Detach: detach}, []any{1, "Ada"})
		want := unwind + "MATCH (n) WHERE id(n) = $ids[i] " + action + " RETURN collect(i)"
		Equal(t, w.change(map[string]any{}, "", ops), want)
	}
}

func TestAKeyWithNoIndexIsFoundInOneScan(t *testing.T) {
	w, _ := people(t, schema.NodeMapping{}, []any{1, "Ada"})
	Equal(t, w.cypher(), "MATCH (n:`P`) WHERE n.`id` IN $k0 RETURN collect(id(n)), collect(n.`id`)")
	w.indexed = true
	Equal(t, w.cypher(), unwind+"MATCH (n:`P` {`id`: $k0[i]}) RETURN collect(i), collect(id(n))")
}

func TestEveryStatementOfRelationshipsProvesItsNodes(t *testing.T) {
	end := func(column string) schema.Endpoint {
		return schema.Endpoint{Label: "P", Key: schema.Key{{Property: "id", Column: column}}}
	}
	m := schema.RelationshipMapping{Type: "K", Source: end("a"), Target: end("b")}
	bind := func(l *tableLoad) (writer, error) { return newRelationships(l, m) }
	w := prepared(t, bind, "a b", []any{1, 2}).(*relationships)
	ops, _, err := w.takeWindow()
	OK(t, err)
	for presence, action := range map[presence]string{
		noneStored: "CREATE (s)-[r:`K`]->(t)",
		unclear:    "MERGE (s)-[r:`K`]->(t)",
		oneStored:  "AND r:`K` SET r +=",
	} {
		ops[0].presence = presence
		cypher := w.cypher(map[string]any{}, w.form(ops[0]), ops)
		Says(t, []string{cypher}, "SKIP 0 WHERE s:`P` AND s.`id` = $s0[i] AND t:`P` AND t.`id` = $t0[i]", action)
	}
}
