package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// In this graph, every node and every relationship has a name of its own.
const town = `CREATE (a:Person {name: 'a', age: 30}), (b:Person:Mayor {name: 'b', age: 60}), (c:Person {name: 'c'}),
	(d:Shop {name: 'd'}), (e {name: 'e'}), (:Shop {name: 'f'}),
	(a)-[:KNOWS {name: 'ab'}]->(b), (a)-[:KNOWS {name: 'ab2'}]->(b), (c)-[:KNOWS {name: 'cb'}]->(b),
	(a)-[:KNOWS {name: 'aa'}]->(a), (a)-[:OWNS {name: 'ad'}]->(d), (e)-[:SEES {name: 'ed'}]->(d),
	(b)-[:SEES {name: 'bd'}]->(d)`

// namesIn gives the names in an export, and checks that each relationship has its ends there.
func namesIn(t *testing.T, export string) string {
	t.Helper()
	cells := map[string][]string{}
	for _, name := range Must(filepath.Glob(export + "/*.parquet")) {
		rows := Must(Must(file.Open(t.Context(), name, file.ReadOptions{})).Collect())
		for i := range rows.Len() {
			for column, v := range rows.Row(i).Map() {
				cells[column] = append(cells[column], fmt.Sprint(v))
			}
		}
	}
	for _, end := range slices.Concat(cells["<source.id>"], cells["<target.id>"]) {
		Equal(t, slices.Contains(cells["<id>"], end), true)
	}
	slices.Sort(cells["name"])
	slices.Sort(cells["rel.name"])
	return strings.Join(slices.Concat(cells["name"], cells["rel.name"]), " ")
}

func partOf(from, to string, part graph.Selection) pipeline.Transfer {
	cut := transfer(from, to)
	cut.Selection = part
	return cut
}

func TestASubgraphHasWhatItsSelectionSays(t *testing.T) {
	onEachWhole(t, func(t *testing.T, g *testgraph.Graph) {
		g.Raw(t, town)
		const a = "n.name = 'a'"
		for _, c := range []struct {
			part graph.Selection
			want string
		}{
			{graph.Selection{Where: "n.age > $age // adults", Params: map[string]any{"age": 20}}, "a b aa ab ab2"},
			{graph.Selection{Where: "n.name = 'f'", Hops: 9}, "f"},
			{graph.Selection{Where: a, Hops: 1}, "a b d aa ab ab2 ad bd"},
			{graph.Selection{Where: a, Hops: 1 << 40}, "a b c d e aa ab ab2 ad bd cb ed"},
			{graph.Selection{Where: a, Hops: 2, Types: []string{"OWNS", "SEES"}}, "a b d e ad bd ed"},
			{graph.Selection{Where: a, Hops: 3, Labels: []string{"Person"}}, "a b c aa ab ab2 cb"},
			{graph.Selection{Where: a + " OR n:Shop", Labels: []string{"Shop"}}, "d f"},
			{graph.Selection{Query: "MATCH (n:Person) RETURN n, n.age ORDER BY n.name LIMIT 2;"}, "a b aa ab ab2"},
			{graph.Selection{Query: "MATCH ()-[r {name: 'ab'}]->() RETURN r"}, "a b ab"},
			{graph.Selection{Query: "MATCH p = ({name: 'e'})-->()<-[:OWNS]-() RETURN p, p AS again"}, "a d e ad ed"},
			{graph.Selection{Query: "MATCH (n:Shop), ()-[r:OWNS]->() RETURN {x: [[n], {y: r}]}"}, "a d f ad"},
			{graph.Selection{Query: "MATCH p = ()-->() RETURN p", Labels: []string{"Mayor", "Shop"}}, "b d bd"},
			{graph.Selection{Query: "MATCH p = (:Person)-->() RETURN p", Types: []string{"OWNS"}}, "a b c d ad"},
			{graph.Selection{Query: "MATCH ()-[r {name: 'ed'}]->() RETURN r", Hops: 1}, "a b d e aa ab ab2 ad bd ed"},
		} {
			cut := partOf(g.URL, t.TempDir(), c.part)
			report := Must(pipeline.Copy(t.Context(), cut, options(t)))
			Equal(t, row{c.part, namesIn(t, cut.To.URL), report.Rejected()}, row{c.part, c.want, int64(0)})
			Equal(t, Must(pipeline.Verify(t.Context(), cut, options(t))).Same(), true)
		}
	})
}

func TestHopsAgreeWithTheServersOwnSearch(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	random := rand.New(rand.NewPCG(1, 2))
	var links []any
	for range 260 {
		links = append(links, []any{random.Int64N(200), random.Int64N(200)})
	}
	g.Raw(t, "UNWIND range(0, 199) AS i CREATE (n:N {name: toString(i)}) WITH collect(n) AS all "+
		"UNWIND $links AS l WITH all[l[0]] AS a, all[l[1]] AS b CREATE (a)-[:L {name: a.name + '-' + b.name}]->(b)",
		"links", links)
	for _, hops := range []int{2, 5} {
		walked := partOf(g.URL, t.TempDir(), graph.Selection{Where: "n.name IN ['1', '2']", Hops: hops})
		queried := partOf(g.URL, t.TempDir(), graph.Selection{
			Query: fmt.Sprintf("MATCH (n)-[*0..%d]-(m) WHERE n.name IN ['1', '2'] RETURN DISTINCT m", hops),
		})
		Must(pipeline.Copy(t.Context(), walked, pipeline.Options{Connectors: map[string]graph.Connector{
			"": options(t).Connectors[""],
		}}))
		Must(pipeline.Copy(t.Context(), queried, options(t)))
		Equal(t, namesIn(t, walked.To.URL), namesIn(t, queried.To.URL))
		Equal(t, strings.Count(namesIn(t, walked.To.URL), " ") > 5*hops, true)
	}
}

func TestASubgraphGoesToAServerWithItsConstraints(t *testing.T) {
	from := testgraph.Whole(t, testgraph.Neo4j5)
	to := testgraph.Whole(t, testgraph.Neo4j4)
	from.Raw(t, town)
	from.Raw(t, "CREATE CONSTRAINT people FOR (n:Person) REQUIRE n.name IS UNIQUE")
	from.Raw(t, "CREATE CONSTRAINT shops FOR (n:Shop) REQUIRE n.name IS UNIQUE")
	cut := partOf(from.URL, to.URL, graph.Selection{Where: "n.name = $x", Params: map[string]any{"x": "c"}, Hops: 1})
	Must(pipeline.Copy(t.Context(), cut, options(t)))
	to.Has(t, "SHOW CONSTRAINTS YIELD name RETURN name ORDER BY name", row{"people"}, row{"shops"})
	copied := to.Dump(t)

	cut.Merge = true
	Must(pipeline.Copy(t.Context(), cut, options(t)))
	Equal(t, to.Dump(t), copied)

	to.Wipe(t)
	text := Must(Must(pipeline.Plan(t.Context(), cut, options(t))).YAML())
	Says(t, []string{string(text)}, "subgraph: {where: n.name = $x, params: {x: c}, hops: 1}")
	p := Must(pipeline.Parse("plan.yaml", text, func(string) (string, bool) { return "test-password", true }))
	Must(p.Run(t.Context(), options(t)))
	Equal(t, to.Dump(t), copied)
	Equal(t, Must(p.Verify(t.Context(), graph.Selection{}, options(t))).Same(), true)

	to.Raw(t, "CREATE (:Person {name: 'stranger'})")
	Equal(t, Must(pipeline.Verify(t.Context(), cut, options(t))).Nodes.Extra, 1)
}

func TestASubgraphIsRefusedAndNeverIgnored(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	g.Raw(t, town)
	before := g.Dump(t)
	export := t.TempDir()
	mustCopy(t, g.URL, export)
	refused := func(from string, part graph.Selection, phrase string) {
		t.Helper()
		cut := partOf(from, filepath.Join(t.TempDir(), "out"), part)
		Fails(t, failure(pipeline.Copy(t.Context(), cut, options(t))), phrase)
		Fails(t, failure(os.Stat(cut.To.URL)), "no such file")
	}
	refused(export, graph.Selection{Where: "true"}, "cannot run")
	refused(g.URL, graph.Selection{Hops: 1}, "needs where or query")
	refused(g.URL, graph.Selection{Where: "true", Query: "MATCH (n) RETURN n"}, "either where or query")
	refused(g.URL, graph.Selection{Where: "m.name = 'a'"}, "calls its node n")
	refused(g.URL, graph.Selection{Where: "n.name = 'A'"}, "meets the condition")
	refused(g.URL, graph.Selection{Query: "MATCH (n) RETURN n.name"}, "must return whole nodes")
	refused(g.URL, graph.Selection{Query: "MATCH (n) SET n.name = 'x' RETURN n"}, "may only read")
	Equal(t, g.Dump(t), before)

	for tables, phrase := range map[string]string{
		"{t: {query: 'RETURN 1 AS x', output: x.csv}}":            "would be read whole",
		"{t: {file: in.csv, output: x.csv}}":                      "there are none",
		"{t: {nodes: [Person], incremental: age, output: x.csv}}": "would miss an old row",
	} {
		p := newProject(t, g.URL, "job.yaml", "version: 1\nfrom: ${TO}\nsubgraph: {where: 'true'}\ntables: "+tables)
		Fails(t, failure(p.run()), phrase)
	}
}

// watched calls a function before each read by id.
type watched struct {
	graph.Source
	graph.Chooser
	before func(graph.Table) error
}

func (w watched) Reread(ctx context.Context, table graph.Table, ids []int64) (*frame.Stream, error) {
	if err := w.before(table); err != nil {
		return nil, err
	}
	return w.Chooser.Reread(ctx, table, ids)
}

func watch(opts pipeline.Options, before func(graph.Table) error) pipeline.Options {
	connector := opts.Connectors["bolt"]
	open := connector.Source
	connector.Source = func(ctx context.Context, at graph.Location) (graph.Source, error) {
		source, err := open(ctx, at)
		return watched{source, source.(graph.Chooser), before}, err
	}
	opts.Connectors["bolt"] = connector
	return opts
}

func TestAResumedCopyKeepsTheSubgraphThatItChose(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	g.Raw(t, "UNWIND range(1, 100) AS i CREATE (:A {name: 'a' + i})-[:L {name: 'l' + i}]->(:B {name: 'b' + i})")
	cut := partOf(g.URL, t.TempDir(), graph.Selection{Query: "MATCH p = ()-->() RETURN p ORDER BY rand() LIMIT 10"})
	var mended atomic.Bool
	opts := watch(options(t), func(table graph.Table) error {
		if table.Relationships != "" && !mended.Load() {
			return errors.New("an outage")
		}
		return nil
	})
	Fails(t, failure(pipeline.Copy(t.Context(), cut, opts)), "an outage")
	mended.Store(true)
	opts.Resume = true
	other := cut
	other.Hops = 1
	Fails(t, failure(pipeline.Copy(t.Context(), other, opts)), "the selection has changed")
	Equal(t, Must(pipeline.Copy(t.Context(), cut, opts)).Rejected(), 0)
	Equal(t, len(strings.Fields(namesIn(t, cut.To.URL))), 30)
}

func TestASubgraphOfASourceThatChanges(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j5)
	for change, want := range map[string]string{
		"MATCH (n {name: 'b'}) DETACH DELETE n":          "a aa",
		"MATCH (n:Mayor) REMOVE n:Mayor SET n:Retired":   "a b aa ab ab2",
		"CREATE (:Person {name: 'z'}), (:New {name: 1})": "a b aa ab ab2",
		// To a reader, this is a node outside the selection that has taken the id of one within it.
		"MATCH (n {name: 'b'}) SET n = {name: 'z'}": "a aa",
	} {
		g.Wipe(t)
		g.Raw(t, town)
		var once sync.Once
		opts := watch(options(t), func(graph.Table) error {
			once.Do(func() { g.Raw(t, change) })
			return nil
		})
		cut := partOf(g.URL, t.TempDir(), graph.Selection{Where: "n.age > 20"})
		report := Must(pipeline.Copy(t.Context(), cut, opts))
		Equal(t, row{change, namesIn(t, cut.To.URL), report.Rejected()}, row{change, want, int64(0)})
	}
}

func onEachWhole(t *testing.T, test func(*testing.T, *testgraph.Graph)) {
	for _, server := range []string{testgraph.Neo4j5, testgraph.Neo4j4, testgraph.Neo4j2026} {
		t.Run(server, func(t *testing.T) {
			if server != testgraph.Neo4j5 {
				Long(t)
			}
			test(t, testgraph.Whole(t, server))
		})
	}
}
