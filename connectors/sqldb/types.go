package sqldb

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// sqlType is what to make of a column's cells.
type sqlType struct {
	kind schema.Kind
	elem *sqlType
	// decode takes a cell that is not null. A note tells of a value that Neo4j cannot have as it is.
	decode func(cell any) (v any, note string)
	// direct is set where the usual cell needs no decode: it is a number, text, or a date in the ISO style.
	direct bool
	// family is the same for the types that spell equal values alike. It is empty where even one
	// type does not, as with 'a' and 'A'.
	family string
	// ordered is set where a value can bound a piece.
	ordered bool
	// verbatim is set where a cast to string gives the database's own text.
	verbatim bool
	decimal  bool
	// padded is set on char(n), whose spaces at the end mean nothing to the database.
	padded bool
	// short is set on text whose type keeps it far from the most that an index holds.
	short bool
	// unknown is the name of a type that is read as text for lack of a better.
	unknown string
	// selectAs wraps a column's name in a query.
	selectAs string
	// since is the condition for the cells that arrive as null. It is empty where the database cannot be left to
	// compare with a watermark.
	since string
}

const isNull = "%s IS NULL"

func (t *sqlType) spelledLike(other sqlType) bool { return t.family != "" && t.family == other.family }
func (t *sqlType) isDecimal() bool                { return t.decimal || t.elem != nil && t.elem.decimal }

func (t *sqlType) neo4j() schema.Type {
	if t.elem != nil {
		return schema.Type{Kind: schema.KindList, Elem: new(t.elem.neo4j())}
	}
	return schema.Type{Kind: t.kind}
}

// misfit is the note of a value that its column's type does not allow for.
const misfit = "values that are not of its type, which stay as they are stored"

var (
	textType    = sqlType{kind: schema.KindString, decode: decodeText, direct: true, family: "text", ordered: true}
	integerType = sqlType{
		kind: schema.KindInteger, decode: decodeInteger, direct: true, family: "integer", ordered: true, since: isNull,
	}
	floatType   = sqlType{kind: schema.KindFloat, decode: decodeFloat}
	bytesType   = sqlType{kind: schema.KindBytes, decode: decodeBytes, family: "bytes", ordered: true}
	booleanType = sqlType{kind: schema.KindBoolean, decode: decodeBoolean, family: "boolean"}
)

// paddedType is char(n). A cast to text drops its padding in the database too.
func paddedType() sqlType {
	t := textType
	t.padded = true
	t.decode = func(cell any) (any, string) { return decodeText(strings.TrimRight(textOf(cell), " ")) }
	return t
}

func unknownType(name string) sqlType {
	return sqlType{kind: schema.KindString, decode: decodeText, unknown: name}
}

// decimalType is an integer where that holds every value, and otherwise text. A precision of 0 is any.
func decimalType(precision, scale int) sqlType {
	const integerDigits = 18
	if precision > 0 && scale <= 0 && precision-scale <= integerDigits {
		return integerType
	}
	t := sqlType{kind: schema.KindString, decode: decodeText, direct: true, decimal: true, ordered: true}
	if precision > 0 {
		t.family = "decimal" + strconv.Itoa(scale)
	}
	return t
}

func textOf(cell any) string {
	switch cell := cell.(type) {
	case []byte:
		return string(cell)
	case float32:
		return strconv.FormatFloat(float64(cell), 'g', -1, 32)
	}
	return value.Text(cell)
}

func decodeText(cell any) (any, string) {
	text := textOf(cell)
	if !utf8.ValidString(text) {
		return []byte(text), "text that is not valid UTF-8, which is kept as bytes"
	}
	return text, ""
}

func decodeBytes(cell any) (any, string) { return append([]byte{}, cell.([]byte)...), "" }

func decodeInteger(cell any) (any, string) {
	b, spelled := cell.([]byte)
	if !spelled {
		return cell, ""
	}
	if n, err := strconv.ParseInt(string(b), 10, 64); err == nil {
		return n, ""
	}
	return string(b), "numbers that no Neo4j integer holds, which are text"
}

func decodeFloat(cell any) (any, string) {
	if _, ok := cell.(float64); ok {
		return cell, ""
	}
	// By way of its text, a narrow float is 0.1, and not 0.10000000149.
	return parsed(textOf(cell), schema.KindFloat)
}

func decodeBoolean(cell any) (any, string) {
	switch n, isNumber := cell.(int64); {
	case !isNumber:
		return parsed(textOf(cell), schema.KindBoolean)
	case n == 0 || n == 1:
		return n == 1, ""
	}
	return cell, "numbers other than 0 and 1, which stay integers beside its booleans: " +
		"cast it to integer to have one type"
}

// parsed gives the text itself if it is no value of the kind.
func parsed(text string, kind schema.Kind) (any, string) {
	if v, ok := value.Parse(text, kind); ok && value.Check(v) == nil {
		return v, ""
	}
	v, _ := decodeText(text)
	return v, misfit
}
