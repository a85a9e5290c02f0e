package pipeline_test

import (
	"strings"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestAHintNamesAKeyOfTheTable(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ text, given, hint string }{
		{"1,2\n3,4\n", "", "no_header: true"},
		{"1,2\n3,4\n", "", "header_line: 1"},
		{"id,s\n1,NULL\n", "", `null: "NULL"`},
		{"id,s\n1,\xe9\n", "", "encoding: windows-1252"},
		{"id\ts\n1\t\"a\n2\tb\"\n", "", "quotes: none"},
		{"id,d\n1,01/02/2024\n", "", "date_order: dmy"},
		{"id,n\n1,\"1,234\"\n", "", `decimal: ","`},
		{"id,s\n1,=A1\n", "", "verbatim: true"},
		{"id,s\n1,=A1\n", "plain_headings: true,", "verbatim: true"},
	} {
		job := func(keys string) *project {
			text := "version: 1\ntables:\n  a: {file: a.csv, output: b.csv, " + c.given + keys + "}\n"
			return newProject(t, "", "job.yaml", text, "a.csv", c.text)
		}
		report, err := job("").run()
		said := report.Warnings
		if err != nil {
			said = append(said, err.Error())
		}
		Says(t, said, c.hint)
		Equal(t, strings.Contains(strings.Join(said, ""), " --"), false)
		Equal(t, strings.Contains(strings.Join(job(c.hint).mustRun().Warnings, ""), c.hint), false)
	}
}

func TestACellLikeAnOptionIsQuotedAsItIs(t *testing.T) {
	t.Parallel()
	const text = "version: 1\ntables:\n  a: {file: a.csv, output: b.csv}\n"
	p := newProject(t, "", "job.yaml", text, "a.csv", "id,n\n1,5\n2,see ReadOptions.Names\n")
	Says(t, p.mustRun().Warnings, `"see ReadOptions.Names"`)
}
