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
	"github.com/cypherframe/cypherframe/schema"
)

// This file matches the rows of nodes with the stored ones.

// A handle is the id of a stored node, or a number from one of these on.
const (
	firstNew  = 1 << 62
	firstTwin = 3 << 61
)

type nodes struct {
	*Plan
	namer
	// sorted holds the rows and then the stored nodes, by name.
	sorted *spill.Sorter
	// finds holds the handles by all that a relationship may call them, until ends takes its place.
	finds *spill.Sorter
	ends  *spill.Index
	// verdicts holds, by id, what each name of a stored node has met.
	verdicts *spill.Sorter
	// claims holds, by unique value, the rows that want it and then the stored node that is to give it up.
	claims *spill.Sorter
	// captions holds each node's handle, labels and key, for the examples.
	captions *spill.File
	// stale has the ids of the nodes that the source lacks, or is nil. Doomed holds them, and their relationships.
	stale  *spill.Index
	doomed *spill.Sorter
	// forcing has, by step, the rows of relationships whose merged ends must be written.
	forcing   []spill.Bits
	twins     []twin
	twinsHeld int
	made      int64

	entity      entity
	row, stored record
	buffer      []byte
}

func newNodes(p *Plan) *nodes {
	n := &nodes{
		Plan: p, sorted: p.sorter(), finds: p.sorter(), verdicts: p.sorter(), claims: p.sorter(), doomed: p.sorter(),
		captions: spill.NewFile(p.WorkDir, sorterBytes/2), forcing: make([]spill.Bits, len(p.Rows)),
		entity: entity{model: p.model},
	}
	p.open = append(p.open, n.captions)
	return n
}

func (n *nodes) addRows(ctx context.Context) error {
	given := map[*use]set{}
	for _, u := range n.uses {
		given[u] = set{}
	}
	m := &maker{}
	for at, s := range n.Steps() {
		if s.Nodes == nil && s.Relationships.Endpoints != schema.MergeEndpoints {
			continue
		}
		var keys [usesOfStep]*key
		add := func(role int, e *mapping.Element, row int64, f flags) error {
			u := n.uses[at*usesOfStep+role]
			m.fill(n.model, at*usesOfStep+role, e, row, f, given[u])
			n.noteLabels(u, m.tokens)
			if e.Ref != nil {
				m.ref = value.AppendKey(m.ref, e.Ref)
			}
			if len(e.Key) == 0 {
				return n.addKeyless(m, s.Nodes)
			}
			if keys[role] == nil {
				keys[role] = new(n.key(e.Tokens[0], e.Key))
			}
			m.label, m.kind = keys[role].label, n.nodeKind(*keys[role], u)
			name, _ := n.byKey(*keys[role], m.get)
			return n.sorted.Add(name[:], m.encoded())
		}
		err := n.eachRow(ctx, at, func(e *mapping.Element, keyAlone bool) error {
			f := flagIf(keyAlone, onlyKey)
			if s.Nodes != nil {
				return add(ownUse, e, e.Row, f)
			}
			return cmp.Or(add(sourceUse, e.Source, e.Row, f), add(targetUse, e.Target, e.Row, f))
		})
		if err != nil {
			return err
		}
		n.widenShapes(n.uses[at*usesOfStep], given)
	}
	n.chooseColumns(given)
	return nil
}

// addKeyless files a row under its least label, where the scan of that label looks for it.
func (n *nodes) addKeyless(m *maker, entry *graph.Nodes) error {
	u, labels := n.uses[m.use], sortedSet(m.tokens)
	if name := shapeName(labels); !slices.Contains(u.shapes, name) {
		u.shapes = append(u.shapes, name)
		u.scans = lists.AddNew(u.scans, n.label(cmp.Or(labels...)))
		if len(entry.Labels) == 0 {
			n.own(labels)
		}
	}
	m.label, m.kind = cmp.Or(labels...), keyless
	name := n.byContent(append(labels, m.label), m.properties, u.isContent)
	return n.sorted.Add(name[:], m.encoded())
}

// widenShapes follows the rows of a use, which have shown all its properties.
func (n *nodes) widenShapes(u *use, given map[*use]set) {
	content := slices.Concat(lists.SortedKeys(given[u]), u.ownKey)
	for _, name := range u.shapes {
		if n.shapes[name] == nil {
			n.shapes[name] = set{}
		}
		for _, property := range content {
			n.shapes[name][property] = true
		}
	}
	for _, l := range u.scans {
		l.keyless = true
		l.columns = append(l.columns, content...)
	}
}

func (n *nodes) addStored(ctx context.Context) error {
	for _, l := range n.scans {
		err := n.scanNodes(ctx, l, func(m *maker, names []digest, kinds []int) (err error) {
			if len(l.kinds) == 0 && !l.keyless { // the job only links to such nodes
				return cmp.Or(n.addEnds(m.id, false, []int{l.name}, m.get), n.addCaption(m.id, &m.record))
			}
			for i := 0; i < len(names) && err == nil; i++ {
				m.kind = kinds[i]
				err = n.sorted.Add(names[i][:], m.encoded())
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (n *nodes) match(ctx context.Context) (err error) {
	err = eachGroup(ctx, func(_ reader, group []reader) error {
		rows, entities := split(group)
		if n.row.decode(group[0]).kind == keyless {
			return n.matchByContent(rows, entities)
		}
		return n.matchByKey(rows, entities)
	}, n.sorted)
	if err == nil {
		n.ends, err = n.index(n.finds)
	}
	return err
}

func (n *nodes) matchByKey(rows, entities []reader) error {
	e := &n.entity
	e.fold(rows)
	if len(rows) == 0 {
		return n.leave(entities...)
	}
	k := n.labels[e.row.label].kinds[e.row.kind]
	switch {
	case len(entities) > 1:
		return n.refuseAmbiguous(rows, entities, k)
	case len(entities) == 0 && !e.made() && n.madeByAnotherKey(k):
		return nil // the write finds out
	case len(entities) == 0 && !e.made():
		n.reject(rows, mapping.Reject(graph.RejectUnmatched, "", "%s", n.keyCause(resolve.Missing, k.key, e.get)))
		return nil
	case len(entities) == 0:
		_, err := n.create(rows)
		return err
	}
	found := n.stored.decode(entities[0])
	if !e.made() && k.made() && found.has(owned) {
		for _, data := range rows {
			n.Rows[n.uses[n.row.decode(data).use].step].Orphans.Add(n.row.id)
		}
		n.reject(rows, Orphan)
		return n.leave(entities...)
	}
	return n.join(rows, found, k)
}

// madeByAnotherKey tells that an update may find a node which is new, since another entry makes it.
func (n *nodes) madeByAnotherKey(k *kind) bool { return n.mapped[k.label] && !k.made() }

func (n *nodes) keyCause(found int64, k key, get func(int) []byte) string {
	return resolve.KeyCause(found, n.names[k.label]+" node", n.spellProperties(k.properties, get, " = "))
}

// reject leaves the rows of relationships to be rejected for their ends.
func (n *nodes) reject(rows []reader, bad graph.Reject) {
	for _, data := range rows {
		row := n.row.decode(data)
		if u := n.uses[row.use]; !u.end && !row.has(onlyKey) {
			n.Rows[u.step].reject(row.id, bad)
		}
	}
}

func (n *nodes) refuseAmbiguous(rows, entities []reader, k *kind) error {
	e := &n.entity
	if len(e.keyed) > 0 {
		return cluster.ErrPartial
	}
	n.reject(rows, mapping.Reject(graph.RejectUnmatched, "", "%s", n.keyCause(resolve.Ambiguous, k.key, e.get)))
	for _, data := range entities {
		found := n.stored.decode(data)
		err := cmp.Or(n.addEnds(found.id, true, found.tokens, found.get), n.addVerdict(found, matched, nil))
		if err != nil {
			return err
		}
	}
	return nil
}

// create is for the folded entity.
func (n *nodes) create(rows []reader) (handle int64, _ error) {
	e := &n.entity
	if len(e.keyed) > 0 {
		return 0, cluster.ErrPartial
	}
	n.made++
	handle = firstNew + n.made
	n.count(nodesSide, n.counted(e.tokens), graph.Change{Created: 1})
	n.example(example{verb: create, ends: []int64{handle}})
	n.force(rows)
	return handle, cmp.Or(
		n.addCaption(handle, n.row.decode(rows[0])), n.addRefs(rows, handle, 0),
		n.addEnds(handle, true, e.tokens, e.get), n.claim(handle, e.tokens, e.get))
}

// counted gives the labels under which a node counts.
func (n *nodes) counted(tokens []int) []string {
	own := lists.Keep(tokens, func(name int) bool { return n.mapped[name] })
	if len(own) == 0 && len(tokens) > 0 {
		own = tokens[:1]
	}
	return n.named(own)
}

func (n *nodes) force(rows []reader) {
	for _, data := range rows {
		if row := n.row.decode(data); n.uses[row.use].end && !row.has(onlyKey) {
			n.forcing[n.uses[row.use].step].Add(row.id)
		}
	}
}

// join is for the folded entity and the stored node that it is. A keyless one has no kind.
func (n *nodes) join(rows []reader, found *record, k *kind) error {
	e := &n.entity
	differing := e.differing(found)
	writes := differing != 0 || !hasAll(found.tokens, e.tokens)
	var surplus []int
	if k != nil {
		surplus = e.surplus(found, k)
	}
	after := func(name int) []byte {
		if p := e.values[name]; len(p.data) > 0 && !p.fixed {
			return p.data
		} else if slices.Contains(surplus, name) {
			return nil
		}
		return found.get(name)
	}
	tokens := lists.AddNew(slices.Clone(found.tokens), e.tokens...)
	var err error
	switch {
	case writes && len(e.whole) == 0:
		return cluster.ErrPartial
	case writes:
		n.force(rows)
		n.exampleOfChange(example{ends: []int64{found.id}}, e, found, differing)
		err = n.claim(found.id, tokens, after)
	default:
		n.setUnchanged(rows)
	}
	if err == nil && (writes || len(surplus) > 0) {
		err = n.hold(found, after)
	}
	return cmp.Or(err, n.addCaption(found.id, found), n.addRefs(rows, found.id, found.proof),
		n.addEnds(found.id, true, tokens, after), n.addVerdict(found, matched|flagIf(writes, written), surplus))
}

func (n *nodes) setUnchanged(rows []reader) {
	for _, data := range rows {
		row := n.row.decode(data)
		if u := n.uses[row.use]; !u.end && !row.has(onlyKey) {
			n.Rows[u.step].setUnchanged(row.id)
		}
	}
}

// leave is for stored nodes that no row has under this name.
func (n *nodes) leave(entities ...reader) error {
	for _, data := range entities {
		found := n.stored.decode(data)
		err := cmp.Or(n.addCaption(found.id, found), n.addEnds(found.id, false, []int{found.label}, found.get),
			n.addVerdict(found, 0, nil))
		if err == nil && found.has(owned) && (!found.has(foreign) || n.ignoresTies()) {
			err = n.hold(found, func(int) []byte { return nil })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// matchByContent takes nodes that are all equal.
func (n *nodes) matchByContent(rows, entities []reader) error {
	if min(len(rows), len(entities)) > 0 && max(len(rows), len(entities)) > 1 {
		if taken, err := n.addTwins(rows, entities); taken || err != nil {
			return err
		}
		slices.SortStableFunc(entities, byRank)
	}
	for at := range rows {
		var partner reader
		if at < len(entities) {
			partner = entities[at]
		}
		if _, err := n.settle(rows[at], partner); err != nil {
			return err
		}
	}
	return n.leave(entities[min(len(rows), len(entities)):]...)
}

// byRank puts first the stored entities that a row had best be taken for.
func byRank(a, b reader) int {
	rank := func(data reader) flags {
		f := flags(take(&data))
		return flagIf(!f.has(owned), 2) | flagIf(f.has(marked), 1)
	}
	return cmp.Compare(rank(a), rank(b))
}

// settle takes a row with no key, and the equal stored node if it has one.
func (n *nodes) settle(row, partner reader) (handle int64, _ error) {
	n.entity.fold([]reader{row})
	if partner == nil {
		return n.create([]reader{row})
	}
	found := n.stored.decode(partner)
	return found.id, n.join([]reader{row}, found, nil)
}

// addEnds lets relationships find a node by their keys. Sure is set unless it may be one to delete.
func (n *nodes) addEnds(handle int64, sure bool, tokens []int, get func(int) []byte) error {
	for _, k := range n.model.ends {
		if !slices.Contains(tokens, k.label) {
			continue
		}
		if name, fits := n.byKey(k, get); fits {
			if err := n.addFind(name, handle, 0, sure); err != nil {
				return err
			}
		}
	}
	return nil
}

func (n *nodes) addFind(name digest, handle, proof int64, sure bool) error {
	if n.ends != nil { // a twin, which is there already
		return nil
	}
	n.buffer = put(n.buffer[:0], handle, proof, int64(flagIf(sure, 1)))
	return n.finds.Add(name[:], n.buffer)
}

func (n *nodes) addRefs(rows []reader, handle, proof int64) error {
	for _, data := range rows {
		if ref := n.row.decode(data).ref; len(ref) > 0 {
			if err := n.addFind(n.byRef(ref), handle, proof, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// find gives the handle of the one node that has a name, or resolve.Missing or resolve.Ambiguous.
// Orphan is set where there is only a node to delete.
func (n *nodes) find(name digest) (handle int64, orphan bool, err error) {
	handle = resolve.Missing
	var failed error
	err = n.ends.Find([][]byte{name[:]}, func(_ int, data []byte) {
		for entries := reader(data); len(entries) > 0 && failed == nil; {
			id, _, sure, isStale := take(&entries), take(&entries), take(&entries) == 1, false
			if !sure && !n.sparing {
				isStale, failed = n.isStale(id)
			}
			if orphan = orphan || isStale; !isStale {
				handle = resolve.Match(handle, id)
			}
		}
	})
	return handle, orphan && handle == resolve.Missing, cmp.Or(err, failed)
}

func (n *nodes) isStale(id int64) (is bool, err error) {
	if n.stale != nil {
		var key [8]byte
		err = n.stale.Find([][]byte{ordered(key[:0], id)}, func(int, []byte) { is = true })
	}
	return is, err
}
