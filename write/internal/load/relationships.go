package load

import (
	"cmp"
	"context"

	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/schema"
)

// The two sides of a relationship.
const (
	source = mapping.Source
	target = mapping.Target
)

// relationships writes a table in windows. It looks each node of a window up
// once, and then runs side by side the batches that share no node.
type relationships struct {
	*mapping.Relationships
	load       *tableLoad
	queue      *queue
	properties *properties
	ends       [2]end
	// replacer is set on a single write that replaces. A pipeline's job replaces once all its entries are written.
	replacer *replacer
	// endsOnly keeps a dry run from looking for the relationships themselves.
	endsOnly bool
}

// end is one side of the mapping. Two that are alike are one, whose key has the columns of the source.
type end struct {
	*finder
	// merger is set where endpoints are merged.
	merger *nodes
}

func newRelationships(l *tableLoad, m schema.RelationshipMapping) (writer, error) {
	bound, err := mapping.BindRelationships(l.table, m, l.step != nil)
	if err != nil {
		return nil, err
	}
	// Checkpoints name queues by their order, so this one comes first even where it goes unused.
	q := newQueue(l, sorterBytes)
	if byID := bound.ByID(); byID != nil {
		f := &finder{conn: l.conn, label: m.Type, key: bound.Key, relationship: true}
		return newNodeWriter(l, byID, f, sorterBytes), nil
	}
	q.apart = m.KeepParallel
	w := &relationships{Relationships: bound, load: l, queue: q, properties: l.newProperties(bound.Properties, true)}
	if w.Mode == schema.Create || m.KeepParallel {
		l.guard(q, w.properties, w.Mapping, "relationships", m.Type, m.Source.Label, m.Target.Label)
	}
	w.ends[source] = newEnd(l, &w.Ends[source])
	if w.EndsAlike() {
		// One queue for both ends, so that a node gets its rows in order whichever end it is.
		w.ends[target] = w.ends[source]
	} else {
		w.ends[target] = newEnd(l, &w.Ends[target])
	}
	if w.Replace != "" && l.step == nil {
		w.replacer = newReplacer(&l.scratch, l.conn, l.DryRun)
		w.replacer.join(w)
	}
	return w, nil
}

func newEnd(l *tableLoad, bound *mapping.End) end {
	e := end{finder: &finder{conn: l.conn, label: bound.Label, key: bound.Key, byRef: bound.ByRef}}
	if bound.Properties != nil {
		merged := &mapping.Nodes{Mode: schema.Merge, Label: bound.Label, Key: bound.Key, Properties: bound.Properties}
		e.merger = newNodeWriter(l, merged, e.finder, sorterBytes/2)
		e.merger.queue.preliminary = true
	}
	return e
}

func (w *relationships) inShare() bool {
	return w.load.share.hasPair(w.Ends[source].Row.Key, w.Ends[target].Row.Key)
}

// encode checks all of a row before any part of it is kept.
func (w *relationships) encode(row int64) error {
	if err := w.EncodeEnds(); err != nil {
		return err
	}
	if own := w.load.share; own != nil && own.Round > 0 && !w.inShare() { // the first round has checked it
		return errOtherShare
	}
	return w.EncodeRest(row)
}

func (w *relationships) add(row int64) error {
	if err := w.load.step.sift(row); err != nil {
		return err
	}
	bad := w.encode(row)
	var misfit error
	if bad == nil {
		misfit = w.checkEmbeddings()
	}
	if w.replacer != nil {
		// Even a bad row counts: it spares its node.
		if err := w.replacer.entries[0].note(cmp.Or(bad, misfit)); err != nil {
			return err
		}
	}
	if bad != nil {
		return bad
	}
	if !w.inShare() {
		return cmp.Or(misfit, errOtherShare)
	}
	for side := range w.ends {
		if merger := w.ends[side].merger; merger != nil {
			if err := merger.queue.push(row, &w.Ends[side].Row); err != nil {
				return err
			}
		}
	}
	return cmp.Or(w.queue.push(row, &w.Row), misfit)
}

func (w *relationships) write(ctx context.Context) error {
	l := w.load
	if done, err := w.writeFew(ctx); done || err != nil {
		return err
	}
	if err := w.prepareEnds(ctx); err != nil {
		return err
	}
	if w.Mode != schema.Create {
		w.queue.twin = fold
	}
	if w.Mode == schema.Create || w.Mode == schema.Delete {
		if err := l.openLog(ctx, nil); err != nil {
			return err
		}
	}
	if err := w.serialize(ctx); err != nil {
		return err
	}
	if l.DryRun {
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
	if w.Mode == schema.Delete || w.ends[source].byRef {
		return nil
	}
	return w.load.avoidRaces(ctx, w.properties, nil, nil)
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
			e.plan = w.load.step.job.plan
			if e.index, err = w.load.step.job.refIndex(ctx); err != nil {
				return err
			}
			continue
		}
		keys := []mapping.Key{e.key}
		if len(ends) == 1 {
			keys = append(keys, w.Ends[target].Key)
		}
		if err := e.inspect(ctx, keys...); err != nil {
			return err
		}
	}
	if err := w.inspectOwnKey(ctx); err != nil {
		return err
	}
	for _, e := range ends {
		if e.byRef {
			continue
		}
		if err := w.load.constrain(ctx, e.finder, e.merger != nil); err != nil {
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

func (w *relationships) inspectOwnKey(ctx context.Context) error {
	for at, s := range w.properties.Slots {
		if s.Token && len(w.Key) > 0 && w.Mode != schema.Create {
			own := &finder{conn: w.load.conn, label: w.TypeName(at), key: w.Key, relationship: true}
			if err := own.inspect(ctx, w.load.step.toCompare(w.Key)...); err != nil {
				return err
			}
		}
	}
	return nil
}
