package load

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
)

// linkMatcher matches parallel relationships by their content, once the nodes are written.
type linkMatcher struct{ *jobRun }

// scanLinks passes on each good row of a step of relationships, with its nodes and the digest of its properties.
func (j *jobRun) scanLinks(ctx context.Context, space *scratch, s graph.Step, refs *spill.Index,
	known map[string]compared, fn func(ends [2]*node, row linkRow) error,
) error {
	var found *rowEnds
	err := j.scan(ctx, s, func(planned writer) func(int64) error {
		w, named := planned.(*relationships)
		if !named { // its rows are element ids, and have no ends
			return nil
		}
		found = &rowEnds{w, space.sorter()}
		render := w.Renderer()
		return func(row int64) error {
			e, err := render(row)
			if err != nil {
				return err
			}
			_, typeSlot, own := w.SplitKey(w.Row.Key)
			return found.add(append(digestOfRow(e, w.properties).appendTo(pack(nil, row, int64(typeSlot))), own...))
		}
	})
	if err != nil || found == nil {
		return err
	}
	for _, slot := range found.w.properties.Slots {
		if slot.Token && known[slot.Name] == nil {
			known[slot.Name] = compared{}
		}
		if slot.Token {
			known[slot.Name].learn(found.w.properties)
		}
	}
	return found.each(ctx, refs, func(ends [2]*node, data value.Reader) error {
		row := linkRow{number: unpack(&data), typeName: found.w.TypeName(int(unpack(&data)))}
		row.digest = digest{uint64(unpack(&data)), uint64(unpack(&data))}
		row.keyed = len(data) > 0 && !mapping.HasNoKey(data)
		if ends[source].id < 0 || ends[target].id < 0 {
			return nil
		}
		return fn(ends, row)
	})
}

type linkRow struct {
	number   int64
	typeName string
	digest   digest
	keyed    bool
}

// match comes before each step. At the first of a pool that goes by content, it matches the rows of them all.
func (j linkMatcher) match(ctx context.Context, s graph.Step) error {
	if s.Nodes != nil || !byContent(s) || j.plan != nil {
		return nil
	}
	pools := j.pools()
	at := slices.IndexFunc(pools, func(pool []graph.Step) bool { return slices.Contains(pool, s) })
	if at < 0 { // the write tells of its mode
		return nil
	}
	pool := slices.DeleteFunc(pools[at], func(s graph.Step) bool { return !byContent(s) })
	if pool[0] != s {
		return nil
	}
	begun, err := j.begun(ctx, s.Path+".")
	if err != nil || begun {
		return err
	}
	if j.Resume {
		paths := value.MapList(pool, func(s graph.Step) string { return s.Path })
		if err := j.ledger.DeleteMatches(ctx, paths); err != nil {
			return err
		}
	}
	// The rows of one entry are kept apart as they are written, but not from those of another.
	stored, err := j.count(ctx, s)
	if err != nil || stored == 0 && len(pool) == 1 {
		return err
	}
	return j.matchPool(ctx, pool)
}

func (j linkMatcher) matchPool(ctx context.Context, pool []graph.Step) error {
	space := &scratch{dir: j.WorkDir}
	defer space.close()
	rows := space.sorter()
	known := map[string]compared{}
	for at, s := range pool {
		refs, err := j.refsFor(ctx, s)
		if err != nil {
			return err
		}
		err = j.scanLinks(ctx, space, s, refs, known, func(ends [2]*node, row linkRow) error {
			data := pack(nil, int64(at), row.number)
			if row.keyed {
				data = append(data, 1)
			}
			return rows.Add(row.digest.appendTo(linkKey(row.typeName, ends[source].id, ends[target].id)), data)
		})
		if err != nil {
			return err
		}
	}
	j.progress("matching "+pool[0].String(), 0, 0)
	types, queries := storedLinks(known, func(string) string { return "true" })
	stored, err := j.readAll(ctx, space, queries, func(to *spill.Sorter, query int, row []any) error {
		d := known[types[query]].digest(row[2])
		return to.Add(d.appendTo(linkKey(types[query], row[0].(int64), row[1].(int64))), []byte{0})
	})
	if err != nil {
		return err
	}
	lists := make([][2]spill.Bits, len(pool))
	created, err := sortLinks([2]*spill.Sorter{rows, stored}, lists)
	if created > 0 {
		j.Warn(fmt.Sprintf("%s: no key tells which parallel relationship has changed, so %s will be added "+
			"beside stored ones that equal no row", pool[0], value.Count(created, "row")))
	}
	for at, s := range pool {
		for list, bits := range lists[at] {
			if err == nil {
				err = j.keepList(ctx, s, list, bits)
			}
		}
	}
	return err
}

// sortLinks fills each entry's lists. It counts the rows that are created beside a stored one that equals none.
func sortLinks(sorters [2]*spill.Sorter, lists [][2]spill.Bits) (beside int64, _ error) {
	// group is the relationships of one type between two nodes.
	type group struct {
		key           []byte
		all, unpaired [2]int64
		// first is the first row that is to be created, unless it is the only one and can update the only stored one.
		first value.Reader
	}
	var g group
	add := func(list int, row value.Reader) {
		at := unpack(&row)
		lists[at][list].Add(unpack(&row))
	}
	end := func() {
		if g.first != nil && max(g.all[inTable], g.all[inGraph]) > 1 {
			add(apartRows, g.first)
			beside += min(g.unpaired[inTable], g.unpaired[inGraph])
		}
	}
	err := zip(sorters, func(key value.Reader, data [2]value.Reader) error {
		const digestBytes, unkeyedBytes = 16, 16
		key = key[:len(key)-digestBytes]
		if !bytes.Equal(key, g.key) {
			end()
			g = group{key: key}
		}
		for side := range data {
			if data[side] != nil {
				g.all[side]++
			}
		}
		switch row := data[inTable]; {
		case row == nil:
			g.unpaired[inGraph]++
		case data[inGraph] != nil:
			add(equalRows, row)
		case len(row) > unkeyedBytes: // its key will find it
		case g.first == nil:
			g.unpaired[inTable]++
			g.first = row
		default:
			g.unpaired[inTable]++
			add(apartRows, row)
		}
		return nil
	})
	end()
	return beside, err
}

func (j linkMatcher) keepList(ctx context.Context, s graph.Step, list int, bits spill.Bits) error {
	const mostRows = 1 << 18
	for first, end := int64(0), 64*int64(len(bits)); first < end; first += mostRows {
		var rows []int64
		for row := first; row < min(first+mostRows, end); row++ {
			if bits.Has(row) {
				rows = append(rows, row)
			}
		}
		if len(rows) == 0 {
			continue
		}
		matches := ledger.Matches{Kind: ledger.MatchedRelationships, Step: s.Path, List: list, Rows: rows}
		if err := j.ledger.AddMatches(ctx, matches); err != nil {
			return err
		}
	}
	return nil
}

// storedLinks gives a query for the ends and the properties of each type's relationships that meet a condition.
func storedLinks(known map[string]compared, condition func(typeName string) string) (types, queries []string) {
	for name := range known {
		types = append(types, name)
		queries = append(queries, fmt.Sprintf("MATCH (s)-[r%s]->(t) WHERE %s RETURN id(s), id(t), properties(r)",
			neo.Labels(name), condition(name)))
	}
	return types, queries
}
