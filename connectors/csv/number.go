package csv

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// numberForm is what kind of number a text spells.
type numberForm uint8

const (
	noNumber numberForm = iota
	wholeNumber
	fraction
	notFinite
	// code is digits that would not read back as typed: 007, +4512345678, a 20-digit id.
	code
)

var groupMarks = []string{" ", "\u00A0", "\u202F", "\u2009", "'", "’"}

func isNumber(text string) bool {
	_, withPoint := readNumber(text, decimalPoint)
	if withPoint != noNumber {
		return true
	}
	_, withComma := readNumber(text, decimalComma)
	return withComma != noNumber
}

// unitOf gives the currency sign, percent sign or short unit beside a number, as in $5, 5% and 5 kg, or nothing.
func unitOf(text string) string {
	const longestUnit = 4
	number := strings.TrimFunc(text, func(c rune) bool {
		return c == '%' || c == '-' || unicode.In(c, unicode.Sc, unicode.Zs)
	})
	if at := strings.LastIndexByte(number, ' '); at > 0 && len(number)-at-1 <= longestUnit && !isNumber(number) {
		number = number[:at]
	}
	if !isNumber(number) {
		return ""
	}
	return strings.Trim(strings.Replace(text, number, "", 1), "- ")
}

// likePhoneNumber takes the text of a whole number, and tells whether it has the shape of 601 234 567.
func likePhoneNumber(text string) bool {
	return len(text) == len("601 234 567") && text[0] != '-' && text[3] == ' '
}

// readNumber gives a number's text in the spelling that strconv takes, under one decimal mark.
func readNumber(text string, r reading) (string, numberForm) {
	mark, group := ".", ","
	if r == decimalComma {
		mark, group = ",", "."
	}
	if rest, ok := strings.CutPrefix(text, "−"); ok {
		text = "-" + rest
	}
	sign := 0
	if text != "" && (text[0] == '-' || text[0] == '+') {
		sign = 1
	}
	switch text[sign:] {
	case "Infinity", "Inf", "inf":
		return text, notFinite
	case "NaN", "nan":
		return text[sign:], notFinite
	}
	end := sign + value.DigitRun(text[sign:])
	if n := end - sign; n >= 1 && n <= 3 && end+3 < len(text) && text[sign] != '0' && text[end] != mark[0] {
		text, end = ungroup(text, end, group)
	}
	whole, rest := text[sign:end], text[end:]
	form := wholeNumber
	if decimals, ok := strings.CutPrefix(rest, mark); ok && value.DigitRun(decimals) > 0 {
		if r == decimalComma {
			text = text[:end] + "." + decimals
		}
		form = fraction
		rest = decimals[value.DigitRun(decimals):]
	} else if whole == "" {
		return "", noNumber
	}
	if rest != "" {
		if rest[0]|0x20 != 'e' || !inFloatRange(text, text[:len(text)-len(rest)]) {
			return "", noNumber
		}
		form = fraction
	}
	if len(whole) > 1 && whole[0] == '0' ||
		form == wholeNumber && (text[0] == '+' || len(whole) > 18 && !inIntegerRange(text)) {
		form = code
	}
	return text, form
}

// ungroup removes thousands separators. The first group of digits ends at end, and so does the result's last.
func ungroup(text string, end int, group string) (string, int) {
	for _, other := range groupMarks {
		if strings.HasPrefix(text[end:], other) {
			group = other
		}
	}
	rest := text[end:]
	for strings.HasPrefix(rest, group) && value.DigitRun(rest[len(group):]) == 3 {
		rest = rest[len(group)+3:]
	}
	if len(rest) == len(text)-end {
		return text, end
	}
	whole := strings.ReplaceAll(text[:len(text)-len(rest)], group, "")
	return whole + rest, len(whole)
}

func inIntegerRange(text string) bool {
	_, err := strconv.ParseInt(text, 10, 64)
	return err == nil
}

func inFloatRange(text, mantissa string) bool {
	f, err := strconv.ParseFloat(text, 64)
	return err == nil && !strings.Contains(text, "_") && (f != 0 || !strings.ContainsAny(mantissa, "123456789"))
}

// changesAsFloat tells whether a float would lose digits of a number that readNumber gave.
func changesAsFloat(text string, form numberForm) bool {
	const alwaysKept, floatDigits = 15, 17
	if whole, decimals, ok := strings.Cut(text, "."); ok && strings.Trim(decimals, "0") == "" {
		text = strings.TrimPrefix(whole, "+")
		form = wholeNumber // an id that a program gave a .0
	}
	if len(text) <= alwaysKept || form == fraction && len(text) <= floatDigits+1 {
		return false
	}
	digits := significant(text)
	if form == fraction && len(digits) <= floatDigits {
		return false
	}
	f, err := strconv.ParseFloat(text, 64)
	if form == wholeNumber {
		return strconv.FormatFloat(f, 'f', 0, 64) != text
	}
	// Some programs print a float with more digits than it needs.
	return err != nil || significant(strconv.FormatFloat(math.Abs(f), 'e', min(len(digits), 800)-1, 64)) != digits
}

func significant(number string) string {
	if at := strings.IndexAny(number, "eE"); at >= 0 {
		number = number[:at]
	}
	return strings.Trim(strings.Replace(strings.TrimLeft(number, "+-0."), ".", "", 1), "0")
}
