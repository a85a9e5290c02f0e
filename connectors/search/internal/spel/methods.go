package spel

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file has Java's common methods of text, lists and maps. Positions count characters.

func ofText(fn func(string) string) method {
	return method{on: text, run: func(args ...any) (any, error) { return fn(args[0].(string)), nil }}
}

func ofTwo(fn func(s, other string) any) method {
	return method{on: text, takes: "T", run: func(args ...any) (any, error) {
		return fn(args[0].(string), args[1].(string)), nil
	}}
}

func position(find func(s, part string) int) method {
	return ofTwo(func(s, part string) any {
		if at := find(s, part); at >= 0 {
			return int64(utf8.RuneCountInString(s[:at]))
		}
		return int64(-1)
	})
}

// ofPattern makes a method whose first argument is a regular expression, which form completes.
func ofPattern(takes, form string, fn func(pattern *regexp.Regexp, s string, rest []any) (any, error)) method {
	return method{on: text, takes: takes, prepare: func(fixed []string, _ func(string)) (function, error) {
		pattern, err := regexp.Compile(fmt.Sprintf(form, fixed[0]))
		if err != nil {
			return nil, fmt.Errorf("%w: patterns are those of RE2, with no look-around", err)
		}
		return func(args ...any) (any, error) { return fn(pattern, args[0].(string), args[2:]) }, nil
	}}
}

var javaMark = regexp.MustCompile(`(?s)\\.|\$(?:\d+|\{\w+\})?`)

// template gives Go's form of a replacement. Like Java it refuses a group that the pattern lacks,
// for which Go would put nothing.
func template(pattern *regexp.Regexp, replacement string) (_ string, failure error) {
	replacement = javaMark.ReplaceAllStringFunc(replacement, func(mark string) string {
		if mark[0] == '\\' {
			return strings.ReplaceAll(mark[1:], "$", "$$")
		}
		if strings.HasPrefix(mark, "${") && pattern.SubexpIndex(mark[2:len(mark)-1]) >= 0 {
			return mark
		}
		for end := min(len(mark), 5); end > 1; end-- { // the number takes as many digits as name a group
			if group, err := strconv.Atoi(mark[1:end]); err == nil && group <= pattern.NumSubexp() {
				return fmt.Sprintf("${%d}%s", group, mark[end:])
			}
		}
		failure = fmt.Errorf(`the %s in the replacement names no group of the pattern: for a dollar sign, write \$`,
			mark)
		return ""
	})
	return replacement, failure
}

func replacer(most int) method {
	return ofPattern("QT", "%s", func(pattern *regexp.Regexp, s string, rest []any) (any, error) {
		matches := pattern.FindAllStringSubmatchIndex(s, most)
		if matches == nil {
			return s, nil
		}
		replacement, err := template(pattern, rest[0].(string))
		if err != nil {
			return nil, err
		}
		out, done := []byte{}, 0
		for _, at := range matches {
			out = pattern.ExpandString(append(out, s[done:at[0]]...), replacement, s, at)
			done = at[1]
		}
		return string(out) + s[done:], nil
	})
}

func length(args ...any) (any, error) {
	switch v := args[0].(type) {
	case string:
		return int64(utf8.RuneCountInString(v)), nil
	case []any:
		return int64(len(v)), nil
	case map[string]any:
		return int64(len(v)), nil
	}
	return nil, fmt.Errorf("%s has no length", describe(args[0]))
}

// item gives null past the end.
func item(args ...any) (any, error) {
	at, isInteger := args[1].(int64)
	switch v := args[0].(type) {
	case nil:
		return nil, nil
	case map[string]any:
		return v[Text(args[1])], nil
	case string:
		return item(value.Strings(strings.Split(v, "")), args[1])
	case []any:
		if isInteger && at >= 0 && at < int64(len(v)) {
			return v[at], nil
		}
		if isInteger {
			return nil, nil
		}
	}
	return nil, fmt.Errorf("%s has no item %s", describe(args[0]), describe(args[1]))
}

func contains(args ...any) (any, error) {
	switch v := args[0].(type) {
	case string:
		return args[1] != nil && strings.Contains(v, Text(args[1])), nil
	case []any:
		return slices.ContainsFunc(v, func(own any) bool { return equal(own, args[1]) }), nil
	case map[string]any:
		return args[1] != nil && v[Text(args[1])] != nil, nil
	}
	return nil, fmt.Errorf("%s is no text, list or map", describe(args[0]))
}

// substring keeps within the text.
func substring(args ...any) (any, error) {
	runes := []rune(args[0].(string))
	bound := func(v any) int64 { return min(max(v.(int64), 0), int64(len(runes))) }
	if len(args) > 2 {
		runes = runes[:bound(args[2])]
	}
	return string(runes[bound(args[1]):]), nil
}

var valueMethods = map[string]method{
	"toLowerCase": ofText(strings.ToLower), "toLower": ofText(strings.ToLower),
	"toUpperCase": ofText(strings.ToUpper), "toUpper": ofText(strings.ToUpper),
	"trim":             ofText(strings.TrimSpace),
	"concat":           ofTwo(func(s, other string) any { return s + other }),
	"startsWith":       ofTwo(func(s, other string) any { return strings.HasPrefix(s, other) }),
	"endsWith":         ofTwo(func(s, other string) any { return strings.HasSuffix(s, other) }),
	"equalsIgnoreCase": ofTwo(func(s, other string) any { return strings.EqualFold(s, other) }),
	"indexOf":          position(strings.Index),
	"lastIndexOf":      position(strings.LastIndex),
	"substring":        {on: text, takes: "II", optional: 1, run: substring},
	"replace": {on: text, takes: "TT", run: func(args ...any) (any, error) {
		return strings.ReplaceAll(args[0].(string), args[1].(string), args[2].(string)), nil
	}},
	"replaceAll":   replacer(-1),
	"replaceFirst": replacer(1),
	"matches": ofPattern("Q", `^(?:%s)$`, func(pattern *regexp.Regexp, s string, _ []any) (any, error) {
		return pattern.MatchString(s), nil
	}),
	"split": ofPattern("Q", "%s", func(pattern *regexp.Regexp, s string, _ []any) (any, error) {
		parts := pattern.Split(s, -1)
		for s != "" && len(parts) > 0 && parts[len(parts)-1] == "" {
			parts = parts[:len(parts)-1]
		}
		return value.Strings(parts), nil
	}),

	"toString": {run: func(args ...any) (any, error) { return Text(args[0]), nil }},
	"equals":   {takes: "A", run: func(args ...any) (any, error) { return equal(args[0], args[1]), nil }},
	"length":   {run: length}, "size": {run: length},
	"get": {takes: "A", run: item}, "charAt": {takes: "I", run: item},
	"contains": {takes: "A", run: contains}, "containsKey": {takes: "A", run: contains},
	"isEmpty": {run: func(args ...any) (any, error) {
		n, err := length(args...)
		return n == int64(0), err
	}},
}
