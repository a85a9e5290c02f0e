package frame

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file works out the aggregates. Arrow v17 has no kernels for them.

// each adds a column of one value for each group to the result.
func (g *groups) each(name string, kind schema.Kind, of func(group int) any) {
	c := schema.Column{Name: name, Type: schema.Type{Kind: kind}}
	g.fields = append(g.fields, c.ArrowField())
	g.arrays = append(g.arrays, column.Build(c.Type, column.Values(of, len(g.first))))
}

// present gives the group of each row, or None where the column is null.
func (g *groups) present(at int) []int32 {
	of := slices.Clone(g.of)
	null := column.IsNull(g.record.Column(at))
	for row := range of {
		if null(row) {
			of[row] = column.None
		}
	}
	return of
}

// count counts rows if at is negative.
func (g *groups) count(at int, name string) error {
	counts := make([]int64, len(g.first))
	of := g.of
	if at >= 0 {
		of = g.present(at)
	}
	for _, group := range of {
		if group != column.None {
			counts[group]++
		}
	}
	g.each(name, schema.KindInteger, func(group int) any { return counts[group] })
	return nil
}

func (g *groups) totals(at int) ([]value.Total, error) {
	if t := g.columns[at].Type; !numeric(t) && t.Kind != schema.KindNull {
		return nil, fmt.Errorf("the column is %s: cast it to integer or float", t)
	}
	totals := make([]value.Total, len(g.first))
	a := g.record.Column(at)
	integers, _ := a.(*array.Int64)
	floats, _ := a.(*array.Float64)
	get := column.GetAt(g.record, at)
	for row, group := range g.present(at) {
		switch {
		case group == column.None:
		case integers != nil:
			totals[group].AddInteger(integers.Value(row))
		case floats != nil:
			totals[group].AddFloat(floats.Value(row))
		default:
			switch v := get(row).(type) {
			case int64:
				totals[group].AddInteger(v)
			case float64:
				totals[group].AddFloat(v)
			default:
				return nil, fmt.Errorf("row %d: %w", row+1, value.Check(v))
			}
		}
	}
	return totals, nil
}

func (g *groups) sum(at int, name string) error {
	totals, err := g.totals(at)
	if err != nil {
		return err
	}
	kind := g.columns[at].Type.Kind
	g.each(name, kind, func(group int) any {
		t := totals[group]
		n, fits := t.Integer()
		switch {
		case !fits:
			err = errors.New("it is too large for an integer: cast the column to float")
			return nil
		case t.Count == 0:
			return nil
		case kind == schema.KindInteger:
			return n
		}
		return t.Float()
	})
	return err
}

func (g *groups) mean(at int, name string) error {
	totals, err := g.totals(at)
	if err != nil {
		return err
	}
	g.each(name, schema.KindFloat, func(group int) any {
		if t := totals[group]; t.Count > 0 {
			return t.Float() / float64(t.Count)
		}
		return nil
	})
	return nil
}

func (g *groups) min(at int, name string) error { return g.extreme(at, name, 0) }

func (g *groups) max(at int, name string) error { return g.extreme(at, name, math.MaxUint64) }

// extreme adds the value whose rank is lowest, once the bits of flip are flipped.
func (g *groups) extreme(at int, name string, flip uint64) error {
	ranks, null, err := column.Ranks(g.record, at)
	if err != nil {
		return err
	}
	best := slices.Repeat([]int32{column.None}, len(g.first))
	lowest := make([]uint64, len(g.first))
	for row, group := range g.of {
		if rank := ranks[row] ^ flip; (best[group] == column.None || rank < lowest[group]) && !null(row) {
			best[group] = int32(row)
			lowest[group] = rank
		}
	}
	return g.rows(at, name, best)
}

func (g *groups) collect(at int, name string) error {
	rows, starts := gather(g.present(at), len(g.first))
	if g.hasCompanion(at) {
		get := column.Exact(g.record, at)
		lists := column.Values(func(group int) any {
			return value.MapList(rows[starts[group]:starts[group+1]], func(row int32) any { return get(int(row)) })
		}, len(g.first))
		chunk := column.NewChunk([]string{name}, [][]any{lists}, len(lists))
		unified := column.Tally(chunk.Censuses).Unify([]string{name}, true)
		g.fields = append(g.fields, unified.Schema.Fields()...)
		g.arrays = append(g.arrays, unified.Convert(chunk.Record).Columns()...)
		g.warnings = slices.Concat(g.warnings, unified.Warnings)
		return nil
	}
	items, err := column.Take(g.record.Column(at), column.Picks(rows))
	if err != nil {
		return err
	}
	field := arrow.Field{Name: name, Type: column.ListOf(g.arrow.Field(at)), Nullable: true}
	offsets := column.Buffers(nil, arrow.GetBytes(starts))
	lists := array.NewListData(array.NewData(field.Type, len(g.first), offsets, []arrow.ArrayData{items.Data()}, 0, 0))
	g.fields = append(g.fields, field)
	g.arrays = append(g.arrays, lists)
	return nil
}
