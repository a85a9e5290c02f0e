package csv_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// oneColumn makes a file of cells that are given between bars.
func oneColumn(heading, cells string) string {
	return heading + "\n\"" + strings.NewReplacer("|", "\"\n\"", `"`, `""`).Replace(cells) + "\"\n"
}

func TestStaysText(t *testing.T) {
	for cells, warning := range map[string]string{
		"007|12":                             "",
		"NA|null|None":                       "",
		"12345678901234567890|1":             "",
		"+4512345678":                        "",
		"Nan|NaN":                            "",
		"yes|no":                             "",
		"0x1F|1_000":                         "",
		"1.2.10|1.2.11":                      "",
		"12 Elm|5 Oak":                       "",
		"601 234 567|555 123 456":            "phone numbers",
		"9007199254740993.0":                 "more digits than a float holds",
		"12 Main St|A1":                      "",
		"1|2|NA":                             "ReadOptions.Null",
		"1,234|5,678":                        "ReadOptions.Decimal",
		"1.5|2,5":                            "ReadOptions.Decimal",
		"192.168.100.200":                    "ReadOptions.Decimal",
		"0.5|9007199254740993":               "more digits than a float holds",
		"0.12345678901234567890123":          "more digits than a float holds",
		"$5|$1,200.50":                       "currency sign",
		"5%|7.5%":                            "currency sign",
		"5 kg|7 kg":                          "unit",
		"01/02/2024|03/04/2024":              "ReadOptions.DateOrder",
		"25/03/2024|03/25/2024":              "ReadOptions.DateOrder",
		"25/03/24":                           "ReadOptions.DateOrder",
		"2024-01-01|2024-02-30":              `"2024-02-30" (t.csv, line 3)`,
		"2024-01-01T10:00|2024-01-01T10:00Z": "time zone",
	} {
		t.Run(cells, func(t *testing.T) {
			want := "a:string " + strings.Trim(fmt.Sprintf("%q", strings.Split(cells, "|")), "[]")
			check(t, mustRead(t, oneColumn("a", cells), csv.ReadOptions{}), want, warning)
		})
	}
}

func TestTypes(t *testing.T) {
	for _, c := range []struct {
		heading, cells, want string
		opts                 csv.ReadOptions
	}{
		{heading: "a", cells: "0|-9223372036854775808", want: "integer 0 -9223372036854775808"},
		{heading: "a", cells: "1|2.5||.5", want: "float 1.0 2.5 null 0.5"},
		{heading: "a", cells: "1.234", want: "float 1.234"},
		{heading: "a", cells: "1.5|NaN|-inf", want: "float 1.5 NaN -Infinity"},
		{heading: "a", cells: "1,234|1,234,567", want: "integer 1234 1234567"},
		{heading: "a", cells: "601 234 567|1 234|1'234", want: "integer 601234567 1234 1234"},
		{heading: "a", cells: "1,234|1,5", want: "float 1.234 1.5"},
		{heading: "a", cells: "1,234", want: "float 1.234", opts: csv.ReadOptions{Decimal: ','}},
		{heading: "a", cells: "1,234", want: "integer 1234", opts: csv.ReadOptions{Decimal: '.'}},
		{heading: "a", cells: "1|NA|-", want: "integer 1 null null", opts: csv.ReadOptions{Null: []string{"NA", "-"}}},
		{heading: "a", cells: "01/02/2024", want: "date 2024-02-01", opts: csv.ReadOptions{DateOrder: "dmy"}},
		{heading: "a", cells: "01/02/2024", want: "date 2024-01-02", opts: csv.ReadOptions{DateOrder: "mdy"}},
		{heading: "a", cells: "01/01/2024", want: "date 2024-01-01"},
		{
			heading: "a",
			cells:   "2024-01-02|2024-01-02 03:04:05.123456789",
			want:    "localdatetime 2024-01-02T00:00:00 2024-01-02T03:04:05.123456789",
		},
		{heading: "a", cells: "3/25/2024 12:30 AM", want: "localdatetime 2024-03-25T00:30:00"},
		{heading: "a", cells: "2024-01-02 03:04:05 UTC", want: "datetime 2024-01-02T03:04:05Z"},
		{
			heading: "a",
			cells:   "2024-01-02T03:04+01:00[Europe/Oslo]",
			want:    "datetime 2024-01-02T03:04:00+01:00[Europe/Oslo]",
		},
		{heading: "a", cells: "9:30|1:05 pm", want: "localtime 09:30:00 13:05:00"},
		{heading: "a", cells: "09:30+02:00", want: "time 09:30:00+02:00"},
		{heading: "a:int", cells: "007|3.0", want: "integer 7 3"},
		{heading: "a:string", cells: "1", want: `string "1"`},
		{
			heading: "a:int",
			cells:   "007",
			want:    `string "007"`,
			opts:    csv.ReadOptions{Cast: map[string]string{"a": "string"}},
		},
		{heading: "a:boolean", cells: "Yes|0", want: "boolean true false"},
		{heading: "a:date", cells: "25.03.2024 00:00", want: "date 2024-03-25"},
		{heading: "a:int[]", cells: "1;2|[3]|[]", want: "integer[] [1,2] [3] []"},
		{heading: "a:string[]", cells: `x;y|["x;y"]`, want: `string[] ["x","y"] ["x;y"]`},
		{heading: "a:duration", cells: "P1Y2DT1H", want: "duration P12M2DT3600S"},
		{
			heading: "a:point",
			cells:   "{latitude: 55.6, longitude: 12.6}",
			want:    "point point({srid: 4326, x: 12.6, y: 55.6})",
		},
	} {
		t.Run(c.heading+" "+c.cells, func(t *testing.T) {
			check(t, mustRead(t, oneColumn(c.heading, c.cells), c.opts), "a:"+c.want, "")
		})
	}
}

func TestOtherColumnsAsEvidence(t *testing.T) {
	for _, c := range []struct{ text, want, warning string }{
		{"a;b\n1.234;x\n", `a:string "1.234" | b:string "x"`, "ReadOptions.Decimal"},
		{"a;b\n1.234;0.5\n", `a:float 1.234 | b:float 0.5`, ""},
		{"a;b\n48.137;0,5\n", `a:string "48.137" | b:float 0.5`, "ReadOptions.Decimal"},
		{"a;b\n1,234;0,5\n", `a:float 1.234 | b:float 0.5`, "as in the other columns"},
		{"a,b\n01/02/2024,25/02/2024\n", `a:date 2024-02-01 | b:date 2024-02-25`, "as in the other columns"},
	} {
		check(t, mustRead(t, c.text, csv.ReadOptions{}), c.want, c.warning)
	}
}

func TestSeveralZones(t *testing.T) {
	const first, second = "2024-01-01T10:00:00+01:00", "2024-01-01T10:00:00+02:00"
	want := `a:datetime 2024-01-01T10:00:00+01:00 2024-01-01T10:00:00+02:00 | <exact.a>:string ` +
		fmt.Sprintf("%q %q", `{"datetime":"`+first+`"}`, `{"datetime":"`+second+`"}`)
	f := mustRead(t, oneColumn("a", first+"|"+second), csv.ReadOptions{})
	check(t, f, want, "companion")

	// An edit that brings a zone into the main column leaves the other row's companion in force.
	edited := strings.Replace(written(t, f, csv.WriteOptions{}), "2024-01-01T08:00:00Z", second, 1)
	check(t, mustRead(t, edited, csv.ReadOptions{}), want, "companion")
}

func TestKeepInvalid(t *testing.T) {
	opts := csv.ReadOptions{KeepInvalid: true, Cast: map[string]string{"d": "date"}}
	f := mustRead(t, "x:float;d;n:int\n1,5;25.03.2024;1\nn/a;soon;2\n", opts)
	check(t, f, `x:string "1.5" "n/a" | d:string "2024-03-25" "soon" | n:integer 1 2`, "")
	for i, want := range []string{"float", "date", ""} {
		if got, _ := f.ArrowSchema().Field(i).Metadata.GetValue(column.DeclaredKey); got != want {
			t.Errorf("column %d is marked %q, want %q", i, got, want)
		}
	}

	// A writer's cast would accept this cell, against the option.
	_, err := read(t, "a;x:float\n1;1.5\n", csv.ReadOptions{KeepInvalid: true, Decimal: ','})
	testenv.Fails(t, err, "line 2", "ReadOptions.Decimal")
}
