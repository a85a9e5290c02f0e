package read

import (
	"context"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// SchemaQuery narrows Schema. With neither labels nor types, it covers the whole graph.
type SchemaQuery struct {
	Labels, Types []string
	Progress      func(graph.Progress)
}

// Schema counts the nodes of each label, the relationships of each type, and
// their properties by type. It reads every property, so the counts are exact.
func Schema(ctx context.Context, db *bolt.DB, q SchemaQuery) (_ *graph.Schema, err error) {
	conn := (*neo.Conn)(db)
	if conn == nil {
		return nil, errNoDatabase
	}
	var tables []*table
	if len(q.Labels)+len(q.Types) == 0 {
		if q.Labels, err = conn.Tokens(ctx, "db.labels"); err != nil {
			return nil, err
		}
		if q.Types, err = conn.Tokens(ctx, "db.relationshipTypes"); err != nil {
			return nil, err
		}
		tables = append(tables, nodeTable(conn, NodeQuery{Where: "size(labels(n)) = 0"}))
	}
	for _, label := range q.Labels {
		tables = append(tables, nodeTable(conn, NodeQuery{Labels: []string{label}}))
	}
	for _, name := range q.Types {
		tables = append(tables, relationshipTable(conn, RelationshipQuery{Type: name}))
	}

	out := &graph.Schema{Labels: []graph.Entity{}, Types: []graph.Entity{}}
	count := withProgress(q.Progress, 0, func(column.Chunk) error { return nil })
	for _, t := range tables {
		entity, err := t.describe(ctx, count)
		switch {
		case err != nil:
			return nil, err
		case len(t.parts) > 1:
			if entity.Ends, err = t.ends(ctx); err != nil {
				return nil, err
			}
			out.Types = append(out.Types, entity)
		case entity.Count > 0 || entity.Name != "":
			out.Labels = append(out.Labels, entity)
		}
	}
	return out, nil
}

func (t *table) describe(ctx context.Context, count func(column.Chunk) error) (graph.Entity, error) {
	entity := graph.Entity{Name: strings.Join(t.parts[0].tokens, ""), Properties: []graph.Property{}}
	t.items = []item{{cypher: "properties(" + t.parts[0].variable + ")"}}
	if err := t.check(); err != nil {
		return entity, err
	}
	tally := column.Tally{}
	err := t.chunks(ctx, func(chunk column.Chunk) error {
		entity.Count += chunk.Record.NumRows()
		tally.Add(chunk)
		return count(chunk)
	})
	for _, name := range slices.Sorted(slices.Values(tally.Names())) {
		types := map[string]int64{}
		for _, kind := range tally[name].Kinds() {
			types[typeName(tally[name], kind)] = tally[name].Counts[kind]
		}
		entity.Properties = append(entity.Properties, graph.Property{Name: column.Unescape(name), Types: types})
	}
	return entity, err
}

func typeName(census *column.Census, kind schema.Kind) string {
	if kind == schema.KindList {
		if elements := census.Elem().Kinds(); len(elements) == 1 {
			return elements[0].String() + "[]"
		}
	}
	return kind.String()
}

func (t *table) ends(ctx context.Context) ([]graph.Ends, error) {
	rows, err := t.conn.Rows(ctx,
		"MATCH "+t.pattern+" RETURN labels(source) AS a, labels(target) AS b, count(*) AS n ORDER BY n DESC, a, b", nil)
	names := func(list any) []string {
		out := neo.Strings(list)
		slices.Sort(out)
		return out
	}
	var ends []graph.Ends
	for _, row := range rows {
		ends = append(ends, graph.Ends{Source: names(row[0]), Target: names(row[1]), Count: row[2].(int64)})
	}
	return ends, err
}
