package bulk

import (
	"cmp"
	"context"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/spill"
)

// This file finds the records that share a key.

// holder is a record that has a name: its number, the key's, and whether it merges by that key.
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

// settle folds each record that merges into the first with its key, and then rejects each that
// breaks a constraint. It gives the names of the records. A fold can give a record more names, so it is repeated.
func (l *load) settle(ctx context.Context, parts []*part) (*spill.Buckets, error) {
	var rounds []*folding
	now, stepwise := 0, l.tangled(parts)
	for {
		l.rank(parts)
		names, f := l.newBuckets(nameChunk), l.newFolding(parts, now, stepwise)
		err := eachPart(ctx, parts, func(ctx context.Context, p *part) error { return l.name(ctx, p, names, f) })
		if err == nil {
			err = l.compare(ctx, names, f)
		}
		if err != nil {
			return nil, err
		} else if f.later == nil && f.next == 0 {
			return names, l.condemn(parts, f, rounds)
		}
		_, _ = names.Close(), f.broken.Close() // the next round finds what still holds
		if f.later == nil {
			now = f.next
		} else if rounds, err = append(rounds, f), f.fold(ctx); err != nil {
			return nil, err
		}
	}
}

// tangled tells that the steps know one entity by two keys. A step may then change what a later one looks for, so they must fold in turn.
func (l *load) tangled(parts []*part) bool {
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

// name deals out every name of a part's records.
func (l *load) name(ctx context.Context, p *part, names *spill.Buckets, f *folding) error {
	byToken, columns, dealer := l.keys.byToken[0], l.columns.all, names.Dealer()
	apart := false
	if p.step.Nodes == nil && !p.ofEnds {
		byToken, apart = l.keys.byToken[1], l.apart(p)
	}
	var n namer
	var fields []field
	needed := false
	for id := range p.used {
		needed = needed || columns[id].role == ref || slices.ContainsFunc(byToken[id], func(k *key) bool { return k.ranked == nil && (!k.withEnds || !apart) })
	}
	if !needed {
		return nil
	}
	err := l.each(ctx, p, func(r *record) error {
		if l.bad.Has(p.base + r.row) {
			return nil
		}
		var own *key
		if fields = r.split(fields); len(p.keys) > 0 && p.place >= f.now {
			own = p.keys[int(r.row+1)%len(p.keys)]
		}
		for _, each := range fields {
			c := &columns[each.column]
			if c.role == ref {
				n.begin("")
				n.add("", c.kind, each.text)
				n.name().deal(dealer, uint64(newHolder(p.base+r.row, l.keys.all[0], false)))
			}
			for _, k := range byToken[each.column] {
				if k.ranked != nil {
					continue
				}
				name, size, ok := n.ofRecord(k, c.name, r, fields, columns)
				if ok && size > longestKey && k.unique {
					f.breaks(p.base+r.row, cause{kind: tooLong, key: k.number})
				} else if ok {
					name.deal(dealer, uint64(newHolder(p.base+r.row, k, own != nil && (own == k || own.withEnds && own.like(k)))))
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

// compare tells the folding of each record that has the name of an earlier one.
func (l *load) compare(ctx context.Context, names *spill.Buckets, f *folding) error {
	return parallel(ctx, nameBuckets, func(context.Context) (func(int) error, func() error) {
		firsts, seconds := map[name]int64{}, map[name]int64{}
		return func(bucket int) error {
			clear(firsts)
			twins := false
			err := eachName(names, bucket, func(n name, h uint64) {
				first, met := firsts[n]
				if twins = twins || met; !met || holder(h).number() < first {
					firsts[n] = holder(h).number()
				}
			})
			if err != nil || !twins {
				return err
			}
			clear(seconds)
			err = eachName(names, bucket, func(n name, h uint64) {
				if number := holder(h).number(); !holder(h).merges() && number != firsts[n] {
					seconds[n] = min(cmp.Or(seconds[n], number), number)
				}
			})
			return cmp.Or(err, eachName(names, bucket, func(n name, h uint64) {
				if first := firsts[n]; first != holder(h).number() {
					f.twin(holder(h), first, seconds[n])
				}
			}))
		}, func() error { return f.failure() }
	})
}

// condemn rejects what the last round has found, and with it the rows that were folded into it.
func (l *load) condemn(parts []*part, last *folding, rounds []*folding) error {
	next, err := last.broken.Sorted()
	if err != nil {
		return err
	}
	err = drain(next, func(number int64, why []byte) error { return l.markBad(partOf(parts, number), number, why) })
	for _, f := range slices.Backward(rounds) {
		if err != nil || l.bad == nil {
			break
		}
		err = f.eachFold(func(later, into int64, firstOfStep bool) error {
			if !l.bad.Has(into) {
				return nil
			}
			partOf(parts, later).count(firstOfStep, -1)
			return l.markBad(partOf(parts, later), later, cause{kind: foldedIntoBad, other: into}.encode())
		})
	}
	return err
}
