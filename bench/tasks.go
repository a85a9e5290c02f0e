package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/read"
	"github.com/cypherframe/cypherframe/schema"
)

// This file spells each kind of task for each contestant. Nodes are Person, and relationships KNOWS.

// The contestants.
const (
	ours     = "cypherframe"
	library  = "cypherframe, no memory limit"
	drop     = "receive and drop"
	plain    = "plain loop"
	plainTwo = "plain loop, 2 workers"
	python   = "Python driver"
	loadCSV  = "LOAD CSV"
	apoc     = "APOC export"
	importer = "offline importer"
)

// task is a job, and what each contestant needs to know of it.
type task struct {
	job
	// url is the way to the server, if that is not the direct one.
	url    string
	data   *data
	args   []string // for our command, without the file
	cypher string   // of a read, or for one row of a write
	// extra is the types of a read's columns, or the statement before a write.
	extra string
	// imports are the tables that the offline importer needs for the same graph.
	imports []*data
}

func (k keyScheme) properties() []string { return (&data{types: k.types}).names() }

// pattern matches the key with the columns of a row that have the prefix.
func (k keyScheme) pattern(prefix string) string {
	var entries []string
	for _, name := range k.properties() {
		entries = append(entries, name+": row."+neo.Quote(prefix+name))
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func (k keyScheme) flags(flag, prefix string) (args []string) {
	for _, name := range k.properties() {
		args = append(args, flag, prefix+name)
	}
	return args
}

func mergeNodes(name string, from *state, d *data, k keyScheme) task {
	return task{
		data: d, imports: []*data{d},
		job: job{name: name, from: from, writes: true, verify: func(c contestant) {
			d.expect(c, must(read.StreamNodes(ctx, bench.db, read.NodeQuery{Labels: []string{"Person"}})))
		}},
		args:   append([]string{"write", "nodes", "--label", "Person"}, k.flags("--key", "")...),
		cypher: "MERGE (n:Person " + k.pattern("") + ") SET n += row",
		extra: "CREATE CONSTRAINT IF NOT EXISTS FOR (n:Person) REQUIRE (n." + strings.Join(k.properties(), ", n.") +
			") IS UNIQUE",
	}
}

func mergeLinks(name string, from *state, people, d *data, k keyScheme) task {
	return task{
		data: d, imports: []*data{people, d},
		job: job{name: name, from: from, writes: true, verify: func(c contestant) {
			d.expect(c, must(read.StreamRelationships(ctx, bench.db,
				read.RelationshipQuery{Type: "KNOWS", Columns: d.names()})))
			if nodes := bench.count("(n)"); nodes != people.rows {
				log.Fatalf("%s left %v nodes, not %d", c.name, nodes, people.rows)
			}
		}},
		args: slices.Concat([]string{
			"write", "relationships", "--type", "KNOWS", "--source", "Person", "--target", "Person",
		},
			k.flags("--source-key", "source."), k.flags("--target-key", "target.")),
		cypher: "MATCH (s:Person " + k.pattern("source.") + ") MATCH (t:Person " + k.pattern("target.") + ") " +
			"MERGE (s)-[r:KNOWS]->(t) SET r.since = row.since, r.weight = row.weight",
	}
}

func reading(name string, from *state, d *data, cypher string, args ...string) task {
	return task{
		data: d, cypher: cypher, extra: d.types, args: append([]string{"read"}, args...),
		job: job{name: name, from: from, verify: func(c contestant) {
			var rows *frame.Stream
			if c.name == apoc {
				casts := map[string]string{}
				for _, column := range d.columns() {
					casts[column.Name] = column.Type.String()
				}
				rows = must(csv.Open(ctx, c.output, csv.ReadOptions{Cast: casts}))
			} else {
				rows = must(parquet.Open(ctx, c.output, parquet.ReadOptions{}))
			}
			d.expect(c, rows)
			check(os.Remove(c.output))
		}},
	}
}

// returning gives the RETURN clause for a table's columns, where those without a prefix are the variable's.
func returning(variable string, d *data) string {
	var items []string
	for _, name := range d.names() {
		if strings.Contains(name, ".") {
			items = append(items, name+" AS "+neo.Quote(name))
		} else {
			items = append(items, variable+"."+name+" AS "+name)
		}
	}
	return " RETURN " + strings.Join(items, ", ")
}

func readNodes(name string, from *state, d *data) task {
	t := reading(name, from, d, "MATCH (n:Person) RETURN n", "nodes", "Person")
	t.extra = "<elementId>:string,<labels>:string[]," + d.types
	return t
}

func readLinks(name string, from *state, d *data) task {
	return reading(name, from, d, "MATCH (source:Person)-[n:KNOWS]->(target:Person)"+returning("n", d),
		"relationships", "KNOWS", "--source", "Person", "--target", "Person", "--columns", strings.Join(d.names(), ","))
}

func readQuery(name string, from *state, d *data) task {
	cypher := "MATCH (n:Person)" + returning("n", d)
	return reading(name, from, d, cypher, "query", cypher)
}

// stateBuiltBy gives the state after a write. The plain loop leaves the store in the order of the file.
func (t task) stateBuiltBy(builder string) *state {
	return &state{
		name:  t.from.name + "+" + t.data.id() + " by " + builder,
		from:  t.from,
		build: func() { log.Printf("built it: %s", t.contestant(builder).run()) },
	}
}

// withNodes gives the state that has only a table's nodes.
func withNodes(d *data, builder string) *state {
	return mergeNodes("", empty, d, integerKey).stateBuiltBy(builder)
}

// withContestants gives the job, for these contestants.
func (t task) withContestants(target float64, names ...string) job {
	t.target = target
	for _, name := range names {
		t.contestants = append(t.contestants, t.contestant(name))
	}
	return t.job
}

// oursThrough is our command, by another way to the server.
func (t task) oursThrough(url, remark string) contestant {
	t.url = url
	c := t.contestant(ours)
	c.name += ", " + remark
	return c
}

func (t task) contestant(name string) contestant {
	url := cmp.Or(t.url, bench.url)
	c := contestant{name: name, output: bench.file("output.parquet")}
	loop := func(workers, cypher string) []string {
		if t.writes {
			return []string{"write", workers, t.data.parquet(), "UNWIND $rows AS row " + cypher, t.extra}
		}
		return []string{"read", workers, c.output, cypher, t.extra}
	}
	switch name {
	case ours, library:
		c.run = func() sample {
			file := []string{"-o", c.output}
			if t.writes {
				file = []string{t.data.parquet()}
			}
			args := slices.Concat(t.args, file, strings.Fields(*extra))
			if name == library { // the command leaves a collector alone that the user has set
				return bench.process(url, "env", append([]string{"GOGC=100", "bin/cypherframe"}, args...)...)
			}
			return bench.process(url, "bin/cypherframe", args...)
		}
	case drop:
		c.run = t.receiveAndDrop()
	case plain:
		c.run = func() sample { return bench.process(url, "bin/plain", loop("1", t.cypher)...) }
	case plainTwo:
		halved := strings.Replace(t.cypher, " RETURN ", " WHERE id(n) % $parts = $part RETURN ", 1)
		c.run = func() sample { return bench.process(url, "bin/plain", loop("2", halved)...) }
	case python:
		c.run = func() sample {
			return bench.process(url, bench.python, append([]string{"bench/plain.py"}, loop("1", t.cypher)...)...)
		}
	case loadCSV:
		c.run = t.loadCSV
	case apoc:
		c.output = bench.file("output.csv")
		c.run = func() sample {
			cypher := t.cypher
			if match, whole := strings.CutSuffix(cypher, " RETURN n"); whole {
				cypher = match + returning("n", t.data)
			}
			query := map[string]any{"query": cypher}
			return bench.timed(func() {
				check(bench.db.Exec(ctx, "CALL apoc.export.csv.query($query, 'output.csv', {})", query))
			})
		}
	case importer:
		c.run = t.importOffline
	}
	return c
}

var converters = map[schema.Kind]string{
	schema.KindInteger: "toInteger", schema.KindFloat: "toFloat", schema.KindBoolean: "toBoolean",
	schema.KindDate: "date",
}

// loadCSV starts again after a deadlock, because Neo4j 5 cannot retry one batch. A merge can be repeated.
func (t task) loadCSV() sample {
	const attempts = 5
	var entries []string
	for i, c := range t.data.columns() {
		entries = append(entries, fmt.Sprintf("%s: %s(line[%d])", neo.Quote(c.Name), converters[c.Type.Kind], i))
	}
	cypher := fmt.Sprintf("LOAD CSV FROM 'file:///%s' AS line WITH line SKIP 1 WITH {%s} AS row "+
		"CALL (row) { %s } IN CONCURRENT TRANSACTIONS OF 5000 ROWS",
		filepath.Base(t.data.csv()), strings.Join(entries, ", "), t.cypher)
	var err error
	tries := 0
	got := bench.timed(func() {
		if t.extra != "" {
			check(bench.db.Exec(ctx, t.extra, nil))
		}
		for ; tries < attempts; tries++ {
			err = bench.db.Exec(ctx, cypher, nil)
			if !neo.Is(err, "DeadlockDetected") {
				check(err)
				return
			}
		}
	})
	if err != nil {
		got.failure = fmt.Sprintf("deadlocked %d times", attempts)
	} else if tries > 0 {
		got.note = fmt.Sprintf(" (%d attempts)", tries+1)
	}
	return got
}

// importOffline builds a new store, nodes included, and no constraint.
func (t task) importOffline() (got sample) {
	args := []string{
		"database", "import", "full", database, "--overwrite-destination", "--id-type=integer",
		"--report-file=" + bench.file("report"),
	}
	for i, d := range t.imports {
		header := strings.NewReplacer("source.id:integer", ":START_ID", "target.id:integer", ":END_ID", "id:integer",
			"id:ID", ":integer", ":long", ":float", ":double")
		_, body, _ := strings.Cut(string(must(os.ReadFile(d.csv()))), "\n")
		file := bench.file(fmt.Sprint("import", i, ".csv"))
		check(os.WriteFile(file, []byte(header.Replace(d.types)+"\n"+body), 0o644))
		args = append(args, []string{"--nodes=Person=", "--relationships=KNOWS="}[i]+file)
	}
	bench.whileStopped(func() { got = bench.process("", filepath.Join(bench.home, "admin"), args...) })
	return got
}
