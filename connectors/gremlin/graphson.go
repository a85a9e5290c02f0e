package gremlin

import (
	"encoding/json"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// plain makes values of decoded GraphSON, typed or not, in place. What Neo4j has no type for becomes a value.Invalid.
func plain(v any) any {
	switch v := v.(type) {
	case json.Number:
		n := value.JSONNumber(string(v))
		if _, huge := n.(value.Invalid); huge {
			return value.Invalid{Text: string(v), Reason: "numbers that Neo4j cannot hold"}
		}
		return n
	case []any:
		for i, item := range v {
			v[i] = plain(item)
		}
	case map[string]any:
		// The properties of an untyped edge may have these names too, but hardly such a type.
		if name, _ := v["@type"].(string); len(v) == 2 && v["@value"] != nil {
			if _, nested := v["@value"].(map[string]any); strings.HasPrefix(name, "g:") ||
				strings.HasPrefix(name, "gx:") || nested && strings.Contains(name, ":") {
				return typed(name, v["@value"])
			}
		}
		for key, item := range v {
			v[key] = plain(item)
		}
	}
	return v
}

// spelled has the types that come as text.
var spelled = map[string]schema.Kind{
	"g:UUID": schema.KindString, "gx:Char": schema.KindString, "gx:ByteBuffer": schema.KindBytes,
	"gx:LocalDate": schema.KindDate, "gx:LocalTime": schema.KindLocalTime, "gx:OffsetTime": schema.KindTime,
	"gx:LocalDateTime": schema.KindLocalDateTime,
	"gx:Instant":       schema.KindDateTime, "gx:OffsetDateTime": schema.KindDateTime,
	"gx:ZonedDateTime": schema.KindDateTime,
	"gx:Duration":      schema.KindDuration, "gx:Period": schema.KindDuration,
	"g:Float": schema.KindFloat, "g:Double": schema.KindFloat,
}

func typed(name string, raw any) any {
	text, isText := raw.(string)
	if number, ok := raw.(json.Number); ok {
		text = string(number)
		isText = true
	}
	if kind, known := spelled[name]; known && isText {
		if v, ok := value.Parse(text, kind); ok && value.Check(v) == nil {
			return v
		}
	}
	v := plain(raw)
	switch name {
	case "g:Int32", "g:Int64", "gx:Byte", "gx:Int16", "gx:BigInteger", "g:List", "g:Set", "g:Vertex", "g:Edge",
		"g:VertexProperty":
		return v
	case "g:Property":
		if fields, ok := v.(map[string]any); ok {
			return fields["value"]
		}
	case "g:Map":
		if pairs, ok := v.([]any); ok && len(pairs)%2 == 0 {
			entries := map[string]any{}
			for i := 0; i < len(pairs); i += 2 {
				entries[value.Text(pairs[i])] = pairs[i+1]
			}
			if len(entries) == len(pairs)/2 {
				return entries
			}
		}
	case "g:Date", "g:Timestamp":
		if milliseconds, ok := v.(int64); ok {
			if at := time.UnixMilli(milliseconds).In(value.Offset(0)); value.Check(at) == nil {
				return at
			}
		}
	case "gx:BigDecimal":
		return decimal(text)
	}
	return value.Invalid{
		Text: value.Text(v), Reason: "values of the type " + value.Printable(name) + " that Neo4j cannot hold",
	}
}

// decimal gives a float if that spells the same number. In a Groovy script, a plain 3.5 is a decimal.
func decimal(text string) any {
	const longest = 400 // with that, the check of the range bounds the exponent
	if f, err := strconv.ParseFloat(text, 64); err == nil && len(text) < longest &&
		(f != 0 || !strings.ContainsAny(text, "eE")) {
		exact, _ := new(big.Rat).SetString(text)
		near, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64))
		if exact != nil && near != nil && exact.Cmp(near) == 0 {
			return f
		}
	}
	return value.Invalid{Text: text, Reason: "decimals with more digits than a float holds"}
}
