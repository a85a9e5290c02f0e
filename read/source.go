package read

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// SourceOptions are the options of Source.
type SourceOptions struct {
	// PieceRows is about how many rows a piece has. It is 131,072 unless set.
	PieceRows int
	// WorkDir holds the temporary files. It is the system's temporary folder unless set.
	WorkDir string
}

// Source gives a database as the source of a pipeline. Its tables are always exact.
func Source(db *bolt.DB, opts SourceOptions) graph.Source {
	if opts.PieceRows <= 0 {
		opts.PieceRows = 1 << 17
	}
	return database{(*neo.Conn)(db), opts, &lists{}}
}

type database struct {
	conn *neo.Conn
	SourceOptions
	lists *lists
}

// Close leaves the database open.
func (d database) Close() error { return d.lists.close() }

// Describe gives a table for each set of labels, and one for each type.
func (d database) Describe(ctx context.Context, part graph.Selection) (*graph.Layout, error) {
	layout := &graph.Layout{Tables: map[string]graph.Table{}}
	if subgraph := part.Subgraph(); subgraph != nil { // so that a plan fails where its run would
		if _, err := d.explain(ctx, *subgraph); err != nil {
			return nil, err
		}
	}
	names := glob.Names{}
	sets, err := d.labelSets(ctx)
	if err != nil {
		return nil, err
	}
	for _, labels := range sets {
		name := "unlabelled"
		if len(labels) > 0 {
			name = strings.Join(labels, "+")
		}
		name = names.Take(name)
		layout.Tables[name] = graph.Table{Nodes: labels, Bare: true}
		layout.Nodes = append(layout.Nodes, graph.Nodes{
			Table: name, NodeMapping: schema.NodeMapping{Labels: labels, Ref: column.ID, Mode: schema.Create},
		})
	}
	types, where, err := d.types(ctx, part.Labels)
	if err != nil {
		return nil, err
	}
	for _, t := range types {
		name := names.Take(t)
		layout.Tables[name] = graph.Table{Relationships: t, Bare: true, Where: where}
		mapping := schema.RelationshipMapping{
			Type:   t,
			Source: schema.Endpoint{Ref: column.SourceID},
			Target: schema.Endpoint{Ref: column.TargetID},
			Mode:   schema.Create,
		}
		layout.Relationships = append(layout.Relationships,
			graph.Relationships{Table: name, RelationshipMapping: mapping})
	}
	catalog, err := d.conn.Catalog(ctx)
	if neo.Is(err, "Forbidden") {
		layout.Warnings = append(layout.Warnings,
			"this user may not list the source's constraints and indexes, so they are left out")
	} else if err != nil {
		return nil, err
	}
	layout.Constraints = catalog.Constraints
	layout.Indexes = catalog.Indexes
	for _, other := range catalog.Others {
		layout.Warnings = append(layout.Warnings, other+" is left out: cypherframe does not know its kind")
	}
	for _, c := range catalog.Dependent {
		layout.Warnings = append(layout.Warnings,
			fmt.Sprintf("the %s belongs to a graph type, which is not copied: it becomes a plain constraint", c))
	}
	properties, err := d.conn.Tokens(ctx, "db.propertyKeys")
	if err != nil {
		return nil, err
	}
	layout.NoteAbsent(part, properties)
	jobs, err := d.conn.Rows(ctx, "MATCH (entry:"+neo.LedgerLabel+" {kind: 'job'}) RETURN entry.name", nil)
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		layout.Warnings = append(layout.Warnings,
			fmt.Sprintf("a run of job %q to database %s has not completed", job[0], d.conn.Settings().Database))
		part.ExcludeProperties = append(slices.Clip(part.ExcludeProperties), neo.StampProperty)
	}
	if layout.Markers, err = d.markers(ctx); err != nil {
		return nil, err
	}
	err = layout.Narrow(part)
	for i := range layout.Relationships {
		layout.Relationships[i].SkipDangling = false // the server has left those out
	}
	return layout, err
}

func (d database) markers(ctx context.Context) (all []graph.Marker, _ error) {
	rows, err := d.conn.Rows(ctx, "MATCH (entry:"+neo.LedgerLabel+" {kind: 'sync'}) WHERE entry.label IS NOT NULL "+
		"RETURN entry.label, entry.property", nil)
	for _, row := range rows {
		all = append(all, graph.Marker{Label: fmt.Sprint(row[0]), Property: fmt.Sprint(row[1])})
	}
	return all, err
}

func (d database) labelSets(ctx context.Context) (sets [][]string, err error) {
	rows, err := d.conn.Rows(ctx, "MATCH (n) RETURN DISTINCT labels(n)", nil)
	for _, row := range rows {
		labels := neo.Strings(row[0])
		slices.Sort(labels)
		if !slices.Contains(labels, neo.LedgerLabel) {
			sets = append(sets, labels)
		}
	}
	slices.SortFunc(sets, slices.Compare)
	return slices.CompactFunc(sets, slices.Equal), err
}

// types gives those that join nodes with any of the labels, and the condition for that.
func (d database) types(ctx context.Context, labels []string) (types []string, where string, err error) {
	all, err := d.conn.Tokens(ctx, "db.relationshipTypes")
	if len(labels) == 0 || err != nil {
		return all, "", err
	}
	var tests []string
	for _, label := range labels {
		tests = append(tests, neo.Labels(label))
	}
	where = fmt.Sprintf("(source%s) AND (target%s)", strings.Join(tests, " OR source"),
		strings.Join(tests, " OR target"))
	for _, t := range all {
		rows, err := d.conn.Rows(ctx,
			fmt.Sprintf("MATCH (source)-[%s]->(target) WHERE %s RETURN 1 LIMIT 1", neo.Labels(t), where), nil)
		if err != nil {
			return nil, "", err
		}
		if len(rows) > 0 {
			types = append(types, t)
		}
	}
	return types, where, nil
}

func (d database) open(spec graph.Table) (*table, error) {
	var t *table
	switch {
	case spec.Nodes != nil:
		t = nodeTable(d.conn, NodeQuery{Labels: spec.Nodes})
	case spec.Relationships != "":
		t = relationshipTable(d.conn, RelationshipQuery{
			Type: spec.Relationships, Source: spec.Source, Target: spec.Target,
		})
	default:
		return nil, errors.New("a table from Neo4j is nodes, relationships or a query")
	}
	t.Params = maps.Clone(spec.Params)
	t.Columns = spec.Columns
	t.Cast = spec.Cast
	t.excluded = spec.Exclude
	t.Exact = true
	t.Workers = 1
	t.WorkDir = d.WorkDir
	var conditions []string
	if spec.Where != "" {
		conditions = append(conditions, "("+spec.Where+"\n)")
	}
	switch {
	case !spec.Bare:
	case len(spec.Columns) > 0:
		return nil, errors.New("a bare table has all its properties: leave some out with exclude")
	case spec.Nodes != nil:
		t.items = []item{{name: column.ID, cypher: "id(n)"}, t.properties(t.parts[0])}
		conditions = append(conditions, fmt.Sprint("size(labels(n)) = ", len(spec.Nodes)))
	default:
		t.items = []item{
			{name: column.RelID, cypher: "id(rel)"},
			{name: column.SourceID, cypher: "id(source)"},
			{name: column.TargetID, cypher: "id(target)"},
			t.properties(t.parts[0]),
		}
	}
	if spec.Since != nil && spec.Cast[spec.Since.Column] == "" {
		it, err := t.column(spec.Since.Column, false)
		if err != nil {
			return nil, err
		}
		t.Params = map[string]any{"_since": spec.Since.Value}
		maps.Copy(t.Params, spec.Params)
		conditions = append(conditions, "coalesce("+it.cypher+" >= $_since, true)")
	}
	t.Where = strings.Join(conditions, " AND ")
	return t, t.check()
}

// Pieces cuts a table's ids into ranges that have about as many rows each. A query is one piece.
func (d database) Pieces(ctx context.Context, spec graph.Table) (pieces []graph.Piece, _ error) {
	if spec.Query != "" {
		return []graph.Piece{{}}, d.conn.Read(ctx, func(tx *neo.Tx) error {
			params, err := d.conn.Params(spec.Params)
			if err == nil {
				_, err = tx.Explain(spec.Query, params)
			}
			return err
		})
	}
	t, err := d.open(spec)
	if err != nil {
		return nil, err
	}
	parts, err := d.cut(ctx, t)
	for _, part := range parts {
		part.Part = len(parts) > 1
		position, _ := json.Marshal(part) // it holds only numbers
		pieces = append(pieces, graph.Piece{Position: string(position), Rows: part.Rows})
	}
	return pieces, err
}

// Read is as in graph.Source.
func (d database) Read(ctx context.Context, spec graph.Table, piece graph.Piece) (*frame.Stream, error) {
	if spec.Query != "" {
		q := CypherQuery{Cypher: spec.Query, Params: spec.Params, Exact: true, Cast: spec.Cast, WorkDir: d.WorkDir}
		rows, err := q.stream(ctx, d.conn, false)
		if err != nil || len(spec.Columns) == 0 {
			return rows, err
		}
		return rows.Select(spec.Columns...)
	}
	t, err := d.open(spec)
	if err != nil {
		return nil, err
	}
	var part span
	if err := json.Unmarshal([]byte(piece.Position), &part); err != nil {
		return nil, fmt.Errorf("the piece is not one of Neo4j's: %w", err)
	}
	t.partial = part.Part
	if t.assigned, err = d.idsOf(ctx, t, part); err != nil {
		return nil, err
	}
	return t.stream(ctx, false)
}
