package main

import (
	"bufio"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/connectors/cdc"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

// running is a sync in a process of its own, with its metrics on.
type running struct {
	*exec.Cmd
	t       *testing.T
	metrics string
	ended   chan error

	mu  sync.Mutex
	log strings.Builder
}

func startSync(t *testing.T, args ...string) *running {
	r := &running{
		t:     t,
		Cmd:   command(t.Context(), t.TempDir(), append([]string{"sync", "--metrics", "127.0.0.1:0"}, args...)...),
		ended: make(chan error, 1),
	}
	r.Args = append(r.Args, "--batch-size", "200") // the last one counts
	pipe := Must(r.StderrPipe())
	r.Stdout = r.Stderr
	OK(t, r.Start())
	lines := bufio.NewScanner(pipe)
	lines.Scan()
	address, serving := strings.CutPrefix(lines.Text(), "serving ")
	r.metrics = strings.TrimSuffix(address, "/metrics")
	if !serving {
		t.Fatal(lines.Text())
	}
	go func() {
		for lines.Scan() {
			r.mu.Lock()
			r.log.WriteString(lines.Text() + "\n")
			r.mu.Unlock()
		}
		r.ended <- r.Wait()
	}()
	return r
}

func (r *running) output() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

// await polls a path until it says something.
func (r *running) await(path, phrase string) {
	r.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline) &&
		len(r.ended) == 0; time.Sleep(50 * time.Millisecond) {
		if answer, err := http.Get(r.metrics + path); err == nil {
			body, _ := io.ReadAll(answer.Body)
			_ = answer.Body.Close()
			if strings.Contains(answer.Status+string(body), phrase) {
				return
			}
		}
	}
	r.t.Fatalf("%s never said %q:\n%s", path, phrase, r.output())
}

// end fails if the process has not lived until now.
func (r *running) end(signal os.Signal) error {
	r.t.Helper()
	if len(r.ended) > 0 {
		r.t.Fatalf("sync has ended by itself:\n%s", r.output())
	}
	OK(r.t, r.Process.Signal(signal))
	return <-r.ended
}

// outage stops a server until each sync has noticed.
func outage(t *testing.T, server string, all ...*running) {
	Services(t, "stop", server)
	defer Services(t, "start", server) // other tests need it, whatever happens
	for _, r := range all {
		r.await("/health", "503")
	}
}

func TestSyncThroughKillsAndOutages(t *testing.T) {
	for _, way := range []string{"directly", "through Kafka"} {
		t.Run(way, func(t *testing.T) {
			from := testsync.Source(t)
			to := testgraph.Whole(t, testgraph.Neo4j2026)
			topic := testsync.NewTopic(t)
			legs := [][]string{{from.URL, to.URL, "--capture", "trigger"}}
			if way != "directly" {
				legs = [][]string{{from.URL, topic.URL, "--capture", "trigger"}, {topic.URL, to.URL}}
			}
			writers := testsync.Write(t, from, true, 100*time.Millisecond)
			random := rand.New(rand.NewPCG(1, 1))
			writers.Await(t, 150)
			var syncs []*running
			for _, leg := range legs {
				syncs = append(syncs, startSync(t, leg...))
				for !strings.Contains(syncs[len(syncs)-1].output(), "copying") {
					syncs[len(syncs)-1].await("/health", "ok")
				}
			}
			t.Cleanup(func() {
				for i := 0; i < len(syncs) && t.Failed(); i++ {
					t.Logf("sync %d has said:\n%s", i, syncs[i].output())
				}
			})
			kill := func(times int) {
				for range times {
					at := random.IntN(len(syncs))
					_ = syncs[at].end(os.Kill)
					syncs[at] = startSync(t, legs[at]...)
					writers.Await(t, random.Int64N(40))
				}
			}
			kill(8)
			outage(t, testgraph.Neo4j2026, syncs[len(syncs)-1])
			if len(syncs) > 1 {
				outage(t, "kafka", syncs...)
			}
			for _, r := range syncs {
				r.await("/health", "200")
			}
			kill(8)
			for i, r := range syncs {
				r.await("/metrics", "cypherframe_sync_following 1")
				OK(t, r.end(syscall.SIGTERM))
				Says(t, []string{r.output()}, "relationships")
				writers.Stop()
				Says(t, []string{shell(t, from, ".", "cypherframe sync --once "+strings.Join(legs[i], " "))},
					"has caught up")
			}
			t.Log(writers.Commits.Load(), "commits")
			Says(t, []string{shell(t, from, ".", "cypherframe verify "+from.URL+" "+to.URL)}, "no difference")
			Must(cdc.Cleanup(t.Context(), from.DB))
			Must(cdc.Cleanup(t.Context(), to.DB))
			Equal(t, to.Dump(t), from.Dump(t))
		})
	}
}

func TestSyncWaitsForItsSource(t *testing.T) {
	from := testsync.Source(t)
	to := testgraph.Whole(t, testgraph.Neo4j4)
	r := startSync(t, from.URL, to.URL, "--capture", "trigger")
	r.await("/metrics", "cypherframe_sync_following 1")
	outage(t, testgraph.Neo4j5, r)
	from.Raw(t, "CREATE (:Port)")
	r.await("/metrics", `cypherframe_sync_events_total{entity="node",operation="created"} 1`)
	OK(t, r.end(syscall.SIGTERM))
	from.Has(t, "MATCH (row:_Change) RETURN row")
}

func TestDiffAddsARejectToItsFileOnce(t *testing.T) {
	from := testgraph.Whole(t, testgraph.Neo4j5)
	to := testgraph.Whole(t, testgraph.Neo4j2026)
	folder := t.TempDir()
	from.Raw(t, "CREATE (:Doc {ref: 1})-[:CITES]->(:Doc)")
	for range 3 {
		run := "cypherframe sync --once --id-property ref --rejects bad.jsonl " + from.URL + " " + to.URL
		Says(t, []string{shell(t, from, folder, run+" || echo code $?")}, "1 rejected", "code 3")
	}
	Equal(t, strings.Count(string(Must(os.ReadFile(filepath.Join(folder, "bad.jsonl")))), "\n"), 1)
}

func TestSyncSetsAsideWhatItCannotApply(t *testing.T) {
	Long(t)
	from := testsync.Source(t)
	to := testgraph.Whole(t, testgraph.Neo4j4)
	folder := t.TempDir()
	run := "cypherframe sync --once --strategy schema --capture trigger " + from.URL + " " + to.URL
	shell(t, from, folder, run)
	from.Raw(t, "CREATE (:Buoy {n: 1})")
	Says(t, []string{shell(t, from, folder, run+" || echo code $?")}, "no uniqueness constraint",
		"--rejects FILE", "code 1")
	Says(t, []string{shell(t, from, folder, run+" --rejects bad.jsonl || echo code $?")}, "1 rejected", "code 3")
	Says(t, []string{string(Must(os.ReadFile(filepath.Join(folder, "bad.jsonl"))))},
		`"after":{"labels":["Buoy"],"properties":{"n":1}}`, `"cause":"no uniqueness`)
	for flags, phrase := range map[string]string{
		"--labels A": "goes with a TO that is Kafka", "--dead-letter t": "goes with a FROM that is Kafka",
		"--metrics 9464": "HOST:PORT", "--id-label A": "keeps no marker",
	} {
		Says(t, []string{shell(t, from, folder, run+" "+flags+" || true")}, phrase)
	}
}
