package verify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/pipeline/internal/engine"
)

// comparison takes the census of both sides, and finds their differences.
type comparison struct {
	Result
	*rules
	sides       [2]*census
	twins       *twins
	differences tally
	// shown counts the examples of each sort.
	shown map[string]int
}

const examplesOfKind = 5

func newComparison(r *rules, want, got engine.Tables) *comparison {
	c := &comparison{rules: r, twins: newTwins(r.dir), shown: map[string]int{}}
	c.sides = [2]*census{newCensus(r, wanted, want), newCensus(r, actual, got)}
	c.sides[actual].lends = c.sides[wanted].names
	return c
}

func (c *comparison) close() {
	c.sides[wanted].close()
	c.sides[actual].close()
	c.twins.links.Close()
}

func onBothSides(work func(side int) error) error {
	var group errgroup.Group
	group.Go(func() error { return work(wanted) })
	group.Go(func() error { return work(actual) })
	return group.Wait()
}

func (c *comparison) run(ctx context.Context) (*Result, error) {
	if err := c.compareNodes(ctx); err != nil {
		return nil, err
	}
	if err := c.compareRelationships(ctx); err != nil {
		return nil, err
	}
	if err := c.compareTwins(ctx); err != nil {
		return nil, err
	}
	for _, side := range c.sides {
		c.differences.merge(&side.counts)
	}
	c.differences.fill(&c.Result)
	return &c.Result, nil
}

func (c *comparison) compareNodes(ctx context.Context) error {
	var sorted [2]spill.Next
	err := onBothSides(func(side int) (err error) {
		if err = c.sides[side].addNodes(ctx); err == nil {
			sorted[side], err = c.sides[side].nodes.Sorted()
		}
		return err
	})
	if err == nil {
		err = c.compare(ctx, sorted, c.twins.meet)
	}
	c.twins.endGroup()
	return err
}

// compareRelationships needs only the sums of their hashes to find them equal, unless there are twins.
func (c *comparison) compareRelationships(ctx context.Context) error {
	if c.differences.same() && len(c.twins.nodes) == 0 {
		err := onBothSides(func(side int) error { return c.sides[side].addRelationships(ctx, false) })
		if err != nil || c.sides[wanted].sum == c.sides[actual].sum {
			return err
		}
	}
	var sorted [2]spill.Next
	err := onBothSides(func(side int) (err error) {
		if err = c.sides[side].addRelationships(ctx, true); err == nil {
			sorted[side], err = c.sides[side].relationships.Sorted()
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.compare(ctx, sorted, func([]byte, []byte, byte) {})
}

// interleave gives the entries of both sides in the order of their keys.
func interleave(sorted [2]spill.Next, each func(key, place []byte, side byte) error) (err error) {
	var keys, places [2][]byte
	advance := func(side byte) (err error) {
		if keys[side], places[side], err = sorted[side](); err == io.EOF { //nolint:errorlint // a cut file wraps it
			keys[side] = nil
			return nil
		}
		return err
	}
	for err = cmp.Or(advance(wanted), advance(actual)); err == nil && (keys[wanted] != nil || keys[actual] != nil); {
		side := byte(wanted)
		if keys[wanted] == nil || keys[actual] != nil && bytes.Compare(keys[actual], keys[wanted]) < 0 {
			side = actual
		}
		if err = each(keys[side], places[side], side); err == nil {
			err = advance(side)
		}
	}
	return err
}

// unmatched is some equal entities that one side has and the other lacks.
type unmatched struct {
	place []byte
	count int64
}

// compare walks the entities by identity and content, and shows each to meet.
// Those of equal content cancel, and the rest of one identity pair up.
func (c *comparison) compare(ctx context.Context, sorted [2]spill.Next, meet func(key, place []byte, side byte)) error {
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
	err := interleave(sorted, func(key, place []byte, side byte) error {
		if seen%(1<<16) == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		seen++
		if current != nil && !bytes.Equal(key, current) {
			if err := endContent(!bytes.Equal(key[:hashBytes], current[:hashBytes])); err != nil {
				return err
			}
		}
		current = key
		meet(key, place, side)
		equal[side] = unmatched{place, equal[side].count + 1}
		return nil
	})
	if err != nil {
		return err
	}
	return cmp.Or(context.Cause(ctx), endContent(true))
}

// pairUp pairs what it can and, after the last of an identity, reports the rest.
func (c *comparison) pairUp(pending *[2][]unmatched, last bool) error {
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

func (c *comparison) report(places [2][]byte, count int64) error {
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
	counts := map[string]Count{"missing": {Missing: count}, "extra": {Extra: count}, "differing": {Differing: count}}
	c.differences.add(len(ends) > 0, e, counts[kind])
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

// load gives an entity, and the places of its nodes if it has any.
func (c *comparison) load(place []byte) (*entity, []byte, error) {
	at := binary.BigEndian.Uint64(place)
	return c.sides[at&1].load(int64(at >> 1))
}

func (c *comparison) spell(e *entity, ends []byte) (string, error) {
	if len(ends) == 0 {
		return "(" + e.spell(cmp.Or(c.keyOf(e), &nodeKey{}).properties) + ")", nil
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
