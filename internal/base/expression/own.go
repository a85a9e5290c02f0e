package expression

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/vm/runtime"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file holds the functions that expr-lang lacks.

// ownPrefix keeps the function year apart from a column of that name.
const ownPrefix = "\x00."

var (
	aFloat, anInteger = reflect.TypeFor[float64](), reflect.TypeFor[int]()
	aText, aTime      = reflect.TypeFor[string](), reflect.TypeFor[time.Time]()
)

// ownFunction takes no nulls. An integer may stand for a float.
type ownFunction struct {
	usage    string
	takes    []reflect.Type // nil for any type
	optional int            // how many of the last arguments may be left out
	gives    reflect.Type   // nil for that of the first argument
	apply    func(p *patterns, operands []any) (any, error)
}

var own = map[string]ownFunction{
	"sqrt": ofNumber(math.Sqrt), "exp": ofNumber(math.Exp), "log10": ofNumber(log10),
	"log":   {"a number, and perhaps a base", []reflect.Type{aFloat, aFloat}, 1, aFloat, logarithm},
	"round": {"a number, and how many digits to keep", []reflect.Type{aFloat, anInteger}, 0, nil, round},
	"floor": {`a number, or a date and a unit such as "month"`, []reflect.Type{aTime, aText}, 0, aTime, floor},

	compareName: {"two values", []reflect.Type{aText, nil, nil}, 0, reflect.TypeFor[bool](), compareDecimals},

	"regexExtract": {
		"a text, a pattern, and perhaps the number of a group", []reflect.Type{aText, aText, anInteger}, 1, aText,
		(*patterns).extract,
	},
	"regexReplace": {
		"a text, a pattern and a replacement", []reflect.Type{aText, aText, aText}, 0, aText, (*patterns).replace,
	},

	"year": ofTime(time.Time.Year), "day": ofTime(time.Time.Day), "dayOfYear": ofTime(time.Time.YearDay),
	"hour": ofTime(time.Time.Hour), "minute": ofTime(time.Time.Minute), "second": ofTime(time.Time.Second),
	"month":   ofTime(func(t time.Time) int { return int(t.Month()) }),
	"quarter": ofTime(func(t time.Time) int { return (int(t.Month()) + 2) / 3 }),
	"weekday": ofTime(weekday),
	"week":    ofTime(func(t time.Time) int { _, week := t.ISOWeek(); return week }),
	"isoYear": ofTime(func(t time.Time) int { year, _ := t.ISOWeek(); return year }),
}

// declareOwn tells the checker of the functions.
func declareOwn(config *conf.Config) {
	for name, f := range own {
		validate := func(arguments []reflect.Type) (reflect.Type, error) {
			fits := len(arguments) <= len(f.takes) && len(arguments) >= len(f.takes)-f.optional
			for i := 0; fits && i < len(arguments); i++ {
				fits = arguments[i] == nil || arguments[i].Kind() == reflect.Interface || f.accepts(i, arguments[i])
			}
			switch {
			case !fits:
				return nil, fmt.Errorf("%s takes %s", name, f.usage)
			case f.gives == nil:
				return arguments[0], nil
			}
			return f.gives, nil
		}
		config.Functions[ownPrefix+name] = &builtin.Function{Name: name, Validate: validate}
	}
}

func (f ownFunction) accepts(i int, t reflect.Type) bool {
	return f.takes[i] == nil || t == f.takes[i] || t == anInteger && f.takes[i] == aFloat
}

// bound gives the function for one call in an expression. It checks the types that the checker could not know.
func (f ownFunction) bound() function {
	p := &patterns{}
	return func(operands ...any) (any, error) {
		for i, v := range operands {
			if !f.accepts(i, reflect.TypeOf(v)) {
				return nil, fmt.Errorf("the function takes %s, and was given %s", f.usage, value.Brief(fmt.Sprint(v)))
			}
		}
		return f.apply(p, operands)
	}
}

func ofNumber(fn func(float64) float64) ownFunction {
	return ownFunction{"a number", []reflect.Type{aFloat}, 0, aFloat, func(_ *patterns, operands []any) (any, error) {
		return fn(runtime.ToFloat64(operands[0])), nil
	}}
}

func ofTime(part func(time.Time) int) ownFunction {
	return ownFunction{"a date or a datetime", []reflect.Type{aTime}, 0, anInteger,
		func(_ *patterns, operands []any) (any, error) { return part(operands[0].(time.Time)), nil }}
}

// weekday counts from Monday, which is 1.
func weekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

func log10(x float64) float64 { return exactLog(math.Log10(x), x, 10) }

func logarithm(_ *patterns, operands []any) (any, error) {
	x := runtime.ToFloat64(operands[0])
	if len(operands) == 1 {
		return math.Log(x), nil
	}
	base := runtime.ToFloat64(operands[1])
	return exactLog(math.Log(x)/math.Log(base), x, base), nil
}

// exactLog makes 3 of the 2.9999999999999996 that a division gives for 1000.
func exactLog(near, x, base float64) float64 {
	if whole := math.Round(near); math.Pow(base, whole) == x {
		return whole
	}
	return near
}

// round takes a half away from zero. An integer stays one.
func round(_ *patterns, operands []any) (any, error) {
	digits := max(min(operands[1].(int), 400), -400)
	if n, ok := operands[0].(int); ok {
		if digits >= 0 {
			return n, nil
		}
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(-digits)), nil)
		rounded := new(big.Int).Rsh(unit, 1)
		if n < 0 {
			rounded.Neg(rounded)
		}
		rounded.Add(rounded, big.NewInt(int64(n))).Quo(rounded, unit).Mul(rounded, unit)
		if !rounded.IsInt64() {
			return nil, errOverflow
		}
		return int(rounded.Int64()), nil
	}
	x := operands[0].(float64)
	scale := math.Pow10(max(digits, -digits))
	switch {
	case !value.Finite(x):
		return x, nil
	case digits < 0 && math.IsInf(scale, 0):
		return 0.0, nil
	case digits < 0:
		return math.Round(x/scale) * scale, nil
	case math.Abs(x*scale) < 1<<52:
		return math.Round(x*scale) / scale, nil
	}
	return x, nil // it has no such digit
}

// floor gives the start of a period on the clock of the time's own zone.
func floor(_ *patterns, operands []any) (any, error) {
	t := operands[0].(time.Time)
	year, month, day := t.Date()
	switch unit := operands[1].(string); unit {
	case "minute":
		return onClock(time.Time.Truncate)(t, time.Minute)
	case "hour":
		return onClock(time.Time.Truncate)(t, time.Hour)
	case "day":
	case "week":
		day -= weekday(t) - 1
	case "month":
		day = 1
	case "quarter":
		month, day = month-(month-1)%3, 1
	case "year":
		month, day = time.January, 1
	default:
		return nil, fmt.Errorf("the unit is %s: use minute, hour, day, week, month, quarter or year", value.Brief(unit))
	}
	return firstShowing(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), t.Location()), nil
}

// firstShowing gives the first instant at which a zone's clocks have reached a time, which they may skip or repeat.
func firstShowing(clock time.Time, zone *time.Location) time.Time {
	start := sameClockIn(clock, zone)
	from, until := start.ZoneBounds()
	if sameClockIn(start, time.UTC).Before(clock) {
		return until
	}
	if !from.IsZero() {
		_, offset := from.Add(-time.Second).Zone()
		if earlier := clock.Add(-time.Duration(offset) * time.Second); earlier.Before(from) {
			return earlier.In(zone)
		}
	}
	return start
}

// patterns keeps the last regular expression of one call, which is nearly always the next one too.
type patterns struct {
	last *regexp.Regexp
	// template is what the last replacement, with, is for package regexp.
	with, template string
}

func (p *patterns) compile(pattern any) (_ *regexp.Regexp, err error) {
	if p.last == nil || p.last.String() != pattern {
		p.last, err = regexp.Compile(pattern.(string))
	}
	return p.last, err
}

// extract gives a group of the first match: the first group unless one is named, or all of it if there is none.
func (p *patterns) extract(operands []any) (any, error) {
	re, err := p.compile(operands[1])
	if err != nil {
		return nil, err
	}
	group := min(re.NumSubexp(), 1)
	if len(operands) > 2 {
		group = operands[2].(int)
	}
	if group < 0 || group > re.NumSubexp() {
		return nil, fmt.Errorf("the pattern has no group %d", group)
	}
	text := operands[0].(string)
	found := re.FindStringSubmatchIndex(text)
	if found == nil || found[2*group] < 0 {
		return nil, nil
	}
	return text[found[2*group]:found[2*group+1]], nil
}

// references finds $$, $1, $name and ${name} in a replacement.
var references = regexp.MustCompile(`\$(\$|\d+|\w+|\{\w+\})`)

// replace changes every match. Go would take $1_ for a group of that name, and put nothing for one that is missing.
func (p *patterns) replace(operands []any) (any, error) {
	before := p.last
	re, err := p.compile(operands[1])
	if err != nil {
		return nil, err
	}
	if with := operands[2].(string); re != before || with != p.with {
		p.with = with
		p.template = references.ReplaceAllStringFunc(with, func(reference string) string {
			name := strings.Trim(reference, "${}")
			if name == "" {
				return reference
			}
			n, notNumber := strconv.Atoi(name)
			if re.SubexpIndex(name) < 0 && (notNumber != nil || n > re.NumSubexp()) {
				p.last = nil
				err = fmt.Errorf("the pattern has no group %s: write $$ for a dollar sign", name)
			}
			return "${" + name + "}"
		})
	}
	return re.ReplaceAllString(operands[0].(string), p.template), err
}
