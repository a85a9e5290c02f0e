package read

import (
	"bytes"
	"context"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file makes a database a graph.Rereader.

func (d database) Moment(ctx context.Context) (string, error) { return d.conn.Moment(ctx) }

// Labels goes by id alone, so no change of labels can hide a node from it.
func (d database) Labels(ctx context.Context, among []int64, each func(id int64, labels []string) error) error {
	s := nodeScan(d.conn, NodeQuery{WorkDir: d.WorkDir})
	s.items = []item{{name: column.ID, cypher: "id(n)"}, {name: column.Labels, cypher: "labels(n)"}}
	if among != nil {
		s.assigned = idsFrom(among)
	}
	if err := s.check(); err != nil {
		return err
	}
	return s.chunks(ctx, func(chunk column.Chunk) error {
		cells := func(name string) func(int) any {
			return column.Exact(chunk.Record, chunk.Record.Schema().FieldIndices(name)[0])
		}
		id, labels := cells(column.ID), cells(column.Labels)
		for row := range int(chunk.Record.NumRows()) {
			if err := each(id(row).(int64), neo.Strings(labels(row))); err != nil {
				return err
			}
		}
		return nil
	})
}

func (d database) Reread(ctx context.Context, t graph.Table, among []int64) (*frame.Stream, error) {
	s, err := d.scan(t)
	if err != nil {
		return nil, err
	}
	s.assigned, s.partial = idsFrom(among), true
	return s.stream(ctx, false)
}

func idsFrom(all []int64) *ids {
	var list []byte
	for _, id := range all {
		list = spill.AppendInt(list, id)
	}
	return &ids{total: int64(len(all)), last: int64(len(all)) - 1, list: bytes.NewReader(list)}
}
