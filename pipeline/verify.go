package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// Verify compares two graphs by content, whatever their ids and order. Of the options it uses those for reading.
func Verify(ctx context.Context, t Transfer, opts Options) (*Comparison, error) {
	t.Merge = false
	want := &run{Pipeline: t.pipeline(), opts: opts, transfer: &t, verifying: true}
	return verify(ctx, want, t.Selection, false)
}

// Verify compares the graph that the tables make with the target's nodes of
// the same labels and its relationships of the same types, less the excluded properties.
func (p *Pipeline) Verify(ctx context.Context, part graph.Selection, opts Options) (*Comparison, error) {
	if len(part.Labels)+len(part.Types)+len(part.Tables) > 0 {
		return nil, errors.New("a pipeline names its own labels, types and tables: select only by ExcludeProperties")
	} else if p.To.URL == "" && len(p.faults) == 0 {
		return nil, p.explain([]graph.Fault{{Message: "the pipeline has no target to compare its tables with"}})
	}
	return verify(ctx, &run{Pipeline: p, opts: opts, verifying: true}, p.own(part.ExcludeProperties), true)
}

// own selects the labels and types that a pipeline has to do with.
func (p *Pipeline) own(excludeProperties []string) graph.Selection {
	part := graph.Selection{ExcludeProperties: excludeProperties}
	for _, n := range p.Nodes {
		part.Labels = append(part.Labels, cmp.Or(n.Labels...))
	}
	for _, r := range p.Relationships {
		part.Types = append(part.Types, r.Type)
		for _, end := range []schema.Endpoint{r.Source, r.Target} {
			if end.Label != "" {
				part.Labels = append(part.Labels, end.Label)
			}
		}
	}
	for _, names := range []*[]string{&part.Labels, &part.Types} {
		slices.Sort(*names)
		if *names = slices.Compact(*names); slices.Contains(*names, "") { // only the rows tell
			*names = nil
		}
	}
	return part
}

// read makes the tables ready in a work folder that nothing resumes.
func (r *run) read(ctx context.Context, narrow func()) (err error) {
	if err = r.begin(); err == nil {
		r.work, err = openWork(ctx, r.opts, "", "")
	}
	if err != nil {
		return err
	}
	r.work.checkpoint = r.work.fresh("")
	if err := r.describe(ctx); err != nil {
		return err
	}
	narrow()
	return r.prepare(ctx)
}

// verify compares all that both sides select or, for a pipeline, only what it makes.
func verify(ctx context.Context, want *run, part graph.Selection, ownOnly bool) (*Comparison, error) {
	start, other := time.Now(), &Transfer{From: want.To, To: want.To, Selection: part}
	got := &run{Pipeline: other.pipeline(), opts: want.opts, transfer: other, verifying: true}
	defer want.end(ctx, false)
	defer got.end(ctx, false)
	if err := want.read(ctx, func() {}); err != nil {
		return nil, err
	}
	if len(part.Tables) > 0 {
		other.Selection = want.own(part.ExcludeProperties)
	}
	err := got.read(ctx, func() {
		if ownOnly && len(want.Relationships) == 0 {
			got.Relationships = nil
		}
		if ownOnly && len(want.Steps()) == 0 {
			got.Nodes = nil
		}
	})
	if err != nil {
		return nil, err
	}
	for _, label := range part.Labels {
		has := func(n graph.Nodes) bool { return slices.Contains(n.Labels, label) }
		if !ownOnly && !slices.ContainsFunc(slices.Concat(want.Nodes, got.Nodes), has) {
			return nil, refuse("no node on either side has the label %q: labels are case-sensitive", label)
		}
	}
	for _, name := range part.Types {
		has := func(r graph.Relationships) bool { return r.Type == name }
		if !ownOnly && !slices.ContainsFunc(slices.Concat(want.Relationships, got.Relationships), has) {
			return nil, refuse("no relationship among the chosen nodes on either side has the type %q: types are case-sensitive", name)
		}
	}

	c, tally := newCensus(want.work.path), newTally()
	defer c.close()
	if c.markers = other.markers; want.transfer != nil {
		c.markers = append(c.markers, want.transfer.markers...)
	}
	c.learn(&want.Mapping)
	c.learn(&got.Mapping)
	c.compared, c.counted, c.excluded = func(e *entity) bool { return !ownOnly || want.makes(e) }, tally.count, part.ExcludeProperties
	for _, side := range []int{actual, wanted} { // the wanted graph may borrow nodes
		r := [...]*run{wanted: want, actual: got}[side]
		if err = c.addNodes(ctx, side, r); err == nil {
			err = c.addRelationships(ctx, side, r)
		}
		if err != nil {
			return nil, want.work.explain(err)
		}
	}
	if err := tally.compare(ctx, c); err != nil {
		return nil, err
	}
	if err := tally.compareTwins(ctx, c); err != nil {
		return nil, want.work.explain(err)
	}
	result := tally.result()
	result.Indexes = differingIndexes(&want.Mapping, &got.Mapping)
	result.Warnings = slices.Concat(want.report.Warnings, got.report.Warnings, result.Warnings, lacking(&want.Mapping, &got.Mapping))
	if len(want.Before)+len(want.After) > 0 && !result.sameData() {
		result.Warnings = append(result.Warnings, "what the pipeline's statements have changed shows as a difference")
	}
	result.Seconds = time.Since(start).Seconds()
	return result, nil
}

// makes tells whether a node has a label whose nodes the pipeline writes, and does not only link.
func (p *Pipeline) makes(e *entity) bool {
	return slices.ContainsFunc(p.Nodes, func(n graph.Nodes) bool { return len(n.Labels) == 0 || slices.Contains(e.tokens, n.Labels[0]) }) ||
		slices.ContainsFunc(p.Relationships, func(r graph.Relationships) bool {
			return r.Endpoints == schema.MergeEndpoints && (slices.Contains(e.tokens, r.Source.Label) || slices.Contains(e.tokens, r.Target.Label))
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
	rules := func(m *graph.Mapping) (all []string) {
		for _, c := range m.Constraints {
			all = append(all, c.String())
		}
		for _, x := range m.Indexes {
			all = append(all, x.String())
		}
		return all
	}
	have := rules(got)
	for _, c := range got.Constraints {
		if own := (schema.Index{Labels: []string{c.Label}, Types: []string{c.Type}, Properties: c.Properties}); c.Unique() {
			have = append(have, own.String())
		}
	}
	for _, rule := range rules(want) {
		if !slices.Contains(have, rule) {
			warnings = append(warnings, fmt.Sprintf("the target lacks the %s, which does not count as a difference", rule))
		}
	}
	return warnings
}
