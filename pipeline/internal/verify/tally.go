package verify

import (
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/lists"
)

// Result is pipeline.Comparison, which documents it.
type Result struct {
	Nodes, Relationships        Count
	Labels, Types               []Count
	Twins                       int64
	Indexes, Examples, Warnings []string
}

// Count is some entities on both sides.
type Count struct {
	Name                                string
	From, To, Missing, Extra, Differing int64
}

func (r *Result) sameData() bool {
	same := func(c Count) bool { return c.Missing+c.Extra+c.Differing == 0 }
	return same(r.Nodes) && same(r.Relationships)
}

// tally counts entities, in all and by label or type. Each array has nodes first, and then relationships.
type tally struct {
	total  [2]Count
	byName [2]map[string]*Count
}

func sortOf(relationship bool) int {
	if relationship {
		return 1
	}
	return 0
}

func (t *tally) named(sort int, name string) *Count {
	if t.byName[sort] == nil {
		t.byName[sort] = map[string]*Count{}
	}
	count := t.byName[sort][name]
	if count == nil {
		count = &Count{Name: strings.Clone(name)}
		t.byName[sort][count.Name] = count
	}
	return count
}

func (t *tally) add(relationship bool, e *entity, more Count) {
	sort := sortOf(relationship)
	t.total[sort].add(more)
	for _, name := range e.tokens {
		t.named(sort, name).add(more)
	}
	if len(e.tokens) == 0 {
		t.named(sort, "").add(more)
	}
}

func (c *Count) add(more Count) {
	c.From += more.From
	c.To += more.To
	c.Missing += more.Missing
	c.Extra += more.Extra
	c.Differing += more.Differing
}

func (t *tally) count(side int, relationship bool, e *entity) {
	t.add(relationship, e, [...]Count{wanted: {From: 1}, actual: {To: 1}}[side])
}

func (t *tally) forgetRelationships() { t.total[1], t.byName[1] = Count{}, nil }

func (t *tally) merge(other *tally) {
	for sort, counts := range other.byName {
		t.total[sort].add(other.total[sort])
		for name, count := range counts {
			t.named(sort, name).add(*count)
		}
	}
}

// same tells that no difference has been counted.
func (t *tally) same() bool {
	return (&Result{Nodes: t.total[0], Relationships: t.total[1]}).sameData()
}

func (t *tally) fill(r *Result) {
	r.Nodes, r.Relationships = t.total[0], t.total[1]
	for sort, counts := range []*[]Count{&r.Labels, &r.Types} {
		*counts = []Count{}
		for _, name := range lists.SortedKeys(t.byName[sort]) {
			*counts = append(*counts, *t.byName[sort][name])
		}
	}
}
