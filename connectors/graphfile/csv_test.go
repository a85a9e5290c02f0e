package graphfile_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/graphfile"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	Must(w.Write([]byte(text)))
	Must(0, w.Close())
	return out.String()
}

var films = []string{
	"(Actor:Person id='1' name='Ada')", "(Film id='1' year=1999)", "(Person id='2' name='Bo, Jr')",
	"[IN roles=['a','b']] id='1' -> id='1'",
}

func TestTheImportersFilesAsPeopleKeepThem(t *testing.T) {
	const people, movies = "1,Ada,Person;Actor\n2,\"Bo, Jr\",Person\n", "id:ID(F),year:int,:LABEL\n1,1999,Film\n"
	const header, roles = "id:ID(P),name,:LABEL\n", ":START_ID(P),roles:string[],:END_ID(F),:TYPE\n1,a;b,1,IN\n"
	respell := func(pairs ...string) []string {
		r := strings.NewReplacer(pairs...)
		return []string{"p.csv", r.Replace(header + people), "f.csv", r.Replace(movies), "r.csv", r.Replace(roles)}
	}
	for name, files := range map[string][]string{
		"plain":      respell(),
		"tabs":       respell(", ", ", ", ",", "\t"),
		"bars":       respell(", ", ", ", ",", "|"),
		"semicolons": respell(", ", ", ", "Person;Actor", `"Person;Actor"`, "a;b", `"a;b"`, ",", ";"),
		"Windows":    respell("\n", "\r\n,,\r\n", "id:ID", "\uFEFFid:ID"),
		"spaces":     respell(", ", ", ", ",", ", "),
		"sep":        respell("id:ID", "sep=,\nid:ID"),
		"titles":     respell("id:ID", "Export of May,,\n\n\"by Ada, Bo\"\nid:ID", ":START", "Roles\n:START"),
		"case":       respell(":ID", ":id", ":LABEL", ":Label", ":int", ":INT", ":START_ID", ":start_id"),
		"parts": {
			"people_header.csv", header, "people-part1.csv.gz", zipped(people[:19]), "people-part2.csv", people[19:],
			"sub/f.csv", movies, "r.csv", roles, "README.md", "The films.",
		},
		"script": {
			"run.sh", "#!/bin/sh\n# --nodes=old.csv\nneo4j-admin database import full --delimiter=U+002C \\\n" +
				"--nodes=\"$DIR/h.csv,/var/import/p[0-9]+.csv\" --nodes Film=f.csv --relationships:IN r.csv neo4j",
			"h.csv", header, "p10.csv", people[19:], "p9.csv", people[:19], "f.csv", "id:ID(F),year:int\n1,1999",
			"r.csv", ":START_ID(P),roles:string[],:END_ID(F)\n1,a;b,1\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			warnings := list(t, folderOf(t, files...)).is(t, films...).Warnings
			if name == "titles" {
				Says(t, warnings, "is skipped as a title")
			} else {
				Equal(t, warnings, nil)
			}
		})
	}
}

func TestADamagedFileIsNamedWithItsLine(t *testing.T) {
	const nodes = ":ID,n:int\n1,1\n"
	for want, files := range map[string][]string{
		`a.csv, line 3: property "n": "x" is not a valid int`: {"a.csv", nodes + "2,x\n"},
		`a.csv, line 2 has the id "1" too`:                    {"a.csv", nodes + "1,2\n"},
		"a.csv, line 3: the row has 3 cells":                  {"a.csv", nodes + "2,2,2\n"},
		"a.csv, line 3, column 2: a quote opens":              {"a.csv", nodes + "2,\"2\n"},
		`a.csv, line 1: the heading "n:inf" has the unknown`:  {"a.csv", ":ID,n:inf\n"},
		`two columns hold the property "n"`:                   {"a.csv", ":ID,n,n:int\n"},
		"is for an incremental import":                        {"a.csv", ":ID,:ACTION\n"},
		`r.csv, line 2: no node has the id "9"`: {
			"a.csv", nodes, "r.csv", ":START_ID,:END_ID,:TYPE\n1,9,R",
		},
		"b.csv has no header of the importer's": {"a.csv", nodes, "b.csv", "id,n\n1,1\n"},
		"a.csv.gz: the file is cut short":       {"a.csv.gz", zipped(nodes)[:20]},
		`there is no file "../a.csv"`:           {"import.args", "--nodes=../a.csv"},
		"b_notes.csv has no header":             {"b_header.csv", ":ID\n", "b_notes.csv", "note\nx\n"},
		"is no CSV file that starts with them":  {"a.jsonl", `{":ID":1}`},
		"a.csv, line 3": {
			"a.csv", "id,street\n1,Main St\n2,7, High St\n3,x\n", "b.csv", "id\n1\n",
		},
		`g.graphml, line 2: it is not valid XML: "</graph>"`: {"g.graphml", "<graphml>\n</graph>"},
		"has a variable of the shell":                        {"run.sh", "x --nodes=$L=a.csv", "a.csv", nodes},
		"several commands": {
			"README", "neo4j-admin --nodes=a.csv\nneo4j-admin --nodes=a.csv", "a.csv", nodes,
		},
		"line 2: a cell has a line break": {
			"import.args", "--nodes=a.csv", "a.csv", ":ID,s\n1,\"a\n2,b\"\n",
		},
		"line 2: the row has only 1 cell":           {"n.csv", "~id,v\n1"},
		"not a node or a relationship":              {"g.json", `{"type":"node","id":"1","lat":5}`},
		"name the files of one graph":               {"a.csv", nodes, "g.graphml", "<graphml/>"},
		`another value for the single property "v"`: {"n.csv", "~id,v:Int(single)\n1,1\n1,2\n"},
		"g.json, line 2: the file ends within an entry": {
			"g.json", "{\"type\":\"node\",\"id\":\"1\"}\n{\"type\":",
		},
		"g.csv, line 2: the row has 2 cells": {"g.csv", "_id,_labels,_start,_end,_type\n1,:A"},
		"g.graphml, line 2: it has a DOCTYPE": {
			"g.graphml", "<?xml version='1.0'?>\n<!DOCTYPE a><graphml/>",
		},
		"g.graphml, line 2: the file ends within an element": {"g.graphml", "<graphml>\n<node id='1'>"},
		"nested deeper than the limit": {
			"g.graphml", "<graphml>" + strings.Repeat("<graph>", 200),
		},
		"longer than the limit of 16 MiB": {
			"g.graphml", "<graphml><node id='" + strings.Repeat("a", 17<<20),
		},
	} {
		t.Run(want, func(t *testing.T) {
			got := list(t, folderOf(t, files...))
			Fails(t, got.err, want)
			Equal(t, got.lines, nil)
		})
	}
}

func TestFilesAreNotTakenForWhatTheyOnlyResemble(t *testing.T) {
	for want, files := range map[string][]string{
		"(License id='5')":                     {"license.csv", "id:ID,:LABEL\n5,License\n"},
		"(Place id=1 lat=5 type='node')":       {"places.jsonl", `{"type":"node","id":1,"lat":5}`},
		"(Place osm:id=1)":                     {"places.csv", "osm:id\n1\n"},
		"(A k='2')":                            {"a.cypherframe.csv", "k:ID,:LABEL\n2,A\n"},
		"(Note id=1 text='a\n:ID,:LABEL,x,y')": {"notes.csv", "id,text\n1,\"a\n:ID,:LABEL,x,y\"\n"},
		"(vertex id='n1001')":                  {"n.csv", "~id\nn1001\n"},
		"( id='n53')":                          {"g.graphml", "<graphml><node id='n53'/></graphml>"},
		"(A k='1' n=2)":                        {"a_header.csv", "k:ID,n:int,:LABEL\n", "a.csv", "k,n,label\n1,2,A\n"},
		"(B k='1')": {
			"run.sh", "x --nodes=A=h.csv B=a.csv; # --nodes=C=a.csv", "h.csv", ":ID\n", "a.csv", "k:ID\n1\n",
		},
	} {
		list(t, folderOf(t, files...)).is(t, want)
	}
}

func TestBadRowsGoToTheRejectsWithTheirLines(t *testing.T) {
	from := folderOf(t, "a.csv", "k:ID,n:int,:LABEL\n1,1,A\n2,x,A\n1,3,A\n", "r.csv",
		":START_ID,:END_ID,:TYPE\n1,1,R\n1,9,R\n1,2,R\n")
	opts := options(t, graphfile.Options{KeepInvalid: true})
	opts.Rejects = t.TempDir()
	got := listWith(t, between(from, ""), opts).is(t, "(A k='1' n=1)", "[R] k='1' -> k='1'")
	Equal(t, got.Rejected(), 4)
	rejects := Must(Must(parquet.Open(t.Context(), got.Steps[0].RejectsFile, parquet.ReadOptions{})).Collect())
	causes := Must(rejects.Values("<reject.cause>"))
	Says(t, []string{causes[0].(string)}, "a.csv, line 4", "line 2 has the id")
	Says(t, []string{causes[1].(string)}, "a.csv, line 3", `"x"`)
}

func TestNeptunesRowsOfOneIDAddUp(t *testing.T) {
	list(t, folderOf(t,
		"a.csv", "~id, ~label, tag:String[], n:Int, a\\:b, at:Date\n"+
			"v1, A;B, x\\;y;z;z, 1, \"\", 2020-01-02\nv2,,,5,,\n",
		"b.csv", "~id,~label,tag:String[],n:Int\nv1,C,w;z,2\n",
		"e.csv", "~id,~from,~to,w:Double\nr1,v1,v2,Infinity\nr1,v1,v2,\n",
	)).is(t, "(A:B:C a:b='' at=datetime:2020-01-02T00:00:00Z id='v1' n=[1,2] tag=['x;y','z','w'])",
		"(vertex id='v2' n=5)", "[edge id='r1' w=Infinity] a:b='' -> id='v2'")

	openCypher := folderOf(t, "n.csv", ":ID,id:Int,ok:Bool,day:Date,:LABEL\na,7,true,2020-01-02,A\n",
		"r.csv", ":ID,:START_ID,:END_ID,:TYPE\nr,a,a,R\n")
	list(t, openCypher).is(t, "(A _id='a' day='2020-01-02' id=7 ok=true)", "[R id='r'] _id='a' -> _id='a'")
	Says(t, []string{planOf(t, openCypher)}, `cast: {"day": "date"}`)
}

func TestAirRoutesLoadByTheirFolder(t *testing.T) {
	got := list(t, Data(t, "air-routes"))
	OK(t, got.err)
	Equal(t, len(got.lines), 3749+57645)
	Says(t, got.lines, "(airport city='Atlanta' code='ATL'", "id='1' lat=33.6366996765137", "runways=5")
	Says(t, got.Warnings, "small.graphml", "left out")

	small := list(t, Data(t, "air-routes/small.graphml"))
	Equal(t, len(small.lines), 47+1390)
	Says(t, small.lines, "(airport city='Atlanta' code='ATL'", "id='1' lat=33.6366996765137", "runways=5")
}

func TestAMergeMatchesByTheStoredIDs(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	opts := options(t, graphfile.Options{})
	for _, name := range []string{"Ada", "Ada L"} {
		transfer := between(folderOf(t, "p.csv", g.Name("k:ID,name,:LABEL\n1,"+name+",P@\n2,Bo,P@\n"),
			"r.csv", g.Name(":START_ID,:END_ID,:TYPE\n1,2,R@\n")), g.URL)
		transfer.Merge = true
		Must(pipeline.Copy(t.Context(), transfer, opts))
		g.Has(t, "MATCH (a:P@) OPTIONAL MATCH (a)-->(b) RETURN properties(a), b.k ORDER BY a.k",
			[]any{map[string]any{"k": "1", "name": name}, "2"}, []any{map[string]any{"k": "2", "name": "Bo"}, nil})
	}
}

func TestAChangedFileIsNotResumed(t *testing.T) {
	from := folderOf(t, "a.csv", ":ID,:LABEL,n:int\n1,A,1\n")
	to := t.TempDir() + "/g.graphml"
	opts := options(t, graphfile.Options{})
	Must(pipeline.Copy(t.Context(), between(from, to), opts))
	OK(t, os.WriteFile(from+"/a.csv", []byte(":ID,:LABEL,n:int\n1,A,2\n"), 0o644))
	opts.Resume = true
	_, err := pipeline.Copy(t.Context(), between(from, to), opts)
	Equal(t, errors.Is(err, pipeline.ErrRefused), true)
}

func TestADurationIsWhatCypherMakesOfIt(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	text := "s,d:duration,:LABEL\n"
	for _, d := range []string{
		"P1.5Y", "P0.25Y", "P0.75M", "P1Y2.5M", "P2.5W", "P1M1.25D", "-P1.5D", "P-1.5D", "PT1.5H",
		"P1DT0.75M", "PT1,5S",
		"P2012-02-02T14:37:21.545",
	} {
		text += `"` + d + `","` + d + `",D@` + "\n"
	}
	transfer := between(folderOf(t, "d.csv", g.Name(text)), g.URL)
	transfer.Merge = true
	Must(pipeline.Copy(t.Context(), transfer, options(t, graphfile.Options{})))
	g.Has(t, "MATCH (n:D@) RETURN count(n), collect(CASE WHEN n.d <> duration(n.s) THEN "+
		"[n.s, toString(n.d), toString(duration(n.s))] END)", []any{12, []any{}})
}

func TestARowOfAPartIsNoTitle(t *testing.T) {
	list(t, folderOf(t, "import.args", "--nodes=T=h.csv,p.csv", "h.csv", "id:ID,a,b\n",
		"p.csv", "1,,\n2,a:b,rdfs:label\n")).is(t, "(T id='1')", "(T a='a:b' b='rdfs:label' id='2')")
}

func TestASetOfSeveralTypesIsABadRow(t *testing.T) {
	from := folderOf(t, "a.csv", "~id,~label,n:Int\n1,A,1\n2,A,2\n", "b.csv", "~id,~label,n\n1,A,z\n")
	Fails(t, list(t, from).err, "a.csv, line 2", `"n" values of several types`)
	opts := options(t, graphfile.Options{KeepInvalid: true})
	opts.Rejects = t.TempDir()
	Equal(t, listWith(t, between(from, ""), opts).is(t, "(A id='2' n=2)").Rejected(), 1)
}

func TestAnExportTakesNoBadRow(t *testing.T) {
	transfer := between(folderOf(t, "a.csv", "k:ID,n:int,:LABEL\n1,1,A\n2,x,A\n"), t.TempDir())
	opts := options(t, graphfile.Options{KeepInvalid: true})
	_, err := pipeline.Copy(t.Context(), transfer, opts)
	Fails(t, err, "a.csv, line 3")
	opts.Rejects = t.TempDir()
	step := Must(pipeline.Copy(t.Context(), transfer, opts)).Steps[0]
	Equal(t, []int64{step.Read, step.Written, step.Rejected}, []int64{2, 1, 1})
	list(t, transfer.To.URL).is(t, "(A k='1' n=1)")
}
