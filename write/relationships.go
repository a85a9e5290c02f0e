package write

import (
	"context"
	"encoding/binary"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// The two sides of a relationship.
const (
	source = iota
	target
)

var sideNames = [2]string{"source", "target"}

// relationships writes a table in windows. It looks each node of a window up
// once, and then runs side by side the batches that share no node.
type relationships struct {
	job        *job
	queue      *queue
	mode       schema.Mode
	key        key
	properties *properties
	typeColumn *input
	typeSlot   int
	ends       [2]end
	optional   bool
	// replacer is set on a single write that replaces, and replaces on such a step of a pipeline.
	replacer *replacer
	replaces schema.Replace
	// endsOnly keeps a dry run from looking for the relationships themselves.
	endsOnly bool
}

// end is one side of the mapping.
type end struct {
	*finder
	// key has this side's columns. The finder's may be those of the other side.
	key     key
	current []byte
	// These are set where endpoints are merged.
	merger     *nodes
	properties *properties
	pairs      pairs
}

// parts splits the key of an op. The target comes first, because the relationships of a hub are cheaper together.
func (w *relationships) parts(o *op) (ends [2][]byte, typeSlot int, own []byte) {
	r := value.Reader(o.key)
	ends[target] = r.Skip(len(w.ends[target].key))
	ends[source] = r.Skip(len(w.ends[source].key))
	typeSlot = r.Count()
	return ends, typeSlot, r
}

func (w *relationships) typeName(slot int) string { return w.properties.slots[slot].name }

// encodeEnd gives errFiltered where the end is null and may be.
func (w *relationships) encodeEnd(side int) (err error) {
	e := &w.ends[side]
	if e.current, err = e.key.encode(e.current[:0]); err != nil && w.optional && e.key.hasNull() {
		return errFiltered
	}
	return err
}

func (w *relationships) encodeRow(row int64) error {
	if err := w.encodeEnd(source); err != nil {
		return err
	}
	return w.encode(row)
}

func (w *relationships) add(row int64) error {
	bad := w.encodeRow(row)
	if w.replacer != nil {
		// Even a bad row counts: it spares its node.
		if err := w.replacer.entries[0].note(bad); err != nil {
			return err
		}
	}
	if bad != nil {
		return bad
	} else if !w.job.share.hasPair(w.ends[source].current, w.ends[target].current) {
		return errElsewhere
	}
	for side := range w.ends {
		if e := &w.ends[side]; e.merger != nil {
			q := e.merger.queue
			q.key, q.pairs = e.current, e.pairs
			if err := q.push(row); err != nil {
				return err
			}
		}
	}
	return w.queue.push(row)
}

// encode checks all of a row before any part of it is kept.
func (w *relationships) encode(row int64) (err error) {
	to, q := &w.ends[target], w.queue
	if err := w.encodeEnd(target); err != nil {
		return err
	}
	if own := w.job.share; own != nil && own.Round > 0 && !own.hasPair(w.ends[source].current, to.current) { // the first round has checked it
		return errElsewhere
	}
	typeSlot := w.typeSlot
	if w.typeColumn != nil {
		cell, err := w.typeColumn.value()
		if err != nil {
			return err
		}
		if typeSlot, err = w.properties.token(w.typeColumn, cell); err != nil {
			return err
		}
	}
	q.key = binary.AppendUvarint(append(append(q.key[:0], to.current...), w.ends[source].current...), uint64(typeSlot))
	pair := q.key
	if q.key, err = w.key.encode(pair); err != nil && q.apart {
		q.key, err = w.key.loose(pair, row)
	}
	if err != nil {
		return err
	}
	for side := range w.ends {
		if e := &w.ends[side]; e.merger != nil {
			e.pairs.reset()
			if err := e.properties.encode(&e.pairs, 2*row+int64(side)); err != nil {
				return err
			}
		}
	}
	q.reset()
	return w.properties.encode(&q.pairs, row)
}

func (w *relationships) write(ctx context.Context) error {
	j := w.job
	if err := w.prepareEnds(ctx); err != nil {
		return err
	}
	if w.mode != schema.Create {
		w.queue.twin = fold
	}
	if w.mode == schema.Create || w.mode == schema.Delete {
		if err := j.openLedger(ctx); err != nil {
			return err
		}
	}
	if err := w.serialize(ctx); err != nil {
		return err
	}
	if j.DryRun {
		w.describe()
	}
	for {
		ops, sides, err := w.takeWindow()
		if err == nil && len(ops) == 0 {
			break
		}
		if err == nil {
			err = w.writeWindow(ctx, ops, sides)
		}
		if err != nil {
			return err
		}
	}
	if w.replacer == nil {
		return nil
	}
	return w.replace(ctx)
}

func (w *relationships) serialize(ctx context.Context) error {
	if w.mode == schema.Delete || w.ends[source].byRef {
		return nil
	}
	return w.job.avoidRaces(ctx, w.properties, nil, nil)
}

// prepareEnds checks all keys before it changes anything, and then merges the endpoints, if the mapping says so.
func (w *relationships) prepareEnds(ctx context.Context) error {
	ends := w.ends[:]
	if ends[source].finder == ends[target].finder {
		ends = ends[:1]
	}
	for _, e := range ends {
		if e.byRef {
			var err error
			if e.index, err = w.job.step.load.refIndex(ctx); err != nil {
				return err
			}
			continue
		}
		keys := []key{e.key}
		if len(ends) == 1 {
			keys = append(keys, w.ends[target].key)
		}
		if err := e.inspect(ctx, keys...); err != nil {
			return err
		}
	}
	for at, s := range w.properties.slots {
		if s.token && len(w.key) > 0 && w.mode != schema.Create {
			own := &finder{conn: w.job.conn, label: w.typeName(at), key: w.key, relationship: true}
			if err := own.inspect(ctx, w.job.step.toCompare(w.key)...); err != nil {
				return err
			}
		}
	}
	for _, e := range ends {
		if e.byRef {
			continue
		}
		if err := w.job.constrain(ctx, e.finder, e.merger != nil); err != nil {
			return err
		}
	}
	for _, e := range ends {
		if e.merger != nil {
			if err := e.merger.send(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
