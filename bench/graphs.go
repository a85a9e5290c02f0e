package main

import (
	"os"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
)

// This file has the jobs on a whole graph. The first contestant of each is its baseline.

// wholeGraph is the people and their links, stored and exported.
type wholeGraph struct {
	nodes, links task
	size         string
}

func newWholeGraph(scale float64, builder string) wholeGraph {
	people := peopleTable(integerKey, scaled(300_000, scale))
	links := linkTable(integerKey, people.rows, 2*people.rows)
	// The dates are those of the main suite's store, which is then built once.
	people = people.outdated(outdatedBirth)
	nodes := mergeNodes("", empty, people, integerKey)
	return wholeGraph{
		nodes, mergeLinks("", nodes.stateBuiltBy(builder), people, links, integerKey),
		named("%s nodes and ", people) + named("%s relationships", links),
	}
}

func (g wholeGraph) folder() string { return bench.file("export-" + g.links.data.id()) }

// runner gives a run of our command that has a work folder.
func runner(args ...string) func() sample {
	return func() sample { return bench.command(append(args, "--work-dir", bench.file("work"))...) }
}

func (g wholeGraph) export(builder string, others ...contestant) job {
	export := contestant{name: ours, run: func() sample {
		check(os.RemoveAll(g.folder()))
		return runner("copy", bench.url, g.folder())()
	}}
	return job{
		name: "export " + g.size, from: g.links.stateBuiltBy(builder), contestants: append(others, export),
		verify: func(c contestant) {
			if c.name != ours {
				expectLines(c, c.output, 1+g.nodes.data.rows+g.links.data.rows)
				return
			}
			open := func(table string) *frame.Stream {
				return must(parquet.Open(ctx, g.folder()+"/"+table+".parquet", parquet.ReadOptions{}))
			}
			g.nodes.data.expect(c, open("Person"))
			links := must(open("KNOWS").Rename(map[string]string{"rel.since": "since", "rel.weight": "weight"}))
			g.links.data.expect(c, links)
		},
	}
}

// forAnalysts compares the kinds of export with one that has no keys of ends.
func (g wholeGraph) forAnalysts(builder string) job {
	folder := bench.file("export-for-analysts")
	kind := func(name string, flags ...string) contestant {
		return contestant{name: name, run: func() sample {
			check(os.RemoveAll(folder))
			return runner(append([]string{"copy", bench.url, folder}, flags...)...)()
		}}
	}
	return job{
		name: "export for analysts " + g.size, from: g.links.stateBuiltBy(builder),
		contestants: []contestant{
			kind("no keys of ends", "--end-key", "Person="), kind(ours), kind("CSV", "--format", "csv"),
			kind("dense ids", "--dense-ids"),
		},
		verify: func(contestant) { runner("verify", folder, bench.url)() },
	}
}

// load takes the folder that export has left.
func (g wholeGraph) load(others ...contestant) job {
	return job{
		name: "import " + g.size, from: empty, writes: true,
		contestants: append(others, contestant{name: ours, run: runner("copy", g.folder(), bench.url)}),
		verify: func(c contestant) {
			g.nodes.verify(c)
			g.links.verify(c)
		},
	}
}

func graphJobs(scale float64) []job {
	g := newWholeGraph(scale, plainTwo)
	export := g.export(plainTwo, contestant{name: apoc, output: bench.file("output.csv"), run: func() sample {
		return bench.timed(func() { check(bench.db.Exec(ctx, "CALL apoc.export.csv.all('output.csv', {})", nil)) })
	}})
	load := g.load(contestant{name: "our two write commands", run: func() sample {
		a := g.nodes.contestant(ours).run()
		b := g.links.contestant(ours).run()
		return sample{
			seconds:   a.seconds + b.seconds,
			clientCPU: a.clientCPU + b.clientCPU,
			serverCPU: a.serverCPU + b.serverCPU,
			megabytes: max(a.megabytes, b.megabytes),
		}
	}})
	export.target, load.target = 2, 0.77
	return []job{export, g.forAnalysts(plainTwo), g.compare(plainTwo), g.subgraph(plainTwo), load}
}

// compare needs no check: verify fails on a difference, and the export has been checked.
func (g wholeGraph) compare(builder string) job {
	return job{
		name: "verify " + g.size, from: g.links.stateBuiltBy(builder), verify: func(contestant) {},
		contestants: []contestant{{name: ours, run: runner("verify", g.folder(), bench.url)}},
	}
}

// subgraph times parts of the graph against the export of all of it.
func (g wholeGraph) subgraph(builder string) job {
	const seeds = "MATCH (n:Person) RETURN n ORDER BY n.id LIMIT 100"
	out := bench.file("subgraph")
	export := func(name string, flags ...string) contestant {
		return contestant{name: name, run: func() sample {
			check(os.RemoveAll(out))
			return runner(append([]string{"copy", bench.url, out}, flags...)...)()
		}}
	}
	return job{
		name: "subgraphs of " + g.size, from: g.links.stateBuiltBy(builder), verify: func(contestant) {},
		contestants: []contestant{
			export("the whole graph"),
			export("one hop from 100 nodes", "--query", seeds, "--hops", "1"),
			export("all, by a condition", "--where", "n:Person"),
			export("all, by a query", "--query", "MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN n, r"),
			export("all, with two properties hashed", "--hash-properties", "id,name"),
		},
	}
}

// largeGraphJobs show the memory at ten times the size.
func largeGraphJobs(scale float64) []job {
	g := newWholeGraph(10*scale, ours)
	return []job{g.export(ours), g.compare(ours), g.load()}
}
