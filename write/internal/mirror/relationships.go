package mirror

import (
	"cmp"
	"context"
	"slices"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/resolve"
)

// This file matches the rows of relationships with the stored ones.

type relationships struct {
	*Plan
	ahead ahead
	namer
	// unmatched holds, by id, a stored relationship for each kind of its type that has no row for it.
	unmatched *spill.Sorter
	// pair is the relationships of one kind between two nodes that are being matched.
	pair   pair
	entity entity
	row    record
	stored record
}

// link names the ends and the type of some relationships.
type link struct {
	ends [2]int64
	*relationshipType
}

type pair struct {
	link
	key  []byte
	kind *kind
	// met counts the rows and the stored ones. While there is at most one of each, one that has no equal waits.
	met     [2]int
	waiting [2]reader
}

// keeper takes a row or a stored relationship, and its name among those of its kind between its ends.
type keeper func(l link, m *maker, name digest) error

// readStored uses nothing that a read of rows changes.
func (r *relationships) readStored(ctx context.Context, types []*sketch, keep keeper) error {
	var n namer
	for _, t := range types {
		isContent := func(p property) bool { return t.content[p.name] }
		err := r.scanRelationships(ctx, t, func(m *maker, ends [2]int64) (err error) {
			for m.kind = 0; m.kind < len(t.kinds) && err == nil; m.kind++ {
				err = keep(link{ends, t.of}, m, n.ofRelationship(&t.kinds[m.kind], m, isContent))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ofRelationship gives the same name to all that a merge takes for one.
func (n *namer) ofRelationship(k *kind, m *maker, isContent func(property) bool) digest {
	if name, fits := n.byKey(k.key, m.get); fits && (len(k.properties) > 0 || !k.parallel) {
		return name
	}
	return n.byContent(nil, m.properties, isContent)
}

// learner notes what the rows of one step show of their types.
type learner struct {
	*Plan
	maker
	step  int
	own   *key
	given set
	met   []*relationshipType
}

func (l *learner) take(e *mapping.Element, f flags) *relationshipType {
	entry, u := &l.Relationships[l.step-len(l.Nodes)], l.uses[l.step*usesOfStep]
	l.fill(l.model, l.step*usesOfStep, e, e.Row, f, l.given)
	if l.own == nil {
		l.own = new(l.key("", e.Key))
	}
	t := l.relationshipType(l.tokens[0], entry, u)
	l.met = lists.AddNew(l.met, t)
	l.tokens = l.tokens[:0]
	l.kind = kindIn(&t.kinds, *l.own, entry.KeepParallel, u)
	return t
}

func (l *learner) end() {
	for _, t := range l.met {
		names := slices.Concat(lists.SortedKeys(l.given), l.own.properties)
		t.columns = sortedSet(append(t.columns, names...))
		for _, name := range names {
			t.content[name] = t.content[name] || l.Relationships[l.step-len(l.Nodes)].KeepParallel
		}
	}
}

// readRows gives all the good ones.
func (r *relationships) readRows(ctx context.Context, keep keeper) error {
	for step := len(r.Nodes); step < len(r.Rows); step++ {
		if err := r.readStep(ctx, step, keep); err != nil {
			return err
		}
	}
	for _, t := range r.types {
		if len(t.kinds) == 0 { // it has no rows
			t.kinds = []*kind{{parallel: true}}
		}
	}
	return nil
}

func (r *relationships) readStep(ctx context.Context, step int, keep keeper) error {
	rows := &learner{Plan: r.Plan, step: step, given: set{}}
	defer rows.end()
	var end maker
	var endKeys [2]*key
	var lacking Rows
	err := r.eachRow(ctx, step, func(e *mapping.Element, keyAlone bool) (err error) {
		var l link
		for side, node := range [2]*mapping.Element{e.Source, e.Target} {
			if endKeys[side] == nil {
				endKeys[side] = new(r.key(cmp.Or(node.Tokens...), node.Key))
			}
			var cause graph.Reject
			l.ends[side], cause, err = r.findEnd(&end, node, *endKeys[side])
			switch {
			case err != nil:
				return err
			case l.ends[side] >= 0:
				continue
			case keyAlone:
				return cluster.ErrPartial
			case cause.Cause == Orphan.Cause:
				lacking.Orphans.Add(e.Row)
			}
			lacking.reject(e.Row, cause)
			return nil
		}
		isForced := !keyAlone && r.nodes.forcing[step].Has(e.Row)
		l.relationshipType = rows.take(e, flagIf(keyAlone, onlyKey)|flagIf(isForced, forced))
		return keep(l, &rows.maker, r.ofRelationship(l.kinds[rows.kind], &rows.maker, r.uses[rows.use].isContent))
	})
	r.Rows[step].addBad(&lacking)
	return err
}

// addBad takes the rows that lack an end.
func (r *Rows) addBad(found *Rows) {
	r.Orphans = found.Orphans
	rejected := r.Report.Rejected + found.Report.Rejected
	for _, bad := range found.Report.Rejects {
		r.reject(bad.Row, bad)
	}
	r.Report.Rejected = rejected
}

// findEnd gives a negative handle with its cause.
func (r *relationships) findEnd(m *maker, node *mapping.Element, k key) (handle int64, _ graph.Reject, _ error) {
	m.start(0, 0)
	var name digest
	if node.Ref != nil {
		m.ref = value.AppendKey(m.ref, node.Ref)
		name = r.byRef(m.ref)
	} else {
		for _, p := range node.Properties[:len(node.Key)] {
			m.add(r.number(p.Name), true, p.Value)
		}
		name, _ = r.byKey(k, m.get)
	}
	handle, orphan, err := r.nodes.find(name)
	switch {
	case handle >= firstTwin && r.nodes.twins[handle-firstTwin].settled:
		return r.nodes.twins[handle-firstTwin].handle, graph.Reject{}, err
	case handle >= 0:
		return handle, graph.Reject{}, err
	case orphan:
		return handle, Orphan, err
	case node.Ref != nil:
		return handle, mapping.Reject(graph.RejectUnmatched, "", "%s", resolve.RefCause(handle, node.Ref)), err
	}
	cause := r.nodes.keyCause(handle, k, m.get)
	return handle, mapping.Reject(graph.RejectUnmatched, node.Properties[0].Column, "%s", cause), err
}

func (r *relationships) compare(ctx context.Context) error {
	r.entity.model = r.model
	r.unmatched = r.sorter()
	rows := r.sorter()
	if err := r.readRows(ctx, sortInto(rows)); err != nil {
		return err
	}
	entities, err := r.storedOnes(ctx)
	if err == nil {
		err = eachGroup(ctx, r.match, rows, entities)
	}
	if err == nil {
		err = r.release(true)
	}
	if err != nil {
		return err
	}
	return eachGroup(ctx, r.condemn, r.unmatched)
}

func sortInto(sorter *spill.Sorter) keeper {
	var key []byte
	return func(l link, m *maker, name digest) error {
		key = append(put(ordered(key[:0], l.ends[:]...), int64(l.name), int64(m.kind)), name[:]...)
		return sorter.Add(key, m.encoded())
	}
}

func (r *relationships) match(key reader, group []reader) error {
	if own := key[:len(key)-len(digest{})]; !slices.Equal(own, r.pair.key) {
		if err := r.release(true); err != nil {
			return err
		}
		r.pair = pair{key: own, link: link{ends: [2]int64{takeOrdered(&key), takeOrdered(&key)}}}
		r.pair.relationshipType = r.types[key.Count()]
		r.pair.kind = r.pair.kinds[key.Count()]
	}
	rows, entities := split(group)
	r.pair.met[0] += len(rows)
	r.pair.met[1] += len(entities)
	slices.SortStableFunc(entities, byRank)
	k := r.pair.kind
	if _, fits := r.byKey(k.key, r.row.decode(group[0]).get); k.parallel && (!fits || len(k.properties) == 0) {
		return r.matchByContent(rows, entities)
	}
	if len(rows) == 0 {
		return r.leave(entities...)
	}
	r.entity.fold(rows)
	if len(entities) == 0 {
		return r.create(rows)
	}
	// Of several that are stored, an equal one stays.
	at := max(slices.IndexFunc(entities, func(data reader) bool {
		return len(entities) > 1 && !r.stored.decode(data).has(marked) && r.entity.differing(&r.stored) == 0
	}), 0)
	entities[0], entities[at] = entities[at], entities[0]
	return cmp.Or(r.join(rows, entities[0]), r.leave(entities[1:]...))
}

// matchByContent takes parallel relationships that are all equal.
func (r *relationships) matchByContent(rows, entities []reader) error {
	for _, row := range rows {
		r.entity.fold([]reader{row})
		var err error
		if len(entities) > 0 && !r.entity.has(forced) {
			err = r.join([]reader{row}, entities[0])
			entities = entities[1:]
		} else {
			err = r.wait(0, row)
		}
		if err != nil {
			return err
		}
	}
	for _, data := range entities {
		if err := r.wait(1, data); err != nil {
			return err
		}
	}
	return nil
}

func (r *relationships) wait(side int, data reader) error {
	var err error
	if r.pair.waiting[side] != nil {
		err = r.release(false)
	}
	r.pair.waiting[side] = data
	return err
}

// release takes the only row between two nodes for a change of the only stored relationship, as a merge would.
func (r *relationships) release(ended bool) (err error) {
	row, found := r.pair.waiting[0], r.pair.waiting[1]
	r.pair.waiting = [2]reader{}
	if row != nil {
		r.entity.fold([]reader{row})
	}
	switch {
	case row == nil:
	case ended && found != nil && r.pair.met == [2]int{1, 1} && len(r.pair.kind.properties) == 0 &&
		r.stored.decode(found).has(owned):
		return r.join([]reader{row}, found)
	default:
		r.Rows[r.uses[r.entity.row.use].step].Apart.Add(r.entity.row.id)
		err = r.create([]reader{row})
	}
	if found == nil || err != nil {
		return err
	}
	return r.leave(found)
}

func (r *relationships) tokens() []string { return r.names[r.pair.name : r.pair.name+1] }

func (r *relationships) asExample(verb string) example {
	return example{verb: verb, ends: r.pair.ends[:], typeName: r.names[r.pair.name]}
}

// create is for the folded entity.
func (r *relationships) create(rows []reader) error {
	e := &r.entity
	switch {
	case len(e.keyed) > 0:
		return cluster.ErrPartial
	case e.made():
		r.count(relationshipsSide, r.tokens(), graph.Change{Created: 1})
		r.example(r.asExample(create))
	case len(r.pair.kinds) == 1:
		for _, data := range rows {
			row := r.row.decode(data)
			bad := mapping.Reject(graph.RejectUnmatched, "", "there is no such %s relationship", r.names[r.pair.name])
			r.Rows[r.uses[row.use].step].reject(row.id, bad)
		}
	}
	return nil
}

// join is for the folded entity and the stored relationship that it is.
func (r *relationships) join(rows []reader, data reader) error {
	e, found := &r.entity, r.stored.decode(data)
	differing := e.differing(found)
	a := action{
		verb: eraseFromRelationship, id: found.id, link: r.pair.link, properties: e.surplus(found, r.pair.kind),
		unmark: found.has(marked),
	}
	for i := 0; i < len(rows) && differing == 0; i++ {
		if row := r.row.decode(rows[i]); !row.has(onlyKey) && !e.has(forced) {
			r.Rows[r.uses[row.use].step].setUnchanged(row.id)
		}
	}
	erases := a.unmark || len(a.properties) > 0
	switch {
	case differing != 0 && len(e.whole) == 0:
		return cluster.ErrPartial
	case differing != 0:
		r.exampleOfChange(r.asExample(change), e, found, differing)
	case erases:
		r.exampleOfErasure(r.asExample(change), a)
	default:
		r.count(relationshipsSide, r.tokens(), graph.Change{Unchanged: 1})
		return nil
	}
	r.count(relationshipsSide, r.tokens(), graph.Change{Changed: 1})
	if !erases {
		return nil
	}
	return r.plan(r.actions, a)
}

// leave is for stored relationships that no row of this kind has.
func (r *relationships) leave(entities ...reader) error {
	for _, data := range entities {
		found := r.stored.decode(data)
		if !found.has(owned) || found.has(marked) {
			continue
		}
		err := r.unmatched.Add(ordered(nil, found.id), put(nil, r.pair.ends[0], r.pair.ends[1], int64(r.pair.name)))
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *relationships) condemn(id reader, group []reader) error {
	data := group[0]
	r.pair = pair{link: link{[2]int64{take(&data), take(&data)}, r.types[data.Count()]}}
	if len(group) < len(r.pair.kinds) {
		return nil
	}
	r.count(relationshipsSide, r.tokens(), graph.Change{Deleted: 1})
	r.example(r.asExample(remove))
	for _, end := range r.pair.ends {
		isStale, err := r.nodes.isStale(end)
		if isStale {
			err = r.nodes.doomed.Add(ordered(nil, end), nil)
		}
		if err != nil {
			return err
		}
	}
	return r.plan(r.actions, action{verb: deleteRelationship, id: takeOrdered(&id), link: r.pair.link})
}
