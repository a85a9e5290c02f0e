package spill

import (
	"encoding/binary"
	"runtime"
	"slices"
	"sync"
)

// Sort is slices.SortFunc on all cores.
func Sort[T any](items []T, order func(a, b T) int) { sortOn(runtime.GOMAXPROCS(0), items, order) }

func sortOn[T any](cores int, items []T, order func(a, b T) int) {
	const samples = 255
	if cores < 2 || len(items) < 16*samples {
		slices.SortFunc(items, order)
		return
	}
	sample := make([]T, samples)
	for i := range sample {
		sample[i] = items[i*(len(items)/samples)]
	}
	slices.SortFunc(sample, order)
	low, high := 0, len(items)
	for low < high {
		if order(items[low], sample[samples/2]) < 0 {
			low++
		} else if high--; order(items[high], sample[samples/2]) < 0 {
			items[low], items[high] = items[high], items[low]
			low++
		}
	}
	var other sync.WaitGroup
	other.Go(func() { sortOn(cores/2, items[:low], order) })
	sortOn(cores-cores/2, items[low:], order)
	other.Wait()
}

const signBit = 1 << 63

// AppendInt gives a key that sorts as the integer does.
func AppendInt(key []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(key, uint64(n)^signBit)
}

// Int reads such a key.
func Int(key []byte) int64 { return int64(binary.BigEndian.Uint64(key) ^ signBit) }
