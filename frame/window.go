package frame

import (
	"errors"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// WindowOptions say which rows belong together, and in what order.
type WindowOptions struct {
	// By names the key of the partitions. Without one, all rows are one partition.
	By []string
	// Sort orders each partition, as Frame.Sort does. Without it, the rows count in their own order.
	Sort []string
}

// Window adds a column for each value, and leaves the rows as they are. A plain aggregate is over the row's whole
// partition. The others are RowNumber, Rank, DenseRank, Shift, and aggregates that are Cumulative or Rolling.
func (f *Frame) Window(opts WindowOptions, values ...Aggregate) (*Frame, error) {
	return f.viaStream(func(s *Stream) (*Stream, error) { return s.Window(opts, values...) })
}

// Window is as in Frame. What does not fit in memory goes to a temporary file, but where the
// order of the rows counts, each partition must fit.
func (s *Stream) Window(opts WindowOptions, values ...Aggregate) (*Stream, error) {
	if len(values) == 0 {
		return s.refuse(errors.New("name a value to add, such as Rank or Sum"))
	}
	for _, a := range values {
		if err := a.check(); err != nil {
			return s.refuse(err)
		} else if (a.verb == verbRank || a.verb == verbDenseRank) && len(opts.Sort) == 0 {
			return s.refuse(a.failure(errors.New("name the columns to sort by")))
		}
	}
	k := keyed{key: opts.By, operate: func(f *Frame) (*Frame, error) { return f.window(opts, values) }}
	if len(opts.Sort) == 0 && !slices.ContainsFunc(values, Aggregate.ofWindows) {
		k.crowded = func(open func() *Stream) (*Stream, error) {
			results, err := collected(open().Group(nil, values...))
			if err != nil {
				return nil, err
			}
			return open().Join(results, JoinOptions{Kind: CrossJoin})
		}
	}
	return s.byKey(k)
}

func (f *Frame) window(opts WindowOptions, values []Aggregate) (*Frame, error) {
	key, err := f.find(opts.By...)
	if err != nil {
		return nil, err
	}
	record, sorted, err := f.ordered(opts.Sort)
	if err != nil {
		return nil, err
	}
	w := &partitions{groups: groupsOf(record, key), plain: f.header, sort: opts.Sort}
	w.header = f.header
	w.order, w.starts = gather(value.MapList(sorted, func(row int32) int32 { return w.of[row] }), len(w.first))
	for i, place := range w.order {
		w.order[i] = sorted[place]
	}
	for _, a := range values {
		switch {
		case a.verb == verbShift:
			err = w.shift(a)
		case a.positional():
			w.number(a)
		case a.sliding:
			err = w.slide(a)
		default:
			err = w.repeat(a)
		}
		if err != nil {
			return nil, err
		}
	}
	return newFrame(f.header, record).beside(w.fields, w.arrays, w.warnings)
}

// partitions is groups whose result has a value for each row.
type partitions struct {
	*groups
	// plain is the header before any value has added warnings.
	plain header
	sort  []string
	// order lists the rows partition by partition, each in its order, and starts tells where each begins.
	order, starts []int32
}

func (w *partitions) each(visit func(rows []int32)) {
	for i := range w.first {
		visit(w.order[w.starts[i]:w.starts[i+1]])
	}
}

func (w *partitions) shift(a Aggregate) error {
	at, err := w.find(a.columns...)
	if err != nil {
		return err
	}
	sources := make([]int32, len(w.of))
	w.each(func(rows []int32) {
		for i, row := range rows {
			sources[row] = column.None
			if a.offset <= i && a.offset > i-len(rows) {
				sources[row] = rows[i-a.offset]
			}
		}
	})
	return w.rows(at[0], a.title(), sources)
}

func (w *partitions) number(a Aggregate) {
	var ties []int32
	if a.verb != verbRowNumber {
		ties = groupsOf(w.record, value.MapList(w.sort, func(name string) int {
			at, _, _ := w.direction(name) // the rows have been sorted by it
			return at
		})).of
	}
	numbers := make([]int64, len(w.of))
	w.each(func(rows []int32) {
		var number int64
		for i, row := range rows {
			switch {
			case i > 0 && ties != nil && ties[row] == ties[rows[i-1]]:
			case a.verb == verbDenseRank:
				number++
			default:
				number = int64(i) + 1
			}
			numbers[row] = number
		}
	})
	addNumbers(w.groups, a.title(), numbers, nil)
}

// repeat gives each row the value of its whole partition.
func (w *partitions) repeat(a Aggregate) (err error) {
	g := &groups{header: w.plain, record: w.record, of: w.of, first: w.first}
	if len(w.sort) > 0 && (a.verb == verbFirst || a.verb == verbLast || a.verb == verbCollect) {
		g.of = value.MapList(w.order, func(row int32) int32 { return w.of[row] })
		if g.record, err = take(w.record, w.order); err != nil {
			return err
		}
	}
	if err := g.apply(a); err != nil {
		return err
	}
	arrays, err := column.TakeAll(g.arrays, w.of)
	w.add(g, arrays)
	return err
}

func (w *partitions) slide(a Aggregate) error {
	rows := column.Sequence[int32](len(w.of))
	g := &groups{header: w.plain, record: w.record, of: rows, first: rows, frames: &frames{w, a.span}}
	err := g.apply(a)
	w.add(g, g.arrays)
	return err
}

// frames gives each row the last rows of its partition, up to itself and at most span of them.
type frames struct {
	partitions *partitions
	span       int
}

// slide turns the state of each row into that of its frame, if there are frames. It cuts a partition into blocks of the
// span, so that each frame is the end of one block and the start of the next. Nothing is ever subtracted, so a
// NaN or a huge number leaves no trace once it is out of the frame.
func slide[S any](f *frames, states []S, plus func(earlier, later S) S) []S {
	if f == nil {
		return states
	}
	w := f.partitions
	parts := min(len(w.first), 64)
	inParallel(parts, func(part int) {
		var own []S // those of one partition, side by side, which spares the processor's cache
		for i := part; i < len(w.first); i += parts {
			rows := w.order[w.starts[i]:w.starts[i+1]]
			own = slices.Grow(own[:0], len(rows))
			for _, row := range rows {
				own = append(own, states[row])
			}
			slideOne(own, f.span, plus, rows, states)
		}
	})
	return states
}

// slideOne takes the states of a partition's rows, and sets their results.
func slideOne[S any](own []S, span int, plus func(earlier, later S) S, rows []int32, results []S) {
	for start := 0; start < len(rows); start += span {
		for i := start - 2; i > start-span && i >= 0; i-- { // the block before now holds the sums of its ends
			own[i] = plus(own[i], own[i+1])
		}
		running := own[start]
		for i, row := range rows[start:][:min(span, len(rows)-start)] {
			if i > 0 {
				running = plus(running, own[start+i])
			}
			if start > 0 && i+1 < span {
				results[row] = plus(own[start+i-span+1], running)
			} else {
				results[row] = running
			}
		}
	}
}

// eachSorted shows the numbers in each row's frame, in the order of package slices.
func (f *frames) eachSorted(numbers []float64, null func(row int) bool, see func(row int32, sorted []float64)) {
	var held []float64
	f.partitions.each(func(rows []int32) {
		held = held[:0]
		for i, row := range rows {
			if i >= f.span && !null(int(rows[i-f.span])) {
				at, _ := slices.BinarySearch(held, numbers[rows[i-f.span]])
				held = slices.Delete(held, at, at+1)
			}
			if !null(int(row)) {
				at, _ := slices.BinarySearch(held, numbers[row])
				held = slices.Insert(held, at, numbers[row])
			}
			see(row, held)
		}
	})
}
