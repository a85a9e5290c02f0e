package csv

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file tells codes from the numbers that they look like.

const (
	// codeDecimals is the most digits that a code such as 250.00 has after its point.
	codeDecimals = 4
	// maxSpellings bounds the numbers of a table that are compared, to find 1.10 beside 1.1.
	maxSpellings = 1 << 18
)

// codeSigns is what the numbers of a column, under one decimal mark, show of being codes.
type codeSigns struct {
	lettered firstCell // 12E3, as a program would not write a float
	list     firstCell // 101,102
	amount   bool      // thousands are grouped as no list is, as in 12,500 or 120,000
	fraction bool      // a cell is a float beyond doubt
	measure  bool      // one is negative, has an exponent, or has many decimals
	// notWhole is set by a fraction that is not an integer and .0.
	notWhole bool
	// fewest is the least number of decimals, and padded the most of a cell that ends in 0.
	fewest, padded int
}

// add takes a cell, and what readNumber made of it.
func (c *codeSigns) add(text, number string, form numberForm, at place) {
	switch {
	case form == fraction:
		c.addFraction(text, number, at)
	case form != wholeNumber || len(number) == len(text):
	case likeList(text):
		c.list.note(text, at)
	default:
		c.amount = true
	}
}

func (c *codeSigns) addFraction(text, number string, at place) {
	point := strings.IndexByte(number, '.')
	c.notWhole = c.notWhole || !strings.HasSuffix(number, ".0") || point > 18
	if point < 0 && !strings.ContainsAny(number, "+-") {
		c.lettered.note(text, at)
		return
	}
	if whole, rest, ok := strings.Cut(text, ","); ok && likeID(whole) && likeID(rest) {
		c.list.note(text, at)
	} else {
		c.fraction = true
	}
	decimals := len(number) - point - 1
	if c.measure || point < 0 || number[0] == '-' || decimals > codeDecimals ||
		value.DigitRun(number[point+1:]) < decimals {
		c.measure = true
		return
	}
	if c.fewest == 0 || decimals < c.fewest {
		c.fewest = decimals
	}
	if number[len(number)-1] == '0' {
		c.padded = max(c.padded, decimals)
	}
}

func likeID(text string) bool {
	return len(text) >= 3 && value.DigitRun(text) == len(text) && text[0] != '0'
}

// likeList tells whether a number with thousands separators could as well be ids of three digits.
func likeList(text string) bool {
	if len(text)%4 != 3 || text[3] == '\'' {
		return false
	}
	for at := 0; at < len(text); at += 4 {
		if !likeID(text[at : at+3]) {
			return false
		}
	}
	return true
}

// mayClash is false for prices, whose decimals are all as many, and for floats, which are not padded.
func (c *codeSigns) mayClash() bool { return !c.measure && c.fewest < c.padded }

// codeDoubt tells why a column of numbers may hold codes, or is empty.
func (p *profile) codeDoubt(c choice, e evidence) string {
	signs := &p.codes[c.reading]
	switch {
	case p.zeroClash != "":
		return fmt.Sprintf("%s: declare string or float with %s", p.zeroClash, diag.ReadCast)
	case signs.lettered.seen && !signs.fraction:
		return fmt.Sprintf("%s could be a code or have an exponent: declare string or float with %s", signs.lettered,
			diag.ReadCast)
	case signs.list.seen && !signs.amount && !signs.fraction && e.forced&numbers == 0:
		return fmt.Sprintf(
			"%s could be a list or one number: declare string or a list such as integer[,] with %s, or %s",
			signs.list, diag.ReadCast, decimalHint)
	}
	return ""
}

// spellings remembers how each number of a column was first written.
type spellings map[spellingKey]string

type spellingKey struct {
	column int
	number string // with no zeros at its end
}

// add tells why a cell shows that the zeros at the end of its column's numbers count, or gives nothing.
func (s spellings) add(column int, number string, at place) string {
	whole, decimals, ok := strings.Cut(number, ".")
	if !ok {
		return ""
	}
	key := spellingKey{column, strings.TrimRight(number, "0")}
	first, met := s[key]
	switch {
	case met && first != number:
		return fmt.Sprintf("%q and %q (%s) would be one number", first, number, at)
	case met:
		return ""
	case len(s) == maxSpellings:
		return "some of its numbers end in a zero that others lack, as 1.10 beside 1.1 would"
	case decimals == "10" && s[spellingKey{column, whole + ".9"}] == whole+".9",
		decimals == "9" && s[spellingKey{column, whole + ".1"}] == whole+".10":
		return fmt.Sprintf("%q and %q (%s) look like versions", whole+".9", whole+".10", at)
	}
	number = strings.Clone(number)
	s[spellingKey{column, number[:len(key.number)]}] = number
	return ""
}

// findZeroClashes looks for 1.10 beside 1.1. That takes another pass, which few files need.
func (s *survey) findZeroClashes(ctx context.Context, e evidence) error {
	suspects := map[int]reading{}
	for i := range s.profiles {
		p := &s.profiles[i]
		r := p.choose(numbers, e).reading
		if p.undeclared() && p.fits[r] == p.cells && p.codes[r].mayClash() {
			suspects[i] = r
		}
	}
	seen := spellings{}
	t := table{ctx: ctx, settings: s.settings, parts: s.parts}
	var err error
	for len(suspects) > 0 {
		err = t.nextRow()
		if err != nil || len(t.parts) == 0 {
			break
		}
		for i, r := range suspects {
			number, _ := readNumber(strings.TrimSpace(t.rows.cells[i].text), r)
			s.profiles[i].zeroClash = seen.add(i, number, place{t.rows.part.name, t.rows.line})
			if s.profiles[i].zeroClash != "" {
				delete(suspects, i)
			}
		}
	}
	return errors.Join(err, t.closeFile())
}
