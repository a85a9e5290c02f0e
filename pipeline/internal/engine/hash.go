package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/pipeline/internal/pseudonym"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
	"github.com/cypherframe/cypherframe/schema"
)

// Columns are hashed as they come from the source, so the work folder, rejects and reports never meet their values.
// This file has the checks that go with that.

// CheckHashKey refuses a job that hashes, and has no key or one that could be guessed.
func (s Settings) CheckHashKey(p *spec.Pipeline) error {
	if p.Hashes() && (s.HashKey == nil || len(s.HashKey()) < pseudonym.ShortestKey) {
		return spec.Faults{{Message: fmt.Sprintf("to hash, set %s to a secret of at least %d characters, "+
			"such as one from openssl rand -hex 32", diag.HashKey, pseudonym.ShortestKey)}}
	}
	return nil
}

// hashMark gives "" for a job that hashes nothing.
func (s Settings) hashMark(p *spec.Pipeline) string {
	if !p.Hashes() || s.HashKey == nil {
		return ""
	}
	return pseudonym.Key(s.HashKey).Mark()
}

// seal hides the positions of pieces, which may be ranges of a hashed key.
func (t *table) seal(pieces []graph.Piece) {
	for i := range pieces {
		if len(t.Hash) > 0 {
			pieces[i].Position = t.hashKey.Seal(pieces[i].Position)
		}
	}
}

func (t *table) unseal(piece graph.Piece) (_ graph.Piece, err error) {
	if len(t.Hash) > 0 {
		piece.Position, err = t.hashKey.Unseal(piece.Position)
	}
	return piece, err
}

// propertyStore is a source that knows its properties, even those that no row of the job has.
type propertyStore interface {
	Properties(context.Context) ([]string, error)
}

// checkHashed refuses a name that has met no column, since the one that was meant would be copied as it is.
func (un *unifier) checkHashed(ctx context.Context, tables []*table) error {
	if !un.Hashes() || len(un.faults) > 0 {
		return nil
	}
	var known []string
	store, isStore := un.sources[un.From].(propertyStore)
	if isStore && slices.ContainsFunc(tables, (*table).hasEntities) {
		var err error
		if known, err = store.Properties(ctx); err != nil {
			return err
		}
	}
	const absent = "there is no %s %q to hash: names are case-sensitive"
	for _, name := range un.Hash {
		if slices.Contains(known, name) || slices.ContainsFunc(tables, func(t *table) bool { return un.has(t, name) }) {
			continue
		}
		if un.Transfer != nil {
			un.faults.Add("", absent, "property", name)
		} else {
			un.faults.Add("hash", absent, "column", name)
		}
	}
	for _, t := range tables {
		un.warnOfNearMisses(t)
		for _, name := range un.Tables[t.name].Hash {
			found := un.has(t, name) || t.hasEntities() && slices.Contains(known, name)
			if !found && un.Transfer == nil {
				un.faults.Add(t.path()+".hash", absent, "column", name)
			}
		}
	}
	if un.Transfer == nil {
		un.checkHashedKeys(ctx)
	}
	return nil
}

// hasEntities tells a table that has no column for a property that none of its rows has.
func (t *table) hasEntities() bool { return t.Nodes != nil || t.Relationships != "" }

// has tells whether a table has hashed a column of some name, or one that is stored under it.
func (un *unifier) has(t *table, name string) bool {
	columns := spec.ColumnsOf(name)
	for _, s := range un.Uses(t.name) {
		for _, use := range spec.PropertyUses(s) {
			if use.Key.Property == name {
				columns = append(columns, use.Column.Name)
			}
		}
	}
	return slices.ContainsFunc(columns, func(c string) bool {
		return slices.Contains(t.sourceColumns, c) && slices.Contains(t.Hash, c)
	})
}

func (un *unifier) warnOfNearMisses(t *table) {
	for _, name := range lists.Without(t.sourceColumns, t.Hash...) {
		if slices.ContainsFunc(t.Hash, func(other string) bool { return strings.EqualFold(name, other) }) {
			un.Warn("column %q of table %s is not hashed: names are case-sensitive", name, t.name)
		}
	}
}

// checkHashedKeys is checkKeyTypes for the values before their hash, since 12 and "12" get two hashes.
func (un *unifier) checkHashedKeys(ctx context.Context) {
	type hashed struct {
		table string
		kind  schema.Kind
	}
	first := map[keys.Key]hashed{}
	for _, s := range un.Steps() {
		t := un.readyTable(s)
		if t == nil {
			continue
		}
		for _, use := range keys.Uses(s, t.columns(ctx)) {
			own := pseudonym.KindBefore(t.columns(ctx), use.Column.Name)
			other, met := first[use.Key]
			switch {
			case own == schema.KindNull || use.Key.Label == "":
			case !met:
				first[use.Key] = hashed{t.name, own}
			case !keys.Alike(own, other.kind):
				un.faults.Add(s.Path, "column %q is %s before its hash, but table %s gives %s as %s, so no key would "+
					"match: give both one type with cast", use.Column.Name, own, other.table, use.Key, other.kind)
			}
		}
	}
}

// noteColumns keeps the columns of a hashed table before its steps.
func (t *table) noteColumns(ctx context.Context, open opener) error {
	if len(t.Hash) == 0 {
		return nil
	}
	rows, err := open(ctx)
	if err != nil {
		return err
	}
	t.sourceColumns = column.Names(rows.ArrowSchema())
	return rows.Close()
}
