package csv_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

type shape struct {
	text, want, warning string
	opts                csv.ReadOptions
}

func checkShapes(t *testing.T, shapes map[string]shape) {
	for name, c := range shapes {
		t.Run(name, func(t *testing.T) { check(t, mustRead(t, c.text, c.opts), c.want, c.warning) })
	}
}

func TestCodesStayCodes(t *testing.T) {
	checkShapes(t, map[string]shape{
		"twins": {
			text: "n\n1.1\n1.10\n", want: `n:string "1.1" "1.10"`, warning: `"1.1" and "1.10" (t.csv, line 3)`,
		},
		"twins of commas": {
			text: "n;m\n2,50;1\n2,5;2\n", want: `n:string "2,50" "2,5" | m:integer 1 2`, warning: "ReadOptions.Cast",
		},
		"diagnoses":     {text: "n\n250.00\n250.0\n", want: `n:string "250.00" "250.0"`, warning: "one number"},
		"versions":      {text: "n\n3.9\n3.10\n", want: `n:string "3.9" "3.10"`, warning: "versions"},
		"prices":        {text: "n\n1.10\n2.50\n1.10\n0\n0.00\n", want: `n:float 1.1 2.5 1.1 0.0 0.0`},
		"uneven prices": {text: "n\n1.10\n2.5\n", want: `n:float 1.1 2.5`},
		"measures":      {text: "n\n1.10\n1.1\n-0.25\n", want: `n:float 1.1 1.1 -0.25`},
		"declared":      {text: "n:float\n1.10\n1.1\n", want: `n:float 1.1 1.1`},
		"wells": {
			text: "n\n12E3\n1E4\n77\n", want: `n:string "12E3" "1E4" "77"`, warning: "ReadOptions.Cast",
		},
		"exponents": {
			text: "n,m\n1e-05,1E4\n1E+04,1.5e-3\n", want: `n:float 0.00001 10000.0 | m:float 10000.0 0.0015`,
		},
		"ids": {
			text:    "n\n\"101,102\"\n\"103,104,105\"\n106\n",
			want:    `n:string "101,102" "103,104,105" "106"`,
			warning: "ReadOptions.Cast",
		},
		"pairs of ids": {text: "n\n\"1001,1002\"\n7\n", want: `n:string "1001,1002" "7"`, warning: "integer[,]"},
		"ids by spaces": {
			text: "n,m\n101 102,x\n7,y\n", want: `n:string "101 102" "7" | m:string "x" "y"`, warning: "a list",
		},
		"ids by a float": {
			text: "n,m\n\"101,102\",0.5\n", want: `n:string "101,102" | m:float 0.5`, warning: "a list",
		},
		"ids by a comma": {text: "n;m\n101,102;0,5\n", want: `n:string "101,102" | m:float 0.5`, warning: "a list"},
		"thousands": {
			text: "n\n\"1,234,567\"\n\"12,500\"\n\"101,102\"\n", want: `n:integer 1234567 12500 101102`,
		},
		"round thousands": {text: "n\n\"120,000,000\"\n", want: `n:integer 120000000`},
		"named mark": {
			text: "n\n\"103,104,105\"\n", want: `n:integer 103104105`, opts: csv.ReadOptions{Decimal: '.'},
		},
	})
}

func TestTrailingZerosThatClashFarApart(t *testing.T) {
	var between strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&between, "%d.25\n", i)
	}
	files := memory{"1": "n\n7.1\n" + between.String(), "2": "n\n7.10\n"}
	rows, err := csv.Open(t.Context(), "1+2", csv.ReadOptions{Storage: files})
	testenv.OK(t, err)
	f, err := rows.Head(1).Collect()
	testenv.OK(t, err)
	check(t, f, `n:string "7.1"`, "(2, line 2)")
}

func TestNoHeader(t *testing.T) {
	none := csv.ReadOptions{NoHeader: true}
	names := csv.ReadOptions{Names: []string{"n:string", "s"}}
	const named = `n:string "1" "2" | s:string "x" "y"`
	checkShapes(t, map[string]shape{
		"none": {text: "1,x,\n2,y,\n", opts: none, want: `column1:integer 1 2 | column2:string "x" "y"`},
		"narrow first": {
			text: "ann,,\nbo,,x\n",
			opts: none,
			want: `column1:string "ann" "bo" | column2:null null null | column3:string null "x"`,
		},
		"colours": {
			text: "# c\n#f00,red\nblack,x\n",
			opts: none,
			want: `column1:string "#f00" "black" | column2:string "red" "x"`,
		},
		"names":          {text: "1, x\n2, y\n", opts: names, want: named},
		"names repeated": {text: "n,s\n1,x\n2,y\n", opts: names, want: named},
		"names replace": {
			text: "a,b\n1,x\n2,y\n", opts: csv.ReadOptions{Names: names.Names, HeaderLine: 1}, want: named,
		},
		"names and nulls": {text: "\\N,x\n", opts: names, want: `n:string null | s:string "x"`},
		"declared header": {
			text: "1,x\n2,y\n", opts: csv.ReadOptions{HeaderLine: 1}, want: `1:integer 2 | x:string "y"`,
		},
		"years": {
			text:    "land,2023,2024\nNO,5,6\n",
			want:    `land:string "NO" | 2023:integer 5 | 2024:integer 6`,
			warning: "ReadOptions.NoHeader",
		},
		"days": {text: "land,2024-01-01\nNO,5\n", want: `land:string "NO" | 2024-01-01:integer 5`},
		"from pandas": {
			text: ",0,1\n0,5,6\n", want: `column1:integer 0 | 0:integer 5 | 1:integer 6`, warning: "no name",
		},
		"title and years": {text: "Sales\n\nid,2023\n1,5\n", want: `id:integer 1 | 2023:integer 5`, warning: "a title"},
		"usual names":     {text: "name,kind\nname,x\n", want: `name:string "name" | kind:string "x"`},
		"over numbers":    {text: "term,n\nterm,1\n", want: `term:string "term" | n:integer 1`},
		"films": {
			text: "1::Toy Story::Comedy|Kids\n2::\"Cats\", The::Drama|Music\n",
			want: `column1:integer 1 2 | column2:string "Toy Story" "\"Cats\", ` +
				`The" | column3:string "Comedy|Kids" "Drama|Music"`,
			warning: "ReadOptions.Names",
		},
	})
}

func TestFirstRowMayBeData(t *testing.T) {
	for _, text := range []string{
		"1,x\n2,y\n", "1,x\n", "007,x\n008,y\n", "196\t242\n186\t302\n", "2024-01-01,x\n2024-01-02,y\n", "1,1\n1,2\n",
		"2B,410,\\N,\n2B,411,7,Y\n", "ann,1990,1995\nbo,1985,1999\n", "\"1\",\"x\"\n\"2\",\"y\"\n", "5\n6\n",
		"1,ann,unknown\n2,bo,5\n", "a@x.org,Ann\nb@x.org,Bo\n", "0 1 {}\n1 2 {}\n",
		"ann,bo\nbo,cy\ncy,ann\n", "ann,bo\nbo,cy\n", "P001,P002\nP003,P004\n", "ann,knows,bo\ncy,knows,ann\n",
		"ann,bo\n" + strings.Repeat("cy,dee\n", 500) + "dee,ann\n",
		"Nord 262,ND2,N262\n" + planes, "\"Nord, 262\",\"ND2\",\"\"\n" + planes,
	} {
		_, err := read(t, text, csv.ReadOptions{})
		testenv.Fails(t, err, "t.csv, line 1", "ReadOptions.NoHeader", "ReadOptions.HeaderLine = 1")
		rows := strings.Count(text, "\n")
		if f := mustRead(t, text, csv.ReadOptions{NoHeader: true}); f.Len() != rows {
			t.Errorf("%.40q has %d rows, want %d", text, f.Len(), rows)
		}
	}
}

var planes = strings.Repeat("Caravelle,CRV,S210\nConcorde,SSC,\\N\n", 10)

func TestHeaderAboveCodes(t *testing.T) {
	for _, header := range []string{"Plane,IATA,ICAO", "Plane,Abr,Long", "PLANE,ABR,LONG", "Plane,ISO,LONG"} {
		testenv.Equal(t, mustRead(t, header+"\n"+planes, csv.ReadOptions{}).Len(), 20)
	}
}

func TestHeaderFile(t *testing.T) {
	files := memory{"head": "n:string|s\n", "1": "1|x\n", "2": "2|y\n", "wide": "1|x|y\n", "empty": ""}
	rows, err := csv.Open(t.Context(), "1+2+head", csv.ReadOptions{Storage: files, HeaderFile: "head"})
	testenv.OK(t, err)
	f, err := rows.Collect()
	testenv.OK(t, err)
	check(t, f, `n:string "1" "2" | s:string "x" "y"`, "")

	_, err = csv.Open(t.Context(), "wide", csv.ReadOptions{Storage: files, HeaderFile: "head"})
	testenv.Fails(t, err, "wide, line 1", "3 cells, for 2 names")
	files["other"] = "a|b\n1|x\n"
	_, err = csv.Open(t.Context(), "other", csv.ReadOptions{Storage: files, HeaderFile: "head"})
	testenv.Fails(t, err, "looks like a header", "ReadOptions.HeaderLine = 1")
	for _, header := range []string{"empty", "absent"} {
		_, err = csv.Open(t.Context(), "1", csv.ReadOptions{Storage: files, HeaderFile: header})
		testenv.Fails(t, err, "ReadOptions.HeaderFile")
	}
}

func TestSpacesAndComments(t *testing.T) {
	const edges, people = "column1:integer 0 1 2 | column2:integer 1 2 10", `id:integer 1 | name:string "Bo"`
	checkShapes(t, map[string]shape{
		"header":  {text: "a b\n1 200\n2 300\n", want: "a:integer 1 2 | b:integer 200 300"},
		"comment": {text: "# a comment\n0 1\n1 2\n2  10\n", want: edges, warning: "ReadOptions.Names"},
		"aligned": {
			text: "#edges, all\r\n  0 \t1 \r\n  1  2\r\n\r\n  2 10", want: edges, warning: "ReadOptions.Names",
		},
		"named space": {
			text: "0 1\n1 2\n2  10\n", want: edges, opts: csv.ReadOptions{Delimiter: ' ', NoHeader: true},
		},
		"one space": {
			text: "a b c\n1  3\n",
			want: "a:integer 1 | b:null null | c:integer 3",
			opts: csv.ReadOptions{Delimiter: ' '},
		},
		"named runs":  {text: "id   name\n1  \"Bo\"\n", want: people, opts: csv.ReadOptions{Separator: "spaces"}},
		"named signs": {text: "id||name\n1||Bo\n", want: people, opts: csv.ReadOptions{Separator: "||"}},
		"people":      {text: "full name\nAda Lovelace\n", want: `full name:string "Ada Lovelace"`},
		"thousands":   {text: "amount\n1 200\n2 300\n", want: "amount:integer 1200 2300"},
		"tabs":        {text: "# Nodes: 4 Edges: 3\n0\t1\n1\t2\n2\t10\n", want: edges, warning: "ReadOptions.Names"},
		"SNAP": {
			text: "# Graph (a, b): x.txt\n# Nodes: 2\n# FromNodeId\tToNodeId\n0\t1\n",
			want: "FromNodeId:integer 0 | ToNodeId:integer 1",
		},
		"above header":  {text: "# made today\n#\n\n## it's \"so\nid,name\n1,Bo\n", want: people},
		"as wide":       {text: "# from a,b\nid,name\n1,Bo\n", want: people},
		"prose":         {text: "# today, by Bo\nname,city\nBo,Oslo\n", want: `name:string "Bo" | city:string "Oslo"`},
		"many":          {text: strings.Repeat("# x\n", 300) + "id,name\n1,Bo\n", want: people},
		"no space":      {text: "#staff\nid,name\n1,Bo\n", want: people, warning: "ReadOptions.HeaderLine"},
		"one column":    {text: "# Staff\nname\nBo\n", want: `name:string "Bo"`},
		"tags":          {text: "#tag\n#go\nrust\n", want: `#tag:string "#go" "rust"`},
		"marked header": {text: "#id,name\n1,Bo\n", want: "#" + people},
		"below comment": {text: "# staff\n#id,name\n1,Bo\n", want: "#" + people},
		"number sign":   {text: "# of items,name\n1,Bo\n", want: `# of items:integer 1 | name:string "Bo"`},
		"colours": {
			text: "hex,name\n#ff0000,red\n# x,y\n", want: `hex:string "#ff0000" "# x" | name:string "red" "y"`,
		},
		"colour first": {
			text: "#ff0000,red\n#00ff00,green\nblack,x\n",
			want: `#ff0000:string "#00ff00" "black" | red:string "green" "x"`,
		},
	})
	_, err := read(t, "a b\n"+strings.Repeat("1 2\n", 200)+"Ada Lovelace\n", csv.ReadOptions{})
	testenv.Fails(t, err, "line 202", `ReadOptions.Separator = "spaces"`)
}

func TestHeadings(t *testing.T) {
	checkShapes(t, map[string]shape{
		"twice": {
			text: "Person.id|Person.id|since\n1|2|2020\n", warning: `so it is called "Person.id_2"`,
			want: "Person.id:integer 1 | Person.id_2:integer 2 | since:integer 2020",
		},
		"name taken": {
			text: "a,a,a_2,a\n1,2,3,4\n", warning: `"a_3"`,
			opts: csv.ReadOptions{Cast: map[string]string{"a_4": "float"}},
			want: "a:integer 1 | a_3:integer 2 | a_2:integer 3 | a_4:float 4.0",
		},
		"importer's": {
			text: "id:ID,:LABEL,skip:IGNORE,rdfs:label\n1,Person;Actor,x,a;b\n", warning: `"skip:IGNORE" is left out`,
			want: `id:ID:integer 1 | :LABEL:string[] ["Person","Actor"] | rdfs:label:string "a;b"`,
		},
	})
}

func TestQuotes(t *testing.T) {
	const stop = "id\ttext\n1\t\"Stop\n2\tplain\n3\tno\"\n"
	checkShapes(t, map[string]shape{
		"none": {
			text: stop,
			opts: csv.ReadOptions{Quotes: "none"},
			want: `id:integer 1 2 3 | text:string "\"Stop" "plain" "no\""`,
		},
		"double": {
			text: stop,
			opts: csv.ReadOptions{Quotes: "double"},
			want: `id:integer 1 | text:string "Stop\n2\tplain\n3\tno"`,
		},
		"never closed": {text: "id\ttext\n1\t\"Stop\n2\tx\n", want: `id:integer 1 2 | text:string "\"Stop" "x"`},
		"opened twice": {text: "id\ttext\n1\t\"a\n2\t\"b\n", want: `id:integer 1 2 | text:string "\"a" "\"b"`},
		"all as text": {
			text: "id\ttext\n1\t\"Hi\"\n2\t\"a\" b\n", want: `id:integer 1 2 | text:string "\"Hi\"" "\"a\" b"`,
		},
		"one loose": {
			text: "id\ttext\n1\t\"Hi\"\n2\ta \"b\"\n", want: `id:integer 1 2 | text:string "\"Hi\"" "a \"b\""`,
		},
		"clipboard": {text: "id\ttext\n1\t\"a\nb\"\n2\t5\"\n", want: `id:integer 1 2 | text:string "a\nb" "5\""`},
		"two lines": {text: "id\ttext\n1\t\"a\nb\"\n", want: `id:integer 1 | text:string "a\nb"`},
		"Spark": {
			text: `id,text` + "\n" + `1,"say \"hi\", \\ go"` + "\n",
			want: `id:integer 1 | text:string "say \"hi\", \\ go"`,
		},
		"Spark, tabs": {text: "id\ttext\n" + `1	"\"hi\""` + "\n", want: `id:integer 1 | text:string "\"hi\""`},
		"Spark, long": {
			text: "id,text\n" + `1,"5\", wide"`,
			want: `id:integer 1 | text:string "5\", wide"`,
			opts: csv.ReadOptions{KeepInvalid: true},
		},
		"a folder": {text: "path,n\n" + `"C:\a\\b\",1`, want: `path:string "C:\\a\\\\b\\" | n:integer 1`},
	})
	_, err := read(t, stop, csv.ReadOptions{})
	testenv.Fails(t, err, "line 2", "line 4", `ReadOptions.Quotes = "none"`, `ReadOptions.Quotes = "double"`)
	_, err = read(t, "id,text\n"+`1,"a \"b\""`, csv.ReadOptions{Quotes: "double"})
	testenv.Fails(t, err, "line 2", `ReadOptions.Quotes = "backslash"`)
}

func TestNullsOfDumps(t *testing.T) {
	checkShapes(t, map[string]shape{
		"shown": {
			text: "region,boss,fax,name\nNULL,NULL,NULL,Null\nNA,1,NULL,\"NULL\"\n",
			want: `region:string null "NA" | boss:integer null 1 | fax:null null null | name:string "Null" "NULL"`,
		},
		"by a date": {text: "s,d\nNULL,NULL\nx,1996-07-04\n", want: `s:string null "x" | d:date null 1996-07-04`},
		"by a cast": {
			text: "n\nNULL\n", want: "n:integer null", opts: csv.ReadOptions{Cast: map[string]string{"n": "int"}},
		},
		"not shown": {
			text:    "id,name\n1,NULL\n2,Bo\n",
			want:    `id:integer 1 2 | name:string "NULL" "Bo"`,
			warning: `ReadOptions.Null = "NULL"`,
		},
		"escape": {text: "n,s\n\\N,\\N\n2,\"\\N\"\n", want: `n:integer null 2 | s:string null "\\N"`},
	})
}

func TestRowWithTooManyCells(t *testing.T) {
	opts := csv.ReadOptions{KeepInvalid: true}
	const want = `id:integer 1 null | zip:integer 150 null | <reject.cells>:string null "2,Rua A, 5,\"x\""`
	f := mustRead(t, "id,zip\n1,150\n2,Rua A, 5,\"x\"\n", opts)
	check(t, f, want, "")
	check(t, mustRead(t, written(t, f, csv.WriteOptions{})+"3,4,5,6\n", opts),
		`id:integer 1 null null | zip:integer 150 null null | <reject.cells>:string null "2,Rua A, 5,\"x\"" "3,4,5,6"`,
		"")
}

// These are files as version 1 wrote them.
func TestEarlierFilesReadBack(t *testing.T) {
	checkShapes(t, map[string]shape{
		"nulls":       {text: "n:string,s\n1,\\N\nNULL,NULL\n", want: `n:string "1" "NULL" | s:string "\\N" "NULL"`},
		"number sign": {text: "# x,b\n# y,1\nz,2\n", want: `# x:string "# y" "z" | b:integer 1 2`},
		"one column":  {text: "# x:string\ny\n", want: `# x:string "y"`},
		"all remarks": {text: "# x,b\n# y,z\n", want: `# x:string "# y" | b:string "z"`},
		"quotes":      {text: "s,n\n\"a\\\"\"b\",1\n", want: `s:string "a\\\"b" | n:integer 1`},
	})
}

func TestTextLikeAShapeReadsBack(t *testing.T) {
	for _, c := range []struct {
		names []string
		rows  [][]any
	}{
		{[]string{"n", "s"}, [][]any{{"1", `\N`}, {"NULL", "NULL"}}},
		{[]string{"s"}, [][]any{{`\N`}, {"NULL"}}},
		{[]string{"# a", "b"}, [][]any{{"# c", "x"}, {"d", "y"}}},
		{[]string{"ann", "bo"}, [][]any{{"bo", "cy"}}},
		{[]string{"p1", "p2"}, [][]any{{"p3", "p4"}}},
		{[]string{"Plane", "ABR"}, slices.Repeat([][]any{{"Concorde", "SSC"}}, 10)},
		{[]string{"007", "b"}, [][]any{{1, "x"}}},
		{[]string{"a b"}, [][]any{{"1 2"}, {"3 4"}}},
		{[]string{"a b"}, nil},
		{[]string{"https://a"}, [][]any{{"https://b"}}},
		{[]string{"a::b"}, [][]any{{"c::d"}}},
		{[]string{":LABEL", "a:IGNORE"}, [][]any{{"a;b", "x"}}},
		{[]string{"id", "text"}, [][]any{{1, "Stop\n2\tno"}}},
		{[]string{"a", "b"}, [][]any{{"1.1", "12E3"}, {"1.10", "1E4"}}},
	} {
		for _, delimiter := range ",\t" {
			back := checkRoundTrip(t, table(t, c.names, c.rows...), csv.WriteOptions{Delimiter: delimiter})
			if len(back.Warnings()) > 0 {
				t.Errorf("%q: warnings %q", c.names, back.Warnings())
			}
		}
	}
}
