package pipeline_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/bulk"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

// alike has equal nodes that only their relationships tell apart, some of them only at a distance.
const alike = `
UNWIND range(1, 6) AS i CREATE (p:P {id: i})-[:AT]->(:Home {city: 'x'})-[:IN]->(:Area)-[:ON {n: i % 2}]->(:Area)
CREATE (p)-[:PAID {sum: 1}]->(p), (p)-[:PAID {sum: 1}]->(p), (p)-[:PAID {sum: 1.0}]->(p), (p)-[:PAID]->(p)
CREATE (a:Ring)-[:TO]->(:Ring)-[:TO]->(:Ring)-[:TO]->(a),
	(:Odd {v: 0.0 / 0.0, at: datetime('2020-01-01T00:00[Asia/Tokyo]')})`

// linked spells the paths from each person, which a dump does not show of equal nodes.
const linked = "MATCH (p:P)-[:AT]->()-[:IN]->()-[r:ON]->() RETURN p.id, r.n ORDER BY p.id, r.n"

func merging(from, to string) pipeline.Transfer {
	job := transfer(from, to)
	job.Merge = true
	return job
}

// exported puts a graph in a folder, so that one server can be both sides.
func exported(t *testing.T, g *testgraph.Graph, statements ...string) (folder string, dump []string) {
	g.Wipe(t)
	defer g.Wipe(t)
	for _, cypher := range statements {
		g.Raw(t, cypher)
	}
	folder = filepath.Join(t.TempDir(), "export")
	mustCopy(t, g.URL, folder)
	return folder, g.Dump(t)
}

const uniquePeople = "CREATE CONSTRAINT FOR (p:P) REQUIRE p.id IS UNIQUE"

func TestASecondMergeDoublesNothing(t *testing.T) {
	Long(t)
	const growth = `MATCH (p:P {id: 1})-[:AT]->(home), (q:P {id: 2})
		CREATE (q)-[:OWNS]->(home), (q)-[:AT]->(home), (p)-[:PAID {sum: 1}]->(p), (:Home {city: 'x'}), (:Ring), ()`
	for _, server := range []string{testgraph.Neo4j5, testgraph.Neo4j4, testgraph.Neo4j2026} {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			g := testgraph.Whole(t, server)
			first, before := exported(t, g, uniquePeople, awkward, alike)
			grown, after := exported(t, g, uniquePeople, alike, awkward, growth)
			mustCopy(t, first, g.URL)
			paths := g.Raw(t, linked)
			for _, s := range Must(pipeline.Copy(t.Context(), merging(first, g.URL), options(t))).Steps {
				Equal(t, []int64{s.Written, s.NodesCreated, s.RelationshipsCreated}, []int64{s.Read, 0, 0})
			}
			Equal(t, g.Dump(t), before)
			Equal(t, g.Raw(t, linked), paths)
			Equal(t, Must(pipeline.Copy(t.Context(), merging(grown, g.URL), options(t))).Warnings, nil)
			Equal(t, g.Dump(t), after)
			Equal(t, Must(pipeline.Verify(t.Context(), transfer(grown, g.URL), options(t))).Same(), true)
		})
	}
}

func TestAMergeByContentGoesOnOrStartsAgainFromAnyStep(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	first, _ := exported(t, g, uniquePeople, alike)
	grown, want := exported(t, g, uniquePeople, alike, strings.Replace(alike, "1, 6", "7, 12", 1))
	for i, step := range []string{"matching (:Home)", "writing (:Home)", "writing [:ON]", "writing [:PAID]"} {
		g.Raw(t, "MATCH (n) DETACH DELETE n")
		mustCopy(t, first, g.URL)
		ctx, stop := context.WithCancel(t.Context())
		opts := options(t)
		opts.BatchSize = 3
		opts.Workers = 1
		opts.Progress = when(step, 1, stop)
		Fails(t, failure(pipeline.Copy(ctx, merging(grown, g.URL), opts)), "canceled")
		opts.Resume, opts.Restart, opts.BatchSize = i != 2, i == 2, 0
		Must(pipeline.Copy(t.Context(), merging(grown, g.URL), opts))
		Equal(t, g.Dump(t), want)
	}
}

func TestTwinsThatCannotBeToldApartAreRefusedBeforeAnyWrite(t *testing.T) {
	const homes = "CREATE (:P {id: 1})-[:AT]->(a:Home), (:P {id: 2})-[:AT]->(b:Home), (:P {id: 3})-[:AT]->"
	g := testgraph.Whole(t, testgraph.Neo4j5)
	moved, _ := exported(t, g, uniquePeople, homes+"(a)")
	g.Raw(t, homes+"(b)")
	before := g.Dump(t)
	opts := options(t)
	for _, opts.DryRun = range []bool{true, false} {
		err := failure(pipeline.Copy(t.Context(), merging(moved, g.URL), opts))
		Fails(t, err, "table Home has equal nodes with no key", "give them a key")
		Equal(t, errors.Is(err, pipeline.ErrRefused), true)
		Equal(t, g.Dump(t), before)
	}
}

func TestEqualRowsOfTwoEntriesAreCountedTogether(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	p := newProject(t, g.URL, "t.csv", "id,v\n1,a\n", "job.yaml", `
version: 1
to: ${TO}
tables: {t: {file: t.csv}}
nodes:
  - {table: t, labels: P, key: id}
  - {table: t, labels: Note, mode: merge}
  - {table: t, labels: Note, mode: merge}
relationships:
  - {table: t, type: K, source: {label: P, key: id}, target: {label: P, key: id}, keep_parallel: true}
  - {table: t, type: K, source: {label: P, key: id}, target: {label: P, key: id}, keep_parallel: true}
`)
	for range 2 {
		p.mustRun()
		g.Has(t, "MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN count(DISTINCT n), count(r)", row{3, 2})
	}
}

func TestRowsAreMatchedOnlyWithWhatADeleteLeaves(t *testing.T) {
	const ends = "table: t, type: K, source: {label: P, key: id}, target: {label: P, key: id}"
	const job = "version: 1\nto: ${TO}\ntables: {t: {file: t.csv}}\nnodes: {table: t, labels: P, key: id}\n" +
		"relationships:\n"
	const deleting, keeping = "  - {" + ends + ", mode: delete}\n", "  - {" + ends + ", keep_parallel: true}\n"
	g := testgraph.Whole(t, testgraph.Neo4j5)
	p := newProject(t, g.URL, "t.csv", "id\n1\n1\n", "job.yaml", job+deleting+keeping)
	for range 2 {
		p.mustRun()
		g.Has(t, "MATCH ()-[r]->() RETURN count(r)", row{2})
	}
	p.put("job.yaml", job+keeping+deleting+keeping)
	Fails(t, failure(p.run()), "job.yaml:8", "an earlier entry deletes")
}

const created = `
version: 1
to: ${TO}
before: CREATE CONSTRAINT mail FOR (p:P) REQUIRE p.mail IS UNIQUE
tables: {people: {file: people.csv}, links: {file: links.csv}}
nodes:
  - {table: people, labels: P, key: id, mode: create}
  - {table: people, labels: Note, columns: v, mode: create}
relationships:
  - {table: links, type: K, source: {label: P, key: {id: a}}, target: {label: P, key: {id: b}}, mode: create}
  - {table: people, type: L, source: {label: P, key: id}, target: {label: P, key: {id: v}}, mode: create}
`

func TestAJobThatStartsAgainCreatesNothingTwice(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	p := newProject(t, g.URL, "job.yaml", created, "people.csv", "id,mail,v\n1,a,1\n2,b,1\n3,c,4\n", "links.csv",
		"a,b\n1,2\n1,2\n")
	Fails(t, failure(p.run()), "no P node has id = 4")
	p.opts.Restart = true
	Fails(t, failure(p.run()), "no P node has id = 4")
	p.put("people.csv", "id,mail,v\n1,a,1\n2,b,1\n3,c,4\n4,d,1\n")
	p.opts.DryRun = true
	Equal(t, p.mustRun().Rejected(), 0)
	p.opts.DryRun = false
	p.interrupt("writing (:P)", 1)
	p.opts.Restart, p.opts.Resume = false, true
	p.mustRun()
	Equal(t, p.verify().Same(), true)

	// Now the target has such nodes from before, which create mode must neither match nor double.
	p.opts.Resume = false
	p.put("people.csv", "id,mail,v\n5,e,6\n", "job.yaml", strings.Replace(created, "mail FOR", "IF NOT EXISTS FOR", 1))
	Fails(t, failure(p.run()), "no P node has id = 6")
	before := g.Dump(t)
	p.opts.Restart = true
	Fails(t, failure(p.run()), "refused", "Options.Resume", "mode: merge")
	Equal(t, g.Dump(t), before)

	// A job that empties the target first has only its own rows there.
	Must(write.Cleanup(t.Context(), g.DB))
	const reload = "MATCH (n) WHERE NOT n:_Cypherframe DETACH DELETE n #"
	p.put("job.yaml", strings.Replace(created, "CREATE CONSTRAINT", reload, 1), "links.csv", "a,b\n5,5\n")
	Fails(t, failure(p.run()), "no P node has id = 6")
	p.put("people.csv", "id,mail,v\n5,e,5\n")
	p.mustRun()
	Equal(t, p.verify().Same(), true)
}

func TestAPlannedCopyStartsAgain(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	export, want := exported(t, g, uniquePeople, alike)
	opts := options(t)
	job := Must(pipeline.Plan(t.Context(), transfer(export, g.URL), opts))
	ctx, stop := context.WithCancel(t.Context())
	opts.BatchSize = 4
	opts.Workers = 1
	opts.Progress = when("writing [:PAID]", 1, stop)
	Fails(t, failure(job.Run(ctx, opts)), "canceled")
	opts.Restart = true
	Must(job.Run(t.Context(), opts))
	Equal(t, g.Dump(t), want)
}

func TestADryRunRejectsWhatTheRunDoes(t *testing.T) {
	Long(t)
	const job = `
version: 1
to: ${TO}
tables: {people: {file: people.csv}, links: {file: links.csv}}
nodes:
  - {table: people, labels: [P, Q], key: id, ref: id}
relationships:
  - {table: links, type: EARLY, source: {label: P, key: {id: a}}, target: {label: Made, key: {id: b}}}
  - {table: links, type: MERGED, source: {label: From, key: {id: b}}, target: {label: Made, key: {id: b}},
     endpoints: merge}
  - {table: links, type: BY_KEY, source: {label: P, key: {id: a}}, target: {label: Made, key: {id: b}}}
  - {table: links, type: BY_REF, source: {ref: a}, target: {ref: b}}
  - {table: links, type: BY_TOWN, source: {label: Q, key: {town: b}}, target: {label: Q, key: {town: b}}}
`
	rejected := func(report *pipeline.Report) (rows [][]int64) {
		for _, s := range report.Steps {
			rows = append(rows, []int64{})
			for _, bad := range s.Rejects {
				rows[len(rows)-1] = append(rows[len(rows)-1], bad.Row)
			}
		}
		return rows
	}
	project := func(to string) *project {
		p := newProject(t, to, "job.yaml", job, "people.csv", "id,town\n1,1\n2,2\n3,2\n", "links.csv",
			"a,b\n1,1\n7,2\n8,3\n")
		p.opts.Connectors["bulk"], p.opts.Rejects, p.opts.DryRun = bulk.Connector(), p.path("rejects"), true
		return p
	}
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		g = testgraph.Whole(t, g.Server)
		g.Raw(t, "CREATE (:P {id: 7})")
		p := project(g.URL)
		before := g.Dump(t)
		foreseen := rejected(p.mustRun())
		Equal(t, foreseen, [][]int64{{}, {1, 2, 3}, {}, {3}, {2, 3}, {2, 3}})
		Equal(t, g.Dump(t), before)
		Equal(t, rules(t, g), nil)
		p.opts.DryRun = false
		Equal(t, rejected(p.mustRun()), foreseen)
	})
	files := filepath.Join(t.TempDir(), "files")
	p := project("bulk:" + files)
	foreseen := rejected(p.mustRun())
	Equal(t, errors.Is(failure(os.Stat(files)), os.ErrNotExist), true)
	p.opts.DryRun = false
	Equal(t, rejected(p.mustRun()), foreseen)
	Equal(t, foreseen[3], []int64{2, 3})
}

func TestAClusterStartsAgainAndReplaces(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	m := newMachines(t, g)
	m.text = strings.Replace(m.text, "type: KNOWS,", "type: KNOWS, replace: target,", 1)
	ctx, stop := context.WithCancel(t.Context())
	opts := pipeline.Options{Rejects: m.folder + "/rejects", Progress: when("writing [:MET]", 400, stop)}
	Fails(t, failure(m.parse().Run(ctx, m.options(opts))), "canceled")
	g.Raw(t, "MATCH (n:Note) WITH n LIMIT 300 DELETE n")
	g.Raw(t, "MATCH (n:Person {id: 6}) CREATE (n)-[:KNOWS]->(n)")
	opts.Restart, opts.Progress = true, nil
	report := Must(m.run(opts))
	Equal(t, []int64{report.Steps[1].NodesCreated, report.Steps[2].RelationshipsDeleted}, []int64{300, 1})
	Equal(t, Must(m.parse().Verify(t.Context(), graph.Selection{}, m.options(pipeline.Options{}))).Same(), true)
}

func TestACopyThatAnotherOvertakesDoublesNothing(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	export, want := exported(t, g, uniquePeople, alike)
	var once sync.Once
	opts := options(t)
	opts.Progress = func(graph.Progress) { once.Do(func() { mustCopy(t, export, g.URL) }) }
	Fails(t, failure(pipeline.Copy(t.Context(), transfer(export, g.URL), opts)), "has got data", "Transfer.Merge")
	Equal(t, g.Dump(t), want)

	// The merge has found no Ring to match by then.
	g.Raw(t, "MATCH (n:Ring) DETACH DELETE n")
	opts.Progress = when("matching nodes", 0, func() {
		OK(t, failure(pipeline.Copy(t.Context(), merging(export, g.URL), options(t))))
	})
	OK(t, failure(pipeline.Copy(t.Context(), merging(export, g.URL), opts)))
	Equal(t, g.Dump(t), want)
}

func TestTwoJobsDoNotMatchOneTypeByContentAtOnce(t *testing.T) {
	const job = `
version: 1
name: first
to: ${TO}
tables: {t: {file: t.csv}}
nodes: {table: t, labels: P, key: id}
relationships: {table: t, type: K, source: {label: P, key: id}, target: {label: P, key: id}, keep_parallel: true}
`
	g := testgraph.Whole(t, testgraph.Neo4j5)
	first := newProject(t, g.URL, "t.csv", "id\n1\n1\n", "job.yaml", job)
	second := newProject(t, g.URL, "t.csv", "id\n1\n1\n", "job.yaml", strings.Replace(job, "first", "second", 1))
	var overlapping error
	first.opts.Progress = when("writing [:K]", 0, func() { overlapping = failure(second.run()) })
	first.mustRun()
	Fails(t, overlapping, `job "first" has not completed`, `cleanup with Cleanup.jobs = "first"`)
	second.mustRun()
	g.Has(t, "MATCH ()-[r]->() RETURN count(r)", row{2})
}
