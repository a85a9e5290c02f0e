package csv

import (
	"errors"
	"fmt"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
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

// columnPlan is how to read a column.
type columnPlan struct {
	// as is the type that cells are parsed as, and reading the way.
	as      schema.Type
	reading reading
	// census has seen the values, where they decide details of the Arrow type.
	census *column.Census
	// keepsInvalid is set where the column comes as text, for a writer to cast.
	keepsInvalid bool
	// trims is set for text that would have been of another type.
	trims    bool
	warnings []string
}

// proof gives the readings that a column vouches for. One of mixed spellings, or of prose, vouches for none.
func (p *profile) proof() readings {
	if !p.undeclared() {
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

// choice is the reading of a column, and how well founded it is.
type choice struct {
	reading
	// doubt tells why the reading is a guess, and is empty if it is none.
	doubt string
	// borrowed is set where only other columns show the reading.
	borrowed bool
}

var (
	dateOrderHint = fmt.Sprintf("name the order with %s, mdy or ymd", diag.DateOrder.Set("dmy"))
	decimalHint   = fmt.Sprintf("name the decimal mark with %s or %s", diag.Decimal.Set("."), diag.Decimal.Set(","))
)

// choose picks a reading of a family.
func (p *profile) choose(family readings, e evidence) choice {
	if forced := e.forced & family; forced != 0 {
		return choice{reading: forced.first()}
	}
	own := p.proven & family
	others := e.proven & family
	open := p.ambiguous[family.first()]
	best := family.first()
	for r := range family.all() {
		if p.fits[r] > p.fits[best] {
			best = r
		}
	}
	// A plain column has nothing more doubtful than 1.234, which most files mean as a float.
	plain := family == numbers && !p.grouping && best == decimalPoint && p.declared.Kind != schema.KindInteger
	pointExpected := e.commas || !p.undeclared() && !p.cast
	switch {
	case family == dates && p.shortYear.seen:
		return choice{reading: best, doubt: fmt.Sprintf("%s has a year of two digits: %s", p.shortYear, dateOrderHint)}
	case own.single():
		return choice{reading: own.first()}
	case !open.seen:
		return choice{reading: best}
	case plain && (e.rejects || others == decimalPoint.set() || pointExpected && others != decimalComma.set()):
		return choice{reading: decimalPoint}
	case own == 0 && others.single() && !plain:
		return choice{reading: others.first(), borrowed: true}
	case family == dates:
		return choice{
			reading: best, doubt: fmt.Sprintf("%s could have the day or the month first: %s", open, dateOrderHint),
		}
	}
	return choice{
		reading: best,
		doubt:   fmt.Sprintf("%s could have a decimal mark or a thousands separator: %s", open, decimalHint),
	}
}

func (p *profile) decide(e evidence) (columnPlan, error) {
	if p.undeclared() {
		return p.infer(e), nil
	}
	var otherSeparator []string
	if hint := value.OtherSeparator(p.otherSeparator.text, p.declared); hint != "" && !p.listed {
		otherSeparator = []string{
			fmt.Sprintf("column %q: no cell has a semicolon, so %s would be one item: %s", p.name,
				p.otherSeparator, hint),
		}
	}
	// A heading such as name:string[] is the importer's, and does mean semicolons.
	if otherSeparator != nil && p.cast {
		return columnPlan{}, errors.New(otherSeparator[0])
	}
	c := p.choose(familyOf(p.declared), e)
	if c.doubt != "" {
		return columnPlan{}, fmt.Errorf("column %q: %s", p.name, c.doubt)
	}
	v := columnPlan{
		as: p.declared, reading: c.reading, census: &p.values, warnings: append(otherSeparator, p.assumptions(c)...),
	}
	bad := p.invalid[c.reading]
	v.keepsInvalid = bad.seen
	switch {
	case !bad.seen:
		return v, nil
	case !e.keepInvalid || typeName(p.declared) == anyType+"[]":
	case p.misread[c.reading].seen: // a writer would take this cell, in the wrong sense
		bad = p.misread[c.reading]
	default:
		return v, nil
	}
	return v, fmt.Errorf("%s, column %q: %s is not a valid %s%s: correct the cell, "+
		"name it with %s if it stands for no value, or declare another type with %s",
		bad.place, p.name, value.Brief(bad.text), typeName(p.declared),
		c.clashWith(bad)+value.Advice(bad.text, p.declared), diag.Null, diag.ReadCast)
}

const (
	seeDecimal   = " (see " + string(diag.Decimal) + ")"
	seeDateOrder = " (see " + string(diag.DateOrder) + ")"
)

var readingNotes = [readingCount]string{
	decimalPoint: "with a decimal point" + seeDecimal,
	decimalComma: "with a decimal comma" + seeDecimal,
	dayFirst:     "with the day first" + seeDateOrder,
	monthFirst:   "with the month first" + seeDateOrder,
	yearFirst:    "with the year first" + seeDateOrder,
}

// clashWith names the reading, where another would have taken the cell.
func (r reading) clashWith(cell firstCell) string {
	var p profile
	p.add(cell.text, place{})
	if readingNotes[r] == "" || p.fits[r] > 0 || p.fitsAny[r.family().first()] == 0 {
		return ""
	}
	return " " + readingNotes[r]
}

var familyNouns = map[readings]string{numbers: "numbers", dates: "dates", booleans: "booleans", clocks: "times"}

const noValueHint = "name what stands for no value with " + string(diag.Null) +
	", or declare a type with " + string(diag.ReadCast)

// staysText is the plan for a column that looks typed but is not, with a warning that says why.
func (p *profile) staysText(format string, args ...any) columnPlan {
	warning := fmt.Sprintf("column %q stays text, because ", p.name) + fmt.Sprintf(format, args...)
	return columnPlan{as: column.TextType, warnings: []string{warning}}
}

func (p *profile) infer(e evidence) columnPlan {
	if p.cells == 0 && !p.blanks {
		return columnPlan{}
	}
	if p.own.n > 0 {
		return p.planForTypedCells()
	}
	family := numbers
	for _, other := range []readings{dates, booleans, clocks} {
		if p.fitsAny[other.first()] > p.fitsAny[family.first()] {
			family = other
		}
	}

	if p.amount.seen && !p.prose {
		return p.staysText("%s has a unit or a currency sign: remove those to get numbers, or declare string with %s",
			p.amount, diag.ReadCast)
	}
	if n := p.fitsAny[family.first()]; n == 0 || 2*n < p.cells {
		return columnPlan{as: column.TextType}
	}
	c := p.choose(family, e)
	r := c.reading
	var forms [code + 1]bool
	if family == numbers {
		forms = p.forms[r]
	}
	switch {
	case forms[code] && !forms[fraction] && !forms[noNumber],
		forms[notFinite] && !forms[fraction] && !forms[wholeNumber]:
		return columnPlan{as: column.TextType} // postcodes, ids, or the name Nan
	case c.doubt != "":
		return p.staysText("%s", c.doubt)
	case p.misfits[r].seen:
		return p.staysText("it holds %s but also %s, which is not one%s: "+noValueHint,
			familyNouns[family], p.misfits[r], r.clashWith(p.misfits[r]))
	case p.phones == p.cells && !forms[fraction]:
		return p.staysText("its cells could be phone numbers or have thousands separators: "+
			"declare string or integer with %s", diag.ReadCast)
	case family == numbers && p.codeDoubt(c, e) != "":
		return p.staysText("%s", p.codeDoubt(c, e))
	case p.local.seen && p.zoned.seen:
		return p.staysText("%s has a time zone and %s has none: declare a type with %s, "+
			"which takes UTC where there is none", p.zoned, p.local, diag.ReadCast)
	}
	v := columnPlan{reading: r, census: &p.values, warnings: p.assumptions(c)}
	switch {
	case family == booleans:
		v.as.Kind = schema.KindBoolean
	case family == numbers && !forms[fraction] && !forms[notFinite]:
		v.as.Kind = schema.KindInteger
	case family == numbers && p.inexact[r].seen:
		return p.staysText("%s has more digits than a float holds: to round it, declare float with %s", p.inexact[r],
			diag.ReadCast)
	case family == numbers:
		v.as.Kind = schema.KindFloat
	case family == dates && p.local.seen && !p.hasTime:
		v.as.Kind = schema.KindDate
		v.census = &p.days
	default:
		v.as.Kind = p.values.Kinds()[0]
	}
	return v
}

// assumptions tells what a reading takes for granted that the column itself does not show.
func (p *profile) assumptions(c choice) (warnings []string) {
	family := c.family()
	if c.borrowed {
		warnings = append(warnings,
			fmt.Sprintf("column %q could be read in two ways: as in the other columns, %s is read %s",
				p.name, p.ambiguous[family.first()], readingNotes[c.reading]))
	}
	if family == dates && p.shortYear.seen {
		warnings = append(warnings,
			fmt.Sprintf("column %q has years of two digits, such as %s: they are read as 1969 to 2068", p.name,
				p.shortYear))
	}
	return warnings
}
