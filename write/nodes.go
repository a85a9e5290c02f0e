package write

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// nodes writes the entities that a key finds on its own: nodes, and relationships by element id.
type nodes struct {
	*finder
	job        *job
	queue      *queue
	properties *properties
	mode       schema.Mode
	detach     bool
	// labels are those beside the one that identifies.
	labels      []string
	labelColumn *input
	// ref is the column by which a pipeline's relationships find these nodes.
	ref       *input
	stampSlot int
	// seen is set where the nodes are distinct.
	seen *seen
	// crowded is set once another client has been seen to create the same nodes.
	crowded atomic.Bool
}

func newNodeWriter(j *job, f *finder, mode schema.Mode, memory int) *nodes {
	return &nodes{finder: f, job: j, mode: mode, queue: newQueue(j, memory)}
}

func (w *nodes) add(row int64) error {
	if err := w.encode(row); err != nil {
		return err
	} else if !w.job.share.hasNode(w.queue.key, row) {
		return errElsewhere
	}
	return w.queue.push(row)
}

func (w *nodes) encode(row int64) (err error) {
	q := w.queue
	q.key, err = w.key.encode(q.key[:0])
	if w.seen != nil && (err == nil && w.seen.keys[string(q.key)] || err != nil && w.key.hasNull()) {
		return errFiltered
	}
	if w.mode == schema.Merge && (w.ref != nil && err != nil || len(w.key) == 0) {
		q.key, err = w.key.loose(q.key[:0], row)
	}
	if err != nil {
		return err
	}
	q.reset()
	if err := w.properties.encode(&q.pairs, row); err != nil {
		return err
	}
	if err := w.addRef(row); err != nil {
		return err
	}
	if w.seen != nil {
		w.seen.add(q.key)
	}
	return w.addLabels()
}

func (w *nodes) addLabels() error {
	if w.labelColumn == nil {
		return nil
	}
	cell, err := w.labelColumn.value()
	labels, isList := cell.([]any)
	if !isList && cell != nil && cell != "" {
		labels = []any{cell}
	}
	for _, label := range labels {
		at, err := w.properties.token(w.labelColumn, label)
		if err != nil {
			return err
		}
		w.properties.put(&w.queue.pairs, at, nil)
	}
	return err
}

func (w *nodes) write(ctx context.Context) error {
	if len(w.key) > 0 {
		if err := w.inspect(ctx, w.job.step.toCompare(w.key)...); err != nil {
			return err
		}
		if err := w.job.constrain(ctx, w.finder, creates(w.mode)); err != nil {
			return err
		}
	}
	return w.send(ctx)
}

// send writes the queue, once the key is prepared.
func (w *nodes) send(ctx context.Context) error {
	j := w.job
	switch {
	case w.seen != nil:
		w.queue.twin = func(_, _ *op) { j.filter() }
	case w.mode != schema.Create && (w.queue.preliminary || !j.step.restarted()):
		w.queue.twin = fold
	case w.unique || len(w.key) > 0 && j.DryRun && j.Constraints == CreateConstraints:
		w.queue.twin = func(first, later *op) {
			j.reject(w.key.reject("row %d has %s too, and create mode makes a key once: use --mode merge", first.row, w.key.describe(first.key)), later.row)
		}
	}
	if j.DryRun {
		return w.dryRun(ctx)
	}
	if repeatable := w.mode == schema.Update || w.mode == schema.Merge && w.unique; !repeatable {
		if err := j.openLedger(ctx); err != nil {
			return err
		}
	}
	if err := w.serialize(ctx); err != nil {
		return err
	}
	p := &pass{queue: w.queue, apply: w.apply, blame: w.properties.blame, isBadRow: refusesRow}
	return j.drain(ctx, w.queue, func(worker int, ops []*op) error {
		if w.detach {
			if err := w.unlink(ctx, worker, ops); err != nil {
				return err
			}
		}
		return j.commit(ctx, worker, p, ops, false)
	})
}

// serialize goes down to one worker where several would get in each other's way.
func (w *nodes) serialize(ctx context.Context) error {
	if w.detach {
		w.job.Workers = 1 // neighbours share relationships, and would deadlock
	}
	// Nodes with refs are a graph as it stood elsewhere, under the same constraints.
	if w.mode == schema.Delete || w.ref != nil {
		return nil
	}
	return w.job.avoidRaces(ctx, w.properties, append([]string{w.label}, w.labels...), w.key.properties())
}

// sort looks the keys up, and tells the ops that need a new node from those that have one, whose id it notes.
func (w *nodes) sort(tx *neo.Tx, ops []*op) (absent, present []*op, misses []miss, err error) {
	if w.ref != nil || len(w.key) == 0 && w.mode == schema.Merge {
		if absent, ops = splitLoose(ops); len(ops) == 0 {
			return absent, nil, nil, nil
		}
	}
	ids, err := w.find(tx, each(ops, func(o *op) []byte { return o.key }))
	for i, id := range ids {
		o := ops[i]
		switch o.id = id; {
		case id == missing && creates(w.mode):
			absent = append(absent, o)
		case id == missing && w.mode == schema.Delete:
			misses = append(misses, miss{op: o})
		case w.mode == schema.Create && !w.unique:
			absent = append(absent, o)
		case w.mode == schema.Create:
			misses = append(misses, miss{o, w.key.reject("a %s node with %s exists already: use --mode merge", w.label, w.key.describe(o.key))})
		case id < 0:
			misses = append(misses, miss{o, w.fault(w.key, o.key, id)})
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
		w.crowded.Store(true)
	}
	for i := 0; i < len(ops) && w.ref != nil; i++ {
		ops[i].refs.stamped = false // by an attempt that was rolled back
	}
	absent, present := ops, []*op(nil)
	if blind := w.mode == schema.Create && !w.unique || w.empty && w.unique && creates(w.mode) && !w.crowded.Load(); !blind {
		if absent, present, misses, err = w.sort(tx, ops); err != nil {
			return nil, err
		}
	}
	if careful && w.unique && w.mode == schema.Merge {
		var contested []*op
		absent, contested = splitLoose(absent)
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
	if err == nil && w.ref != nil {
		err = w.stamp(tx, ops, misses)
	}
	return misses, err
}

// insert sends the ops that found no node. Where they have refs, it notes the ids, and whether each is known to be new and stamped.
func (w *nodes) insert(tx *neo.Tx, statement func(params map[string]any, labels string, ops []*op) string, ops []*op, stamped bool) error {
	return w.byLabels(ops, func(labels string, ops []*op) error {
		params := map[string]any{"n": len(ops)}
		cypher := statement(params, labels, ops)
		if w.ref == nil {
			_, err := tx.Rows(cypher, params)
			return err
		}
		return eachNode(tx, cypher, "id(n)", params, ops, func(o *op, id any) {
			o.id, o.refs.stamp, o.refs.stamped = id.(int64), w.stampOf(o.row), stamped
		})
	})
}

// byLabels makes a call for each set of labels, which a statement cannot take as a parameter.
func (w *nodes) byLabels(ops []*op, send func(labels string, ops []*op) error) error {
	sets, groups := group(ops, func(o *op) string {
		if w.labelColumn == nil {
			return ""
		}
		return w.properties.labels(o)
	})
	for _, labels := range sets {
		if err := send(neo.Labels(w.labels...)+labels, groups[labels]); err != nil {
			return err
		}
	}
	return nil
}

// ownLabel is empty for the nodes of a pipeline that have none.
func (w *nodes) ownLabel() string {
	if w.label == "" {
		return ""
	}
	return neo.Labels(w.label)
}

func (w *nodes) sparesConnected() bool {
	return w.mode == schema.Delete && !w.detach && !w.relationship
}

const unconnected = "AND NOT EXISTS { MATCH (n)--() }"

func (w *nodes) connected(o *op) miss {
	return miss{o, w.key.reject("the node has relationships: --detach deletes them too")}
}

// These give a statement, and add its parameters.

func (w *nodes) create(params map[string]any, labels string, ops []*op) string {
	return fmt.Sprintf("%sCREATE (n%s%s) SET n += %s", unwind, w.ownLabel(), labels, w.properties.bind(params, everything, ops))
}

func (w *nodes) merge(params map[string]any, labels string, ops []*op) string {
	first := w.properties.bindMaps(params, initial, ops)
	return fmt.Sprintf("%sMERGE (n%s%s) ON CREATE SET n += %s %s",
		unwind, neo.Labels(w.label), w.key.pattern(w.key.stored(w.conn, first)), first, w.set(params, labels, ops))
}

func (w *nodes) set(params map[string]any, labels string, ops []*op) string {
	if labels != "" {
		labels = ", n" + labels
	}
	return w.properties.update(params, "n", ops) + labels
}

func (w *nodes) change(params map[string]any, labels string, ops []*op) string {
	switch {
	case w.sparesConnected():
		return w.byID(params, unconnected+" DELETE n", ops)
	case w.mode == schema.Delete:
		return w.byID(params, "DETACH DELETE n", ops)
	}
	return w.byID(params, w.set(params, labels, ops), ops)
}

func (w *nodes) byID(params map[string]any, action string, ops []*op) string {
	params["ids"] = each(ops, func(o *op) int64 { return o.id })
	return fmt.Sprintf("%sMATCH %s WHERE id(n) = $ids[i] %s RETURN collect(i)", unwind, w.pattern(false), action)
}

func (w *nodes) dryRun(ctx context.Context) error {
	j, labels := w.job, neo.Labels(w.labels...)
	j.note(func(r *graph.Report) {
		if len(w.key) > 0 && (w.unique || j.Constraints == CreateConstraints) {
			r.Plan.Cypher = append(r.Plan.Cypher, w.seek())
		} else if len(w.key) > 0 && w.mode != schema.Create {
			r.Plan.Cypher = append(r.Plan.Cypher, w.cypher())
		}
		if creates(w.mode) {
			r.Plan.Cypher = append(r.Plan.Cypher, w.create(map[string]any{}, labels, nil))
		}
		if w.mode != schema.Create {
			r.Plan.Cypher = append(r.Plan.Cypher, w.change(map[string]any{}, labels, nil))
		}
	})
	if len(w.key) == 0 || w.queue.preliminary {
		return nil
	}
	return j.drain(ctx, w.queue, func(_ int, ops []*op) error {
		var misses []miss
		err := j.conn.Read(ctx, func(tx *neo.Tx) (err error) {
			var present []*op
			if _, present, misses, err = w.sort(tx, ops); err != nil || !w.sparesConnected() {
				return err
			}
			params := map[string]any{}
			connected, err := applied(tx, w.byID(params, unconnected, present), params, present)
			for _, o := range connected {
				misses = append(misses, w.connected(o))
			}
			return err
		})
		for _, m := range misses {
			j.miss(m)
		}
		j.foresee(len(ops), len(slices.DeleteFunc(ops, func(o *op) bool { return o.id == missing })))
		return err
	})
}

// foresee adds to the counts of a dry run.
func (j *job) foresee(keys, existing int) {
	j.note(func(r *graph.Report) {
		r.Plan.Keys += int64(keys)
		r.Plan.Existing += int64(existing)
		j.progress("looking up", r.Plan.Keys, r.Read)
	})
}
