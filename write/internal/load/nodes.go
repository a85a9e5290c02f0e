package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/resolve"
	"github.com/cypherframe/cypherframe/schema"
)

// nodes writes the entities that a key finds on its own: nodes, and relationships by element id.
type nodes struct {
	*mapping.Nodes
	*finder
	load       *tableLoad
	queue      *queue
	properties *properties
	// sawConflict is set once another client has been seen to create the same nodes.
	sawConflict atomic.Bool
}

var useMerge = diag.Mode.Set(schema.Merge)

func newNodes(l *tableLoad, m schema.NodeMapping) (*nodes, error) {
	bound, err := mapping.BindNodes(l.table, m, l.step != nil)
	if err != nil {
		return nil, err
	}
	if l.step != nil {
		bound.Salt = l.step.salt
	}
	w := newNodeWriter(l, bound, &finder{conn: l.conn, label: bound.Label, key: bound.Key}, sorterBytes)
	if w.Mode == schema.Create {
		l.guard(w.queue, w.properties, w.Mapping, "nodes", w.Label)
	}
	return w, nil
}

func newNodeWriter(l *tableLoad, bound *mapping.Nodes, f *finder, memory int) *nodes {
	return &nodes{
		Nodes: bound, finder: f, load: l, queue: newQueue(l, memory),
		properties: l.newProperties(bound.Properties, f.relationship),
	}
}

func (w *nodes) add(row int64) error {
	sifted := w.load.step.sift(row)
	if sifted != nil && !w.Mapping.Distinct { // which must see every key
		return sifted
	}
	if err := cmp.Or(w.Encode(row), sifted); err != nil {
		return err
	}
	if !w.load.share.hasNode(w.Row.Key, row) {
		return cmp.Or(w.checkEmbeddings(), errOtherShare)
	}
	return cmp.Or(w.queue.push(row, &w.Row), w.checkEmbeddings())
}

func (w *nodes) write(ctx context.Context) error {
	if done, err := w.writeFew(ctx); done || err != nil {
		return err
	}
	if len(w.Key) > 0 {
		if err := w.inspect(ctx, w.load.step.toCompare(w.Key)...); err != nil {
			return err
		}
		if err := w.load.constrain(ctx, w.finder, mapping.Creates(w.Mode)); err != nil {
			return err
		}
	}
	return w.send(ctx)
}

// send writes the queue, once the key is prepared.
func (w *nodes) send(ctx context.Context) error {
	l := w.load
	switch {
	case w.Mapping.Distinct:
		w.queue.twin = func(_, _ *op) { l.filter() }
	case w.Mode != schema.Create && (w.queue.preliminary || !l.step.restarted()):
		w.queue.twin = fold
	case w.unique || len(w.Key) > 0 && l.DryRun && l.Constraints == createConstraints:
		w.queue.twin = func(first, later *op) {
			const again = "row %d has %s too, and create mode makes a key once: use %s"
			bad := w.Key.Reject(graph.RejectConflict, again, first.row, w.Key.Describe(first.key), useMerge)
			l.Reject(bad, later.row)
		}
	}
	if l.DryRun {
		return w.dryRun(ctx)
	}
	if repeatable := w.Mode == schema.Update || w.Mode == schema.Merge && w.unique; !repeatable {
		if err := l.openLog(ctx, nil); err != nil {
			return err
		}
	}
	if err := w.serialize(ctx); err != nil {
		return err
	}
	p := &pass{queue: w.queue, apply: w.apply, properties: w.properties, isBadRow: refusesRow}
	return w.queue.drain(ctx, func(worker int, ops []*op) error {
		if w.Mapping.Detach {
			if err := w.unlink(ctx, worker, ops); err != nil {
				return err
			}
		}
		return p.commit(ctx, worker, ops, false)
	})
}

// serialize goes down to one worker where several would get in each other's way.
func (w *nodes) serialize(ctx context.Context) error {
	if w.Mapping.Detach {
		w.load.Workers = 1 // neighbours share relationships, and would deadlock
	}
	// Nodes with refs are a graph as it stood elsewhere, under the same constraints.
	if w.Mode == schema.Delete || w.Ref != nil {
		return nil
	}
	return w.load.avoidRaces(ctx, w.properties, append([]string{w.label}, w.ExtraLabels...), w.Key.Properties())
}

// splitByExistence looks the keys up, and tells the ops that need a new node from those that have
// one, whose id it notes.
func (w *nodes) splitByExistence(tx *neo.Tx, ops []*op) (absent, present []*op, misses []miss, err error) {
	if w.Ref != nil || len(w.Key) == 0 && w.Mode == schema.Merge {
		absent, ops = splitKeyless(ops)
		if len(ops) == 0 {
			return absent, nil, nil, nil
		}
	}
	ids, err := w.find(tx, value.MapList(ops, keyOf))
	for i, id := range ids {
		o := ops[i]
		o.id = id
		switch effect := resolve.EffectOf(w.Mode, id != missing); {
		case effect == resolve.Create, effect == resolve.Duplicate && !w.unique:
			absent = append(absent, o)
		case effect == resolve.Skip:
			misses = append(misses, miss{op: o})
		case effect == resolve.Duplicate:
			bad := w.Key.Reject(graph.RejectConflict,
				"a %s node with %s exists already: use %s", w.label, w.Key.Describe(o.key), useMerge)
			misses = append(misses, miss{o, bad})
		case id < 0:
			misses = append(misses, miss{o, w.fault(w.Key, o.key, id)})
		default:
			present = append(present, o)
		}
	}
	return absent, present, misses, err
}

// apply creates where a look-up would find nothing, which is safe under a
// uniqueness constraint: a node that has come since fails the batch, and the next attempt is careful.
func (w *nodes) apply(tx *neo.Tx, ops []*op, careful bool) (misses []miss, err error) {
	if careful {
		w.sawConflict.Store(true)
	}
	for i := 0; i < len(ops) && w.Ref != nil; i++ {
		ops[i].refs.stamped = false // by an attempt that was rolled back
	}
	absent, present := ops, []*op(nil)
	mayDouble := w.Mode == schema.Create && !w.unique
	allNew := w.empty && w.unique && mapping.Creates(w.Mode) && !w.sawConflict.Load()
	if !mayDouble && !allNew {
		if absent, present, misses, err = w.splitByExistence(tx, ops); err != nil {
			return nil, err
		}
	}
	if careful && w.unique && w.Mode == schema.Merge {
		var contested []*op
		absent, contested = splitKeyless(absent)
		err = w.insert(tx, w.merge, contested, false)
	}
	if err == nil {
		err = w.insert(tx, w.create, absent, true)
	}
	if err != nil {
		return nil, err
	}
	err = w.byLabels(present, func(labels string, ops []*op) error {
		// An id is not reused while the transaction that looked it up lasts.
		params := map[string]any{}
		others, err := applied(tx, w.change(params, labels, ops), params, ops)
		for _, o := range others {
			if !w.sparesConnected() || !careful {
				return errStale
			}
			misses = append(misses, w.connected(o))
		}
		return err
	})
	if err == nil && w.Ref != nil {
		err = w.stamp(tx, ops, misses)
	}
	return misses, err
}

// insert sends the ops that found no node. Where they have refs, it notes the ids, and whether each
// is known to be new and stamped.
func (w *nodes) insert(
	tx *neo.Tx, statement func(params map[string]any, labels string, ops []*op) string, ops []*op, stamped bool,
) error {
	return w.byLabels(ops, func(labels string, ops []*op) error {
		params := map[string]any{"n": len(ops)}
		cypher := statement(params, labels, ops)
		if w.Ref == nil {
			_, err := tx.Rows(cypher, params)
			return err
		}
		return eachNode(tx, cypher, "id(n)", params, ops, func(o *op, id any) {
			o.id = id.(int64)
			o.refs.stamp = w.StampOf(o.row)
			o.refs.stamped = stamped
		})
	})
}

// byLabels makes a call for each set of labels, which a statement cannot take as a parameter.
func (w *nodes) byLabels(ops []*op, send func(labels string, ops []*op) error) error {
	sets, groups := group(ops, func(o *op) string {
		if w.LabelColumn == nil {
			return ""
		}
		return neo.Labels(w.properties.tokens(o.Pairs)...)
	})
	for _, labels := range sets {
		if err := send(neo.Labels(w.ExtraLabels...)+labels, groups[labels]); err != nil {
			return err
		}
	}
	return nil
}

// optionalLabel is empty for no name, as with the nodes of a pipeline that have no label.
func optionalLabel(name string) string {
	if name == "" {
		return ""
	}
	return neo.Labels(name)
}

func (w *nodes) sparesConnected() bool {
	return w.Mode == schema.Delete && !w.Mapping.Detach && !w.relationship
}

const unconnected = "AND NOT EXISTS { MATCH (n)--() }"

func (w *nodes) connected(o *op) miss {
	return miss{o, w.Key.Reject(graph.RejectConflict, "the node has relationships: %s deletes them too", diag.Detach)}
}

// These give a statement, and add its parameters.

func (w *nodes) create(params map[string]any, labels string, ops []*op) string {
	return fmt.Sprintf("%s%sCREATE (n%s%s) %s", w.properties.dialect(), unwind, optionalLabel(w.label), labels,
		w.properties.assign(params, "n", "", everything, ops))
}

func (w *nodes) merge(params map[string]any, labels string, ops []*op) string {
	return w.properties.dialect() + w.mergeClauses(params, labels, ops)
}

func (w *nodes) mergeClauses(params map[string]any, labels string, ops []*op) string {
	key := keyPattern(w.Key, storedKey(w.Key, w.conn, w.properties.bindMaps(params, initial, ops)))
	return fmt.Sprintf("%sMERGE (n%s%s) %s %s", unwind, neo.Labels(w.label), key,
		w.properties.onCreate(params, "n", ops), w.properties.update(params, "n", labels, ops))
}

func (w *nodes) change(params map[string]any, labels string, ops []*op) string {
	switch {
	case w.sparesConnected():
		return w.byID(params, unconnected+" DELETE n", ops)
	case w.Mode == schema.Delete:
		return w.byID(params, "DETACH DELETE n", ops)
	}
	return w.properties.dialect() + w.byID(params, w.properties.update(params, "n", labels, ops), ops)
}

func (w *nodes) byID(params map[string]any, action string, ops []*op) string {
	params["ids"] = value.MapList(ops, idOf)
	return fmt.Sprintf("%sMATCH %s WHERE id(n) = $ids[i] %s RETURN collect(i)", unwind, w.pattern(false), action)
}

func (w *nodes) dryRun(ctx context.Context) error {
	l, labels := w.load, neo.Labels(w.ExtraLabels...)
	var statements []string
	if len(w.Key) > 0 && (w.unique || l.Constraints == createConstraints) {
		statements = append(statements, w.seek())
	} else if len(w.Key) > 0 && w.Mode != schema.Create {
		statements = append(statements, w.cypher())
	}
	if mapping.Creates(w.Mode) {
		statements = append(statements, w.create(map[string]any{}, labels, nil))
	}
	if w.Mode != schema.Create {
		statements = append(statements, w.change(map[string]any{}, labels, nil))
	}
	l.Note(func(r *graph.Report) { r.Plan.Cypher = append(r.Plan.Cypher, statements...) })
	if len(w.Key) == 0 || w.queue.preliminary {
		return nil
	}
	return w.queue.drain(ctx, func(_ int, ops []*op) error {
		var misses []miss
		err := l.conn.Read(ctx, func(tx *neo.Tx) (err error) {
			var present []*op
			_, present, misses, err = w.splitByExistence(tx, ops)
			if err != nil || !w.sparesConnected() {
				return err
			}
			params := map[string]any{}
			connected, err := applied(tx, w.byID(params, unconnected, present), params, present)
			for _, o := range connected {
				misses = append(misses, w.connected(o))
			}
			return err
		})
		l.miss(misses...)
		l.countDryRun(len(ops), len(slices.DeleteFunc(ops, func(o *op) bool { return o.id == missing })))
		return err
	})
}
