package spill

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"sort"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Index finds values by their keys. It keeps in memory only the first key of each block.
type Index struct {
	file   *File
	all    io.ReaderAt
	firsts [][]byte
	// prefixes has the start of each first key, which spares most of a search the look at the keys.
	prefixes []uint64
	starts   []int64
}

// Blocks start small, which makes a look-up quick, and double whenever there are too many.
const (
	firstBlock = 256
	mostBlocks = 1 << 18
)

// NewIndex takes what a sorter gives. The values of equal keys are put end to end.
func NewIndex(dir string, limit int, next Next) (_ *Index, err error) {
	x := &Index{file: NewFile(dir, limit)}
	var entry []byte
	block := int64(firstBlock)
	key, data, err := next()
	for err == nil {
		current := key
		values := slices.Clip(data)
		for key, data, err = next(); err == nil && bytes.Equal(key, current); key, data, err = next() {
			values = append(values, data...)
		}
		if len(x.starts) == mostBlocks {
			for i := range mostBlocks / 2 {
				x.firsts[i], x.starts[i] = x.firsts[2*i], x.starts[2*i]
			}
			x.firsts = x.firsts[:mostBlocks/2]
			x.starts = x.starts[:mostBlocks/2]
			block *= 2
		}
		if len(x.starts) == 0 || x.file.Size()-x.starts[len(x.starts)-1] >= block {
			x.firsts = append(x.firsts, slices.Clone(current))
			x.starts = append(x.starts, x.file.Size())
		}
		entry = append(binary.AppendUvarint(entry[:0], uint64(len(current))), current...)
		entry = binary.AppendUvarint(entry, uint64(len(values)))
		if _, failed := x.file.Write(append(entry, values...)); failed != nil {
			err = failed
		}
	}
	if err == io.EOF { //nolint:errorlint // a cut file wraps it
		x.starts = append(x.starts, x.file.Size())
		x.prefixes = value.MapList(x.firsts, prefixOf)
		x.all, err = x.file.All()
	}
	if err != nil {
		x.Close()
		return nil, err
	}
	return x, nil
}

// Find calls found with the position and the value of each key that is there. Keys in order
// are quickest. It is safe for concurrent use, and a value is valid only during the call.
func (x *Index) Find(keys [][]byte, found func(i int, data []byte)) error {
	var block, rest []byte
	loaded := -1
	for i, key := range keys {
		at := x.blockOf(key)
		if at < 0 {
			continue
		}
		if at != loaded && x.file.disk == nil {
			block = x.file.memory[x.starts[at]:x.starts[at+1]]
		} else if at != loaded {
			size := int(x.starts[at+1] - x.starts[at])
			block = slices.Grow(block[:0], size)[:size]
			if n, err := x.all.ReadAt(block, x.starts[at]); n < size {
				return err
			}
		}
		if at != loaded || bytes.Compare(keys[i-1], key) > 0 {
			loaded = at
			rest = block
		}
		for len(rest) > 0 {
			stored, after := cutSized(rest)
			data, after := cutSized(after)
			order := bytes.Compare(stored, key)
			if order == 0 {
				found(i, data)
			}
			if order >= 0 {
				break
			}
			rest = after
		}
	}
	return nil
}

// blockOf gives the last block whose first key is not after the key, or -1.
func (x *Index) blockOf(key []byte) int {
	prefix := prefixOf(key)
	return sort.Search(len(x.prefixes), func(at int) bool {
		return x.prefixes[at] > prefix || x.prefixes[at] == prefix && bytes.Compare(x.firsts[at], key) > 0
	}) - 1
}

func prefixOf(key []byte) uint64 {
	var prefix [8]byte
	copy(prefix[:], key)
	return binary.BigEndian.Uint64(prefix[:])
}

func cutSized(b []byte) (front, rest []byte) {
	size, n := binary.Uvarint(b)
	return b[n : n+int(size)], b[n+int(size):]
}

// Close discards everything.
func (x *Index) Close() error { return x.file.Close() }
