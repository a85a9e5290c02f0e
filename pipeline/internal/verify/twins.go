package verify

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file tells apart the nodes that have one identity, by colour refinement: in each round, a node's colour takes
// in those of its neighbours. Two equal graphs have as many nodes of each colour after every round.

const (
	// mostTwins, of both sides together, bounds the memory, and mostRounds the time for a long chain of them.
	mostTwins  = 8_000_000
	mostRounds = 64
)

type twin struct {
	place  int64
	colour uint64
	side   byte
}

type twins struct {
	nodes []twin
	// identity is that of the last node met, and start the place in nodes of the first that had it.
	identity []byte
	start    int
	tooMany  bool
	// links has each relationship of a twin as five numbers: the position in nodes and the identity of each end,
	// and its content. Those of a census have all relationships, with places for positions.
	links *spill.File
}

const linkBytes = 5 * 8

func newTwins(dir string) *twins { return &twins{links: spill.NewFile(dir, censusBytes)} }

func appendLink(b []byte, ends [2]end, content digest) []byte {
	return append(append(append(b, ends[0][:placeBytes+8]...), ends[1][:placeBytes+8]...), content[:8]...)
}

// meet takes the nodes of both sides in the order of their keys, which are an identity and a content.
func (w *twins) meet(key, place []byte, side byte) {
	if !bytes.Equal(key[:hashBytes], w.identity) {
		w.endGroup()
		w.identity = key[:hashBytes]
	}
	w.tooMany = w.tooMany || len(w.nodes) >= mostTwins
	if !w.tooMany {
		w.nodes = append(w.nodes, twin{
			place: int64(binary.BigEndian.Uint64(place)), colour: xxh3.Hash(key), side: side,
		})
	}
}

// endGroup forgets an identity that each side has only once.
func (w *twins) endGroup() {
	if len(w.nodes)-w.start <= 2 {
		w.nodes = w.nodes[:w.start]
	}
	w.start = len(w.nodes)
}

// eachLink gives the numbers of each link in a file.
func eachLink(file *spill.File, each func(link [5]uint64) error) error {
	section, err := file.All()
	if err != nil {
		return err
	}
	reader := bufio.NewReaderSize(section, 256<<10)
	var record [linkBytes]byte
	var link [5]uint64
	for range file.Size() / linkBytes {
		if _, err := io.ReadFull(reader, record[:]); err != nil {
			return err
		}
		for i := range link {
			link[i] = binary.BigEndian.Uint64(record[8*i:])
		}
		if err := each(link); err != nil {
			return err
		}
	}
	return nil
}

// noTwin stands for an end that its identity tells from all others.
const noTwin = ^uint64(0)

// narrow keeps only the links of twins, with each end's position in nodes for its place.
func (w *twins) narrow(all ...*spill.File) error {
	slices.SortFunc(w.nodes, func(a, b twin) int { return cmp.Compare(a.place, b.place) })
	position := func(place uint64) uint64 {
		at, found := slices.BinarySearchFunc(w.nodes, int64(place), func(t twin, place int64) int {
			return cmp.Compare(t.place, place)
		})
		if !found {
			return noTwin
		}
		return uint64(at)
	}
	keep := func(link [5]uint64) error {
		link[0], link[2] = position(link[0]), position(link[2])
		if link[0] == noTwin && link[2] == noTwin {
			return nil
		}
		return binary.Write(w.links, binary.BigEndian, link[:])
	}
	for _, links := range all {
		if err := eachLink(links, keep); err != nil {
			return err
		}
	}
	return nil
}

func mix(a, b, c uint64) uint64 {
	var data [24]byte
	binary.LittleEndian.PutUint64(data[:], a)
	binary.LittleEndian.PutUint64(data[8:], b)
	binary.LittleEndian.PutUint64(data[16:], c)
	return xxh3.Hash(data[:])
}

// refine is one round. A sum does not depend on the order of the links.
func (w *twins) refine() error {
	sums := make([]uint64, len(w.nodes))
	err := eachLink(w.links, func(link [5]uint64) error {
		for _, own := range []int{0, 2} {
			if link[own] == noTwin {
				continue
			}
			other, role := link[3-own], uint64(own)
			if link[2-own] != noTwin {
				other = w.nodes[link[2-own]].colour
			}
			if link[0] == link[2] {
				role = 1
			}
			sums[link[own]] += mix(role, other, link[4])
		}
		return nil
	})
	for i, sum := range sums {
		w.nodes[i].colour = mix(w.nodes[i].colour, sum, 0)
	}
	return err
}

// eachColour gives the positions of the nodes of each colour: first those of the wanted side, of
// which it gives the number.
func (w *twins) eachColour(each func(members []int32, wanted int)) {
	order := column.Sequence[int32](len(w.nodes))
	spill.Sort(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(w.nodes[a].colour, w.nodes[b].colour), cmp.Compare(w.nodes[a].side, w.nodes[b].side),
			cmp.Compare(a, b))
	})
	for len(order) > 0 {
		size, own := 0, 0
		for ; size < len(order) && w.nodes[order[size]].colour == w.nodes[order[0]].colour; size++ {
			if w.nodes[order[size]].side == wanted {
				own++
			}
		}
		each(order[:size], own)
		order = order[size:]
	}
}

// compareTwins looks for relationships that have moved among equal nodes. Any other difference
// would change their colours too.
func (c *comparison) compareTwins(ctx context.Context) error {
	w := c.twins
	if !c.differences.same() || len(w.nodes) == 0 {
		return nil
	}
	if w.tooMany {
		c.Warnings = append(c.Warnings,
			fmt.Sprintf("more than %s equal another, so a relationship that has moved among those goes unseen: "+
				"compare fewer labels at a time", value.Count(mostTwins/2, "node")))
		return nil
	}
	if err := w.narrow(c.sides[wanted].links, c.sides[actual].links); err != nil {
		return err
	}
	var remaining spill.Bits
	for round, colours, before := 0, 0, -1; round < mostRounds && colours != before; round++ {
		if err := cmp.Or(context.Cause(ctx), w.refine()); err != nil {
			return err
		}
		var unmatched []int32
		before = colours
		colours = 0
		c.Twins = 0
		remaining = nil
		w.eachColour(func(members []int32, own int) {
			colours++
			unmatched = append(unmatched, members[min(len(members)-own, own):own]...)
			for i := 0; i < own && own > 1; i++ {
				c.Twins++
				remaining.Add(int64(members[i]))
			}
		})
		if len(unmatched) > 0 {
			c.Twins = 0
			return c.reportTwins(unmatched)
		}
	}
	return c.warnOfTwins(remaining)
}

func (c *comparison) reportTwins(positions []int32) error {
	for i, at := range positions {
		e, _, err := c.load(binary.BigEndian.AppendUint64(nil, uint64(c.twins.nodes[at].place)))
		if err != nil {
			return err
		}
		c.differences.add(false, e, Count{Differing: 1})
		if i < examplesOfKind {
			text, _ := c.spell(e, nil) // a node needs no more loads
			c.Examples = append(c.Examples,
				"differing: "+text+": its relationships are spread otherwise among the nodes that equal it")
		}
	}
	return nil
}

// warnOfTwins warns where twins are joined to twins, as in two rings of three against one of six.
// Other twins can be swapped.
func (c *comparison) warnOfTwins(remaining spill.Bits) error {
	var joining int64
	err := eachLink(c.twins.links, func(link [5]uint64) error {
		source, target := link[0], link[2]
		if source != target && max(source, target) != noTwin && remaining.Has(int64(source)) &&
			remaining.Has(int64(target)) {
			joining++
		}
		return nil
	})
	if joining > 0 {
		c.Warnings = append(c.Warnings,
			fmt.Sprintf("twins remain at both ends of %s, so a move among those may go unseen: give the nodes a key",
				value.Count(joining, "relationship")))
	}
	return err
}
