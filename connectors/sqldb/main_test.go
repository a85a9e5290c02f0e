package sqldb_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

func TestMain(m *testing.M) {
	// Neither this zone nor the servers' may show in a value.
	time.Local = Must(time.LoadLocation("America/St_Johns"))
	_ = flag.Set("test.parallel", "8") // the parallel tests mostly wait; the command line still wins
	testgraph.Main(m)
}

type row = []any

// options cuts even a tiny table into several pieces.
func options(t *testing.T, opts sqldb.Options) pipeline.Options {
	if opts.PieceRows == 0 {
		opts.PieceRows = 2
	}
	sql := sqldb.Connector(opts)
	return pipeline.Options{
		Files:      file.Files{},
		WorkDir:    t.TempDir(),
		Connectors: map[string]graph.Connector{"postgres": sql, "mysql": sql, "mariadb": sql, "sqlite": sql},
	}
}

func transfer(db *testsql.DB, to string, tables ...string) pipeline.Transfer {
	return pipeline.Transfer{
		From: graph.Location{URL: db.URL}, To: graph.Location{URL: to}, Selection: graph.Selection{Tables: tables},
	}
}

func open(t *testing.T, db *testsql.DB, opts sqldb.Options) graph.Source {
	t.Helper()
	source, err := sqldb.Connector(opts).Source(t.Context(), graph.Location{URL: db.URL})
	OK(t, err)
	t.Cleanup(func() { OK(t, source.Close()) })
	return source
}

// table is all the pieces of one, with each value as it was read.
type table struct {
	columns  map[string][]any
	pieces   int
	warnings []string
}

func read(t *testing.T, source graph.Source, spec graph.Table) table {
	t.Helper()
	pieces, err := source.Pieces(t.Context(), spec)
	OK(t, err)
	all := table{columns: map[string][]any{}, pieces: len(pieces)}
	for _, piece := range pieces {
		rows, err := source.Read(t.Context(), spec, piece)
		OK(t, err)
		all.warnings = append(all.warnings, slices.DeleteFunc(rows.Warnings(), func(warning string) bool {
			return column.KeptLoss(warning).InCompanion
		})...)
		for _, record := range Must(rows.Collect()).Records() {
			for at, name := range column.Names(record.Schema()) {
				all.columns[name] = append(all.columns[name],
					column.Values(column.Exact(record, at), int(record.NumRows()))...)
			}
		}
	}
	return all
}

// spelled gives each node and relationship in a few words, such as "Book{id=1} HAS_AUTHOR{} Person{id=2}".
func spelled(t *testing.T, g *testgraph.Graph) (nodes, relationships []string) {
	spell := func(token, properties any, only ...string) string {
		var parts []string
		for name, v := range properties.(map[string]any) {
			if len(only) == 0 || slices.Contains(only, name) {
				parts = append(parts, fmt.Sprint(name, "=", v))
			}
		}
		return fmt.Sprintf("%s{%s}", token, strings.Join(slices.Sorted(slices.Values(parts)), " "))
	}
	for _, r := range g.Raw(t, "MATCH (n) WHERE NOT n:_Cypherframe RETURN labels(n)[0], properties(n)") {
		nodes = append(nodes, spell(r[0], r[1]))
	}
	for _, r := range g.Raw(t,
		"MATCH (s)-[r]->(t) RETURN labels(s)[0], properties(s), type(r), properties(r), labels(t)[0], properties(t)") {
		relationships = append(relationships,
			spell(r[0], r[1], "id", "code", "text")+" "+spell(r[2], r[3])+" "+spell(r[4], r[5], "id", "code"))
	}
	return slices.Sorted(slices.Values(nodes)), slices.Sorted(slices.Values(relationships))
}

// parse reads a pipeline file with ${FROM} and ${TO}.
func parse(t *testing.T, text string, db *testsql.DB, g *testgraph.Graph) *pipeline.Pipeline {
	t.Helper()
	p, err := pipeline.Parse("job.yaml", []byte(text), func(name string) (string, bool) {
		setting, ok := map[string]string{
			"FROM":                      db.URL,
			"TO":                        g.URL,
			"CYPHERFRAME_FROM_PASSWORD": "test-password",
			"CYPHERFRAME_TO_PASSWORD":   "test-password",
		}[name]
		return setting, ok
	})
	OK(t, err)
	return p
}

func example(name string) string {
	return string(Must(os.ReadFile(filepath.Join(Root(), "examples", name))))
}
