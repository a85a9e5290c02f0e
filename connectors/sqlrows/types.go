package sqlrows

import (
	"database/sql"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// sqlType is what a driver says of a column.
type sqlType struct {
	// name is in capitals, without a size or a sign.
	name string
	// kind is null where only the values can tell.
	kind schema.Kind
	// decimals is set for a decimal that is not read as an integer.
	decimals *decimals
}

const textNames = `[A-Z ]*(CHAR(ACTER)?2?( VARYING)?|TEXT|CLOB)`

// typeNames has the names that the usual databases agree on. For any other, the driver's Go type decides.
var typeNames = map[schema.Kind]*regexp.Regexp{
	schema.KindBoolean:       named(`BOOL(EAN)?`),
	schema.KindInteger:       named(`U?(TINY|SMALL|MEDIUM|BIG)?INT(EGER|\d+)?|YEAR`),
	schema.KindFloat:         named(`FLOAT\d*|DOUBLE( PRECISION)?|REAL|BINARY_(FLOAT|DOUBLE)`),
	schema.KindString:        named(textNames + `|STRING|ENUM|SET|XML|UUID|UNIQUEIDENTIFIER`),
	schema.KindBytes:         named(`[A-Z]*(BLOB|BINARY)|BYTEA|BYTES|IMAGE|RAW`),
	schema.KindDate:          named(`DATE`),
	schema.KindLocalTime:     named(`TIME( WITHOUT TIME ZONE)?`),
	schema.KindTime:          named(`TIMETZ|TIME WITH TIME ZONE`),
	schema.KindLocalDateTime: named(`(SMALL)?DATETIME2?|TIMESTAMP(_NTZ|_S|_MS|_NS| WITHOUT TIME ZONE)?`),
	schema.KindDateTime:      named(`DATETIMEOFFSET|TIMESTAMP(_?L?TZ| WITH( LOCAL)? TIME ZONE)`),
}

var (
	decimalNames = named(`DECIMAL|(BIG)?NUMERIC|NUMBER|FIXED|(SMALL)?MONEY|U?HUGEINT`)
	sizeOrSign   = regexp.MustCompile(`\([\d\s,]*\)|\bUNSIGNED\b`)
)

func named(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

// integerDigits is the most that always fit in 64 bits.
const integerDigits = 18

func typeOf(c *sql.ColumnType) sqlType {
	name := sizeOrSign.ReplaceAllString(strings.ToUpper(c.DatabaseTypeName()), "")
	t := sqlType{name: strings.Join(strings.Fields(name), " ")}
	if decimalNames.MatchString(t.name) { // a float would round it
		t.kind = schema.KindString
		if digits, scale, ok := c.DecimalSize(); ok && scale == 0 && digits > 0 && digits <= integerDigits {
			t.kind = schema.KindInteger
		} else {
			t.decimals = decimalsOf(c)
		}
		return t
	}
	for kind, names := range typeNames {
		if names.MatchString(t.name) {
			t.kind = kind
			return t
		}
	}
	// SQLite has no name for an expression, and would give the Go type of its first value.
	if scanned := c.ScanType(); scanned != nil && t.name != "" {
		t.kind = kindOf(scanned)
	}
	if t.kind == schema.KindBytes && strings.HasPrefix(t.name, "JSON") {
		t.kind = schema.KindString
	}
	return t
}

func kindOf(t reflect.Type) schema.Kind {
	if t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Name == "Valid" { // such as sql.NullInt64
		t = t.Field(0).Type
	}
	if t.Kind() == reflect.Interface {
		return schema.KindNull
	}
	if kind := value.TypeOf(t).Kind; kind < schema.KindList {
		return kind
	}
	return schema.KindNull
}

// decode gives a cell in the column's kind if that changes nothing, and otherwise as it is.
func (t sqlType) decode(cell any) (any, error) {
	switch cell := cell.(type) {
	case nil:
		return nil, nil
	case []byte:
		return t.fromBytes(cell), nil
	case string:
		return t.fromText(cell), nil
	case time.Time:
		return t.fromTime(cell)
	case uint64:
		return t.fromText(strconv.FormatUint(cell, 10)), nil
	case float32: // by way of its text, it is 0.1, and not 0.10000000149
		return strconv.ParseFloat(strconv.FormatFloat(float64(cell), 'g', -1, 32), 64)
	case float64:
		if narrow := float32(cell); t.name == "FLOAT4" && float64(narrow) == cell {
			return t.decode(narrow)
		}
	case fmt.Stringer:
		if t.kind == schema.KindString || t.kind == schema.KindInteger { // a driver's own decimal or UUID
			return t.fromText(cell.String()), nil
		}
	}
	v, err := value.FromGo(cell)
	if err != nil {
		return nil, fmt.Errorf("%w: cast the column to text in the query", err)
	}
	switch kind := value.KindOf(v); {
	case kind == t.kind || !value.Numeric(kind):
	case t.kind == schema.KindBoolean && (v == int64(0) || v == int64(1)):
		return v == int64(1), nil
	case t.kind == schema.KindString || value.Numeric(t.kind):
		if cast, err := value.Cast(v, schema.Type{Kind: t.kind}); err == nil {
			return cast, nil
		}
	}
	return v, nil
}

func (t sqlType) fromBytes(cell []byte) any {
	switch {
	case len(cell) == len(uuid.UUID{}) && t.name == "UNIQUEIDENTIFIER": // SQL Server turns its first three groups round
		slices.Reverse(cell[:4])
		slices.Reverse(cell[4:6])
		slices.Reverse(cell[6:8])
		fallthrough
	case len(cell) == len(uuid.UUID{}) && t.name == "UUID":
		return uuid.UUID(cell).String()
	case t.kind == schema.KindBytes || t.kind == schema.KindNull:
		return cell
	}
	return t.fromText(string(cell))
}

func (t sqlType) fromText(text string) any {
	if !utf8.ValidString(text) {
		return []byte(text)
	}
	if t.kind == schema.KindBytes { // Parse would take it for Base64
		return text
	}
	if v, ok := value.Parse(text, t.kind); ok && value.Check(v) == nil {
		return v
	}
	return text
}

// fromTime undoes the zone and the day that a driver adds for want of other Go types.
func (t sqlType) fromTime(at time.Time) (any, error) {
	_, offset := at.Zone()
	clock := schema.LocalTimeOf(at)
	// A zone with no name is an offset that the cell itself has, as one in SQLite may.
	ownOffset := at.Location().String() == "" && offset != 0
	switch {
	case t.kind == schema.KindLocalTime:
		return clock, nil
	case t.kind == schema.KindTime:
		return schema.Time{Clock: clock, Offset: offset}, nil
	case ownOffset:
	case t.kind == schema.KindDate && clock == 0:
		return schema.DateOf(at), nil
	case t.kind == schema.KindDate || t.kind == schema.KindLocalDateTime: // Oracle's DATE has a time of day
		return schema.LocalDateTimeOf(at), nil
	case at.Location() == time.Local || at.Location() == time.UTC: // the result must not depend on this machine
		return at.In(value.Offset(0)), nil
	}
	return value.FromGo(at)
}
