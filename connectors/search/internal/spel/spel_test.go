package spel_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/connectors/search/internal/spel"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

var ada = &spel.Entity{ID: "7", Labels: []string{"User", "Admin"}, Hidden: []string{"pin"}, Properties: map[string]any{
	"name": "Åda Lovelace", "age": int64(36), "digits": "12", "pin": int64(1), "big": int64(1) << 40, "tenth": 0.1,
	"tags": []any{"a", "b"},
	"july": int64(1469543700000), "december": "1735549500000",
	"day": schema.DateOf(time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)),
}}

var follows = &spel.Entity{ID: "3", Type: "FOLLOWS", Start: ada, End: &spel.Entity{ID: "8", Partial: true}}

func run(source string, on *spel.Entity) (v any, warnings []string, _ error) {
	e, err := spel.Compile(source, on.Type != "", func(text string) { warnings = append(warnings, text) })
	if err == nil {
		v, err = e.Run(on)
	}
	return v, warnings, err
}

func TestResults(t *testing.T) {
	for on, cases := range map[*spel.Entity]map[string]any{ada: {
		"hasLabel('User') AND not hasLabel('user') && allNodes()": true, "hasProperty('x') or FALSE": false,
		"!getProperty('x')": true,
		"getProperty('x')":  nil, "getProperty('x', 'y')": "y", "getProperty('x') ?: 5": 5, "'' ?: 'e'": "e",
		"getProperty('x')?.trim()": nil, "getProperty('x').toLower()": nil,
		"getProperty('age') gt 18 ? 'adult' : 'child'": "adult", "getProperty('x') > 18": false,
		"getProperty('age') == 36.0": true, "getProperty('x') == null": true,
		"7 / 2": 3, "7 / 2d": 3.5, "-7 mod 4 + 1L": -2, "getProperty('x') * 2": nil, "'n' + 1 + 2.0": "n12.0",
		"'it''s' + \"\\d\"":      `it's\d`,
		"getId() + getGraphId()": 14, "getGraphType()": "node", "getLabels()": []any{"Admin", "User"},
		"getLabels().length": 2, "labels[0]": "Admin", "getLabels()[2]": nil,
		"getProperties()['age']": 36, "getProperties().containsKey('pin')": false, "getProperty('pin')": 1,
		"{1, 2}.contains(2)": true, "getProperty('tags').size()": 2,
		"asString('age')": "36", "asInt('digits')": 12, "asLong('big')": 1 << 40, "asFloat('tenth')": 0.1,
		"asFloat('big')": 1.0995116e12, "asDouble('age')": 36.0, "asInt('x')": nil,
		"getProperty('name').toLower().replace(' ', '')":    "ådalovelace",
		"getProperty('name').substring(1, 3).toUpperCase()": "DA", "getProperty('name').indexOf('L')": 4,
		`getProperty('name').replaceAll('(\S+)\s(\S+)', '$2_$1\$')`: "Lovelace_Åda$",
		"'aa'.replaceFirst('a', 'b')":                               "ba", "'a,b,,'.split(',')": []any{"a", "b"},
		"'ab'.substring(5)":                 "",
		"getProperty('name') matches 'Å.*'": true, "getProperty('name').matches('da')": false,
		"getProperty('name').startsWith('Å') && ' '.trim().isEmpty()": true,
		"'ab'.replaceAll('(a)(?<n>b)', '$10${n}$0')":                  "a0bab",
		"hasProperty('x') ? formatTime('x', 'yyyy') : 'none'":         "none",
		"formatTime('july', 'yyyy-MM-dd HH:mm')":                      "2016-07-26 14:35",
		"formatTime('july', 'YYYY-mm-DD')":                            "2016-07-26",
		"formatTime('december', 'YYYY-MM-dd')":                        "2024-12-30",
		"formatTime('december', 'YYYY.mm.DD w')":                      "2025.05.365 1",
		"formatTime('july', 'EEE d MMM yy h a " +
			"''o''''clock'' XXX', 'Asia/Tokyo')": "Tue 26 Jul 16 11 PM o'clock +09:00",
		"'annulled'.contains(getProperty('x'))":                         false,
		strings.Repeat("(", 60) + "null" + strings.Repeat(" ?: 1)", 60): 1,
		"formatTime('july', 'H Z z', 'GMT+2')":                          "16 +0200 GMT+02:00",
		"formatTime('day', 'yyyyMMdd', 'America/Lima')":                 "20240229",
	}, follows: {
		"isType('FOLLOWS') && hasType('FOLLOWS') && allRelationships()": true, "getType().toLowerCase()": "follows",
		"type": "FOLLOWS", "getGraphType()": "relationship",
		"getEndNodeGraphId() - getStartNodeGraphId()": 1, "getStartNode().getProperty('age')": 36,
		"startNode.labels.length": 2, "getEndNode().hasLabel('User')": false,
	}} {
		for source, want := range cases {
			t.Run(source, func(t *testing.T) {
				got, _, err := run(source, on)
				OK(t, err)
				Same(t, got, want)
			})
		}
	}
}

func TestFaultsShowAtTheStart(t *testing.T) {
	for source, phrase := range map[string]string{
		"": "empty", "hasLabel('a'": "unexpected end", "hasLabel('a)": "not closed", "hasLabel(‘a’)": "curly",
		"getId() = 1": "compare with ==", strings.Repeat("(", 20000): "longer than",
		"isType('A')": `a node has no function "isType"`, "haslabel('A')": "hasLabel", "hasLabel()": "takes 1 argument",
		"getProperty('a').getClass()": `no method "getClass"`,
		"T(java.lang.System).exit(0)": "calls Java", "new java.io.File('x')": "calls Java", "#root": "calls Java",
		"$env": "no function", "now()": "no function", "1..1000000": "cannot use",
		"let a = 1; a": "unexpected", "'a' + query('RETURN 1')": "whole expression",
		"query('RETURN ' + getId())": "whole expression", "getStartNode().getId()": "no function",
		"formatTime('a', 'yyyy', 'Mars')": "unknown time zone", "formatTime('a', 'yyyyTHH')": "cannot have T",
		"'a'.replaceAll('(?=a)', '')": "RE2", "'a'.split(getId())": "in quotes",
	} {
		_, err := spel.Compile(source, false, func(string) {})
		Fails(t, err, phrase)
	}
	_, err := spel.Compile("getStartNode()", true, nil)
	Fails(t, err, "is no value")
}

func TestFailuresAndWarnings(t *testing.T) {
	for source, phrase := range map[string]string{
		"asInt('big')": "no 32-bit integer", "asLong('name')": `"name"`, "getProperty('age').trim()": "is for text",
		"getProperty('name') > 1": "cannot be compared", "1 / 0": "by zero",
		"getProperty('big') * getProperty('big')": "too large", "formatTime('x', 'yyyy')": `lacks the property "x"`,
		"formatTime('tenth', 'yyyy')": "epoch milliseconds",
		"'a'.replaceAll('(a)', '$2')": "names no group", "'a'.replaceFirst('a', '$x')": "names no group",
		"'a'.replaceAll('a', '${n}')": "names no group",
		"getProperty('age') && true":  "neither true nor false",
		"hasLabel(1)":                 "cannot take a value of the type integer",
	} {
		_, _, err := run(source, ada)
		Fails(t, err, phrase)
	}
	_, _, err := run("getEndNode().getProperty('name')", follows)
	Fails(t, err, "only the key")
	for source, phrase := range map[string]string{
		"'a' + getProperty('x')":           `the word "null"`,
		"formatTime('july', 'YYYY-mm-DD')": "read as yyyy-MM-dd",
		"formatTime('july', 'YYYY')":       "year of the week",
	} {
		_, warnings, _ := run(source, ada)
		Says(t, warnings, phrase)
	}
}

func FuzzExpression(f *testing.F) {
	for _, seed := range []string{
		"getProperty('a') ?: {1, 2d}[0]", "formatTime('july', 'YY''x''', 'GMT-1')",
		"!labels.contains('a') ? 'b'.substring(1, 0) : -1 % 2", "startNode.id",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, on := range []*spel.Entity{ada, follows} {
			e, err := spel.Compile(source, on.Type != "", func(string) {})
			if err == nil && e.Query == "" {
				_, err = e.Run(on)
			}
			// expr-lang turns a panic into an error.
			if err != nil && !strings.Contains(source, "error") && (strings.Contains(err.Error(), "runtime error") ||
				strings.Contains(err.Error(), "interface conversion")) {
				t.Fatal(err)
			}
		}
	})
}
