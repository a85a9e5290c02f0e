package frame

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Group gives a row for each different key, in the order in which they first appear: the
// key, and then the aggregates. Null is a key like any other. Without a key, all rows are one group.
func (f *Frame) Group(key []string, aggregates ...Aggregate) (*Frame, error) {
	return f.viaStream(func(s *Stream) (*Stream, error) { return s.Group(key, aggregates...) })
}

// Group is as in Frame. What does not fit in memory goes to a temporary file.
func (s *Stream) Group(key []string, aggregates ...Aggregate) (*Stream, error) {
	used := slices.Clone(key)
	for _, a := range aggregates {
		if err := a.check(); err != nil {
			return s.refuse(err)
		} else if a.ofWindows() {
			return s.refuse(a.failure(errors.New("it gives a value for each row: use it in Window")))
		}
		used = append(used, a.columns...)
	}
	s, err := s.Select(distinct(used)...) // so that no other column is held
	if err != nil {
		return nil, err
	}
	if _, err := newFrame(s.header).group(key, aggregates, false); err != nil { // before any row is read
		return s.refuse(err)
	}
	f, err := s.whole()
	if err != nil {
		return nil, err
	}
	atOnce := func(f *Frame) (*Frame, error) { return f.group(key, aggregates, false) }
	if slices.ContainsFunc(aggregates, Aggregate.needsValues) {
		if f != nil {
			return s.streamOf(atOnce(f))
		}
		return s.byKey(keyed{key: key, operate: atOnce, crowded: func(open func() *Stream) (*Stream, error) {
			return s.streamOf(crowdedGroup(open, key, aggregates))
		}})
	}
	st := newStages(s.header, key, aggregates)
	if f != nil {
		if few := st.byRecord(f); few != nil {
			return s.streamOf(st.finish(few))
		}
		return s.streamOf(atOnce(f))
	}
	if s, err = s.reduced(st.start); err != nil { // so that only a table of many keys goes to disk
		return nil, err
	}
	return s.byKey(keyed{key: key, operate: st.finish})
}

// stages sums up some rows at a time, and then their results.
type stages struct {
	key                   []string
	unfinished, finishing []Aggregate
}

func newStages(h header, key []string, aggregates []Aggregate) *stages {
	st := &stages{key: key}
	for i, a := range aggregates {
		name := fmt.Sprint("\x00state ", i)
		st.unfinished = append(st.unfinished, a.As(name))
		st.finishing = append(st.finishing, a.finishing(h, name))
	}
	return st
}

func (st *stages) start(f *Frame) (*Frame, error) {
	if few := st.byRecord(f); few != nil {
		return few, nil
	}
	return f.group(st.key, st.unfinished, true)
}

func (st *stages) finish(f *Frame) (*Frame, error) { return f.group(st.key, st.finishing, false) }

// byRecord is start for each record on its own, which needs no copy and uses all cores. It gives nil unless the
// first record has few keys, and after an error, which the plain way then reports.
func (st *stages) byRecord(f *Frame) *Frame {
	if len(f.records) < 2 {
		return nil
	}
	parts := make([]*Frame, len(f.records))
	sumUp := func(i int) { parts[i], _ = newFrame(f.header, f.records[i]).group(st.key, st.unfinished, true) }
	if sumUp(0); parts[0].Len() > f.ends[0]/6 {
		return nil
	}
	inParallel(len(parts)-1, func(i int) { sumUp(i + 1) })
	if slices.Contains(parts, nil) {
		return nil
	}
	return parts[0].appended(parts[1:])
}

func (f *Frame) group(key []string, aggregates []Aggregate, unfinished bool) (*Frame, error) {
	g, err := f.groups(key)
	if err != nil {
		return nil, err
	}
	g.unfinished = unfinished
	own := make([]groups, len(aggregates))
	errs := make([]error, len(aggregates))
	inParallel(len(aggregates), func(i int) {
		own[i] = *g
		own[i].fields, own[i].arrays = nil, nil
		errs[i] = own[i].apply(aggregates[i])
	})
	for _, one := range own {
		g.add(&one, one.arrays)
	}
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return g.result()
}

// groups starts a result with the key of each group, and with its first place if the rows have rowColumn.
func (f *Frame) groups(key []string) (*groups, error) {
	record, err := f.singleRecord()
	if err != nil {
		return nil, err
	}
	positions, err := f.find(key...)
	if err != nil {
		return nil, err
	}
	g := groupsOf(record, positions)
	g.header = f.header
	if len(key) == 0 {
		g.first = []int32{0}
	}
	for _, at := range slices.Concat(positions, f.arrow.FieldIndices(rowColumn)) {
		if err := g.rows(at, f.columns[at].Name, slices.Clone(g.first)); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// inParallel makes so many calls, on all cores.
func inParallel(calls int, call func(i int)) {
	_, _ = column.InParallel(column.Sequence[int](calls), func(i int) (arrow.Array, error) {
		call(i)
		return nil, nil
	})
}

// add takes over the columns of another result, with these arrays.
func (g *groups) add(other *groups, arrays []arrow.Array) {
	g.fields = append(g.fields, other.fields...)
	g.arrays = append(g.arrays, arrays...)
	g.warnings = slices.Concat(g.warnings, other.warnings)
}

func (g *groups) result() (*Frame, error) {
	return fromArrays(g.fields, g.arrays, len(g.first), distinct(g.Warnings()))
}

// crowdedGroup sums up the rows of one key, in a pass for each aggregate.
func crowdedGroup(open func() *Stream, key []string, aggregates []Aggregate) (*Frame, error) {
	result, err := open().Head(1).Collect()
	if err == nil {
		result, err = result.group(key, nil, false)
	}
	for i := 0; i < len(aggregates) && err == nil; i++ {
		var f *Frame
		if f, err = overAllRows(open, aggregates[i]); err == nil {
			result, err = result.beside(f.arrow.Fields(), f.records[0].Columns(), f.warnings)
		}
	}
	return result, err
}

// overAllRows gives one row, and holds the values in memory only for Collect.
func overAllRows(open func() *Stream, a Aggregate) (*Frame, error) {
	s, err := open().Select(distinct(slices.Clone(a.columns))...)
	if err != nil {
		return nil, err
	}
	switch a.verb {
	case verbCollect:
		s.inMemory = true
	case verbCountDistinct:
		if s, err = s.Distinct(); err != nil {
			return nil, err
		}
		a = Count(a.columns[0]).As(a.title())
	case verbMedian, verbQuantile: // only the two nearest values count
		counted, err := overAllRows(open, Count(a.columns[0]))
		if err == nil {
			s, err = s.Sort(a.columns...)
		}
		if err != nil {
			return nil, err
		}
		count := counted.records[0].Column(0).(*array.Int64).Value(0)
		whole, rest := math.Modf(a.share() * float64(max(count-1, 0)))
		s = s.Slice(int(whole), 2)
		s.inMemory = true
		a = Quantile(a.columns[0], rest).As(a.title())
	}
	return collected(s.Group(nil, a))
}

// beside adds columns to a frame.
func (f *Frame) beside(fields []arrow.Field, arrays []arrow.Array, warnings []string) (*Frame, error) {
	record, err := f.singleRecord()
	if err != nil {
		return nil, err
	}
	return fromArrays(slices.Concat(f.arrow.Fields(), fields), slices.Concat(record.Columns(), arrays), f.Len(),
		distinct(slices.Concat(f.warnings, warnings)))
}

// ValueCounts gives each different value of some columns, and its number of rows, with the most common first.
// That column is named "count", or "count_rows" if one of the others has that name.
func (f *Frame) ValueCounts(names ...string) (*Frame, error) {
	return f.viaStream(func(s *Stream) (*Stream, error) { return s.ValueCounts(names...) })
}

// ValueCounts is as in Frame.
func (s *Stream) ValueCounts(names ...string) (*Stream, error) {
	if len(names) == 0 {
		return s.refuse(errors.New("name a column whose values to count"))
	}
	count := "count"
	for slices.Contains(names, count) {
		count += "_rows"
	}
	s, err := s.Group(names, CountRows().As(count))
	if err != nil {
		return nil, err
	}
	return s.Sort(count + " desc")
}

// groups tells which rows of a record share a key.
type groups struct {
	header
	record arrow.Record
	// of gives the group of each row, and first the first row of each group.
	of, first []int32
	// unfinished asks for results to which those of other chunks can be added.
	unfinished bool
	// frames is set for cumulative and rolling values. Each row is then a group.
	frames *frames
	// The columns of the result, so far.
	fields []arrow.Field
	arrays []arrow.Array
}

func groupsOf(record arrow.Record, key []int) *groups {
	g := &groups{record: record, of: column.NewKeys(len(key)).Add(record, key)}
	for row, group := range g.of {
		if int(group) == len(g.first) {
			g.first = append(g.first, int32(row))
		}
	}
	return g
}

// rows adds some rows of a column to the result, with its companion, under a name.
func (g *groups) rows(at int, name string, rows []int32) error {
	for _, o := range g.carried(at, name) {
		o.field.Nullable = true
		g.fields = append(g.fields, o.field)
	}
	arrays, err := column.TakeAll(value.MapList(g.withCompanion(at), g.record.Column), rows)
	g.arrays = append(g.arrays, arrays...)
	return err
}

func fromArrays(fields []arrow.Field, arrays []arrow.Array, rows int, warnings []string) (*Frame, error) {
	h, err := newHeader(arrow.NewSchema(fields, nil), warnings)
	if err != nil {
		return nil, err
	}
	return newFrame(h, array.NewRecord(h.arrow, arrays, int64(rows))), nil
}
