package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

// This file reads a subgraph. The source finds its ids once, and each piece is a file of them in the work folder.
// So a resumed run and every worker read the same subgraph, even if its query would give another the next time.

// choose cuts the tables of a subgraph into pieces, unless an earlier run has.
func (ex extractor) choose(ctx context.Context) error {
	if ex.Subgraph == nil || ex.work.Chosen != nil || len(ex.faults) > 0 {
		return nil
	}
	source, err := ex.connect(ctx, ex.From)
	if err != nil {
		return err
	}
	chooser, err := ex.Chooser(source)
	if err != nil {
		return err
	}
	if err := ex.saveMoment(ctx); err != nil {
		return err
	}
	ex.progress(graph.Progress{Step: "finding the subgraph"})
	names := lists.Keep(ex.TableNames(), ex.InSubgraph)
	var tables []graph.Table
	for _, name := range names {
		tables = append(tables, ex.Tables[name].Table)
	}
	// The last one has every node, even one whose labels are new since the source was described.
	tables = append(tables, graph.Table{Nodes: []string{}})
	pieces := make([][]graph.Piece, len(tables))
	warnings, err := chooser.Choose(ctx, *ex.Subgraph, tables, func(table int, ids []int64) error {
		name := "ids-" + rand.Text() + ".json"
		pieces[table] = append(pieces[table], graph.Piece{Position: name, Rows: int64(len(ids))})
		return ex.work.store(ctx, name, ids)
	})
	ex.warn(warnings...)
	if err != nil {
		return err
	}
	if ex.work.Chosen = pieces[len(names)]; ex.work.Chosen == nil {
		return ex.refuseEmptySubgraph()
	}
	ex.work.Warnings = lists.AddNew(ex.work.Warnings, warnings...)
	for i, name := range names {
		ex.setChosen(name, pieces[i])
	}
	if ex.Transfer != nil {
		ex.work.Layout, err = ex.Layout()
	}
	return err
}

func (ex extractor) refuseEmptySubgraph() error {
	if ex.Subgraph.Query != "" {
		return spec.Refuse("the query finds nothing to copy in %s: it must return whole nodes, relationships "+
			"or paths, as with RETURN n, and not only their properties", ex.From)
	}
	return spec.Refuse("no node in %s meets the condition: names and values are case-sensitive", ex.From)
}

// setChosen gives a table its pieces. A plain copy has no table for what its subgraph lacks.
func (ex extractor) setChosen(name string, pieces []graph.Piece) {
	switch {
	case pieces != nil:
		ex.work.Pieces[name] = pieces
	case ex.Transfer == nil || ex.Transfer.Merge || ex.verifying:
		ex.work.Pieces[name] = []graph.Piece{{}}
	default:
		delete(ex.Tables, name)
		ex.Nodes = slices.DeleteFunc(ex.Nodes, func(n graph.Nodes) bool { return n.Table == name })
		ex.Relationships = slices.DeleteFunc(ex.Relationships,
			func(r graph.Relationships) bool { return r.Table == name })
	}
}

func (w *work) chosenIDs(ctx context.Context, piece graph.Piece) (ids []int64, _ error) {
	if piece.Rows == 0 {
		return nil, nil
	}
	_, err := w.load(ctx, piece.Position, &ids)
	if err == nil && int64(len(ids)) != piece.Rows {
		err = w.damaged()
	}
	return ids, err
}

func (t *table) readChosen(ctx context.Context, piece graph.Piece) (*frame.Stream, error) {
	source, ok := t.source.(graph.Rereader)
	if !ok {
		return nil, fmt.Errorf("the source of table %s cannot be read by id", t.name)
	}
	ids, err := t.chosenIn.chosenIDs(ctx, piece)
	if err != nil {
		return nil, err
	}
	return source.Reread(ctx, t.Table.Table, ids)
}

// testAgain has the second read of a changed source test the subgraph's condition. That keeps out a node
// that has taken the id of a chosen one.
func (m *mender) testAgain() {
	part := m.Subgraph
	if part == nil || part.Where == "" || part.Hops > 0 || neo.IsRandom(part.Where) {
		return
	}
	for _, t := range m.nodes {
		t.Where = "(" + strings.Join(lists.Without([]string{t.Where, part.Where}, ""), "\n) AND (") + "\n)"
		params := map[string]any{}
		maps.Copy(params, part.Params)
		maps.Copy(params, t.Params)
		t.Params = params
	}
}

// eachPresent gives the nodes that ought to be in a table: all that the source has, or those that were chosen.
func (m *mender) eachPresent(ctx context.Context, each func(id int64) error) error {
	present := func(id int64, labels []string) error {
		if t := m.tableFor(labels); t != nil && (!t.isFiltered() || m.Subgraph != nil) {
			return each(id)
		}
		return nil
	}
	if m.Subgraph == nil {
		return m.live.Labels(ctx, nil, present)
	}
	for _, piece := range m.work.Chosen {
		ids, err := m.work.chosenIDs(ctx, piece)
		if err == nil {
			err = m.live.Labels(ctx, ids, present)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
