package offline

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/resolve"
)

// folding is one round of making one record of those that share a key.
type folding struct {
	*load
	parts []*part
	// The steps before the place now have had their turn, and merge no more. If stepwise is set, those after it wait.
	now      int
	stepwise bool
	// hashes holds that of every key of every record.
	hashes *spill.Buckets

	mu sync.Mutex // guards the rest
	// next is the place of the first step that waits with something to fold, or 0.
	next int
	// first holds the records that others go into, and later those others.
	first, later spill.Bits
	// byNumber holds where each later record goes, and then the records themselves.
	byNumber *spill.Sorter
	// broken holds the causes of the records that break a constraint. They count only if nothing is folded.
	broken *spill.Sorter
	// done holds each record that was folded, where it went, and the one before it there.
	done *spill.Buckets
	err  error
}

func encodeInt(number int64) []byte { return spill.AppendInt(nil, number) }

func (f *folding) add(to *spill.Sorter, number int64, data []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil {
		f.err = to.Add(encodeInt(number), data)
	}
}

// meet takes a record that has the hash of an earlier one. Second is the next that has it without merging by it, or 0.
func (f *folding) meet(h holder, first, second int64) {
	k, p := f.keys.all[h.key()], partOf(f.parts, h.number())
	repeats := cause{kind: duplicate, key: k.number, other: first}
	// A row that only creates is judged in its turn too, since a later step may change it or its twin.
	if judged := f.stepwise && k.unique && len(p.keys) == 0 && p.place >= f.now; !h.merges() && !judged {
		if k.unique {
			f.add(f.broken, h.number(), repeats.encode())
		}
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.stepwise && p.place > f.now:
		f.next = min(cmp.Or(f.next, p.place), p.place)
	case !h.merges():
		f.err = cmp.Or(f.err, f.markBad(p, h.number(), repeats.encode()))
	case k.withEnds && second != 0 && second < h.number():
		f.err = cmp.Or(f.err, f.markBad(p, h.number(), cause{kind: matchesSeveral}.encode()))
	case !f.later.Has(h.number()): // a row may give a label twice
		f.first.Add(first)
		f.later.Add(h.number())
		f.err = cmp.Or(f.err, f.byNumber.Add(encodeInt(h.number()), encodeInt(first)))
	}
}

// extract moves the records that take part in a fold out of their part, and into byNumber.
func (f *folding) extract(ctx context.Context, p *part) error {
	if !f.first.Any(p.base+1, p.base+p.rows) && !f.later.Any(p.base+1, p.base+p.rows) {
		return nil
	}
	bucket := f.newBucket()
	rest := f.stage.Dealer()
	var b []byte
	err := f.each(ctx, p, func(r *record) error {
		b = r.appendTo(b[:0])
		if number := p.base + r.row; f.first.Has(number) || f.later.Has(number) {
			f.add(f.byNumber, number, b)
		} else {
			rest.Add(bucket, b)
		}
		return nil
	})
	p.bucket = bucket
	p.links = nil
	return cmp.Or(err, rest.Flush())
}

func (f *folding) fold(ctx context.Context) error {
	err := eachPart(ctx, f.parts, f.extract)
	if err != nil || f.err != nil {
		return cmp.Or(err, f.err)
	}
	grouped := f.newSorter()
	if err := f.group(grouped); err != nil {
		return err
	}
	f.first, f.later = nil, nil
	return f.merge(ctx, grouped)
}

// group sorts the records by where they go. One that would go into a later record waits for the next round.
func (f *folding) group(grouped *spill.Sorter) error {
	var into int64
	return f.byNumber.Each(func(key, data value.Reader) error {
		number := spill.Int(key)
		if f.later.Has(number) && into == 0 {
			into = spill.Int(data)
			return nil
		}
		if into == 0 || f.later.Has(into) {
			into = number
		}
		group := encodeInt(into)
		into = 0
		return grouped.Add(group, slices.Concat(key, data))
	})
}

// count notes that a record has gone into another, or with -1 takes that back. As in a load, a step's first row of an
// entity counts as written.
func (p *part) count(firstOfStep bool, n int64) {
	if firstOfStep {
		p.matched += n
	} else {
		p.folded += n
	}
}

// merge applies each group's rows in order, and adds the result to the part of the first.
func (f *folding) merge(ctx context.Context, grouped *spill.Sorter) error {
	dealer := f.stage.Dealer()
	done := f.done.Dealer()
	absorbed := map[[2]*part]bool{}
	var first record
	var to *part
	var last int64
	var fields, later []field
	flush := func() {
		if to == nil {
			return
		}
		first.fields = nil
		for _, each := range fields {
			first.fields = each.appendTo(first.fields)
		}
		dealer.Add(to.bucket, first.appendTo(nil))
		to.longest = max(to.longest, len(first.fields))
	}
	err := grouped.Each(func(into, data value.Reader) error {
		from := partOf(f.parts, spill.Int(data))
		previous := last
		last = spill.Int(data)
		if last == spill.Int(into) {
			flush()
			first.cut(data[8:])
			to = from
			fields = first.split(fields)
			return context.Cause(ctx)
		}
		done.Add(0, slices.Concat(encodeInt(last), into, encodeInt(previous)))
		from.count(from != partOf(f.parts, previous), 1)
		var r record
		r.cut(data[8:])
		later = r.split(later)
		fields = f.apply(fields, later, to, from)
		if from != to && !absorbed[[2]*part{to, from}] {
			absorbed[[2]*part{to, from}] = true
			to.multiline = to.multiline || from.multiline
			maps.Copy(to.used, from.used)
		}
		return nil
	})
	flush()
	return cmp.Or(err, dealer.Flush(), done.Flush())
}

// apply changes an entity's fields as a later row would.
func (f *folding) apply(fields, later []field, to, from *part) []field {
	if to.changed == nil {
		to.changed = map[string]int{}
	}
	columns := f.columns.all
	for _, each := range later {
		c := columns[each.column]
		if !resolve.Change.Sets(each.createOnly) {
			continue
		}
		at := -1
		if c.role != ref {
			at = slices.IndexFunc(fields, func(old field) bool {
				return columns[old.column].name == c.name && columns[old.column].role == c.role
			})
		}
		differs := at < 0 || fields[at].column != each.column || !bytes.Equal(fields[at].text, each.text)
		if to != from && c.role == property && differs {
			to.changed[c.name] = max(to.changed[c.name], from.place)
		}
		if at < 0 {
			fields = append(fields, each)
		} else {
			fields[at] = each
		}
	}
	return fields
}
