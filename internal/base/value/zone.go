package value

import (
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zone names must resolve on hosts without a zone database

	"github.com/cypherframe/cypherframe/internal/base/iso8601"
	"github.com/cypherframe/cypherframe/schema"
)

const offsetName = "Offset"

// Offset gives the location of datetimes that have an offset and no zone name.
func Offset(seconds int) *time.Location {
	if seconds == 0 {
		return offsetZero
	}
	return time.FixedZone(offsetName, seconds)
}

var offsetZero = time.FixedZone(offsetName, 0)

// HasZoneName is false for a datetime that has only an offset.
func HasZoneName(t time.Time) bool {
	name, _ := t.Zone()
	return name != offsetName
}

// Zone names the zone of t as schema.Type does.
func Zone(t time.Time) string {
	_, offset := t.Zone()
	switch {
	case HasZoneName(t):
		return t.Location().String()
	case offset == 0:
		return ""
	}
	return strings.TrimPrefix(schema.Time{Offset: offset}.String(), schema.LocalTime(0).String())
}

var locations sync.Map // time.LoadLocation reads a file on every call

// Location is the reverse of Zone.
func Location(zone string) (*time.Location, error) {
	if known, ok := locations.Load(zone); ok {
		return known.(*time.Location), nil
	}
	var location *time.Location
	if offset, ok := iso8601.Offset(zone); ok || zone == "" {
		location = Offset(offset)
	} else if location, _ = time.LoadLocation(zone); location == nil || zone == "Local" {
		return nil, fmt.Errorf("unknown time zone %q", zone)
	}
	locations.Store(zone, location)
	return location, nil
}

// portable keeps a zone name only where it means the same on every machine.
// Go's UTC becomes the offset zero, which is what Cypher's datetime() uses.
func portable(t time.Time) time.Time {
	_, offset := t.Zone()
	if location, err := Location(t.Location().String()); err == nil && location != time.UTC {
		if _, named := t.In(location).Zone(); named == offset {
			return t.In(location)
		}
	}
	return t.In(Offset(offset))
}
