package expression

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm/runtime"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file works out max(x) and the like over all the rows of a table.

const (
	mostAggregates = 100
	medianBytes    = 8 << 20
)

// aggregate is one such call, and what the rows have shown.
type aggregate struct {
	name     string
	argument *Expression
	done     bool
	result   any // also the least or greatest value so far

	seen   int64
	best   any // the result as an operand
	total  value.Total
	floats bool
	sorter *spill.Sorter
}

// aggregateCall gives the node if it is max(x), min(x), sum(x), mean(x) or median(x), where x may be a list.
func aggregateCall(node ast.Node) *ast.BuiltinNode {
	n, ok := node.(*ast.BuiltinNode)
	if ok && len(n.Arguments) == 1 && slices.Contains([]string{"max", "min", "sum", "mean", "median"}, n.Name) {
		return n
	}
	return nil
}

// MaySumUp tells whether an expression could need all rows of a table. The columns' types decide whether it does.
func MaySumUp(source string) bool {
	tree, err := parser.Parse(source)
	return err == nil && ast.Find(tree.Node, func(n ast.Node) bool { return aggregateCall(n) != nil }) != nil
}

// SumsUp names a function in the expression that needs all rows of the table, or is empty.
func (e *Expression) SumsUp() string {
	for _, at := range lists.SortedKeys(e.aggregates) {
		if a := e.aggregates[at]; a != nil {
			return a.name
		}
	}
	return ""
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
func (e *Expression) liftAggregates(root *ast.Node, declared map[string]bool) (err error) {
	ast.Walk(root, visit(func(node *ast.Node) {
		n := aggregateCall(*node)
		if n == nil || err != nil || !usesOnlyRow(n.Arguments[0], declared) {
			return
		}
		at := n.Location().From
		if _, known := e.aggregates[at]; !known {
			e.aggregates[at], err = e.newAggregate(n)
		}
		if a := e.aggregates[at]; a != nil {
			name := fmt.Sprint("\x00", n.Name, at)
			e.used[name] = &input{Column: schema.Column{Name: name, Type: a.resultType()}, aggregate: a}
			ast.Patch(node, &ast.IdentifierNode{Value: name})
		}
	}))
	return err
}

// newAggregate gives nil where the argument is a list, or may be one.
func (e *Expression) newAggregate(n *ast.BuiltinNode) (*aggregate, error) {
	refuse := func(format string, args ...any) (*aggregate, error) {
		return nil, &file.Error{Location: n.Location(), Message: fmt.Sprintf(format, args...)}
	}
	if len(e.aggregates) >= mostAggregates {
		return refuse("it has more than %d calls of max and the like: derive a column for some", mostAggregates)
	}
	argument := &Expression{
		source: e.source, table: e.table, used: map[string]*input{}, aggregates: e.aggregates, within: n,
	}
	if err := argument.compile(); err != nil {
		return nil, err
	}
	kind := argument.Type.Kind
	ordered := kind == schema.KindString || kind == schema.KindDuration || value.Dated(kind)
	switch {
	case kind == schema.KindList || kind == schema.KindNull:
		return nil, nil
	case value.Numeric(kind):
	case !ordered || n.Name != "max" && n.Name != "min":
		return refuse("there is no %s of %s: convert the values with float(), or cast the column", n.Name, kind)
	case kind == schema.KindString && !argument.onlyText():
		return refuse("%s would compare decimals, times or mixed types as text: cast the column", n.Name)
	}
	return &aggregate{name: n.Name, argument: argument}, nil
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
		if marked || mixed || arrow.IsDecimal(field.Type.ID()) || in.Type.Kind == schema.KindTime {
			return false
		}
	}
	return true
}

func (a *aggregate) resultType() schema.Type {
	t := a.argument.Type
	switch {
	case a.name == "mean" || a.name == "median":
		t.Kind = schema.KindFloat
	case t.Kind == schema.KindLocalTime:
		t.Kind = schema.KindString
	}
	return t
}

// Survey works out the aggregates. It calls pass once for each level of them, which must show every record to see.
func (e *Expression) Survey(pass func(see func(arrow.Record) error) error) error {
	for {
		var ready []*aggregate
		for _, at := range lists.SortedKeys(e.aggregates) {
			if a := e.aggregates[at]; a != nil && !a.done && a.argument.ready() {
				ready = append(ready, a)
			}
		}
		if ready == nil {
			return nil
		}
		err := pass(func(record arrow.Record) error {
			for _, a := range ready {
				if err := a.addRows(record); err != nil {
					return err
				}
			}
			return nil
		})
		for _, a := range ready {
			if err == nil {
				err = a.finish()
			}
			if a.sorter != nil {
				err = errors.Join(err, a.sorter.Close())
			}
		}
		if err != nil {
			return err
		}
	}
}

func (e *Expression) ready() bool {
	for _, in := range e.used {
		if in.aggregate != nil && !in.aggregate.done {
			return false
		}
	}
	return true
}

func (a *aggregate) addRows(record arrow.Record) error {
	get := a.argument.On(record)
	for row := range int(record.NumRows()) {
		a.seen++
		v, err := get(row)
		if err == nil && v != nil {
			err = a.add(v)
		}
		if err != nil {
			return fmt.Errorf("row %d: %w", a.seen, err)
		}
	}
	return nil
}

func (a *aggregate) add(v any) error {
	if a.name == "max" || a.name == "min" {
		return a.compare(v)
	}
	f, isFloat := v.(float64)
	n, isInteger := v.(int64)
	switch {
	case isFloat:
		a.floats = true
		a.total.AddFloat(f)
	case isInteger:
		f = float64(n)
		a.total.AddInteger(n)
	default:
		return a.argument.explain(fmt.Errorf("%s takes numbers, not %s", a.name, value.Brief(v)))
	}
	if a.name != "median" {
		return nil
	}
	if a.sorter == nil {
		a.sorter = spill.NewSorter("", medianBytes)
	}
	if math.IsNaN(f) {
		f = math.NaN() // without a sign, so that it sorts last
	}
	return a.sorter.Add(spill.AppendInt(nil, inOrder(int64(math.Float64bits(f)))), nil)
}

// inOrder makes the bits of floats sort as the floats do. It is its own reverse.
func inOrder(bits int64) int64 { return bits ^ bits>>63&math.MaxInt64 }

// compare puts NaN above all numbers, as a sort does.
func (a *aggregate) compare(v any) error {
	next, err := operand(v)
	if err != nil {
		return a.argument.explain(err)
	}
	numbers := value.Numeric(value.KindOf(v)) && value.Numeric(value.KindOf(a.result))
	if a.best != nil && reflect.TypeOf(next) != reflect.TypeOf(a.best) && !numbers {
		return a.argument.explain(fmt.Errorf("%s cannot compare %s and %s", a.name, value.Brief(v),
			value.Brief(a.result)))
	}
	low, high := byClock(a.best, next)
	if a.name == "min" {
		low, high = high, low
	}
	if f, _ := high.(float64); a.best == nil || math.IsNaN(f) || runtime.Less(low, high) {
		a.best = next
		a.result = v
	}
	return nil
}

func (a *aggregate) finish() error {
	a.done = true
	switch {
	case a.total.Count == 0:
	case a.name == "median":
		return a.middle()
	case a.name == "mean":
		a.result = a.total.Float() / float64(a.total.Count)
	case a.floats:
		a.result = a.total.Float()
	default:
		n, fits := a.total.Integer()
		if !fits {
			return a.argument.explain(
				errors.New("the sum is too large for an integer: convert the values with float()"))
		}
		a.result = n
	}
	return nil
}

func (a *aggregate) middle() error {
	next, err := a.sorter.Sorted()
	if err != nil {
		return err
	}
	var before, last float64
	for range a.total.Count/2 + 1 {
		key, _, err := next()
		if err != nil {
			return err
		}
		before, last = last, math.Float64frombits(uint64(inOrder(spill.Int(key))))
	}
	a.result = last
	if a.total.Count%2 == 0 {
		a.result = before/2 + last/2
	}
	return nil
}

// listOnly guards a call of max or the like that was not known to be over a column.
func listOnly(name string) function {
	return func(operands ...any) (any, error) {
		if v := operands[0]; v == nil || reflect.TypeOf(v).Kind() == reflect.Slice {
			return v, nil
		}
		return nil, fmt.Errorf("%s of one value would be that value: for that of all rows, "+
			"write %[1]s(float(...)) with no variable or # inside, or derive a column first", name)
	}
}
