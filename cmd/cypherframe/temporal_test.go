package main

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	enums "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/proto"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

// fleet is worker processes on a queue of their own.
type fleet struct {
	t            *testing.T
	queue, flags string
	workers      []*exec.Cmd

	mu sync.Mutex
	// lines are those of all, each after its worker's number.
	lines []string
}

func newFleet(t *testing.T, workers int, shared string) *fleet {
	t.Setenv("TEMPORAL_ADDRESS", Temporal(t))
	f := &fleet{t: t, queue: "test-" + rand.Text()[:8]}
	f.flags = " --temporal $TEMPORAL_ADDRESS --task-queue " + f.queue + " --work-dir " + shared
	for i := range workers {
		w := exec.CommandContext(t.Context(), "cypherframe", "worker", "--task-queue", f.queue, "--tasks",
			"2", "--work-dir", t.TempDir())
		w.Env = append(os.Environ(), "CYPHERFRAME_FROM_PASSWORD=test-password", "CYPHERFRAME_TO_PASSWORD=test-password",
			"SECRET=test-password")
		lines := bufio.NewScanner(Must(w.StderrPipe()))
		ended := make(chan bool)
		OK(t, w.Start())
		lines.Scan()
		Says(t, []string{lines.Text()}, "waiting for work")
		go func() {
			for lines.Scan() {
				f.mu.Lock()
				f.lines = append(f.lines, fmt.Sprint(i, " ", lines.Text()))
				f.mu.Unlock()
			}
			_ = w.Wait() // it is killed
			close(ended)
		}()
		t.Cleanup(func() {
			<-ended
			if t.Failed() && i == 0 {
				t.Log(strings.Join(f.log(), "\n"))
			}
		})
		f.workers = append(f.workers, w)
	}
	return f
}

func (f *fleet) log() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.lines)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came to %s", what)
		}
	}
}

// await gives the worker whose line first matches.
func (f *fleet) await(pattern string) (worker int) {
	f.t.Helper()
	eventually(f.t, pattern, func() bool {
		lines := f.log()
		at := slices.IndexFunc(lines, regexp.MustCompile(pattern).MatchString)
		if at >= 0 {
			worker = int(lines[at][0] - '0')
		}
		return at >= 0
	})
	return worker
}

func (f *fleet) signal(worker int, signal syscall.Signal) {
	OK(f.t, f.workers[worker].Process.Signal(signal))
}

func (f *fleet) checkHistories(hidden ...string) {
	ctx := f.t.Context()
	temporal := Must(client.DialContext(ctx, client.Options{HostPort: os.Getenv("TEMPORAL_ADDRESS")}))
	defer temporal.Close()
	runs := Must(temporal.ListWorkflow(ctx,
		&workflowservice.ListWorkflowExecutionsRequest{Query: "TaskQueue = '" + f.queue + "'"})).GetExecutions()
	Equal(f.t, len(runs) > 1, true)
	for _, run := range runs {
		for events := temporal.GetWorkflowHistory(ctx, run.Execution.WorkflowId, run.Execution.RunId, false,
			enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event := Must(proto.Marshal(Must(events.Next())))
			if slices.ContainsFunc(hidden, func(text string) bool { return bytes.Contains(event, []byte(text)) }) {
				f.t.Fatalf("history has %q", event)
			}
		}
	}
}

func tableOf(output string) (rows []string) {
	return regexp.MustCompile(`(?m)^.*  [\d,]+$`).FindAllString(output, -1)
}

func TestTemporalThroughKillsAndPauses(t *testing.T) {
	first := testgraph.Whole(t, testgraph.Neo4j5)
	second := testgraph.Whole(t, testgraph.Neo4j2026)
	db := testsql.New(t, testsql.Postgres)
	_, bucket := S3(t)
	db.Run(
		`CREATE TABLE person (id int PRIMARY KEY, name text);
		INSERT INTO person SELECT i, 'person ' || i FROM generate_series(1, 4000) i;
		CREATE TABLE visit (host int REFERENCES person, n int);
		INSERT INTO visit SELECT i * i % 4000 + 1, i % 3 FROM generate_series(1, 6000) i;
		DO $$ BEGIN FOR t IN 1..20 LOOP EXECUTE format('CREATE TABLE t%s AS SELECT generate_series(1, 30) AS n', t);
		END LOOP; END $$`)
	writing := func(g *testgraph.Graph, share string) func(*fleet) {
		return func(f *fleet) {
			eventually(f.t, share, func() bool {
				return len(g.Raw(f.t, "MATCH (e:_Cypherframe {kind: 'batch'}) WHERE e.step =~ $share RETURN 1 LIMIT 3",
					"share", share)) == 3
			})
		}
	}
	for _, c := range []struct {
		name, from, to string
		// midway returns at the moment for the faults. The killed and the paused worker are counted from the lead.
		midway         func(*fleet)
		killed, paused int
	}{
		{"PostgreSQL to Neo4j", db.URL, first.URL, writing(first, `nodes.*share.*`), 1, 2},
		{"Neo4j to Parquet", first.URL, bucket + "/export", func(f *fleet) { f.await("task 6,") }, 0, 1},
		{"Parquet to Neo4j", bucket + "/export", second.URL, writing(second, `relationships.*share\.1\..*`), 1, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFleet(t, 3, bucket+"/work")
			both := " " + c.from + " " + c.to
			id := strings.TrimSpace(shell(t, first, ".",
				"cypherframe copy --no-wait --workers 3 --batch-size 20"+both+f.flags+" 2>/dev/null"))
			lead := f.await("lead, attempt 1")
			c.midway(f)
			f.signal((lead+c.killed)%3, syscall.SIGKILL)
			f.signal((lead+c.paused)%3, syscall.SIGSTOP)
			lost := time.Now()
			f.await(fmt.Sprintf("^%d .*attempt [2-9]", (lead+3-c.killed-c.paused)%3))
			t.Log("another worker had the work after", time.Since(lost).Round(time.Second))
			f.signal((lead+c.paused)%3, syscall.SIGCONT)
			got := tableOf(shell(t, first, ".", "cypherframe job attach "+id))
			Equal(t, len(got) > 20, true)
			Equal(t, got, tableOf(shell(t, first, t.TempDir(), "cypherframe copy "+c.from+" local")))
			Says(t, []string{shell(t, first, ".", "cypherframe verify"+both)},
				"no difference in 10,600 nodes and 6,000 relationships")
			f.checkHistories("test-password", "person 1")
		})
	}
	second.Has(t, "MATCH (n) WHERE n:_Cypherframe OR n._cypherframe IS NOT NULL RETURN n")
}

func TestTemporalBadInputCancelAndResume(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j4)
	folder := t.TempDir()
	db := testsql.New(t, testsql.Postgres)
	db.Run("CREATE TABLE item (id int PRIMARY KEY, code text); INSERT INTO item SELECT i, " +
		"nullif('secret ' || i, 'secret 7') FROM generate_series(1, 2000) i")
	f := newFleet(t, 2, folder+"/work")
	run := func(command string) string { return shell(t, g, folder, command+" || echo code $?") }
	text := `{version: 1, from: "` + strings.Replace(db.URL, "test-password", "${SECRET}", 1) + `", to: "` + g.URL +
		`", nodes: [{table: t, labels: [Item], key: [code]}],
		tables: {t: {query: "SELECT code, 1 / (id - @zero::int) AS r FROM item", params: {zero: "${ZERO}"}}}}`
	OK(t, os.WriteFile(folder+"/items.yaml", []byte(text), 0o644))
	items := " cypherframe run items.yaml --workers 2 --batch-size 1" + f.flags
	Says(t, []string{run("ZERO=5" + items)}, "read table t", "division by zero", "code 1")
	Says(t, []string{run(items)}, "items.yaml:2", "ZERO", "code 2")
	Says(t, []string{run("ZERO=0 SECRET=test-password" + items)}, `row 7, column "code"`, "--rejects FOLDER", "code 1")
	Equal(t, slices.ContainsFunc(f.log(), regexp.MustCompile("attempt [2-9]").MatchString), false)

	items = "ZERO=0" + items + " --resume --rejects bad"
	id := strings.TrimSpace(run(items + " --no-wait"))
	Says(t, []string{run(items)}, "is running", "code 1")
	eventually(t, "a write", func() bool { return len(g.Raw(t, "MATCH (n:Item) RETURN 1 LIMIT 1")) > 0 })
	Says(t, []string{run("cypherframe job cancel " + id + "; cypherframe job attach " + id)}, "not attempted",
		"--resume", "was cancelled", "code 1")
	Says(t, []string{words(run("cypherframe job list"))}, id+" cancelled")
	Says(t, []string{words(run(items))}, "t (:Item) 2,000 1,999 1", "bad/t.rejects.parquet", "code 3")
	g.Has(t, "MATCH (n) RETURN count(n)", []any{1999})
	f.checkHistories("test-password", "secret ", "the key is null")
	for _, name := range Must(filepath.Glob(folder + "/work/*")) {
		Equal(t, bytes.Contains(Must(os.ReadFile(name)), []byte("test-password")), false)
	}

	OK(t, os.WriteFile(folder+"/items.yaml", []byte(strings.Replace(text, "${SECRET}", "hunter2", 1)), 0o644))
	for command, phrase := range map[string]string{
		items: "has a password", "cypherframe copy a b --temporal x:1": "needs --work-dir",
		"cypherframe copy a b --no-wait": "go with --temporal", "cypherframe job attach nothing": "there is no job",
	} {
		Says(t, []string{run(command)}, phrase)
	}
}
