package main

import (
	"os"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
)

// This file has the jobs on a whole graph. The first contestant of each is its baseline.

// wholeGraph is the people and their links, stored and exported.
type wholeGraph struct {
	*server
	nodes, links task
	size         string
}

func (s *server) wholeGraph(scale float64, builder string) wholeGraph {
	people := s.people(integerKey, scaled(300_000, scale))
	links := s.links(integerKey, people.rows, 2*people.rows)
	// The dates are those of the main suite's store, which is then built once.
	people = people.outdated(outdatedBirth)
	nodes := s.mergeNodes("", empty, people, integerKey)
	return wholeGraph{
		s, nodes, s.mergeLinks("", nodes.stateBuiltBy(builder), people, links, integerKey),
		named("%s nodes and ", people) + named("%s relationships", links),
	}
}

func (g wholeGraph) folder() string { return g.file("export-" + g.links.data.id()) }

func (g wholeGraph) runner(args ...string) func() sample {
	return func() sample {
		return g.command(append(args, "--work-dir", g.file("work"))...)
	}
}

func (g wholeGraph) export(builder string, others ...contestant) job {
	export := contestant{name: ours, run: func() sample {
		check(os.RemoveAll(g.folder()))
		return g.runner("copy", g.url, g.folder())()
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
			keys := must(must(open("Person").Select("<id>", "id")).Collect())
			for _, end := range []string{"source", "target"} {
				links = must(links.Join(must(keys.Rename(map[string]string{"id": end + ".id"})),
					frame.JoinOptions{On: []string{"<" + end + ".id>"}, RightOn: []string{"<id>"}}))
			}
			g.links.data.expect(c, links)
		},
	}
}

// load takes the folder that export has left.
func (g wholeGraph) load(others ...contestant) job {
	return job{
		name: "import " + g.size, from: empty, writes: true,
		contestants: append(others, contestant{name: ours, run: g.runner("copy", g.folder(), g.url)}),
		verify: func(c contestant) {
			g.nodes.verify(c)
			g.links.verify(c)
		},
	}
}

func graphJobs(s *server, scale float64) []job {
	g := s.wholeGraph(scale, plainTwo)
	export := g.export(plainTwo, contestant{name: apoc, output: s.file("output.csv"), run: func() sample {
		return s.timed(func() { check(s.db.Exec(ctx, "CALL apoc.export.csv.all('output.csv', {})", nil)) })
	}})
	load := g.load(contestant{name: "our two write commands", run: func() sample {
		a := g.nodes.contestant(ours, s.url).run()
		b := g.links.contestant(ours, s.url).run()
		return sample{
			seconds:   a.seconds + b.seconds,
			clientCPU: a.clientCPU + b.clientCPU,
			serverCPU: a.serverCPU + b.serverCPU,
			megabytes: max(a.megabytes, b.megabytes),
		}
	}})
	export.target, load.target = 2, 0.77
	return []job{export, g.compare(plainTwo), load}
}

// compare needs no check: verify fails on a difference, and the export has been checked.
func (g wholeGraph) compare(builder string) job {
	return job{
		name: "verify " + g.size, from: g.links.stateBuiltBy(builder), verify: func(contestant) {},
		contestants: []contestant{{name: ours, run: g.runner("verify", g.folder(), g.url)}},
	}
}

// largeGraphJobs show the memory at ten times the size.
func largeGraphJobs(s *server, scale float64) []job {
	g := s.wholeGraph(10*scale, ours)
	return []job{g.export(ours), g.compare(ours), g.load()}
}
