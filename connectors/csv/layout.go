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
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

const (
	// delimiters are those that are detected. In a tie the first wins, as it is the least likely inside a cell.
	delimiters = "\t;|,"
	sepPrefix  = "sep="
	// doubleColon is MovieLens's separator.
	doubleColon = "::"

	sampleRows   = 100
	sampleBytes  = 1 << 20
	maxTitleRows = 20
)

// layout is where the table is in a file.
type layout struct {
	delimiter string
	quotes    string
	skip      int    // the lines to pass over before the first row
	title     string // the first of them, if they were taken for a title
	commented bool   // they are comments
	// numeric is set where spaces were taken for the delimiter because all cells are numbers.
	numeric bool
	// headless is set where the first row is data, and names where the options give the headings.
	headless bool
	names    []cell
	// firstRow is what the sample shows of a row that no option has declared.
	firstRow rowKind
	// open is set where a sheet's header is certain, so that columns with no name may follow its last.
	open bool
}

// finder searches a file for its layout.
type finder struct {
	*settings
	ctx   context.Context
	file  storage.File
	usual string
}

// candidate is a layout, with the first rows that it gives.
type candidate struct {
	layout
	rows  []sampleRow
	score float64
}

// findLayout gives io.EOF for a file with no text.
func findLayout(ctx context.Context, file storage.File, name string, given *settings) (layout, error) {
	s := *given
	f := &finder{settings: &s, ctx: ctx, file: file, usual: string(usualDelimiter(name, s.Decimal))}
	if grid, ok := file.(content.Grid); ok {
		return f.findInGrid(grid)
	}
	lines, err := newScanner(ctx, file, s.encoding, layout{delimiter: ","})
	if err != nil {
		return layout{}, err
	}
	first, err := lines.nextLine()
	if err != nil {
		return layout{}, err
	}
	skip := 0
	if declared, ok := sepLine(first); ok {
		skip = 1
		s.delimiter = cmp.Or(s.delimiter, string(declared))
	}
	// A rejects file is read with the options of its input, whose layout it need not share.
	if before, _, rejects := strings.Cut(first, column.RejectRow); rejects {
		s.HeaderLine = 1
		s.NoHeader = false
		s.names = nil
		s.Quotes = doubledQuotes
		last, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(before, `"`))
		if strings.ContainsRune(delimiters, last) {
			s.delimiter = string(last)
		}
	}
	best, err := f.find(skip)
	if err != nil {
		return layout{}, err
	}
	return f.decideHeader(best)
}

func (f *finder) find(skip int) (candidate, error) {
	if f.HeaderLine > 0 {
		best, err := f.detect(max(skip, f.HeaderLine-1))
		if errors.Is(err, io.EOF) {
			err = fmt.Errorf("%s is %d, but the file has no text from there on", diag.HeaderLine, f.HeaderLine)
		}
		return best, err
	}
	comments, err := f.findComments(skip)
	switch {
	case err != nil:
		return candidate{}, err
	case comments != nil:
		return f.belowComments(comments)
	}
	return f.detect(skip)
}

// detect finds the delimiter and the title of the text below some lines.
func (f *finder) detect(skip int) (candidate, error) {
	tried := append(strings.Split(delimiters, ""), doubleColon, value.Spaces)
	if f.delimiter == " " {
		tried = []string{f.delimiter, value.Spaces}
	} else if f.delimiter != "" {
		tried = []string{f.delimiter}
	}
	var best candidate
	for _, delimiter := range tried {
		c, err := f.try(layout{delimiter: delimiter, quotes: f.Quotes, skip: skip})
		if err != nil {
			return c, err
		}
		// The genres of a film, between bars, may be as regular as its row.
		films := delimiter == doubleColon && c.score > 0 && isNumber(c.rows[0].cells[0].text)
		if films || c.score > best.score || best.score == 0 && delimiter == cmp.Or(f.delimiter, f.usual) {
			best = c
		}
	}
	return best, nil
}

func (f *finder) try(l layout) (candidate, error) {
	rows, broken, err := l.sample(f.ctx, f.file, f.settings)
	c := candidate{layout: l, rows: rows}
	if err != nil || len(rows) == 0 {
		return c, err
	}
	guessed := f.delimiter == "" && (l.delimiter == doubleColon || l.delimiter == value.Spaces)
	if top := titleRows(rows); top > 0 && f.HeaderLine == 0 && !f.headless() && !guessed {
		c.skip = rows[top].line - 1
		c.title = value.Brief(rows[0].text(l.delimiter))
		c.rows = rows[top:]
	}
	c.score = c.fitScore(broken)
	switch {
	case !guessed:
	case l.delimiter == value.Spaces && c.score == 1 && f.allNumbers(rows):
		c.numeric = true
	case l.delimiter == value.Spaces, len(rows) == 1 && !isNumber(rows[0].cells[0].text), !c.regular():
		c.score = 0
	}
	return c, nil
}

// fitting counts the rows that are as long as the first.
func (c candidate) fitting() int {
	return count(c.rows, func(r sampleRow) bool { return len(r.cells) == len(c.rows[0].cells) })
}

// regular tells whether most rows are as long as the first.
func (c candidate) regular() bool {
	return 2*c.fitting() > len(c.rows)
}

// allNumbers passes over the first row, which may be a header, unless it is the only one.
func (f *finder) allNumbers(rows []sampleRow) bool {
	if slices.ContainsFunc(rows[0].cells, func(c cell) bool { return strings.ContainsAny(c.text, ";|,") }) {
		return false
	}
	return !declares(rows[0]) && !slices.ContainsFunc(rows[min(1, len(rows)-1):], func(r sampleRow) bool {
		return slices.ContainsFunc(r.cells, func(c cell) bool {
			return !bareNumber(c) && !slices.Contains(f.Null, c.text)
		})
	})
}

func bareNumber(c cell) bool {
	number, form := readNumber(c.text, decimalPoint)
	return form != noNumber && len(number) == len(c.text) && !c.quoted
}

// decideHeader decides whether the first row is a header, and stops where it may be data that nothing names.
func (f *finder) decideHeader(c candidate) (layout, error) {
	c.headless = f.headless()
	c.names = f.names
	c.firstRow = namesRow
	if len(c.rows) == 0 {
		return c.layout, nil
	}
	first := c.rows[0]
	switch {
	case c.names != nil:
		misfit := func(r sampleRow) bool { return len(r.cells) < len(c.names) || extent(r.cells) > len(c.names) }
		if 2*count(c.rows, misfit) > len(c.rows) && misfit(first) {
			return c.layout, errorAt(first.line, 0, "the row has %s, for %s: name every column, or check %s",
				value.Count(len(first.cells), "cell"), value.Count(len(c.names), "name"), diag.Delimiter)
		}
		sameName := func(a, b cell) bool { return parseHeading(a).name == parseHeading(b).name }
		repeats := slices.EqualFunc(first.cells[:extent(first.cells)], c.names, sameName)
		c.headless = c.headless && (f.NoHeader || !repeats)
		if c.headless && !f.NoHeader && !holdsValue(first) && classifyFirstRow(c.rows) == namesRow {
			return c.layout, errorAt(first.line, 0, "the row %s looks like a header: to replace it by the names, "+
				"add %s; if it is data, add %s",
				value.Brief(first.text(c.delimiter)), diag.HeaderLine.Set(first.line), diag.NoHeader)
		}
	case !c.headless && f.HeaderLine == 0:
		c.firstRow = classifyFirstRow(c.rows)
	}
	if c.firstRow != valuesRow {
		return c.layout, nil
	}
	// Such files seldom have a header, and never one of numbers.
	edges := c.commented && count(first.cells, bareNumber) == len(first.cells)
	c.headless = edges || c.numeric || c.delimiter == doubleColon
	if c.headless {
		return c.layout, nil
	}
	return c.layout, errorAt(first.line, 0, "the row %s looks like those below it, and not like a header: %s",
		value.Brief(first.text(c.delimiter)), headerHint(first.line))
}

// sepLine reads Excel's "sep=;", which a spreadsheet may have padded with more delimiters.
func sepLine(line string) (rune, bool) {
	rest, ok := strings.CutPrefix(strings.ToLower(line), sepPrefix)
	delimiter, _ := utf8.DecodeRuneInString(rest)
	return delimiter, ok && delimiter != 0 && strings.Trim(rest, string(delimiter)) == "" &&
		checkMarks(delimiter, 0) == nil
}

// toHeader makes the first row a new scanner's row, or gives io.EOF.
func (l layout) toHeader(rows *scanner) (err error) {
	for i := 0; i < l.skip && err == nil && rows.grid == nil; i++ {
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

func (r sampleRow) text(delimiter string) string {
	if delimiter == value.Spaces {
		delimiter = " "
	}
	return strings.Join(value.MapList(r.cells[:extent(r.cells)], func(c cell) string { return c.text }), delimiter)
}

// sample gives the first rows that hold something, and tells whether a syntax error ended them.
func (l layout) sample(
	ctx context.Context, file storage.File, s *settings,
) (sample []sampleRow, broken bool, err error) {
	rows, err := newScanner(ctx, file, s.encoding, l)
	if err != nil {
		return nil, false, err
	}
	rows.sampling = true
	err = l.toHeader(rows)
	for size := 0; err == nil; err = rows.next() {
		if extent(rows.cells) > 0 {
			sample = append(sample, sampleRow{rows.line, slices.Clone(rows.cells)})
		}
		size += rows.size
		if len(sample) == sampleRows || size > sampleBytes {
			break
		}
	}
	broken = isLineError(err)
	if broken || errors.Is(err, io.EOF) && len(sample) > 0 {
		err = nil
	}
	return sample, broken, err
}

// fitScore tells how well the rows make a table of several columns: about the share that are as long as the header.
func (c candidate) fitScore(broken bool) float64 {
	names := c.rows[0].cells
	if len(names) < 2 || slices.ContainsFunc(names, cutAtSeparator) {
		return 0
	}
	score := float64(c.fitting()) / float64(len(c.rows))
	if slices.ContainsFunc(names, func(c cell) bool { return !c.quoted && strings.Contains(c.text, `"`) }) {
		score *= 0.5
	}
	if broken {
		score *= 0.9
	}
	if c.title != "" {
		score *= 0.99
	}
	return score
}

// cutAtSeparator tells whether a cell is the start of a heading such as genres:string[|].
func cutAtSeparator(c cell) bool {
	return !c.quoted && strings.HasSuffix(c.text, "[") && parseHeading(cell{text: c.text + "]"}).suffix != ""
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
	switch {
	case top == 0 || holdsValue(names) && !isHeaderOfYears(rows[top:]) || slices.ContainsFunc(titles, declares):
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

// isHeaderOfYears tells whether the first row is a header, though some of its names are years.
func isHeaderOfYears(rows []sampleRow) bool {
	if slices.ContainsFunc(rows[0].cells, func(c cell) bool { return looksTyped(c.text) && !isYear(c.text) }) {
		return false
	}
	kind := classifyFirstRow(rows)
	return kind == namesRow || kind == yearsRow
}

func declares(r sampleRow) bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return parseHeading(c).suffix != "" })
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
