package csv

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// commentMark starts a line that is most likely a comment. With no space after the #, it is most likely a row.
const commentMark = "# "

// comments are the lines at the top of a file that start with #.
type comments struct {
	first, last comment
	// tight is the first with no space after its #, if any.
	tight comment
}

type comment struct {
	at   int // the number of lines before it
	text string
}

// findComments gives nil if there are none, or nothing else.
func (f *finder) findComments(skip int) (*comments, error) {
	lines, err := newScanner(f.ctx, f.file, f.encoding, layout{delimiter: ","})
	if err != nil {
		return nil, err
	}
	var r *comments
	for at := 0; ; at++ {
		line, err := lines.nextLine()
		switch {
		case errors.Is(err, io.EOF) || isLineError(err):
			return nil, nil
		case err != nil:
			return nil, err
		case at < skip || strings.TrimSpace(line) == "":
			continue
		case line[0] != '#':
			return r, nil
		case r == nil:
			r = &comments{first: comment{at, line}}
		}
		r.last = comment{at, line}
		if r.tight.text == "" && !strings.HasPrefix(strings.TrimLeft(line, "#")+" ", " ") {
			r.tight = r.last
		}
	}
}

// belowComments finds the table in a file that starts with comments, or with rows that look like them.
func (f *finder) belowComments(r *comments) (candidate, error) {
	below, err := f.detect(r.last.at + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return below, err
	}
	top, err := f.detect(r.first.at)
	if err != nil || len(below.rows) == 0 || len(top.rows) > 0 && top.title == "" && declares(top.rows[0]) {
		return top, err
	}
	below.commented = true
	if below.numeric {
		return below, nil
	}
	for _, line := range []comment{r.first, r.tight, r.last} {
		if line.text == "" {
			continue
		}
		c, err := f.detect(line.at)
		if err != nil {
			return c, err
		}
		if f.startsTable(c, line.text) {
			c.commented = line != r.first
			return c, nil
		}
	}
	switch {
	case below.score == 0 && (top.score > 0 || !strings.HasPrefix(r.first.text, commentMark)) && top.regular():
		return top, nil
	case r.tight.text != "" && below.title == "":
		below.title = value.Brief(r.tight.text)
	}
	return below, nil
}

// startsTable tells whether a line that starts with # is the first row of a table, as #id,name and #ff0000,red are.
func (f *finder) startsTable(c candidate, line string) bool {
	if c.score == 0 || c.title != "" {
		return false
	}
	first, body := c.rows[0], c.rows[1:]
	if !strings.HasPrefix(line, commentMark) {
		return 2*count(body, func(r sampleRow) bool { return extent(r.cells) > len(first.cells) }) <= len(body)
	}
	if f.headless() || len(body) == 0 || !c.regular() || len(body[0].cells) != len(first.cells) {
		return false
	}
	spaced := func(r sampleRow) bool {
		return slices.ContainsFunc(r.cells, func(c cell) bool { return !c.quoted && strings.HasPrefix(c.text, " ") })
	}
	prose := spaced(first) && !spaced(body[0])
	return !prose && (holdsValue(body[0]) || classifyFirstRow(body) != namesRow)
}
