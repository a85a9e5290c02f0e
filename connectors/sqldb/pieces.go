package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file cuts a table into ranges of its key. A piece has the keys above one bound, up to and with the
// next. The first and the last are open, so the pieces hold every row whatever comes or goes.

// order gives the columns to cut by, or nil.
func (t *table) order() []*field {
	key := t.key()
	if t.rowID != nil {
		return []*field{t.rowID}
	}
	if t.view || slices.ContainsFunc(key, func(f *field) bool { return !f.ordered }) {
		return nil
	}
	return key
}

// Pieces is as in graph.Source. It finds the faults of a table before any is read.
func (s *source) Pieces(ctx context.Context, spec graph.Table) ([]graph.Piece, error) {
	spec, _, err := s.asRelation(ctx, spec)
	if err != nil {
		return nil, err
	}
	r, err := s.plan(ctx, spec, nil, nil)
	if err != nil {
		return nil, err
	}
	t := r.table
	whole := t != nil && spec.Where == "" && spec.Since == nil
	var bounds [][]any
	err = s.withConn(ctx, func(ctx context.Context, c conn) error {
		if _, err := c.query(ctx, r.emptySQL, r.args, nil); err != nil || t == nil || t.order() == nil {
			return err
		}
		if whole {
			bounds, err = s.splitByRange(ctx, c, t)
		}
		if bounds == nil && err == nil {
			bounds, err = s.splitByIndex(ctx, c, t, spec)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	pieces := make([]graph.Piece, len(bounds)+1)
	bounds = slices.Concat([][]any{{}}, bounds, [][]any{{}}) // an empty bound is open
	for i := range pieces {
		if whole {
			pieces[i].Rows = t.rows / int64(len(pieces))
		}
		if len(pieces) > 1 {
			pieces[i].Position = value.Tagged([]any{bounds[i], bounds[i+1]})
		}
	}
	return pieces, nil
}

func boundsOf(piece graph.Piece) (low, high []any, _ error) {
	if piece.Position == "" {
		return nil, nil, nil
	}
	parsed, _ := value.ParseTagged(piece.Position)
	if pair, _ := parsed.([]any); len(pair) == 2 {
		low, _ = pair[0].([]any)
		high, _ = pair[1].([]any)
		return low, high, nil
	}
	return nil, nil, errors.New("the piece is not one that this source has cut")
}

// splitByRange cuts a key that starts with an integer into equal ranges, which reads no rows. It
// gives nil where these would be uneven.
func (s *source) splitByRange(ctx context.Context, c conn, t *table) (bounds [][]any, _ error) {
	key := t.order()
	// With dynamic types, only a rowid is sure to be an integer.
	if key[0].kind != schema.KindInteger || s.dynamicTypes && t.rowID == nil {
		return nil, nil
	}
	first := s.refs(t, key)[0]
	rows, err := queryText(ctx, c,
		fmt.Sprintf("SELECT (SELECT MIN(%s) FROM %s), (SELECT MAX(%[1]s) FROM %[2]s)", first, s.from(t)))
	if err != nil {
		return nil, err
	}
	low, errLow := strconv.ParseInt(rows[0][0], 10, 64)
	high, errHigh := strconv.ParseInt(rows[0][1], 10, 64)
	span := high - low
	size := int64(s.PieceRows)
	const mostGaps, fewestValues = 4, 100
	count := max(t.rows, size)/size + 1
	sparse := span/mostGaps > max(t.rows, size)
	coarse := len(key) > 1 && (t.rows == 0 || span < count*fewestValues)
	if errLow != nil || errHigh != nil || span < 0 || sparse || coarse {
		return nil, nil
	}
	width := max(span/count+1, size)
	if len(key) > 1 {
		width = span/count + 1
	}
	bounds = [][]any{}
	for at := width; at <= span; at += width {
		bounds = append(bounds, []any{low + at - 1})
	}
	return bounds, nil
}

// splitByIndex walks the key's index, and notes the last key of every so many.
func (s *source) splitByIndex(ctx context.Context, c conn, t *table, spec graph.Table) (bounds [][]any, _ error) {
	key := s.refs(t, t.order())
	var inner, outer, backwards []string
	for i, name := range key {
		inner = append(inner, fmt.Sprint(name, " AS k", i))
		outer = append(outer, fmt.Sprint(s.asStored, "k", i))
		backwards = append(backwards, fmt.Sprint("k", i, " DESC"))
	}
	var last []any
	for {
		q, err := s.filter(t, spec)
		if err != nil {
			return nil, err
		}
		q.compare(key, ">", last)
		piece := fmt.Sprintf("SELECT %s FROM %s%s ORDER BY %s LIMIT %d",
			strings.Join(inner, ", "), s.from(t), q.where(), strings.Join(key, ", "), s.PieceRows)
		lastKey := fmt.Sprintf("SELECT %s FROM (%s) AS piece ORDER BY %s LIMIT 1",
			strings.Join(outer, ", "), piece, strings.Join(backwards, ", "))
		var next []any
		_, err = c.query(ctx, lastKey, q.args, func(cells []any) error {
			next = s.checkpointCells(cells)
			return nil
		})
		if err != nil || next == nil || value.Same(next, last) {
			return bounds[:max(len(bounds)-1, 0)], err
		}
		bounds = append(bounds, next)
		last = next
	}
}

// checkpointCells gives cells in a form that a checkpoint holds, and that the database takes back as the same.
func (s *source) checkpointCells(cells []any) []any {
	out := slices.Clone(cells)
	for i, cell := range out {
		if b, ok := cell.([]byte); ok && !s.dynamicTypes && utf8.Valid(b) {
			out[i] = string(b)
		} else if ok {
			out[i] = append([]byte{}, b...)
		}
	}
	return out
}
