package value

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/schema"
)

// Parse reads text as a value of the kind, which is not a list or a map. It
// takes what Text gives, and the other ISO 8601 spellings in common use. A
// date may stand for its midnight, and a datetime or time without an offset is
// in UTC.
func Parse(text string, kind schema.Kind) (any, bool) {
	if kind == schema.KindString {
		return text, true
	}
	text = strings.TrimSpace(text)
	switch kind {
	case schema.KindBoolean:
		switch strings.ToLower(text) {
		case "true", "t", "yes", "y", "1":
			return true, true
		case "false", "f", "no", "n", "0":
			return false, true
		}
	case schema.KindInteger:
		if whole, fraction, ok := strings.Cut(text, "."); ok && strings.Trim(fraction, "0") == "" {
			text = whole
		}
		n, err := strconv.ParseInt(text, 10, 64)
		return n, err == nil
	case schema.KindFloat:
		f, err := strconv.ParseFloat(text, 64)
		return f, err == nil && !strings.ContainsAny(text, "xX_")
	case schema.KindBytes:
		b, err := base64.StdEncoding.DecodeString(text)
		return b, err == nil
	case schema.KindDate:
		return parseDate(text)
	case schema.KindLocalTime:
		return parseClock(text)
	case schema.KindTime:
		t, _, ok := parseTime(text)
		return t, ok
	case schema.KindLocalDateTime:
		t, zoned, ok := ParseDateTime(text)
		return schema.LocalDateTimeOf(t), ok && !zoned
	case schema.KindDateTime:
		t, _, ok := ParseDateTime(text)
		return t, ok
	case schema.KindDuration:
		return parseDuration(text)
	case schema.KindPoint:
		return parsePoint(text)
	}
	return nil, false
}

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

func parseDate(text string) (schema.Date, bool) {
	n := len(text)
	if n < len(time.DateOnly) || text[n-3] != '-' || text[n-6] != '-' {
		return 0, false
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
	return schema.DateOf(t), okYear && okMonth && okDay && int(t.Month()) == month && t.Day() == day
}

func parseClock(text string) (schema.LocalTime, bool) {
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
	return schema.LocalTime(int64(h*3600+m*60+s)*1e9 + int64(nanos)), ok && h < 24 && m < 60 && s < 60
}

func parseOffset(text string) (int, bool) {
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
	ok = ok && len(packed)%2 == 0 && n/100%100 < 60 && n%100 < 60 && seconds <= maxOffset
	if text[0] == '-' {
		seconds = -seconds
	}
	return seconds, ok
}

func parseTime(text string) (t schema.Time, hasOffset, ok bool) {
	if at := strings.IndexAny(text, "+-Zz"); at >= 0 {
		t.Offset, hasOffset = parseOffset(text[at:])
		if !hasOffset {
			return t, false, false
		}
		text = strings.TrimSuffix(text[:at], " ")
	}
	t.Clock, ok = parseClock(text)
	return t, hasOffset, ok
}

// ParseDateTime reads an ISO 8601 date and time, and tells whether it had an offset or a zone.
func ParseDateTime(text string) (t time.Time, zoned, ok bool) {
	text, zone, named := strings.Cut(text, "[")
	var clock schema.Time
	if at := strings.IndexAny(text, "Tt "); at >= 0 {
		clock, zoned, ok = parseTime(text[at+1:])
		if !ok {
			return t, false, false
		}
		text = text[:at]
	}
	date, ok := parseDate(text)
	if !ok {
		return t, false, false
	}
	t = date.Time().Add(time.Duration(clock.Clock) - time.Duration(clock.Offset)*time.Second)
	if !named {
		return t.In(Offset(clock.Offset)), zoned, true
	}
	zone, closed := strings.CutSuffix(zone, "]")
	location, err := Location(zone)
	if err != nil || !closed {
		return t, false, false
	}
	if !zoned {
		t = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), location)
	}
	// An offset that the zone does not have then is a contradiction. Z only gives the instant.
	_, offset := t.In(location).Zone()
	return t.In(location), true, clock.Offset == offset || clock.Offset == 0
}

var durationPattern = regexp.MustCompile(
	`^(?i)([+-]?)P(?:(-?\d{1,19})Y)?(?:(-?\d{1,19})M)?(?:(-?\d{1,19})W)?(?:(-?\d{1,19})D)?` +
		`(?:T(?:(-?\d{1,19})H)?(?:(-?\d{1,19})M)?(?:(-?\d{1,19})(?:\.(\d{1,9}))?S)?)?$`)

func parseDuration(text string) (schema.Duration, bool) {
	m := durationPattern.FindStringSubmatch(text)
	if m == nil || strings.Join(m[2:], "") == "" {
		return schema.Duration{}, false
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
	d := schema.Duration{
		Months: months.Int64(), Days: days.Int64(), Seconds: seconds.Int64(), Nanos: int(nanos.Int64()),
	}
	return d, months.IsInt64() && days.IsInt64() && seconds.IsInt64()
}

var systems = map[string]int{
	"wgs-84": schema.WGS84, "wgs-84-3d": schema.WGS84Height, "cartesian": schema.Cartesian,
	"cartesian-3d": schema.Cartesian3D,
}

// parsePoint reads Cypher's point({…}), or the bare map that Neo4j's importer takes.
func parsePoint(text string) (schema.Point, bool) {
	var p schema.Point
	var has [3]bool
	system := ""
	entries := strings.Trim(strings.TrimPrefix(strings.ToLower(text), "point"), "({ })")
	for entry := range strings.SplitSeq(entries, ",") {
		key, number, _ := strings.Cut(entry, ":")
		key = strings.Trim(key, `"' `)
		number = strings.Trim(number, `"' `)
		var err error
		switch key {
		case "crs":
			p.SRID = systems[number]
			if p.SRID == 0 {
				return p, false
			}
		case "srid":
			p.SRID, err = strconv.Atoi(number)
		case "x", "longitude":
			p.X, err = strconv.ParseFloat(number, 64)
			has[0] = true
			system = "wgs-84"
			if key == "x" {
				system = "cartesian"
			}
		case "y", "latitude":
			p.Y, err = strconv.ParseFloat(number, 64)
			has[1] = true
		case "z", "height":
			p.Z, err = strconv.ParseFloat(number, 64)
			has[2] = true
		default:
			return p, false
		}
		if err != nil {
			return p, false
		}
	}
	if has[2] {
		system += "-3d"
	}
	p.SRID = cmp.Or(p.SRID, systems[system])
	return p, has[0] && has[1] && has[2] == p.HasZ() && Check(p) == nil
}

// ParseJSON reads one JSON value. A number without a point or an exponent is an integer.
func ParseJSON(text string) (any, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var v any
	if err := decoder.Decode(&v); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON value")
	}
	return Rewrite(v, fromJSON), nil
}

// JSONNumber gives an integer or a float, by how a valid JSON number is spelled, or an Invalid if it is too large.
func JSONNumber(text string) any {
	if !strings.ContainsAny(text, ".eE") {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n
		}
	} else if f, err := strconv.ParseFloat(text, 64); err == nil {
		return f
	}
	return Invalid{Text: text, Reason: text + " is too large for a Neo4j number: make it a string"}
}

func fromJSON(v any) any {
	if number, ok := v.(json.Number); ok {
		return JSONNumber(number.String())
	}
	return v
}

var characters = map[string]rune{
	"tab": '\t', `\t`: '\t', "comma": ',', "semicolon": ';', "bar": '|', "point": '.', "space": ' ',
}

// Character reads one character, or the name of one that is awkward to type.
func Character(text string) (rune, error) {
	if named, ok := characters[strings.ToLower(text)]; ok {
		return named, nil
	}
	if runes := []rune(text); len(runes) == 1 {
		return runes[0], nil
	}
	return 0, errors.New("give one character, or tab, comma, semicolon, bar, point or space")
}
