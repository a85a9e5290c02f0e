package pipeline_test

import (
	"os"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestATableTakesItsHeaderFromElsewhere(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", "head.csv", "id:string,text\n", "a.csv", "1,\"x\n", "b.dat", "2 7\n3  8\n", "job.yaml", `
version: 1
tables:
  a: {file: a.csv, header_file: head.csv, quotes: none, output: a.out.csv}
  b: {file: b.dat, names: [from, to], delimiter: spaces, output: b.out.csv}
  c: {file: b.dat, no_header: true, output: c.out.csv}
`)
	p.mustRun()
	for name, want := range map[string]string{
		"a": "id:string,text\n1,\"\"\"x\"\n", "b": "from,to\n2,7\n3,8\n", "c": "column1,column2\n2,7\n3,8\n",
	} {
		Equal(t, string(Must(os.ReadFile(p.path(name+".out.csv")))), want)
	}
}

func TestARowWithTooManyCellsIsRejectedWhateverTheSteps(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	p := newProject(t, g.URL, "a.csv", "id,street,city\n1,Main St,Oslo\n2,Rua A, 5,Porto\n3,Via B,Rome\n", "job.yaml", `
version: 1
to: ${TO}
tables:
  plain: {file: a.csv, columns: [id, city]}
  made: {table: plain, steps: [{filter: id > 1}, {select: id}]}
nodes:
  - {table: plain, labels: [`+g.Name("Plain@")+`], key: id}
  - {table: made, labels: [`+g.Name("Made@")+`], key: id}
`)
	Fails(t, failure(p.run()), "more cells", "Rua A")
	p.opts.Rejects = p.path("rejects")
	p.opts.Restart = true
	for i, s := range p.mustRun().Steps {
		Equal(t, [2]int64{s.Written, s.Rejected}, [2]int64{int64(2 - i), 1})
		name := p.path("rejects/" + s.Table + ".rejects.parquet")
		rows := Must(Must(parquet.Open(t.Context(), name, parquet.ReadOptions{})).Collect())
		Equal(t, Must(rows.Values("<reject.cells>")), []any{"2,Rua A, 5,Porto"})
	}

	p.put("job.yaml", "version: 1\ntables:\n  a: {file: a.csv, output: out.csv}\n")
	Fails(t, failure(p.run()), "tables.a", "more cells", "Rua A")
}

func TestARowWithTooManyCellsKeepsItsOldRelationship(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	p := newProject(t, g.URL, "a.csv", "a,b,note\n1,2,x\n1,3,y\n1,4,z\n", "job.yaml", g.Name(`
version: 1
to: ${TO}
tables: {a: {file: a.csv}}
relationships:
  - {table: a, type: K@, source: {label: P@, key: {id: a}}, target: {label: P@, key: {id: b}},
     endpoints: merge, replace: source}
`))
	p.mustRun()
	p.put("a.csv", "a,b,note\n1,2,x\n1,3,y, and more\n1,4,z\n")
	p.opts.Rejects = p.path("rejects")
	Says(t, p.mustRun().Warnings, "1 source node kept all old relationships")
	g.Has(t, "MATCH ()-[r:K@]->() RETURN count(r)", row{3})
}
