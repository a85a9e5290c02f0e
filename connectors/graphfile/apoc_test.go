package graphfile_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/graphfile"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestFilesThatARealAPOCWrites(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	g.Raw(t, `CREATE (a:P@:Q@ {a: 'Ada, "A"\n<é>', aa: 2.5, n: 5000000000, ok: true, tags: ['x', 'y,z'],
			at: point({latitude: 55.5, longitude: 12.5}), day: date('2020-01-02'), label: 'own'}),
		(b:P@ {a: 'Bo', n: 1}), (a)-[:R@ {a: 'link', n: 2, ns: [1, 2]}]->(b), (b)-[:S@]->(b)`)
	exact := []string{
		"(P@:Q@ a='Ada, \"A\"\n<é>' aa=2.5 at=point({srid: 4326, x: 12.5, y: 55.5}) day=date:2020-01-02 label='own' " +
			"n=5000000000 ok=true tags=['x','y,z'])",
		"(P@ a='Bo' n=1)", "[R@ a='link' n=2 ns=[1,2]] a='Ada, \"A\"\n<é>' -> a='Bo'", "[S@] a='Bo' -> a='Bo'",
	}
	noDates := []string{"date:2020-01-02", "'2020-01-02'"}
	noTypes := append(slices.Clip(noDates), "ok=true", "ok='true'",
		"aa=2.5", "aa='2.5'", "n=5000000000", "n='5000000000'",
		"n=1", "n='1'", "n=2", "n='2'")
	for call, lost := range map[string][]string{
		"csv":                          noTypes,
		"csv delim: ';'":               noTypes,
		"csv quotes: 'ifNeeded'":       noTypes,
		"csv differentiateNulls: true": noTypes,
		"csv bulkImport: true":         nil,
		"csv bulkImport: true, separateHeader: true": nil,
		"json":                                        noDates,
		"json jsonFormat: 'ARRAY_JSON'":               noDates,
		"json jsonFormat: 'JSON'":                     noDates,
		"json jsonFormat: 'JSON_ID_AS_KEYS'":          noDates,
		"graphml":                                     noTypes,
		"graphml format: 'gephi'":                     noTypes,
		"graphml useTypes: true":                      noDates,
		"graphml useTypes: true, format: 'tinkerpop'": noDates,
	} {
		t.Run(call, func(t *testing.T) {
			from := exported(t, g, call, "collect(DISTINCT n)")
			var want []string
			for _, line := range exact {
				want = append(want, g.Name(strings.NewReplacer(lost...).Replace(line)))
			}
			list(t, from).is(t, want...)
			if lost != nil {
				Says(t, []string{planOf(t, from)}, "# To restore", `"day": "date"`)
			}
		})
	}
	Fails(t, list(t, exported(t, g, "csv useTypes: true", "collect(DISTINCT n)")).err, "has lost the numbers", `"aa"`)

	// The ends have no entries of their own.
	Equal(t, list(t, exported(t, g, "json", "[]")).lines, list(t, exported(t, g, "json", "collect(DISTINCT n)")).lines)
}

// exported gives the folder of what APOC writes in a format, with some options after a space.
func exported(t *testing.T, g *testgraph.Graph, call, nodes string) string {
	format, config, _ := strings.Cut(call, " ")
	folder := Must(os.MkdirTemp(Services(t, "path", g.Server), "apoc")) // it writes only below its home
	t.Cleanup(func() { OK(t, os.RemoveAll(folder)) })
	g.Raw(t, "MATCH (n:P@)-[r]->() WITH "+nodes+" AS nodes, collect(r) AS links CALL apoc.export."+format+
		".graph({nodes: nodes, relationships: links}, $file, {"+config+"}) YIELD file RETURN file",
		"file", filepath.Base(folder)+"/g."+format)
	return folder
}

func TestThePlansCastsRestoreTheTypes(t *testing.T) {
	from := folderOf(t, "g.json", `{"type":"node","id":"0","labels":["A"],"properties":{"day":"2020-01-02"}}`)
	plan := planOf(t, from)
	_, cast, _ := strings.Cut(strings.SplitN(plan, "\n", 2)[0], "add to it: ")
	to := t.TempDir() + "/g.graphml"
	plan = strings.NewReplacer("relation: A", "relation: A, "+cast, "neo4j://localhost", to).Replace(plan)
	Must(Must(pipeline.Parse("job.yaml", []byte(plan), nil)).Run(t.Context(), options(t, graphfile.Options{})))
	list(t, to).is(t, "(A day=date:2020-01-02)")
}
