package column

import (
	"cmp"

	"github.com/cypherframe/cypherframe/schema"
)

// Nested names the columns that CSV can hold only as JSON text.
func Nested(columns []schema.Column) (names []string) {
	for _, c := range columns {
		inner := cmp.Or(c.Type.Elem, &c.Type).Kind
		if inner == schema.KindMap || inner == schema.KindList {
			names = append(names, c.Name)
		}
	}
	return names
}
