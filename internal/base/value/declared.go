package value

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/schema"
)

// This file heeds what a declared type says besides its kind: its form, and its width.

// ParseAs reads text as a declared type that is no list. Every form takes ISO 8601 too, so a cast can be repeated.
func ParseAs(text string, t schema.Type) (any, bool) {
	if Counted(t) {
		if v, ok := parseCounted(strings.TrimSpace(text), t); ok {
			return v, true
		}
		t.Form = ""
	}
	if Dated(t.Kind) || t.Kind == schema.KindLocalTime || t.Kind == schema.KindTime {
		return ParseTemporal(text, t.Kind, t.Form)
	}
	v, ok := Parse(text, t.Kind)
	if ok && t.Narrow {
		return narrow(v.(float64))
	}
	return v, ok
}

// castAs is ParseAs for any value.
func castAs(v any, t schema.Type) (any, bool) {
	switch v := v.(type) {
	case string:
		return ParseAs(v, t)
	case int64, float64:
		if t.Narrow || Counted(t) || t.Form == "ymd" {
			return ParseAs(Text(v), t)
		}
	}
	return castScalar(v, t.Kind)
}

// narrow rounds to 32 bits, and refuses what is too large for them.
func narrow(f float64) (any, bool) {
	rounded := float64(float32(f))
	return rounded, math.IsInf(rounded, 0) == math.IsInf(f, 0)
}

// Advice names another declaration for a text that is not of its type, after a colon. It is empty if none would help.
func Advice(text string, t schema.Type) string {
	if hint := OtherSeparator(text, t); hint != "" {
		return ": " + hint
	}
	t = *cmp.Or(t.Elem, &t)
	_, number := Parse(strings.Replace(text, ",", ".", 1), schema.KindFloat)
	_, compact := ParseTemporal(text, schema.KindDate, "ymd")
	switch {
	case !Dated(t.Kind):
	case number && compact:
		return fmt.Sprintf(": if it is a year, a month and a day, declare %s(ymd)", t.Kind)
	case number && Counted(t):
		return ": it gives no day of the years 1 to 9999, so check the unit, which is s, ms, us, ns, excel or excel1904"
	case number:
		return fmt.Sprintf(": name the unit, as %s(s) or %[1]s(ms) for the time since 1970, "+
			"or %[1]s(excel) for a spreadsheet's serial date", t.Kind)
	}
	return ""
}

// orderAdvice is Advice for a date that would be read if its order were named.
func orderAdvice(text string, t schema.Type) string {
	fits := func(order string) bool {
		_, ok := ParseTemporal(text, t.Kind, order)
		return ok
	}
	if t.Form != "" || !Dated(t.Kind) || !slices.ContainsFunc(DateOrders[:], fits) {
		return ""
	}
	return fmt.Sprintf(": name the order of day, month and year, as %s(dmy), %[1]s(mdy) or %[1]s(ymd)", t.Kind)
}
