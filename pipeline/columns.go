package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/schema"
)

// This file checks the mapping against the columns of the tables.

// checkColumns checks each entry once, as soon as its table is ready.
func (r *run) checkColumns(ctx context.Context) {
	for _, s := range r.Steps() {
		t := r.tables[s.Table]
		if t == nil || t.open == nil || r.checked[s.Path] || r.faults.within(s.Path) {
			continue
		}
		r.checked[s.Path] = true
		rows, err := t.open(ctx)
		if err != nil {
			if !r.faults.within(tablePath(t.name)) {
				r.faults.add(tablePath(t.name), "%v", err)
			}
			continue
		}
		r.pass(t, rows.Warnings())
		if t.isHollow(rows.Rows()) {
			t.hollow = true
			_ = rows.Close() // nothing was read
		} else if _, err := mapping.Render(ctx, rows.Head(0), s, mapping.Options{DryRun: true}, func(*mapping.Element) error { return nil }); err != nil {
			r.faults.add(s.Path, "%s", mappingFlags.Replace(err.Error()))
		}
	}
}

// isHollow tells a table from Neo4j that has no rows, and therefore none of its columns.
func (t *table) isHollow(rows int64) bool {
	return rows == 0 && (t.Nodes != nil || t.Relationships != "") && !t.Bare && len(t.Columns) == 0 && !slices.ContainsFunc(t.notes, func(note kept) bool { return note.Rows > 0 })
}

// keyProperties names the properties of a key, as a write does.
func keyProperties(key schema.Key, prefix string) (names []string) {
	for _, part := range key {
		names = append(names, cmp.Or(part.Property, column.Property(part.Column, prefix)))
	}
	return names
}
