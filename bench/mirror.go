package main

import (
	"fmt"
	"os"
)

// This file has the nightly mirror, beside the first load that it follows.

// drift makes about 1% of the stored nodes and relationships differ from the source: changed, missing or extra.
var drift = []string{
	"MATCH (n:Person) WHERE n.id % 300 = 100 SET n.age = -1",
	"MATCH (n:Person) WHERE n.id % 300 = 150 CALL { WITH n DETACH DELETE n } IN TRANSACTIONS OF 1000 ROWS",
	"MATCH (n:Person) WHERE n.id % 300 = 200 CREATE (n)-[:KNOWS]->(:Person {id: -n.id})",
	"MATCH (n:Person) WHERE n.id % 600 = 250 MATCH (n)-[r:KNOWS]->() SET r.since = 0",
}

func firstLoad(name string, args ...string) contestant {
	return contestant{name: "the first load, " + name, run: func() sample {
		bench.restore(empty)
		bench.holds = nil
		bench.awaitIdle()
		return runner(args...)()
	}}
}

// mirror follows a first load.
func mirror(name string, args ...string) contestant {
	return contestant{name: "a mirror, " + name, run: func() sample {
		check(bench.db.Exec(ctx, "CREATE CONSTRAINT IF NOT EXISTS FOR (n:Person) REQUIRE n.id IS UNIQUE", nil))
		for _, cypher := range drift {
			check(bench.db.Exec(ctx, cypher, nil))
		}
		bench.awaitIdle()
		return runner(append(args, "--mirror")...)()
	}}
}

// pipelineTo gives a pipeline file that makes the graph of its two Parquet files.
func (g wholeGraph) pipelineTo(name, to string) string {
	file := bench.file(g.links.data.id() + "-" + name + ".yaml")
	check(os.WriteFile(file, fmt.Appendf(nil, `version: 1
to: %q
tables: {people: {file: %q}, links: {file: %q}}
nodes: [{table: people, labels: Person, key: id}]
relationships:
  - {table: links, type: KNOWS, source: {label: Person, key: {id: source.id}},
     target: {label: Person, key: {id: target.id}}}
`, to, g.nodes.data.parquet(), g.links.data.parquet()), 0o644))
	return file
}

func mirrorJobs(scale float64) []job {
	g := newWholeGraph(scale, plainTwo)
	nightly := g.pipelineTo("nightly", bench.url)
	fromExport := job{
		name: "mirror an export of " + g.size, verify: g.load().verify,
		prepare: func() {
			if !exists(g.folder()) {
				bench.restore(g.links.stateBuiltBy(plainTwo))
				runner("copy", bench.url, g.folder())()
			}
		},
		contestants: []contestant{
			firstLoad("by copy", "copy", g.folder(), bench.url), mirror("by copy", "copy", g.folder(), bench.url),
		},
	}
	fromTables := job{
		name: "mirror two tables of " + g.size, verify: g.load().verify,
		contestants: []contestant{firstLoad("by run", "run", nightly), mirror("by run", "run", nightly)},
	}
	return []job{fromExport, fromTables}
}

// largeMirrorJobs show the memory at ten times the size. The first load shows that of other programs' files too.
func largeMirrorJobs(scale float64) []job {
	g := newWholeGraph(10*scale, ours)
	files := bench.file(g.links.data.id() + "-importer")
	return []job{{
		name: "mirror " + g.size, verify: g.expectCounts,
		prepare: func() {
			if !exists(files) {
				runner("run", g.pipelineTo("files", "bulk:"+files))()
			}
		},
		contestants: []contestant{
			firstLoad("from the importer's CSV", "copy", files, bench.url),
			mirror("by run", "run", g.pipelineTo("nightly", bench.url)),
		},
	}}
}
