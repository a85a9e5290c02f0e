package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// This file applies a batch of relationships.

// method is how a statement gets at its relationships.
type method int

const (
	byCreate method = iota
	byMerge
	byMatch // among those between the two nodes
	byID
)

// form is what the ops of one statement share.
type form struct {
	typeSlot int32
	method   method
}

func (w *relationships) form(o *op) form {
	f := form{o.typeSlot, byMatch}
	switch {
	case w.Mode == schema.Create || o.parallel:
		f.method = byCreate
	case o.presence == oneStored:
		f.method = byID
	case w.Mode == schema.Merge && o.presence == noneStored:
		f.method = byCreate
	case w.Mode == schema.Merge:
		f.method = byMerge
	}
	return f
}

// match gives the Cypher that finds s and t by id, and r too if the method can.
// Ids are reused after a delete, so it proves that each is still what was looked
// up. SKIP 0 keeps the planner from making an index seek of the proof.
func (w *relationships) match(f form) string {
	var proof []string
	prove := func(variable, token string, stored, given []string) {
		if token != "" {
			proof = append(proof, variable+neo.Labels(token))
		}
		for i := range stored {
			proof = append(proof, stored[i]+" = "+given[i])
		}
	}
	for side, variable := range [2]string{"s", "t"} {
		e := w.ends[side]
		prove(variable, e.label, storedKey(e.key, e.conn, variable), givenKey(e.key, variable))
		if e.plan != nil { // a node with no stamp has been proved in this transaction
			proof[len(proof)-1] = fmt.Sprintf("($%s0[i] < 0 OR %s)", variable, proof[len(proof)-1])
		}
	}
	cypher, variables := "MATCH (s) WHERE id(s) = $s[i] MATCH (t) WHERE id(t) = $t[i]", "i, s, t"
	if f.method == byID {
		cypher = "MATCH (s)-[r]->(t) WHERE id(r) = $r[i]"
		variables = "i, s, t, r"
		prove("r", w.TypeName(int(f.typeSlot)), storedKey(w.Key, w.load.conn, "r"),
			storedKey(w.Key, w.load.conn, "$new[i]"))
	}
	cypher = fmt.Sprintf("%s%s WITH %s SKIP 0 WHERE %s ", unwind, cypher, variables, strings.Join(proof, " AND "))
	if f.method == byMatch {
		// Without the barrier the planner may start from all the relationships of one node, which may be a hub.
		cypher += "WITH i, s, t SKIP 0 MATCH " + w.pattern(f) + " "
	}
	return cypher
}

func (w *relationships) pattern(f form) string {
	return fmt.Sprintf("(s)-[r%s%s]->(t)", neo.Labels(w.TypeName(int(f.typeSlot))),
		keyPattern(w.Key, storedKey(w.Key, w.load.conn, "$new[i]")))
}

// cypher gives the whole statement, and adds the parameters of its properties.
func (w *relationships) cypher(params map[string]any, f form, ops []*op) string {
	var action string
	switch {
	case f.method == byCreate:
		action = fmt.Sprintf("CREATE (s)-[r%s]->(t) %s", neo.Labels(w.TypeName(int(f.typeSlot))),
			w.properties.assign(params, "r", "", everything, ops))
	case w.Mode == schema.Delete:
		action = "DELETE r"
	default:
		action = w.properties.update(params, "r", "", ops)
	}
	if f.method == byMerge && len(w.properties.CreateOnly) > 0 {
		action = w.properties.onCreate(params, "r", ops) + " " + action
	}
	if f.method == byMerge {
		action = "MERGE " + w.pattern(f) + " " + action
	}
	return w.properties.dialect() + w.match(f) + action + " RETURN collect(i)"
}

// params gives the lists by which a statement of the form finds its entities.
func (w *relationships) params(f form, ops []*op, ids endIDs) map[string]any {
	params := map[string]any{}
	for side, name := range [2]string{"s", "t"} {
		if f.method != byID {
			params[name] = value.MapList(ops, func(o *op) int64 { return ids(o)[side] })
		}
		if w.ends[side].byRef {
			params[name+"0"] = value.MapList(ops, func(o *op) int64 { return o.nodes[side].stamp })
		} else {
			addKeyParams(w.ends[side].key, params, name, len(ops), func(i int) []byte { return ops[i].nodes[side].key })
		}
	}
	if f.method == byID {
		params["r"] = value.MapList(ops, idOf)
	}
	if f.method != byCreate && len(w.Key)+len(w.properties.CreateOnly) > 0 {
		w.properties.bindMaps(params, initial, ops)
	}
	return params
}

// endIDs gives the ids of an op's source and target.
type endIDs func(*op) [2]int64

func windowIDs(o *op) [2]int64 { return [2]int64{o.nodes[source].id, o.nodes[target].id} }

func (w *relationships) apply(tx *neo.Tx, ops []*op, careful bool) (misses []miss, err error) {
	ids := endIDs(windowIDs)
	careful = careful || slices.ContainsFunc(ops, func(o *op) bool {
		return min(o.nodes[source].stamp, o.nodes[target].stamp) < 0
	})
	if careful {
		if ids, err = w.lookUpAgain(tx, ops); err != nil {
			return nil, err
		}
	}
	ops = slices.DeleteFunc(slices.Clone(ops), func(o *op) bool {
		m, lacks := w.lacksEnd(o, ids(o))
		if lacks {
			misses = append(misses, m)
		}
		return lacks
	})
	if err := w.search(tx, ops, ids, careful); err != nil {
		return nil, err
	}
	ops = slices.DeleteFunc(ops, func(o *op) bool {
		if mapping.Creates(w.Mode) || o.presence != noneStored {
			return false
		}
		misses = append(misses, w.unmatched(o))
		return true
	})
	if len(misses) > 0 && !careful { // a node may have been replaced
		return nil, errStale
	}
	forms, groups := group(ops, w.form)
	for _, f := range forms {
		params := w.params(f, groups[f], ids)
		others, err := applied(tx, w.cypher(params, f, groups[f]), params, groups[f])
		if err != nil {
			return nil, err
		}
		if len(others) > 0 && (!careful || mapping.Creates(w.Mode)) {
			return nil, errStale
		}
		for _, o := range others {
			misses = append(misses, w.unmatched(o))
		}
	}
	return misses, nil
}

// lookUpAgain finds the nodes of a batch in its own transaction.
func (w *relationships) lookUpAgain(tx *neo.Tx, ops []*op) (endIDs, error) {
	found := make(map[*op][2]int64, len(ops))
	for side, e := range w.ends {
		ids, err := e.find(tx, value.MapList(ops, func(o *op) []byte { return o.nodes[side].key }))
		if err != nil {
			return nil, err
		}
		for i, o := range ops {
			pair := found[o]
			pair[side] = ids[i]
			found[o] = pair
		}
	}
	return func(o *op) [2]int64 { return found[o] }, nil
}

func (w *relationships) unmatched(o *op) miss {
	if w.Mode == schema.Delete {
		return miss{op: o}
	}
	ends, typeSlot, own := w.SplitKey(o.key)
	with := ""
	if len(w.Key) > 0 {
		with = " with " + w.Key.Describe(own)
	}
	return miss{o, w.Key.Reject(graph.RejectUnmatched,
		"there is no %s relationship%s from the node with %s to the one with %s",
		w.TypeName(typeSlot), with, w.ends[source].key.Describe(ends[source]),
		w.ends[target].key.Describe(ends[target]))}
}

// describe adds the statements to the plan of a dry run.
func (w *relationships) describe() {
	const mostTypes = 5
	statements := []string{w.ends[source].seek(), w.ends[target].seek()}
	for at, s := range w.properties.Slots {
		if s.Token && len(statements) < 2+mostTypes {
			f := w.form(&op{link: link{typeSlot: int32(at)}})
			statements = append(statements, w.cypher(map[string]any{}, f, nil))
		}
	}
	if w.replacer != nil {
		statements = append(statements, deleteProved)
	}
	w.load.Note(func(r *graph.Report) { r.Plan.Cypher = lists.AddNew(r.Plan.Cypher, statements...) })
}

// dryRun counts the relationships of a batch that exist already.
func (w *relationships) dryRun(ctx context.Context, ops []*op) error {
	err := w.load.conn.Read(ctx, func(tx *neo.Tx) error { return w.search(tx, ops, windowIDs, false) })
	if err != nil {
		return err
	}
	var absent []*op
	forms, groups := group(ops, func(o *op) form {
		return form{o.typeSlot, [...]method{unclear: byMatch, noneStored: byCreate, oneStored: byID}[o.presence]}
	})
	for _, f := range forms {
		others := groups[f]
		if f.method != byCreate {
			err := w.load.conn.Read(ctx, func(tx *neo.Tx) (err error) {
				others, err = applied(tx, w.match(f)+"RETURN collect(i)", w.params(f, groups[f], windowIDs), groups[f])
				return err
			})
			if err != nil {
				return err
			}
		}
		absent = append(absent, others...)
	}
	for _, o := range absent {
		if !mapping.Creates(w.Mode) {
			w.load.miss(w.unmatched(o))
		}
	}
	w.load.countDryRun(len(ops), len(ops)-len(absent))
	return nil
}
