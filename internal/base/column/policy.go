package column

import (
	"maps"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/schema"
)

// Policy says what becomes of a column whose parts have different types, such as integers in one and floats in another.
type Policy int

const (
	// MixedIsString gives a string column, whose companion keeps the exact values. A pipeline's pieces use it.
	MixedIsString Policy = iota
	// MixedIsFloat makes floats of integers beside floats, unless that could change one. Any other mix is a string.
	// Concat and computed columns use it.
	MixedIsFloat
	// MixedIsError takes only types that differ in width, for it never looks at the values. Parquet's parts use it.
	MixedIsError
)

// Merge gives one field for two parts of a column, if their types alone allow that.
// If they do not, the values go through Unify; under MixedIsError, the caller refuses them.
func (p Policy) Merge(a, b arrow.Field) (arrow.Field, bool) {
	switch {
	case a.Type.ID() == arrow.NULL:
		return b, true
	case b.Type.ID() == arrow.NULL:
		return a, true
	case !sameMeaning(a, b):
		return a, false
	case p == MixedIsError:
		return widest(a, b)
	}
	same := arrow.TypeEqual(a.Type, b.Type, arrow.CheckMetadata())
	return a, same && (p == MixedIsFloat || a.Metadata.Equal(b.Metadata))
}

// Unify gives the named columns one type each, from the values that the tally has seen, with companions if need be.
func (p Policy) Unify(t Tally, names ...string) *Unified {
	if p == MixedIsFloat {
		for _, name := range names {
			t.Column(name).Widen()
		}
	}
	return t.Unify(names, true)
}

// sameMeaning compares what Arrow's types do not show: a point against a map, or a UUID against bytes.
func sameMeaning(a, b arrow.Field) bool {
	x, _ := schema.ColumnOf(a)
	y, _ := schema.ColumnOf(b)
	return x.Type.Kind == y.Type.Kind && x.Type.Zone == y.Type.Zone
}

// widest holds the values of two fields that differ only in width, or in what one lacks or has as null.
func widest(a, b arrow.Field) (arrow.Field, bool) {
	if a.Type.ID() != b.Type.ID() && (arrow.IsNested(a.Type.ID()) || arrow.IsNested(b.Type.ID())) {
		return a, false
	}
	ok := true
	merge := func(a, b arrow.Field) arrow.Field {
		field, fits := MixedIsError.Merge(a, b)
		ok = ok && fits
		return field
	}
	merged := a
	merged.Type = PairFields(a.Type, b.Type, true, merge)
	if merged.Type == nil {
		merged.Type = wider(a.Type, b.Type)
	}
	if !ok || merged.Type == nil {
		return a, false
	}
	merged.Metadata = MergeMetadata(a.Metadata, b.Metadata)
	return merged, sameMeaning(a, merged)
}

// PairFields rebuilds a map, a list or a struct from what pair makes of each of its fields and the same one in b, which
// is of the same sort. With extend, a struct gains the fields that only b has. Any other type gives nil.
func PairFields(a, b arrow.DataType, extend bool, pair func(a, b arrow.Field) arrow.Field) arrow.DataType {
	switch a := a.(type) {
	case *arrow.MapType:
		b := b.(*arrow.MapType)
		return MapOf(pair(a.KeyField(), b.KeyField()), pair(a.ItemField(), b.ItemField()))
	case *arrow.ListType:
		return ListOf(pair(a.ElemField(), b.(*arrow.ListType).ElemField()))
	case *arrow.StructType:
		fields := a.Fields()
		for _, field := range b.(*arrow.StructType).Fields() {
			if i, found := a.FieldIdx(field.Name); found {
				fields[i] = pair(fields[i], field)
			} else if extend {
				fields = append(fields, field)
			}
		}
		return arrow.StructOf(fields...)
	}
	return nil
}

// wider gives a type that holds every value of two types of one meaning, or nil.
func wider(a, b arrow.DataType) arrow.DataType {
	if arrow.TypeEqual(a, b) {
		return a
	}
	either := func(id arrow.Type) bool { return a.ID() == id || b.ID() == id }
	unit := max(UnitOf(a), UnitOf(b))
	switch t := a.(type) {
	case *arrow.TimestampType:
		return &arrow.TimestampType{Unit: unit, TimeZone: t.TimeZone}
	case *arrow.Time32Type, *arrow.Time64Type:
		return &arrow.Time64Type{Unit: unit}
	case *arrow.DurationType:
		if b.ID() == arrow.DURATION {
			return &arrow.DurationType{Unit: unit}
		}
	case *arrow.Decimal128Type:
		if other, ok := b.(*arrow.Decimal128Type); ok && other.Scale == t.Scale {
			return &arrow.Decimal128Type{Precision: max(t.Precision, other.Precision), Scale: t.Scale}
		}
	}
	switch {
	case arrow.IsInteger(a.ID()) && !either(arrow.UINT64):
		return arrow.PrimitiveTypes.Int64
	case arrow.IsFloating(a.ID()) && !either(arrow.FLOAT16):
		return arrow.PrimitiveTypes.Float64
	}
	return nil
}

// UnitOf gives seconds, the coarsest unit, for a type that has none.
func UnitOf(t arrow.DataType) arrow.TimeUnit {
	if timed, ok := t.(arrow.TemporalWithUnit); ok {
		return timed.TimeUnit()
	}
	return arrow.Second
}

// MergeMetadata keeps the first value of each key, so a mark on one part, such as StringifiedKey, holds for the whole.
func MergeMetadata(a, b arrow.Metadata) arrow.Metadata {
	entries := b.ToMap()
	maps.Copy(entries, a.ToMap())
	return arrow.MetadataFrom(entries)
}

// ListOf names the element as Parquet prescribes.
func ListOf(elem arrow.Field) arrow.DataType {
	elem.Name = "element"
	return arrow.ListOfField(elem)
}

// MapOf keeps the metadata of the key and the item.
func MapOf(key, item arrow.Field) arrow.DataType {
	return arrow.MapOfWithMetadata(key.Type, key.Metadata, item.Type, item.Metadata)
}
