package expression

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/expr-lang/expr/ast"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

// This file works out conditions for a block of rows at once, where they only compare numbers, texts and nulls.

// truth is in such an order that "and" gives the lower of two, and "or" the higher.
type truth int8

const (
	no truth = iota
	unknown
	yes
)

var comparisons = []string{"==", "!=", "<", "<=", ">", ">="}

// TrueRows lists the rows for which the condition is true, many times faster than On. Ok is false where only On can.
// Several goroutines may call it at once.
func (e *Expression) TrueRows(record arrow.Record) (rows []int32, ok bool) {
	test := e.condition(e.root)
	if test == nil {
		return nil, false
	}
	rows = make([]int32, record.NumRows())
	count := 0
	ok = test.each(record, func(from int, truths []truth) {
		for i, t := range truths {
			rows[count] = int32(from + i)
			count += int(t / yes) // a branch here would be guessed wrong too often
		}
	})
	return rows[:count], ok
}

// booleans gives nil where only On can.
func booleans(test block[truth], record arrow.Record) arrow.Array {
	b := array.NewBooleanBuilder(column.Memory)
	b.Reserve(int(record.NumRows()))
	ok := test.each(record, func(_ int, truths []truth) {
		for _, t := range truths {
			if t == unknown {
				b.UnsafeAppendBoolToBitmap(false)
			} else {
				b.UnsafeAppend(t == yes)
			}
		}
	})
	if !ok {
		return nil
	}
	return b.NewArray()
}

// condition gives nil for what only On can do.
func (e *Expression) condition(node ast.Node) block[truth] {
	switch n := node.(type) {
	case *ast.UnaryNode:
		if n.Operator == "not" || n.Operator == "!" {
			return paired(n.Operator, e.condition(n.Node), repeated(yes), connect)
		}
	case *ast.BinaryNode:
		if slices.Contains([]string{"and", "&&", "or", "||"}, n.Operator) {
			return paired(n.Operator, e.condition(n.Left), e.condition(n.Right), connect)
		} else if slices.Contains(comparisons, n.Operator) {
			return e.compared(n)
		}
	}
	if in := e.inputOf(node, arrow.BOOL); in != nil {
		cells := eachCell(in.at, func(a *array.Boolean, row int) truth { return truthOf(a.Value(row)) })
		return whereNull(cells, unknown, in.at)
	}
	return nil
}

func (e *Expression) compared(n *ast.BinaryNode) block[truth] {
	if in := e.input(comparedWithNil(n)); in != nil && (n.Operator == "==" || n.Operator == "!=") {
		if column.HidesNulls(e.table.Field(in.at).Type) {
			return nil
		}
		return whereNull(repeated(truthOf(n.Operator == "!=")), truthOf(n.Operator == "=="), in.at)
	}
	left, right := e.formulaOf(n.Left), e.formulaOf(n.Right)
	var test block[truth]
	switch {
	case left.integers != nil && right.integers != nil:
		test = paired(n.Operator, left.integers, right.integers, compare)
	case left.texts != nil:
		test = paired(n.Operator, left.texts, right.texts, compare)
	default:
		test = paired(n.Operator, left.asFloats(), right.asFloats(), compare)
	}
	if test == nil {
		return nil
	}
	return whereNull(test, unknown, e.positions(n)...)
}

// whereNull has another result for the rows in which one of some columns is null.
func whereNull(test block[truth], result truth, columns ...int) block[truth] {
	room, valid := make([]truth, blockRows), make([]byte, blockRows/8)
	return func(record arrow.Record, from, to int) []truth {
		truths := test(record, from, to)
		if truths == nil {
			return nil
		}
		copy(room, truths)
		for _, at := range columns {
			a := record.Column(at)
			if a.NullN() == 0 {
				continue
			}
			bitutil.CopyBitmap(a.NullBitmapBytes(), a.Data().Offset()+from, to-from, valid, 0)
			for first := 0; first < to-from; first += 64 {
				for nulls := ^binary.LittleEndian.Uint64(valid[first/8:]); nulls != 0; nulls &= nulls - 1 {
					room[first+bits.TrailingZeros64(nulls)] = result
				}
			}
		}
		return room[:to-from]
	}
}

// truthOf is spelled so that it compiles to no branch.
func truthOf(holds bool) truth {
	var one truth
	if holds {
		one = 1
	}
	return no + one*yes
}

// connect takes yes for the right side of a negation.
func connect(operator string, a, b, results []truth) bool {
	switch operator {
	case "and", "&&":
		for i := range a {
			results[i] = truth(min(int(a[i]), int(b[i]))) // as integers, they need no branch
		}
	case "or", "||":
		for i := range a {
			results[i] = truth(max(int(a[i]), int(b[i])))
		}
	default:
		for i := range a {
			results[i] = b[i] - a[i]
		}
	}
	return true
}

func compare[T cmp.Ordered](operator string, a, b []T, results []truth) bool {
	if operator[0] == '>' {
		a, b = b, a
	}
	b, results = b[:len(a)], results[:len(a)] // as in onIntegers
	switch operator {
	case "<", ">":
		for i := range a {
			results[i] = truthOf(a[i] < b[i])
		}
	case "<=", ">=":
		for i := range a {
			results[i] = truthOf(a[i] <= b[i])
		}
	default:
		wanted := operator == "=="
		for i := range a {
			results[i] = truthOf((a[i] == b[i]) == wanted)
		}
	}
	return true
}
