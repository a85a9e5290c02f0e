package expression

import (
	"bytes"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/expr-lang/expr/ast"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/schema"
)

// This file works out plain arithmetic on columns for many rows at once. Unlike Arrow's kernels, it makes no array
// for a part of the expression.

// blockRows is few enough for the parts to stay in the processor's cache.
const blockRows = 512

// block gives the numbers for some rows, which are valid until its next call, or nil where an integer may overflow.
type block[N int64 | float64] func(record arrow.Record, from, to int) []N

// formula gives integers or floats. It has neither for what only On can do.
type formula struct {
	integers block[int64]
	floats   block[float64]
}

// Array gives the results for all rows, many times faster than On. It gives nil where only On can.
func (e *Expression) Array(record arrow.Record) (arrow.Array, error) {
	switch {
	case e.formula.integers != nil && e.Type.Kind == schema.KindInteger:
		return e.formula.integers.array(e, record, arrow.PrimitiveTypes.Int64), nil
	case e.formula.floats != nil && e.Type.Kind == schema.KindFloat:
		return e.formula.floats.array(e, record, arrow.PrimitiveTypes.Float64), nil
	}
	mask, err := e.Mask(record)
	if mask == nil {
		return nil, err
	}
	return mask, nil
}

func (b block[N]) array(e *Expression, record arrow.Record, t arrow.DataType) arrow.Array {
	rows := int(record.NumRows())
	results := make([]N, 0, rows)
	for from := 0; from < rows; from += blockRows {
		numbers := b(record, from, min(from+blockRows, rows))
		if numbers == nil {
			return nil
		}
		results = append(results, numbers...)
	}
	valid := bytes.Repeat([]byte{0xff}, rows/8+1)
	for _, in := range e.used {
		if a := record.Column(in.at); a.NullN() > 0 {
			bitutil.BitmapAnd(valid, a.NullBitmapBytes(), 0, int64(a.Data().Offset()), valid, 0, int64(rows))
		}
	}
	nulls := rows - bitutil.CountSetBits(valid, 0, rows)
	return array.MakeFromData(array.NewData(t, rows, column.Buffers(valid, arrow.GetBytes(results)), nil, nulls, 0))
}

func (e *Expression) formulaOf(node ast.Node) formula {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return formula{integers: repeated(int64(n.Value))}
	case *ast.FloatNode:
		return formula{floats: repeated(n.Value)}
	case *ast.UnaryNode:
		if n.Operator == "-" {
			return combine("*", e.formulaOf(n.Node), formula{integers: repeated[int64](-1)})
		}
	case *ast.BinaryNode:
		if slices.Contains([]string{"+", "-", "*", "/"}, n.Operator) {
			return combine(n.Operator, e.formulaOf(n.Left), e.formulaOf(n.Right))
		}
	}
	switch in := e.input(node); {
	case in == nil:
	case e.table.Field(in.at).Type.ID() == arrow.INT64:
		return formula{integers: cellsOf[int64](in.at)}
	case e.table.Field(in.at).Type.ID() == arrow.FLOAT64:
		return formula{floats: cellsOf[float64](in.at)}
	}
	return formula{}
}

func repeated[N int64 | float64](number N) block[N] {
	numbers := slices.Repeat([]N{number}, blockRows)
	return func(_ arrow.Record, from, to int) []N { return numbers[:to-from] }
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
	a, b := left.asFloats(), right.asFloats()
	if a == nil || b == nil {
		return formula{}
	}
	return formula{floats: paired(operator, a, b, onFloats)}
}

func (f formula) asFloats() block[float64] {
	if f.integers == nil {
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

func paired[N int64 | float64](
	operator string, left, right block[N], apply func(operator string, a, b, results []N) bool,
) block[N] {
	room := make([]N, blockRows)
	return func(record arrow.Record, from, to int) []N {
		a, b := left(record, from, to), right(record, from, to)
		if a == nil || b == nil || !apply(operator, a, b, room) {
			return nil
		}
		return room[:to-from]
	}
}

// onIntegers is false where a result overflows, or comes close to that.
func onIntegers(operator string, a, b, results []int64) bool {
	var wrapped int64 // its sign tells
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
		for i := range a {
			results[i] = a[i] * b[i]
			if math.Abs(float64(a[i])*float64(b[i])) > 1<<62 {
				return false
			}
		}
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
