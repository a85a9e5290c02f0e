package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/twins"
)

// This file tells equal nodes apart by their relationships. Those whose relationships are the same on
// both sides, and lead to no other twin, are paired on disk. Only the rest are held in memory.
//
// A twin has a number, which for a stored one is its id, and its class has one too, from 1. A node that
// is no twin has the class 0, and the id of its stored self on both sides.

// mostInMemory bounds the twins in memory and their relationships, together.
const mostInMemory = 2_000_000

// member is a twin. Its edges are in a file, from start on.
type member struct {
	class, number, start, edges int64
	// data is the spelled class and, for a row, the row.
	data []byte
}

func (m member) encode() []byte {
	return append(pack(nil, m.class, m.number, m.start, m.edges), m.data...)
}

func decodeMember(r value.Reader) member {
	m := member{class: unpack(&r), number: unpack(&r), start: unpack(&r), edges: unpack(&r)}
	m.data = r
	return m
}

// An edge is spelled as its kind, its label, and the other node's number and class.
const edgeBytes = 32

func (k *keyless) addTwins(refs *spill.Sorter, number int64, class []byte, data [2]value.Reader) (err error) {
	if row := data[inTable]; row != nil {
		k.twinCount++
		m := member{class: number, number: k.twinCount, data: slices.Concat(class, row)}
		err = errors.Join(k.twins[inTable].Add(pack(nil, m.number), m.encode()), addRef(refs, row, m.number, m.class))
	}
	if id := data[inGraph]; id != nil && err == nil {
		m := member{class: number, number: unpack(&id), data: class}
		err = k.twins[inGraph].Add(pack(nil, m.number), m.encode())
	}
	return err
}

// addEdges notes a relationship at each of its ends that is a twin. An end's stamp is its class.
func addEdges(to *spill.Sorter, typeName string, d digest, ends [2]*node) error {
	for side, own := range ends {
		if own.stamp == 0 {
			continue
		}
		kind := value.Append([]byte{byte(side)}, typeName)
		other := ends[1-side]
		edge := pack(nil, int64(xxh3.Hash(kind)), int64(xxh3.Hash(d.appendTo(kind))), other.id, other.stamp)
		if err := to.Add(pack(nil, own.id), edge); err != nil {
			return err
		}
	}
	return nil
}

// tableEdges leaves out the relationships to new nodes, which no stored twin can have.
// It gives the content of each type, and the labels that its entries join.
func (k *keyless) tableEdges(ctx context.Context, refs, edges *spill.Sorter) (
	map[string]compared, map[string][]string, error,
) {
	for _, s := range k.Steps()[:len(k.Nodes)] {
		if err := k.findRefs(ctx, &k.space, s, refs); err != nil {
			return nil, nil, err
		}
	}
	index, err := k.space.index(refs)
	if err != nil {
		return nil, nil, err
	}
	known, conditions := map[string]compared{}, map[string][]string{}
	for _, s := range k.Steps()[len(k.Nodes):] {
		r := s.Relationships
		if !keys.HasRef(s) || !mapping.Creates(s.Mode()) {
			continue
		}
		condition := "true"
		for variable, label := range map[string]string{"s": r.Source.Label, "t": r.Target.Label} {
			if label != "" {
				condition = variable + neo.Labels(label)
			}
		}
		conditions[r.Type] = append(conditions[r.Type], condition)
		err := k.scanLinks(ctx, &k.space, s, index, known, func(ends [2]*node, row linkRow) error {
			return addEdges(edges, row.typeName, row.digest, ends)
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return known, conditions, nil
}

func (k *keyless) pairTwins(ctx context.Context, refs *spill.Sorter) error {
	edges := [2]*spill.Sorter{inTable: k.space.sorter()}
	known, conditions, err := k.tableEdges(ctx, refs, edges[inTable])
	if err != nil {
		return err
	}
	classes := k.space.sorter()
	members := k.space.sorter()
	err = k.twins[inGraph].Each(func(id, data value.Reader) error {
		return errors.Join(classes.Add(id, data[:8]), members.Add(id, data))
	})
	if err != nil {
		return err
	}
	k.twins[inGraph] = members
	classOf, err := k.space.index(classes)
	if err != nil {
		return err
	}
	types, queries := storedLinks(known, func(name string) string {
		return strings.Join(slices.Concat(conditions[name], conditions[""]), " OR ")
	})
	edges[inGraph], err = k.readAll(ctx, &k.space, queries, func(to *spill.Sorter, query int, row []any) error {
		ends := [2]*node{{id: row[0].(int64)}, {id: row[1].(int64)}}
		err := classOf.Find([][]byte{pack(nil, ends[0].id), pack(nil, ends[1].id)}, func(side int, class []byte) {
			ends[side].stamp = unpack((*value.Reader)(&class))
		})
		if err != nil || ends[source].stamp+ends[target].stamp == 0 {
			return err
		}
		return addEdges(to, types[query], known[types[query]].digest(row[2]), ends)
	})
	if err != nil {
		return err
	}
	t := &twinGraph{keyless: k, plain: k.space.sorters(), rest: k.space.sorters()}
	t.file = spill.NewFile(k.WorkDir, sorterBytes/4)
	k.space.open = append(k.space.open, t.file)
	for side := range edges {
		if err := t.sortByEdges(side, edges[side]); err != nil {
			return err
		}
	}
	return t.pairAll()
}

// twinGraph is the twins with their edges.
type twinGraph struct {
	*keyless
	file *spill.File
	// plain holds those that touch no twin, by class and edges. Rest holds the others and what is left over, by class.
	plain, rest [2]*spill.Sorter
	// left holds the classes that have a row in rest, and linked those that have a stored node with edges there.
	left, linked spill.Bits
}

// sortByEdges moves one side's edges to the file, and its twins to plain or rest.
func (t *twinGraph) sortByEdges(side int, edges *spill.Sorter) error {
	defer edges.Close()
	next, err := edges.Sorted()
	if err != nil {
		return err
	}
	owner, edge, ended := next()
	err = t.twins[side].Each(func(number, data value.Reader) error {
		m, touchesTwin := decodeMember(data), false
		m.start = t.file.Size()
		var sum digest
		for ; ended == nil && bytes.Equal(owner, number); owner, edge, ended = next() {
			m.edges++
			sum.add("", edge)
			class := value.Reader(edge[edgeBytes-8:])
			touchesTwin = touchesTwin || unpack(&class) != 0
			if _, err := t.file.Write(edge); err != nil {
				return err
			}
		}
		if touchesTwin {
			return t.leave(side, m)
		}
		return t.plain[side].Add(sum.appendTo(pack(nil, m.class)), m.encode())
	})
	if ended != io.EOF { //nolint:errorlint // a cut file wraps it
		return errors.Join(err, ended)
	}
	return err
}

func (t *twinGraph) leave(side int, m member) error {
	if side == inTable {
		t.left.Add(m.class)
	} else if m.edges > 0 {
		t.linked.Add(m.class)
	}
	return t.rest[side].Add(pack(nil, m.class), m.encode())
}

func (t *twinGraph) pairMembers(row, stored member) error {
	return t.pair(row.data[:classBytes], row.data[classBytes:], stored.number)
}

func (t *twinGraph) pairAll() error {
	err := zip(t.plain, func(_ value.Reader, data [2]value.Reader) error {
		switch {
		case data[inGraph] == nil:
			return t.leave(inTable, decodeMember(data[inTable]))
		case data[inTable] == nil:
			return t.leave(inGraph, decodeMember(data[inGraph]))
		}
		return t.pairMembers(decodeMember(data[inTable]), decodeMember(data[inGraph]))
	})
	if err != nil {
		return err
	}
	var members []member
	var nodes []twins.Node
	var held int64
	err = zip(t.rest, func(key value.Reader, data [2]value.Reader) error {
		if class := unpack(&key); !t.left.Has(class) || !t.linked.Has(class) {
			if data[inTable] == nil || data[inGraph] == nil {
				return nil
			}
			// The stored ones have no relationships, as after a run that stopped early, so any will do.
			return t.pairMembers(decodeMember(data[inTable]), decodeMember(data[inGraph]))
		}
		for side := range data {
			if data[side] == nil {
				continue
			}
			m := decodeMember(data[side])
			held += 1 + m.edges
			if held > mostInMemory {
				return t.refusal(m,
					"too many of them are linked to each other, or have other relationships than before")
			}
			members = append(members, m)
			nodes = append(nodes, twins.Node{
				Stored: side == inGraph, Class: m.class, Strict: t.shapeOfClass(m.data).strict,
			})
		}
		return nil
	})
	if err == nil {
		err = t.link(members, nodes)
	}
	if err != nil {
		return err
	}
	partners, doubtful := twins.Pair(nodes)
	if doubtful != twins.Alone {
		return t.refusal(members[doubtful], "their relationships do not tell which stored node is which")
	}
	for v, partner := range partners {
		if partner != twins.Alone && !nodes[v].Stored && err == nil {
			err = t.pairMembers(members[v], members[partner])
		}
	}
	return err
}

// link reads the edges of the twins in memory. One to a twin that is not among them is on one side only.
func (t *twinGraph) link(members []member, nodes []twins.Node) error {
	places := map[bool]map[int64]int64{false: {}, true: {}}
	for v, m := range members {
		places[nodes[v].Stored][m.number] = int64(v)
	}
	for v, m := range members {
		section, err := t.file.Section(m.start, m.edges*edgeBytes)
		if err != nil {
			return err
		}
		edges := make(value.Reader, m.edges*edgeBytes)
		if _, err := io.ReadFull(section, edges); err != nil {
			return err
		}
		nodes[v].Edges = make([]twins.Edge, 0, m.edges)
		for len(edges) > 0 {
			e := twins.Edge{Kind: uint64(unpack(&edges)), Label: uint64(unpack(&edges)), To: unpack(&edges)}
			e.Twin = unpack(&edges) != 0
			known := true
			if e.Twin {
				e.To, known = places[nodes[v].Stored][e.To]
			}
			if known {
				nodes[v].Edges = append(nodes[v].Edges, e)
			}
		}
	}
	return nil
}

func (t *twinGraph) refusal(m member, why string) error {
	s := t.shapeOfClass(m.data).step
	return fmt.Errorf("%w: table %s has equal nodes with no key, and %s, so a merge could double them or their "+
		"relationships: give them a key, or delete the target's %s nodes that have none, or copy to an empty database",
		graph.ErrRefused, s.Table, why, s)
}
