package frame

import (
	"errors"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

// Sort orders the rows by columns, each perhaps followed by " desc". Nulls come
// last, and equal rows keep their order. Strings are in the order of their bytes.
func (f *Frame) Sort(by ...string) (*Frame, error) {
	record, err := f.singleRecord()
	if err != nil {
		return nil, err
	}
	if len(by) == 0 {
		return nil, errors.New("name a column to sort by")
	}
	rows := column.Sequence[int32](f.Len())
	for _, name := range slices.Backward(by) {
		descending := false
		if !f.arrow.HasField(name) {
			name, descending = column.Direction(name)
		}
		at, err := column.Find(f.arrow, name)
		if err == nil {
			_, err = order(rows, record, at, descending)
		}
		if err != nil {
			return nil, err
		}
	}
	return f.taken(record, rows)
}

// order sorts rows by one column, and counts those that are not null.
func order(rows []int32, record arrow.Record, at int, descending bool) (present int, _ error) {
	ranks, null, err := column.Ranks(record, at)
	if err != nil {
		return 0, err
	}
	var nulls []int32
	for _, row := range rows {
		if null(int(row)) {
			nulls = append(nulls, row)
			continue
		}
		if descending {
			ranks[row] = ^ranks[row]
		}
		rows[present] = row
		present++
	}
	copy(rows[present:], nulls)
	column.SortByRank(rows[:present], ranks)
	return present, nil
}

// Distinct keeps the first of the rows that are equal in the named columns, or in all. A null equals a null.
func (f *Frame) Distinct(names ...string) (*Frame, error) {
	record, err := f.singleRecord()
	if err != nil {
		return nil, err
	}
	key, err := f.find(names...)
	if err != nil {
		return nil, err
	}
	if len(key) == 0 {
		key = f.mainColumns()
	}
	return f.taken(record, groupsOf(record, key).first)
}

func (f *Frame) taken(record arrow.Record, rows []int32) (*Frame, error) {
	record, err := take(record, rows)
	if err != nil {
		return nil, err
	}
	return newFrame(f.header, record), nil
}
