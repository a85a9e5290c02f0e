package parquetfile

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/delta"
)

// cutDeltas splits off n delta-encoded numbers. The decoder would allocate for whatever count their header has.
func cutDeltas(data []byte, n int) (numbers, rest []byte, err error) {
	rest = data
	next := func() uint64 {
		v, size := binary.Uvarint(rest)
		if size <= 0 {
			err = errShortPage
		}
		rest = rest[max(size, 0):]
		return v
	}
	blockSize := next()
	miniBlocks := next()
	count := next()
	next() // the first number
	if err != nil || count != uint64(n) || miniBlocks == 0 || miniBlocks > blockSize || blockSize > math.MaxInt32 {
		return nil, nil, errShortPage
	}
	size := int(blockSize / miniBlocks)
	for left := n - 1; left > 0; { // the first is in the header
		next()
		if err != nil || int(miniBlocks) > len(rest) {
			return nil, nil, errShortPage
		}
		widths := rest[:miniBlocks]
		for rest = rest[miniBlocks:]; left > 0 && len(widths) > 0; left, widths = left-size, widths[1:] {
			rest = rest[min(size*int(widths[0])/8, len(rest)):]
		}
	}
	return data[:len(data)-len(rest)], rest, nil
}

// decodeLengths reads byte arrays that follow their lengths.
func decodeLengths(data []byte, n int) (v values, err error) {
	if _, _, err := cutDeltas(data, n); err != nil {
		return v, err
	}
	v.data, v.offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(nil, data, nil)
	if err != nil || !slices.IsSorted(v.offsets) { // their sum can wrap around
		return v, errShortPage
	}
	return v, nil
}

// decodePrefixed reads byte arrays that each start with some of the one before.
// The library's own decoder allocates for the second count, that of the suffixes, unchecked.
func decodePrefixed(data []byte, n, width int, reserve func(int64) error) (v values, err error) {
	numbers, rest, err := cutDeltas(data, n)
	if err != nil {
		return v, err
	}
	prefixes, err := new(delta.BinaryPackedEncoding).DecodeInt32(nil, numbers)
	if err != nil {
		return v, errShortPage
	}
	suffixes, err := decodeLengths(rest, n)
	if err != nil {
		return v, err
	}
	size := int64(len(suffixes.data))
	for _, prefix := range prefixes {
		size += int64(max(prefix, 0))
	}
	if err := reserve(size); err != nil {
		return v, err
	}
	v.data = make([]byte, 0, size)
	v.offsets = make([]uint32, 1, n+1)
	var last []byte
	for i, prefix := range prefixes {
		if prefix < 0 || int(prefix) > len(last) {
			return v, damaged("a value shares more than the one before it has")
		}
		v.data = append(append(v.data, last[:prefix]...), suffixes.at(i, 0)...)
		last = v.data[v.offsets[i]:]
		if width > 0 && len(last) != width {
			return v, damaged("a value has %d bytes instead of %d", len(last), width)
		}
		v.offsets = append(v.offsets, uint32(len(v.data)))
	}
	if width > 0 {
		v.offsets = nil
	}
	return v, nil
}
