package offline

import (
	"cmp"
	"context"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file finds the records that share a key.

// holder is a record that has a key: its number, the key's, and whether it merges by that key.
type holder uint64

func newHolder(number int64, k *key, merges bool) holder {
	h := holder(k.number)<<(rowBits+1) | holder(number)
	if merges {
		h |= 1 << rowBits
	}
	return h
}

func (h holder) number() int64 { return int64(h & (1<<rowBits - 1)) }
func (h holder) merges() bool  { return h>>rowBits&1 == 1 }
func (h holder) key() int      { return int(h >> (rowBits + 1)) }

// longestKey is the most text that a constraint's index holds.
const longestKey = 8164

// mergeByKey folds each record that merges into the first with its key, and then rejects each that
// breaks a constraint. It gives the hashes of the records. A fold can give a record more keys, so it is repeated.
func (l *load) mergeByKey(ctx context.Context, parts []*part) (*spill.Buckets, error) {
	var rounds []*folding
	now := 0
	stepwise := l.hasOverlappingKeys(parts)
	for {
		l.rank(parts)
		f := &folding{
			load: l, parts: parts, now: now, stepwise: stepwise, hashes: l.newBuckets(hashChunk),
			byNumber: l.newSorter(), broken: l.newSorter(), done: l.newBuckets(recordChunk),
		}
		err := eachPart(ctx, parts, f.hashKeys)
		if err == nil {
			err = f.compare(ctx)
		}
		if err != nil {
			return nil, err
		} else if f.later == nil && f.next == 0 {
			return f.hashes, f.rejectDuplicates(rounds)
		}
		// The next round finds what still holds.
		f.hashes.Close()
		f.broken.Close()
		if f.later == nil {
			now = f.next
			continue
		}
		rounds = append(rounds, f)
		if err := f.fold(ctx); err != nil {
			return nil, err
		}
	}
}

// hasOverlappingKeys tells that the steps know one entity by two keys. A step may then change what a later one looks
// for, so they must fold in turn.
func (l *load) hasOverlappingKeys(parts []*part) bool {
	var all []*key
	for _, p := range parts {
		all = append(append(all, p.keys...), p.key)
	}
	return slices.ContainsFunc(parts, func(p *part) bool {
		var first *key
		return slices.ContainsFunc(all, func(k *key) bool {
			if k == nil || !l.reaches(k, p) {
				return false
			}
			first = cmp.Or(first, k)
			return k != first && (!k.relationship || !k.like(first))
		})
	})
}

// reaches tells that a part has the label or the type of a key.
func (l *load) reaches(k *key, p *part) bool {
	id, known := l.columns.ids[column{role: token, name: k.token}]
	return k.token == "" || known && p.used[id]
}

// hashKeys deals out the hash of every key of a part's records.
func (f *folding) hashKeys(ctx context.Context, p *part) error {
	byToken := f.keys.byToken[0]
	columns := f.columns.all
	dealer := f.hashes.Dealer()
	apart := false
	if p.step.Nodes == nil && !p.ofEnds {
		byToken = f.keys.byToken[1]
		apart = f.apart(p)
	}
	var n hasher
	var fields []field
	needsHash := func(k *key) bool { return k.ranked == nil && (!k.withEnds || !apart) }
	needed := false
	for id := range p.used {
		needed = needed || columns[id].role == ref || slices.ContainsFunc(byToken[id], needsHash)
	}
	if !needed {
		return nil
	}
	err := f.each(ctx, p, func(r *record) error {
		if f.bad.Has(p.base + r.row) {
			return nil
		}
		var own *key
		fields = r.split(fields)
		if len(p.keys) > 0 && p.place >= f.now {
			own = p.keys[int(r.row+1)%len(p.keys)]
		}
		for _, each := range fields {
			c := &columns[each.column]
			if c.role == ref {
				n.begin("")
				n.add("", c.kind, each.text)
				n.sum().deal(dealer, uint64(newHolder(p.base+r.row, f.keys.all[0], false)))
			}
			for _, k := range byToken[each.column] {
				if k.ranked != nil {
					continue
				}
				hash, size, ok := n.ofRecord(k, c.name, r, fields, columns)
				if ok && size > longestKey && k.unique {
					f.add(f.broken, p.base+r.row, cause{kind: tooLong, key: k.number}.encode())
				} else if ok {
					merges := own != nil && (own == k || own.withEnds && own.like(k))
					hash.deal(dealer, uint64(newHolder(p.base+r.row, k, merges)))
				}
			}
		}
		return dealer.Err()
	})
	if err != nil {
		return err
	}
	return dealer.Flush()
}

// compare calls meet with each record that has the hash of an earlier one.
func (f *folding) compare(ctx context.Context) error {
	err := parallel(ctx, hashBuckets, func(context.Context) (func(int) error, func() error) {
		firsts, seconds := map[keyHash]int64{}, map[keyHash]int64{}
		return func(bucket int) error {
			clear(firsts)
			twins := false
			err := eachHash(f.hashes, bucket, func(n keyHash, h holder) {
				first, met := firsts[n]
				twins = twins || met
				if !met || h.number() < first {
					firsts[n] = h.number()
				}
			})
			if err != nil || !twins {
				return err
			}
			clear(seconds)
			err = eachHash(f.hashes, bucket, func(n keyHash, h holder) {
				if number := h.number(); !h.merges() && number != firsts[n] {
					seconds[n] = min(cmp.Or(seconds[n], number), number)
				}
			})
			return cmp.Or(err, eachHash(f.hashes, bucket, func(n keyHash, h holder) {
				if first := firsts[n]; first != h.number() {
					f.meet(h, first, seconds[n])
				}
			}))
		}, nil
	})
	return cmp.Or(err, f.err)
}

// rejectDuplicates rejects what the last round has found, and with it the rows that earlier ones have folded into it.
func (f *folding) rejectDuplicates(earlier []*folding) error {
	err := f.broken.Each(func(key, why value.Reader) error {
		number := spill.Int(key)
		return f.markBad(partOf(f.parts, number), number, why)
	})
	for _, round := range slices.Backward(earlier) {
		if err == nil && f.bad != nil {
			err = round.done.Each(0, f.rejectFolded)
		}
	}
	return err
}

// rejectFolded takes entries of done, and rejects each record that has gone into a bad one.
func (f *folding) rejectFolded(folds []byte) error {
	const size = 24
	for fold := range slices.Chunk(folds, size) {
		later, into, previous := spill.Int(fold), spill.Int(fold[8:]), spill.Int(fold[16:])
		if !f.bad.Has(into) {
			continue
		}
		p := partOf(f.parts, later)
		p.count(p != partOf(f.parts, previous), -1)
		if err := f.markBad(p, later, cause{kind: foldedIntoBad, other: into}.encode()); err != nil {
			return err
		}
	}
	return nil
}
