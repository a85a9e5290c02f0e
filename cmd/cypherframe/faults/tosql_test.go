package faults

import (
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

// toSQL copies a graph to a server that suffers the faults, at a request that has some text.
func toSQL(kind, query, mark string) func(*testing.T, *testgraph.Graph) job {
	return func(t *testing.T, g *testgraph.Graph) job {
		fill(t, g, nodes, relationships)
		db := testsql.New(t, kind)
		list := map[string]string{
			testsql.Postgres: "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
			testsql.MySQL:    "SHOW TABLES",
		}[db.Kind]
		return job{
			server: kind, upstream: db.URL + query, marks: has(mark), fragile: true, again: []string{"--resume"},
			args:   func(via string) []string { return []string{"copy", g.URL, via} },
			reset:  func(*testing.T) { db.Run(`DROP TABLE IF EXISTS "FERRY", "Port", _cypherframe`) },
			refill: func(*testing.T) { db.Create() },
			result: func(*testing.T, string) []string {
				rows := db.Query(`SELECT s.id, s.pad, f.n, t.id FROM "FERRY" f
					JOIN "Port" s ON s._id = f.source_id JOIN "Port" t ON t._id = f.target_id`)
				return short(append(rows, strings.Join(short(db.Query(list)), " ")))
			},
		}
	}
}
