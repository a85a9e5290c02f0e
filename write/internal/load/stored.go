package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// This file learns which of a batch's relationships are stored. It does what MERGE does, but for many
// rows at once: MERGE searches twice for each row, through all that lies between the two nodes.

// presence is what a search has found for an op.
type presence uint8

const (
	unclear presence = iota // left to the server's own comparison, as where several match
	noneStored
	oneStored
)

const (
	// stepsPerPair is about how many relationships can be read for the cost of starting a search between two nodes.
	stepsPerPair = 8
	// earlyOps bounds one search ahead of the batches.
	earlyOps = 100_000
)

// lockNodes changes nothing, but takes the lock that MERGE takes before it creates a relationship.
const lockNodes = "UNWIND $ids AS id MATCH (n) WHERE id(n) = id SET n += {}"

// search sets the presence of a batch's ops. A merge first locks their nodes, so that no
// other merge can create what was not found. Locks in the order of the ids cannot deadlock.
func (w *relationships) search(tx *neo.Tx, ops []*op, ids endIDs, careful bool) error {
	ops = slices.DeleteFunc(slices.Clone(ops), func(o *op) bool { return o.parallel || o.early && !careful })
	if w.Mode == schema.Create || len(ops) == 0 {
		return nil
	}
	if w.Mode == schema.Merge && !w.load.DryRun {
		nodes := make([]int64, 0, 2*len(ops))
		for _, o := range ops {
			pair := ids(o)
			nodes = append(nodes, pair[:]...)
		}
		slices.Sort(nodes)
		if _, err := tx.Rows(lockNodes, map[string]any{"ids": slices.Compact(nodes)}); err != nil {
			return err
		}
	}
	types, groups := group(ops, func(o *op) int32 { return o.typeSlot })
	for _, typeSlot := range types {
		if err := w.searchType(tx, groups[typeSlot], ids); err != nil {
			return err
		}
	}
	return nil
}

// runs cuts ops wherever two neighbours differ.
func runs(ops []*op, same func(a, b *op) bool) (parts [][]*op) {
	for len(ops) > 0 {
		n := 1
		for n < len(ops) && same(ops[n-1], ops[n]) {
			n++
		}
		parts = append(parts, ops[:n])
		ops = ops[n:]
	}
	return parts
}

func sameTarget(a, b *op) bool { return a.nodes[target] == b.nodes[target] }
func samePair(a, b *op) bool   { return a.nodes == b.nodes && a.typeSlot == b.typeSlot }

// searchType reads all that arrives at a target, unless a search from each source costs less, as it does at a hub.
// It judges by the table, so it gives the first way up if far more is stored.
func (w *relationships) searchType(tx *neo.Tx, ops []*op, ids endIDs) error {
	var targets, pairs [][]*op
	var budget int
	for _, arriving := range runs(ops, sameTarget) {
		degree, cost := arriving[0].nodes[target].degree, 0
		bySource := runs(arriving, samePair)
		for _, pair := range bySource {
			cost += stepsPerPair + int(min(degree, pair[0].nodes[source].degree))
		}
		if int(degree) < cost && len(arriving) < len(bySource)*stepsPerPair {
			targets = append(targets, arriving)
			budget += cost
		} else {
			pairs = append(pairs, bySource...)
		}
	}
	complete, err := w.searchAmong(tx, targets, ids, budget)
	if err != nil {
		return err
	}
	if !complete {
		pairs = runs(ops, samePair)
	}
	_, err = w.searchAmong(tx, pairs, ids, 0)
	return err
}

// searchCypher gives the number of relationships that it has read, and those that may be wanted.
// It tests each part of the key on its own, because the server hashes only a list of plain values.
func (w *relationships) searchCypher(typeSlot int32, byTarget bool) string {
	ends, limit, wanted := "MATCH (s) WHERE id(s) = $s[i] WITH i, s, t", "SKIP 0", "true"
	if byTarget {
		ends = "WITH i, t"
		limit = "LIMIT $most"
		wanted = "id(s) IN $s[i]"
	}
	found := "id(r), i, id(s)"
	for part, stored := range storedKey(w.Key, w.load.conn, "r") {
		wanted += fmt.Sprintf(" AND %s IN $k%d[i]", stored, part)
		found += ", " + stored
	}
	return fmt.Sprintf("%sMATCH (t) WHERE id(t) = $t[i] %s SKIP 0 MATCH (s)-[r%s]->(t) WITH i, s, r %s "+
		"RETURN count(*), collect(CASE WHEN %s THEN [%s] END)",
		unwind, ends, neo.Labels(w.TypeName(int(typeSlot))), limit, wanted, found)
}

// addKeys adds the parts of each group's keys to the parameters.
func (w *relationships) addKeys(params map[string]any, groups [][]*op) {
	lists := make([][][]any, len(w.Key))
	for part := range lists {
		lists[part] = make([][]any, len(groups))
		params[fmt.Sprint("k", part)] = lists[part]
	}
	for i := 0; i < len(groups) && len(w.Key) > 0; i++ {
		for _, o := range groups[i] {
			_, _, own := w.SplitKey(o.key)
			r := value.Reader(own)
			for part := range lists {
				lists[part][i] = append(lists[part][i], neo.ToDriver(r.Next()))
			}
		}
	}
}

// searchAmong takes groups of ops of one type. With a budget, each group shares
// its target, and it gives up after so many relationships. Without, each shares both nodes.
func (w *relationships) searchAmong(tx *neo.Tx, groups [][]*op, ids endIDs, budget int) (complete bool, err error) {
	if len(groups) == 0 {
		return true, nil
	}
	var sources []any
	var targets []int64
	for _, ops := range groups {
		targets = append(targets, ids(ops[0])[target])
		if budget > 0 {
			sources = append(sources, value.MapList(ops, func(o *op) int64 { return ids(o)[source] }))
		} else {
			sources = append(sources, ids(ops[0])[source])
		}
	}
	params := map[string]any{"n": len(groups), "s": sources, "t": targets, "most": budget}
	w.addKeys(params, groups)
	rows, err := tx.Rows(w.searchCypher(groups[0][0].typeSlot, budget > 0), params)
	if err != nil || budget > 0 && rows[0][0] == int64(budget) {
		return false, neo.AgainIfDeleted(err)
	}
	w.recognize(slices.Concat(groups...), ids, targets, rows[0][1].([]any))
	return true, nil
}

// recognize gives the ops what searchCypher has found.
func (w *relationships) recognize(ops []*op, ids endIDs, targets []int64, found []any) {
	type identity struct {
		nodes [2]int64
		own   string
	}
	byIdentity := make(map[identity]*op, len(ops))
	for _, o := range ops {
		_, _, own := w.SplitKey(o.key)
		id := identity{ids(o), string(own)}
		o.presence = noneStored
		if twin := byIdentity[id]; twin != nil { // two refs can lead to one node
			o.presence, twin.presence = unclear, unclear
		}
		byIdentity[id] = o
	}
	for _, row := range found {
		stored := row.([]any)
		own, exact := fromStored(nil, stored[3:])
		o := byIdentity[identity{[2]int64{stored[2].(int64), targets[stored[1].(int64)]}, string(own)}]
		switch {
		case !exact: // the driver may have shifted a local datetime
			for _, o := range ops {
				o.presence = unclear
			}
			return
		case o == nil:
		case o.presence == noneStored:
			o.presence = oneStored
			o.id = stored[0].(int64)
		default:
			o.presence = unclear
		}
	}
}

// searchEarly finds the stored ones among more parallel relationships than a batch holds,
// since each batch would read them all. The batch proves that they are still there.
func (w *relationships) searchEarly(ctx context.Context, ops []*op) error {
	for _, pair := range runs(ops, samePair) {
		if len(pair) <= w.load.BatchSize || w.Mode == schema.Create {
			continue
		}
		pair = lists.Keep(pair, func(o *op) bool { return !o.parallel })
		for part := range slices.Chunk(pair, earlyOps) {
			err := w.load.conn.Read(ctx, func(tx *neo.Tx) error {
				_, err := w.searchAmong(tx, [][]*op{part}, windowIDs, 0)
				if neo.TooLarge(err) {
					return neo.Final(err)
				}
				return err
			})
			if neo.TooLarge(err) {
				return nil // the batches search on their own
			} else if err != nil {
				return err
			}
			for _, o := range part {
				o.early = o.presence == oneStored
			}
		}
	}
	return nil
}
