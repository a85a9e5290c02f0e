package parquet

import (
	"fmt"
	"maps"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/schema"
)

// union is the schema of a table, as far as its parts have been added.
type union struct {
	names    []string // in the order of their first appearance
	columns  map[string]*unitedColumn
	metadata arrow.Metadata
}

type unitedColumn struct {
	field  arrow.Field
	origin string // the last part that changed the field's type
}

func newUnion() *union { return &union{columns: map[string]*unitedColumn{}} }

// column gives the column of a name, and starts one if need be.
func (u *union) column(name string) *unitedColumn {
	if u.columns[name] == nil {
		u.names, u.columns[name] = append(u.names, name), &unitedColumn{field: arrow.Field{Type: arrow.Null}}
	}
	return u.columns[name]
}

func (u *union) add(p *part) error {
	u.metadata = mergeMetadata(u.metadata, p.metadata)
	for _, name := range p.names {
		c, n := u.column(name), p.columns[name]
		if p.index.Tells() && p.index.Name == name {
			n = &node{field: p.index.Field()}
		}
		if n == nil {
			continue
		}
		merged, ok := merge(c.field, n.field)
		if !ok {
			return fmt.Errorf("column %q is %s in %s, but %s in %s: read the files apart, or give the column one type",
				name, typeName(c.field), c.origin, typeName(n.field), p.name)
		}
		if !arrow.TypeEqual(merged.Type, c.field.Type) {
			c.origin = p.name
		}
		c.field = merged
	}
	return nil
}

// typeName adds the metadata, which is all that tells some types apart.
func typeName(field arrow.Field) string {
	if field.HasMetadata() {
		return fmt.Sprintf("%s %s", field.Type, field.Metadata)
	}
	return field.Type.String()
}

// mergeMetadata keeps the first value of each key. A mark on one part, such as that it was stringified, holds for the whole.
func mergeMetadata(a, b arrow.Metadata) arrow.Metadata {
	entries := b.ToMap()
	maps.Copy(entries, a.ToMap())
	return arrow.MetadataFrom(entries)
}

// merge gives a field that holds the values of both, if they differ only in width, or in what one lacks or has as null.
func merge(a, b arrow.Field) (arrow.Field, bool) {
	if a.Type.ID() == arrow.NULL {
		return b, true
	}
	if b.Type.ID() == arrow.NULL {
		return a, true
	}
	if !sameMeaning(a, b) || a.Type.ID() != b.Type.ID() && (arrow.IsNested(a.Type.ID()) || arrow.IsNested(b.Type.ID())) {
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
		merged.Type = wider(a.Type, b.Type)
		ok = merged.Type != nil
	}
	merged.Metadata = mergeMetadata(a.Metadata, b.Metadata)
	return merged, ok && sameMeaning(a, merged)
}

// sameMeaning compares what Arrow's types do not show: a point against a map, or a UUID against bytes.
func sameMeaning(a, b arrow.Field) bool {
	x, _ := schema.ColumnOf(a)
	y, _ := schema.ColumnOf(b)
	return x.Type.Kind == y.Type.Kind && x.Type.Zone == y.Type.Zone
}
