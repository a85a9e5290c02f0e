package cdc

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// This file plays a batch, in order, on a model of the entities that it touches. Only the outcome is written.

// entity is a node or a relationship of the target.
type entity struct {
	id int64
	// stored is nil for a new one, and now for one that is deleted.
	stored, now *change.Image
	// link is set for a relationship. Its ends are nil if it was found by a key.
	link
}

// link is a type and two nodes.
type link struct {
	kind           string
	source, target *entity
}

func (n *entity) alive() bool { return n != nil && n.now != nil }

type model struct {
	*change.Batch
	tx     *neo.Tx
	conn   *neo.Conn
	marker graph.Marker
	// unique are the target's constraints, and indexed those by which byKey holds entities.
	unique, indexed []schema.Constraint

	entities []*entity
	// loaded holds those that were read, by their internal ids.
	loaded map[graphscan.Place]*entity
	// byID holds nodes by their ids in the source. With no marker, it holds them for one transaction.
	byID  map[string]*entity
	byKey map[string]*entity
	// between holds the relationships of a link: by their ids in the source or, with no marker, by their properties.
	between map[link]map[string][]*entity

	// event is that of the node which is being played.
	event   *change.Event
	rejects change.Rejects
	drift   string
}

func (s *sink) newModel(tx *neo.Tx, b *change.Batch) *model {
	m := &model{
		Batch: b, tx: tx, conn: s.Conn, marker: s.marker, unique: s.unique, loaded: map[graphscan.Place]*entity{},
		byID: map[string]*entity{}, byKey: map[string]*entity{}, between: map[link]map[string][]*entity{},
	}
	if !m.marked() {
		m.indexed = lists.Keep(s.unique, func(c schema.Constraint) bool { return c.Label != "" })
	} else if b.Phase != change.Following {
		m.indexed = s.unique
	}
	return m
}

func (m *model) marked() bool { return m.marker.Label != "" }

// play does all nodes first. Each relationship keeps the nodes that were its ends at its time.
func (m *model) play() error {
	for _, e := range m.Events {
		if err := m.check(e); err != nil {
			m.rejects = append(m.rejects, e.Reject("%v", err))
		}
	}
	if len(m.rejects) > 0 {
		return m.rejects
	}
	if err := m.loadNodes(); err != nil {
		return err
	}
	links := map[*change.Event]link{}
	for _, events := range transactions(m.Batch) {
		if !m.marked() {
			m.bind(events)
		}
		for _, e := range events {
			if e.Type == "" {
				m.playNode(e)
			}
		}
		for _, e := range events {
			if e.Type != "" {
				links[e] = link{e.Type, m.end(e, &e.Source), m.end(e, &e.Target)}
			}
		}
	}
	if err := m.loadRelationships(links); err != nil {
		return err
	}
	for _, e := range m.Events {
		if l := links[e]; l.source.alive() && l.target.alive() {
			m.playRelationship(e, l)
		}
	}
	if len(m.rejects) > 0 {
		return m.rejects
	}
	return nil
}

// check tells why an event cannot be applied, whatever the target holds.
func (m *model) check(e *change.Event) error {
	switch {
	case (e.Before == nil) != (e.Op == change.Created) || (e.After == nil) != (e.Op == change.Deleted):
		return fmt.Errorf("its images do not fit that")
	case m.marked() && lacksID(e):
		return fmt.Errorf("it lacks an id")
	case !m.marked() && e.Type == "" && len(m.keys(cmp.Or(e.Before, e.After), "")) == 0:
		return fmt.Errorf("no uniqueness constraint identifies it: add one on the source, or use %s", useSourceID)
	}
	images := []*change.Image{e.Latest(), &e.Source.Image, &e.Target.Image}
	if e.Type != "" {
		images = append(images, &change.Image{Labels: []string{e.Type}})
	}
	for _, image := range images {
		for _, label := range image.Labels {
			if err := neo.CheckName(label); err != nil {
				return fmt.Errorf("of its labels or its type, %w", err)
			}
			if label == neo.LedgerLabel {
				return fmt.Errorf("the label %s is that of our ledger", label)
			}
		}
		for name, v := range image.Properties {
			if err := storable(m.conn, name, v); err != nil {
				return fmt.Errorf("its property %q cannot be stored: %w", name, err)
			}
		}
	}
	if own := e.Latest().Properties[m.marker.Property]; m.marked() && own != nil && own != any(e.ID) {
		return fmt.Errorf("its own property %q would be lost: sync to an empty target, with another %s",
			m.marker.Property, diag.MarkerProperty)
	} else if m.marked() && own == nil && slices.Contains(e.Latest().Labels, m.marker.Label) {
		return fmt.Errorf("its own label %q would be lost: sync to an empty target, with another %s",
			m.marker.Label, diag.MarkerLabel)
	}
	return nil
}

func lacksID(e *change.Event) bool {
	return e.ID == "" || e.Type != "" && (e.Source.ID == "" || e.Target.ID == "")
}

func storable(conn *neo.Conn, name string, v any) error {
	if err := neo.CheckName(name); err != nil {
		return err
	} else if value.KindOf(v) == schema.KindMap {
		return fmt.Errorf("it is a map")
	} else if err := value.Storable(v); err != nil {
		return err
	}
	return conn.Check(v)
}

// keyOf gives the values of a key, or nil if it does not fit a node's image, or that of a relationship of a type.
func keyOf(c schema.Constraint, image *change.Image, kind string) (values []any) {
	if image == nil || c.Type != kind || kind == "" && !slices.Contains(image.Labels, c.Label) {
		return nil
	}
	for _, name := range c.Properties {
		values = append(values, image.Properties[name])
		if image.Properties[name] == nil || value.Check(image.Properties[name]) != nil {
			return nil
		}
	}
	return values
}

func (m *model) keys(image *change.Image, kind string) (all []string) {
	for i, c := range m.indexed {
		if values := keyOf(c, image, kind); values != nil {
			all = append(all, string(value.AppendKey(value.Append(nil, int64(i)), values)))
		}
	}
	return all
}

func (m *model) find(image *change.Image) *entity {
	for _, key := range m.keys(image, "") {
		if n := m.byKey[key]; n != nil {
			return n
		}
	}
	return nil
}

// set gives an entity a new image, or deletes it.
func (m *model) set(n *entity, image *change.Image) {
	for _, key := range m.keys(n.now, n.kind) {
		if m.byKey[key] == n {
			delete(m.byKey, key)
		}
	}
	n.now = image
	for _, key := range m.keys(image, n.kind) {
		if other := m.byKey[key]; other != nil && m.marked() {
			m.displace(other, key)
		}
		m.byKey[key] = n
	}
}

// displace is for a copy or a replay, in which two entities may claim a key at different times. The holder's
// own event is then yet to come, and its whole image will put back what this takes.
func (m *model) displace(holder *entity, key string) {
	if holder.kind != "" {
		m.set(holder, nil)
		return
	}
	// Where only the target has the constraint, no such event need come, so the server is left to refuse the second.
	at := value.Reader(key)
	if c := m.indexed[integer(at.Next())]; m.event != nil && hasKey(m.event.Keys, c) {
		labels := lists.Without(holder.now.Labels, c.Label)
		m.set(holder, &change.Image{Labels: labels, Properties: holder.now.Properties})
	}
}

// bind finds a transaction's nodes by the keys that they had before it, which it may swap.
func (m *model) bind(events []*change.Event) {
	clear(m.byID)
	taken := map[*entity]bool{}
	for _, e := range events {
		if n := m.find(e.Before); e.Type == "" && n != nil {
			m.byID[e.ID] = n
			taken[n] = true
		}
	}
	// An event that comes again, or whose node the target has in a later state, has the key that it leaves.
	for _, e := range events {
		if n := m.find(e.After); e.Type == "" && m.byID[e.ID] == nil && n != nil && !taken[n] {
			m.byID[e.ID] = n
			taken[n] = true
			fits := func(c schema.Constraint) bool { return keyOf(c, e.After, "") != nil }
			if e.Op == change.Created && m.Phase == change.Following && !slices.ContainsFunc(e.Keys, fits) &&
				!sameImage(n.now, e.After) {
				m.reject(e, "the target has another node with its key, which is not unique in the source: use %s",
					useSourceID)
			}
		}
	}
}

func (m *model) playNode(e *change.Event) {
	n := m.byID[e.ID]
	m.event = e
	m.checkDrift(e, n)
	if e.Op != change.Deleted {
		if !n.alive() {
			n = m.newNode(e.ID)
		}
		m.set(n, m.result(e, n.now))
	} else if n.alive() {
		m.set(n, nil)
	}
}

func (m *model) newNode(id string) *entity {
	n := &entity{}
	m.entities = append(m.entities, n)
	m.byID[id] = n
	return n
}

// result gives the image that an event leaves, with the marker.
func (m *model) result(e *change.Event, current *change.Image) *change.Image {
	out := &change.Image{
		Labels: slices.Clip(e.After.Labels), Properties: make(map[string]any, len(e.After.Properties)+1),
	}
	if e.Partial && current != nil {
		out.Labels = lists.AddNew(out.Labels, lists.Without(current.Labels, e.Before.Labels...)...)
		maps.Copy(out.Properties, current.Properties)
		maps.DeleteFunc(out.Properties, func(name string, _ any) bool { return e.Before.Properties[name] != nil })
	}
	maps.Copy(out.Properties, e.After.Properties)
	if !m.marked() {
		return out
	}
	out.Properties[m.marker.Property] = e.ID
	if e.Type == "" {
		out.Labels = lists.AddNew(out.Labels, m.marker.Label)
	}
	return out
}

// end gives nil, or a deleted node, if there is nothing to do.
func (m *model) end(e *change.Event, end *change.End) *entity {
	n := m.byID[end.ID]
	if !m.marked() && (n == nil || end.ID == "") {
		n = m.find(&end.Image)
		if len(m.keys(&end.Image, "")) == 0 {
			m.reject(e, "no uniqueness constraint identifies its end, node %s: add one on the source, or use %s",
				value.Printable(end.ID), useSourceID)
			return nil
		}
	}
	if n.alive() || e.Op == change.Deleted {
		return n
	}
	if !m.marked() {
		m.reject(e, "the target has no node with the key of its end, %s", value.Brief(end.Properties))
		return nil
	}
	// The node's own event fills it in, if that is to come. A topic may hold only relationships.
	stub := &change.Event{ID: end.ID, After: &change.Image{}}
	if m.Phase == change.Following {
		stub.After.Labels = end.Labels
		m.noteDrift(e, "the target lacked its end, node "+value.Printable(end.ID))
	}
	n = m.newNode(end.ID)
	m.set(n, m.result(stub, nil))
	return n
}

func (m *model) reject(e *change.Event, format string, args ...any) {
	if len(m.rejects) == 0 || m.rejects[len(m.rejects)-1].Event != e {
		m.rejects = append(m.rejects, e.Reject(format, args...))
	}
}

func (m *model) noteDrift(e *change.Event, what string) {
	if m.drift == "" && m.Phase == change.Following {
		m.drift = e.Reject("%s", what).String()
	}
}

// checkDrift notes an event whose entity is not as it was in the source.
func (m *model) checkDrift(e *change.Event, n *entity) {
	switch {
	case e.Before == nil || m.drift != "" || m.Phase != change.Following:
	case !n.alive():
		m.noteDrift(e, "the target lacked it")
	case !m.fits(e, n.now):
		m.noteDrift(e, "the target had other properties")
	}
}

// fits tells whether an image has the properties that an event starts from. Some formats give those
// without their types.
func (m *model) fits(e *change.Event, image *change.Image) bool {
	for name, v := range e.Before.Properties {
		if !alike(v, image.Properties[name]) {
			return false
		}
	}
	for name := range image.Properties {
		if e.Before.Properties[name] == nil && name != m.marker.Property &&
			(!e.Partial || e.After.Properties[name] != nil) {
			return false
		}
	}
	return true
}

func alike(given, stored any) bool {
	if list, ok := stored.([]any); ok {
		items, ok := given.([]any)
		return ok && slices.EqualFunc(items, list, alike)
	}
	if spelled, ok := given.(string); ok && value.KindOf(stored) > schema.KindString {
		given, _ = value.Parse(spelled, value.KindOf(stored))
	}
	return stored != nil && value.Same(given, stored)
}
