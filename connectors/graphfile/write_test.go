package graphfile_test

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/connectors/graphfile"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/pipeline"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testgremlin"
)

// hostile would end a string, a name, a tag or a cell if it were not escaped.
const hostile = "=1 '`\\\" \\u0027;\r\n</data>]]>&é"

// awkward gives an export of a graph with values of every type.
func awkward(t *testing.T, seed int, keep func(any) bool) string {
	const rows = 12
	names := []string{"a", "b", "c", "d", "e", "f", "labelV", "x " + hostile}
	var columns []any
	for i := range names {
		cells := rapid.Custom(func(t *rapid.T) []any { return Column(t, rows) }).Example(100*seed + i)
		for row := range cells {
			if i == 0 {
				cells[row] = int64(row)
			} else if !keep(cells[row]) {
				cells[row] = hostile
			}
		}
		columns = append(columns, cells)
	}
	table := t.TempDir() + "/t.parquet"
	stream := Must(frame.FromColumns(names, columns...)).Stream()
	OK(t, parquet.Write(t.Context(), table, stream, parquet.WriteOptions{}))
	end := schema.Endpoint{Label: "A", Key: schema.Key{{Column: "a"}}}
	job := &pipeline.Pipeline{
		Version: 1, Name: "job", To: graph.Location{URL: t.TempDir()},
		Tables: map[string]pipeline.Table{"t": {Table: graph.Table{File: table}}},
		Mapping: graph.Mapping{
			Nodes: []graph.Nodes{{Table: "t", NodeMapping: schema.NodeMapping{
				Labels: []string{"A", hostile}, Key: end.Key,
			}}},
			Relationships: []graph.Relationships{{Table: "t", RelationshipMapping: schema.RelationshipMapping{
				Type: hostile, Source: end, Target: end,
			}}},
		},
	}
	Must(job.Run(t.Context(), options(t, graphfile.Options{})))
	return job.To.URL
}

func TestGraphMLComesBackExactly(t *testing.T) {
	for seed := range 8 {
		from := awkward(t, seed, func(v any) bool {
			text, _ := v.(string)
			return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0xFFFE || r == 0xFFFF })
		})
		to := t.TempDir() + []string{"/g.graphml", "/sub/g.GraphML.gz"}[seed%2]
		opts := options(t, graphfile.Options{})
		Must(pipeline.Copy(t.Context(), between(from, to), opts))
		Equal(t, list(t, to).is(t, list(t, from).lines...).Warnings, nil)
		_, err := pipeline.Copy(t.Context(), between(from, to), opts)
		Equal(t, errors.Is(err, pipeline.ErrRefused), true)
	}
}

const ada = "n:int,name,tags:string[],day:date,ok:boolean,x:double,:ID,:LABEL\n" +
	"1,\"=Ada <&>\x01\",b;a,2020-01-02,true,0.5,1,P@;Q@\n2,Bo,,,,,2,P@\n"

// copied gives the name of a small graph in another format.
func copied(t *testing.T, suffix, to string) (string, *pipeline.Report) {
	from := folderOf(t, "n.csv", strings.ReplaceAll(ada, "@", suffix),
		"r.csv", ":START_ID,:END_ID,:TYPE,w:int\n1,2,R"+suffix+",3\n")
	to = strings.Replace(to, "/", t.TempDir()+"/", 1)
	return to, Must(pipeline.Copy(t.Context(), between(from, to), options(t, graphfile.Options{})))
}

func TestOtherProgramsOpenOurGraphML(t *testing.T) {
	name, report := copied(t, "", "/g.graphml")
	Says(t, report.Warnings, "no type date", `"day"`, "1 case")
	Says(t, report.Warnings, "control characters", `"name"`)
	t.Run("NetworkX", func(t *testing.T) {
		Equal(t, Python(t, "-c", `import networkx as nx, sys
g = nx.read_graphml(sys.argv[1])
(a, b, e), = g.edges(data=True)
print(ascii(sorted(g.nodes[a].items())), e["labelE"], e["w"])`, name),
			`[('day', '2020-01-02'), ('labelV', 'P::Q'), ('n', 1), ('name', '=Ada <&>\ufffd'), ('ok', True), `+
				`('tags', '["b","a"]'), ('x', 0.5)] R 3`+"\n")
	})
	t.Run("TinkerPop", func(t *testing.T) {
		Long(t)
		testgraph.Whole(t, testgraph.Neo4j5) // other packages use this graph too
		testgremlin.New(t, "other").Run("g.io(file).with(IO.reader, IO.graphml).read().iterate(); "+
			"assert g.V().hasLabel('P::Q').has('n', 1L).has('ok', true).has('x', 0.5d).outE('R').has('w', 3L)."+
			"inV().values('name').toList() == ['Bo']", map[string]any{"file": name})
	})
	t.Run("APOC", func(t *testing.T) {
		g := testgraph.On(t, testgraph.Neo4j5)
		name, _ := copied(t, g.Name("@"), "/g.graphml")
		g.Raw(t, "CALL apoc.import.graphml($text, {readLabels: true, compression: 'NONE'})",
			"text", Must(os.ReadFile(name)))
		g.Has(t, "MATCH (a:P@:Q@)-[r:R@]->(b:P@) RETURN a.n, a.ok, a.x, a.tags, r.w, b.name",
			[]any{1, true, 0.5, []any{"b", "a"}, 3, "Bo"})
	})
}

func TestNeptunesFilesAreVerbatim(t *testing.T) {
	name, report := copied(t, "", "neptune:/out")
	Equal(t, string(Must(os.ReadFile(strings.TrimPrefix(name, "neptune:")+"/nodes-P_Q.csv"))),
		"~id,~label,day:Date,n:Long,name:String,ok:Bool,tags:String[],x:Double\n"+
			"_cf_n2,\"P;Q\",2020-01-02T00:00:00Z,1,\"=Ada <&>\x01\",true,\"b;a\",0.5\n")
	Says(t, report.Warnings, "sets", `"tags"`)
	Says(t, report.Warnings, "instants", `"day"`)
	Says(t, list(t, name).lines, "[R w=3] day=datetime:2020-01-02T00:00:00Z -> n=2")

	// Whatever the values, the files are valid and have every entity.
	for seed := range 4 {
		to := "neptune:" + t.TempDir()
		Must(pipeline.Copy(t.Context(), between(awkward(t, seed, func(any) bool { return true }), to),
			options(t, graphfile.Options{})))
		got := list(t, to)
		OK(t, got.err)
		Equal(t, len(got.lines), 24)
	}
}

var oddOffset = regexp.MustCompile(`[+-]\d\d:\d\d:\d\d`)

func TestAScriptMakesWhatALoadDoes(t *testing.T) {
	Long(t)
	Services(t, "install", "cypher-shell")
	shell := Services(t, "path", "cypher-shell")
	for _, server := range []string{testgraph.Neo4j4, testgraph.Neo4j2026} {
		g := testgraph.Whole(t, server)
		for seed := range 3 {
			from := awkward(t, seed, func(v any) bool {
				_, isBytes := v.([]byte)
				return !isBytes && !oddOffset.MatchString(value.Text(v))
			})
			opts := options(t, graphfile.Options{})
			Must(pipeline.Copy(t.Context(), between(from, g.URL), opts))
			want := g.Dump(t)
			g.Wipe(t)
			script := t.TempDir() + "/g.cypher"
			Must(pipeline.Copy(t.Context(), between(from, script), opts))
			command := exec.CommandContext(t.Context(), shell, "-a", g.URL, "-f", script)
			if out, err := command.CombinedOutput(); err != nil {
				t.Fatalf("cypher-shell: %v\n%s", err, out)
			}
			Equal(t, g.Dump(t), want)
			g.Wipe(t)
		}
	}
}

func TestOurOwnFilesForTheImporterComeBack(t *testing.T) {
	from := folderOf(t, "g.json", `{"type":"node","id":"0","labels":["A"],"properties":{"price (EUR)":[1.5],"s":""}}`)
	to := t.TempDir()
	Must(pipeline.Copy(t.Context(), between(from, "bulk:"+to), options(t, graphfile.Options{})))
	list(t, to).is(t, "(A price (EUR)=[1.5] s='')")
}
