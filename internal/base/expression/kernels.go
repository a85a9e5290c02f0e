package expression

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/compute"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/arrow/scalar"
	"github.com/expr-lang/expr/ast"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

// kernel works out a part of a condition for a whole record at once.
type kernel func(arrow.Record) (compute.Datum, error)

var (
	comparisons = map[string]string{
		"==": "equal", "!=": "not_equal", "<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal",
	}
	connectives = map[string]string{"and": "and_kleene", "&&": "and_kleene", "or": "or_kleene", "||": "or_kleene"}
)

// HasMask tells whether Mask can serve at all. Several goroutines may then call that at once.
func (e *Expression) HasMask() bool { return e.kernels != nil }

// Mask gives the results for all rows from Arrow's kernels, which are many times faster
// than On. It gives nil unless the expression only compares columns and constants, and meets no NaN.
func (e *Expression) Mask(record arrow.Record) (*array.Boolean, error) {
	if e.kernels == nil {
		return nil, nil
	}
	result, err := e.kernels(record)
	if errors.Is(err, errNaN) {
		return nil, nil
	} else if err != nil {
		return nil, e.explain(err)
	}
	return result.(*compute.ArrayDatum).MakeArray().(*array.Boolean), nil
}

// vectorize gives nil for what the kernels cannot do, or could do with another result or an error.
func (e *Expression) vectorize(node ast.Node) kernel {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return e.side(n, arrow.FixedWidthTypes.Boolean)
	case *ast.UnaryNode:
		if n.Operator == "not" || n.Operator == "!" {
			return call("xor", e.vectorize(n.Node), constant(scalar.NewBooleanScalar(true)))
		}
	case *ast.BinaryNode:
		if name, ok := connectives[n.Operator]; ok {
			return call(name, e.vectorize(n.Left), e.vectorize(n.Right))
		}
		if in := e.input(comparedWithNil(n)); in != nil && (n.Operator == "==" || n.Operator == "!=") {
			if t := e.table.Field(in.at).Type; t.ID() != arrow.NULL && t.ID() != arrow.DICTIONARY {
				return call("xor", present(in.at), constant(scalar.NewBooleanScalar(n.Operator == "==")))
			}
		}
		for _, in := range []*input{e.input(n.Left), e.input(n.Right)} {
			if name, ok := comparisons[n.Operator]; ok && in != nil {
				t := e.table.Field(in.at).Type
				if t.ID() == arrow.INT64 || t.ID() == arrow.FLOAT64 || t.ID() == arrow.STRING {
					return call(name, e.side(n.Left, t), e.side(n.Right, t))
				}
			}
		}
	}
	return nil
}

// side gives a column or a constant, if it has the type.
func (e *Expression) side(node ast.Node, t arrow.DataType) kernel {
	if in := e.input(node); in != nil && arrow.TypeEqual(e.table.Field(in.at).Type, t) {
		return whole(in.at)
	}
	sign := 1
	if minus, ok := node.(*ast.UnaryNode); ok && minus.Operator == "-" {
		sign = -1
		node = minus.Node
	}
	var v scalar.Scalar
	switch n := node.(type) {
	case *ast.IntegerNode:
		v = scalar.NewInt64Scalar(int64(sign * n.Value))
		if t.ID() == arrow.FLOAT64 {
			v = scalar.NewFloat64Scalar(float64(sign * n.Value))
		}
	case *ast.FloatNode:
		v = scalar.NewFloat64Scalar(float64(sign) * n.Value)
	case *ast.StringNode:
		v = scalar.NewStringScalar(n.Value)
	}
	if v == nil || v.DataType().ID() != t.ID() {
		return nil
	}
	return constant(v)
}

var errNaN = errors.New("the kernels of Arrow v17 take NaN for equal to every number")

// whole gives a column that starts where its buffers do. The kernels of Arrow v17 lose rows at the end of some slices.
func whole(at int) kernel {
	return func(record arrow.Record) (_ compute.Datum, err error) {
		a := record.Column(at)
		if floats, ok := a.(*array.Float64); ok && slices.ContainsFunc(floats.Float64Values(), math.IsNaN) {
			return nil, errNaN
		}
		if a.Data().Offset() > 0 {
			if a, err = array.Concatenate([]arrow.Array{a}, column.Memory); err != nil {
				return nil, err
			}
		}
		return compute.NewDatum(a), nil
	}
}

// present reads a column's bitmap as booleans. Arrow v17 has no kernel that tests for null.
func present(at int) kernel {
	return func(record arrow.Record) (compute.Datum, error) {
		a := record.Column(at)
		bits := bytes.Repeat([]byte{0xff}, a.Len()/8+1)
		if a.NullN() > 0 {
			bitutil.CopyBitmap(a.NullBitmapBytes(), a.Data().Offset(), a.Len(), bits, 0)
		}
		return compute.NewDatum(array.NewBoolean(a.Len(), memory.NewBufferBytes(bits), nil, 0)), nil
	}
}

func constant(v scalar.Scalar) kernel {
	return func(arrow.Record) (compute.Datum, error) { return compute.NewDatum(v), nil }
}

func call(name string, operands ...kernel) kernel {
	for _, operand := range operands {
		if operand == nil {
			return nil
		}
	}
	return func(record arrow.Record) (_ compute.Datum, err error) {
		arguments := make([]compute.Datum, len(operands))
		for i, operand := range operands {
			if arguments[i], err = operand(record); err != nil {
				return nil, err
			}
		}
		return compute.CallFunction(context.Background(), name, nil, arguments...)
	}
}
