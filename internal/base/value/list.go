package value

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/schema"
)

// Items takes a JSON array, or items between separators. An empty separator is a semicolon.
func Items(text, separator string) ([]any, bool) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "[") {
		v, err := ParseJSON(text)
		items, ok := v.([]any)
		// Beside a named separator, [a] may be an item. A list as Python prints it is none.
		enclosed := strings.IndexByte(text, ']') == len(text)-1
		if err == nil || separator == "" || enclosed && strings.Contains(text, separator) {
			return items, ok && err == nil
		}
	}
	if separator == " " {
		return Strings(strings.Fields(text)), true
	}
	return Strings(strings.Split(text, cmp.Or(separator, ";"))), true
}

// CheckItems refuses a text of more items than memory may hold. One byte of a packed file can stand for thousands.
func CheckItems(text, separator string) error {
	const boxed, inUse = 24, 128 // the bytes of an item
	most := int(min(limit.Value/boxed, limit.Room()/inUse))
	if len(text) < most {
		return nil
	}
	count := strings.Count(text, cmp.Or(separator, ";"))
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		count = max(count, strings.Count(text, ","))
	}
	if count < most {
		return nil
	}
	return fmt.Errorf("%s would be a list of more than %s: keep it as text", Brief(text), Count(most, "item"))
}

// ShowsList tells whether a text is a list in one of the two forms that need no named separator.
func ShowsList(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "[") || strings.Contains(text, ";")
}

// OtherSeparator gives the hint for a text that a list type takes as one item, though it looks like several.
// It is empty for any other text.
func OtherSeparator(text string, t schema.Type) string {
	if t.Kind != schema.KindList || t.Separator != "" || ShowsList(text) || t.Elem.Kind == schema.KindPoint {
		return ""
	}
	for _, separator := range []string{"|", "\t", "\n", ", ", ","} {
		if strings.Contains(strings.TrimSpace(text), separator) {
			t.Separator = separator
			return fmt.Sprintf("if %q separates the items, declare the type as %s, and otherwise as %s[;]",
				separator, t, t.Elem)
		}
	}
	return ""
}
