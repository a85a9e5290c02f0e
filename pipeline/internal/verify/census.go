package verify

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/resolve"
	"github.com/cypherframe/cypherframe/pipeline/internal/engine"
	"github.com/cypherframe/cypherframe/schema"
)

// This file works out, on disk, the graph that tables and a mapping make.

// The two sides of a comparison.
const (
	wanted = iota
	actual
)

// census holds the entities of one side. The two are taken at the same time.
type census struct {
	*rules
	side   int
	tables engine.Tables
	// store holds each entity: its length, its content and, for a relationship, the places of its nodes.
	store *spill.File
	// nodes and relationships hold each one's place, by its identity and then its content.
	nodes, relationships *spill.Sorter
	// links is as in twins.
	links *spill.File
	// names holds the nodes by all that a relationship may call them, and index takes its place once all are there.
	names *nodeNames
	index *spill.Index
	// lends, on the actual side, are the wanted side's names.
	lends  *nodeNames
	counts tally
	// sum adds up the hashes of the relationships.
	sum [2]uint64

	// These are reused from row to row.
	entity          entity
	content, buffer []byte
}

// nodeNames is filled by both sides.
type nodeNames struct {
	sync.Mutex
	*spill.Sorter
}

func (n *nodeNames) add(name digest, node end) error {
	n.Lock()
	defer n.Unlock()
	return n.Add(name[:], node[:])
}

// A place is a position in a store, with the side in its last bit. An end is a node's place and its identity.
const placeBytes = 8

type end [placeBytes + hashBytes]byte

const censusBytes = 16 << 20

func newCensus(r *rules, side int, tables engine.Tables) *census {
	return &census{
		rules: r, side: side, tables: tables, store: spill.NewFile(r.dir, censusBytes/2),
		nodes: spill.NewSorter(r.dir, censusBytes), relationships: spill.NewSorter(r.dir, censusBytes),
		links: spill.NewFile(r.dir, censusBytes/4), names: &nodeNames{Sorter: spill.NewSorter(r.dir, censusBytes)},
	}
}

func (c *census) close() {
	c.store.Close()
	c.nodes.Close()
	c.relationships.Close()
	c.links.Close()
	c.names.Close()
	if c.index != nil {
		c.index.Close()
	}
}

// put stores the content that was last encoded, and gives its place.
func (c *census) put(ends ...end) (place [placeBytes]byte, err error) {
	binary.BigEndian.PutUint64(place[:], uint64(c.store.Size())<<1|uint64(c.side))
	b := binary.BigEndian.AppendUint64(c.buffer[:0], uint64(len(c.content)+len(ends)*placeBytes))
	b = append(b, c.content...)
	for _, node := range ends {
		b = append(b, node[:placeBytes]...)
	}
	c.buffer = b
	_, err = c.store.Write(b)
	return place, err
}

// load gives the entity at a position, and the places of its nodes if it has any.
func (c *census) load(at int64) (*entity, []byte, error) {
	record, err := c.store.Section(at, c.store.Size()-at)
	var size int64
	if err == nil {
		err = binary.Read(record, binary.BigEndian, &size)
	}
	data := make(value.Reader, size)
	if err == nil {
		_, err = io.ReadFull(record, data)
	}
	if err != nil {
		return nil, nil, err
	}
	e := decodeEntity(&data)
	return e, data, nil
}

// hash keeps the bytes, for the room that they have.
func (c *census) hash(b []byte) digest {
	c.buffer = b
	return hash(b)
}

// nameOf gives what a row calls its entity: the key, or for the end of a relationship perhaps a ref.
func (c *census) nameOf(e *mapping.Element, byRef bool) digest {
	if byRef {
		return c.hash(value.AppendKey(append(c.buffer[:0], 0), e.Ref))
	}
	return c.hash(appendKeyOf(c.buffer[:0], e))
}

func (c *census) addNode(e *entity, names ...digest) error {
	if len(c.markers) > 0 {
		e.tokens = lists.Without(e.tokens, c.markers...)
	}
	c.content = c.encode(c.content[:0], e)
	content := hash(c.content)
	identity := content
	if k := c.keyOf(e); k != nil {
		identity = c.hash(k.appendTo(append(c.buffer[:0], "key"...), e))
	}
	place, err := c.put()
	if err != nil {
		return err
	}
	lent := c.side == actual && !c.compared(e)
	if !lent {
		c.counts.count(c.side, false, e)
		err = c.nodes.Add(append(append(c.buffer[:0], identity[:]...), content[:]...), place[:])
	}
	for _, k := range c.ends {
		if k.fits(e) {
			names = append(names, c.hash(k.appendTo(c.buffer[:0], e)))
		}
	}
	var node end
	copy(node[copy(node[:], place[:]):], identity[:])
	for i := 0; i < len(names) && err == nil; i++ {
		err = c.names.add(names[i], node)
		if err == nil && lent {
			err = c.lends.add(names[i], node)
		}
	}
	return err
}

func (c *census) addNodes(ctx context.Context) error {
	keyed := folding{spill.NewSorter(c.dir, 2*censusBytes)}
	defer keyed.Close()
	add := func(mode schema.Mode, e *mapping.Element) error {
		var refs []digest
		var extra []byte
		if e.Ref != nil {
			refs = []digest{c.nameOf(e, true)}
			extra = refs[0][:]
		}
		if len(e.Key) == 0 {
			return c.addNode(c.entity.fill(e), refs...)
		}
		return keyed.add(c.nameOf(e, false), mode, e, extra)
	}
	m := c.tables.TargetMapping()
	for _, s := range m.Steps() {
		var err error
		if s.Nodes != nil {
			err = c.tables.Each(ctx, s, func(e *mapping.Element) error { return add(s.Mode(), e) })
		} else if s.Relationships.Endpoints == schema.MergeEndpoints {
			err = c.tables.Each(ctx, s, func(e *mapping.Element) error {
				if err := add(schema.Merge, e.Source); err != nil {
					return err
				}
				return add(schema.Merge, e.Target)
			})
		}
		if err != nil {
			return err
		}
	}
	return keyed.each(func(e *entity, refs [][]byte) error {
		return c.addNode(e, value.MapList(refs, func(ref []byte) digest { return digest(ref) })...)
	})
}

// addRelationship keeps only its count and its hash, unless told to keep it whole.
func (c *census) addRelationship(e *entity, ends [2]end, whole bool) error {
	c.content = c.encode(c.content[:0], e)
	c.counts.count(c.side, true, e)
	loop := byte(0)
	if ends[0] == ends[1] {
		loop = 1
	}
	b := append(append(append(c.buffer[:0], loop), ends[0][placeBytes:]...), ends[1][placeBytes:]...)
	if !whole {
		sum := c.hash(append(b, c.content...))
		c.sum[0] += binary.BigEndian.Uint64(sum[:])
		c.sum[1] += binary.BigEndian.Uint64(sum[8:])
		return nil
	}
	identity := c.hash(append(b, e.tokens[0]...))
	content := hash(c.content)
	place, err := c.put(ends[:]...)
	if err == nil {
		_, err = c.links.Write(appendLink(c.buffer[:0], ends, content))
	}
	if err != nil {
		return err
	}
	return c.relationships.Add(append(append(c.buffer[:0], identity[:]...), content[:]...), place[:])
}

// findEnds is false unless each end is one node.
func (c *census) findEnds(e *mapping.Element) (ends [2]end, ok bool, err error) {
	names := [2]digest{c.nameOf(e.Source, e.Source.Ref != nil), c.nameOf(e.Target, e.Target.Ref != nil)}
	met := 0
	err = c.index.Find([][]byte{names[0][:], names[1][:]}, func(i int, found []byte) {
		place := int64(resolve.Missing)
		for node := range slices.Chunk(found, len(end{})) {
			place = resolve.Match(place, int64(binary.BigEndian.Uint64(node)))
		}
		if place != resolve.Ambiguous {
			ends[i] = end(found)
			met++
		}
	})
	return ends, met == len(ends), err
}

// addRelationships follows the nodes of both sides. It may be called again, to keep them whole.
func (c *census) addRelationships(ctx context.Context, whole bool) error {
	if c.index == nil {
		sorted, err := c.names.Sorted()
		if err != nil {
			return err
		}
		if c.index, err = spill.NewIndex(c.dir, 2*censusBytes, sorted); err != nil {
			return err
		}
	}
	c.counts.forgetRelationships()
	keyed := folding{spill.NewSorter(c.dir, 2*censusBytes)}
	defer keyed.Close()
	m := c.tables.TargetMapping()
	for _, s := range m.Steps()[len(m.Nodes):] {
		if err := c.addTable(ctx, s, keyed, whole); err != nil {
			return err
		}
	}
	return keyed.each(func(e *entity, ends [][]byte) error {
		return c.addRelationship(e, [2]end{end(ends[0]), end(ends[0][len(end{}):])}, whole)
	})
}

func (c *census) addTable(ctx context.Context, s graph.Step, keyed folding, whole bool) error {
	var dangling, first int64
	mode := s.Mode()
	err := c.tables.Each(ctx, s, func(e *mapping.Element) error {
		ends, found, err := c.findEnds(e)
		switch {
		case err != nil:
			return err
		case !found:
			dangling++
			first = cmp.Or(first, e.Row)
			return nil
		case mode == schema.Create || s.Relationships.KeepParallel:
			return c.addRelationship(c.entity.fill(e), ends, whole)
		}
		both := slices.Concat(ends[0][:], ends[1][:])
		return keyed.add(c.hash(appendKeyOf(append(c.buffer[:0], both...), e)), mode, e, both)
	})
	if err == nil && dangling > 0 && mode != schema.Delete {
		c.tables.Warn("table %s has %s with no one node at an end, which no graph would hold, such as row %d",
			s.Table, value.Count(dangling, "row"), first)
	}
	return err
}
