// Package spel runs the Spring expressions of a mapping file on expr-lang.
//
// Each operator and each call becomes one of our functions, and anything else is refused, so an
// expression reaches only its entity.
package spel

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Entity is a node or a relationship.
type Entity struct {
	ID, Type   string
	Labels     []string
	Properties map[string]any
	// Hidden are the properties that getProperties leaves out.
	Hidden []string
	// Partial is set for an end of which only some properties are known.
	Partial    bool
	Start, End *Entity
}

// Expression is safe for concurrent use.
type Expression struct {
	// Query is set where the whole expression is query(), which is for the caller to run.
	Query string
	Ends  Ends

	program *vm.Program
}

// Ends is what an expression reads of a relationship's nodes.
type Ends struct {
	Labels, AllProperties bool
	Properties            []string
}

// Add takes in what another expression reads.
func (e *Ends) Add(other Ends) {
	e.Labels = e.Labels || other.Labels
	e.AllProperties = e.AllProperties || other.AllProperties
	e.Properties = append(e.Properties, other.Properties...)
}

// Any tells whether a change to a node can change the result.
func (e Ends) Any() bool { return e.Labels || e.AllProperties || len(e.Properties) > 0 }

// ErrAbsent marks the failure of a function that needs a property which the entity lacks.
var ErrAbsent = errors.New("it lacks the property")

// Compile checks an expression for nodes, or for relationships. Warn is kept, and may be called from any goroutine.
func Compile(source string, relationships bool, warn func(string)) (*Expression, error) {
	c := &translator{Expression: &Expression{}, config: conf.CreateNew(), on: node, warn: warn}
	if relationships {
		c.on = relationship
	}
	if err := c.compile(source); err != nil {
		if at, ok := errors.AsType[*file.Error](err); ok {
			err = errors.New(strings.NewReplacer(`token Operator("=")`, "=: compare with ==", "token EOF", "end",
				mark, "").Replace(at.Message))
		}
		return nil, fmt.Errorf("expression %s: %w", value.Brief(source), err)
	}
	return c.Expression, nil
}

var machines = sync.Pool{New: func() any { return new(vm.VM) }}

// Run gives a value, as in package value.
func (e *Expression) Run(on *Entity) (any, error) {
	machine := machines.Get().(*vm.VM)
	defer machines.Put(machine)
	v, err := machine.Run(e.program, on)
	if at, ok := errors.AsType[*file.Error](err); ok && at.Prev != nil {
		err = at.Prev
	}
	return v, err
}

type translator struct {
	*Expression
	config *conf.Config
	on     receivers
	warn   func(string)
}

type function = func(args ...any) (any, error)

func (c *translator) compile(source string) error {
	text, err := respell(source)
	if err != nil {
		return err
	}
	tree, err := parser.Parse(text)
	if err != nil {
		return err
	}
	if receiver, name, args, ok := callOf(tree.Node); ok && receiver == nil && name == "query" && len(args) == 1 {
		c.Query, _ = literal(args[0])
		if strings.TrimSpace(c.Query) != "" {
			return nil
		}
	}
	tree.Node, err = c.translate(tree.Node)
	if err == nil {
		c.program, err = compiler.Compile(tree, c.config)
	}
	return err
}

func (c *translator) call(fn function, args ...ast.Node) ast.Node {
	name := fmt.Sprint("f", len(c.config.Functions))
	c.config.Functions[name] = &builtin.Function{Name: name, Func: fn}
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: args}
}

func (c *translator) all(nodes ...ast.Node) (out []ast.Node, err error) {
	out = make([]ast.Node, len(nodes))
	for i := 0; i < len(nodes) && err == nil; i++ {
		out[i], err = c.translate(nodes[i])
	}
	return out, err
}

func (c *translator) apply(fn function, nodes ...ast.Node) (ast.Node, error) {
	args, err := c.all(nodes...)
	return c.call(fn, args...), err
}

var errUnsupported = errors.New(
	"it has a construct that a mapping cannot use: docs/guides/search.md lists the functions and operators")

func (c *translator) translate(n ast.Node) (ast.Node, error) {
	if receiver, name, args, ok := callOf(n); ok {
		return c.method(receiver, name, args)
	}
	switch n := n.(type) {
	case *ast.NilNode, *ast.BoolNode, *ast.FloatNode, *ast.StringNode:
		return n, nil
	case *ast.IntegerNode:
		return &ast.ConstantNode{Value: int64(n.Value)}, nil
	case *ast.ChainNode: // a call on null gives null anyway
		return c.translate(n.Node)
	case *ast.ArrayNode:
		return c.apply(func(items ...any) (any, error) { return append([]any{}, items...), nil }, n.Nodes...)
	case *ast.MemberNode:
		return c.apply(item, n.Node, n.Property)
	case *ast.UnaryNode:
		if fn := unary[n.Operator]; fn != nil {
			return c.apply(fn, n.Node)
		}
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		if n.Cond == n.Exp1 { // a ?: b
			sides, err := c.all(n.Cond, n.Exp2)
			return &ast.BinaryNode{Operator: "??", Left: c.call(emptyAsNull, sides[0]), Right: sides[1]}, err
		}
		parts, err := c.all(n.Cond, n.Exp1, n.Exp2)
		return &ast.ConditionalNode{Ternary: true, Cond: c.call(truth, parts[0]), Exp1: parts[1], Exp2: parts[2]}, err
	}
	return nil, errUnsupported
}

func (c *translator) binary(n *ast.BinaryNode) (ast.Node, error) {
	switch n.Operator {
	case "&&", "||":
		sides, err := c.all(n.Left, n.Right)
		return &ast.BinaryNode{Operator: n.Operator, Left: c.call(truth, sides[0]), Right: c.call(truth, sides[1])}, err
	case "matches":
		matched, err := c.method(n.Left, "matches", []ast.Node{n.Right})
		return c.call(truth, matched), err
	case "+":
		return c.apply(adder(c.warn), n.Left, n.Right)
	}
	if fn := operator(n.Operator); fn != nil {
		return c.apply(fn, n.Left, n.Right)
	}
	return nil, errUnsupported
}

// callOf takes f(x), a.f(x), and a name alone, which stands for its getter. The receiver is nil for the entity.
func callOf(n ast.Node) (receiver ast.Node, name string, args []ast.Node, ok bool) {
	switch n := n.(type) {
	case *ast.ChainNode:
		return callOf(n.Node)
	case *ast.CallNode:
		receiver, name, _, ok = callOf(n.Callee)
		return receiver, name, n.Arguments, ok
	case *ast.IdentifierNode:
		return nil, strings.TrimPrefix(n.Value, mark), nil, true
	case *ast.MemberNode:
		name, _ = literal(n.Property)
		name, ok = strings.CutPrefix(name, mark)
		return n.Node, name, nil, ok
	}
	return nil, "", nil, false
}

func literal(n ast.Node) (string, bool) {
	if text, ok := n.(*ast.StringNode); ok {
		return text.Value, true
	}
	return "", false
}

func getter(name string) string {
	if _, known := entityMethods[name]; known || ends[name] != nil || name == "" {
		return name
	}
	return "get" + strings.ToUpper(name[:1]) + name[1:]
}

func (c *translator) method(receiver ast.Node, name string, args []ast.Node) (ast.Node, error) {
	self := ast.Node(&ast.IdentifierNode{Value: "$env"})
	if receiver == nil {
		return c.entityMethod(self, c.on, name, args)
	}
	if outer, side, given, ok := callOf(receiver); ok && outer == nil && len(given) == 0 && ends[getter(side)] != nil &&
		c.on == relationship {
		return c.entityMethod(c.call(ends[getter(side)], self), end, name, args)
	}
	m, known := valueMethods[name]
	if !known {
		if _, err := c.translate(receiver); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("a value has no method %q: there are %s", name, names(valueMethods, 0))
	}
	fn, err := c.bind(m, name, args)
	if err != nil {
		return nil, err
	}
	return c.apply(func(args ...any) (any, error) {
		if args[0] == nil {
			return nil, nil
		}
		return fn(args...)
	}, append([]ast.Node{receiver}, args...)...)
}

func (c *translator) entityMethod(self ast.Node, on receivers, name string, args []ast.Node) (ast.Node, error) {
	m := entityMethods[getter(name)]
	switch {
	case name == "query":
		return nil, errors.New("query() must be a field's whole expression, with one text in quotes, " +
			"in which $id is the entity's id")
	case on == relationship && ends[getter(name)] != nil:
		return nil, fmt.Errorf("%s() is no value: call a function on it, as in %[1]s().getProperty('uuid')",
			getter(name))
	case m.on&on == 0:
		return nil, fmt.Errorf("a %s has no function %q: it has %s",
			graphType(on == relationship), name, names(entityMethods, on))
	}
	fn, err := c.bind(m, name, args)
	if err != nil {
		return nil, err
	}
	if on == end && m.reads == labels {
		c.Ends.Labels = true
	} else if on == end && m.reads == properties {
		var property string
		if len(args) > 0 {
			property, _ = literal(args[0])
		}
		c.Ends.Add(Ends{AllProperties: property == "", Properties: []string{property}})
	}
	translated, err := c.all(args...)
	return c.call(fn, append([]ast.Node{self}, translated...)...), err
}

// bind checks a call's arguments: their number now, and their types when it runs.
func (c *translator) bind(m method, name string, args []ast.Node) (_ function, err error) {
	if len(args) < len(m.takes)-m.optional || len(args) > len(m.takes) {
		return nil, fmt.Errorf("%s() takes %s, not %d", name, value.Count(len(m.takes), "argument"), len(args))
	}
	var fixed []string
	for i, arg := range args {
		if m.takes[i] != 'Q' {
			continue
		}
		text, ok := literal(arg)
		if !ok {
			return nil, fmt.Errorf("argument %d of %s() must be one text in quotes", i+1, name)
		}
		fixed = append(fixed, text)
	}
	run := m.run
	if m.prepare != nil {
		if run, err = m.prepare(fixed, c.warn); err != nil {
			return nil, fmt.Errorf("%s(): %w", name, err)
		}
	}
	return func(args ...any) (any, error) {
		if _, isText := args[0].(string); m.on == text && !isText {
			return nil, fmt.Errorf("%s() is for text, and not for %s: convert it with toString()", name,
				describe(args[0]))
		}
		for i, arg := range args[1:] {
			_, isText := arg.(string)
			if _, isInteger := arg.(int64); m.takes[i] == 'T' && !isText || m.takes[i] == 'I' && !isInteger {
				return nil, fmt.Errorf("%s() cannot take %s as argument %d", name, describe(arg), i+1)
			}
		}
		return run(args...)
	}, nil
}

// describe shows no value, since that of a blacklisted property must stay out of messages.
func describe(v any) string { return "a value of the type " + value.KindOf(v).String() }

func names(methods map[string]method, on receivers) string {
	var all []string
	for name, m := range methods {
		if m.on&on == on {
			all = append(all, name)
		}
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}
