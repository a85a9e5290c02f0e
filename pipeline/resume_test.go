package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

// creating makes nodes and parallel relationships that no key could tell from their doubles. Every 25th link is bad.
func creating(t *testing.T, g *testgraph.Graph) *project {
	nodes, links := "n,v\n", "a,b\n"
	for i := range 100 {
		nodes += fmt.Sprintf("%d,%d\n", i, i)
		links += fmt.Sprintf("%d,%d\n", i%10, i%7+1000*(i%25/24))
	}
	p := newProject(t, g.URL, "nodes.csv", nodes, "links.csv", links, "job.yaml", `
version: 1
to: ${TO}
before: CREATE (:Before)
tables: {nodes: {file: nodes.csv}, links: {file: links.csv}}
nodes: {table: nodes, ref: n, mode: create}
relationships: {table: links, type: L, source: {ref: a}, target: {ref: b}, mode: create}
after: CREATE (:After)
`)
	p.opts.BatchSize, p.opts.Workers, p.opts.Rejects = 10, 1, p.path("rejects")
	return p
}

// when calls a function, once, as soon as a step has that many rows behind it.
func when(step string, rows int64, then func()) func(graph.Progress) {
	var once sync.Once
	return func(p graph.Progress) {
		if p.Step == step && p.Done >= rows {
			once.Do(then)
		}
	}
}

func (p *project) interrupt(step string, rows int64) {
	p.t.Helper()
	ctx, cancel := context.WithCancel(p.t.Context())
	defer cancel()
	opts := p.opts
	opts.Progress = when(step, rows, cancel)
	report, err := p.parse().Run(ctx, opts)
	Equal(p.t, errors.Is(err, context.Canceled) && report.Resumable, true)
}

func uninterrupted(t *testing.T, g *testgraph.Graph) []string {
	creating(t, g).mustRun()
	defer g.Wipe(t)
	return g.Dump(t)
}

func TestAResumedRunNeedsNeitherItsSettingsNorItsWorkFolder(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	want := uninterrupted(t, g)
	p := creating(t, g)
	p.interrupt("writing ()", 30)
	Fails(t, failure(p.run()), "has not completed", "Options.Resume")

	p.opts.Resume, p.opts.BatchSize = true, 7
	p.interrupt("writing [:L]", 50)
	p.opts.BatchSize = 13
	p.opts.Workers = 3
	p.opts.WorkDir = t.TempDir()
	report := p.mustRun()
	Equal(t, g.Dump(t), want)
	links := report.Steps[1]
	Equal(t, []any{links.Written, links.Rejected, links.RelationshipsCreated, links.Resumed >= 46, links.Resumed < 96},
		[]any{int64(96), int64(4), int64(96), true, true})
	Equal(t, Must(Must(file.Open(t.Context(), links.RejectsFile, file.ReadOptions{})).Collect()).Len(), 4)

	Says(t, p.mustRun().Warnings, "nothing to resume")
	Equal(t, g.Dump(t), want)
	g.Raw(t, "MATCH (n:After) DELETE n")
	Fails(t, failure(p.run()), "completed, and the target has changed since")
}

func TestAFaultAfterTheRowsCanBeMendedAndTheJobResumed(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	want := uninterrupted(t, g)
	p := creating(t, g)
	job := string(Must(os.ReadFile(p.path("job.yaml"))))
	const index = "indexes: {kind: fulltext, label: A, properties: a, options: {fulltext.analyzer: %s}}"
	p.put("job.yaml", job+fmt.Sprintf(index, "englsh"))
	Fails(t, failure(p.run()), "englsh")
	p.opts.Resume = true
	p.put("job.yaml", strings.Replace(job, "CREATE (:After)",
		"[CREATE (:After), MATCH (n:After) RETURN 1 / (count(n) - 1)]", 1)+fmt.Sprintf(index, "english"))
	Fails(t, failure(p.run()), "statement 2 of after")
	p.put("job.yaml", strings.Replace(job, "CREATE (:After)", "[RETURN 1, CREATE (:After)]", 1))
	p.mustRun()
	Equal(t, g.Dump(t), want)
}

func TestAChangedInputOrMappingIsRefused(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	p := creating(t, g)
	p.interrupt("writing ()", 30)
	before, work := g.Dump(t), p.opts.WorkDir
	p.opts.Resume = true
	for name, change := range map[string][2]string{"links.csv": {"0,0", "0,1"}, "job.yaml": {"type: L", "type: M"}} {
		text := string(Must(os.ReadFile(p.path(name))))
		p.put(name, strings.Replace(text, change[0], change[1], 1))
		for _, p.opts.WorkDir = range []string{work, t.TempDir()} {
			Fails(t, failure(p.run()), "has changed", "Options.Restart")
		}
		p.put(name, text)
	}
	Equal(t, g.Dump(t), before)

	p.opts.Resume, p.opts.Restart = false, true
	Equal(t, p.mustRun().Steps[0].Resumed, 0)
	g.Has(t, "MATCH (n) WHERE n:_Cypherframe OR n._cypherframe IS NOT NULL RETURN count(n)", row{0})
}

func TestTwoRunsOfOneJobDoNotMix(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	want := uninterrupted(t, g)
	p := creating(t, g)
	for _, step := range []string{"writing ()", "writing [:L]"} {
		first := p.opts
		first.Progress = when(step, 30, func() {
			rival := p.opts
			Fails(t, failure(p.parse().Run(t.Context(), rival)), "running in another process")
			rival.WorkDir = t.TempDir() // as on another machine
			Fails(t, failure(p.parse().Run(t.Context(), rival)), "may still be going")
			rival.Resume = true
			OK(t, failure(p.parse().Run(t.Context(), rival)))
		})
		Equal(t, errors.Is(failure(p.parse().Run(t.Context(), first)), graph.ErrTakenOver), true)
		first.Resume = true
		Fails(t, failure(p.parse().Run(t.Context(), first)), "another run has completed it")
		Equal(t, g.Dump(t), want)
		g.Wipe(t)
	}
}

func TestALostAnswerToAnyCommitDoublesNothing(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j4)
	want := uninterrupted(t, g)
	p := creating(t, g)
	for first := range 2 {
		commits := first
		p.to = "bolt://" + testgraph.Proxy(t, strings.TrimPrefix(g.URL, "bolt://"),
			testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
				if !m.IsCommit() {
					return testgraph.Pass
				}
				commits++
				return [...]testgraph.Action{testgraph.Pass, testgraph.LoseAnswer}[commits%2]
			}})
		p.mustRun()
		Equal(t, g.Dump(t), want)
		g.Wipe(t)
	}
}

func TestARelationshipNeverLandsOnTheNodeThatGotADeletedOnesID(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	p := creating(t, g)
	p.interrupt("checking [:L]", 1)
	// To its id, a node that has lost all its properties is as good as a new one.
	g.Raw(t, "MATCH (n {v: 9}) SET n = {stranger: true}")
	p.opts.Resume = true
	Says(t, []string{p.mustRun().Steps[1].Rejects[0].Cause}, "has the ref 9, or it has been deleted")
	g.Has(t, "MATCH (n {stranger: true})--() RETURN count(*)", row{0})
}

func TestCleanupLeavesOnlyTheData(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	p := creating(t, g)
	p.interrupt("writing [:L]", 10)
	Says(t, mustCopy(t, g.URL, t.TempDir()).Warnings, `job "job"`, "has not completed")
	Equal(t, Must(write.Cleanup(t.Context(), g.DB, "other")), nil)
	Equal(t, Must(write.Cleanup(t.Context(), g.DB)), []string{"job"})
	g.Has(t, "MATCH (n) RETURN count(n), count(n._cypherframe)", row{101, 0})
}

func TestAResumedExportReadsOnlyWhatItLacks(t *testing.T) {
	from := testgraph.Whole(t, testgraph.Neo4j5)
	to := testgraph.Whole(t, testgraph.Neo4j4)
	from.Raw(t, "UNWIND range(1, 30) AS i CREATE (:P {id: i})-[:K]->(:Q {id: i})")
	var reads, fatal atomic.Int64
	opts := meddle(options(t), func(graph.Table) error {
		if reads.Add(1) == fatal.Load() {
			return errors.New("the line went dead")
		}
		return nil
	})
	job := transfer(from.URL, t.TempDir())
	opts.ReadWorkers = 1
	OK(t, failure(pipeline.Copy(t.Context(), transfer(from.URL, t.TempDir()), opts)))
	pieces := reads.Swap(0)

	fatal.Store(pieces / 2)
	Fails(t, failure(pipeline.Copy(t.Context(), job, opts)), "the line went dead")
	fatal.Store(0)
	reads.Store(0)
	opts.Resume = true
	Says(t, Must(pipeline.Copy(t.Context(), job, opts)).Warnings, "two moments")
	Equal(t, reads.Load(), pieces-pieces/2+1)
	mustCopy(t, job.To.URL, to.URL)
	Equal(t, to.Dump(t), from.Dump(t))
}
