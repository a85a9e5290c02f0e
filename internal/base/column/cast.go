package column

import (
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/schema"
)

// ParseCasts reads declared types by column name. Unless columns is nil, each must name one of them.
func ParseCasts(casts map[string]string, columns []string) (map[string]schema.Type, error) {
	types := make(map[string]schema.Type, len(casts))
	for _, name := range lists.SortedKeys(casts) {
		if columns != nil && !slices.Contains(columns, name) {
			return nil, fmt.Errorf("cast: %w", Missing(name, columns))
		}
		var err error
		if types[name], err = schema.ParseType(casts[name]); err != nil {
			return nil, fmt.Errorf("cast of %q: %w", name, err)
		}
	}
	return types, nil
}

// Settled tells whether a declared type decides the Arrow type. It does not for dates and
// times, whose zone, precision and range are in the values, nor for maps, whose keys are.
func Settled(t schema.Type) bool {
	if t.Elem != nil {
		return Settled(*t.Elem)
	}
	return t.Kind >= schema.KindBoolean && t.Kind <= schema.KindBytes || t.Kind == schema.KindDuration ||
		t.Kind == schema.KindPoint
}

// Declared gives the type that DeclaredKey marks a field with.
func Declared(field arrow.Field) (schema.Type, bool) {
	mark, _ := field.Metadata.GetValue(DeclaredKey)
	t, err := schema.ParseType(mark)
	return t, err == nil
}
