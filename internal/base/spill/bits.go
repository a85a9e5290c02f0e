package spill

// Bits is a set of row numbers. It takes one bit a row.
type Bits []uint64

// Has tells whether n is in the set.
func (b Bits) Has(n int64) bool { return n/64 < int64(len(b)) && b[n/64]&(1<<(n%64)) != 0 }

// Add puts n in the set.
func (b *Bits) Add(n int64) {
	for n/64 >= int64(len(*b)) {
		*b = append(*b, 0)
	}
	(*b)[n/64] |= 1 << (n % 64)
}

// Any tells whether the set may have a number from low to high. It errs towards yes, by less than 64.
func (b Bits) Any(low, high int64) bool {
	for i := low / 64; i <= high/64 && i < int64(len(b)); i++ {
		if b[i] != 0 {
			return true
		}
	}
	return false
}
