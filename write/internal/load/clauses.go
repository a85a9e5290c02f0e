package load

import (
	"regexp"
	"slices"
	"strings"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/internal/base/lists"
)

// This file rewrites a user's statement, so that it tells for which rows it has found something.

const (
	// quoted matches strings, comments and quoted names.
	quoted = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|//[^\n]*|/\*.*?\*/|` + "`[^`]*`"

	position     = "`row position`"
	numberedRows = "UNWIND range(0, size($rows) - 1) AS " + position + " " +
		"WITH " + position + ", $rows[" + position + "] AS row\n"
	returnPositions = "\nRETURN collect(DISTINCT " + position + ")"
)

// token also takes in what shows a word to be a name: a dot, a colon, a dollar sign, or AS.
var token = regexp.MustCompile(`(?is)` + quoted +
	`|(?:[.:$]\s*|\b(?:AS|STARTS|ENDS)\s+)?[\pL\pN_]+(?:[.:][\pL\pN_]+)*|\S`)

// word is a token outside all brackets, in capitals, with its place in the statement.
type word struct {
	text       string
	start, end int
}

// clauses is a statement without its RETURN, whose values nobody reads.
type clauses struct {
	text  string
	words []word
	// joined is set where it has several parts, as with UNION.
	joined bool
}

func newClauses(cypher string) clauses {
	s := clauses{text: cypher}
	depth := 0
	for _, at := range token.FindAllStringIndex(cypher, -1) {
		text := strings.ToUpper(cypher[at[0]:at[1]])
		switch {
		case text == "(" || text == "[" || text == "{":
			depth++
		case text == ")" || text == "]" || text == "}":
			depth--
		case depth == 0 && !strings.HasPrefix(text, "//") && !strings.HasPrefix(text, "/*"):
			s.words = append(s.words, word{text, at[0], at[1]})
		}
	}
	s = s.before(s.index(";"))
	s.joined = s.has("UNION")
	if at := s.index("RETURN"); at >= 0 {
		s.joined = s.joined || clauses{words: s.words[at:]}.has("NEXT")
		return s.before(at)
	}
	if at := s.index("FINISH"); at == len(s.words)-1 {
		return s.before(at)
	}
	return s
}

// labelsIn gives the labels and types that a statement names outside maps and subqueries, in order.
func labelsIn(cypher string) (labels []string) {
	depth, last := 0, ""
	for _, text := range token.FindAllString(cypher, -1) {
		_, names, labelled := strings.Cut(text, ":")
		switch {
		case text == "{":
			depth++
		case text == "}":
			depth--
		case depth > 0 || strings.ContainsAny(text[:1], `'"/`):
		case last == ":":
			labels = append(labels, strings.Trim(text, "`"))
		case labelled && names != "" && text[0] != '`':
			labels = append(labels, strings.Split(strings.TrimSpace(names), ":")...)
		}
		last = text
	}
	return slices.Compact(lists.Sorted(labels))
}

func (s clauses) index(texts ...string) int {
	return slices.IndexFunc(s.words, func(w word) bool { return slices.Contains(texts, w.text) })
}

func (s clauses) has(texts ...string) bool { return s.index(texts...) >= 0 }

// before cuts the statement at a word. It takes -1 for none.
func (s clauses) before(at int) clauses {
	if at >= 0 {
		s.text = s.text[:s.words[at].start]
		s.words = s.words[:at]
	}
	return s
}

// traced gives the whole statement, with each row's position carried to the end. It gives "" where a row
// can vanish although it was found, as with an empty list, or where the position would change the meaning.
func (s clauses) traced() string {
	if s.joined || s.has("UNWIND", "CALL", "LOAD", "DISTINCT") {
		return ""
	}
	var out strings.Builder
	copied := 0
	for i, w := range s.words {
		if w.text == "WITH" && i+1 < len(s.words) && s.words[i+1].text != "*" {
			out.WriteString(s.text[copied:w.end] + " " + position + ",")
			copied = w.end
		}
	}
	return numberedRows + out.String() + s.text[copied:] + returnPositions
}

// searchInValue matches COLLECT { and the start of a pattern comprehension, among tokens that spaces part.
var searchInValue = regexp.MustCompile(`(?i) COLLECT \{ | \[ (\S+ = )?\( `)

// conditional tells that a row can reach the end although nothing was found for it.
func (s clauses) conditional() bool {
	tokens := slices.DeleteFunc(token.FindAllString(s.text, -1), func(t string) bool {
		return strings.ContainsAny(t[:1], `'"/`)
	})
	return s.has("OPTIONAL", "FOREACH") || searchInValue.MatchString(strings.Join(tokens, " "))
}

// probe gives a statement that runs only the MATCH clauses at the start, or "" if there are none.
func (s clauses) probe() string {
	if s.joined || s.index("MATCH") != 0 {
		return ""
	}
	end := s.index("OPTIONAL", "WITH", "UNWIND", "CALL", "LOAD", "FOREACH",
		"CREATE", "INSERT", "MERGE", "SET", "REMOVE", "DETACH", "NODETACH", "DELETE")
	if end < 0 {
		return ""
	}
	return numberedRows + s.before(end).text + returnPositions
}

// aggregates tells that the plan of a traced statement brings rows together before its own RETURN does.
// The left children are the way of the rows, and the others are subqueries.
func aggregates(plan neo4j.Plan) bool {
	count := 0
	for plan != nil {
		if strings.Contains(plan.Operator(), "Aggregation") {
			count++
		}
		if len(plan.Children()) == 0 {
			break
		}
		plan = plan.Children()[0]
	}
	return count != 1
}
