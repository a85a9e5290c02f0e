package sqldb

import (
	"context"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/schema"
)

// This file finds the indexes that Neo4j could not have. A database compresses or hashes a long value, and
// Neo4j refuses it: a constraint in the middle of the load, and an index at its end.

const (
	// longestKey is about the most bytes that an index of Neo4j takes.
	longestKey = 8000
	// shortText is a number of characters of which several columns fit in that, at four bytes each.
	shortText = 300
	tooLong   = "a value has more than the 8 kB that an index of Neo4j holds"
)

// canBeLong tells the types whose values can be long. A column of SQLite may have no type.
func (t *sqlType) canBeLong() bool {
	return slices.Contains([]schema.Kind{schema.KindString, schema.KindBytes, schema.KindList, schema.KindNull}, t.kind)
}

// checkSizes marks each index that has too long a value, in one pass over the table. It is then no key either.
func (s *source) checkSizes(ctx context.Context, t *table, _ *mapper) error {
	var unbounded []*index
	var longest []string
	for _, x := range t.indexes {
		var sizes []string
		short := true
		for i, ref := range s.refs(t, x.fields) {
			if f := x.fields[i]; f.canBeLong() && !f.decimal {
				sizes = append(sizes, "COALESCE("+s.size(f, ref)+", 0)")
				short = short && f.short
			}
		}
		if x.unsupported == "" && !x.fullText && (!short || len(sizes)*shortText*4 > longestKey) {
			unbounded = append(unbounded, x)
			longest = append(longest, "MAX("+strings.Join(sizes, " + ")+")")
		}
	}
	if unbounded == nil {
		return nil
	}
	rows, err := s.ask(ctx, "SELECT "+strings.Join(longest, ", ")+" FROM "+s.from(t))
	if err != nil {
		return err
	}
	for i, x := range unbounded {
		if number(rows[0][i]) > longestKey {
			x.unsupported = tooLong
			x.primary = false
		}
	}
	return nil
}
