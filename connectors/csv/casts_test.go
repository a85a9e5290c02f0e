package csv_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/value"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// casting gives the same cells under one type in three ways: by a cast, by a heading, and in a frame.
func casting(t *testing.T, declared string, cells ...string) map[string]func() (*frame.Frame, error) {
	fromFile := func(heading string, cast map[string]string) func() (*frame.Frame, error) {
		return func() (*frame.Frame, error) {
			text := `id,"` + heading + "\"\n"
			for _, cell := range cells {
				text += `1,"` + strings.ReplaceAll(cell, `"`, `""`) + "\"\n"
			}
			name := filepath.Join(t.TempDir(), "t.csv")
			OK(t, os.WriteFile(name, []byte(text), 0o600))
			rows, err := csv.Open(t.Context(), name, csv.ReadOptions{Cast: cast})
			if err != nil {
				return nil, err
			}
			return rows.Collect()
		}
	}
	cast := map[string]string{"v": declared}
	return map[string]func() (*frame.Frame, error){
		"cast": fromFile("v", cast), "heading": fromFile("v:"+declared, nil),
		"frame": func() (*frame.Frame, error) { return Must(frame.FromColumns([]string{"v"}, cells)).Cast(cast) },
	}
}

func TestOneSpellingOfACastWorksEverywhere(t *testing.T) {
	for _, c := range [][]string{
		{`[["Drama","War"],["[a]","b"],["x"]]`, "string[|]", "Drama|War", "[a]|b", `["x"]`},
		{`[["a","b"],["c"]]`, "string[]", "a;b", "c"},
		{`[["a","b"]]`, "string[::]", "a::b"},
		{`[["a|b"]]`, "string[;]", "a|b"},
		{`[["a","b,c"]]`, "string[, ]", "a, b,c"},
		{`[[101,102],[103,104,105]]`, "integer[comma]", "101,102", "103,104,105"},
		{`[[0.5,1.0]]`, "float32[space]", "0.5  1"},
		{`[0.10000000149011612]`, "float32", "0.1"},
		{`["2010-01-03T15:10:31.499Z","1969-12-31T23:59:59.999Z"]`, "datetime(ms)", "1262531431499", "-1"},
		{`["2010-01-03T15:10:31.499Z","2024-03-25T00:00:00Z"]`, "DateTime(S)", "1262531431.499", "2024-03-25"},
		{`["2010-01-03T15:10:31.499000001"]`, "localdatetime(ns)", "1262531431499000001"},
		{`[["1970-01-01","1970-01-02"]]`, "date(s)[|]", "0|8.64e4"},
		{`["2024-03-25","1900-01-01","1900-02-28","1900-03-01"]`, "date(excel)", "45376", "1", "59", "61"},
		{`["2024-03-25T08:00:00"]`, "localdatetime(excel)", "45376.3333333333"},
		{`["2024-03-25","1904-01-01"]`, "date(excel1904)", "43914", "0"},
		{`["18:00:00"]`, "localtime(excel)", "0.75"},
		{`["2024-02-01","2024-03-25"]`, "date", "01.02.2024", "25.03.2024"},
		{`["2024-01-02","2024-03-25","2024-03-25"]`, "date", "1/2/2024", "3/25/2024", "March 25, 2024"},
		{`[["2024-02-01","2024-03-25"]]`, "date[]", "01.02.2024;25.03.2024"},
		{`["2024-03-25"]`, "date", "20240325"},
		{`["2024-01-02"]`, "date(mdy)", "01/02/24"},
		{`["2024-03-25T13:05:00"]`, "localdatetime", "25-Mar-2024 1:05 PM"},
	} {
		for way, read := range casting(t, c[1], c[2:]...) {
			t.Run(c[1]+" "+way, func(t *testing.T) {
				f, err := read()
				OK(t, err)
				Equal(t, value.Text(Must(f.Values("v"))), c[0])
				field, _ := f.ArrowSchema().FieldsByName("v")
				Equal(t, strings.Contains(field[0].Type.String(), "float32"), strings.HasPrefix(c[1], "float32"))
			})
		}
	}
}

func TestACastThatFailsNamesTheOneThatWorks(t *testing.T) {
	for _, c := range [][]string{
		{"string[|]", "string[]", "Comedy", "Drama|War"},
		{"integer[,]", "integer[]", "103,104,105"},
		{"datetime(ms)", "datetime", "1262531431499"},
		{"not a valid date", "date", "20122024"},
		{"check the unit", "datetime(s)", "1262531431499"},
		{"check the unit", "date(excel)", "60"},
		{"ReadOptions.DateOrder", "date", "01/02/2024"},
		{"ReadOptions.DateOrder", "date", "25.03.24"},
		{"not a valid date", "date", "25/03/2024", "03/25/2024"},
		{"not a valid float32", "float32", "1e39"},
		{"not a valid string[,]", "string[,]", "['a', 'b']"},
	} {
		for way, read := range casting(t, c[1], c[2:]...) {
			t.Run(c[1]+" "+way, func(t *testing.T) {
				f, err := read()
				if way == "heading" && strings.HasSuffix(c[1], "[]") {
					Says(t, f.Warnings(), c[0])
					return
				}
				Fails(t, err, c[0])
			})
		}
	}
}

func TestAnIntegerCanSpellADate(t *testing.T) {
	f := Must(frame.FromColumns([]string{"v"}, []int{20240325}))
	_, err := f.Cast(map[string]string{"v": "date"})
	Fails(t, err, "date(ymd)")
	f = Must(f.Cast(map[string]string{"v": "date(ymd)"}))
	Equal(t, value.Text(Must(f.Values("v"))), `["2024-03-25"]`)
}

func TestASeparatorInAHeadingIsNotTheDelimiter(t *testing.T) {
	for _, separator := range []string{"|", ";"} {
		f := mustRead(t, "id,v:string["+separator+"]\n1,a"+separator+"b\n", csv.ReadOptions{})
		Same(t, Must(f.Values("v")), []any{[]any{"a", "b"}})
	}
}
