package read

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/scan"
	"github.com/cypherframe/cypherframe/schema"
)

// table is a read of nodes or of relationships. The two differ only in their pattern.
type table struct {
	NodeQuery
	conn *neo.Conn
	// parts are the variables of the pattern. The ids of the first cut the table into pages.
	parts []part
	// pattern has the labels and the type, and bare has none, which makes the server seek by id.
	pattern, bare string
	sort          func(names []string)

	// excluded are the columns that the server need not send.
	excluded []string
	// assigned, if set, are the ids to read, and partial tells that the table has others.
	assigned *scan.IDs
	partial  bool

	// These are set by check.
	params map[string]any
	casts  map[string]schema.Type
	items  []item

	// rowBytes is the size of recent rows, or 0 before the first.
	rowBytes atomic.Int64
}

// part is one variable, with the columns that it gives.
type part struct {
	variable string
	tokens   []string // its labels, or its type
	prefix   string
	id, kind string // the columns of its element id, and of its labels or type
}

func nodeTable(conn *neo.Conn, q NodeQuery) *table {
	return &table{
		NodeQuery: q, conn: conn, sort: column.SortProperties,
		parts:   []part{{variable: "n", tokens: q.Labels, id: column.ElementID, kind: column.Labels}},
		pattern: "(n" + neo.Labels(q.Labels...) + ")", bare: "(n)",
	}
}

func relationshipTable(conn *neo.Conn, q RelationshipQuery) *table {
	var types []string
	if q.Type != "" {
		types = []string{q.Type}
	}
	return &table{
		NodeQuery: NodeQuery{
			Where: q.Where, Params: q.Params, Columns: q.Columns, OrderBy: q.OrderBy, Limit: q.Limit,
			Exact: q.Exact, Cast: q.Cast, Workers: q.Workers, WorkDir: q.WorkDir, Progress: q.Progress,
		},
		conn: conn, sort: column.SortRelationship,
		parts: []part{
			{"rel", types, column.RelPrefix, column.RelElementID, column.RelType},
			{"source", q.Source, column.SourcePrefix, column.SourceElementID, column.SourceLabels},
			{"target", q.Target, column.TargetPrefix, column.TargetElementID, column.TargetLabels},
		},
		pattern: fmt.Sprintf("(source%s)-[rel%s]->(target%s)", neo.Labels(q.Source...), neo.Labels(types...),
			neo.Labels(q.Target...)),
		bare: "(source)-[rel]->(target)",
	}
}

var errNoDatabase = errors.New("a read needs a database")

func (t *table) check() (err error) {
	if t.conn == nil {
		return errNoDatabase
	}
	if t.Limit < 0 || t.Workers < 0 {
		return errors.New("the limit and the number of workers cannot be negative")
	}
	for _, p := range t.parts {
		for _, token := range p.tokens {
			if err := neo.CheckName(token); err != nil {
				return fmt.Errorf("label or type: %w", err)
			}
		}
	}
	if t.params, err = t.conn.Params(t.Params); err != nil {
		return err
	}
	if t.items == nil {
		if t.items, err = t.projection(); err != nil {
			return err
		}
	}
	casts := make(map[string]string, len(t.Cast))
	for name, declared := range t.Cast {
		it, err := t.column(name, false)
		if err != nil {
			return fmt.Errorf("cast: %w", err)
		}
		casts[it.name] = declared
	}
	t.casts, err = column.ParseCasts(casts, t.chosen())
	return err
}

// chosen names the columns that the user chose, or is nil.
func (t *table) chosen() (names []string) {
	for _, it := range t.items[:len(t.Columns)] {
		names = append(names, it.name)
	}
	return names
}

// reservedTypes lets an empty result have the same first columns as any other.
func (t *table) reservedTypes() map[string]schema.Type {
	text := schema.Type{Kind: schema.KindString}
	types := map[string]schema.Type{}
	for _, it := range t.items {
		switch {
		case !column.Reserved(it.name):
		case strings.HasPrefix(it.cypher, "id("):
			types[it.name] = schema.Type{Kind: schema.KindInteger}
		case strings.HasSuffix(it.name, "labels>"):
			types[it.name] = schema.Type{Kind: schema.KindList, Elem: &text}
		default:
			types[it.name] = text
		}
	}
	return types
}

func (t *table) stream(ctx context.Context, inMemory bool) (*frame.Stream, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	table := infer.Table{
		Chunks: t.chunks, Names: t.chosen,
		Casts: t.reservedTypes(), Exact: t.Exact, InMemory: inMemory, WorkDir: t.WorkDir,
	}
	maps.Copy(table.Casts, t.casts)
	var err error
	if table.Warnings, err = t.unknownProperties(ctx); err != nil {
		return nil, err
	}
	table.Describe = func(tally column.Tally, rows int64) ([]string, []string, error) {
		names := t.chosen()
		if names == nil {
			names = tally.Names()
			t.sort(names)
		}
		if t.partial {
			return names, nil, nil // what it lacks may be in another
		}
		if rows == 0 {
			warnings, err := t.unknownTokens(ctx)
			return names, warnings, err
		}
		var warnings []string
		for _, name := range names {
			if len(tally.Column(name).Kinds()) == 0 {
				warnings = append(warnings, fmt.Sprintf("column %q is null in every row: is its name right?", name))
			}
		}
		return names, warnings, nil
	}
	return table.Stream(ctx)
}

// unknownProperties asks the server about the names in a condition, an order, or declared columns.
// To Cypher a misspelt one is only null.
func (t *table) unknownProperties(ctx context.Context) (warnings []string, err error) {
	uses, err := t.orderKeys()
	for _, it := range t.items {
		if _, declared := t.casts[it.name]; declared {
			uses = append(uses, it.cypher)
		}
	}
	if err != nil || t.Where == "" && len(uses) == 0 {
		return nil, err
	}
	uses = append(uses, "id("+t.parts[0].variable+")")
	cypher := fmt.Sprintf("MATCH %s%s RETURN 1 ORDER BY %s", t.pattern, t.where(t.Where), strings.Join(uses, ", "))
	err = t.conn.Read(ctx, func(tx *neo.Tx) error {
		summary, err := tx.Explain(cypher, t.params)
		if err == nil {
			warnings = unknownNames(neo.Notes(summary), "PropertyKeyWarning")
		}
		return err
	})
	return warnings, err
}

// unknownTokens explains an empty result that a misspelt label or type has caused.
func (t *table) unknownTokens(ctx context.Context) (warnings []string, err error) {
	for _, p := range t.parts {
		if len(p.tokens) == 0 {
			continue
		}
		procedure, message := "db.labels", "no node has the label %q"
		if p.kind == column.RelType {
			procedure = "db.relationshipTypes"
			message = "no relationship has the type %q"
		}
		known, err := t.conn.Tokens(ctx, procedure)
		if err != nil {
			return nil, err
		}
		for _, token := range p.tokens {
			if slices.Contains(known, token) {
				continue
			}
			warning := fmt.Sprintf(message, token)
			if len(known) > 0 {
				warning += ": the database has " + value.List(known)
			}
			warnings = append(warnings, warning)
		}
	}
	return warnings, nil
}

// withProgress reports progress as chunks pass.
func withProgress(progress func(graph.Progress), total int64, emit func(column.Chunk) error) func(column.Chunk) error {
	if progress == nil {
		return emit
	}
	var done int64
	return func(chunk column.Chunk) error {
		done += chunk.Record.NumRows()
		progress(graph.Progress{Step: graph.StepReading, Done: done, Total: total})
		return emit(chunk)
	}
}
