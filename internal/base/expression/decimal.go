package expression

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/expr-lang/expr/ast"
)

// checkDecimals refuses the operators that would take decimals for text, and so put 10 before 9, or make 12 of 1 + 2.
func (e *Expression) checkDecimals(root ast.Node) (err error) {
	ast.Walk(&root, visit(func(node *ast.Node) {
		n, ok := (*node).(*ast.BinaryNode)
		if !ok || err != nil {
			return
		}
		left, right := e.isDecimal(n.Left), e.isDecimal(n.Right)
		orders := slices.Contains([]string{"<", "<=", ">", ">="}, n.Operator)
		if orders && (left || right) || n.Operator == "+" && left && right {
			err = refusal(n.Location().From, "%s would take a decimal for text: "+
				"convert it with float(), or cast the column", n.Operator)
		}
	}))
	return err
}

// isDecimal tells whether a node can give a cell of a decimal column, or a sum of those.
func (e *Expression) isDecimal(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.ConditionalNode:
		return e.isDecimal(n.Exp1) || e.isDecimal(n.Exp2)
	case *ast.BinaryNode:
		return n.Operator == "??" && (e.isDecimal(n.Left) || e.isDecimal(n.Right))
	}
	if a := e.aggregate(node); a != nil {
		return slices.Contains([]string{"sum", "min", "max", "first", "last"}, a.Verb) && a.Arguments[0].onlyDecimals()
	}
	in := e.input(node)
	return in != nil && arrow.IsDecimal(e.table.Field(in.at).Type.ID())
}

// onlyDecimals tells whether the whole expression is a column of decimals.
func (e *Expression) onlyDecimals() bool {
	fields, _ := e.table.FieldsByName(e.Column)
	return e.Column != "" && len(fields) > 0 && arrow.IsDecimal(fields[0].Type.ID())
}
