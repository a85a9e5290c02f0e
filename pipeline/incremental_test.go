package pipeline_test

import (
	"strings"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestAnIncrementalTableLoadsWhatIsNew(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	const job = `
version: 1
to: ${TO}
tables:
  events: {file: events.csv, incremental: {column: at, overlap: 10m}}
nodes:
  - {table: events, labels: Event, key: id}
`
	p := newProject(t, g.URL, "job.yaml", job)
	rows := "id,at\n"
	p.opts.Rejects = p.path("rejects")
	// loads adds rows to the file, and tells which of all its rows the next run writes.
	loads := func(more string, want ...any) []string {
		t.Helper()
		rows += more
		p.put("events.csv", rows)
		g.Raw(t, "MATCH (e:Event) DELETE e")
		report := p.mustRun()
		g.Has(t, "MATCH (e:Event) WITH e ORDER BY e.id RETURN collect(e.id)", row{want})
		return report.Warnings
	}
	loads("1,2024-01-01T10:00:00Z\n2,2024-01-01T12:00:00Z\n", 1, 2)
	loads("3,2024-01-01T12:00:00Z\n4,2024-01-01T11:50:00Z\n5,2024-01-01T11:49:59Z\n6,\n", 2, 3, 4, 6)
	Says(t, loads(",2024-01-01T13:00:00Z\n7,2024-01-01T14:00:00Z\n", 2, 3, 4, 6, 7), "its watermark stays")
	rows = strings.Replace(rows, "\n,2024", "\n8,2024", 1)
	loads("", 2, 3, 4, 6, 7, 8)
	Says(t, loads("9,2999-01-01T00:00:00Z\n", 6, 7, 9), "in the future")
	loads("10,2024-01-02T00:00:00Z\n", 6, 7, 9, 10)
	g.Has(t, "MATCH (n:_Cypherframe) RETURN n.kind", row{"watermark"})
	Equal(t, p.verify().Nodes.Missing, 6)

	p.put("job.yaml", job+"  - {table: events, labels: Added, key: id}\n")
	Says(t, loads("", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10), "is loaded whole")
	p.put("job.yaml", job+"relationships: {table: events, type: AT, replace: source, source: {label: Day, key: at}, "+
		"target: {label: Event, key: id}}")
	Fails(t, failure(p.run()), "job.yaml:7", "would delete")

	p.put("job.yaml", strings.Replace(job, "key: id", "mode: create", 1))
	Fails(t, failure(p.run()), "job.yaml:6", "use merge mode")
}

func TestAServerFiltersAnIncrementalTable(t *testing.T) {
	from := testgraph.Whole(t, testgraph.Neo4j4)
	to := testgraph.Whole(t, testgraph.Neo4j5)
	p := newProject(t, to.URL, "job.yaml", `
version: 1
from: `+from.URL+`
to: ${TO}
tables:
  people: {nodes: P, incremental: v}
  knows: {relationships: K, incremental: rel.v, columns: [source.id, target.id, v]}
nodes:
  - {table: people, labels: P, key: id}
relationships:
  - {table: knows, type: K, source: {label: P, key: source.id}, target: {label: P, key: target.id}}
`)
	Equal(t, len(p.mustRun().Steps), 1)
	from.Raw(t, "UNWIND range(1, 9) AS i CREATE (p:P {id: i, v: i})-[:K {v: i}]->(p)")
	Equal(t, p.mustRun().Steps[0].Read, 9)
	from.Raw(t, "MATCH (p:P {id: 2})-[r]->() SET p.v = 10, r.v = 10")
	report := p.mustRun()
	Says(t, report.Notes, "table people made 2 rows of the 2 that it read")
	Says(t, report.Notes, "table knows made 2 rows of the 2 that it read")
	Equal(t, p.verify().Same(), true)

	from.Raw(t, "MATCH (p:P {id: 3}) SET p.v = 'soon'")
	Fails(t, failure(p.run()), `the string "soon"`, "no order")
}
