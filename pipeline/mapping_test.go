package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestDistinctValuesBeyondWhatIsRemembered(t *testing.T) {
	Long(t)
	// Keys this long fill the memory of recent ones, so that the second half meets the first only in the queue.
	const n = 2500
	var text strings.Builder
	text.WriteString("tag,note,other\n,9,x\n")
	for i := range 2 * n {
		fmt.Fprintf(&text, "t%07000d,%d,x\n", i%n, i/n)
	}
	g := testgraph.Whole(t, testgraph.Neo4j5)
	p := newProject(t, g.URL, "t.csv", text.String(), "job.yaml", "version: 1\nto: ${TO}\n"+
		"tables: {t: {file: t.csv}}\nnodes: {table: t, labels: Tag, key: tag, distinct: true, columns: note}")
	report := p.mustRun()
	Equal(t, [...]int64{report.Steps[0].Written, report.Steps[0].Filtered}, [...]int64{n, n + 1})
	Equal(t, report.Warnings, nil)
	g.Has(t, "MATCH (n:Tag) RETURN n.note, n.other, count(*)", row{0, nil, n})
	Equal(t, p.verify().Same(), true)
}

func TestSettingsThatDoNotGoTogether(t *testing.T) {
	const ends = "source: {label: A, key: id}, target: {label: A, key: id}"
	_, err := newProject(t, testgraph.On(t, testgraph.Neo4j5).URL, "t.csv", "id,kind\n1,K\n", "job.yaml", `
version: 1
to: ${TO}
tables: {t: {file: t.csv}}
nodes:
  - {table: t, labels: A, key: id, distinct: true, mode: create}
  - {table: t, labels: A, key: id, spring: {alias: a}, constants: {__type__: b}}
relationships:
  - {table: t, type: R, `+ends+`, spring: {parents: S}}
  - {table: t, type_column: kind, `+ends+`, optional: true, replace: source}
`).run()
	Fails(t, err, "4 faults", "distinct goes with merge mode", `spring gives the property "__type__"`, "no parents",
		"need a type")
}

func TestACatchUpFromNeo4jMovesRelationships(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	p := newProject(t, g.URL, "job.yaml", `
version: 1
from: ${TO}
to: ${TO}
tables: {t: {query: "UNWIND [1, 2] AS id RETURN id, 1 AS a, 2 AS b", incremental: id}}
nodes: {table: t, labels: A, key: id}
relationships:
  - {table: t, type: R, source: {label: A, key: id}, target: {label: A, key: {id: a}}}
  - {table: t, type: R, source: {label: A, key: id}, target: {label: A, key: {id: b}}}
  - {table: t, type: BACK, source: {label: A, key: {id: a}}, target: {label: A, key: id}}
`)
	g.Raw(t, "CREATE (a:A {id: 1})-[:R]->(b:A {id: 3})-[:BACK]->(a)")
	Equal(t, p.mustRun().Warnings, nil)
	g.Has(t, "MATCH ()-[r]->() RETURN count(r)", row{6})
}
