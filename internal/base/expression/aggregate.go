package expression

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file finds max(x) and the like, which are over many rows of a table. Package frame works them out.

const mostAggregates = 100

// Aggregate is one such call.
type Aggregate struct {
	// Verb is the function, and Name one that no column has.
	Verb, Name string
	Arguments  []*Expression
	// Fraction is the second argument of quantile.
	Fraction float64
	// Over has the key of the partitions, if there are any. The caller then adds the results to the rows, under Name.
	Over []*Expression
	// Result is for the caller to set otherwise. Its row 0 is the value over all rows.
	Result column.Getter

	level int // how deep aggregates are nested in it
}

// arities has the number of arguments of each aggregate.
var arities = map[string]int{
	"max": 1, "min": 1, "sum": 1, "mean": 1, "median": 1, "count": 1, "first": 1, "last": 1, "countRows": 0,
	"countDistinct": 1, "std": 1, "variance": 1, "collect": 1, "quantile": 2, "corr": 2,
}

// site is a call that may be an aggregate.
type site struct {
	verb            string
	arguments, over []ast.Node
	// ofLists is set if the function is also one of a row's list.
	ofLists bool
}

func (c *site) operands() []ast.Node { return slices.Concat(c.arguments, c.over) }

// operandOf tells an operand by its call's place in the source.
type operandOf struct{ call, index int }

// callOf gives nil for a node that cannot be an aggregate.
func callOf(node ast.Node) *site {
	switch n := node.(type) {
	case *ast.BuiltinNode:
		if arities[n.Name] == 1 && len(n.Arguments) == 1 {
			return &site{verb: n.Name, arguments: n.Arguments, ofLists: true}
		}
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			if _, ok := arities[callee.Value]; ok {
				return &site{verb: callee.Value, arguments: n.Arguments}
			}
		}
	}
	return nil
}

// findCalls lists the calls by their place. It takes each .over(key) out of the tree, and gives the calls
// before it that key, unless they have one.
func findCalls(root *ast.Node) (calls map[int]*site, err error) {
	calls = map[int]*site{}
	ast.Walk(root, visit(func(node *ast.Node) {
		if c := callOf(*node); c != nil {
			calls[(*node).Location().From] = c
		}
		subject, key := overCall(*node)
		if subject == nil {
			return
		}
		found := false
		ast.Walk(&subject, visit(func(inner *ast.Node) {
			if c := calls[(*inner).Location().From]; callOf(*inner) != nil && c.over == nil {
				c.over = key
				c.ofLists = c.ofLists && *inner != subject
				found = true
			}
		}))
		if !found || len(key) == 0 {
			err = &file.Error{
				Location: (*node).Location(),
				Message:  "over follows an aggregate and takes a key, as in mean(price).over(city)",
			}
		}
		*node = subject
	}))
	return calls, err
}

// overCall gives the parts of subject.over(key).
func overCall(node ast.Node) (subject ast.Node, key []ast.Node) {
	if n, ok := node.(*ast.CallNode); ok {
		if method, ok := n.Callee.(*ast.MemberNode); ok {
			if name, ok := method.Property.(*ast.StringNode); ok && name.Value == "over" {
				return method.Node, n.Arguments
			}
		}
	}
	return nil, nil
}

// MaySumUp tells whether an expression could need all rows of a table. The columns' types decide whether it does.
func MaySumUp(source string) bool {
	tree, err := parser.Parse(source)
	return err == nil && ast.Find(tree.Node, func(n ast.Node) bool { return callOf(n) != nil }) != nil
}

// Aggregates lists the calls that need all rows of the table. Those of one level use only those of earlier levels.
func (e *Expression) Aggregates() (levels [][]*Aggregate) {
	for _, at := range lists.SortedKeys(e.aggregates) {
		if a := e.aggregates[at]; a != nil {
			levels = append(levels, make([][]*Aggregate, max(a.level+1-len(levels), 0))...)
			levels[a.level] = append(levels[a.level], a)
		}
	}
	return levels
}

// SumsUp names a function in the expression that needs all rows of the table, or is empty.
func (e *Expression) SumsUp() string {
	if levels := e.Aggregates(); len(levels) > 0 {
		return levels[0][0].Verb
	}
	return ""
}

// aggregate gives the one that a node stands for, or nil.
func (e *Expression) aggregate(node ast.Node) *Aggregate {
	if n, ok := node.(*ast.IdentifierNode); ok && e.used[n.Value] != nil {
		return e.used[n.Value].aggregate
	}
	return nil
}

// usesOnlyRow tells whether a node needs nothing but its row: no variable or # from around it.
func usesOnlyRow(node ast.Node, declared map[string]bool) bool {
	free := map[ast.Node]bool{}
	ast.Walk(&node, visit(func(inner *ast.Node) {
		switch n := (*inner).(type) {
		case *ast.PointerNode:
			free[n] = true
		case *ast.IdentifierNode:
			if declared[n.Value] {
				free[n] = true
			}
		case *ast.PredicateNode:
			ast.Walk(&n.Node, visit(func(bound *ast.Node) {
				if _, ok := (*bound).(*ast.PointerNode); ok {
					delete(free, *bound)
				}
			}))
		}
	}))
	return len(free) == 0
}

// liftAggregates puts a name in the place of each call that sums up a column, from the inside out.
func (e *Expression) liftAggregates(root *ast.Node, calls map[int]*site, declared map[string]bool) (err error) {
	ast.Walk(root, visit(func(node *ast.Node) {
		if callOf(*node) == nil || err != nil {
			return
		}
		at := (*node).Location().From
		c := calls[at]
		if slices.ContainsFunc(c.operands(), func(n ast.Node) bool { return !usesOnlyRow(n, declared) }) {
			if !c.ofLists {
				err = refusal(at, "%s cannot use a variable or a # from around it: derive a column first", c.verb)
			}
			return
		}
		if _, known := e.aggregates[at]; !known {
			e.aggregates[at], err = e.newAggregate(c, at)
		}
		if a := e.aggregates[at]; a != nil {
			e.used[a.Name] = &input{Column: schema.Column{Name: a.Name, Type: a.resultType()}, aggregate: a}
			ast.Patch(node, &ast.IdentifierNode{Value: a.Name})
		}
	}))
	return err
}

func refusal(at int, format string, args ...any) error {
	return &file.Error{Location: file.Location{From: at, To: at + 1}, Message: fmt.Sprintf(format, args...)}
}

// newAggregate gives nil where the call is over a row's list, or may be.
func (e *Expression) newAggregate(c *site, at int) (*Aggregate, error) {
	switch {
	case len(e.aggregates) >= mostAggregates:
		return nil, refusal(at, "it has more than %d calls of max and the like: derive a column for some",
			mostAggregates)
	case len(c.arguments) != arities[c.verb]:
		return nil, refusal(at, "%s takes %s", c.verb, value.Count(arities[c.verb], "argument"))
	}
	a := &Aggregate{Verb: c.verb, Name: fmt.Sprint("\x00", c.verb, at)}
	for index, node := range c.operands() {
		if c.verb == "quantile" && index == 1 {
			if a.Fraction = literal(node); a.Fraction < 0 || a.Fraction > 1 {
				return nil, refusal(at, "quantile takes a number from 0 to 1, as in quantile(price, 0.9)")
			}
			continue
		}
		if _, quoted := node.(*ast.StringNode); quoted {
			return nil, refusal(at, "%s is a text, and not a column: leave out the quotes", node)
		}
		part := &Expression{
			source: e.source, table: e.table, used: map[string]*input{}, aggregates: e.aggregates,
			within: &operandOf{at, index},
		}
		if err := part.compile(); err != nil {
			return nil, err
		}
		for _, in := range part.used {
			if in.aggregate != nil {
				a.level = max(a.level, in.aggregate.level+1)
			}
		}
		if index >= len(c.arguments) {
			a.Over = append(a.Over, part)
			continue
		}
		kind := part.Type.Kind
		countsNulls := c.verb == "count" && part.Column != "" // a column without values has no type, and a count of 0
		if c.ofLists && (kind == schema.KindList || kind == schema.KindNull && !countsNulls) {
			return nil, nil
		}
		if err := part.suits(c.verb, at); err != nil {
			return nil, err
		}
		a.Arguments = append(a.Arguments, part)
	}
	return a, nil
}

// literal gives the number that a node spells, or -1.
func literal(node ast.Node) float64 {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return float64(n.Value)
	case *ast.FloatNode:
		return n.Value
	}
	return -1
}

// suits tells why the expression cannot be the argument of an aggregate.
func (e *Expression) suits(verb string, at int) error {
	kind := e.Type.Kind
	switch {
	case slices.Contains([]string{"count", "countDistinct", "first", "last", "collect"}, verb):
	case value.Numeric(kind) || kind == schema.KindBoolean || kind == schema.KindNull:
	case e.Decimal != nil:
	case verb != "max" && verb != "min",
		kind != schema.KindString && kind != schema.KindDuration && !value.Dated(kind):
		return refusal(at, "there is no %s of %s: convert the values with float(), or cast the column", verb, kind)
	case column.DecimalType(e.gives) != nil, kind == schema.KindString && !e.onlyText():
		return refusal(at, "%s would compare decimals, times or mixed types as text: cast the column", verb)
	}
	return nil
}

// onlyText tells whether no string among the columns stands for something of another order.
func (e *Expression) onlyText() bool {
	for _, in := range e.used {
		if in.aggregate != nil {
			continue
		}
		field := e.table.Field(in.at)
		marked := field.Metadata.FindKey(column.StringifiedKey) >= 0 || field.Metadata.FindKey(column.DeclaredKey) >= 0
		mixed := in.Type.Kind == schema.KindString && e.table.HasField(column.Companion(in.Name))
		if marked || mixed || column.DecimalType(field.Type) != nil || in.Type.Kind == schema.KindTime {
			return false
		}
	}
	return true
}

func (a *Aggregate) resultType() schema.Type {
	switch a.Verb {
	case "count", "countRows", "countDistinct":
		return schema.Type{Kind: schema.KindInteger}
	case "collect":
		return schema.Type{Kind: schema.KindList, Elem: new(a.Arguments[0].Type)}
	case "sum":
		if a.Arguments[0].Type.Kind == schema.KindBoolean {
			return schema.Type{Kind: schema.KindInteger}
		}
		return a.Arguments[0].Type
	case "min", "max", "first", "last":
		return a.Arguments[0].Type
	}
	return schema.Type{Kind: schema.KindFloat}
}

// listOnly guards a call of max or the like that was not known to be over a column.
func listOnly(name string) function {
	return func(operands ...any) (any, error) {
		v := operands[0]
		if _, isText := v.(string); isText && (name == "first" || name == "last") {
			return v, nil
		}
		if v == nil || reflect.TypeOf(v).Kind() == reflect.Slice {
			return v, nil
		}
		return nil, fmt.Errorf("%s of one value would be that value: for that of all rows, "+
			"write %[1]s(float(...)) with no variable or # inside, or derive a column first", name)
	}
}
