package load

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/cypherframe/cypherframe/internal/base/spill"
)

// schedule hands out batches so that no two under way share a node. Nodes are
// cut into buckets of equal load, and a cell holds the relationships between two buckets.
type schedule struct {
	turn  *sync.Cond
	cells []*cell
	left  []int // ops yet to be handed out, by bucket
	busy  []bool
}

type cell struct {
	a, b    int32
	batches [][]*op
}

const mostBuckets = 16

// newSchedule gives the same batches whatever the number of workers. They follow the order of
// the nodes in the store, which spares the server a third of its work. There are buckets for
// about width batches at once: more would cost locality.
func newSchedule(ops []*op, nodes []*node, batchRows, width int) *schedule {
	// n buckets make about n²/2 cells, which should not fall far short of a batch.
	buckets := int64(min(max(math.Sqrt(float64(4*len(ops)/batchRows)), 1), float64(2*width+2), mostBuckets))
	spill.Sort(nodes, func(a, b *node) int { return cmp.Compare(a.id, b.id) })
	var total, before int64
	for _, n := range nodes {
		total += int64(n.degree)
	}
	for rank, n := range nodes {
		n.rank = int32(rank)
		n.bucket = int32(before * buckets / total)
		if rank > 0 && nodes[rank-1].id == n.id { // one node, found by the keys of both sides
			n.bucket = nodes[rank-1].bucket
		}
		before += int64(n.degree)
	}
	// Plain numbers sort several times faster than ops. A window is far smaller than 2²⁸.
	const bits = 28
	order := make([]uint64, len(ops))
	for i, o := range ops {
		a, b := o.nodes[source].bucket, o.nodes[target].bucket
		order[i] = uint64(min(a, b)*mostBuckets+max(a, b))<<(2*bits) | uint64(o.nodes[target].rank)<<bits | uint64(i)
	}
	slices.Sort(order)
	s := &schedule{turn: sync.NewCond(&sync.Mutex{}), left: make([]int, buckets), busy: make([]bool, buckets)}
	for len(order) > 0 {
		pair := int32(order[0] >> (2 * bits))
		var members []*op
		for ; len(order) > 0 && int32(order[0]>>(2*bits)) == pair; order = order[1:] {
			members = append(members, ops[order[0]&(1<<bits-1)])
		}
		c := &cell{a: pair / mostBuckets, b: pair % mostBuckets, batches: cut(members, batchRows)}
		s.cells = append(s.cells, c)
		s.left[c.a] += len(members)
		s.left[c.b] += len(members)
	}
	return s
}

// cut makes batches of even length.
func cut(ops []*op, batchRows int) (batches [][]*op) {
	count := (len(ops) + batchRows - 1) / batchRows
	rows := (len(ops) + count - 1) / count
	for len(ops) > 0 {
		n := 0
		for size := 0; n < min(rows, len(ops)) && size < batchBytes; n++ {
			size += ops[n].size()
		}
		batches = append(batches, ops[:n])
		ops = ops[n:]
	}
	return batches
}

// take waits for a batch whose buckets are free, and gives nil when none is left.
// It prefers the buckets with most to do, which would otherwise be left to run alone at the end.
func (s *schedule) take() (batch []*op, release func()) {
	s.turn.L.Lock()
	defer s.turn.L.Unlock()
	urgency := func(c *cell) int {
		if s.busy[c.a] || s.busy[c.b] {
			return -1
		}
		return s.left[c.a] + s.left[c.b]
	}
	for len(s.cells) > 0 {
		c := slices.MaxFunc(s.cells, func(a, b *cell) int { return cmp.Compare(urgency(a), urgency(b)) })
		if urgency(c) < 0 {
			s.turn.Wait()
			continue
		}
		batch = c.batches[0]
		c.batches = c.batches[1:]
		s.cells = slices.DeleteFunc(s.cells, func(c *cell) bool { return len(c.batches) == 0 })
		s.left[c.a] -= len(batch)
		s.left[c.b] -= len(batch)
		s.busy[c.a], s.busy[c.b] = true, true
		return batch, func() {
			s.turn.L.Lock()
			defer s.turn.L.Unlock()
			s.busy[c.a], s.busy[c.b] = false, false
			s.turn.Broadcast()
		}
	}
	return nil, nil
}
