package twins

import (
	"cmp"
	"slices"
)

// This file pairs the parts that are the same in both graphs. It splits the nodes into cells until all
// in a cell have the same edges into each other cell, pairs two nodes of one cell, and splits again.
// As in Hopcroft's method, the largest part of a split is not looked at again, which takes time m log n.

type cell struct {
	// members holds the nodes of the first graph, and the stored ones.
	members [2][]int
	queued  bool
}

func (c *cell) size() int { return len(c.members[0]) + len(c.members[1]) }

type partition struct {
	*pairing
	cells []*cell
	// cellOf and place tell where each node is.
	cellOf, place []int
	queue         []int
	// sums holds each node's edges into the cell that is being looked at.
	sums []uint64
}

func (p *pairing) pairUnchanged() {
	n := len(p.nodes)
	t := &partition{pairing: p, cellOf: make([]int, n), place: make([]int, n), sums: make([]uint64, n)}
	byColour := map[uint64]int{}
	for v, colour := range p.colours() {
		if _, met := byColour[colour]; !met {
			byColour[colour] = t.newCell()
			t.enqueue(byColour[colour])
		}
		t.add(v, byColour[colour])
	}
	t.refine()
	for v := range p.nodes {
		c := t.cells[t.cellOf[v]]
		if p.nodes[v].Stored || len(c.members[1]) == 0 {
			continue
		}
		partner := c.members[1][0]
		p.join(v, partner)
		if c.size() > 2 {
			t.enqueue(t.split([]int{v, partner}))
			t.refine()
		}
	}
}

// colours sums up each node and its connected part, since no split tells one ring of six from two of three.
func (p *pairing) colours() []uint64 {
	colours := make([]uint64, len(p.nodes))
	seen := make([]bool, len(p.nodes))
	for first := range p.nodes {
		if seen[first] {
			continue
		}
		seen[first] = true
		part, whole := []int{first}, uint64(0)
		for i := 0; i < len(part); i++ {
			v := part[i]
			colours[v] = mix(0, uint64(p.nodes[v].Class))
			for _, e := range p.nodes[v].Edges {
				colours[v] += mix(e.Label, p.outline(e))
				if e.Twin && int(e.To) == v {
					colours[v] += mix(e.Label, 0)
				}
				if e.Twin && !seen[e.To] {
					seen[e.To] = true
					part = append(part, int(e.To))
				}
			}
			whole += mix(colours[v], 0)
		}
		for _, v := range part {
			colours[v] = mix(colours[v], whole)
		}
	}
	return colours
}

func (t *partition) newCell() int {
	t.cells = append(t.cells, &cell{})
	return len(t.cells) - 1
}

func (t *partition) list(v int) *[]int {
	if t.nodes[v].Stored {
		return &t.cells[t.cellOf[v]].members[1]
	}
	return &t.cells[t.cellOf[v]].members[0]
}

func (t *partition) add(v, to int) {
	t.cellOf[v] = to
	list := t.list(v)
	t.place[v] = len(*list)
	*list = append(*list, v)
}

// split moves nodes to a new cell.
func (t *partition) split(nodes []int) int {
	to := t.newCell()
	for _, v := range nodes {
		list := t.list(v)
		last := (*list)[len(*list)-1]
		(*list)[t.place[v]] = last
		t.place[last] = t.place[v]
		*list = (*list)[:len(*list)-1]
		t.add(v, to)
	}
	return to
}

func (t *partition) enqueue(c int) {
	if !t.cells[c].queued {
		t.cells[c].queued = true
		t.queue = append(t.queue, c)
	}
}

func (t *partition) refine() {
	var touched []int
	for len(t.queue) > 0 {
		c := t.cells[t.queue[0]]
		t.queue = t.queue[1:]
		c.queued = false
		touched = touched[:0]
		for _, v := range slices.Concat(c.members[:]...) {
			for _, e := range t.nodes[v].Edges {
				if !e.Twin {
					continue
				}
				if t.sums[e.To] == 0 {
					touched = append(touched, int(e.To))
				}
				t.sums[e.To] += mix(e.Label, 0)
			}
		}
		slices.SortFunc(touched, func(a, b int) int {
			return cmp.Or(cmp.Compare(t.cellOf[a], t.cellOf[b]), cmp.Compare(t.sums[a], t.sums[b]))
		})
		for rest := touched; len(rest) > 0; {
			n := run(rest, t.cellOf)
			t.divide(rest[:n])
			rest = rest[n:]
		}
		for _, v := range touched {
			t.sums[v] = 0
		}
	}
}

// run counts the first nodes that have the same value.
func run[V comparable](nodes []int, values []V) (n int) {
	for n < len(nodes) && values[nodes[n]] == values[nodes[0]] {
		n++
	}
	return n
}

// divide splits one cell by the sums of some of its nodes, which come in their order.
func (t *partition) divide(touched []int) {
	old := t.cellOf[touched[0]]
	parts, largest := []int{old}, old
	for len(touched) > 0 {
		n := run(touched, t.sums)
		if n < t.cells[old].size() {
			parts = append(parts, t.split(touched[:n]))
		}
		touched = touched[n:]
	}
	for _, c := range parts {
		if !t.cells[old].queued && t.cells[c].size() > t.cells[largest].size() {
			largest = c
		}
	}
	for _, c := range parts {
		if c != largest {
			t.enqueue(c)
		}
	}
}
