package sqldb_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

func TestPiecesHoldEachRowOnce(t *testing.T) {
	t.Parallel()
	const n = 60
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		binary, bytes := "VARBINARY(4)", "x'%02xff'"
		if db.Kind == testsql.Postgres {
			binary, bytes = "BYTEA", `'\x%02xff'`
		}
		keys := []struct {
			declared, key string
			values        func(i int) string
		}{
			{"a BIGINT", "a", func(i int) string { return fmt.Sprint(i - 20) }},
			{"a BIGINT", "a", func(i int) string { return fmt.Sprint((i - n/2) * 307445734561825860) }},
			{"a VARCHAR(9)", "a", func(i int) string {
				return fmt.Sprintf("'%s%d'", []string{"a", "B", "é", "''", " "}[i%5], i)
			}},
			{"a " + binary, "a", func(i int) string { return fmt.Sprintf(bytes, 4*i) }},
			{"a TIMESTAMP(3)", "a", func(i int) string { return fmt.Sprintf("'2024-01-01 00:00:%02d.5'", i) }},
			{"a INTEGER, b VARCHAR(9), c INTEGER", "a, b, c", func(i int) string {
				return fmt.Sprintf("%d, 'x%d', %d", i%2, i%3, i)
			}},
			{"a INTEGER, b INTEGER", "a, b", func(i int) string { return fmt.Sprintf("%d, %d", i/2*5, i) }},
		}
		script, want := "", row{}
		for i := range n {
			want = append(want, i)
		}
		for at, k := range keys {
			script += fmt.Sprintf("CREATE TABLE t%d (n INTEGER, %s, PRIMARY KEY (%s))", at, k.declared, k.key)
			if db.Kind == testsql.SQLite && at > 0 {
				script += " WITHOUT ROWID"
			}
			script += "; BEGIN"
			for i := range n {
				script += fmt.Sprintf(";\nINSERT INTO t%d VALUES (%d, %s)", at, i, k.values(i))
			}
			script += fmt.Sprintf("; COMMIT; ANALYZE %s t%d;", map[string]string{testsql.MySQL: "TABLE"}[db.Kind], at)
		}
		db.Run(script)
		source := open(t, db, sqldb.Options{PieceRows: 7})
		for at, k := range keys {
			t.Run(k.declared, func(t *testing.T) {
				got := read(t, source, graph.Table{Relation: fmt.Sprint("t", at)})
				slices.SortFunc(got.columns["n"], func(a, b any) int { return int(a.(int64) - b.(int64)) })
				Same(t, got.columns["n"], want)
				Equal(t, got.pieces >= n/7 && got.pieces <= n/3, true)
			})
		}
	})
}

func TestEveryPieceIsOfOneMoment(t *testing.T) {
	t.Parallel()
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		if db.Kind == testsql.SQLite {
			db.Run("PRAGMA journal_mode = WAL")
		}
		db.Run("CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER); INSERT INTO t VALUES (1, 0), (2, 0), (3, 0), " +
			"(4, 0), (5, 0), (6, 0)")
		source := open(t, db, sqldb.Options{PieceRows: 1})
		// A fault must not cost a connection its snapshot.
		for range 4 {
			_, err := source.Pieces(t.Context(), graph.Table{Relation: "t", Where: "nope = 1"})
			Fails(t, err, "nope")
		}
		db.Run("UPDATE t SET v = 1; DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (7, 1)")
		Same(t, read(t, source, graph.Table{Relation: "t"}).columns["v"], row{0, 0, 0, 0, 0, 0})
	})
}

func TestABusyDatabaseIsReadAtOneMoment(t *testing.T) {
	t.Parallel()
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		updates := strings.Repeat("UPDATE t SET v = v + 1;\n", 500)
		if db.Kind == testsql.SQLite {
			db.Run("PRAGMA journal_mode = WAL")
			updates = "PRAGMA busy_timeout = 10000; PRAGMA synchronous = OFF;" + updates
		}
		db.Run("CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER); INSERT INTO t VALUES (1, 0), (2, 0), (3, 0), " +
			"(4, 0), (5, 0), (6, 0), (7, 0), (8, 0)")
		writing, stop := context.WithCancel(t.Context())
		var writer sync.WaitGroup
		defer writer.Wait()
		defer stop()
		writer.Go(func() {
			for writing.Err() == nil {
				db.Run(updates)
			}
		})
		// Each update changes every row, so two values are two moments.
		for moments := map[any]bool{}; len(moments) < 5 && !t.Failed(); {
			source := open(t, db, sqldb.Options{PieceRows: 1})
			Equal(t, Must(source.Describe(t.Context(), graph.Selection{})).Warnings, nil)
			values := read(t, source, graph.Table{Relation: "t"}).columns["v"]
			Equal(t, values, slices.Repeat(values[:1], 8))
			moments[values[0]] = true
			OK(t, source.Close())
		}
	})
}

func TestQueriesAndConditions(t *testing.T) {
	t.Parallel()
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		db.Run("CREATE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR(20), day DATE);" +
			"INSERT INTO t VALUES (1, '@name', '2024-01-01'), (2, 'x'' OR 1 = 1', '2024-01-02'), (3, 'c', NULL), " +
			"(4, 'd', '2024-01-04'), (5, 'e', '2024-01-05')")
		source := open(t, db, sqldb.Options{PieceRows: 1})
		params := map[string]any{"name": "x' OR 1 = 1", "ids": []int{3, 9}, "day": date("2024-01-05")}
		const where = "t.name = @name OR name = '@name' OR id IN (@ids) OR day = @day -- @name"
		for _, spec := range []graph.Table{
			{Relation: "T", Where: where, Params: params},
			{Query: "SELECT id FROM t WHERE " + where + "\nORDER BY id", Params: params},
		} {
			Same(t, read(t, source, spec).columns["id"], row{1, 2, 3, 5})
		}
		Same(t, read(t, source, graph.Table{Relation: "t", Since: &graph.Since{Column: "id", Value: int64(4)}}).
			columns["id"], row{4, 5})
		if db.Kind != testsql.SQLite { // whose dates are text in any style
			Same(t,
				read(t, source, graph.Table{
					Relation: "t", Since: &graph.Since{Column: "day", Value: date("2024-01-04")},
				}).columns["id"], row{3, 4, 5})
		}
		Equal(t,
			len(read(t, source, graph.Table{Relation: "t", Columns: []string{"id", "name"}, Exclude: []string{"name"}}).
				columns), 1)
		for phrase, spec := range map[string]graph.Table{
			"one SELECT": {Query: "DELETE FROM t"}, "write it as @n": {
				Query: "SELECT 1", Params: map[string]any{"n": 1},
			}, `did you mean "name"`: {Relation: "t", Columns: []string{"Name"}},
			`no table "u"`: {Relation: "u"}, "a relation or a query": {Nodes: []string{}},
		} {
			_, err := source.Pieces(t.Context(), spec)
			Fails(t, err, phrase)
		}
	})
}

func TestEachDatabasesOwnQuotesHideParameters(t *testing.T) {
	t.Parallel()
	for kind, quoted := range map[string]string{
		testsql.Postgres: "/* /* */ it's */ E'i'\n" + `'t\'s @n' || $t$ $$ @n$t$`,
		testsql.MySQL:    `CONCAT('it\'s @n', SUBSTR("\" $$ @n", 1--@n))`,
		testsql.SQLite:   `(SELECT 'it''s @n $$ @n' AS [it's @n])`,
	} {
		spec := graph.Table{Query: "SELECT " + quoted + " AS text, 1 + @n AS n", Params: map[string]any{"n": 1}}
		db := testsql.New(t, kind)
		db.Run("CREATE TABLE t (id int)")
		got := read(t, open(t, db, sqldb.Options{}), spec).columns
		Same(t, append(got["text"], got["n"]...), row{"it's @n $$ @n", 2})
	}
}

func TestNothingIsWritten(t *testing.T) {
	t.Parallel()
	for kind, function := range map[string]string{
		testsql.Postgres: "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING 1'",
		testsql.MySQL:    "\nDELIMITER //\nCREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM t; RETURN 1; END//",
	} {
		db := testsql.New(t, kind)
		db.Run("CREATE TABLE t (id int); INSERT INTO t VALUES (1);" + function)
		_, err := open(t, db, sqldb.Options{}).Read(t.Context(), graph.Table{Query: "SELECT wipe()"}, graph.Piece{})
		Fails(t, err)
		Says(t, []string{strings.ReplaceAll(strings.ToLower(err.Error()), "-", " ")}, "read only")
	}
}

func TestFaultyLocations(t *testing.T) {
	t.Parallel()
	postgres := testsql.New(t, testsql.Postgres)
	mysql := testsql.New(t, testsql.MySQL)
	text := t.TempDir() + "/text"
	OK(t, os.WriteFile(text, []byte(strings.Repeat("text", 100)), 0o644))
	wrong := func(db *testsql.DB, password string) string {
		return strings.Replace(db.URL, "test-password", password, 1)
	}
	for address, phrase := range map[string]string{
		wrong(postgres, "secret"): "password authentication failed", wrong(mysql, "secret"): "Access denied",
		wrong(postgres, "secret/x"): "%2F", wrong(mysql, "secret%"): "%2F",
		wrong(postgres, "secret") + "?sslmode=odd": "sslmode",
		postgres.URL + "x":                         "does not exist", mysql.URL + "x": "Unknown database",
		mysql.URL + "?charset=latin1": "takes only", mysql.URL + "?tls=true": "certificate",
		"sqlite:" + text + "x": "no such file", "sqlite:" + text: "not a database", "sqlite:" + t.TempDir(): "a folder",
	} {
		_, err := sqldb.Connector(sqldb.Options{ConnectTimeout: time.Minute}).Source(t.Context(),
			graph.Location{URL: address})
		Fails(t, err, phrase)
		Equal(t, strings.Contains(err.Error(), "secret"), false)
	}
	for _, db := range []*testsql.DB{postgres, mysql} {
		source, err := sqldb.Connector(sqldb.Options{}).Source(t.Context(), graph.Location{
			URL:      strings.TrimSuffix(strings.Replace(db.URL, ":test-password", "", 1), db.Name),
			Password: "test-password",
			Database: db.Name,
		})
		OK(t, err)
		_, err = source.Describe(t.Context(), graph.Selection{})
		Fails(t, err, "no table")
		OK(t, source.Close())
	}
	postgres.Run("CREATE TABLE t (id int)")
	postgres.URL = strings.Replace(postgres.URL, ":test-password", "", 1) + "?password=test-password"
	plan := Must(pipeline.Plan(t.Context(), transfer(postgres, ""), options(t, sqldb.Options{})))
	Equal(t, strings.Contains(string(Must(plan.YAML())), "test-password"), false)
}

func TestAReadResumes(t *testing.T) {
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		g := testgraph.Whole(t, testgraph.Neo4j5)
		opts := options(t, sqldb.Options{})
		db.Run("CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER); INSERT INTO t VALUES (1, 0), (2, 0), (3, 0), " +
			"(4, 0), (5, 0), (6, 0)")
		ctx, stop := context.WithCancel(t.Context())
		opts.ReadWorkers = 1
		opts.Progress = func(p graph.Progress) {
			if p.Step == "reading" && p.Done > 3 {
				stop()
			}
		}
		_, err := pipeline.Copy(ctx, transfer(db, g.URL), opts)
		Fails(t, err, "canceled")
		db.Run("UPDATE t SET v = 1; INSERT INTO t VALUES (7, 1)")
		opts.Resume, opts.Progress = true, nil
		Says(t, Must(pipeline.Copy(t.Context(), transfer(db, g.URL), opts)).Warnings, "two moments")
		g.Has(t, "MATCH (n:T) WITH n ORDER BY n.id WITH collect(n.v) AS v RETURN v[..2], v[3..]",
			row{row{0, 0}, row{1, 1, 1, 1}})
	})
}

func TestAnotherSchemaIsAnotherSource(t *testing.T) {
	db := testsql.New(t, testsql.Postgres)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	opts := options(t, sqldb.Options{})
	db.Run(`CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (7), (8), (9);
		CREATE SCHEMA other; CREATE TABLE other.t (id INTEGER PRIMARY KEY); INSERT INTO other.t VALUES (1), (2)`)
	const text = `version: 1
name: schemas
from: %s
to: %s
tables: {t: {relation: t, incremental: id}}
nodes: [{table: t, labels: T, key: id}]`
	run := func(ctx context.Context, settings string) (*pipeline.Report, error) {
		file := fmt.Appendf(nil, text, db.URL+settings, g.URL)
		return Must(pipeline.Parse("job.yaml", file, nil)).Run(ctx, opts)
	}
	ctx, stop := context.WithCancel(t.Context())
	opts.ReadWorkers = 1
	opts.Progress = func(p graph.Progress) {
		if p.Step == "reading" && p.Done > 2 {
			stop()
		}
	}
	_, err := run(ctx, "")
	Fails(t, err, "canceled")
	opts.Resume, opts.Progress = true, nil
	_, err = run(t.Context(), "?search_path=other")
	Fails(t, err, "has changed")

	Must(run(t.Context(), "?connect_timeout=9"))
	opts.Resume = false
	Says(t, Must(run(t.Context(), "?options=-csearch_path%3Dother")).Warnings, "is loaded whole")
	g.Has(t, "MATCH (n:T) WITH n ORDER BY n.id RETURN collect(n.id)", row{row{1, 2, 7, 8, 9}})
}

func TestACatchUpLoadErasesAndMoves(t *testing.T) {
	Long(t)
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		g := testgraph.Whole(t, testgraph.Neo4j5)
		opts := options(t, sqldb.Options{})
		db.Run(`CREATE TABLE teams (id INTEGER PRIMARY KEY); INSERT INTO teams VALUES (1), (2);
			CREATE TABLE players (id INTEGER PRIMARY KEY, nick VARCHAR(9), team_id INTEGER, at TIMESTAMP NULL,
				FOREIGN KEY (team_id) REFERENCES teams (id));
			INSERT INTO players VALUES (1, 'a', 1, '2024-01-01 00:00:00'), (2, 'b', 1, '2024-01-01 00:00:00'),
				(3, 'c', 1, '2024-01-01 00:00:00'), (4, 'd', 1, '2024-01-02 00:00:00')`)
		text := strings.Replace(string(Must(Must(pipeline.Plan(t.Context(), transfer(db, g.URL), opts)).YAML())),
			"relation: players", "relation: players, incremental: at", 1)
		job := parse(t, strings.Replace(text, "exclude: [team_id]", "exclude: [team_id, at]", 1), db, g)
		Must(job.Run(t.Context(), opts))
		db.Run("UPDATE players SET nick = NULL, team_id = 2, at = '2024-01-03 00:00:00' WHERE id = 1; UPDATE players " +
			"SET team_id = NULL, at = '2024-01-03 00:00:00' WHERE id = 2")
		Equal(t, Must(job.Run(t.Context(), opts)).Steps[0].Read, 3)
		nodes, relationships := spelled(t, g)
		Equal(t, nodes[:2], []string{"Player{id=1}", "Player{id=2 nick=b}"})
		Equal(t, relationships, []string{
			"Player{id=1} HAS_TEAM{} Team{id=2}", "Player{id=3} HAS_TEAM{} Team{id=1}",
			"Player{id=4} HAS_TEAM{} Team{id=1}",
		})
		Equal(t, Must(job.Verify(t.Context(), graph.Selection{}, opts)).Same(), true)

		db.Run("UPDATE players SET nick = NULL, team_id = 2, at = '2024-01-04 00:00:00' WHERE id = 3")
		job.Nodes[0].Nulls, job.Relationships[0].Replace = "keep", "none"
		Must(job.Run(t.Context(), opts))
		g.Has(t, "MATCH (p:Player {id: 3})-->(t) RETURN p.nick, count(t)", row{"c", 2})
	})
}

func TestTheSpringExample(t *testing.T) {
	Long(t)
	db := testsql.New(t, testsql.MySQL)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	opts := options(t, sqldb.Options{PieceRows: 200})
	db.Run("SET @rows = 1000;" + example("spring/jobs.sql"))
	job := parse(t, example("spring/jobs.yaml"), db, g)
	Equal(t, Must(job.Run(t.Context(), opts)).Warnings, nil)
	g.Has(t,
		"MATCH (n) WHERE n.__type__ IS NOT NULL RETURN n.__type__, n:Party, n.version, count(*) ORDER BY n.__type__",
		row{"city", false, nil, 20}, row{"company", true, 0, 20}, row{"job", false, 0, 260},
		row{"person", true, 0, 120})
	g.Has(t, "MATCH ()-[r:APPLIED_TO]->() RETURN r.__type__, count(*)", row{"application", 600})
	g.Has(t, "CALL db.index.fulltext.queryNodes('names', 'person') YIELD node RETURN count(*)", row{120})
	g.Has(t, "CALL db.index.fulltext.queryRelationships('statuses', 'hired') YIELD relationship RETURN count(*)",
		row{200})
	Equal(t, Must(job.Verify(t.Context(), graph.Selection{}, opts)).Same(), true)

	// The application has saved a person since.
	g.Raw(t, "MATCH (p:Person {id: 1}) SET p.version = 7")
	db.Run("UPDATE person SET full_name = 'New', updated_at = '2025-01-01' WHERE id = 1")
	Must(job.Run(t.Context(), opts))
	g.Has(t, "MATCH (p:Person {id: 1}) RETURN p.fullName, p.version", row{"New", 7})
}
