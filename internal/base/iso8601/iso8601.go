// Package iso8601 reads the texts of dates, times and durations. It lies below package schema, whose types read
// themselves with it.
package iso8601

import (
	"math/big"
	"regexp"
	"strings"
	"time"
)

// MaxOffset is the farthest from UTC that Neo4j allows, in seconds.
const MaxOffset = 18 * 3600

// digits reads a run of ASCII digits whose length is within the bounds.
func digits(text string, shortest, longest int) (int, bool) {
	if len(text) < shortest || len(text) > longest {
		return 0, false
	}
	n := 0
	for _, c := range []byte(text) {
		if c < '0' || c > '9' {
			return 0, false
		}
		n = n*10 + int(c-'0')
	}
	return n, true
}

// Date reads a day such as 2024-03-31, and gives its start in UTC.
func Date(text string) (time.Time, bool) {
	n := len(text)
	if n < len(time.DateOnly) || text[n-3] != '-' || text[n-6] != '-' {
		return time.Time{}, false
	}
	year, okYear := digits(text[:n-6], 4, 4)
	if text[0] == '+' || text[0] == '-' {
		year, okYear = digits(text[1:n-6], 4, 9)
		if text[0] == '-' {
			year = -year
		}
	}
	month, okMonth := digits(text[n-5:n-3], 2, 2)
	day, okDay := digits(text[n-2:], 2, 2)
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t, okYear && okMonth && okDay && int(t.Month()) == month && t.Day() == day
}

// Clock reads a time of day, and gives the nanoseconds since midnight.
func Clock(text string) (int64, bool) {
	text, fraction, hasFraction := strings.Cut(text, ".")
	hours, rest, _ := strings.Cut(text, ":")
	minutes, seconds, hasSeconds := strings.Cut(rest, ":")
	h, okHours := digits(hours, 1, 2)
	m, okMinutes := digits(minutes, 2, 2)
	s, okSeconds := digits(seconds, 2, 2)
	nanos, okFraction := digits(fraction, 1, 9)
	for range 9 - len(fraction) {
		nanos *= 10
	}
	ok := okHours && okMinutes && okSeconds == hasSeconds && (!hasFraction || okFraction && hasSeconds)
	return int64(h*3600+m*60+s)*1e9 + int64(nanos), ok && h < 24 && m < 60 && s < 60
}

// Offset reads Z or an offset such as +02:00, and gives the seconds east of UTC.
func Offset(text string) (int, bool) {
	if text == "Z" || text == "z" {
		return 0, true
	}
	if text == "" || text[0] != '+' && text[0] != '-' {
		return 0, false
	}
	packed := strings.ReplaceAll(text[1:], ":", "")
	n, ok := digits(packed, 2, 6)
	for range 6 - len(packed) {
		n *= 10
	}
	seconds := n/10000*3600 + n/100%100*60 + n%100
	ok = ok && len(packed)%2 == 0 && n/100%100 < 60 && n%100 < 60 && seconds <= MaxOffset
	if text[0] == '-' {
		seconds = -seconds
	}
	return seconds, ok
}

// Time reads a Clock, which an Offset may follow.
func Time(text string) (nanos int64, offset int, hasOffset, ok bool) {
	if at := strings.IndexAny(text, "+-Zz"); at >= 0 {
		offset, hasOffset = Offset(text[at:])
		if !hasOffset {
			return 0, 0, false, false
		}
		text = strings.TrimSuffix(text[:at], " ")
	}
	nanos, ok = Clock(text)
	return nanos, offset, hasOffset, ok
}

var durationPattern = regexp.MustCompile(
	`^(?i)([+-]?)P(?:(-?\d{1,19})Y)?(?:(-?\d{1,19})M)?(?:(-?\d{1,19})W)?(?:(-?\d{1,19})D)?` +
		`(?:T(?:(-?\d{1,19})H)?(?:(-?\d{1,19})M)?(?:(-?\d{1,19})(?:\.(\d{1,9}))?S)?)?$`)

// Span is schema.Duration.
type Span struct {
	Months, Days, Seconds int64
	Nanos                 int
}

// Duration reads an amount of time such as P1Y2DT3H.
func Duration(text string) (Span, bool) {
	m := durationPattern.FindStringSubmatch(text)
	if m == nil || strings.Join(m[2:], "") == "" {
		return Span{}, false
	}
	// Big integers, because each part may fit in 64 bits while their sum does not.
	sum := func(parts []string, factors ...int64) *big.Int {
		total := new(big.Int)
		for i, part := range parts {
			if n, ok := new(big.Int).SetString(part, 10); ok {
				total.Add(total, n.Mul(n, big.NewInt(factors[i])))
			}
		}
		if m[1] == "-" {
			total.Neg(total)
		}
		return total
	}
	months := sum(m[2:4], 12, 1)
	days := sum(m[4:6], 7, 1)
	nanos := sum([]string{m[6], m[7], m[8] + (m[9] + "000000000")[:9]}, 3600e9, 60e9, 1)
	seconds, nanos := new(big.Int).DivMod(nanos, big.NewInt(1e9), new(big.Int))
	d := Span{
		Months: months.Int64(), Days: days.Int64(), Seconds: seconds.Int64(), Nanos: int(nanos.Int64()),
	}
	return d, months.IsInt64() && days.IsInt64() && seconds.IsInt64()
}
