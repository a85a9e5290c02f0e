package csv

import "strings"

// A spreadsheet runs a cell that starts like a formula, in quotes or not. Write can put
// an apostrophe before such a cell, and another before the type in its column's
// heading. Open removes apostrophes only under such a heading, so other files keep theirs.
const guardMark = "'"

// needsGuard also holds for a formula behind apostrophes, which makes guarding reversible.
func needsGuard(text string) bool {
	text = strings.TrimLeft(text, guardMark)
	if len(text) < 2 || !strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		return false
	}
	// A negative number is harmless, and other programs must be able to read it.
	return text[0] != '-' || !isNumber(text)
}

func guard(text string) string {
	if needsGuard(text) {
		return guardMark + text
	}
	return text
}

func unguard(text string) string {
	if rest, ok := strings.CutPrefix(text, guardMark); ok && needsGuard(rest) {
		return rest
	}
	return text
}
