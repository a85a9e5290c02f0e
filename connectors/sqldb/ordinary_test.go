package sqldb_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

func TestForeignKeysOnPartitionsLink(t *testing.T) {
	db := testsql.New(t, testsql.Postgres)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	db.Run(`CREATE SCHEMA old; CREATE TABLE users (id int PRIMARY KEY); INSERT INTO users VALUES (1), (2);
		CREATE TABLE shops (id int PRIMARY KEY); INSERT INTO shops VALUES (1);
		CREATE TABLE payments (id int PRIMARY KEY, own_id int REFERENCES users,
			all_id int, most_id int, broken_id int, one_id int, either_id int) PARTITION BY RANGE (id);
		CREATE TABLE old.a (either_id int REFERENCES users, one_id int REFERENCES users, broken_id int REFERENCES users,
			most_id int REFERENCES users, all_id int REFERENCES users, own_id int, id int NOT NULL);
		ALTER TABLE payments ATTACH PARTITION old.a FOR VALUES FROM (1) TO (2);
		CREATE TABLE later PARTITION OF payments (FOREIGN KEY (all_id) REFERENCES users)
			DEFAULT PARTITION BY RANGE (id);
		CREATE TABLE b PARTITION OF later (FOREIGN KEY (most_id) REFERENCES users,
			FOREIGN KEY (broken_id) REFERENCES users,
			FOREIGN KEY (either_id) REFERENCES users) FOR VALUES FROM (2) TO (3);
		CREATE TABLE c PARTITION OF later (FOREIGN KEY (either_id) REFERENCES shops) DEFAULT;
		INSERT INTO payments VALUES (1, 1, 1, 1, 1, 1, 1), (2, NULL, 2, NULL, 1, 1, 1), (3, NULL, 1, 2, 9, 1, 1)`)
	report := Must(pipeline.Copy(t.Context(), transfer(db, g.URL), options(t, sqldb.Options{})))
	_, relationships := spelled(t, g)
	Equal(t, relationships, []string{
		"Payment{id=1} HAS_ALL{} User{id=1}", "Payment{id=1} HAS_MOST{} User{id=1}",
		"Payment{id=1} HAS_OWN{} User{id=1}",
		"Payment{id=2} HAS_ALL{} User{id=2}", "Payment{id=3} HAS_ALL{} User{id=1}",
		"Payment{id=3} HAS_MOST{} User{id=2}",
	})
	g.Has(t, "MATCH (p:Payment {id: 3}) RETURN p.broken_id, p.one_id, p.either_id", row{9, 1, 1})
	Says(t, report.Warnings, "payments(broken_id) stays a property", "lacks a row")
	Says(t, report.Warnings, "payments(one_id) stays a property", "only one partition")
	Says(t, report.Warnings, "payments(either_id) stays a property", "another table")
}

func TestCharLosesItsPadding(t *testing.T) {
	db := testsql.New(t, testsql.Postgres)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	db.Run(`CREATE DOMAIN tag AS char(6);
		CREATE TABLE languages (code char(4) PRIMARY KEY, name char(20), tag tag, tags tag[], kept varchar(9));
		INSERT INTO languages VALUES ('en', ' English', 'a b', '{x,""}', 'k  '), ('da', '', E't\t', '{}', ''),
			('sv', NULL, NULL, NULL, NULL);
		CREATE TABLE films (id int PRIMARY KEY, spoken char(9) REFERENCES languages, written text REFERENCES languages);
		INSERT INTO films VALUES (1, 'en', 'da ')`)
	source := open(t, db, sqldb.Options{PieceRows: 1})
	for _, spec := range []graph.Table{
		{Relation: "languages"}, {Relation: "languages", Cast: map[string]string{"name": "string"}},
		{Query: "SELECT * FROM languages ORDER BY code"},
	} {
		Same(t, read(t, source, spec).columns, map[string]row{
			"code": {"da", "en", "sv"}, "name": {"", " English", nil}, "tag": {"t\t", "a b", nil},
			"tags": {row{}, row{"x", ""}, nil}, "kept": {"", "k  ", nil},
		})
	}
	Must(pipeline.Copy(t.Context(), transfer(db, g.URL), options(t, sqldb.Options{})))
	g.Has(t, "MATCH (:Film)-->(l) RETURN l.code ORDER BY l.code", row{"da"}, row{"en"})
}

func TestATextTooLongForAnIndexIsCopiedWhole(t *testing.T) {
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		g := testgraph.Whole(t, testgraph.Neo4j5)
		long := strings.Repeat("é", 4500)
		script := `CREATE TABLE posts (id INTEGER PRIMARY KEY, body TEXT, once TEXT, a TEXT, b TEXT, title TEXT);
			INSERT INTO posts VALUES (1, '%[1]s', '%[1]s', '%[2]s', '%[2]s', '%[2]s'), (2, NULL, 'x', 'x', NULL, 'x');
			CREATE INDEX by_body ON posts (body); CREATE UNIQUE INDEX by_once ON posts (once);
			CREATE INDEX by_both ON posts (a, b); CREATE INDEX by_title ON posts (title);
			CREATE TABLE pages (url TEXT PRIMARY KEY); INSERT INTO pages VALUES ('%[1]s'), ('x');
			CREATE TABLE visits (id INTEGER PRIMARY KEY, url TEXT REFERENCES pages);
			INSERT INTO visits VALUES (1, '%[1]s');`
		if db.Kind == testsql.MySQL { // which indexes only the start of a text
			script = `SET NAMES utf8mb4; CREATE TABLE pages (url TEXT, PRIMARY KEY (url(9))) CHARSET utf8mb4;
				INSERT INTO pages VALUES ('%[1]s'), ('x');`
		}
		db.Run(fmt.Sprintf(script, long, long[:5000]))
		report, err := pipeline.Copy(t.Context(), transfer(db, g.URL), options(t, sqldb.Options{}))
		OK(t, err)
		g.Has(t, "MATCH (p:Page) RETURN size(p.url) AS n ORDER BY n", row{1}, row{4500})
		Says(t, report.Warnings, "of table pages is not carried over", "8 kB")
		if db.Kind == testsql.MySQL {
			return
		}
		g.Has(t, "MATCH (p:Post {id: 1}), (v:Visit) RETURN p.body, p.once, v.url", row{long, long, long})
		g.Has(t, "SHOW INDEXES YIELD labelsOrTypes, properties WHERE labelsOrTypes = ['Post'] RETURN properties "+
			"ORDER BY properties",
			row{row{"id"}}, row{row{"title"}})
		for _, name := range []string{"by_body", "by_once", "by_both"} {
			Says(t, report.Warnings, name+" of table posts is not carried over", "8 kB")
		}
		Says(t, report.Warnings, "visits(url) stays a property", "too long")
	})
}
