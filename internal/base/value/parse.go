package value

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/iso8601"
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
		d, ok := iso8601.Duration(text)
		return schema.Duration(d), ok
	case schema.KindPoint:
		return parsePoint(text)
	}
	return nil, false
}

func parseDate(text string) (schema.Date, bool) {
	start, ok := iso8601.Date(text)
	return schema.DateOf(start), ok
}

func parseClock(text string) (schema.LocalTime, bool) {
	nanos, ok := iso8601.Clock(text)
	return schema.LocalTime(nanos), ok
}

func parseTime(text string) (t schema.Time, hasOffset, ok bool) {
	nanos, offset, hasOffset, ok := iso8601.Time(text)
	return schema.Time{Clock: schema.LocalTime(nanos), Offset: offset}, hasOffset, ok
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
