package value

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/cypherframe/cypherframe/schema"
)

// The binary form is for temporary files and for the refs in the ledger. To change it needs a new
// version of the ledger.

// endOfText never occurs in UTF-8.
const endOfText = 0xff

// Append adds the binary form of a value that has passed Check. Integers sort
// by their bytes, and strings nearly so, which keeps neighbours in an index together.
func Append(b []byte, v any) []byte {
	b = append(b, byte(KindOf(v)))
	switch v := v.(type) {
	case bool:
		if v {
			return append(b, 1)
		}
		return append(b, 0)
	case int64:
		return appendInts(b, v)
	case float64:
		return appendFloats(b, v)
	case string:
		return appendText(b, v)
	case []byte:
		return append(binary.AppendUvarint(b, uint64(len(v))), v...)
	case schema.Date:
		return appendInts(b, int64(v))
	case schema.LocalTime:
		return appendInts(b, int64(v))
	case schema.Time:
		return appendInts(b, int64(v.Clock), int64(v.Offset))
	case schema.LocalDateTime:
		return appendInts(b, v.Seconds, int64(v.Nanos))
	case time.Time:
		return appendText(appendInts(b, v.Unix(), int64(v.Nanosecond())), Zone(v))
	case schema.Duration:
		return appendInts(b, v.Months, v.Days, v.Seconds, int64(v.Nanos))
	case schema.Point:
		return appendFloats(b, float64(v.SRID), v.X, v.Y, v.Z)
	case Vector:
		return append(binary.AppendUvarint(appendText(b, v.Type), uint64(len(v.Data))), v.Data...)
	case []any:
		b = binary.AppendUvarint(b, uint64(len(v)))
		for _, item := range v {
			b = Append(b, item)
		}
	case map[string]any:
		b = binary.AppendUvarint(b, uint64(len(v)))
		for key, item := range v {
			b = Append(appendText(b, key), item)
		}
	}
	return b
}

// Range gives the least and the greatest of some keys of one value each, if all
// are integers or all are strings. Bounds beyond ASCII are not given, because
// servers differ in where they sort such characters.
func Range(keys [][]byte) (low, high any, ok bool) {
	kind := schema.Kind(keys[0][0])
	if kind != schema.KindInteger && kind != schema.KindString ||
		slices.ContainsFunc(keys, func(k []byte) bool { return k[0] != keys[0][0] }) {
		return nil, nil, false
	}
	order := bytes.Compare
	if kind == schema.KindString {
		order = func(a, b []byte) int { return bytes.Compare(a[:len(a)-1], b[:len(b)-1]) }
	}
	bounds := Reader(slices.Concat(slices.MinFunc(keys, order), slices.MaxFunc(keys, order)))
	low = bounds.Next()
	high = bounds.Next()
	return low, high, !strings.ContainsFunc(Text(low)+Text(high), func(r rune) bool { return r > unicode.MaxASCII })
}

func appendInts(b []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		b = binary.BigEndian.AppendUint64(b, uint64(n)^1<<63)
	}
	return b
}

func appendFloats(b []byte, numbers ...float64) []byte {
	for _, f := range numbers {
		b = binary.BigEndian.AppendUint64(b, math.Float64bits(f))
	}
	return b
}

func appendText(b []byte, text string) []byte { return append(append(b, text...), endOfText) }

// Reader takes values off the front of what Append made.
type Reader []byte

// Next takes one value.
func (r *Reader) Next() any {
	switch schema.Kind(r.take(1)[0]) {
	case schema.KindBoolean:
		return r.take(1)[0] == 1
	case schema.KindInteger:
		return r.int()
	case schema.KindFloat:
		return r.float()
	case schema.KindString:
		return string(r.text())
	case schema.KindBytes:
		return r.take(r.Count())
	case schema.KindDate:
		return schema.Date(r.int())
	case schema.KindLocalTime:
		return schema.LocalTime(r.int())
	case schema.KindTime:
		return schema.Time{Clock: schema.LocalTime(r.int()), Offset: int(r.int())}
	case schema.KindLocalDateTime:
		return schema.LocalDateTime{Seconds: r.int(), Nanos: int(r.int())}
	case schema.KindDateTime:
		t := time.Unix(r.int(), r.int())
		location, _ := Location(string(r.text())) // Zone named it
		return t.In(location)
	case schema.KindDuration:
		return schema.Duration{Months: r.int(), Days: r.int(), Seconds: r.int(), Nanos: int(r.int())}
	case schema.KindPoint:
		return schema.Point{SRID: int(r.float()), X: r.float(), Y: r.float(), Z: r.float()}
	case schema.KindVector:
		return Vector{Type: string(r.text()), Data: string(r.take(r.Count()))}
	case schema.KindList:
		list := make([]any, r.Count())
		for i := range list {
			list[i] = r.Next()
		}
		return list
	case schema.KindMap:
		entries := map[string]any{}
		for range r.Count() {
			key := string(r.text())
			entries[key] = r.Next()
		}
		return entries
	}
	return nil
}

// Skip takes n values, and gives their bytes.
func (r *Reader) Skip(n int) []byte {
	all := *r
	for range n {
		switch schema.Kind((*r)[0]) {
		case schema.KindInteger, schema.KindFloat:
			r.take(9)
		case schema.KindString:
			r.text()
		default:
			r.Next()
		}
	}
	size := len(all) - len(*r)
	return all[:size:size]
}

// Count takes a number that binary.AppendUvarint added.
func (r *Reader) Count() int {
	n, size := binary.Uvarint(*r)
	r.take(size)
	return int(n)
}

func (r *Reader) take(n int) (front []byte) {
	front, *r = (*r)[:n:n], (*r)[n:]
	return front
}

func (r *Reader) int() int64     { return int64(binary.BigEndian.Uint64(r.take(8)) ^ 1<<63) }
func (r *Reader) float() float64 { return math.Float64frombits(binary.BigEndian.Uint64(r.take(8))) }

func (r *Reader) text() []byte {
	n := bytes.IndexByte(*r, endOfText)
	return r.take(n + 1)[:n]
}
