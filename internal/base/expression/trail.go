package expression

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/expr-lang/expr/ast"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

// trail follows values into and out of lists, structs, variables and predicates, to tell which nodes give decimals.
type trail struct {
	*Expression
	// origins has the value of each variable, and the list of each #.
	origins map[ast.Node]ast.Node
	known   map[ast.Node]arrow.DataType
}

func (e *Expression) follow(root *ast.Node) *trail {
	t := &trail{e, map[ast.Node]ast.Node{}, map[ast.Node]arrow.DataType{}}
	ast.Walk(root, visit(func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.VariableDeclaratorNode:
			t.bind(n.Expr, n.Value, func(inner ast.Node) bool {
				name, ok := inner.(*ast.IdentifierNode)
				return ok && name.Value == n.Name
			})
		case *ast.BuiltinNode:
			if body := predicate(n); body != nil {
				items, start := n.Arguments[0], n.Arguments[0]
				if n.Name == "reduce" && len(n.Arguments) > 2 {
					start = &ast.ArrayNode{Nodes: n.Arguments[2:]}
				}
				t.bind(body, items, isPointer(""))
				t.bind(body, start, isPointer("acc"))
			}
		}
	}))
	return t
}

// bind leaves alone what is bound already, since the walk meets the innermost scope first.
func (t *trail) bind(scope, origin ast.Node, refers func(ast.Node) bool) {
	ast.Walk(&scope, visit(func(node *ast.Node) {
		if t.origins[*node] == nil && refers(*node) {
			t.origins[*node] = origin
		}
	}))
}

func isPointer(name string) func(ast.Node) bool {
	return func(node ast.Node) bool {
		pointer, ok := node.(*ast.PointerNode)
		return ok && pointer.Name == name
	}
}

func predicate(call *ast.BuiltinNode) ast.Node {
	for _, argument := range call.Arguments {
		if p, ok := argument.(*ast.PredicateNode); ok {
			return p.Node
		}
	}
	return nil
}

// isDecimal tells whether a node can give a decimal.
func (t *trail) isDecimal(node ast.Node) bool { return column.DecimalType(t.typeOf(node)) != nil }

// isDecimalList tells whether a node can give a list of them, at any depth.
func (t *trail) isDecimalList(node ast.Node) bool {
	return column.DecimalType(innermost(part(t.typeOf(node), nil))) != nil
}

// typeOf gives nil unless a node can give a decimal, or something that holds one.
func (t *trail) typeOf(node ast.Node) arrow.DataType {
	found, ok := t.known[node]
	if !ok {
		if found = t.trace(node); !holdsDecimals(found) {
			found = nil
		}
		t.known[node] = found
	}
	return found
}

func (t *trail) trace(node ast.Node) arrow.DataType {
	if all := choices(node); len(all) > 1 {
		return t.anyOf(all)
	}
	switch n := node.(type) {
	case *ast.IdentifierNode:
		switch a := t.aggregate(n); {
		case t.origins[n] != nil:
			return t.typeOf(t.origins[n])
		case a == nil || len(a.Arguments) == 0:
			return t.stored(n)
		case a.Verb == "collect":
			return listOf(a.Arguments[0].gives)
		case slices.Contains([]string{"sum", "min", "max", "first", "last"}, a.Verb):
			return a.Arguments[0].gives
		}
	case *ast.PointerNode:
		return part(t.typeOf(t.origins[n]), nil)
	case *ast.MemberNode:
		return part(t.typeOf(n.Node), n.Property)
	case *ast.ChainNode:
		return t.typeOf(n.Node)
	case *ast.SliceNode:
		if !t.isDecimal(n.Node) { // some of a decimal's characters are only a text
			return t.typeOf(n.Node)
		}
	case *ast.VariableDeclaratorNode:
		return t.typeOf(n.Expr)
	case *ast.MapNode:
		var fields []arrow.Field
		for _, pair := range n.Pairs {
			pair := pair.(*ast.PairNode)
			if name, ok := pair.Key.(*ast.StringNode); ok && t.typeOf(pair.Value) != nil {
				fields = append(fields, arrow.Field{Name: name.Value, Type: t.typeOf(pair.Value)})
			}
		}
		return arrow.StructOf(fields...)
	case *ast.ArrayNode:
		return listOf(t.anyOf(n.Nodes))
	case *ast.BuiltinNode:
		return t.traceCall(n)
	}
	return nil
}

func (t *trail) traceCall(call *ast.BuiltinNode) arrow.DataType {
	if len(call.Arguments) == 0 {
		return nil
	}
	switch call.Name {
	case "first", "last", "find", "findLast", "get":
		return part(t.typeOf(call.Arguments[0]), call.Arguments[len(call.Arguments)-1])
	case "filter", "take", "reverse", "uniq", "sortBy", "concat":
		return t.anyOf(call.Arguments)
	case "map":
		return listOf(t.typeOf(predicate(call)))
	case "values":
		return listOf(part(t.anyOf(call.Arguments), nil))
	case "flatten":
		return listOf(innermost(t.anyOf(call.Arguments)))
	case "reduce":
		return t.typeOf(predicate(call))
	case "groupBy":
		if list := t.typeOf(call.Arguments[0]); list != nil {
			return arrow.MapOf(arrow.BinaryTypes.String, list)
		}
	}
	return nil
}

func (t *trail) anyOf(nodes []ast.Node) arrow.DataType {
	for _, node := range nodes {
		if found := t.typeOf(node); found != nil {
			return found
		}
	}
	return nil
}

// stored gives the type of a column, or of a part of one such as lines[0].price. It is nil for any other node.
func (e *Expression) stored(node ast.Node) arrow.DataType {
	if in := e.input(node); in != nil {
		return e.table.Field(in.at).Type
	}
	switch n := node.(type) {
	case *ast.MemberNode:
		return part(e.stored(n.Node), n.Property)
	case *ast.ChainNode:
		return e.stored(n.Node)
	}
	return nil
}

// part gives the type of a list's items, of a map's values, or of the named field of a struct.
func part(whole arrow.DataType, name ast.Node) arrow.DataType {
	switch whole := whole.(type) {
	case *arrow.MapType:
		return whole.ItemType()
	case arrow.ListLikeType:
		return whole.Elem()
	case *arrow.StructType:
		if name, ok := name.(*ast.StringNode); ok {
			field, _ := whole.FieldByName(name.Value)
			return field.Type
		}
	}
	return nil
}

// innermost gives the type that is left inside all lists and maps.
func innermost(t arrow.DataType) arrow.DataType {
	for part(t, nil) != nil {
		t = part(t, nil)
	}
	return t
}

func listOf(item arrow.DataType) arrow.DataType {
	if item == nil {
		return nil
	}
	return arrow.ListOf(item)
}

func holdsDecimals(t arrow.DataType) bool {
	if nested, ok := t.(arrow.NestedType); ok {
		return slices.ContainsFunc(nested.Fields(), func(f arrow.Field) bool { return holdsDecimals(f.Type) })
	}
	return column.DecimalType(t) != nil
}
