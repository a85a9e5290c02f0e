package frame

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"io"
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file lets the operations of frames run on a stream that does not fit in memory. They get it in parts, and
// their results are merged, so that rows, types and order are the same either way.

// allowance says how much of a stream an operation may hold. Its result inherits it.
type allowance struct {
	// inMemory is set where the rows will be collected, so that a temporary file would save nothing.
	inMemory bool
	// folder is for temporary files, or is empty for that of the system.
	folder string
	// ctx, if set, ends the work on temporary files. The source of the stream has its own.
	ctx context.Context
	// room takes the place of the usual budget, in tests.
	room int
}

// budget bounds the cost of the rows that are worked on at once. The work takes a few times as much.
func (a allowance) budget() int {
	if a.inMemory {
		return math.MaxInt
	}
	return cmp.Or(a.room, 32<<20)
}

// cost is a record's bytes, and those that sorting or numbering its rows takes.
func cost(record arrow.Record) int {
	return column.Used(record.Columns()...) + 32*int(record.NumRows())
}

// queue holds records for a second pass.
func (a allowance) queue() *spill.Records { return spill.NewRecords(a.folder, a.budget()) }

func (a allowance) stream(p Producer) (*Stream, error) {
	s, err := NewStream(p)
	if err == nil {
		s.allowance = a
	}
	return s, err
}

func (a allowance) streamOf(f *Frame, err error) (*Stream, error) {
	if err != nil {
		return nil, err
	}
	s := f.Stream()
	s.allowance = a
	return s, nil
}

func collected(s *Stream, err error) (*Frame, error) {
	if err != nil {
		return nil, err
	}
	return s.Collect()
}

// mapped gives what change makes of each record.
func (s *Stream) mapped(result *arrow.Schema, change func(arrow.Record) (arrow.Record, error)) (*Stream, error) {
	p := s.producer()
	next := p.Next
	p.Schema = result
	p.Rows = 0
	p.Next = func() (arrow.Record, error) {
		record, err := next()
		if err != nil {
			return nil, err
		}
		return change(record)
	}
	return s.stream(p)
}

// chunk reads about as many rows as the budget allows, and tells whether they are the last.
func (s *Stream) chunk() (_ *Frame, last bool, _ error) {
	var records []arrow.Record
	for held := 0; ; {
		f, err := s.Next()
		switch {
		case isEOF(err):
			return newFrame(s.header, records...), true, nil
		case err != nil:
			return nil, false, err
		case held >= s.budget():
			s.unread(f)
			return newFrame(s.header, records...), false, nil
		}
		records = append(records, f.records[0])
		held += cost(f.records[0])
	}
}

func (s *Stream) unread(f *Frame) { s.ahead = slices.Concat(f.records, s.ahead) }

// whole gives all rows if they fit the budget. Otherwise it gives nil, and leaves them in the stream.
func (s *Stream) whole() (*Frame, error) {
	f, last, err := s.chunk()
	if err != nil || last {
		return f, errors.Join(err, s.Close())
	}
	s.unread(f)
	return nil, nil
}

// reduced gives what an operation makes of each chunk. Its columns must not depend on the values.
func (s *Stream) reduced(operation func(*Frame) (*Frame, error)) (*Stream, error) {
	empty, err := operation(newFrame(s.header))
	if err != nil {
		return s.refuse(err)
	}
	return s.stream(Producer{
		Schema: empty.arrow, Warnings: s.warnings, Close: s.Close,
		Next: func() (arrow.Record, error) {
			f, _, err := s.chunk()
			if err != nil {
				return nil, err
			} else if f.Len() == 0 {
				return nil, io.EOF
			}
			if f, err = operation(f); err != nil {
				return nil, err
			}
			return f.singleRecord()
		},
	})
}

// rowColumn holds each row's place in its stream, by which the results of the parts are put in order again.
const rowColumn = "\x00row"

// numbered adds a column of the rows' places.
func (s *Stream) numbered(name string) (*Stream, error) {
	var seen int64
	field := arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64}
	return s.project(append(s.unchanged(), output{field: field, array: func(record arrow.Record) (arrow.Array, error) {
		places := make([]int64, record.NumRows())
		for i := range places {
			places[i] = seen
			seen++
		}
		return numberArray(field.Type, places, nil), nil
	}}))
}

// numberArray wraps the values. A row is null unless it has a value, which all have if that function is nil.
func numberArray[N int64 | float64](t arrow.DataType, values []N, has func(row int) bool) arrow.Array {
	var valid []byte
	nulls := 0
	if has != nil {
		valid = make([]byte, (len(values)+7)/8)
		for row := range values {
			if has(row) {
				valid[row/8] |= 1 << (row % 8)
			} else {
				nulls++
			}
		}
	}
	buffers := column.Buffers(valid, arrow.GetBytes(values))
	return array.MakeFromData(array.NewData(t, len(values), buffers, nil, nulls, 0))
}

// store is a temporary file of runs.
type store struct {
	allowance
	blocks *spill.Records
}

func (a allowance) newStore() *store { return &store{a, spill.NewRecords(a.folder, 0)} }

// width is the most runs that are written, or merged, at once.
func (st *store) width() int { return min(max(st.budget()>>18, 4), 128) }

// block reads some rows back. Every pass over a store comes through here, so this is where it is cancelled.
func (st *store) block(place int) (arrow.Record, error) {
	if st.ctx != nil && st.ctx.Err() != nil {
		return nil, st.ctx.Err()
	}
	return st.blocks.At(place)
}

// run is rows in a store, in blocks so small that some of each run fit in memory together.
type run struct {
	header
	blocks []int
	cost   int
	// hash is that of the first row's key, and several is set if another row's differs.
	hash    uint64
	several bool
}

// add appends some rows of a record to a run.
func (st *store) add(r *run, record arrow.Record, rows []int32) error {
	rowCost := cost(record)/max(int(record.NumRows()), 1) + 1
	for some := range slices.Chunk(rows, st.budget()/st.width()/2/rowCost+1) {
		block, err := take(record, some)
		if err != nil {
			return err
		}
		block = array.NewRecord(block.Schema(), value.MapList(block.Columns(), column.Compact), block.NumRows())
		r.blocks = append(r.blocks, st.blocks.Len())
		r.cost += cost(block)
		if err := st.blocks.Add(block); err != nil {
			return err
		}
	}
	return nil
}

// keep makes a run of an operation's result.
func (st *store) keep(s *Stream, err error) (*run, error) {
	if err != nil {
		return nil, err
	}
	r := &run{header: s.header}
	return r, s.Each(func(f *Frame) error { return st.add(r, f.records[0], column.Sequence[int32](f.Len())) })
}

// open reads a run, which stays in the store.
func (st *store) open(r *run) *Stream {
	left := r.blocks
	return &Stream{header: r.header, allowance: st.allowance, source: Producer{
		Close: func() error { return nil },
		Next: func() (arrow.Record, error) {
			if len(left) == 0 {
				return nil, io.EOF
			}
			place := left[0]
			left = left[1:]
			return st.block(place)
		},
	}}
}

// split deals a stream's rows into so many runs, by a hash of their key.
func (st *store) split(s *Stream, key []string, seed maphash.Seed, count int) ([]*run, error) {
	defer func() { _ = s.Close() }() // it has ended, or there is an error to report
	positions, err := s.find(key...)
	if err != nil {
		return nil, err
	}
	runs := make([]*run, count)
	for i := range runs {
		runs[i] = &run{header: s.header}
	}
	for last := false; !last; {
		var f *Frame
		if f, last, err = s.chunk(); err != nil {
			return nil, err
		}
		record, err := f.singleRecord()
		if err != nil {
			return nil, err
		}
		hashes := column.Hashes(record, positions, seed)
		rows, starts := gather(value.MapList(hashes, func(hash uint64) int32 {
			i, _ := bits.Mul64(hash, uint64(count))
			return int32(i)
		}), count)
		for i, r := range runs {
			own := rows[starts[i]:starts[i+1]]
			if len(r.blocks) == 0 && len(own) > 0 {
				r.hash = hashes[own[0]]
			}
			r.several = r.several || slices.ContainsFunc(own, func(row int32) bool { return hashes[row] != r.hash })
			if err := st.add(r, record, own); err != nil {
				return nil, err
			}
		}
	}
	return runs, nil
}

// parts tells into how many a run must be split, which is 1 if it fits, or if no split could divide it.
func (st *store) parts(r *run) int {
	if r.cost <= st.budget() || !r.several {
		return 1
	}
	return min(2*r.cost/st.budget(), st.width())
}

// keyed is an operation for which only rows of equal keys must be together.
type keyed struct {
	key []string
	// operate keeps rowColumn, if the frame has it, and gives its rows in that order.
	operate func(*Frame) (*Frame, error)
	// crowded, if set, does the same for the rows of one key, which are too many for memory.
	crowded func(open func() *Stream) (*Stream, error)
}

// byKey runs such an operation on a stream of any size.
func (s *Stream) byKey(k keyed) (*Stream, error) {
	if _, err := k.operate(newFrame(s.header)); err != nil { // before any row is read
		return s.refuse(err)
	}
	if f, err := s.whole(); err != nil {
		return nil, err
	} else if f != nil {
		return s.streamOf(k.operate(f))
	}
	s, err := s.numbered(rowColumn)
	if err != nil {
		return nil, err
	}
	results := s.newStore()
	runs, err := k.inParts(s, results.width(), results)
	if err != nil {
		return nil, errors.Join(err, results.blocks.Close())
	}
	return results.inOrder(runs, rowColumn)
}

func (k keyed) inParts(s *Stream, count int, results *store) (runs []*run, _ error) {
	st := s.newStore()
	defer st.blocks.Close()
	parts, err := st.split(s, k.key, maphash.MakeSeed(), count)
	for i := 0; i < len(parts) && err == nil; i++ {
		part := parts[i]
		more := make([]*run, 1)
		switch {
		case len(part.blocks) == 0:
			continue
		case st.parts(part) > 1:
			more, err = k.inParts(st.open(part), st.parts(part), results)
		case part.cost > st.budget() && k.crowded != nil:
			more[0], err = results.keep(k.crowded(func() *Stream { return st.open(part) }))
		default:
			var f *Frame
			if f, err = st.open(part).Collect(); err == nil {
				more[0], err = results.keep(st.streamOf(k.operate(f)))
			}
		}
		runs = append(runs, more...)
	}
	return runs, err
}

// inOrder merges runs by a column of places, and drops that and any others. It takes over the store.
func (st *store) inOrder(runs []*run, places string, others ...string) (s *Stream, err error) {
	if slices.ContainsFunc(runs, func(r *run) bool { return !r.arrow.Equal(runs[0].arrow) }) {
		defer st.blocks.Close()
		// The values have decided a type, as they do for Collect of a column of mixed types.
		if s, err = st.open(runs[0]).Concat(value.MapList(runs[1:], st.open)...); err == nil {
			s, err = s.Sort(places)
		}
	} else {
		s, err = st.merge(runs, []string{places})
	}
	if err != nil {
		return nil, err
	}
	return s.project(s.unchanged(append(others, places)...))
}
