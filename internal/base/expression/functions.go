package expression

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/vm/runtime"
)

// This file holds what stands in for operators and functions of expr-lang that would wrap around,
// or fail where SQL gives null.

type function = func(operands ...any) (any, error)

func isNull(v any) bool { return v == nil }

func in(sides ...any) (any, error) {
	found := runtime.In(sides[0], sides[1])
	list, _ := sides[1].([]any)
	if _, ok := sides[0].(time.Time); ok && list != nil {
		found = slices.ContainsFunc(list, func(item any) bool { return runtime.Equal(byClock(sides[0], item)) })
	}
	if !found && slices.ContainsFunc(list, isNull) {
		return nil, nil
	}
	return found, nil
}

var (
	errOverflow = errors.New("the result is too large for an integer: convert a side with float()")
	errTooLong  = errors.New("the result is a duration of over 290 years: work with Unix(), which gives seconds")
)

func arithmetic(operator string) function {
	apply := map[string]func(a, b any) any{"+": runtime.Add, "-": runtime.Subtract, "*": runtime.Multiply}[operator]
	return func(sides ...any) (any, error) {
		sides[0], sides[1] = inOneZone(sides[0], sides[1])
		result := apply(sides[0], sides[1])
		fault := errOverflow
		switch n := result.(type) {
		case time.Duration:
			fault = errTooLong
			if n == math.MaxInt64 || n == math.MinInt64 { // where the difference of two times stops
				return nil, fault
			}
		case int:
		default:
			return result, nil
		}
		// A float is near the true result, and a wrapped integer is not.
		near := apply(approximate(sides[0]), approximate(sides[1])).(float64)
		if math.Abs(near-approximate(result)) > 1<<62 {
			return nil, fault
		}
		return result, nil
	}
}

// approximate gives a number as a float, and a time or a duration in nanoseconds.
func approximate(v any) float64 {
	switch v := v.(type) {
	case time.Time:
		return float64(v.Unix()) * 1e9
	case time.Duration:
		return float64(v)
	}
	return runtime.ToFloat64(v)
}

// checkNegatable passes on its operand, unless it is the one integer that has no opposite.
func checkNegatable(operands ...any) (any, error) {
	if operands[0] == any(math.MinInt) {
		return nil, errOverflow
	}
	return operands[0], nil
}

// checkIntegral passes on its operand, unless it is a float that no integer is near.
func checkIntegral(operands ...any) (any, error) {
	if f, ok := operands[0].(float64); ok && (math.IsNaN(f) || f < -(1<<63) || f >= 1<<63) {
		return nil, fmt.Errorf("%v is beyond the integers", f)
	}
	return operands[0], nil
}

// withoutNulls passes on its operand, and of a list only the items that are not null. If none is left, it gives null.
func withoutNulls(operands ...any) (any, error) {
	list, ok := operands[0].([]any)
	list = slices.DeleteFunc(slices.Clone(list), isNull)
	if !ok {
		return operands[0], nil
	} else if len(list) == 0 {
		return nil, nil
	}
	return list, nil
}

func sum(operands ...any) (total any, err error) {
	add := arithmetic("+")
	for _, item := range reflect.ValueOf(operands[0]).Seq2() {
		if v := item.Interface(); total == nil {
			total = v
		} else if v != nil {
			if total, err = add(total, v); err != nil {
				return nil, err
			}
		}
	}
	return total, nil
}

func member(operands ...any) (any, error) {
	if text, ok := operands[0].(string); ok {
		return member(strings.Split(text, ""), operands[1]) // a character, and not a byte
	}
	list := reflect.ValueOf(operands[0])
	if at, ok := operands[1].(int); ok && list.Kind() == reflect.Slice && (at >= list.Len() || at < -list.Len()) {
		return nil, nil
	}
	return runtime.Fetch(operands[0], operands[1]), nil
}

// slice counts the characters of a string, as len does, and not its bytes.
func slice(operands ...any) (any, error) {
	if text, ok := operands[0].(string); ok {
		return string(runtime.Slice([]rune(text), operands[1], operands[2]).([]rune)), nil
	}
	return runtime.Slice(operands[0], operands[1], operands[2]), nil
}

// replaced has the functions that would count bytes, or give every date a time and a zone.
var replaced = map[string]function{
	"date": date, "indexOf": position(strings.Index), "lastIndexOf": position(strings.LastIndex),
	"get": func(operands ...any) (any, error) {
		if _, ok := operands[0].(string); ok {
			return member(operands...)
		}
		return builtin.Builtins[builtin.Index["get"]].Func(operands...)
	},
	"first": func(operands ...any) (any, error) { return member(operands[0], 0) },
	"last":  func(operands ...any) (any, error) { return member(operands[0], -1) },
}

// position counts characters, as len and slices do.
func position(find func(text, part string) int) function {
	return func(operands ...any) (any, error) {
		text := operands[0].(string)
		at := find(text, operands[1].(string))
		if at < 0 {
			return at, nil
		}
		return utf8.RuneCountInString(text[:at]), nil
	}
}
