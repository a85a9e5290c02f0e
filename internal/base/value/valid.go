package value

import (
	"slices"
	"unicode/utf8"
)

// ValidText tells whether text is UTF-8, in lists and maps too, whose bad bytes JSON would replace in silence.
func ValidText(v any) bool {
	switch v := v.(type) {
	case string:
		return utf8.ValidString(v)
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !ValidText(item) })
	case map[string]any:
		for key, item := range v {
			if !ValidText(key) || !ValidText(item) {
				return false
			}
		}
	}
	return true
}
