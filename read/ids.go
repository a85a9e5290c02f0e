package read

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/scan"
)

// findIDs lists the ids if they must be in order or chosen once, and otherwise leaves the choice to the scanner.
func (t *table) findIDs(ctx context.Context) (*scan.IDs, error) {
	if t.assigned != nil {
		return t.assigned, nil
	}
	if len(t.OrderBy) > 0 || t.Limit > 0 || t.filterIsRandom() {
		match, err := t.match()
		if err != nil {
			return nil, err
		}
		return match.InOrder(ctx)
	}
	match, err := t.widerMatch(ctx)
	if err != nil {
		return nil, err
	}
	return match.Find(ctx)
}

// match finds the ids to read, in the user's order and up to the limit.
func (t *table) match() (scan.Match, error) {
	cypher, err := t.firstOf("id("+t.parts[0].variable+") AS _id", t.Limit)
	return scan.Match{Conn: t.conn, Cypher: cypher, Params: t.params, WorkDir: t.WorkDir, InRuns: t.idsInRuns}, err
}

// firstOf gives Cypher that carries on with something of each row, in the user's order and up to a limit, if any.
func (t *table) firstOf(projection string, limit int64) (string, error) {
	keys, err := t.orderKeys()
	cypher := fmt.Sprintf("MATCH %s%s WITH %s", t.pattern, t.where(t.Where), projection)
	if len(keys) > 0 {
		cypher += " ORDER BY " + strings.Join(keys, ", ")
	}
	if limit > 0 {
		cypher += fmt.Sprintf(" LIMIT %d", limit)
	}
	return cypher, err
}

// widerMatch leaves out the labels of a relationship's ends where they exclude few.
// Each page tests them anyway, and to test them here would hold up all workers.
func (t *table) widerMatch(ctx context.Context) (scan.Match, error) {
	match, err := t.match()
	if err != nil || len(t.parts) == 1 || t.Where != "" || len(t.parts[1].tokens)+len(t.parts[2].tokens) == 0 {
		return match, err
	}
	rel := "-[rel" + neo.Labels(t.parts[0].tokens...) + "]->"
	// The server keeps each of these counts.
	patterns := []string{"()" + rel + "()"}
	for _, label := range t.parts[1].tokens {
		patterns = append(patterns, "("+neo.Labels(label)+")"+rel+"()")
	}
	for _, label := range t.parts[2].tokens {
		patterns = append(patterns, "()"+rel+"("+neo.Labels(label)+")")
	}
	const count = " RETURN count(rel) AS n"
	counts, err := t.conn.Rows(ctx, "MATCH "+strings.Join(patterns, count+" UNION ALL MATCH ")+count, nil)
	excludesMany := func(n []any) bool { return n[0].(int64) < counts[0][0].(int64)*3/4 }
	if err == nil && !slices.ContainsFunc(counts, excludesMany) {
		match.Cypher = "MATCH " + patterns[0] + " WITH id(rel) AS _id"
	}
	return match, err
}

// idsInRuns is as in scan.Match. Cypher cannot cut a result into runs as it goes,
// so a large table is gathered by runs of its nodes, or of its relationships' sources.
func (t *table) idsInRuns(ctx context.Context, rows int64) (string, error) {
	node, expand := t.parts[0], ""
	if len(t.parts) > 1 {
		node = t.parts[1]
		types := neo.Labels(t.parts[0].tokens...)
		expand = " MATCH (source)-[rel" + types + "]->(target) WITH source, rel, target SKIP 0"
	}
	all := scan.Match{Conn: t.conn, Cypher: "MATCH (n" + neo.Labels(node.tokens...) + ") WITH id(n) AS _id"}
	nodes, err := all.Measure(ctx)
	nodes.Rows = rows
	if err != nil || !nodes.Fills(scan.SeeksPerRecord) {
		return "", err
	}
	const run = 4096
	// SKIP 0 keeps the planner from trading the seek for a scan.
	seek := fmt.Sprintf("MATCH (%s) WHERE id(%[1]s) IN range(_first, _first + %d) WITH %[1]s SKIP 0",
		node.variable, run-1)
	gather := fmt.Sprintf("%s%s%s RETURN collect(id(%s)) AS _ids",
		seek, expand, t.where(t.Where, t.tokenTests()...), t.parts[0].variable)
	return fmt.Sprintf("UNWIND range(%d, %d, %d) AS _first CALL { WITH _first %s }",
		nodes.First, nodes.Last, run, gather), nil
}
