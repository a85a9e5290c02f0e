package column

import (
	"math"
	"math/bits"
)

// SortByRank puts rows in the order of their ranks, and keeps that of equals. It is a radix sort, which Arrow v17
// lacks. It sorts by the first 32 bits in which the ranks differ, and then by the rest only where those are equal.
func SortByRank(rows []int32, ranks []uint64) {
	if len(rows) < 32 {
		for i, row := range rows {
			for ; i > 0 && ranks[rows[i-1]] > ranks[row]; i-- {
				rows[i] = rows[i-1]
			}
			rows[i] = row
		}
		return
	}
	keys := make([]uint64, len(rows))
	low, high := uint64(math.MaxUint64), uint64(0)
	for i, row := range rows {
		keys[i] = ranks[row]
		low, high = min(low, keys[i]), max(high, keys[i])
	}
	if low == high {
		return
	}
	width := bits.Len64(high - low)
	dropped := max(width-32, 0)
	for i, row := range rows {
		keys[i] = (keys[i]-low)>>dropped<<32 | uint64(row)
	}
	keys = sortByUpperHalf(keys, width-dropped)
	for i, key := range keys {
		rows[i] = int32(key)
	}
	for from, to := 0, 1; dropped > 0 && to <= len(keys); to++ {
		if to == len(keys) || keys[to]>>32 != keys[from]>>32 {
			if to-from > 1 {
				SortByRank(rows[from:to], ranks)
			}
			from = to
		}
	}
}

// sortByUpperHalf looks at so many of that half's lowest bits.
func sortByUpperHalf(keys []uint64, width int) []uint64 {
	const digit = 11
	next := make([]uint64, len(keys))
	for shift := 32; shift < 32+width; shift += digit {
		var starts [1 << digit]int32
		for _, key := range keys {
			starts[key>>(shift&63)%(1<<digit)]++
		}
		total := int32(0)
		for i, count := range starts[:] {
			starts[i], total = total, total+count
		}
		for _, key := range keys {
			start := &starts[key>>(shift&63)%(1<<digit)]
			next[*start] = key
			*start++
		}
		keys, next = next, keys
	}
	return keys
}
