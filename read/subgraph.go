package read

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/scan"
)

// This file makes a database a graph.Chooser. It deals only in ids, which move to disk once they are many.

const (
	setBytes    = 8 << 20
	sorterBytes = 32 << 20
)

// chooser is one search for a subgraph.
type chooser struct {
	database
	part     graph.Subgraph
	tables   []graph.Table
	warnings []string

	// nodes are those chosen so far.
	nodes *scan.Set
	// returned, if set, are the only relationships.
	returned *scan.Set
	// found has a key for each row to read: its table's place, and its id.
	found *spill.Sorter
	// homes has the places of the tables that hold each type, or each set of labels.
	homes map[string][]int
}

// Choose is as in graph.Chooser.
func (d database) Choose(
	ctx context.Context, part graph.Subgraph, tables []graph.Table, each func(table int, ids []int64) error,
) (warnings []string, err error) {
	c := &chooser{
		database: d, part: part, tables: tables,
		found: spill.NewSorter(d.WorkDir, sorterBytes), homes: map[string][]int{},
	}
	defer c.close()
	if c.warnings, err = d.explain(ctx, part); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{c.findSeeds, c.walk, c.placeNodes, c.placeRelationships} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return c.warnings, c.deal(each)
}

func (c *chooser) close() {
	c.nodes.Close()
	c.returned.Close()
	_ = c.found.Close() // scratch space
}

// keeps gives the condition on a node's labels.
func (c *chooser) keeps(variable string) string {
	if len(c.part.Labels) == 0 {
		return "NOT " + variable + ":" + neo.LedgerLabel
	}
	tests := value.MapList(c.part.Labels, func(label string) string { return variable + neo.Labels(label) })
	return "(" + strings.Join(tests, " OR ") + ")"
}

// link gives the pattern of a relationship that may be chosen.
func (c *chooser) link() string {
	if len(c.part.Types) == 0 {
		return "[rel]"
	}
	return "[rel:" + strings.Join(value.MapList(c.part.Types, neo.Quote), "|") + "]"
}

// SKIP 0 keeps the planner from trading a seek by id for a scan.
const (
	seekNodes         = "MATCH (n) WHERE id(n) IN $_page WITH n SKIP 0 "
	seekRelationships = "MATCH (n)-[rel]->(other) WHERE id(rel) IN $_page WITH n, rel, other SKIP 0 "
)

// gather gives the set of the ids that a statement finds for the pages of another set.
func (c *chooser) gather(ctx context.Context, from *scan.Set, cypher string) (*scan.Set, error) {
	ids := spill.NewInts(c.WorkDir, setBytes)
	defer ids.Close()
	err := from.Ask(ctx, c.conn, cypher, func(id *packstream.Reader) error { return ids.Add(id.Int()) })
	if err != nil {
		return nil, err
	}
	return scan.NewSet(c.WorkDir, ids.Each)
}

// walk adds the nodes of each hop. It starts each from those that the last one has added.
func (c *chooser) walk(ctx context.Context) error {
	if c.part.Hops == 0 || c.nodes.Len() == 0 {
		return nil
	}
	cypher := fmt.Sprintf("%sMATCH (n)-%s-(other) WHERE %s WITH DISTINCT id(other) AS _id",
		seekNodes, c.link(), c.keeps("other"))
	seeds := c.nodes.Len()
	// A relationship leads at most one hop back, so only the last two hops can be met again.
	var hops [2]*scan.Set
	all := spill.NewInts(c.WorkDir, setBytes)
	defer all.Close()
	hops[1], c.nodes = c.nodes, nil
	defer func() {
		hops[0].Close()
		hops[1].Close()
	}()
	for hop := 0; hops[1].Len() > 0; hop++ {
		if err := hops[1].Each(all.Add); err != nil {
			return err
		}
		if hop == c.part.Hops {
			break
		}
		reached, err := c.gather(ctx, hops[1], cypher)
		if err != nil {
			return err
		}
		fresh, err := reached.Without(c.WorkDir, hops[:]...)
		reached.Close()
		hops[0].Close()
		hops = [2]*scan.Set{hops[1], fresh}
		if err != nil {
			return err
		}
	}
	var err error
	c.nodes, err = scan.NewSet(c.WorkDir, all.Each)
	if err == nil && c.nodes.Len() == seeds && len(c.part.Labels)+len(c.part.Types) > 0 {
		c.warnings = append(c.warnings, "the hops have reached no other node: they keep to the chosen labels and "+
			"types, so name the label of the seeds in the condition, as in n:Person AND n.id = 1")
	}
	return err
}

func (c *chooser) placeNodes(ctx context.Context) error {
	return c.nodes.Ask(ctx, c.conn, seekNodes+"WITH [id(n), labels(n)] AS _id", func(row *packstream.Reader) error {
		row.List()
		id := row.Int()
		return c.place(id, c.homesOf(row.Skip()))
	})
}

func (c *chooser) placeRelationships(ctx context.Context) error {
	if c.returned == nil {
		return c.placeLinks(ctx)
	}
	tests := c.keeps("n") + " AND " + c.keeps("other")
	cypher := seekRelationships + "WHERE " + tests + " WITH [id(rel), type(rel)] AS _id"
	return c.returned.Ask(ctx, c.conn, cypher, func(row *packstream.Reader) error {
		row.List()
		id := row.Int()
		return c.place(id, c.homesOf(row.Skip()))
	})
}

// placeLinks sorts the relationships that leave the nodes by their other ends, and keeps those that end at one too.
func (c *chooser) placeLinks(ctx context.Context) error {
	links := spill.NewSorter(c.WorkDir, sorterBytes)
	defer links.Close()
	cypher := fmt.Sprintf("%sMATCH (n)-%s->(other) WITH [id(other), id(rel), type(rel)] AS _id", seekNodes, c.link())
	var key []byte
	err := c.nodes.Ask(ctx, c.conn, cypher, func(row *packstream.Reader) error {
		row.List()
		key = spill.AppendInt(key[:0], row.Int())
		rest := row.Rest()
		row.Skip()
		row.Skip()
		return links.Add(key, row.Since(rest))
	})
	if err != nil {
		return err
	}
	ends := c.nodes.Cursor()
	return links.Each(func(end, rest value.Reader) error {
		if chosen, err := ends.Has(spill.Int(end)); !chosen {
			return err
		}
		row := packstream.NewReader(rest)
		id := row.Int()
		return c.place(id, c.homesOf(row.Skip()))
	})
}

// homesOf takes a list of labels or a type, in PackStream.
func (c *chooser) homesOf(packed []byte) []int {
	places, known := c.homes[string(packed)]
	if known {
		return places
	}
	reader := packstream.NewReader(packed)
	tokens := reader.Value()
	for i, t := range c.tables {
		if c.holds(t, tokens) {
			places = append(places, i)
		}
	}
	c.homes[string(packed)] = places
	return places
}

func (c *chooser) holds(t graph.Table, tokens any) bool {
	if name, isType := tokens.(string); isType {
		return t.Relationships == name && (len(c.part.Types) == 0 || slices.Contains(c.part.Types, name))
	}
	labels := neo.Strings(tokens)
	lacks := func(label string) bool { return !slices.Contains(labels, label) }
	return t.Nodes != nil && !slices.ContainsFunc(t.Nodes, lacks) && (!t.Bare || len(labels) == len(t.Nodes))
}

func (c *chooser) place(id int64, tables []int) (err error) {
	var key [16]byte
	for _, table := range tables {
		err = cmp.Or(err, c.found.Add(spill.AppendInt(spill.AppendInt(key[:0], int64(table)), id), nil))
	}
	return err
}

// deal gives each id once, although a statement that was repeated has found it twice.
func (c *chooser) deal(each func(table int, ids []int64) error) error {
	var last []byte
	var ids []int64
	flush := func() error {
		if len(ids) == 0 {
			return nil
		}
		piece := ids
		ids = nil
		return each(int(spill.Int(last)), piece)
	}
	err := c.found.Each(func(key, _ value.Reader) error {
		if bytes.Equal(key, last) {
			return nil
		}
		if len(ids) == c.PieceRows || !bytes.HasPrefix(last, key[:8]) {
			if err := flush(); err != nil {
				return err
			}
		}
		last = key
		ids = append(ids, spill.Int(key[8:]))
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}
