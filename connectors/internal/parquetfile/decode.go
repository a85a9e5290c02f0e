package parquetfile

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bitpacked"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// values are those of a leaf that are not null, end to end. A boolean takes a byte.
type values struct {
	data    []byte
	offsets []uint32 // for byte arrays: one more than there are values
}

func (v values) at(i, width int) []byte {
	if width > 0 {
		return v.data[i*width : (i+1)*width]
	}
	return v.data[v.offsets[i]:v.offsets[i+1]]
}

func (v values) longest() int {
	var longest uint32
	for i := 1; i < len(v.offsets); i++ {
		longest = max(longest, v.offsets[i]-v.offsets[i-1])
	}
	return int(longest)
}

var errShortPage = damaged("a page holds fewer values than it counts")

var valueEncodings = map[format.Encoding]encoding.Encoding{
	format.Plain:             &plain.Encoding{},
	format.RLE:               &rle.Encoding{},
	format.DeltaBinaryPacked: &delta.BinaryPackedEncoding{},
	format.ByteStreamSplit:   &bytestreamsplit.Encoding{},
}

// decodeValues gives n values. It may overwrite data, and the result may share its memory.
// It calls reserve before it takes any other.
func decodeValues(
	l *leaf, code format.Encoding, data []byte, n int, offsets []uint32, reserve func(int64) error,
) (v values, err error) {
	if err := reserve(decodedSize(l, code, len(data), n)); err != nil {
		return v, err
	}
	e := valueEncodings[code]
	data = slices.Clip(data) // the decoders read up to the capacity
	switch {
	case n == 0:
		return values{offsets: append(offsets[:0], 0)}, nil
	case code == format.DeltaLengthByteArray && l.physical == format.ByteArray:
		return decodeLengths(data, n)
	case code == format.DeltaByteArray && (l.physical == format.ByteArray || l.physical == format.FixedLenByteArray):
		return decodePrefixed(data, n, l.width, reserve)
	case e == nil:
		return v, fmt.Errorf("it has the encoding %d, which cannot be read: write the file again with plain encoding",
			code)
	case code == format.DeltaBinaryPacked:
		if data, _, err = cutDeltas(data, n); err != nil {
			return v, err
		}
	}
	switch {
	case l.physical == format.Boolean:
		v.data, err = decodeBooleans(code, data, n)
	case l.physical == format.ByteArray && code == format.Plain:
		return decodeByteArrays(data, n, offsets)
	case l.physical == format.ByteArray:
		v.data, v.offsets, err = e.DecodeByteArray(data, data, offsets)
	case code == format.Plain:
		v.data = data
	case l.physical == format.Int32:
		v.data, err = asBytes(e.DecodeInt32(nil, data))
	case l.physical == format.Int64:
		v.data, err = asBytes(e.DecodeInt64(nil, data))
	case l.physical == format.Float:
		v.data, err = asBytes(e.DecodeFloat(nil, data))
	case l.physical == format.Double:
		v.data, err = asBytes(e.DecodeDouble(nil, data))
	default:
		v.data, err = e.DecodeFixedLenByteArray(nil, data, l.width)
	}
	switch {
	case err != nil:
		return v, damaged("%v", err)
	case len(v.data) < n*l.width, l.width == 0 && len(v.offsets) <= n:
		return v, errShortPage
	}
	return v, nil
}

// decodedSize bounds what decoding takes beside the page, but for shared prefixes.
func decodedSize(l *leaf, code format.Encoding, pageSize, n int) int64 {
	switch {
	case l.physical == format.Boolean:
		return int64(n)
	case code == format.Plain && l.width > 0:
		return 0
	case code == format.Plain:
		return 4 * int64(n)
	case code == format.DeltaBinaryPacked:
		return int64(n) * int64(l.width)
	case code == format.ByteStreamSplit:
		return int64(pageSize)
	}
	return int64(pageSize) + 16*int64(n)
}

// decodeByteArrays moves n values over their lengths. The library's decoder would go on to the end of the page.
func decodeByteArrays(data []byte, n int, offsets []uint32) (values, error) {
	if n > len(data)/4 {
		return values{}, errShortPage
	}
	offsets = slices.Grow(offsets[:0], n+1)[:n+1]
	offsets[0] = 0
	rest := data
	end := 0
	for i := range n {
		one, after, err := cutSized(rest)
		if err != nil {
			return values{}, err
		}
		end += copy(data[end:], one)
		offsets[i+1] = uint32(end)
		rest = after
	}
	return values{data[:end], offsets}, nil
}

func asBytes[T int32 | int64 | float32 | float64](numbers []T, err error) ([]byte, error) {
	return arrow.GetBytes(numbers), err
}

func decodeBooleans(code format.Encoding, data []byte, n int) ([]byte, error) {
	if code == format.RLE {
		flags, _, err := cutSized(data)
		if err != nil {
			return nil, err
		}
		return decodeLevels(nil, code, flags, 1, n)
	}
	if code != format.Plain || len(data)*8 < n {
		return nil, errShortPage
	}
	out := make([]byte, n)
	for i := range out {
		out[i] = data[i/8] >> (i % 8) & 1
	}
	return out, nil
}

// cutSized splits off a section that starts with its length.
func cutSized(data []byte) (section, rest []byte, err error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

func decodeLevels(buffer []uint8, code format.Encoding, data []byte, highest uint8, n int) (out []uint8, err error) {
	width := bits.Len8(highest)
	if code == format.BitPacked {
		out, err = (&bitpacked.Encoding{BitWidth: width}).DecodeLevels(buffer, data)
	} else if data, err = runsOf(data, width, n); err == nil {
		out, err = (&rle.Encoding{BitWidth: width}).DecodeLevels(buffer, data)
	}
	if err != nil || len(out) < n {
		return nil, errShortPage
	}
	out = out[:n]
	if n > 0 && slices.Max(out) > highest {
		return nil, damaged("a page nests deeper than its column")
	}
	return out, nil
}

func decodeIndices(buffer []int32, data []byte, n int) ([]int32, error) {
	if n == 0 {
		return buffer[:0], nil
	}
	all, err := indexRuns(data, n)
	if err == nil {
		buffer, err = (&rle.Encoding{BitWidth: all.width}).DecodeInt32(slices.Grow(buffer[:0], n), all.data)
	}
	if err != nil {
		return nil, errShortPage
	}
	return buffer[:n], nil
}

func indexRuns(data []byte, n int) (*runs, error) {
	if len(data) == 0 || data[0] > 32 {
		return nil, errShortPage
	}
	checked, err := runsOf(data[1:], int(data[0]), n)
	return &runs{data: checked, width: int(data[0])}, err
}

// runsOf gives the runs that hold the first n values of run-length encoded data.
// The decoder trusts their counts, and a damaged one can ask for gigabytes.
func runsOf(data []byte, width, n int) ([]byte, error) {
	const padding = 1 << 16 // writers fill up their last run
	end := 0
	for n > 0 {
		header, size := binary.Uvarint(data[min(end, len(data)):])
		if size <= 0 || header>>1 > uint64(n+padding) {
			return nil, errShortPage
		}
		count, length, needed := int(header>>1), (width+7)/8, (width+7)/8
		if header&1 == 1 {
			count, length, needed = count*8, count*width, (min(count*8, n)*width+7)/8
		}
		if count == 0 || count > n+8*padding || end+size+needed > len(data) {
			return nil, errShortPage
		}
		end += size + length
		n -= count
	}
	if end > len(data) { // and some leave that filling out
		return append(slices.Clip(data), make([]byte, end-len(data))...), nil
	}
	return data[:end], nil
}
