package schema

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// Date is a day, counted from 1970-01-01.
type Date int64

// DateOf gives the day that t shows in its own zone.
func DateOf(t time.Time) Date {
	seconds := LocalDateTimeOf(t).Seconds
	if seconds < 0 {
		seconds -= secondsPerDay - 1
	}
	return Date(seconds / secondsPerDay)
}

// Time gives the day's start in UTC.
func (d Date) Time() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

func (d Date) String() string {
	t := d.Time()
	if t.Year() > 9999 {
		return "+" + t.Format(time.DateOnly)
	}
	return t.Format(time.DateOnly)
}

// LocalTime is a time of day without a zone, in nanoseconds since midnight.
type LocalTime int64

// LocalTimeOf gives the time of day that t shows in its own zone.
func LocalTimeOf(t time.Time) LocalTime {
	h, m, s := t.Clock()
	return LocalTime(int64(h*3600+m*60+s)*1e9 + int64(t.Nanosecond()))
}

func (t LocalTime) String() string { return time.Unix(0, int64(t)).UTC().Format("15:04:05.999999999") }

// Time is a time of day with an offset.
type Time struct {
	Clock  LocalTime
	Offset int // seconds east of UTC
}

func (t Time) String() string {
	sign, offset := '+', t.Offset
	if offset < 0 {
		sign, offset = '-', -offset
	}
	switch {
	case offset == 0:
		return t.Clock.String() + "Z"
	case offset%60 == 0:
		return fmt.Sprintf("%s%c%02d:%02d", t.Clock, sign, offset/3600, offset/60%60)
	}
	return fmt.Sprintf("%s%c%02d:%02d:%02d", t.Clock, sign, offset/3600, offset/60%60, offset%60)
}

// LocalDateTime is a date and a time of day without a zone, counted from 1970-01-01T00:00.
type LocalDateTime struct {
	Seconds int64
	Nanos   int // 0 to 999,999,999
}

// LocalDateTimeOf gives the date and time that t shows in its own zone.
func LocalDateTimeOf(t time.Time) LocalDateTime {
	_, offset := t.Zone()
	return LocalDateTime{Seconds: t.Unix() + int64(offset), Nanos: t.Nanosecond()}
}

// Time gives the same date and time in UTC.
func (d LocalDateTime) Time() time.Time { return time.Unix(d.Seconds, int64(d.Nanos)).UTC() }

func (d LocalDateTime) String() string {
	return DateOf(d.Time()).String() + "T" + LocalTimeOf(d.Time()).String()
}

// Duration is an amount of time. Months, days and seconds do not convert into each other.
type Duration struct {
	Months, Days, Seconds int64
	Nanos                 int // 0 to 999,999,999, added to Seconds even where those are negative
}

// String gives the ISO 8601 form, with months, days and seconds only.
func (d Duration) String() string {
	out := "P"
	if d.Months != 0 {
		out += strconv.FormatInt(d.Months, 10) + "M"
	}
	if d.Days != 0 {
		out += strconv.FormatInt(d.Days, 10) + "D"
	}
	switch {
	case d.Nanos == 0 && d.Seconds == 0 && out != "P":
		return out
	case d.Nanos == 0:
		return fmt.Sprintf("%sT%dS", out, d.Seconds)
	case d.Seconds < 0:
		out = fmt.Sprintf("%sT-%d.%09d", out, -(d.Seconds + 1), 1e9-d.Nanos)
	default:
		out = fmt.Sprintf("%sT%d.%09d", out, d.Seconds, d.Nanos)
	}
	return strings.TrimRight(out, "0") + "S"
}

// The coordinate systems of Neo4j.
const (
	WGS84       = 4326 // X is the longitude, Y the latitude
	WGS84Height = 4979 // the same, and Z is the height
	Cartesian   = 7203
	Cartesian3D = 9157
)

// Point is a place in one of the four coordinate systems.
type Point struct {
	SRID    int
	X, Y, Z float64
}

// HasZ tells whether the point's system has three dimensions.
func (p Point) HasZ() bool { return p.SRID == WGS84Height || p.SRID == Cartesian3D }

// String gives the Cypher expression that makes the point.
func (p Point) String() string {
	if p.HasZ() {
		return fmt.Sprintf("point({srid: %d, x: %v, y: %v, z: %v})", p.SRID, p.X, p.Y, p.Z)
	}
	return fmt.Sprintf("point({srid: %d, x: %v, y: %v})", p.SRID, p.X, p.Y)
}
