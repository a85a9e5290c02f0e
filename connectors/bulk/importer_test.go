package bulk_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

// shop has every way in which rows can meet.
var shop = []string{
	"people.csv", "id,email,name,country,kind,boss,seen\n1,a@x,Ada,DK,Admin,,1\n2,b@x,Bob,DK,,1,2\n" +
		"1,,Ada L,SE,Staff,2,3\n3,a@x,Cy,,,9,4\n4,d@x,Di,NO,,3,5\n,e@x,Ed,NO,,1,6\n",
	"more.csv", "email,age\nb@x,30\nz@x,40\nz@x,41\n",
	"codes.csv", "code,n\nA,1\nB,2\nA,3\n",
	"orders.csv", "by,item,title,how,count\n1,7,Pen,BOUGHT,1\n1,7,Pen 2,BOUGHT,2\n2,7,,WISHED,\n8,8,Ink,BOUGHT,1\n",
	"job.yaml", `
tables:
  people: {file: people.csv, incremental: seen}
  more: {file: more.csv}
  codes: {file: codes.csv}
  orders: {file: orders.csv}
constraints:
  - {label: Person, properties: email}
  - {kind: exists, label: Person, properties: id}
nodes:
  - {table: people, labels: Person, key: id, label_column: kind, exclude: [boss, country],
     spring: {alias: p, parents: Party, version: v}}
  - {table: people, labels: Country, key: {code: country}, distinct: true}
  - {table: more, labels: Person, key: email}
  - {table: codes, labels: Code, key: code, mode: create}
relationships:
  - {table: people, type: BOSS, source: {label: Person, key: id}, target: {label: Person, key: {id: boss}},
     optional: true, columns: []}
  - {table: orders, type_column: how, source: {label: Buyer, key: {id: by}},
     target: {label: Item, key: {id: item}, properties: {title: title}}, endpoints: merge}
  - {table: orders, type: PAID, mode: create, source: {label: Party, key: {id: by}},
     target: {label: Item, key: {id: item}}, columns: count, spring: {alias: paid}}
indexes:
  - {kind: fulltext, name: "it's", type: PAID, properties: __type__, options: {fulltext.analyzer: english}}
  - {label: Person, properties: id}
after:
  - "CREATE (:Done {text: 'a;b'}) // the end"
`,
}

func carried(v any) bool {
	switch v := v.(type) {
	case []byte:
		return len(v) > 0
	case string:
		return !strings.Contains(v, "\x1f")
	case schema.Time:
		return v.Offset%60 == 0
	case time.Time:
		_, offset := v.Zone()
		return offset%60 == 0
	case []any:
		return len(v) > 0 && (len(v) > 1 || v[0] != "") &&
			!slices.ContainsFunc(v, func(item any) bool { return !carried(item) })
	}
	return true
}

func fillAwkwardly(t *testing.T, g *testgraph.Graph) {
	const n = 10
	texts := []any{
		"", " ", " a ", "\"", "\\", "\\\"", "a\\", ",", ";", "\r", "\n", "\r\n", "\x00", "\t", "\ufeff", "\uffff",
		"😀", "\u2028", "null", "[a]", "'",
	}
	values := slices.Concat(texts, []any{
		"\x1f", texts, []any{"", ""}, []any{"a", ""}, []any{"", "a"}, []any{" a ", " b "}, strings.Repeat("\"é", 3<<19),
	})
	var rows []any
	for i, v := range values {
		rows = append(rows, map[string]any{"at": int64(i), "v": v})
	}
	g.Raw(t, "UNWIND $rows AS row CREATE (n:Text)-[r:SAYS]->(n) SET n = row, r = row", "rows", rows)
	for i, labels := range []string{"", ":A", ":a:` B `", ":`a;b,c`:`\"`", ":`名前`", ":`x\ny`"} {
		names := []string{"<id>", "a:b", "price (EUR)", "{x}", "q\",", "line\nbreak", " ID", "é[]"}
		rows = nil
		for at := range n {
			row := map[string]any{"at": int64(at)}
			for j, name := range names {
				if v := rapid.Custom(func(t *rapid.T) []any { return Column(t, n) }).Example(len(names)*i +
					j)[at]; carried(v) {
					row[name] = v
				}
			}
			rows = append(rows, row)
		}
		g.Raw(t, "UNWIND $rows AS row CREATE (n"+labels+")-[r:`odd; \"type\"`]->(m"+labels+
			"), (n)-[:TWIN]->(m), (n)-[:TWIN]->(m) SET n = row, r = row", "rows", neo.ToDriver(rows))
	}
}

func rules(t *testing.T, g *testgraph.Graph) [][]any {
	return g.Raw(t,
		"SHOW INDEXES YIELD type, labelsOrTypes, properties, owningConstraint, state WHERE type <> 'LOOKUP' "+
			"RETURN type, labelsOrTypes, properties, owningConstraint IS NULL, state "+
			"ORDER BY labelsOrTypes, properties")
}

func at(url string) graph.Location { return graph.Location{URL: url} }

// loadAndExport runs one job into the graph, and into the folder out.
func loadAndExport(t *testing.T, g *testgraph.Graph, p *project, chinook string) {
	fillAwkwardly(t, g)
	Must(pipeline.Copy(t.Context(), pipeline.Transfer{From: at(g.URL), To: at(p.path("export"))}, p.opts))
	g.Wipe(t)
	job := func(to string) *pipeline.Pipeline {
		whole := p.parse(t, to)
		for _, from := range []string{p.path("export"), chinook} {
			more := Must(pipeline.Plan(t.Context(), pipeline.Transfer{From: at(from), To: at(to)}, p.opts))
			for name, table := range more.Tables {
				table.From = at(from)
				whole.Tables[name] = table
			}
			whole.Nodes, whole.Relationships = append(whole.Nodes, more.Nodes...), append(whole.Relationships,
				more.Relationships...)
		}
		return whole
	}
	p.opts.Rejects = p.path("rejects")
	online := outcome(t, Must(job(g.URL).Run(t.Context(), p.opts)))
	report := Must(job("bulk:out").Run(t.Context(), p.opts))
	Equal(t, outcome(t, report), online)
	Says(t, report.Warnings, "price (EUR)", "schema.cypher")
	Says(t, []string{p.text("out/schema-enterprise.cypher")}, "IS NOT NULL;")

}

// One job has a Neo4j graph of awkward values, a SQL database and files with bad rows, since each import is slow.
func TestTheImporterBuildsWhatALoadDoes(t *testing.T) {
	Long(t)
	if testing.Short() {
		t.Skip("it needs servers")
	}
	const forget = "MATCH (n:_Cypherframe) WITH n, n.table AS table DELETE n RETURN table"
	p := newProject(t, shop...)
	chinook := testsql.New(t, testsql.SQLite).Chinook().URL
	var want []string
	var watermarks, wantRules [][]any
	// Only this part needs the whole server, so other tests go on during the imports.
	t.Run("load", func(t *testing.T) {
		g := testgraph.Whole(t, testgraph.Neo4j5)
		loadAndExport(t, g, p, chinook)
		watermarks = g.Raw(t, forget)
		wantRules = rules(t, g)
		want = g.Dump(t)
	})
	if want == nil {
		t.Skip("there is no load to compare with")
	}
	t.Parallel()
	for _, server := range []string{"import-5", "import-2026"} {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			built := imported(t, server, p.path("out"))
			Equal(t, built.Raw(t, forget), watermarks)
			got := built.Dump(t)
			Equal(t, without(got, want), without(want, got))
			Equal(t, len(got), len(want))
			Equal(t, rules(t, built), wantRules)
			all := graph.Selection{Tables: []string{"*"}}
			transfer := pipeline.Transfer{From: at(chinook), To: at(built.URL), Selection: all}
			found := Must(pipeline.Verify(t.Context(), transfer, p.opts))
			Says(t, []string{found.String()}, "no difference in 6,892 nodes and 24,529 relationships")
		})
	}
}

// without keeps a failure short. Both are in order.
func without(lines, others []string) (rest []string) {
	for _, line := range lines {
		if _, found := slices.BinarySearch(others, line); !found && len(rest) < 20 {
			rest = append(rest, line[:min(len(line), 700)])
		}
	}
	return rest
}
