package mapping

import (
	"encoding/binary"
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

// The two sides of a relationship.
const (
	Source = iota
	Target
)

// SideNames are for messages and the prefixes of columns.
var SideNames = [2]string{"source", "target"}

var mergeEndpoints = diag.Endpoints.Set(schema.MergeEndpoints)

// Relationships is a mapping of relationships, bound to a table.
type Relationships struct {
	// Mapping has its defaults filled in.
	Mapping schema.RelationshipMapping
	Mode    schema.Mode
	// Replace is the mapping's, unless the table rules it out.
	Replace    schema.Replace
	Key        Key
	Properties *Properties
	// TypeSlot holds the type, unless there is a TypeColumn.
	TypeSlot   int
	TypeColumn *Input
	// Ends are unset where the key is the element id: see ByID.
	Ends [2]End
	// Row is the row last encoded. SplitKey takes its key apart.
	Row Encoded
}

// End is one side of a mapping of relationships.
type End struct {
	Label string
	// Key is the column of the ref, if ByRef is set.
	Key   Key
	ByRef bool
	// Properties is set where the end is merged.
	Properties *Properties
	Row        Encoded
}

// BindRelationships checks a mapping against the table. Refs need inJob: a step of a pipeline.
func BindRelationships(t *Table, m schema.RelationshipMapping, inJob bool) (*Relationships, error) {
	chosen := selection{m.Columns, m.Exclude, m.CreateOnly, m.Properties, m.Constants, m.Nulls, m.Spring}
	err := errors.Join(checkMode(&m.Mode), chosen.check(t),
		Choose("endpoints", &m.Endpoints, schema.MatchEndpoints, schema.MergeEndpoints))
	if err != nil {
		return nil, err
	}
	if m.Replace == schema.ReplaceNone {
		m.Replace = ""
	}
	if err := checkRelationships(m, inJob); err != nil {
		return nil, err
	}
	if m.KeepParallel && m.Source.Ref != "" && t.lacks(m.Key) {
		m.Key = nil
	}
	k, err := newKey(t, m.Key, "key", column.RelPrefix)
	if err != nil {
		return nil, err
	}
	r := &Relationships{Mapping: m, Mode: m.Mode, Replace: m.Replace, Key: k}
	r.Properties = newProperties(t, "", k, chosen.nulls)
	if err := r.bindType(t); err != nil {
		return nil, err
	}
	for side := 0; side < len(r.Ends) && !k.IsElementID(); side++ {
		if err := r.bindEnd(t, side, chosen.nulls); err != nil {
			return nil, err
		}
	}
	if m.Mode != schema.Delete {
		if err := r.bindProperties(t, chosen, inJob); err != nil {
			return nil, err
		}
	}
	if r.Replace != "" && t.Schema.HasField(column.RejectRow) {
		r.Replace = ""
		t.warn("%s is left out, because a rejects file holds only some of a node's relationships: "+
			"load the whole corrected table to replace", diag.Replace)
	}
	if k.IsElementID() {
		return r, checkByID(m)
	}
	return r, nil
}

func checkRelationships(m schema.RelationshipMapping, inJob bool) error {
	switch {
	case len(m.Spring.Parents) > 0:
		return errors.New("a relationship has one type, and no parents")
	case m.Optional && m.Replace != "" && m.Type == "":
		return errors.New("optional and replace together need a type, and not a column of types")
	case (m.Type == "") == (m.TypeColumn == ""):
		return errors.New("relationships need either a type or a column of types")
	case m.Endpoints == schema.MergeEndpoints && !Creates(m.Mode):
		return fmt.Errorf("endpoints cannot be merged in %s mode", m.Mode)
	case m.Replace != "" &&
		(m.Replace != schema.ReplaceSource && m.Replace != schema.ReplaceTarget || m.Mode != schema.Merge):
		return fmt.Errorf("%s takes only source or target, and only in merge mode", diag.Replace)
	case m.Source.Ref+m.Target.Ref != "" && !inJob:
		return errRefAlone
	case m.Source.Ref+m.Target.Ref != "" && m.Endpoints == schema.MergeEndpoints:
		return errors.New("an end that is found by a ref cannot be merged: give it a label and a key")
	case m.Replace == schema.ReplaceSource && m.Target.Ref != "",
		m.Replace == schema.ReplaceTarget && m.Source.Ref != "":
		return errors.New("replace needs the label of the other end: give that a label and a key, and no ref")
	case m.KeepParallel && (m.Mode != schema.Merge || m.Replace != ""):
		return errors.New("keep_parallel goes with merge mode, and not with replace")
	}
	return nil
}

func checkByID(m schema.RelationshipMapping) error {
	if Creates(m.Mode) || m.Type == "" {
		return fmt.Errorf("an element id is a key only in update and delete, and needs %s: to store it, write %s",
			diag.Type, diag.RelationshipKey.Set("NAME="+column.RelElementID))
	}
	if m.Source.Label+m.Target.Label != "" || len(m.Source.Key)+len(m.Target.Key) > 0 {
		return errors.New("an element id finds a relationship on its own: leave out the source and the target")
	}
	return nil
}

// ByID gives nil unless the key is the element id, which finds a relationship as directly as a key finds a node.
func (r *Relationships) ByID() *Nodes {
	if !r.Key.IsElementID() {
		return nil
	}
	return &Nodes{Mode: r.Mode, Label: r.Mapping.Type, Key: r.Key, Properties: r.Properties}
}

func (r *Relationships) bindType(t *Table) (err error) {
	m := r.Mapping
	if m.TypeColumn != "" {
		r.TypeColumn, err = tokenColumn(t, m.TypeColumn, "type", false)
		return err
	}
	r.TypeSlot = r.Properties.slot(Slot{slotName: slotName{Name: m.Type, Token: true}})
	return checkLabel(m.Type)
}

func (r *Relationships) bindEnd(t *Table, side int, nulls schema.Nulls) (err error) {
	m, e, name := r.Mapping, &r.Ends[side], SideNames[side]
	given := [2]schema.Endpoint{m.Source, m.Target}[side]
	if given.Ref != "" {
		if given.Label != "" || len(given.Key)+len(given.Properties) > 0 {
			return fmt.Errorf("the %s has a ref, which needs no label, key or properties", name)
		}
		in, err := t.use(given.Ref, name+" ref")
		*e = End{ByRef: true, Key: Key{{Input: in, Property: neo.StampProperty}}}
		return err
	}
	if given.Label == "" || len(given.Key) == 0 {
		options := [2][2]diag.Option{{diag.SourceLabel, diag.SourceKey}, {diag.TargetLabel, diag.TargetKey}}[side]
		return fmt.Errorf("the %s needs a label and a key: give %s and %s", name, options[0], options[1])
	}
	e.Label = given.Label
	if e.Key, err = newKey(t, given.Key, name+" key", name+"."); err != nil {
		return err
	}
	if err := checkLabel(given.Label); err != nil {
		return err
	}
	switch {
	case m.Endpoints == schema.MatchEndpoints && len(given.Properties) > 0:
		return fmt.Errorf("the properties of the %s are written only with %s", name, mergeEndpoints)
	case m.Endpoints == schema.MatchEndpoints:
		return nil
	case e.Key.IsElementID():
		return fmt.Errorf("the %s cannot be merged by its element id", name)
	case side == Target && r.EndsAlike():
		e.Properties = r.Ends[Source].Properties.sibling(name+" ", e.Key)
	default:
		e.Properties = newProperties(t, name+" ", e.Key, nulls)
	}
	return e.Properties.rename(given.Properties)
}

// EndsAlike tells whether both ends are found among the same nodes, by the same properties. They then share slots.
func (r *Relationships) EndsAlike() bool {
	from, to := &r.Ends[Source], &r.Ends[Target]
	return from.Label == to.Label && slices.Equal(from.Key.Properties(), to.Key.Properties())
}

// bindProperties routes the columns by their prefixes.
func (r *Relationships) bindProperties(t *Table, chosen selection, inJob bool) error {
	if err := r.Properties.rename(chosen.renamed); err != nil {
		return err
	}
	if err := chosen.checkRoles(t); err != nil && !inJob { // as with nodes
		return err
	}
	var unused []string
	for _, in := range chosen.rest(t) {
		owner, prefix := r.Properties, column.RelPrefix
		for side, name := range SideNames {
			if strings.HasPrefix(in.Name, name+".") {
				owner, prefix = r.Ends[side].Properties, name+"."
			}
		}
		if owner == nil {
			unused = append(unused, in.Name)
		} else if err := owner.store(column.Property(in.Name, prefix), in.Name); err != nil {
			return err
		}
	}
	if len(unused) > 0 {
		t.warn("the endpoints are only matched, so these columns are not stored: %s; in a merge, %s stores them",
			value.List(unused), mergeEndpoints)
	}
	for side, name := range [2]string{column.SourceLabels, column.TargetLabels} {
		if e := r.Ends[side]; e.Properties != nil && !slices.Contains(chosen.exclude, name) {
			t.watchLabels(name, []string{e.Label}, "write nodes with "+string(diag.LabelColumn)+" writes them")
		}
	}
	return r.Properties.complete(chosen)
}

// TypeName gives the type that a slot holds.
func (r *Relationships) TypeName(slot int) string { return r.Properties.Slots[slot].Name }

// SplitKey takes an encoded key apart. The target comes first, because the relationships of a hub are cheaper together.
func (r *Relationships) SplitKey(key value.Reader) (ends [2][]byte, typeSlot int, own []byte) {
	ends[Target] = key.Skip(len(r.Ends[Target].Key))
	ends[Source] = key.Skip(len(r.Ends[Source].Key))
	typeSlot = key.Count()
	return ends, typeSlot, key
}

// EncodeEnd encodes the key of one end. It gives ErrFiltered where that is null and may be.
func (r *Relationships) EncodeEnd(side int) (err error) {
	e := &r.Ends[side]
	e.Row.Key, err = e.Key.encode(e.Row.Key[:0])
	if err != nil && r.Mapping.Optional && e.Key.hasNull() {
		return ErrFiltered
	}
	return err
}

// Encode puts the table's current row in r.Row, and in those of the ends. Its errors are those of Nodes.Encode.
func (r *Relationships) Encode(row int64) error {
	if err := r.EncodeEnds(); err != nil {
		return err
	}
	return r.EncodeRest(row)
}

// EncodeEnds is the first half of Encode, for a caller that chooses rows by their ends.
func (r *Relationships) EncodeEnds() error {
	if err := r.EncodeEnd(Source); err != nil {
		return err
	}
	return r.EncodeEnd(Target)
}

// EncodeRest is the second half of Encode.
func (r *Relationships) EncodeRest(row int64) (err error) {
	typeSlot := r.TypeSlot
	if r.TypeColumn != nil {
		cell, err := r.TypeColumn.value()
		if err != nil {
			return err
		}
		if typeSlot, err = r.Properties.token(r.TypeColumn, cell); err != nil {
			return err
		}
	}
	prefix := r.Row.Key[:0]
	prefix = append(prefix, r.Ends[Target].Row.Key...)
	prefix = append(prefix, r.Ends[Source].Row.Key...)
	prefix = binary.AppendUvarint(prefix, uint64(typeSlot))
	r.Row.Key, err = r.Key.encode(prefix)
	if err != nil && r.Mapping.KeepParallel {
		r.Row.Key, err = r.Key.standIn(prefix, row)
	}
	if err != nil {
		return err
	}
	for side := range r.Ends {
		if e := &r.Ends[side]; e.Properties != nil {
			if err := e.Properties.Encode(&e.Row.Pairs, 2*row+int64(side)); err != nil {
				return err
			}
		}
	}
	return r.Properties.Encode(&r.Row.Pairs, row)
}
