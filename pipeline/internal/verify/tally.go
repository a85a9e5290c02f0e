package verify

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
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

// tally fills a Result.
type tally struct {
	Result
	byName [2]map[string]*Count
	shown  map[string]int
}

const examplesOfKind = 5

func newTally() *tally {
	return &tally{byName: [2]map[string]*Count{{}, {}}, shown: map[string]int{}}
}

func (t *tally) add(relationship bool, e *entity, change func(*Count)) {
	total, byName, names := &t.Nodes, t.byName[0], e.tokens
	if relationship {
		total, byName = &t.Relationships, t.byName[1]
	}
	change(total)
	if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		if byName[name] == nil {
			byName[name] = &Count{Name: strings.Clone(name)}
		}
		change(byName[name])
	}
}

func (t *tally) count(side int, relationship bool, e *entity) {
	t.add(relationship, e, func(c *Count) { *[...]*int64{wanted: &c.From, actual: &c.To}[side]++ })
}

func (t *tally) result() *Result {
	for i, counts := range []*[]Count{&t.Labels, &t.Types} {
		*counts = []Count{}
		for _, name := range lists.SortedKeys(t.byName[i]) {
			*counts = append(*counts, *t.byName[i][name])
		}
	}
	return &t.Result
}

// unmatched is some equal entities that one side has and the other lacks.
type unmatched struct {
	place []byte
	count int64
}

// compare walks the entities by identity and content.
// Those of equal content cancel, and the rest of one identity pair up.
func (c *census) compare(ctx context.Context) error {
	var current []byte
	var equal [2]unmatched
	var pending [2][]unmatched
	endContent := func(lastOfIdentity bool) error {
		for side, s := range equal {
			s.count -= equal[1-side].count
			if s.count > 0 {
				pending[side] = append(pending[side], s)
			}
		}
		equal = [2]unmatched{}
		return c.pairUp(&pending, lastOfIdentity)
	}
	seen := 0
	err := c.all.Each(func(key, data value.Reader) error {
		if seen%(1<<16) == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		seen++
		place, side := data[:placeBytes], data[placeBytes]
		if current != nil && !bytes.Equal(key, current) {
			if err := endContent(!bytes.Equal(key[:1+hashBytes], current[:1+hashBytes])); err != nil {
				return err
			}
		}
		current = key
		if key[0] == 0 {
			c.twins.meet(key[1:], place, side)
		}
		equal[side] = unmatched{place, equal[side].count + 1}
		return nil
	})
	if err != nil {
		return err
	}
	return cmp.Or(context.Cause(ctx), endContent(true))
}

// pairUp pairs what it can and, after the last of an identity, reports the rest.
func (c *census) pairUp(pending *[2][]unmatched, last bool) error {
	for len(pending[wanted]) > 0 && len(pending[actual]) > 0 || last && len(pending[wanted])+len(pending[actual]) > 0 {
		var places [2][]byte
		count := int64(1) << 62
		for side, list := range pending {
			if len(list) > 0 {
				places[side] = list[0].place
				count = min(count, list[0].count)
			}
		}
		for side, list := range pending {
			if len(list) > 0 {
				list[0].count -= count
				if list[0].count == 0 {
					pending[side] = list[1:]
				}
			}
		}
		if err := c.report(places, count); err != nil {
			return err
		}
	}
	return nil
}

func (c *census) report(places [2][]byte, count int64) error {
	kind, place := "differing", places[wanted]
	if places[actual] == nil {
		kind = "missing"
	} else if places[wanted] == nil {
		kind, place = "extra", places[actual]
	}
	e, ends, err := c.load(place)
	if err != nil {
		return err
	}
	c.add(len(ends) > 0, e, func(n *Count) {
		*map[string]*int64{"missing": &n.Missing, "extra": &n.Extra, "differing": &n.Differing}[kind] += count
	})
	sort := fmt.Sprint(kind, len(ends))
	c.shown[sort]++
	if c.shown[sort] > examplesOfKind {
		return nil
	}
	text, err := c.spell(e, ends)
	if count > 1 {
		text += ", " + value.Count(count, "time")
	}
	if kind == "differing" && err == nil {
		var other *entity
		other, _, err = c.load(places[actual])
		if err == nil {
			phrases := e.differences(other)
			text += ": " + strings.Join(phrases[:min(len(phrases), 3)], "; ")
		}
	}
	c.Examples = append(c.Examples, kind+": "+text)
	return err
}

func (c *census) spell(e *entity, ends []byte) (string, error) {
	if len(ends) == 0 {
		key, _ := c.keyOf(e)
		return "(" + e.spell(key.properties) + ")", nil
	}
	var texts [2]string
	for i := range texts {
		node, _, err := c.load(ends[i*placeBytes:])
		if err != nil {
			return "", err
		}
		texts[i], _ = c.spell(node, nil) // a node needs no more loads
	}
	return texts[0] + "-[" + e.spell(nil) + "]->" + texts[1], nil
}
