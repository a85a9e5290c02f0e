package csv_test

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestWrittenText(t *testing.T) {
	for name, c := range map[string]struct {
		names []string
		rows  [][]any
		opts  csv.WriteOptions
		want  string
	}{
		"no types needed": {
			names: []string{"n", "x", "s", "d"},
			rows:  [][]any{{-1, 2.0, "007", schema.Date(0)}, {nil, math.Inf(-1), "", nil}},
			want:  "n,x,s,d\n-1,2.0,007,1970-01-01\n,-Infinity,\"\",\n",
		},
		"text like values": {
			names: []string{"a", "b", "c"}, rows: [][]any{{"1", "true", "01/02/2024"}},
			want: "a:string,b:string,c:string\n1,true,01/02/2024\n",
		},
		"never inferred": {
			names: []string{"l", "b", "d"}, rows: [][]any{{[]int{1, 2}, []byte{1}, schema.Duration{Days: 1}}},
			want: "l:integer[],b:bytes,d:duration\n\"[1,2]\",AQ==,P1D\n",
		},
		"awkward names": {
			names: []string{"a:int", "", " b", "2024"}, rows: [][]any{{"x", "x", "x", "x"}},
			want: "a:int:string,:string,\" b:string\",2024:string\nx,x,x,x\n",
		},
		"formulas": {
			names: []string{"a", "=b", "c"}, rows: [][]any{{"=1+1", 1, "'tis"}, {"'@x", -2, "-"}, {"'tis", 3, "a=b"}},
			want: "a:'string,'=b:'integer,c\n'=1+1,1,'tis\n''@x,-2,-\n'tis,3,a=b\n",
			opts: csv.WriteOptions{Spreadsheet: true},
		},
		"formulas as they are": {
			names: []string{"a"}, rows: [][]any{{"=1+1"}}, opts: csv.WriteOptions{Verbatim: true}, want: "a\n=1+1\n",
		},
		"row of nulls": {
			names: []string{"a", "b"}, rows: [][]any{{1, nil}, {nil, nil}},
			want: "\"a:integer\",\"b:any\"\n1,\n,\n",
		},
		"decimal comma": {
			names: []string{"x", "y"}, rows: [][]any{{0.5, 1.234}}, opts: csv.WriteOptions{Decimal: ','},
			want: "x;y\n0,5;1,2340\n",
		},
		"no rows": {names: []string{"a", "b"}, want: "a,b\n"},
	} {
		t.Run(name, func(t *testing.T) {
			f := table(t, c.names, c.rows...)
			if got := written(t, f, c.opts); got != c.want {
				t.Errorf("\n got %q\nwant %q", got, c.want)
			}
			check(t, mustRead(t, c.want, csv.ReadOptions{}), dump(f), "")
		})
	}
}

func TestEmptyTableKeepsItsTypes(t *testing.T) {
	f := table(t, []string{"n", "l"}, []any{1, []string{"x"}}).Head(0)
	check(t, mustRead(t, written(t, f, csv.WriteOptions{}), csv.ReadOptions{}), "n:integer | l:string[]", "")
}

func TestMapsBecomeJSON(t *testing.T) {
	f := table(t, []string{"m", "l"}, []any{map[string]any{"k": 1}, [][]int{{1}}})
	check(t, mustRead(t, written(t, f, csv.WriteOptions{}), csv.ReadOptions{}),
		`m:string "{\"k\":1}" | l:string "[[1]]"`, "")
}

func TestNamePicksTabsAndGzip(t *testing.T) {
	name := filepath.Join(t.TempDir(), "t.TSV.gz")
	testenv.OK(t,
		csv.Write(t.Context(), name, table(t, []string{"a", "b"}, []any{1, "x"}).Stream(), csv.WriteOptions{}))
	got, err := os.ReadFile(name)
	testenv.OK(t, err)
	if string(got) != gzipped("a\tb\n1\tx\n") {
		t.Errorf("the file holds %q", got)
	}
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	good := table(t, []string{"a"}, []any{1})
	failing := func(cause error) *frame.Stream {
		rows, err := frame.NewStream(frame.Producer{
			Schema: good.ArrowSchema(), Next: func() (arrow.Record, error) { return nil, cause },
		})
		testenv.OK(t, err)
		return rows
	}
	for want, rows := range map[string]*frame.Stream{
		"lost":              failing(errors.Join(errors.New("lost"), io.EOF)),
		`row 2, column "a"`: table(t, []string{"a"}, []any{[]string{"x"}}, []any{[]string{"\xff"}}).Stream(),
		"16 MiB":            table(t, []string{"a"}, []any{strings.Repeat("x", 16<<20)}).Stream(),
		"0 columns":         table(t, nil).Stream(),
		"nil":               nil,
	} {
		dir := t.TempDir()
		name := filepath.Join(dir, "t.csv")
		testenv.OK(t, os.WriteFile(name, []byte("old"), 0o600))
		testenv.Fails(t, csv.Write(t.Context(), name, rows, csv.WriteOptions{}), want)
		content, _ := os.ReadFile(name)
		if entries, _ := os.ReadDir(dir); len(entries) != 1 || string(content) != "old" {
			t.Errorf("%s: the folder holds %v, and the file %q", want, entries, content)
		}
	}
}

func beside(t *testing.T, left, right *frame.Frame) *frame.Frame {
	s := arrow.NewSchema(append(left.ArrowSchema().Fields(), right.ArrowSchema().Fields()...), nil)
	record := array.NewRecord(s, slices.Concat(left.Records()[0].Columns(), right.Records()[0].Columns()),
		int64(left.Len()))
	rows, err := frame.NewStream(frame.Producer{Schema: s, Next: func() (arrow.Record, error) { return record, nil }})
	testenv.OK(t, err)
	f, err := rows.Next()
	testenv.OK(t, errors.Join(err, rows.Close()))
	return f
}

func TestCorrectedRejectsLoadWithTheSameOptions(t *testing.T) {
	opts := csv.ReadOptions{
		Delimiter: ';', Decimal: ',', DateOrder: "dmy", Encoding: "windows-1252", HeaderLine: 2,
		Null: []string{"NA"}, Cast: map[string]string{"price": "float", "day": "date"}, KeepInvalid: true,
	}
	input := mustRead(t, "Prices\nname;code;price;day;weight\nZo\xeb;A1;=oops;01/02/24;1,234\nBo;NA;1,234;soon;NA\n",
		opts)

	// The Neo4j writer adds its three columns to those of the input, which keep their marks.
	causes := table(t, []string{column.RejectRow, column.RejectColumn, column.RejectCause}, []any{1, "price", "bad"},
		[]any{2, "day", "bad"})
	rejects := beside(t, input, causes)
	const want = `name:string "Zoë" "Bo" | code:string "11" null | price:float 2500.5 1.234 | day:date 2024-02-01 ` +
		`2024-04-03 | weight:float 1.234 null | `
	for _, delimiter := range []rune{';', ','} {
		text := written(t, rejects, csv.WriteOptions{Delimiter: delimiter, Decimal: opts.Decimal})
		text = strings.NewReplacer("'=oops", `"2.500,5"`, "soon", "03/04/2024", "A1", "11").Replace(text)
		check(t, mustRead(t, text, opts), want+dump(causes), "")
	}
}
