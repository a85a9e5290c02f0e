package ledger

import (
	"encoding/binary"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// packRuns encodes a set as the gap before each run of neighbours, doubled, and plus one if a length follows.
// It sorts the places.
func packRuns(places []int64) (runs []byte) {
	slices.Sort(places)
	var end int64
	for len(places) > 0 {
		n := 1
		for n < len(places) && places[n] == places[0]+int64(n) {
			n++
		}
		gap := uint64(places[0]-end) << 1
		if n == 1 {
			runs = binary.AppendUvarint(runs, gap)
		} else {
			runs = binary.AppendUvarint(runs, gap|1)
			runs = binary.AppendUvarint(runs, uint64(n))
		}
		end = places[0] + int64(n)
		places = places[n:]
	}
	return runs
}

// unpackRuns adds the places to a set, and counts them.
func unpackRuns(set *spill.Bits, runs value.Reader) (count int64) {
	var place int64
	for len(runs) > 0 {
		gap := runs.Count()
		length := 1
		if gap&1 == 1 {
			length = runs.Count()
		}
		count += int64(length)
		place += int64(gap >> 1)
		for range length {
			set.Add(place)
			place++
		}
	}
	return count
}

// Ref leads from a row's name to its node, which has no key. Ids are reused, so the node bears the stamp as proof.
type Ref struct {
	Name      []byte
	ID, Stamp int64
}

// Refs is a list in its stored form: for each ref, the steps from the last id and stamp, and how its name differs.
type Refs struct {
	packed []byte
	last   Ref
}

// Add keeps the name until the next call.
func (r *Refs) Add(ref Ref) {
	shared := 0
	for shared < min(len(ref.Name), len(r.last.Name)) && ref.Name[shared] == r.last.Name[shared] {
		shared++
	}
	rest := ref.Name[shared:]
	for _, n := range [...]int64{ref.ID - r.last.ID, ref.Stamp - r.last.Stamp, int64(shared), int64(len(rest))} {
		r.packed = binary.AppendVarint(r.packed, n)
	}
	r.packed = append(r.packed, rest...)
	r.last = ref
}

func (r *Refs) addTo(entry params) {
	if r.packed != nil {
		entry["refs"] = r.packed
	}
}

func unpackRefs(packed []byte, fn func(Ref) error) error {
	var ref Ref
	next := func() int64 {
		n, size := binary.Varint(packed)
		packed = packed[max(size, 0):]
		return n
	}
	for len(packed) > 0 {
		ref.ID += next()
		ref.Stamp += next()
		shared := next()
		rest := next()
		if shared < 0 || shared > int64(len(ref.Name)) || rest < 0 || rest > int64(len(packed)) || shared+rest == 0 {
			return ErrDamaged
		}
		ref.Name = append(ref.Name[:shared], packed[:rest]...)
		packed = packed[rest:]
		if err := fn(ref); err != nil {
			return err
		}
	}
	return nil
}
