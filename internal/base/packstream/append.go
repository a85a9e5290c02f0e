package packstream

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Append adds a value of package value, or whatever value.FromGo makes one of. Anything else is added as a value that
// no Reader and no server takes.
func Append(b []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, null)
	case bool:
		if v {
			return append(b, yes)
		}
		return append(b, no)
	case int64:
		return appendInts(b, v)
	case float64:
		return appendFloats(b, v)
	case string:
		return AppendString(b, v)
	case []byte:
		return append(appendSize(b, bytes8, len(v)), v...)
	case []int64:
		return appendInts(AppendList(b, len(v)), v...)
	case [][]int64:
		return appendItems(b, v)
	case []any:
		return appendItems(b, v)
	case map[string]any:
		b = AppendMap(b, len(v))
		for key, item := range v {
			b = Append(AppendString(b, key), item)
		}
		return b
	}
	return appendOther(b, v)
}

func appendOther(b []byte, v any) []byte {
	switch v := v.(type) {
	case schema.Date:
		return appendInts(AppendStruct(b, date, 1), int64(v))
	case schema.LocalTime:
		return appendInts(AppendStruct(b, localTime, 1), int64(v))
	case schema.Time:
		return appendInts(AppendStruct(b, zonedTime, 2), int64(v.Clock), int64(v.Offset))
	case schema.LocalDateTime:
		return appendInts(AppendStruct(b, localDateTime, 2), v.Seconds, int64(v.Nanos))
	case time.Time:
		if value.HasZoneName(v) {
			b = appendInts(AppendStruct(b, zonedInstant, 3), v.Unix(), int64(v.Nanosecond()))
			return AppendString(b, value.Zone(v))
		}
		_, offset := v.Zone()
		return appendInts(AppendStruct(b, offsetInstant, 3), v.Unix(), int64(v.Nanosecond()), int64(offset))
	case schema.Duration:
		return appendInts(AppendStruct(b, duration, 4), v.Months, v.Days, v.Seconds, int64(v.Nanos))
	case schema.Point:
		if v.HasZ() {
			return appendFloats(appendInts(AppendStruct(b, point3D, 4), int64(v.SRID)), v.X, v.Y, v.Z)
		}
		return appendFloats(appendInts(AppendStruct(b, point2D, 3), int64(v.SRID)), v.X, v.Y)
	case value.Vector:
		b = AppendStruct(b, vector, 2)
		for marker, itemType := range vectorTypes {
			if itemType == v.Type {
				b = Append(b, []byte{marker})
			}
		}
		return Append(b, []byte(v.Data))
	case value.Invalid:
		return AppendString(AppendStruct(b, unsupported, 1), v.Reason)
	}
	converted, err := value.FromGo(v)
	if err != nil {
		converted = value.Invalid{Reason: err.Error()}
	}
	return Append(b, converted)
}

func appendItems[T any](b []byte, items []T) []byte {
	b = AppendList(b, len(items))
	for _, item := range items {
		b = Append(b, item)
	}
	return b
}

func appendInts(b []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		switch {
		case n >= -16 && n <= math.MaxInt8:
			b = append(b, byte(n))
		case n == int64(int32(n)):
			b = binary.BigEndian.AppendUint32(append(b, int8Marker+2), uint32(n))
		default:
			b = binary.BigEndian.AppendUint64(append(b, int8Marker+3), uint64(n))
		}
	}
	return b
}

func appendFloats(b []byte, numbers ...float64) []byte {
	for _, f := range numbers {
		b = binary.BigEndian.AppendUint64(append(b, float), math.Float64bits(f))
	}
	return b
}

// AppendString adds a string.
func AppendString(b []byte, text string) []byte {
	return append(appendHeader(b, tinyString, string8, len(text)), text...)
}

// AppendList starts a list.
func AppendList(b []byte, items int) []byte { return appendHeader(b, tinyList, list8, items) }

// AppendMap starts a map.
func AppendMap(b []byte, entries int) []byte { return appendHeader(b, tinyMap, map8, entries) }

// AppendStruct starts a structure.
func AppendStruct(b []byte, tag byte, fields int) []byte {
	return append(b, tinyStruct+byte(fields), tag)
}

func appendHeader(b []byte, tiny, sized byte, size int) []byte {
	if size < 16 {
		return append(b, tiny+byte(size))
	}
	return appendSize(b, sized, size)
}

func appendSize(b []byte, marker byte, size int) []byte {
	if size <= math.MaxUint8 {
		return append(b, marker, byte(size))
	}
	return binary.BigEndian.AppendUint32(append(b, marker+2), uint32(size))
}
