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

// eitherQuotes takes both escapes. It is for Scan.
const eitherQuotes = "either"

// closingQuote finds the first quote that is not escaped, or gives -1.
func (s *scanner) closingQuote(at int) (closing int, escaped bool) {
	backslashes := s.quotes == backslashQuotes || s.quotes == eitherQuotes
	for text := s.text; at < len(text); at += 2 {
		for backslashes && at < len(text) && text[at] != s.quote && text[at] != '\\' {
			at++
		}
		if !backslashes {
			n := strings.IndexByte(text[at:], s.quote)
			if n < 0 {
				break
			}
			at += n
		}
		doubled := s.quotes != backslashQuotes && at+1 < len(text) && text[at+1] == s.quote
		if at < len(text) && text[at] == s.quote && !doubled {
			return at, escaped
		}
		escaped = true
	}
	return -1, escaped
}

// unescape takes the text between the quotes of a cell.
func (s *scanner) unescape(text string) string {
	if s.escapes == nil {
		quote := string(rune(s.quote))
		var pairs []string
		if s.quotes != backslashQuotes {
			pairs = append(pairs, quote+quote, quote)
		}
		if s.quotes == backslashQuotes || s.quotes == eitherQuotes {
			pairs = append(pairs, `\`+quote, quote, `\\`, `\`)
		}
		s.escapes = strings.NewReplacer(pairs...)
	}
	return s.escapes.Replace(text)
}

// suspectQuoting notes which other quoting would explain a cell that is not well formed, and gives the hint to it.
func (s *scanner) suspectQuoting(text string) (hint string) {
	switch {
	case s.fixed:
		return ""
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
