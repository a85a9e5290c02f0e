package pipeline_test

import (
	"testing"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestOnlyAJobThatNamesAFileNeedsFiles(t *testing.T) {
	t.Parallel()
	const nodes = "nodes: {table: t, labels: P, key: id}\n"
	p := newProject(t, "", "t.csv", "id\n1\n2\n3\n", "job.yaml",
		"version: 1\nto: ./all\ntables: {t: {file: t.csv}}\n"+nodes)
	files := p.opts.Files
	p.opts.Files = nil
	Fails(t, failure(p.run()), "needs the option Files")
	p.opts.Files = files
	p.mustRun()

	// The result of a step goes by way of the work folder.
	p.put("job.yaml",
		"version: 1\nfrom: ./all\nto: ./some\ntables: {t: {relation: t, steps: [{filter: id > 1}]}}\n"+nodes)
	p.opts.Files, p.opts.Rejects = nil, p.path("rejects")
	Fails(t, failure(p.run()), "needs the option Files")
	p.opts.Rejects = ""
	Equal(t, p.mustRun().Steps[0].Written, 2)
	Equal(t, p.verify().Same(), true)
}

func TestTheZeroOptionsServeNeo4j(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	p := newProject(t, g.URL, "job.yaml", g.Name(`
version: 1
name: zero@
from: ${TO}
to: ${TO}
tables: {t: {query: "UNWIND [1, 2] AS id RETURN id"}}
nodes: {table: t, labels: P@, key: id}`)).parse()
	Must(p.Run(t.Context(), pipeline.Options{}))
	g.Has(t, "MATCH (n:P@) RETURN sum(n.id)", row{3})
	Equal(t, Must(p.Verify(t.Context(), graph.Selection{}, pipeline.Options{})).Same(), true)
}

func TestAMappingsErrorNamesTheKeysOfTheFile(t *testing.T) {
	t.Parallel()
	for entry, hint := range map[string]string{
		"":                      "name their key with key, or use mode: create",
		"key: id, detach: true": "detach goes with mode: delete",
		"key: {id: ident}":      "a key is written {property: column}",
	} {
		job := "version: 1\nto: ./out\ntables: {t: {file: t.csv}}\nnodes: {table: t, labels: P, " + entry + "}"
		Fails(t, failure(newProject(t, "", "t.csv", "id\n1\n", "job.yaml", job).run()), hint)
	}
}
