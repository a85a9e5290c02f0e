package parquetfile

import (
	"bytes"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/parquet-go/format"
)

// longestBound keeps large values out of the footer.
const longestBound = 128

// statistics let other readers skip row groups. Bounds are optional, so where
// they would be long, or could mislead, as beside a NaN, there are none.
type statistics struct {
	nulls     int64
	low, high []byte // nil before the first value
	unbounded bool
}

// add takes in values in plain encoding.
func (s *statistics) add(l *plannedLeaf, plain []byte) {
	unsigned := arrow.IsUnsignedInteger(l.stored.ID())
	switch {
	case len(plain) == 0 || s.unbounded:
	case l.physical == format.Int32 && unsigned:
		addNumbers[uint32](s, plain)
	case l.physical == format.Int32:
		addNumbers[int32](s, plain)
	case l.physical == format.Int64 && unsigned:
		addNumbers[uint64](s, plain)
	case l.physical == format.Int64:
		addNumbers[int64](s, plain)
	case l.physical == format.Float:
		addNumbers[float32](s, plain)
	case l.physical == format.Double:
		addNumbers[float64](s, plain)
	case l.physical == format.ByteArray:
		s.addByteArrays(plain)
	}
}

func addNumbers[N int32 | int64 | uint32 | uint64 | float32 | float64](s *statistics, plain []byte) {
	numbers := arrow.GetData[N](plain)
	low := slices.Min(numbers)
	high := slices.Max(numbers) // NaN if any is
	if s.low != nil {
		low = min(low, arrow.GetData[N](s.low)[0])
		high = max(high, arrow.GetData[N](s.high)[0])
	}
	// The format wants a bound of zero to cover both its signs.
	if low == 0 {
		low = N(math.Copysign(0, -1))
	}
	if high == 0 {
		high = 0
	}
	s.low = arrow.GetBytes([]N{low})
	s.high = arrow.GetBytes([]N{high})
	s.unbounded = math.IsNaN(float64(low))
}

func (s *statistics) addByteArrays(plain []byte) {
	low, high := s.low, s.high
	for len(plain) > 0 {
		var value []byte
		value, plain = cutValue(plain)
		switch {
		case low == nil:
			low, high = value, value
		case bytes.Compare(value, high) > 0:
			high = value
		case bytes.Compare(value, low) < 0:
			low = value
		}
	}
	s.unbounded = max(len(low), len(high)) > longestBound
	if !s.unbounded {
		s.low = bytes.Clone(low)
		s.high = bytes.Clone(high)
	}
}

func (s *statistics) result() format.Statistics {
	if s.unbounded {
		return format.Statistics{NullCount: s.nulls}
	}
	return format.Statistics{NullCount: s.nulls, MinValue: s.low, MaxValue: s.high}
}
