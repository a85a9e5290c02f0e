package write

import (
	"cmp"
	"math"
	"slices"
	"sync"
)

// schedule hands out batches so that no two under way share a node. Nodes are
// cut into buckets of equal load, and a cell holds the relationships between two buckets.
type schedule struct {
	turn  *sync.Cond
	cells []*cell
	load  []int // ops yet to be handed out, by bucket
	busy  []bool
}

type cell struct {
	a, b    int32
	batches [][]*op
}

const mostBuckets = 16

// newSchedule gives the same batches whatever the number of workers.
func newSchedule(ops []*op, nodes []*node, batchRows int) *schedule {
	// n buckets make about n²/2 cells, which should not fall far short of a batch.
	buckets := int64(min(max(math.Sqrt(float64(4*len(ops)/batchRows)), 1), mostBuckets))
	var total, before int64
	for _, n := range nodes {
		total += int64(n.degree)
	}
	for _, n := range nodes {
		n.bucket = int32(before * buckets / total)
		before += int64(n.degree)
	}
	s := &schedule{turn: sync.NewCond(&sync.Mutex{}), load: make([]int, buckets), busy: make([]bool, buckets)}
	pairs, groups := group(ops, func(o *op) [2]int32 {
		a, b := o.nodes[source].bucket, o.nodes[target].bucket
		return [2]int32{min(a, b), max(a, b)}
	})
	for _, pair := range pairs {
		members := groups[pair]
		s.cells = append(s.cells, &cell{a: pair[0], b: pair[1], batches: cut(members, batchRows)})
		s.load[pair[0]] += len(members)
		s.load[pair[1]] += len(members)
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
		batches, ops = append(batches, ops[:n]), ops[n:]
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
		return s.load[c.a] + s.load[c.b]
	}
	for len(s.cells) > 0 {
		c := slices.MaxFunc(s.cells, func(a, b *cell) int { return cmp.Compare(urgency(a), urgency(b)) })
		if urgency(c) < 0 {
			s.turn.Wait()
			continue
		}
		batch, c.batches = c.batches[0], c.batches[1:]
		s.cells = slices.DeleteFunc(s.cells, func(c *cell) bool { return len(c.batches) == 0 })
		s.load[c.a] -= len(batch)
		s.load[c.b] -= len(batch)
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
