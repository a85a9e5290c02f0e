package sqldb_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

func between(from, to string) pipeline.Transfer {
	return pipeline.Transfer{From: graph.Location{URL: from}, To: graph.Location{URL: to}}
}

// memory is a source of nodes, with the columns of each label.
type memory struct {
	labels map[string]map[string][]any
	keys   []schema.Constraint
}

func (m memory) Describe(context.Context, graph.Selection) (*graph.Layout, error) {
	layout := &graph.Layout{Tables: map[string]graph.Table{}, Mapping: graph.Mapping{Constraints: m.keys}}
	for i, label := range lists.SortedKeys(m.labels) {
		name := fmt.Sprint("t", i)
		layout.Tables[name] = graph.Table{Relation: label}
		layout.Nodes = append(layout.Nodes, graph.Nodes{
			Table: name, NodeMapping: schema.NodeMapping{Labels: []string{label}, Mode: schema.Create},
		})
	}
	return layout, nil
}

func (memory) Pieces(context.Context, graph.Table) ([]graph.Piece, error) {
	return []graph.Piece{{}}, nil
}
func (memory) Close() error { return nil }

func (m memory) Read(ctx context.Context, t graph.Table, _ graph.Piece) (*frame.Stream, error) {
	names := lists.SortedKeys(m.labels[t.Relation])
	var columns [][]any
	for _, name := range names {
		columns = append(columns, m.labels[t.Relation][name])
	}
	return infer.Table{
		Exact:    true,
		Describe: func(column.Tally, int64) ([]string, []string, error) { return names, nil, nil },
		Chunks: func(_ context.Context, emit func(column.Chunk) error) error {
			return emit(column.NewChunk(names, columns, len(columns[0])))
		},
	}.Stream(ctx)
}

const inMemory = "memory://graph"

func (m memory) options(t *testing.T, overwrite bool) pipeline.Options {
	opts := options(t, sqldb.Options{Overwrite: overwrite, PieceRows: 1000})
	opts.Connectors["memory"] = graph.Connector{
		Source: func(context.Context, graph.Location) (graph.Source, error) { return m, nil },
	}
	return opts
}

func ports(ids ...any) memory {
	return memory{
		labels: map[string]map[string][]any{"Port": {"id": ids}},
		keys:   []schema.Constraint{{Label: "Port", Properties: []string{"id"}}},
	}
}

func verified(t T, job pipeline.Transfer, opts pipeline.Options) {
	t.Helper()
	found, err := pipeline.Verify(context.Background(), job, opts)
	OK(t, err)
	if !found.Same() {
		t.Fatalf("%s\n%q", found, found.Warnings)
	}
}

func tablesOf(db *testsql.DB) []string {
	return lists.Sorted(db.Query(map[string]string{
		testsql.Postgres: "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
		testsql.MySQL:    "SHOW TABLES",
		testsql.SQLite:   "SELECT name FROM sqlite_schema WHERE type = 'table'",
	}[db.Kind]))
}

// eachPath is testsql.Each, and MySQL once more with its bulk path on. MariaDB has that on already.
func eachPath(t *testing.T, test func(*testing.T, *testsql.DB)) {
	testsql.Each(t, test)
	t.Run("mysql with local_infile", func(t *testing.T) {
		db := testsql.New(t, testsql.MySQL)
		testgraph.Alone(t) // a copy that has found the setting on would fail once it is off
		db.Run("SET GLOBAL local_infile = 1")
		defer db.Run("SET GLOBAL local_infile = 0")
		loads := func() []string { return db.Query("SHOW GLOBAL STATUS LIKE 'Com_load'") }
		before := loads()
		test(t, db)
		Equal(t, slices.Equal(loads(), before), false)
	})
}

func TestEveryValueComesBackFromSQL(t *testing.T) {
	Long(t)
	eachPath(t, func(t *testing.T, db *testsql.DB) {
		for seed := range 3 {
			columns := map[string][]any{}
			for i := range 100 {
				draw := rapid.Custom(func(t *rapid.T) []any { return Column(t, 20) })
				columns[fmt.Sprint("p", i)] = draw.Example(100*seed + i)
			}
			opts := memory{labels: map[string]map[string][]any{"Any": columns}}.options(t, true)
			Must(pipeline.Copy(t.Context(), between(inMemory, db.URL), opts))
			verified(t, between(inMemory, db.URL), opts)
		}
	})
}

func TestKeysAndNamesThatADatabaseWouldConfuse(t *testing.T) {
	Long(t)
	long := strings.Repeat("längé", 20)
	names := []string{
		"name", "Name", "näme", "name ", long + "1", long + "2", "xmin", "DB_ROW_ID", "_id", "rowid", "😀", "😁",
		`a"; DROP TABLE x; --`, "a`b'c\\", "?", "$1", "@labels", "sqlite_master", "_CYPHERFRAME", "select",
		strings.Repeat("-", 64),
	}
	m := ports("a", "A", "a ", "á", "", `\N`, "NULL", "\\.", "tab\there", "line\nend\r", "'); --", "😀", "😁", "1", "01")
	row := map[string][]any{}
	for i, name := range names {
		row[name] = []any{int64(i)}
		m.labels[name] = row
	}
	m.labels["_cypherframe"], m.labels["_cypherframe_aaaaaaaa_1"] = row, row
	m.labels["Long"] = map[string][]any{"id": {strings.Repeat("k", 4000) + "1", strings.Repeat("k", 4000) + "2"}}
	m.labels["Mixed"] = map[string][]any{"id": {int64(1), "1"}}
	m.labels["Bytes"] = map[string][]any{"id": {[]byte{}, []byte{0}, []byte("a"), []byte("a ")}}
	m.labels["Zero"] = map[string][]any{"id": {"a\x00b", "a\x00c", "a\uFFFDb"}}
	for _, label := range []string{"Long", "Mixed", "Bytes", "Zero"} {
		m.keys = append(m.keys, schema.Constraint{Label: label, Properties: []string{"id"}})
	}
	eachPath(t, func(t *testing.T, db *testsql.DB) {
		opts := m.options(t, false)
		report := Must(pipeline.Copy(t.Context(), between(inMemory, db.URL), opts))
		Says(t, report.Notes, `table "Port" with 15 rows, and the key "id"`)
		Says(t, report.Warnings, `in table "Mixed", there is no key for`)
		Equal(t, len(tablesOf(db)), len(m.labels)+1)
		Equal(t, db.Query(`SELECT count(DISTINCT id) FROM "Port"`), []string{"15"})
		Equal(t, db.Query(`SELECT id FROM "Port" WHERE id = 'a'`), []string{"a"})
		verified(t, between(inMemory, db.URL), opts)
	})
}

const films = `CREATE (ann:Person:Actor {id: 1, name: 'Ann', born: date('1970-01-02'), tags: ['a', 'b"'], score: 1}),
	(bo:Person {id: 2, name: 'Bo', score: 2.5, seen: datetime('2024-05-06T07:08:09+02:00')}),
	(up:Film {studio: 'x', code: 7, at: point({x: 1, y: 2})}), (acme:Company {name: 'Acme'}),
	(twin:Company {name: 'Acme'}), (loose {n: 1}),
	(ann)-[:ACTED_IN {role: 'Ellie'}]->(up), (ann)-[:ACTED_IN {role: 'Ellie'}]->(up), (bo)-[:KNOWS]->(bo),
	(ann)-[:OWNS]->(acme), (twin)-[:OWNS {source_id: 3}]->(up), (loose)-[:OWNS]->(loose)`

func TestAGraphBecomesTablesAndComesBack(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	g.Raw(t, "CREATE CONSTRAINT FOR (n:Person) REQUIRE n.id IS UNIQUE")
	g.Raw(t, "CREATE CONSTRAINT FOR (n:Person) REQUIRE n.name IS UNIQUE")
	g.Raw(t, "CREATE CONSTRAINT FOR (n:Film) REQUIRE (n.studio, n.code) IS UNIQUE")
	g.Raw(t, "CREATE FULLTEXT INDEX names FOR (n:Company) ON EACH [n.name]")
	g.Raw(t, films)
	want := g.Dump(t)
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		opts := options(t, sqldb.Options{})
		job := between(g.URL, db.URL)
		Must(pipeline.Copy(t.Context(), job, opts))
		Equal(t, tablesOf(db),
			[]string{"ACTED_IN", "Company", "Film", "KNOWS", "OWNS", "Person", "_cypherframe", "unlabelled"})
		Equal(t, db.Query(`SELECT p.name, p._labels, r.role, f.code FROM "ACTED_IN" r
			JOIN "Person" p ON p.id = r.source_id
			JOIN "Film" f ON f.studio = r.target_studio AND f.code = r.target_code`),
			[]string{`Ann|["Actor"]|Ellie|7`, `Ann|["Actor"]|Ellie|7`})
		Equal(t, db.Query(`SELECT c.name FROM "OWNS" JOIN "Company" c ON c._id = "target_Company_id"
			WHERE "source_Person_id" = 1`), []string{"Acme"})
		Equal(t, db.Query(`SELECT sum(score) FROM "Person"`), []string{"3.5"})
		checkDesign(t, db)
		found := Must(pipeline.Verify(t.Context(), job, opts))
		Equal(t, [2]any{found.Same(), found.Warnings}, [2]any{true, []string(nil)})
		job.Labels = []string{"Actor", "Film"}
		verified(t, job, opts)

		g.Wipe(t)
		Must(pipeline.Copy(t.Context(), between(db.URL, g.URL), opts))
		Equal(t, g.Dump(t), want)
		g.Has(t, "SHOW CONSTRAINTS YIELD labelsOrTypes AS on WHERE on[0] IN ['Person', 'Film'] RETURN count(*)", row{3})

		// A change in SQL shows, also behind a companion.
		db.Run(`UPDATE "Person" SET score = 4 WHERE id = 1; DELETE FROM "KNOWS";
			ALTER TABLE "Film" ADD COLUMN year int; UPDATE "Film" SET year = 2009`)
		found = Must(pipeline.Verify(t.Context(), between(g.URL, db.URL), opts))
		Says(t, found.Examples, "score is the float 4.0, not the integer 1")
		Says(t, found.Examples, "year is extra")
		Equal(t, [2]int64{found.Nodes.Differing, found.Relationships.Missing}, [2]int64{2, 1})
	})
}

// checkDesign asks the database's own catalog for the types and the keys.
func checkDesign(t *testing.T, db *testsql.DB) {
	t.Helper()
	types := `SELECT type FROM pragma_table_info('Person')`
	want := "INTEGER TEXT DATE TEXT REAL TIMESTAMP JSON TEXT TEXT"
	keys := `SELECT count(DISTINCT id) FROM pragma_foreign_key_list('OWNS')`
	if db.Kind != testsql.SQLite {
		here := "table_schema IN ('public', '" + db.Name + "')"
		types = "SELECT data_type FROM information_schema.columns WHERE table_name = 'Person' AND " + here +
			" ORDER BY ordinal_position"
		keys = "SELECT count(*) FROM information_schema.table_constraints WHERE table_name = 'OWNS' AND " + here +
			" AND constraint_type = 'FOREIGN KEY'"
		want = map[string]string{
			testsql.Postgres: "bigint text date text double precision timestamp with time zone ARRAY text text",
			testsql.MySQL:    "bigint longtext date varchar double datetime json longtext longtext",
			testsql.MariaDB:  "bigint longtext date varchar double datetime longtext longtext longtext",
		}[db.Server]
	}
	Equal(t, strings.Join(db.Query(types), " "), want)
	Equal(t, db.Query(keys), []string{"6"})
}

func TestTablesThatExistAreReplacedOnlyIfAsked(t *testing.T) {
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		job := between(inMemory, db.URL)
		refused := func(opts pipeline.Options, phrases ...string) {
			t.Helper()
			before := tablesOf(db)
			for _, opts.DryRun = range []bool{true, false} {
				_, err := pipeline.Copy(t.Context(), job, opts)
				Fails(t, err, phrases...)
				Equal(t, errors.Is(err, pipeline.ErrRefused), true)
			}
			Equal(t, tablesOf(db), before)
		}
		db.Run(`CREATE TABLE "Port" (id bigint PRIMARY KEY); INSERT INTO "Port" VALUES (9);
			CREATE TABLE mine (id int PRIMARY KEY); INSERT INTO mine VALUES (5)`)
		first := ports(int64(1))
		first.labels["Ship"] = map[string][]any{"n": {true}}
		refused(first.options(t, false), `add Options.Overwrite, which drops "Port"`)
		Equal(t, db.Query(`SELECT id FROM "Port"`), []string{"9"})
		Must(pipeline.Copy(t.Context(), job, first.options(t, true)))
		verified(t, job, first.options(t, false))

		// The user's table is no part of the comparison, but a copy of the database has it.
		layout := Must(open(t, db, sqldb.Options{}).Describe(t.Context(), graph.Selection{}))
		Equal(t, lists.SortedKeys(layout.Tables), []string{"Port", "Ship", "mine"})
	})
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		job := between(inMemory, db.URL)
		first, second := ports(int64(1)), ports(int64(2))
		first.labels["Ship"] = map[string][]any{"n": {true}}
		Must(pipeline.Copy(t.Context(), job, first.options(t, false)))
		_, err := pipeline.Copy(t.Context(), job, second.options(t, false))
		Fails(t, err, `which drops "Port", "Ship"`)

		db.Run(`CREATE TABLE visit (port bigint, FOREIGN KEY (port) REFERENCES "Port" (id))`)
		_, err = pipeline.Copy(t.Context(), job, second.options(t, true))
		Fails(t, err, `"Port", which cannot be replaced because "visit" depends on it`)
		db.Run(`DROP TABLE visit`)

		report := Must(pipeline.Copy(t.Context(), job, second.options(t, true)))
		Says(t, report.Warnings, `no successor: "Ship"`)
		Equal(t, tablesOf(db), []string{"Port", "_cypherframe"})
		verified(t, job, second.options(t, false))
	})
}

func TestAFailureLeavesTheOldTables(t *testing.T) {
	Long(t)
	many := ports(column.Values(func(i int) any { return int64(i) }, 30_000)...)
	many.labels["Early"] = map[string][]any{"n": {true}}
	eachPath(t, func(t *testing.T, db *testsql.DB) {
		job := between(inMemory, db.URL)
		Must(pipeline.Copy(t.Context(), job, ports(int64(-1)).options(t, false)))
		ctx, cancel := context.WithCancel(t.Context())
		opts := many.options(t, true)
		opts.Progress = func(p graph.Progress) {
			if p.Step == "writing tables" && p.Done > 15_000 {
				cancel()
			}
		}
		_, err := pipeline.Copy(ctx, job, opts)
		Equal(t, errors.Is(err, context.Canceled), true)
		Equal(t, tablesOf(db), []string{"Port", "_cypherframe"})
		verified(t, job, ports(int64(-1)).options(t, false))

		// To resume is no leave to replace them.
		opts = many.options(t, false)
		opts.Resume = true
		_, err = pipeline.Copy(t.Context(), job, opts)
		Fails(t, err, "nothing is replaced unasked")
		opts = many.options(t, true)
		opts.Resume = true
		Must(pipeline.Copy(t.Context(), job, opts))
		verified(t, job, opts)
	})
}

func TestARunThatAnotherHasReplacedPublishesNothing(t *testing.T) {
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		job := between(inMemory, db.URL)
		later := ports(int64(2)).options(t, false)
		later.Restart = true
		earlier := ports(int64(1)).options(t, true)
		earlier.Progress = func(p graph.Progress) {
			if p.Step == "making rows" {
				Must(pipeline.Copy(t.Context(), job, later))
			}
		}
		_, err := pipeline.Copy(t.Context(), job, earlier)
		Equal(t, errors.Is(err, graph.ErrTakenOver), true)
		Equal(t, db.Query(`SELECT id FROM "Port"`), []string{"2"})
	})
}

func TestTooManyPropertiesAreRefused(t *testing.T) {
	m := ports(int64(1))
	for i := range 2000 {
		m.labels["Port"][fmt.Sprint("p", i)] = []any{true}
	}
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		_, err := pipeline.Copy(t.Context(), between(inMemory, db.URL), m.options(t, false))
		Fails(t, err, `label "Port" needs 2,001 columns`, "Selection.ExcludeProperties")
		Equal(t, len(tablesOf(db)), 0)
	})
}

func TestADryRunMakesNoFile(t *testing.T) {
	db := testsql.New(t, testsql.SQLite)
	opts := ports(int64(1)).options(t, false)
	opts.DryRun = true
	Must(pipeline.Copy(t.Context(), between(inMemory, db.URL), opts))
	_, err := os.Stat(db.Name)
	Equal(t, errors.Is(err, os.ErrNotExist), true)
}

func TestAWideAndSparseLabelKeepsEveryColumn(t *testing.T) {
	m := ports(int64(0), int64(1), int64(2), int64(3))
	for i := range 600 {
		cells := make([]any, 4)
		cells[i%4] = fmt.Sprint("text ", i)
		m.labels["Port"][fmt.Sprint("p", i)] = cells
	}
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		Must(pipeline.Copy(t.Context(), between(inMemory, db.URL), m.options(t, false)))
		verified(t, between(inMemory, db.URL), m.options(t, false))
	})
}

func TestAValueBeyondThePacketIsStoredWholeOrNotAtAll(t *testing.T) {
	Long(t)
	db := testsql.New(t, testsql.MariaDB)
	Equal(t, db.Query("SELECT @@local_infile, @@max_allowed_packet >> 20"), []string{"1|16"})
	m := ports(int64(1))
	m.labels["Port"]["map"] = []any{make([]byte, 17<<20)}
	Must(pipeline.Copy(t.Context(), between(inMemory, db.URL), m.options(t, false)))
	Equal(t, db.Query(`SELECT length(map) FROM "Port"`), []string{fmt.Sprint(17 << 20)})

	db = testsql.New(t, testsql.MySQL)
	m.labels["Port"]["map"] = []any{strings.Repeat("x", 65<<20)}
	_, err := pipeline.Copy(t.Context(), between(inMemory, db.URL), m.options(t, false))
	Fails(t, err, `write table "Port"`, "max_allowed_packet")
	Equal(t, tablesOf(db), []string{"_cypherframe"})
}

func TestATypeThatJoinsManyLabels(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	script := "CREATE (hub:Hub)"
	for i := range 70 {
		script += fmt.Sprintf(", (hub)-[:HAS]->(:Kind%d {n: %[1]d})", i)
	}
	g.Raw(t, script)
	db := testsql.New(t, testsql.MySQL)
	opts := options(t, sqldb.Options{})
	Says(t, Must(pipeline.Copy(t.Context(), between(g.URL, db.URL), opts)).Warnings, "the first 56 of the 71")
	verified(t, between(g.URL, db.URL), opts)
}

func TestLabelsAndTypesFromColumns(t *testing.T) {
	folder := t.TempDir()
	OK(t, os.WriteFile(folder+"/n.csv", []byte("id,kind\n1,Port\n2,Ship\n3,Port\n"), 0o644))
	OK(t, os.WriteFile(folder+"/r.csv", []byte("a,b,kind\n2,1,CALLS\n2,3,CALLS\n1,3,NEAR\n"), 0o644))
	db := testsql.New(t, testsql.SQLite)
	p := Must(pipeline.Parse(folder+"/job.yaml", []byte(`{version: 1, to: "${TO}",
		tables: {n: {file: n.csv}, r: {file: r.csv}}, nodes: [{table: n, label_column: kind, ref: id, mode: create,
		properties: {n: id}}], relationships: [{table: r, type_column: kind, source: {ref: a}, target: {ref: b},
		mode: create}]}`), func(string) (string, bool) { return db.URL, true }))
	Must(p.Run(t.Context(), options(t, sqldb.Options{})))
	Equal(t, db.Query(`SELECT s.n, p.n FROM "CALLS" JOIN "Ship" s ON s._id = source_id
		JOIN "Port" p ON p._id = target_id ORDER BY 2`), []string{"2|1", "2|3"})
	Equal(t, Must(p.Verify(t.Context(), graph.Selection{}, options(t, sqldb.Options{}))).Same(), true)
}
