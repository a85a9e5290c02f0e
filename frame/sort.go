package frame

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

// Sort orders the rows by columns, each perhaps followed by " desc". Nulls come
// last, and equal rows keep their order. Strings are in the order of their bytes.
func (f *Frame) Sort(by ...string) (*Frame, error) {
	return f.viaStream(func(s *Stream) (*Stream, error) { return s.Sort(by...) })
}

// Sort is as in Frame. What does not fit in memory goes to a temporary file.
func (s *Stream) Sort(by ...string) (*Stream, error) {
	if len(by) == 0 {
		return s.refuse(errors.New("name a column to sort by"))
	}
	if _, _, err := newFrame(s.header).ordered(by); err != nil {
		return s.refuse(err)
	}
	f, err := s.whole()
	if err != nil {
		return nil, err
	}
	if f != nil {
		record, rows, err := f.ordered(by)
		if err != nil {
			return nil, err
		}
		return s.streamOf(f.taken(record, rows))
	}
	st := s.newStore()
	runs, err := st.sortedRuns(s, by)
	if err := errors.Join(err, s.Close()); err != nil {
		return nil, errors.Join(err, st.blocks.Close())
	}
	return st.merge(runs, by)
}

// ordered gives the rows as one record, and the order in which Sort puts them.
func (f *Frame) ordered(by []string) (record arrow.Record, rows []int32, _ error) {
	var errs [2]error
	inParallel(2, func(i int) { // a sort uses one core, so the other copies the rows meanwhile
		if i == 0 {
			rows, errs[0] = f.orderBy(by)
		} else {
			record, errs[1] = f.singleRecord()
		}
	})
	return record, rows, cmp.Or(errs[:]...)
}

func (f *Frame) orderBy(by []string) ([]int32, error) {
	keys := make([]sortKey, len(by))
	errs := make([]error, len(by))
	inParallel(len(by), func(i int) { keys[i], errs[i] = f.sortKey(by[i]) })
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	rows := column.Sequence[int32](f.Len())
	for _, key := range slices.Backward(keys) {
		key.order(rows)
	}
	return rows, nil
}

// sortKey is a column to sort by, as column.Ranks gives it.
type sortKey struct {
	ranks      []uint64
	null       func(row int) bool
	descending bool
}

func (f *Frame) sortKey(name string) (key sortKey, _ error) {
	at, descending, err := f.direction(name)
	if err != nil {
		return key, err
	}
	own, _ := f.Select(f.columns[at].Name) // it has been found
	record, err := own.singleRecord()
	if err != nil {
		return key, err
	}
	key.descending = descending
	key.ranks, key.null, err = column.Ranks(record, 0)
	return key, err
}

// direction finds a column to sort by.
func (h header) direction(name string) (at int, descending bool, err error) {
	if !h.arrow.HasField(name) {
		name, descending = column.Direction(name)
	}
	at, err = column.Find(h.arrow, name)
	return at, descending, err
}

// order sorts rows by the key, which serves only once, and counts those that are not null.
func (k sortKey) order(rows []int32) (present int) {
	var nulls []int32
	for _, row := range rows {
		if k.null(int(row)) {
			nulls = append(nulls, row)
			continue
		}
		if k.descending {
			k.ranks[row] = ^k.ranks[row]
		}
		rows[present] = row
		present++
	}
	copy(rows[present:], nulls)
	column.SortByRank(rows[:present], k.ranks)
	return present
}

// Distinct keeps the first of the rows that are equal in the named columns, or in all. A null equals a null.
func (f *Frame) Distinct(names ...string) (*Frame, error) {
	return f.viaStream(func(s *Stream) (*Stream, error) { return s.Distinct(names...) })
}

// Distinct is as in Frame. What does not fit in memory goes to a temporary file.
func (s *Stream) Distinct(names ...string) (*Stream, error) {
	if len(names) == 0 {
		names = s.mainNames()
	}
	return s.firstOfEach(names, 1)
}

// Top sorts the rows as Sort does, and keeps the first n of each key. Without a key, all rows are one group.
func (f *Frame) Top(n int, key []string, by ...string) (*Frame, error) {
	return f.viaStream(func(s *Stream) (*Stream, error) { return s.Top(n, key, by...) })
}

// Top is as in Frame.
func (s *Stream) Top(n int, key []string, by ...string) (_ *Stream, err error) {
	if n < 0 {
		return s.refuse(fmt.Errorf("the number of rows is %d, and cannot be negative", n))
	}
	if _, err := s.find(key...); err != nil {
		return s.refuse(err)
	}
	if !s.inMemory { // a row that is not among the first of its chunk need not go to disk
		s, err = s.reduced(func(f *Frame) (*Frame, error) { return f.Top(n, key, by...) })
		if err != nil {
			return nil, err
		}
	}
	if s, err = s.Sort(by...); err != nil {
		return nil, err
	}
	return s.firstOfEach(key, n)
}

// firstOfEach keeps the first n rows of each key.
func (s *Stream) firstOfEach(key []string, n int) (_ *Stream, err error) {
	first := func(f *Frame) (*Frame, error) {
		positions, err := f.find(key...)
		if err != nil {
			return nil, err
		}
		keys := column.NewKeys(len(key))
		var seen []int
		return collected(f.held().keep(func(record arrow.Record) (rows []int32, _ error) {
			for row, group := range keys.Add(record, positions) {
				if int(group) == len(seen) {
					seen = append(seen, 0)
				} else if n == 1 { // which spares Distinct a wait for memory
					continue
				}
				if seen[group]++; seen[group] <= n {
					rows = append(rows, int32(row))
				}
			}
			return rows, nil
		}))
	}
	if !s.inMemory { // so that no key has many rows
		if s, err = s.reduced(first); err != nil {
			return nil, err
		}
	}
	return s.byKey(keyed{key: key, operate: first})
}

func (h header) mainNames() (names []string) {
	for _, at := range h.mainColumns() {
		names = append(names, h.columns[at].Name)
	}
	return names
}

// taken gives some rows of the frame's one record. It takes them in pieces, which share the cores more evenly than
// columns do.
func (f *Frame) taken(record arrow.Record, rows []int32) (*Frame, error) {
	pieces := slices.Collect(slices.Chunk(rows, pairRows))
	records := make([]arrow.Record, len(pieces))
	errs := make([]error, len(pieces))
	warmCaches(record.Columns()...)
	inParallel(len(pieces), func(i int) { records[i], errs[i] = take(record, pieces[i]) })
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return newFrame(f.header, records...), nil
}
