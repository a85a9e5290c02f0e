package parquetfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/bits"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/cypherframe/cypherframe/internal/base/limit"
)

// Pages are small, since writers and readers hold one for every column.
const pageBytes, pageEntries = 256 << 10, 1 << 15

// chunkWriter gathers the pages of one leaf in one row group. They are of
// version 1, with plain or dictionary encoding, which every reader knows.
type chunkWriter struct {
	leaf  *plannedLeaf
	codec compress.Codec
	err   error

	// The page in the making. A boolean takes a byte.
	def, rep []uint8
	plain    []byte

	pages          [][]byte
	dictionary     dictionary
	statistics     statistics
	entries        int64
	plainBytes     int // of the finished pages, had they no dictionary
	packed, raw    int64
	dictionaryPage int64 // its size
	// need is the most that a reader counts for one of its pages, with the rows that it takes from that.
	need int64
}

// size tells what the chunk takes before compression, here or in a reader.
func (c *chunkWriter) size() int {
	return c.plainBytes + len(c.plain) + len(c.def) + len(c.rep) + c.dictionary.size()
}

// addLevels adds n entries without a value.
func (c *chunkWriter) addLevels(n int, def, first, rep uint8) {
	c.endPageIfFull(first)
	c.appendLevels(n, def, first, rep)
}

func (c *chunkWriter) appendLevels(n int, def, first, rep uint8) {
	c.def = appendRun(c.def, def, n)
	if c.leaf.rep > 0 {
		c.rep = appendRun(append(c.rep, first), rep, n-1)
	}
}

func appendRun(levels []uint8, level uint8, n int) []uint8 {
	if n < 16 {
		for range n {
			levels = append(levels, level)
		}
		return levels
	}
	start := len(levels)
	levels = slices.Grow(levels, n)[:start+n]
	levels[start] = level
	for run, done := levels[start:], 1; done < n; {
		done += copy(run[done:], run[:done])
	}
	return levels
}

// endPageIfFull ends a full page, if the next entry, whose repetition level is given, starts a row.
func (c *chunkWriter) endPageIfFull(rep uint8) {
	if rep == 0 && (len(c.plain) >= pageBytes || len(c.def) >= pageEntries) {
		c.endPage()
	}
}

// scratch is shared, so that it takes memory for each goroutine instead of each column.
type scratch struct {
	body, encoded []byte
	indices       []int32
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (c *chunkWriter) endPage() {
	if len(c.def) > 0 && c.err == nil {
		s := scratches.Get().(*scratch)
		c.err = c.encodePage(s)
		scratches.Put(s)
	}
	c.def, c.rep, c.plain = c.def[:0], c.rep[:0], c.plain[:0]
	if cap(c.plain) > 2*pageBytes { // or each column would keep room for its largest value
		c.plain = nil
	}
}

func (s *scratch) addLevels(levels []uint8, highest uint8) (err error) {
	if highest > 0 {
		s.encoded, err = (&rle.Encoding{BitWidth: bits.Len8(highest)}).EncodeLevels(s.encoded, levels)
		s.body = append(binary.LittleEndian.AppendUint32(s.body, uint32(len(s.encoded))), s.encoded...)
	}
	return err
}

func (c *chunkWriter) encodePage(s *scratch) (err error) {
	s.body = s.body[:0]
	if err := errors.Join(s.addLevels(c.rep, c.leaf.rep), s.addLevels(c.def, c.leaf.def)); err != nil {
		return err
	}
	c.plainBytes += len(s.body) + len(c.plain)
	count := bytes.Count(c.def, []byte{c.leaf.def})
	header := format.DataPageHeader{
		NumValues: int32(len(c.def)), Encoding: format.Plain,
		DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(len(c.def) - count)},
	}
	c.entries += int64(len(c.def))
	c.statistics.nulls += header.Statistics.NullCount

	content := c.plain
	indexed := false
	if c.leaf.physical == format.ByteArray && count > 0 {
		s.indices, indexed = c.dictionary.index(s.indices[:0], c.plain, count)
	}
	switch {
	case indexed:
		header.Encoding = format.RLEDictionary
		if s.encoded, err = new(rle.DictionaryEncoding).EncodeInt32(s.encoded, s.indices); err != nil {
			return err
		}
		content = s.encoded
	case c.leaf.physical == format.Boolean:
		content = packBits(c.plain)
	default:
		c.statistics.add(c.leaf, c.plain)
	}
	var body []byte
	if len(content) > frameBytes { // it has room for the levels, and is not copied
		body = slices.Insert(content, 0, s.body...)
	} else {
		s.body = append(s.body, content...)
		body = s.body
	}
	c.noteNeed(len(body), count, indexed)
	page, err := c.pack(s, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)}, body)
	c.pages = append(c.pages, page)
	return err
}

// noteNeed follows the reader's budget, for the pages that a large row makes.
func (c *chunkWriter) noteNeed(body, count int, indexed bool) {
	need := body + len(c.def) + len(c.rep)
	if c.leaf.physical == format.ByteArray {
		need += 4 * count
	}
	if c.leaf.rep > 0 {
		need += len(c.def) * (max(physicalTypes[c.leaf.physical].width, 4) + limit.Item)
	}
	if c.leaf.physical == format.ByteArray && (indexed || len(c.plain) <= frameBytes+2*pageBytes) {
		need += len(c.plain)
	}
	c.need = max(c.need, int64(need))
}

// pack gives a page as it is in the file.
func (c *chunkWriter) pack(s *scratch, header format.PageHeader, body []byte) (_ []byte, err error) {
	if s.encoded, err = c.codec.Encode(s.encoded[:0], body); err != nil {
		return nil, err
	}
	if max(len(body), len(s.encoded), 8*len(c.def)) > largestPage {
		return nil, errHugeRow
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(s.encoded))
	header.CRC = int32(crc32.ChecksumIEEE(s.encoded))
	head, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	c.raw += int64(len(head) + len(body))
	c.packed += int64(len(head) + len(s.encoded))
	return slices.Concat(head, s.encoded), err
}

// finish ends the last page, and puts the dictionary before the first.
func (c *chunkWriter) finish() {
	c.endPage()
	c.plain = nil
	if c.dictionary.count == 0 || c.err != nil {
		return
	}
	c.statistics.add(c.leaf, c.dictionary.plain)
	header := format.DictionaryPageHeader{NumValues: int32(c.dictionary.count), Encoding: format.Plain}
	var page []byte
	page, c.err = c.pack(new(scratch), format.PageHeader{
		Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header),
	}, c.dictionary.plain)
	c.pages = slices.Insert(c.pages, 0, page)
	c.dictionaryPage = int64(len(page))
}

// metadata describes a finished chunk that starts at offset.
func (c *chunkWriter) metadata(offset int64) format.ColumnMetaData {
	meta := format.ColumnMetaData{
		Type: c.leaf.physical, PathInSchema: c.leaf.path, Codec: c.codec.CompressionCodec(),
		Encoding:  []format.Encoding{format.Plain, format.RLE},
		NumValues: c.entries, TotalUncompressedSize: c.raw, TotalCompressedSize: c.packed,
		DataPageOffset: offset + c.dictionaryPage,
		Statistics:     c.statistics.result(),
	}
	if c.dictionaryPage > 0 {
		meta.DictionaryPageOffset = offset
		meta.Encoding = append(meta.Encoding, format.RLEDictionary)
	}
	return meta
}
