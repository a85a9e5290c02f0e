package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/cypherframe/cypherframe/connectors/csv"
)

// This file has the imports of a whole graph from the files of other programs.

// importFrom is a file or a folder that is written once, from the stored graph.
type importFrom struct {
	format, name string
	// export is APOC's call that writes it. Without one, we write it, to a location with that scheme.
	export, scheme string
	// rival is APOC's own import, if it has one, and needs is a statement without which that refuses to run.
	rival, needs string
}

var imports = []importFrom{
	{format: "the importer's CSV", name: "importer", scheme: "bulk:", rival: "apoc.import.csv(" +
		"[{fileName: 'file:///' + $name + '/nodes-Person.csv', labels: []}], " +
		"[{fileName: 'file:///' + $name + '/relationships-KNOWS.csv', type: null}], {})"},
	{format: "Neptune's CSV", name: "neptune", scheme: "neptune:"},
	{format: "APOC's CSV", name: "apoc.csv", export: "apoc.export.csv.all($name, {})"},
	{
		format: "APOC's JSON", name: "apoc.json", export: "apoc.export.json.all($name, {})",
		rival: "apoc.import.json('file:///' + $name)",
		needs: "CREATE CONSTRAINT FOR (n:Person) REQUIRE n.neo4jImportId IS UNIQUE",
	},
	{
		format: "GraphML", name: "apoc.graphml", export: "apoc.export.graphml.all($name, {useTypes: true})",
		rival: "apoc.import.graphml('file:///' + $name, {readLabels: true})",
	},
}

// formatJobs gives one job, whose baseline is the import of an export folder. Some formats lose the types of
// values, so it checks only the counts.
func formatJobs(scale float64) []job {
	g := newWholeGraph(scale, plainTwo)
	j := g.load()
	j.contestants[0].name = "an export folder"
	j.verify = g.expectCounts
	for _, from := range imports {
		from.name = g.links.data.id() + "-" + from.name
		j.contestants = append(j.contestants,
			contestant{name: from.format, run: runner("copy", bench.file(from.name), bench.url)})
		if from.rival != "" {
			j.contestants = append(j.contestants, contestant{name: from.format + ", by APOC", run: from.byAPOC})
		}
	}
	j.contestants = append(j.contestants,
		contestant{name: "a folder of tables", run: runner("copy", g.tables(), bench.url)})
	j.prepare = func() {
		g.writeFiles()
		g.writeTables()
	}
	return []job{j}
}

func (g wholeGraph) expectCounts(c contestant) {
	got := [2]int{bench.count("(n:Person)"), bench.count("(:Person)-[n:KNOWS]->()")}
	if got != [2]int{g.nodes.data.rows, g.links.data.rows} {
		log.Fatalf("%s left %v nodes and relationships", c.name, got)
	}
}

// writeFiles leaves the graph in every format, unless it is there.
func (g wholeGraph) writeFiles() {
	for _, from := range append([]importFrom{{}}, imports...) {
		name := g.links.data.id() + "-" + from.name
		if from.name == "" {
			name = filepath.Base(g.folder())
		}
		if exists(bench.file(name)) {
			continue
		}
		bench.restore(g.links.stateBuiltBy(plainTwo))
		if from.export == "" {
			runner("copy", bench.url, from.scheme+bench.file(name))()
		} else {
			check(bench.db.Exec(ctx, "CALL "+from.export, map[string]any{"name": name}))
		}
	}
}

func (from importFrom) byAPOC() sample {
	return bench.timed(func() {
		if from.needs != "" {
			check(bench.db.Exec(ctx, from.needs, nil))
		}
		check(bench.db.Exec(ctx, "CALL "+from.rival, map[string]any{"name": from.name}))
	})
}

func (g wholeGraph) tables() string { return bench.file(g.links.data.id() + "-tables") }

// writeTables leaves the graph as two plain CSV files, whose names show the keys.
func (g wholeGraph) writeTables() {
	if exists(g.tables()) {
		return
	}
	ends := map[string]string{"source.id": "from_person_id", "target.id": "to_person_id"}
	check(os.Mkdir(g.tables(), 0o777))
	check(csv.Write(ctx, g.tables()+"/people.csv", g.nodes.data.stream(), csv.WriteOptions{}))
	check(csv.Write(ctx, g.tables()+"/knows.csv", must(g.links.data.stream().Rename(ends)), csv.WriteOptions{}))
}
