package verify

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/resolve"
	"github.com/cypherframe/cypherframe/pipeline/internal/engine"
	"github.com/cypherframe/cypherframe/schema"
)

// This file works out, on disk, the graph that tables and a mapping make.

// The two graphs of a comparison.
const (
	wanted = iota
	actual
)

// census holds the entities of both graphs.
type census struct {
	dir string
	// store holds each entity: its length, its content and, for a relationship, the places of its nodes.
	store *spill.File
	// all holds each one's place and side, by its identity and then its content.
	all   *spill.Sorter
	twins *twins
	// keys identify nodes, and ends are those by which relationships find them.
	keys, ends []nodeKey
	// found holds each side's nodes by all that a relationship may call them.
	found [2]*spill.Sorter
	// compared tells whether a node of the actual graph counts. One that does not can be an end in both.
	compared func(*entity) bool
	excluded []string
	markers  []graph.Marker
	*tally
}

const censusBytes = 32 << 20

func newCensus(dir string) *census {
	return &census{
		dir: dir, store: spill.NewFile(dir, censusBytes), all: spill.NewSorter(dir, censusBytes),
		twins: newTwins(dir), tally: newTally(),
		found: [2]*spill.Sorter{spill.NewSorter(dir, censusBytes/2), spill.NewSorter(dir, censusBytes/2)},
	}
}

func (c *census) close() {
	for _, scratch := range []io.Closer{c.store, c.all, c.twins.links, c.found[wanted], c.found[actual]} {
		_ = scratch.Close()
	}
}

// addKeys takes the keys of a mapping. The first that fits a node identifies it.
func (c *census) addKeys(m *graph.Mapping) {
	add := func(list *[]nodeKey, label string, key schema.Key, prefix string) {
		k := newNodeKey(label, keys.Properties(key, prefix))
		same := func(other nodeKey) bool {
			return other.label == k.label && slices.Equal(other.properties, k.properties)
		}
		if len(key) > 0 && !slices.ContainsFunc(*list, same) {
			*list = append(*list, k)
		}
	}
	for _, n := range m.Nodes {
		if len(n.Labels) > 0 {
			add(&c.keys, n.Labels[0], n.Key, "")
		}
	}
	for _, r := range m.Relationships {
		for _, list := range []*[]nodeKey{&c.keys, &c.ends} {
			add(list, r.Source.Label, r.Source.Key, column.SourcePrefix)
			add(list, r.Target.Label, r.Target.Key, column.TargetPrefix)
		}
	}
	for _, constraint := range m.Constraints {
		if constraint.Unique() && constraint.Label != "" {
			c.keys = append(c.keys, newNodeKey(constraint.Label, constraint.Properties))
		}
	}
}

// encode leaves out the excluded properties, which a pipeline's own tables still have, and the markers of a sync.
func (c *census) encode(e *entity) []byte {
	for _, name := range c.excluded {
		delete(e.properties, name)
	}
	for _, m := range c.markers {
		delete(e.properties, m.Property)
	}
	return e.encode()
}

// put gives the entity's place.
func (c *census) put(content []byte, ends ...[]byte) ([]byte, error) {
	place := binary.BigEndian.AppendUint64(nil, uint64(c.store.Size()))
	record := slices.Concat(content, slices.Concat(ends...))
	_, err := c.store.Write(append(binary.BigEndian.AppendUint64(nil, uint64(len(record))), record...))
	return place, err
}

const placeBytes = 8

// load gives an entity, and the places of its nodes if it has any.
func (c *census) load(place []byte) (*entity, []byte, error) {
	at := int64(binary.BigEndian.Uint64(place))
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

func (c *census) keyOf(e *entity) (nodeKey, []byte) {
	for _, k := range c.keys {
		if key := k.fits(e); key != nil {
			return k, key
		}
	}
	return nodeKey{}, nil
}

func refName(ref any) []byte { return hash([]byte{0}, value.AppendKey(nil, ref)) }

func (c *census) addNode(side int, e *entity, refs [][]byte) error {
	for _, m := range c.markers {
		e.tokens = slices.DeleteFunc(e.tokens, func(label string) bool { return label == m.Label })
	}
	content := c.encode(e)
	identity := hash(content)
	if _, key := c.keyOf(e); key != nil {
		identity = hash([]byte("key"), key)
	}
	place, err := c.put(content)
	if err != nil {
		return err
	}
	sides := []int{side}
	if side == actual && !c.compared(e) {
		sides = append(sides, wanted)
	} else {
		c.count(side, false, e)
		err = c.all.Add(slices.Concat([]byte{0}, identity, hash(content)), append(place, byte(side)))
	}
	for _, k := range c.ends {
		if key := k.fits(e); key != nil {
			refs = append(refs, hash(key))
		}
	}
	for _, to := range sides {
		for _, name := range refs {
			if err == nil {
				err = c.found[to].Add(name, slices.Concat(place, identity))
			}
		}
	}
	return err
}

// addRelationship takes each end as its place and its identity.
func (c *census) addRelationship(side int, e *entity, source, target []byte) error {
	content := c.encode(e)
	loop := []byte{0}
	if bytes.Equal(source, target) {
		loop[0] = 1
	}
	place, err := c.put(content, source[:placeBytes], target[:placeBytes])
	c.count(side, true, e)
	if err != nil {
		return err
	}
	identity := hash(loop, source[placeBytes:], target[placeBytes:], []byte(e.tokens[0]))
	sum := hash(content)
	if err := c.twins.link(source, target, sum); err != nil {
		return err
	}
	return c.all.Add(slices.Concat([]byte{1}, identity, sum), append(place, byte(side)))
}

func (c *census) addNodes(ctx context.Context, side int, tables engine.Tables) error {
	keyed := folding{spill.NewSorter(c.dir, censusBytes)}
	defer keyed.Close()
	add := func(mode schema.Mode, e *mapping.Element) error {
		var refs [][]byte
		if e.Ref != nil {
			refs = append(refs, refName(e.Ref))
		}
		if len(e.Key) == 0 {
			return c.addNode(side, newEntity(e), refs)
		}
		return keyed.add(hash(keyName(e)), mode, e, slices.Concat(refs...))
	}
	m := tables.TargetMapping()
	for _, s := range m.Steps() {
		var err error
		if s.Nodes != nil {
			err = tables.Each(ctx, s, func(e *mapping.Element) error { return add(s.Mode(), e) })
		} else if s.Relationships.Endpoints == schema.MergeEndpoints {
			err = tables.Each(ctx, s, func(e *mapping.Element) error {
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
	return keyed.each(func(e *entity, refs [][]byte) error { return c.addNode(side, e, refs) })
}

func (c *census) addRelationships(ctx context.Context, side int, tables engine.Tables) error {
	sorted, err := c.found[side].Sorted()
	if err != nil {
		return err
	}
	nodes, err := spill.NewIndex(c.dir, censusBytes, sorted)
	if err != nil {
		return err
	}
	keyed := folding{spill.NewSorter(c.dir, censusBytes)}
	defer keyed.Close()
	defer nodes.Close()
	const endBytes = placeBytes + hashBytes
	m := tables.TargetMapping()
	for _, s := range m.Steps()[len(m.Nodes):] {
		var dangling, first int64
		err := tables.Each(ctx, s, func(e *mapping.Element) error {
			var ends [2][]byte
			err := nodes.Find([][]byte{endName(e.Source), endName(e.Target)}, func(i int, found []byte) {
				place := int64(resolve.Missing)
				for node := range slices.Chunk(found, endBytes) {
					place = resolve.Match(place, int64(binary.BigEndian.Uint64(node)))
				}
				if place != resolve.Ambiguous {
					ends[i] = slices.Clone(found[:endBytes])
				}
			})
			switch {
			case err != nil:
				return err
			case ends[0] == nil || ends[1] == nil:
				dangling++
				if first == 0 {
					first = e.Row
				}
				return nil
			case s.Mode() == schema.Create || s.Relationships.KeepParallel:
				return c.addRelationship(side, newEntity(e), ends[0], ends[1])
			}
			both := slices.Concat(ends[0], ends[1])
			return keyed.add(hash(both, keyName(e)), s.Mode(), e, both)
		})
		if err != nil {
			return err
		}
		if dangling > 0 && s.Mode() != schema.Delete {
			tables.Warn("table %s has %s with no one node at an end, which no graph would hold, such as row %d",
				s.Table, value.Count(dangling, "row"), first)
		}
	}
	return keyed.each(func(e *entity, ends [][]byte) error {
		return c.addRelationship(side, e, ends[0][:endBytes], ends[0][endBytes:])
	})
}

func endName(end *mapping.Element) []byte {
	if end.Ref != nil {
		return refName(end.Ref)
	}
	return hash(keyName(end))
}
