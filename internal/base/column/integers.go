package column

import (
	"math/bits"
	"math/rand/v2"
	"runtime"
)

// integerTable numbers integers by open addressing, which is faster than a Go map. The zero value is empty.
type integerTable struct {
	slots []integerSlot // a power of two of them, at most half in use
	used  int
	// seed keeps any one set of keys from colliding every time.
	seed uint64
}

type integerSlot struct {
	key int64
	// next is the key's number plus 1, or 0 in a free slot.
	next int32
}

// home gives a key's first slot. It is the high bits of a hash, so that grow fills the new slots in their order.
func (t *integerTable) home(key int64) uint64 {
	hash := (uint64(key) ^ t.seed) * 0x9e3779b97f4a7c15
	at, _ := bits.Mul64((hash^hash>>32)*0xd6e8feb86659fd93, uint64(len(t.slots)))
	return at
}

// prefetched is how many keys are prefetched at a time.
const prefetched = 256

// prefetch brings the slots of some keys into the processor's cache. It has no branch to
// guess, so the waits for memory overlap, where those of look come one after another.
func (t *integerTable) prefetch(keys []int64) {
	if len(t.slots) < 1<<14 {
		return
	}
	var seen int32
	for _, key := range keys {
		seen |= t.slots[t.home(key)].next
	}
	runtime.KeepAlive(seen)
}

func (t *integerTable) slot(key int64) *integerSlot {
	for at, mask := t.home(key), uint64(len(t.slots)-1); ; at++ {
		if s := &t.slots[at&mask]; s.next == 0 || s.key == key {
			return s
		}
	}
}

// look is as the function of that name.
func (t *integerTable) look(key int64, count *int32, add bool) int32 {
	if add && 2*t.used >= len(t.slots) {
		t.grow()
	} else if t.slots == nil {
		return None
	}
	s := t.slot(key)
	if s.next == 0 && add {
		*count++
		t.used++
		s.key = key
		s.next = *count
	}
	return s.next - 1
}

// pair replaces each number by that of its pair with the other one.
func (t *integerTable) pair(numbers, others []int32, add bool) {
	count := int32(t.used)
	var room [prefetched]int64
	for from := 0; from < len(numbers); from += prefetched {
		keys := room[:min(prefetched, len(numbers)-from)]
		for i := range keys {
			keys[i] = int64(numbers[from+i])<<32 | int64(uint32(others[from+i]))
		}
		t.prefetch(keys)
		for i, key := range keys {
			numbers[from+i] = t.look(key, &count, add)
		}
	}
}

func (t *integerTable) grow() {
	old := t.slots
	t.slots = make([]integerSlot, max(2*len(old), 16))
	if old == nil {
		t.seed = rand.Uint64()
	}
	for _, s := range old {
		if s.next != 0 {
			*t.slot(s.key) = s
		}
	}
}
