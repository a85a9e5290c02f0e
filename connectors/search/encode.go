package search

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file spells values as JSON that the server can search. Equal fields give equal bytes.

func (d *doc) encode(fields map[string]any) error {
	d.body = make([]byte, 0, 32*len(fields))
	return d.object("", fields)
}

func (d *doc) object(prefix string, fields map[string]any) error {
	names := make([]string, 0, len(fields))
	for name := range fields {
		names = append(names, name)
	}
	slices.Sort(names)
	d.body = append(d.body, '{')
	for i, name := range names {
		if i > 0 {
			d.body = append(d.body, ',')
		}
		d.body = append(appendString(d.body, name), ':')
		if err := d.value(prefix+name, fields[name]); err != nil {
			return err
		}
	}
	d.body = append(d.body, '}')
	return nil
}

// secondsInMonth is the average, by which Neo4j orders durations.
const secondsInMonth = 2_629_746

func (d *doc) value(path string, v any) error {
	switch v := v.(type) {
	case nil:
		d.body = append(d.body, "null"...)
	case bool:
		d.body = strconv.AppendBool(d.body, v)
	case int64:
		d.body = strconv.AppendInt(d.body, v, 10)
	case float64: // with a point, so that the server takes the field for floats
		if !value.Finite(v) {
			return fmt.Errorf("the field %q is %s, which an index cannot hold", path, value.Text(v))
		}
		d.body = append(d.body, value.Text(v)...)
	case time.Time: // the server takes no name of a zone, and no seconds in an offset
		_, offset := v.Zone()
		if offset%60 != 0 {
			offset = 0
		}
		d.body = appendString(d.body, value.Text(v.In(value.Offset(offset))))
	case schema.Duration:
		seconds := float64(v.Months)*secondsInMonth + float64(v.Days)*86400 + float64(v.Seconds) + float64(v.Nanos)/1e9
		return d.object(path+".", map[string]any{"text": v.String(), "seconds": seconds})
	case schema.Point:
		return d.point(path, v)
	case map[string]any:
		return d.object(path+".", v)
	case []any:
		d.body = append(d.body, '[')
		for i, item := range v {
			if i > 0 {
				d.body = append(d.body, ',')
			}
			if err := d.value(path, item); err != nil {
				return err
			}
		}
		d.body = append(d.body, ']')
	default:
		d.body = appendString(d.body, value.Text(v))
	}
	return nil
}

func (d *doc) point(path string, p schema.Point) error {
	switch p.SRID {
	case schema.Cartesian:
		return d.object(path+".", map[string]any{"x": p.X, "y": p.Y})
	case schema.Cartesian3D:
		return d.object(path+".", map[string]any{"x": p.X, "y": p.Y, "z": p.Z})
	}
	d.points = lists.AddNew(d.points, path)
	if p.SRID == schema.WGS84Height { // an object has no place for the height
		return d.value(path, []any{p.X, p.Y, p.Z})
	}
	return d.object(path+".", map[string]any{"lat": p.Y, "lon": p.X})
}

func appendString(b []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(s) // text never fails
			return append(b, quoted...)
		}
	}
	return append(append(append(b, '"'), s...), '"')
}
