package main

import (
	"log"
	"path/filepath"
)

// This file has the imports of a whole graph from the files of other programs.

// importFrom is a file or a folder that is written once, from the stored graph.
type importFrom struct {
	format, name string
	// export is APOC's call that writes it. Without one, we write it, to a location with that scheme.
	export, scheme string
	// rival is APOC's own import, if it has one.
	rival string
}

var imports = []importFrom{
	{format: "the importer's CSV", name: "importer", scheme: "bulk:", rival: "apoc.import.csv(" +
		"[{fileName: 'file:///' + $name + '/nodes-Person.csv', labels: []}], " +
		"[{fileName: 'file:///' + $name + '/relationships-KNOWS.csv', type: null}], {})"},
	{format: "Neptune's CSV", name: "neptune", scheme: "neptune:"},
	{format: "APOC's CSV", name: "apoc.csv", export: "apoc.export.csv.all($name, {})"},
	// Its own import of JSON needs a library that our server lacks.
	{format: "APOC's JSON", name: "apoc.json", export: "apoc.export.json.all($name, {})"},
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
	j.verify = func(c contestant) {
		got := [2]int{bench.count("(n:Person)"), bench.count("(:Person)-[n:KNOWS]->()")}
		if got != [2]int{g.nodes.data.rows, g.links.data.rows} {
			log.Fatalf("%s left %v nodes and relationships", c.name, got)
		}
	}
	for _, from := range imports {
		from.name = g.links.data.id() + "-" + from.name
		j.contestants = append(j.contestants,
			contestant{name: from.format, run: runner("copy", bench.file(from.name), bench.url)})
		if from.rival != "" {
			j.contestants = append(j.contestants, contestant{name: from.format + ", by APOC", run: from.byAPOC})
		}
	}
	j.prepare = g.writeFiles
	return []job{j}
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
		check(bench.db.Exec(ctx, "CALL "+from.rival, map[string]any{"name": from.name}))
	})
}
