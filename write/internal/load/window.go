package load

import (
	"bytes"
	"context"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/resolve"
	"github.com/cypherframe/cypherframe/schema"
)

// link is what is known of an op's place in the graph.
type link struct {
	nodes    [2]*node
	typeSlot int32
	presence presence
	// early is set on a relationship that was found ahead of its batch.
	early bool
	id    int64
}

// node is an endpoint of a window's relationships.
type node struct {
	key    []byte
	id     int64
	stamp  int64 // where the key is a ref
	degree int32
	// rank and bucket place it in the schedule.
	rank, bucket int32
	// short holds a key that fits, so that one cache line has the whole node.
	short [12]byte
}

const (
	lookupKeys = 10_000
	// windowBytes bounds the ops in memory at once.
	windowBytes = 128 << 20
)

// takeWindow gives the next ops, and their nodes as endpoints does. The server waits meanwhile, so it uses two cores.
func (w *relationships) takeWindow() (ops []*op, sides [2][]*node, err error) {
	parts := make(chan []*op, 4)
	go func() {
		defer close(parts)
		for room := windowBytes; room > 0; {
			var part []*op
			part, err = w.queue.take(4096, room, opBytes)
			if err != nil || len(part) == 0 {
				return
			}
			for _, o := range part {
				room -= o.size() + opBytes
			}
			parts <- part
		}
	}()
	sides = w.endpoints(func(yield func(*op) bool) {
		for part := range parts {
			ops = append(ops, part...)
			for _, o := range part {
				yield(o)
			}
		}
	})
	return ops, sides, err
}

func (w *relationships) writeWindow(ctx context.Context, ops []*op, sides [2][]*node) error {
	l := w.load
	for side, nodes := range sides {
		if err := w.lookUp(ctx, w.ends[side].finder, nodes); err != nil {
			return err
		}
	}
	ops = slices.DeleteFunc(ops, func(o *op) bool {
		m, lacks := w.lacksEnd(o, windowIDs(o))
		if lacks && l.DryRun && w.ends[source].merger != nil && o.nodes[source].id != ambiguous &&
			o.nodes[target].id != ambiguous {
			l.countDryRun(1, 0) // the real write would have made the node
		} else if lacks {
			l.miss(m)
		}
		return lacks
	})
	if err := l.Stop(nil); err != nil || w.endsOnly {
		return err
	}
	if err := w.searchEarly(ctx, ops); err != nil {
		return err
	}
	plan := newSchedule(ops, slices.Concat(sides[:]...), l.BatchSize, l.capacity.Cores)
	p := &pass{queue: w.queue, apply: w.apply, properties: w.properties, isBadRow: refusesRow}
	return l.parallel(ctx, func(worker int) (bool, error) {
		batch, release := plan.take()
		if batch == nil {
			return false, nil
		}
		defer release()
		if err := l.Stop(nil); err != nil {
			return false, err
		}
		if l.DryRun {
			return true, w.dryRun(ctx, batch)
		}
		return true, p.commit(ctx, worker, batch, false)
	})
}

// endpoints links the ops to their nodes, and lists those of each side in key
// order. Where both sides are the same label and key, the source's list holds all.
func (w *relationships) endpoints(ops iter.Seq[*op]) (sides [2][]*node) {
	known := [2]map[string]*node{make(map[string]*node, min(w.load.Report.Read, windowBytes/opBytes)/2), {}}
	lists := [2]int{source, target}
	if w.ends[target].finder == w.ends[source].finder {
		lists[target] = source
	}
	var last [2]*node
	var spare []node
	for o := range ops {
		keys, typeSlot, own := w.SplitKey(o.key)
		o.typeSlot = int32(typeSlot)
		o.parallel = o.parallel || mapping.HasNoKey(own)
		for side, k := range keys {
			n, list := last[side], lists[side]
			if n == nil || !bytes.Equal(n.key, k) {
				n = known[list][string(k)]
			}
			if n == nil {
				if len(spare) == 0 {
					spare = make([]node, 256)
				}
				n = &spare[0]
				spare = spare[1:]
				n.key = k
				if len(k) <= len(n.short) {
					n.key = append(n.short[:0], k...)
				}
				known[list][string(k)] = n
				sides[list] = append(sides[list], n)
			}
			n.degree++
			o.nodes[side] = n
			last[side] = n
		}
	}
	for _, nodes := range sides {
		spill.Sort(nodes, func(a, b *node) int { return bytes.Compare(a.key, b.key) })
	}
	return sides
}

func (w *relationships) lookUp(ctx context.Context, f *finder, nodes []*node) error {
	var taken, done atomic.Int64
	return w.load.parallel(ctx, func(int) (bool, error) {
		start := int(taken.Add(lookupKeys)) - lookupKeys
		if start >= len(nodes) {
			return false, nil
		}
		part := nodes[start:min(start+lookupKeys, len(nodes))]
		keys := value.MapList(part, func(n *node) []byte { return n.key })
		if f.byRef {
			return true, f.recall(keys, func(i int, id, stamp int64) {
				part[i].id = id
				part[i].stamp = stamp
			})
		}
		err := f.conn.Read(ctx, func(tx *neo.Tx) error {
			ids, err := f.find(tx, keys)
			for i, id := range ids {
				part[i].id = id
			}
			return err
		})
		w.load.Note(func(r *graph.Report) {
			if r.Written == 0 {
				w.load.progress("finding nodes", done.Add(int64(len(part))), int64(len(nodes)))
			}
		})
		return true, err
	})
}

// lacksEnd explains an op that has no node, or several, at one of its ends.
func (w *relationships) lacksEnd(o *op, ids [2]int64) (miss, bool) {
	side, bad := resolve.BadEnd(ids)
	if !bad {
		return miss{}, false
	}
	if ids[side] == missing && w.Mode == schema.Delete {
		return miss{op: o}, true
	}
	return miss{o, w.ends[side].fault(w.Ends[side].Key, o.nodes[side].key, ids[side])}, true
}
