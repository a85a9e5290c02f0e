package twins

import (
	"cmp"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/lists"
)

// This file pairs the nodes that are left, each with the stored one that shares most of its edges.

// mostTried bounds the stored nodes that are compared with one node.
const mostTried = 32

// traits gives what a node may share with one of the other graph. The last trait of an edge is the most exact.
func (p *pairing) traits(v int) (traits []uint64) {
	class := uint64(p.nodes[v].Class)
	for _, e := range p.nodes[v].Edges {
		kind := mix(class, e.Kind)
		label := mix(class, e.Label)
		traits = append(traits, mix(kind, p.outline(e)), mix(label, p.outline(e)))
		if end, known := p.end(e); known && e.Twin {
			traits = append(traits, mix(label, end))
		}
	}
	return traits
}

func (p *pairing) pairChanged() {
	var own, stored []int
	for v, n := range p.nodes {
		switch {
		case p.partners[v] != Alone:
		case n.Stored:
			stored = append(stored, v)
		default:
			own = append(own, v)
		}
	}
	// A node with many edges chooses first, and takes the least that will do.
	slices.SortStableFunc(stored, func(a, b int) int { return len(p.nodes[a].Edges) - len(p.nodes[b].Edges) })
	slices.SortStableFunc(own, func(a, b int) int { return p.weight(b) - p.weight(a) })
	having := map[uint64][]int{}
	for _, v := range stored {
		for _, trait := range slices.Compact(lists.Sorted(p.traits(v))) {
			having[trait] = append(having[trait], v)
		}
	}
	tried := make([]bool, len(p.nodes))
	for _, first := range own {
		// A pair says much of its neighbours, so they come next.
		for queue := []int{first}; len(queue) > 0; queue = queue[1:] {
			v := queue[0]
			if tried[v] || p.partners[v] != Alone {
				continue
			}
			tried[v] = true
			best := p.nearest(v, having)
			if best == Alone {
				continue
			}
			p.join(v, best)
			for _, e := range p.nodes[v].Edges {
				if e.Twin {
					queue = append(queue, int(e.To))
				}
			}
		}
	}
	p.pairBare(own, stored)
}

// weight puts first the nodes whose edges lead to known ones.
func (p *pairing) weight(v int) (weight int) {
	for _, e := range p.nodes[v].Edges {
		weight++
		if !e.Twin {
			weight += len(p.nodes)
		}
	}
	return weight
}

func (p *pairing) nearest(v int, having map[uint64][]int) int {
	traits := p.traits(v)
	counts := map[uint64]int{}
	for _, trait := range traits {
		counts[trait]++
	}
	slices.SortFunc(traits, func(a, b uint64) int { return cmp.Or(len(having[a])-len(having[b]), cmp.Compare(a, b)) })
	var candidates []int
	for _, trait := range slices.Compact(traits) {
		list := having[trait]
		for i := 0; i < len(list) && len(candidates) < mostTried; i++ {
			if p.partners[list[i]] != Alone { // drop it, so that it is passed only once
				list[i] = list[0]
				list = list[1:]
				i--
			} else {
				candidates = lists.AddNew(candidates, list[i])
			}
		}
		if len(list) < len(having[trait]) {
			having[trait] = list
		}
	}
	best, most, fewest := Alone, 0, 0
	for _, candidate := range candidates {
		shared, others, used := 0, 0, map[uint64]int{}
		for _, trait := range p.traits(candidate) {
			used[trait]++
			if used[trait] <= counts[trait] {
				shared++
			} else {
				others++
			}
		}
		if (others == 0 || !p.nodes[v].Strict) && (shared > most || shared == most && others < fewest) {
			best, most, fewest = candidate, shared, others
		}
	}
	return best
}

// pairBare pairs nodes of which one has no edges. Two that each have some, and share none, are different nodes.
func (p *pairing) pairBare(own, stored []int) {
	free := map[int64][]int{}
	for _, v := range stored {
		if p.partners[v] == Alone {
			free[p.nodes[v].Class] = append(free[p.nodes[v].Class], v)
		}
	}
	for _, v := range own {
		n := p.nodes[v]
		list := free[n.Class]
		if p.partners[v] != Alone || len(list) == 0 {
			continue
		}
		if len(p.nodes[list[0]].Edges) == 0 || len(n.Edges) == 0 && !n.Strict {
			p.join(v, list[0])
			free[n.Class] = list[1:]
		}
	}
}
