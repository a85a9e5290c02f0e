// Package csv reads and writes delimited text: CSV, TSV and their relatives.
//
// Types are inferred from every cell, and what could mean two things is never
// guessed. What Write writes, Open restores. The rules are in docs/csv.md.
package csv

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/column"
	"github.com/cypherframe/cypherframe/schema"
)

// ReadOptions settle what a file leaves open. The zero value reads most files.
type ReadOptions struct {
	// Storage holds the files. Nil takes paths and https://.
	Storage storage.FileSystem
	// Delimiter separates cells. Zero detects a comma, semicolon, tab or bar.
	Delimiter rune
	// Decimal is '.' or ','. Zero takes it from the numbers, where they show it.
	Decimal rune
	// DateOrder is "dmy", "mdy" or "ymd". Empty takes it from the dates, where they show it.
	DateOrder string
	// Encoding is a name such as "windows-1252". Empty is UTF-8. A byte-order mark overrides it.
	Encoding string
	// HeaderLine is the line that holds the column names, from 1. Zero finds it.
	HeaderLine int
	// Null lists what stands for null besides an empty cell, such as "NA".
	Null []string
	// Cast declares types by column name, as schema.ParseType takes them. It overrides the header.
	Cast map[string]string
	// KeepInvalid gives a declared column that has invalid cells as text, marked
	// with its type, so that a Neo4j writer rejects only the rows of those cells.
	KeepInvalid bool
}

// WriteOptions choose the dialect of a file. The zero value writes plain CSV.
type WriteOptions struct {
	// Storage receives the file. Nil is the local file system.
	Storage storage.FileSystem
	// Delimiter separates cells. Zero is a tab for .tsv, a semicolon beside a decimal comma, and else a comma.
	Delimiter rune
	// Decimal is '.' or ','. Zero is '.'.
	Decimal rune
	// Spreadsheet puts an apostrophe before text that a spreadsheet would run as a
	// formula. Open removes it; other programs do not. A rejects file always has this.
	Spreadsheet bool
	// WorkDir holds the rows until the header is known. Empty is the system's temporary folder.
	WorkDir string
}

// settings are ReadOptions, checked.
type settings struct {
	ReadOptions
	forced   readings // the readings that Decimal and DateOrder choose
	encoding encoding.Encoding
	casts    map[string]schema.Type
}

var dateOrders = map[string]reading{"dmy": dayFirst, "mdy": monthFirst, "ymd": yearFirst}

func (o ReadOptions) check() (*settings, error) {
	s := &settings{ReadOptions: o, encoding: encoding.Nop}
	if err := checkMarks(o.Delimiter, o.Decimal); err != nil {
		return nil, err
	}
	switch o.Decimal {
	case '.':
		s.forced = decimalPoint.set()
	case ',':
		s.forced = decimalComma.set()
	}
	if order, ok := dateOrders[strings.ToLower(o.DateOrder)]; ok {
		s.forced |= order.set()
	} else if o.DateOrder != "" {
		return nil, fmt.Errorf("--date-order is %q: use dmy, mdy or ymd", o.DateOrder)
	}
	if o.HeaderLine < 0 {
		return nil, fmt.Errorf("--header-line is %d: the first line is 1", o.HeaderLine)
	}
	if o.Encoding != "" {
		named, err := htmlindex.Get(o.Encoding)
		if err != nil {
			return nil, fmt.Errorf("--encoding %q is unknown: use a name such as utf-8, utf-16le, windows-1252 or shift_jis", o.Encoding)
		}
		if named != unicode.UTF8 { // whose decoder would replace bad bytes in silence
			s.encoding = named
		}
	}
	var err error
	s.casts, err = column.ParseCasts(o.Cast, nil)
	return s, err
}

func checkMarks(delimiter, decimal rune) error {
	if !utf8.ValidRune(delimiter) || strings.ContainsRune("\"\r\n\uFEFF\uFFFD", delimiter) {
		return fmt.Errorf("--delimiter cannot be %q: use a comma, a semicolon, a tab or another single character", delimiter)
	}
	if decimal != 0 && decimal != '.' && decimal != ',' {
		return fmt.Errorf("--decimal is %q: use a point or a comma", decimal)
	}
	return nil
}

// usualDelimiter is the one for a file whose content shows none.
func usualDelimiter(name string, decimal rune) rune {
	switch {
	case strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".tsv"):
		return '\t'
	case decimal == ',':
		return ';'
	}
	return ','
}
