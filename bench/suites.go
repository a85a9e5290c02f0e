package main

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/google/uuid"
	"github.com/rs/zerolog"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

const outdatedBirth = schema.Date(-1)

func scaled(n int, scale float64) int { return max(int(float64(n)*scale), 10) }

func named(form string, d *data) string { return fmt.Sprintf(form, value.Count(d.rows, "")) }

// mainTasks gives the seven tasks that have targets, on databases that the builder has loaded.
func mainTasks(scale float64, builder string) []task {
	many := peopleTable(integerKey, scaled(900_000, scale))
	people := peopleTable(integerKey, scaled(300_000, scale))
	links := linkTable(integerKey, people.rows, 2*people.rows)
	withMany := withNodes(many, builder)
	newNodes := mergeNodes(named("merge %s new nodes", people), empty, people, integerKey)
	withPeople := withNodes(people.outdated(outdatedBirth), builder)
	newLinks := mergeLinks(named("merge %s relationships with hubs", links), withPeople, people, links, integerKey)
	withHalf := mergeLinks("", withPeople, people, links.first(links.rows/2).outdated(-1.0), integerKey).
		stateBuiltBy(builder)
	return []task{
		readNodes(named("read %s nodes", many), withMany, many),
		readQuery(named("a query that returns %s rows", many), withMany, many),
		readLinks(named("read %s relationships", links), newLinks.stateBuiltBy(builder), links),
		newNodes,
		mergeNodes(named("merge %s nodes again", people), withPeople, people, integerKey),
		newLinks,
		mergeLinks(named("merge %s relationships, half stored", links), withHalf, people, links, integerKey),
	}
}

func mainJobs(scale float64) []job {
	t := mainTasks(scale, plainTwo)
	return []job{
		t[0].withContestants(6, ours, drop, plain, plainTwo, python, apoc),
		t[1].withContestants(2.5, ours, drop, plain, python, apoc),
		t[2].withContestants(4.5, ours, drop, plain, plainTwo, python, apoc),
		t[3].withContestants(2.24, ours, library, plain, plainTwo, python, loadCSV, importer),
		t[4].withContestants(2, ours, plain, plainTwo, python, loadCSV),
		t[5].withContestants(2.67, ours, library, plain, plainTwo, python, loadCSV, importer),
		t[6].withContestants(2, ours, plain, plainTwo, python, loadCSV),
	}
}

// latencyJobs run each task directly, and through a proxy that adds 10 ms each way.
func latencyJobs(scale float64) (jobs []job) {
	const delay = `{"type": "latency", "stream": "%s", "attributes": {"latency": 10}}`
	distant := proxied(must(url.Parse(bench.url)).Host,
		fmt.Sprintf(delay, "upstream"), fmt.Sprintf(delay, "downstream"))
	for _, t := range mainTasks(scale, plainTwo) {
		j := t.withContestants(0, ours)
		j.contestants = append(j.contestants, t.oursThrough("bolt://"+distant, "20 ms away"))
		jobs = append(jobs, j)
	}
	return jobs
}

// hostedJobs read relationships directly, and through a proxy that can spread their ids as
// Enterprise's block format does.
func hostedJobs(scale float64) (jobs []job) {
	dense := testgraph.NewHosted(ctx, bench.url, testgraph.Faults{})
	dense.DenseIDs.Store(true)
	spread := testgraph.NewHosted(ctx, bench.url, testgraph.Faults{})
	for _, factor := range []float64{1, 10} {
		t := mainTasks(factor*scale, ours)[2]
		t.grown = factor > 1
		j := t.withContestants(0, ours)
		j.contestants = append(j.contestants,
			t.oursThrough(dense.URL, "proxy, dense ids"), t.oursThrough(spread.URL, "proxy, spread ids"))
		jobs = append(jobs, j)
	}
	return jobs
}

// growthJobs run each task, and then the same at ten times the size.
func growthJobs(scale float64) (jobs []job) {
	large := mainTasks(10*scale, ours)
	for i, t := range mainTasks(scale, ours) {
		large[i].grown = true
		jobs = append(jobs, t.withContestants(0, ours), large[i].withContestants(0, ours))
	}
	return jobs
}

var (
	stringKey = keyScheme{"-string", "id:string", func(n int) []any {
		return []any{uuid.NewSHA1(uuid.Nil, fmt.Append(nil, n)).String()}
	}}
	compositeKey = keyScheme{"-composite", "tenant:string,id:integer", func(n int) []any {
		return []any{fmt.Sprint("tenant-", n%20), int64(n / 20)}
	}}
)

func shapeJobs(scale float64) (jobs []job) {
	add := func(tasks ...task) {
		for _, t := range tasks {
			jobs = append(jobs, t.withContestants(0, ours, plain))
		}
	}
	addRead := func(t task) { jobs = append(jobs, t.withContestants(0, ours, drop, plain)) }
	for _, k := range []keyScheme{stringKey, compositeKey} {
		people := peopleTable(k, scaled(100_000, scale))
		links := linkTable(k, people.rows, 2*people.rows)
		nodes := mergeNodes(named("merge %s nodes, "+k.name[1:]+" keys", people), empty, people, k)
		add(nodes,
			mergeLinks(named("merge %s relationships, "+k.name[1:]+" keys", links), nodes.stateBuiltBy(plainTwo),
				people, links, k))
	}
	for _, d := range wideTables(scale) {
		write := mergeNodes(named("merge %s nodes, "+d.name, d), empty, d, integerKey)
		add(write)
		addRead(readNodes(named("read %s nodes, "+d.name, d), write.stateBuiltBy(ours), d))
	}

	people := peopleTable(integerKey, scaled(500_000, scale))
	spokes := linkTableBy(integerKey, "spokes", people.rows, func(_ *rand.Rand, i int) [2]int { return [2]int{i, 0} })
	hub := mergeLinks(named("merge %s relationships to one hub", spokes),
		withNodes(people, ours), people, spokes, integerKey)
	withHub := mergeLinks("", hub.from, people, spokes.outdated(-1.0), integerKey).stateBuiltBy(ours)
	add(hub, mergeLinks(hub.name+" again", withHub, people, spokes, integerKey))

	surprise := hugeAmongSmall(scale)
	addRead(readNodes(named("read %s nodes, "+surprise.name, surprise), withNodes(surprise, ours), surprise))

	few := peopleTable(integerKey, scaled(1000, scale))
	add(readNodes(named("read %s nodes scattered among ", few)+value.Count(3000*few.rows, ""),
		scattered(few), few))
	ten := peopleTable(integerKey, 10)
	add(mergeNodes("merge 10 nodes", withNodes(ten.first(1), plainTwo), ten, integerKey))
	return append(jobs, smallCalls(scale))
}

// smallCalls is a service that merges ten nodes at a time, of which half are stored.
func smallCalls(scale float64) job {
	people := peopleTable(integerKey, 10*scaled(1000, scale))
	stored := withNodes(people.first(people.rows/2).outdated(outdatedBirth), plainTwo)
	t := mergeNodes(value.Count(people.rows/10, "call")+" that merge 10 nodes each", stored, people, integerKey)
	t.contestants = []contestant{
		{name: ours, run: func() sample { return bench.process(bench.url, "bin/calls", people.parquet()) }},
		{name: plain, run: func() sample {
			return bench.process(bench.url, "bin/plain", "calls", "1", people.parquet(),
				"UNWIND $rows AS row "+t.cypher)
		}},
	}
	return t.job
}

func wideTables(scale float64) []*data {
	table := func(name, types string, rows int, rest func(*rand.Rand) []any) *data {
		return &data{
			name: name, types: "id:integer" + types, rows: rows, start: func(r *rand.Rand) func(int) []any {
				return func(i int) []any { return append([]any{int64(i)}, rest(r)...) }
			},
		}
	}
	var sparse strings.Builder
	for i := range 200 {
		fmt.Fprintf(&sparse, ",p%d:integer", i)
	}
	return []*data{
		table("200 sparse properties", sparse.String(), scaled(100_000, scale), func(r *rand.Rand) []any {
			cells := make([]any, 200)
			for range 10 {
				cells[r.IntN(len(cells))] = r.Int64N(1000)
			}
			return cells
		}),
		table("1,536 floats each", ",embedding:float[]", scaled(20_000, scale), func(r *rand.Rand) []any {
			floats := make([]any, 1536)
			for i := range floats {
				floats[i] = r.NormFloat64()
			}
			return []any{floats}
		}),
		table("5 MB each", ",text:string", scaled(60, scale), func(r *rand.Rand) []any {
			text := slices.Repeat([]byte{'a'}, 5e6)
			for i := range text {
				text[i] += byte(r.IntN(26))
			}
			return []any{string(text)}
		}),
	}
}

func hugeAmongSmall(scale float64) *data {
	rows := scaled(40_000, scale)
	huge := strings.Repeat("x", 1e6)
	return &data{
		name: "a run of them 1 MB", types: "id:integer,text:string", rows: rows,
		start: func(*rand.Rand) func(int) []any {
			return func(i int) []any {
				if i >= rows/2 && i <= rows/2+rows/200 {
					return []any{int64(i), huge}
				}
				return []any{int64(i), "small"}
			}
		},
	}
}

// scattered puts 3,000 other nodes after each of the table's.
func scattered(d *data) *state {
	return &state{name: "scattered-" + d.id(), from: empty, build: func() {
		bench.command("write", "query", d.parquet(), "--batch-size", "20",
			"CALL (row) { CREATE (n:Person) SET n = row FOREACH (i IN range(1, 3000) | CREATE (:Other)) }")
	}}
}

// proxied gives another address for a server, with some of toxiproxy's toxics on each connection.
func proxied(address string, toxics ...string) string {
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "bench",
		"127.0.0.1:0", address)
	check(proxy.Start())
	for _, toxic := range toxics {
		must(proxy.Toxics.AddToxicJson(strings.NewReader(toxic)))
	}
	return proxy.Listen
}
