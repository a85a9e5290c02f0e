package expression

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/vm/runtime"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// In an expression, dates and local datetimes are time.Time too. These locations tell them from datetimes.
var asDate, asLocal = time.FixedZone("UTC", 0), time.FixedZone("UTC", 0)

func kindOf(t time.Time) schema.Kind {
	switch t.Location() {
	case asDate:
		return schema.KindDate
	case asLocal:
		return schema.KindLocalDateTime
	}
	return schema.KindDateTime
}

// sameClockIn gives the time that shows the same wall clock in another location.
func sameClockIn(t time.Time, to *time.Location) time.Time {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return time.Date(year, month, day, hour, minute, second, t.Nanosecond(), to)
}

// mixedZones gives two values as times, if just one of them has a zone.
func mixedZones(a, b any) (first, second time.Time, ok bool) {
	first, isTime := a.(time.Time)
	second, ok = b.(time.Time)
	zoned := func(t time.Time) bool { return kindOf(t) == schema.KindDateTime }
	return first, second, isTime && ok && zoned(first) != zoned(second)
}

// byClock lets a datetime meet a date, or a local datetime, by the clock of its own zone.
func byClock(a, b any) (any, any) {
	if first, second, ok := mixedZones(a, b); ok {
		return sameClockIn(first, asLocal), sameClockIn(second, asLocal)
	}
	return a, b
}

// inOneZone is byClock for a difference, which a change of clocks must not alter.
func inOneZone(a, b any) (any, any) {
	first, second, ok := mixedZones(a, b)
	switch {
	case !ok:
		return a, b
	case kindOf(first) == schema.KindDateTime:
		return a, sameClockIn(second, first.Location())
	}
	return sameClockIn(first, second.Location()), b
}

var tests = map[string]func(a, b any) bool{
	"==": runtime.Equal, "!=": func(a, b any) bool { return !runtime.Equal(a, b) },
	"<": runtime.Less, "<=": runtime.LessOrEqual, ">": runtime.More, ">=": runtime.MoreOrEqual,
}

func comparison(operator string) function {
	test := tests[operator]
	return func(sides ...any) (any, error) { return test(byClock(sides[0], sides[1])), nil }
}

// date gives what its text says: a date, a local datetime or a datetime. Of a datetime, it gives the day.
func date(operands ...any) (any, error) {
	if t, ok := operands[0].(time.Time); ok && len(operands) == 1 {
		return schema.DateOf(t).Time().In(asDate), nil
	}
	text, isText := operands[0].(string)
	if !isText {
		return nil, fmt.Errorf("date takes text, not %v: cast a number, as with datetime(ms)", operands[0])
	}
	if len(operands) == 1 {
		if day, ok := value.Parse(text, schema.KindDate); ok {
			return operand(day)
		}
		if t, zoned, ok := value.ParseDateTime(text); ok && zoned {
			return t, nil
		} else if ok {
			return t.In(asLocal), nil
		}
	}
	v, err := builtin.Builtins[builtin.Index["date"]].Func(operands...)
	if err != nil || len(operands) != 2 {
		return v, err
	}
	layout := operands[1].(string)
	t := v.(time.Time)
	midnight := time.Date(2001, 2, 3, 0, 0, 0, 0, time.UTC)
	shows := func(other time.Time) bool { return other.Format(layout) != midnight.Format(layout) }
	switch {
	case shows(sameClockIn(midnight, time.FixedZone("CET", 3600))) || strings.HasSuffix(layout, "Z"):
		return t, nil
	case shows(midnight.Add(13*time.Hour + time.Minute + time.Second)):
		return t.In(asLocal), nil
	}
	return t.In(asDate), nil
}

// timeMethods stand in for those of time.Time that would give a wrong answer, or the wrong one of several.
var timeMethods = map[string]function{
	"Before": comparison("<"), "After": comparison(">"), "Equal": comparison("=="), "Sub": arithmetic("-"),
	"Compare": func(sides ...any) (any, error) {
		a, b := byClock(sides[0], sides[1])
		return a.(time.Time).Compare(b.(time.Time)), nil
	},
	"ISOWeek": func(operands ...any) (any, error) {
		_, week := operands[0].(time.Time).ISOWeek()
		return week, nil
	},
	"UnixNano": func(operands ...any) (any, error) {
		t := operands[0].(time.Time)
		if !time.Unix(0, t.UnixNano()).Equal(t) {
			return nil, errors.New("the nanoseconds since 1970 are too many for an integer: use UnixMicro()")
		}
		return int(t.UnixNano()), nil
	},
	"Truncate": onClock(time.Time.Truncate), "Round": onClock(time.Time.Round),
	"Zone":       several(`Location().String() or Format("-07:00")`),
	"ZoneBounds": several("IsDST()"),
}

func several(instead string) function {
	return func(...any) (any, error) { return nil, fmt.Errorf("the method has several results: use %s", instead) }
}

// onClock rounds the time that the zone's clock shows. Go rounds that of UTC.
func onClock(round func(time.Time, time.Duration) time.Time) function {
	return func(operands ...any) (any, error) {
		t := operands[0].(time.Time)
		step := operands[1].(time.Duration)
		clock := sameClockIn(t, time.UTC)
		rounded := round(clock, step)
		// This keeps apart the two passes of a repeated hour. Clocks that change by less than the step spoil it.
		near := t.Add(rounded.Sub(clock))
		if shown := sameClockIn(near, time.UTC); step <= time.Hour && round(shown, step).Equal(shown) {
			return near, nil
		}
		return firstShowing(rounded, t.Location()), nil
	}
}

// method takes the receiver as its first operand. A duration has methods of the same names.
func method(name string) function {
	return func(operands ...any) (any, error) {
		if _, ok := operands[0].(time.Time); ok {
			return timeMethods[name](operands...)
		}
		arguments := value.MapList(operands[1:], reflect.ValueOf)
		return reflect.ValueOf(runtime.Fetch(operands[0], name)).Call(arguments)[0].Interface(), nil
	}
}

// widest gives the widest kind of instant among the columns that a node's result can come from.
func (e *Expression) widest(node ast.Node) (kind schema.Kind) {
	switch n := node.(type) {
	case *ast.ConditionalNode:
		return max(e.widest(n.Exp1), e.widest(n.Exp2))
	case *ast.BinaryNode:
		return max(e.widest(n.Left), e.widest(n.Right))
	case *ast.CallNode:
		if method, ok := n.Callee.(*ast.MemberNode); ok {
			return e.widest(method.Node)
		}
	case *ast.BuiltinNode:
		if n.Name == "date" {
			return schema.KindNull
		}
	}
	ast.Walk(&node, visit(func(inner *ast.Node) {
		if n, ok := (*inner).(*ast.IdentifierNode); ok && e.used[n.Value] != nil {
			kind = max(kind, instantIn(e.used[n.Value].Type))
		}
	}))
	return kind
}

// instantAs gives a time as the kind of the columns that it was made from, or else as its own.
func instantAs(t time.Time, columns schema.Kind) (any, error) {
	kind := kindOf(t)
	if columns != schema.KindNull && (kind == schema.KindDateTime || kind < columns) {
		kind = columns
	}
	_, offset := t.Zone()
	switch {
	case kind == schema.KindDateTime && kindOf(t) != kind:
		return t.UTC(), nil
	case kind == schema.KindDateTime:
		return t, nil
	case offset != 0:
		return nil, fmt.Errorf("%s has an offset, and the column has none: cast it to datetime first", value.Text(t))
	case kind == schema.KindLocalDateTime:
		return schema.LocalDateTimeOf(t), nil
	case schema.LocalTimeOf(t) != 0:
		return nil, fmt.Errorf("%s is not a date: cast the column to localdatetime first, or give date() a time too",
			schema.LocalDateTimeOf(t))
	}
	return schema.DateOf(t), nil
}
