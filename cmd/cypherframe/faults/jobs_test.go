package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/connectors/file"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testgremlin"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

// job is one kind of job, with its source filled.
type job struct {
	// server suffers the faults, at the requests that marks finds.
	server, upstream string
	marks            func([]byte) bool
	// args take the URL of that server.
	args func(via string) []string
	// reset empties a target that is not in the job's own folder. refill is for a server that a restart empties.
	reset, refill func(*testing.T)
	// result spells what the job has made.
	result func(t *testing.T, folder string) []string
	// stored counts the rows in a Neo4j target.
	stored string
	// last is the file that must not be there unless the job is done.
	last string
	// again is added to the command after a failure. With nil, the job cannot go on.
	again []string

	// done is the exit code of a whole run.
	done int
	// fragile jobs fail when their connection is lost, and patient ones wait out any outage.
	fragile, patient bool
	// heavy jobs need more memory than the small server gives, and diskless ones write no file.
	heavy, diskless bool
}

// Every job moves 300 nodes of 16 kB, or their 300 relationships, or both.
const (
	rows = 300
	// Writes create, so that a batch that is sent twice shows.
	nodes = "UNWIND range(1, 300) AS i CALL { WITH i " +
		"CREATE (:Port {id: i, pad: $pad}) } IN TRANSACTIONS OF 10 ROWS"
	relationships = "MATCH (a:Port), (b:Port) WHERE b.id = a.id % 300 + 1 CALL { WITH a, b " +
		"CREATE (a)-[:FERRY {n: a.id}]->(b) } IN TRANSACTIONS OF 10 ROWS"
	countAll = "MATCH (n:Port) OPTIONAL MATCH (n)-[r]->() RETURN count(DISTINCT n) + count(r)"
)

var pad = strings.Repeat("0123456789abcdef", 1000)

func fill(t *testing.T, g *testgraph.Graph, statements ...string) *testgraph.Graph {
	for _, cypher := range statements {
		OK(t, g.DB.Exec(t.Context(), cypher, map[string]any{"pad": pad}))
	}
	return g
}

func source(t *testing.T) *testgraph.Graph {
	return fill(t, testgraph.Whole(t, testgraph.Neo4j5), nodes, relationships)
}

func short(lines []string) []string {
	for i := range lines {
		lines[i] = strings.ReplaceAll(lines[i], pad, "…")
	}
	return slices.Sorted(slices.Values(lines))
}

// into is a job whose target is g. Unless the caller changes that, g is what suffers.
func into(g *testgraph.Graph, args func(via string) []string) job {
	return job{
		server: g.Server, upstream: g.URL, marks: boltCommit, args: args, stored: countAll, again: []string{"--resume"},
		heavy:  true,
		reset:  func(t *testing.T) { g.Wipe(t) },
		result: func(t *testing.T, _ string) []string { return short(g.Dump(t)) },
	}
}

// outOf is a job that reads g, and makes some files.
func outOf(t *testing.T, g *testgraph.Graph, last string, args func(via string) []string) job {
	return job{
		server:   fill(t, g, nodes, relationships).Server,
		upstream: g.URL,
		marks:    boltCommit,
		args:     args,
		last:     last,
		again:    []string{},
		result:   tables,
	}
}

// tables spells the rows of every Parquet and CSV file in the folder out.
func tables(t *testing.T, folder string) (lines []string) {
	for _, name := range Must(filepath.Glob(folder + "/out/*")) {
		if file.FormatOf(name) != "" {
			_, text := command(t, folder, "show", name, "--format", "csv").wait()
			lines = append(lines, strings.Split(text, "\n")...)
		}
	}
	return short(lines)
}

// writing has one bad row, for the sake of a rejects file.
func writing(t *testing.T, g *testgraph.Graph, kind string, more ...string) job {
	name := filepath.Join(t.TempDir(), "rows.csv")
	text := "id,next,pad\nx,1," + pad + "\n"
	for i := 1; i <= rows; i++ {
		text += fmt.Sprintf("%d,%d,%s\n", i, i%rows+1, pad)
	}
	OK(t, os.WriteFile(name, []byte(text), 0o644))
	j := into(g, func(via string) []string {
		return append(append([]string{"write", kind, name}, more...), "--url", via, "--cast", "id=integer", "--rejects",
			"out/bad.csv")
	})
	j.done, j.again = 3, nil
	return j
}

// fromSQL copies a table with a foreign key to itself.
func fromSQL(t *testing.T, g *testgraph.Graph, kind, query, to string) job {
	db := testsql.New(t, kind)
	script := `CREATE TABLE "Port" (id int PRIMARY KEY, next_id int, pad text, ` +
		`FOREIGN KEY (next_id) REFERENCES "Port" (id));`
	for i := 1; i <= rows; i++ {
		script += fmt.Sprintf(`INSERT INTO "Port" VALUES (%d, %d, '%d');`, i, i/2+i%2, i)
	}
	db.Run(script)
	j := into(g, func(via string) []string { return []string{"copy", via, to} })
	j.server = kind
	j.upstream = db.URL + query
	j.marks = has("pad")
	j.fragile = true
	j.heavy = false
	j.refill = func(*testing.T) {
		db.Create()
		db.Run(script)
	}
	return j
}

// syncing makes a sync of a job into Neo4j.
func syncing(g *testgraph.Graph, j job) job {
	j.patient = true
	j.diskless = true
	j.again = []string{}
	j.result = func(t *testing.T, _ string) []string {
		Must(cdc.Cleanup(t.Context(), g.DB))
		return short(g.Dump(t))
	}
	return j
}

func succeed(t *testing.T, args ...string) {
	t.Helper()
	r := command(t, t.TempDir(), args...)
	if code, _ := r.wait(); code != 0 {
		t.Fatalf("%v ended with %d:\n%s", args, code, r.messages())
	}
}

// jobs get an empty Neo4j.
var jobs = map[string]func(*testing.T, *testgraph.Graph) job{
	"write nodes": func(t *testing.T, g *testgraph.Graph) job {
		return writing(t, g, "nodes", "--label", "Port", "--mode", "create")
	},
	"write relationships": func(t *testing.T, g *testgraph.Graph) job {
		j := writing(t, g, "relationships", "--type", "FERRY", "--mode", "create", "--source", "Port", "--source-key",
			"id", "--target", "Port", "--target-key", "id=next")
		j.stored = "MATCH ()-[r]->() RETURN count(r)"
		j.reset = func(t *testing.T) {
			g.Wipe(t)
			g.Raw(t, "UNWIND range(1, 300) AS i CREATE (:Port {id: i})")
		}
		return j
	},
	"write query": func(t *testing.T, g *testgraph.Graph) job {
		return writing(t, g, "query", "CREATE (:Port {id: row.id, pad: row.pad})")
	},
	"read relationships": func(t *testing.T, g *testgraph.Graph) job {
		return outOf(t, g, "out/ferries.parquet", func(via string) []string {
			return []string{
				"read", "relationships", "FERRY", "--columns", "source.id,target.pad,rel.n", "--url", via, "-o",
				"out/ferries.parquet",
			}
		})
	},
	"read query": func(t *testing.T, g *testgraph.Graph) job {
		j := outOf(t, g, "out/ports.csv", func(via string) []string {
			return []string{
				"read", "query", "MATCH (n) RETURN n.id AS id, n.pad + n.id AS pad ORDER BY pad", "--url", via, "-o",
				"out/ports.csv",
			}
		})
		j.fragile, j.heavy = true, true
		return j
	},
	"export": func(t *testing.T, g *testgraph.Graph) job {
		j := outOf(t, g, "out/graph.yaml", func(via string) []string { return []string{"copy", via, "out"} })
		j.again = []string{"--resume"}
		return j
	},
	"export as CSV":         forAnalysts(),
	"export with dense ids": forAnalysts("--dense-ids"),
	"a hashed subgraph": func(t *testing.T, g *testgraph.Graph) job {
		j := outOf(t, g, "out/graph.yaml", func(via string) []string {
			return []string{"copy", via, "out", "--where", "n.id % 10 = 0", "--hops", "3", "--hash-properties", "id,n"}
		})
		j.again = []string{"--resume"}
		return j
	},
	"import": func(t *testing.T, g *testgraph.Graph) job {
		export := t.TempDir()
		succeed(t, "copy", source(t).URL, export)
		return into(g, func(via string) []string { return []string{"copy", export, via} })
	},
	"import GraphML": func(t *testing.T, g *testgraph.Graph) job {
		name := t.TempDir() + "/g.graphml"
		succeed(t, "copy", source(t).URL, name)
		return into(g, func(via string) []string { return []string{"copy", name, via} })
	},
	"mirror": func(t *testing.T, g *testgraph.Graph) job {
		export := t.TempDir()
		succeed(t, "copy", source(t).URL, export)
		j := into(g, func(via string) []string {
			return []string{"copy", export, via, "--mirror", "--max-deletes", "100%"}
		})
		j.stored = ""
		// Half of the nodes have changed, which for lack of a key means that they are deleted and made again.
		j.reset = func(t *testing.T) {
			g.Wipe(t)
			fill(t, g, strings.Replace(nodes, "$pad", "CASE WHEN i <= 150 THEN $pad ELSE 'old' END", 1), relationships)
		}
		return j
	},
	"from PostgreSQL": func(t *testing.T, g *testgraph.Graph) job {
		return fromSQL(t, g, testsql.Postgres, "?sslmode=disable", g.URL)
	},
	"from MariaDB to the importer": func(t *testing.T, g *testgraph.Graph) job {
		j := fromSQL(t, g, testsql.MariaDB, "?tls=false", "bulk:out")
		j.stored = ""
		j.last = "out/import.args"
		j.result = func(_ *testing.T, folder string) (texts []string) {
			for _, name := range Must(filepath.Glob(folder + "/out/*")) {
				texts = append(texts, filepath.Base(name), string(Must(os.ReadFile(name))))
			}
			return texts
		}
		return j
	},
	// One is struck among its rows, and the other as its tables get their names.
	"to PostgreSQL": toSQL(testsql.Postgres, "?sslmode=disable", pad[:64]),
	"to MariaDB":    toSQL(testsql.MariaDB, "?tls=false", "RENAME TABLE"),
	"from Gremlin": func(t *testing.T, g *testgraph.Graph) job {
		from := testgremlin.New(t, "other")
		j := into(g, func(via string) []string { return []string{"copy", via, g.URL} })
		j.refill = func(*testing.T) {
			from.Run("ports = (1L..300L).collect { g.addV('Port').property(T.id, it).property('n', it).next() }; "+
				"(0..299).each { g.addE('FERRY').from(ports[it]).to(ports[(it + 1) % 300]).property(T.id, "+
				"1000L + it).iterate() }; null", nil)
		}
		j.refill(t)
		// A client masks what it sends on a WebSocket.
		j.server = "gremlin"
		j.upstream = from.URL
		j.marks = has("")
		j.heavy = false
		return j
	},
	"sync": func(t *testing.T, g *testgraph.Graph) job {
		from := source(t)
		return syncing(g, into(g, func(via string) []string {
			return []string{"sync", "--once", "--capture", "diff", from.URL, via}
		}))
	},
	"sync to a folder": func(t *testing.T, _ *testgraph.Graph) job {
		from := fill(t, testsync.Source(t), nodes, relationships)
		return job{
			server: from.Server, upstream: from.URL, marks: boltCommit, patient: true, again: []string{},
			args:  func(via string) []string { return []string{"sync", "--once", "--capture", "trigger", via, "out"} },
			reset: func(t *testing.T) { Must(cdc.Cleanup(t.Context(), from.DB)) },
			result: func(t *testing.T, folder string) []string {
				_, text := command(t, folder, "show", "out", "--columns", "operation,id,type,after.id,after.n",
					"--format", "csv").wait()
				return short(strings.Split(text, "\n"))
			},
		}
	},
	"sync to Kafka": func(t *testing.T, g *testgraph.Graph) job {
		from := source(t)
		topic := testsync.NewTopic(t)
		runs := 0
		return job{
			server: "kafka", upstream: topic.URL, marks: kafkaCommit, patient: true, diskless: true, again: []string{},
			args: func(via string) []string {
				return []string{"sync", "--once", "--capture", "diff", from.URL, fmt.Sprint(via, "-", runs)}
			},
			reset: func(*testing.T) { runs++ },
			result: func(t *testing.T, _ string) []string {
				g.Wipe(t)
				succeed(t, "sync", "--once", fmt.Sprint(topic.URL, "-", runs), g.URL)
				Must(cdc.Cleanup(t.Context(), g.DB))
				return append(short(g.Dump(t)), fmt.Sprint(len(topic.Records(fmt.Sprint("-", runs))), " records"))
			},
		}
	},
	"sync from Kafka": func(t *testing.T, g *testgraph.Graph) job {
		topic := testsync.NewTopic(t)
		succeed(t, "sync", "--once", "--capture", "diff", source(t).URL, topic.URL)
		j := syncing(g, into(g, func(via string) []string { return []string{"sync", "--once", via, g.URL} }))
		j.server = "kafka"
		j.upstream = topic.URL
		j.marks = kafkaFetch
		j.heavy = false
		return j
	},
	"to a search index": func(t *testing.T, _ *testgraph.Graph) job {
		from := source(t)
		to := testsync.NewSearch(t)
		return job{
			server: "opensearch", upstream: to.URL, marks: has("/_bulk"), diskless: true, again: []string{},
			args:  func(via string) []string { return []string{"copy", from.URL, via} },
			reset: func(*testing.T) { to.Do("DELETE", "/*?expand_wildcards=all", "") },
			result: func(*testing.T, string) (lines []string) {
				for name, document := range to.Find("") {
					lines = append(lines, name+document)
				}
				return short(lines)
			},
		}
	},
}
