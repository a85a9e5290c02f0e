package gremlin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

// This file asks whether the graph has the names that a user has typed.

// has tells whether any element has a property, or the meta-properties that its name stands for.
func (s *source) has(ctx context.Context, all span, property string) (found bool, _ error) {
	ask := func(steps, key string) error {
		return s.splitUntilDone(ctx, all, func(part span) error {
			r := s.request(part, "gte", steps+".limit(1).count()")
			r.bindings["cfKey"] = key
			n, err := s.queryCount(ctx, r)
			found = found || n > 0
			return err
		})
	}
	err := ask(".has(cfKey)", property)
	if owner, isMeta := strings.CutSuffix(property, metaSuffix); isMeta && !found && !all.edges && err == nil {
		err = ask(".properties(cfKey).properties()", owner)
	}
	return found, err
}

// anyHas is has for the whole graph.
func (s *source) anyHas(ctx context.Context, property string) (bool, error) {
	if found, known := s.properties.Load(property); known {
		return found.(bool), nil
	}
	found, err := s.has(ctx, span{}, property)
	if !found && err == nil {
		found, err = s.has(ctx, span{edges: true}, property)
	}
	if err == nil {
		s.properties.Store(property, found)
	}
	return found, err
}

// checkNames warns of a label or a column that the graph lacks. Gremlin itself takes any name.
func (s *source) checkNames(ctx context.Context, r *pieceReader, first span) error {
	if first.rows == 0 && first.high == "" {
		r.warnings[fmt.Sprintf("nothing has the label %q: labels are case-sensitive", first.label)] = true
		return nil
	}
	for _, name := range slices.Concat(r.Columns, r.Exclude, slices.Collect(maps.Keys(r.Cast))) {
		if column.Reserved(name) {
			continue
		}
		property := column.Unescape(name)
		ok := true
		if r.edges {
			property, ok = strings.CutPrefix(name, column.RelPrefix)
		}
		found, err := s.anyHas(ctx, property)
		switch {
		case err != nil:
			return err
		case !found:
			r.warnings[fmt.Sprintf("the graph has no property %q: names are case-sensitive", property)] = true
		case !ok && !slices.Contains(r.Exclude, column.RelPrefix+property):
			r.warnings[fmt.Sprintf("there is no column %q: those of an edge start with %s", name,
				column.RelPrefix)] = true
		}
	}
	return nil
}
