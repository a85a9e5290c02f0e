package parquet

import (
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/column"
	"github.com/cypherframe/cypherframe/schema"
)

// mergeColumn gives the field that holds a column of all the parts.
func mergeColumn(name string, parts []*part) (arrow.Field, error) {
	merged := arrow.Field{Name: name, Type: arrow.Null, Nullable: true}
	for i, p := range parts {
		n := p.columns[name]
		if n == nil {
			continue
		}
		next, ok := merge(merged, n.field)
		if ok {
			merged = next
			continue
		}
		other, otherName := merged, "the files before it"
		for _, earlier := range slices.Backward(parts[:i]) {
			if e := earlier.columns[name]; e != nil {
				if _, ok := merge(e.field, n.field); !ok {
					other, otherName = e.field, earlier.name
				}
			}
		}
		return merged, fmt.Errorf("column %q is %s in %s, but %s in %s: read the files apart, or give the column one type",
			name, describe(other), otherName, describe(n.field), p.name)
	}
	return merged, nil
}

func describe(field arrow.Field) string {
	if c, _ := schema.ColumnOf(field); c.Type.Zone == "UTC" {
		return fmt.Sprintf("%s (the zone, not the offset)", field.Type)
	}
	return fmt.Sprint(field.Type)
}

// merge gives a field that holds the values of both, if they differ only in what one lacks or has as null.
func merge(a, b arrow.Field) (arrow.Field, bool) {
	if a.Type.ID() == arrow.NULL {
		return b, true
	}
	if b.Type.ID() == arrow.NULL {
		return a, true
	}
	if a.Type.ID() != b.Type.ID() || !sameMeaning(a, b) {
		return a, false
	}
	merged, ok := a, true
	switch t := a.Type.(type) {
	case *arrow.MapType:
		key, keysFit := merge(t.KeyField(), b.Type.(*arrow.MapType).KeyField())
		item, itemsFit := merge(t.ItemField(), b.Type.(*arrow.MapType).ItemField())
		merged.Type, ok = mapOf(key, item), keysFit && itemsFit
	case *arrow.ListType:
		elem, fits := merge(t.ElemField(), b.Type.(*arrow.ListType).ElemField())
		merged.Type, ok = listOf(elem), fits
	case *arrow.StructType:
		fields := t.Fields()
		for _, field := range b.Type.(*arrow.StructType).Fields() {
			if i, found := t.FieldIdx(field.Name); !found {
				fields = append(fields, field)
			} else if fields[i], ok = merge(fields[i], field); !ok {
				return a, false
			}
		}
		merged.Type = arrow.StructOf(fields...)
	default:
		ok = arrow.TypeEqual(a.Type, b.Type)
	}
	// A mark on one part, such as that it was stringified, holds for the whole.
	for i, key := range b.Metadata.Keys() {
		if merged.Metadata.FindKey(key) < 0 {
			merged = column.Marked(merged, key, b.Metadata.Values()[i])
		}
	}
	return merged, ok && sameMeaning(a, merged)
}

// sameMeaning compares what Arrow's types do not show: a point against a map, or a UUID against bytes.
func sameMeaning(a, b arrow.Field) bool {
	x, _ := schema.ColumnOf(a)
	y, _ := schema.ColumnOf(b)
	return x.Type.Kind == y.Type.Kind && x.Type.Zone == y.Type.Zone
}
