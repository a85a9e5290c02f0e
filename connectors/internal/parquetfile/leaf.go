package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// leaf is a column as Parquet stores it.
type leaf struct {
	chunk    int
	physical format.Type
	width    int // of a decoded value; 0 for byte arrays
	// convert, where Arrow's bytes differ from Parquet's, fills in the former.
	convert func(to, from []byte) error
}

var physicalTypes = map[format.Type]struct {
	width int
	arrow arrow.DataType
}{
	format.Boolean:   {1, arrow.FixedWidthTypes.Boolean},
	format.Int32:     {4, arrow.PrimitiveTypes.Int32},
	format.Int64:     {8, arrow.PrimitiveTypes.Int64},
	format.Int96:     {12, nil},
	format.Float:     {4, arrow.PrimitiveTypes.Float32},
	format.Double:    {8, arrow.PrimitiveTypes.Float64},
	format.ByteArray: {0, arrow.BinaryTypes.Binary},
}

var timeUnits = map[arrow.TimeUnit]format.TimeUnit{
	arrow.Millisecond: {Value: &format.MilliSeconds{}},
	arrow.Microsecond: {Value: &format.MicroSeconds{}},
	arrow.Nanosecond:  {Value: &format.NanoSeconds{}},
}

// annotations pair the annotations of the first Parquet with the logical types that replaced them.
var annotations = map[deprecated.ConvertedType]format.LogicalTypeValue{
	deprecated.UTF8:            &format.StringType{},
	deprecated.Enum:            &format.EnumType{},
	deprecated.Json:            &format.JsonType{},
	deprecated.Date:            &format.DateType{},
	deprecated.TimeMillis:      &format.TimeType{IsAdjustedToUTC: true, Unit: timeUnits[arrow.Millisecond]},
	deprecated.TimeMicros:      &format.TimeType{IsAdjustedToUTC: true, Unit: timeUnits[arrow.Microsecond]},
	deprecated.TimestampMillis: &format.TimestampType{IsAdjustedToUTC: true, Unit: timeUnits[arrow.Millisecond]},
	deprecated.TimestampMicros: &format.TimestampType{IsAdjustedToUTC: true, Unit: timeUnits[arrow.Microsecond]},
	deprecated.Int8:            &format.IntType{BitWidth: 8, IsSigned: true},
	deprecated.Int16:           &format.IntType{BitWidth: 16, IsSigned: true},
	deprecated.Uint8:           &format.IntType{BitWidth: 8},
	deprecated.Uint16:          &format.IntType{BitWidth: 16},
	deprecated.Uint32:          &format.IntType{BitWidth: 32},
	deprecated.Uint64:          &format.IntType{BitWidth: 64},
}

var integerTypes = map[format.IntType]arrow.DataType{
	{BitWidth: 8, IsSigned: true}: arrow.PrimitiveTypes.Int8, {BitWidth: 8}: arrow.PrimitiveTypes.Uint8,
	{BitWidth: 16, IsSigned: true}: arrow.PrimitiveTypes.Int16, {BitWidth: 16}: arrow.PrimitiveTypes.Uint16,
	{BitWidth: 32, IsSigned: true}: arrow.PrimitiveTypes.Int32, {BitWidth: 32}: arrow.PrimitiveTypes.Uint32,
	{BitWidth: 64, IsSigned: true}: arrow.PrimitiveTypes.Int64, {BitWidth: 64}: arrow.PrimitiveTypes.Uint64,
}

func (e *element) logical() format.LogicalTypeValue {
	switch {
	case e.LogicalType.Value != nil || !e.ConvertedType.Valid:
		return e.LogicalType.Value
	case e.converted(deprecated.Decimal):
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	}
	return annotations[e.ConvertedType.V]
}

func (p *part) leafNode(e *element, at levels, h hint) (*node, error) {
	plain, known := physicalTypes[e.Type.V]
	if e.Type.V == format.FixedLenByteArray && e.TypeLength.V > 0 {
		plain.width = int(e.TypeLength.V)
		plain.arrow = &arrow.FixedSizeBinaryType{ByteWidth: plain.width}
	} else if !known {
		return nil, damaged("the column's type is unknown")
	}
	l := &leaf{chunk: e.chunk, physical: e.Type.V, width: plain.width}
	err := p.checkChunks(l, at)
	if err != nil {
		return nil, err
	}
	t := plain.arrow
	switch {
	case l.physical == format.Int96:
		t, err = p.int96Type(&node{levels: at, leaf: l}, h)
	case e.converted(deprecated.Interval) && l.width == 12:
		t = arrow.FixedWidthTypes.MonthDayNanoInterval
		l.convert = convertInterval
	case e.logical() != nil:
		t, err = l.annotated(e.logical(), t)
	}
	if err != nil {
		return nil, err
	}
	n := newNode(e.Name, t, at, h)
	if _, ok := e.logical().(*format.UUIDType); ok {
		n.field = markUUID(n.field)
	}
	n.leaf = l
	return n, nil
}

// annotated gives the Arrow type for a logical type. Those that Arrow lacks, such as BSON and geometry, stay plain.
func (l *leaf) annotated(logical format.LogicalTypeValue, plain arrow.DataType) (arrow.DataType, error) {
	t, physical := plain, l.physical
	switch logical := logical.(type) {
	case *format.NullType:
		return arrow.Null, nil
	case *format.DecimalType:
		return l.decimal(logical)
	case *format.StringType, *format.EnumType, *format.JsonType:
		t, physical = arrow.BinaryTypes.String, format.ByteArray
	case *format.DateType:
		t, physical = arrow.FixedWidthTypes.Date32, format.Int32
	case *format.Float16Type:
		t = nil
		if l.width == 2 {
			t = arrow.FixedWidthTypes.Float16
		}
	case *format.IntType:
		t, physical = integerTypes[*logical], format.Int32
		if logical.BitWidth == 64 {
			physical = format.Int64
		} else if logical.BitWidth < 32 {
			l.convert = resizeInteger(logical.IsSigned)
		}
	case *format.TimeType:
		switch unit := arrowUnit(logical.Unit); unit {
		case arrow.Second:
			t = nil
		case arrow.Millisecond:
			t = &arrow.Time32Type{Unit: unit}
			physical = format.Int32
		default:
			t = &arrow.Time64Type{Unit: unit}
			physical = format.Int64
		}
	case *format.TimestampType:
		stamp := &arrow.TimestampType{Unit: arrowUnit(logical.Unit)}
		if logical.IsAdjustedToUTC {
			stamp.TimeZone = "UTC"
		}
		t, physical = stamp, format.Int64
		if stamp.Unit == arrow.Second {
			t = nil
		}
	}
	if t == nil || physical != l.physical {
		return nil, fmt.Errorf("%s cannot be stored as %s: leave the column out", logical, l.physical)
	}
	return t, nil
}

// arrowUnit gives seconds, which Parquet lacks, for a unit that it does not know.
func arrowUnit(unit format.TimeUnit) arrow.TimeUnit {
	for candidate := range timeUnits {
		if unit.Value != nil && unit.Value.Duration() == candidate.Multiplier() {
			return candidate
		}
	}
	return arrow.Second
}

func (l *leaf) decimal(d *format.DecimalType) (arrow.DataType, error) {
	switch l.physical {
	case format.Int32, format.Int64:
		l.convert = resizeInteger(true)
	case format.ByteArray, format.FixedLenByteArray:
		resize := resizeInteger(true)
		l.convert = func(to, from []byte) error {
			slices.Reverse(from) // these are big-endian
			return resize(to, from)
		}
	}
	switch {
	case l.convert == nil || d.Precision < 1 || d.Scale < 0 || d.Scale > d.Precision:
		return nil, fmt.Errorf("%s cannot be stored as %s: leave the column out", d, l.physical)
	case d.Precision <= 38:
		return &arrow.Decimal128Type{Precision: d.Precision, Scale: d.Scale}, nil
	case d.Precision <= 76:
		return &arrow.Decimal256Type{Precision: d.Precision, Scale: d.Scale}, nil
	}
	return nil, fmt.Errorf("%s has more than Arrow's 76 digits: leave the column out, or store it as a string", d)
}

var errRange = errors.New(damage + ": a number is too large for the column's type")

// resizeInteger copies little-endian integers to another width, and fails where that changes them.
func resizeInteger(signed bool) func(to, from []byte) error {
	return func(to, from []byte) error {
		n := copy(to, from)
		var sign byte
		if signed && n > 0 && to[n-1] >= 0x80 {
			sign = 0xff
		}
		for i := n; i < len(to); i++ {
			to[i] = sign
		}
		for _, b := range from[n:] {
			if b != sign {
				return errRange
			}
		}
		return nil
	}
}

// convertInterval keeps the months and days, and turns milliseconds into nanoseconds.
func convertInterval(to, from []byte) error {
	copy(to, from[:8])
	binary.LittleEndian.PutUint64(to[8:], uint64(binary.LittleEndian.Uint32(from[8:]))*1e6)
	return nil
}
