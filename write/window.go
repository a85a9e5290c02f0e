package write

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// link is what is known of an op's place in the graph.
type link struct {
	nodes    [2]*node
	typeSlot int32
	// known tells that id is set, to the entity's internal id or to missing.
	known bool
	id    int64
}

// node is an endpoint of a window's relationships.
type node struct {
	key    []byte
	id     int64
	degree int32
	bucket int32
}

const lookupKeys = 10_000

func (w *relationships) writeWindow(ctx context.Context, ops []*op) error {
	j := w.job
	sides := w.endpoints(ops)
	for side, nodes := range sides {
		if err := w.lookUp(ctx, w.ends[side].finder, nodes); err != nil {
			return err
		}
	}
	ops = slices.DeleteFunc(ops, func(o *op) bool {
		m, lacks := w.lacksEnd(o, windowIDs(o))
		if lacks && j.DryRun && w.ends[source].merger != nil && o.nodes[source].id != ambiguous && o.nodes[target].id != ambiguous {
			j.foresee(1, 0) // the real write would have made the node
		} else if lacks {
			j.miss(m)
		}
		return lacks
	})
	if err := j.stop(nil); err != nil {
		return err
	}
	if err := w.findParallel(ctx, ops); err != nil {
		return err
	}
	for _, o := range ops {
		if w.vacant[int(o.typeSlot)] {
			w.newcomers++
		}
	}
	plan := newSchedule(ops, slices.Concat(sides[:]...), j.BatchSize)
	p := &pass{apply: w.apply, blame: w.properties.blame, isBadRow: refusesRow}
	return j.parallel(ctx, func(worker int) (bool, error) {
		batch, release := plan.take()
		if batch == nil {
			return false, nil
		}
		defer release()
		if err := j.stop(nil); err != nil {
			return false, err
		}
		if j.DryRun {
			return true, w.dryRun(ctx, batch)
		}
		return true, j.commit(ctx, worker, p, batch, false)
	})
}

// endpoints links the ops to their nodes, and lists those of each side in key
// order. Where both sides are the same label and key, the source's list holds all.
func (w *relationships) endpoints(ops []*op) (sides [2][]*node) {
	known := [2]map[string]*node{{}, {}}
	for _, o := range ops {
		keys, typeSlot, _ := w.parts(o)
		o.typeSlot = int32(typeSlot)
		for side, k := range keys {
			list := side
			if w.ends[side].finder == w.ends[source].finder {
				list = source
			}
			n := known[list][string(k)]
			if n == nil {
				n = &node{key: k}
				known[list][string(k)], sides[list] = n, append(sides[list], n)
			}
			n.degree++
			o.nodes[side] = n
		}
	}
	for _, nodes := range sides {
		slices.SortFunc(nodes, func(a, b *node) int { return bytes.Compare(a.key, b.key) })
	}
	return sides
}

func (w *relationships) lookUp(ctx context.Context, f *finder, nodes []*node) error {
	var taken, done atomic.Int64
	return w.job.parallel(ctx, func(int) (bool, error) {
		start := int(taken.Add(lookupKeys)) - lookupKeys
		if start >= len(nodes) {
			return false, nil
		}
		part := nodes[start:min(start+lookupKeys, len(nodes))]
		keys := make([][]byte, len(part))
		for i, n := range part {
			keys[i] = n.key
		}
		err := f.conn.Read(ctx, func(tx *neo.Tx) error {
			ids, err := f.find(tx, keys)
			for i, id := range ids {
				part[i].id = id
			}
			return err
		})
		w.job.note(func(r *graph.Report) {
			if r.Written == 0 {
				w.job.progress("finding nodes", done.Add(int64(len(part))), int64(len(nodes)))
			}
		})
		return true, err
	})
}

// lacksEnd explains an op that has no node, or several, at one of its ends.
func (w *relationships) lacksEnd(o *op, ids [2]int64) (miss, bool) {
	for side, id := range ids {
		if id == missing && w.mode == schema.Delete {
			return miss{op: o}, true
		}
		if id < 0 {
			return miss{o, w.ends[side].fault(w.ends[side].key, o.nodes[side].key, id)}, true
		}
	}
	return miss{}, false
}
