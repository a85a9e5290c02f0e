package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
)

const (
	typeKey = "neo4j.type"
	// Arrow has one spelling for the offset zero and for the zone named UTC. Neo4j tells them apart.
	zoneKey = "neo4j.zone"
)

// vectorItems are the types that the elements of a vector can have, by Arrow's names for them.
var vectorItems = map[string]arrow.DataType{
	"int8": arrow.PrimitiveTypes.Int8, "int16": arrow.PrimitiveTypes.Int16,
	"int32": arrow.PrimitiveTypes.Int32, "int64": arrow.PrimitiveTypes.Int64,
	"float32": arrow.PrimitiveTypes.Float32, "float64": arrow.PrimitiveTypes.Float64,
}

// ArrowField gives the Arrow form of the column.
func (c Column) ArrowField() arrow.Field {
	t := c.Type
	field := arrow.Field{Name: c.Name, Nullable: true}
	unit := arrow.Microsecond
	if t.Nanos {
		unit = arrow.Nanosecond
	}
	integer := arrow.PrimitiveTypes.Int64
	small := arrow.PrimitiveTypes.Int32
	float := arrow.PrimitiveTypes.Float64
	part := func(name string, t arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: t, Nullable: true}
	}
	switch t.Kind {
	case KindBoolean:
		field.Type = arrow.FixedWidthTypes.Boolean
	case KindInteger:
		field.Type = integer
	case KindFloat:
		field.Type = float
		if t.Narrow {
			field.Type = arrow.PrimitiveTypes.Float32
		}
	case KindString:
		field.Type = arrow.BinaryTypes.String
	case KindBytes:
		field.Type = arrow.BinaryTypes.Binary
	case KindDate:
		field.Type = arrow.FixedWidthTypes.Date32
	case KindLocalTime:
		field.Type = &arrow.Time64Type{Unit: unit}
	case KindLocalDateTime:
		field.Type = &arrow.TimestampType{Unit: unit}
	case KindDateTime:
		zone := t.Zone
		switch zone {
		case "":
			zone = "UTC"
		case "UTC":
			field.Metadata = arrow.NewMetadata([]string{zoneKey}, []string{zone})
		}
		field.Type = &arrow.TimestampType{Unit: unit, TimeZone: zone}
	case KindTime:
		field.Type = arrow.StructOf(part("time", &arrow.Time64Type{Unit: unit}), part("offset", small))
	case KindDuration:
		field.Type = arrow.StructOf(part("months", integer), part("days", integer), part("seconds", integer),
			part("nanoseconds", small))
	case KindPoint:
		field.Type = arrow.StructOf(part("srid", small), part("x", float), part("y", float), part("z", float))
	case KindList:
		elem := Column{Name: "element"}
		if t.Elem != nil {
			elem.Type = *t.Elem
		}
		item := elem.ArrowField()
		if itemType := vectorItems[t.Vector]; itemType != nil {
			item.Type = itemType
			field.Metadata = arrow.NewMetadata([]string{typeKey}, []string{KindVector.String()})
		}
		field.Type = arrow.ListOfField(item)
	case KindMap:
		fields := make([]arrow.Field, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = f.ArrowField()
		}
		field.Type = arrow.StructOf(fields...)
	default:
		field.Type = arrow.Null
	}
	if field.Type.ID() == arrow.STRUCT {
		field.Metadata = arrow.NewMetadata([]string{typeKey}, []string{t.Kind.String()})
	}
	return field
}

// ColumnOf tells what the values of an Arrow field are to Neo4j. Narrow numbers
// widen, dictionaries decode, and decimals and UUIDs are strings.
func ColumnOf(field arrow.Field) (Column, error) {
	t, err := typeOf(field)
	if err != nil {
		return Column{}, fmt.Errorf("column %q: %w", field.Name, err)
	}
	return Column{Name: field.Name, Type: t}, nil
}

var plainKinds = map[arrow.Type]Kind{
	arrow.NULL: KindNull, arrow.BOOL: KindBoolean,
	arrow.INT8: KindInteger, arrow.INT16: KindInteger, arrow.INT32: KindInteger, arrow.INT64: KindInteger,
	arrow.UINT8: KindInteger, arrow.UINT16: KindInteger, arrow.UINT32: KindInteger, arrow.UINT64: KindInteger,
	arrow.FLOAT16: KindFloat, arrow.FLOAT32: KindFloat, arrow.FLOAT64: KindFloat,
	arrow.STRING: KindString, arrow.LARGE_STRING: KindString, arrow.STRING_VIEW: KindString,
	arrow.DECIMAL128: KindString, arrow.DECIMAL256: KindString,
	arrow.BINARY: KindBytes, arrow.LARGE_BINARY: KindBytes, arrow.BINARY_VIEW: KindBytes,
	arrow.FIXED_SIZE_BINARY: KindBytes,
	arrow.DATE32:            KindDate, arrow.DATE64: KindDate, arrow.TIME32: KindLocalTime,
	arrow.DURATION: KindDuration, arrow.INTERVAL_MONTHS: KindDuration,
	arrow.INTERVAL_DAY_TIME: KindDuration, arrow.INTERVAL_MONTH_DAY_NANO: KindDuration,
}

func typeOf(field arrow.Field) (Type, error) {
	switch t := field.Type.(type) {
	case nil:
		return Type{}, fmt.Errorf("the field has no type")
	case arrow.ExtensionType:
		field.Type = t.StorageType()
		field.Metadata = arrow.NewMetadata([]string{"ARROW:extension:name"}, []string{t.ExtensionName()})
		return typeOf(field)
	case *arrow.DictionaryType:
		field.Type = t.ValueType
		return typeOf(field)
	case *arrow.FixedSizeBinaryType:
		if name, _ := field.Metadata.GetValue("ARROW:extension:name"); t.ByteWidth == 16 &&
			strings.HasSuffix(name, "uuid") {
			return Type{Kind: KindString}, nil
		}
	case *arrow.Time64Type:
		return Type{Kind: KindLocalTime, Nanos: t.Unit == arrow.Nanosecond}, nil
	case *arrow.TimestampType:
		out := Type{Kind: KindDateTime, Nanos: t.Unit == arrow.Nanosecond, Zone: t.TimeZone}
		switch t.TimeZone {
		case "":
			out.Kind = KindLocalDateTime
		case "UTC", "utc", "Z", "+00:00":
			out.Zone, _ = field.Metadata.GetValue(zoneKey)
		}
		return out, nil
	case *arrow.MapType:
		if _, err := typeOf(t.KeyField()); err != nil {
			return Type{}, err
		}
		_, err := typeOf(t.ItemField())
		return Type{Kind: KindMap}, err
	case arrow.ListLikeType:
		elem, err := typeOf(t.ElemField())
		list := Type{Kind: KindList, Elem: &elem}
		mark, _ := field.Metadata.GetValue(typeKey)
		if err == nil && mark == KindVector.String() && vectorItems[t.Elem().Name()] != nil {
			list.Vector = t.Elem().Name()
		}
		return list, err
	case *arrow.StructType:
		return structType(t, field.Metadata)
	}
	kind, ok := plainKinds[field.Type.ID()]
	if !ok {
		return Type{}, fmt.Errorf(
			"the Arrow type %s has no counterpart in Neo4j: convert the column where the table is made", field.Type)
	}
	return Type{Kind: kind}, nil
}

// shapes are the structs that stand for one value: ours, and the Spark connector's tagged ones.
var shapes = map[string]Kind{
	"offset:integer time:localtime":                                                            KindTime,
	"days:integer months:integer nanoseconds:integer seconds:integer":                          KindDuration,
	"days:integer months:integer nanoseconds:integer seconds:integer type:string value:string": KindDuration,
	"srid:integer x:float y:float":                                                             KindPoint,
	"srid:integer x:float y:float z:null":                                                      KindPoint,
	"srid:integer x:float y:float z:float":                                                     KindPoint,
	"srid:integer type:string x:float y:float z:float":                                         KindPoint,
}

func structType(t *arrow.StructType, metadata arrow.Metadata) (Type, error) {
	fields := make([]Column, t.NumFields())
	shape := make([]string, t.NumFields())
	nanos := false
	for i, field := range t.Fields() {
		var err error
		if fields[i], err = ColumnOf(field); err != nil {
			return Type{}, err
		}
		shape[i] = field.Name + ":" + fields[i].Type.String()
		nanos = nanos || fields[i].Type.Nanos
	}
	slices.Sort(shape)
	mark, _ := metadata.GetValue(typeKey)
	if kind, ok := shapes[strings.Join(shape, " ")]; ok && mark != KindMap.String() {
		return Type{Kind: kind, Nanos: nanos}, nil
	}
	return Type{Kind: KindMap, Fields: fields}, nil
}
