package gremlin_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/bulk"
	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/folder"
	"github.com/cypherframe/cypherframe/connectors/gremlin"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // the parallel tests mostly wait; the command line still wins
	testgraph.Main(m)
}

type (
	row    = []any
	object = map[string]any
)

func options(t *testing.T, opts gremlin.Options) pipeline.Options {
	c := gremlin.Connector(opts)
	return pipeline.Options{Files: file.Files{}, WorkDir: t.TempDir(), Connectors: map[string]graph.Connector{
		"gremlin": c, "cosmos": c, "": folder.Connector(nil), "bulk": bulk.Connector(),
	}}
}

func transfer(from, to string) pipeline.Transfer {
	return pipeline.Transfer{From: graph.Location{URL: from}, To: graph.Location{URL: to}}
}

func open(t *testing.T, url string, opts gremlin.Options) graph.Source {
	t.Helper()
	source, err := gremlin.Connector(opts).Source(t.Context(), graph.Location{URL: url})
	OK(t, err)
	t.Cleanup(func() { OK(t, source.Close()) })
	return source
}

// ids gives those of a vertex label, and the size of the largest piece.
func ids(t *testing.T, source graph.Source, label string) (all []any, largest int) {
	t.Helper()
	spec := graph.Table{Nodes: []string{label}}
	pieces, err := source.Pieces(t.Context(), spec)
	OK(t, err)
	for _, piece := range pieces {
		rows, err := source.Read(t.Context(), spec, piece)
		OK(t, err)
		f := Must(rows.Collect())
		Equal(t, int64(f.Len()), piece.Rows)
		largest = max(largest, f.Len())
		for _, record := range f.Records() {
			all = append(all, column.Values(column.Exact(record, Must(column.Find(record.Schema(), column.ElementID))),
				int(record.NumRows()))...)
		}
	}
	return all, largest
}

func save(t *testing.T, text string) string {
	name := filepath.Join(t.TempDir(), "Mapping.json")
	OK(t, os.WriteFile(name, []byte(text), 0o666))
	return name
}

func isSame(t *testing.T, copied pipeline.Transfer, opts pipeline.Options) {
	t.Helper()
	found, err := pipeline.Verify(t.Context(), copied, opts)
	OK(t, err)
	Says(t, []string{found.String()}, "no difference")
}
