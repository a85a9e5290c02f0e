package parquetfile

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

// union is the schema of a table, as far as its parts have been added.
type union struct {
	names    []string // in the order of their first appearance
	columns  map[string]*unionColumn
	metadata arrow.Metadata
}

type unionColumn struct {
	field  arrow.Field
	origin string // the last part that changed the field's type
}

// column gives the column of a name, and starts one if need be.
func (u *union) column(name string) *unionColumn {
	if u.columns[name] == nil {
		u.names = append(u.names, name)
		u.columns[name] = &unionColumn{field: arrow.Field{Type: arrow.Null}}
	}
	return u.columns[name]
}

func (u *union) add(p *part) error {
	u.metadata = column.MergeMetadata(u.metadata, p.metadata)
	for _, name := range p.names {
		c := u.column(name)
		n := p.columns[name]
		if p.index.IsCustom() && p.index.Name == name {
			n = &node{field: p.index.Field()}
		}
		if n == nil {
			continue
		}
		merged, ok := column.MixedIsError.Merge(c.field, n.field)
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
