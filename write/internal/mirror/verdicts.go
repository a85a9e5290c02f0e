package mirror

import (
	"cmp"
	"context"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file decides on each stored node, once all its names have been looked for.

// addVerdict takes what the folded entity gives the node, if that is matched.
func (n *nodes) addVerdict(found *record, f flags, surplus []int) error {
	b := putList(put(n.buffer[:0], int64(found.flags|f), found.proof), found.tokens)
	if e := &n.entity; f.has(matched) {
		b = putList(putList(b, e.tokens), surplus)
		if len(n.scans) > 1 || len(n.scans[0].kinds) > 1 { // or no other name could erase them
			b = putList(b, lists.Keep(e.names, e.gives))
		}
	}
	n.buffer = b
	var key [8]byte
	return n.verdicts.Add(ordered(key[:0], found.id), b)
}

// verdict adds up those of one node.
type verdict struct {
	flags
	proof                          int64
	tokens, wanted, surplus, given []int
}

func (v *verdict) fill(group []reader) {
	*v = verdict{tokens: v.tokens, wanted: v.wanted[:0], surplus: v.surplus[:0], given: v.given[:0]}
	for _, data := range group {
		v.flags |= flags(take(&data))
		v.proof = take(&data)
		v.tokens = takeList(&data, v.tokens[:0])
		if len(data) > 0 {
			v.wanted = takeList(&data, v.wanted)
			v.surplus = takeList(&data, v.surplus)
		}
		if len(data) > 0 {
			v.given = takeList(&data, v.given)
		}
	}
}

func (n *nodes) judge(ctx context.Context) error {
	// The node of a bad row would pass for one that the source lacks.
	n.sparing = n.HasBadRows()
	ids := n.sorter()
	var v verdict
	anyStale := false
	err := eachGroup(ctx, func(key reader, group []reader) error {
		v.fill(group)
		switch {
		case v.has(matched):
			return n.tidy(takeOrdered(&key), &v)
		case !v.has(owned):
			return nil
		}
		anyStale = true
		if v.has(marked) {
			return ids.Add(key, nil)
		}
		return cmp.Or(ids.Add(key, nil), n.doomed.Add(key, putList(put(nil, int64(v.flags), v.proof), v.tokens)))
	}, n.verdicts)
	if err == nil && anyStale {
		n.stale, err = n.index(ids)
	}
	return cmp.Or(err, n.findFreed(ctx))
}

// tidy takes from a node that stays the labels and properties that its rows lack, and any mark.
func (n *nodes) tidy(id int64, v *verdict) error {
	a := action{verb: erase, id: id, proof: v.proof, unmark: v.has(marked)}
	a.properties = sortedSet(lists.Without(v.surplus, v.given...))
	if v.has(owned) {
		a.labels = lists.Keep(lists.Without(v.tokens, v.wanted...), func(name int) bool { return n.mapped[name] })
	}
	n.scoped[side(v.has(inScope))]++
	erases := a.unmark || len(a.properties)+len(a.labels) > 0
	change := graph.Change{Unchanged: 1}
	if erases || v.has(written) {
		change = graph.Change{Changed: 1}
	}
	n.count(nodesSide, n.counted(lists.AddNew(v.wanted, a.labels...)), change)
	if !erases {
		return nil
	}
	n.strip(a.labels)
	if !v.has(written) {
		n.exampleOfErasure(example{ends: []int64{id}}, a)
	}
	return n.plan(n.actions, a)
}

func side(is bool) int { return int(flagIf(is, 1)) }

// condemned is a node that the source lacks.
type condemned struct {
	action
	flags
	// links counts the ends that it has of the relationships to delete.
	links int64
}

// condemn follows the relationships, since a node stays if it has others than those.
func (n *nodes) condemn(ctx context.Context) error {
	const batchNodes = 5000
	var batch []condemned
	err := eachGroup(ctx, func(key reader, group []reader) error {
		data := group[0]
		if len(data) == 0 { // it is marked already
			return nil
		}
		c := condemned{flags: flags(take(&data)), links: int64(len(group) - 1)}
		c.action = action{verb: deleteNode, id: takeOrdered(&key), proof: take(&data), labels: takeList(&data, nil)}
		if batch = append(batch, c); len(batch) < batchNodes {
			return nil
		}
		defer func() { batch = batch[:0] }()
		return n.condemnBatch(ctx, batch)
	}, n.doomed)
	if err != nil || len(batch) == 0 {
		return err
	}
	return n.condemnBatch(ctx, batch)
}

func (n *nodes) condemnBatch(ctx context.Context, batch []condemned) error {
	const count = "UNWIND $ids AS id MATCH (n) WHERE id(n) = id " +
		"RETURN id, size([(n)-->() | 1]) + size([(n)<--() | 1])"
	ids := value.MapList(batch, func(c condemned) int64 { return c.id })
	degrees := map[int64]int64{}
	err := n.conn.Read(ctx, func(tx *neo.Tx) error {
		return neo.AgainIfDeleted(tx.Each(count, map[string]any{"ids": ids}, func(row []any) error {
			degrees[row[0].(int64)] = row[1].(int64)
			return nil
		}))
	})
	for i := 0; i < len(batch) && err == nil; i++ {
		c := batch[i]
		others := max(degrees[c.id]-c.links, 0)
		if (others > 0 || c.has(foreign)) && !n.ignoresTies() {
			if _, freed := n.proofs[c.id]; freed {
				n.strip(c.labels)
			}
			n.count(nodesSide, n.counted(c.labels), graph.Change{Kept: 1})
			n.tied++
			reason := [2]string{"it has relationships from outside the job", "it has a label from outside the job"}
			n.example(example{verb: keep, ends: []int64{c.id}, phrase: reason[side(c.has(foreign))]})
			continue
		}
		if n.Mirror.Detach {
			n.detached += others
		}
		n.count(nodesSide, n.counted(c.labels), graph.Change{Deleted: 1})
		n.example(example{verb: remove, ends: []int64{c.id}})
		err = n.plan(n.actions, c.action)
	}
	return err
}
