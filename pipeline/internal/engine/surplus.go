package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file leads the rows that have too many cells past a table's steps, to the entries that reject them.

// checkSurplus refuses such rows where they would pass for rows of nulls, or vanish.
func (un *unifier) checkSurplus(ctx context.Context, t *table, open opener) error {
	if t.File+t.Of+t.Output == "" && len(t.Steps) == 0 {
		return nil
	}
	rows, err := open(ctx)
	if err != nil {
		return err
	}
	if !rows.ArrowSchema().HasField(column.RejectCells) {
		return rows.Close()
	}
	rows, err = pickSurplus(rows, true)
	if err != nil {
		return err
	}
	first, err := rows.Head(1).Collect()
	if err != nil || first.Len() == 0 {
		return err
	}
	t.surplus = true
	if t.Output == "" && un.IsMapped(t.name) {
		return nil
	}
	return fmt.Errorf("the row %s has more cells than the table has columns, and only nodes and relationships can "+
		"reject a row: put a cell that holds the delimiter in quotes",
		value.Brief(first.Row(0).Map()[column.RejectCells]))
}

// pickSurplus gives either those rows or the others.
func pickSurplus(rows *frame.Stream, wanted bool) (*frame.Stream, error) {
	at := rows.ArrowSchema().FieldIndices(column.RejectCells)[0]
	return pickRows(rows, func(record arrow.Record, _ int64) (kept []int32, _ error) {
		get := column.Exact(record, at)
		for row := range int(record.NumRows()) {
			if text := get(row); (text != nil && text != "") == wanted {
				kept = append(kept, int32(row))
			}
		}
		return kept, nil
	})
}

// withoutSurplus takes the results of a read.
func withoutSurplus(rows *frame.Stream, err error) (*frame.Stream, error) {
	if err != nil || !rows.ArrowSchema().HasField(column.RejectCells) {
		return rows, err
	}
	if rows, err = pickSurplus(rows, false); err != nil {
		return nil, err
	}
	return rows.Drop(column.RejectCells)
}

// withSurplus puts them back, below what the steps have made.
func withSurplus(ctx context.Context, made *frame.Stream, open opener) (*frame.Stream, error) {
	rows, err := open(ctx)
	if err == nil {
		rows, err = pickSurplus(rows, true)
	}
	if err == nil {
		rows, err = rows.Select(column.RejectCells)
	}
	if err != nil {
		return nil, errors.Join(err, made.Close())
	}
	return made.Concat(rows)
}
