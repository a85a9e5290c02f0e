package value

import (
	"errors"
	"strings"
	"unicode"
)

// Spaces names the separator that is any run of spaces and tabs.
const Spaces = "spaces"

// Delimiter reads what stands between cells: one character, as Character takes it, or else a longer separator.
func Delimiter(text string) (character rune, separator string, err error) {
	if character, err := Character(text); err == nil {
		return character, "", nil
	}
	if strings.EqualFold(text, Spaces) {
		return 0, Spaces, nil
	}
	// A word is more likely a wrong name than a separator.
	unfit := func(c rune) bool { return unicode.IsLetter(c) || strings.ContainsRune("\"\r\n\uFFFD", c) }
	if text == "" || strings.ContainsFunc(text, unfit) {
		return 0, "", errors.New("give one character, signs such as ::, or tab, comma, semicolon, bar, space or spaces")
	}
	return 0, text, nil
}
