package promises

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/connectors/folder"
	"github.com/cypherframe/cypherframe/connectors/kafka"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/connectors/search"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

// everything has each type of value, a mixed column, several labels and none, and parallel relationships.
const everything = `CREATE (a:Port:Big {id: 1, mixed: 1, name: 'Å', ok: true, depth: 0.5, tags: ['a', 'b'],
	day: date('1702-05-01'), clock: localtime('07:15'), zoned: time('07:15+01:00'),
	local: localdatetime('2024-03-31T02:30'), at: datetime('2024-01-01T00:00:00.000000001[Europe/Oslo]'),
	takes: duration('P1M2DT3.5S'), place: point({latitude: 60, longitude: 5})}),
	(b:Port:Big {id: 2, mixed: 'one', at: datetime('2024-01-01T00:00-05:00')}), (c),
	(a)-[:FERRY {n: 1}]->(b), (a)-[:FERRY {n: 1}]->(b), (c)-[:LOOP]->(c)`

// numbers creates nodes, so that a batch that a resumed run sent again would show.
func numbers(g *testgraph.Graph) *pipeline.Pipeline {
	return Must(pipeline.Parse("numbers.yaml",
		[]byte(`{version: 1, from: "${DB}", to: "${DB}", nodes: [{table: t, labels: [Number], mode: create}],
		tables: {t: {query: "UNWIND range(1, 6) AS n RETURN n"}}}`),
		func(string) (string, bool) { return g.URL, true }))
}

// growing loads only the numbers from its watermark on.
func growing(g *testgraph.Graph) *pipeline.Pipeline {
	p := numbers(g)
	table := p.Tables["t"]
	table.Incremental.Column = "n"
	p.Tables["t"], p.Nodes[0].Mode, p.Nodes[0].Key = table, schema.Merge, schema.Key{{Column: "n"}}
	return p
}

// interrupt gives a context that ends at a step of a job.
func interrupt(t *testing.T, opts *pipeline.Options, step string) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	opts.Progress = func(p graph.Progress) {
		if strings.Contains(p.Step, step) {
			cancel()
		}
	}
	return ctx
}

func ports(t *testing.T, name string) graph.Location {
	db := testsql.New(t, testsql.SQLite)
	db.Name = Must(filepath.Abs(name + "/ports.db"))
	db.Run("CREATE TABLE port (id integer PRIMARY KEY); INSERT INTO port VALUES (1), (2)")
	return at("sqlite:" + name + "/ports.db")
}

// unfinished is a folder that a copy has left halfway.
func unfinished(to, marker, step string) format {
	run := func(t *testing.T, dir string, resume bool) error {
		opts := options(t)
		ctx := t.Context()
		opts.Resume = resume
		if !resume {
			ctx = interrupt(t, &opts, step)
		}
		transfer := pipeline.Transfer{From: ports(t, t.TempDir()), To: at(fmt.Sprintf(to, dir))}
		report, err := pipeline.Copy(ctx, transfer, opts)
		if err == nil {
			Equal(t, report.Warnings, nil)
			Equal(t, report.Steps[0].Written, 2)
		}
		return err
	}
	return format{
		versioned: []string{marker},
		store:     func(t *testing.T, dir string) { Fails(t, run(t, dir, false), "cancel") },
		open:      func(t *testing.T, dir string) error { return run(t, dir, true) },
	}
}

// goesOn gives a sink the batch that it has, and then the next.
func goesOn(t *testing.T, sink change.Sink) error {
	for events, source := range []*testsync.Memory{testsync.Ports(), testsync.Renaming()} {
		report, err := testsync.Once(t, source, sink, change.Options{})
		if err != nil {
			return err
		}
		Equal(t, report.Events(), int64(events))
	}
	return nil
}

func searchSink(t *testing.T) (*testsync.Search, *search.Sink) {
	testgraph.Whole(t, testgraph.Neo4j5)
	server := testsync.NewSearch(t)
	sink := Must(search.NewSink(t.Context(), server.Location, search.Options{}))
	t.Cleanup(func() { _ = sink.Close() })
	return server, sink
}

func kafkaSink(t *testing.T, topic *testsync.Topic) *kafka.Sink {
	sink := Must(kafka.NewSink(t.Context(), topic.Location, kafka.SinkOptions{}))
	t.Cleanup(func() { _ = sink.Close() })
	return sink
}

func follow(t *testing.T, g *testgraph.Graph, sink *testsync.Memory) error {
	_, err := testsync.Once(t, Must(cdc.NewSource(t.Context(), g.DB, cdc.SourceOptions{Capture: cdc.Trigger})), sink,
		change.Options{})
	return err
}

var formats = map[string]format{
	"sql-tables": sqlTables,
	"export": {
		versioned: []string{"graph.yaml"},
		store: func(t *testing.T, dir string) {
			g := testgraph.Whole(t, testgraph.Neo4j5)
			g.Raw(t, "CREATE CONSTRAINT port FOR (p:Port) REQUIRE p.id IS UNIQUE")
			g.Raw(t, "CREATE INDEX ferry FOR ()-[f:FERRY]-() ON (f.n)")
			g.Raw(t, everything)
			Must(pipeline.Copy(t.Context(), pipeline.Transfer{From: at(g.URL), To: at(dir)}, options(t)))
		},
		open: func(t *testing.T, dir string) error {
			g := testgraph.Whole(t, testgraph.Neo4j5)
			g.Raw(t, everything)
			want := g.Dump(t)
			g.Wipe(t)
			_, err := pipeline.Copy(t.Context(), pipeline.Transfer{From: at(dir), To: at(g.URL)}, options(t))
			if err == nil {
				Equal(t, g.Dump(t), want)
				g.Has(t, "SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name ORDER BY name",
					[]any{"ferry"}, []any{"port"})
			}
			return err
		},
	},
	"csv-export": {
		store: func(t *testing.T, dir string) {
			from := at(Root() + "/tests/promises/testdata/v1/export")
			transfer := pipeline.Transfer{From: from, To: at(dir), Export: graph.Export{Format: "csv"}}
			Must(pipeline.Copy(t.Context(), transfer, options(t)))
		},
		open: func(t *testing.T, dir string) error {
			transfer := pipeline.Transfer{From: at("testdata/v1/export"), To: at(dir)}
			found, err := pipeline.Verify(t.Context(), transfer, options(t))
			Equal(t, err != nil || found.Same(), true)
			return err
		},
	},
	"unfinished-export": unfinished("%s", "_INCOMPLETE", "writing port"),
	"unfinished-bulk":   unfinished("bulk:%s", "_INCOMPLETE", "comparing keys"),
	"unfinished-script": unfinished("%s/g.cypher", ".g.cypher.incomplete", "comparing keys"),
	"pipeline": {
		versioned: []string{"islands.yaml"},
		store: func(t *testing.T, dir string) {
			for _, name := range []string{"islands.yaml", "islands.csv", "ferries.csv"} {
				save(t, dir+"/"+name, load(Root()+"/examples/demo/"+name))
			}
		},
		open: func(t *testing.T, dir string) error {
			g := testgraph.Whole(t, testgraph.Neo4j5)
			p, err := pipeline.Parse(dir+"/islands.yaml", []byte(load(dir+"/islands.yaml")),
				func(string) (string, bool) { return g.URL, true })
			if err == nil {
				Must(p.Run(t.Context(), options(t)))
				g.Has(t, "MATCH (n:DemoIsland) OPTIONAL MATCH (n)-[f:DEMO_FERRY]->() "+
					"RETURN count(DISTINCT n), count(f)", []any{5, 5})
			}
			return err
		},
	},
	"watermark": {
		versioned: []string{"ledger.jsonl"},
		store: func(t *testing.T, dir string) {
			g := testgraph.Whole(t, testgraph.Neo4j4)
			Must(growing(g).Run(t.Context(), options(t)))
			saveNodes(t, g, "MATCH (n:_Cypherframe)", dir+"/ledger.jsonl")
		},
		open: func(t *testing.T, dir string) error {
			g := testgraph.Whole(t, testgraph.Neo4j4)
			restoreNodes(t, g, dir+"/ledger.jsonl")
			_, err := growing(g).Run(t.Context(), options(t))
			if err == nil {
				g.Has(t, "MATCH (n:Number) RETURN n.n", []any{6})
			}
			return err
		},
	},
	"checkpoint": {
		versioned: []string{"work/job.json", "graph.jsonl"},
		store: func(t *testing.T, dir string) {
			g := testgraph.Whole(t, testgraph.Neo4j4)
			opts := options(t)
			// The fifth row breaks this.
			g.Raw(t, "CREATE CONSTRAINT FOR (n:Number) REQUIRE n.n IS UNIQUE")
			g.Raw(t, "CREATE (:Number {n: 5, other: true})")
			opts.Workers, opts.BatchSize = 1, 2
			_, err := numbers(g).Run(t.Context(), opts)
			Fails(t, err, "row 5")
			OK(t, os.CopyFS(dir+"/work", os.DirFS(Must(filepath.Glob(opts.WorkDir + "/*"))[0])))
			saveNodes(t, g, "MATCH (n) WHERE n.other IS NULL", dir+"/graph.jsonl")
		},
		open: func(t *testing.T, dir string) error {
			g := testgraph.Whole(t, testgraph.Neo4j4)
			opts := options(t)
			// The folder's name depends on the user, and a finished run leaves it.
			Must(numbers(g).Run(t.Context(), opts))
			work := Must(filepath.Glob(opts.WorkDir + "/*"))[0]
			OK(t, errors.Join(os.RemoveAll(work), os.Rename(dir+"/work", work), os.Chmod(work, 0o700)))
			g.Wipe(t)
			restoreNodes(t, g, dir+"/graph.jsonl")
			opts.Resume = true
			report, err := numbers(g).Run(t.Context(), opts)
			if err == nil {
				Equal(t, report.Steps[0].Resumed, 4)
				g.Has(t, "MATCH (n) RETURN count(*), sum(n.n)", []any{6, 21})
			}
			return err
		},
	},
	"shared-work": {
		versioned: []string{"stage.json"},
		store: func(t *testing.T, dir string) {
			t.Chdir(t.TempDir())
			c := shared(dir)
			c.Spread = func(_ context.Context, stage string, _, _ int, _ func(int, int64)) error {
				return errors.Join(os.Rename(dir+"/"+stage+".json", dir+"/stage.json"), errors.New("stop here"))
			}
			opts := options(t)
			opts.Cluster = c
			// Workers read only a source that keeps no snapshot to itself.
			sqlite := opts.Connectors["sqlite"].Source
			opts.Connectors["sqlite"] = graph.Connector{
				Source: func(ctx context.Context, at graph.Location) (graph.Source, error) {
					source, err := sqlite(ctx, at)
					return struct{ graph.Source }{source}, err
				},
			}
			_, err := pipeline.Copy(t.Context(), pipeline.Transfer{From: ports(t, "."), To: at("out")}, opts)
			Fails(t, err, "stop here")
		},
		open: func(t *testing.T, dir string) error {
			p := &pipeline.Pipeline{From: ports(t, t.TempDir()), To: at("out")}
			opts := options(t)
			opts.Cluster = shared(dir)
			stage, err := p.OpenStage(t.Context(), opts, "stage")
			if err != nil {
				return err
			}
			var rows int64
			OK(t, errors.Join(stage.Do(t.Context(), 0, func(n int64) { rows = n }, context.Cause), stage.Close()))
			Equal(t, rows, 2)
			return nil
		},
	},
	"outbox": {
		versioned: []string{"outbox.jsonl", "position.json"},
		store: func(t *testing.T, dir string) {
			g, sink := testsync.Source(t), &testsync.Memory{}
			OK(t, follow(t, g, sink))
			g.Raw(t, "CREATE (:Port {day: date('1702-05-01')})-[:FERRY {n: 1}]->(:Port)")
			g.Raw(t, "MATCH (p:Port)-[f]->() SET p:Big, p.day = 1.0 DELETE f")
			saveNodes(t, g, "MATCH (n:_Cypherframe)", dir+"/outbox.jsonl")
			save(t, dir+"/position.json", sink.Position)
			OK(t, follow(t, g, sink))
			Equal(t, len(sink.Events), 5)
			save(t, dir+"/events.txt", strings.Join(sink.Lines(), "\n"))
		},
		open: func(t *testing.T, dir string) error {
			g := testsync.Source(t)
			sink := &testsync.Memory{Position: load(dir + "/position.json")}
			restoreNodes(t, g, dir+"/outbox.jsonl")
			g.Raw(t, "MATCH (c:_Capture) REMOVE c.live") // the trigger is no part of the sample
			if _, err := cdc.StartTrigger(t.Context(), g.DB); err != nil {
				g.Wipe(t) // or cleanup would refuse it too
				return err
			} else if err := follow(t, g, sink); err != nil {
				return err
			}
			Equal(t, strings.Join(sink.Lines(), "\n"), load(dir+"/events.txt"))
			return nil
		},
	},
	"synced-graph": {
		versioned: []string{"graph.jsonl"},
		store: func(t *testing.T, dir string) {
			g := testgraph.Whole(t, testgraph.Neo4j5)
			Must(testsync.Once(t, testsync.Ports(), Must(cdc.NewSink(g.DB, cdc.SinkOptions{})), change.Options{}))
			saveNodes(t, g, "MATCH (n)", dir+"/graph.jsonl")
		},
		open: func(t *testing.T, dir string) error {
			g := testgraph.Whole(t, testgraph.Neo4j5)
			restoreNodes(t, g, dir+"/graph.jsonl")
			err := goesOn(t, Must(cdc.NewSink(g.DB, cdc.SinkOptions{})))
			if err == nil {
				g.Has(t, "MATCH (p:Port) RETURN p.name ORDER BY p.name", []any{"Brisk"}, []any{"Elder"})
			}
			return err
		},
	},
	"synced-folder": {
		versioned: []string{"_sync.json"},
		store: func(t *testing.T, dir string) {
			Must(testsync.Once(t, testsync.Ports(), folder.NewSink(nil, dir), change.Options{}))
		},
		open: func(t *testing.T, dir string) error {
			err := goesOn(t, folder.NewSink(nil, dir))
			if err == nil {
				Same(t, Must(Must(Must(parquet.Open(t.Context(), dir, parquet.ReadOptions{})).Collect()).
					Values("after.name")), []any{"Alder", "Brisk", nil, "Elder"})
			}
			return err
		},
	},
	"search-state": {
		versioned: []string{"state.json"},
		store: func(t *testing.T, dir string) {
			server, sink := searchSink(t)
			Must(testsync.Once(t, testsync.Ports(), sink, change.Options{}))
			server.Do("POST", "/cypherframe-state/_refresh", "")
			save(t, dir+"/state.json",
				server.Do("GET", "/cypherframe-state/_search?filter_path=hits.hits._id,hits.hits._source", ""))
		},
		open: func(t *testing.T, dir string) error {
			server, sink := searchSink(t)
			var found struct {
				Hits struct{ Hits []map[string]json.RawMessage }
			}
			OK(t, json.Unmarshal([]byte(load(dir+"/state.json")), &found))
			server.Do("PUT", "/cypherframe-state", `{"mappings": {"enabled": false}}`)
			for _, hit := range found.Hits.Hits {
				server.Do("PUT", "/cypherframe-state/_doc/"+strings.Trim(string(hit["_id"]), `"`)+"?refresh",
					string(hit["_source"]))
			}
			return goesOn(t, sink)
		},
	},
	"topic": {
		versioned: []string{"events.jsonl", "notes.jsonl", "position.json"},
		store: func(t *testing.T, dir string) {
			topic := testsync.NewTopic(t)
			sink := &testsync.Memory{}
			Must(testsync.Once(t, testsync.Ports(), kafkaSink(t, topic), change.Options{}))
			Must(testsync.Once(t, Must(kafka.NewSource(t.Context(), topic.Location, kafka.SourceOptions{})), sink,
				change.Options{}))
			saveRecords(t, topic.Records(""), dir+"/events.jsonl")
			saveRecords(t, topic.Records(".cypherframe"), dir+"/notes.jsonl")
			save(t, dir+"/position.json", regexp.MustCompile(`"topic":"[^"]*","offset":\d+`).ReplaceAllString(
				sink.Position, `"topic":"ID","offset":1`))
		},
		open: func(t *testing.T, dir string) error {
			topic := testsync.NewTopic(t)
			restoreRecords(t, topic, "", 1, "delete", dir+"/events.jsonl")
			restoreRecords(t, topic, ".cypherframe", 2, "compact", dir+"/notes.jsonl")
			if err := goesOn(t, kafkaSink(t, topic)); err != nil {
				return err
			}
			id := Must(topic.Admin.ListTopics(t.Context(), topic.Name))[topic.Name].ID
			sink := &testsync.Memory{Position: strings.Replace(load(dir+"/position.json"), "ID", id.String(), 1)}
			_, err := testsync.Once(t, Must(kafka.NewSource(t.Context(), topic.Location, kafka.SourceOptions{})),
				sink, change.Options{})
			if err == nil {
				Equal(t, sink.Lines(), append(testsync.Ports().Lines()[1:], testsync.Renaming().Lines()...))
			}
			return err
		},
	},
}

func shared(dir string) *cluster.Cluster {
	return &cluster.Cluster{
		Folder:   dir,
		Storage:  storage.Local{},
		Run:      "one",
		Held:     context.Cause,
		Machines: func(context.Context) int { return 2 },
	}
}
