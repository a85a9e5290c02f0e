package offline

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/resolve"
)

// This file gives each relationship the numbers of its nodes.

const (
	// windowRows is how many rows have their ends in memory at once.
	windowRows = 1 << 18
	linkBytes  = 12
)

// endAt says whose end a hash is.
func (p *part) endAt(row int64, side int) uint64 {
	return uint64(p.number)<<rowBits | uint64(row)<<1 | uint64(side)
}

// unpack makes hashes of the packed keys that no ranks can find.
func (l *load) unpack(ctx context.Context, p *part) error {
	var sides []int
	for side, packed := range p.packed {
		if packed && p.endKeys[side].ranked == nil {
			sides = append(sides, side)
		}
	}
	if sides == nil {
		return nil
	}
	dealer := l.ends.Dealer()
	var n hasher
	err := l.each(ctx, p, func(r *record) error {
		for _, side := range sides {
			if k := p.endKeys[side]; r.ends[side] != 0 {
				n.begin(k.token)
				n.text = strconv.AppendInt(n.text[:0], unpackKey(r.ends[side]), 10)
				n.add(k.properties[0], "long", n.text)
				n.sum().deal(dealer, p.endAt(r.row, side))
			}
		}
		return dealer.Err()
	})
	return cmp.Or(err, dealer.Flush())
}

// checkOrder is because all ends are found among the nodes as the last step leaves them.
func (l *load) checkOrder() error {
	for _, p := range l.relationships {
		for _, nodes := range l.nodes {
			for name, place := range nodes.changed {
				finds := func(k *key) bool {
					return k != nil && slices.Contains(k.properties, name) && l.reaches(k, nodes)
				}
				if place > p.place && nodes.place <= p.place && slices.ContainsFunc(p.endKeys[:], finds) {
					return fmt.Errorf("%s finds its ends by the property %q, which the ends of %s change later, "+
						"and files cannot follow that: "+
						"set it in an entry of nodes, or change the order of the two", p.step, name, l.Steps()[place])
				}
			}
		}
	}
	return nil
}

func (l *load) join(ctx context.Context, hashes *spill.Buckets) error {
	l.badNodes = slices.Clone(l.bad)
	if err := l.checkOrder(); err != nil {
		return err
	} else if err := eachPart(ctx, l.relationships, l.unpack); err != nil {
		return err
	}
	// The windows of all parts are numbered through.
	links := l.newBuckets(hashChunk)
	windows := 0
	for _, p := range l.relationships {
		p.links = links
		p.firstWindow = windows
		windows += int(p.rows/windowRows) + 1
	}
	err := parallel(ctx, hashBuckets, func(context.Context) (func(int) error, func() error) {
		nodes := map[keyHash]int64{}
		dealer := links.Dealer()
		return func(bucket int) error {
			if err := l.gather(nodes, hashes, bucket); err != nil {
				return err
			}
			return eachHash(l.ends, bucket, func(n keyHash, end uint64) {
				if node := nodes[n]; node != 0 {
					var link [linkBytes]byte
					place := end & (1<<rowBits - 1)
					binary.LittleEndian.PutUint32(link[:], uint32(place%(2*windowRows)))
					binary.LittleEndian.PutUint64(link[4:], uint64(node))
					dealer.Add(l.relationships[end>>rowBits].firstWindow+int(place/(2*windowRows)), link[:])
				}
			})
		}, dealer.Flush
	})
	hashes.Close()
	l.ends.Close()
	if err != nil {
		return err
	}
	return eachPart(ctx, l.relationships, l.checkEnds)
}

// gather reads the hashes of one bucket's good nodes.
func (l *load) gather(nodes map[keyHash]int64, hashes *spill.Buckets, bucket int) error {
	clear(nodes)
	return eachHash(hashes, bucket, func(n keyHash, h holder) {
		number := h.number()
		if l.bad.Has(number) {
			return
		}
		found := resolve.Match(cmp.Or(nodes[n], resolve.Missing), number)
		if found == resolve.Ambiguous {
			l.keys.share(h.key())
		}
		nodes[n] = found
	})
}

// attach gives a function that fills in the ends of a part's records. These must come in the order of their rows.
func (p *part) attach() func(*record) error {
	ends := make([]int64, 2*min(p.rows+1, windowRows))
	loaded := -1
	return func(r *record) (err error) {
		if window := int(r.row / windowRows); window != loaded {
			clear(ends)
			loaded = window
			err = p.links.Each(p.firstWindow+window, func(links []byte) error {
				for ; len(links) > 0; links = links[linkBytes:] {
					ends[binary.LittleEndian.Uint32(links)] = int64(binary.LittleEndian.Uint64(links[4:]))
				}
				return nil
			})
		}
		for side, packed := range r.ends {
			if nodes := p.endKeys[side].ranked; nodes == nil || packed == 0 {
				r.ends[side] = ends[r.row%windowRows*2+int64(side)]
			} else if row := nodes.ranks.row(unpackKey(packed)); row != 0 {
				r.ends[side] = nodes.base + row
			} else {
				r.ends[side] = 0
			}
		}
		return err
	}
}

// checkEnds rejects the records that lack an end, and sees whether the others are in order.
func (l *load) checkEnds(ctx context.Context, p *part) error {
	p.rising = true
	var last [2]int64
	// As in a load, it does not see the nodes that a later step merges.
	var seen int64
	for _, nodes := range l.nodes {
		if nodes.place <= p.place {
			seen = nodes.base + nodes.rows
		}
	}
	return l.each(ctx, p, func(r *record) error {
		found := r.ends
		for side, node := range found {
			if node == 0 || node > seen || node > 0 && l.badNodes.Has(node) {
				found[side] = resolve.Missing
			}
		}
		if side, bad := resolve.BadEnd(found); bad {
			return l.markBad(p, p.base+r.row, cause{kind: badEnd, key: side, other: found[side]}.encode())
		}
		p.rising = p.rising && (r.ends[0] > last[0] || r.ends[0] == last[0] && r.ends[1] > last[1])
		p.sources = [2]int64{cmp.Or(p.sources[0], r.ends[0]), r.ends[0]}
		last = r.ends
		return nil
	})
}

// apart tells that no two relationships of a part have the same ends, and that no other part's have those and its type.
// That is so for a foreign key or a join table that is read by its key, and spares the comparison.
func (l *load) apart(p *part) bool {
	own := p.step.Relationships.Type
	return p.rising && !slices.ContainsFunc(l.relationships, func(other *part) bool {
		theirs := other.step.Relationships.Type
		sharesType := own == theirs || own == "" || theirs == ""
		overlaps := other.sources[0] <= p.sources[1] && p.sources[0] <= other.sources[1]
		return other != p && sharesType && (!other.rising || overlaps)
	})
}
