package main

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net/url"
	"os"
	"os/exec"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// temporalJobs set workers against a local run, and three workers against one.
func temporalJobs(scale float64) []job {
	from := must(url.Parse(services("url", "postgres") + "/postgres"))
	psql := func(sql string) {
		check(exec.Command(services("path", "postgres")+"/psql", from.String(), "-qc", sql).Run())
	}
	const tables = 24
	people := scaled(300_000, scale)
	small := scaled(10_000, scale)
	columns := "SELECT i AS id, 'person ' || i AS name, 'city ' || i % 500 AS city, i / 7.0::float AS score, date " +
		"'1950-01-01' + i % 20000 AS born"
	psql(fmt.Sprintf(`DROP SCHEMA IF EXISTS whole, parts CASCADE; CREATE SCHEMA whole; CREATE SCHEMA parts;
		CREATE TABLE whole.person AS %[1]s FROM generate_series(1, %[2]d) i;
		ALTER TABLE whole.person ADD PRIMARY KEY (id);
		CREATE TABLE whole.post AS SELECT i AS id, i %% %[2]d + 1 AS author FROM generate_series(1, %[2]d) i;
		ALTER TABLE whole.post ADD PRIMARY KEY (id), ADD FOREIGN KEY (author) REFERENCES whole.person`,
		columns, people))
	for i := range tables {
		psql(fmt.Sprintf("CREATE TABLE parts.t%d AS %s "+
			"FROM generate_series(1, %d) i; ALTER TABLE parts.t%[1]d ADD PRIMARY KEY (id)", i, columns, small))
	}
	psql("ANALYZE")
	slow := *from
	slow.Host = proxied(from.Host, `{"type": "bandwidth", "stream": "downstream", "attributes": {"rate": 400}}`)

	copying := func(name string, workers int, tasks string, source *url.URL, args []string) contestant {
		return contestant{name: name, run: func() sample {
			check(errors.Join(os.RemoveAll(bench.file("work")), os.RemoveAll(bench.file("parts"))))
			args := append([]string{"copy", "--work-dir", bench.file("work"), source.String()}, args...)
			cluster := []string{"--temporal", services("url", "temporal"), "--task-queue", rand.Text()}
			for range workers {
				defer startWorker(append(cluster, "--tasks", tasks)...)()
			}
			if workers > 0 {
				args = append(args, cluster...)
			}
			return bench.command(args...)
		}}
	}
	same := func(args ...string) func(contestant) {
		return func(contestant) {
			bench.command(append([]string{"verify", from.String()}, args...)...)
		}
	}
	whole := []string{bench.url, "--tables", "whole.*"}
	parts := []string{bench.file("parts"), "--tables", "parts.*"}
	return []job{{
		name: value.Count(2*people, "row") + " from PostgreSQL to Neo4j", from: empty, writes: true,
		verify: same(whole...),
		contestants: []contestant{
			copying("a local run", 0, "", from, whole),
			copying("one worker", 1, "4", from, whole),
		},
	}, {
		name: value.Count(tables*small, "row") + " at 400 kB/s a worker, to Parquet", verify: same(parts...),
		contestants: []contestant{
			copying("one worker", 1, "1", &slow, parts),
			copying("three workers", 3, "1", &slow, parts),
		},
	}}
}

func startWorker(args ...string) (stop func()) {
	worker := exec.Command("bin/cypherframe", append([]string{"worker"}, args...)...)
	worker.Env = []string{
		"HOME=" + os.Getenv("HOME"), "CYPHERFRAME_FROM_PASSWORD=test-password", "CYPHERFRAME_TO_DATABASE=" + database,
	}
	said := bufio.NewReader(must(worker.StderrPipe()))
	check(worker.Start())
	if line, _ := said.ReadString('\n'); !strings.HasPrefix(line, "waiting") {
		log.Fatal(line)
	}
	go func() { _, _ = io.Copy(io.Discard, said) }() // until it ends
	return func() {
		check(worker.Process.Signal(os.Interrupt))
		check(worker.Wait())
	}
}
