package pipeline_test

import (
	"fmt"
	"testing"

	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestVerifyNoticesEachSmallDifference(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	export := t.TempDir()
	g.Raw(t, "CREATE CONSTRAINT FOR (p:Person) REQUIRE p.id IS UNIQUE")
	g.Raw(t, awkward)
	mustCopy(t, g.URL, export)
	for change, want := range map[string][]string{
		"RETURN 1": nil,
		"MATCH (n {name: 'Ada'}) SET n.name = 'Ava'": {
			`differing: (:Person {id: 1}): name is "Ava", not "Ada"`,
		},
		"MATCH (n {name: 'Ada'}) SET n.v = 1.0": {
			`differing: (:Person {id: 1}): v is the float 1.0, not the integer 1`,
		},
		"MATCH (n {name: 'Ada'}) REMOVE n.v SET n.x = 1": {
			`differing: (:Person {id: 1}): v is missing; x is extra`,
		},
		"MATCH (n:Actor) REMOVE n:Actor": {
			`differing: (:Actor:Person {id: 2}): the labels are "Person", not "Actor", "Person"`,
		},
		"MATCH (n {v: 'x'}) SET n.v = 'y'": {
			`missing: (:Person {v: "x"})`, `extra: (:Person {v: "y"})`,
		},
		"MATCH ()-[r {w: 1}]->() WITH r LIMIT 1 DELETE r": {
			`missing: (:Person {id: 1})-[:KNOWS {w: 1}]->(:Actor:Person {id: 2})`,
		},
		"MATCH ()-[r {w: 1}]->() WITH r LIMIT 1 SET r.w = 2": {
			`differing: (:Person {id: 1})-[:KNOWS {w: 1}]->(:Actor:Person {id: 2}): w is 2, not 1`,
		},
		"MATCH (a:Actor)-[r:KNOWS]->(b) DELETE r CREATE (b)-[:KNOWS]->(a)": {
			`missing: (:Actor:Person {id: 2})-[:KNOWS]->(:Person {id: 1})`,
			`extra: (:Person {id: 1})-[:KNOWS]->(:Actor:Person {id: 2})`,
		},
		"CREATE (), ()": {"extra: (), 2 times"},
		"MATCH (a)-[r]->(b) WHERE a <> b AND labels(a) = [] DELETE r CREATE (a)-[:KNOWS]->(a)": {
			"missing: ()-[:KNOWS]->()", "extra: ()-[:KNOWS]->()",
		},
	} {
		g.Raw(t, "MATCH (n) DETACH DELETE n")
		g.Raw(t, awkward)
		g.Raw(t, change)
		found := Must(pipeline.Verify(t.Context(), transfer(export, g.URL), options(t)))
		Equal(t, []any{change, found.Same(), len(found.Examples)}, []any{change, want == nil, len(want)})
		for _, example := range want {
			Says(t, found.Examples, example)
		}
		Equal(t, []int64{found.Nodes.From, found.Relationships.From}, []int64{7, 6})
	}
}

func TestVerifyLooksOnlyAtWhatAPipelineMakes(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	g.Raw(t, "CREATE (:City {code: 'A', own: 1})-[:ROAD]->(:City {code: 'B'}), (:Other)")
	p := newProject(t, g.URL, "job.yaml", `
version: 1
to: ${TO}
tables:
  people: {file: people.csv}
  extras: {file: extras.csv}
nodes:
  - {table: people, labels: Person, key: id, exclude: city, constants: {since: 2024-01-31}, create_only: name}
  - {table: extras, labels: Person, key: id, mode: update, nulls: remove}
relationships:
  - {table: people, type: LIVES_IN, source: {label: Person, key: id}, target: {label: City, key: {code: city}},
     columns: [age]}
`, "people.csv", "id,name,age,city\n1,Ada,30,A\n2,Bo,40,B\n1,Ava,31,A\n3,Cy,50,Z\n", "extras.csv", "id,age\n2,\n")
	p.opts.Rejects = p.path("rejects")
	Equal(t, p.mustRun().Rejected(), 1)
	found := p.verify()
	Equal(t, found.Examples, nil)
	Equal(t, []int64{found.Nodes.To, found.Relationships.To}, []int64{3, 2})
	Says(t, found.Warnings, "table people has 1 row with no one node at an end", "row 4")

	g.Raw(t, "MATCH (:Person {id: 2})-[r]->() DELETE r CREATE (:Person {id: 9})")
	Says(t, []string{p.verify().HTML(), (*pipeline.Comparison)(nil).HTML()}, "<pre>", "-&gt;(:City", "row 4")
	Equal(t, p.verify().Examples, []string{
		"extra: (:Person {id: 9})", `missing: (:Person {id: 2})-[:LIVES_IN {age: 40}]->(:City {code: "B"})`,
	})
}

func TestVerifyTellsTwinsApartByTheirNeighbours(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	const ends = "CREATE (a:P {id: 1}), (b:P {id: 2}), (c:P {id: 3}), (d:P {id: 4}), (x:T), (y:T), (u:U), (v:U), "
	const triangles = "CREATE (a:T)-[:R]->(:T)-[:R]->(:T)-[:R]->(a), (b:T)-[:R]->(:T)-[:R]->(:T)-[:R]->(b)"
	for _, c := range []struct {
		name, from, to   string
		differing, twins int64
		warns            bool
	}{
		{
			"swapped", ends + "(a)-[:R]->(x)-[:R]->(b), (c)-[:R]->(y)-[:R]->(d)",
			ends + "(a)-[:R]->(x)-[:R]->(d), (c)-[:R]->(y)-[:R]->(b)", 2, 0, false,
		},
		{
			"renamed", ends + "(a)-[:R]->(x)-[:R]->(b), (c)-[:R]->(y)-[:R]->(d)",
			ends + "(a)-[:R]->(y)-[:R]->(b), (c)-[:R]->(x)-[:R]->(d)", 0, 2, false,
		},
		{"moved", ends + "(a)-[:R]->(x), (a)-[:R]->(y)", ends + "(a)-[:R]->(x), (a)-[:R]->(x)", 2, 0, false},
		{
			"by content", ends + "(a)-[:R {n: 1}]->(x)-[:R]->(b), (a)-[:R {n: 2}]->(y)",
			ends + "(a)-[:R {n: 2}]->(x)-[:R]->(b), (a)-[:R {n: 1}]->(y)", 2, 0, false,
		},
		{"two steps away", ends + "(a)-[:R]->(x)-[:R]->(u)-[:R]->(b), (c)-[:R]->(y)-[:R]->(v)-[:R]->(d)",
			ends + "(a)-[:R]->(x)-[:R]->(v)-[:R]->(d), (c)-[:R]->(y)-[:R]->(u)-[:R]->(b)", 4, 0, false},
		{
			"rings", triangles, "CREATE (a:T)-[:R]->(:T)-[:R]->(:T)-[:R]->(:T)-[:R]->(:T)-[:R]->(:T)-[:R]->(a)",
			0, 6, true,
		},
	} {
		export := t.TempDir()
		g.Wipe(t)
		g.Raw(t, c.from)
		mustCopy(t, g.URL, export)
		g.Wipe(t)
		g.Raw(t, c.to)
		found := Must(pipeline.Verify(t.Context(), transfer(export, g.URL), options(t)))
		Equal(t, row{c.name, found.Nodes.Differing, found.Twins, len(found.Warnings) > 0},
			row{c.name, c.differing, c.twins, c.warns})
		Equal(t, found.Same(), c.differing == 0)
	}
}

func TestAVectorIndexKeepsItsMeaningAcrossVersions(t *testing.T) {
	old := testgraph.Whole(t, testgraph.Neo4j5)
	latest := testgraph.Whole(t, testgraph.Neo4j2026)
	const index = "CREATE VECTOR INDEX %s FOR (n:%[1]s) ON n.e OPTIONS {indexConfig: {`vector.dimensions`: " +
		"3, `vector.hnsw.m`: 24, `vector.quantization.%s}}"
	const show = "SHOW VECTOR INDEXES YIELD name, options WHERE size(name) = 1 " +
		"RETURN options.indexConfig.`vector.hnsw.m`, options.indexConfig.`vector.quantization.%s` ORDER BY name"
	verify := func() *pipeline.Comparison {
		return Must(pipeline.Verify(t.Context(), transfer(old.URL, latest.URL), options(t)))
	}
	old.Raw(t, fmt.Sprintf(index, "A", "enabled`: true"))
	old.Raw(t, fmt.Sprintf(index, "B", "enabled`: false"))
	Equal(t, mustCopy(t, old.URL, latest.URL).Warnings, nil)
	latest.Has(t, fmt.Sprintf(show, "type"), row{24, "SCALAR"}, row{24, "NONE"})
	Equal(t, verify().Same(), true)

	latest.Raw(t, "DROP INDEX A")
	latest.Raw(t, fmt.Sprintf(index, "A", "type`: 'binary'"))
	found := verify()
	Equal(t, found.Same(), false)
	Equal(t, found.Indexes, []string{
		"differing: the vector index on A(e): vector.quantization.type is BINARY, not SCALAR",
	})

	latest.Raw(t, "CYPHER 25 CREATE VECTOR INDEX filtered FOR (n:C|D) ON n.e WITH [n.x, n.y]")
	export := t.TempDir()
	mustCopy(t, latest.URL, export)
	old.Wipe(t)
	warnings := mustCopy(t, export, old.URL).Warnings
	Says(t, warnings, "vector index on A(e)", "vector.quantization.type")
	Says(t, warnings, "vector index on C|D(e, x, y) was not made")
	old.Has(t, fmt.Sprintf(show, "enabled"), row{24, true}, row{24, false})

	before := rules(t, latest)
	latest.Wipe(t)
	Equal(t, mustCopy(t, export, latest.URL).Warnings, nil)
	latest.Raw(t, "CALL db.awaitIndexes()")
	Equal(t, len(rules(t, latest)), len(before))
	Equal(t, Must(pipeline.Verify(t.Context(), transfer(export, latest.URL), options(t))).Warnings, nil)
}
