package csv

import (
	"fmt"

	"github.com/cypherframe/cypherframe/internal/column"
	"github.com/cypherframe/cypherframe/internal/value"
	"github.com/cypherframe/cypherframe/schema"
)

// evidence is what the options and the whole table say of a column's reading.
type evidence struct {
	forced readings
	proven readings // by the other columns
	// commas is set for comma-separated files, where 1.234 is a float.
	commas bool
	// rejects is set for a rejects file, whose numbers Write spelled.
	rejects     bool
	keepInvalid bool
}

// verdict is how to read a column.
type verdict struct {
	// as is the type that cells are parsed as, and reading the way.
	as      schema.Type
	reading reading
	// census has seen the values, where they decide details of the Arrow type.
	census *column.Census
	// keepsInvalid is set where the column comes as text, for a writer to cast.
	keepsInvalid bool
	warning      string
}

var textType = schema.Type{Kind: schema.KindString}

// proof gives the readings that a column vouches for. One of mixed spellings, or of prose, vouches for none.
func (p *profile) proof() readings {
	if p.declared.Kind != schema.KindNull {
		return p.proven & familyOf(p.declared)
	}
	var proof readings
	for r := range p.proven.all() {
		if 2*p.fits[r] > p.cells && !p.shortYear.seen {
			proof |= r.set()
		}
	}
	return proof
}

// choose picks a reading of a family. Where that would be a guess, it says why instead.
func (p *profile) choose(family readings, e evidence) (chosen reading, doubt string) {
	if forced := e.forced & family; forced != 0 {
		return forced.first(), ""
	}
	own, others, open := p.proven&family, e.proven&family, p.twoWays[family.first()]
	const orders = "name the order with --date-order dmy, mdy or ymd"
	chosen = family.first()
	for r := range family.all() {
		if p.fits[r] > p.fits[chosen] {
			chosen = r
		}
	}
	// These are the files in which 1.234 is a float, unless something says otherwise.
	plain := family == numbers && !p.grouping && chosen == decimalPoint
	declaresPlain := e.rejects || p.declared.Kind != schema.KindNull && !p.cast
	switch {
	case family == dates && p.shortYear.seen:
		return chosen, fmt.Sprintf("%s has a year of two digits: %s", p.shortYear, orders)
	case own.single():
		return own.first(), ""
	case !open.seen:
		return chosen, ""
	case plain && (e.rejects || (e.commas || declaresPlain) && others != decimalComma.set()):
		return decimalPoint, ""
	case own == 0 && others.single() && (!plain || !e.commas):
		return others.first(), ""
	case family == dates:
		return chosen, fmt.Sprintf("%s could have the day or the month first: %s", open, orders)
	}
	return chosen, fmt.Sprintf("%s could have a decimal mark or a thousands separator: name the decimal mark with --decimal . or --decimal ,", open)
}

func (p *profile) decide(e evidence) (verdict, error) {
	if p.declared.Kind == schema.KindNull {
		return p.infer(e), nil
	}
	r, doubt := p.choose(familyOf(p.declared), e)
	if doubt != "" {
		return verdict{}, fmt.Errorf("column %q: %s", p.name, doubt)
	}
	v := verdict{as: p.declared, reading: r, census: &p.values, warning: p.centuryWarning()}
	bad := p.invalid[r]
	if p.misread[r].seen && e.keepInvalid {
		bad = p.misread[r]
	} else if v.keepsInvalid = bad.seen; !bad.seen || e.keepInvalid && typeName(p.declared) != anyType+"[]" {
		return v, nil
	}
	return v, fmt.Errorf("%s, column %q: %s is not a valid %s%s: correct the cell, name it with --null if it stands for no value, or declare another type with --cast",
		bad.place, p.name, value.Brief(bad.text), typeName(p.declared), readingNotes[r])
}

var readingNotes = [readingCount]string{
	decimalPoint: " with a decimal point (see --decimal)",
	decimalComma: " with a decimal comma (see --decimal)",
	dayFirst:     " in ISO 8601 or with the day first (see --date-order)",
	monthFirst:   " in ISO 8601 or with the month first (see --date-order)",
	yearFirst:    " with the year first (see --date-order)",
}

var familyNouns = map[readings]string{numbers: "numbers", dates: "dates", booleans: "booleans", clocks: "times"}

func (p *profile) infer(e evidence) verdict {
	if p.cells == 0 && !p.blanks {
		return verdict{}
	}
	family := numbers
	for _, other := range []readings{dates, booleans, clocks} {
		if p.fitsAny[other.first()] > p.fitsAny[family.first()] {
			family = other
		}
	}
	if n := p.fitsAny[family.first()]; n == 0 || 2*n < p.cells {
		return verdict{as: textType}
	}
	staysText := func(format string, args ...any) verdict {
		return verdict{as: textType, warning: fmt.Sprintf("column %q stays text, because ", p.name) + fmt.Sprintf(format, args...)}
	}
	r, doubt := p.choose(family, e)
	var forms [code + 1]bool
	if family == numbers {
		forms = p.forms[r]
	}
	switch {
	case forms[code] && !forms[fraction] && !forms[noNumber], forms[notFinite] && !forms[fraction] && !forms[wholeNumber]:
		return verdict{as: textType} // postcodes, ids, or the name Nan
	case doubt != "":
		return staysText("%s", doubt)
	case p.misfits[r].seen:
		return staysText("it holds %s but also %s, which is not one%s: name what stands for no value with --null, or declare a type with --cast",
			familyNouns[family], p.misfits[r], readingNotes[r])
	case p.local.seen && p.zoned.seen:
		return staysText("%s has a time zone and %s has none: declare a type with --cast, which takes UTC where there is none", p.zoned, p.local)
	}
	v := verdict{reading: r, census: &p.values, warning: p.centuryWarning()}
	switch {
	case family == booleans:
		v.as.Kind = schema.KindBoolean
	case family == numbers && !forms[fraction] && !forms[notFinite]:
		v.as.Kind = schema.KindInteger
	case family == numbers && p.inexact[r].seen:
		return staysText("%s has more digits than a float holds: to round it, declare float with --cast", p.inexact[r])
	case family == numbers:
		v.as.Kind = schema.KindFloat
	case family == dates && p.local.seen && !p.clocked:
		v.as.Kind, v.census = schema.KindDate, &p.days
	default:
		v.as.Kind = p.values.Kinds()[0]
	}
	return v
}

func (p *profile) centuryWarning() string {
	if !p.shortYear.seen || p.declared.Kind != schema.KindNull && familyOf(p.declared) != dates {
		return ""
	}
	return fmt.Sprintf("column %q has years of two digits, such as %s: they are read as 1969 to 2068", p.name, p.shortYear)
}
