package csv

import (
	"cmp"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// columnReader turns the cells of a column into arrays.
type columnReader struct {
	columnPlan
	// inferred is set on a key, to the plan that it had before.
	inferred *columnPlan
	name     string
	at       int
	// surplus is set for the column of the rows with too many cells, whose at may be -1.
	surplus bool
	// unified has the column's field, and that of a companion if it needs one.
	unified  *column.Unified
	builder  *column.Builder // nil where there is a companion
	values   []any
	replaced bool
}

func newColumnReader(name string, at int, v columnPlan) *columnReader {
	c := &columnReader{columnPlan: v, name: name, at: at}
	census := v.census
	t := v.as
	if census == nil || v.keepsInvalid {
		census = &column.Census{}
	}
	if v.keepsInvalid {
		t = column.TextType
	}
	census.Declare(t)
	c.unified = column.Tally{name: census}.Unify([]string{name}, true)
	if c.unified.Schema.NumFields() == 1 {
		c.builder = column.NewBuilder(census.Type())
	}
	return c
}

func (c *columnReader) fields() []arrow.Field {
	fields := c.unified.Schema.Fields()
	if c.keepsInvalid {
		fields[0] = column.Marked(fields[0], column.DeclaredKey, c.as.String())
	}
	return fields
}

// cellOf finds the column's cell in the current row.
func (c *columnReader) cellOf(rows *rowReader) cell {
	if c.surplus && (c.at < 0 || rows.surplus != "") {
		return cell{text: rows.surplus}
	}
	return rows.cells[c.at]
}

// add tells whether the cell is one that the first pass can have seen.
func (c *columnReader) add(cell cell) bool {
	var v any
	switch kind := c.as.Kind; {
	case cell.text == "" && !cell.quoted:
	case kind == schema.KindString && !c.trims:
		v = cell.text
	case blank(cell) && (kind != schema.KindBytes || cell.text != ""):
	case c.trims:
		v = strings.TrimSpace(cell.text)
	default:
		var ok bool
		v, ok = parse(cell.text, c.as, c.reading)
		switch {
		case !ok && !c.keepsInvalid:
			return false
		case !ok:
			v = cell.text
		case c.keepsInvalid:
			v = value.Text(v)
		}
	}
	if c.builder != nil {
		c.builder.Append(v)
	} else {
		c.values = append(c.values, v)
	}
	return true
}

// arrays gives the cells added since its last call, an array for each field.
func (c *columnReader) arrays() []arrow.Array {
	if c.builder != nil {
		return []arrow.Array{c.builder.Array()}
	}
	chunk := column.NewChunk([]string{c.name}, [][]any{c.values}, len(c.values))
	c.values = nil
	return c.unified.Convert(chunk.Record).Columns()
}

// schemaOf gives the fields of all columns. A file's own companion column makes way
// for the new one of a column that an edit has left with, say, two time zones.
func schemaOf(columns []*columnReader) *arrow.Schema {
	replaced := map[string]bool{}
	for _, c := range columns {
		replaced[column.Companion(c.name)] = c.builder == nil
	}
	var fields []arrow.Field
	for _, c := range columns {
		c.replaced = replaced[c.name]
		if !c.replaced {
			fields = append(fields, c.fields()...)
		}
	}
	return arrow.NewSchema(fields, nil)
}

// recordOf gives the rows added since its last call.
func recordOf(s *arrow.Schema, columns []*columnReader, rows int) arrow.Record {
	arrays := make([]arrow.Array, 0, s.NumFields())
	for _, c := range columns {
		if !c.replaced {
			arrays = append(arrays, c.arrays()...)
		}
	}
	for _, c := range columns {
		if c.replaced {
			old := c.arrays()[0]
			for _, at := range s.FieldIndices(c.name) {
				arrays[at] = overlay(arrays[at], old)
			}
		}
	}
	return array.NewRecord(s, arrays, int64(rows))
}

// overlay gives the cells of top, and those of bottom where top has none.
func overlay(top, bottom arrow.Array) arrow.Array {
	getTop := column.Get(arrow.Field{Type: top.DataType()}, top)
	getBottom := column.Get(arrow.Field{Type: bottom.DataType()}, bottom)
	return column.Build(column.TextType, column.Values(func(row int) any {
		return cmp.Or(getTop(row), getBottom(row))
	}, top.Len()))
}
