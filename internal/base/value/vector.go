package value

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
)

// Vector is a value of Neo4j's type VECTOR. Users see it as a list: it has this form only on its way from one graph
// to another, and in a companion.
type Vector struct {
	// Type is that of the items: int8, int16, int32, int64, float32 or float64.
	Type string
	// Data has the items in big-endian bytes, as Bolt does.
	Data string
}

// ItemBytes gives the size of an item of a vector's type, or 0 for any other name.
func ItemBytes(itemType string) int {
	switch itemType {
	case "int8":
		return 1
	case "int16":
		return 2
	case "int32", "float32":
		return 4
	case "int64", "float64":
		return 8
	}
	return 0
}

// VectorOf is the reverse of Items. It is false unless the type holds every item exactly.
func VectorOf(itemType string, items []any) (Vector, bool) {
	size := ItemBytes(itemType)
	data := make([]byte, 0, size*len(items))
	for _, item := range items {
		n, _ := item.(int64)
		if f, ok := item.(float64); ok && size == 4 {
			n = int64(math.Float32bits(float32(f)))
		} else if ok {
			n = int64(math.Float64bits(f))
		}
		var digits [8]byte
		binary.BigEndian.PutUint64(digits[:], uint64(n))
		data = append(data, digits[8-size:]...)
	}
	v := Vector{itemType, string(data)}
	return v, size > 0 && Same(v.Items(), items)
}

// Items gives the vector as a list.
func (v Vector) Items() []any {
	size := ItemBytes(v.Type)
	items := make([]any, len(v.Data)/size)
	for i := range items {
		var digits [8]byte
		copy(digits[:], v.Data[i*size:(i+1)*size])
		bits := binary.BigEndian.Uint64(digits[:])
		switch v.Type {
		case "float32":
			items[i] = float64(math.Float32frombits(uint32(bits >> 32)))
		case "float64":
			items[i] = math.Float64frombits(bits)
		default:
			items[i] = int64(bits) >> (64 - 8*size)
		}
	}
	return items
}

// String gives the Cypher expression that makes the vector.
func (v Vector) String() string {
	items := v.Items()
	return fmt.Sprintf("vector(%s, %d, %s)", Text(items), len(items), strings.ToUpper(v.Type))
}

// Listed gives the items of a Vector, and any other value as it is.
func Listed(v any) any {
	if vector, ok := v.(Vector); ok {
		return vector.Items()
	}
	return v
}
