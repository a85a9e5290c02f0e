package offline

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// ranks tells the row that has a key, for a table whose keys are integers that rise with its rows, as a database gives
// them. It takes two bits for each value from the least to the greatest, and spares hashing both
// the nodes and the ends.
type ranks struct {
	low int64
	// words has a bit for each key, and the count of all keys before it.
	words []word
	rows  int64
}

type word struct {
	bits   uint64
	before int64
}

// mostWords bounds the memory of all ranks together, at 64 MiB.
const mostWords = 4 << 20

// add is false if the row does not fit.
func (r *ranks) add(row int64, v any, spent *atomic.Int64) bool {
	packed, ok := packKey(v)
	n := unpackKey(packed)
	if r.rows == 0 {
		r.low = n
	}
	at, last := uint64(n-r.low), len(r.words)-1
	falls := last >= 0 && (at/64 < uint64(last) || at/64 == uint64(last) && r.words[last].bits>>(at%64) != 0)
	if !ok || n < r.low || row != r.rows+1 || falls {
		return false
	}
	if more := int64(at/64) - int64(last); more > 0 {
		// Keys that lie far apart would use up what denser ones could have.
		if at/64 > uint64(r.rows+1024) || spent.Add(more) > mostWords {
			return false
		}
		r.words = append(r.words, make([]word, more)...)
		r.words[at/64].before = r.rows
	}
	r.words[at/64].bits |= 1 << (at % 64)
	r.rows++
	return true
}

// row gives 0 for a key that no row has.
func (r *ranks) row(key int64) int64 {
	at := uint64(key - r.low)
	if key < r.low || at/64 >= uint64(len(r.words)) {
		return 0
	}
	w := r.words[at/64]
	upTo := w.bits << (63 - at%64)
	if upTo>>63 == 0 {
		return 0
	}
	return w.before + int64(bits.OnesCount64(upTo))
}

// rank notes the keys that one part's ranks still tell all about: it alone has the label, and no
// fold has touched the key.
func (l *load) rank(parts []*part) {
	for _, p := range parts {
		if p.ranks == nil {
			continue
		}
		k := p.key
		shared := slices.ContainsFunc(parts, func(other *part) bool { return other != p && l.reaches(k, other) })
		k.ranked = p
		if shared || p.changed[k.properties[0]] > 0 || p.folded+p.matched > 0 {
			k.ranked = nil
		}
	}
}

// packKey lets an end that is one integer stay in its record, until it is known whether ranks can
// find it. The result is never 0.
func packKey(v any) (packed int64, ok bool) {
	n, ok := v.(int64)
	if f, isFloat := v.(float64); isFloat {
		n, ok = value.Whole(f)
	}
	return (n<<1 ^ n>>63) + 1, ok && n > -1<<61 && n < 1<<61
}

func unpackKey(packed int64) int64 { return (packed-1)>>1 ^ -((packed - 1) & 1) }
