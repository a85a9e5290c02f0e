// Package packstream reads and writes PackStream, the encoding of Bolt's messages.
package packstream

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/cypherframe/cypherframe/schema"
)

// The markers. A tiny one has a size in its low bits. Each sized one is followed by those of 16 and 32 bits.
const (
	tinyString = 0x80
	tinyList   = 0x90
	tinyMap    = 0xa0
	tinyStruct = 0xb0
	null       = 0xc0
	float      = 0xc1
	no         = 0xc2
	yes        = 0xc3
	int8Marker = 0xc8
	bytes8     = 0xcc
	string8    = 0xd0
	list8      = 0xd4
	map8       = 0xd8
)

// floatBytes is the size of a float with its marker.
const floatBytes = 9

// The errors of a Reader, beside Unreadable.
var (
	ErrShort     = errors.New("the server's message ends inside a value")
	ErrMalformed = errors.New("the server's message is malformed")
)

// Reader takes values off the front of some bytes. After its first failure it gives only zero values, so a caller may
// test Err once, at the end. A copy is a Reader of its own.
type Reader struct {
	data []byte
	at   int
	err  error
}

// NewReader reads data in place.
func NewReader(data []byte) Reader { return Reader{data: data} }

// Err gives the first failure.
func (r *Reader) Err() error { return r.err }

// Fail ends the reading, unless it has failed already.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.at = len(r.data)
}

// Rest gives the bytes that are still to be read.
func (r *Reader) Rest() []byte { return r.data[r.at:] }

// Since gives the bytes that were read after Rest gave rest.
func (r *Reader) Since(rest []byte) []byte { return rest[:len(rest)-len(r.Rest())] }

func (r *Reader) take(n int) []byte {
	if n > len(r.data)-r.at {
		r.Fail(ErrShort)
		return nil
	}
	r.at += n
	return r.data[r.at-n : r.at : r.at]
}

func (r *Reader) marker() byte {
	if r.at == len(r.data) {
		r.Fail(ErrShort)
		return null
	}
	r.at++
	return r.data[r.at-1]
}

func (r *Reader) unexpected(marker byte, wanted string) {
	r.Fail(fmt.Errorf("%w: it has the marker %#x in the place of %s", ErrMalformed, marker, wanted))
}

// kinds gives the kind that each marker starts. A structure's is in its tag.
var kinds = func() (kinds [256]schema.Kind) {
	fill := func(kind schema.Kind, first, count int) {
		for marker := first; marker < first+count; marker++ {
			kinds[marker] = kind
		}
	}
	fill(invalid, 0, 256)
	fill(schema.KindNull, null, 1)
	fill(schema.KindBoolean, no, 2)
	fill(schema.KindFloat, float, 1)
	fill(schema.KindInteger, 0, 128)
	fill(schema.KindInteger, 0xf0, 16)
	fill(schema.KindInteger, int8Marker, 4)
	fill(schema.KindBytes, bytes8, 3)
	fill(schema.KindString, tinyString, 16)
	fill(schema.KindString, string8, 3)
	fill(schema.KindList, tinyList, 16)
	fill(schema.KindList, list8, 3)
	fill(schema.KindMap, tinyMap, 16)
	fill(schema.KindMap, map8, 3)
	fill(structure, tinyStruct, 16)
	return kinds
}()

const (
	structure schema.Kind = math.MaxUint8 - iota
	invalid
)

// Kind tells what the next value is. A node, a relationship and a path count as maps, but must be read with Struct.
// A value that has no kind makes the Reader fail, and counts as null.
func (r *Reader) Kind() schema.Kind {
	if r.at < len(r.data) {
		if kind := kinds[r.data[r.at]]; kind < invalid {
			return kind
		}
	}
	return r.structKind()
}

// Null takes the next value if it is null.
func (r *Reader) Null() bool {
	if r.at < len(r.data) && r.data[r.at] == null {
		r.at++
		return true
	}
	return false
}

// Bool takes a boolean.
func (r *Reader) Bool() bool {
	marker := r.marker()
	if marker != yes && marker != no {
		r.unexpected(marker, "a boolean")
	}
	return marker == yes
}

// Int takes an integer.
func (r *Reader) Int() int64 {
	marker := r.marker()
	if int8(marker) >= -16 {
		return int64(int8(marker))
	}
	if kinds[marker] != schema.KindInteger {
		r.unexpected(marker, "an integer")
		return 0
	}
	return Signed(r.take(1 << (marker - int8Marker)))
}

// Signed reads a big-endian integer of any width.
func Signed(digits []byte) (n int64) {
	for _, digit := range digits {
		n = n<<8 | int64(digit)
	}
	unused := 64 - 8*len(digits)
	return n << unused >> unused
}

// Float takes a float.
func (r *Reader) Float() float64 {
	rest := r.Rest()
	if len(rest) >= floatBytes && rest[0] == float {
		r.at += floatBytes
		return math.Float64frombits(binary.BigEndian.Uint64(rest[1:]))
	}
	if marker := r.marker(); marker != float {
		r.unexpected(marker, "a float")
	}
	r.Fail(ErrShort)
	return 0
}

// SkipFloats takes as many floats as come next, up to the most, and counts them. Embeddings are long runs of them.
func (r *Reader) SkipFloats(most int) (count int) {
	at := r.at
	for count < most && at+floatBytes <= len(r.data) && r.data[at] == float {
		at += floatBytes
		count++
	}
	r.at = at
	return count
}

// AppendFloats is SkipFloats, but adds them to a slice.
func (r *Reader) AppendFloats(floats []float64, most int) []float64 {
	rest := r.Rest()
	for i := range r.SkipFloats(most) {
		floats = append(floats, math.Float64frombits(binary.BigEndian.Uint64(rest[i*floatBytes+1:])))
	}
	return floats
}

// size reads the size that a marker has or announces. Every item takes a byte at least, so a size that the rest of
// the message cannot hold fails here, before anyone has taken memory for it.
func (r *Reader) size(marker byte) int {
	size := uint64(marker & 0x0f)
	if marker >= bytes8 {
		size = 0
		for _, digit := range r.take(1 << (marker & 3)) {
			size = size<<8 | uint64(digit)
		}
	}
	if size > uint64(len(r.data)-r.at) {
		r.Fail(ErrShort)
		return 0
	}
	return int(size)
}

// Bytes takes a string or a byte array, and gives a part of the Reader's own bytes.
func (r *Reader) Bytes() []byte {
	marker := r.marker()
	if kind := kinds[marker]; kind != schema.KindString && kind != schema.KindBytes {
		r.unexpected(marker, "a string")
		return nil
	}
	return r.take(r.size(marker))
}

// List takes the start of a list, and gives the number of items that follow.
func (r *Reader) List() int { return r.header(schema.KindList, "a list") }

// Map takes the start of a map, and gives the number of pairs of a string and a value that follow.
func (r *Reader) Map() int { return r.header(schema.KindMap, "a map") }

// Struct takes the start of a structure, and gives its tag and the number of fields that follow.
func (r *Reader) Struct() (tag byte, fields int) {
	fields = r.header(structure, "a structure")
	return r.marker(), fields
}

// Tag gives the tag of the structure that comes next, or 0.
func (r *Reader) Tag() byte {
	if rest := r.Rest(); len(rest) > 1 && kinds[rest[0]] == structure {
		return rest[1]
	}
	return 0
}

func (r *Reader) header(kind schema.Kind, name string) int {
	marker := r.marker()
	if kinds[marker] != kind {
		r.unexpected(marker, name)
		return 0
	}
	return r.size(marker)
}

// Skip takes a value of any kind and depth, and gives its bytes.
func (r *Reader) Skip() []byte {
	start := r.Rest()
	for left := 1; left > 0 && r.err == nil; left-- {
		switch marker := r.marker(); kinds[marker] {
		case schema.KindInteger:
			if int8(marker) < -16 {
				r.take(1 << (marker - int8Marker))
			}
		case schema.KindFloat:
			r.take(floatBytes - 1)
			left -= r.SkipFloats(left - 1)
		case schema.KindString, schema.KindBytes:
			r.take(r.size(marker))
		case schema.KindList:
			left += r.size(marker)
		case schema.KindMap:
			left += 2 * r.size(marker)
		case structure:
			left += r.size(marker)
			r.marker()
		case invalid:
			r.unexpected(marker, "a value")
		}
	}
	return r.Since(start)
}
