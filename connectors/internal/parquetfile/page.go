package parquetfile

import (
	"bytes"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/limit"
)

// page is a decoded data page. An entry is a value, a null or an empty list.
type page struct {
	entries  int
	def, rep []uint8 // one for each entry, unless the leaf has no such levels
	values   values
	// indexed is set where the values are those of the dictionary at indices.
	indexed bool
	indices []int32
	// pending, if set, gives the indices as they are needed.
	pending *runs
	longest int // no byte array in the page is longer
}

// pageReader decodes the pages of a chunk one after another, each into the memory of the last.
type pageReader struct {
	page
	node      *node
	chunk     chunk
	file      storage.File
	readAhead int64

	offset, end int64  // of the next page, and of the chunk
	left        int64  // entries in the pages to come
	ahead       []byte // the bytes from offset on that have been read
	raw, plain  []byte

	dictionary        values
	dictionarySize    int
	dictionaryLongest int

	budget                   *budget
	heldData, heldDictionary int64
}

// reservePage goes by a page's header, before any memory is spent on it. It lets go of the last page.
func (r *pageReader) reservePage(h format.PageHeader) error {
	own := &r.heldData
	if h.Type == format.DictionaryPage {
		own = &r.heldDictionary
		r.dictionary = values{}
	}
	if r.heldData > frameBytes { // which a frame may share
		r.page, r.plain = page{}, nil
	}
	r.values.data, r.pending = nil, nil
	r.budget.release(&r.heldData)
	r.budget.release(own)
	packed, plain := int64(max(h.CompressedPageSize, 0)), int64(max(h.UncompressedPageSize, 0))
	if r.chunk.Codec == format.Uncompressed {
		return r.budget.unpack(own, max(packed, plain))
	}
	if err := r.budget.unpack(own, plain); err != nil {
		return err
	}
	// The packed bytes are let go before the next column's are read.
	var passing int64
	defer r.budget.release(&passing)
	return r.budget.unpack(&passing, packed)
}

// peek gives at least n bytes. They may pass the end of the chunk, whose size old versions of parquet-mr understate.
func (r *pageReader) peek(n int64) ([]byte, error) {
	have := int64(len(r.ahead))
	if n < 0 || r.offset < 0 || n > r.file.Size()-r.offset {
		return nil, damaged("a page lies outside the file")
	}
	if n > have {
		n = max(n, min(r.readAhead, r.end-r.offset, r.file.Size()-r.offset))
		r.raw = slices.Grow(append(r.raw[:0], r.ahead...), int(n-have))[:n]
		r.ahead = r.raw
		if err := readAt(r.file, r.raw[have:], r.offset+have); err != nil {
			return nil, err
		}
	}
	return r.ahead, nil
}

func (r *pageReader) skip(n int) {
	r.ahead = r.ahead[n:]
	r.offset += int64(n)
}

func (r *pageReader) header() (format.PageHeader, error) {
	// Nothing tells how long a header is, and statistics can make it very long.
	const longestHeader = 64 << 20
	for want := int64(1); ; {
		data, err := r.peek(want)
		if err != nil {
			return format.PageHeader{}, err
		}
		var h format.PageHeader
		size, err := decodeThrift(data, &h)
		if err == nil {
			r.skip(size)
			return h, nil
		}
		want = min(4*int64(len(data)), r.end-r.offset, longestHeader)
		if want <= int64(len(data)) {
			return h, damaged("a page's header cannot be decoded (%v)", err)
		}
	}
}

// next decodes the next data page that has entries.
func (r *pageReader) next() error {
	if r.left <= 0 {
		return damaged("the column has fewer rows than the footer counts")
	}
	for r.entries = 0; r.entries == 0; {
		h, err := r.header()
		if err == nil {
			err = r.reservePage(h)
		}
		if err != nil {
			return err
		}
		data, err := r.peek(int64(h.CompressedPageSize))
		if err != nil {
			return err
		}
		data = data[:h.CompressedPageSize]
		r.skip(len(data))
		switch {
		case h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(data):
			err = damaged("a page does not match its checksum")
		case h.Type == format.DictionaryPage && h.DictionaryPageHeader.Valid:
			err = r.dictionaryPage(h.DictionaryPageHeader.V, data, int(h.UncompressedPageSize))
		case h.Type == format.DataPage && h.DataPageHeader.Valid:
			err = r.dataPage(h.DataPageHeader.V, data, int(h.UncompressedPageSize))
		case h.Type == format.DataPageV2 && h.DataPageHeaderV2.Valid:
			err = r.dataPageV2(h.DataPageHeaderV2.V, data, int(h.UncompressedPageSize))
		case h.Type != format.IndexPage:
			err = damaged("a page is of no known kind")
		}
		if err != nil {
			return err
		}
	}
	// Or each column would keep room for its largest page, packed as well as unpacked.
	if int64(cap(r.raw)) > 2*r.readAhead {
		r.raw = bytes.Clone(r.ahead)
		r.ahead = r.raw
	}
	return nil
}

func (r *pageReader) decompress(data []byte, size int) (_ []byte, err error) {
	if r.chunk.Codec == format.Uncompressed {
		return data, nil
	}
	if cap(r.plain) > max(2*size, 2*pageBytes) {
		r.plain = nil
	}
	r.plain, err = decompress(r.chunk.Codec, r.plain, data, size)
	return r.plain, err
}

func (r *pageReader) dictionaryPage(h format.DictionaryPageHeader, data []byte, size int) (err error) {
	if h.NumValues < 0 {
		return errShortPage
	}
	// A buffer of its own, since it outlasts the page.
	if data, err = decompress(r.chunk.Codec, nil, data, size); err != nil {
		return err
	}
	r.dictionary, err = decodeValues(r.node.leaf, format.Plain, data, int(h.NumValues), nil, func(size int64) error {
		return r.budget.unpack(&r.heldDictionary, size)
	})
	r.dictionarySize = int(h.NumValues)
	r.dictionaryLongest = r.dictionary.longest()
	return err
}

func (r *pageReader) dataPage(h format.DataPageHeader, data []byte, size int) (err error) {
	if data, err = r.decompress(data, size); err != nil {
		return err
	}
	cut := func(code format.Encoding, highest uint8) (section []byte) {
		switch size := (int(h.NumValues)*bits.Len8(highest) + 7) / 8; {
		case highest == 0 || err != nil:
		case code == format.BitPacked && size >= 0 && size <= len(data):
			section, data = data[:size], data[size:]
		default:
			section, data, err = cutSized(data)
		}
		return section
	}
	rep := cut(h.RepetitionLevelEncoding, r.node.rep)
	def := cut(h.DefinitionLevelEncoding, r.node.def)
	if err == nil {
		err = r.levels(h.NumValues, h.RepetitionLevelEncoding, rep, h.DefinitionLevelEncoding, def)
	}
	if err != nil {
		return err
	}
	return r.content(h.Encoding, data)
}

func (r *pageReader) dataPageV2(h format.DataPageHeaderV2, data []byte, size int) (err error) {
	rep, def := int(h.RepetitionLevelsByteLength), int(h.DefinitionLevelsByteLength)
	if rep < 0 || def < 0 || rep+def > len(data) {
		return errShortPage
	}
	if err := r.levels(h.NumValues, format.RLE, data[:rep], format.RLE, data[rep:rep+def]); err != nil {
		return err
	}
	data = data[rep+def:]
	if h.IsCompressed.V || !h.IsCompressed.Valid {
		if data, err = r.decompress(data, size-rep-def); err != nil {
			return err
		}
	}
	return r.content(h.Encoding, data)
}

func (r *pageReader) levels(
	entries int32, repCode format.Encoding, rep []byte, defCode format.Encoding, def []byte,
) (err error) {
	if entries < 0 || int64(entries) > r.left {
		return damaged("the column has more values than the footer counts")
	}
	r.entries = int(entries)
	r.left -= int64(entries)
	if err := r.reserve(int64(entries) * int64(min(r.node.rep, 1)+min(r.node.def, 1))); err != nil {
		return err
	}
	if r.node.rep > 0 {
		r.rep, err = decodeLevels(r.rep, repCode, rep, r.node.rep, r.entries)
	}
	if r.node.def > 0 && err == nil {
		r.def, err = decodeLevels(r.def, defCode, def, r.node.def, r.entries)
	}
	return err
}

// present counts the values among some entries.
func (r *pageReader) present(from, to int) int {
	if r.node.def == 0 {
		return to - from
	}
	return bytes.Count(r.def[from:to], []byte{r.node.def})
}

// reserve asks for more memory for the current page.
func (r *pageReader) reserve(size int64) error { return r.budget.unpack(&r.heldData, size) }

func (r *pageReader) content(code format.Encoding, data []byte) (err error) {
	n := r.present(0, r.entries)
	r.indexed = code == format.RLEDictionary || code == format.PlainDictionary //nolint:staticcheck // old files have it
	if !r.indexed {
		r.values, err = decodeValues(r.node.leaf, code, data, n, r.values.offsets, r.reserve)
		r.longest = r.values.longest()
		return err
	}
	r.longest = r.dictionaryLongest
	large := r.longest > limit.LargeValue
	if int64(n) > r.readAhead/4 && !large {
		r.pending, err = indexRuns(data, n)
		return err
	}
	if err := r.reserve(4 * int64(n)); err != nil {
		return err
	}
	r.indices, err = decodeIndices(r.indices, data, n)
	if err == nil {
		err = r.checkIndices()
	}
	if err != nil || !large {
		return err
	}
	return r.budget.repeat(r.dictionary, r.indices)
}

func (r *pageReader) checkIndices() error {
	for _, i := range r.indices {
		if i < 0 || int(i) >= r.dictionarySize {
			return damaged("a page points outside its dictionary")
		}
	}
	return nil
}

// nextIndices gives those of the page's values from one number to another. It must be asked in order.
func (r *pageReader) nextIndices(from, to int) ([]int32, error) {
	if r.pending == nil {
		return r.indices[from:to], nil
	}
	r.indices = slices.Grow(r.indices[:0], to-from)[:to-from]
	r.pending.read(r.indices)
	return r.indices, r.checkIndices()
}
