package main

import (
	"bufio"
	"fmt"
	"log"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file has the copies of a whole graph to SQL. The baseline is an export to Parquet, and then the database's
// own client loading the same rows from text that is ready, into tables with the same keys.

const (
	backName      = "graph_bench"
	personColumns = `id bigint NOT NULL, name text, city text, age bigint, score double precision, active boolean,
		born date`
	knowsColumns = `_id bigint NOT NULL, source_id bigint NOT NULL, target_id bigint NOT NULL, since bigint,
		weight double precision`
	sourceKey = `FOREIGN KEY (source_id) REFERENCES "Person" (id)`
	targetKey = `FOREIGN KEY (target_id) REFERENCES "Person" (id)`
)

// backDatabase is where the graph goes.
type backDatabase struct {
	name, url string
	// client runs a script, and empty leaves no table.
	client func(script string) *exec.Cmd
	empty  func()
	// load is the quickest script that makes the tables from the files PEOPLE and LINKS.
	load string
}

func withScript(command *exec.Cmd, script string) *exec.Cmd {
	command.Stdin = strings.NewReader(script)
	return command
}

func backToPostgres() backDatabase {
	server := services("url", "postgres")
	psql := func(database, script string) *exec.Cmd {
		return withScript(exec.Command(services("path", "postgres")+"/psql", "-Xq", "-v", "ON_ERROR_STOP=1",
			server+"/"+database), script)
	}
	return backDatabase{
		name: "PostgreSQL", url: server + "/" + backName,
		client: func(script string) *exec.Cmd { return psql(backName, script) },
		empty: func() {
			bench.watch(psql("postgres", "DROP DATABASE IF EXISTS "+backName+"; CREATE DATABASE "+backName))
		},
		load: `BEGIN; CREATE TABLE "Person" (` + personColumns + `); CREATE TABLE "KNOWS" (` + knowsColumns + `);
			\copy "Person" FROM 'PEOPLE'
			\copy "KNOWS" FROM 'LINKS'
			ALTER TABLE "Person" ADD PRIMARY KEY (id);
			ALTER TABLE "KNOWS" ADD PRIMARY KEY (_id), ADD ` + sourceKey + `, ADD ` + targetKey + `; COMMIT`,
	}
}

func mySQLClient(script string) *exec.Cmd {
	board := &jobBoard{address: must(url.Parse(services("url", "mysql")))}
	return withScript(board.client("--local-infile"), script)
}

func backToMySQL() backDatabase {
	return backDatabase{
		name: "MySQL", url: services("url", "mysql") + "/" + backName, client: mySQLClient,
		empty: func() {
			bench.watch(mySQLClient("DROP DATABASE IF EXISTS " + backName + "; CREATE DATABASE " + backName))
		},
		load: `USE ` + backName + `; SET sql_mode = 'ANSI_QUOTES', foreign_key_checks = 0;
			CREATE TABLE "Person" (` + personColumns + `, PRIMARY KEY (id));
			CREATE TABLE "KNOWS" (` + knowsColumns + `, PRIMARY KEY (_id));
			LOAD DATA LOCAL INFILE 'PEOPLE' INTO TABLE "Person"; LOAD DATA LOCAL INFILE 'LINKS' INTO TABLE "KNOWS";
			ALTER TABLE "KNOWS" ADD ` + sourceKey + `, ADD ` + targetKey,
	}
}

func backToSQLite() backDatabase {
	file := bench.file(backName + ".db")
	columns := strings.NewReplacer("bigint", "integer")
	return backDatabase{
		name: "SQLite", url: "sqlite:" + file,
		client: func(script string) *exec.Cmd { return withScript(exec.Command("sqlite3", "-bail", file), script) },
		empty:  func() { check(os.RemoveAll(file)) },
		load: `PRAGMA cache_size = -65536; BEGIN;
			CREATE TABLE "Person" (` + columns.Replace(personColumns) + `, PRIMARY KEY (id));
			CREATE TABLE "KNOWS" (` + columns.Replace(knowsColumns) + `, PRIMARY KEY (_id), ` +
			sourceKey + `, ` + targetKey + ");\n.mode tabs\n.import 'PEOPLE' Person\n.import 'LINKS' KNOWS\nCOMMIT;",
	}
}

// text gives a file of the rows with tabs between the cells, and perhaps a number before them.
func (d *data) text(numbered bool) string {
	name := must(filepath.Abs(bench.file(d.id() + ".tsv")))
	if exists(name) {
		return name
	}
	file := must(os.Create(name))
	out := bufio.NewWriter(file)
	booleans := strings.NewReplacer("\ttrue", "\t1", "\tfalse", "\t0")
	row := d.start(rand.New(rand.NewPCG(1, 2)))
	for i := range d.rows {
		line := booleans.Replace(strings.Join(value.MapList(row(i), value.Text), "\t"))
		if numbered {
			line = fmt.Sprint(i, "\t", line)
		}
		must(out.WriteString(line + "\n"))
	}
	check(out.Flush())
	check(file.Close())
	return name
}

// check takes only a count from the baseline, since SQLite's client does not read every float exactly.
func (b backDatabase) check(g wholeGraph, c contestant) {
	folder := bench.file("tables-" + backName)
	check(os.RemoveAll(folder))
	runner("copy", b.url, folder, "--tables", "Person,KNOWS")()
	for table, d := range map[string]*data{"Person": g.nodes.data, "KNOWS": g.links.data} {
		rows := must(parquet.Open(ctx, folder+"/"+table+".parquet", parquet.ReadOptions{}))
		if table == "KNOWS" {
			rows = must(rows.Rename(map[string]string{"source_id": "source.id", "target_id": "target.id"}))
		}
		if strings.HasPrefix(c.name, ours) {
			d.expect(c, rows)
		} else if got := must(rows.Collect()).Len(); got != d.rows {
			log.Fatalf("%s left %d rows in %s", c.name, got, table)
		}
	}
}

func (b backDatabase) job(g wholeGraph) job {
	emptied := func(run func() sample) func() sample {
		return func() sample {
			b.empty()
			syscall.Sync()
			return run()
		}
	}
	baseline := func() sample {
		files := strings.NewReplacer("PEOPLE", g.nodes.data.text(false), "LINKS", g.links.data.text(true))
		folder := bench.file("export-" + backName)
		check(os.RemoveAll(folder))
		export := runner("copy", bench.url, folder)()
		load := bench.watch(b.client(files.Replace(b.load)))
		export.note = fmt.Sprintf(" (%.2f s and %.2f s)", export.seconds, load.seconds)
		export.seconds += load.seconds
		export.clientCPU += load.clientCPU
		return export
	}
	return job{
		name: g.size + " to " + b.name, from: g.links.stateBuiltBy(plainTwo), target: 0.5,
		verify: func(c contestant) { b.check(g, c) },
		contestants: []contestant{
			{name: "an export, and the database's load", run: emptied(baseline)},
			{name: ours, run: emptied(runner("copy", bench.url, b.url))},
		},
	}
}

// withLocalInfile turns MySQL's bulk path on for one run.
func withLocalInfile(run func() sample) func() sample {
	return func() sample {
		bench.watch(mySQLClient("SET GLOBAL local_infile = 1"))
		defer bench.watch(mySQLClient("SET GLOBAL local_infile = 0"))
		return run()
	}
}

func toSQLJobs(scale float64) []job {
	g := newWholeGraph(scale, plainTwo)
	mysql := backToMySQL().job(g)
	inserts := contestant{name: ours + ", with inserts", run: mysql.contestants[1].run}
	for i, c := range mysql.contestants {
		mysql.contestants[i].run = withLocalInfile(c.run)
	}
	mysql.contestants = append(mysql.contestants, inserts)
	jobs := []job{backToPostgres().job(g), mysql}
	if _, err := exec.LookPath("sqlite3"); err != nil {
		log.Print("SQLite is left out, because its client sqlite3 is not installed")
		return jobs
	}
	return append(jobs, backToSQLite().job(g))
}
