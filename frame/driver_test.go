package frame_test

import (
	"testing"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/frame"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestTheDriversValuesKeepTheirTypes(t *testing.T) {
	type row struct {
		Flat  neo4j.Point2D
		High  *neo4j.Point3D
		Span  neo4j.Duration
		Days  []neo4j.Date
		Clock neo4j.LocalTime
		Time  neo4j.Time
		Local neo4j.LocalDateTime
	}
	at := time.Date(1960, 3, 25, 0, 30, 0, 0, time.FixedZone("", 3600))
	f := Must(frame.FromStructs([]row{{
		neo4j.Point2D{X: 1, Y: 2, SpatialRefId: 7203}, &neo4j.Point3D{X: 1, Y: 2, Z: 3, SpatialRefId: 9157},
		neo4j.Duration{Months: 1, Days: 2}, []neo4j.Date{neo4j.Date(at)},
		neo4j.LocalTime(at), neo4j.Time(at), neo4j.LocalDateTime(at),
	}}))
	for name, want := range map[string]string{
		"Span": `duration ["P1M2D"]`, "Days": `date[] [["1960-03-25"]]`, "Clock": `localtime ["00:30:00"]`,
		"Time": `time ["00:30:00+01:00"]`, "Local": `localdatetime ["1960-03-25T00:30:00"]`,
	} {
		Equal(t, spelledColumn(f, name), want)
	}
	Equal(t, f.Columns()[0].Type.String()+" "+f.Columns()[1].Type.String(), "point point")
	var back []row
	OK(t, f.ToStructs(&back))
	SameTable(t, Must(frame.FromStructs(back)), f)
	day := Must(frame.FromMaps([]map[string]any{{"d": neo4j.DateOf(at)}}))
	Equal(t, spelledColumn(day, "d"), `date ["1960-03-25"]`)
}
