package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// Nodes is a mapping of nodes, bound to a table. It also serves relationships that an element id finds.
type Nodes struct {
	// Mapping has its defaults filled in.
	Mapping schema.NodeMapping
	Mode    schema.Mode
	// Label goes with the key. ExtraLabels are the mapping's others.
	Label       string
	ExtraLabels []string
	LabelColumn *Input
	Key         Key
	Properties  *Properties
	// Ref is the column by which a pipeline's relationships find these nodes.
	Ref *Input
	// Salt sets the stamps of these nodes apart from those of other steps.
	Salt int64
	// Row is the row last encoded.
	Row Encoded

	stampSlot int
	seen      recentKeys
}

// StampMask keeps a stamp small enough for one block of a property record.
const StampMask = 1<<35 - 1

// BindNodes checks a mapping against the table. Refs, and a merge with no key, need inJob: a step of a pipeline.
func BindNodes(t *Table, m schema.NodeMapping, inJob bool) (*Nodes, error) {
	// A key that is only forgotten must not pass for a merge by content.
	byContent := m.Mode == schema.Merge && inJob && !m.Distinct
	if m.Distinct && m.Columns == nil {
		m.Columns = []string{}
	}
	chosen := selection{m.Columns, m.Exclude, m.CreateOnly, m.Properties, m.Constants, m.Nulls, m.Spring}
	if err := errors.Join(checkMode(&m.Mode), chosen.check(t)); err != nil {
		return nil, err
	}
	if m.Ref != "" && m.Mode == schema.Merge && t.lacks(m.Key) {
		m.Key = nil
	}
	if len(m.Labels) > 0 {
		m.Labels = slices.Concat(m.Labels, m.Spring.Parents)
	}
	if err := checkNodes(m, inJob); err != nil {
		return nil, err
	}
	k, err := newKey(t, m.Key, "key", "")
	if err != nil {
		return nil, err
	}
	if len(k) == 0 && m.Mode != schema.Create && m.Ref == "" && !byContent {
		return nil, fmt.Errorf("to %s nodes, name their key with %s, or use %s; the columns are %s",
			m.Mode, diag.Key, diag.Mode.Set(schema.Create), value.List(column.Names(t.Schema)))
	}
	if err := checkNodeMode(m, k); err != nil {
		return nil, err
	}
	n := &Nodes{
		Mapping: m, Mode: m.Mode, Label: cmp.Or(m.Labels...), ExtraLabels: m.Labels[min(1, len(m.Labels)):],
		Key: k, Properties: newProperties(t, "", k, chosen.nulls),
	}
	if err := n.bindRef(t); err != nil {
		return nil, err
	}
	if m.Mode == schema.Delete {
		return n, nil
	}
	return n, n.bindProperties(t, chosen, inJob)
}

func checkNodes(m schema.NodeMapping, inJob bool) error {
	switch {
	case m.Distinct && (m.Mode != schema.Merge || m.Ref != "" || m.LabelColumn != ""):
		return errors.New("distinct goes with merge mode, and with neither a ref nor a column of labels")
	case m.Ref != "" && !inJob:
		return errRefAlone
	case m.Ref != "" && !Creates(m.Mode):
		return errors.New("a ref goes with the modes merge and create")
	case len(m.Labels) == 0 && (m.Ref == "" || len(m.Key)+len(m.Spring.Parents) > 0):
		return errors.New("nodes need a label")
	}
	for _, label := range m.Labels {
		if err := checkLabel(label); err != nil {
			return err
		}
	}
	return nil
}

func checkNodeMode(m schema.NodeMapping, k Key) error {
	switch {
	case k.IsElementID() && Creates(m.Mode):
		return fmt.Errorf("the server chooses element ids, so they are a key only in update and delete: "+
			"to store them, write %s", diag.Key.Set("NAME="+column.ElementID))
	case m.Mode == schema.Delete && (len(m.Labels) > 1 || m.LabelColumn != ""):
		return errors.New("delete finds nodes by one label and the key, and would ignore other labels: give only one")
	case m.Detach && m.Mode != schema.Delete:
		return fmt.Errorf("%s goes with %s", diag.Detach, diag.Mode.Set(schema.Delete))
	}
	return nil
}

func (n *Nodes) bindRef(t *Table) (err error) {
	m := n.Mapping
	if m.Ref == "" {
		return nil
	}
	if t.Schema.HasField(neo.StampProperty) && !slices.Contains(m.Exclude, neo.StampProperty) {
		return fmt.Errorf("the property %s is kept for cypherframe's own use: "+
			"exclude it, or run cleanup where a job has left it", neo.StampProperty)
	}
	for _, part := range n.Key {
		part.isKey = false // it is the graph's own, and needs no advice on its type
	}
	if n.Ref, err = t.use(m.Ref, "ref"); err != nil {
		return err
	}
	if n.stampSlot, err = n.Properties.declare(neo.StampProperty, m.Ref); err != nil {
		return err
	}
	n.Properties.Slots[n.stampSlot].Once = true
	return nil
}

func (n *Nodes) bindProperties(t *Table, chosen selection, inJob bool) (err error) {
	m, p := n.Mapping, n.Properties
	if m.LabelColumn != "" {
		if n.LabelColumn, err = tokenColumn(t, m.LabelColumn, "labels", true); err != nil {
			return err
		}
	}
	if err := p.rename(chosen.renamed); err != nil {
		return err
	}
	if err := chosen.checkRoles(t); err != nil && !inJob { // a copied graph may have properties of any name
		return err
	}
	for _, in := range chosen.rest(t) {
		if err := p.store(column.Unescape(in.Name), in.Name); err != nil {
			return err
		}
	}
	if m.Distinct {
		for _, c := range p.columns {
			p.Slots[c.slot].Once = true
		}
	}
	if Creates(m.Mode) && m.LabelColumn == "" && !slices.Contains(m.Exclude, column.Labels) {
		t.watchLabels(column.Labels, m.Labels, diag.LabelColumn.Set(column.Labels).String()+" writes them")
	}
	return p.complete(chosen)
}

// StampOf gives the number that proves, until the relationships are written, that a node is that of a row.
func (n *Nodes) StampOf(row int64) int64 { return (n.Salt + row) & StampMask }

// Encode puts the table's current row in n.Row. It gives a graph.Reject for a bad row, or ErrFiltered.
func (n *Nodes) Encode(row int64) (err error) {
	out, distinct := &n.Row, n.Mapping.Distinct
	out.Key, err = n.Key.encode(out.Key[:0])
	if distinct && (err == nil && n.seen.keys[string(out.Key)] || err != nil && n.Key.hasNull()) {
		return ErrFiltered
	}
	if n.Mode == schema.Merge && (n.Ref != nil && err != nil || len(n.Key) == 0) {
		out.Key, err = n.Key.standIn(out.Key[:0], row)
	}
	if err != nil {
		return err
	}
	if err := n.Properties.Encode(&out.Pairs, row); err != nil {
		return err
	}
	if n.Ref != nil {
		if out.Ref, err = (Key{{Input: n.Ref}}).encode(out.Ref[:0]); err != nil {
			return err
		}
		out.add(n.stampSlot, true, n.StampOf(row)) // and not to an Element
	}
	if distinct {
		n.seen.add(out.Key)
	}
	return n.addLabels()
}

// labelSeparators has the columns in which Neptune and APOC keep several labels.
var labelSeparators = map[string]rune{"~label": ';', "_labels": ':', "_labels:label": ':'}

func (n *Nodes) addLabels() error {
	if n.LabelColumn == nil {
		return nil
	}
	cell, err := n.LabelColumn.value()
	labels, isList := cell.([]any)
	if !isList && cell != nil && cell != "" {
		labels = []any{cell}
	}
	if text, isText := cell.(string); isText && labelSeparators[n.LabelColumn.Name] != 0 {
		separates := func(r rune) bool { return r == labelSeparators[n.LabelColumn.Name] }
		labels = value.Strings(strings.FieldsFunc(text, separates))
	}
	for _, label := range labels {
		at, err := n.Properties.token(n.LabelColumn, label)
		if err != nil {
			return err
		}
		n.Properties.put(&n.Row.Pairs, at, nil)
	}
	return err
}

// recentKeys lets most rows of a column with few values be left out before they are sorted.
type recentKeys struct {
	keys  map[string]bool
	bytes int
}

func (r *recentKeys) add(key []byte) {
	const overhead, mostBytes = 48, 16 << 20
	r.bytes += len(key) + overhead
	if r.keys == nil || r.bytes > mostBytes {
		r.keys = map[string]bool{}
		r.bytes = 0
	}
	r.keys[string(key)] = true
}
