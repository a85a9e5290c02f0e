package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// This file is the short way, for a service that merges or updates a few rows at a time. One statement writes them,
// and also shows whether the checks that it has skipped would have passed. If it shows anything unusual, it is rolled
// back, and the rows take the usual way, which alone makes bad rows, warnings and constraints.

// fewRows is about where the usual way's look-ups begin to pay.
const fewRows = 250

var errUnusual = errors.New("the rows must take the usual way")

// isSmall tells that the table, which has been read, is one small batch.
func (l *tableLoad) isSmall() bool {
	return l.Report.Read <= int64(min(fewRows, l.BatchSize)) && l.queuedBytes <= batchBytes
}

// isFew is for a single write that is safe to repeat. MERGE cannot store a create-only list in 32 bits.
func (l *tableLoad) isFew(mode schema.Mode, p *properties) bool {
	repeatable := mode == schema.Merge || mode == schema.Update
	narrowOnce := slices.ContainsFunc(p.Slots, func(s mapping.Slot) bool { return s.Narrow && s.Once })
	return l.isSmall() && repeatable && !narrowOnce && l.step == nil && l.rerun == nil && !l.DryRun && l.Workers == 1
}

// writeFew is false if it has changed nothing, and has left the ops in their queue. The keys must be unique.
func (l *tableLoad) writeFew(
	ctx context.Context, q *queue, apply func(*neo.Tx, []*op) error, keys ...*finder,
) (done bool, _ error) {
	for _, f := range keys {
		if unique, err := f.schemaKey().WasUnique(ctx); !unique {
			return false, err
		}
	}
	q.twin = fold
	ops, err := q.take(fewRows, batchBytes+1, 0)
	if err != nil {
		return false, err
	}
	p := &pass{queue: q}
	var counters neo.Counters
	err = l.conn.Write(ctx, func(tx *neo.Tx) error {
		tx.Divisible = true
		err := apply(tx, ops)
		counters = tx.Counters
		return err
	})
	switch {
	case err == nil:
		l.account(p, ops, nil, counters)
	case errors.Is(err, neo.ErrUnknownOutcome) && !errors.Is(err, errUnusual):
		l.Note(func(r *graph.Report) { r.Unknown += p.finishedRows(ops) })
	case errors.Is(err, errUnusual) || neo.Code(err) != "" && !neo.Transient(err):
		for _, f := range keys {
			f.schemaKey().Forget()
		}
		q.returned = ops
		return false, nil
	}
	return true, err
}

// applyOnce runs a statement that returns the list of the i that it has applied, and more. Each op must be there once.
func applyOnce(tx *neo.Tx, cypher string, params map[string]any, ops []*op) (row []any, _ error) {
	params["n"] = len(ops)
	result, err := tx.Run(cypher, params)
	if err != nil {
		return nil, err
	}
	summary, err := result.Each(func(values []any) error {
		row = values
		return nil
	})
	if err != nil {
		return nil, err
	}
	applied := value.MapList(row[0].([]any), func(i any) int64 { return i.(int64) })
	slices.Sort(applied)
	lostIndex := slices.ContainsFunc(neo.Notes(summary), func(n neo.Note) bool {
		return strings.HasSuffix(n.Code, ".HintedIndexNotFound")
	})
	if lostIndex || len(applied) != len(ops) || len(slices.Compact(applied)) != len(ops) {
		return nil, errUnusual
	}
	return row, nil
}

// usingIndex makes the server say so if the key's constraint has been dropped since it was last seen.
func (f *finder) usingIndex(variable string) string {
	return fmt.Sprintf("USING INDEX %s%s(%s)", variable, neo.Labels(f.label),
		strings.Join(value.MapList(f.key.Properties(), neo.Quote), ", "))
}

// matchKey finds the node whose key is in the parameters that are named for the variable.
func (f *finder) matchKey(variable string) string {
	key := keyPattern(f.key, givenKey(f.key, variable))
	return fmt.Sprintf("MATCH (%s%s%s) %s ", variable, neo.Labels(f.label), key, f.usingIndex(variable))
}

func (w *nodes) writeFew(ctx context.Context) (done bool, _ error) {
	if !w.load.isFew(w.Mode, w.properties) || w.key.IsElementID() || w.Mapping.Distinct {
		return false, nil
	}
	send := w.updateFew
	if w.Mode == schema.Merge {
		send = w.mergeFew
	}
	return w.load.writeFew(ctx, w.queue, func(tx *neo.Tx, ops []*op) error {
		return w.byLabels(ops, func(labels string, ops []*op) error { return send(tx, labels, ops) })
	}, w.finder)
}

func (w *nodes) updateFew(tx *neo.Tx, labels string, ops []*op) error {
	params := map[string]any{}
	addKeyParams(w.key, params, "n", len(ops), func(i int) []byte { return ops[i].key })
	set := w.properties.update(params, "n", labels, ops)
	_, err := applyOnce(tx, w.properties.dialect()+unwind+w.matchKey("n")+set+" RETURN collect(i)", params, ops)
	return err
}

// mergeFew also takes one stored key, before it adds any, to see that the table's keys are of its type.
func (w *nodes) mergeFew(tx *neo.Tx, labels string, ops []*op) error {
	stored := storedKey(w.key, w.conn, "e")
	example := fmt.Sprintf("OPTIONAL MATCH (e%s) %s WHERE %s IS NOT NULL WITH [%s] AS example LIMIT 1 ",
		neo.Labels(w.label), w.usingIndex("e"), strings.Join(stored, " IS NOT NULL AND "), strings.Join(stored, ", "))
	params := map[string]any{}
	cypher := example + w.mergeClauses(params, labels, ops) + " RETURN collect(i), head(collect(example))"
	row, err := applyOnce(tx, w.properties.dialect()+cypher, params, ops)
	if err != nil {
		return err
	}
	for i, part := range w.key {
		v, err := new(neo.Decoder).Decode(row[1].([]any)[i])
		if err != nil || v != nil && !hasFamilyOf(part, v) {
			return errUnusual
		}
	}
	return nil
}

func (w *relationships) writeFew(ctx context.Context) (done bool, _ error) {
	special := func(e end) bool { return e.merger != nil || e.key.IsElementID() }
	if !w.load.isFew(w.Mode, w.properties) || w.replacer != nil || slices.ContainsFunc(w.ends[:], special) {
		return false, nil
	}
	if err := w.inspectOwnKey(ctx); err != nil {
		return false, err
	}
	return w.load.writeFew(ctx, w.queue, func(tx *neo.Tx, ops []*op) (err error) {
		types, groups := group(ops, func(o *op) int {
			_, typeSlot, _ := w.SplitKey(o.key)
			return typeSlot
		})
		for i := 0; i < len(types) && err == nil; i++ {
			err = w.sendFew(tx, form{typeSlot: int32(types[i])}, groups[types[i]])
		}
		return err
	}, w.ends[source].finder, w.ends[target].finder)
}

func (w *relationships) sendFew(tx *neo.Tx, f form, ops []*op) error {
	params := map[string]any{}
	cypher := w.properties.dialect() + unwind
	for side, variable := range [2]string{"s", "t"} {
		addKeyParams(w.ends[side].key, params, variable, len(ops), func(i int) []byte {
			keys, _, _ := w.SplitKey(ops[i].key)
			return keys[side]
		})
		cypher += w.ends[side].matchKey(variable)
	}
	w.properties.bindMaps(params, initial, ops)
	if w.Mode == schema.Merge {
		cypher += "MERGE " + w.pattern(f) + " " + w.properties.onCreate(params, "r", ops)
	} else {
		cypher += "WITH i, s, t SKIP 0 MATCH " + w.pattern(f)
	}
	_, err := applyOnce(tx, cypher+" "+w.properties.update(params, "r", "", ops)+" RETURN collect(i)", params, ops)
	return err
}
