package sqldb_test

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/bulk"
	"github.com/cypherframe/cypherframe/connectors/folder"
	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

const shop = `
CREATE TABLE customers (id INTEGER PRIMARY KEY, boss INTEGER REFERENCES customers (id));
CREATE TABLE orders (id INTEGER PRIMARY KEY, note TEXT, at INTEGER,
	customer_id INTEGER REFERENCES customers (id), payer_id INTEGER REFERENCES customers (id));
INSERT INTO customers VALUES (1, NULL), (2, 1), (3, 3);
INSERT INTO orders VALUES (10, 'a', 1, 1, 2), (11, 'b', 1, 1, 1), (12, 'c', 2, 2, NULL);`

func again(t *testing.T, statements string) (*testsql.DB, *testgraph.Graph, pipeline.Options) {
	db := testsql.New(t, testsql.SQLite)
	opts := options(t, sqldb.Options{})
	opts.Connectors[""] = folder.Connector(nil)
	opts.Connectors["bulk"] = bulk.Connector()
	db.Run(statements)
	return db, testgraph.Whole(t, testgraph.Neo4j5), opts
}

// deleted gives what a run has deleted, or a dry run would, for each step that does.
func deleted(report *pipeline.Report) map[string]int64 {
	counts := map[string]int64{}
	for _, s := range report.Steps {
		if s.Plan != nil {
			counts[s.As] += s.Plan.Replaced
		} else if s.RelationshipsDeleted > 0 {
			counts[s.As] += s.RelationshipsDeleted
		}
	}
	return counts
}

func dry(opts pipeline.Options) pipeline.Options {
	opts.DryRun = true
	return opts
}

func TestASecondCopyErasesAndMovesOnlyWhatARowGoverns(t *testing.T) {
	Long(t)
	db, g, opts := again(t, shop)
	job := transfer(db, g.URL)
	Must(pipeline.Copy(t.Context(), job, opts))
	const theirs = "MATCH (o:Order {id: 10}) SET o.own = 1 CREATE (o)-[:HAS_CUSTOMER]->(:Other), (o)-[:OWN]->(o)"
	g.Raw(t, theirs)
	db.Run(`INSERT INTO customers VALUES (4, 4); UPDATE customers SET boss = 2 WHERE id = 3;
		UPDATE orders SET note = NULL, customer_id = 4, payer_id = NULL WHERE id = 10`)
	job.Merge = true
	before := g.Dump(t)
	want := map[string]int64{"[:HAS_BOSS]": 1, "[:HAS_CUSTOMER]": 1, "[:HAS_PAYER]": 1}
	report := Must(pipeline.Copy(t.Context(), job, dry(opts)))
	Equal(t, deleted(report), want)
	Equal(t, report.Rejected(), 0)
	Says(t, []string{report.String()}, "table orders would delete 1 relationship")
	Equal(t, g.Dump(t), before)

	Equal(t, deleted(Must(pipeline.Copy(t.Context(), job, opts))), want)
	got := g.Dump(t)
	g.Wipe(t)
	Must(pipeline.Copy(t.Context(), job, opts))
	g.Raw(t, theirs)
	Equal(t, got, g.Dump(t))
}

func TestTheRowsOfAnExportStillGovern(t *testing.T) {
	Long(t)
	db, g, opts := again(t, shop)
	for _, change := range []string{"SELECT 1", "UPDATE orders SET note = NULL, customer_id = 3"} {
		db.Run(change)
		export := transfer(db, filepath.Join(t.TempDir(), "export"))
		Must(pipeline.Copy(t.Context(), export, opts))
		Must(pipeline.Copy(t.Context(), pipeline.Transfer{From: export.To, To: graph.Location{URL: g.URL}, Merge: true},
			opts))
	}
	Equal(t, Must(pipeline.Verify(t.Context(), transfer(db, g.URL), opts)).Same(), true)
}

// placed turns both foreign keys round, and gives them one type.
const placed = `
version: 1
from: ${FROM}
to: ${TO}
tables: {customers: {relation: customers}, orders: {relation: orders}}
nodes:
  - {table: customers, labels: Customer, key: id, columns: []}
  - {table: orders, labels: Order, key: id, columns: note}
relationships:
  - {table: orders, type: PLACED, source: {label: Customer, key: {id: customer_id}},
      target: {label: Order, key: id}, optional: true, columns: []}
  - {table: orders, type: PLACED, source: {label: Customer, key: {id: payer_id}},
      target: {label: Order, key: id}, optional: true, columns: []}
`

const whoPlaced = "MATCH (c)-[:PLACED]->(o) RETURN o.id, c.id ORDER BY o.id, c.id"

func TestForeignKeysThatAreTurnedRoundAndShareAType(t *testing.T) {
	Long(t)
	for _, orders := range []string{
		"relation: orders", "relation: orders, incremental: at", "query: SELECT * FROM orders",
	} {
		t.Run(orders, func(t *testing.T) {
			db, g, opts := again(t, shop)
			job := parse(t, strings.Replace(placed, "relation: orders", orders, 1), db, g)
			Equal(t, Must(job.Run(t.Context(), opts)).Warnings, nil)
			db.Run("UPDATE orders SET note = NULL, customer_id = 3, at = 3 WHERE id = 10")
			db.Run("UPDATE orders SET customer_id = NULL, at = 3 WHERE id = 12")
			Equal(t, deleted(Must(job.Run(t.Context(), dry(opts)))), map[string]int64{"[:PLACED]": 2})
			Equal(t, deleted(Must(job.Run(t.Context(), opts))), map[string]int64{"[:PLACED]": 2})
			g.Has(t, whoPlaced, row{10, 2}, row{10, 3}, row{11, 1})
			Equal(t, Must(job.Verify(t.Context(), graph.Selection{}, opts)).Same(), true)
		})
	}
}

func TestARejectedRowKeepsItsOldRelationshipsAndAResumeDeletesTheRest(t *testing.T) {
	db, g, opts := again(t, shop)
	job := parse(t, placed, db, g)
	Must(job.Run(t.Context(), opts))
	db.Run("PRAGMA foreign_keys = OFF; UPDATE orders SET customer_id = CASE id WHEN 10 THEN 99 ELSE 3 END, " +
		"payer_id = NULL")
	Equal(t, Must(job.Run(t.Context(), dry(opts))).Rejected(), 1)

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	opts.Rejects = t.TempDir()
	opts.BatchSize = 1
	opts.Progress = func(p graph.Progress) {
		if strings.HasPrefix(p.Step, "replacing") {
			stop()
		}
	}
	_, err := job.Run(ctx, opts)
	Fails(t, err, "canceled")
	opts.Resume, opts.Progress = true, nil
	report := Must(job.Run(t.Context(), opts))
	Equal(t, deleted(report), map[string]int64{"[:PLACED]": 2})
	Says(t, report.Warnings, "1 target node kept all old relationships")
	g.Has(t, whoPlaced, row{10, 1}, row{10, 2}, row{11, 3}, row{12, 3})
}

func TestAnEntryThatCannotReplaceSafelyIsRefused(t *testing.T) {
	for phrase, change := range map[string]*strings.Replacer{
		"both ends are made from its rows": strings.NewReplacer(
			"{table: customers, labels: Customer, key: id,",
			"{table: orders, labels: Customer, key: {id: customer_id},"),
		"table late has the same type and ends": strings.NewReplacer(
			"tables: {", "tables: {late: {relation: orders, incremental: at}, ",
			"orders, type: PLACED, source: {label: Customer, key: {id: payer",
			"late, type: PLACED, source: {label: Customer, key: {id: payer"),
	} {
		db, g, opts := again(t, shop)
		job := parse(t, change.Replace(placed), db, g)
		Says(t, Must(job.Run(t.Context(), opts)).Warnings, "the next run will be refused", phrase)
		_, err := job.Run(t.Context(), opts)
		Fails(t, err, phrase, "replace: none")
	}
}

func TestRowsThatAreNoForeignKeyDeleteNothingUnasked(t *testing.T) {
	const daily = `
version: 1
from: ${FROM}
to: ${TO}
tables: {pages: {relation: pages}, today: {query: SELECT * FROM visits}}
nodes:
  - {table: pages, labels: Page, key: id}
  - {table: today, labels: User, key: who, columns: []}
relationships:
  - {table: today, type: SAW, source: {label: User, key: who}, target: {label: Page, key: {id: page}}}
`
	db, g, opts := again(t, `CREATE TABLE pages (id INTEGER PRIMARY KEY); INSERT INTO pages VALUES (1), (2), (3), (4);
		CREATE TABLE visits (who INTEGER, page INTEGER); INSERT INTO visits VALUES (7, 1), (7, 2)`)
	job := parse(t, daily, db, g)
	first := opts
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	first.Progress = func(p graph.Progress) {
		if p.Step == "writing (:User)" {
			stop()
		}
	}
	_, err := job.Run(ctx, first)
	Fails(t, err, "canceled")
	first.Resume, first.Progress = true, nil
	Says(t, Must(job.Run(t.Context(), first)).Warnings, "the next run will be refused", "several rows")

	db.Run("UPDATE visits SET page = page + 2")
	_, err = job.Run(t.Context(), opts)
	Fails(t, err, "several rows", "replace: source", "replace: none")
	Must(parse(t, strings.Replace(daily, "type: SAW,", "type: SAW, replace: none,", 1), db, g).Run(t.Context(), opts))
	g.Has(t, "MATCH ()-[r:SAW]->() RETURN count(r)", row{4})
}

const keyless = `
CREATE TABLE people (id INTEGER PRIMARY KEY);
CREATE TABLE tags (text TEXT);
CREATE TABLE visits (text TEXT, person_id INTEGER REFERENCES people (id));
CREATE TABLE cards (code TEXT UNIQUE, text TEXT, person_id INTEGER REFERENCES people (id));
CREATE TABLE calls (a INTEGER NOT NULL REFERENCES people (id), b INTEGER NOT NULL REFERENCES people (id), n INTEGER);
INSERT INTO people VALUES (1), (2);
INSERT INTO tags VALUES ('a'), ('a'), ('b'), (NULL);
INSERT INTO visits VALUES ('a', 1), ('a', 2), ('a', 2), ('a', NULL), ('b', 1);
INSERT INTO cards VALUES ('x', 'a', 1), (NULL, 'a', 1), (NULL, 'a', 2);
INSERT INTO calls VALUES (1, 2, 1), (1, 2, 1), (1, 2, NULL), (2, 1, 5);`

func TestRowsWithNoKeyAreNotDoubled(t *testing.T) {
	db, g, opts := again(t, keyless)
	job := transfer(db, g.URL)
	Must(pipeline.Copy(t.Context(), job, opts))
	job.Merge = true
	file := parse(t, string(Must(Must(pipeline.Plan(t.Context(), transfer(db, g.URL), opts)).YAML())), db, g)
	for _, change := range []string{
		"SELECT 1",
		`INSERT INTO people VALUES (3); INSERT INTO tags VALUES ('a'), (NULL);
		INSERT INTO calls VALUES (1, 2, 1), (2, 1, 6);
			INSERT INTO visits VALUES ('a', 1), ('a', 3), ('b', NULL);
			UPDATE cards SET text = NULL, person_id = 2 WHERE code = 'x'`,
	} {
		db.Run(change)
		foreseen := deleted(Must(pipeline.Copy(t.Context(), job, dry(opts))))
		Equal(t, deleted(Must(pipeline.Copy(t.Context(), job, opts))), foreseen)
		Equal(t, Must(pipeline.Verify(t.Context(), job, opts)).Same(), true)
		before := g.Dump(t)
		Must(file.Run(t.Context(), opts))
		Equal(t, g.Dump(t), before)
	}

	// What another client adds is no part of a row, but a foreign key is.
	g.Raw(t, "MATCH (v:Visit) SET v:Seen, v.score = 1 CREATE (v)-[:HAS_PERSON]->(:Other)")
	db.Run("UPDATE visits SET person_id = 2 WHERE text = 'b' AND person_id = 1")
	Says(t, Must(pipeline.Copy(t.Context(), job, opts)).Warnings, "table visits", "adds 1 node, and leaves 1")
	g.Has(t, "MATCH (v:Visit {text: 'b'})-->(p:Person) RETURN p.id, v:Seen ORDER BY p.id", row{1, true}, row{2, false})
	g.Has(t, "MATCH (v:Visit) RETURN count(v)", row{9})
}

func TestEveryTargetCountsANullForeignKeyAsFiltered(t *testing.T) {
	db, g, opts := again(t, keyless)
	counts := func(from, to string, opts pipeline.Options) []int64 {
		job := pipeline.Transfer{From: graph.Location{URL: from}, To: graph.Location{URL: to}}
		steps := Must(pipeline.Copy(t.Context(), job, opts)).Steps
		s := steps[slices.IndexFunc(steps, func(s pipeline.StepReport) bool {
			return s.Table == "visits" && s.As[0] == '['
		})]
		return []int64{s.Read, s.Written + s.NotAttempted, s.Filtered}
	}
	export := filepath.Join(t.TempDir(), "export")
	for _, job := range [][2]string{{db.URL, export}, {db.URL, "bulk:" + t.TempDir()}, {export, g.URL}} {
		Equal(t, counts(job[0], job[1], dry(opts)), []int64{5, 4, 1})
		Equal(t, counts(job[0], job[1], opts), []int64{5, 4, 1})
	}
}
