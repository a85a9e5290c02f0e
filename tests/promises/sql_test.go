package promises

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

// sqlTables is a graph in SQLite, kept as the script that makes its tables again.
var sqlTables = format{
	versioned: []string{"graph.sql"},
	store: func(t *testing.T, dir string) {
		g := testgraph.Whole(t, testgraph.Neo4j5)
		g.Raw(t, "CREATE CONSTRAINT port FOR (p:Port) REQUIRE p.id IS UNIQUE")
		g.Raw(t, everything)
		db := testsql.New(t, testsql.SQLite)
		Must(pipeline.Copy(t.Context(), pipeline.Transfer{From: at(g.URL), To: at(db.URL)}, options(t)))
		script := db.Query("SELECT sql FROM sqlite_schema WHERE type = 'table'")
		for _, table := range db.Query("SELECT name FROM sqlite_schema WHERE type = 'table'") {
			cells := db.Query(`SELECT 'quote("' || name || '")' FROM pragma_table_info('` + table + `')`)
			script = append(script, db.Query(fmt.Sprintf(`SELECT 'INSERT INTO %q VALUES (' || %s || ')' FROM %[1]q`,
				table, strings.Join(cells, " || ', ' || ")))...)
		}
		save(t, dir+"/graph.sql", strings.Join(script, ";\n")+";\n")
	},
	open: func(t *testing.T, dir string) error {
		g := testgraph.Whole(t, testgraph.Neo4j5)
		g.Raw(t, everything)
		want := g.Dump(t)
		g.Wipe(t)
		db := testsql.New(t, testsql.SQLite)
		db.Run(load(dir + "/graph.sql"))
		_, err := pipeline.Copy(t.Context(), pipeline.Transfer{From: at(db.URL), To: at(g.URL)}, options(t))
		if err == nil {
			Equal(t, g.Dump(t), want)
			g.Has(t, "SHOW CONSTRAINTS YIELD name RETURN name", []any{"port"})
		}
		return err
	},
}
