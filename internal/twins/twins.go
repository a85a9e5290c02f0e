// Package twins pairs the nodes of two graphs where only their relationships tell them apart.
//
// No quick method is right for all graphs, so the pairing is proved afterwards: see Pair.
package twins

import (
	"math/bits"
	"slices"
)

// Node is one of several that have the same content.
type Node struct {
	// Stored is set on a node of the second graph.
	Stored bool
	// Class stands for the content. Only nodes of one class are paired.
	Class int64
	// Strict keeps a node from a stored one that has an edge which it lacks.
	Strict bool
	Edges  []Edge
}

// Edge is a relationship as one of its nodes sees it. One between two twins is in the lists of both.
type Edge struct {
	// Kind stands for the type and the direction, and Label for those and the properties.
	Kind, Label uint64
	// To is the position of the other node if Twin is set. Otherwise it names that node in both graphs.
	To   int64
	Twin bool
}

// Alone stands for the partner of a node that has none.
const Alone = -1

type pairing struct {
	nodes    []Node
	partners []int
}

// Pair gives the position of each node's partner. Doubtful is Alone if no other pairing would find
// more of the first graph's edges in the second. Otherwise it is a node whose edge might have been found.
func Pair(nodes []Node) (partners []int, doubtful int) {
	p := &pairing{nodes: nodes, partners: slices.Repeat([]int{Alone}, len(nodes))}
	p.pairUnchanged()
	p.pairChanged()
	return p.partners, p.doubt()
}

func (p *pairing) join(a, b int) { p.partners[a], p.partners[b] = b, a }

// mix hashes two numbers, so that a sum of results stands for a multiset.
func mix(a, b uint64) uint64 {
	for range 2 {
		high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd1b54a32d192ed03)
		a, b = high^low, a+b
	}
	return a
}

// end names the other node of an edge alike in both graphs. It is false for a twin that has no partner.
func (p *pairing) end(e Edge) (uint64, bool) {
	switch {
	case !e.Twin:
		return mix(1, uint64(e.To)), true
	case p.nodes[e.To].Stored:
		return mix(2, uint64(e.To)), true
	}
	return mix(2, uint64(p.partners[e.To])), p.partners[e.To] != Alone
}

// outline names the other node of an edge as far as that does not depend on the pairing.
func (p *pairing) outline(e Edge) uint64 {
	if e.Twin {
		return mix(3, uint64(p.nodes[e.To].Class))
	}
	return mix(1, uint64(e.To))
}

// doubt looks for an edge that is not stored at its node's partner, while a like one is left over elsewhere.
func (p *pairing) doubt() int {
	lacking, spare := map[uint64]int{}, map[uint64]bool{}
	for v, n := range p.nodes {
		if n.Strict {
			continue
		}
		there := map[uint64]int{}
		if partner := p.partners[v]; partner != Alone {
			for _, e := range p.nodes[partner].Edges {
				if end, known := p.end(e); known {
					there[mix(e.Label, end)]++
				}
			}
		}
		for _, e := range n.Edges {
			end, known := p.end(e)
			like := mix(mix(uint64(n.Class), e.Label), p.outline(e))
			switch {
			case known && there[mix(e.Label, end)] > 0:
				there[mix(e.Label, end)]--
			case n.Stored:
				spare[like] = true
			default:
				lacking[like] = v
			}
		}
	}
	doubtful := Alone
	for like, v := range lacking {
		if spare[like] {
			doubtful = max(doubtful, v)
		}
	}
	return doubtful
}
