package sqldb

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// SQLite holds any value in any column. One that fits the declared type takes it, and any other stays as it is stored.

var decimalDeclaration = regexp.MustCompile(`^(?:NUMERIC|DECIMAL|NUMBER|MONEY)\s*(?:\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\))?`)

func sqLiteType(declared string) sqlType {
	declared = strings.ToUpper(declared)
	has := func(parts ...string) (found bool) {
		for _, part := range parts {
			found = found || strings.Contains(declared, part)
		}
		return found
	}
	var t sqlType
	var convert func(cell any) any
	switch m := decimalDeclaration.FindStringSubmatch(declared); {
	case has("BOOL"):
		t = booleanType
		convert = func(cell any) any {
			v, _ := decodeBoolean(cell)
			return v
		}
	case has("DATETIME", "TIMESTAMP"):
		t = sqlType{kind: schema.KindLocalDateTime, verbatim: true}
		convert = fromText(schema.KindLocalDateTime, schema.KindDateTime)
	case has("DATE"):
		t = sqlType{kind: schema.KindDate, verbatim: true}
		convert = sqLiteDate
	case has("TIME"):
		t = sqlType{kind: schema.KindLocalTime, verbatim: true}
		convert = fromText(schema.KindLocalTime, schema.KindTime)
	case m != nil:
		t = decimalType(number(m[1]), number(m[2]))
		if t.decimal {
			convert = func(cell any) any { return sqLiteDecimal(cell, number(m[2])) }
		}
	case has("INT") && !has("POINT", "INTERVAL"):
		t = integerType
	case has("CHAR", "CLOB", "TEXT"):
		t = textType
	case has("BLOB"):
		t = bytesType
	case has("REAL", "FLOAT", "DOUBLE"):
		t = floatType
	case has("JSON"): // SQLite has made a number of the document 1
		t = sqlType{kind: schema.KindString}
		convert = func(cell any) any { return textOf(cell) }
	}
	t.direct = false
	if t.since != "" {
		t.since += " OR typeof(%[1]s) <> 'integer'"
	}
	t.decode = func(cell any) (v any, note string) {
		switch v = cell; cell.(type) {
		case []byte:
			v, _ = decodeBytes(cell)
		case string:
			v, note = decodeText(cell)
		}
		if convert != nil && value.KindOf(v) != schema.KindBytes {
			if converted := convert(v); converted != v || t.kind == schema.KindString && !t.decimal {
				return converted, ""
			} else if t.decimal {
				return v, misfit
			}
		}
		if t.kind != schema.KindNull && value.KindOf(v) != t.kind {
			note = cmp.Or(note, misfit)
		}
		return v, note
	}
	return t
}

// fromText gives the first of the kinds that a text can be.
func fromText(kinds ...schema.Kind) func(cell any) any {
	return func(cell any) any {
		text, _ := cell.(string)
		for _, kind := range kinds {
			if v, note := parsed(text, kind); note == "" {
				return v
			}
		}
		return cell
	}
}

// sqLiteDate keeps the time of day where there is one.
func sqLiteDate(cell any) any {
	v := fromText(schema.KindLocalDateTime, schema.KindDateTime)(cell)
	if local, ok := v.(schema.LocalDateTime); ok && schema.LocalTimeOf(local.Time()) == 0 {
		return schema.DateOf(local.Time())
	}
	return v
}

// sqLiteDecimal spells a number, which SQLite holds as an integer or a float, with at least the
// declared digits after the point.
func sqLiteDecimal(cell any, scale int) any {
	var text string
	switch n := cell.(type) {
	case int64:
		text = strconv.FormatInt(n, 10)
	case float64:
		text = strconv.FormatFloat(n, 'f', -1, 64)
		if strings.HasSuffix(text, "Inf") {
			return cell
		}
	default:
		return cell
	}
	whole, fraction, _ := strings.Cut(text, ".")
	return strings.TrimSuffix(whole+"."+fraction+strings.Repeat("0", max(min(scale, 100)-len(fraction), 0)), ".")
}
