package pipeline_test

import (
	"errors"
	"testing"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

const linkedFiles = `
version: 1
to: ${TO}
tables:
  nodes: {file: nodes.csv}
  raw: {file: links.csv}
  links: {table: raw, steps: [{rename: {a: from}}]}
nodes:
  - {table: nodes, labels: N@, key: id}
relationships:
  - {table: links, type: L@, source: {label: N@, key: {id: from}}, target: {label: N@, key: {id: b}}}
`

func TestAKeyHasOneTypeInAllFilesAndInTheGraph(t *testing.T) {
	Long(t)
	g := testgraph.On(t, testgraph.Neo4j5)
	for name, c := range map[string]struct {
		stored, nodes, links string
		want                 row
	}{
		"a code among the nodes": {"", "id\n007\n12\n30\n", "a,b\n12,30\n", row{"12", "30"}},
		"a code at one end":      {"", "id\n007\n12\n", "a,b\n007,12\n", row{"007", "12"}},
		"stored text": {
			"CREATE (:N@ {id: '007'}), (:N@ {id: '12'})", "id\n12\n30\n", "a,b\n12,30\n", row{"12", "30"},
		},
		"stored floats":   {"CREATE (:N@ {id: 1.5})", "id\n1.5\n2.5\n", "a,b\n1.5,2.5\n", row{1.5, 2.5}},
		"sections":        {"", "id\n1.1\n1.2\n1.10\n", "a,b\n1.10,1.2\n", row{"1.10", "1.2"}},
		"ids from pandas": {"", "id\n1\n2\n", "a,b\n1.0,2.0\n", row{1, 2}},
		"text as it is typed": {
			"", "id\nx\n25.03.2024\n1 000\n", "a,b\n25.03.2024,1 000\n", row{"25.03.2024", "1 000"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g.Clear(t)
			if c.stored != "" {
				g.Raw(t, c.stored)
			}
			p := newProject(t, g.URL, "job.yaml", g.Name(linkedFiles), "nodes.csv", c.nodes, "links.csv", c.links)
			for range 2 {
				Equal(t, len(p.mustRun().Notes), 1)
				g.Has(t, "MATCH (a)-[:L@]->(b) RETURN a.id, b.id", c.want)
			}
			Equal(t, p.verify().Relationships, pipeline.Count{From: 1, To: 1})
		})
	}
}

func TestAKeyThatCannotMatchIsFoundBeforeAnyWrite(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	g.Raw(t, "CREATE (:N@ {id: 12})")
	p := newProject(t, g.URL, "job.yaml", g.Name(linkedFiles), "nodes.csv", "id\n30\n", "links.csv", "a,b\n007,30\n")
	_, err := p.run()
	Fails(t, err, `column "from" is string`, "the target has", "cast: {from: integer}")
	Equal(t, errors.As(err, new(pipeline.Faults)), true)
	g.Has(t, "MATCH (n:N@) RETURN n.id", row{12})

	// Once a statement has run, no error may say that nothing has changed.
	p.put("job.yaml", g.Name(linkedFiles+"before: \"CREATE (:N@ {id: 1})\"\n"), "nodes.csv", "id\n007\n")
	_, err = p.run()
	Fails(t, err, "no key would match")
	Equal(t, errors.Is(err, write.ErrMapping), false)
	p.opts.Restart = true
	p.put("job.yaml", g.Name(linkedFiles), "nodes.csv", "id\n30\n", "links.csv", "a,b\n12,30\n")
	p.mustRun()
}

func TestACopiedGraphMayGiveAKeyATypeInEachTable(t *testing.T) {
	const numbers = "CREATE (:P {id: 1})-[:K]->(:P {id: 2})"
	g := testgraph.Whole(t, testgraph.Neo4j5)
	export, want := exported(t, g, uniquePeople, numbers,
		"CREATE (:P:Q {id: '1'})-[:K]->(:P:R {id: date('2020-01-01')})")
	for _, stored := range []string{nothing, numbers} {
		g.Raw(t, "MATCH (n) DETACH DELETE n")
		g.Raw(t, stored)
		for range 2 {
			OK(t, failure(pipeline.Copy(t.Context(), merging(export, g.URL), options(t))))
			Equal(t, g.Dump(t), want)
		}
	}
}

func TestTheAdviceForAKeyFitsACopy(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	g.Raw(t, "CREATE CONSTRAINT FOR (n:N@) REQUIRE n.id IS UNIQUE")
	g.Raw(t, "CREATE (:N@ {id: 12})")
	job, opts := transfer(g.URL, g.URL), options(t)
	job.Labels, job.HashProperties = g.Labels("N@"), []string{"id"}
	job.Mirror = &graph.Mirror{Scope: g.Name("n:N@")}
	opts.HashKey = func() string { return "a key of sixteen or more" }
	opts.DryRun = true
	export := job
	export.To, export.Mirror = graph.Location{URL: t.TempDir()}, nil
	Fails(t, failure(pipeline.Copy(t.Context(), job, opts)), "hash it in both or in neither")

	opts.DryRun = false
	Must(pipeline.Copy(t.Context(), export, opts))
	job.From, job.HashProperties = export.To, nil
	Fails(t, failure(pipeline.Copy(t.Context(), job, opts)), "save what plan prints")
}
