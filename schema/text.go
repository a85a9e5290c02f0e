package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/iso8601"
)

// This file gives the values their forms in JSON, and in whatever else goes by the interfaces of package encoding.

// take stores what a text has spelled, if it has.
func take[T any](into *T, v T, ok bool, text []byte, example string) error {
	if !ok {
		return fmt.Errorf("%.60q is not a %T: write it as in %q", text, v, example)
	}
	*into = v
	return nil
}

// MarshalText gives the ISO 8601 form, such as 2024-03-31.
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads that form.
func (d *Date) UnmarshalText(text []byte) error {
	start, ok := iso8601.Date(string(text))
	return take(d, DateOf(start), ok, text, "2024-03-31")
}

// MarshalText gives the ISO 8601 form, such as 13:45:00.
func (t LocalTime) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads that form.
func (t *LocalTime) UnmarshalText(text []byte) error {
	nanos, ok := iso8601.Clock(string(text))
	return take(t, LocalTime(nanos), ok, text, "13:45:00")
}

// MarshalText gives the ISO 8601 form, such as 13:45:00+02:00.
func (t Time) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads that form.
func (t *Time) UnmarshalText(text []byte) error {
	nanos, offset, hasOffset, ok := iso8601.Time(string(text))
	return take(t, Time{LocalTime(nanos), offset}, ok && hasOffset, text, "13:45:00+02:00")
}

// MarshalText gives the ISO 8601 form, such as 2024-03-31T13:45:00.
func (d LocalDateTime) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads that form. An offset is an error, since it would be lost.
func (d *LocalDateTime) UnmarshalText(text []byte) error {
	date, clock, _ := strings.Cut(string(text), "T")
	start, okDate := iso8601.Date(date)
	nanos, okClock := iso8601.Clock(clock)
	return take(d, LocalDateTimeOf(start.Add(time.Duration(nanos))), okDate && okClock, text, "2024-03-31T13:45:00")
}

// MarshalText gives the ISO 8601 form, such as P1M2DT30S.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads that form, which may also have years, weeks, hours and minutes.
func (d *Duration) UnmarshalText(text []byte) error {
	span, ok := iso8601.Duration(string(text))
	return take(d, Duration(span), ok, text, "P1M2DT30S")
}

// MarshalJSON gives an object with srid, x, y and, in three dimensions, z. Package json reads that back.
func (p Point) MarshalJSON() ([]byte, error) {
	var z *float64
	if p.HasZ() {
		z = &p.Z
	}
	return json.Marshal(struct {
		SRID int      `json:"srid"`
		X    float64  `json:"x"`
		Y    float64  `json:"y"`
		Z    *float64 `json:"z,omitempty"`
	}{p.SRID, p.X, p.Y, z})
}
