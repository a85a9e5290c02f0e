package frame

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/schema"
)

// Explode repeats each row for every item of a list column. A null or an empty list keeps its row, with a null.
func (f *Frame) Explode(name string) (*Frame, error) {
	return via(f, (*Stream).Explode, name)
}

// Explode is as in Frame.
func (s *Stream) Explode(name string) (*Stream, error) {
	at, err := column.Find(s.arrow, name)
	if err != nil {
		return s.refuse(err)
	}
	t := s.columns[at].Type
	if t.Kind == schema.KindNull {
		return s, nil
	}
	list, ok := s.arrow.Field(at).Type.(arrow.ListLikeType)
	if !ok || t.Kind != schema.KindList {
		return s.refuse(fmt.Errorf("column %q is %s, and only a list can be exploded", name, t))
	}
	fields := s.arrow.Fields()
	layout := column.Sequence[int](len(s.columns))
	for i, replaced := range s.withCompanion(at) {
		layout[replaced] = len(s.columns) + i
	}
	fields[at] = arrow.Field{Name: name, Type: list.Elem(), Metadata: list.ElemField().Metadata, Nullable: true}
	return s.pair(fields, layout, nil, func(record arrow.Record) pairing {
		lists := record.Column(at).(array.ListLike)
		p := pairing{others: []arrow.Array{lists.ListValues()}, alone: true, span: func(row int) (from, to int32) {
			if lists.IsNull(row) {
				return 0, 0
			}
			start, end := lists.ValueOffsets(row)
			return int32(start), int32(end)
		}}
		if s.hasCompanion(at) {
			items := make([]any, lists.ListValues().Len())
			get := column.Exact(record, at)
			for row := range lists.Len() {
				from, to := p.span(row)
				exact, _ := get(row).([]any)
				copy(items[from:to], exact)
			}
			p.others = append(p.others, column.BuildCompanion(*t.Elem, items))
		}
		return p
	})
}

// Flatten replaces a column of maps, such as a query's nodes, with a column NAME.KEY for each key.
// It also splits points, durations and times into their parts.
func (f *Frame) Flatten(name string) (*Frame, error) {
	return via(f, (*Stream).Flatten, name)
}

// Flatten is as in Frame.
func (s *Stream) Flatten(name string) (*Stream, error) {
	return s.replace([]string{name}, func(at int, _ string) (outputs []output, _ error) {
		t := s.columns[at].Type
		parts, ok := s.arrow.Field(at).Type.(*arrow.StructType)
		switch {
		case !ok && t.Kind == schema.KindMap:
			return nil, fmt.Errorf("the keys of column %q differ from row to row: derive each, as in %[1]s[\"key\"]",
				name)
		case !ok:
			return nil, fmt.Errorf("column %q is %s, which has no parts to flatten", name, t)
		}
		for i, field := range parts.Fields() {
			key := field.Name
			field.Name = name + "." + key
			field.Nullable = true
			o := output{field: field, array: func(record arrow.Record) (arrow.Array, error) {
				return part(record.Column(at).(*array.Struct), i)
			}}
			if s.hasCompanion(at) && t.Kind == schema.KindMap {
				o = computed(field.Name, schema.Type{}, mapCells(at, func(v any) (any, error) {
					entries, _ := v.(map[string]any)
					return entries[key], nil
				}))
			}
			outputs = append(outputs, o)
		}
		return outputs, nil
	})
}

// part gives a field of a struct. Where the struct is null, the field's own array may hold anything.
func part(a *array.Struct, field int) (arrow.Array, error) {
	if a.NullN() == 0 {
		return a.Field(field), nil
	}
	rows := column.Sequence[int32](a.Len())
	for row := range rows {
		if a.IsNull(row) {
			rows[row] = column.None
		}
	}
	return column.Take(a.Field(field), column.Picks(rows))
}
