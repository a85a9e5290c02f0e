package sqldb

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// postgresType is a row of pg_type. Every value comes as text, in the styles that the transaction has set.
type postgresType struct {
	name, class string
	// base is what a domain or an array is of.
	base     uint32
	modifier int
}

func (p *postgres) loadTypes(ctx context.Context, c conn) error {
	rows, err := queryText(ctx, c,
		`SELECT oid, typname, CASE WHEN typtype = 'b' AND typcategory = 'A' AND typdelim = ','
			AND typinput = 'array_in'::regproc THEN 'a' ELSE typtype::text END,
		greatest(typbasetype, typelem), typtypmod FROM pg_type`)
	types := map[uint32]postgresType{}
	for _, row := range rows {
		types[uint32(number(row[0]))] = postgresType{row[1], row[2], uint32(number(row[3])), number(row[4])}
	}
	p.types = types
	return err
}

func (p *postgres) typeOf(oid uint32, modifier int) sqlType {
	switch t := p.types[oid]; t.class {
	case "d":
		return p.typeOf(t.base, t.modifier)
	case "a":
		return postgresArray(p.typeOf(t.base, modifier))
	case "e":
		return textType
	case "b":
		scalar := postgresScalar(t.name, modifier)
		scalar.verbatim = !scalar.padded
		return scalar
	default:
		return unknownType(t.name)
	}
}

func postgresScalar(name string, modifier int) sqlType {
	t := textType
	switch name {
	case "text", "name", "char":
	case "varchar":
		t.short = modifier > 0 && modifier <= shortText
	case "bpchar":
		t = paddedType()
		t.family = ""
		t.short = modifier > 0 && modifier <= shortText
	case "citext", "json", "jsonb", "xml", "inet", "cidr", "bit", "varbit":
		t.family = ""
	case "uuid", "macaddr", "macaddr8":
		t.family = name
		t.short = true
	case "int2", "int4", "int8", "oid":
		t = integerType
	case "float4", "float8":
		t = floatType
	case "bool":
		t = booleanType
	case "numeric":
		// The precision is in the upper half, and the scale is a signed number of 11 bits.
		t = decimalType(0, 0)
		if modifier >= 4 {
			t = decimalType((modifier-4)>>16, ((modifier-4)&0x7ff^0x400)-0x400)
		}
	case "money":
		t = decimalType(0, 0)
		t.selectAs = "%s::numeric"
	case "bytea":
		t = bytesType
		t.decode = func(cell any) (any, string) {
			b, _ := hex.AppendDecode([]byte{}, cell.([]byte)[len(`\x`):]) // the server has spelled it
			return b, ""
		}
	case "date", "timestamp", "timestamptz":
		kind := map[string]schema.Kind{
			"date": schema.KindDate, "timestamp": schema.KindLocalDateTime, "timestamptz": schema.KindDateTime,
		}[name]
		t = sqlType{
			kind:    kind,
			direct:  true,
			family:  name,
			ordered: true,
			since:   isNull,
			decode:  func(cell any) (any, string) { return postgresInstant(textOf(cell), kind) },
		}
	case "time":
		t = postgresClock(schema.KindLocalTime)
	case "timetz":
		t = postgresClock(schema.KindTime)
	case "interval":
		t = sqlType{kind: schema.KindDuration, decode: postgresInterval}
	case "point":
		t = sqlType{kind: schema.KindPoint, decode: postgresPoint}
	default:
		t = unknownType(name)
	}
	return t
}

var infinities = map[string]string{"infinity": "9999-12-31 23:59:59.999999", "-infinity": "0001-01-01 00:00:00"}

func postgresInstant(text string, kind schema.Kind) (any, string) {
	if bound, infinite := infinities[text]; infinite {
		if kind == schema.KindDate {
			bound, _, _ = strings.Cut(bound, " ")
		}
		v, _ := parsed(bound, kind)
		return v, "infinities, which become the last moment of the year 9999 or the first of the year 1"
	}
	// ISO 8601 has a year 0, and a sign before a long year.
	if plain, before := strings.CutSuffix(text, " BC"); before {
		year, rest, _ := strings.Cut(plain, "-")
		text = fmt.Sprintf("%+05d-%s", 1-number(year), rest)
	} else if strings.IndexByte(text, '-') > 4 {
		text = "+" + text
	}
	return parsed(text, kind)
}

func postgresClock(kind schema.Kind) sqlType {
	return sqlType{kind: kind, decode: func(cell any) (any, string) {
		text := textOf(cell)
		if zone, midnight := strings.CutPrefix(text, "24:00:00"); midnight {
			v, _ := parsed("23:59:59.999999"+zone, kind)
			return v, "the time 24:00, which becomes 23:59:59.999999"
		}
		return parsed(text, kind)
	}}
}

func postgresInterval(cell any) (any, string) {
	v, note := parsed(textOf(cell), schema.KindDuration)
	if note != "" {
		note = "infinite intervals, which are text"
	}
	return v, note
}

func postgresPoint(cell any) (any, string) {
	x, y, _ := strings.Cut(strings.Trim(textOf(cell), "()"), ",")
	if point, ok := value.Parse("{x: "+x+", y: "+y+"}", schema.KindPoint); ok {
		return point, ""
	}
	return textOf(cell), "points that are not finite, which are text"
}

func postgresArray(elem sqlType) sqlType {
	const asText = "arrays that no Neo4j list holds (nested, with nulls or bytes, or not counted from 1), " +
		"which are text"
	t := sqlType{kind: schema.KindList, elem: &elem, verbatim: true}
	if elem.unknown != "" {
		t.unknown = elem.unknown + "[]"
	}
	if elem.selectAs != "" {
		t.selectAs = elem.selectAs + "[]"
	}
	t.decode = func(cell any) (_ any, note string) {
		text := cell.([]byte)
		parser := arrayParsers.Get().(*pgtype.Map)
		defer arrayParsers.Put(parser)
		var array pgtype.Array[pgtype.Text]
		err := parser.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, text, &array)
		if err != nil || len(array.Dims) > 1 || !bytes.HasPrefix(text, []byte("{")) ||
			slices.Contains(array.Elements, pgtype.Text{}) {
			return string(text), asText
		}
		list := make([]any, len(array.Elements))
		for i, item := range array.Elements {
			v, own := elem.decode([]byte(item.String))
			if kind := value.KindOf(v); kind != elem.kind || kind == schema.KindBytes || kind == schema.KindList {
				return string(text), asText
			}
			list[i] = v
			note = cmp.Or(note, own)
		}
		return list, note
	}
	return t
}

// A map of types is not safe for concurrent use.
var arrayParsers = sync.Pool{New: func() any { return pgtype.NewMap() }}
