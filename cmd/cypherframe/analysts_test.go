package main

import (
	"strings"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestAnalystsOpenPublicData(t *testing.T) {
	Long(t)
	g := testgraph.On(t, testgraph.Neo4j5)
	dir := t.TempDir()
	example := func(script, folder string, args ...string) string {
		args = append([]string{Root() + "/examples/analysts/" + script, dir + "/" + folder}, args...)
		return words(Python(t, args...))
	}
	export := func(from, to, flags string) {
		shell(t, g, dir, strings.NewReplacer("FROM", "'"+from+"'", "TO", to).Replace(
			"cypherframe copy FROM TO --work-dir . "+flags+"; cypherframe verify FROM TO"))
	}
	for _, format := range []string{"parquet", "csv"} {
		export(Data(t, "air-routes"), format, "--end-key airport=code --format "+format)
		Equal(t, example("with_duckdb.py", format, `SELECT "source.code", count(*) FROM route r
			JOIN airport a ON a."<id>" = r."<target.id>" AND a.code = r."target.code"
			GROUP BY 1 ORDER BY 2 DESC LIMIT 2`), "FRA 310 IST 309")
		Says(t, []string{example("with_networkx.py", format)}, "nodes: 3749, edges: 57645,")
	}
	export(Data(t, "air-routes"), "dense", "--dense-ids")
	Says(t, []string{example("edge_index.py", "dense")}, "'airport': 3504",
		"('airport', 'route', 'airport') (2, 50637)",
		"('country', 'contains', 'airport') (2, 3504)", "('continent', 'contains', 'airport') (2, 3504)")

	export("sqlite:"+Data(t, "chinook/Chinook_Sqlite.sqlite"), "chinook", "--dense-ids --format csv")
	Equal(t, example("with_duckdb.py", "chinook", `SELECT a.Name, count(*) FROM "Album-HAS_ARTIST-Artist" r
		JOIN Artist a ON a."<index>" = r."<target.index>" GROUP BY 1 ORDER BY 2 DESC LIMIT 1`), "Iron Maiden 21")
	Says(t, []string{example("with_networkx.py", "chinook")}, "nodes: 6892, edges: 24529,")
}

func TestExportsForAnalystsOnTemporalAndS3(t *testing.T) {
	Long(t)
	_, bucket := S3(t)
	f := newFleet(t, 2, bucket+"/work")
	g := testgraph.Whole(t, testgraph.Neo4j5)
	g.Raw(t, "CREATE (:Port {name: 'a'})-[:FERRY]->(:Port:Big {name: 'b'})")
	for i, c := range []struct{ flags, file, columns, want string }{
		{"", "FERRY.parquet", "source.name,target.name", "a,b"},
		{"--format csv", "FERRY.csv", "source.name,target.name", "a,b"},
		{"--dense-labels Big", "Port-FERRY-Big.parquet", "<source.index>,<target.index>,target.name", "0,0,b"},
	} {
		t.Setenv("TO", bucket+"/export"+"abc"[i:i+1])
		got := shell(t, g, t.TempDir(), "cypherframe copy $NEO4J_URI $TO --end-key Port=name "+c.flags+f.flags+
			"; cypherframe verify $NEO4J_URI $TO; "+
			"cypherframe show $TO/"+c.file+" --format csv --columns '"+c.columns+"'")
		Says(t, []string{got}, "no difference in 2 nodes and 1 relationship", "\n"+c.want+"\n")
	}
}
