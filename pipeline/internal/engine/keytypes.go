package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/schema"
)

// This file gives each key one type in all the tables of a job, and in its target.

// origins follows a column back through the steps, to the columns of files that it may come from.
func (un *unifier) origins(c keys.Column) (found []keys.Column) {
	t := un.tables[c.Table]
	if t == nil {
		return nil
	}
	for _, step := range slices.Backward(t.Steps) {
		if step.Cast[c.Name]+step.Derive[c.Name] != "" {
			return found
		}
		for _, other := range step.Tables() {
			found = append(found, un.origins(keys.Column{Table: other, Name: c.Name})...)
		}
		for old, name := range step.Rename {
			if name == c.Name {
				c.Name = old
				break
			}
		}
	}
	if t.Of != "" {
		return append(found, un.origins(keys.Column{Table: t.Of, Name: c.Name})...)
	} else if t.File != "" {
		found = append(found, c)
	}
	return found
}

// markKeys tells each file which of its columns are keys, and of which kinds. It gives the tables
// that are to be made anew.
func (un *unifier) markKeys(tables []*table) (stale []*table) {
	marked := map[string]map[string]schema.Kind{}
	for _, s := range un.Steps() {
		for _, use := range keys.Uses(s, nil) {
			for _, c := range un.origins(use.Column) {
				if marked[c.Table] == nil {
					marked[c.Table] = map[string]schema.Kind{}
				}
				marked[c.Table][c.Name] = un.work.Keys[c.Table][c.Name]
			}
		}
	}
	for _, t := range tables {
		// The names of its files tell the kinds that went into them.
		name := t.name
		for _, source := range append(un.Upstream(t.name), t.name) {
			if kinds := un.work.Keys[source]; len(kinds) > 0 {
				name += fmt.Sprint(kinds)
			}
		}
		if name != t.name && t.file != tableFile(name) {
			t.file = tableFile(name)
			stale = append(stale, t)
		}
		t.Keys = marked[t.name]
	}
	return stale
}

// agreeOnKeys reads files again where their keys differ in type from other tables', or from the stored ones.
func (un *unifier) agreeOnKeys(ctx context.Context, tables []*table) error {
	wishes := keys.Wishes{}
	// A load that has begun keeps the kinds that it began with.
	for un.work.Fingerprint == "" && un.Transfer == nil {
		var uses []keys.Use
		for _, s := range un.Steps() {
			if t := un.readyTable(s); t != nil {
				uses = append(uses, keys.Uses(s, t.columns(ctx))...)
			}
		}
		changed, err := wishes.Agree(uses, un.kinds(ctx), un.stored)
		if err != nil {
			return err
		}
		for _, c := range changed {
			un.setKeyKind(c, wishes[c])
		}
		stale := un.markKeys(tables)
		if len(stale) == 0 {
			return nil
		}
		if err := un.remake(ctx, stale); err != nil {
			return err
		}
	}
	return nil
}

func (un *unifier) setKeyKind(c keys.Column, kind schema.Kind) {
	for _, origin := range un.origins(c) {
		if un.tables[origin.Table].inPlace() { // Parquet has its own types
			continue
		}
		if un.work.Keys == nil {
			un.work.Keys = map[string]map[string]schema.Kind{}
		}
		own := map[string]schema.Kind{origin.Name: kind}
		for name, earlier := range un.work.Keys[origin.Table] {
			if name != origin.Name || earlier == schema.KindString {
				own[name] = earlier
			}
		}
		un.work.Keys[origin.Table] = own
	}
}

func (un *unifier) remake(ctx context.Context, stale []*table) error {
	for _, t := range stale {
		t.open, t.schema = nil, nil
		un.report.Notes = lists.Without(un.report.Notes, t.stepsNote)
		for _, s := range un.Uses(t.name) {
			delete(un.checked, s.Path)
		}
	}
	files := lists.Keep(stale, func(t *table) bool { return t.File != "" && t.pieces != nil })
	if err := (extractor{un.job}).extract(ctx, files); err != nil {
		return err
	}
	for _, t := range stale {
		if err := un.makeReady(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// columns gives those of a table that is ready, or none if it does not open. The check of its columns tells why.
func (t *table) columns(ctx context.Context) *arrow.Schema {
	if t.schema == nil {
		t.schema = arrow.NewSchema(nil, nil)
		if rows, err := t.open(ctx); err == nil {
			t.schema = rows.ArrowSchema()
			closeQuietly(rows)
		}
	}
	return t.schema
}

func (un *unifier) kinds(ctx context.Context) keys.Kinds {
	return func(c keys.Column) schema.Kind { return keys.KindIn(un.tables[c.Table].columns(ctx), c.Name) }
}

// keyStore is a source or a target that has keys already.
type keyStore interface {
	StoredKeys(context.Context) keys.Stored
}

// storedKeys asks the target. A comparison, which has none, reads it as a source.
func (un *unifier) storedKeys(ctx context.Context) (_ keys.Stored, err error) {
	var target any = un.target
	if un.verifying && un.Transfer == nil && len(un.faults) == 0 {
		if target, err = un.connect(ctx, un.To); err != nil {
			return nil, err
		}
	}
	if store, ok := target.(keyStore); ok {
		return store.StoredKeys(ctx), nil
	}
	return func(keys.Key, schema.Kind) (schema.Kind, error) { return schema.KindNull, nil }, nil
}

// checkKeyTypes finds, before any write, a column whose keys could match neither the stored ones nor the job's others.
func (un *unifier) checkKeyTypes(ctx context.Context) error {
	kinds := un.kinds(ctx)
	earlier := map[keys.Key][]keys.Column{}
	for _, s := range un.Steps() {
		t := un.readyTable(s)
		if t == nil || t.columnsUnknown {
			continue
		}
		for _, use := range keys.Uses(s, t.columns(ctx)) {
			own := kinds(use.Column)
			if own == schema.KindNull || use.Key.Label == "" && (use.Key.Type == "" || s.Mode() == schema.Create) {
				continue
			}
			others := earlier[use.Key]
			earlier[use.Key] = append(others, use.Column)
			want, whose := schema.KindNull, "the target has"
			if len(un.Before) == 0 && !un.verifying { // statements may change what is stored
				var err error
				if want, err = un.stored(use.Key, own); err != nil {
					return err
				}
			}
			// A graph that is copied may have keys of both types.
			if un.Transfer != nil && !keys.Alike(own, want) && un.hasKeyOfKind(ctx, use.Key, want) &&
				un.hasKeyOfKind(ctx, use.Key, own) {
				continue
			}
			alike := func(other keys.Column) bool { return keys.Alike(kinds(other), own) }
			if want == schema.KindNull && len(others) > 0 && !slices.ContainsFunc(others, alike) &&
				(un.Transfer == nil || use.End != "") {
				want = kinds(others[0])
				whose = "table " + others[0].Table + " gives"
			}
			if want != schema.KindNull && !keys.Alike(own, want) {
				un.faults.Add(strings.TrimSuffix(s.Path+"."+use.End, "."),
					"column %q is %s, but %s %s as %s, so no key would match: %s",
					use.Column.Name, own, whose, use.Key, want, un.keyAdvice(s.Table, use.Column.Name, want))
			}
		}
	}
	return nil
}

// keyAdvice tells how a column can get the type of its key.
func (un *unifier) keyAdvice(table, name string, want schema.Kind) string {
	advice := fmt.Sprintf("add cast: {%s: %s} to table %s", name, want, table)
	switch {
	case slices.Contains(un.HashedColumns(table), name):
		return "it is hashed here and not there, so hash it in both or in neither"
	case un.Transfer != nil:
		return "save what plan prints, " + advice + ", and run that"
	}
	return advice
}

// hasKeyOfKind tells that some table has entities whose own key is of a kind.
func (un *unifier) hasKeyOfKind(ctx context.Context, key keys.Key, kind schema.Kind) bool {
	fits := func(use keys.Use) bool {
		return use.Key == key && use.End == "" && keys.Alike(un.kinds(ctx)(use.Column), kind)
	}
	return kind != schema.KindNull && slices.ContainsFunc(un.Steps(), func(s graph.Step) bool {
		t := un.tables[s.Table]
		return t != nil && t.open != nil && slices.ContainsFunc(keys.Uses(s, t.columns(ctx)), fits)
	})
}
