package csv

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/diag"
)

// The values of ReadOptions.Quotes.
const (
	doubledQuotes   = "double"
	backslashQuotes = "backslash"
	noQuotes        = "none"
)

var backslashEscapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// closingQuote finds the first quote that is not doubled, or gives -1.
func closingQuote(text string, at int) (closing int, doubled bool) {
	for {
		n := strings.IndexByte(text[at:], '"')
		if n < 0 {
			return -1, doubled
		}
		at += n + 1
		if at == len(text) || text[at] != '"' {
			return at - 1, doubled
		}
		at++
		doubled = true
	}
}

// unescapedQuote finds the first quote that no backslash escapes, or gives -1.
func unescapedQuote(text string, at int) (closing int, escaped bool) {
	for ; at < len(text); at++ {
		switch text[at] {
		case '"':
			return at, escaped
		case '\\':
			at++
			escaped = true
		}
	}
	return -1, escaped
}

// suspectQuoting notes which other quoting would explain a cell that is not well formed, and gives the hint to it.
func (s *scanner) suspectQuoting(text string) (hint string) {
	switch {
	case s.quotes != backslashQuotes && strings.Contains(text, `\"`):
		s.otherQuotes = backslashQuotes
		return fmt.Sprintf("; if a backslash escapes quotes, add %s", diag.Quotes.Set(backslashQuotes))
	case s.oftenUnquoted():
		s.otherQuotes = noQuotes
	}
	return fmt.Sprintf("; if quotes are only text, add %s", diag.Quotes.Set(noQuotes))
}

func (s *scanner) noteLooseQuote() {
	if !s.loose && s.oftenUnquoted() && strings.Contains(s.raw, `"`) {
		s.loose = slices.ContainsFunc(s.cells, func(c cell) bool { return !c.quoted && strings.Contains(c.text, `"`) })
	}
}

// suggestedQuotes gives another quoting that the rows so far suggest, if any.
// A program that put "Hi" in quotes would not have left those of say "hi" as they are.
func (s *scanner) suggestedQuotes() string {
	if s.otherQuotes == "" && s.loose && s.enclosed && !s.escaped {
		return noQuotes
	}
	return s.otherQuotes
}

// oftenUnquoted is true for the delimiters whose files often quote nothing.
func (s *scanner) oftenUnquoted() bool { return s.delimiter == "\t" || s.delimiter == doubleColon }

// quoteSpansRows tells whether a row of several lines would be as many whole rows if its quotes were only text.
func (r *rowReader) quoteSpansRows() bool {
	between := len(r.part.headings) - 1
	if r.quotes != "" || !r.oftenUnquoted() || r.part.writtenByUs || r.part.quotedName || between == 0 {
		return false
	}
	first, last := r.raw[:strings.IndexAny(r.raw, "\r\n")], r.raw[strings.LastIndexAny(r.raw, "\r\n"):]
	return strings.Count(first, r.delimiter) == between && strings.Count(last, r.delimiter) == between
}

// withOtherQuotes surveys the table again where its quotes did not fit, and gives the survey that reads it better.
func (s *survey) withOtherQuotes(ctx context.Context, files []string, failure error) (*survey, error) {
	fits := failure == nil && (s.otherQuotes == backslashQuotes && s.long == 0)
	if s.Quotes != "" || s.otherQuotes == "" || fits || failure != nil && !isLineError(failure) {
		return s, failure
	}
	other := *s.settings
	other.Quotes = s.otherQuotes
	again, err := surveyFiles(ctx, files, &other)
	switch {
	case err != nil:
	case other.Quotes == backslashQuotes && (failure != nil || again.long < s.long),
		other.Quotes == noQuotes && again.long <= s.long && again.short <= s.short:
		return again, nil
	}
	return s, failure
}
