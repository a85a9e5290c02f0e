package csv

import (
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/schema"
)

// heading is what a header cell says of its column. The zero value is an empty cell.
type heading struct {
	name string
	// suffix is the type as typeName spells it, or empty.
	suffix string
	// guarded is set where an apostrophe stands before each cell that looks like a formula.
	guarded bool
}

// anyType is a suffix that declares nothing. Write needs one for a column, or a list, that has no values.
const anyType = "any"

func typeName(t schema.Type) string {
	return strings.Replace(t.String(), schema.KindNull.String(), anyType, 1)
}

func parseSuffix(suffix string) (schema.Type, bool) {
	switch suffix {
	case anyType:
		return schema.Type{}, true
	case anyType + "[]":
		return schema.Type{Kind: schema.KindList, Elem: &schema.Type{}}, true
	}
	t, err := schema.ParseType(suffix)
	return t, err == nil
}

func parseHeading(c cell) heading {
	text := strings.Clone(c.text)
	at := strings.LastIndexByte(text, ':')
	suffix, guarded := strings.CutPrefix(text[at+1:], guardMark)
	t, typed := parseSuffix(suffix)
	if at < 0 || !typed {
		return heading{name: strings.TrimSpace(text)}
	}
	h := heading{name: text[:at], suffix: typeName(t), guarded: guarded}
	if !c.quoted {
		h.name = strings.TrimSpace(h.name)
	}
	if guarded {
		h.name = unguard(h.name)
	}
	return h
}

// header is the row of column names, and what its style tells of the rows below.
type header struct {
	headings []heading
	// padded is set where a space follows every delimiter, so spaces around cells are layout.
	padded bool
	// overquoted is set where every name is in quotes, needed or not.
	overquoted bool
	// literal is set where every name is typed and in quotes: Write's sign that an empty row is a row of nulls.
	literal bool
}

func parseHeader(cells []cell, line int, delimiter rune) (header, error) {
	cells = cells[:extent(cells)]
	h := header{padded: len(cells) > 1}
	quoted, typed := true, true
	seen := make(map[string]int, len(cells))
	for i, c := range cells {
		if !c.quoted && strings.ContainsRune(c.text, 0) {
			return h, errorAt(line, i+1, "the header holds a NUL byte: if the file is text, name its encoding, as in --encoding utf-16le")
		}
		heading := parseHeading(c)
		if first, ok := seen[heading.name]; ok && heading.named() {
			return h, errorAt(line, 0, "columns %d and %d are both named %q: rename one, or name the header's line with --header-line", first+1, i+1, heading.name)
		} else if heading.named() {
			seen[heading.name] = i
		}
		h.headings = append(h.headings, heading)
		h.padded = h.padded && (i == 0 || !c.quoted && strings.HasPrefix(c.text, " "))
		h.overquoted = h.overquoted || !heading.needsQuotes(delimiter)
		quoted, typed = quoted && c.quoted, typed && heading.suffix != ""
	}
	h.overquoted, h.literal = h.overquoted && quoted, typed && quoted
	return h, nil
}

func (h heading) named() bool { return h != heading{} }

func (h heading) String() string {
	switch {
	case h.suffix == "":
		return h.name
	case h.guarded:
		return guard(h.name) + ":" + guardMark + h.suffix
	}
	return h.name + ":" + h.suffix
}

func (h heading) sameColumn(other heading) bool {
	return h.name == other.name && h.suffix == other.suffix
}

// comment tells whether the heading is more like a remark above a table than like a name.
func (h heading) comment() bool { return h.suffix == "" && strings.HasPrefix(h.name, "# ") }

func (h header) has(name string) bool {
	return slices.ContainsFunc(h.headings, func(h heading) bool { return h.name == name })
}

// needsQuotes also covers what would mislead the search for the delimiter or the encoding.
func (h heading) needsQuotes(delimiter rune) bool {
	text := h.String()
	return needsQuotes(text, delimiter) || h.name != strings.TrimSpace(h.name) ||
		strings.ContainsAny(text, delimiters+"\x00\uFEFF") || strings.HasPrefix(strings.ToLower(text), sepPrefix)
}

func needsQuotes(text string, delimiter rune) bool {
	for _, c := range text {
		if c == delimiter || c == '"' || c == '\r' || c == '\n' {
			return true
		}
	}
	return text == "" || len(strings.TrimSpace(text)) != len(text)
}

func blank(c cell) bool { return strings.TrimSpace(c.text) == "" }

// extent counts the cells up to the last that holds something.
func extent(cells []cell) int {
	n := len(cells)
	for n > 0 && blank(cells[n-1]) {
		n--
	}
	return n
}
