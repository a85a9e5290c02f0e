package value

import (
	"cmp"
	"fmt"
	"strings"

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
