package frame

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// FromRows makes a frame from rows of Go values, and infers the types from all
// of them. A column of mixed types becomes string, with a companion column
// that keeps the original values.
func FromRows(names []string, rows [][]any) (*Frame, error) {
	for r, row := range rows {
		if len(row) != len(names) {
			return nil, fmt.Errorf("row %d has %s for %s", r+1, value.Count(len(row), "value"),
				value.Count(len(names), "column"))
		}
	}
	return fromGo(names, len(rows), nil, func(row, at int) any { return rows[row][at] })
}

// FromMaps is FromRows for rows whose keys name their columns, which come in name order. A missing key is null.
func FromMaps(rows []map[string]any) (*Frame, error) {
	seen := map[string]any{}
	for _, row := range rows {
		maps.Copy(seen, row)
	}
	names := slices.Collect(maps.Keys(seen))
	column.SortProperties(names)
	return fromGo(names, len(rows), nil, func(row, at int) any { return rows[row][names[at]] })
}

// FromColumns is FromRows for a slice for each column, such as []string or []*float64.
func FromColumns(names []string, columns ...any) (*Frame, error) {
	if len(columns) != len(names) {
		return nil, fmt.Errorf("there are %s for %s", value.Count(len(columns), "slice"),
			value.Count(len(names), "name"))
	}
	lists := make([]reflect.Value, len(columns))
	declared := map[string]schema.Type{}
	rows := 0
	for at, name := range names {
		lists[at] = reflect.ValueOf(columns[at])
		if lists[at].Kind() != reflect.Slice {
			return nil, fmt.Errorf("column %q is %T: give a slice", name, columns[at])
		}
		rows = lists[0].Len()
		if lists[at].Len() != rows {
			return nil, fmt.Errorf("column %q has %s, and %q has %s", name, value.Count(lists[at].Len(), "value"),
				names[0], value.Count(rows, ""))
		}
		declared[name] = value.TypeOf(lists[at].Type().Elem())
	}
	return fromGo(names, rows, declared, func(row, at int) any { return lists[at].Index(row).Interface() })
}

// FromStructs is FromRows for a slice of structs, or of pointers to them. Each exported field is a
// column, under the name in its tag if it has one, as in `frame:"name"`. The tag `frame:"-"` leaves it out.
func FromStructs(rows any) (*Frame, error) {
	list := reflect.ValueOf(rows)
	fields := fieldsOf(list)
	if fields == nil {
		return nil, fmt.Errorf("the rows are %T: give a slice of structs that have exported fields", rows)
	}
	names := make([]string, len(fields))
	declared := map[string]schema.Type{}
	for at, field := range fields {
		names[at] = field.Name
		declared[field.Name] = value.TypeOf(field.Type)
	}
	for row := range list.Len() {
		if !reflect.Indirect(list.Index(row)).IsValid() {
			return nil, fmt.Errorf("row %d is a nil pointer", row+1)
		}
	}
	return fromGo(names, list.Len(), declared, func(row, at int) any {
		return fields[at].Of(reflect.Indirect(list.Index(row)))
	})
}

// fieldsOf gives nil for anything but a slice of structs, or of pointers to them.
func fieldsOf(list reflect.Value) []value.Field {
	if list.Kind() != reflect.Slice {
		return nil
	}
	t := list.Type().Elem()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	return value.Fields(t)
}

func fromGo(
	names []string, rows int, declared map[string]schema.Type, cell func(row, at int) any,
) (_ *Frame, err error) {
	columns := make([][]any, len(names))
	for at, name := range names {
		columns[at] = make([]any, rows)
		for row := range rows {
			if columns[at][row], err = value.FromGo(cell(row, at)); err != nil {
				return nil, fmt.Errorf("row %d, column %q: %w", row+1, name, err)
			}
		}
	}
	return fromValues(names, columns, rows, declared)
}

// fromValues infers the types. The declared ones serve where no value shows any.
func fromValues(names []string, columns [][]any, rows int, declared map[string]schema.Type) (*Frame, error) {
	chunk := column.NewChunk(names, columns, rows)
	if _, err := newHeader(chunk.Record.Schema(), nil); err != nil {
		return nil, err
	}
	for name, t := range declared {
		// Only values tell a map's keys.
		if t.Kind != schema.KindMap && (t.Elem == nil || t.Elem.Kind != schema.KindMap) {
			chunk.Censuses[name].Declare(t)
		}
	}
	unified := column.Tally(chunk.Censuses).Unify(names, true)
	return fromArrays(unified.Schema.Fields(), unified.Convert(chunk.Record).Columns(), rows, unified.Warnings)
}
