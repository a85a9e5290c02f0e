package main

import (
	"log"
	"os"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/tests/kit/testgremlin"
)

// gremlinGraph has GUIDs for ids, as Cosmos DB makes them.
const gremlinGraph = `g.getGraph().clear()
random = new Random(1)
guid = { new UUID(random.nextLong(), random.nextLong()).toString() }
people = (0..<vertices).collect { i ->
	g.getGraph().addVertex(T.label, 'Person', T.id, guid(), 'name', 'person ' + i, 'n', i, 'score',
		i % 2 ? i : i + 0.5d, 'active', i % 3 == 0, 'tag', 'a', 'tag', 'b' + i % 7)
}
(0..<edges).each { i -> people[random.nextInt(vertices)].addEdge('KNOWS', people[random.nextInt(vertices)], T.id,
	guid(), 'since', 1990 + i % 30, 'weight', random.nextDouble()) }
0`

// gremlinJobs show the memory of a copy from Gremlin Server, at two sizes.
func gremlinJobs(scale float64) (jobs []job) {
	from := services("url", "gremlin") + "/g"
	for _, elements := range []int{200_000, 600_000} {
		elements := scaled(elements, scale)
		filled := false
		run := func(command string) sample {
			check(os.RemoveAll(bench.file("work"))) // it remembers the last run
			return runner(command, from, bench.url)()
		}
		jobs = append(jobs, job{
			name: "copy " + value.Count(elements, "element") + " from Gremlin Server", from: empty, writes: true,
			verify: func(contestant) { run("verify") },
			contestants: []contestant{{name: ours, run: func() sample {
				if !filled {
					log.Printf("building %d elements", elements)
					check(testgremlin.Run(ctx, from, gremlinGraph,
						map[string]any{"vertices": elements * 2 / 5, "edges": elements - elements*2/5}))
					filled = true
				}
				return run("copy")
			}}},
		})
	}
	return jobs
}
