package conformance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/jsonl"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

const ports = 60

func each[V any](t *testing.T, all map[string]V, test func(*testing.T, V)) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		t.Run(name, func(t *testing.T) { test(t, all[name]) })
	}
}

func cancelled(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}

func options(t *testing.T) pipeline.Options {
	return pipeline.Options{Files: file.Files{}, WorkDir: t.TempDir(), BatchSize: 10}
}

func between(from, to place, opts *pipeline.Options) pipeline.Transfer {
	opts.Connectors = map[string]graph.Connector{to.at.Scheme(): to.Connector, from.at.Scheme(): from.Connector}
	if from.at.Scheme() == to.at.Scheme() {
		opts.Connectors[to.at.Scheme()] = graph.Connector{Source: from.Source, Target: to.Target}
	}
	return pipeline.Transfer{From: from.at, To: to.at}
}

func transfer(ctx context.Context, from, to place, opts pipeline.Options) (*pipeline.Report, error) {
	t := between(from, to, &opts)
	return pipeline.Copy(ctx, t, opts)
}

func TestFormats(t *testing.T) {
	table := Must(frame.FromRows([]string{"n", "text", "x", "ok", "day", "list"}, [][]any{
		{1, "a,\"b\"\n\u00e5", 0.1, true, schema.Date(1), []int{1, 2}}, {nil, "", 2.0, nil, nil, nil},
		{-1 << 63, nil, nil, false, schema.Date(-1), []int{3}},
	}))
	for _, extension := range formats {
		t.Run(extension, func(t *testing.T) {
			dir := t.TempDir()
			ctx := t.Context()
			name := dir + "/t." + extension
			exact := file.WriteOptions{JSONL: jsonl.WriteOptions{Exact: true}}
			_, err := file.Open(ctx, name, file.ReadOptions{})
			Equal(t, errors.Is(err, fs.ErrNotExist), true)
			Fails(t, err, name)

			// A write that fails leaves the old file, and nothing else.
			OK(t, file.Write(ctx, name, table.Stream(), exact))
			broken := errors.New("broken")
			failing := Must(frame.NewStream(frame.Producer{
				Schema: table.ArrowSchema(), Next: func() (arrow.Record, error) { return nil, broken },
			}))
			Equal(t, errors.Is(file.Write(ctx, name, failing, exact), broken), true)
			Equal(t, errors.Is(file.Write(cancelled(t), name, table.Head(1).Stream(), exact), context.Canceled), true)
			Equal(t, len(Must(os.ReadDir(dir))), 1)
			got := Must(Must(file.Open(ctx, name, file.ReadOptions{})).Collect())
			SameTable(t, Must(got.Select("n", "text", "x", "ok", "list")), Must(table.Drop("day")))
			SameTable(t, Must(Must(file.Open(ctx, name, file.ReadOptions{Columns: []string{"x", "n"}})).Collect()),
				Must(table.Select("x", "n")))
			_, err = file.Open(ctx, name, file.ReadOptions{Columns: []string{"nothing"}})
			Fails(t, err, `"nothing"`)
		})
	}
}

func TestSources(t *testing.T) {
	each(t, sources, func(t *testing.T, fill func(*testing.T) place) {
		p := fill(t)
		ctx := t.Context()
		first := closing(t, Must(p.Source(ctx, p.at)))
		second := closing(t, Must(p.Source(ctx, p.at)))
		layout := Must(first.Describe(ctx, graph.Selection{}))
		Equal(t, Must(second.Describe(ctx, graph.Selection{})), layout)
		Equal(t, [2]int{len(layout.Nodes), len(layout.Relationships)}, [2]int{1, 1})

		// Pieces hold each row once, go through a checkpoint with no secret, and are read by
		// another process, side by side.
		table := layout.Tables[layout.Nodes[0].Table]
		if table.File != "" { // a job reads such a table itself
			first, second = file.Files{}, file.Files{}
		}
		stored := Must(json.Marshal(Must(first.Pieces(ctx, table))))
		Equal(t, regexp.MustCompile("test-password|secret").Match(stored), false)
		var pieces []graph.Piece
		OK(t, json.Unmarshal(stored, &pieces))
		found := make([][]any, len(pieces))
		group := errgroup.Group{}
		for i, piece := range pieces {
			group.Go(func() (err error) {
				found[i], err = numbers(second.Read(ctx, table, piece))
				return err
			})
		}
		OK(t, group.Wait())
		all := slices.SortedFunc(slices.Values(slices.Concat(found...)), func(a, b any) int {
			return cmp.Compare(a.(int64), b.(int64))
		})
		Same(t, all, column.Values(func(i int) any { return i + 1 }, ports))
		_, err := numbers(second.Read(cancelled(t), table, pieces[0]))
		Equal(t, errors.Is(err, context.Canceled), true)

		export := targets["folder"](t)
		opts := options(t)
		report := Must(transfer(ctx, p, export, opts))
		Equal(t, [2]int64{report.Steps[0].Written, report.Rejected()}, [2]int64{ports, 0})
		both := between(p, export, &opts)
		Says(t, []string{Must(pipeline.Verify(ctx, both, opts)).String()},
			"no difference in 60 nodes and 59 relationships")
	})
}

func numbers(rows *frame.Stream, err error) ([]any, error) {
	if err != nil {
		return nil, err
	}
	f, err := rows.Collect()
	if err != nil || f.Len() == 0 {
		return nil, err
	}
	return f.Values("n")
}

// stopping ends a load at the first table that it opens after it has begun. Before that, a target may check the rows.
type stopping struct{ graph.Target }

func (s stopping) Load(ctx context.Context, job *graph.Job) error {
	begin, open := job.Begun, job.Open
	begun := false
	job.Begun = func() error {
		begun = true
		return begin()
	}
	job.Open = func(ctx context.Context, table string) (*frame.Stream, error) {
		if begun {
			return nil, errors.New("stopped")
		}
		return open(ctx, table)
	}
	return s.Target.Load(ctx, job)
}

func TestTargets(t *testing.T) {
	each(t, targets, func(t *testing.T, empty func(*testing.T) place) {
		from := sources["sqlite"](t)
		to := empty(t)
		ctx := t.Context()
		opts := options(t)
		status := func() [2]bool {
			s := Must(closing(t, Must(to.Target(ctx, to.at))).Status(ctx, "copy"))
			return [2]bool{s.HasData, s.Unfinished != ""}
		}
		opts.DryRun = true
		Must(transfer(ctx, from, to, opts))
		Equal(t, status(), [2]bool{false, false})

		// It remembers a run that has failed, and forgets one that has completed.
		failing := to
		failing.Target = func(ctx context.Context, at graph.Location) (graph.Target, error) {
			target, err := to.Target(ctx, at)
			return stopping{target}, err
		}
		opts.DryRun = false
		_, err := transfer(ctx, from, failing, opts)
		Fails(t, err, "stopped")
		Equal(t, status(), [2]bool{false, true})
		opts.Resume = true
		report := Must(transfer(ctx, from, to, opts))
		Equal(t, status(), [2]bool{true, false})
		Equal(t, len(report.Steps), 2)
		for _, s := range report.Steps {
			Equal(t, [2]int64{s.Read, s.Written + s.Filtered}, [2]int64{ports, ports})
		}
		_, err = transfer(ctx, from, to, options(t))
		Equal(t, errors.Is(err, pipeline.ErrRefused), true)

		if to.Source != nil {
			both := between(from, to, &opts)
			Equal(t, Must(pipeline.Verify(ctx, both, opts)).Same(), true)
		}
	})
}

func TestSinks(t *testing.T) {
	each(t, sinks, func(t *testing.T, empty func(*testing.T) func() change.Sink) {
		open := empty(t)
		ctx := t.Context()
		session := func(sink change.Sink) *change.Session {
			return &change.Session{Source: "memory", Sink: sink.Name(), Warn: func(string) {}}
		}
		start := func(position string) change.Sink {
			sink := open()
			Equal(t, Must(sink.Open(ctx, session(sink))), position)
			return sink
		}
		batch := func(m *testsync.Memory) *change.Batch {
			return &change.Batch{Events: m.Events, Position: m.Position, Phase: change.Following, CaughtUp: true}
		}
		twin := start("")
		earlier := start("")
		OK(t, earlier.Apply(ctx, batch(testsync.Ports())))
		Fails(t, twin.Apply(ctx, batch(testsync.Ports())))
		later := start("first")
		Equal(t, later.Name(), earlier.Name())
		Fails(t, earlier.Apply(ctx, batch(testsync.Renaming())))
		OK(t, later.Apply(ctx, batch(testsync.Renaming())))
		_, err := earlier.Open(ctx, session(earlier))
		Equal(t, errors.Is(err, change.ErrTakenOver), true)
		start("second")
	})
}

func TestFeeds(t *testing.T) {
	Long(t)
	each(t, feeds, func(t *testing.T, empty func(*testing.T) (func() change.Source, func(*testsync.Memory))) {
		open, happen := empty(t)
		to := testgraph.Whole(t, testgraph.Neo4j4)
		events := func() int64 {
			return Must(testsync.Once(t, open(), Must(cdc.NewSink(to.DB, cdc.SinkOptions{})), change.Options{})).
				Events()
		}
		happen(testsync.Ports())
		Equal(t, [2]int64{events(), events()}, [2]int64{3, 0})
		happen(testsync.Renaming())
		Equal(t, [2]int64{events(), events()}, [2]int64{1, 0})
		to.Has(t, "MATCH (a:Port)-[:FERRY]->(b:Port) RETURN a.name, b.name", []any{"Elder", "Brisk"})
		Equal(t, open().Name(), open().Name())
	})
}
