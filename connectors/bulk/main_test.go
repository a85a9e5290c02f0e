package bulk_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/bulk"
	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/folder"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestMain(m *testing.M) { testgraph.Main(m) }

// project is a folder of files, and the options of the jobs in it.
type project struct {
	folder string
	opts   pipeline.Options
}

// newProject takes names and contents in turn.
func newProject(t *testing.T, files ...string) *project {
	p := &project{
		folder: t.TempDir(),
		opts: pipeline.Options{Files: file.Files{}, WorkDir: t.TempDir(), Connectors: map[string]graph.Connector{
			"": folder.Connector(nil), "bulk": bulk.Connector(),
			"sqlite": sqldb.Connector(sqldb.Options{PieceRows: 1000}),
		}},
	}
	p.put(t, files...)
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.folder, name) }
func (p *project) text(name string) string { return string(Must(os.ReadFile(p.path(name)))) }

func (p *project) put(t T, files ...string) {
	for i := 0; i < len(files); i += 2 {
		OK(t, os.WriteFile(p.path(files[i]), []byte(files[i+1]), 0o644))
	}
}

// parse gives job.yaml a target.
func (p *project) parse(t T, to string) *pipeline.Pipeline {
	t.Helper()
	parsed, err := pipeline.Parse(p.path("job.yaml"), []byte("version: 1\nto: "+to+"\n"+p.text("job.yaml")), nil)
	OK(t, err)
	return parsed
}

// outcome spells what became of every row.
func outcome(t *testing.T, report *pipeline.Report) (lines []string) {
	for _, s := range report.Steps {
		var rows []any
		if s.RejectsFile != "" {
			rows = Must(Must(Must(parquet.Open(t.Context(), s.RejectsFile, parquet.ReadOptions{})).Collect()).
				Values("<reject.row>"))
		}
		lines = append(lines,
			fmt.Sprintf("%s %s: read %d, written %d, folded %d, filtered %d, not attempted %d, "+
				"made %d and %d, rejected %v",
				s.Table, s.As, s.Read, s.Written, s.Folded, s.Filtered, s.NotAttempted, s.NodesCreated,
				s.RelationshipsCreated, rows))
	}
	return lines
}

// imported runs the real importer on a folder, starts a server on its store, and runs the script.
func imported(t *testing.T, server, folder string) *testgraph.Graph {
	t.Helper()
	t.Cleanup(func() { Services(t, "reset", server) })
	importer := exec.Command(Script("services.sh"), "import", server)
	importer.Dir = folder
	if out, err := importer.CombinedOutput(); err != nil {
		t.Fatalf("the importer: %v\n%s", err, regexp.MustCompile(`(?m)^(\s+at |  /).*\n`).ReplaceAll(out, nil))
	}
	Services(t, "start", server)
	g := testgraph.On(t, server)
	for cypher := range strings.SplitSeq(strings.TrimSuffix(string(Must(os.ReadFile(folder+"/schema.cypher"))), ";\n"),
		";\n") {
		OK(t, g.DB.Exec(t.Context(), cypher, nil))
	}
	return g
}
