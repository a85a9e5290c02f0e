package csv

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file tells a header from a first row of data.

// rowKind is what the rows below it show of a first row.
type rowKind uint8

const (
	eitherRow rowKind = iota
	namesRow
	valuesRow
	// yearsRow is a name and then years, above other numbers.
	yearsRow
)

func headerHint(line int) string {
	return fmt.Sprintf("if it is data, add %s or name the columns with %s; if it is the header, add %s",
		diag.NoHeader, diag.Names, diag.HeaderLine.Set(line))
}

// noValues are neither names nor values.
var noValues = []string{"", nullEscape, nullWord, "null", "NA", "N/A", "n/a", "-", "?"}

// classifiedRows is how many rows, with the first, tell what that one is.
const classifiedRows = 20

// classifyFirstRow compares the first row with the columns of values below it.
func classifyFirstRow(rows []sampleRow) rowKind {
	first, body := rows[0], rows[1:min(len(rows), classifiedRows)]
	if declares(first) || numbered(first, body) {
		return namesRow
	}
	if len(body) == 0 && holdsValue(first) {
		return valuesRow
	}
	var values, years, names int
	leads := false
	for i, c := range first.cells {
		if slices.Contains(noValues, strings.TrimSpace(c.text)) {
			continue
		}
		family, example := familyBelow(body, i)
		switch {
		case family == 0:
		case c.quoted && !example.quoted && isYear(c.text):
			return namesRow
		case family != kindOf(c.text):
			names++
		case isYear(c.text) && !isYear(example.text):
			years++
		default:
			values++
			leads = leads || i == 0
		}
	}
	switch {
	case names > 0 && (!leads || names > values): // a header seldom starts with a value
		return namesRow
	case values == 0 && years > 1 && !looksTyped(first.cells[0].text):
		return yearsRow
	case values+years > 0, startsWithCodes(first, body):
		return valuesRow
	}
	return eitherRow
}

// numbered tells the header that pandas gives columns with no names: nothing above the index, and then 0, 1, 2.
func numbered(first sampleRow, body []sampleRow) bool {
	for i, c := range first.cells[1:] {
		if c.text != strconv.Itoa(i) {
			return false
		}
	}
	unindexed := func(r sampleRow) bool { return blank(r.cells[0]) }
	return len(first.cells) > 2 && unindexed(first) && len(body) > 0 && !slices.ContainsFunc(body, unindexed)
}

// codeLike matches short codes, such as those of countries and airports.
var codeLike = regexp.MustCompile(`^[A-Z0-9]{2,8}$`)

// startsWithCodes tells whether a row of text has a code above each column of codes, as long as
// those, and no usual name.
func startsWithCodes(first sampleRow, body []sampleRow) (leads bool) {
	const fewest = 8
	if len(body) < fewest || inCapitals(first) && !inCapitals(body[0]) {
		return false
	}
	for i, c := range first.cells {
		length, codes := codesBelow(body, i)
		switch {
		case usualName(c.text):
			return false
		case codes < fewest || slices.Contains(noValues, c.text):
		case len(c.text) != length || !codeLike.MatchString(c.text):
			return false
		default:
			leads = true
		}
	}
	return leads
}

func inCapitals(r sampleRow) bool {
	return !slices.ContainsFunc(r.cells, func(c cell) bool { return c.text != strings.ToUpper(c.text) })
}

// codesBelow counts the cells of a column, if all are codes of one length.
func codesBelow(rows []sampleRow, column int) (length, codes int) {
	for _, r := range rows {
		if column >= len(r.cells) || slices.Contains(noValues, r.cells[column].text) {
			continue
		}
		text := r.cells[column].text
		if !codeLike.MatchString(text) || codes > 0 && len(text) != length {
			return 0, 0
		}
		length = len(text)
		codes++
	}
	return length, codes
}

// familyBelow gives the family of most cells in a column, and one of them. It gives 0 for text.
func familyBelow(rows []sampleRow, column int) (most readings, example cell) {
	cells := 0
	counts := map[readings]int{}
	for _, r := range rows {
		if column >= len(r.cells) || slices.Contains(noValues, strings.TrimSpace(r.cells[column].text)) {
			continue
		}
		family := kindOf(r.cells[column].text)
		cells++
		counts[family]++
		if counts[family] > counts[most] {
			most = family
			example = r.cells[column]
		}
	}
	if 2*counts[most] <= cells {
		return 0, cell{}
	}
	return most, example
}

// unlikeName matches a web or mail address, a UUID, and numbers between spaces.
var unlikeName = regexp.MustCompile(`^(https?://|[^ @]+@[^ @]+\.\pL+$|[[:xdigit:]]{8}-[[:xdigit:]-]{27}$|\d+ +\d+\b)`)

// kindOf is familyOfText, with one more family for the text that is no name.
func kindOf(text string) readings {
	family := familyOfText(text)
	if family == 0 && unlikeName.MatchString(text) {
		return asWritten.set()
	}
	return family
}

func isYear(text string) bool {
	return len(text) == 4 && value.DigitRun(text) == 4 && text >= "1900" && text <= "2100"
}

// usualNames head so many tables that a row with one of them is a header.
var usualNames = strings.Fields("id name type key value label text word title from to source target src dst " +
	"start end parent child subject predicate object column field description code iso sku country state city")

func usualName(text string) bool { return slices.Contains(usualNames, strings.ToLower(text)) }

// recurrences finds the names of a header among the cells below it, where the first row of an edge list recurs.
// A name that ends in digits recurs in any cell that differs from it only in those, as P001 does in P002.
type recurrences struct {
	// starts spares most cells the map: for each first byte, it has a bit for the length of each stem.
	starts   [256]uint64
	recurred map[stem]bool
	names    int
	n        int
	first    firstCell
}

type stem struct {
	text     string
	numbered bool
}

func (s stem) bit() uint64 { return 1 << (len(s.text) % 64) }

func stemOf(text string) stem {
	end := len(text)
	for end > 0 && text[end-1]-'0' <= 9 {
		end--
	}
	return stem{text[:end], end < len(text)}
}

// newRecurrences gives nil where the names leave no doubt.
func newRecurrences(names []string) *recurrences {
	e := &recurrences{recurred: map[stem]bool{}}
	for _, name := range names {
		if usualName(name) {
			return nil
		}
		if s := stemOf(name); s.text != "" {
			e.starts[name[0]] |= s.bit()
			e.recurred[s] = false
		}
	}
	if len(names) < 2 {
		return nil
	}
	e.names = len(e.recurred)
	return e
}

func (e *recurrences) add(text string, at place) {
	if e == nil || text == "" || e.starts[text[0]] == 0 {
		return
	}
	s := stemOf(text)
	if e.starts[text[0]]&s.bit() == 0 {
		return
	}
	if recurred, named := e.recurred[s]; named && !recurred {
		e.recurred[stem{strings.Clone(s.text), s.numbered}] = true
		e.n++
		e.first.note(text, at)
	}
}

// many tells whether half of the names have recurred.
func (e *recurrences) many() bool { return e != nil && e.n > 0 && 2*e.n >= e.names }

func (e *recurrences) doubt(line int) error {
	return errorAt(line, 0, "the row may be data, since its names recur as values, such as %s on line %d: %s",
		value.Brief(e.first.text), e.first.line, headerHint(line))
}
