// Package faults puts each kind of job through each kind of fault, on real servers behind toxiproxy.
package faults

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/graph"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// trial is one run of a job, in a folder of its own.
type trial struct {
	*testing.T
	job
	*link
	via, folder string
	neo4j       *testgraph.Graph
	process     *process
	// middle counts the marked requests up to the one at which the fault strikes.
	middle int64
	struck atomic.Bool
	// helpers are what a fault has left running.
	helpers errgroup.Group
}

func newTrial(t *testing.T, j job, g *testgraph.Graph, middle int64) *trial {
	r := &trial{T: t, job: j, neo4j: g, folder: t.TempDir(), middle: middle}
	r.link, r.via = newLink(t, j)
	if j.reset != nil {
		j.reset(t)
	}
	t.Cleanup(func() { _ = r.helpers.Wait() }) // after a failure
	return r
}

// prepare adds the flags that the job's command has: small batches, and a report to check.
func (r *trial) prepare(more ...string) *process {
	args := r.args(r.via)
	if args[0] != "read" {
		args = append(args, "--json")
	}
	if args[0] != "read" && r.server != "opensearch" && r.server != testgraph.Small {
		args = append(args, "--batch-size", "50")
	}
	r.process = command(r.T, r.folder, append(args, more...)...)
	return r.process
}

func (r *trial) retrying(span string) []string {
	if r.patient {
		return nil
	}
	return []string{"--retry-time", span}
}

// strike lets a rule decide on the request in the middle of the job.
func (r *trial) strike(fault func() verdict) {
	var seen atomic.Int64
	r.set(func(chunk []byte) verdict {
		if !r.marks(chunk) || seen.Add(1) != r.middle {
			return pass
		}
		r.struck.Store(true)
		return fault()
	}, always(pass))
}

// ending is what a fault allows. A job that is done must always have the right result.
type ending struct {
	// survives is set where the job must get done, unless it is fragile.
	survives bool
	// code is otherwise the exit code, and message matches the error.
	code    int
	message string
}

var lostConnection = ending{survives: true, code: 1, message: "(?i)connection"}

// faults each set up r.process, or give nil if they cannot happen to the job.
var faults = map[string]func(r *trial) *ending{
	"cut before a commit": func(r *trial) *ending {
		r.prepare()
		r.strike(func() verdict { return cut })
		return &lostConnection
	},
	"cut during a commit": func(r *trial) *ending {
		r.prepare()
		r.strike(func() verdict { return passAndCut })
		return &lostConnection
	},
	"cut after a commit": func(r *trial) *ending {
		r.prepare()
		r.strike(func() verdict {
			// Toxiproxy does not tell which connection an answer is on, so all are cut for a moment from the first.
			first := sync.OnceValue(time.Now)
			r.set(always(pass), func([]byte) verdict {
				if time.Since(first()) < 100*time.Millisecond {
					return cut
				}
				return pass
			})
			return pass
		})
		return &lostConnection
	},
	"a hang": func(r *trial) *ending {
		p := r.prepare(append(r.retrying("1s"), "--connect-timeout", "1s")...)
		if r.server == "gremlin" {
			p.Args = append(p.Args, "--transaction-timeout", "2s")
		}
		r.strike(func() verdict {
			r.set(always(swallow), always(swallow))
			r.helpers.Go(func() error {
				for start := time.Now(); r.patient && time.Since(start) < hangs; time.Sleep(50 * time.Millisecond) {
					if strings.Contains(p.messages(), "waiting: ") {
						return r.mend()
					}
				}
				return nil
			})
			return swallow
		})
		return &ending{
			survives: r.patient, code: 1, message: "(?i)stopped answering|no connection|no answer|unavailable",
		}
	},
	"a restart": func(r *trial) *ending {
		r.prepare(r.retrying("3m")...)
		r.strike(func() verdict {
			r.helpers.Go(func() error {
				// The job sees the server stop, but not an empty one.
				err := exec.Command(Script("services.sh"), "stop", r.server).Run()
				if r.refill != nil {
					r.set(always(cut), always(cut))
				} else {
					r.set(always(pass), always(pass))
				}
				err = errors.Join(err, exec.Command(Script("services.sh"), "start", r.server).Run())
				if err == nil && r.refill != nil {
					r.refill(r.T)
					r.set(always(pass), always(pass))
				}
				return err
			})
			r.set(always(swallow), always(pass)) // or the job could end first
			return pass
		})
		return &lostConnection
	},
	"a full disk": func(r *trial) *ending {
		if r.diskless {
			return nil
		}
		p := r.prepare()
		p.Path = Must(exec.LookPath("bash"))
		p.Args = append([]string{"bash", "-c", `ulimit -f 1 && exec "$@"`, "-"}, p.Args...)
		r.struck.Store(true)
		return &ending{code: 1, message: "file too large"}
	},
	"Ctrl-C": func(r *trial) *ending {
		p := r.prepare()
		started := make(chan struct{})
		r.strike(func() verdict {
			<-started
			_ = p.Process.Signal(os.Interrupt) // the exit code tells
			time.Sleep(200 * time.Millisecond)
			return pass
		})
		OK(r, p.Start())
		close(started)
		return &ending{code: 130, message: "interrupted"}
	},
	"a closed pipe": func(r *trial) *ending {
		reader, writer, err := os.Pipe()
		OK(r, errors.Join(err, reader.Close()))
		r.Cleanup(func() { _ = writer.Close() })
		p := r.prepare()
		p.Stdout, p.Stderr = writer, writer
		if p.Args[1] != "read" {
			r.done = 141
		}
		r.struck.Store(true)
		return &ending{survives: true}
	},
}

// lanes gives the jobs that run one after another with each Neo4j. The two lanes have no server in common, so they
// run side by side, and wait out their restarts and timeouts together.
var lanes = map[string][]string{
	testgraph.Neo4j4: {
		"write nodes", "write relationships", "write query", "read relationships", "read query", "export",
		"export as CSV", "export with dense ids",
		"a hashed subgraph",
	},
	testgraph.Neo4j2026: {
		"from PostgreSQL", "from MariaDB to the importer", "from Gremlin", "to PostgreSQL", "to MariaDB",
		"sync to a folder", "sync to Kafka", "sync from Kafka", "to a search index",
	},
}

func TestEveryJobThroughEveryFault(t *testing.T) {
	rest := maps.Clone(jobs)
	var running sync.WaitGroup
	for server, names := range lanes {
		for _, name := range names {
			delete(rest, name)
		}
		running.Go(func() { runJobs(t, server, names) })
	}
	running.Wait()
	// These need servers of both lanes.
	runJobs(t, testgraph.Neo4j4, slices.Sorted(maps.Keys(rest)))
}

func runJobs(t *testing.T, server string, names []string) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) { throughEveryFault(t, name, testgraph.Whole(t, server)) })
	}
}

func throughEveryFault(t *testing.T, name string, g *testgraph.Graph) {
	j := jobs[name](t, g)
	want, marked := cleanRun(t, j, g)
	for _, fault := range slices.Sorted(maps.Keys(faults)) {
		t.Run(fault, func(t *testing.T) {
			for tries := 1; ; tries++ {
				r := newTrial(t, j, g, marked/2+1)
				if allowed := faults[fault](r); allowed == nil {
					return
				} else if fault != "a hang" || tries == 3 || r.reachesFault() {
					r.check(*allowed, want)
					return
				}
			}
		})
	}
	if !j.heavy {
		return
	}
	t.Run("a transaction out of memory", func(t *testing.T) {
		small := testgraph.Whole(t, testgraph.Small)
		r := newTrial(t, jobs[name](t, small), small, 0)
		r.set(always(pass), func(chunk []byte) verdict {
			r.struck.CompareAndSwap(false, has("db.memory.transaction.max")(chunk))
			return pass
		})
		r.again = nil
		r.prepare()
		// A sync may fail, since it cannot divide every change.
		r.check(ending{survives: !r.patient, code: 1, message: `db\.memory\.transaction\.max`}, want)
	})
}

// reachesFault runs the job. A busy machine can outlast its short timeouts before the fault, and
// such a trial shows nothing.
func (r *trial) reachesFault() bool {
	r.process.wait()
	if !r.struck.Load() {
		r.Logf("it has ended before the fault:\n%s", r.process.messages())
		r.Stop()
	}
	return r.struck.Load()
}

// cleanRun gives the result with no fault, and the number of marked requests.
func cleanRun(t *testing.T, j job, g *testgraph.Graph) (result []string, marked int64) {
	r := newTrial(t, j, g, 0)
	defer r.Stop()
	var seen atomic.Int64
	r.set(func(chunk []byte) verdict {
		if j.marks(chunk) {
			seen.Add(1)
		}
		return pass
	}, always(pass))
	if code, _ := r.prepare().wait(); code != j.done {
		t.Fatalf("with no fault, the exit code is %d:\n%s", code, r.process.messages())
	}
	result = j.result(t, r.folder)
	Equal(t, len(strings.Join(result, "")) > 5*rows && seen.Load() > 0, true)
	return result, seen.Load()
}

func (r *trial) check(allowed ending, want []string) {
	code, report := r.process.wait()
	messages := r.process.messages()
	OK(r, errors.Join(r.helpers.Wait(), r.mend()))
	r.Logf("exit code %d\n%s", code, messages)
	Equal(r, r.struck.Load(), true)
	r.checkReport(report)
	r.checkFiles(code == r.done)
	if code != r.done {
		if allowed.survives && !r.fragile || code != allowed.code ||
			!regexp.MustCompile(allowed.message).MatchString(messages) {
			r.Fatalf("the job must end as in %+v", allowed)
		} else if r.again == nil {
			return
		} else if code, _ = r.prepare(r.again...).wait(); code != r.done {
			r.Fatalf("run again, the exit code is %d:\n%s", code, r.process.messages())
		}
		r.checkFiles(true)
	}
	Equal(r, r.result(r.T, r.folder), want)
}

// checkReport compares it with what Neo4j holds.
func (r *trial) checkReport(text string) {
	if r.stored == "" || r.process.Stdout != &r.process.out {
		return
	}
	var report struct {
		graph.Report
		Steps                []graph.Report
		Nodes, Relationships change.Counts
	}
	OK(r, json.Unmarshal([]byte(text), &report))
	least := report.Nodes.Created + report.Relationships.Created
	unknown := int64(0)
	for _, s := range append(report.Steps, report.Report) {
		Equal(r, s.Written+s.Folded+s.Filtered+s.Rejected+s.NotAttempted+s.Unknown, s.Read)
		least += s.Written
		unknown += s.Unknown
	}
	if r.patient { // a sync counts what was confirmed, and learns of one more batch from its position
		unknown = 50
	}
	if stored := r.neo4j.Raw(r, r.stored)[0][0].(int64); stored < least || stored > least+unknown {
		r.Fatalf("Neo4j holds %d rows, but the report is %s", stored, text)
	}
}

// checkFiles allows only whole files. Of temporary ones, it allows what a job needs to resume, or
// to know that it has completed.
func (r *trial) checkFiles(done bool) {
	OK(r, filepath.WalkDir(r.folder, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(r.folder, path)
		switch {
		case err != nil || entry.IsDir():
			return err
		case strings.HasSuffix(name, ".tmp"), name == r.last && !done:
			return fmt.Errorf("%s is left", name)
		case strings.HasPrefix(name, "temp/") && (!strings.Contains(name, "/cypherframe-copy-") ||
			done && entry.Name() != "job.json" && entry.Name() != "lock"):
			return fmt.Errorf("%s is left", name)
		case file.FormatOf(name) == file.Parquet || file.FormatOf(name) == file.Arrow || entry.Name() == "bad.csv":
			rows, err := file.Open(r.Context(), path, file.ReadOptions{CSV: csv.ReadOptions{KeepInvalid: true}})
			if err != nil {
				return err
			}
			whole, err := rows.Collect()
			if entry.Name() == "bad.csv" && err == nil {
				Same(r, Must(whole.Values("pad")), []any{pad})
			}
			return err
		}
		return nil
	}))
}

func TestEveryFormatStopsQuietlyAtAClosedPipe(t *testing.T) {
	g := fill(t, testgraph.Whole(t, testgraph.Neo4j4), nodes)
	for _, format := range []string{"table", "csv", "jsonl", "parquet", "arrow"} {
		reader, writer, err := os.Pipe()
		OK(t, errors.Join(err, reader.Close()))
		p := command(t, t.TempDir(), "read", "nodes", "--url", g.URL, "--format", format)
		p.Stdout = writer
		code, _ := p.wait()
		OK(t, writer.Close())
		Equal(t, fmt.Sprint(format, " ", code, " ", p.messages()), format+" 141 ")
	}
}
