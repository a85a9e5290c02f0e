package pipeline_test

import (
	"testing"

	. "github.com/cypherframe/cypherframe/internal/testenv"
	"github.com/cypherframe/cypherframe/internal/testgraph"
	"github.com/cypherframe/cypherframe/pipeline"
)

func TestVerifyNoticesEachSmallDifference(t *testing.T) {
	g, export := testgraph.Whole(t, testgraph.Neo4j5), t.TempDir()
	g.Raw(t, "CREATE CONSTRAINT FOR (p:Person) REQUIRE p.id IS UNIQUE")
	g.Raw(t, awkward)
	mustCopy(t, g.URL, export)
	for change, want := range map[string][]string{
		"RETURN 1": nil,
		"MATCH (n {name: 'Ada'}) SET n.name = 'Ava'":                       {`differing: (:Person {id: 1}): name is "Ava", not "Ada"`},
		"MATCH (n {name: 'Ada'}) SET n.v = 1.0":                            {`differing: (:Person {id: 1}): v is the float 1.0, not the integer 1`},
		"MATCH (n {name: 'Ada'}) REMOVE n.v SET n.x = 1":                   {`differing: (:Person {id: 1}): v is missing; x is extra`},
		"MATCH (n:Actor) REMOVE n:Actor":                                   {`differing: (:Actor:Person {id: 2}): the labels are "Person", not "Actor", "Person"`},
		"MATCH (n {v: 'x'}) SET n.v = 'y'":                                 {`missing: (:Person {v: "x"})`, `extra: (:Person {v: "y"})`},
		"MATCH ()-[r {w: 1}]->() WITH r LIMIT 1 DELETE r":                  {`missing: (:Person {id: 1})-[:KNOWS {w: 1}]->(:Actor:Person {id: 2})`},
		"MATCH ()-[r {w: 1}]->() WITH r LIMIT 1 SET r.w = 2":               {`differing: (:Person {id: 1})-[:KNOWS {w: 1}]->(:Actor:Person {id: 2}): w is 2, not 1`},
		"MATCH (a:Actor)-[r:KNOWS]->(b) DELETE r CREATE (b)-[:KNOWS]->(a)": {`missing: (:Actor:Person {id: 2})-[:KNOWS]->(:Person {id: 1})`, `extra: (:Person {id: 1})-[:KNOWS]->(:Actor:Person {id: 2})`},
		"CREATE (), ()": {"extra: (), 2 times"},
		"MATCH (a)-[r]->(b) WHERE a <> b AND labels(a) = [] DELETE r CREATE (a)-[:KNOWS]->(a)": {"missing: ()-[:KNOWS]->()", "extra: ()-[:KNOWS]->()"},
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
  - {table: people, type: LIVES_IN, source: {label: Person, key: id}, target: {label: City, key: {code: city}}, columns: [age]}
`, "people.csv", "id,name,age,city\n1,Ada,30,A\n2,Bo,40,B\n1,Ava,31,A\n3,Cy,50,Z\n", "extras.csv", "id,age\n2,\n")
	p.opts.Rejects = p.path("rejects")
	Equal(t, p.mustRun().Rejected(), 1)
	found := p.verify()
	Equal(t, found.Examples, nil)
	Equal(t, []int64{found.Nodes.To, found.Relationships.To}, []int64{3, 2})
	Says(t, found.Warnings, "table people has 1 row with no one node at an end", "row 4")

	g.Raw(t, "MATCH (:Person {id: 2})-[r]->() DELETE r CREATE (:Person {id: 9})")
	Says(t, []string{p.verify().HTML(), (*pipeline.Comparison)(nil).HTML()}, "<pre>", "-&gt;(:City", "row 4")
	Equal(t, p.verify().Examples, []string{"extra: (:Person {id: 9})", `missing: (:Person {id: 2})-[:LIVES_IN {age: 40}]->(:City {code: "B"})`})
}
