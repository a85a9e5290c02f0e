package csv

import (
	"fmt"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// firstCell is the first cell that showed something, kept for a message.
type firstCell struct {
	place
	text string
	seen bool
}

func (w *firstCell) note(text string, at place) {
	if !w.seen {
		const enough = 100 // for value.Brief
		*w = firstCell{at, strings.Clone(text[:min(len(text), enough)]), true}
	}
}

func (w firstCell) String() string { return fmt.Sprintf("%s (%s)", value.Brief(w.text), w.place) }

// profile is what the cells of a column have shown, under every reading at once.
type profile struct {
	name string
	// declared is the type in the header or the cast. Its kind is null where there is none.
	declared schema.Type
	cast     bool

	cells  int64 // those that hold more than spaces
	blanks bool  // a cell is "", or only spaces
	// nullWords counts the cells that say NULL, which are held back until the whole table has been seen.
	nullWords     int64
	firstNullWord firstCell

	own typedCells

	fits      [readingCount]int64
	fitsAny   [readingCount]int64 // by the first reading of each family
	misfits   [readingCount]firstCell
	failed    readings                // those with a misfit
	proven    readings                // those that were a cell's only one
	ambiguous [readingCount]firstCell // by family: a cell that leaves its reading open
	grouping  bool                    // such a number has a comma, or several points

	forms     [decimalComma + 1][code + 1]bool
	inexact   [decimalComma + 1]firstCell // a number that a float would change
	codes     [decimalComma + 1]codeSigns
	zeroClash string    // why the zeros at the end of its numbers count
	phones    int64     // numbers that look like one
	amount    firstCell // a number with a unit
	unit      string
	prose     bool // a cell is neither a value nor a number with that unit
	shortYear firstCell
	hasTime   bool // a date has a time
	local     firstCell
	zoned     firstCell
	days      column.Census
	values    column.Census

	invalid        [readingCount]firstCell // not of the declared type
	misread        [readingCount]firstCell // the same, though value.Cast would take it
	listed         bool                    // a cell is a JSON array, or has a semicolon
	otherSeparator firstCell               // a cell of a list looks as if it had another separator
}

func (p *profile) add(text string, at place) {
	trimmed := strings.TrimSpace(text)
	if trimmed == "" {
		p.blanks = true
		return
	}
	p.cells++
	switch p.declared.Kind {
	case schema.KindString:
	case schema.KindNull:
		p.observe(trimmed, at)
	default:
		p.validate(trimmed, at)
	}
}

func (p *profile) undeclared() bool { return p.declared.Kind == schema.KindNull }

// looksTyped tells whether a text is a number, a date or the like.
func looksTyped(text string) bool { return familyOfText(text) != 0 }

// familyOfText gives 0 for mere text. Codes such as 007 count as numbers.
func familyOfText(text string) readings {
	var p profile
	p.add(text, place{})
	for r := range readingCount {
		if p.fits[r] > 0 || r == decimalPoint && p.forms[r][code] {
			return r.family()
		}
	}
	return 0
}

// observe finds the readings that a text fits.
func (p *profile) observe(text string, at place) {
	family, fit := numbers, p.observeNumber(text, at)
	if fit == 0 && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")) {
		family, fit = booleans, booleans
	}
	if fit == 0 {
		family, fit = dates, p.observeDate(text, at)
	}
	if fit == 0 {
		family, fit = clocks, p.observeClock(text, at)
	}
	if fit != 0 {
		p.fitsAny[family.first()]++
	} else if !p.prose {
		p.observeAmount(text, at)
	}
	for r := range fit.all() {
		p.fits[r]++
	}
	for r := range (^fit &^ p.failed).all() {
		p.misfits[r].note(text, at)
	}
	p.failed |= ^fit
}

func (p *profile) observeAmount(text string, at place) {
	unit := unitOf(text)
	if !p.amount.seen {
		p.unit = strings.Clone(unit)
	}
	p.prose = unit == "" || unit != p.unit
	p.amount.note(text, at)
}

func (p *profile) observeNumber(text string, at place) (fit readings) {
	// No number starts with a letter, but for Infinity and NaN.
	if c := text[0] | 0x20; c-'a' < 26 && c != 'i' && c != 'n' {
		p.forms[decimalPoint][noNumber], p.forms[decimalComma][noNumber] = true, true
		return 0
	}
	// Most numbers are a few digits, of which nothing more is to be learned.
	if len(text) < 10 && value.DigitRun(text) == len(text) && text[0] != '0' {
		p.forms[decimalPoint][wholeNumber], p.forms[decimalComma][wholeNumber] = true, true
		return numbers
	}
	var spelled [decimalComma + 1]string
	for r := range numbers.all() {
		number, form := readNumber(text, r)
		p.forms[r][form] = true
		if form == noNumber || form == code {
			continue
		}
		spelled[r] = number
		fit |= r.set()
		p.codes[r].add(text, number, form, at)
		if !p.inexact[r].seen && changesAsFloat(number, form) {
			p.inexact[r].note(text, at)
		}
	}
	if fit != 0 && likePhoneNumber(text) {
		p.phones++
	}
	// 192.168.100.200 is no proof of a decimal comma.
	address := fit == decimalComma.set() && strings.Count(text, ".") == 3 && !strings.Contains(text, ",")
	if address || fit == numbers && spelled[decimalPoint] != spelled[decimalComma] {
		p.ambiguous[numbers.first()].note(text, at)
		p.grouping = p.grouping || spelled[decimalPoint] != text
	} else if fit.single() {
		p.proven |= fit
	}
	return fit
}

func (p *profile) observeDate(text string, at place) (fit readings) {
	var last string
	for r := range dates.all() {
		iso, shortYear := value.ISODate(text, orders[r])
		if iso == "" && r == dayFirst && value.DigitRun(text) == 0 {
			return 0
		}
		if iso == "" || iso != last && !p.addMoment(iso, text, at) {
			continue
		}
		if value.IsISO(text) {
			return dates
		}
		if fit != 0 && iso != last {
			p.ambiguous[dates.first()].note(text, at)
		}
		if shortYear {
			p.shortYear.note(text, at)
		}
		last = iso
		fit |= r.set()
	}
	if fit.single() {
		p.proven |= fit
	}
	return fit
}

func (p *profile) addMoment(iso, text string, at place) bool {
	t, zoned, ok := value.ParseDateTime(iso)
	switch {
	case !ok || !p.undeclared():
	case zoned:
		p.zoned.note(text, at)
		p.values.Add(t)
	default:
		p.local.note(text, at)
		p.values.Add(schema.LocalDateTimeOf(t))
		p.hasTime = p.hasTime || strings.Contains(iso, ":")
		if !p.hasTime {
			p.days.Add(schema.DateOf(t))
		}
	}
	return ok
}

func (p *profile) observeClock(text string, at place) readings {
	n := value.DigitRun(text)
	if n == 0 || len(text) > value.LongestDate || !strings.HasPrefix(text[n:], ":") || !p.undeclared() {
		return 0
	}
	if v, ok := parse(text, schema.Type{Kind: schema.KindLocalTime}, asClock); ok {
		p.local.note(text, at)
		p.values.Add(v)
	} else if v, ok := parse(text, schema.Type{Kind: schema.KindTime}, asClock); ok {
		p.zoned.note(text, at)
		p.values.Add(v)
	} else {
		return 0
	}
	return clocks
}

// validate tries a cell as the declared type. Which reading counts is known only after the last cell.
func (p *profile) validate(text string, at place) {
	if p.declared.Kind == schema.KindList && !p.listed {
		p.listed = value.ShowsList(text)
		if value.OtherSeparator(text, p.declared) != "" {
			p.otherSeparator.note(text, at)
		}
	}
	family := familyOf(p.declared)
	switch {
	case family.single():
	case p.declared.Kind != schema.KindList:
		p.observe(text, at)
	default:
		items, _ := value.Items(text, p.declared.Separator)
		for _, item := range items {
			if item, ok := item.(string); ok && strings.TrimSpace(item) != "" {
				p.observe(strings.TrimSpace(item), at)
			}
		}
	}
	alike := family == numbers && !strings.ContainsAny(text, ".,") ||
		family == dates && p.declared.Kind != schema.KindList && value.IsISO(text)
	for r := range family.all() {
		if p.misread[r].seen {
			continue
		}
		if v, ok := parse(text, p.declared, r); ok {
			p.values.Add(v)
			if alike {
				return
			}
			continue
		}
		p.invalid[r].note(text, at)
		if _, err := value.Cast(text, p.declared); err == nil {
			p.misread[r].note(text, at)
		}
	}
}
