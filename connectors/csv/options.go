// Package csv reads and writes delimited text: CSV, TSV and their relatives.
//
// Types are inferred from every cell, and what could mean two things is never
// guessed. What Write writes, Open restores. The rules are in docs/reference/csv.md.
package csv

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/schema"
)

// ReadOptions settle what a file leaves open. The zero value reads most files.
type ReadOptions struct {
	// Storage holds the files. Nil takes paths and https://.
	Storage storage.FileSystem
	// Delimiter separates cells. Zero detects a comma, semicolon, tab or bar.
	Delimiter rune
	// Separator takes the place of Delimiter: several signs, such as "::", or "spaces" for any run of spaces and tabs.
	Separator string
	// Quotes is how a quote stands in a quoted cell: "double" or "backslash". With "none", no cell is quoted.
	// Empty takes it from the file, where that shows it.
	Quotes string
	// Decimal is '.' or ','. Zero takes it from the numbers, where they show it.
	Decimal rune
	// DateOrder is "dmy", "mdy" or "ymd". Empty takes it from the dates, where they show it.
	DateOrder string
	// Encoding is a name such as "windows-1252". Empty is UTF-8. A byte-order mark overrides it.
	Encoding string
	// HeaderLine is the line that holds the column names, from 1. Zero finds it.
	HeaderLine int
	// NoHeader makes the first row data. The columns are called column1, column2 and so on.
	NoHeader bool
	// Names are the headings of a file that has none. With HeaderLine, they replace those on that line.
	Names []string
	// HeaderFile is a file whose first row gives the Names.
	HeaderFile string
	// Null lists what stands for null besides an empty cell, such as "NA".
	Null []string
	// Cast declares types by column name, as schema.ParseType takes them. It overrides the header.
	Cast map[string]string
	// KeepInvalid gives a declared column that has invalid cells as text, marked
	// with its type, so that a Neo4j writer rejects only the rows of those cells.
	// A row with too many cells comes as nulls and its text, in the column <reject.cells>, and is rejected too.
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
	// Verbatim writes text that a spreadsheet would run as it is. Otherwise it
	// gets an apostrophe, which Open removes and other programs do not.
	Verbatim bool
	// Spreadsheet gives that apostrophe to phone numbers and @name too. A rejects file always has this.
	Spreadsheet bool
	// PlainHeadings leaves out every :type. Text that would need an apostrophe is then an error,
	// unless Verbatim is set.
	PlainHeadings bool
	// Warn, if set, is told of each column that has been given apostrophes unasked.
	Warn func(text string)
	// WorkDir holds the rows until the header is known. Empty is the system's temporary folder.
	WorkDir string
}

// settings are ReadOptions, checked.
type settings struct {
	ReadOptions
	forced   readings // the readings that Decimal and DateOrder choose
	encoding encoding.Encoding
	casts    map[string]schema.Type
	// delimiter is Delimiter or Separator, and names are Names or those in HeaderFile.
	delimiter string
	names     []cell
}

func (o ReadOptions) check() (*settings, error) {
	s := &settings{ReadOptions: o, encoding: encoding.Nop}
	if err := checkMarks(o.Delimiter, o.Decimal); err != nil {
		return nil, err
	}
	if err := s.checkShape(); err != nil {
		return nil, err
	}
	switch o.Decimal {
	case '.':
		s.forced = decimalPoint.set()
	case ',':
		s.forced = decimalComma.set()
	}
	if order := slices.Index(orders[:], strings.ToLower(o.DateOrder)); order > 0 {
		s.forced |= reading(order).set()
	} else if o.DateOrder != "" {
		return nil, fmt.Errorf("%s is %q: use dmy, mdy or ymd", diag.DateOrder, o.DateOrder)
	}
	if o.HeaderLine < 0 {
		return nil, fmt.Errorf("%s is %d: the first line is 1", diag.HeaderLine, o.HeaderLine)
	}
	if o.Encoding != "" {
		named, err := htmlindex.Get(o.Encoding)
		if err != nil {
			return nil, fmt.Errorf("%s %q is unknown: use a name such as utf-8, utf-16le, windows-1252 or shift_jis",
				diag.Encoding, o.Encoding)
		}
		if named != unicode.UTF8 { // whose decoder would replace bad bytes in silence
			s.encoding = named
		}
	}
	var err error
	s.casts, err = column.ParseCasts(o.Cast, nil)
	return s, err
}

func (s *settings) checkShape() error {
	switch {
	case !slices.Contains([]string{"", doubledQuotes, backslashQuotes, noQuotes}, s.Quotes):
		return fmt.Errorf("%s is %q: use double, backslash or none", diag.Quotes, s.Quotes)
	case s.NoHeader && s.HeaderLine > 0:
		return fmt.Errorf("%s and %s contradict each other: give one", diag.NoHeader, diag.HeaderLine)
	case len(s.Names) > 0 && s.HeaderFile != "":
		return fmt.Errorf("%s and %s both name the columns: give one", diag.Names, diag.HeaderFile)
	case len(s.Names) > maxColumns:
		return fmt.Errorf("%s has more than the limit of %s", diag.Names, value.Count(maxColumns, "name"))
	case s.Separator != "" && s.Delimiter != 0:
		return errors.New("the options Delimiter and Separator both say what parts the cells: give one")
	}
	for _, name := range s.Names {
		s.names = append(s.names, cell{text: name})
	}
	character := s.Delimiter
	if s.Separator != "" {
		var err error
		character, s.delimiter, err = value.Delimiter(s.Separator)
		if err != nil {
			return fmt.Errorf("%s cannot be %q: %w", diag.Separator, s.Separator, err)
		}
	}
	if character != 0 {
		s.delimiter = string(character)
	}
	return checkMarks(character, 0)
}

// headless tells whether the options say that the first row is data.
func (s *settings) headless() bool { return s.NoHeader || s.names != nil && s.HeaderLine == 0 }

func checkMarks(delimiter, decimal rune) error {
	if !utf8.ValidRune(delimiter) || strings.ContainsRune("\"\r\n\uFEFF\uFFFD", delimiter) {
		return fmt.Errorf("%s cannot be %q: use a comma, a semicolon, a tab or another single character",
			diag.Delimiter, delimiter)
	}
	if decimal != 0 && decimal != '.' && decimal != ',' {
		return fmt.Errorf("%s is %q: use a point or a comma", diag.Decimal, decimal)
	}
	return nil
}

// usualDelimiter is the one for a file whose content shows none.
func usualDelimiter(name string, decimal rune) rune {
	name, _ = content.Unpacked(strings.ToLower(name))
	switch {
	case strings.HasSuffix(name, ".tsv"):
		return '\t'
	case decimal == ',':
		return ';'
	}
	return ','
}
