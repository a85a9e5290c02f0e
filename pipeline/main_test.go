package pipeline_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/folder"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/read"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestMain(m *testing.M) {
	// A zone with a change of clocks shows any result that depends on the host's.
	time.Local = Must(time.LoadLocation("Europe/Berlin"))
	testgraph.Main(m)
}

type row = []any

// options cuts even a tiny table into several pieces.
func options(t *testing.T) pipeline.Options {
	return pipeline.Options{Files: file.Files{}, WorkDir: t.TempDir(), Connectors: map[string]graph.Connector{
		"": folder.Connector(nil), "bolt": pipeline.Neo4j(nil, read.SourceOptions{PieceRows: 3}),
	}}
}

func transfer(from, to string) pipeline.Transfer {
	return pipeline.Transfer{From: graph.Location{URL: from}, To: graph.Location{URL: to}}
}

func mustCopy(t *testing.T, from, to string) *pipeline.Report {
	t.Helper()
	report, err := pipeline.Copy(t.Context(), transfer(from, to), options(t))
	OK(t, err)
	return report
}

func failure[V any](_ V, err error) error { return err }

// project is a folder with a pipeline file, in which ${TO} is a graph.
type project struct {
	t      *testing.T
	folder string
	to     string
	opts   pipeline.Options
}

// newProject takes names and contents in turn.
func newProject(t *testing.T, to string, files ...string) *project {
	p := &project{t: t, folder: t.TempDir(), to: to, opts: options(t)}
	p.put(files...)
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.folder, name) }

func (p *project) put(files ...string) {
	for i := 0; i < len(files); i += 2 {
		OK(p.t, os.WriteFile(p.path(files[i]), []byte(strings.TrimPrefix(files[i+1], "\n")), 0o644))
	}
}

func (p *project) parse() *pipeline.Pipeline {
	p.t.Helper()
	parsed, err := pipeline.Parse(p.path("job.yaml"), Must(os.ReadFile(p.path("job.yaml"))),
		func(name string) (string, bool) { return p.to, name == "TO" })
	if parsed == nil {
		p.t.Fatal(err)
	}
	return parsed
}

func (p *project) run() (*pipeline.Report, error) { return p.parse().Run(p.t.Context(), p.opts) }

func (p *project) mustRun() *pipeline.Report {
	p.t.Helper()
	report, err := p.run()
	OK(p.t, err)
	for _, s := range report.Steps {
		Equal(p.t, s.Written+s.Unchanged+s.Folded+s.Filtered+s.Rejected+s.NotAttempted+s.Unknown, s.Read)
	}
	return report
}

func (p *project) verify() *pipeline.Comparison {
	p.t.Helper()
	found, err := p.parse().Verify(p.t.Context(), graph.Selection{}, p.opts)
	OK(p.t, err)
	return found
}

const awkward = `CREATE (a:Person {id: 1, name: 'Ada', v: 1}), (b:Person:Actor {id: 2, v: 1.0}),
	(c {list: []}), (d), (e), (f:Person {v: 'x'}),
	(m:Movie {id: 1, title: 'M', secret: 's'}),
	(a)-[:KNOWS {w: 1}]->(b), (a)-[:KNOWS {w: 1}]->(b), (b)-[:KNOWS]->(a), (c)-[:KNOWS]->(c), (d)-[:KNOWS]->(e),
	(b)-[:ACTED_IN {secret: 's', role: 'r'}]->(m)`
