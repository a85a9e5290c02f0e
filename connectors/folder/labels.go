package folder

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	names "github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/internal/streaming"
)

// This file lets a copy select by label from a file of dense ids, whose nodes may differ in their labels.

// labelsParam keeps the rows of a table whose column of labels has exactly these.
const labelsParam = "labels"

func labelsOf(cell any) []string {
	items, _ := cell.([]any)
	return value.MapList(items, value.Text)
}

// splitByLabels gives each set of labels in such a file a table and an entry of its own, as other exports have.
func (s *source) splitByLabels(ctx context.Context, l *graph.Layout) error {
	uses := countUses(&l.Mapping)
	taken := names.Names{}
	for name := range l.Tables {
		taken[strings.ToLower(name)] = true
	}
	var split []graph.Nodes
	for _, n := range l.Nodes {
		if n.LabelColumn != column.Labels || n.Ref == "" || len(n.Key) > 0 || uses[n.Table] > 1 {
			split = append(split, n)
			continue
		}
		table := l.Tables[n.Table]
		sets, err := s.labelSets(ctx, table)
		if err != nil {
			return err
		}
		delete(l.Tables, n.Table)
		delete(taken, strings.ToLower(n.Table))
		table.Exclude = append(slices.Clip(table.Exclude), column.Labels)
		for _, set := range lists.SortedKeys(sets) {
			own := n
			own.Labels = lists.AddNew(slices.Clone(n.Labels), sets[set]...)
			own.LabelColumn = ""
			own.Table = taken.Take(strings.Join(own.Labels, "+"))
			table.Params = map[string]any{labelsParam: value.Strings(sets[set])}
			l.Tables[own.Table] = table
			split = append(split, own)
		}
	}
	l.Nodes = split
	return nil
}

func (s *source) labelSets(ctx context.Context, table graph.Table) (map[string][]string, error) {
	if _, err := s.Pieces(ctx, table); err != nil {
		return nil, err
	}
	rows, err := s.open(ctx, s.Tables[table.Relation], []string{column.Labels}, graph.Piece{})
	if err != nil {
		return nil, err
	}
	sets := map[string][]string{}
	return sets, rows.Each(func(f *frame.Frame) error {
		for _, cell := range column.Values(column.GetAt(f.Records()[0], 0), f.Len()) {
			labels := labelsOf(cell)
			if name := strings.Join(labels, "\x00"); sets[name] == nil {
				sets[name] = value.MapList(labels, strings.Clone) // let go of the frame
			}
		}
		return nil
	})
}

// withLabels keeps the rows that have exactly these labels.
func withLabels(rows *frame.Stream, labels []string) (*frame.Stream, error) {
	at, err := column.Find(rows.ArrowSchema(), column.Labels)
	if err != nil {
		return nil, errors.Join(err, rows.Close())
	}
	kept := streaming.Producer(rows)
	kept.Rows = 0
	next := kept.Next
	kept.Next = func() (arrow.Record, error) {
		record, err := next()
		if err != nil {
			return nil, err
		}
		get := column.GetAt(record, at)
		picks := lists.Keep(column.Sequence[int32](int(record.NumRows())), func(row int32) bool {
			return slices.Equal(labelsOf(get(int(row))), labels)
		})
		arrays, err := column.TakeAll(record.Columns(), picks)
		if err != nil {
			return nil, err
		}
		return array.NewRecord(record.Schema(), arrays, int64(len(picks))), nil
	}
	return frame.NewStream(kept)
}
