package offline

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/connectors/internal/heading"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// delimiter parts the items of a list. The importer has no escape for it, so it is one that text hardly ever has.
const delimiter = '\x1f'

var (
	errEmpty = errors.New("the importer's format has no empty list, no list of one empty string, and no empty bytes: " +
		"cast the column to string, or leave it out with " + string(diag.ExcludeProperties))
	errOffset    = errors.New("the importer's format has no offset from UTC with seconds")
	errDelimiter = errors.New("the importer's format cannot have the character U+001F in a list, a label or a type")
)

// exactKind is that of a field in the binary form of package value.
const exactKind = "exact"

// appendField is appendValue for the importer. For other formats, it spells only the usual keys as text.
func appendField(b []byte, exact bool, v any) (_ []byte, kind string, _ error) {
	if own := value.KindOf(v); exact && own != schema.KindNull && own != schema.KindString && !value.Numeric(own) {
		return value.Append(b, v), exactKind, nil
	}
	return appendValue(b, v)
}

// fieldValue is the reverse of appendField, where that was exact.
func fieldValue(kind string, text []byte) any {
	switch kind {
	case exactKind:
		reader := value.Reader(text)
		return reader.Next()
	case "long":
		n, _ := strconv.ParseInt(string(text), 10, 64) // appendValue spelled it
		return n
	case "double":
		f, _ := strconv.ParseFloat(string(text), 64)
		return f
	}
	return string(text)
}

// appendValue adds a value's text, and gives its type as a header names it.
func appendValue(b []byte, v any) (_ []byte, kind string, _ error) {
	switch v := v.(type) {
	case nil:
		return b, "", nil
	case string:
		return append(b, v...), "string", nil
	case int64:
		return strconv.AppendInt(b, v, 10), "long", nil
	case bool:
		return strconv.AppendBool(b, v), "boolean", nil
	case float64:
		return appendFloat(b, v), "double", nil
	case schema.Date:
		if t := v.Time(); isUsual(t) {
			return t.AppendFormat(b, time.RFC3339)[:len(b)+len(time.DateOnly)], "date", nil
		}
	case schema.LocalDateTime:
		if t := v.Time(); isUsual(t) {
			b = t.AppendFormat(b, time.RFC3339Nano)
			return b[:len(b)-len("Z")], "localdatetime", nil
		}
	case time.Time:
		if v.Location() == value.Offset(0) && isUsual(v) {
			return v.AppendFormat(b, time.RFC3339Nano), "datetime", nil
		} else if _, offset := v.Zone(); offset%60 != 0 {
			return b, "", errOffset
		}
	case schema.Time:
		if v.Offset%60 != 0 {
			return b, "", errOffset
		}
	case schema.Point:
		b = appendFloat(append(appendFloat(fmt.Appendf(b, "{srid:%d,x:", v.SRID), v.X), ",y:"...), v.Y)
		if v.HasZ() {
			b = appendFloat(append(b, ",z:"...), v.Z)
		}
		return append(b, '}'), "point", nil
	case []byte:
		for _, item := range v {
			b = append(strconv.AppendInt(b, int64(int8(item)), 10), delimiter)
		}
		return closeList(b, len(v), "byte")
	case []any:
		return appendList(b, v)
	}
	return append(b, value.Text(v)...), heading.TypeName(value.KindOf(v)), nil
}

// isUsual tells a year of four digits, for which Go has a quick format.
func isUsual(t time.Time) bool { return t.Unix() >= -62135596800 && t.Unix() < 253402300800 }

func appendFloat(b []byte, f float64) []byte {
	if f*0 != 0 { // Java has its own words for these
		return append(b, value.Text(f)...)
	}
	return strconv.AppendFloat(b, f, 'g', -1, 64)
}

func appendList(b []byte, list []any) (_ []byte, kind string, err error) {
	for _, item := range list {
		if text, _ := item.(string); strings.ContainsRune(text, delimiter) {
			return b, "", errDelimiter
		}
		if b, kind, err = appendValue(b, item); err != nil {
			return b, "", err
		}
		b = append(b, delimiter)
	}
	if len(list) == 1 && list[0] == "" {
		return b, "", errEmpty
	}
	return closeList(b, len(list), kind)
}

func closeList(b []byte, items int, kind string) ([]byte, string, error) {
	if items == 0 {
		return b, "", errEmpty
	}
	return b[:len(b)-1], kind + "[]", nil
}
