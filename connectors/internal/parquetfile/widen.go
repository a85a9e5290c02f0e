package parquetfile

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// widened gives a part's values in the type that column.Policy.Merge gave for the table.
func widened(data []byte, from, to arrow.DataType) ([]byte, error) {
	if from.ID() == to.ID() && column.UnitOf(from) == column.UnitOf(to) {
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
	factor := int64(column.UnitOf(from).Multiplier() / column.UnitOf(to).Multiplier())
	for i, n := range numbers {
		numbers[i] *= factor
		if numbers[i]/factor != n {
			return nil, fmt.Errorf("a value is beyond the range of %s, which another part needs: read the files apart",
				to)
		}
	}
	return arrow.GetBytes(numbers), nil
}

func numbersAs[To int64 | float64, From int8 | int16 | int32 | uint8 | uint16 | uint32 | float32](data []byte) []To {
	return value.MapList(arrow.GetData[From](data), func(n From) To { return To(n) })
}
