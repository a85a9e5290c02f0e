package value

import (
	"cmp"
	"database/sql/driver"
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/schema"
)

// maxDepth ends the descent into a value that holds itself.
const maxDepth = 100

// FromGo turns an ordinary Go value into a value: any number, a pointer, a slice,
// a map with string keys, a struct, a time.Duration, a value of the Neo4j driver, or what can spell itself as text.
func FromGo(v any) (any, error) { return fromGo(v, 0) }

func fromGo(v any, depth int) (any, error) {
	switch v := v.(type) {
	case nil, bool, int64, float64, string, []byte,
		schema.Date, schema.LocalTime, schema.Time, schema.LocalDateTime, schema.Point:
		return v, nil
	case int:
		return int64(v), nil
	case schema.Duration:
		return Duration(v.Months, v.Days, v.Seconds, int64(v.Nanos)), nil
	case Invalid:
		return nil, errors.New(v.Reason)
	case time.Duration:
		return Duration(0, 0, 0, int64(v)), nil
	case time.Time:
		return portable(v), nil
	}
	if converted := FromDriver(v); converted != nil {
		return converted, nil
	}
	r := reflect.ValueOf(v)
	speller, spells := v.(encoding.TextMarshaler)
	valuer, nullable := v.(driver.Valuer)
	switch {
	case depth > maxDepth:
		return nil, fmt.Errorf("the value holds itself, or is nested more than %d deep", maxDepth)
	case r.Kind() == reflect.Pointer && r.IsNil():
		return nil, nil
	case r.Kind() == reflect.Pointer && (!spells || r.Elem().Type().Implements(marshaler)):
		return fromGo(r.Elem().Interface(), depth+1)
	case spells:
		text, err := speller.MarshalText()
		return string(text), err
	case nullable: // such as sql.NullString
		inner, err := valuer.Value()
		if err != nil {
			return nil, err
		}
		return fromGo(inner, depth+1)
	case r.Kind() == reflect.Slice && r.Type().Elem() == reflect.TypeFor[byte]():
		return r.Bytes(), nil
	case r.CanInt():
		return r.Int(), nil
	case r.CanUint() && r.Uint() > math.MaxInt64:
		return nil, fmt.Errorf("%d is too large for a Neo4j integer", r.Uint())
	case r.CanUint():
		return int64(r.Uint()), nil
	case r.CanFloat():
		return r.Float(), nil
	case r.Kind() == reflect.Bool:
		return r.Bool(), nil
	case r.Kind() == reflect.String:
		return r.String(), nil
	}
	return fromCollection(r, depth+1)
}

var marshaler = reflect.TypeFor[encoding.TextMarshaler]()

func fromCollection(r reflect.Value, depth int) (_ any, err error) {
	switch {
	case r.Kind() == reflect.Slice || r.Kind() == reflect.Array:
		list := make([]any, r.Len())
		for i := range list {
			if list[i], err = fromGo(r.Index(i).Interface(), depth); err != nil {
				return nil, err
			}
		}
		return list, nil
	case r.Kind() == reflect.Map && r.Type().Key().Kind() == reflect.String:
		entries := make(map[string]any, r.Len())
		for key, item := range r.Seq2() {
			if entries[key.String()], err = fromGo(item.Interface(), depth); err != nil {
				return nil, err
			}
		}
		return entries, nil
	case r.Kind() == reflect.Struct && len(Fields(r.Type())) > 0:
		entries := map[string]any{}
		for _, field := range Fields(r.Type()) {
			if _, twice := entries[field.Name]; twice {
				return nil, fmt.Errorf("%s has two fields named %q: give one a tag", r.Type(), field.Name)
			}
			if entries[field.Name], err = fromGo(field.Of(r), depth); err != nil {
				return nil, err
			}
		}
		return entries, nil
	}
	return nil, fmt.Errorf("the Go type %s has no counterpart in Neo4j", r.Type())
}

// Field is an exported field of a struct, under the name in its frame tag, if it has one.
type Field struct {
	Name  string
	Type  reflect.Type
	Index []int
}

// Fields lists a struct's fields and those of the structs that it embeds, except those tagged `frame:"-"`.
// One hides those of its name that lie deeper. Two of one name at one depth are both listed.
func Fields(t reflect.Type) []Field {
	all := fieldsWithin(t, nil, []reflect.Type{t})
	return slices.DeleteFunc(slices.Clone(all), func(f Field) bool {
		return slices.ContainsFunc(all, func(other Field) bool {
			return len(other.Index) < len(f.Index) && other.Name == f.Name
		})
	})
}

func fieldsWithin(t reflect.Type, index []int, outer []reflect.Type) (fields []Field) {
	for f := range t.Fields() {
		tag := f.Tag.Get("frame")
		inner := f.Type
		index := slices.Concat(index, f.Index)
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case slices.Contains(outer, inner) && f.Anonymous:
		case f.Anonymous && tag == "" && inner.Kind() == reflect.Struct && TypeOf(inner).Kind == schema.KindMap:
			fields = append(fields, fieldsWithin(inner, index, append(outer, inner))...)
		case f.IsExported() && tag != "-":
			fields = append(fields, Field{Name: cmp.Or(tag, f.Name), Type: f.Type, Index: index})
		}
	}
	return fields
}

// Of gives the field's value in a struct. Behind an embedded pointer that is nil, it is nil.
func (f Field) Of(r reflect.Value) any {
	v, err := r.FieldByIndexErr(f.Index)
	if err != nil {
		return nil
	}
	return v.Interface()
}

// TypeOf tells what FromGo makes of the values of a Go type. It gives KindNull if that depends on the value.
func TypeOf(t reflect.Type) schema.Type {
	for depth := 0; t.Kind() == reflect.Pointer && depth < maxDepth; depth++ {
		t = t.Elem()
	}
	switch {
	case t.Kind() == reflect.Struct && FromDriver(reflect.Zero(t).Interface()) != nil:
	case t.Kind() == reflect.Struct && t.PkgPath() != "time" &&
		t.PkgPath() != reflect.TypeFor[schema.Point]().PkgPath() && !t.Implements(marshaler):
		return schema.Type{Kind: schema.KindMap}
	case t.Kind() == reflect.Slice && t.Elem() != reflect.TypeFor[byte]() && !t.Implements(marshaler):
		elem := schema.Type{}
		if t.Elem().Kind() != reflect.Slice { // which may be t again
			elem = TypeOf(t.Elem())
		}
		return schema.Type{Kind: schema.KindList, Elem: &elem}
	case t.Kind() == reflect.Array && !t.Implements(marshaler):
		return schema.Type{}
	}
	zero, _ := FromGo(reflect.Zero(t).Interface()) // the values will show any fault
	return schema.Type{Kind: KindOf(zero)}
}

// ToGo is the reverse of FromGo. A value that the target cannot hold is an error, a null included.
func ToGo(v any, target reflect.Value) error {
	t := target.Type()
	if nullable, ok := target.Addr().Interface().(interface{ Scan(any) error }); ok { // such as sql.NullString
		return nullable.Scan(v)
	}
	if v == nil {
		if !slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map}, t.Kind()) {
			return fmt.Errorf("a null does not fit in %s: make it *%[1]s, or fill the nulls", t)
		}
		target.SetZero()
		return nil
	}
	if r := reflect.ValueOf(v); r.Type().AssignableTo(t) {
		target.Set(r)
		return nil
	}
	if r := reflect.ValueOf(ToDriver(v)); r.Type() == t {
		target.Set(r)
		return nil
	}
	if t.Kind() == reflect.Pointer {
		target.Set(reflect.New(t.Elem()))
		return ToGo(v, target.Elem())
	}
	reader, reads := target.Addr().Interface().(encoding.TextUnmarshaler)
	text, isText := v.(string)
	list, isList := v.([]any)
	entries, isMap := v.(map[string]any)
	switch {
	case isText && reads:
		return reader.UnmarshalText([]byte(text))
	case isList && (t.Kind() == reflect.Slice || t.Kind() == reflect.Array && t.Len() == len(list)):
		if t.Kind() == reflect.Slice {
			target.Set(reflect.MakeSlice(t, len(list), len(list)))
		}
		for i, item := range list {
			if err := ToGo(item, target.Index(i)); err != nil {
				return err
			}
		}
		return nil
	case isMap && TypeOf(t).Kind == schema.KindMap:
		return toEntries(entries, target)
	case !toScalar(v, target):
		return fmt.Errorf("the %s %s does not fit in %s", KindOf(v), Brief(v), t)
	}
	return nil
}

func toEntries(entries map[string]any, target reflect.Value) error {
	if target.Kind() == reflect.Struct {
		for _, field := range Fields(target.Type()) {
			v, found := entries[field.Name]
			for _, key := range lists.SortedKeys(entries) {
				if !found && strings.EqualFold(key, field.Name) {
					v = entries[key]
					found = true
				}
			}
			if err := field.Set(target, v); err != nil {
				return fmt.Errorf("entry %q: %w", field.Name, err)
			}
		}
		return nil
	}
	target.Set(reflect.MakeMap(target.Type()))
	for key, item := range entries {
		if item == nil { // which is how a column holds a missing entry
			continue
		}
		into := reflect.New(target.Type().Elem()).Elem()
		if err := ToGo(item, into); err != nil {
			return fmt.Errorf("entry %q: %w", key, err)
		}
		target.SetMapIndex(reflect.ValueOf(key).Convert(target.Type().Key()), into)
	}
	return nil
}

// Set fills the field in a struct, and makes the embedded structs that lead to it.
func (f Field) Set(r reflect.Value, v any) error {
	for _, i := range f.Index {
		if r.Kind() == reflect.Pointer && r.IsNil() {
			if !r.CanSet() {
				return fmt.Errorf("the embedded %s cannot be made: export it", r.Type())
			}
			r.Set(reflect.New(r.Type().Elem()))
		}
		r = reflect.Indirect(r).Field(i)
	}
	return ToGo(v, r)
}

func toScalar(v any, target reflect.Value) bool {
	want := TypeOf(target.Type()).Kind
	if d, ok := v.(schema.Duration); ok && target.Type() == reflect.TypeFor[time.Duration]() {
		span, ok := Span(d)
		target.SetInt(int64(span))
		return ok
	}
	if t, ok := Instant(v); ok && want == schema.KindDateTime {
		target.Set(reflect.ValueOf(t))
		return true
	}
	if KindOf(v) != want && (!Numeric(want) || !Numeric(KindOf(v))) {
		return false
	}
	v, ok := castScalar(v, want)
	if !ok || !reflect.ValueOf(v).CanConvert(target.Type()) {
		return false
	}
	target.Set(reflect.ValueOf(v).Convert(target.Type()))
	back, err := FromGo(target.Interface())
	return err == nil && Same(back, v)
}

// Instant gives a date, a local datetime or a datetime as a time.Time, the first two in UTC.
func Instant(v any) (time.Time, bool) {
	if local, ok := v.(interface{ Time() time.Time }); ok {
		return local.Time(), true
	}
	t, ok := v.(time.Time)
	return t, ok
}

// Span gives a duration as a time.Duration, with days of 24 hours. Months have no fixed length.
func Span(d schema.Duration) (time.Duration, bool) {
	fits := d.Months == 0 && math.Abs(float64(d.Days)*86400+float64(d.Seconds)) < math.MaxInt64/1e9-1
	return time.Duration(d.Days*86400+d.Seconds)*time.Second + time.Duration(d.Nanos), fits
}
