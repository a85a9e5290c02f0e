package frame

import (
	"cmp"
	"errors"
	"fmt"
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
	AntiJoin  JoinKind = "anti"  // only the left rows without a match, as they are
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

// Join gives the left columns and then the right ones, less the right key. Rows are in the left
// order, then in the right.
func (f *Frame) Join(right *Frame, opts JoinOptions) (*Frame, error) {
	return f.viaStream(func(s *Stream) (*Stream, error) { return s.Join(right, opts) })
}

// Join is as in Frame. Only the right side is held in memory.
func (s *Stream) Join(right *Frame, opts JoinOptions) (*Stream, error) {
	whole, err := right.singleRecord()
	if err != nil {
		return s.refuse(err)
	}
	leftKey, rightKey, err := opts.keys(s.header, right.header)
	if err != nil {
		return s.refuse(fmt.Errorf("join: %w", err))
	}
	keys := column.NewKeys(len(rightKey))
	numbers := keys.Add(whole, rightKey)
	if opts.Kind == AntiJoin {
		return s.keep(func(record arrow.Record) (rows []int32, _ error) {
			for row, number := range keys.Find(record, leftKey) {
				if number == column.None {
					rows = append(rows, int32(row))
				}
			}
			return rows, nil
		})
	}

	fields := s.arrow.Fields()
	layout := column.Sequence[int](len(s.columns))
	for _, at := range right.mainColumns() {
		name := right.columns[at].Name
		if slices.Contains(rightKey, at) {
			continue
		} else if s.arrow.HasField(name) {
			name += cmp.Or(opts.Suffix, "_right")
		}
		for i, o := range right.carried(at, name) {
			o.field.Nullable = true
			fields = append(fields, o.field)
			layout = append(layout, len(s.columns)+right.withCompanion(at)[i])
		}
	}
	order, starts := gather(numbers, keys.Len())
	width := column.Widest(whole.Columns()...)
	return s.pair(fields, layout, right.warnings, func(record arrow.Record) pairing {
		found := keys.Find(record, leftKey)
		return pairing{
			others: whole.Columns(), width: width, order: order, alone: opts.Kind == LeftJoin,
			span: func(row int) (from, to int32) {
				if found[row] == column.None {
					return 0, 0
				}
				return starts[found[row]], starts[found[row]+1]
			},
		}
	})
}

func (o JoinOptions) keys(left, right header) (leftKey, rightKey []int, err error) {
	if o.RightOn == nil {
		o.RightOn = o.On
	}
	switch {
	case !slices.Contains([]JoinKind{"", InnerJoin, LeftJoin, AntiJoin}, o.Kind):
		return nil, nil, fmt.Errorf("the kind is %q: use inner, left or anti", o.Kind)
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
