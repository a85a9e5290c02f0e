package mirror

import (
	"cmp"
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cypherframe/cypherframe/internal/twins"
)

// This file pairs equal nodes with no key by their relationships. Any pairing would end in the right graph, since the
// relationships are compared afterwards. A good one spares writing them again.

// mostTwins bounds the twins and their relationships in memory. Those past it are paired in their order.
const mostTwins = 1_000_000

type twin struct {
	data  reader
	class int64
	// handle and proof are set on a row once it is settled.
	handle, proof int64
	settled       bool
}

// addTwins is false if the nodes are to be paired as they come.
func (n *nodes) addTwins(rows, entities []reader) (taken bool, err error) {
	const twinBytes = 100
	for _, data := range slices.Concat(rows, entities) {
		n.twinsHeld += 1 + len(data)/twinBytes
	}
	if len(n.Relationships) == 0 || n.twinsHeld > mostTwins {
		return false, nil
	}
	class := int64(len(n.twins))
	for _, data := range rows {
		handle := firstTwin + int64(len(n.twins))
		n.entity.fold([]reader{data})
		err = cmp.Or(err, n.addRefs([]reader{data}, handle, 0), n.addEnds(handle, true, n.entity.tokens, n.entity.get))
		n.twins = append(n.twins, twin{data: slices.Clone(data), class: class})
	}
	slices.SortStableFunc(entities, byRank)
	for _, data := range entities {
		n.twins = append(n.twins, twin{data: slices.Clone(data), class: class})
	}
	return true, err
}

func (r *relationships) pairTwins(ctx context.Context) error {
	n := r.nodes
	if len(n.twins) == 0 {
		return nil
	}
	all := make([]twins.Node, len(n.twins))
	places := map[int64]int64{}
	for at, t := range n.twins {
		all[at] = twins.Node{Stored: isStored(t.data), Class: t.class}
		if all[at].Stored {
			places[n.stored.decode(t.data).id] = int64(at)
		} else {
			places[firstTwin+int64(at)] = int64(at)
		}
	}
	edges := 0
	addEdges := func(l link, _ *maker, name digest) error {
		for own, end := range l.ends {
			at, isTwin := places[end]
			if !isTwin || edges > 2*mostTwins {
				continue
			}
			edge := twins.Edge{Kind: uint64(l.name)<<1 | uint64(own), To: l.ends[1-own]}
			edge.Label = xxh3.HashSeed(name[:], edge.Kind)
			if other, isTwin := places[edge.To]; isTwin {
				edge.To, edge.Twin = other, true
			}
			all[at].Edges = append(all[at].Edges, edge)
			edges++
		}
		return nil
	}
	if err := r.readRows(ctx, addEdges); err != nil {
		return err
	}
	if err := r.readStored(ctx, r.sketch(), addEdges); err != nil {
		return err
	}
	partners, _ := twins.Pair(all)
	return n.settleTwins(all, partners)
}

// settleTwins first pairs those that are left within each class, since to move relationships is less than to delete.
func (n *nodes) settleTwins(all []twins.Node, partners []int) (err error) {
	free := map[int64][]int{}
	for at, node := range all {
		if node.Stored && partners[at] == twins.Alone {
			free[node.Class] = append(free[node.Class], at)
		}
	}
	for at := 0; at < len(all) && err == nil; at++ {
		t, partner := &n.twins[at], partners[at]
		if all[at].Stored {
			if partner == twins.Alone { // the rows of its class have come before it
				err = n.leave(t.data)
			}
			continue
		}
		if left := free[t.class]; partner == twins.Alone && len(left) > 0 {
			partner, free[t.class] = left[0], left[1:]
			partners[partner] = at
		}
		var found reader
		if partner != twins.Alone {
			found = n.twins[partner].data
		}
		t.handle, err = n.settle(t.data, found)
		t.proof, t.settled = n.stored.proof, true
	}
	return err
}
