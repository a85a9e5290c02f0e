package expression

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/expr-lang/expr/ast"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/schema"
)

// This file works out plain arithmetic for a block of rows at once. Arrow's kernels would make an array for each part
// of an expression, and would add a third to the size of every program.

// blockRows is few enough for the parts to stay in the processor's cache.
const blockRows = 512

// block gives the results for some rows, which are valid until its next call, or nil where an integer may overflow.
type block[T any] func(record arrow.Record, from, to int) []T

func (b block[T]) each(record arrow.Record, see func(from int, results []T)) (ok bool) {
	rows := int(record.NumRows())
	for from := 0; from < rows; from += blockRows {
		results := b(record, from, min(from+blockRows, rows))
		if results == nil {
			return false
		}
		see(from, results)
	}
	return true
}

// formula has the block of its type, or none for what only On can do. A null's place may hold anything.
type formula struct {
	integers block[int64]
	floats   block[float64]
	texts    block[string]
}

// Array gives the results for all rows, many times faster than On. It gives nil where only On can.
// Several goroutines may call it at once.
func (e *Expression) Array(record arrow.Record) arrow.Array {
	if test := e.condition(e.root); test != nil {
		return booleans(test, record)
	}
	switch f := e.formulaOf(e.root); {
	case f.integers != nil && e.Type.Kind == schema.KindInteger:
		return numbers(f.integers, record, e.positions(e.root))
	case f.floats != nil && e.Type.Kind == schema.KindFloat:
		return numbers(f.floats, record, e.positions(e.root))
	}
	return nil
}

// numbers has a null where one of some columns does.
func numbers[N int64 | float64](b block[N], record arrow.Record, columns []int) arrow.Array {
	rows := int(record.NumRows())
	all := make([]N, rows)
	if !b.each(record, func(from int, results []N) { copy(all[from:], results) }) {
		return nil
	}
	valid := bytes.Repeat([]byte{0xff}, rows/8+1)
	for _, at := range columns {
		if a := record.Column(at); a.NullN() > 0 {
			bitutil.BitmapAnd(valid, a.NullBitmapBytes(), 0, int64(a.Data().Offset()), valid, 0, int64(rows))
		}
	}
	buffers := column.Buffers(valid, arrow.GetBytes(all))
	nulls := rows - bitutil.CountSetBits(valid, 0, rows)
	return array.MakeFromData(array.NewData(arrow.GetDataType[N](), rows, buffers, nil, nulls, 0))
}

// positions lists the columns within a node.
func (e *Expression) positions(node ast.Node) (positions []int) {
	switch n := node.(type) {
	case *ast.UnaryNode:
		return e.positions(n.Node)
	case *ast.BinaryNode:
		return append(e.positions(n.Left), e.positions(n.Right)...)
	}
	if in := e.input(node); in != nil {
		return []int{in.at}
	}
	return nil
}

// inputOf gives the column that a node is, if it has that type.
func (e *Expression) inputOf(node ast.Node, t arrow.Type) *input {
	if in := e.input(node); in != nil && e.table.Field(in.at).Type.ID() == t {
		return in
	}
	return nil
}

func (e *Expression) formulaOf(node ast.Node) formula {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return formula{integers: repeated(int64(n.Value)), floats: repeated(float64(n.Value))}
	case *ast.FloatNode:
		return formula{floats: repeated(n.Value)}
	case *ast.StringNode:
		return formula{texts: repeated(n.Value)}
	case *ast.UnaryNode:
		if n.Operator == "-" {
			return combine("*", e.formulaOf(n.Node), formula{integers: repeated[int64](-1)})
		}
	case *ast.BinaryNode:
		if slices.Contains([]string{"+", "-", "*", "/"}, n.Operator) {
			return combine(n.Operator, e.formulaOf(n.Left), e.formulaOf(n.Right))
		}
	}
	if in := e.inputOf(node, arrow.INT64); in != nil {
		return formula{integers: cellsOf[int64](in.at)}
	} else if in := e.inputOf(node, arrow.FLOAT64); in != nil {
		return formula{floats: cellsOf[float64](in.at)}
	} else if in := e.inputOf(node, arrow.STRING); in != nil {
		return formula{texts: eachCell(in.at, (*array.String).Value)}
	}
	return formula{}
}

func repeated[T any](constant T) block[T] {
	all := slices.Repeat([]T{constant}, blockRows)
	return func(_ arrow.Record, from, to int) []T { return all[:to-from] }
}

func eachCell[A arrow.Array, T any](at int, get func(a A, row int) T) block[T] {
	room := make([]T, blockRows)
	return func(record arrow.Record, from, to int) []T {
		a := record.Column(at).(A)
		for i := range to - from {
			room[i] = get(a, from+i)
		}
		return room[:to-from]
	}
}

func cellsOf[N int64 | float64](at int) block[N] {
	return func(record arrow.Record, from, to int) []N {
		return arrow.GetValues[N](record.Column(at).Data(), 1)[from:to]
	}
}

func combine(operator string, left, right formula) formula {
	if left.integers != nil && right.integers != nil && operator != "/" {
		return formula{integers: paired(operator, left.integers, right.integers, onIntegers)}
	}
	return formula{floats: paired(operator, left.asFloats(), right.asFloats(), onFloats)}
}

func (f formula) asFloats() block[float64] {
	if f.floats != nil || f.integers == nil {
		return f.floats
	}
	room := make([]float64, blockRows)
	return func(record arrow.Record, from, to int) []float64 {
		integers := f.integers(record, from, to)
		if integers == nil {
			return nil
		}
		for i, n := range integers {
			room[i] = float64(n)
		}
		return room[:to-from]
	}
}

// paired gives nil unless it has both sides.
func paired[T, R any](
	operator string, left, right block[T], apply func(operator string, a, b []T, results []R) bool,
) block[R] {
	if left == nil || right == nil {
		return nil
	}
	room := make([]R, blockRows)
	return func(record arrow.Record, from, to int) []R {
		a, b := left(record, from, to), right(record, from, to)
		if a == nil || b == nil || !apply(operator, a, b, room) {
			return nil
		}
		return room[:to-from]
	}
}

// onIntegers is false where a result may have overflowed.
func onIntegers(operator string, a, b, results []int64) bool {
	var wrapped int64                         // its sign tells
	b, results = b[:len(a)], results[:len(a)] // which spares the loops their checks of bounds
	switch operator {
	case "+":
		for i := range a {
			results[i] = a[i] + b[i]
			wrapped |= (a[i] ^ results[i]) & (b[i] ^ results[i])
		}
	case "-":
		for i := range a {
			results[i] = a[i] - b[i]
			wrapped |= (a[i] ^ b[i]) & (a[i] ^ results[i])
		}
	default:
		var left, right int64 // have every bit that some magnitude has
		for i := range a {
			results[i] = a[i] * b[i]
			left |= a[i] ^ a[i]>>63
			right |= b[i] ^ b[i]>>63
		}
		return bits.Len64(uint64(left))+bits.Len64(uint64(right)) < 63
	}
	return wrapped >= 0
}

func onFloats(operator string, a, b, results []float64) bool {
	switch operator {
	case "+":
		for i := range a {
			results[i] = a[i] + b[i]
		}
	case "-":
		for i := range a {
			results[i] = a[i] - b[i]
		}
	case "*":
		for i := range a {
			results[i] = a[i] * b[i]
		}
	default:
		for i := range a {
			results[i] = a[i] / b[i]
		}
	}
	return true
}
