package frame

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Aggregate makes one value of the rows of each group. All but CountRows pass over
// nulls. Its column is named as in "sum_price", unless As gives another name.
type Aggregate struct {
	verb, column, name string
	apply              func(g *groups, at int, name string) error
}

// CountRows counts the rows, in a column named "count".
func CountRows() Aggregate { return Aggregate{name: "count", apply: (*groups).count} }

// Count counts the cells that are not null.
func Count(column string) Aggregate {
	return Aggregate{verb: "count", column: column, apply: (*groups).count}
}

// Sum adds numbers. It is null for a group without any, and an error where an integer would overflow.
func Sum(column string) Aggregate {
	return Aggregate{verb: "sum", column: column, apply: (*groups).sum}
}

// Mean gives the average of numbers, as a float.
func Mean(column string) Aggregate {
	return Aggregate{verb: "mean", column: column, apply: (*groups).mean}
}

// Min gives the value that Sort puts first.
func Min(column string) Aggregate {
	return Aggregate{verb: "min", column: column, apply: (*groups).min}
}

// Max gives the value that Sort puts last.
func Max(column string) Aggregate {
	return Aggregate{verb: "max", column: column, apply: (*groups).max}
}

// Collect gives the values as a list, in the order of their rows.
func Collect(column string) Aggregate {
	return Aggregate{verb: "collect", column: column, apply: (*groups).collect}
}

// As names the aggregate's column.
func (a Aggregate) As(name string) Aggregate {
	a.name = name
	return a
}

// Group gives a row for each different key, in the order in which they first appear: the
// key, and then the aggregates. Null is a key like any other. Without a key, all rows are one group.
func (f *Frame) Group(key []string, aggregates ...Aggregate) (*Frame, error) {
	used := slices.Clone(key)
	for _, a := range aggregates {
		if a.apply == nil {
			return nil, errors.New("an aggregate is empty: make it with Count, Sum or the like")
		} else if a.verb != "" {
			used = append(used, a.column)
		}
	}
	f, err := f.Select(distinct(used)...) // so that singleRecord joins no other column
	if err != nil {
		return nil, err
	}
	record, err := f.singleRecord()
	if err != nil {
		return nil, err
	}
	positions, _ := f.find(key...) // Select has found them
	g := groupsOf(record, positions)
	g.header = f.header
	if len(key) == 0 {
		g.first = []int32{0}
	}
	for i, name := range key {
		if err := g.rows(positions[i], name, slices.Clone(g.first)); err != nil {
			return nil, err
		}
	}
	for _, a := range aggregates {
		at := -1
		if a.verb != "" {
			at = f.arrow.FieldIndices(a.column)[0]
		}
		if err := a.apply(g, at, cmp.Or(a.name, a.verb+"_"+a.column)); err != nil {
			return nil, fmt.Errorf("%s of %q: %w", a.verb, a.column, err)
		}
	}
	return fromArrays(g.fields, g.arrays, len(g.first), distinct(g.Warnings()))
}

// groups tells which rows of a record share a key.
type groups struct {
	header
	record arrow.Record
	// of gives the group of each row, and first the first row of each group.
	of, first []int32
	// The columns of the result, so far.
	fields []arrow.Field
	arrays []arrow.Array
}

func groupsOf(record arrow.Record, key []int) *groups {
	g := &groups{record: record}
	if len(key) == 0 {
		g.of = make([]int32, record.NumRows())
	} else {
		g.of = column.NewKeys(len(key)).Add(record, key)
	}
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
