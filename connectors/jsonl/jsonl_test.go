package jsonl_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/connectors/jsonl"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { Main(m) }

func load(t *testing.T, text string) (*frame.Frame, error) {
	name := filepath.Join(t.TempDir(), "t.jsonl")
	OK(t, os.WriteFile(name, []byte(text), 0o600))
	rows, err := jsonl.Open(t.Context(), name, jsonl.ReadOptions{})
	if err != nil {
		return nil, err
	}
	return rows.Collect()
}

func TestExactValuesComeBack(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		cells := Column(t, 6)
		name := filepath.Join(folder, rapid.SampledFrom([]string{"t.jsonl", "t.jsonl.gz"}).Draw(t, "name"))
		f := Must(frame.FromColumns([]string{"v"}, cells))
		OK(t, jsonl.Write(ctx, name, f.Stream(), jsonl.WriteOptions{Exact: true}))
		back := Must(Must(jsonl.Open(ctx, name, jsonl.ReadOptions{})).Collect())
		Same(t, column.Values(column.Exact(back.Records()[0], 0), back.Len()), cells)
	})
}

func TestALostTypeIsTold(t *testing.T) {
	name := filepath.Join(t.TempDir(), "t.jsonl")
	warnings := []string{}
	f := Must(frame.FromRows([]string{"day", "x"}, [][]any{{schema.Date(0), 1.0}, {schema.Date(1), nil}}))
	OK(t, jsonl.Write(t.Context(), name, f.Stream(),
		jsonl.WriteOptions{Warn: func(text string) { warnings = append(warnings, text) }}))
	Equal(t, string(Must(os.ReadFile(name))), `{"day":"1970-01-01","x":1.0}`+"\n"+`{"day":"1970-01-02","x":null}`+"\n")
	Equal(t, len(warnings), 1)
	Says(t, warnings, `"day"`, "WriteOptions.Exact")
	Fails(t, jsonl.Write(t.Context(), name, Must(frame.FromRows([]string{"s"}, [][]any{{"\xff"}})).Stream(),
		jsonl.WriteOptions{}), `row 1, column "s"`, "UTF-8")
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	want := Must(frame.FromRows([]string{"id", "x", "more"}, [][]any{{1, 1.0, nil}, {1<<53 + 1, 2.5, []string{"é"}}}))
	a, b := `{"id": 1, "x": 1}`, `{"x": 2.5, "id": 9007199254740993, "more": ["\u00e9"]}`
	for _, text := range []string{
		a + "\n" + b + "\n", "\uFEFF\r\n" + a + "\r\n\r\n" + b, "[\n" + a + ",\n" + b + "\n]",
		strings.ReplaceAll(a+b, ",", ",\n  "),
	} {
		SameTable(t, Must(load(t, text)), want)
	}
}

func TestWhatChangesGetsAWarning(t *testing.T) {
	f := Must(load(t, `{"a": 1, "b": 18446744073709551616, "c": 9007199254740993}{"a": "x", "c": 0.5}`))
	Says(t, f.Warnings(), `"a" has mixed types`)
	Says(t, f.Warnings(), `"c" has mixed types`)
	Says(t, f.Warnings(), "too large", "18446744073709551616")
}

func TestAnEditWinsOverItsCompanion(t *testing.T) {
	const companion = `, "<exact.v>": "{\"date\":\"2020-01-01\"}"}`
	f := Must(load(t, `{"v": "2020-01-01"`+companion+`{"v": "soon"`+companion))
	Same(t, column.Values(column.Exact(f.Records()[0], 0), 2), []any{schema.Date(18262), "soon"})
}

func TestBadFilesNameTheLine(t *testing.T) {
	t.Parallel()
	for want, text := range map[string]string{
		"line 2: the file ends within a row":      "{\"a\": 1}\n{\"a\": ",
		"line 1: the file ends within a row":      `[{"a": 1}`,
		`line 3: an object has the key "a" twice`: "\n\n" + `{"a": 1, "a": 2}`,
		"line 2: the text is not UTF-8":           "{}\n{\"a\": \"\xe9\"}",
		"line 2: it is not valid JSON":            "{\"a\": 1}\n{\"a\": None}",
		"line 1: a row must be an object":         "[[1, 2]]",
		"nested more than":                        `{"a": ` + strings.Repeat("[", 1000),
		"longer than the limit":                   `{"a": "` + strings.Repeat("x", 20<<20),
		"not text, but parquet":                   "PAR1\x15\x00",
		"is empty":                                "\n",
	} {
		_, err := load(t, text)
		Fails(t, err, "t.jsonl", want)
	}
}

func TestNumbersAsPythonWritesThem(t *testing.T) {
	t.Parallel()
	// Enough rows that a word lies across two reads.
	const row = `{"x":NaN,"l":[Infinity, -Infinity,0,-1],"s":"\"NaN\\","n":0}` + "\n"
	rows := 20_000
	if testing.Short() {
		rows = 2500
	}
	f := Must(load(t, strings.Repeat(row, rows)))
	for name, want := range map[string]any{
		"x": math.NaN(), "l": []any{math.Inf(1), math.Inf(-1), 0.0, -1.0}, "s": `"NaN\`, "n": int64(0),
	} {
		Same(t, Must(f.Values(name)), slices.Repeat([]any{want}, rows))
	}
	for _, text := range []string{`{"x":1NaN}`, `{"x":NaN1}`, `{NaN:1}`, `{"x":Inf}`, `{"x":-NaN}`} {
		_, err := load(t, text)
		Fails(t, err, "line 1")
	}
}
