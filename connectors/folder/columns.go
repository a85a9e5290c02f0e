package folder

import (
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file keeps the types of a CSV file's columns in graph.yaml, so that its header can have plain names.

// storedColumn is a schema.Column, and the marks of its field.
type storedColumn struct {
	Name   string            `json:"name"`
	Type   string            `json:"type" jsonschema:"required"`
	Zone   string            `json:"zone"`
	Nanos  bool              `json:"nanos"`
	Vector string            `json:"vector"`
	Items  *storedColumn     `json:"items"`
	Fields []storedColumn    `json:"fields"`
	Marks  map[string]string `json:"marks"`
}

// marks are the keys of a field's metadata that change what a load makes of its cells.
var marks = []string{column.DeclaredKey, column.StringifiedKey, column.CausesKey, column.VectorsKey}

func storeField(field arrow.Field) storedColumn {
	own, _ := schema.ColumnOf(field) // it is a stream's
	if list, ok := field.Type.(arrow.ListLikeType); ok && own.Type.Kind == schema.KindList {
		own.Type.Elem.Narrow = list.Elem().ID() == arrow.FLOAT32 || list.Elem().ID() == arrow.FLOAT16
	}
	c := storeColumn(own)
	c.Marks = map[string]string{}
	for _, key := range marks {
		if mark, has := field.Metadata.GetValue(key); has {
			c.Marks[key] = mark
		}
	}
	return c
}

func storeColumn(own schema.Column) storedColumn {
	t := own.Type
	c := storedColumn{
		Name: own.Name, Type: t.String(), Zone: t.Zone, Nanos: t.Nanos, Vector: t.Vector,
		Fields: value.MapList(t.Fields, storeColumn),
	}
	if t.Kind == schema.KindList {
		c.Type = t.Kind.String()
		c.Items = new(storeColumn(schema.Column{Type: *t.Elem}))
	}
	return c
}

// column is the reverse of storeColumn.
func (c storedColumn) column() (own schema.Column, err error) {
	t := &own.Type
	switch c.Type {
	case schema.KindNull.String():
	case schema.KindList.String():
		*t, err = c.listType()
	case schema.KindMap.String():
		t.Kind = schema.KindMap
		for _, field := range c.Fields {
			inner, fault := field.column()
			t.Fields = append(t.Fields, inner)
			err = errors.Join(err, fault)
		}
	default:
		*t, err = schema.ParseType(c.Type)
	}
	if err == nil && c.Zone != "" {
		_, err = value.Location(c.Zone)
	}
	own.Name = c.Name
	t.Zone = c.Zone
	t.Nanos = c.Nanos
	return own, err
}

func (c storedColumn) listType() (schema.Type, error) {
	if c.Items == nil {
		return schema.Type{}, errors.New("a list needs the type of its items")
	}
	items, err := c.Items.column()
	fits := items.Type.Kind == schema.KindInteger && strings.HasPrefix(c.Vector, "int") ||
		items.Type.Kind == schema.KindFloat && strings.HasPrefix(c.Vector, "float")
	if err == nil && c.Vector != "" && !fits {
		err = fmt.Errorf("a vector of %s cannot have the items %s", value.Brief(c.Vector), items.Type)
	}
	return schema.Type{Kind: schema.KindList, Elem: &items.Type, Vector: c.Vector}, err
}

// restoreColumns gives the types and the schema of a table.
func restoreColumns(columns []storedColumn) (types []schema.Type, _ *arrow.Schema, _ error) {
	var fields []arrow.Field
	for _, c := range columns {
		own, err := c.column()
		if err != nil {
			return nil, nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
		field := own.ArrowField()
		for _, key := range lists.Keep(marks, func(key string) bool { return c.Marks[key] != "" }) {
			field = column.Marked(field, key, c.Marks[key])
		}
		types = append(types, own.Type)
		fields = append(fields, field)
	}
	return types, arrow.NewSchema(fields, nil), nil
}
