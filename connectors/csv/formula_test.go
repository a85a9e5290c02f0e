package csv_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/frame"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestOnlyCellsThatWouldRunGetAnApostrophe(t *testing.T) {
	for text, runs := range map[string]bool{
		`=HYPERLINK("http://example.com")`: true, "=1": true, "+A1": true, "-2+3": true, "+1+1": true, "@SUM(A1)": true,
		"\t=1": true, "\r-A1": true, "- item": true, "-1 A1(": true, "@a|b!c": true,
		"-5": false, "+1.5e3": false, "-5%": false, "-$5": false, "+1 (555) 123-4567 x89": false, "+4512345678": false,
		"@name": false, "@åsa thanks!": false, "-": false, "---": false, "=": false, "\tindented": false, "'=1": false,
		"-03:00": false, "a=b": false,
	} {
		var warnings []string
		opts := csv.WriteOptions{Warn: func(text string) { warnings = append(warnings, text) }}
		f := table(t, []string{"id", "note"}, []any{1, text}, []any{2, "plain"})
		got := written(t, f, opts)
		if strings.Contains(got, "'"+text[:1]) != runs || strings.Contains(got, ":'") != runs ||
			len(warnings) > 0 != runs {
			t.Errorf("%q is written as %q, with %q", text, got, warnings)
		}
		if runs {
			Says(t, warnings, `column "note"`, "WriteOptions.Verbatim")
		}
		checkRoundTrip(t, f, csv.WriteOptions{})
	}
}

func TestVerbatimCellsAndPlainHeadings(t *testing.T) {
	f := table(t, []string{"zip", "note", "other"},
		[]any{"10115", "'=a,b", "'=1"}, []any{"10117", "=1+1", "+45 12"}, []any{"10119", "'+45", nil})
	const rows = "10115,\"'=a,b\",'=1\n10117,=1+1,+45 12\n10119,'+45,\n"
	Equal(t, written(t, f, csv.WriteOptions{}),
		"zip:string,note:'string,other\n10115,\"''=a,b\",'=1\n10117,'=1+1,+45 12\n10119,''+45,\n")
	checkRoundTrip(t, f, csv.WriteOptions{})
	Equal(t, written(t, f, csv.WriteOptions{Verbatim: true}), "zip:string,note,other\n"+rows)
	Equal(t, written(t, f, csv.WriteOptions{Verbatim: true, PlainHeadings: true}), "zip,note,other\n"+rows)
	plain := csv.WriteOptions{PlainHeadings: true}
	Equal(t, written(t, table(t, []string{"zip"}, []any{"10115"}, []any{nil}), plain), "zip\n10115\n\"\"\n")

	name := filepath.Join(t.TempDir(), "t.csv")
	for where, f := range map[string]*frame.Frame{
		`row 2, column "note"`: f, "the header": table(t, []string{"=A1"}, []any{1}),
	} {
		Fails(t, csv.Write(t.Context(), name, f.Stream(), plain), where, "WriteOptions.PlainHeadings",
			"WriteOptions.Verbatim")
		_, err := os.Stat(name)
		Equal(t, os.IsNotExist(err), true)
	}
}
