package graphfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/cypherframe/cypherframe/connectors/internal/heading"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file reads a cell as its heading says.

// value gives nil for a cell that sets no property.
func (f *csvFiles) value(h *heading.Heading, text string, at place, s *stage) (any, error) {
	t := heading.Types[cmp.Or(h.Type, "string")]
	if h.List && text == "" || t.Kind != schema.KindString && strings.TrimSpace(text) == "" {
		return nil, nil
	}
	if t.Kind == schema.KindVector {
		return f.vector(h, text)
	}
	if t.Kind == schema.KindBoolean {
		for _, item := range f.items(text, f.arrayDelimiter) {
			if item = strings.TrimSpace(item); item != "true" && !strings.EqualFold(item, "false") {
				const warning = "the format takes any boolean but true for false, and property %q has other words"
				s.warnings.add(fmt.Sprintf(warning, h.Name), at)
			}
		}
	}
	if !h.List {
		return f.scalar(h, text)
	}
	if err := value.CheckItems(text, f.arrayDelimiter); err != nil {
		return nil, err
	}
	list, err := f.list(h, f.items(text, f.arrayDelimiter))
	switch {
	case err != nil:
		return nil, err
	case f.neptune:
		return distinct(list), nil
	case h.Type == "byte":
		return value.MapList(list, func(n any) byte { return byte(n.(int64)) }), nil
	}
	return list, value.Storable(list)
}

func (f *csvFiles) list(h *heading.Heading, items []string) (list []any, err error) {
	list = make([]any, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		if list[i], err = f.scalar(h, items[i]); err == nil && list[i] == nil {
			err = errors.New("an item of the list is empty")
		}
	}
	return list, err
}

func (f *csvFiles) items(text, separator string) []string {
	const escaped = "\xff" // no text has it
	if f.gremlin {
		text = strings.ReplaceAll(text, `\;`, escaped)
	}
	items := strings.Split(text, separator)
	for i := range items {
		items[i] = strings.ReplaceAll(items[i], escaped, ";")
		if f.trim && !f.neptune {
			items[i] = strings.TrimSpace(items[i])
		}
	}
	return items
}

func (f *csvFiles) vector(h *heading.Heading, text string) (any, error) {
	item := heading.Heading{Type: strings.ToLower(h.Options["coordinatetype"]), List: true}
	t := heading.Types[item.Type]
	if !value.Numeric(t.Kind) {
		return nil, errors.New("its heading needs a coordinateType, such as float")
	}
	items := f.items(text, f.vectorDelimiter)
	if strconv.Itoa(len(items)) != h.Options["dimensions"] {
		return nil, fmt.Errorf("it has %s, and the dimensions in its heading are %q",
			value.Count(len(items), "number"), h.Options["dimensions"])
	}
	list, err := f.list(&item, items)
	if err != nil {
		return nil, err
	}
	itemType := fmt.Sprint("int", t.Bits)
	if t.Kind == schema.KindFloat {
		itemType = fmt.Sprint("float", t.Bits)
	}
	vector, _ := value.VectorOf(itemType, list) // the items have been read at that width
	return vector, nil
}

func (f *csvFiles) scalar(h *heading.Heading, text string) (any, error) {
	t, known := heading.Types[cmp.Or(h.Type, "string")]
	if !known || t.Kind == schema.KindString {
		return textOfWidth(text, t.Bits > 0 && !f.neptune)
	}
	text = strings.TrimSpace(text)
	narrow := !f.neptune && (h.List || f.keepWidths)
	var v any
	ok := true
	switch t.Kind {
	case schema.KindBoolean:
		v = text == "true"
	case schema.KindInteger:
		if !narrow {
			t.Bits = 64
		}
		n, err := strconv.ParseInt(text, 10, t.Bits)
		v, ok = n, err == nil
	case schema.KindFloat:
		if !narrow {
			t.Bits = 64
		}
		x, err := strconv.ParseFloat(text, t.Bits)
		v, ok = x, err == nil && !strings.ContainsAny(text, "xX_")
	case schema.KindPoint:
		v, ok = parsePoint(text, h.Options)
	case schema.KindDuration:
		v, ok = parseDuration(text)
	default:
		v, ok = parseTemporal(text, t.Kind, h.Options["timezone"])
	}
	if !ok {
		return nil, fmt.Errorf("%s is not a valid %s", value.Brief(text), h.Type)
	}
	return v, nil
}

func textOfWidth(text string, isCharacter bool) (any, error) {
	switch {
	case !isCharacter:
	case text == "":
		return nil, nil
	case len(utf16.Encode([]rune(text))) > 1:
		return nil, fmt.Errorf("%s is more than one char", value.Brief(text))
	}
	return text, nil
}

func parsePoint(text string, options map[string]string) (any, bool) {
	if point := restore(text); value.KindOf(point) == schema.KindPoint {
		return point, true
	}
	lower := strings.ToLower(text)
	for _, key := range []string{"crs", "srid"} {
		if options[key] != "" && !strings.Contains(lower, "crs") && !strings.Contains(lower, "srid") {
			lower = strings.TrimSuffix(lower, "}") + "," + key + ":" + options[key] + "}"
		}
	}
	return value.Parse(lower, schema.KindPoint)
}

var (
	// fractionalEnd finds a fraction in the last part of a duration, which is the only one that may have it.
	fractionalEnd = regexp.MustCompile(`(?i)^([+-]?)(P.*?)(-?)(\d+)[.,](\d{1,9})([YMWDH])$`)
	// datedDuration is the form that looks like a point in time.
	datedDuration = regexp.MustCompile(`(?i)P(\d{4})-?(\d\d)-?(\d\d)T(\d\d):?(\d\d):?(\d\d(?:\.\d+)?)$`)
)

// parseDuration hands a fraction down to the smaller units, by their mean lengths, as Cypher does.
func parseDuration(text string) (any, bool) {
	const day, month = 86400, 2629746
	text = datedDuration.ReplaceAllString(strings.ToUpper(text), "P${1}Y${2}M${3}DT${4}H${5}M${6}S")
	m := fractionalEnd.FindStringSubmatch(text)
	if m == nil {
		return value.Parse(strings.Replace(text, ",", ".", 1), schema.KindDuration)
	}
	sign, start, minus, whole, unit := m[1], m[2], m[3], m[4], m[6]
	v, ok := value.Parse(sign+start+minus+whole+unit, schema.KindDuration)
	if !ok {
		return nil, false
	}
	seconds := map[string]int64{"Y": 12 * month, "M": month, "W": 7 * day, "D": day, "H": 3600}[unit]
	if unit == "M" && strings.Contains(start, "T") {
		seconds = 60
	}
	billionths, _ := strconv.ParseInt((m[5] + "00000000")[:9], 10, 64) // it has only digits
	nanos := billionths * seconds
	if (sign == "-") != (minus == "-") {
		nanos = -nanos
	}
	d := v.(schema.Duration)
	d.Months += nanos / (month * 1e9)
	nanos %= month * 1e9
	d.Days += nanos / (day * 1e9)
	nanos %= day * 1e9
	d.Nanos = int((nanos%1e9 + 1e9) % 1e9)
	d.Seconds += (nanos - int64(d.Nanos)) / 1e9
	return d, true
}

// These are the forms that Cypher's functions take. A date may be by month, week, quarter or day of the year.
var (
	cypherDate = regexp.MustCompile(`^([+-]\d{4,9}|\d{4})` +
		`(?:-?(\d\d)(?:-?(\d\d))?|-(\d\d?)(?:-(\d\d?))?|` +
		`-?W(\d\d)(?:-?([1-7]))?|-?Q([1-4])(?:-?(\d\d?))?|-?(\d{3}))?$`)
	cypherClock = regexp.MustCompile(`^T?(\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d{1,9}))?)?)?([Zz+-].*)?$`)
)

// parseTemporal takes the zone for a cell that has none.
func parseTemporal(text string, kind schema.Kind, zone string) (any, bool) {
	if zone == "" {
		if v, ok := value.Parse(text, kind); ok {
			return v, true
		}
		if v, ok := value.ParseTemporal(text, kind, ""); ok {
			return v, true
		}
	}
	location, err := value.Location(zone)
	if err != nil {
		return nil, false
	}
	rest, name, named := strings.Cut(text, "[")
	day, clock, timed := "", rest, true
	if value.Dated(kind) {
		day, clock, timed = strings.Cut(rest, "T")
		day = usualDate(day)
	}
	hasOffset := strings.ContainsAny(clock, "Zz+-")
	if m := cypherClock.FindStringSubmatch(clock); m != nil {
		clock = fmt.Sprintf("%s:%s:%s.%s%s", m[1], cmp.Or(m[2], "00"), cmp.Or(m[3], "00"), cmp.Or(m[4], "0"), m[5])
	}
	text = strings.Trim(day+"T"+clock, "T")
	switch {
	case named:
		text += "[" + name
	case hasOffset:
	case kind == schema.KindTime:
		text += time.Now().In(location).Format("Z07:00") // as Cypher does, since it has no day
	case kind == schema.KindDateTime && value.HasZoneName(time.Time{}.In(location)):
		text += "[" + zone + "]"
	case kind == schema.KindDateTime && timed:
		text += zone
	case kind == schema.KindDateTime:
		text += "T00:00" + zone
	}
	return value.Parse(text, kind)
}

// usualDate respells a date as year, month and day. It gives any other text as it is.
func usualDate(text string) string {
	m := cypherDate.FindStringSubmatch(text)
	if m == nil {
		return text
	}
	n := value.MapList(m, func(part string) int {
		number, _ := strconv.Atoi(cmp.Or(part, "1")) // it has only digits
		return number
	})
	date := func(month, day int) time.Time { return time.Date(n[1], time.Month(month), day, 0, 0, 0, 0, time.UTC) }
	var found time.Time
	var exists bool
	switch {
	case m[6] != "":
		fourth := date(1, 4) // which is always in the first week
		found = fourth.AddDate(0, 0, 7*(n[6]-1)+n[7]-1-(int(fourth.Weekday())+6)%7)
		_, week := found.ISOWeek()
		exists = week == n[6]
	case m[8] != "":
		found = date(3*n[8]-2, n[9])
		exists = (int(found.Month())+2)/3 == n[8]
	case m[10] != "":
		found = date(1, n[10])
		exists = found.Year() == n[1]
	default:
		month, day := n[2]*n[4], n[3]*n[5] // the one that is missing counts as 1
		found = date(month, day)
		exists = int(found.Month()) == month && found.Day() == day
	}
	if !exists {
		return text
	}
	return schema.DateOf(found).String()
}
