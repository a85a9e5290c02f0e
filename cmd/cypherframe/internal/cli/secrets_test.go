package cli

import (
	"maps"
	"slices"
	"testing"

	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestWhatASubmissionWithholds(t *testing.T) {
	for name, v := range map[string]string{
		"A":          "test-word",
		"B":          "neo4j://u:pw@h",
		"C":          "sig",
		"D":          "w",
		"API_TOKEN":  "t",
		"STAGE":      "test",
		"PASSENGERS": "new.csv",
		"WHO":        "u",
	} {
		t.Setenv(name, v)
	}
	s := &submission{Text: []byte(`{version: 1, from: "postgres://${WHO}:${A}@h", to: "${B:-neo4j://other}", tables: {
		a: {file: "https://h/a.csv?sig=${C}"}, b: {file: "${PASSENGERS:-old.csv}"},
		c: {query: q, from: {url: "mysql://h", password: "${D}"},
			params: {stage: "${STAGE:-prod}", token: "${API_TOKEN}"}}}}`)}
	testenv.OK(t, s.splitVariables("job.yaml"))
	testenv.Equal(t, slices.Sorted(maps.Keys(s.Variables)), []string{"PASSENGERS", "STAGE", "WHO"})
	testenv.Equal(t, slices.Sorted(slices.Values(s.Withheld)), []string{"A", "API_TOKEN", "B", "C", "D"})
	_, err := s.parse(func(name string) (string, bool) { return map[bool]string{true: "x"}[name != "B"], name != "B" })
	testenv.Fails(t, err, "a worker lacks the variable B")

	for _, text := range []string{
		`to: "neo4j://u:hunter2@h"`, `to: {url: "neo4j://h", password: hunter2}`,
		`from: "postgres://h/db?password=hunter2"`, `to: "neo4j://u:${A:-hunter2}@h"`,
		`tables: {t: {file: "http://u:hunter2@h/a.csv"}}`, `tables: {t: {file: "https://hunter2@h/a.csv"}}`,
		`tables: {t: {file: "https://h/a.csv?sig=hunter2"}}`,
		`from: "postgres://u:hunter/2@h"`, `from: "cosmos://:12/hunter==@h/d/g"`, `from: "mysql://u:hunter?2@h"`,
		`tables: {t: {file: "https://u:hunter/2@h/a.csv"}}`,
	} {
		testenv.Fails(t, (&submission{Text: []byte(text)}).splitVariables("job.yaml"), "has a password")
	}
}

func TestAVariableWithAnInvalidURLIsWithheld(t *testing.T) {
	t.Setenv("SOURCE", "postgres://u:hunter/2@h")
	t.Setenv("HOST", "h:5432")
	s := &submission{
		Text: []byte(`{from: "${SOURCE}", tables: {a: {query: q, from: "postgres://${HOST}/db?user=a@b"}, b: {file: ` +
			`"https://h:8443/me@home.csv"}}}`),
	}
	testenv.OK(t, s.splitVariables("job.yaml"))
	testenv.Equal(t, s.Withheld, []string{"SOURCE"})
}

func TestASubmissionHasItsMachinesDatabase(t *testing.T) {
	s := &submission{File: "job.yaml", Text: []byte(`to: "neo4j://h"`)}
	t.Setenv("CYPHERFRAME_TO_DATABASE", "other")
	_, to, err := s.identify()
	testenv.OK(t, err)
	testenv.Equal(t, to, "neo4j://h/other")
	testenv.Equal(t, testenv.Must(s.parse(nil)).To.Database, "other")
}
