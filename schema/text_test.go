package schema_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestValuesHaveNaturalJSONThatReadsBack(t *testing.T) {
	for text, v := range map[string]any{
		`"2024-03-25"`:                    schema.Date(19807),
		`"-0001-12-31"`:                   schema.Date(-719529),
		`"+10000-01-01"`:                  schema.Date(2932897),
		`"00:00:01.000000001"`:            schema.LocalTime(1e9 + 1),
		`"01:00:00-00:30:01"`:             schema.Time{Clock: 3600e9, Offset: -1801},
		`"1969-12-31T23:59:59.5"`:         schema.LocalDateTime{Seconds: -1, Nanos: 5e8},
		`"P14M-2DT-0.5S"`:                 schema.Duration{Months: 14, Days: -2, Seconds: -1, Nanos: 5e8},
		`"PT0S"`:                          schema.Duration{},
		`{"srid":4326,"x":1.5,"y":2}`:     schema.Point{SRID: schema.WGS84, X: 1.5, Y: 2},
		`{"srid":9157,"x":0,"y":0,"z":0}`: schema.Point{SRID: schema.Cartesian3D},
		`{"1970-01-02":null}`:             map[schema.Date]*schema.Date{1: nil},
	} {
		Equal(t, string(Must(json.Marshal(v))), text)
		back := reflect.New(reflect.TypeOf(v))
		OK(t, json.Unmarshal([]byte(text), back.Interface()))
		Equal(t, back.Elem().Interface(), v)
	}
}

func TestATextThatWouldChangeIsRefused(t *testing.T) {
	for text, into := range map[string]any{
		`"2024-02-30"`: new(schema.Date), `"2024-03-25T01:00:00"`: new(schema.Date), `"24:00"`: new(schema.LocalTime),
		`"01:00"`: new(schema.Time), `"2024-03-25T01:00:00Z"`: new(schema.LocalDateTime), `""`: new(schema.Duration),
	} {
		Fails(t, json.Unmarshal([]byte(text), into), text, "write it as in")
	}
}
