package folder_test

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/connectors/bulk"
	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/folder"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func at(url string) graph.Location { return graph.Location{URL: url} }

func options(t *testing.T) pipeline.Options {
	return pipeline.Options{
		Files: file.Files{}, WorkDir: t.TempDir(),
		Connectors: map[string]graph.Connector{"": folder.Connector(nil), "bulk": bulk.Connector()},
	}
}

func export(t *testing.T, from string, how graph.Export) (string, *pipeline.Report) {
	t.Helper()
	transfer := pipeline.Transfer{From: at(from), To: at(t.TempDir()), Export: how}
	report, err := pipeline.Copy(t.Context(), transfer, options(t))
	OK(t, err)
	Equal(t, Must(pipeline.Verify(t.Context(), transfer, options(t))).Same(), true)
	return transfer.To.URL, report
}

// cells gives the header of a CSV file, and then some columns of its rows, in their order.
func cells(name string, columns ...string) (header string, rows []string) {
	all := Must(csv.NewReader(strings.NewReader(string(Must(os.ReadFile(name))))).ReadAll())
	for _, row := range all[1:] {
		picked := value.MapList(columns, func(name string) string { return row[slices.Index(all[0], name)] })
		rows = append(rows, strings.Join(picked, "|"))
	}
	return strings.Join(all[0], " "), rows
}

func fileNames(dir string) []string {
	return value.MapList(Must(filepath.Glob(dir+"/*")), filepath.Base)
}

// films has keys of two types and of two parts, several labels and none, and a type between several pairs of them.
func films(t *testing.T) *testgraph.Graph {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	g.Raw(t, "CREATE CONSTRAINT person FOR (p:Person) REQUIRE p.id IS UNIQUE")
	g.Raw(t, "CREATE CONSTRAINT firm FOR (f:Firm) REQUIRE f.id IS UNIQUE")
	g.Raw(t, "CREATE CONSTRAINT film FOR (f:Film) REQUIRE (f.title, f.year) IS UNIQUE")
	g.Raw(t, `CREATE (a:Person {id: 1, name: 'Ann', mixed: 1, at: datetime('2024-07-01T00:00[Europe/Oslo]')}),
		(b:Person:Actor {id: 2, name: '=Bo', mixed: 'one'}), (c:Person {name: 'Cy', mixed: 1.5, tags: []}),
		(f:Film {title: 'Up', year: 2009}), (x:Firm {id: 'x'}), (none),
		(a)-[:LIKES {n: 1, `+"`source.id`"+`: 'own'}]->(f), (b)-[:LIKES {n: 2}]->(x), (x)-[:LIKES {n: 3}]->(c),
		(none)-[:LIKES {n: 4}]->(a), (a)-[:KNOWS]->(b), (a)-[:KNOWS]->(b), (c)-[:KNOWS]->(c)`)
	return g
}

func TestEveryKindOfExportCopiesBack(t *testing.T) {
	g := films(t)
	want := g.Dump(t)
	var dirs []string
	for _, how := range []graph.Export{
		{}, {Format: "csv"}, {DenseIDs: true}, {Format: "csv", DenseLabels: []string{"Actor"}},
	} {
		dir, _ := export(t, g.URL, how)
		version := map[string]string{"": "version: 1\n", "csv": "version: 2\n"}[how.Format]
		Equal(t, strings.HasPrefix(string(Must(os.ReadFile(dir+"/graph.yaml"))), version), true)
		dirs = append(dirs, dir)
	}
	for _, dir := range dirs {
		g.Wipe(t)
		for _, merge := range []bool{false, true} {
			transfer := pipeline.Transfer{From: at(dir), To: at(g.URL), Merge: merge}
			report, err := pipeline.Copy(t.Context(), transfer, options(t))
			OK(t, err)
			Equal(t, strings.Contains(fmt.Sprint(report.Warnings), "not stored"), false)
			Equal(t, g.Dump(t), want)
		}
		g.Has(t, "SHOW CONSTRAINTS YIELD name RETURN name ORDER BY name", []any{"film"}, []any{"firm"}, []any{"person"})
	}
}

func TestRelationshipsHaveTheKeysOfTheirEnds(t *testing.T) {
	g := films(t)
	dir, report := export(t, g.URL, graph.Export{Format: "csv"})
	Says(t, report.Warnings, "Actor+Person.csv", `"name"`, "apostrophe")
	header, rows := cells(dir+"/KNOWS.csv", "source.id", "target.id")
	Equal(t, header, "<rel.id> <source.id> <target.id> source.id target.id")
	Equal(t, slices.Sorted(slices.Values(rows)), []string{"1|2", "1|2", "|"})
	_, rows = cells(dir+"/LIKES.csv", "rel.n", "source.id", "target.id", "target.title", "target.year", "rel.source.id")
	Equal(t, slices.Sorted(slices.Values(rows)), []string{"1|1||Up|2009|own", "2|2|x|||", "3|x||||", "4||1|||"})

	// A second export starts from the graph, and not from the columns of the first.
	keys := map[string][]string{"Person": {"name"}, "Film": {}}
	other, _ := export(t, dir, graph.Export{Format: "csv", EndKeys: keys})
	header, rows = cells(other+"/KNOWS.csv", "source.name", "target.name")
	Equal(t, header, "<rel.id> <source.id> <target.id> source.name target.name")
	Equal(t, slices.Sorted(slices.Values(rows)), []string{"Ann|'=Bo", "Ann|'=Bo", "Cy|Cy"})
	header, _ = cells(other + "/LIKES.csv")
	Equal(t, strings.Contains(header, "title"), false)

	transfer := pipeline.Transfer{From: at(dir), To: at(t.TempDir()), Export: graph.Export{Format: "csv"}}
	transfer.ExcludeProperties = []string{"id"}
	Must(pipeline.Copy(t.Context(), transfer, options(t)))
	header, _ = cells(transfer.To.URL + "/KNOWS.csv")
	Equal(t, header, "<rel.id> <source.id> <target.id>")
}

func TestDenseIDs(t *testing.T) {
	g := films(t)
	names := map[string][]string{"Person": {"name"}}
	dir, report := export(t, g.URL, graph.Export{Format: "csv", DenseIDs: true, EndKeys: names})
	Says(t, report.Warnings, "1 node", `"Actor"`, "dense_labels")
	Equal(t, fileNames(dir), []string{
		"Film.csv", "Firm-LIKES-Person.csv", "Firm.csv", "Person-KNOWS-Person.csv", "Person-LIKES-Film.csv",
		"Person-LIKES-Firm.csv", "Person.csv", "dense.json", "graph.yaml",
		"unlabelled-LIKES-Person.csv", "unlabelled.csv",
	})
	_, rows := cells(dir+"/Person.csv", "<id>", "<index>")
	Equal(t, rows, []string{"3|0", "4|1", "5|2"})
	_, people := cells(dir+"/Person.csv", "<id>", "<index>", "name")
	for _, side := range []string{"source", "target"} {
		_, ends := cells(dir+"/Person-KNOWS-Person.csv", "<"+side+".id>", "<"+side+".index>", side+".name")
		Equal(t, len(ends), 3)
		for _, end := range ends {
			Equal(t, slices.Contains(people, end), true)
		}
	}
	_, rows = cells(dir+"/Person-LIKES-Film.csv", "<target.id>", "<target.index>", "source.name", "target.title")
	Equal(t, rows, []string{"1|0|Ann|Up"})

	dir, _ = export(t, dir, graph.Export{Format: "csv", DenseLabels: []string{"Actor"}})
	header, rows := cells(dir+"/Actor.csv", "<index>", "id")
	Equal(t, header, "<id> <index> id mixed name")
	Equal(t, rows, []string{"0|2"})
	_, rows = cells(dir+"/Person-KNOWS-Actor.csv", "<target.index>", "source.id", "target.id")
	Equal(t, rows, []string{"0|1|2", "0|1|2"})
}

func TestADenseExportGivesUpAPartByLabel(t *testing.T) {
	g := films(t)
	for _, format := range []string{"parquet", "csv"} {
		dir, _ := export(t, g.URL, graph.Export{Format: format, DenseIDs: true})
		for label, nodes := range map[string]int{"Actor": 1, "Person": 3, "Film": 1} {
			transfer := pipeline.Transfer{From: at(dir), To: at(t.TempDir())}
			transfer.Labels = []string{label}
			text := Must(Must(pipeline.Plan(t.Context(), transfer, options(t))).YAML())
			planned := Must(pipeline.Parse("plan", text, nil))
			var written int64
			for _, s := range Must(planned.Run(t.Context(), options(t))).Steps[:len(planned.Nodes)] {
				written += s.Written
			}
			Equal(t, written, int64(nodes))
			transfer.From = at(g.URL)
			Equal(t, Must(pipeline.Verify(t.Context(), transfer, options(t))).Same(), true)
			transfer.To = at(dir)
			Equal(t, Must(pipeline.Verify(t.Context(), transfer, options(t))).Same(), true)
		}
	}
}

// ports is a pipeline whose rows repeat a key, and one of whose relationships lacks an end.
func ports(t *testing.T, to, export string) *pipeline.Pipeline {
	dir := t.TempDir()
	OK(t, os.WriteFile(dir+"/ports.csv", []byte("id,next,size\n7,9,1\n9,7,2\n7,8,3\n"), 0o600))
	return Must(pipeline.Parse(dir+"/job.yaml", fmt.Appendf(nil, `{version: 1, to: %q, export: %s,
		tables: {ports: {file: ports.csv}}, nodes: [{table: ports, labels: [Port], key: [id], exclude: [next]}],
		relationships: [{table: ports, type: NEXT, columns: [], source: {label: Port, key: [id]},
		target: {label: Port, key: {id: next}}}]}`, to, export), nil))
}

func TestDenseIDsAreThoseOfTheGraphThatALoadWouldMake(t *testing.T) {
	dir, opts := t.TempDir(), options(t)
	p := ports(t, dir, "{format: csv, dense_ids: true}")
	_, err := p.Run(t.Context(), opts)
	Fails(t, err, "no Port node has id = 8")
	opts.DryRun = true
	Equal(t, Must(p.Run(t.Context(), opts)).Steps[1].Rejected, 1)
	Equal(t, len(fileNames(dir)), 0)

	opts.DryRun, opts.Rejects = false, t.TempDir()
	report := Must(p.Run(t.Context(), opts))
	Equal(t, []int64{report.Steps[0].Folded, report.Steps[1].Written, report.Steps[1].Rejected}, []int64{1, 2, 1})
	_, nodes := cells(dir+"/Port.csv", "<index>", "id", "size")
	Equal(t, nodes, []string{"0|9|2", "1|7|3"})
	_, edges := cells(dir+"/Port-NEXT-Port.csv", "<source.index>", "<target.index>", "source.id", "target.id")
	Equal(t, edges, []string{"1|0|7|9", "0|1|9|7"})
}

func TestEmbeddingsKeepTheirTypeInEveryExport(t *testing.T) {
	vector, _ := value.VectorOf("int8", []any{int64(1)})
	record := column.NewChunk([]string{"v", "narrow"}, [][]any{{vector}, {[]any{0.5}}}, 1).Record
	table := array.NewTableFromRecords(record.Schema(), []arrow.Record{record})
	rows := Must(Must(frame.FromTable(table)).Stream().Cast(map[string]string{"narrow": "float32[]"}))
	name := t.TempDir() + "/t.parquet"
	Must(file.Files{}.Write(t.Context(), name, rows))
	for _, how := range []graph.Export{{Format: "csv"}, {DenseIDs: true}, {Format: "csv", DenseIDs: true}} {
		p := &pipeline.Pipeline{Version: 1, Name: "job", To: at(t.TempDir()), Export: how}
		p.Tables = map[string]pipeline.Table{"T": {Table: graph.Table{File: name}}}
		nodes := schema.NodeMapping{Labels: []string{"T"}, Mode: schema.Create}
		p.Nodes = []graph.Nodes{{Table: "T", NodeMapping: nodes}}
		Must(p.Run(t.Context(), options(t)))
		source := Must(folder.Connector(nil).Source(t.Context(), p.To))
		got := Must(Must(source.Read(t.Context(), graph.Table{Relation: "T", Columns: []string{"v", "narrow"}},
			graph.Piece{})).Collect()).Records()[0]
		Equal(t, column.Stored(got, 0)(0), any(vector))
		Says(t, []string{got.Schema().Field(1).Type.String()}, "float32")
	}
}

func TestAnExportResumesOnlyAsItBegan(t *testing.T) {
	from, _ := export(t, films(t).URL, graph.Export{})
	for _, how := range []graph.Export{{}, {Format: "csv"}, {DenseIDs: true}} {
		want, _ := export(t, from, how)
		transfer, opts := pipeline.Transfer{From: at(from), To: at(t.TempDir()), Export: how}, options(t)
		ctx, cancel := context.WithCancel(t.Context())
		opts.Progress = func(p graph.Progress) {
			if strings.HasPrefix(p.Step, "writing") && strings.Contains(p.Step, "LIKES") {
				cancel()
			}
		}
		_, err := pipeline.Copy(ctx, transfer, opts)
		cancel()
		Fails(t, err, "cancel")

		opts = options(t)
		opts.Resume = true
		other := transfer
		other.Export.EndKeys = map[string][]string{"Person": {"name"}}
		_, err = pipeline.Copy(t.Context(), other, opts)
		Fails(t, err, "has changed since")
		opts.WorkDir = t.TempDir()
		Must(pipeline.Copy(t.Context(), transfer, opts))
		Equal(t, fileNames(transfer.To.URL), fileNames(want))
		Equal(t, Must(os.ReadFile(transfer.To.URL+"/graph.yaml")), Must(os.ReadFile(want+"/graph.yaml")))
	}
}

func TestAWrongExportIsRefusedBeforeAnyWrite(t *testing.T) {
	from := at(Root() + "/tests/promises/testdata/v1/export")
	for phrase, how := range map[string]graph.Export{
		"parquet or csv":           {Format: "xlsx"},
		`label "port"`:             {EndKeys: map[string][]string{"port": {"id"}}},
		`property "Name"`:          {EndKeys: map[string][]string{"Port": {"Name"}}},
		`property "ID"`:            {EndKeys: map[string][]string{"Port": {"ID"}}, DenseIDs: true},
		`label "Small"`:            {DenseLabels: []string{"Small"}},
		"that is an export folder": {Format: "csv"},
	} {
		for _, dryRun := range []bool{true, false} {
			dir, opts := t.TempDir(), options(t)
			opts.DryRun = dryRun
			transfer := pipeline.Transfer{From: from, To: at(dir), Export: how}
			if how.Format == "csv" {
				transfer.To.URL = "bulk:" + dir
			}
			_, err := pipeline.Copy(t.Context(), transfer, opts)
			Fails(t, err, phrase)
			Equal(t, errors.Is(err, graph.ErrRefused) || errors.As(err, new(pipeline.Faults)), true)
			Equal(t, len(fileNames(dir)), 0)
		}
	}
}
