package sqldb_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

func TestChinook(t *testing.T) {
	Long(t)
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		g := testgraph.Whole(t, testgraph.Neo4j5)
		opts := options(t, sqldb.Options{PieceRows: 1000})
		copied := transfer(db.Chinook(), g.URL)
		report, err := pipeline.Copy(t.Context(), copied, opts)
		OK(t, err)
		Equal(t, len(report.Warnings), 1)
		Says(t, report.Warnings, "Options.FloatDecimals")
		g.Has(t, "MATCH (n) WITH count(n) AS nodes MATCH ()-[r]->() RETURN nodes, count(r)", row{6892, 24529})
		g.Has(t, "MATCH (a:Artist)<-[:HAS_ARTIST]-(:Album)<-[:HAS_ALBUM]-(t:Track)<-[:PLAYLIST_TRACK]-(:Playlist) "+
			"WHERE coalesce(a.name, a.Name) = 'AC/DC' "+
			"RETURN count(*), collect(DISTINCT coalesce(t.unit_price, t.UnitPrice))", row{37, row{"0.99"}})
		g.Has(t, "MATCH (:Employee)-[:REPORTS_TO]->(e) RETURN count(*), count(DISTINCT e)", row{7, 3})
		Says(t, []string{Must(pipeline.Verify(t.Context(), copied, opts)).String()},
			"no difference in 6,892 nodes and 24,529 relationships")
	})
}

// library has a table for each rule.
const library = `
CREATE TABLE people (id INTEGER PRIMARY KEY, email VARCHAR(20) UNIQUE, reports_to INTEGER,
	FOREIGN KEY (reports_to) REFERENCES people (id));
INSERT INTO people VALUES (1, 'a', NULL), (2, 'b', 1), (3, NULL, 3);
CREATE TABLE "BookShelves" (room INTEGER, id INTEGER, PRIMARY KEY (room, id));
INSERT INTO "BookShelves" VALUES (1, 23), (12, 3);
CREATE TABLE books (id INTEGER PRIMARY KEY, title VARCHAR(20), author_email VARCHAR(20), shelf_id INTEGER, room INTEGER,
	FOREIGN KEY (author_email) REFERENCES people (email),
		FOREIGN KEY (room, shelf_id) REFERENCES "BookShelves" (room, id));
CREATE INDEX by_title ON books (title);
INSERT INTO books VALUES (1, 'A', 'b', 3, 12), (2, 'B', NULL, NULL, 1);
CREATE TABLE has_read (person_id INTEGER, book_id INTEGER, stars INTEGER, "rel.x" INTEGER,
	PRIMARY KEY (book_id, person_id),
	FOREIGN KEY (person_id) REFERENCES people (id), FOREIGN KEY (book_id) REFERENCES books (id));
INSERT INTO has_read VALUES (1, 1, 5, 6), (1, 2, NULL, NULL), (2, 1, 3, NULL);
CREATE TABLE met (a INTEGER, b INTEGER, FOREIGN KEY (a) REFERENCES people (id), FOREIGN KEY (b) REFERENCES people (id));
INSERT INTO met VALUES (1, 2), (1, 2);
CREATE TABLE wishes (person_id INTEGER, book_id INTEGER, text VARCHAR(9),
	FOREIGN KEY (person_id) REFERENCES people (id), FOREIGN KEY (book_id) REFERENCES books (id));
INSERT INTO wishes VALUES (1, NULL, 'any'), (1, NULL, 'any'), (2, 2, 'B');
CREATE TABLE loans (id INTEGER PRIMARY KEY, lender_id INTEGER NOT NULL, borrower_id INTEGER NOT NULL,
	FOREIGN KEY (lender_id) REFERENCES people (id), FOREIGN KEY (borrower_id) REFERENCES people (id));
INSERT INTO loans VALUES (1, 1, 2);
CREATE TABLE "order ""x""; ` + "`" +
	`" ("<id>" INTEGER PRIMARY KEY, "select" INTEGER, "source.id" INTEGER,
	FOREIGN KEY ("source.id") REFERENCES loans (id));
INSERT INTO "order ""x""; ` + "`" + `" VALUES (1, 2, 1);
CREATE TABLE unused (id INTEGER PRIMARY KEY, person_id INTEGER, FOREIGN KEY (person_id) REFERENCES people (id));
CREATE VIEW titles AS SELECT title FROM books;
`

func TestTheRulesOfTheMapping(t *testing.T) {
	Long(t)
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		g := testgraph.Whole(t, testgraph.Neo4j5)
		opts := options(t, sqldb.Options{})
		db.Run(library)
		// What plan prints must do what copy does.
		plan := Must(pipeline.Plan(t.Context(), transfer(db, g.URL), opts))
		Must(parse(t, string(Must(plan.YAML())), db, g).Run(t.Context(), opts))
		nodes, relationships := spelled(t, g)
		Equal(t, nodes, []string{
			"BookShelf{id=23 room=1}", "BookShelf{id=3 room=12}", "Book{id=1 room=12 shelf_id=3 title=A}",
			"Book{id=2 room=1 title=B}", "Loan{id=1}", "OrderX{<id>=1 select=2}",
			"Person{email=a id=1}", "Person{email=b id=2}", "Person{id=3}", "Wish{text=B}", "Wish{text=any}",
			"Wish{text=any}",
		})
		Equal(t, relationships, []string{
			"Book{id=1} HAS_AUTHOR_EMAIL{} Person{id=2}", "Book{id=1} HAS_SHELF{} BookShelf{id=3}",
			"Loan{id=1} HAS_BORROWER{} Person{id=2}", "Loan{id=1} HAS_LENDER{} Person{id=1}",
			"OrderX{} HAS_SOURCE{} Loan{id=1}",
			"Person{id=1} HAS_READ{rel.x=6 stars=5} Book{id=1}", "Person{id=1} HAS_READ{} Book{id=2}",
			"Person{id=1} MET{} Person{id=2}", "Person{id=1} MET{} Person{id=2}",
			"Person{id=2} HAS_READ{stars=3} Book{id=1}", "Person{id=2} REPORTS_TO{} Person{id=1}",
			"Person{id=3} REPORTS_TO{} Person{id=3}",
			"Wish{text=B} HAS_BOOK{} Book{id=2}", "Wish{text=B} HAS_PERSON{} Person{id=2}",
			"Wish{text=any} HAS_PERSON{} Person{id=1}", "Wish{text=any} HAS_PERSON{} Person{id=1}",
		})
		Equal(t, fmt.Sprint(plan.Constraints, plan.Indexes),
			"[unique constraint on Person(email)] [range index on Book(title)]")
		Equal(t, len(plan.Warnings), 3)
		Says(t, plan.Warnings, "table met has no key")
		Says(t, plan.Warnings, `Selection.Tables = "*,titles"`)
		Says(t, plan.Warnings, "table wishes has no key")
		Equal(t, Must(pipeline.Verify(t.Context(), transfer(db, g.URL), opts)).Same(), true)
	})
}

func TestASelection(t *testing.T) {
	db := testsql.New(t, testsql.SQLite)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	opts := options(t, sqldb.Options{})
	db.Run(library)
	part := transfer(db, g.URL, "BOOKS", "has_*")
	part.ExcludeProperties = []string{"title", "rel.x", "author_email"}
	report := Must(pipeline.Copy(t.Context(), part, opts))
	nodes, relationships := spelled(t, g)
	Equal(t, nodes, []string{
		"Book{id=1 room=12 shelf_id=3}", "Book{id=2 room=1}", "HasRead{book_id=1 person_id=1 stars=5}",
		"HasRead{book_id=1 person_id=2 stars=3}", "HasRead{book_id=2 person_id=1}",
	})
	Equal(t, len(relationships), 3)
	Says(t, report.Warnings, "has_read(person_id) stays a property, because table people is not copied")
	g.Raw(t, "CREATE (:Other)")
	Equal(t, Must(pipeline.Verify(t.Context(), part, opts)).Same(), true)

	plan := func(part graph.Selection) (string, error) {
		p, err := pipeline.Plan(t.Context(), pipeline.Transfer{From: graph.Location{URL: db.URL}, Selection: part},
			opts)
		if err != nil {
			return "", err
		}
		return fmt.Sprint(p.Steps(), p.Warnings), nil
	}
	Says(t, []string{Must(plan(graph.Selection{Tables: []string{"titles", "loans"}}))}, "[(:Loan) (:Title)]")
	Says(t, []string{Must(plan(graph.Selection{Labels: []string{"Person"}}))}, "[(:Person) [:REPORTS_TO] [:MET]]")
	_, err := plan(graph.Selection{Tables: []string{"boks"}})
	Fails(t, err, `no table "boks"`, `"books"`)
	_, err = plan(graph.Selection{ExcludeProperties: []string{"id"}})
	Fails(t, err, `"id" identifies the rows`)

	plain := testsql.New(t, testsql.SQLite)
	plain.Run("CREATE TABLE users (id INTEGER PRIMARY KEY); CREATE TABLE user (id INTEGER PRIMARY KEY, user_id)")
	db = plain
	Says(t, []string{Must(plan(graph.Selection{}))}, "[(:User) (:Users)]", "no foreign key was found")
}

func TestKeysThatTheDatabaseTakesForEqualLink(t *testing.T) {
	Long(t)
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		g := testgraph.Whole(t, testgraph.Neo4j5)
		opts := options(t, sqldb.Options{})
		setup := ""
		code := "VARCHAR(9)"
		unchecked := ""
		switch db.Kind {
		case testsql.Postgres:
			setup = "CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"
			code = "TEXT COLLATE ci"
			unchecked = "SET session_replication_role = replica;"
		case testsql.MySQL:
			unchecked = "SET foreign_key_checks = 0;"
		case testsql.SQLite:
			code = "TEXT COLLATE NOCASE"
		}
		db.Run(setup + "CREATE TABLE countries (code " + code +
			" PRIMARY KEY); INSERT INTO countries VALUES ('DK'), ('se'), ('No');" +
			"CREATE TABLE cities (id INTEGER PRIMARY KEY, country " + code +
			", FOREIGN KEY (country) REFERENCES countries (code));" + unchecked +
			"INSERT INTO cities VALUES (1, 'dk'), (2, 'SE'), (3, NULL), (4, 'xx');")
		_, err := pipeline.Copy(t.Context(), transfer(db, g.URL), opts)
		Fails(t, err, "row 4", `no Country node has code = "xx"`)
		opts.Resume = true
		opts.Rejects = t.TempDir()
		step := Must(pipeline.Copy(t.Context(), transfer(db, g.URL), opts)).Steps[2]
		Equal(t, [...]int64{step.Read, step.Written, step.Filtered, step.Rejected}, [...]int64{4, 2, 1, 1})
		_, relationships := spelled(t, g)
		Equal(t, relationships, []string{
			"City{id=1} HAS_COUNTRY{} Country{code=DK}", "City{id=2} HAS_COUNTRY{} Country{code=se}",
		})
	})
}

func TestKeysOfTwoTypesLink(t *testing.T) {
	t.Parallel()
	for types, kind := range map[[2]string]string{
		{"NUMERIC(30, 2)", "NUMERIC(30, 0)"}: testsql.Postgres,
		{"CHAR(4)", "TEXT"}:                  testsql.Postgres,
		{"INTEGER", "TEXT"}:                  testsql.SQLite,
	} {
		db := testsql.New(t, kind)
		db.Run(fmt.Sprintf("CREATE TABLE a (id %s PRIMARY KEY); CREATE TABLE b (id INTEGER PRIMARY KEY, "+
			"a %s REFERENCES a); INSERT INTO a VALUES (1); INSERT INTO b VALUES (1, 1)", types[0], types[1]))
		source := open(t, db, sqldb.Options{})
		layout := Must(source.Describe(t.Context(), graph.Selection{}))
		Same(t, read(t, source, layout.Tables["b"]).columns[layout.Relationships[0].Target.Key[0].Column],
			read(t, source, layout.Tables["a"]).columns["id"])
	}
}

func TestSchemasPartitionsAndIndexesOfPostgres(t *testing.T) {
	t.Parallel()
	db := testsql.New(t, testsql.Postgres)
	db.Run(`CREATE SCHEMA sales; CREATE SCHEMA "a.b";
		CREATE TABLE users (id int PRIMARY KEY, name text, tags text[], gone bool); INSERT INTO users VALUES (1);
		CREATE UNIQUE INDEX living ON users (name) WHERE NOT gone; CREATE INDEX lowered ON users (lower(name));
		CREATE INDEX tagged ON users USING gin (tags);
		CREATE TABLE admins () INHERITS (users); INSERT INTO admins VALUES (2);
		CREATE TABLE sales.users (id int PRIMARY KEY, user_id int REFERENCES public.users) PARTITION BY RANGE (id);
		CREATE TABLE sales.low PARTITION OF sales.users FOR VALUES FROM (0) TO (9);
		CREATE TABLE sales.high PARTITION OF sales.users DEFAULT;
		INSERT INTO sales.users VALUES (1, 1), (10, 1);
		CREATE TABLE "a.b".orders (id int PRIMARY KEY, placed_by int REFERENCES sales.users); CREATE TABLE hollow ();`)
	db.URL += "?options=-c%20work_mem%3D8MB"
	source := open(t, db, sqldb.Options{PieceRows: 1})
	layout := Must(source.Describe(t.Context(), graph.Selection{}))
	Equal(t, fmt.Sprint(layout.Steps(), layout.Constraints, layout.Indexes),
		"[(:Order) (:Admin) (:User) (:SalesUser) [:PLACED_BY] [:HAS_USER]] [] [range index on User(name)]")
	for _, phrase := range []string{
		"living of table users is unique only among some rows", "lowered of table users is not carried over",
		"nothing like gin", "hollow has no columns",
	} {
		Says(t, layout.Warnings, phrase)
	}
	for name, ids := range map[string]row{"users": {1}, "admins": {2}, "sales.users": {1, 10}, "a.b.orders": nil} {
		Same(t, append(row{}, read(t, source, layout.Tables[name]).columns["id"]...), append(row{}, ids...))
	}
	Equal(t, fmt.Sprint(Must(source.Describe(t.Context(), graph.Selection{Tables: []string{"sales.*"}})).Steps()),
		"[(:SalesUser)]")
}

func TestOtherDatabasesAndIndexesOfMySQL(t *testing.T) {
	t.Parallel()
	other := testsql.New(t, testsql.MySQL)
	db := testsql.New(t, testsql.MySQL)
	other.Run("CREATE TABLE owners (id int PRIMARY KEY); INSERT INTO owners VALUES (1)")
	db.Run("CREATE TABLE posts (id int PRIMARY KEY, body text, owner_id int, FULLTEXT words (body), INDEX " +
		"start (body(9)), UNIQUE once (body(99)), FOREIGN KEY (owner_id) REFERENCES " + other.Name + ".owners (id));" +
		"CREATE TABLE logs (id int PRIMARY KEY) ENGINE = MyISAM")
	source := open(t, db, sqldb.Options{})
	layout := Must(source.Describe(t.Context(), graph.Selection{}))
	Equal(t, fmt.Sprint(layout.Steps(), layout.Indexes, layout.Indexes[1].Name),
		"[(:Log) (:Post)] [range index on Post(owner_id) fulltext index on Post(body)]posts_words")
	Says(t, layout.Warnings, "start of table posts is not carried over")
	Says(t, layout.Warnings, "once of table posts is not carried over")
	Says(t, read(t, source, layout.Tables["logs"]).warnings, "MyISAM")

	layout = Must(source.Describe(t.Context(), graph.Selection{Tables: []string{"posts", other.Name + ".*"}}))
	Equal(t, slices.ContainsFunc(layout.Steps(), func(s graph.Step) bool { return s.String() == "[:HAS_OWNER]" }), true)
	Same(t, read(t, source, layout.Tables[other.Name+".owners"]).columns["id"], row{1})

	bare := *db
	bare.URL = strings.TrimSuffix(db.URL, db.Name)
	_, err := open(t, &bare, sqldb.Options{}).Describe(t.Context(), graph.Selection{})
	Fails(t, err, "add a database to the URL")
}

func TestKeysThatOnlySQLiteAllows(t *testing.T) {
	db := testsql.New(t, testsql.SQLite)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	opts := options(t, sqldb.Options{})
	db.Run(
		`CREATE TABLE drives (code TEXT PRIMARY KEY, n INTEGER);
		INSERT INTO drives VALUES ('a', 1), (NULL, 2), (NULL, 3);
		CREATE TABLE caches (id INTEGER PRIMARY KEY, drive TEXT REFERENCES drives); INSERT INTO caches VALUES (1, 'a');
		CREATE TABLE waves (at DATETIME PRIMARY KEY);
		INSERT INTO waves VALUES ('2024-01-01 10:00:00'), ('2024-01-01T10:00:00.0');
		CREATE TABLE campus (at DATETIME PRIMARY KEY);
		INSERT INTO campus VALUES ('2024-01-01 10:00:00.000001'), ('2024-01-01 10:00:00.000002');
		CREATE TABLE sms (a INTEGER NOT NULL REFERENCES caches, b INTEGER NOT NULL REFERENCES caches,
			code TEXT NOT NULL UNIQUE, PRIMARY KEY (a, b));
		INSERT INTO sms VALUES (1, 1, 'x')`)
	report := Must(pipeline.Copy(t.Context(), transfer(db, g.URL), opts))
	Says(t, report.Warnings, "table drives has no key")
	Says(t, report.Warnings, "two keys are spellings of one value")
	g.Has(t, "MATCH (n) RETURN labels(n)[0] AS label, count(*), collect(DISTINCT valueType(n.at))[0] ORDER BY label",
		row{"Cache", 1, "NULL"}, row{"Campus", 2, "LOCAL DATETIME NOT NULL"}, row{"Drive", 3, "NULL"},
		row{"Sms", 1, "NULL"}, row{"Wave", 2, "STRING NOT NULL"})
	g.Has(t, "MATCH (:Cache)-[:HAS_DRIVE]->(d) RETURN d.n", row{1})
}
