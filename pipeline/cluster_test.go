package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

// machines is a cluster in this process. It does each task a second time at once, as a worker would
// that was only paused.
type machines struct {
	t      *testing.T
	text   string
	folder string
	// before may end the run at the start of a stage.
	before func(stage int) error
	// lost says that another machine has taken the lead.
	lost atomic.Bool

	stages []int
	// late are the stages' tasks, to do once more.
	late []func() error
}

func (m *machines) parse() *pipeline.Pipeline {
	return Must(pipeline.Parse(filepath.Join(m.folder, "job.yaml"), []byte(m.text), nil))
}

func (m *machines) options(opts pipeline.Options) pipeline.Options {
	opts.Files = file.Files{}
	opts.WorkDir = m.t.TempDir()
	opts.Workers = 3
	opts.BatchSize = 40
	return opts
}

func (m *machines) run(opts pipeline.Options) (*pipeline.Report, error) {
	opts = m.options(opts)
	c := &cluster.Cluster{
		Folder:   filepath.Join(m.folder, "shared"),
		Storage:  storage.Local{},
		Run:      "one",
		Machines: func(context.Context) int { return 3 },
		Held: func(context.Context) error {
			if m.lost.Load() {
				return errors.New("lost")
			}
			return nil
		},
	}
	opts.Cluster = c
	c.Spread = func(ctx context.Context, name string, tasks, _ int, _ func(int, int64)) error {
		m.stages = append(m.stages, tasks)
		if m.before != nil {
			if err := m.before(len(m.stages)); err != nil {
				return err
			}
		}
		stage := Must(m.parse().OpenStage(ctx, opts, name))
		m.t.Cleanup(func() { _ = stage.Close() })
		var group errgroup.Group
		for task := range tasks {
			do := func() error { return stage.Do(m.t.Context(), task, func(int64) {}, c.Held) }
			m.late = append(m.late, do)
			group.Go(func() (err error) {
				var twin sync.WaitGroup
				twin.Go(func() { _ = do() })
				_ = do()
				twin.Wait()
				return do()
			})
		}
		return group.Wait()
	}
	return m.parse().Run(m.t.Context(), opts)
}

func sameReports(t *testing.T, got, want *pipeline.Report) {
	t.Helper()
	for _, r := range []*pipeline.Report{got, want} {
		slices.Sort(r.Warnings)
		r.Seconds, r.Notes = 0, slices.DeleteFunc(r.Notes, func(note string) bool {
			return strings.HasPrefix(note, "made the")
		})
		for _, s := range r.Steps {
			s.Seconds, s.ConstraintsCreated = 0, nil // only the attempt that has made one knows
			for i := range s.Rejects {
				s.Rejects[i].Err = nil // it stays on its machine
			}
		}
	}
	Equal(t, got, want)
}

func newMachines(t *testing.T, g *testgraph.Graph) *machines {
	m := &machines{t: t, folder: t.TempDir(), text: `version: 1
to: ` + g.URL + `
after: [RETURN 1]
tables:
  people: {file: people.csv}
  knows: {file: knows.csv}
  notes: {table: people, steps: [{select: [n]}]}
nodes:
  - {table: people, labels: [Person], key: [id]}
  - {table: notes, labels: [Note], mode: create}
relationships:
  - {table: knows, type: KNOWS, source: {label: Person, key: {id: a}}, target: {label: Person, key: {id: b}}}
  - {table: knows, type: MET, mode: create,
     source: {label: Person, key: {id: a}}, target: {label: Person, key: {id: b}}}
`}
	people, knows := "id,n\n,0\n", "a,b,w\n1,,0\n"
	for i := range 1500 {
		people, knows = people+fmt.Sprintf("%d,%d\n", i%1400, i), knows+fmt.Sprintf("%d,%d,%d\n", i*7%1410, i*i%50, i)
	}
	OK(t, errors.Join(os.WriteFile(m.folder+"/people.csv", []byte(people), 0o644),
		os.WriteFile(m.folder+"/knows.csv", []byte(knows), 0o644)))
	return m
}

func TestAClusterGivesWhatOneMachineDoes(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	m := newMachines(t, g)
	opts := pipeline.Options{Rejects: m.folder + "/rejects"}
	rejects := func() string {
		rows := Must(
			Must(parquet.Open(t.Context(), opts.Rejects+"/knows-MET.rejects.parquet", parquet.ReadOptions{})).Collect())
		return fmt.Sprint(Must(Must(rows.Sort("w")).Values("<reject.row>")))
	}
	want := Must(m.parse().Run(t.Context(), m.options(opts)))
	dump := g.Dump(t)
	rejected := rejects()
	g.Wipe(t)
	OK(t, os.RemoveAll(opts.Rejects))

	// The run is lost in the middle of the last table, and each earlier task comes back to life.
	m.before = func(stage int) error {
		if stage != 12 {
			return nil
		}
		for _, do := range m.late {
			_ = do()
		}
		return errors.New("lost")
	}
	_, err := m.run(opts)
	Fails(t, err, "lost")
	_, err = m.parse().Run(t.Context(), m.options(pipeline.Options{Resume: true, Rejects: opts.Rejects}))
	Fails(t, err, "resume it with Options.Cluster")
	var late []error
	opts.Progress = func(p graph.Progress) {
		if p.Step == "running the statements after" { // the checkpoints are gone by now
			late = append(late, m.late[len(m.late)-1]())
		}
	}
	got := Must(m.run(opts))
	Fails(t, errors.Join(late...), "taken over")
	sameReports(t, got, want)
	Equal(t, g.Dump(t), dump)
	Equal(t, rejects(), rejected)
	Equal(t, m.stages[:5], []int{1, 1, 3, 3, 3})
}

func TestABadRowStopsEveryShareBeforeItWrites(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	report, err := newMachines(t, g).run(pipeline.Options{})
	Equal(t, errors.As(err, new(graph.Reject)), true)
	Fails(t, err, "table people", `row 1, column "id": the key is null`)
	Equal(t, [2]int64{report.Steps[0].Rejected, report.Steps[0].NotAttempted}, [2]int64{1, 1500})
	g.Has(t, "MATCH (n:Person) RETURN n")
}

// sqlJob copies six rows, each a piece of its own, from SQL to a file. It gives the job, and a look at the file.
func sqlJob(t *testing.T, db *testsql.DB) (*machines, pipeline.Options, func() []any) {
	if db.Kind == testsql.SQLite {
		db.Run("PRAGMA journal_mode = WAL")
	}
	db.Run("CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER); INSERT INTO t VALUES (10, 0), (20, 0), (30, 0), " +
		"(40, 0), (50, 0), (60, 0)")
	m := &machines{t: t, folder: t.TempDir()}
	m.text = fmt.Sprintf("{version: 1, from: %q, tables: {t: {relation: t, output: t.parquet}}}", db.URL)
	scheme := graph.Location{URL: db.URL}.Scheme()
	connectors := map[string]graph.Connector{scheme: sqldb.Connector(sqldb.Options{PieceRows: 1})}
	return m, pipeline.Options{Connectors: connectors}, func() []any {
		rows := Must(parquet.Open(t.Context(), m.folder+"/t.parquet", parquet.ReadOptions{}))
		return Must(Must(rows.Collect()).Values("v"))
	}
}

func TestAClusterReadsSQLAtTheLeadsMoment(t *testing.T) {
	t.Parallel()
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		m, opts, values := sqlJob(t, db)
		m.before = func(int) error {
			db.Run("UPDATE t SET v = v + 1")
			return nil
		}
		Equal(t, Must(m.run(opts)).Warnings, nil)
		Same(t, values(), []any{0, 0, 0, 0, 0, 0})
		// PostgreSQL has a stage of reads before the one that writes the file.
		Equal(t, len(m.stages) == 2, db.Kind == testsql.Postgres)
	})
}

// unshared hides a source's snapshot, so that workers read it, as they did for SQLite in the first release.
type unshared struct{ graph.Source }

func TestANewLeadKeepsThePiecesThatWereRead(t *testing.T) {
	t.Parallel()
	for _, byWorkers := range []bool{false, true} {
		db := testsql.New(t, testsql.SQLite)
		m, opts, values := sqlJob(t, db)
		first := opts
		if byWorkers {
			first.Connectors = map[string]graph.Connector{"sqlite": {
				Source: func(ctx context.Context, at graph.Location) (graph.Source, error) {
					source, err := opts.Connectors["sqlite"].Source(ctx, at)
					return unshared{source}, err
				},
			}}
		}
		m.before = func(stage int) error {
			if byWorkers && stage == 1 {
				return nil
			}
			return errors.New("lost")
		}
		_, err := m.run(first)
		Fails(t, err, "lost")
		db.Run("UPDATE t SET v = 1")
		m.before = nil
		Equal(t, Must(m.run(opts)).Warnings, nil)
		Same(t, values(), []any{0, 0, 0, 0, 0, 0})
	}
}

func TestALeadThatIsLostWhileItReadsIsResumed(t *testing.T) {
	t.Parallel()
	db := testsql.New(t, testsql.SQLite)
	m, opts, values := sqlJob(t, db)
	opts.ReadWorkers = 1
	first := opts
	first.Progress = func(p graph.Progress) {
		if p.Step == "reading pieces" && p.Done == 2 {
			m.lost.Store(true)
		}
	}
	_, err := m.run(first)
	Fails(t, err, "lost")
	db.Run("UPDATE t SET v = 1")
	m.lost.Store(false)
	Says(t, Must(m.run(opts)).Warnings, "two moments")
	Same(t, values(), []any{0, 0, 1, 1, 1, 1})
}

func TestStepsSpreadByRowGroup(t *testing.T) {
	if testing.Short() {
		t.Skip("its table is large")
	}
	t.Parallel()
	m := &machines{t: t, folder: t.TempDir()}
	numbers := make([]int64, 600_000)
	for i := range numbers {
		numbers[i] = int64(i)
	}
	OK(t, parquet.Write(t.Context(), m.folder+"/in.parquet", Must(frame.FromColumns([]string{"i"}, numbers)).Stream(),
		parquet.WriteOptions{RowGroupRows: 70_000}))
	// The parts of the second disagree on its type, and the third fails.
	for expression, stages := range map[string][]int{
		"i * 2": {3, 1}, "i < 300000 ? i : 'x'": {3, 1}, "i * 20000000000000": {3},
	} {
		m.text, m.stages = `{version: 1, tables: {t: {file: in.parquet, output: out.parquet, steps: [{filter: `+
			`"i % 1000 == 0"}, {derive: {d: "`+expression+`"}}]}}}`, nil
		want, wanted := m.parse().Run(t.Context(), m.options(pipeline.Options{}))
		local, _ := os.ReadFile(m.folder + "/out.parquet")
		OK(t, os.RemoveAll(m.folder+"/out.parquet"))
		got, err := m.run(pipeline.Options{})
		spread, _ := os.ReadFile(m.folder + "/out.parquet")
		Equal(t, fmt.Sprint(err), fmt.Sprint(wanted))
		sameReports(t, got, want)
		Equal(t, spread, local)
		Equal(t, m.stages, stages)
		OK(t, os.RemoveAll(m.folder+"/out.parquet"))
	}
}
