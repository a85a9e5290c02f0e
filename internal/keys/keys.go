// Package keys gives a key one type in all the columns that hold it, and in the graph.
// Neo4j takes 12 and "12" for two keys, so a type that inference happens to pick could split a node.
package keys

import (
	"cmp"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/column"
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

// Table tells which columns a table has.
type Table struct {
	Name string
	// Has is nil while they are not known. Each column that a key may mean is then given.
	Has func(column string) bool
}

// OfNodes gives the keys of a mapping.
func (t Table) OfNodes(m schema.NodeMapping) []Use {
	return t.uses(Key{Label: cmp.Or(m.Labels...)}, m.Key, m.Ref, "", "")
}

// OfRelationships gives the keys of a mapping, and of its ends.
func (t Table) OfRelationships(m schema.RelationshipMapping) []Use {
	return slices.Concat(
		t.uses(Key{Label: m.Source.Label}, m.Source.Key, m.Source.Ref, "source", column.SourcePrefix),
		t.uses(Key{Label: m.Target.Label}, m.Target.Key, m.Target.Ref, "target", column.TargetPrefix),
		t.uses(Key{Type: m.Type}, m.Key, "", "", column.RelPrefix),
	)
}

func (t Table) uses(key Key, parts schema.Key, ref, end, prefix string) (uses []Use) {
	if ref != "" {
		uses = append(uses, Use{Key{}, Column{t.Name, ref}, end})
	}
	for _, part := range parts {
		names := []string{part.Column}
		if part.Column == "" {
			names = []string{prefix + part.Property, column.Escape(part.Property)}
		}
		if t.Has != nil {
			at := max(slices.IndexFunc(names, t.Has), 0)
			names = names[at : at+1]
		}
		key.Property = cmp.Or(part.Property, column.Property(part.Column, prefix))
		for _, name := range names {
			if !column.Reserved(key.Property) { // an element id is always text
				uses = append(uses, Use{key, Column{t.Name, name}, end})
			}
		}
	}
	return uses
}

// Alike tells whether values of the two kinds can be equal.
func Alike(a, b schema.Kind) bool {
	number := func(kind schema.Kind) bool { return kind == schema.KindInteger || kind == schema.KindFloat }
	return a == b || number(a) && number(b)
}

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

// Of gives the wishes for one table, with null for each of its other keys.
func (w Wishes) Of(table string, uses []Use) map[string]schema.Kind {
	own := map[string]schema.Kind{}
	for _, use := range uses {
		if use.Column.Table == table {
			own[use.Column.Name] = w[use.Column]
		}
	}
	return own
}
