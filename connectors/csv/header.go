package csv

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// heading is what a header cell says of its column. The zero value is an empty cell.
type heading struct {
	name string
	// suffix is the type as typeName spells it, or empty.
	suffix string
	// guarded is set where an apostrophe stands before each cell that looks like a formula.
	guarded bool
	// ignored is set for a column that Neo4j's importer would leave out.
	ignored bool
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
	end := len(text)
	if strings.HasSuffix(text, "]") { // a list's separator may be a colon
		end = max(strings.LastIndexByte(text, '['), 0)
	}
	at := strings.LastIndexByte(text[:end], ':')
	suffix, guarded := strings.CutPrefix(text[at+1:], guardMark)
	t, typed := parseSuffix(suffix)
	if at < 0 || !typed {
		h := heading{name: strings.TrimSpace(text)}
		h.ignored = strings.HasSuffix(h.name, ":IGNORE")
		if strings.HasSuffix(h.name, ":LABEL") { // the importer's, with semicolons between the labels
			h.suffix = "string[]"
		}
		return h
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
	// writtenByUs is set where a type is spelled as Write spells it, so the file follows Write's
	// rules for quotes and nulls.
	writtenByUs bool
	quotedName  bool
	// renamed tells of the names that stood twice.
	renamed []string
}

// parseHeader takes the style from the first row, and the names too, unless the layout has others.
func parseHeader(cells []cell, line int, l layout) (header, error) {
	h := header{}
	names := l.names
	switch {
	case names != nil:
	case l.headless:
		names = make([]cell, len(cells))
	default:
		names = slices.Clone(cells[:extent(cells)])
		if l.commented && !names[0].quoted {
			names[0].text = strings.TrimPrefix(names[0].text, commentMark)
		}
	}
	h.headings = value.MapList(names, parseHeading)
	h.renameDuplicates()
	cells = cells[:extent(cells)]
	h.padded = len(cells) > 1
	delimiter, _ := utf8.DecodeRuneInString(l.delimiter)
	quoted, typed := true, !l.headless
	for i, c := range cells {
		if !c.quoted && strings.ContainsRune(c.text, 0) {
			return h, errorAt(line, i+1, "the header holds a NUL byte: if the file is text, "+
				"name its encoding, as in %s", diag.Encoding.Set("utf-16le"))
		}
		heading := parseHeading(c)
		h.padded = h.padded && (i == 0 || !c.quoted && strings.HasPrefix(c.text, " "))
		h.overquoted = h.overquoted || !heading.needsQuotes(delimiter)
		h.writtenByUs = h.writtenByUs ||
			!l.headless && heading.suffix != "" && strings.HasSuffix(c.text, heading.suffix)
		h.quotedName = h.quotedName || !l.headless && c.quoted
		quoted = quoted && c.quoted
		typed = typed && heading.suffix != ""
	}
	h.overquoted = h.overquoted && quoted
	h.literal = typed && quoted
	return h, nil
}

func (h header) takenNames() map[string]bool {
	taken := make(map[string]bool, len(h.headings))
	for _, heading := range h.headings {
		taken[heading.name] = true
	}
	return taken
}

// renameDuplicates numbers the later columns of one name: id, id_2, id_3.
func (h *header) renameDuplicates() {
	taken := h.takenNames()
	last := map[string]int{}
	for i := range h.headings {
		heading := &h.headings[i]
		name := heading.name
		if !heading.named() || heading.ignored {
			continue
		}
		if last[name] == 0 {
			last[name] = 1
			continue
		}
		for taken[heading.name] {
			last[name]++
			heading.name = fmt.Sprintf("%s_%d", name, last[name])
		}
		taken[heading.name] = true
		h.renamed = append(h.renamed,
			fmt.Sprintf("column %d is named %q too, so it is called %q", i+1, name, heading.name))
	}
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

// comment tells whether the heading is more like a comment above a table than like a name.
func (h heading) comment() bool { return h.suffix == "" && strings.HasPrefix(h.name, commentMark) }

func (h header) columnNames() []string {
	return value.MapList(h.headings, func(h heading) string { return h.name })
}

// needsQuotes also covers what would mislead the search for the delimiter or the encoding.
func (h heading) needsQuotes(delimiter rune) bool {
	text := h.String()
	return needsQuotes(text, delimiter) || h.name != strings.TrimSpace(h.name) ||
		strings.ContainsAny(text, delimiters+"\x00\uFEFF") || strings.HasPrefix(strings.ToLower(text), sepPrefix) ||
		strings.HasPrefix(text, commentMark) || strings.Contains(text, doubleColon)
}

func needsQuotes(text string, delimiter rune) bool {
	for _, c := range text {
		if c == delimiter || c == '"' || c == '\r' || c == '\n' {
			return true
		}
	}
	return text == "" || text == nullWord || text == nullEscape || len(strings.TrimSpace(text)) != len(text)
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
