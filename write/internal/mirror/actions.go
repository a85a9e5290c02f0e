package mirror

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file takes away what the source lacks. Ids are reused, so each action first proves that its entity is the same.

// The verbs of actions, in the order in which they are done.
const (
	erase = iota
	eraseFromRelationship
	deleteRelationship
	deleteNode
)

type action struct {
	verb      int
	id, proof int64
	link
	// labels are those to take off a node, or those of one to delete.
	labels, properties []int
	unmark             bool
}

const (
	batchActions = 5000
	fewestLinks  = 100
)

// plan sorts together the actions that one statement can do.
func (p *Plan) plan(to *spill.Sorter, a action) error {
	p.pending++
	key := []byte{byte(a.verb), byte(side(a.unmark))}
	if a.verb == erase {
		key = putList(key, lists.Sorted(a.labels))
	}
	data := put(nil, a.id, a.proof, a.ends[0], a.ends[1])
	if a.relationshipType != nil {
		key = put(key, int64(a.name))
	}
	return to.Add(key, putList(putList(data, a.labels), a.properties))
}

func (p *Plan) decodeAction(key, data reader) action {
	a := action{verb: int(key[0]), unmark: key[1] == 1, id: take(&data), proof: take(&data)}
	a.ends = [2]int64{take(&data), take(&data)}
	a.labels = takeList(&data, nil)
	a.properties = takeList(&data, nil)
	if key = key[2:]; a.verb == eraseFromRelationship || a.verb == deleteRelationship {
		a.relationshipType = p.types[key.Count()]
	} else if later, changed := p.proofs[a.id]; changed {
		a.proof = later
	}
	return a
}

// Guard fails in the transaction of a run that another has replaced.
type Guard func(*neo.Tx) error

// FreeUniqueValues comes before the rows are written.
func (p *Plan) FreeUniqueValues(ctx context.Context, guard Guard) error {
	if p.HasBadRows() {
		return nil
	}
	return p.apply(ctx, p.freed, &actor{Plan: p, guard: guard, reproves: true})
}

// TakeAway comes once all rows are written.
func (p *Plan) TakeAway(ctx context.Context, guard Guard) error {
	return p.apply(ctx, p.actions, &actor{Plan: p, guard: guard})
}

type actor struct {
	*Plan
	guard Guard
	// reproves is set where later actions need the proofs of the changed nodes.
	reproves bool
	done     int64
}

func (p *Plan) apply(ctx context.Context, actions *spill.Sorter, do *actor) error {
	var current reader
	var batch []action
	err := actions.Each(func(key, data reader) (err error) {
		if len(batch) == cmp.Or(p.BatchSize, batchActions) || len(batch) > 0 && !slices.Equal(key, current) {
			err = do.commit(ctx, batch)
			batch = batch[:0]
		}
		current = key
		batch = append(batch, p.decodeAction(key, data))
		return err
	})
	if err == nil && len(batch) > 0 {
		err = do.commit(ctx, batch)
	}
	if err != nil {
		return fmt.Errorf("take away what the source lacks: %w", err)
	}
	return nil
}

// commit halves a batch for which the server has too little memory.
func (do *actor) commit(ctx context.Context, batch []action) error {
	if batch[0].verb == deleteNode && do.Mirror.Detach {
		if err := do.unlink(ctx, batch); err != nil {
			return err
		}
	}
	var left []action
	var proofs map[int64]record
	err := do.conn.Write(ctx, func(tx *neo.Tx) (err error) {
		tx.Divisible = len(batch) > 1
		tx.Unsure = false // it is safe to repeat
		if batch[0].relationshipType != nil {
			err = do.changeRelationships(tx, batch)
		} else {
			left, err = do.changeNodes(tx, batch)
		}
		if err == nil && do.reproves {
			proofs, err = do.rereadAll(tx, batch)
		}
		return cmp.Or(neo.AgainIfDeleted(err), do.guard(tx))
	})
	if neo.TooLarge(err) && len(batch) > 1 {
		return cmp.Or(do.commit(ctx, batch[:len(batch)/2]), do.commit(ctx, batch[len(batch)/2:]))
	}
	if err != nil {
		return err
	}
	for id, now := range proofs {
		if !slices.ContainsFunc(left, func(a action) bool { return a.id == id }) {
			do.proofs[id] = now.proof
		}
	}
	for _, a := range left {
		do.moved++
		if do.reproves {
			delete(do.proofs, a.id)
		}
		if a.verb == deleteNode {
			own := lists.Keep(a.labels, func(name int) bool { return do.mapped[name] })
			do.count(nodesSide, do.named(own), graph.Change{Deleted: -1, Kept: 1})
		}
	}
	do.done += int64(len(batch))
	do.progress("taking away what the source lacks", do.done, do.pending)
	return nil
}

func ids(batch []action) []int64 { return value.MapList(batch, func(a action) int64 { return a.id }) }

func (do *actor) rereadAll(tx *neo.Tx, batch []action) (map[int64]record, error) {
	return do.reread(tx, ids(batch), value.MapList(batch, func(a action) int64 { return a.proof }))
}

// prove tells the nodes that are as they were from those that have changed. One that is gone is in neither list.
func (do *actor) prove(tx *neo.Tx, batch []action) (same, changed []action, _ error) {
	found, err := do.rereadAll(tx, batch)
	for _, a := range batch {
		now, exists := found[a.id]
		_, freed := do.proofs[a.id] // the scope may have needed the value that it has given up
		mayGo := (now.has(owned) || freed) && (!now.has(foreign) || do.ignoresTies())
		switch {
		case !exists:
		case now.proof == a.proof && (a.verb != deleteNode || mayGo):
			same = append(same, a)
		case !tx.Repeated || a.verb == deleteNode: // or an attempt that went unanswered has changed it
			changed = append(changed, a)
		}
	}
	return same, changed, err
}

// erasures gives, for each action, a map whose nulls erase.
func (do *actor) erasures(batch []action, mark string) []any {
	return value.MapList(batch, func(a action) any {
		nulls := map[string]any{}
		for _, name := range a.properties {
			nulls[do.names[name]] = nil
		}
		if a.unmark && mark != "" {
			nulls[mark] = nil
		}
		return nulls
	})
}

const eachNode = "UNWIND range(0, size($ids) - 1) AS i MATCH (n) WHERE id(n) = $ids[i] "

// changeNodes gives the actions that it could not do.
func (do *actor) changeNodes(tx *neo.Tx, batch []action) (left []action, _ error) {
	same, left, err := do.prove(tx, batch)
	if err != nil || len(same) == 0 {
		return left, err
	}
	first, m := same[0], do.Mirror
	params := map[string]any{"ids": ids(same)}
	var clause string
	switch {
	case first.verb == erase:
		clause = "SET n += $nulls[i]"
		params["nulls"] = do.erasures(same, m.MarkProperty)
		labels := do.named(first.labels)
		if first.unmark && m.MarkLabel != "" {
			labels = append(labels, m.MarkLabel)
		}
		if len(labels) > 0 {
			clause += " REMOVE n" + neo.Labels(labels...)
		}
	case m.MarkLabel != "":
		clause = "SET n" + neo.Labels(m.MarkLabel)
	case m.MarkProperty != "":
		clause = "SET n." + neo.Quote(m.MarkProperty) + " = true"
	case m.Detach:
		clause = "DETACH DELETE n"
	default:
		clause = "AND NOT EXISTS { MATCH (n)--() } DELETE n"
	}
	rows, err := tx.Rows(eachNode+clause+" RETURN collect(i)", params)
	if err != nil {
		return nil, err
	}
	var done spill.Bits
	for _, i := range rows[0][0].([]any) {
		done.Add(i.(int64))
	}
	for i, a := range same {
		if !done.Has(int64(i)) {
			left = append(left, a)
		}
	}
	return left, nil
}

// unlink deletes the relationships of some nodes a few at a time. DETACH DELETE would hold all of a hub's in memory.
func (do *actor) unlink(ctx context.Context, batch []action) error {
	for most := 2 * batchActions; ; {
		var deleted int
		err := do.conn.Write(ctx, func(tx *neo.Tx) error {
			tx.Divisible = most > fewestLinks
			tx.Unsure = false // it is safe to repeat
			same, _, err := do.prove(tx, batch)
			if err == nil {
				_, err = tx.Rows(neo.DeleteSomeLinks, map[string]any{"ids": ids(same), "most": most})
			}
			deleted = tx.Counters.RelationshipsDeleted
			return cmp.Or(neo.AgainIfDeleted(err), do.guard(tx))
		})
		if neo.TooLarge(err) && most > fewestLinks {
			most /= 2
		} else if err != nil || deleted < most {
			return err
		}
	}
}

func (do *actor) changeRelationships(tx *neo.Tx, batch []action) error {
	const proved = "UNWIND range(0, size($ids) - 1) AS i MATCH (s)-[r]->(t) WHERE id(r) = $ids[i] " +
		"WITH i, s, r, t SKIP 0 WHERE type(r) = $type AND id(s) = $s[i] AND id(t) = $t[i] "
	params := map[string]any{"ids": ids(batch), "type": do.names[batch[0].name]}
	for side, name := range [2]string{"s", "t"} {
		params[name] = value.MapList(batch, func(a action) int64 { return a.ends[side] })
	}
	clause := "DELETE r"
	if batch[0].verb == eraseFromRelationship {
		clause = "SET r += $nulls[i]"
		params["nulls"] = do.erasures(batch, do.markProperty())
	} else if do.marks() {
		clause = "SET r." + neo.Quote(do.markProperty()) + " = true"
	}
	_, err := tx.Rows(proved+clause, params)
	return err
}
