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

// patchDecimals has decimals compared as numbers, and refuses to add or sort their texts.
func (e *Expression) patchDecimals(root *ast.Node) (err error) {
	t := e.follow(root)
	e.gives = t.typeOf(*root)
	ast.Walk(root, visit(func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.BuiltinNode:
			if slices.Contains([]string{"sort", "sortBy", "sum"}, n.Name) && t.takesDecimals(n) {
				err = refusal(n.Location().From, "%s would take decimals for text: "+
					"convert them, as in map(prices, float(#))", n.Name)
			}
		case *ast.BinaryNode:
			if n.Operator == "+" && t.isDecimal(n.Left) && t.isDecimal(n.Right) {
				err = refusal(n.Location().From, "+ would take a decimal for text: "+
					"convert it with float(), or cast the column")
			} else if t.comparesDecimals(n) {
				ast.Patch(node, &ast.CallNode{
					Callee:    &ast.IdentifierNode{Value: ownPrefix + compareName},
					Arguments: []ast.Node{&ast.StringNode{Value: n.Operator}, n.Left, n.Right},
				})
			}
		}
	}))
	return err
}

// takesDecimals is for a function of a list, which works on what its predicate gives, or else on the items.
func (t *trail) takesDecimals(call *ast.BuiltinNode) bool {
	if body := predicate(call); body != nil {
		return t.isDecimal(body)
	}
	return slices.ContainsFunc(call.Arguments, t.isDecimalList)
}

func (t *trail) comparesDecimals(n *ast.BinaryNode) bool {
	if n.Operator == "in" {
		_, isMap := t.typeOf(n.Right).(*arrow.MapType)
		name, isName := n.Right.(*ast.IdentifierNode)
		hasIndex := isName && t.used[name.Value].collectsAll()
		return !isMap && !hasIndex && (t.isDecimal(n.Left) || t.isDecimalList(n.Right))
	}
	numeric := func(side ast.Node) bool { return t.isDecimal(side) || t.isDecimalList(side) }
	compares := slices.Contains(comparisons, n.Operator) && comparedWithNil(n) == nil
	return compares && (numeric(n.Left) || numeric(n.Right))
}

// compareDecimals takes an operator and its two sides. A float counts as the number that it prints as.
func compareDecimals(_ *patterns, operands []any) (any, error) {
	operator, left, right := operands[0].(string), operands[1], operands[2]
	if operator == "in" {
		switch list := right.(type) {
		case []any:
			return in(canonical(left), canonical(list))
		case []string:
			return in(canonical(left), canonical(value.Strings(list)))
		case []int: // a range, which may be too long to spell for each row
			n := exactly(left)
			return n != nil && n.IsInt() && n.Num().IsInt64() && slices.Contains(list, int(n.Num().Int64())), nil
		}
		return in(left, right)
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
		return comparison(operator)(canonical(left), canonical(right))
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

// canonical gives equal numbers one spelling, also in a list.
func canonical(v any) any {
	if list, ok := v.([]any); ok {
		return value.MapList(list, canonical)
	}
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

// ownDecimal gives the type of a column, a part of one or an aggregate that is a decimal, or else nil.
func (e *Expression) ownDecimal(node ast.Node) arrow.DecimalType {
	if t := e.stored(node); t != nil {
		return column.DecimalType(t)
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
	isOwn := func(choice ast.Node) bool { return e.ownDecimal(choice) != nil }
	if t := e.ownDecimal(node); t != nil || !slices.ContainsFunc(choices(node), isOwn) {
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
