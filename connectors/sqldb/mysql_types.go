package sqldb

import (
	"database/sql/driver"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// mySQLResultType cannot tell a tinyint(1) or a bit(1) from a wider one, nor read a geometry as text.
func mySQLResultType(rows driver.Rows, i int) sqlType {
	precision, scale, _ := rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
	name := strings.ToLower(strings.TrimPrefix(typeName(rows, i), "UNSIGNED "))
	if name == "geometry" {
		return bytesType
	}
	return mySQLType(name, int(precision), int(scale))
}

var geometries = []string{
	"geometry", "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geomcollection",
	"geometrycollection",
}

func mySQLType(name string, precision, scale int) sqlType {
	t := textType
	switch name {
	case "varchar", "null":
	case "char": // which is padded only under the mode PAD_CHAR_TO_FULL_LENGTH
		t = paddedType()
	case "tinytext", "text", "mediumtext", "longtext", "json", "enum", "uuid", "inet4", "inet6":
		t.ordered = false // it sorts by something else than it compares by
	case "tinyint", "smallint", "mediumint", "int", "bigint", "year":
		t = integerType
	case "float", "double":
		t = floatType
	case "decimal":
		t = decimalType(precision, scale)
		t.ordered = false // a parameter would be compared as a float
	case "binary", "varbinary":
		t = bytesType
	case "tinyblob", "blob", "mediumblob", "longblob":
		t = bytesType
		t.ordered = false
	case "bit":
		t = sqlType{kind: schema.KindInteger, decode: mySQLBits, family: name}
		if precision == 1 {
			t.kind = schema.KindBoolean
			t.decode = func(cell any) (any, string) { return cell.([]byte)[0] == 1, "" }
		}
	case "date", "datetime", "timestamp":
		kind := map[string]schema.Kind{
			"date": schema.KindDate, "datetime": schema.KindLocalDateTime, "timestamp": schema.KindDateTime,
		}[name]
		t = sqlType{
			kind:     kind,
			direct:   true,
			family:   name,
			ordered:  true,
			verbatim: true,
			since:    "%s IS NULL OR %[1]s < '1970-01-02'",
		}
		t.decode = func(cell any) (any, string) { return mySQLInstant(textOf(cell), kind) }
	case "time":
		t = sqlType{kind: schema.KindLocalTime, decode: mySQLTime, verbatim: true}
	case "set":
		t = sqlType{kind: schema.KindList, elem: &textType, decode: mySQLSet, verbatim: true}
	case "vector":
		t = sqlType{kind: schema.KindList, elem: &floatType, decode: mySQLVector}
	default:
		t = unknownType(name)
		if slices.Contains(geometries, name) {
			t.selectAs = "ST_AsText(%s)"
		}
	}
	return t
}

func mySQLBits(cell any) (any, string) {
	var n uint64
	for _, b := range cell.([]byte) {
		n = n<<8 | uint64(b)
	}
	if n > math.MaxInt64 {
		return decodeInteger(strconv.AppendUint(nil, n, 10))
	}
	return int64(n), ""
}

func mySQLInstant(text string, kind schema.Kind) (any, string) {
	v, note := parsed(text, kind)
	switch {
	case note == "":
		return v, ""
	case strings.Trim(text, "0-:. ") == "":
		return nil, "zero dates, which are null"
	}
	return text, "dates that are in no calendar, such as a month of 00, which are text"
}

func mySQLTime(cell any) (any, string) {
	text := textOf(cell)
	if clock, ok := value.Parse(text, schema.KindLocalTime); ok {
		return clock, ""
	}
	sign := strings.TrimRight(text, "0123456789:.")
	span, _ := parsed(sign+"PT"+strings.Replace(strings.Replace(text[len(sign):], ":", "H", 1), ":", "M", 1)+"S",
		schema.KindDuration)
	return span, "times outside a day, which are durations"
}

func mySQLSet(cell any) (any, string) {
	return value.Strings(strings.FieldsFunc(textOf(cell), func(r rune) bool { return r == ',' })), ""
}

func mySQLVector(cell any) (any, string) {
	items := []any{}
	for b := cell.([]byte); len(b) >= 4; b = b[4:] {
		item, _ := decodeFloat(math.Float32frombits(binary.LittleEndian.Uint32(b)))
		items = append(items, item)
	}
	return items, ""
}
