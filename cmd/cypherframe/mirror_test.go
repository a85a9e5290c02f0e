package main

import (
	"strings"
	"syscall"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

const items = "CREATE TABLE item (id int PRIMARY KEY, at int); " +
	"INSERT INTO item SELECT i, i FROM generate_series(1, 100) i"

func TestASyncRepeatsAMirror(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	db := testsql.New(t, testsql.Postgres)
	db.Run(items)
	r := startSync(t, db.URL, g.URL, "--every", "200ms")
	r.await("/metrics", `events_total{entity="node",operation="created"} 100`)
	db.Run("DELETE FROM item WHERE id > 97")
	r.await("/metrics", `events_total{entity="node",operation="deleted"} 3`)

	// A table that is being filled again must not empty the graph.
	db.Run("CREATE SCHEMA aside; CREATE TABLE aside.saved AS SELECT * FROM item; DELETE FROM item")
	r.await("/health", "503")
	g.Has(t, "MATCH (n:Item) RETURN count(n)", []any{97})
	db.Run("INSERT INTO item SELECT id, 0 FROM aside.saved")
	r.await("/metrics", `events_total{entity="node",operation="updated"} 97`)
	r.await("/health", "200")
	OK(t, r.end(syscall.SIGTERM))
}

func TestTemporalRunsAMirror(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j4)
	folder := t.TempDir()
	db := testsql.New(t, testsql.Postgres)
	db.Run(items)
	f := newFleet(t, 2, folder+"/work")
	from := strings.Replace(db.URL, "test-password", "${SECRET}", 1)
	run := func(command string) []string { return []string{words(shell(t, g, folder, command+f.flags))} }
	shell(t, g, folder, `echo '{version: 1, from: "`+from+`", to: "`+g.URL+`",
		nodes: [{table: t, labels: Item, key: id}], tables: {t: {relation: item, incremental: at}}}' > items.yaml`)
	const nightly = "SECRET=test-password cypherframe run items.yaml --mirror"
	Says(t, run(nightly), "(:Item) 100 0 0 0")
	db.Run("DELETE FROM item WHERE id <= 20")
	Says(t, run(nightly+" --max-deletes 15 --scope 'n.id > $least' --scope-param least=5"),
		"t (:Item) 1 0 1 0", "(:Item) 0 0 80 15")
	Says(t, run("cypherframe copy "+db.URL+" "+g.URL+" --mirror"), "(:Item) 0 0 80 5")

	// The workers share a first load, under the name that its scope gives it.
	g.Raw(t, "MATCH (n:Item) DELETE n")
	Says(t, run("cypherframe copy "+db.URL+" "+g.URL+" --mirror --scope 'n.id > 0'"), "(:Item) 80 0 0 0")
}
