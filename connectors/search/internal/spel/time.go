package spel

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file has formatTime, whose patterns are those of Java's SimpleDateFormat in the United States.

func timeFormatter(fixed []string, warn func(string)) (function, error) {
	pattern, zone := fixed[0], time.UTC
	if pattern == "YYYY-mm-DD" || pattern == "YYYY-MM-dd" {
		warn(fmt.Sprintf("the pattern %s is read as yyyy-MM-dd, the calendar date: to Java, "+
			"Y is the year of the week, m the minute and D the day of the year", pattern))
		pattern = "yyyy-MM-dd"
	}
	parts, err := timeParts(pattern, warn)
	if err == nil && len(fixed) > 1 {
		zone, err = javaZone(fixed[1])
	}
	return ofProperty(func(name string, v any, _ []any) (any, error) {
		t, ok := value.Instant(v)
		if milliseconds, err := strconv.ParseInt(Text(v), 10, 64); err == nil {
			t = time.UnixMilli(milliseconds).In(zone)
		} else if v == nil {
			return nil, fmt.Errorf("%w %q", ErrAbsent, name)
		} else if !ok {
			return nil, fmt.Errorf("the property %q is %s, and formatTime() takes epoch milliseconds, "+
				"a date or a datetime", name, describe(v))
		} else if _, zoned := v.(time.Time); zoned {
			t = t.In(zone)
		}
		var out strings.Builder
		for _, part := range parts {
			out.WriteString(part(t))
		}
		return out.String(), nil
	}), err
}

var customZone = regexp.MustCompile(`^GMT([-+])(\d\d?):?(\d\d)?$`)

func javaZone(name string) (*time.Location, error) {
	if m := customZone.FindStringSubmatch(name); m != nil {
		name = fmt.Sprintf("%s%02s:%02s", m[1], m[2], m[3])
	}
	zone, err := value.Location(name)
	if err != nil {
		return nil, fmt.Errorf("%w: give one such as Europe/Oslo, UTC or GMT+2", err)
	}
	if strings.IndexAny(name, "+-") == 0 { // the letter z shows its name
		at := time.Unix(0, 0).In(zone)
		_, offset := at.Zone()
		zone = time.FixedZone(at.Format("GMT-07:00"), offset)
	}
	return zone, nil
}

// saturday ends the week. The first week of a year is the one with its first day.
func saturday(t time.Time) time.Time { return t.AddDate(0, 0, int(time.Saturday-t.Weekday())) }

var timeNumbers = map[byte]func(time.Time) int{
	'y': time.Time.Year, 'd': time.Time.Day, 'D': time.Time.YearDay, 'H': time.Time.Hour, 'm': time.Time.Minute,
	's': time.Time.Second,
	'Y': func(t time.Time) int { return saturday(t).Year() },
	'M': func(t time.Time) int { return int(t.Month()) },
	'w': func(t time.Time) int { return (saturday(t).YearDay() + 6) / 7 },
	'W': func(t time.Time) int { return (t.Day() + 12 - int(t.Weekday())) / 7 },
	'F': func(t time.Time) int { return (t.Day() + 6) / 7 },
	'u': func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 },
	'k': func(t time.Time) int { return (t.Hour()+23)%24 + 1 },
	'K': func(t time.Time) int { return t.Hour() % 12 },
	'h': func(t time.Time) int { return (t.Hour()+11)%12 + 1 },
	'S': func(t time.Time) int { return t.Nanosecond() / 1e6 },
}

// timeLayouts has Go's layout for one to four or more of a letter, where that gives no plain number.
var timeLayouts = map[byte][4]string{
	'M': {"", "", "Jan", "January"}, 'E': {"Mon", "Mon", "Mon", "Monday"}, 'a': {"PM", "PM", "PM", "PM"},
	'z': {"MST", "MST", "MST"}, 'Z': {"-0700", "-0700", "-0700", "-0700"}, 'X': {"Z07", "Z0700", "Z07:00"},
}

var timeToken = regexp.MustCompile(`'(?:[^']|'')*'|(?s:.)`)

func timeParts(pattern string, warn func(string)) (parts []func(time.Time) string, _ error) {
	for tokens := timeToken.FindAllString(pattern, -1); len(tokens) > 0; {
		token, count := tokens[0], 1
		letter := token[0]
		isLetter := letter|0x20 >= 'a' && letter|0x20 <= 'z'
		for isLetter && count < len(tokens) && tokens[count] == token {
			count++
		}
		tokens = tokens[count:]
		var part func(time.Time) string
		switch layout, number := timeLayouts[letter][min(count, 4)-1], timeNumbers[letter]; {
		case token == "'":
			return nil, errors.New("the pattern has a quote that is not closed")
		case token == "''":
			part = func(time.Time) string { return "'" }
		case letter == '\'':
			part = func(time.Time) string { return strings.ReplaceAll(token[1:len(token)-1], "''", "'") }
		case !isLetter:
			part = func(time.Time) string { return token }
		case layout != "":
			part = func(t time.Time) string { return t.Format(layout) }
		case number == nil:
			return nil, fmt.Errorf("a pattern cannot have %s: put plain text in quotes, as in ''T''",
				strings.Repeat(token, count))
		case letter|0x20 == 'y' && count == 2:
			part = func(t time.Time) string { return fmt.Sprintf("%02d", number(t)%100) }
		default:
			part = func(t time.Time) string { return fmt.Sprintf("%0*d", count, number(t)) }
		}
		parts = append(parts, part)
		if letter == 'Y' && !strings.Contains(pattern, "w") {
			warn(fmt.Sprintf("in the pattern %s, Y is the year of the week, which changes in late December: "+
				"y is that of the calendar", pattern))
		}
	}
	return parts, nil
}
