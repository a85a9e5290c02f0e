package parquetfile

import "encoding/binary"

// runs decodes the indices of a page a few at a time. A page of a few bytes can have a million, in
// each of many columns.
type runs struct {
	// data is what runsOf has checked.
	data  []byte
	width int
	// The current run has so many left. They are all one value, or else in packed, from a bit on.
	left, bit int
	value     int32
	packed    []byte
}

func (r *runs) start() {
	header, size := binary.Uvarint(r.data)
	r.data = r.data[size:]
	r.left = int(header >> 1)
	r.bit = 0
	r.packed = nil
	length := (r.width + 7) / 8
	if header&1 == 1 {
		length = r.left * r.width
		r.left *= 8
		r.packed = r.data[:length]
	}
	r.value = int32(littleEndian(r.data[:length]))
	r.data = r.data[length:]
}

// read fills out.
func (r *runs) read(out []int32) {
	mask := uint64(1)<<r.width - 1
	for len(out) > 0 {
		if r.left == 0 {
			r.start()
		}
		n := min(r.left, len(out))
		for i := range n {
			if r.packed != nil {
				r.value = int32(littleEndian(r.packed[r.bit/8:]) >> (r.bit % 8) & mask)
				r.bit += r.width
			}
			out[i] = r.value
		}
		out = out[n:]
		r.left -= n
	}
}

// littleEndian reads up to 8 bytes.
func littleEndian(data []byte) uint64 {
	if len(data) >= 8 {
		return binary.LittleEndian.Uint64(data)
	}
	var padded [8]byte
	copy(padded[:], data)
	return binary.LittleEndian.Uint64(padded[:])
}
