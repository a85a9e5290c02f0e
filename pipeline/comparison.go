package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/draw"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Comparison is the result of Verify.
type Comparison struct {
	// Nodes and Relationships count all. Labels counts a node under each of its labels, or under "".
	Nodes         Count   `json:"nodes"`
	Relationships Count   `json:"relationships"`
	Labels        []Count `json:"labels"`
	Types         []Count `json:"types"`
	// Indexes has a line for each index whose options differ.
	Indexes []string `json:"indexes,omitempty"`
	// Twins counts the nodes of one side that equal another in their content and in their neighbours'.
	Twins int64 `json:"twins,omitempty"`
	// Examples are a few differences of each kind, a line each.
	Examples []string `json:"examples,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Seconds  float64  `json:"seconds"`
}

// Count is some entities on both sides.
type Count struct {
	Name string `json:"name,omitempty"`
	From int64  `json:"from"`
	To   int64  `json:"to"`
	// Missing ones are only in the first graph, and extra ones only in the second.
	Missing int64 `json:"missing"`
	Extra   int64 `json:"extra"`
	// Differing ones have the same key, or the same type and ends, and other content.
	Differing int64 `json:"differing"`
}

func (c Count) differences() int64 { return c.Missing + c.Extra + c.Differing }

// Same tells that no difference was found.
func (c *Comparison) Same() bool { return c.sameData() && len(c.Indexes) == 0 }

func (c *Comparison) sameData() bool { return c.Nodes.differences()+c.Relationships.differences() == 0 }

// String gives the counts as a table, and the examples.
func (c *Comparison) String() string {
	if c == nil {
		return "no comparison"
	}
	var rows []draw.Line
	for i, counts := range [][]Count{c.Labels, c.Types} {
		for _, n := range counts {
			name := strings.Replace(fmt.Sprintf([...]string{"(:%s)", "[:%s]"}[i], n.Name), "(:)", "()", 1)
			rows = append(rows, draw.Line{Names: []string{name}, Counts: []int64{n.From, n.To, n.Missing, n.Extra, n.Differing}})
		}
	}
	lines := draw.Tabulate([]string{"entities"}, []string{"from", "to", "missing", "extra", "differing"}, rows, "from", "to")
	for _, example := range slices.Concat(c.Examples, c.Indexes) {
		lines = append(lines, value.Printable(example))
	}
	verdict := fmt.Sprintf("no difference in %s and %s", value.Count(c.Nodes.From, "node"), value.Count(c.Relationships.From, "relationship"))
	if !c.sameData() {
		verdict = fmt.Sprintf("differences in %s and %s", value.Count(c.Nodes.differences(), "node"), value.Count(c.Relationships.differences(), "relationship"))
	}
	if len(c.Indexes) > 0 {
		verdict += "; the options of " + value.Count(len(c.Indexes), "") + " of the indexes differ"
	}
	if c.Twins > 0 {
		lines = append(lines, value.Count(c.Twins, "node")+" are twins: each equals another, and so do their neighbours")
	}
	return strings.Join(append(lines, verdict, draw.Took(c.Seconds)), "\n")
}

// HTML gives what String does, and the warnings, for a notebook.
func (c *Comparison) HTML() string {
	if c == nil {
		return c.String()
	}
	return draw.Text(strings.Join(append([]string{c.String()}, c.Warnings...), "\n"))
}

// tally fills a Comparison.
type tally struct {
	Comparison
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
	if change(total); len(names) == 0 {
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

func (t *tally) result() *Comparison {
	for i, counts := range []*[]Count{&t.Labels, &t.Types} {
		*counts = []Count{}
		for _, name := range slices.Sorted(maps.Keys(t.byName[i])) {
			*counts = append(*counts, *t.byName[i][name])
		}
	}
	return &t.Comparison
}

// surplus is some equal entities that one side has and the other lacks.
type surplus struct {
	place []byte
	count int64
}

// compare walks the entities by identity and content. Those of equal content cancel, and the rest of one identity pair up.
func (t *tally) compare(ctx context.Context, c *census) error {
	next, err := c.all.Sorted()
	var current []byte
	var equal [2]surplus
	var pending [2][]surplus
	for n := 0; err == nil; n++ {
		var key, data []byte
		if key, data, err = next(); err != nil && err != io.EOF { //nolint:errorlint // a cut file wraps it
			return err
		} else if n%(1<<16) == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !bytes.Equal(key, current) {
			for side, s := range equal {
				if s.count -= equal[1-side].count; s.count > 0 {
					pending[side] = append(pending[side], s)
				}
			}
			last := key == nil || current != nil && !bytes.Equal(key[:1+hashBytes], current[:1+hashBytes])
			if err := t.settle(c, &pending, last); err != nil {
				return err
			}
			current, equal = key, [2]surplus{}
		}
		if err == nil {
			side := data[placeBytes]
			if key[0] == 0 {
				c.twins.meet(key[1:], data[:placeBytes], side)
			}
			equal[side] = surplus{data[:placeBytes], equal[side].count + 1}
		}
	}
	if err != io.EOF { //nolint:errorlint // a cut file wraps it
		return err
	}
	return nil
}

// settle pairs what it can and, after the last of an identity, reports the rest.
func (t *tally) settle(c *census, pending *[2][]surplus, last bool) error {
	for len(pending[wanted]) > 0 && len(pending[actual]) > 0 || last && len(pending[wanted])+len(pending[actual]) > 0 {
		var places [2][]byte
		count := int64(1) << 62
		for side, list := range pending {
			if len(list) > 0 {
				places[side], count = list[0].place, min(count, list[0].count)
			}
		}
		for side, list := range pending {
			if len(list) > 0 {
				if list[0].count -= count; list[0].count == 0 {
					pending[side] = list[1:]
				}
			}
		}
		if err := t.report(c, places, count); err != nil {
			return err
		}
	}
	return nil
}

func (t *tally) report(c *census, places [2][]byte, count int64) error {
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
	t.add(len(ends) > 0, e, func(c *Count) {
		*map[string]*int64{"missing": &c.Missing, "extra": &c.Extra, "differing": &c.Differing}[kind] += count
	})
	sort := fmt.Sprint(kind, len(ends))
	if t.shown[sort]++; t.shown[sort] > examplesOfKind {
		return nil
	}
	text, err := c.spell(e, ends)
	if count > 1 {
		text += ", " + value.Count(count, "time")
	}
	if kind == "differing" && err == nil {
		var other *entity
		if other, _, err = c.load(places[actual]); err == nil {
			phrases := e.differences(other)
			text += ": " + strings.Join(phrases[:min(len(phrases), 3)], "; ")
		}
	}
	t.Examples = append(t.Examples, kind+": "+text)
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
