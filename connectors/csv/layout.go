package csv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/column"
	"github.com/cypherframe/cypherframe/internal/value"
)

const (
	// delimiters are those that are detected. In a tie the first wins, as it is the least likely inside a cell.
	delimiters = "\t;|,"
	sepPrefix  = "sep="

	sampleRows   = 100
	sampleBytes  = 1 << 20
	maxTitleRows = 20
)

// layout is where the table is in a file.
type layout struct {
	delimiter rune
	skip      int    // the lines to pass over before the header
	title     string // the first of them, if they were taken for a title
}

// findLayout gives io.EOF for a file with no text.
func findLayout(ctx context.Context, file storage.File, name string, s *settings) (layout, error) {
	best := layout{delimiter: s.Delimiter}
	lines, err := newScanner(ctx, file, s.encoding, ',')
	if err != nil {
		return best, err
	}
	first, err := lines.nextLine()
	if err != nil {
		return best, err
	}
	if declared, ok := sepLine(first); ok {
		best.skip, best.delimiter = 1, cmp.Or(s.Delimiter, declared)
	}
	// A rejects file is read with the options of its input, whose layout it need not share.
	before, _, rejects := strings.Cut(first, column.RejectRow)
	if last, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(before, `"`)); rejects && strings.ContainsRune(delimiters, last) {
		best.delimiter = last
	}
	fixed := s.HeaderLine > 0 && !rejects
	if fixed {
		best.skip = max(best.skip, s.HeaderLine-1)
	}
	candidates := string(best.delimiter)
	if best.delimiter == 0 {
		candidates, best.delimiter = delimiters, usualDelimiter(name, s.Decimal)
	}
	skip, bestScore := best.skip, 0.0
	for _, delimiter := range candidates {
		candidate := layout{delimiter: delimiter, skip: skip}
		rows, broken, err := candidate.sample(ctx, file, s)
		if errors.Is(err, io.EOF) && fixed {
			return best, fmt.Errorf("--header-line is %d, but the file has no text from there on", s.HeaderLine)
		}
		if err != nil {
			return best, err
		}
		if len(rows) == 0 {
			continue
		}
		if top := titleRows(rows); top > 0 && !fixed {
			candidate.skip, candidate.title = rows[top].line-1, value.Brief(rows[0].text(delimiter))
			rows = rows[top:]
		}
		if score := candidate.score(rows, broken); score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best, nil
}

// sepLine reads Excel's "sep=;", which a spreadsheet may have padded with more delimiters.
func sepLine(line string) (rune, bool) {
	rest, ok := strings.CutPrefix(strings.ToLower(line), sepPrefix)
	delimiter, _ := utf8.DecodeRuneInString(rest)
	return delimiter, ok && delimiter != 0 && strings.Trim(rest, string(delimiter)) == "" && checkMarks(delimiter, 0) == nil
}

// toHeader makes the header a new scanner's row, or gives io.EOF.
func (l layout) toHeader(rows *scanner) (err error) {
	for i := 0; i < l.skip && err == nil; i++ {
		_, err = rows.nextLine()
	}
	for err == nil && extent(rows.cells) == 0 {
		err = rows.next()
	}
	return err
}

type sampleRow struct {
	line  int
	cells []cell
}

func (r sampleRow) text(delimiter rune) string {
	texts := make([]string, extent(r.cells))
	for i := range texts {
		texts[i] = r.cells[i].text
	}
	return strings.Join(texts, string(delimiter))
}

// sample gives the first rows that hold something, and tells whether a syntax error ended them.
func (l layout) sample(ctx context.Context, file storage.File, s *settings) (sample []sampleRow, broken bool, err error) {
	rows, err := newScanner(ctx, file, s.encoding, l.delimiter)
	if err != nil {
		return nil, false, err
	}
	rows.sampling = true
	err = l.toHeader(rows)
	for size := 0; err == nil; err = rows.next() {
		if extent(rows.cells) > 0 {
			sample = append(sample, sampleRow{rows.line, slices.Clone(rows.cells)})
		}
		if size += rows.size; len(sample) == sampleRows || size > sampleBytes {
			break
		}
	}
	if broken = isLineError(err); broken || errors.Is(err, io.EOF) && len(sample) > 0 {
		err = nil
	}
	return sample, broken, err
}

// score tells how well the rows make a table of several columns: about the share that are as long as the header.
func (l layout) score(rows []sampleRow, broken bool) float64 {
	names := rows[0].cells
	if len(names) < 2 {
		return 0
	}
	score := float64(count(rows, func(r sampleRow) bool { return len(r.cells) == len(names) })) / float64(len(rows))
	if slices.ContainsFunc(names, func(c cell) bool { return !c.quoted && strings.Contains(c.text, `"`) }) {
		score *= 0.5
	}
	if broken {
		score *= 0.9
	}
	if l.title != "" {
		score *= 0.99
	}
	return score
}

// titleRows counts the rows above the header. It takes rows for a title only where
// they are narrower than a row of names below them, and that row heads a table.
func titleRows(rows []sampleRow) int {
	top, width := 0, 0
	for i, r := range rows[:min(len(rows), maxTitleRows+1)] {
		if n := extent(r.cells); n > width {
			top, width = i, n
		}
	}
	titles, names, body := rows[:top], rows[top], rows[top+1:]
	most := func(test func(sampleRow) bool) bool { return 2*count(body, test) > len(body) }
	declares := func(r sampleRow) bool {
		return slices.ContainsFunc(r.cells, func(c cell) bool { return parseHeading(c).suffix != "" })
	}
	switch {
	case top == 0 || holdsValue(names) || slices.ContainsFunc(titles, declares):
		return 0
	case declares(names):
		return top
	case !most(func(r sampleRow) bool { return len(r.cells) >= width }):
		return 0
	case count(titles, func(r sampleRow) bool { return extent(r.cells) > 1 }) == 0:
		return top
	}
	// Several cells may as well be a header that lacks a name, so it takes more to pass over them.
	setApart := names.line > titles[top-1].line+1
	if (setApart || most(holdsValue)) && most(func(r sampleRow) bool { return extent(r.cells) == width }) {
		return top
	}
	return 0
}

// holdsValue tells whether a cell of the row is a number, a date or the like, as names seldom are.
func holdsValue(r sampleRow) bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return looksTyped(c.text) })
}

func count[T any](items []T, test func(T) bool) int {
	n := 0
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}
