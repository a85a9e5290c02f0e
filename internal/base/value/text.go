package value

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/cypherframe/cypherframe/schema"
)

// Text spells v so that Parse restores it: ISO 8601 for times, Base64 for bytes, and JSON for lists and maps.
func Text(v any) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case string:
		return v
	case Invalid:
		return v.Text
	case bool:
		return strconv.FormatBool(v)
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return floatText(v)
	case []byte:
		return base64.StdEncoding.EncodeToString(v)
	case time.Time:
		name, offset := v.Zone()
		text := schema.DateOf(v).String() + "T" + schema.Time{Clock: schema.LocalTimeOf(v), Offset: offset}.String()
		if name != offsetName {
			text += "[" + v.Location().String() + "]"
		}
		return text
	case []any, map[string]any:
		return jsonText(plainJSON(v))
	}
	return fmt.Sprint(v)
}

// floatText keeps the decimal point of a whole number, so that it reads back as a float.
func floatText(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case size != 0 && (size < 1e-6 || size >= 1e15):
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// plainJSON replaces what JSON lacks with its text. Null entries go, as Neo4j and Arrow do not tell
// them from missing ones.
func plainJSON(v any) any {
	switch v := v.(type) {
	case nil, bool, int64, string:
		return v
	case float64:
		if Finite(v) {
			return json.Number(floatText(v))
		}
	case []any:
		return MapList(v, plainJSON)
	case map[string]any:
		return mapEntries(v, plainJSON)
	}
	return Text(v)
}

// MapList gives what f makes of each item.
func MapList[From, To any](list []From, f func(From) To) []To {
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}

func mapEntries(entries map[string]any, f func(any) any) map[string]any {
	out := make(map[string]any, len(entries))
	for key, item := range entries {
		if item != nil {
			out[key] = f(item)
		}
	}
	return out
}

func jsonText(v any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // v holds only JSON's own types
	return strings.TrimSuffix(out.String(), "\n")
}

// Brief spells v for a message: short, with strings quoted, and safe on a terminal.
func Brief(v any) string {
	text := Shortened(v, 60)
	if KindOf(v) == schema.KindString {
		return strconv.Quote(text)
	}
	return Printable(text)
}

// Shortened is Text, with an ellipsis in the place of all but its first bytes.
func Shortened(v any, most int) string {
	text := Text(Clip(v, most))
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

// Clip gives a value whose text starts with the same bytes, up to the most, and is longer than that only if v's is.
// A huge value is then never spelled whole.
func Clip(v any, most int) any {
	most += utf8.UTFMax
	return clip(v, &most)
}

func clip(v any, room *int) any {
	most := max(*room, 0)
	*room--
	switch v := v.(type) {
	case string:
		*room -= len(v)
		return v[:min(len(v), most)]
	case []byte:
		*room -= len(v)
		return v[:min(len(v), most)]
	case []any:
		kept := []any{}
		for i := 0; i < len(v) && *room >= 0; i++ {
			kept = append(kept, clip(v[i], room))
		}
		return kept
	case map[string]any:
		return mapEntries(v, func(item any) any { return Clip(item, most) })
	}
	return v
}

// LeastText gives a length that the text of v has at least, without spelling it.
func LeastText(v any) (size int) {
	switch v := v.(type) {
	case string:
		return len(v)
	case []byte:
		return len(v)
	case []any:
		for _, item := range v {
			size += 1 + LeastText(item)
		}
	case map[string]any:
		for _, item := range v {
			size += LeastText(item)
		}
	}
	return size
}

// Printable escapes what a terminal would act on instead of showing.
func Printable(text string) string {
	hidden := func(r rune) bool {
		return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}
	if utf8.ValidString(text) && !strings.ContainsFunc(text, hidden) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if hidden(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Count spells n with thousands separators, and the noun, if any, in the right number.
func Count[N int | int64](n N, noun string) string {
	text := strconv.FormatInt(int64(n), 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	switch {
	case noun == "":
		return text
	case n == 1:
		return text + " " + noun
	}
	return text + " " + noun + "s"
}

// List quotes names for a message, the first 40 of them.
func List(names []string) string {
	const most = 40
	quoted := MapList(names[:min(len(names), most)], strconv.Quote)
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
