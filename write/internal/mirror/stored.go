package mirror

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/scan"
	"github.com/cypherframe/cypherframe/schema"
)

// This file reads the target. It asks only for the properties that the job maps.

const (
	pagePacks    = 32
	mostPackRows = 512
	packBytes    = 192 << 10
)

// scan reads pages side by side. Decode fills a record from a row, and keep takes it, one at a time.
func (p *Plan) scan(
	ctx context.Context, what, match string, q scan.Query, decode func(*maker, *packstream.Reader) (keep func() error),
) error {
	ids, err := scan.Match{Conn: p.conn, Cypher: match, WorkDir: p.WorkDir}.Find(ctx)
	if err != nil {
		return err
	}
	defer ids.Close()
	q.Params = p.params
	var mu sync.Mutex // guards ids, the counts, and all that keep does
	var rows, size int64
	next := func() (*scan.Page, error) {
		mu.Lock()
		defer mu.Unlock()
		if !ids.More() {
			return nil, nil //nolint:nilnil // it is the end
		}
		p.progress("reading the stored "+what, rows, ids.Total)
		return ids.Take(pagePacks, min(max(packBytes*rows/max(size, 1), 2), mostPackRows))
	}
	group, ctx := errgroup.WithContext(ctx)
	for range p.conn.Capacity(ctx).Workers {
		group.Go(func() error {
			m := &maker{}
			add := func(row *packstream.Reader) error {
				start := row.Rest()
				keep := decode(m, row)
				if row.Err() != nil {
					return fmt.Errorf("read the stored %s: %w", what, row.Err())
				}
				mu.Lock()
				defer mu.Unlock()
				rows++
				size += int64(len(row.Since(start)))
				return keep()
			}
			for {
				page, err := next()
				if page == nil || err != nil {
					return err
				}
				if err := page.Read(ctx, p.conn, q, add); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

// markProperty is the mark of a relationship, which can have no label.
func (p *Plan) markProperty() string { return p.Mirror.MarkProperty + p.Mirror.MarkLabel }

func (p *Plan) marks() bool { return p.markProperty() != "" }

// ignoresTies tells that labels and relationships from outside the job do not keep a node.
func (p *Plan) ignoresTies() bool { return p.Mirror.Detach || p.marks() }

// checkMark refuses a mark that is data too, since it would be taken off all that the source has.
func (p *Plan) checkMark(context.Context) error {
	name, known := p.numbers[p.markProperty()]
	if !p.marks() || !known {
		return nil
	}
	option, taken := diag.MarkLabel, p.mapped[name] || p.labels[name] != nil
	if p.Mirror.MarkLabel == "" {
		option = diag.MarkProperty
		taken = slices.ContainsFunc(p.scans, func(l *label) bool { return slices.Contains(l.columns, name) })
	}
	for _, t := range p.types {
		taken = taken || slices.Contains(t.columns, name)
	}
	if taken {
		return refuse("the job's own data has the name %q, so it cannot be the mark: give %s another",
			p.names[name], option)
	}
	return nil
}

func (p *Plan) markedTest(variable string) string {
	switch {
	case !p.marks():
		return "false"
	case variable == "n" && p.Mirror.MarkLabel != "":
		return "n" + neo.Labels(p.Mirror.MarkLabel)
	}
	return variable + "." + neo.Quote(p.markProperty()) + " = true"
}

func (p *Plan) items(variable string, columns []int, first ...string) []scan.Item {
	items := value.MapList(first, func(cypher string) scan.Item { return scan.Item{Cypher: cypher} })
	for _, name := range columns {
		items = append(items, scan.Item{Cypher: variable + "." + neo.Quote(p.names[name]), Property: true})
	}
	return items
}

func (m *maker) addColumns(columns []int, row *packstream.Reader) {
	for _, name := range columns {
		if v := row.Value(); v != nil {
			m.add(name, false, v)
		}
	}
}

func (p *Plan) nodeItems(l *label) []scan.Item {
	return p.items("n", l.columns, "id(n)", "labels(n)", condition(p.Mirror.Scope), p.markedTest("n"))
}

// decodeNode takes the items of one, and gives its names: one for each key that it has, or else that of its content.
func (p *Plan) decodeNode(m *maker, l *label, row *packstream.Reader) (names []digest, kinds []int) {
	m.start(stored, row.Int())
	m.label = l.name
	unknown := false
	for range row.List() {
		name := row.Bytes()
		if number, known := p.numbers[string(name)]; known && string(name) != p.Mirror.MarkLabel {
			m.tokens = append(m.tokens, number)
		} else if string(name) != p.Mirror.MarkLabel {
			unknown = true
		}
	}
	own := sortedSet(lists.Keep(m.tokens, func(name int) bool { return p.mapped[name] }))
	m.flags |= flagIf(unknown || len(own) < len(m.tokens), foreign) | flagIf(row.Value() == true, inScope)
	m.flags |= flagIf(row.Value() == true, marked) | flagIf(m.has(inScope) && p.owns(m.tokens, unknown), owned)
	m.addColumns(l.columns, row)

	n := namer{m.buffer}
	for at, k := range l.kinds {
		if name, fits := n.byKey(k.key, m.get); fits {
			names, kinds = append(names, name), append(kinds, at)
		}
	}
	if len(names) == 0 {
		shape := p.shapes[shapeName(own)]
		name := n.byContent(append(own, l.name), m.properties, func(p property) bool { return shape[p.name] })
		names, kinds = append(names, name), append(kinds, keyless)
	}
	m.buffer = n.buffer
	first := reader(names[0][:])
	m.proof = int64(l.number)<<proofBits | takeOrdered(&first)&(1<<proofBits-1)
	return names, kinds
}

// A proof is the number of the scan that has met a node, and so many bits of the node's name.
const proofBits = 44

func (p *Plan) scanNodes(ctx context.Context, l *label, keep func(m *maker, names []digest, kinds []int) error) error {
	test := "n" + neo.Labels(p.names[l.name])
	match := "MATCH (" + test + ")"
	if l.name == 0 {
		test = "size(labels(n)) = 0"
		if p.Mirror.MarkLabel != "" {
			test = "size(labels(n)) = CASE WHEN " + p.markedTest("n") + " THEN 1 ELSE 0 END"
		}
		match = "MATCH (n) WHERE " + test
	}
	q := scan.Query{Pattern: "(n)", Variables: "n", Sought: "n", Clauses: " WHERE " + test, Row: p.nodeItems(l)}
	return p.scan(ctx, "(:"+p.names[l.name]+")", match+" WITH id(n) AS _id", q,
		func(m *maker, row *packstream.Reader) func() error {
			names, kinds := p.decodeNode(m, l, row)
			return func() error { return keep(m, names, kinds) }
		})
}

// reread gives the nodes with some ids as the scans in their proofs would see them now. One that is gone is left out.
// Neo4j does not reuse an id while the transaction that has read it lasts.
func (p *Plan) reread(tx *neo.Tx, ids, proofs []int64) (map[int64]record, error) {
	byScan := map[int64][]int64{}
	for i, id := range ids {
		byScan[proofs[i]>>proofBits] = append(byScan[proofs[i]>>proofBits], id)
	}
	found := map[int64]record{}
	for number, ids := range byScan {
		l := p.scans[number]
		items := value.MapList(p.nodeItems(l), func(item scan.Item) string {
			if item.Property {
				return neo.TimeAsText(item.Cypher)
			}
			return item.Cypher
		})
		cypher := "UNWIND $_ids AS _id MATCH (n) WHERE id(n) = _id WITH n SKIP 0 RETURN " + "[" +
			strings.Join(withoutBulk(items, l, p.model), ", ") + "]"
		params := map[string]any{"_ids": ids}
		maps.Copy(params, p.params)
		m := &maker{}
		err := tx.Each(cypher, params, func(row []any) error {
			cells, err := new(neo.Decoder).Decode(row[0])
			if err != nil {
				return err
			}
			packed := packstream.NewReader(packstream.Append(nil, neo.FromText(cells)))
			packed.List()
			p.decodeNode(m, l, &packed)
			if l.name == 0 || slices.Contains(m.tokens, l.name) {
				found[m.id] = record{flags: m.flags, proof: m.proof}
			} else {
				found[m.id] = record{proof: -1}
			}
			return packed.Err()
		})
		if err != nil {
			return nil, neo.AgainIfDeleted(err)
		}
	}
	return found, nil
}

// withoutBulk puts null in the place of the properties that are no part of any name.
func withoutBulk(items []string, l *label, m *model) []string {
	first := len(items) - len(l.columns)
	for at, name := range l.columns {
		inKey := slices.ContainsFunc(l.kinds, func(k *kind) bool { return slices.Contains(k.properties, name) })
		inShape := slices.ContainsFunc(slices.Collect(maps.Values(m.shapes)), func(s set) bool { return s[name] })
		if !inKey && !inShape {
			items[first+at] = "null"
		}
	}
	return items
}

// Prove tells which of the nodes that FindRef gave are still the same, for as long as the transaction lasts.
func (p *Plan) Prove(tx *neo.Tx, ids, proofs []int64) ([]bool, error) {
	found, err := p.reread(tx, ids, proofs)
	same := make([]bool, len(ids))
	for i, id := range ids {
		now, exists := found[id]
		same[i] = exists && now.proof == proofs[i]
	}
	return same, err
}

// ownedTest gives the Cypher that tells whether the ends of a relationship are those of some entry of its type.
func (p *Plan) ownedTest(t *relationshipType) string {
	end := func(variable string, e schema.Endpoint) string {
		if e.Ref == "" {
			return variable + neo.Labels(e.Label)
		}
		tests := []string{"false"}
		for _, labels := range p.owned {
			if len(labels) > 0 {
				tests = append(tests, variable+neo.Labels(p.named(labels)...))
			} else {
				tests = append(tests, "size(labels("+variable+")) = 0")
			}
		}
		return "(" + strings.Join(tests, " OR ") + ")"
	}
	tests := []string{"false"}
	for _, r := range t.owners {
		tests = lists.AddNew(tests, end("source", r.Source)+" AND "+end("target", r.Target))
	}
	return strings.Join(tests, " OR ")
}

// scopeTest takes a relationship to be in a scope of nodes if that holds for an end, and is false for neither.
// So an end that lacks the condition's property, as a product lacks a tenant, does not count.
func (p *Plan) scopeTest() string {
	own := condition(p.Mirror.RelationshipScope)
	if strings.TrimSpace(p.Mirror.Scope) == "" {
		return own
	}
	if strings.TrimSpace(p.Mirror.RelationshipScope) == "" {
		own = "true IN _ends"
	}
	ends := "[n IN [source, target] | " + condition(p.Mirror.Scope) + "]"
	return "[_ends IN [" + ends + "] | " + own + " AND NOT coalesce(false IN _ends, false)][0]"
}

func (p *Plan) relationshipQuery(t *relationshipType) scan.Query {
	return scan.Query{
		Pattern: "(source)-[rel]->(target)", Variables: "source, rel, target", Sought: "rel",
		Clauses: " WHERE rel" + neo.Labels(p.names[t.name]),
		Row: p.items("rel", t.columns, "id(rel)", "id(source)", "id(target)",
			"("+p.ownedTest(t)+") AND "+p.scopeTest(), p.markedTest("rel")),
	}
}

func (p *Plan) scanRelationships(ctx context.Context, t *sketch, keep func(*maker, [2]int64) error) error {
	return p.scan(ctx, "[:"+t.name+"]", "MATCH ()-[rel"+neo.Labels(t.name)+"]->() WITH id(rel) AS _id", t.query,
		func(m *maker, row *packstream.Reader) func() error {
			m.start(stored, row.Int())
			ends := [2]int64{row.Int(), row.Int()}
			m.flags |= flagIf(row.Value() == true, inScope|owned)
			m.flags |= flagIf(row.Value() == true, marked)
			m.addColumns(t.columns, row)
			return func() error { return keep(m, ends) }
		})
}
