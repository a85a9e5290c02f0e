package graphfile

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/internal/streaming"
	"github.com/cypherframe/cypherframe/schema"
)

// This file gives the rows of a staged table.

// propertyName gives "" for ids that are not kept. Those that are go into id, or into _id if some entity has that.
func (s *stage) propertyName(of *table, name string) string {
	if name != idName {
		return name
	}
	if !s.namedIDs[side(of.relationship)] {
		return ""
	}
	name = "id"
	for taken := true; taken; {
		taken = false
		for _, t := range s.tables {
			if t.relationship == of.relationship && t.columns[name] != nil {
				name, taken = "_"+name, true
			}
		}
	}
	return name
}

func (t *table) columnName(property string) string {
	if t.relationship {
		return column.RelPrefix + property
	}
	return column.Escape(property)
}

// tableReader fills chunks with the rows of one table.
type tableReader struct {
	*stage
	table *table
	batch *infer.Batch
	// leading names the columns of the id or the ends, and columns that of each property that is wanted.
	leading []string
	columns map[string]string
}

func (s *stage) stream(ctx context.Context, t *table, spec graph.Table) (*frame.Stream, error) {
	r := &tableReader{stage: s, table: t, leading: []string{column.ID}, columns: map[string]string{}}
	if t.relationship {
		r.leading = []string{column.SourceID, column.TargetID}
	}
	var names []string
	for own := range t.columns {
		property := s.propertyName(t, own)
		if property != "" && !slices.Contains(spec.Exclude, t.columnName(property)) {
			r.columns[own] = t.columnName(property)
			names = append(names, t.columnName(property))
		}
	}
	names = slices.Concat(r.leading, lists.Sorted(names))
	casts, err := column.ParseCasts(spec.Cast, names)
	if err != nil {
		return nil, err
	}
	for _, name := range spec.Columns {
		if !slices.Contains(names, name) {
			return nil, column.Missing(name, names)
		}
	}
	if len(spec.Columns) > 0 {
		names = slices.Clone(spec.Columns)
	}
	if t.bad > 0 {
		names = append(names, column.RejectCells)
	}
	r.batch = infer.NewBatch(casts)
	rows, err := infer.Table{
		Exact: true, WorkDir: s.WorkDir, Casts: casts, Chunks: r.chunks,
		Describe: func(tally column.Tally, _ int64) (_, warnings []string, _ error) {
			for _, name := range r.leading {
				tally.Column(name).Declare(schema.Type{Kind: schema.KindInteger})
			}
			return names, nil, nil
		},
	}.Stream(ctx)
	if err != nil || t.bad == 0 {
		return rows, err
	}
	fields := rows.ArrowSchema().Fields()
	fields[len(fields)-1] = column.Marked(fields[len(fields)-1], column.CausesKey, "true")
	marked := streaming.Producer(rows)
	marked.Schema = arrow.NewSchema(fields, nil) // the stream gives it to each record
	return frame.NewStream(marked)
}

func (r *tableReader) chunks(ctx context.Context, emit func(column.Chunk) error) error {
	err := r.rows.Each(r.table.bucket, func(rows []byte) error {
		for rest := value.Reader(rows); len(rest) > 0; {
			size := rest.Count()
			if err := r.addRow(rest[:size]); err != nil {
				return err
			}
			rest = rest[size:]
			if !r.batch.Full() {
				continue
			}
			if err := emit(r.batch.Chunk()); err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	})
	if err != nil || r.batch.Rows() == 0 {
		return err
	}
	return emit(r.batch.Chunk())
}

func (r *tableReader) addRow(row value.Reader) error {
	for _, name := range r.leading {
		if err := r.set(name, row.Next()); err != nil {
			return err
		}
	}
	if fault := takeText(&row); fault != "" {
		if err := r.set(column.RejectCells, fault); err != nil {
			return err
		}
	}
	for len(row) > 0 {
		own := r.take(&row)
		v := row.Next()
		if r.columns[own] == "" {
			continue
		}
		if err := r.set(r.columns[own], r.settle(r.table.columns[own], v)); err != nil {
			return err
		}
	}
	r.batch.EndRow()
	return nil
}

// settle gives a value the form that the whole of its column calls for.
func (r *tableReader) settle(p *profile, v any) any {
	switch v := v.(type) {
	case []byte:
		return slices.Clone(v) // the bucket's buffer is reused
	case string:
		if p.restores() {
			return restore(v)
		}
	}
	if r.repeats == repeatsAddUp && p.lists > 0 {
		return asList(v)
	}
	return v
}

func (r *tableReader) set(name string, v any) error {
	cells, err := r.batch.Column(name)
	if err == nil {
		err = cells.Set(v)
	}
	if err != nil {
		return fmt.Errorf("column %q: %w", name, err)
	}
	return nil
}
