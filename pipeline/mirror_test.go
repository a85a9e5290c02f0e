package pipeline_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

// counts spells what a mirror has done to the nodes, and to the relationships.
func counts(r *pipeline.Report) string {
	spell := func(c graph.Change) string {
		return fmt.Sprintf("+%d ~%d =%d -%d !%d", c.Created, c.Changed, c.Unchanged, c.Deleted, c.Kept)
	}
	return spell(r.Changes.Nodes) + ", " + spell(r.Changes.Relationships)
}

func lastCommit(t T, g *testgraph.Graph) any {
	return g.Raw(t, "SHOW DATABASE cypherframetest YIELD lastCommittedTxn")[0][0]
}

// newShop has people who live in cities and place orders.
func newShop(t *testing.T, g *testgraph.Graph, mirror string) *project {
	return newProject(t, g.URL, "job.yaml", g.Name(`
version: 1
name: shop@
to: ${TO}
mirror: `+mirror+`
tables:
  people: {file: people.csv}
  orders: {file: orders.csv}
nodes:
  - {table: people, labels: Person@, key: id, exclude: city}
  - {table: people, labels: City@, key: {name: city}, distinct: true}
  - {table: orders, labels: Order@, key: id, exclude: by}
relationships:
  - {table: people, type: IN@, source: {label: Person@, key: id}, target: {label: City@, key: {name: city}},
     optional: true, columns: []}
  - {table: orders, type: PLACED@, source: {label: Person@, key: {id: by}}, target: {label: Order@, key: id},
     columns: total}
constraints: [{label: Person@, properties: email}]
`), "people.csv", "id,email,age,city\n1,a,30,Oslo\n2,b,40,Oslo\n3,c,50,Rome\n",
		"orders.csv", "id,by,total\n7,1,5\n8,3,6\n")
}

func TestAMirrorFollowsItsTables(t *testing.T) {
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		p := newShop(t, g, "true")
		Equal(t, counts(p.mustRun()), "+7 ~0 =0 -0 !0, +5 ~0 =0 -0 !0")
		g.Raw(t, "MATCH (n:Person@) SET n.embedding = [0.5]")
		Equal(t, counts(p.mustRun()), "+0 ~0 =7 -0 !0, +0 ~0 =5 -0 !0")

		// 3 has gone, and its address is now that of 4. The first two have swapped theirs.
		p.put("people.csv", "id,email,age,city\n1,b,,Oslo\n2,a,40,\n4,c,20,Bern\n", "orders.csv", "id,by,total\n7,1,\n")
		const want = "+2 ~3 =1 -3 !0, +1 ~1 =1 -3 !0"
		p.opts.DryRun = true
		report := p.mustRun()
		Equal(t, counts(report), want)
		Says(t, report.Changes.Examples, g.Name("delete: (:Person@ {id: 3})"))
		Says(t, report.Changes.Examples, g.Name(`create: (:Person@ {id: 4})-[:IN@]->(:City@ {name: "Bern"})`))
		Says(t, report.Changes.Examples, `email goes from "a" to "b"`)
		found := p.verify()
		Equal(t, found.Nodes, pipeline.Count{From: 6, To: 7, Missing: 2, Extra: 3, Differing: 3})

		p.opts.DryRun = false
		Equal(t, counts(p.mustRun()), want)
		g.Has(t, "MATCH (n:Person@) OPTIONAL MATCH (n)-[:IN@]->(c) OPTIONAL MATCH (n)-[r:PLACED@]->(o) "+
			"RETURN n.id, n.email, n.age, n.embedding, c.name, keys(r), keys(o) ORDER BY n.id",
			row{1, "b", nil, row{0.5}, "Oslo", row{}, row{"id"}}, row{2, "a", 40, row{0.5}, nil, nil, nil},
			row{4, "c", 20, nil, "Bern", nil, nil})
		Equal(t, p.verify().Same(), true)
		Equal(t, counts(p.mustRun()), "+0 ~0 =6 -0 !0, +0 ~0 =3 -0 !0")
	})
}

func TestAMirrorKeepsWhatIsNotItsOwn(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	p := newShop(t, g, "true")
	p.mustRun()
	g.Raw(t, "MATCH (a:Person@ {id: 2}), (b:Person@ {id: 3}) SET a:Admin@ CREATE (b)-[:LIKES@]->(:Film@)")
	p.put("people.csv", "id,email,age,city\n1,a,30,Oslo\n", "orders.csv", "id,by,total\n7,1,5\n")
	report := p.mustRun()
	Equal(t, counts(report), "+0 ~0 =3 -2 !2, +0 ~0 =2 -3 !0")
	Says(t, report.Warnings, "2 nodes with labels or relationships from outside")
	Equal(t, p.verify().Nodes.Extra, 2)

	job := p.parse()
	job.Mirror.Detach = true
	report = Must(job.Run(t.Context(), p.opts))
	Equal(t, counts(report), "+0 ~0 =3 -2 !0, +0 ~0 =2 -0 !0")
	Equal(t, report.Changes.Detached, 1)
	g.Has(t, "MATCH (p:Person@), (f:Film@) RETURN p.id", row{1})
}

func TestAMirrorNamesWhatItNoLongerMaps(t *testing.T) {
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		p := newProject(t, g.URL, "job.yaml", g.Name(`
version: 1
name: pets@
to: ${TO}
mirror: true
tables: {pets: {file: pets.csv}, links: {file: links.csv}}
nodes: [{table: pets, labels: Pet@, key: id}]
relationships:
  - {table: links, type_column: kind, source: {label: Pet@, key: {id: a}}, target: {label: Pet@, key: {id: b}}}
`), "pets.csv", "id\n1\n2\n", "links.csv", g.Name("a,b,kind\n1,2,LIKES@\n2,1,FEARS@\n"))
		unmapped := func() []string {
			isOwn := func(name string) bool { return strings.Contains(name, g.Name("@")) }
			return lists.Keep(p.mustRun().Changes.Unmapped, isOwn)
		}
		Equal(t, len(unmapped()), 0)
		g.Raw(t, "CREATE (:Toy@)")
		p.put("links.csv", g.Name("a,b,kind\n1,2,LIKES@\n"))
		Equal(t, unmapped(), []string{g.Name("(:Toy@)"), g.Name("[:FEARS@]")})
		Says(t, []string{p.mustRun().Changes.String()}, "left alone, since the job does not map them: ")
	})
}

func TestAMirrorMarks(t *testing.T) {
	for setting, test := range map[string]string{"mark_label": "n:Gone@", "mark_property": "n.Gone@"} {
		g := testgraph.On(t, testgraph.Neo4j5)
		p := newShop(t, g, "{"+setting+": Gone@}")
		p.mustRun()
		whole := "id,by,total\n7,1,5\n8,3,6\n"
		p.put("orders.csv", whole[:18])
		Equal(t, counts(p.mustRun()), "+0 ~0 =6 -1 !0, +0 ~0 =4 -1 !0")
		marked := "MATCH ()-[r:PLACED@]->(n) WHERE " + test + " OR r.Gone@ RETURN n.id, " + test + ", r.Gone@"
		g.Has(t, marked, row{8, true, true})
		Equal(t, counts(p.mustRun()), "+0 ~0 =6 -0 !0, +0 ~0 =4 -0 !0")
		Equal(t, p.verify().Same(), true)
		p.put("orders.csv", whole)
		Equal(t, counts(p.mustRun()), "+0 ~1 =6 -0 !0, +0 ~1 =4 -0 !0")
		g.Has(t, marked)
	}
}

func TestAMirrorDeletesNothingAfterABadRow(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	p := newShop(t, g, "true")
	p.mustRun()
	for people, cause := range map[string]string{
		"id,email,age,city\n1,a,30,Oslo\n,b,40,Oslo\n3,c,50,Rome\n":      "the key is null",
		"id,email,age,city\n1,a,30,Oslo\n2,b,40,Oslo,x\n3,c,50,Rome\n":   "more cells",
		"id,email,age,city\n1,a,30,Oslo\n2,b,40,Oslo\n":                  "a node that the source no longer has",
		"id,email,age,city\n1,a,30,Oslo\n3,c,50,Rome\n5,c,,Rome\n6,,,\n": "",
	} {
		p.put("people.csv", people)
		if p.opts.Rejects = ""; cause != "" {
			Fails(t, failure(p.run()), cause)
		}
		p.opts.Rejects = t.TempDir()
		report := p.mustRun()
		Equal(t, report.Rejected() > 0, true)
		Says(t, report.Warnings, "nothing is deleted")
		g.Has(t, "MATCH (n:Person@)-[:IN@]->() WHERE n.id < 4 RETURN count(n.email)", row{3})
		g.Raw(t, "MATCH (n:Person@) WHERE n.id > 4 DETACH DELETE n")
	}
}

func numbered(header string, from, to int) string {
	for i := from; i <= to; i++ {
		header += fmt.Sprint("\n", i)
	}
	return header + "\n"
}

func TestAMirrorRefusesToDeleteMuch(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	p := newProject(t, g.URL, "a.csv", numbered("id", 1, 200), "job.yaml", g.Name(`
version: 1
name: much@
to: ${TO}
mirror: true
tables: {a: {file: a.csv, cast: {id: integer}}}
nodes: [{table: a, labels: A@, key: id}]`))
	p.mustRun()
	run := func(last int, most string) error {
		p.put("a.csv", numbered("id", 1, last))
		job := p.parse()
		job.Mirror.MaxDeletes = most
		return failure(job.Run(t.Context(), p.opts))
	}
	err := run(179, "")
	Fails(t, err, "21 of the 200", `MaxDeletes = "21"`)
	Equal(t, errors.Is(err, pipeline.ErrRefused), true)
	Fails(t, run(199, "0"), "1 of the 200")
	Fails(t, run(0, ""), "the source is empty")
	Fails(t, run(1, "many"), "a share such as")
	g.Has(t, "MATCH (n:A@) RETURN count(n)", row{200})
	OK(t, run(180, ""))
	OK(t, run(90, "50%"))
	OK(t, run(12, "78"))
	OK(t, run(2, ""))
	OK(t, run(0, "100%"))
	g.Has(t, "MATCH (n:A@) RETURN count(n)", row{0})
}

func TestAMirrorKeepsToItsScope(t *testing.T) {
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		g.Raw(t, `CREATE (a:User@ {id: 1, t: 'a'}), (b:User@ {id: 2, t: 'a'}), (c:User@ {id: 3, t: 'b', name: 'C'}),
			(p:Product@ {id: 1}), (:Product@ {id: 2}), (b)-[:BUYS@]->(p), (c)-[:BUYS@]->(p), (a)-[:BUYS@]->(p),
			(c)-[:KNOWS@]->(a), (a)-[:KNOWS@]->(b)`)
		text := g.Name(`
version: 1
name: tenant@
to: ${TO}
tables:
  users: {file: users.csv, steps: [{filter: t == "a"}]}
  buys: {file: buys.csv}
  knows: {file: knows.csv}
nodes: [{table: users, labels: User@, key: id}]
relationships:
  - {table: buys, type: BUYS@, source: {label: User@, key: {id: u}}, target: {label: Product@, key: {id: p}}}
  - {table: knows, type: KNOWS@, source: {label: User@, key: {id: u}}, target: {label: User@, key: {id: v}},
     endpoints: merge}
mirror: `)
		p := newProject(t, g.URL, "job.yaml", text+"true", "users.csv", "id,t,name\n1,a,A\n3,b,X\n",
			"buys.csv", "u,p\n1,2\n", "knows.csv", "u,v\n1,3\n")
		Fails(t, failure(p.run()), "table users has only some rows", "the key scope of mirror")
		p.put("job.yaml", text+"{scope: n.t = = 1}")
		Fails(t, failure(p.run()), "mirror.scope")
		p.put("job.yaml", text+"{scope: n.t = $t // one tenant, params: {t: a}}")
		Equal(t, counts(p.mustRun()), "+0 ~1 =1 -1 !0, +2 ~0 =0 -3 !0")
		g.Has(t, "MATCH (a:User@)-[r]->(b) RETURN a.name, left(type(r), 4), b.id ORDER BY a.id, type(r)",
			row{"A", "BUYS", 2}, row{"A", "KNOW", 3}, row{"C", "BUYS", 1}, row{"C", "KNOW", 1})
		Equal(t, p.verify().Same(), true)
	})
}

func TestAMirrorOfANarrowedQueryNeedsAScope(t *testing.T) {
	check := func(table, mirror string) error {
		return failure(pipeline.Parse("job.yaml", []byte(`
version: 1
from: neo4j://localhost
to: neo4j://localhost/other
tables: {users: `+table+`}
nodes: [{table: users, labels: User, key: id}]
mirror: `+mirror), nil))
	}
	for _, table := range []string{
		`{query: "SELECT * FROM users\nwhere tenant = 'a'"}`,
		`{query: "SELECT * FROM users LIMIT 100"}`,
		`{query: "SELECT DISTINCT ON (city) * FROM users"}`,
		`{query: "SELECT id FROM users EXCEPT SELECT id FROM staff"}`,
		`{query: "SELECT * FROM users_of(@tenant)", params: {tenant: a}}`,
		`{query: "MATCH (u:User {tenant: 'a'}) RETURN u.id AS id"}`,
		`{query: "MATCH (u:User)-[:IN { day: 1 } ]->() RETURN u.id AS id"}`,
	} {
		Fails(t, check(table, "true"), "table users has only some rows")
		OK(t, check(table, "{scope: n.tenant = 'a'}"))
	}
	OK(t, check(`{query: "SELECT id, credit_limit FROM users ORDER BY id"}`, "true"))
	OK(t, check(`{query: "MATCH (u:User) RETURN u.id AS id, u {.name} AS more"}`, "true"))
}

func TestAnIncrementalMirrorReadsOnlyTheOtherKeys(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	db := testsql.New(t, testsql.Postgres)
	db.Run(`CREATE TABLE staff (id int PRIMARY KEY, boss int, name text, at int);
		INSERT INTO staff VALUES (1, NULL, 'A', 1), (2, 1, 'B', 2), (3, 1, 'C', 3), (4, 1, 'D', 4)`)
	p := newProject(t, g.URL, "job.yaml", "from: "+db.URL+g.Name(`
version: 1
name: staff@
to: ${TO}
mirror: true
tables: {staff: {relation: staff, incremental: at}}
nodes: [{table: staff, labels: Staff@, key: id, exclude: boss}]
relationships:
  - {table: staff, type: BOSS@, source: {label: Staff@, key: id}, target: {label: Staff@, key: {id: boss}},
     optional: true, columns: at}`))
	p.opts.Connectors["postgres"] = sqldb.Connector(sqldb.Options{})
	t.Cleanup(func() { g.Raw(t, "MATCH (n:_Cypherframe {name: $name}) DELETE n", "name", g.Name("staff@")) })
	p.mustRun()
	db.Run(`DELETE FROM staff WHERE id = 2; UPDATE staff SET name = NULL, boss = 3, at = 5 WHERE id = 4;
		UPDATE staff SET name = 'unseen' WHERE id = 1`)
	report := p.mustRun()
	Equal(t, report.Steps[0].Read, 1)
	Equal(t, counts(report), "+0 ~1 =2 -1 !0, +1 ~0 =1 -2 !0")
	const all = "MATCH (n:Staff@) OPTIONAL MATCH (n)-[r]->(b) RETURN n.name, r.at, b.id ORDER BY n.id"
	g.Has(t, all, row{"A", nil, nil}, row{"C", 3, 1}, row{nil, 5, 3})

	g.Raw(t, "MATCH (n:Staff@ {id: 3}) DETACH DELETE n")
	Says(t, p.mustRun().Notes, "read the incremental tables whole")
	g.Has(t, all, row{"unseen", nil, nil}, row{"C", 3, 1}, row{nil, 5, 3})
}

func TestAMirrorOfChinook(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	db := testsql.New(t, testsql.Postgres).Chinook()
	opts := options(t)
	opts.Connectors["postgres"] = sqldb.Connector(sqldb.Options{})
	job := transfer(db.URL, g.URL)
	Must(pipeline.Copy(t.Context(), job, opts))
	db.Run(`DELETE FROM playlist_track WHERE track_id < 5; DELETE FROM invoice_line WHERE invoice_id = 1;
		DELETE FROM invoice WHERE invoice_id = 1; UPDATE track SET composer = NULL, genre_id = 2 WHERE track_id = 1`)
	job.Mirror = &graph.Mirror{}
	report := Must(pipeline.Copy(t.Context(), job, opts))
	Equal(t, counts(report), "+0 ~1 =6888 -3 !0, +1 ~0 =24509 -20 !0")
	Equal(t, Must(pipeline.Verify(t.Context(), transfer(db.URL, g.URL), opts)).Same(), true)
	before := lastCommit(t, g)
	Must(pipeline.Copy(t.Context(), job, opts))
	Equal(t, lastCommit(t, g), before)
}

// anchors has every label, type and property, so that the job maps them all.
const anchors = `CREATE (k:K {id: 0, v: 0}), (:K:X {id: -1, v: 0}), (:P {v: 0}), (:P:X {v: 0}), ({v: 0}),
	(k)-[:R {w: 0}]->(k), (k)-[:S {w: 0}]->(k)`

// someGraph has nodes with keys and without, twins, loops and parallel relationships.
func someGraph(t *rapid.T) string {
	parts := []string{anchors}
	cell := rapid.SampledFrom([]string{"null", "1", "1.0", "'a'", "[]", "date('2020-01-02')"})
	nodes := rapid.IntRange(0, 7).Draw(t, "nodes")
	for i := range nodes {
		labels := rapid.SampledFrom([]string{":K", ":K:X", ":P", ":P", ":P:X", ""}).Draw(t, "labels")
		id := "null"
		if strings.HasPrefix(labels, ":K") && rapid.IntRange(0, 4).Draw(t, "keyed") > 0 {
			id = fmt.Sprint(i + 1)
		}
		parts = append(parts, fmt.Sprintf("(n%d%s {id: %s, v: %s})", i, labels, id, cell.Draw(t, "v")))
	}
	for range rapid.IntRange(0, 10).Draw(t, "links") * min(nodes, 1) {
		end := rapid.IntRange(0, nodes-1)
		parts = append(parts, fmt.Sprintf("(n%d)-[:%s {w: %s}]->(n%d)", end.Draw(t, "from"),
			rapid.SampledFrom([]string{"R", "S"}).Draw(t, "type"), cell.Draw(t, "w"), end.Draw(t, "to")))
	}
	return strings.Join(parts, ", ")
}

func TestAMirrorOfAnyGraphEqualsIt(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	g.Raw(t, "CREATE CONSTRAINT FOR (n:K) REQUIRE n.id IS UNIQUE")
	fill := func(cypher string) {
		g.Raw(t, "MATCH (n) DETACH DELETE n")
		g.Raw(t, cypher)
	}
	last := anchors
	for seed := range 25 {
		next := rapid.Custom(someGraph).Example(seed)
		t.Log(next)
		fill(next)
		want, export := g.Dump(t), t.TempDir()
		mustCopy(t, g.URL, export)
		job := transfer(export, g.URL)
		job.Mirror = &graph.Mirror{MaxDeletes: "100%"}
		before := lastCommit(t, g)
		Must(pipeline.Copy(t.Context(), job, options(t)))
		Equal(t, lastCommit(t, g), before)

		fill(last)
		Equal(t, Must(pipeline.Copy(t.Context(), job, options(t))).Warnings, nil)
		Equal(t, g.Dump(t), want)
		Equal(t, Must(pipeline.Verify(t.Context(), job, options(t))).Same(), true)
		last = next
	}
}

func TestTheSettingsOfAMirrorAreCheckedFirst(t *testing.T) {
	bad := transfer(t.TempDir(), testgraph.On(t, testgraph.Neo4j5).URL)
	bad.Mirror = &graph.Mirror{MaxDeletes: "many", Scope: "n.a = $missing"}
	Fails(t, failure(pipeline.Copy(t.Context(), bad, options(t))), "a share such as", "mirror.scope")

	job := transfer(t.TempDir(), t.TempDir())
	job.Mirror = &graph.Mirror{}
	Fails(t, failure(pipeline.Copy(t.Context(), job, options(t))), "only Neo4j")
}

func TestAMarkIsNeverData(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	for _, mark := range []string{
		"mark_property: age", "mark_property: total", "mark_label: total", "mark_label: City@",
		"mark_label: _Cypherframe",
	} {
		Fails(t, failure(newShop(t, g, "{"+mark+"}").run()), "cannot be the mark")
	}
	p := newShop(t, g, "{mark_property: gone}")
	p.mustRun()
	g.Raw(t, "MATCH (n:Order@) SET n.gone = false")
	p.put("orders.csv", "id,by,total\n7,1,5\n")
	p.mustRun()
	g.Has(t, "MATCH (n:Order@) RETURN n.gone ORDER BY n.id", row{false}, row{true})
}

func TestAUniqueValuePassesWithinAScope(t *testing.T) {
	for mirror, want := range map[string][]row{
		`{scope: n.t = "a", detach: true}`:           {{"a", 1, "x"}, {"a", 3, "y"}},
		`{scope: n.t + n.mail = "ay", detach: true}`: {{"a", 1, "x"}, {"a", 3, "y"}},
		`{scope: n.t = "a", mark_property: gone}`:    {{"a", 1, "x"}, {"a", 2, nil}, {"a", 3, "y"}},
	} {
		g := testgraph.On(t, testgraph.Neo4j5)
		p := newProject(t, g.URL, "u.csv", "t,id,mail\na,1,x\na,2,y\n", "job.yaml", g.Name(`
version: 1
name: passes@
to: ${TO}
tables: {u: {file: u.csv}}
nodes: [{table: u, labels: U@, key: [t, id]}]
constraints: [{label: U@, properties: [t, mail]}]
mirror: `+mirror))
		p.mustRun()
		g.Raw(t, "MATCH (n:U@) SET n:Admin@")
		p.put("u.csv", "t,id,mail\na,1,x\na,3,y\n")
		p.mustRun()
		g.Has(t, "MATCH (n:U@) RETURN n.t, n.id, n.mail ORDER BY n.id", want...)
	}
}

func TestABrokenSourceTakesNoUniqueValues(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	people := func(firstID int) string {
		text := "id,email,age,city\n"
		for i := range 20 {
			text += fmt.Sprintf("%d,m%d,1,\n", firstID+i, i)
		}
		return text
	}
	p := newShop(t, g, "true")
	p.put("people.csv", people(1)+"50,other,1,Oslo\n")
	p.mustRun()
	g.Raw(t, "MATCH (n:Person@) CREATE (n)-[:LIKES@]->(:Film@)")

	// The nodes would all be kept, and so none deleted.
	p.put("people.csv", people(101)+"50,other,1,Oslo\n", "orders.csv", "id,by,total\n7,50,5\n")
	Fails(t, failure(p.run()), "20 of the 21")

	// A bad row lifts the limits, since nothing is to be taken away.
	p.put("orders.csv", "id,by,total\n7,999,5\n")
	p.opts.Rejects = t.TempDir()
	Says(t, p.mustRun().Warnings, "nothing is deleted or erased")
	g.Has(t, "MATCH (n:Person@) WHERE n.id <= 20 RETURN count(n.email)", row{20})
}

func TestAMirrorOfAGraphOutlastsANewName(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	g.Raw(t, "CREATE CONSTRAINT a@ FOR (n:Shop@) REQUIRE n.name IS UNIQUE")
	g.Raw(t, "CREATE CONSTRAINT b@ FOR (n:Shop@) REQUIRE n.shopId IS UNIQUE")
	g.Raw(t, "CREATE (n:Shop@ {shopId: 1, name: 'new'})-[:NEAR@]->(n)")
	dir := t.TempDir()
	export := transfer(g.URL, dir)
	export.Labels, export.Export.Format = g.Labels("Shop@"), "csv"
	Must(pipeline.Copy(t.Context(), export, options(t)))
	Says(t, []string{string(Must(os.ReadFile(filepath.Join(dir, g.Name("NEAR@.csv")))))}, "source.shopId")

	g.Raw(t, "MATCH (n:Shop@) SET n.name = 'old', n.embedding = [0.5]")
	job := transfer(dir, g.URL)
	job.Mirror = &graph.Mirror{Scope: g.Name("n:Shop@")}
	Equal(t, counts(Must(pipeline.Copy(t.Context(), job, options(t)))), "+0 ~1 =0 -0 !0, +0 ~0 =1 -0 !0")
	g.Has(t, "MATCH (n:Shop@) RETURN n.name, n.embedding", row{"new", row{0.5}})
}

func TestEachScopeIsAJobOfItsOwn(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	g.Raw(t, "CREATE (:U@ {t: 'a'})")
	name := func(tenant, most string) string {
		job := transfer(g.URL, g.URL)
		job.Labels = g.Labels("U@")
		job.Mirror = &graph.Mirror{Scope: "n.t = $t", Params: map[string]any{"t": tenant}, MaxDeletes: most}
		return Must(pipeline.Plan(t.Context(), job, options(t))).Name
	}
	Equal(t, name("a", ""), name("a", "5"))
	Equal(t, name("a", "") == name("b", ""), false)
}
