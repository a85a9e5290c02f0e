package value

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/schema"
)

// This file reads dates and times that are given as numbers.

// epochUnits has the nanoseconds in each unit of the time since 1970.
var epochUnits = map[string]int64{"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1}

// A number that gives a year outside 1 to 9999 is in another unit.
const firstSecond, lastSecond = -62_135_596_800, 253_402_300_799

// Counted tells whether a declared type takes its dates or times from numbers.
func Counted(t schema.Type) bool {
	return t.Form != "" && (epochUnits[t.Form] != 0 || strings.HasPrefix(t.Form, "excel"))
}

// Serial gives the wall clock, to the millisecond, for a spreadsheet's count of days.
// It refuses what lies before the first day or after the year 9999, and 29 February 1900, which never was.
func Serial(days float64, from1904 bool) (schema.LocalDateTime, bool) {
	const daysTo1970 = 25569
	ok := days >= 0 && days < 3e6
	millis := int64(math.Round(days * 86400e3))
	switch day := millis / 86400e3; {
	case from1904:
		millis += 1462 * 86400e3
	case day == 0 || day == 60:
		ok = false
	case day < 60:
		millis += 86400e3
	}
	t := time.UnixMilli(millis - daysTo1970*86400e3).UTC()
	return schema.LocalDateTimeOf(t), ok && t.Unix() <= lastSecond
}

// parseCounted takes a number as text, in which the decimals of a second are exact.
func parseCounted(text string, t schema.Type) (any, bool) {
	const longest = 40
	parsed, ok := Parse(text, schema.KindFloat)
	f, _ := parsed.(float64)
	if !ok || len(text) > longest || math.IsNaN(f) || math.Abs(f) > 1e21 {
		return nil, false
	}
	if t.Kind == schema.KindLocalTime {
		clock := time.Duration(math.Round(f*86400e3)) * time.Millisecond
		return schema.LocalTime(clock), f >= 0 && f < 1 && clock < 24*time.Hour
	}
	unit := epochUnits[t.Form]
	if unit == 0 {
		local, ok := Serial(f, t.Form == "excel1904")
		v, _ := castScalar(local, t.Kind)
		return v, ok
	}
	if strings.ContainsAny(text, "eE") {
		text = strconv.FormatFloat(f, 'f', -1, 64)
	}
	seconds, nanos, ok := sinceEpoch(text, unit)
	if !ok || seconds < firstSecond || seconds > lastSecond {
		return nil, false
	}
	return castInstant(time.Unix(seconds, nanos).In(Offset(0)), t.Kind)
}

func sinceEpoch(number string, unit int64) (seconds, nanos int64, ok bool) {
	perSecond := 1e9 / unit
	n, err := strconv.ParseInt(number, 10, 64)
	if err == nil {
		return n / perSecond, n % perSecond * unit, true
	}
	exact, ok := new(big.Rat).SetString(number)
	if !ok {
		return 0, 0, false
	}
	total := new(big.Int).Mul(exact.Num(), big.NewInt(unit))
	total.Div(total, exact.Denom())
	whole, rest := total.DivMod(total, big.NewInt(1e9), new(big.Int))
	return whole.Int64(), rest.Int64(), whole.IsInt64()
}
