package xlsx_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/xlsx"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

var (
	none    xlsx.ReadOptions
	march25 = time.Date(2024, 3, 25, 9, 30, 1, 5e6, time.UTC)
)

func with(opts csv.ReadOptions) xlsx.ReadOptions { return xlsx.ReadOptions{Table: opts} }

func TestReadsWhatOpenpyxlWrites(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	Python(t, "testdata/peer.py", "write", folder)
	want := table("team|n|x|text|zip|ok|day|at|clock|took",
		[]any{"red", 1, 1.234, "12", "007", true, schema.DateOf(march25), schema.LocalDateTimeOf(march25),
			schema.LocalTime(570 * time.Minute), schema.Duration{Seconds: 30 * 3600}},
		[]any{"red", 2, 3.0, "1.10", "123", false, schema.Date(-24076), nil, schema.LocalTime(0), nil})
	for _, name := range []string{"1900", "1904", "iso"} {
		got := Must(open(t, folder+"/"+name+".xlsx", none))
		SameTable(t, got, want)
		warns(t, got, "merged cell, such as A4", "skipped as a title")
	}
	Equal(t, Must(open(t, folder, none)).Len(), 6)
}

func TestNumberFormats(t *testing.T) {
	for _, c := range [][3]string{
		{`General`, "1E+3", "integer 1000"},
		{`General`, "9007199254740993", "integer 9007199254740993"},
		{`General`, "1.1000000000000001", "float 1.1"},
		{`General`, "1E+20", "float 1e+20"},
		{`#,##0.00 "days"`, "2.5", "float 2.5"},
		{`[Red]0\h`, "2", "integer 2"},
		{`0.00E+00`, "20", "integer 20"},
		{`#,##0.00 USD`, "45376", "integer 45376"},
		{`0%`, "0.25", "float 0.25"},
		{`_-* #,##0\ [$kr-414]_-`, "7", "integer 7"},
		{`00000\-0000`, "12345678", "string 01234-5678"},
		{`"ID-"0000`, "7", "string ID-0007"},
		{`000`, "7.5", "float 7.5"},
		{`[$-409]d\-mmm\-yy;@`, "45376", "date 2024-03-25"},
		{`mmm`, "59", "date 1900-02-28"},
		{`DD.MM.YYYY`, "61", "date 1900-03-01"},
		{`yyyy`, "60", "integer 60"},
		{`yyyy`, "-1", "integer -1"},
		{`m/d/yy`, "45376.5", "localdatetime 2024-03-25T12:00:00"},
		{`m/d/yy h:mm`, "45376.999999999", "localdatetime 2024-03-26T00:00:00"},
		{`h:mm AM/PM`, "0.75", "localtime 18:00:00"},
		{`[mm]:ss`, "1.5", "duration PT129600S"},
	} {
		b := sheet("v", `<c s="1"><v>`+c[1]+"</v></c>")
		b.formats = c[:1]
		got := Must(b.read(t, none))
		Equal(t, c[0]+fmt.Sprint(got.Columns()[0].Type, " ", value.Text(Must(got.Values("v"))[0])), c[0]+c[2])
	}
}

func TestCells(t *testing.T) {
	b := sheet("a|b|c", `<c t="s"><v>1</v></c>|<c><f>1+1</f><v>2</v></c>|<c t="str"><f>x</f><v>5</v></c>`,
		`<c t="s"><v>0</v></c>|<c t="str"><f>""</f><v></v></c>`)
	b.shared = `<si><t>a_x000D__x005F_x0041_</t></si><si><r><t>東</t></r><r><t>京</t></r><rPh><t>とう</t></rPh></si>`
	SameTable(t, Must(b.read(t, none)), table("a|b|c", []any{"東京", 2, "5"}, []any{"a\r_x0041_", nil, nil}))

	failed := sheet("id|n", "1|5", `2|<c t="e"><f>x</f><v>#N/A</v></c>`)
	got := Must(failed.read(t, none))
	SameTable(t, got, table("id|n", []any{1, "5"}, []any{2, "#N/A"}))
	warns(t, got, `cell B3 holds the error "#N/A"`, `column "n" stays text`)
	nulls := table("id|n", []any{1, 5}, []any{2, nil})
	SameTable(t, Must(failed.read(t, with(csv.ReadOptions{Null: []string{"#N/A"}}))), nulls)
	SameTable(t, Must(sheet("id|n", "1|5", "2|NULL").read(t, none)), nulls)
	Equal(t, len(Must(sheet("id|s", "1|x", "2|NULL").read(t, none)).Warnings()), 1) // the word is text, as x is

	for _, stored := range []string{"", "<v/>", "<v>0</v>"} {
		b := sheet("id|n", "1|5", "2|<c><f>A3*2</f>"+stored+"</c>")
		b.properties = `<calcPr fullCalcOnLoad="1"/>`
		_, err := b.read(t, none)
		Fails(t, err, "t.xlsx", `"S1"`, "cell B3", `ReadOptions.Null = "="`)
		SameTable(t, Must(b.read(t, with(csv.ReadOptions{Null: []string{"="}}))), nulls)
	}
}

func TestShapesAsInCSV(t *testing.T) {
	got := Must(sheet("", "|Report", "", "|name|n", "|Ada|1", "", "|Bo", "|Total|1", "| ").read(t, none))
	SameTable(t, got, table("name|n", []any{"Ada", 1}, []any{"Bo", nil}, []any{"Total", 1}))
	warns(t, got, "line 4 is read as the header", "line 6: the row is empty", "line 8: the last row looks like a total")

	bare := sheet("1|2", "2|3")
	_, err := bare.read(t, none)
	Fails(t, err, "ReadOptions.NoHeader")
	SameTable(t, Must(bare.read(t, with(csv.ReadOptions{Names: []string{"a", "b"}}))),
		table("a|b", []any{1, 2}, []any{2, 3}))

	noted := sheet("a|b", "1|2", "3|4|note")
	_, err = noted.read(t, none)
	Fails(t, err, "line 3", "ReadOptions.HeaderLine")
	got = Must(noted.read(t, with(csv.ReadOptions{HeaderLine: 1})))
	SameTable(t, got, table("a|b|column3", []any{1, 2, nil}, []any{3, 4, "note"}))

	typed := sheet("n|x|day", "'7|1.234|'25.03.2024", "8|'1,5")
	casts := map[string]string{"n": "integer", "x": "float", "day": "date"}
	got = Must(typed.read(t, with(csv.ReadOptions{Cast: casts, Decimal: ','})))
	SameTable(t, got, table("n|x|day", []any{7, 1.234, schema.DateOf(march25)}, []any{8, 1.5, nil}))
}

func TestKeysTakeTheStoredType(t *testing.T) {
	name := t.TempDir() + "/t.xlsx"
	OK(t, os.WriteFile(name, sheet("a|b|c", "1|1|1", "'2|2|'02").bytes(), 0o600))
	kinds := map[string]schema.Kind{"a": schema.KindInteger, "b": schema.KindString, "c": schema.KindInteger}
	keyed := Must(Must(Must(xlsx.Open(t.Context(), name, none)).AsKeys(kinds)).AsKeys(kinds))
	SameTable(t, Must(keyed.Collect()), table("a|b|c", []any{1, "1", "1"}, []any{2, "2", "02"}))
}

func TestNoSheetIsLeftOutInSilence(t *testing.T) {
	b := book{sheets: []string{rows("a", "1"), `<row><c s="1"/></row>`, rows("b", "2")}}
	_, err := b.read(t, none)
	Fails(t, err, "S1", "S3", "ReadOptions.Sheet")
	for _, name := range []string{"s3", "3"} {
		SameTable(t, Must(b.read(t, xlsx.ReadOptions{Sheet: name})), table("b", []any{2}))
	}
	_, err = b.read(t, xlsx.ReadOptions{Sheet: "4"})
	Fails(t, err, "S2")
	b.hidden = 1
	got := Must(b.read(t, none))
	SameTable(t, got, table("b", []any{2}))
	warns(t, got, "hidden", "S1")
}

func TestDamageAndLimits(t *testing.T) {
	t.Parallel()
	var corners strings.Builder
	for range 20_000 {
		corners.WriteString("<row><c><v>1</v></c></row>")
	}
	for text, cause := range map[string]string{
		rows("a", "1") + "<row><c><v>2":                     "damaged",
		rows("a", `<c t="s"><v>0</v></c>`):                  "no shared text",
		rows("a", "<c><v>x</v></c>"):                        "not a number",
		rows("a") + `<row r="1"/>`:                          "comes after",
		rows("a", `<c r="B2"/><c r="A2"/>`):                 "out of place",
		rows("a") + `<row r="1048577"/>`:                    "limit of 1,048,576 rows",
		strings.Repeat(" ", 64<<20):                         "times its packed size",
		rows(`<c r="XFD1"><v>1</v></c>`) + corners.String(): "the area",
	} {
		if testing.Short() && len(text) > 1<<20 {
			continue
		}
		_, err := book{sheets: []string{text}}.read(t, none)
		Fails(t, err, "t.xlsx", cause)
	}
}

// The fuzzer of whole files seldom gets past a zip's checksums.
func FuzzSheet(f *testing.F) {
	f.Add(rows("a|b", `<c r="A2" s="1"><f>x</f><v>4.5</v></c>|<c t="s"><v>0</v></c>`, "|x")+`<mergeCell ref="A2:B3"/>`,
		`<si><t>_x0041_</t></si>`, "d h")
	f.Add(rows("a", `<c s="1"><v>45</v></c>`), "", `"x"00\-0;[<5]#`)
	f.Fuzz(func(t *testing.T, text, shared, format string) {
		got, err := book{sheets: []string{text}, shared: shared, formats: []string{format}}.read(t, none)
		if err != nil {
			Fails(t, err, "t.xlsx")
			Equal(t, strings.Contains(err.Error(), "changed while"), false)
			return
		}
		for _, c := range got.Columns() {
			Equal(t, len(Must(got.Values(c.Name))), got.Len())
		}
	})
}
