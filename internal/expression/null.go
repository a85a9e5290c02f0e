package expression

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/vm/runtime"
)

// nullRules rewrites a tree from the leaves up, so that a null gives null instead of an error or a made-up answer.
type nullRules struct {
	*Expression
	config *conf.Config
	names  int
	// cells are the nodes that read a column.
	cells map[ast.Node]*input
}

// choosers are the functions whose predicate says yes or no.
var choosers = []string{"all", "any", "one", "none", "filter", "count", "find", "findIndex", "findLast", "findLastIndex"}

func (r *nullRules) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if in := r.input(n); in != nil {
			ast.Patch(node, r.call(func(...any) (any, error) { return operand(in.get(r.row)) }))
			r.cells[*node] = in
		}
	case *ast.UnaryNode:
		if n.Operator == "-" {
			ast.Patch(node, r.call(negate, n.Node))
		} else {
			r.strict(node, &n.Node)
		}
	case *ast.BinaryNode:
		r.binary(node, n)
	case *ast.ConditionalNode:
		n.Cond = holds(n.Cond)
	case *ast.MemberNode:
		if n.Optional = false; !n.Method {
			r.strict(node, &n.Node, &n.Property)
		}
	case *ast.SliceNode:
		n.Optional = false
		r.strict(node, &n.Node, &n.From, &n.To)
	case *ast.CallNode:
		operands := pointers(n.Arguments)
		if method, ok := n.Callee.(*ast.MemberNode); ok {
			operands = append(operands, &method.Node)
		}
		r.strict(node, operands...)
	case *ast.BuiltinNode:
		for _, argument := range n.Arguments {
			if p, ok := argument.(*ast.PredicateNode); ok && slices.Contains(choosers, n.Name) {
				p.Node = holds(p.Node)
			}
		}
		r.strict(node, pointers(n.Arguments)...)
	}
}

func (r *nullRules) binary(node *ast.Node, n *ast.BinaryNode) {
	switch n.Operator {
	case "??":
	case "and", "&&":
		r.logic(node, n, false)
	case "or", "||":
		r.logic(node, n, true)
	case "==", "!=":
		tested := comparedWithNil(n)
		if tested == nil {
			r.strict(node, &n.Left, &n.Right)
		} else if in := r.cells[tested]; in != nil { // even a cell that no operator can take is not null
			ast.Patch(node, r.call(func(...any) (any, error) { return (in.get(r.row) == nil) == (n.Operator == "=="), nil }))
		}
	case "in":
		ast.Patch(node, r.call(in, n.Left, n.Right))
	case "+", "-", "*":
		ast.Patch(node, r.call(arithmetic(n.Operator), n.Left, n.Right))
	default:
		r.strict(node, &n.Left, &n.Right)
	}
}

// comparedWithNil gives x, if the node is x == nil or the like.
func comparedWithNil(n *ast.BinaryNode) ast.Node {
	if _, ok := n.Right.(*ast.NilNode); ok {
		return n.Left
	}
	if _, ok := n.Left.(*ast.NilNode); ok {
		return n.Right
	}
	return nil
}

func pointers(nodes []ast.Node) (all []*ast.Node) {
	for i := range nodes {
		all = append(all, &nodes[i])
	}
	return all
}

// name gives one that no expression can spell.
func (r *nullRules) name() string {
	r.names++
	return fmt.Sprint("\x00", r.names)
}

func (r *nullRules) call(fn func(...any) (any, error), arguments ...ast.Node) ast.Node {
	name := r.name()
	expr.Function(name, fn)(r.config)
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
}

func is(node ast.Node, constant ast.Node) ast.Node {
	return &ast.BinaryNode{Operator: "==", Left: node, Right: constant}
}

// holds makes false of a null condition.
func holds(condition ast.Node) ast.Node {
	return &ast.BinaryNode{Operator: "??", Left: condition, Right: &ast.BoolNode{}}
}

// strict makes f(x) into: let v = x; v == nil ? nil : f(v).
func (r *nullRules) strict(node *ast.Node, operands ...*ast.Node) {
	for _, operand := range operands {
		switch (*operand).(type) {
		case nil, *ast.PredicateNode, *ast.IntegerNode, *ast.FloatNode, *ast.StringNode, *ast.BoolNode:
			continue
		}
		variable := &ast.IdentifierNode{Value: r.name()}
		guarded := &ast.ConditionalNode{Cond: is(variable, &ast.NilNode{}), Exp1: &ast.NilNode{}, Exp2: *node}
		ast.Patch(node, &ast.VariableDeclaratorNode{Name: variable.Value, Value: *operand, Expr: guarded})
		*operand = variable
	}
}

// logic leaves out the right side where the left one is the value that decides.
func (r *nullRules) logic(node *ast.Node, n *ast.BinaryNode, decides bool) {
	left := &ast.IdentifierNode{Value: r.name()}
	rest := r.call(func(sides ...any) (any, error) {
		for _, side := range sides {
			if _, ok := side.(bool); !ok && side != nil {
				return nil, fmt.Errorf("%s takes true or false, not %v", n.Operator, side)
			}
		}
		if sides[0] == nil && sides[1] != decides {
			return nil, nil
		}
		return sides[1], nil
	}, left, n.Right)
	rest.SetLocation(n.Location())
	ast.Patch(node, &ast.VariableDeclaratorNode{Name: left.Value, Value: n.Left, Expr: &ast.ConditionalNode{
		Cond: is(left, &ast.BoolNode{Value: decides}), Exp1: left, Exp2: rest,
	}})
}

func in(sides ...any) (any, error) {
	if sides[0] == nil || sides[1] == nil {
		return nil, nil
	}
	found := runtime.In(sides[0], sides[1])
	if list, _ := sides[1].([]any); !found && slices.ContainsFunc(list, func(item any) bool { return item == nil }) {
		return nil, nil
	}
	return found, nil
}

var errOverflow = errors.New("the result is too large for an integer: convert a side with float()")

// arithmetic fails where expr-lang's would wrap around.
func arithmetic(operator string) func(...any) (any, error) {
	apply := map[string]func(a, b any) any{"+": runtime.Add, "-": runtime.Subtract, "*": runtime.Multiply}[operator]
	return func(sides ...any) (any, error) {
		if sides[0] == nil || sides[1] == nil {
			return nil, nil
		}
		result := apply(sides[0], sides[1])
		if n, ok := result.(int); ok {
			// A float is near the true result, and a wrapped integer is not.
			near := apply(runtime.ToFloat64(sides[0]), runtime.ToFloat64(sides[1])).(float64)
			if math.Abs(near-float64(n)) > 1<<62 {
				return nil, errOverflow
			}
		}
		return result, nil
	}
}

func negate(operands ...any) (any, error) {
	if operands[0] == nil {
		return nil, nil
	}
	if n, _ := operands[0].(int); n == math.MinInt {
		return nil, errOverflow
	}
	return runtime.Negate(operands[0]), nil
}
