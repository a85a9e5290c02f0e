package parquetfile

import (
	"bytes"
	"encoding/binary"
)

const dictionaryEntries, dictionaryBytes = 1 << 14, 1 << 20

// dictionary numbers the byte arrays of a chunk, for as long as they repeat enough.
type dictionary struct {
	numbers map[string]int32
	plain   []byte
	count   int
	closed  bool
}

// cutValue splits off the first of some byte arrays in plain encoding.
func cutValue(plain []byte) (value, rest []byte) {
	end := 4 + int(binary.LittleEndian.Uint32(plain))
	return plain[4:end], plain[end:]
}

func (d *dictionary) size() int {
	const perEntry = 48
	return 2*len(d.plain) + perEntry*len(d.numbers)
}

// index gives the numbers of a page's values, or false if this page and the later ones should stay plain.
func (d *dictionary) index(indices []int32, plain []byte, count int) ([]int32, bool) {
	if d.closed {
		return indices, false
	}
	if d.numbers == nil {
		d.numbers = map[string]int32{}
	}
	before := *d
	most := min(d.count+count/2+1, dictionaryEntries)
	var value, last []byte
	var number int32
	for ; len(plain) > 0; last, indices = value, append(indices, number) {
		value, plain = cutValue(plain)
		if len(indices) > 0 && bytes.Equal(value, last) {
			continue
		}
		var known bool
		number, known = d.numbers[string(value)]
		if known {
			continue
		}
		if d.count == most || len(d.plain)+len(value) > dictionaryBytes {
			*d = dictionary{plain: bytes.Clone(before.plain), count: before.count, closed: true}
			return indices, false
		}
		number = int32(d.count)
		d.numbers[string(value)] = number
		d.plain = append(binary.LittleEndian.AppendUint32(d.plain, uint32(len(value))), value...)
		d.count++
	}
	return indices, true
}
