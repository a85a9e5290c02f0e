package frame

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/schema"
)

// JoinKind says which rows a join gives.
type JoinKind string

// The zero value is InnerJoin.
const (
	InnerJoin JoinKind = "inner" // a row for each match
	LeftJoin  JoinKind = "left"  // also the left rows without a match, beside nulls
	RightJoin JoinKind = "right" // also the right rows without a match, beside nulls
	OuterJoin JoinKind = "outer" // also the rows of both sides without a match
	SemiJoin  JoinKind = "semi"  // only the left rows with a match, once each and as they are
	AntiJoin  JoinKind = "anti"  // only the left rows without a match, as they are
	CrossJoin JoinKind = "cross" // each left row with each right row; it has no key
)

// JoinOptions say how rows match. A key with a null matches nothing, and 1 matches 1.0.
type JoinOptions struct {
	Kind JoinKind
	// On names the columns of the key.
	On []string
	// RightOn names them in the right frame, if they differ there.
	RightOn []string
	// Suffix ends the name of a right column that the left has too. It is "_right" unless set.
	Suffix string
}

func (o JoinOptions) is(kinds ...JoinKind) bool { return slices.Contains(kinds, o.Kind) }

// Join gives the left columns and then the right ones, less the right key. Rows are in the left order, then in
// the right. Right rows without a match come last, with their key in the columns of the left key.
func (f *Frame) Join(right *Frame, opts JoinOptions) (*Frame, error) {
	return f.viaStream(func(s *Stream) (*Stream, error) { return s.Join(right, opts) })
}

// Join is as in Frame. Only the right side is held in memory. Chain.Join takes a stream there too.
func (s *Stream) Join(right *Frame, opts JoinOptions) (*Stream, error) {
	if right == nil {
		return s.refuse(errNoFrame)
	}
	return s.join(right.held(), opts)
}

// join takes over both streams.
func (s *Stream) join(right *Stream, opts JoinOptions) (matched *Stream, err error) {
	defer func(right *Stream) { _ = right.Close() }(right) // it has ended, or there is an error to report
	if opts.RightOn == nil {
		opts.RightOn = opts.On
	}
	if _, _, err := opts.keys(s.header, right.header); err != nil {
		return s.refuse(fmt.Errorf("join: %w", err))
	}
	if opts.is(SemiJoin, AntiJoin) {
		if right, err = right.Select(distinct(slices.Clone(opts.RightOn))...); err != nil {
			return s.refuse(err)
		}
	}
	right.inMemory = right.inMemory || s.inMemory
	var alone *Stream
	whole, err := right.whole()
	switch {
	case err != nil:
	case whole != nil:
		matched, alone, err = s.match(whole, opts)
	default:
		matched, alone, err = s.matchOnDisk(right, opts)
	}
	if err != nil {
		return s.refuse(err)
	} else if alone == nil {
		return matched, nil
	}
	outputs, _ := opts.added(s.header, alone.header)
	for i, name := range opts.On {
		if slices.Index(opts.On, name) == i {
			outputs = append(outputs, alone.carried(alone.arrow.FieldIndices(opts.RightOn[i])[0], name)...)
		}
	}
	if alone, err = alone.project(outputs); err != nil {
		return matched.refuse(err)
	}
	return matched.Concat(alone)
}

// added gives the right columns of the result, and their positions on the right.
func (o JoinOptions) added(left, right header) (outputs []output, positions []int) {
	for _, at := range right.mainColumns() {
		name := right.columns[at].Name
		if slices.Contains(o.RightOn, name) {
			continue
		} else if left.arrow.HasField(name) {
			name += cmp.Or(o.Suffix, "_right")
		}
		outputs = append(outputs, right.carried(at, name)...)
		positions = append(positions, right.withCompanion(at)...)
	}
	return outputs, positions
}

// match gives the rows that the left ones make. If the kind keeps them, it also gives the right rows
// that have no match, which are known once the first stream has ended.
func (s *Stream) match(right *Frame, opts JoinOptions) (matched, alone *Stream, _ error) {
	whole, err := right.singleRecord()
	if err != nil {
		return nil, nil, err
	}
	leftKey, rightKey, err := opts.keys(s.header, right.header)
	if err != nil {
		return nil, nil, err
	}
	keys := column.NewKeys(len(rightKey))
	numbers := keys.Add(whole, rightKey)
	if opts.is(SemiJoin, AntiJoin) {
		matched, err = s.keep(func(record arrow.Record) (rows []int32, _ error) {
			for row, number := range lookUp(keys, record, leftKey) {
				if (number == column.None) == (opts.Kind == AntiJoin) {
					rows = append(rows, int32(row))
				}
			}
			return rows, nil
		})
		return matched, nil, err
	}

	fields := s.arrow.Fields()
	layout := column.Sequence[int](len(s.columns))
	outputs, positions := opts.added(s.header, right.header)
	for i, o := range outputs {
		o.field.Nullable = true
		fields = append(fields, o.field)
		layout = append(layout, len(s.columns)+positions[i])
	}
	var met []bool
	if opts.is(RightJoin, OuterJoin) {
		met = make([]bool, keys.Len())
		alone = right.unmet(whole, func(row int) bool { return met[numbers[row]] })
	}
	order, starts := gather(numbers, keys.Len())
	if keys.Len() == right.Len() { // each key's number is then its row
		order = nil
	}
	width := column.Widest(whole.Columns()...)
	matched, err = s.pair(fields, layout, right.warnings, func(record arrow.Record) pairing {
		found := lookUp(keys, record, leftKey)
		return pairing{
			others: whole.Columns(), width: width, order: order, alone: opts.is(LeftJoin, OuterJoin),
			span: func(row int) (from, to int32) {
				if found[row] == column.None {
					return 0, 0
				} else if met != nil {
					met[found[row]] = true
				}
				if order == nil {
					return found[row], found[row] + 1
				}
				return starts[found[row]], starts[found[row]+1]
			},
		}
	})
	return matched, alone, err
}

// lookUp is Keys.Find on all cores, for it mostly waits for memory.
func lookUp(keys *column.Keys, record arrow.Record, key []int) []int32 {
	const piece = 1 << 12
	rows := record.NumRows()
	found := make([]int32, rows)
	inParallel(int(rows+piece-1)/piece, func(i int) {
		from := int64(i) * piece
		copy(found[from:], keys.Find(record.NewSlice(from, min(from+piece, rows)), key))
	})
	return found
}

// unmet gives the rows of the frame's one record that no left row has met by the time it is read.
func (f *Frame) unmet(whole arrow.Record, met func(row int) bool) *Stream {
	row := 0
	return &Stream{header: f.header, source: Producer{
		Close: func() error { return nil },
		Next: func() (arrow.Record, error) {
			if row == f.Len() {
				return nil, io.EOF
			}
			var rows []int32
			for ; row < f.Len() && len(rows) < pairRows; row++ {
				if !met(row) {
					rows = append(rows, int32(row))
				}
			}
			return take(whole, rows)
		},
	}}
}

// rightRowColumn is rowColumn for the right side.
const rightRowColumn = "\x00right row"

// diskJoin splits both sides by their keys, until each part of the right one fits in memory.
type diskJoin struct {
	opts                   JoinOptions
	matches, lone          *store
	matchedRuns, aloneRuns []*run
}

// matchOnDisk is match for a right side that does not fit in memory.
func (s *Stream) matchOnDisk(right *Stream, opts JoinOptions) (matched, alone *Stream, err error) {
	j := &diskJoin{opts: opts, matches: s.newStore(), lone: s.newStore()}
	defer func() {
		if err != nil {
			err = errors.Join(err, j.matches.blocks.Close(), j.lone.blocks.Close())
		}
	}()
	if s, err = s.numbered(rowColumn); err != nil {
		return nil, nil, err
	}
	if opts.is(RightJoin, OuterJoin) {
		if right, err = right.numbered(rightRowColumn); err != nil {
			return nil, nil, err
		}
	}
	if err := j.inParts(s, right, j.matches.width()); err != nil {
		return nil, nil, err
	}
	matched, err = j.matches.inOrder(j.matchedRuns, rowColumn, rightRowColumn)
	if err == nil && j.aloneRuns != nil {
		alone, err = j.lone.inOrder(j.aloneRuns, rightRowColumn)
	}
	return matched, alone, err
}

func (j *diskJoin) inParts(left, right *Stream, count int) error {
	st := left.newStore()
	defer st.blocks.Close()
	seed := maphash.MakeSeed()
	rights, err := st.split(right, j.opts.RightOn, seed, count)
	if err != nil {
		return err
	}
	lefts, err := st.split(left, j.opts.On, seed, count)
	for i := 0; i < count && err == nil; i++ {
		if parts := st.parts(rights[i]); parts > 1 {
			err = j.inParts(st.open(lefts[i]), st.open(rights[i]), parts)
		} else {
			err = j.part(st, lefts[i], st.open(rights[i]))
		}
	}
	return err
}

// part joins right rows that fit in memory, or else have one key. Every chunk of those matches the
// same left rows, so only the first says what becomes of the others.
func (j *diskJoin) part(st *store, left *run, right *Stream) error {
	for opts := j.opts; ; {
		chunk, last, err := right.chunk()
		if err != nil {
			return err
		}
		matched, alone, err := st.open(left).match(chunk, opts)
		r, err := j.matches.keep(matched, err)
		j.matchedRuns = append(j.matchedRuns, r)
		if err == nil && alone != nil {
			r, err = j.lone.keep(alone, nil)
			j.aloneRuns = append(j.aloneRuns, r)
		}
		switch {
		case err != nil || last || opts.is(SemiJoin, AntiJoin):
			return err
		case opts.Kind == LeftJoin:
			opts.Kind = InnerJoin
		case opts.Kind == OuterJoin:
			opts.Kind = RightJoin
		}
	}
}

func (o JoinOptions) keys(left, right header) (leftKey, rightKey []int, err error) {
	switch {
	case o.Kind == CrossJoin && len(o.On)+len(o.RightOn) > 0:
		return nil, nil, errors.New("a cross join pairs all rows, and takes no key")
	case o.Kind == CrossJoin:
	case !o.is("", InnerJoin, LeftJoin, RightJoin, OuterJoin, SemiJoin, AntiJoin):
		return nil, nil, fmt.Errorf("the kind is %q: use inner, left, right, outer, semi, anti or cross", o.Kind)
	case len(o.On) == 0 || len(o.On) != len(o.RightOn):
		return nil, nil, errors.New("name the key's columns in On, and as many in RightOn if they differ there")
	}
	if leftKey, err = left.find(o.On...); err != nil {
		return nil, nil, fmt.Errorf("on the left, %w", err)
	}
	if rightKey, err = right.find(o.RightOn...); err != nil {
		return nil, nil, fmt.Errorf("on the right, %w", err)
	}
	for i := range leftKey {
		a, b := left.columns[leftKey[i]], right.columns[rightKey[i]]
		if !canMatch(a.Type, b.Type) && !left.hasCompanion(leftKey[i]) && !right.hasCompanion(rightKey[i]) {
			return nil, nil, fmt.Errorf("%q is %s on the left, and %q is %s on the right, so no row could match: "+
				"cast one of them", a.Name, a.Type, b.Name, b.Type)
		}
		x, isDecimal := left.arrow.Field(leftKey[i]).Type.(arrow.DecimalType)
		y, ok := right.arrow.Field(rightKey[i]).Type.(arrow.DecimalType)
		if ok && isDecimal && x.GetScale() != y.GetScale() {
			return nil, nil, fmt.Errorf("%q and %q are decimals with different numbers of places, "+
				"and would be compared as text: cast both to float", a.Name, b.Name)
		}
	}
	return leftKey, rightKey, nil
}

func canMatch(a, b schema.Type) bool {
	if a.Elem != nil && b.Elem != nil {
		return canMatch(*a.Elem, *b.Elem)
	}
	return a.Kind == b.Kind || a.Kind == schema.KindNull || b.Kind == schema.KindNull || numeric(a) && numeric(b)
}

// gather lists the rows by their numbers, which are below count, and tells where each number's rows start.
// It leaves out those whose number is None.
func gather(numbers []int32, count int) (order, starts []int32) {
	starts = make([]int32, count+1)
	for _, number := range numbers {
		starts[number+1]++
	}
	starts[0] = 0
	for number := range count {
		starts[number+1] += starts[number]
	}
	order = make([]int32, starts[count])
	next := slices.Clone(starts)
	for row, number := range numbers {
		if number != column.None {
			order[next[number]] = int32(row)
			next[number]++
		}
	}
	return order, starts
}
