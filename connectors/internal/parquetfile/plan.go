package parquetfile

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/schema"
)

// plan is how a table is laid out in a file.
type plan struct {
	schema   *arrow.Schema // as it is stored
	elements []format.SchemaElement
	leaves   []*plannedLeaf
}

type plannedLeaf struct {
	place
	stored   arrow.DataType
	physical format.Type
}

// place is the way from the root to a field.
type place struct {
	levels
	path  []string // in the file's schema
	route []int    // in a record: the column, then a field for each struct or map
}

func (p place) named(name string) place {
	p.path = append(slices.Clip(p.path), name)
	return p
}

func (p place) field(i int) place {
	p.route = append(slices.Clip(p.route), i)
	return p
}

func newPlan(s *arrow.Schema) (*plan, error) {
	p := &plan{elements: []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(s.NumFields()))}}}
	fields := s.Fields()
	for i, field := range fields {
		var err error
		fields[i], err = storedField(field)
		if err == nil {
			err = p.add(fields[i], format.Optional, place{}.field(i))
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
	}
	metadata := s.Metadata()
	p.schema = arrow.NewSchema(fields, &metadata)
	return p, nil
}

// storedField gives a field the plainest type that has the same values, and that Parquet can hold.
func storedField(field arrow.Field) (arrow.Field, error) {
	c, err := schema.ColumnOf(field)
	if err != nil {
		return field, err
	}
	// An extension may not fit the stored type, and pyarrow then refuses the file.
	entries := field.Metadata.ToMap()
	for key := range entries {
		if strings.HasPrefix(key, extensionPrefix) {
			delete(entries, key)
		}
	}
	out := arrow.Field{Name: field.Name, Nullable: true, Metadata: arrow.MetadataFrom(entries)}
	if out.Type, err = storedType(field.Type, c.Type); err != nil {
		return field, err
	}
	if out.Type.ID() == arrow.FIXED_SIZE_BINARY && c.Type.Kind == schema.KindString {
		out = markUUID(out)
	}
	return out, nil
}

func storedFields(fields ...arrow.Field) (_ []arrow.Field, err error) {
	for i := 0; i < len(fields) && err == nil; i++ {
		fields[i], err = storedField(fields[i])
	}
	return fields, err
}

func storedType(t arrow.DataType, meaning schema.Type) (arrow.DataType, error) {
	switch t := t.(type) {
	case arrow.ExtensionType:
		return storedType(t.StorageType(), meaning)
	case *arrow.DictionaryType:
		return storedType(t.ValueType, meaning)
	case *arrow.MapType:
		fields, err := storedFields(t.KeyField(), t.ItemField())
		return column.MapOf(fields[0], fields[1]), err
	case arrow.ListLikeType:
		elem, err := storedField(t.ElemField())
		return column.ListOf(elem), err
	case *arrow.StructType:
		if t.NumFields() == 0 { // Parquet has no empty group
			return arrow.MapOf(arrow.BinaryTypes.String, arrow.Null), nil
		}
		fields, err := storedFields(t.Fields()...)
		if err != nil {
			return nil, err
		}
		return structOf(fields)
	case *arrow.TimestampType:
		return &arrow.TimestampType{Unit: max(t.Unit, arrow.Millisecond), TimeZone: t.TimeZone}, nil
	case *arrow.Time32Type:
		return arrow.FixedWidthTypes.Time32ms, nil
	}
	if _, ok := t.(arrow.BinaryDataType); ok || t.ID() == arrow.DATE64 || lacksParquetType(t) {
		return schema.Column{Type: meaning}.ArrowField().Type, nil
	}
	return t, nil
}

// lacksParquetType tells the types that Parquet has no form for. Its own interval lacks signs and nanoseconds.
func lacksParquetType(t arrow.DataType) bool {
	switch t := t.(type) {
	case *arrow.MonthIntervalType, *arrow.DayTimeIntervalType, *arrow.MonthDayNanoIntervalType:
		return true
	case arrow.DecimalType:
		return t.GetScale() < 0 || t.GetScale() > t.GetPrecision()
	case *arrow.FixedSizeBinaryType:
		return t.ByteWidth == 0
	}
	return false
}

// add lays out a stored field. Only the keys of maps are required.
func (p *plan) add(field arrow.Field, repetition format.FieldRepetitionType, at place) error {
	at = at.named(field.Name)
	if repetition == format.Optional {
		at.levels = at.optional()
	}
	if len(at.path) > maxDepth {
		return errors.New("its type is nested too deeply: flatten it")
	}
	e := format.SchemaElement{Name: field.Name, RepetitionType: thrift.New(repetition)}
	repeat := func(logical format.LogicalTypeValue, converted deprecated.ConvertedType, name string, children int32) {
		e.NumChildren = thrift.New[int32](1)
		e.LogicalType.Value = logical
		e.ConvertedType = thrift.New(converted)
		p.elements = append(p.elements, e, format.SchemaElement{
			Name: name, RepetitionType: thrift.New(format.Repeated), NumChildren: thrift.New(children),
		})
		at = at.named(name)
		at.levels = at.repeated()
	}
	switch t := field.Type.(type) {
	case *arrow.MapType:
		repeat(&format.MapType{}, deprecated.Map, "key_value", 2)
		if err := p.add(t.KeyField(), format.Required, at.field(0)); err != nil {
			return err
		}
		return p.add(t.ItemField(), format.Optional, at.field(1))
	case *arrow.ListType:
		repeat(&format.ListType{}, deprecated.List, "list", 1)
		return p.add(t.ElemField(), format.Optional, at)
	case *arrow.StructType:
		e.NumChildren = thrift.New(int32(t.NumFields()))
		p.elements = append(p.elements, e)
		for i, child := range t.Fields() {
			if err := p.add(child, format.Optional, at.field(i)); err != nil {
				return err
			}
		}
		return nil
	}
	describeLeaf(&e, field)
	p.elements = append(p.elements, e)
	p.leaves = append(p.leaves, &plannedLeaf{place: at, stored: field.Type, physical: e.Type.V})
	return nil
}

func describeLeaf(e *format.SchemaElement, field arrow.Field) {
	physical, logical := leafType(field)
	e.Type = thrift.New(physical)
	e.LogicalType.Value = logical
	if physical == format.FixedLenByteArray {
		e.TypeLength = thrift.New(int32(field.Type.(arrow.FixedWidthDataType).Bytes()))
	}
	// Older readers know only these.
	if d, ok := logical.(*format.DecimalType); ok {
		e.ConvertedType = thrift.New(deprecated.Decimal)
		e.Precision = thrift.New(d.Precision)
		e.Scale = thrift.New(d.Scale)
	}
	for converted, same := range annotations {
		if reflect.DeepEqual(logical, same) {
			e.ConvertedType = thrift.New(converted)
		}
	}
}

func leafType(field arrow.Field) (format.Type, format.LogicalTypeValue) {
	for physical, plain := range physicalTypes {
		if arrow.TypeEqual(plain.arrow, field.Type) {
			return physical, nil
		}
	}
	switch t := field.Type.(type) {
	case *arrow.NullType:
		return format.Int32, &format.NullType{}
	case *arrow.StringType:
		return format.ByteArray, &format.StringType{}
	case *arrow.Date32Type:
		return format.Int32, &format.DateType{}
	case *arrow.Time32Type:
		return format.Int32, &format.TimeType{Unit: timeUnits[t.Unit]}
	case *arrow.Time64Type:
		return format.Int64, &format.TimeType{Unit: timeUnits[t.Unit]}
	case *arrow.TimestampType:
		return format.Int64, &format.TimestampType{IsAdjustedToUTC: t.TimeZone != "", Unit: timeUnits[t.Unit]}
	case *arrow.DurationType:
		return format.Int64, nil
	case *arrow.Uint64Type:
		return format.Int64, &format.IntType{BitWidth: 64}
	case *arrow.Float16Type:
		return format.FixedLenByteArray, &format.Float16Type{}
	case arrow.DecimalType:
		return format.FixedLenByteArray, &format.DecimalType{Precision: t.GetPrecision(), Scale: t.GetScale()}
	case *arrow.FixedSizeBinaryType:
		if field.Metadata.FindKey(extensionPrefix+"name") >= 0 {
			return format.FixedLenByteArray, &format.UUIDType{}
		}
		return format.FixedLenByteArray, nil
	}
	width := field.Type.(arrow.FixedWidthDataType).BitWidth()
	return format.Int32, &format.IntType{BitWidth: int8(width), IsSigned: arrow.IsSignedInteger(field.Type.ID())}
}
