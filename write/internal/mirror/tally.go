package mirror

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// This file counts the changes, and refuses a plan that deletes too much.

const (
	nodesSide = iota
	relationshipsSide
)

var patterns = [2]string{nodesSide: "(:%s)", relationshipsSide: "[:%s]"}

var (
	deleteMode     = diag.Mode.Set(schema.Delete)
	errByElementID = errors.New("a mirror finds entities by their keys, and an element id is none: name a property")
)

type tally struct {
	totals [2]graph.Change
	counts [2]counts
	// stripped counts, by name, the nodes that lose a label or a unique value, and stay.
	stripped []int64
	// scoped counts the matched nodes that are outside the scope, and those inside it.
	scoped [2]int64
	// tied counts the nodes that are kept for their ties outside the job, and moved what another client has changed.
	tied, moved int64
	detached    int64
	// pending counts the actions.
	pending int64
	// sparing is set where a row is bad, so that nothing is taken away.
	sparing  bool
	examples []example
	lines    []string
	unmapped []string
}

type counts map[string]*graph.Change

func (c counts) list() []graph.Change {
	return value.MapList(lists.SortedKeys(c), func(name string) graph.Change { return *c[name] })
}

func add(to *graph.Change, more graph.Change) {
	to.Created += more.Created
	to.Changed += more.Changed
	to.Unchanged += more.Unchanged
	to.Deleted += more.Deleted
	to.Kept += more.Kept
}

func (t *tally) count(side int, names []string, more graph.Change) {
	add(&t.totals[side], more)
	if len(names) == 0 {
		names = []string{""}
	}
	if t.counts[side] == nil {
		t.counts[side] = counts{}
	}
	for _, name := range names {
		if t.counts[side][name] == nil {
			t.counts[side][name] = &graph.Change{Name: name}
		}
		add(t.counts[side][name], more)
	}
}

// findUnmapped names what the job leaves alone. Whether its source once had that, a mirror cannot know.
func (p *Plan) findUnmapped(ctx context.Context) error {
	for side, procedure := range [2]string{"db.labels", "db.relationshipTypes"} {
		names, err := p.conn.Tokens(ctx, procedure)
		if err != nil && !neo.Is(err, "Forbidden") {
			return err
		}
		for _, name := range names {
			number := p.numbers[name]
			if side == nodesSide && !p.mapped[number] && name != p.Mirror.MarkLabel ||
				side == relationshipsSide && p.types[number] == nil {
				p.unmapped = append(p.unmapped, fmt.Sprintf(patterns[side], name))
			}
		}
	}
	return nil
}

// Changes gives the counts, and tells of what stays. With rejected set, nothing is taken away.
func (p *Plan) Changes(rejected bool) *graph.Changes {
	c := &graph.Changes{
		Nodes: p.totals[nodesSide], Relationships: p.totals[relationshipsSide], Marked: p.marks(), Detached: p.detached,
		Labels: p.counts[nodesSide].list(), Types: p.counts[relationshipsSide].list(), Examples: p.lines,
		Unmapped: p.unmapped,
	}
	if p.tied > 0 {
		p.Warn(fmt.Sprintf("the source lacks %s with labels or relationships from outside the job, which stay: "+
			"to delete such nodes too, add %s", value.Count(p.tied, "node"), diag.MirrorDetach))
	}
	if p.moved > 0 {
		p.Warn(fmt.Sprintf("another client has changed %s during the job, which the next run compares again",
			value.Count(p.moved, "entity")))
	}
	if p.scoped[0] > 0 && p.scoped[1] == 0 {
		p.Warn("none of the source's stored nodes is in the scope: check its names and values")
	}
	if !rejected || p.pending == 0 {
		return c
	}
	p.Warn("a row was rejected, so nothing is deleted or erased: correct it, and run again")
	c.Detached = 0
	c.Examples = lists.Keep(c.Examples, func(line string) bool { return !p.isRemoval(line) })
	spare := func(n *graph.Change) { n.Kept, n.Deleted = n.Kept+n.Deleted, 0 }
	spare(&c.Nodes)
	spare(&c.Relationships)
	for _, list := range [][]graph.Change{c.Labels, c.Types} {
		for i := range list {
			spare(&list[i])
		}
	}
	return c
}

func refuse(format string, args ...any) error {
	return diag.Errorf(graph.ErrRefused, "%v: %s", graph.ErrRefused, fmt.Sprintf(format, args...))
}

// strip counts against the limits a node that the source lacks under some labels, although it stays.
func (p *Plan) strip(labels []int) {
	for _, name := range labels {
		p.stripped = append(p.stripped, make([]int64, len(p.names)-len(p.stripped))...)
		p.stripped[name]++
	}
}

// CheckLimits refuses a plan that looks like the result of a broken source.
func (p *Plan) CheckLimits() error {
	isEmpty := !slices.ContainsFunc(p.Rows, func(r *Rows) bool { return r.inSource > 0 })
	if isEmpty && p.Mirror.MaxDeletes == "" {
		return refuse("the source is empty: if that is right, add %s", diag.MaxDeletes.Set("100%"))
	}
	var most, enough int64
	var worst string
	for side, form := range patterns {
		for _, c := range p.counts[side].list() {
			deletes, stored := c.Deleted, c.Changed+c.Unchanged+c.Deleted+c.Kept
			if number := p.numbers[c.Name]; side == nodesSide && number < len(p.stripped) {
				deletes += p.stripped[number]
			}
			allowed, _ := p.Mirror.MostDeletes(stored) // Check has seen it
			if p.Mirror.MaxDeletes == "" && p.hasEmptyTable(side, c.Name) {
				allowed = 0
			}
			enough = max(enough, deletes)
			if deletes > allowed && deletes > most {
				most = deletes
				worst = fmt.Sprintf("%s of the %s "+form, value.Count(deletes, ""), value.Count(stored, ""), c.Name)
			}
		}
	}
	if most == 0 || p.HasBadRows() {
		return nil
	}
	return refuse("the source lacks %s, which is more than a mirror deletes unasked: see them with %s; "+
		"if that is right, add %s", worst, diag.DryRun, diag.MaxDeletes.Set(enough))
}

// hasEmptyTable tells that an entry of a label or a type has no rows at all.
func (p *Plan) hasEmptyTable(side int, name string) bool {
	for at, s := range p.Steps() {
		makes := s.Nodes != nil && side == nodesSide && slices.Contains(s.Nodes.Labels, name) ||
			s.Nodes == nil && side == relationshipsSide && s.Relationships.Type == name
		if makes && p.Rows[at].inSource == 0 {
			return true
		}
	}
	return false
}
