package load

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/schema"
)

// This file gives each key one type before a write looks at a row.

// withKeys reads the key columns of a text as the stored keys are, and both ends alike. It closes the rows if it fails.
func (w Write) withKeys(s graph.Step, stored keys.Stored) (*frame.Stream, error) {
	rows := w.Rows
	uses := keys.Uses(s, rows.ArrowSchema())
	wishes := keys.Wishes{}
	casts, _ := column.ParseCasts(w.Cast, nil) // the write reports a bad one
	for name, declared := range casts {
		wishes[keys.Column{Name: name}] = declared.Kind
	}
	kinds := func(c keys.Column) schema.Kind {
		if declared, ok := casts[c.Name]; ok {
			return declared.Kind
		}
		return keys.KindIn(rows.ArrowSchema(), c.Name)
	}
	for again := true; again; {
		typed, err := rows.AsKeys(wishes.Of(uses))
		if err != nil {
			return nil, err
		}
		if typed == rows { // its types are its own
			break
		}
		rows = typed
		changed, err := wishes.Agree(uses, kinds, stored)
		if err != nil {
			return nil, errors.Join(err, rows.Close())
		}
		again = len(changed) > 0
	}
	if err := checkEnds(uses, kinds, stored); err != nil {
		return nil, errors.Join(err, rows.Close())
	}
	return rows, nil
}

// checkEnds refuses two ends that give one key two types, in a graph that does not have it yet.
func checkEnds(uses []keys.Use, kinds keys.Kinds, stored keys.Stored) error {
	for i, use := range uses {
		own := kinds(use.Column)
		at := slices.IndexFunc(uses[:i], func(other keys.Use) bool {
			kind := kinds(other.Column)
			return other.Key == use.Key && own != schema.KindNull && kind != schema.KindNull && !keys.Alike(own, kind)
		})
		if at < 0 {
			continue
		}
		other := uses[at].Column
		if kind, err := stored(use.Key, own); err != nil || kind != schema.KindNull {
			return err // the stored keys judge each end
		}
		return fmt.Errorf("%w: column %q is %s and column %q is %s, so one %s would be two nodes: add %s %s",
			ErrMapping, other.Name, kinds(other), use.Column.Name, own, use.Key,
			diag.Cast.SetKey(other.Name, "string"), diag.Cast.SetKey(use.Column.Name, "string"))
	}
	return nil
}

// toCompare gives a step's own key, to be compared with the stored ones, unless another entry has that key too.
// A copied graph may give it a type in each table, and the pipeline has compared them all before any write.
func (s *step) toCompare(own mapping.Key) []mapping.Key {
	if s == nil || len(s.job.Before) > 0 { // statements may have changed what is stored
		return []mapping.Key{own}
	}
	name := func(entry graph.Step) string {
		if n := entry.Nodes; n != nil {
			return fmt.Sprintf("(%q) %q", cmp.Or(n.Labels...), keys.Properties(n.Key, ""))
		}
		return fmt.Sprintf("[%q] %q", entry.Relationships.Type, keys.Properties(entry.Relationships.Key, ""))
	}
	shares := func(other graph.Step) bool { return other.Path != s.entry.Path && name(other) == name(s.entry) }
	if slices.ContainsFunc(s.job.Steps(), shares) {
		return nil
	}
	return []mapping.Key{own}
}
