package write

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// This file checks a mapping against the table, and makes its writer.

func checkLabel(label string) error {
	if label == neo.LedgerLabel {
		return fmt.Errorf("the label %s is kept for cypherframe's own nodes", label)
	}
	if err := neo.CheckName(label); err != nil {
		return fmt.Errorf("label or type: %w", err)
	}
	return nil
}

func checkMode(mode *schema.Mode) error {
	return choose("mode", mode, schema.Merge, schema.Create, schema.Update, schema.Delete)
}

func creates(mode schema.Mode) bool { return mode == schema.Merge || mode == schema.Create }

// tokenColumn finds a column of labels or types.
func tokenColumn(t *table, name, purpose string, lists bool) (*input, error) {
	in, err := t.use(name, purpose)
	if err != nil {
		return nil, err
	}
	kind := in.Type.Kind
	if kind == schema.KindList && lists {
		kind = in.Type.Elem.Kind
	}
	if kind != schema.KindString && kind != schema.KindNull {
		return nil, fmt.Errorf("%s: column %q is %s, not string: add --cast '%s=string'", purpose, name, in.Type, name)
	}
	return in, nil
}

func newNodes(j *job, m schema.NodeMapping) (_ *nodes, err error) {
	// A key that is only forgotten must not pass for a merge by content.
	keyless := m.Mode == schema.Merge && j.step != nil && !m.Distinct
	if m.Distinct && m.Columns == nil {
		m.Columns = []string{}
	}
	chosen := selection{m.Columns, m.Exclude, m.CreateOnly, m.Properties, m.Constants, m.Nulls, m.Spring}
	if err := errors.Join(checkMode(&m.Mode), chosen.check(j.table)); err != nil {
		return nil, err
	}
	if m.Ref != "" && m.Mode == schema.Merge && j.table.lacks(m.Key) {
		m.Key = nil
	}
	if len(m.Labels) > 0 {
		m.Labels = slices.Concat(m.Labels, m.Spring.Parents)
	}
	switch {
	case m.Distinct && (m.Mode != schema.Merge || m.Ref != "" || m.LabelColumn != ""):
		return nil, errors.New("distinct goes with merge mode, and with neither a ref nor a column of labels")
	case m.Ref != "" && j.step == nil:
		return nil, errRefAlone
	case m.Ref != "" && !creates(m.Mode):
		return nil, errors.New("a ref goes with the modes merge and create")
	case len(m.Labels) == 0 && (m.Ref == "" || len(m.Key)+len(m.Spring.Parents) > 0):
		return nil, errors.New("nodes need a label")
	}
	for _, label := range m.Labels {
		if err := checkLabel(label); err != nil {
			return nil, err
		}
	}
	k, err := newKey(j.table, m.Key, "key", "")
	switch {
	case err != nil:
		return nil, err
	case len(k) == 0 && m.Mode != schema.Create && m.Ref == "" && !keyless:
		return nil, fmt.Errorf("to %s nodes, name their key with --key, or use --mode create; the columns are %s", m.Mode, value.List(column.Names(j.table.schema)))
	case k.isElementID() && creates(m.Mode):
		return nil, errors.New("the server chooses element ids, so they are a key only in update and delete: to store them, write --key NAME=<elementId>")
	case m.Mode == schema.Delete && (len(m.Labels) > 1 || m.LabelColumn != ""):
		return nil, errors.New("delete finds nodes by one label and the key, and would ignore other labels: give only one")
	case m.Detach && m.Mode != schema.Delete:
		return nil, errors.New("--detach goes with --mode delete")
	}
	w := newNodeWriter(j, &finder{conn: j.conn, label: cmp.Or(m.Labels...), key: k}, m.Mode, sorterBytes)
	w.labels, w.detach = m.Labels[min(1, len(m.Labels)):], m.Detach
	w.properties = newProperties(j.table, "", k, chosen.nulls)
	if err := w.planRef(m.Ref, m.Exclude); err != nil {
		return nil, err
	}
	if m.Mode == schema.Delete {
		return w, nil
	}
	if m.Mode == schema.Create {
		j.guard(w.queue, w.properties, m, "nodes", w.label)
	}
	if m.LabelColumn != "" {
		if w.labelColumn, err = tokenColumn(j.table, m.LabelColumn, "labels", true); err != nil {
			return nil, err
		}
	}
	if err := w.properties.rename(chosen.renamed); err != nil {
		return nil, err
	}
	for _, in := range chosen.rest(j.table) {
		if err := w.properties.store(column.Unescape(in.Name), in.Name); err != nil {
			return nil, err
		}
	}
	if m.Distinct {
		w.seen = &seen{}
		for _, c := range w.properties.columns {
			w.properties.slots[c.slot].once = true
		}
	}
	if creates(m.Mode) && m.LabelColumn == "" && !slices.Contains(m.Exclude, column.Labels) {
		j.table.watchLabels(column.Labels, m.Labels, "--label-column '"+column.Labels+"' writes them")
	}
	return w, w.properties.complete(chosen)
}

func newRelationships(j *job, m schema.RelationshipMapping) (_ writer, err error) {
	chosen := selection{m.Columns, m.Exclude, m.CreateOnly, m.Properties, m.Constants, m.Nulls, m.Spring}
	err = errors.Join(checkMode(&m.Mode), chosen.check(j.table), choose("endpoints", &m.Endpoints, schema.MatchEndpoints, schema.MergeEndpoints))
	if m.Replace == schema.ReplaceNone {
		m.Replace = ""
	}
	switch {
	case err != nil:
		return nil, err
	case len(m.Spring.Parents) > 0:
		return nil, errors.New("a relationship has one type, and no parents")
	case m.Optional && m.Replace != "" && m.Type == "":
		return nil, errors.New("optional and replace together need a type, and not a column of types")
	case (m.Type == "") == (m.TypeColumn == ""):
		return nil, errors.New("relationships need either a type or a column of types")
	case m.Endpoints == schema.MergeEndpoints && !creates(m.Mode):
		return nil, fmt.Errorf("endpoints cannot be merged in %s mode", m.Mode)
	case m.Replace != "" && (m.Replace != schema.ReplaceSource && m.Replace != schema.ReplaceTarget || m.Mode != schema.Merge):
		return nil, errors.New("--replace takes only source or target, and only in merge mode")
	case m.Source.Ref+m.Target.Ref != "" && j.step == nil:
		return nil, errRefAlone
	case m.Source.Ref+m.Target.Ref != "" && m.Endpoints == schema.MergeEndpoints:
		return nil, errors.New("an end that is found by a ref cannot be merged: give it a label and a key")
	case m.Replace == schema.ReplaceSource && m.Target.Ref != "", m.Replace == schema.ReplaceTarget && m.Source.Ref != "":
		return nil, errors.New("replace needs the label of the other end: give that a label and a key, and no ref")
	case m.KeepParallel && (m.Mode != schema.Merge || m.Replace != ""):
		return nil, errors.New("keep_parallel goes with merge mode, and not with replace")
	}
	w := &relationships{job: j, mode: m.Mode, optional: m.Optional, queue: newQueue(j, sorterBytes)}
	if w.queue.apart = m.KeepParallel; m.KeepParallel && m.Source.Ref != "" && j.table.lacks(m.Key) {
		m.Key = nil
	}
	if w.key, err = newKey(j.table, m.Key, "key", column.RelPrefix); err != nil {
		return nil, err
	}
	w.properties = newProperties(j.table, "", w.key, chosen.nulls)
	if m.Mode == schema.Create || m.KeepParallel {
		j.guard(w.queue, w.properties, m, "relationships", m.Type, m.Source.Label, m.Target.Label)
	}
	if m.TypeColumn != "" {
		w.typeColumn, err = tokenColumn(j.table, m.TypeColumn, "type", false)
	} else {
		w.typeSlot, err = w.properties.slot(slot{slotName: slotName{name: m.Type, token: true}}), checkLabel(m.Type)
	}
	if err != nil {
		return nil, err
	}
	if !w.key.isElementID() {
		if err := w.planEnds(m, chosen.nulls); err != nil {
			return nil, err
		}
	}
	if m.Mode != schema.Delete {
		if err := w.planProperties(m, chosen); err != nil {
			return nil, err
		}
	}
	switch {
	case m.Replace == "":
	case j.table.schema.HasField(column.RejectRow):
		j.warn("--replace is left out, because a rejects file holds only some of a node's relationships: load the whole corrected table to replace")
	case j.step != nil: // the job replaces, once all its entries are written
		w.replaces = m.Replace
	default:
		w.replacer = newReplacer(&j.scratch, j.conn, j.DryRun)
		w.replacer.join(w, m.Replace)
	}
	if !w.key.isElementID() {
		return w, nil
	}
	// With an element id, a relationship is found as directly as a node.
	if creates(m.Mode) || m.Type == "" {
		return nil, errors.New("an element id is a key only in update and delete, and needs --type: to store it, write --key NAME=<rel.elementId>")
	}
	if m.Source.Label+m.Target.Label != "" || len(m.Source.Key)+len(m.Target.Key) > 0 {
		return nil, errors.New("an element id finds a relationship on its own: leave out the source and the target")
	}
	byID := newNodeWriter(j, &finder{conn: j.conn, label: m.Type, key: w.key, relationship: true}, m.Mode, sorterBytes)
	byID.properties = w.properties
	return byID, nil
}

func (w *relationships) planEnds(m schema.RelationshipMapping, nulls schema.Nulls) (err error) {
	for side, given := range [2]schema.Endpoint{m.Source, m.Target} {
		name := sideNames[side]
		if given.Ref != "" {
			if err := w.planRefEnd(side, given); err != nil {
				return err
			}
			continue
		}
		if given.Label == "" || len(given.Key) == 0 {
			return fmt.Errorf("the %s needs a label and a key: give --%[1]s and --%[1]s-key", name)
		}
		e := &w.ends[side]
		if e.key, err = newKey(w.job.table, given.Key, name+" key", name+"."); err != nil {
			return err
		}
		if err := checkLabel(given.Label); err != nil {
			return err
		}
		e.finder = &finder{conn: w.job.conn, label: given.Label, key: e.key}
		if first := &w.ends[source]; given.Label == first.label && slices.Equal(e.key.properties(), first.key.properties()) {
			e.finder = first.finder
		}
		switch {
		case m.Endpoints == schema.MatchEndpoints && len(given.Properties) > 0:
			return fmt.Errorf("the properties of the %s are written only with --endpoints merge", name)
		case m.Endpoints == schema.MatchEndpoints:
			continue
		case e.key.isElementID():
			return fmt.Errorf("the %s cannot be merged by its element id", name)
		case side == target && e.finder == w.ends[source].finder:
			// One queue for both ends, so that a node gets its rows in order whichever end it is.
			e.merger, e.properties = w.ends[source].merger, w.ends[source].properties.twin(name+" ", e.key)
		default:
			e.merger = newNodeWriter(w.job, e.finder, schema.Merge, sorterBytes/2)
			e.properties = newProperties(w.job.table, name+" ", e.key, nulls)
			e.merger.properties, e.merger.queue.preliminary = e.properties, true
		}
		if err := e.properties.rename(given.Properties); err != nil {
			return err
		}
	}
	return nil
}

// planProperties routes the columns by their prefixes.
func (w *relationships) planProperties(m schema.RelationshipMapping, chosen selection) error {
	if err := w.properties.rename(chosen.renamed); err != nil {
		return err
	}
	var unused []string
	for _, in := range chosen.rest(w.job.table) {
		owner, prefix := w.properties, column.RelPrefix
		for side, name := range sideNames {
			if strings.HasPrefix(in.Name, name+".") {
				owner, prefix = w.ends[side].properties, name+"."
			}
		}
		if owner == nil {
			unused = append(unused, in.Name)
		} else if err := owner.store(column.Property(in.Name, prefix), in.Name); err != nil {
			return err
		}
	}
	if len(unused) > 0 {
		w.job.warn("the endpoints are only matched, so these columns are not stored: %s; in a merge, --endpoints merge stores them", value.List(unused))
	}
	for side, name := range [2]string{column.SourceLabels, column.TargetLabels} {
		if e := w.ends[side]; e.merger != nil && !slices.Contains(m.Exclude, name) {
			w.job.table.watchLabels(name, []string{e.label}, "write nodes with --label-column writes them")
		}
	}
	return w.properties.complete(chosen)
}
