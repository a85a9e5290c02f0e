package spel

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file has the operators, by Spring's rules: integers divide as such, and null is less than any value.

var unary = map[string]function{
	"!": func(args ...any) (any, error) {
		holds, err := truth(args...)
		return holds == false, err
	},
	"-": func(args ...any) (any, error) { return calculate("*", args[0], int64(-1)) },
}

// Truth takes null for false.
func Truth(v any) (bool, error) {
	holds, ok := v.(bool)
	if !ok && v != nil {
		return false, fmt.Errorf("%s is neither true nor false", describe(v))
	}
	return holds, nil
}

func truth(args ...any) (any, error) { return Truth(args[0]) }

func emptyAsNull(args ...any) (any, error) {
	if args[0] == "" {
		return nil, nil
	}
	return args[0], nil
}

func operator(sign string) function {
	switch sign {
	case "==", "!=":
		return func(sides ...any) (any, error) { return equal(sides[0], sides[1]) == (sign == "=="), nil }
	case "<", "<=", ">", ">=":
		return func(sides ...any) (any, error) {
			order, ok := compare(sides[0], sides[1])
			if !ok {
				return nil, fmt.Errorf("%s cannot be compared with %s", describe(sides[0]), describe(sides[1]))
			}
			return order < 0 && sign[0] == '<' || order > 0 && sign[0] == '>' || order == 0 && len(sign) == 2, nil
		}
	case "-", "*", "/", "%":
		return func(sides ...any) (any, error) { return calculate(sign, sides[0], sides[1]) }
	}
	return nil
}

func adder(warn func(string)) function {
	return func(sides ...any) (any, error) {
		_, left := sides[0].(string)
		if _, right := sides[1].(string); !left && !right {
			return calculate("+", sides[0], sides[1])
		}
		if sides[0] == nil || sides[1] == nil {
			warn(`a missing value is joined to text, which gives the word "null", as it did in the module: ` +
				`getProperty(NAME, '') avoids that`)
		}
		return Text(sides[0]) + Text(sides[1]), nil
	}
}

// Text spells a value as joining it to text does.
func Text(v any) string {
	if v == nil {
		return "null"
	}
	return value.Text(v)
}

func number(v any) (float64, bool) {
	if n, ok := v.(int64); ok {
		return float64(n), true
	}
	f, ok := v.(float64)
	return f, ok
}

func equal(a, b any) bool {
	order, ok := compare(a, b)
	return ok && order == 0 || !ok && value.Same(a, b)
}

func compare(a, b any) (order int, ok bool) {
	switch {
	case a == nil && b == nil:
		return 0, true
	case a == nil:
		return -1, true
	case b == nil:
		return 1, true
	}
	switch a := a.(type) {
	case string:
		b, ok := b.(string)
		return cmp.Compare(a, b), ok
	case int64:
		if b, ok := b.(int64); ok {
			return cmp.Compare(a, b), true
		}
	}
	if x, ok := value.Instant(a); ok {
		y, ok := value.Instant(b)
		return x.Compare(y), ok
	}
	x, left := number(a)
	y, right := number(b)
	return cmp.Compare(x, y), left && right
}

func calculate(sign string, a, b any) (any, error) {
	x, left := number(a)
	y, right := number(b)
	m, leftWhole := a.(int64)
	n, rightWhole := b.(int64)
	at := strings.Index("+-*/%", sign)
	switch {
	case a == nil || b == nil:
		return nil, nil
	case !left || !right:
		return nil, fmt.Errorf("%s %s %s is no arithmetic: asLong() and asDouble() read a property's text", describe(a),
			sign, describe(b))
	case !leftWhole || !rightWhole:
		return [...]float64{x + y, x - y, x * y, x / y, math.Mod(x, y)}[at], nil
	case n == 0 && at >= 3:
		return nil, errors.New("it divides by zero")
	}
	result := new(big.Int)
	operations := [...]func(a, b *big.Int) *big.Int{result.Add, result.Sub, result.Mul, result.Quo, result.Rem}
	if !operations[at](big.NewInt(m), big.NewInt(n)).IsInt64() {
		return nil, errors.New("the result is too large for an integer")
	}
	return result.Int64(), nil
}
