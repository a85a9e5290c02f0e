package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/scan"
)

// This file runs the user's own Cypher for a subgraph.

var errWrites = errors.New("the subgraph's query writes, and may only read")

// explain has the server check the Cypher without running it, and gives its notes on names that it does not know.
func (d database) explain(ctx context.Context, part graph.Subgraph) (warnings []string, _ error) {
	params, err := d.conn.Params(part.Params)
	if err := cmp.Or(part.Check(), err); err != nil {
		return nil, err
	}
	cypher, what := part.Query, "query"
	if part.Where != "" {
		cypher = "MATCH (n) WHERE (\n" + part.Where + "\n) RETURN n"
		what = "condition, which calls its node n"
	}
	var summary neo4j.ResultSummary
	err = d.conn.Read(ctx, func(tx *neo.Tx) (err error) {
		summary, err = tx.Explain(cypher, params)
		return err
	})
	switch {
	case neo.Is(err, "AccessMode"), err == nil && summary.StatementType() != neo4j.StatementTypeReadOnly:
		return nil, errWrites
	case err != nil:
		return nil, fmt.Errorf("the subgraph's %s: %w", what, err)
	}
	return unknownNames(neo.Notes(summary), "LabelWarning", "RelationshipTypeWarning", "PropertyKeyWarning"), nil
}

func (c *chooser) findSeeds(ctx context.Context) error {
	if c.part.Query != "" {
		return c.runQuery(ctx)
	}
	where := c.keeps("n") + " AND (\n" + c.part.Where + "\n)"
	t := nodeTable(c.conn, NodeQuery{Where: where, Params: c.part.Params, WorkDir: c.WorkDir})
	if err := t.check(); err != nil {
		return err
	}
	match, err := t.match()
	if err != nil {
		return err
	}
	all, err := match.Measure(ctx)
	if err == nil {
		c.nodes, err = match.Set(ctx, all.Rows)
	}
	if err != nil {
		return fmt.Errorf("the subgraph's condition: %w", err)
	}
	return nil
}

// result has the ids of what a query returns.
type result struct {
	nodes, relationships *spill.Ints
	// linked is set once it has returned a relationship or a path.
	linked bool
}

func (c *chooser) runQuery(ctx context.Context) error {
	r := result{nodes: spill.NewInts(c.WorkDir, setBytes), relationships: spill.NewInts(c.WorkDir, setBytes)}
	defer r.clear()
	params, err := c.conn.Params(c.part.Params)
	if err != nil {
		return err
	}
	err = c.conn.Read(ctx, func(tx *neo.Tx) error {
		r.clear() // another attempt may return other rows
		rows, err := tx.RunAsIs(c.part.Query, params)
		if err == nil {
			_, err = rows.Each(func(row []any) error { return r.add(row) })
		}
		if neo.TooLarge(err) {
			return neo.Final(err)
		}
		return neo.AgainIfDeleted(err)
	})
	if err != nil {
		return fmt.Errorf("the subgraph's query: %w", err)
	}
	return c.keepResult(ctx, r)
}

// keepResult leaves out the nodes of other labels, and those that a procedure has only made up.
func (c *chooser) keepResult(ctx context.Context, r result) error {
	nodes, err := scan.NewSet(c.WorkDir, r.nodes.Each)
	if err != nil {
		return err
	}
	defer nodes.Close()
	if c.nodes, err = c.gather(ctx, nodes, seekNodes+"WHERE "+c.keeps("n")+" WITH id(n) AS _id"); err != nil {
		return err
	}
	if absent := nodes.Len() - c.nodes.Len(); absent > 0 && len(c.part.Labels) == 0 {
		c.warnings = append(c.warnings, fmt.Sprintf("the subgraph lacks %s of the query's result: "+
			"those that are virtual, deleted, or cypherframe's own", value.Count(absent, "node")))
	}
	if r.linked && c.part.Hops == 0 {
		c.returned, err = scan.NewSet(c.WorkDir, r.relationships.Each)
	}
	return err
}

func (r *result) clear() {
	r.linked = false
	_, _ = r.nodes.Close(), r.relationships.Close() // scratch space
}

// add takes one of the driver's values.
//
//nolint:staticcheck // only the integer ids can be sought on every server
func (r *result) add(v any) (err error) {
	switch v := v.(type) {
	case neo4j.Node:
		return r.nodes.Add(v.Id)
	case neo4j.Relationship:
		r.linked = true
		return cmp.Or(r.relationships.Add(v.Id), r.nodes.Add(v.StartId), r.nodes.Add(v.EndId))
	case neo4j.Path:
		r.linked = true
		for _, node := range v.Nodes {
			err = cmp.Or(err, r.nodes.Add(node.Id))
		}
		for _, relationship := range v.Relationships {
			err = cmp.Or(err, r.relationships.Add(relationship.Id))
		}
	case []any:
		for _, item := range v {
			err = cmp.Or(err, r.add(item))
		}
	case map[string]any:
		for _, item := range v {
			err = cmp.Or(err, r.add(item))
		}
	}
	return err
}
