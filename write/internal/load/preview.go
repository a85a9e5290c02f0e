package load

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/schema"
)

// Preview gives what Step would send for each row. It needs no Conn.
func (w Write) Preview(ctx context.Context, s graph.Step) (*frame.Frame, *graph.Report, error) {
	if err := w.Rows.Err(); err != nil {
		return nil, &graph.Report{}, err
	}
	nothingStored := func(keys.Key, schema.Kind) (schema.Kind, error) { return schema.KindNull, nil }
	rows, err := w.withKeys(s, nothingStored)
	if err != nil {
		return nil, &graph.Report{}, err
	}
	var entities []map[string]any
	opts := mapping.Options{
		Cast: w.Cast, Rejects: w.Rejects, MaxRejects: w.MaxRejects, WorkDir: w.WorkDir, Single: true,
	}
	report, err := mapping.Render(ctx, rows, s, opts, func(e *mapping.Element) error {
		entities = append(entities, cellsOf(e, s))
		return nil
	})
	report.Warnings = slices.Concat(rows.Warnings(), report.Warnings)
	if err != nil {
		return nil, report, err
	}
	table, err := tableOf(entities, s)
	return table, report, err
}

// cellsOf names the parts of an entity as a read does.
func cellsOf(e *mapping.Element, s graph.Step) map[string]any {
	cells := map[string]any{}
	add := func(e *mapping.Element, prefix string) {
		for _, p := range e.Properties {
			cells[prefix+p.Name] = value.Listed(p.Value)
		}
	}
	labels := func(e *mapping.Element) (distinct []string) {
		for _, label := range e.Tokens {
			distinct = lists.AddNew(distinct, label)
		}
		return lists.Without(distinct, "")
	}
	if s.Nodes != nil {
		add(e, "")
		cells[column.Labels] = labels(e)
		return cells
	}
	add(e, column.RelPrefix)
	cells[column.RelType] = cmp.Or(e.Tokens...)
	if e.Source != nil { // an element id needs no ends
		add(e.Source, column.SourcePrefix)
		add(e.Target, column.TargetPrefix)
		cells[column.SourceLabels], cells[column.TargetLabels] = labels(e.Source), labels(e.Target)
	}
	return cells
}

func tableOf(entities []map[string]any, s graph.Step) (*frame.Frame, error) {
	seen := map[string]any{}
	for _, cells := range entities {
		maps.Copy(seen, cells)
	}
	names := lists.SortedKeys(seen)
	if s.Nodes != nil {
		column.SortProperties(names)
	} else {
		column.SortRelationship(names)
	}
	return frame.FromRows(names, value.MapList(entities, func(cells map[string]any) []any {
		return value.MapList(names, func(name string) any { return cells[name] })
	}))
}
