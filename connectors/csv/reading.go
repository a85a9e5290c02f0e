package csv

import (
	"iter"
	"math/bits"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// reading is one way to take a column's text. A column has one for all its cells.
type reading uint8

const (
	decimalPoint reading = iota
	decimalComma
	dayFirst
	monthFirst
	yearFirst
	asBoolean
	asClock
	asWritten // the types that have one spelling, and are never inferred
	readingCount
)

// readings is a set of them.
type readings uint8

// A family holds the readings that compete for the same cells.
const (
	numbers  = readings(1<<decimalPoint | 1<<decimalComma)
	dates    = readings(1<<dayFirst | 1<<monthFirst | 1<<yearFirst)
	booleans = readings(1 << asBoolean)
	clocks   = readings(1 << asClock)
)

func (r reading) set() readings { return 1 << r }

func (r reading) family() readings {
	for _, family := range []readings{numbers, dates} {
		if family&r.set() != 0 {
			return family
		}
	}
	return r.set()
}

func (s readings) first() reading { return reading(bits.TrailingZeros8(uint8(s))) }

func (s readings) single() bool { return bits.OnesCount8(uint8(s)) == 1 }

func (s readings) all() iter.Seq[reading] {
	return func(yield func(reading) bool) {
		for s != 0 && yield(s.first()) {
			s &= s - 1
		}
	}
}

func familyOf(t schema.Type) readings {
	switch t.Kind {
	case schema.KindInteger, schema.KindFloat:
		return numbers
	case schema.KindDate, schema.KindLocalDateTime, schema.KindDateTime, schema.KindLocalTime:
		switch {
		case value.Counted(t):
			return numbers
		case t.Form == "" && t.Kind != schema.KindLocalTime:
			return dates
		}
	case schema.KindList:
		return familyOf(*t.Elem)
	}
	return asWritten.set()
}

// orders names the readings of dates as package value does.
var orders = [readingCount]string{dayFirst: "dmy", monthFirst: "mdy", yearFirst: "ymd"}

// parse gives the value of a cell's text, which is not null.
func parse(text string, t schema.Type, r reading) (any, bool) {
	if t.Kind == schema.KindString {
		return text, true
	}
	text = strings.TrimSpace(text)
	if t.Kind == schema.KindList {
		return parseList(text, t, r)
	}
	if r <= decimalComma {
		if number, form := readNumber(text, r); form != noNumber {
			text = number
		} else if r == decimalComma && strings.Contains(text, ".") && (!value.Counted(t) || !value.IsISO(text)) {
			return nil, false
		}
	} else if t.Form == "" {
		t.Form = orders[r]
	}
	return value.ParseAs(text, t)
}

func parseList(text string, t schema.Type, r reading) (any, bool) {
	elem := *t.Elem
	items, ok := value.Items(text, t.Separator)
	if elem.Kind == schema.KindNull {
		return items, ok && !slices.ContainsFunc(items, func(item any) bool { return item != nil })
	}
	for i := 0; ok && i < len(items); i++ {
		if item, isText := items[i].(string); isText {
			items[i], ok = parse(item, elem, r)
		} else {
			var err error
			items[i], err = value.Cast(items[i], elem)
			ok = err == nil
		}
	}
	return items, ok
}
