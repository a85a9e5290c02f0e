package value

import (
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/schema"
)

// DateOrders are the orders that ISODate takes.
var DateOrders = [...]string{"dmy", "mdy", "ymd"}

// LongestDate bounds the work spent on a cell of prose.
const LongestDate = 100

// ISODate respells a date, with its time if it has one, as ISO 8601 under one
// order of day and month, or none. It does not check the calendar: ParseDateTime does.
// It gives an empty text for what is no date, and tells whether the century is assumed.
func ISODate(text string, order string) (iso string, shortYear bool) {
	if len(text) < len("1/1/24") || len(text) > LongestDate {
		return "", false
	}
	if IsISO(text) {
		if n := len(time.DateOnly); len(text) > n && text[n] == ' ' {
			return text[:n+1] + ISOClock(strings.TrimLeft(text[n:], " ")), false
		}
		return ISOClock(text), false
	}
	a, firstMark, rest := datePart(text)
	if DigitRun(a) == 0 && monthNumber(a) == "" {
		return "", false
	}
	b, secondMark, rest := datePart(rest)
	c, clock := rest[:DigitRun(rest)], rest[DigitRun(rest):]
	var year, month, day string
	switch numeric := DigitRun(a) > 0 && DigitRun(b) > 0; {
	case DigitRun(a) == 0:
		month, day, year = monthNumber(a), b, c
	case !numeric && (len(a) == 4 || len(c) == 2 && order == "ymd"):
		year, month, day = a, monthNumber(b), c
	case !numeric:
		day, month, year = a, monthNumber(b), c
	case firstMark != secondMark || !isDateMark(firstMark):
		return "", false
	case firstMark == "." && len(a) < 4 && len(c) < 4 && len(a)+len(b)+len(c) < 6: // a version, such as 1.2.10
		return "", false
	case len(a) == 4 || order == "ymd":
		year, month, day = a, b, c
	case order == "":
		return "", false
	case order == "dmy":
		day, month, year = a, b, c
	default:
		month, day, year = a, b, c
	}
	shortYear = len(year) == 2
	if shortYear && year < "69" {
		year = "20" + year
	} else if shortYear {
		year = "19" + year
	}
	iso = year + "-" + twoDigits(month) + "-" + twoDigits(day)
	if len(year) != 4 || len(iso) != len(time.DateOnly) {
		return "", false
	}
	if clock != "" {
		iso += " " + ISOClock(strings.TrimLeft(clock, ", T"))
	}
	return iso, shortYear
}

// IsISO tells whether a text starts as an ISO 8601 date does, which reads the same in every order.
func IsISO(text string) bool {
	return len(text) >= len(time.DateOnly) &&
		(text[0] == '+' || text[0] == '-' || text[4] == '-' && text[7] == '-' && DigitRun(text) == 4 &&
			DigitRun(text[8:]) == 2)
}

func isDateMark(mark string) bool { return mark == "/" || mark == "-" || mark == "." || mark == ". " }

// datePart cuts off a run of digits or of letters, and the marks after it.
func datePart(text string) (part, marks, rest string) {
	n := DigitRun(text)
	if n == 0 {
		for n < len(text) && text[n]|0x20-'a' < 26 {
			n++
		}
	}
	rest = strings.TrimLeft(text[n:], " ,./-")
	return text[:n], text[n : len(text)-len(rest)], rest
}

// monthNumber takes an English month's name, whole or cut short, and gives an empty text for others.
func monthNumber(name string) string {
	const numbers = "010203040506070809101112"
	for m := time.January; m <= time.December && len(name) >= 3; m++ {
		if full := m.String(); full[0] == name[0]&^0x20 && len(name) <= len(full) &&
			strings.EqualFold(full[:len(name)], name) {
			return numbers[2*m-2 : 2*m]
		}
	}
	return ""
}

func twoDigits(number string) string {
	if len(number) == 1 {
		return "0" + number
	}
	return number
}

// ISOClock respells a decimal comma, a closing UTC or GMT, and the hours of AM and PM.
func ISOClock(text string) string {
	text = strings.Replace(text, ",", ".", 1)
	zone := ""
	if strings.HasSuffix(text, " UTC") || strings.HasSuffix(text, " GMT") {
		text, zone = text[:len(text)-len(" UTC")], "Z"
	}
	n := len(text) - len("AM")
	if n < 1 || text[n+1]|0x20 != 'm' {
		return text + zone
	}
	hours, rest, _ := strings.Cut(strings.TrimSpace(text[:n]), ":")
	hour, err := time.Parse("3PM", hours+strings.ToUpper(text[n:]))
	if err != nil {
		return text
	}
	return hour.Format("15:") + rest + zone
}

// DigitRun counts the ASCII digits that a text starts with.
func DigitRun(text string) int {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

// ParseTemporal is Parse for dates and times as people spell them, such as 25.03.2024, March 25, 2024 and 1:05 PM.
// Without one of DateOrders, it takes only the dates that name their month or start with their year, in four digits.
func ParseTemporal(text string, kind schema.Kind, order string) (any, bool) {
	text = strings.TrimSpace(text)
	if kind == schema.KindLocalTime || kind == schema.KindTime {
		return Parse(ISOClock(text), kind)
	}
	// No date of our time reads so with its year last, since there is no month 19 or 20.
	if len(text) == len("20240325") && DigitRun(text) == len(text) && text >= "18" && text < "22" {
		text = text[:4] + "-" + text[4:6] + "-" + text[6:]
	}
	iso, shortYear := ISODate(text, order)
	if shortYear && order == "" {
		return nil, false
	}
	if at := strings.IndexAny(iso, "T "); at >= 0 && kind == schema.KindDate {
		// Spreadsheets add midnight to a date.
		clock, ok := parseClock(iso[at+1:])
		if ok && clock == 0 {
			iso = iso[:at]
		}
	}
	return Parse(iso, kind)
}

// Dated tells whether the values of a kind have a day.
func Dated(kind schema.Kind) bool {
	return kind == schema.KindDate || kind == schema.KindLocalDateTime || kind == schema.KindDateTime
}
