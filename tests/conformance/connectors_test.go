// Package conformance holds every connector to the contract of its role. A new one adds a line here
// for each role that it has.
package conformance

import (
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/bulk"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/connectors/folder"
	"github.com/cypherframe/cypherframe/connectors/graphfile"
	"github.com/cypherframe/cypherframe/connectors/gremlin"
	"github.com/cypherframe/cypherframe/connectors/kafka"
	"github.com/cypherframe/cypherframe/connectors/search"
	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/read"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testgremlin"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

func TestMain(m *testing.M) { Main(m) }

// formats are file extensions.
var formats = []string{"parquet", "csv", "tsv.gz", "csv.zip", "jsonl", "jsonl.xz", "arrow", "arrows", "xlsx"}

// place is a connector, and a location that it opens.
type place struct {
	graph.Connector
	at graph.Location
}

// sources each hold the nodes (:Port {n}) with n from 1 to 60, of which all but the first have a relationship.
var sources = map[string]func(*testing.T) place{
	"neo4j": func(t *testing.T) place {
		g := testgraph.Whole(t, testgraph.Neo4j5)
		g.Raw(t, "CREATE (a:Port {n: 1}) WITH a UNWIND range(2, 60) AS n CREATE (:Port {n: n})-[:HUB]->(a)")
		return place{neo4j, graph.Location{URL: g.URL}}
	},
	"folder": func(t *testing.T) place {
		export := place{folder.Connector(nil), graph.Location{URL: t.TempDir()}}
		Must(transfer(t.Context(), sql(testsql.SQLite)(t), export, options(t)))
		return export
	},
	"graphml":  written("/g.graphml", ""),
	"neptune":  written("/n", "neptune:"),
	"importer": written("/b", "bulk:"),
	"apoc csv": typed("g.csv", "_id:id,_labels:label,n:int,_start:id,_end:id,_type:label\n1,:Port,1,,,\n",
		"%d,:Port,%[1]d,,,\n,,,%[1]d,1,HUB\n"),
	"apoc json": typed("g.json", `{"type":"node","id":"1","labels":["Port"],"properties":{"n":1}}`,
		`{"type":"node","id":"%d","labels":["Port"],"properties":{"n":%[1]d}}`+
			`{"type":"relationship","label":"HUB","start":{"id":"%[1]d"},"end":{"id":"1"}}`),
	"tables":      typed("ports.csv", "id,n,port_ref\n1,1,\n", "%d,%[1]d,1\n"),
	"postgres":    sql(testsql.Postgres),
	"mysql":       sql(testsql.MySQL),
	"mariadb":     sql(testsql.MariaDB),
	"sqlite":      sql(testsql.SQLite),
	"written SQL": writtenSQL,
	"gremlin": func(t *testing.T) place {
		testgraph.Whole(t, testgraph.Neo4j5) // the command's tests use this graph too
		server := testgremlin.New(t, "other")
		server.Run("a = g.addV('Port').property('n', 1).next(); (2..60).each { g.addV('Port').property('n', "+
			"it).addE('HUB').to(a).iterate() }; null", nil)
		return place{gremlin.Connector(gremlin.Options{PieceRows: 20}), graph.Location{URL: server.URL}}
	},
}

// targets are each empty.
var targets = map[string]func(*testing.T) place{
	"neo4j": func(t *testing.T) place {
		return place{neo4j, graph.Location{URL: testgraph.Whole(t, testgraph.Neo4j5).URL}}
	},
	"folder":  func(t *testing.T) place { return place{folder.Connector(nil), graph.Location{URL: t.TempDir()}} },
	"bulk":    func(t *testing.T) place { return place{bulk.Connector(), graph.Location{URL: "bulk:" + t.TempDir()}} },
	"graphml": func(t *testing.T) place { return place{files, graph.Location{URL: t.TempDir() + "/g.graphml"}} },
	"neptune": func(t *testing.T) place { return place{files, graph.Location{URL: "neptune:" + t.TempDir()}} },
	"cypher": func(t *testing.T) place {
		return place{graph.Connector{Target: files.Target}, graph.Location{URL: t.TempDir() + "/g.cypher"}}
	},
	"postgres": emptySQL(testsql.Postgres),
	"mysql":    emptySQL(testsql.MySQL),
	"mariadb":  emptySQL(testsql.MariaDB),
	"sqlite":   emptySQL(testsql.SQLite),
}

// sinks each give a function that opens the same one, which is empty at first.
var sinks = map[string]func(*testing.T) func() change.Sink{
	"neo4j": func(t *testing.T) func() change.Sink {
		g := testgraph.Whole(t, testgraph.Neo4j5)
		return func() change.Sink { return Must(cdc.NewSink(g.DB, cdc.SinkOptions{})) }
	},
	"folder": func(t *testing.T) func() change.Sink {
		path := t.TempDir()
		return func() change.Sink { return folder.NewSink(nil, path) }
	},
	"kafka": func(t *testing.T) func() change.Sink {
		topic := testsync.NewTopic(t)
		return func() change.Sink {
			return closing(t, Must(kafka.NewSink(t.Context(), topic.Location, kafka.SinkOptions{})))
		}
	},
	"search": func(t *testing.T) func() change.Sink {
		testgraph.Whole(t, testgraph.Neo4j5)
		server := testsync.NewSearch(t)
		return func() change.Sink {
			return closing(t, Must(search.NewSink(t.Context(), server.Location, search.Options{})))
		}
	},
}

// feeds each give a function that opens the same source of changes, and one that makes a batch happen in it.
var feeds = map[string]func(*testing.T) (open func() change.Source, happen func(*testsync.Memory)){
	"trigger": capture(cdc.Trigger),
	"diff":    capture(cdc.Diff),
	"kafka": func(t *testing.T) (func() change.Source, func(*testsync.Memory)) {
		topic := testsync.NewTopic(t)
		sink := closing(t, Must(kafka.NewSink(t.Context(), topic.Location, kafka.SinkOptions{})))
		return func() change.Source {
				return Must(kafka.NewSource(t.Context(), topic.Location, kafka.SourceOptions{}))
			},
			func(batch *testsync.Memory) { Must(testsync.Once(t, batch, sink, change.Options{})) }
	},
}

var neo4j = pipeline.Neo4j(nil, read.SourceOptions{})

var files = graphfile.Connector(graphfile.Options{})

// written gives the ports as one of our targets writes them.
func written(name, scheme string) func(*testing.T) place {
	return func(t *testing.T) place {
		path := t.TempDir() + name
		to := place{files, graph.Location{URL: scheme + path}}
		if scheme == "bulk:" {
			to.Connector = bulk.Connector()
		}
		Must(transfer(t.Context(), sql(testsql.SQLite)(t), to, options(t)))
		return place{files, graph.Location{URL: path}}
	}
}

// typed gives a file that has the first port in its start, and each other in a form with its number.
func typed(name, start, other string) func(*testing.T) place {
	return func(t *testing.T) place {
		text := []byte(start)
		for n := 2; n <= ports; n++ {
			text = fmt.Appendf(text, other, n)
		}
		path := t.TempDir() + "/" + name
		OK(t, os.WriteFile(path, text, 0o644))
		return place{files, graph.Location{URL: path}}
	}
}

func sql(kind string) func(*testing.T) place {
	return func(t *testing.T) place {
		db := testsql.New(t, kind)
		script := `CREATE TABLE port (n int PRIMARY KEY, hub int, FOREIGN KEY (hub) REFERENCES port (n)); ` +
			`INSERT INTO port VALUES (1, NULL)`
		for n := 2; n <= ports; n++ {
			script += fmt.Sprintf(", (%d, 1)", n)
		}
		db.Run(script)
		return place{sqldb.Connector(sqldb.Options{PieceRows: 20}), graph.Location{URL: db.URL}}
	}
}

func emptySQL(kind string) func(*testing.T) place {
	return func(t *testing.T) place {
		testgraph.Share(t) // another package switches MySQL's local_infile
		return place{sqldb.Connector(sqldb.Options{}), graph.Location{URL: testsql.New(t, kind).URL}}
	}
}

// writtenSQL gives the ports as a copy leaves them in SQL.
func writtenSQL(t *testing.T) place {
	to := emptySQL(testsql.Postgres)(t)
	Must(transfer(t.Context(), sql(testsql.SQLite)(t), to, options(t)))
	return place{sqldb.Connector(sqldb.Options{PieceRows: 20}), to.at}
}

func capture(way cdc.Capture) func(*testing.T) (func() change.Source, func(*testsync.Memory)) {
	return func(t *testing.T) (func() change.Source, func(*testsync.Memory)) {
		g := testsync.Source(t)
		return func() change.Source {
				return Must(cdc.NewSource(t.Context(), g.DB, cdc.SourceOptions{Capture: way}))
			}, func(batch *testsync.Memory) {
				if batch.Position == "first" {
					g.Raw(t, "CREATE (:Port {name: 'Alder'})-[:FERRY]->(:Port {name: 'Brisk'})")
				} else {
					g.Raw(t, "MATCH (p:Port {name: 'Alder'}) SET p.name = 'Elder'")
				}
			}
	}
}

func closing[C io.Closer](t *testing.T, c C) C {
	t.Cleanup(func() { OK(t, c.Close()) })
	return c
}
