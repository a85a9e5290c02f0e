// Package expression runs expr-lang expressions on the rows of a table, with nulls as in SQL.
package expression

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Expression is compiled for one table, and serves one goroutine.
type Expression struct {
	// Type is that of the results, or of KindNull if only they can tell.
	Type schema.Type
	// Decimal is set where the results are the texts of decimals.
	Decimal arrow.DecimalType
	// gives is set where the results can be decimals, or hold some.
	gives arrow.DataType
	// Column is the name of the column that is the whole expression, if one is.
	Column string

	source  string
	table   *arrow.Schema
	used    map[string]*input
	instant schema.Kind // what a time.Time in a result stands for
	root    ast.Node
	// aggregates has the calls that could be over all rows, by their place in the source.
	// One that is over a list is nil.
	aggregates map[int]*Aggregate
	// within is set where the expression is only an operand of such a call.
	within *operandOf

	program *vm.Program
	machine vm.VM
	row     int
}

// input is a column that the expression names, or an aggregate.
type input struct {
	schema.Column
	at        int
	get       column.Getter
	aggregate *Aggregate
}

// Compile checks an expression against the columns of a table.
func Compile(source string, table *arrow.Schema) (*Expression, error) {
	e := &Expression{source: source, table: table, used: map[string]*input{}, aggregates: map[int]*Aggregate{}}
	if err := e.compile(); err != nil {
		return nil, e.explain(err)
	}
	return e, nil
}

func (e *Expression) compile() error {
	tree, err := e.parse()
	if err != nil {
		return err
	}
	env := types.Map{}
	for name, in := range e.used {
		env[name] = typeOf(in.Type)
	}
	e.instant = e.widest(tree.Node)
	config := conf.CreateNew()
	expr.Env(env)(config)
	declareOwn(config)
	result, err := checker.Check(tree, config)
	if err != nil {
		return err
	}
	e.Type = e.resultType(result)
	if n, ok := tree.Node.(*ast.BuiltinNode); ok && n.Name == "date" {
		e.Type.Kind = schema.KindDate // unless the values show a time
	}
	ast.Walk(&tree.Node, visit(func(node *ast.Node) {
		// The checker takes the type of these from one argument, and another may be a float.
		n, ok := (*node).(*ast.BuiltinNode)
		reduces := ok && slices.Contains([]string{"max", "min", "sum", "reduce"}, n.Name)
		if reduces && cmp.Or(e.Type.Elem, &e.Type).Kind == schema.KindInteger {
			e.Type = schema.Type{}
		}
	}))
	if e.Decimal = e.decimalType(tree.Node); e.Decimal != nil {
		e.Type = schema.Type{Kind: schema.KindString}
	}
	if in := e.input(tree.Node); in != nil {
		e.Column = in.Name
		e.Type = in.Type
	} else if a := e.aggregate(tree.Node); a != nil && a.Over != nil {
		e.Column = a.Name
	}
	e.root = tree.Node

	// The checker has left types on that tree, for which the compiler would choose code that takes no nil.
	if tree, err = e.parse(); err != nil {
		return err
	}
	config = conf.CreateNew()
	ast.Walk(&tree.Node, &nullRules{Expression: e, config: config, cells: map[ast.Node]*input{}})
	e.program, err = compiler.Compile(tree, config)
	return err
}

// visit makes a visitor of a function.
type visit func(node *ast.Node)

func (v visit) Visit(node *ast.Node) { v(node) }

// parse gives a tree in which each column is one identifier, however it was spelled.
func (e *Expression) parse() (*parser.Tree, error) {
	if strings.TrimSpace(e.source) == "" {
		return nil, errors.New("it is empty")
	}
	tree, err := parser.Parse(e.source)
	if err != nil {
		return nil, err
	}
	runes := []rune(e.source)
	declared := map[string]bool{}
	callees := map[ast.Node]bool{}
	ast.Walk(&tree.Node, visit(func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.VariableDeclaratorNode:
			declared[n.Name] = true
		case *ast.CallNode:
			callees[n.Callee] = true
		case *ast.BuiltinNode:
			if (n.Name == "round" || n.Name == "floor") && len(n.Arguments) == 2 {
				callee := &ast.IdentifierNode{Value: n.Name}
				callees[callee] = true
				ast.Patch(node, &ast.CallNode{Callee: callee, Arguments: n.Arguments})
			}
		case *ast.StringNode:
			if from := n.Location().From; from < len(runes) && runes[from] == '`' {
				ast.Patch(node, &ast.IdentifierNode{Value: n.Value})
			}
		case *ast.MemberNode:
			name, ok := dotted(n)
			if name, direct := strings.CutPrefix(name, "$env."); ok && (direct || e.table.HasField(name)) {
				ast.Patch(node, &ast.IdentifierNode{Value: name})
			}
		}
	}))
	calls, err := findCalls(&tree.Node)
	if err != nil {
		return nil, err
	}
	if e.within != nil {
		tree.Node = calls[e.within.call].operands()[e.within.index]
	}
	if err := e.liftAggregates(&tree.Node, calls, declared); err != nil {
		return nil, err
	}
	ast.Walk(&tree.Node, visit(func(node *ast.Node) {
		n, ok := (*node).(*ast.IdentifierNode)
		switch {
		case !ok || err != nil || e.used[n.Value] != nil && e.used[n.Value].aggregate != nil:
		case callees[n] && own[n.Value].apply != nil:
			n.Value = ownPrefix + n.Value
		case callees[n]:
			err = &file.Error{Location: n.Location(), Message: fmt.Sprintf("there is no function %q", n.Value)}
		case e.table.HasField(n.Value):
			at := e.table.FieldIndices(n.Value)[0]
			c, _ := schema.ColumnOf(e.table.Field(at)) // a frame has checked its columns
			e.used[n.Value] = &input{Column: c, at: at}
		case strings.EqualFold(n.Value, "null"):
			ast.Patch(node, &ast.NilNode{})
		case !declared[n.Value]:
			err = column.Missing(spelling(runes, n), column.Names(e.table))
		}
	}))
	if err != nil {
		return nil, err
	}
	return tree, e.patchDecimals(&tree.Node)
}

// spelling gives an unknown name with the dotted parts that follow it.
func spelling(source []rune, n *ast.IdentifierNode) string {
	rest := string(source[min(n.Location().From, len(source)):])
	if !strings.HasPrefix(rest, n.Value+".") {
		return n.Value
	}
	return strings.FieldsFunc(rest, func(r rune) bool {
		return strings.ContainsRune(" \t\n()[]{},+-*/%<>=!?:&|", r)
	})[0]
}

// dotted spells a chain of members, such as source.name.
func dotted(node ast.Node) (string, bool) {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return n.Value, true
	case *ast.MemberNode:
		if property, ok := n.Property.(*ast.StringNode); ok && !n.Method {
			before, ok := dotted(n.Node)
			return before + "." + property.Value, ok
		}
	}
	return "", false
}

// input gives the column that a node is, or nil.
func (e *Expression) input(node ast.Node) *input {
	if n, ok := node.(*ast.IdentifierNode); ok && e.used[n.Value] != nil && e.used[n.Value].aggregate == nil {
		return e.used[n.Value]
	}
	return nil
}

func (e *Expression) resultType(t reflect.Type) schema.Type {
	if t == nil {
		return schema.Type{}
	}
	result := value.TypeOf(t)
	if instantIn(result) != schema.KindNull && e.instant != schema.KindNull {
		inner := &result
		for inner.Elem != nil {
			inner = inner.Elem
		}
		inner.Kind = e.instant
	}
	return result
}

// Explain adds the expression to an error that its aggregate has met.
func (e *Expression) Explain(err error) error {
	return fmt.Errorf("expression %s: %w", value.Brief(e.source), err)
}

// explain puts an error on one line, with the expression and the place in it.
func (e *Expression) explain(err error) error {
	at, ok := errors.AsType[*file.Error](err)
	if !ok {
		return e.Explain(err)
	}
	message := typeWords.Replace(at.Message)
	for phrase, advice := range hints {
		if strings.Contains(message, phrase) {
			message += ": " + advice
		}
	}
	return fmt.Errorf("expression %s, at character %d: %s", value.Brief(e.source), at.From+1, message)
}

var (
	typeWords = strings.NewReplacer("float64", "float", "time.Time", "date or datetime", "time.Duration", "duration",
		"interface {}", "any")
	hints = map[string]string{
		`Operator("=")`:    "compare with ==",
		"mismatched types": `cast the column, or convert a value with int(), float(), string() or date("2024-12-31")`,
	}
)

// On gives the results for the rows of a record. They are valid until the next call.
// The aggregates must have been worked out.
func (e *Expression) On(record arrow.Record) func(row int) (any, error) {
	for _, in := range e.used {
		switch a := in.aggregate; {
		case a == nil:
			in.get = column.Zoned(record, in.at)
		case a.Over != nil:
			in.get = column.Zoned(record, record.Schema().FieldIndices(a.Name)[0])
		default:
			in.get = func(int) any { return a.Result(0) }
		}
	}
	return func(row int) (v any, err error) {
		e.row = row
		v, err = e.machine.Run(e.program, nil)
		if e.Decimal != nil && v != nil {
			v = decimalText(v)
		}
		if err == nil {
			v, err = result(v, e.instant)
		}
		if err != nil {
			return nil, e.explain(err)
		}
		return v, nil
	}
}

// Condition tells why the expression cannot choose rows.
func (e *Expression) Condition() error {
	if e.Type.Kind != schema.KindBoolean && e.Type.Kind != schema.KindNull {
		return e.explain(fmt.Errorf("it gives %s, and a condition must give true or false", e.Type))
	}
	return nil
}
