package cdc

import (
	"context"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ddl"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
	"github.com/cypherframe/cypherframe/schema"
)

// This file does what cannot share a batch's transaction. All of it is safe to repeat.

func constraintOf(m graph.Marker) schema.Constraint {
	return schema.Constraint{Label: m.Label, Properties: []string{m.Property}}
}

func indexOf(m graph.Marker) schema.Index {
	return schema.Index{Labels: []string{m.Label}, Properties: []string{m.Property}}
}

func (s *sink) readCatalog(ctx context.Context) error {
	found, err := s.Catalog(ctx)
	s.unique = nil
	s.known = map[string]bool{}
	for _, c := range found.Constraints {
		s.known[c.String()] = true
		if c.Unique() {
			c.Kind = ""
			s.known[c.String()] = true
			if c.Label == "" || c.Label != s.marker.Label && c.Label != copyMarker.Label {
				s.unique = append(s.unique, c)
			}
		}
	}
	s.embeddings.indexes = ddl.VectorIndexes(found.Indexes)
	for _, x := range found.Indexes {
		if !neo.HalfMade(x.Name) {
			s.known[x.String()] = true
		}
	}
	return err
}

func (s *sink) prepare(ctx context.Context, b *change.Batch) error {
	if s.marker.Label == "" && b.Phase == change.Copying {
		if hasData, err := s.any(ctx, "MATCH (n) WHERE "+free); err != nil {
			return err
		} else if hasData {
			return fmt.Errorf("%s has data, and the schema strategy can take a copy only into an empty database",
				s.Address)
		}
		s.marker = copyMarker
	}
	if !s.exists {
		if err := s.ledger.Begin(ctx, string(s.Strategy), ledger.Marker(s.marker)); err != nil {
			return err
		}
		s.exists = true
	}
	if b.Rules != nil {
		return s.applyRules(ctx, b)
	} else if s.marker.Label != "" {
		// An index of the user's serves too, and would stand in the constraint's way.
		if s.known[indexOf(s.marker).String()] {
			return nil
		}
		return s.makeRules(ctx, change.Rules{Constraints: []schema.Constraint{constraintOf(s.marker)}})
	}
	var keys change.Rules
	for i, e := range b.Events {
		if i > 0 && len(e.Keys) > 0 && len(b.Events[i-1].Keys) > 0 && &e.Keys[0] == &b.Events[i-1].Keys[0] {
			continue
		}
		for _, c := range e.Keys {
			c.Kind = ""
			if c.Check() == nil && !hasKey(s.unique, c) && !lists.HasAlike(keys.Constraints, c) {
				keys.Constraints = append(keys.Constraints, c)
			}
		}
	}
	return s.makeRules(ctx, keys)
}

// hasKey takes a key in any order, as db.cdc tells none.
func hasKey(keys []schema.Constraint, key schema.Constraint) bool {
	return slices.ContainsFunc(keys, func(c schema.Constraint) bool {
		return c.Label == key.Label && len(c.Properties) == len(key.Properties) &&
			len(lists.Without(c.Properties, key.Properties...)) == 0
	})
}

// applyRules makes the source's rules, which only a graph of one moment is sure to obey.
func (s *sink) applyRules(ctx context.Context, b *change.Batch) error {
	for _, c := range s.unique {
		if !s.Merge && !hasKey(b.Rules.Constraints, c) {
			s.warn(fmt.Sprintf("%s has the %s, which the source lacks: drop it there, "+
				"unless the source's data keeps to it", s.Address, c))
		}
	}
	err := s.makeRules(ctx, *b.Rules)
	if neo.Is(err, "ConstraintCreationFailed") && b.Phase != change.Following {
		s.warn("a constraint waits for a round with no writes, since the target breaks it for now")
		return nil
	} else if err != nil || s.Strategy != Schema || s.marker.Label == "" || b.Phase != change.Following {
		return err
	}
	err = s.strip(ctx, s.marker)
	if err == nil {
		s.marker = graph.Marker{}
		err = s.readCatalog(ctx)
	}
	return err
}

// makeRules makes those that the database is not known to have.
func (s *sink) makeRules(ctx context.Context, rules change.Rules) error {
	constraints := unknown(rules.Constraints, s.known)
	indexes := unknown(rules.Indexes, s.known)
	if len(constraints)+len(indexes) == 0 {
		return nil
	}
	maker := ddl.Maker{Conn: s.Conn, Warn: s.warn}
	if err := maker.Constraints(ctx, constraints); err != nil {
		return err
	}
	if err := maker.Indexes(ctx, indexes); err != nil {
		return err
	}
	return s.readCatalog(ctx)
}

func unknown[Rule fmt.Stringer](rules []Rule, known map[string]bool) []Rule {
	return lists.Keep(rules, func(rule Rule) bool { return !known[rule.String()] })
}
