package main

import (
	"encoding/csv"
	"fmt"
	"io"
	"log"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file has the jobs that go from MySQL to the importer's files.

// jobBoard is a database of examples/spring/jobs.sql.
type jobBoard struct {
	// server is MySQL, of which only the CPU time is asked.
	*server
	address *url.URL
	out     string
	rows    int
	filled  bool
}

func (b *jobBoard) client(args ...string) *exec.Cmd {
	password, _ := b.address.User.Password()
	command := exec.Command(services("path", "mysql")+"/mysql", append([]string{
		"--no-defaults", "-h", b.address.Hostname(), "-P", b.address.Port(), "-u", b.address.User.Username(),
		"--default-character-set=utf8mb4", "--batch", "--quick",
	}, args...)...)
	command.Env = []string{"MYSQL_PWD=" + password}
	return command
}

func (b *jobBoard) name() string { return fmt.Sprint("jobs", b.rows) }

// ready leaves no file of the last run, and nothing for the disk to catch up on.
func (b *jobBoard) ready() {
	if !b.filled {
		log.Printf("building %s", b.name())
		fill := b.client()
		fill.Stdin = strings.NewReader(fmt.Sprintf("DROP DATABASE IF EXISTS %s; CREATE DATABASE %[1]s; USE %[1]s; "+
			"SET @rows = %d;\n%s", b.name(), b.rows, must(os.ReadFile("examples/spring/jobs.sql"))))
		b.watch(fill)
		b.filled = true
		b.dump() // into the server's cache
	}
	check(os.RemoveAll(b.out))
	syscall.Sync()
}

func (b *jobBoard) dump() sample {
	b.ready()
	check(os.MkdirAll(b.out, 0o777))
	file := must(os.Create(b.out + "/dump.tsv"))
	defer func() { check(file.Close()) }()
	command := b.client("--skip-column-names", b.name(),
		"-e", "SELECT * FROM company; SELECT * FROM person; SELECT * FROM job; SELECT * FROM applied_to")
	command.Stdout = file
	return b.watch(command)
}

func (b *jobBoard) convert() sample {
	b.ready()
	return b.process("", "bin/cypherframe", "copy", b.address.String()+"/"+b.name(), "bulk:"+b.out+"/files",
		"--work-dir", b.out+"/work")
}

// verify joins the relationships to their nodes again, and compares a sum over the keys of each
// pair with the database's.
func (b *jobBoard) verify(c contestant) {
	if c.name != ours {
		expectLines(c, b.out+"/dump.tsv", b.rows)
		return
	}
	keys := map[string]int64{}
	got := ""
	for _, name := range must(filepath.Glob(b.out + "/files/*.csv")) { // the nodes come first
		file := must(os.Open(name))
		lines := csv.NewReader(file)
		key := slices.Index(must(lines.Read()), "id:long")
		count := 0
		sum := int64(0)
		for line, err := lines.Read(); err != io.EOF; line, err = lines.Read() {
			check(err)
			if key >= 0 {
				keys[strings.Clone(line[0])] = must(strconv.ParseInt(line[key], 10, 64))
			} else {
				sum += keys[line[0]] * keys[line[1]] % 9973
			}
			count++
		}
		got += fmt.Sprintf("%d\t%d\n", count, sum)
		check(file.Close())
	}
	want := must(b.client("--skip-column-names", b.name(), "-e",
		`SELECT COUNT(*), 0 FROM company; SELECT COUNT(*), 0 FROM job; SELECT COUNT(*), 0 FROM person;
		SELECT COUNT(*), SUM(person_id * job_id % 9973) FROM applied_to;
		SELECT COUNT(*), SUM(id * company_id % 9973) FROM job;
		SELECT COUNT(posted_by), SUM(id * posted_by % 9973) FROM job`).Output())
	if got != string(want) {
		log.Fatalf("the files have these counts and sums:\n%sand the database:\n%s", got, want)
	}
}

func sqlJobs(scale float64) (jobs []job) {
	mysql := &server{home: filepath.Join(filepath.Dir(bench.home), "mysql")}
	for _, rows := range []int{1_000_000, 5_000_000} {
		b := &jobBoard{
			server:  mysql,
			address: must(url.Parse(services("url", "mysql"))),
			out:     bench.file("sql"),
			rows:    max(scaled(rows, scale)/100, 10) * 100,
		}
		jobs = append(jobs, job{
			name: value.Count(b.rows, "row") + " of MySQL to the importer's files", target: 0.5, verify: b.verify,
			contestants: []contestant{{name: "mysql client, as text", run: b.dump}, {name: ours, run: b.convert}},
		})
	}
	return jobs
}
