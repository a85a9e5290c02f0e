package column

import "hash/maphash"

// textTable is integerTable for strings.
type textTable struct {
	slots []textSlot
	used  int
	seed  maphash.Seed
}

type textSlot struct {
	key string
	// hash spares most looks at the text of another key.
	hash uint32
	next int32
}

func (t *textTable) slot(key string, hash uint32) *textSlot {
	for at, mask := hash, uint32(len(t.slots)-1); ; at++ {
		if s := &t.slots[at&mask]; s.next == 0 || s.hash == hash && s.key == key {
			return s
		}
	}
}

// look is as the function of that name.
func (t *textTable) look(key string, count *int32, add bool) int32 {
	if add && 8*t.used >= len(t.slots) && (t.used < 1<<11 || 2*t.used >= len(t.slots)) { // a small one can be sparse
		t.grow()
	} else if t.slots == nil {
		return None
	}
	hash := uint32(maphash.String(t.seed, key))
	s := t.slot(key, hash)
	if s.next == 0 && add {
		*count++
		t.used++
		*s = textSlot{key, hash, *count}
	}
	return s.next - 1
}

func (t *textTable) grow() {
	old := t.slots
	if old == nil {
		t.seed = maphash.MakeSeed()
	}
	t.slots = make([]textSlot, max(2*len(old), 16))
	for _, s := range old {
		if s.next != 0 {
			*t.slot(s.key, s.hash) = s
		}
	}
}
