package scan

import (
	"bytes"
	"context"
	"io"
	"math"

	"github.com/cypherframe/cypherframe/internal/base/spill"
)

// This file finds the ids of the entities that a statement calls e.

// matching tries every id from the first to the last, where that is cheaper than a list of them.
func (g Graph) matching(ctx context.Context, relationships bool, match string, params map[string]any, emit Emit) error {
	const thinnest = 16
	var next, last, count int64
	err := g.Stream(ctx, match+" RETURN coalesce(min(id(e)), 0), coalesce(max(id(e)), -1), count(*)", params, func() {}, func(row []any) error {
		next, last, count = row[0].(int64), row[1].(int64), row[2].(int64)
		return nil
	})
	if err != nil {
		return err
	} else if count > 0 && (uint64(last-next)/thinnest > uint64(count) || last == math.MaxInt64) {
		return g.listed(ctx, relationships, match, params, emit)
	}
	return g.pages(ctx, relationships, func(n int) (ids []int64, _ error) {
		for ; len(ids) < n && next <= last; next++ {
			ids = append(ids, next)
		}
		return ids, nil
	}, emit)
}

func (g Graph) listed(ctx context.Context, relationships bool, match string, params map[string]any, emit Emit) error {
	const sortBytes = 32 << 20
	sorter := spill.NewSorter(g.WorkDir, sortBytes)
	defer func() { _ = sorter.Close() }() // scratch space
	restart := func() {
		_ = sorter.Close()
		sorter = spill.NewSorter(g.WorkDir, sortBytes)
	}
	err := g.Stream(ctx, match+" RETURN id(e)", params, restart, func(row []any) error {
		return sorter.Add(spill.AppendInt(nil, row[0].(int64)), nil)
	})
	if err != nil {
		return err
	}
	next, err := sorter.Sorted()
	if err != nil {
		return err
	}
	var last []byte
	ended := false
	return g.pages(ctx, relationships, func(n int) (ids []int64, _ error) {
		for len(ids) < n && !ended {
			key, _, err := next()
			if ended = err == io.EOF; ended { //nolint:errorlint // a cut file wraps it
				break
			} else if err != nil {
				return nil, err
			} else if !bytes.Equal(key, last) {
				ids, last = append(ids, spill.Int(key)), key
			}
		}
		return ids, nil
	}, emit)
}
