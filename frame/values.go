package frame

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Values gives the cells of a column, as the Go types listed with schema.Kind. A null is nil.
func (f *Frame) Values(name string) ([]any, error) {
	values, _, err := typed[any](f, name)
	return values, err
}

// Ints gives the cells of a column, and which of them are not null. A cell that is no whole number is an error.
func (f *Frame) Ints(name string) (values []int64, ok []bool, err error) {
	return typed[int64](f, name)
}

// Floats is as Ints, for numbers.
func (f *Frame) Floats(name string) (values []float64, ok []bool, err error) {
	return typed[float64](f, name)
}

// Strings is as Ints, for strings.
func (f *Frame) Strings(name string) (values []string, ok []bool, err error) {
	return typed[string](f, name)
}

// Bools is as Ints, for booleans.
func (f *Frame) Bools(name string) (values, ok []bool, err error) { return typed[bool](f, name) }

// Times is as Ints, for datetimes. It gives dates and local datetimes in UTC.
func (f *Frame) Times(name string) (values []time.Time, ok []bool, err error) {
	return typed[time.Time](f, name)
}

func typed[T any](f *Frame, name string) (values []T, ok []bool, err error) {
	if f == nil {
		return nil, nil, errNoFrame
	}
	at, err := column.Find(f.arrow, name)
	if err != nil {
		return nil, nil, err
	}
	values = make([]T, f.Len())
	ok = make([]bool, f.Len())
	i := 0
	for _, record := range f.records {
		get := column.Zoned(record, at)
		for row := range int(record.NumRows()) {
			if values[i], ok[i], err = as[T](exported(get(row))); err != nil {
				return nil, nil, fmt.Errorf("row %d, column %q: %w", i+1, name, err)
			}
			i++
		}
	}
	return values, ok, nil
}

func as[T any](v any) (T, bool, error) {
	if same, ok := v.(T); ok || v == nil {
		return same, ok, nil
	}
	var converted T
	err := value.ToGo(v, reflect.ValueOf(&converted).Elem())
	return converted, err == nil, err
}

// exported gives a value that a caller can name, and can change without changing the frame.
func exported(v any) any { return value.Rewrite(v, exportedScalar) }

func exportedScalar(v any) any {
	switch v := v.(type) {
	case value.Invalid:
		return v.Text
	case []byte:
		return append([]byte{}, v...)
	}
	return v
}

// ToStructs fills a slice of structs, to which it is given a pointer, as the reverse of FromStructs. Each field
// takes the column of its name, in any letter case. Only a pointer, slice, map, interface or a type such as
// sql.NullString can hold a null. Such a field needs no column, since a read gives none for a property that no
// entity has.
func (f *Frame) ToStructs(into any) error {
	if f == nil {
		return errNoFrame
	}
	target := reflect.Indirect(reflect.ValueOf(into))
	fields := fieldsOf(target)
	if fields == nil || !target.CanSet() {
		return fmt.Errorf("the target is %T: give a pointer to a slice of structs that have exported fields", into)
	}
	list := reflect.MakeSlice(target.Type(), f.Len(), f.Len())
	if t := target.Type().Elem(); t.Kind() == reflect.Pointer {
		for row := range f.Len() {
			list.Index(row).Set(reflect.New(t.Elem()))
		}
	}
	for _, field := range fields {
		if err := f.fill(list, field); err != nil {
			return err
		}
	}
	target.Set(list)
	return nil
}

func (f *Frame) fill(list reflect.Value, field value.Field) error {
	at, err := column.Find(f.arrow, field.Name)
	if err != nil {
		alike := func(c schema.Column) bool { return strings.EqualFold(c.Name, field.Name) }
		at = slices.IndexFunc(f.columns, alike)
		if at < 0 && (f.Len() == 0 || value.ToGo(nil, reflect.New(field.Type).Elem()) == nil) {
			return nil
		}
		if at < 0 || slices.ContainsFunc(f.columns[at+1:], alike) {
			return fmt.Errorf("%w; a field's tag names its column, as in `frame:\"name\"`, "+
				"`frame:\"-\"` leaves it out, and a pointer stays nil without one", err)
		}
	}
	i := 0
	for _, record := range f.records {
		get := column.Exact(record, at)
		if value.TypeOf(field.Type).Kind == schema.KindString {
			get = column.GetAt(record, at)
		}
		for row := range int(record.NumRows()) {
			if err := field.Set(reflect.Indirect(list.Index(i)), exported(get(row))); err != nil {
				return fmt.Errorf("row %d, column %q: %w", i+1, f.columns[at].Name, err)
			}
			i++
		}
	}
	return nil
}
