package value

import (
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j/dbtype"

	"github.com/cypherframe/cypherframe/schema"
)

// FromDriver converts one of the Neo4j driver's times, durations and points. It gives nil for anything else.
func FromDriver(v any) any {
	switch v := v.(type) {
	case dbtype.Date:
		return schema.DateOf(v.Time())
	case dbtype.LocalTime:
		return schema.LocalTimeOf(v.Time())
	case dbtype.Time:
		_, offset := v.Time().Zone()
		return schema.Time{Clock: schema.LocalTimeOf(v.Time()), Offset: offset}
	case dbtype.LocalDateTime:
		return schema.LocalDateTimeOf(v.Time())
	case dbtype.Duration:
		return Duration(v.Months, v.Days, v.Seconds, int64(v.Nanos))
	case dbtype.Point2D:
		return schema.Point{SRID: int(v.SpatialRefId), X: v.X, Y: v.Y}
	case dbtype.Point3D:
		return schema.Point{SRID: int(v.SpatialRefId), X: v.X, Y: v.Y, Z: v.Z}
	}
	return nil
}

// ToDriver is the reverse of FromDriver, and gives any other value as it is.
func ToDriver(v any) any {
	switch v := v.(type) {
	case schema.Date:
		return dbtype.Date(v.Time())
	case schema.LocalTime:
		return dbtype.LocalTime(time.Unix(0, int64(v)).UTC())
	case schema.Time:
		return dbtype.Time(time.Date(1970, 1, 1, 0, 0, 0, 0, Offset(v.Offset)).Add(time.Duration(v.Clock)))
	case schema.LocalDateTime:
		return dbtype.LocalDateTime(v.Time())
	case schema.Duration:
		return dbtype.Duration{Months: v.Months, Days: v.Days, Seconds: v.Seconds, Nanos: v.Nanos}
	case Vector: // the driver has no such type
		return v.Items()
	case schema.Point:
		if v.HasZ() {
			return dbtype.Point3D{SpatialRefId: uint32(v.SRID), X: v.X, Y: v.Y, Z: v.Z}
		}
		return dbtype.Point2D{SpatialRefId: uint32(v.SRID), X: v.X, Y: v.Y}
	}
	return v
}
