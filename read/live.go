package read

import (
	"context"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/scan"
)

// This file makes a database a graph.Rereader.

func (d database) Moment(ctx context.Context) (string, error) { return d.conn.Moment(ctx) }

// Labels goes by id alone, so no change of labels can hide a node from it.
func (d database) Labels(ctx context.Context, among []int64, each func(id int64, labels []string) error) error {
	t := nodeTable(d.conn, NodeQuery{WorkDir: d.WorkDir})
	t.items = []item{{name: column.ID, cypher: "id(n)"}, {name: column.Labels, cypher: "labels(n)"}}
	if among != nil {
		t.assigned = scan.ListOf(among).IDs()
	}
	if err := t.check(); err != nil {
		return err
	}
	return t.chunks(ctx, func(chunk column.Chunk) error {
		cells := func(name string) func(int) any {
			return column.Exact(chunk.Record, chunk.Record.Schema().FieldIndices(name)[0])
		}
		id := cells(column.ID)
		labels := cells(column.Labels)
		for row := range int(chunk.Record.NumRows()) {
			if err := each(id(row).(int64), neo.Strings(labels(row))); err != nil {
				return err
			}
		}
		return nil
	})
}

func (d database) Reread(ctx context.Context, spec graph.Table, among []int64) (*frame.Stream, error) {
	t, err := d.open(spec)
	if err != nil {
		return nil, err
	}
	t.assigned = scan.ListOf(among).IDs()
	t.partial = true
	return t.stream(ctx, false)
}
