// Package verify compares two graphs by content, whatever their ids and order.
package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ddl"
	"github.com/cypherframe/cypherframe/pipeline/internal/engine"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
	"github.com/cypherframe/cypherframe/schema"
)

// Compare compares the graph of a job with a part of its target. For a copy that is all that both sides select,
// and for any other job only what it makes.
func Compare(ctx context.Context, p *spec.Pipeline, part graph.Selection, opts engine.Options) (*Result, error) {
	ownOnly := p.Transfer == nil
	want, err := engine.Read(ctx, p, opts, nil)
	if err != nil {
		return nil, err
	}
	defer want.Close(ctx)
	target := spec.Transfer{From: p.To, To: p.To, Selection: part}
	if len(part.Tables) > 0 {
		target.Selection = want.OwnSelection(part.ExcludeProperties)
	}
	got, err := engine.Read(ctx, target.Pipeline(), opts, func(m *graph.Mapping) {
		if ownOnly && len(want.Relationships) == 0 {
			m.Relationships = nil
		}
		if ownOnly && len(want.Steps()) == 0 {
			m.Nodes = nil
		}
	})
	if err != nil {
		return nil, err
	}
	defer got.Close(ctx)
	if !ownOnly { // two empty graphs would pass for equal
		const where = "on either side"
		if err := spec.CheckSelection(part, append(want.Steps(), got.Steps()...), where, where); err != nil {
			return nil, err
		}
	}

	result, err := compareData(ctx, want, got, part.ExcludeProperties)
	if err != nil {
		return nil, want.ExplainNoSpace(err)
	}
	result.Indexes = differingIndexes(&want.Mapping, &got.Mapping)
	missing := lacking(&want.Mapping, &got.Mapping)
	result.Warnings = slices.Concat(want.AllWarnings(), got.AllWarnings(), result.Warnings, missing)
	if len(p.Before)+len(p.After) > 0 && !result.sameData() {
		result.Warnings = append(result.Warnings, "what the pipeline's statements have changed shows as a difference")
	}
	return result, nil
}

func compareData(ctx context.Context, want, got engine.Tables, excluded []string) (*Result, error) {
	c := newCensus(want.Dir())
	defer c.close()
	c.markers = slices.Concat(got.Markers, want.Markers)
	c.excluded = excluded
	c.compared = func(e *entity) bool { return want.Transfer != nil || makes(want.Pipeline, e) }
	c.addKeys(&want.Mapping)
	c.addKeys(&got.Mapping)
	sides := [...]engine.Tables{wanted: want, actual: got}
	for _, side := range []int{actual, wanted} { // the wanted graph may borrow nodes
		if err := c.addNodes(ctx, side, sides[side]); err != nil {
			return nil, err
		}
		if err := c.addRelationships(ctx, side, sides[side]); err != nil {
			return nil, err
		}
	}
	if err := c.compare(ctx); err != nil {
		return nil, err
	}
	if err := c.compareTwins(ctx); err != nil {
		return nil, err
	}
	return c.result(), nil
}

// makes tells whether a node has a label whose nodes the pipeline writes, and does not only link.
func makes(p *spec.Pipeline, e *entity) bool {
	return slices.ContainsFunc(p.Nodes, func(n graph.Nodes) bool {
		return len(n.Labels) == 0 || slices.Contains(e.tokens, n.Labels[0])
	}) ||
		slices.ContainsFunc(p.Relationships, func(r graph.Relationships) bool {
			return r.Endpoints == schema.MergeEndpoints &&
				(slices.Contains(e.tokens, r.Source.Label) || slices.Contains(e.tokens, r.Target.Label))
		})
}

// differingIndexes tells of those that both have, with other options.
func differingIndexes(want, got *graph.Mapping) (lines []string) {
	for _, x := range want.Indexes {
		at := slices.IndexFunc(got.Indexes, func(other schema.Index) bool { return other.String() == x.String() })
		if at < 0 {
			continue
		}
		if phrases := neo.OptionDifferences(x, got.Indexes[at]); len(phrases) > 0 {
			lines = append(lines, fmt.Sprintf("differing: the %s: %s", x, strings.Join(phrases, "; ")))
		}
	}
	return lines
}

// lacking warns of the constraints and indexes that only the first mapping has.
func lacking(want, got *graph.Mapping) (warnings []string) {
	rules := func(m *graph.Mapping) []string {
		constraints := value.MapList(m.Constraints, schema.Constraint.String)
		return append(constraints, value.MapList(m.Indexes, schema.Index.String)...)
	}
	have := rules(got)
	for _, c := range got.Constraints {
		if c.Unique() {
			have = append(have, ddl.IndexOf(c))
		}
	}
	for _, rule := range rules(want) {
		if !slices.Contains(have, rule) {
			warnings = append(warnings,
				fmt.Sprintf("the target lacks the %s, which does not count as a difference", rule))
		}
	}
	return warnings
}
