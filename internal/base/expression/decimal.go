package expression

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/expr-lang/expr/ast"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// The cell of a decimal is a text. This file keeps it a number where an expression compares it or passes it on.

// compareName is that of compareDecimals among our own functions. No expression can spell it.
const compareName = "compare decimals"

// patchDecimals has decimals compared as numbers, and refuses to make 12 of 1 + 2.
func (e *Expression) patchDecimals(root *ast.Node) (err error) {
	isDecimal := e.withVariables(root)
	ast.Walk(root, visit(func(node *ast.Node) {
		n, ok := (*node).(*ast.BinaryNode)
		if !ok || !isDecimal(n.Left) && !isDecimal(n.Right) {
			return
		}
		_, listed := n.Right.(*ast.ArrayNode)
		if a := e.aggregate(n.Right); a != nil && a.Verb == "collect" && a.Over != nil {
			listed = true // the list of all rows has an index instead
		}
		switch {
		case n.Operator == "+" && isDecimal(n.Left) && isDecimal(n.Right):
			err = refusal(n.Location().From, "+ would take a decimal for text: "+
				"convert it with float(), or cast the column")
		case slices.Contains(comparisons, n.Operator) && comparedWithNil(n) == nil, n.Operator == "in" && listed:
			ast.Patch(node, &ast.CallNode{
				Callee:    &ast.IdentifierNode{Value: ownPrefix + compareName},
				Arguments: []ast.Node{&ast.StringNode{Value: n.Operator}, n.Left, n.Right},
			})
		}
	}))
	return err
}

// withVariables is isDecimal, and also knows the variables that let has given a decimal.
func (e *Expression) withVariables(root *ast.Node) func(ast.Node) bool {
	decimals := map[string]bool{}
	isDecimal := func(node ast.Node) bool {
		return slices.ContainsFunc(choices(node), func(choice ast.Node) bool {
			name, ok := choice.(*ast.IdentifierNode)
			return ok && decimals[name.Value] || e.isDecimal(choice)
		})
	}
	var lets []*ast.VariableDeclaratorNode
	ast.Walk(root, visit(func(node *ast.Node) {
		if n, ok := (*node).(*ast.VariableDeclaratorNode); ok {
			lets = append(lets, n)
		}
	}))
	for _, n := range slices.Backward(lets) { // the walk meets the innermost first
		decimals[n.Name] = isDecimal(n.Value)
	}
	return isDecimal
}

// compareDecimals takes an operator and its two sides. A float counts as the number that it prints as.
func compareDecimals(_ *patterns, operands []any) (any, error) {
	operator, left, right := operands[0].(string), operands[1], operands[2]
	if operator == "in" {
		return in(canonical(left), value.MapList(right.([]any), canonical))
	}
	a, b := exactly(left), exactly(right)
	_, leftIsFloat := left.(float64)
	_, rightIsFloat := right.(float64)
	switch {
	case a != nil && b != nil:
		return comparison(operator)(a.Cmp(b), 0)
	case a != nil && rightIsFloat: // NaN or an infinity, beside which all numbers are alike
		return comparison(operator)(0, right)
	case b != nil && leftIsFloat:
		return comparison(operator)(left, 0)
	case operator == "==" || operator == "!=":
		return comparison(operator)(left, right)
	}
	return nil, fmt.Errorf("%s compares a decimal only with a number, and was given %s and %s",
		operator, value.Brief(left), value.Brief(right))
}

// decimalText spells a number with no exponent. It is empty for a value of another type.
func decimalText(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return ""
}

// exactly gives nil unless the value is a finite number, or the text of one.
func exactly(v any) *big.Rat {
	text := decimalText(v)
	if _, ok := column.DigitsOf(text); !ok {
		return nil
	}
	number, _ := new(big.Rat).SetString(text)
	return number
}

// canonical gives equal numbers one spelling.
func canonical(v any) any {
	if number := exactly(v); number != nil {
		return number.String()
	}
	return v
}

// choices lists the nodes of which one gives the result, as a and b do in a ?? b.
func choices(node ast.Node) []ast.Node {
	switch n := node.(type) {
	case *ast.ConditionalNode:
		return append(choices(n.Exp1), choices(n.Exp2)...)
	case *ast.BinaryNode:
		if n.Operator == "??" {
			return append(choices(n.Left), choices(n.Right)...)
		}
	}
	return []ast.Node{node}
}

// isDecimal tells whether a node can give a decimal.
func (e *Expression) isDecimal(node ast.Node) bool {
	return slices.ContainsFunc(choices(node), func(n ast.Node) bool { return e.ownDecimal(n) != nil })
}

// ownDecimal gives the type of a column or an aggregate that is a decimal, or else nil.
func (e *Expression) ownDecimal(node ast.Node) arrow.DecimalType {
	if in := e.input(node); in != nil {
		return column.DecimalType(e.table.Field(in.at))
	}
	a := e.aggregate(node)
	switch {
	case a == nil || len(a.Arguments) == 0 || a.Arguments[0].Decimal == nil:
	case a.Verb == "sum":
		return column.SumType(a.Arguments[0].Decimal)
	case slices.Contains([]string{"min", "max", "first", "last"}, a.Verb):
		return a.Arguments[0].Decimal
	}
	return nil
}

// decimalType gives one with room for all that a node can give. It is nil unless some of that is a decimal,
// and all of it is an exact number.
func (e *Expression) decimalType(node ast.Node) arrow.DecimalType {
	if t := e.ownDecimal(node); t != nil || !e.isDecimal(node) {
		return t
	}
	var room column.Digits
	for _, choice := range choices(node) {
		digits, ok := e.digits(choice)
		if !ok {
			return nil
		}
		room = room.With(digits)
	}
	return room.Type()
}

// digits tells the room for what a node gives, if that is an exact number.
func (e *Expression) digits(node ast.Node) (_ column.Digits, ok bool) {
	if t := e.ownDecimal(node); t != nil {
		return column.DigitsOfType(t), true
	}
	switch n := node.(type) {
	case *ast.NilNode:
		return column.Digits{}, true
	case *ast.IntegerNode:
		return column.DigitsOf(decimalText(n.Value))
	case *ast.FloatNode:
		return column.DigitsOf(decimalText(n.Value))
	case *ast.StringNode:
		return column.DigitsOf(n.Value)
	case *ast.UnaryNode:
		if n.Operator == "-" {
			return e.digits(n.Node)
		}
	}
	return column.Digits{Whole: 19}, value.TypeOf(node.Type()).Kind == schema.KindInteger
}
