package parquetfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	unbrotli "github.com/andybalholm/brotli"
	ungzip "github.com/klauspost/compress/gzip"
	unzstd "github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/brotli"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/compress/uncompressed"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var codecs = map[format.CompressionCodec]compress.Codec{
	format.Uncompressed: &uncompressed.Codec{},
	format.Snappy:       &snappy.Codec{},
	format.Gzip:         &gzip.Codec{Level: gzip.BestSpeed},
	format.Brotli:       &brotli.Codec{},
	format.Zstd:         &zstd.Codec{Level: zstd.SpeedFastest},
}

var compressions = map[string]format.CompressionCodec{
	"": format.Zstd, "zstd": format.Zstd, "snappy": format.Snappy, "gzip": format.Gzip, "none": format.Uncompressed,
}

// decompress gives exactly size bytes, in buffer if they fit.
func decompress(codec format.CompressionCodec, buffer, data []byte, size int) (out []byte, err error) {
	if size < 0 {
		return nil, damaged("a page has a negative size")
	}
	// Snappy allocates what its own header says.
	if claimed, _ := binary.Uvarint(data); codec == format.Snappy && size > 0 && claimed != uint64(size) {
		return nil, damaged("a page has %d bytes instead of %d", claimed, size)
	}
	// The decoders want a little room to spare. All but snappy's are used directly, since
	// parquet-go lets them grow the buffer without end.
	out = slices.Grow(buffer[:0], size+16)[:size]
	switch {
	case size == 0:
	case codec == format.Lz4 && hadoopLZ4(out, data):
	case codec == format.Lz4 || codec == format.Lz4Raw:
		var n int
		n, err = lz4.UncompressBlock(data, out)
		out = out[:max(n, 0)]
	case codec == format.Zstd:
		out, err = zstdDecoder().DecodeAll(data, out[:0])
	case codec == format.Brotli:
		out, err = inflate(unbrotli.NewReader(bytes.NewReader(data)), out)
	case codec == format.Gzip:
		var reader *ungzip.Reader
		reader, err = ungzip.NewReader(bytes.NewReader(data))
		if err == nil {
			out, err = inflate(reader, out)
		}
	default:
		out, err = codecs[codec].Decode(out, data)
	}
	switch {
	case err != nil:
		return nil, damaged("a page is not valid %s (%v)", codec, err)
	case len(out) != size:
		return nil, damaged("a page has %d bytes instead of %d", len(out), size)
	}
	return out, nil
}

var zstdDecoder = sync.OnceValue(func() *unzstd.Decoder {
	// The options are valid.
	decoder, _ := unzstd.NewReader(nil, unzstd.WithDecodeAllCapLimit(true), unzstd.WithDecoderConcurrency(0))
	return decoder
})

// inflate fills out, and reads no further than to see that the data ends there.
func inflate(reader io.Reader, out []byte) ([]byte, error) {
	if _, err := io.ReadFull(reader, out); err != nil {
		return nil, err
	} else if _, err := io.CopyN(io.Discard, reader, 1); !errors.Is(err, io.EOF) {
		return nil, cmp.Or(err, errors.New("it holds more than its header says"))
	}
	return out, nil
}

// hadoopLZ4 fills out if data is in Hadoop's framing. Under the deprecated LZ4 codec, some writers
// used that and some did not.
func hadoopLZ4(out, data []byte) bool {
	for len(data) >= 8 {
		size := int64(binary.BigEndian.Uint32(data))
		packed := int64(binary.BigEndian.Uint32(data[4:]))
		data = data[8:]
		if size > int64(len(out)) || packed > int64(len(data)) {
			return false
		}
		if n, err := lz4.UncompressBlock(data[:packed], out[:size]); err != nil || int64(n) != size {
			return false
		}
		out, data = out[size:], data[packed:]
	}
	return len(out) == 0 && len(data) == 0
}
