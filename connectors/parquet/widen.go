package parquet

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
)

// wider gives a type that holds every value of two types of one meaning, or nil.
func wider(a, b arrow.DataType) arrow.DataType {
	if arrow.TypeEqual(a, b) {
		return a
	}
	either := func(id arrow.Type) bool { return a.ID() == id || b.ID() == id }
	unit := max(unitOf(a), unitOf(b))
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

// unitOf gives seconds, the coarsest unit, for a type that has none.
func unitOf(t arrow.DataType) arrow.TimeUnit {
	if timed, ok := t.(arrow.TemporalWithUnit); ok {
		return timed.TimeUnit()
	}
	return arrow.Second
}

// widened gives a part's values in the type that wider gave for the table.
func widened(data []byte, from, to arrow.DataType) ([]byte, error) {
	if from.ID() == to.ID() && unitOf(from) == unitOf(to) {
		return data, nil
	}
	var numbers []int64
	switch from.ID() {
	case arrow.FLOAT32:
		return arrow.GetBytes(numbersAs[float64, float32](data)), nil
	case arrow.INT8:
		numbers = numbersAs[int64, int8](data)
	case arrow.INT16:
		numbers = numbersAs[int64, int16](data)
	case arrow.INT32, arrow.TIME32:
		numbers = numbersAs[int64, int32](data)
	case arrow.UINT8:
		numbers = numbersAs[int64, uint8](data)
	case arrow.UINT16:
		numbers = numbersAs[int64, uint16](data)
	case arrow.UINT32:
		numbers = numbersAs[int64, uint32](data)
	default:
		numbers = arrow.GetData[int64](data)
	}
	factor := int64(unitOf(from).Multiplier() / unitOf(to).Multiplier())
	for i, n := range numbers {
		if numbers[i] *= factor; numbers[i]/factor != n {
			return nil, fmt.Errorf("a value is beyond the range of %s, which another part needs: read the files apart", to)
		}
	}
	return arrow.GetBytes(numbers), nil
}

func numbersAs[To int64 | float64, From int8 | int16 | int32 | uint8 | uint16 | uint32 | float32](data []byte) []To {
	from := arrow.GetData[From](data)
	to := make([]To, len(from))
	for i, n := range from {
		to[i] = To(n)
	}
	return to
}
