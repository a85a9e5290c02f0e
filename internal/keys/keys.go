// Package keys gives a key one type in all the columns that hold it, and in the graph.
// Neo4j takes 12 and "12" for two keys, so a type that inference happens to pick could split a node.
package keys

import (
	"cmp"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Key is one property of a label's key, or of a type's. The zero value stands for the refs of a job.
type Key struct{ Label, Type, Property string }

func (k Key) String() string { return cmp.Or(k.Label+k.Type, "the ref") + "." + k.Property }

// Column is a column of a table.
type Column struct{ Table, Name string }

// Use is a column that holds a key.
type Use struct {
	Key    Key
	Column Column
	// End is source or target, or empty for an entity's own key.
	End string
}

// Uses gives the keys of a step, and of its ends. Columns is nil while those of its table are not known.
// Each column that a key may mean is then given.
func Uses(s graph.Step, columns *arrow.Schema) (uses []Use) {
	add := func(key Key, parts schema.Key, ref, end, prefix string) {
		if ref != "" {
			uses = append(uses, Use{Key{}, Column{s.Table, ref}, end})
		}
		for _, part := range parts {
			names := []string{part.Column}
			if part.Column == "" {
				names = []string{prefix + part.Property, column.Escape(part.Property)}
			}
			if columns != nil {
				at := max(slices.IndexFunc(names, columns.HasField), 0)
				names = names[at : at+1]
			}
			key.Property = cmp.Or(part.Property, column.Property(part.Column, prefix))
			for _, name := range names {
				if !column.Reserved(key.Property) { // an element id is always text
					uses = append(uses, Use{key, Column{s.Table, name}, end})
				}
			}
		}
	}
	if n := s.Nodes; n != nil {
		add(Key{Label: cmp.Or(n.Labels...)}, n.Key, n.Ref, "", "")
		return uses
	}
	r := s.Relationships
	add(Key{Label: r.Source.Label}, r.Source.Key, r.Source.Ref, "source", column.SourcePrefix)
	add(Key{Label: r.Target.Label}, r.Target.Key, r.Target.Ref, "target", column.TargetPrefix)
	add(Key{Type: r.Type}, r.Key, "", "", column.RelPrefix)
	return uses
}

// HasRef tells whether a step gives its nodes refs, or finds an end by one.
func HasRef(s graph.Step) bool {
	if s.Nodes != nil {
		return s.Nodes.Ref != ""
	}
	return s.Relationships.Source.Ref+s.Relationships.Target.Ref != ""
}

// Properties names those of a key, as a write does. It takes prefix off a column's name.
func Properties(key schema.Key, prefix string) (names []string) {
	for _, part := range key {
		names = append(names, cmp.Or(part.Property, column.Property(part.Column, prefix)))
	}
	return names
}

// Alike tells whether values of the two kinds can be equal.
func Alike(a, b schema.Kind) bool { return a == b || value.Numeric(a) && value.Numeric(b) }

// Wishes has the kind to read each column as, where its cells allow that. Null leaves it to the cells.
type Wishes map[Column]schema.Kind

// Kinds gives a column's kind, or null if it has none or several.
type Kinds func(Column) schema.Kind

// Agree wishes each key's columns the kind of the stored keys, or else text if they differ. Text keeps what any
// cell says. It gives the columns whose wish is new. Those are to be read again, and Agree called again.
func (w Wishes) Agree(uses []Use, kinds Kinds, stored Stored) (changed []Column, _ error) {
	common := map[Key]schema.Kind{}
	for _, use := range uses {
		kind := kinds(use.Column)
		earlier := common[use.Key]
		if earlier == schema.KindNull {
			common[use.Key] = kind
		} else if kind != schema.KindNull && !Alike(kind, earlier) {
			common[use.Key] = schema.KindString
		}
	}
	for _, use := range uses {
		kind := kinds(use.Column)
		if kind == schema.KindNull {
			continue
		}
		want, err := stored(use.Key, common[use.Key])
		if err != nil {
			return nil, err
		}
		want = cmp.Or(want, common[use.Key])
		// A wish can only turn to text, so the calls come to an end.
		earlier := w[use.Column]
		if !Alike(kind, want) && earlier != want && (earlier == schema.KindNull || want == schema.KindString) {
			w[use.Column] = want
			changed = append(changed, use.Column)
		}
	}
	return changed, nil
}

// Of is for the uses of one table. It gives their wishes by column, with null for a key that has none.
func (w Wishes) Of(uses []Use) map[string]schema.Kind {
	own := map[string]schema.Kind{}
	for _, use := range uses {
		own[use.Column.Name] = w[use.Column]
	}
	return own
}
