package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
	"github.com/cypherframe/cypherframe/schema"
)

// This file checks the mapping against the columns of the tables.

// checkColumns checks each entry once, as soon as its table is ready.
func (un *unifier) checkColumns(ctx context.Context) {
	opts := mapping.Options{DryRun: true}
	if target, ok := un.target.(cluster.VectorChecker); ok && !un.verifying {
		opts.CheckVectors = sync.OnceValue(func() error { return target.CheckVectors(ctx) })
	}
	for _, s := range un.Steps() {
		t := un.readyTable(s)
		if t == nil || un.checked[s.Path] {
			continue
		}
		un.checked[s.Path] = true
		rows, err := t.open(ctx)
		if err != nil {
			if !un.faults.Within(t.path()) {
				un.faults.Add(t.path(), "%v", err)
			}
			continue
		}
		un.warnOfTable(t, rows.Warnings())
		if t.lacksColumns(rows.Rows()) {
			t.columnsUnknown = true
			closeQuietly(rows)
			continue
		}
		if _, err := mapping.Render(ctx, rows.Head(0), s, opts, ignore); err != nil {
			un.faults.Add(s.Path, "%s", spec.InEntryTerms(err))
		}
	}
}

func ignore(*mapping.Element) error { return nil }

// lacksColumns tells a table from Neo4j that has no rows, and therefore none of its columns.
func (t *table) lacksColumns(rows int64) bool {
	return rows == 0 && (t.Nodes != nil || t.Relationships != "") && !t.Bare && len(t.Columns) == 0 &&
		!slices.ContainsFunc(t.records, func(saved pieceRecord) bool { return saved.Rows > 0 })
}

// checkOwners finds the entries that replace by default, although their rows show that they are no foreign key.
// In a table of one day's visits, the user is not the row, and the visits of earlier days must stay.
func (un *unifier) checkOwners(ctx context.Context) {
	if un.Transfer != nil || un.Mirror != nil || un.verifying || len(un.faults) > 0 {
		return
	}
	given := un.Steps()
	for at, s := range un.WithSQLDefaults().Steps() {
		if s.Nodes != nil || s.Relationships.Replace == given[at].Relationships.Replace || !un.fansOut(ctx, s) {
			continue
		}
		un.unsafeReplace(s, fmt.Sprintf("one %s node has several rows, with different ends: if the table always has "+
			"all of a node's rows, say replace: %[1]s", s.Relationships.Replace))
	}
}

// fansOut tells that, among a step's first rows, one node at the end that it replaces has two other ends.
func (un *unifier) fansOut(ctx context.Context, s graph.Step) (found bool) {
	const sampleRows = 100_000
	spell := func(end *mapping.Element) string {
		key := value.AppendKey(nil, end.Ref)
		for _, p := range end.Properties[:len(end.Key)] {
			key = value.AppendKey(key, p.Value)
		}
		return string(key)
	}
	rows, err := un.tables[s.Table].open(ctx)
	if err != nil {
		return false // the load tells why
	}
	others := map[string]string{}
	_, _ = mapping.Render(ctx, rows.Head(sampleRows), s, mapping.Options{DryRun: true}, func(e *mapping.Element) error {
		own := spell(e.Source)
		other := spell(e.Target)
		if s.Relationships.Replace == schema.ReplaceTarget {
			own, other = other, own
		}
		found = found || others[own] != "" && others[own] != other
		others[own] = other
		return nil
	})
	return found
}
