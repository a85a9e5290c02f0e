package column

import (
	"cmp"

	"github.com/cypherframe/cypherframe/schema"
)

// Nested names the columns that CSV can hold only as JSON text.
func Nested(columns []schema.Column) (names []string) {
	for _, c := range columns {
		inner := itemKind(c.Type)
		if inner == schema.KindMap || inner == schema.KindList {
			names = append(names, c.Name)
		}
	}
	return names
}

// itemKind gives the kind of a list's items, or of any other type itself.
func itemKind(t schema.Type) schema.Kind { return cmp.Or(t.Elem, &t).Kind }
