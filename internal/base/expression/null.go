package expression

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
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
var choosers = []string{
	"all", "any", "one", "none", "filter", "count", "find", "findIndex", "findLast", "findLastIndex",
}

func (r *nullRules) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if in := r.used[n.Value]; in != nil {
			ast.Patch(node, r.call(func(...any) (any, error) { return operand(in.get(r.row)) }))
			r.cells[*node] = in
		}
	case *ast.UnaryNode:
		if n.Operator == "-" {
			n.Node = r.call(checkNegatable, n.Node)
		}
		r.strict(node, &n.Node)
	case *ast.BinaryNode:
		r.binary(node, n)
	case *ast.ConditionalNode:
		n.Cond = nullIsFalse(n.Cond)
	case *ast.MemberNode:
		n.Optional = false
		if !n.Method {
			r.replace(node, member, n.Node, n.Property)
		}
	case *ast.SliceNode:
		from := cmp.Or[ast.Node](n.From, &ast.IntegerNode{})
		to := cmp.Or[ast.Node](n.To, &ast.IntegerNode{Value: math.MaxInt32})
		r.replace(node, slice, n.Node, from, to)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok && strings.HasPrefix(callee.Value, ownPrefix) {
			r.replace(node, own[callee.Value[len(ownPrefix):]].bound(), n.Arguments...)
			return
		}
		if callee, ok := n.Callee.(*ast.MemberNode); ok {
			if name, ok := callee.Property.(*ast.StringNode); ok && timeMethods[name.Value] != nil {
				r.replace(node, method(name.Value), append([]ast.Node{callee.Node}, n.Arguments...)...)
				return
			}
		}
		operands := pointers(n.Arguments)
		if method, ok := n.Callee.(*ast.MemberNode); ok {
			operands = append(operands, &method.Node)
		}
		r.strict(node, operands...)
	case *ast.BuiltinNode:
		r.builtin(node, n)
	}
}

// guards look at the first argument of a function before it does.
var guards = map[string]function{
	"abs": checkNegatable, "int": checkIntegral, "max": withoutNulls, "min": withoutNulls, "mean": withoutNulls,
	"median": withoutNulls, "join": withoutNulls,
}

func (r *nullRules) builtin(node *ast.Node, n *ast.BuiltinNode) {
	if callOf(n) != nil {
		n.Arguments[0] = r.call(listOnly(n.Name), n.Arguments[0])
		n.Arguments[0].SetLocation(n.Location())
	}
	if fn := replaced[n.Name]; fn != nil {
		r.replace(node, fn, n.Arguments...)
		return
	}
	for i, argument := range n.Arguments {
		if p, ok := argument.(*ast.PredicateNode); ok && slices.Contains(choosers, n.Name) {
			p.Node = nullIsFalse(p.Node)
		} else if guard := guards[n.Name]; guard != nil && i == 0 {
			n.Arguments[0] = r.call(guard, argument)
			n.Arguments[0].SetLocation(n.Location())
		}
	}
	switch n.Name {
	case "string": // as a cast spells it
		r.replace(node, func(operands ...any) (any, error) {
			v, err := result(operands[0], schema.KindNull)
			return value.Text(v), err
		}, n.Arguments...)
	case "sum":
		items := n.Arguments[0]
		if len(n.Arguments) > 1 {
			items = &ast.BuiltinNode{Name: "map", Arguments: n.Arguments}
			r.strict(&items, &n.Arguments[0])
		}
		r.replace(node, sum, items)
	default:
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
			r.replace(node, comparison(n.Operator), n.Left, n.Right)
		} else if in := r.cells[tested]; in != nil { // even a cell that no operator can take is not null
			ast.Patch(node, r.call(func(...any) (any, error) {
				return (in.get(r.row) == nil) == (n.Operator == "=="), nil
			}))
		}
	case "<", "<=", ">", ">=":
		r.replace(node, comparison(n.Operator), n.Left, n.Right)
	case "in":
		if list := r.cells[n.Right]; list.collectsAll() {
			r.replace(node, indexed(list), n.Left)
		} else {
			r.replace(node, in, n.Left, n.Right)
		}
	case "+", "-", "*":
		r.replace(node, arithmetic(n.Operator), n.Left, n.Right)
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

func (r *nullRules) call(fn function, arguments ...ast.Node) ast.Node {
	name := r.name()
	expr.Function(name, fn)(r.config)
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
}

// replace puts a call of fn in the place of a node. A null operand gives null.
func (r *nullRules) replace(node *ast.Node, fn function, arguments ...ast.Node) {
	orNull := func(operands ...any) (any, error) {
		if slices.ContainsFunc(operands, isNull) {
			return nil, nil
		}
		return fn(operands...)
	}
	ast.Patch(node, r.call(orNull, arguments...))
}

func is(node ast.Node, constant ast.Node) ast.Node {
	return &ast.BinaryNode{Operator: "==", Left: node, Right: constant}
}

// nullIsFalse makes false of a null condition.
func nullIsFalse(condition ast.Node) ast.Node {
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
