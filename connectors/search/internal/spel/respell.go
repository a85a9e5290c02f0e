package spel

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// This file gives Spring's spelling in that of expr-lang.

// mark starts each name, so that none is taken for a word of expr-lang, and a member differs from an index.
const mark = "spring__"

// mostBytes bounds the depth to which the parser recurses.
const mostBytes = 10_000

var (
	token = regexp.MustCompile(
		`'(?:[^']|'')*'|"(?:[^"]|"")*"|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?[lLdDfF]?|` +
			`(?:\.\s*)?[\pL_$][\pL\d_$]*|//|/\*|(?s:.)`)
	words = map[string]string{
		"and": "&&", "or": "||", "not": "!", "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
		"div": "/", "mod": "%",
		"null": "nil", "true": "true", "false": "false", "matches": "matches", "{": "[", "}": "]",
	}
	identifier = regexp.MustCompile(`^(\.\s*)?([\pL_$].*)`)
)

func respell(source string) (_ string, err error) {
	if strings.TrimSpace(source) == "" {
		return "", errors.New("it is empty")
	}
	if len(source) > mostBytes {
		return "", fmt.Errorf("it is longer than %d bytes", mostBytes)
	}
	respelled := token.ReplaceAllStringFunc(source, func(t string) string {
		switch quote := t[:1]; {
		case t == "'" || t == `"`:
			err = errors.New("a quote is not closed: write a quote within text twice")
		case utf8.RuneCountInString(t) == 1 && strings.ContainsAny(t, "‘’“”"):
			err = errors.New("it has curly quotes: use straight ones")
		case quote == "'" || quote == `"`:
			return strconv.Quote(strings.ReplaceAll(t[1:len(t)-1], quote+quote, quote))
		case quote >= "0" && quote <= "9":
			if strings.ContainsAny(t, "dDfF") && !strings.ContainsAny(t, ".eE") {
				return t[:len(t)-1] + ".0"
			}
			return strings.TrimRight(t, "lLdDfF")
		case t == "T" || t == "new" || t == "#" || t == "@":
			err = errors.New("it calls Java, which a mapping cannot: docs/guides/search.md lists the functions")
		case t == "`" || t == "//" || t == "/*":
			err = errUnsupported
		case words[strings.ToLower(t)] != "":
			return words[strings.ToLower(t)]
		}
		return identifier.ReplaceAllString(t, "${1}"+mark+"${2}")
	})
	return respelled, err
}
