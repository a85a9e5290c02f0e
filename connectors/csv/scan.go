package csv

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

const (
	maxRowBytes = 16 << 20
	maxColumns  = 20_000
	blockBytes  = 128 << 10
)

// cell is a field of a row. Its text shares the memory of a block of the file.
type cell struct {
	text   string
	quoted bool
	kind   content.CellKind
}

// scanner splits text into rows. encoding/csv cannot serve: it does not tell
// "" from an empty cell, drops the CR of a quoted CRLF, takes no lone CR for a
// line end, and has no bound on a row.
type scanner struct {
	ctx       context.Context
	source    io.Reader
	grid      *gridRows // in place of a source
	decoded   bool      // U+FFFD stands for bytes that the encoding lacks
	sampling  bool      // such bytes pass, since their column is not yet known
	delimiter string
	spaceRuns bool      // the delimiter is any run of spaces and tabs
	stops     [256]bool // the bytes that may end an unquoted cell
	quotes    string
	quote     byte
	escapes   *strings.Replacer
	// fixed is set where the dialect is given, so that no option can be advised.
	fixed bool
	// otherQuotes is a quoting that some cell suggests.
	otherQuotes string
	// These tell of a cell in quotes, of one with an escaped quote, and of a quote in a cell that is in none.
	enclosed, escaped, loose bool

	block []byte
	text  string // read, and not yet scanned
	ended bool   // nothing follows text
	lines int    // the lines before text

	cells []cell // the last row
	line  int    // where it starts
	size  int    // its bytes
	raw   string // its text
}

// errPartial tells that a row goes on past the text read so far.
var errPartial = errors.New("partial row")

func newScanner(ctx context.Context, file storage.File, from encoding.Encoding, l layout) (*scanner, error) {
	if grid, ok := file.(content.Grid); ok {
		return &scanner{ctx: ctx, grid: &gridRows{next: grid.Rows(), types: grid.Types(), skip: l.skip}}, nil
	}
	source, err := content.OpenText(file, from)
	if err != nil {
		return nil, err
	}
	s := &scanner{
		ctx: ctx, source: source, decoded: from != encoding.Nop, delimiter: l.delimiter, quotes: l.quotes, quote: '"',
	}
	if l.delimiter == value.Spaces {
		s.delimiter = " "
		s.spaceRuns = true
		s.stops['\t'] = true
	}
	s.stops['\r'], s.stops['\n'], s.stops[s.delimiter[0]] = true, true, true
	return s, nil
}

// fill at least doubles the text, so that scanning a long row again after each call takes linear time.
func (s *scanner) fill() error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	if len(s.text) > maxRowBytes {
		return errorAt(s.lines+1, 0,
			"the row is longer than the limit of %d MiB: look for a quote that is never closed", maxRowBytes>>20)
	}
	size := min(max(2*len(s.text), blockBytes), maxRowBytes+1)
	s.block = append(slices.Grow(s.block[:0], size), s.text...)
	for len(s.block) < size && !s.ended {
		n, err := s.source.Read(s.block[len(s.block):size])
		s.block = s.block[:len(s.block)+n]
		s.ended = errors.Is(err, io.EOF)
		if err != nil && !s.ended {
			return content.Explain(err)
		}
	}
	s.text = string(s.block)
	return nil
}

// nextLine gives a line as it is, or io.EOF.
func (s *scanner) nextLine() (string, error) {
	for {
		end := strings.IndexAny(s.text, "\r\n")
		switch {
		case s.ended && s.text == "":
			return "", io.EOF
		case s.ended && end < 0:
			end = len(s.text)
		case !s.ended && (end < 0 || end == len(s.text)-1):
			if err := s.fill(); err != nil {
				return "", err
			}
			continue
		}
		line := s.text[:end]
		s.text = s.text[end+lineEnd(s.text[end:]):]
		s.lines++
		return line, nil
	}
}

// lineEnd measures the line end at the start of text, which has one or is empty.
func lineEnd(text string) int {
	if strings.HasPrefix(text, "\r\n") {
		return 2
	}
	return min(len(text), 1)
}

func countLines(text string) int {
	n := strings.Count(text, "\n")
	if returns := strings.Count(text, "\r"); returns > 0 {
		n += returns - strings.Count(text, "\r\n")
	}
	return n
}

// next moves to the next row, or gives io.EOF. A blank line is a row of one empty cell.
func (s *scanner) next() error {
	if s.grid != nil {
		return s.nextInGrid()
	}
	for {
		if s.ended && s.text == "" {
			return io.EOF
		}
		err := s.split()
		if err == nil {
			return nil
		}
		if errors.Is(err, errPartial) {
			err = s.fill()
		}
		if err != nil {
			return err
		}
	}
}

func (s *scanner) split() error {
	s.cells = s.cells[:0]
	s.line = s.lines + 1
	text := s.text
	at := 0
	lines := 1
	if s.spaceRuns {
		at = pastSpaces(text, at)
	}
	for {
		c, end, err := s.cellAt(at)
		if err != nil {
			return err
		}
		if c.quoted {
			lines += countLines(c.text)
		}
		s.cells = append(s.cells, c)
		if len(s.cells) > maxColumns {
			return errorAt(s.line, 0, "the row has more than the limit of %s: check %s and the file's line ends",
				value.Count(maxColumns, "cell"), diag.Delimiter)
		}
		if s.spaceRuns {
			end = pastSpaces(text, end)
			if end < len(text) && !s.stops[text[end]] {
				at = end
				continue
			}
		} else if end < len(text) && text[end] == s.delimiter[0] {
			at = end + len(s.delimiter)
			continue
		}
		if end >= len(text)-1 && !s.ended { // an LF may follow a CR
			return errPartial
		}
		if err := s.checkText(text[:end]); err != nil {
			return err
		}
		s.raw = text[:end]
		s.size = end + lineEnd(text[end:])
		s.text = text[s.size:]
		s.lines += lines
		s.noteLooseQuote()
		return nil
	}
}

func pastSpaces(text string, at int) int {
	return len(text) - len(strings.TrimLeft(text[at:], " \t"))
}

func (s *scanner) badlyEncoded(text string) bool {
	return !utf8.ValidString(text) || s.decoded && strings.Contains(text, "\uFFFD")
}

func (s *scanner) checkText(row string) error {
	if s.sampling || !s.badlyEncoded(row) {
		return nil
	}
	line := s.line + countLines(row[:strings.IndexRune(row, utf8.RuneError)])
	column := 1 + slices.IndexFunc(s.cells, func(c cell) bool { return s.badlyEncoded(c.text) })
	if s.fixed {
		return errorAt(line, column, "the text is not in the expected encoding: save the file as UTF-8")
	}
	if s.decoded {
		return errorAt(line, column,
			"the text is not in the encoding that %s names: name the one that the file was saved in", diag.Encoding)
	}
	return errorAt(line, column, "the text is not valid UTF-8: save the file as UTF-8, or name its encoding, as in %s",
		diag.Encoding.Set("windows-1252"))
}

// cellEnd finds the next delimiter or line end.
func (s *scanner) cellEnd(at int) int {
	for text := s.text; at < len(text); at++ {
		c := text[at]
		if s.stops[c] &&
			(len(s.delimiter) == 1 || c == '\r' || c == '\n' || strings.HasPrefix(text[at:], s.delimiter)) {
			break
		}
	}
	return at
}

func (s *scanner) cellAt(start int) (c cell, end int, err error) {
	text := s.text
	open := start
	for open < len(text) && text[open] == ' ' && !s.stops[' '] {
		open++
	}
	if open == len(text) || text[open] != s.quote || s.quotes == noQuotes {
		end = s.cellEnd(open)
		return cell{text: text[start:end]}, end, nil
	}
	closing, escaped := s.closingQuote(open + 1)
	if closing < 0 && s.ended {
		return c, 0, errorAt(s.line+countLines(text[:open]), len(s.cells)+1,
			`a quote opens here and is never closed: close it, or write a quote inside a cell as "" and put `+
				`the cell in quotes%s`,
			s.suspectQuoting(text[open:s.cellEnd(open)]))
	}
	if closing >= 0 {
		end = s.cellEnd(closing + 1)
	}
	if closing < 0 && len(text) > maxRowBytes {
		s.suspectQuoting(text[open:s.cellEnd(open)])
	}
	if closing < 0 || end == len(text) && !s.ended {
		return c, 0, errPartial
	}
	c = cell{text: text[open+1 : closing], quoted: true}
	if strings.TrimLeft(text[closing+1:end], " ") == "" {
		if text[closing-1] == '\\' {
			s.suspectQuoting(text[open:end])
		}
		s.enclosed = true
		s.escaped = s.escaped || escaped
		if escaped {
			c.text = s.unescape(c.text)
		}
		return c, end, nil
	}
	if s.fixed {
		return c, 0, errorAt(s.line+countLines(text[:open]), len(s.cells)+1,
			"text follows the closing quote in %s: double each quote inside a cell", value.Brief(text[open:end]))
	}
	hint := s.suspectQuoting(text[open:end])
	if s.oftenUnquoted() && s.cellEnd(open) == end && text[closing-1] != '\\' {
		return cell{text: text[start:end]}, end, nil
	}
	return c, 0, errorAt(s.line+countLines(text[:open]), len(s.cells)+1,
		`text follows the closing quote in %s: look for a quote that is never closed, `+
			`write a quote inside a cell as "", or check %s%s`,
		value.Brief(text[open:end]), diag.Delimiter, hint)
}
