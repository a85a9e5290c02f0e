package graphfile_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/bulk"
	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/graphfile"
	"github.com/cypherframe/cypherframe/connectors/internal/offline"
	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestMain(m *testing.M) { testgraph.Main(m) }

// folderOf takes names and contents in turn.
func folderOf(t testing.TB, files ...string) string {
	folder := t.TempDir()
	for pair := range slices.Chunk(files, 2) {
		name := filepath.Join(folder, pair[0])
		OK(t, os.MkdirAll(filepath.Dir(name), 0o777))
		OK(t, os.WriteFile(name, []byte(pair[1]), 0o644))
	}
	return folder
}

// lister is a target that spells a graph, a line for each entity and in order. An end shows its first property.
type lister struct{ lines []string }

func (*lister) Status(context.Context, string) (graph.Status, error)     { return graph.Status{}, nil }
func (*lister) Check(context.Context, *graph.Job) ([]graph.Fault, error) { return nil, nil }
func (*lister) Close() error                                             { return nil }

func (l *lister) Load(ctx context.Context, job *graph.Job) error {
	ends := map[int64]string{}
	add := func(e *offline.Entity) error {
		properties := slices.Sorted(slices.Values(value.MapList(e.Properties, func(p offline.Property) string {
			return p.Name + "=" + spell(p.Value)
		})))
		tokens := strings.Join(slices.Sorted(slices.Values(e.Tokens)), ":")
		line := strings.Join(append([]string{tokens}, properties...), " ")
		if e.Ends[0] != 0 {
			line = fmt.Sprintf("[%s] %s -> %s", line, ends[e.Ends[0]], ends[e.Ends[1]])
		} else if line = "(" + line + ")"; len(properties) > 0 {
			ends[e.ID] = properties[0]
		}
		l.lines = append(l.lines, line)
		return ctx.Err()
	}
	defer func() { slices.Sort(l.lines) }()
	return offline.Load(ctx, job, func(g *offline.Graph) (err error) {
		for i := 0; i < len(g.Parts) && err == nil; i++ {
			err = g.Parts[i].Each(ctx, add)
		}
		return err
	})
}

func spell(v any) string {
	switch kind := value.KindOf(v); kind {
	case schema.KindString:
		return fmt.Sprintf("'%s'", v)
	case schema.KindList:
		return "[" + strings.Join(value.MapList(v.([]any), spell), ",") + "]"
	case schema.KindInteger, schema.KindFloat, schema.KindBoolean, schema.KindPoint:
		return value.Text(v)
	default:
		return kind.String() + ":" + value.Text(v)
	}
}

func options(t testing.TB, own graphfile.Options) pipeline.Options {
	files := graphfile.Connector(own)
	return pipeline.Options{Files: file.Files{}, WorkDir: t.TempDir(), Connectors: map[string]graph.Connector{
		"": files, "neptune": files, "bulk": bulk.Connector(), "sqlite": sqldb.Connector(sqldb.Options{}),
	}}
}

func between(from, to string) pipeline.Transfer {
	return pipeline.Transfer{From: graph.Location{URL: from}, To: graph.Location{URL: to}}
}

// listed is what a copy makes.
type listed struct {
	lines []string
	*pipeline.Report
	err error
}

func listWith(t testing.TB, transfer pipeline.Transfer, opts pipeline.Options) listed {
	l := &lister{}
	opts.Connectors["list"] = graph.Connector{
		Target: func(context.Context, graph.Location) (graph.Target, error) { return l, nil },
	}
	transfer.To.URL = "list://"
	report, err := pipeline.Copy(t.Context(), transfer, opts)
	return listed{l.lines, report, err}
}

func list(t testing.TB, from string) listed {
	return listWith(t, between(from, ""), options(t, graphfile.Options{}))
}

func (l listed) is(t T, lines ...string) listed {
	t.Helper()
	OK(t, l.err)
	Equal(t, l.lines, slices.Sorted(slices.Values(lines)))
	return l
}

func planOf(t *testing.T, from string) string {
	plan := Must(pipeline.Plan(t.Context(), between(from, "neo4j://localhost"), options(t, graphfile.Options{})))
	return string(Must(plan.YAML()))
}
