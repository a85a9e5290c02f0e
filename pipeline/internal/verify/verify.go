// Package verify compares two graphs by content, whatever their ids and order.
package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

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
	if p.Mirror != nil {
		return compareMirror(ctx, p, opts)
	}
	ownOnly := p.Transfer == nil
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	sides, err := readSides(ctx, stop, p, part, opts)
	want, got := sides[wanted], sides[actual]
	defer want.Close(context.WithoutCancel(ctx))
	defer got.Close(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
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

// readSides reads both at once, unless the job's own tables say what to read of the target.
// The first failure ends the context.
func readSides(
	ctx context.Context, stop context.CancelCauseFunc, p *spec.Pipeline, part graph.Selection, opts engine.Options,
) (sides [2]engine.Tables, _ error) {
	if tell := opts.Progress; tell != nil {
		var telling sync.Mutex
		opts.Progress = func(p graph.Progress) {
			telling.Lock()
			defer telling.Unlock()
			tell(p)
		}
	}
	wantedRead := make(chan struct{})
	err := onBothSides(func(side int) (err error) {
		defer func() {
			if err != nil {
				stop(err)
			}
		}()
		if side == wanted {
			if sides[wanted], err = engine.Read(ctx, p, opts, nil); err == nil {
				close(wantedRead)
			}
			return err
		}
		target := spec.Transfer{From: p.To, To: p.To, Selection: part}
		if len(part.Tables) > 0 {
			select {
			case <-wantedRead:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			target.Selection = sides[wanted].OwnSelection(part.ExcludeProperties)
		}
		sides[actual], err = engine.Read(ctx, target.Pipeline(), opts, func(m *graph.Mapping) {
			if p.Transfer == nil && len(p.Relationships) == 0 {
				m.Relationships = nil
			}
			if p.Transfer == nil && len(p.Steps()) == 0 {
				m.Nodes = nil
			}
		})
		return err
	})
	if err != nil {
		return sides, context.Cause(ctx)
	}
	return sides, nil
}

func compareData(ctx context.Context, want, got engine.Tables, excluded []string) (*Result, error) {
	r := &rules{dir: want.Dir(), ignored: slices.Clone(excluded)}
	r.compared = func(e *entity) bool { return want.Transfer != nil || makes(want.Pipeline, e) }
	r.addMarkers(slices.Concat(got.Markers, want.Markers))
	r.addKeys(&want.Mapping)
	r.addKeys(&got.Mapping)
	c := newComparison(r, want, got)
	defer c.close()
	return c.run(ctx)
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
