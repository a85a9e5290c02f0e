package search

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/internal/base/lists"
)

// plan folds a batch's events into one item for each document.
type plan struct {
	*Sink
	sequence int64
	items    []*item
	byRef    map[ref]*item
	// indices are those that the items write to, and duplicate is an item that has met one of another entity.
	indices   map[*rule][]string
	duplicate *item
	bad       rejections
	// blame, if set, gives the event that answers for another.
	blame func(*change.Event) *change.Event
}

func (p *plan) write(ctx context.Context, events []*change.Event, phase change.Phase) error {
	after, err := p.render(ctx, events)
	if err != nil {
		return err
	}
	p.items = nil
	p.byRef = make(map[ref]*item, len(events))
	p.indices = map[*rule][]string{}
	p.duplicate = nil
	for len(events) > 0 {
		n := 1
		for n < len(events) && events[n].Transaction == events[0].Transaction {
			n++
		}
		p.transaction(events[:n], after[:n])
		events = events[n:]
		after = after[n:]
	}
	if err := p.writer.sendAndPrune(ctx, p.items, p.opts.Workers, &p.bad); err != nil {
		return err
	}
	return p.warnOfDrift(phase)
}

// transaction removes before it adds, since a key may pass from one entity to another.
func (p *plan) transaction(events []*change.Event, after []rendered) {
	for _, e := range events {
		if e.Before == nil || e.Partial {
			continue
		}
		for _, old := range p.before(e) {
			p.put(&item{
				doc: &doc{ref: old}, version: max(p.sequence+1, events[0].Time.UnixMicro()), event: e, existed: true,
			})
		}
	}
	for i, e := range events {
		p.sequence = max(p.sequence+1, e.Time.UnixMicro())
		docs, bad := after[i].docs, after[i].bad
		if f, ok := e.Origin.(*difference); ok && f.doc != nil {
			docs = []*doc{f.doc}
			p.sequence = max(p.sequence, f.version)
		} else if ok {
			bad = f.bad
		}
		if p.blame != nil {
			if bad != nil {
				bad = fmt.Errorf("its relationship %s cannot follow: %w", e.ID, bad)
			}
			e = p.blame(e)
		}
		if bad != nil {
			p.bad.add(e, bad.Error())
		}
		for _, d := range docs {
			p.put(&item{doc: d, version: p.sequence, event: e})
		}
	}
}

// before gives the documents that an entity had. Where its nodes decided that, they may be in any index of the rule.
func (p *plan) before(e *change.Event) (refs []ref) {
	if _, isDifference := e.Origin.(*difference); isDifference {
		return nil
	}
	entity := p.mapping.entity(e, e.Before)
	id, err := p.mapping.idOf(entity)
	if err != nil {
		return nil
	}
	for _, r := range p.mapping.side(e.Type != "").rules {
		var indices []string
		if r.followsEnds() {
			indices = slices.Concat(p.earlier[r], p.writer.record.Indices[r.index.source], p.indices[r])
		} else if index, _ := r.indexOf(entity); index != "" { // if that fails, it failed before
			indices = []string{index}
		}
		for _, index := range indices {
			refs = append(refs, ref{index, id})
		}
	}
	return refs
}

func (r *rule) followsEnds() bool { return r.condition.ends.Any() || r.index.ends.Any() }

func (p *plan) put(it *item) {
	for _, r := range it.rules {
		if r.followsEnds() {
			p.indices[r] = lists.AddNew(p.indices[r], it.index)
		}
	}
	earlier := p.byRef[it.ref]
	if earlier == nil {
		p.items = append(p.items, it)
		p.byRef[it.ref] = it
		return
	}
	if earlier.body != nil && it.body != nil &&
		(earlier.event.ID != it.event.ID || earlier.event.Type != it.event.Type) {
		p.duplicate = it
	}
	it.existed = earlier.existed
	it.version = max(it.version, earlier.version)
	*earlier = *it
}

// warnOfDrift tells of what the server's answers show to be amiss.
func (p *plan) warnOfDrift(phase change.Phase) error {
	if p.duplicate != nil && phase != change.Replaying {
		p.warnOfDuplicate(p.duplicate)
	}
	for _, it := range p.items {
		_, isDifference := it.event.Origin.(*difference)
		switch {
		case phase == change.Copying && !isDifference && it.body != nil:
			if p.copied == nil {
				p.copied = newDuplicates(p.opts.WorkDir)
			}
			if err := p.copied.add(it.ref, it.event); err != nil {
				return err
			}
		case phase != change.Following || p.unsure || it.repeated || p.blame != nil ||
			it.event.Type != "" && slices.ContainsFunc(p.mapping.relationships.rules, (*rule).followsEnds):
		case it.outcome == wasPresent && !it.existed && it.body != nil:
			p.warnOfDuplicate(it)
		case it.outcome == wasAbsent && it.existed && it.body != nil:
			p.warnOnce("gone", fmt.Sprintf("%s, and its document %s was missing", it.event, it.ref))
		}
		switch {
		case it.outcome != superseded:
			delete(p.ahead, it.ref)
		case !p.unsure || len(p.ahead) == mostAhead:
			p.warnOfLater(it.String())
		case phase == change.Following && p.blame == nil:
			p.ahead[it.ref] = true
		}
	}
	return nil
}

func (s *Sink) warnOfLater(document string) {
	s.warnOnce("later",
		fmt.Sprintf("the document %s has a later version than its entity's last change, and stays", document))
}

func (p *plan) warnOfDuplicate(it *item) {
	p.warnOnce("duplicate",
		fmt.Sprintf("%s, and its document %s was there already: if another entity has the same key, "+
			"a change to either may take it from the other", it.event, it.ref))
}

// warnOnce keeps one kind of drift from crowding out the others.
func (s *Sink) warnOnce(kind, text string) {
	if !slices.Contains(s.warned, kind) {
		s.warned = append(s.warned, kind)
		s.warnings.add(text + "; verify finds all that differs")
	}
}

// refreshAround writes the relationships of the nodes whose change shows in their documents, as they are now.
func (p *plan) refreshAround(ctx context.Context, events []*change.Event) error {
	nodes := map[string]*change.Event{}
	for _, e := range events {
		if p.touchesEnds(e) {
			nodes[e.ID] = e
		}
	}
	if len(nodes) == 0 {
		return nil
	}
	p.blame = func(e *change.Event) *change.Event { return cmp.Or(nodes[e.Source.ID], nodes[e.Target.ID], events[0]) }
	around := func(each graphscan.Emit) error {
		return p.graph.Around(ctx, maps.Keys(nodes), func(e *change.Event) error {
			e.Op = change.Updated
			e.Before = e.After
			e.Time = time.Time{}
			return each(e)
		})
	}
	write := func(some []*change.Event) error { return p.write(ctx, some, change.Replaying) }
	return p.graph.Outage(inBatches(around, write))
}
