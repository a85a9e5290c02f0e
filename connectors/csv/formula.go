package csv

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// A spreadsheet runs a cell that starts like a formula, in quotes or not. Write puts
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

// harmless matches a phone number, an offset, a date before or after four digits of years, a rule, and a mention.
var harmless = regexp.MustCompile(`^(?:\+[\d\pZ().,/:-]+(?i:(?:x|ext\.?) ?\d+)?|-\d\d:\d\d|` +
	`[+-]\d{4,9}-\d\d-\d\d(?:T[\d:.Z+-]+)?|-+|\++|@[\pL\pN_][^(|=+]*)$`)

// IsFormula tells whether a spreadsheet would run a text. Write puts an apostrophe before each such text.
func IsFormula(text string) bool {
	if !needsGuard(text) || strings.HasPrefix(text, guardMark) {
		return false
	}
	text = strings.TrimLeft(text, " \t\r\n")
	switch {
	case len(text) < 2 || !strings.ContainsRune("=+-@", rune(text[0])):
		return false
	case text[0] == '=':
		return true
	}
	amount := unitOf(text) != "" && !strings.ContainsAny(text[1:], "(|=+!")
	return !isNumber(text) && !amount && !harmless.MatchString(text)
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

// guards tells whether the options want an apostrophe before a text.
func (w *writer) guards(text string) bool {
	switch {
	case w.Verbatim:
		return false
	case w.Spreadsheet:
		return needsGuard(text)
	}
	return IsFormula(text)
}

// noteGuard marks a column for a text that gets an apostrophe. A plain heading has no room for the mark.
func (w *writer) noteGuard(c *columnWriter, text string) error {
	if c.guarded {
		return nil
	}
	where := fmt.Sprintf("row %d, column %q", w.rows, c.name)
	if w.rows == 0 {
		where = "the header"
	}
	if w.PlainHeadings {
		return fmt.Errorf("%s: %s: a spreadsheet would run %s as a formula: leave out %s, "+
			"so that it is written behind an apostrophe, or add %s to write it as it is",
			w.name, where, value.Brief(text), diag.PlainHeadings, diag.Verbatim)
	}
	c.guarded = true
	if !w.Spreadsheet {
		w.warnings = append(w.warnings, fmt.Sprintf("column %q has text that a spreadsheet would run, such as %s: "+
			"it is written behind an apostrophe, which only cypherframe removes; %s writes it as it is",
			c.name, value.Brief(text), diag.Verbatim))
	}
	return nil
}

// lookalike is a cell such as '=1, which needs one more apostrophe only if its column turns out to be guarded.
type lookalike struct{ Offset, Column int64 }

// copyBody copies the rows, with those apostrophes.
func (w *writer) copyBody(out io.Writer, body io.Reader) error {
	section, err := w.lookalikes.All()
	if err != nil {
		return err
	}
	places := bufio.NewReader(section)
	buffered := bufio.NewWriter(out)
	for copied := int64(0); ; {
		var next lookalike
		err := binary.Read(places, binary.BigEndian, &next)
		switch {
		case errors.Is(err, io.EOF):
			_, err = io.Copy(buffered, body)
			return errors.Join(err, buffered.Flush())
		case err != nil:
			return err
		case !w.columns[next.Column].guarded:
			continue
		}
		if _, err := io.CopyN(buffered, body, next.Offset-copied); err != nil {
			return err
		}
		copied = next.Offset
		_, _ = buffered.WriteString(guardMark) // Flush repeats an error
	}
}
