package csv_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestWaysToSaveOneTable(t *testing.T) {
	const (
		clean = "id,name,born,score,ok\n1,Zoë,1990-03-25,1234.5,true\n2,Bo,2001-07-04,-3,false\n"
		want  = `id:integer 1 2 | name:string "Zoë" "Bo" | born:date 1990-03-25 2001-07-04 | score:float 1234.5 -3.0 ` +
			`| ok:boolean true false`
	)
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	dates := func(first, second string) string { return with("1990-03-25", first, "2001-07-04", second) }
	encoded := func(e encoding.Encoding) string {
		text, err := e.NewEncoder().String(clean)
		testenv.OK(t, err)
		return text
	}
	for name, c := range map[string]struct {
		text, warning string
		opts          csv.ReadOptions
	}{
		"clean":             {text: clean},
		"semicolons":        {text: with(",", ";")},
		"tabs":              {text: with(",", "\t")},
		"bars":              {text: with(",", "|")},
		"named delimiter":   {text: with(",", "§"), opts: csv.ReadOptions{Delimiter: '§'}},
		"sep line":          {text: "sep=^\r\n" + with(",", "^")},
		"CRLF":              {text: with("\n", "\r\n")},
		"CR":                {text: with("\n", "\r")},
		"no last line end":  {text: strings.TrimSpace(clean)},
		"blank lines":       {text: "\n" + with("\n", "\n \n\n")},
		"empty rows below":  {text: clean + ",,,,\n,,,,\n"},
		"empty row between": {text: with("true\n", "true\n,,,,\n"), warning: "line 3: the row is empty"},
		"closing delimiter": {text: with("\n", ",\n")},
		"padding":           {text: with(",", ", ")},
		"all in quotes":     {text: strings.TrimSuffix(`"`+with(",", `","`, "\n", "\"\n\""), `"`)},
		"UTF-8 mark":        {text: "\uFEFF" + clean},
		"UTF-16LE mark":     {text: encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))},
		"UTF-16BE mark":     {text: encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM))},
		"named encoding":    {text: encoded(charmap.Windows1252), opts: csv.ReadOptions{Encoding: "latin1"}},
		"gzip":              {text: gzipped("\uFEFF" + clean)},
		"title":             {text: "Staff\n\n" + clean, warning: "line 3 is read as the header"},
		"title with commas": {text: "Staff, 2024\n" + with(",", ";"), warning: "ReadOptions.HeaderLine"},
		"padded title":      {text: "Staff,,,,\n,,,,\n" + clean, warning: "ReadOptions.HeaderLine"},
		"two-row header":    {text: "Who,,,What,\n" + with("id", "id:int"), warning: "ReadOptions.HeaderLine"},
		"named header line": {text: "a,b,c,d,e\n\"\n" + clean, opts: csv.ReadOptions{HeaderLine: 3}},
		"typed header":      {text: with("id", "id:LONG", "score", "score:Double", "born", "born:date")},
		"letter case":       {text: with("true", "TRUE", "false", "False")},
		"decimal comma":     {text: with(",", ";", "1234.5", "1234,5")},
		"quoted comma":      {text: with("1234.5", `"1234,5"`)},
		"thousands commas":  {text: with("1234.5", `"1,234.5"`)},
		"thousands points":  {text: with(",", ";", "1234.5", "1.234,5")},
		"thousands spaces":  {text: with("1234.5", "1\u202F234.5")},
		"exponent, minus":   {text: with("1234.5", "1.2345E+03", ",-3", ",−3")},
		"day first":         {text: dates("25/03/1990", "04/07/2001")},
		"month first":       {text: dates("3/25/1990", "7/4/2001")},
		"dates with points": {text: dates("25.03.1990", "4.7.2001")},
		"year first":        {text: dates("1990/03/25", "2001/7/4")},
		"month names":       {text: dates("25-MAR-1990", `"July 4, 2001"`)},
		"years of two digits": {
			text: dates("25/03/90", "04/07/01"), opts: csv.ReadOptions{DateOrder: "DMY"}, warning: "1969 to 2068",
		},
	} {
		t.Run(name, func(t *testing.T) { check(t, mustRead(t, c.text, c.opts), want, c.warning) })
	}
}

func TestRows(t *testing.T) {
	for name, c := range map[string]struct{ text, want, warning string }{
		"null and empty": {"a,b\n,\"\"\nx,\n", `a:string null "x" | b:string "" null`, ""},
		"all in quotes":  {"\"a\",\"b\"\n\"\",\"x\"\n\"\",\"\"\n", `a:null null | b:string "x"`, ""},
		"quotes": {
			"a,b\n\"x,\"\"y\"\"\r\nz\",5\" disk\n", `a:string "x,\"y\"\r\nz" | b:string "5\" disk"`, "",
		},
		"TSV quotes nothing": {"a\tb\n\"x\" y\tz\n", `a:string "\"x\" y" | b:string "z"`, ""},
		"spaces are kept":    {"a,b\n x , 1 \n", `a:string " x " | b:integer 1`, ""},
		"others' apostrophe": {"a,b:string\n'=1,'=2\n", `a:string "'=1" | b:string "'=2"`, ""},
		"header only":        {"a,b:int\n", `a:null | b:integer`, ""},
		"colon in a name":    {"dc:title,id:ID\nx,y\n", `dc:title:string "x" | id:ID:string "y"`, ""},
		"short row":          {"a,b\n1,2\n3\n", `a:integer 1 3 | b:integer 2 null`, "line 3: the row has fewer cells"},
		"no name":            {",b\n0,x\n", `column1:integer 0 | b:string "x"`, "column 1 has no name"},
		"total": {
			"a,b\nx,1\nTOTAL,1\n", `a:string "x" "TOTAL" | b:integer 1 1`, "line 3: the last row looks like a total",
		},
		"total is not last": {"a,b\nx,1\nsum,1\ny,2\n", `a:string "x" "sum" "y" | b:integer 1 1 2`, ""},
		"one column, title": {"Staff\n\nname\nBo\n", `Staff:string "name" "Bo"`, "ReadOptions.HeaderLine"},
	} {
		t.Run(name, func(t *testing.T) { check(t, mustRead(t, c.text, csv.ReadOptions{}), c.want, c.warning) })
	}
}

func TestBadInput(t *testing.T) {
	packed := gzipped("a,b\n" + strings.Repeat("1,2\n", 1000))
	var wide strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&wide, "c%d,", i)
	}
	for name, c := range map[string]struct {
		text string
		opts csv.ReadOptions
		want []string
	}{
		"empty": {text: " \n\n", want: []string{"t.csv is empty"}},
		"long row": {
			text: "a,b\n\"x\ny\",2\n1,2,3\n", want: []string{"t.csv, line 4", "3 cells", "ReadOptions.Delimiter"},
		},
		"open quote":       {text: "a,b\n1,\"x\n2,y\n", want: []string{"t.csv, line 2, column 2", "never closed"}},
		"text after quote": {text: "a,b\n\"x\"y,2\n", want: []string{"line 2, column 1", "closing quote"}},
		"quotes":           {opts: csv.ReadOptions{Quotes: "single"}, want: []string{"ReadOptions.Quotes"}},
		"separator":        {opts: csv.ReadOptions{Separator: "pipe"}, want: []string{"ReadOptions.Separator"}},
		"header and none": {
			opts: csv.ReadOptions{NoHeader: true, HeaderLine: 1}, want: []string{"ReadOptions.NoHeader"},
		},
		"not UTF-8": {text: "a,b\n1,Zo\xeb\n", want: []string{"line 2, column 2", "ReadOptions.Encoding"}},
		"wrong encoding": {
			text: "a,b\n1,\x81\n",
			opts: csv.ReadOptions{Encoding: "shift_jis"},
			want: []string{"line 2, column 2", "ReadOptions.Encoding"},
		},
		"unmarked UTF-16": {text: "a\x00,\x00b\x00\n\x00", want: []string{`ReadOptions.Encoding = "utf-16le"`}},
		"cut gzip":        {text: packed[:len(packed)-6], want: []string{"t.csv", "cut short"}},
		"invalid cell": {
			text: "a,n:int\nx,1\ny,n/a\n",
			want: []string{`t.csv, line 3, column "n": "n/a" is not a valid integer:`, "ReadOptions.Null"},
		},
		"other mark": {
			text: "a;n:float\nx;1.5\n",
			opts: csv.ReadOptions{Decimal: ','},
			want: []string{"with a decimal comma (see ReadOptions.Decimal)"},
		},
		"declared date": {
			text: "d:date\n01/02/2024\n", want: []string{`column "d"`, "line 2", "ReadOptions.DateOrder"},
		},
		"declared integer": {text: "a;n:int\nx;1.000\n", want: []string{`column "n"`, "ReadOptions.Decimal"}},
		"row limit": {
			text: "a,b\n1,\"" + strings.Repeat("x", 17<<20),
			opts: csv.ReadOptions{Delimiter: ','},
			want: []string{"line 2", "16 MiB"},
		},
		"column limit":  {text: strings.Repeat("a,", 20_001), want: []string{"line 1", "20,000"}},
		"far too short": {text: wide.String() + "\n1\n", want: []string{"line 2", "only 1 cell for 1,500 columns"}},
		"header line": {
			text: "a\n1\n", opts: csv.ReadOptions{HeaderLine: 9}, want: []string{"ReadOptions.HeaderLine is 9"},
		},
		"negative line": {opts: csv.ReadOptions{HeaderLine: -1}, want: []string{"ReadOptions.HeaderLine"}},
		"delimiter":     {opts: csv.ReadOptions{Delimiter: '"'}, want: []string{"ReadOptions.Delimiter"}},
		"decimal":       {opts: csv.ReadOptions{Decimal: ';'}, want: []string{"ReadOptions.Decimal"}},
		"date order":    {opts: csv.ReadOptions{DateOrder: "ydm"}, want: []string{"ReadOptions.DateOrder"}},
		"encoding":      {opts: csv.ReadOptions{Encoding: "morse"}, want: []string{"ReadOptions.Encoding"}},
		"cast type": {
			opts: csv.ReadOptions{Cast: map[string]string{"a": "money"}}, want: []string{`unknown type "money"`},
		},
		"cast column": {
			text: "a,b\n",
			opts: csv.ReadOptions{Cast: map[string]string{"A": "int"}},
			want: []string{`did you mean "a"`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := read(t, c.text, c.opts)
			testenv.Fails(t, err, c.want...)
		})
	}
}

func TestParts(t *testing.T) {
	files := memory{"1": "a,b\n1,x\n", "2": "", "3": gzipped("a;b\n2.5;y\n"), "other": "a,c\n1,2\n"}
	rows, err := csv.Open(t.Context(), "1+2+3", csv.ReadOptions{Storage: files})
	testenv.OK(t, err)
	f, err := rows.Collect()
	testenv.OK(t, err)
	check(t, f, `a:float 1.0 2.5 | b:string "x" "y"`, "")

	_, err = csv.Open(t.Context(), "1+other", csv.ReadOptions{Storage: files})
	testenv.Fails(t, err, "other, line 1", "the same header")
}

// The rows differ in length, so blocks end at every kind of place.
func TestLargeFile(t *testing.T) {
	const n = 70_000
	note := func(i int) string { return "é\"\r\n" + strings.Repeat("x", i%7) }
	var text strings.Builder
	text.WriteString("n,note\r\n")
	for i := range n {
		fmt.Fprintf(&text, "%d,\"%s\"\r\n", i, strings.ReplaceAll(note(i), `"`, `""`))
	}
	text.WriteString("0.5,\r\n")
	rows, err := csv.Open(t.Context(), "t", csv.ReadOptions{Storage: memory{"t": text.String()}})
	testenv.OK(t, err)
	seen, frames := 0, 0
	testenv.OK(t, rows.Each(func(f *frame.Frame) error {
		frames++
		numbers, _ := f.Values("n")
		notes, _ := f.Values("note")
		for i := range f.Len() {
			if seen < n && (numbers[i] != float64(seen) || notes[i] != note(seen)) {
				return fmt.Errorf("row %d is %v, %q", seen, numbers[i], notes[i])
			}
			seen++
		}
		return nil
	}))
	if seen != n+1 || frames < 2 {
		t.Errorf("%d rows in %d frames, want %d in several", seen, frames, n+1)
	}
}

func TestFileChangesAfterOpen(t *testing.T) {
	for _, after := range []string{"a\n1\n2\n3\n", "a\n1\nx\n", "a\n123\n", "b\n1\n2\n"} {
		files := memory{"t": "a\n1\n2\n"}
		rows, err := csv.Open(t.Context(), "t", csv.ReadOptions{Storage: files})
		testenv.OK(t, err)
		files["t"] = after
		_, err = rows.Collect()
		testenv.Fails(t, err, "changed while it was being read")
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	files := memory{"t": "a\n1\n"}
	rows, err := csv.Open(ctx, "t", csv.ReadOptions{Storage: files})
	testenv.OK(t, err)
	cancel()
	_, streamErr := rows.Next()
	_, openErr := csv.Open(ctx, "t", csv.ReadOptions{Storage: files})
	writeErr := csv.Write(ctx, "out", table(t, []string{"a"}, []any{1}).Stream(), csv.WriteOptions{Storage: files})
	for _, err := range []error{streamErr, openErr, writeErr} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v after a cancel", err)
		}
	}
}

func TestAirRoutes(t *testing.T) {
	for name, c := range map[string]struct {
		rows  int
		cells map[string]any // of the second row
	}{
		"nodes.csv": {
			3749, map[string]any{
				"~id": int64(1), "code": "ATL", "runways": int64(5), "lat": 33.6366996765137, "author": nil,
			},
		},
		"edges.csv": {57645, map[string]any{"~from": int64(1), "~to": int64(4), "~label": "route", "dist": int64(214)}},
	} {
		rows, err := csv.Open(t.Context(), testenv.Data(t, "air-routes/"+name), csv.ReadOptions{})
		testenv.OK(t, err)
		f, err := rows.Collect()
		testenv.OK(t, err)
		if f.Len() != c.rows || len(f.Warnings()) > 0 {
			t.Errorf("%s has %d rows, want %d; warnings %q", name, f.Len(), c.rows, f.Warnings())
		}
		for column, want := range c.cells {
			if got, ok := f.Row(1).Map()[column]; !ok || got != want {
				t.Errorf("%s, column %s: got %#v, want %#v", name, column, got, want)
			}
		}
	}
}
