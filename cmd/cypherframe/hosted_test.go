package main

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// speakCypher25 makes that a server's default language until the test ends.
func speakCypher25(t *testing.T, g *testgraph.Graph) {
	set := func(version string) {
		Must(neo4j.ExecuteQuery(context.Background(), g.DB.Driver(),
			"ALTER DATABASE "+g.DB.Database()+" SET DEFAULT LANGUAGE CYPHER "+version,
			nil, neo4j.EagerResultTransformer, neo4j.ExecuteQueryWithDatabase("system")))
	}
	set("25")
	t.Cleanup(func() { set("5") })
	g.Has(t, "LET v = 25 RETURN v", []any{25}) // only that language has LET
}

func TestEveryJobOnAHostedServer(t *testing.T) {
	Long(t)
	five := testgraph.Whole(t, testgraph.Neo4j5)
	latest := testgraph.Whole(t, testgraph.Neo4j2026)
	speakCypher25(t, latest)
	for _, pair := range [][2]*testgraph.Graph{{five, latest}, {latest, five}} {
		from, to := pair[0], pair[1]
		t.Run(from.Server, func(t *testing.T) {
			from.Wipe(t)
			to.Wipe(t)
			var left atomic.Int64
			var stop atomic.Pointer[context.CancelFunc]
			source := from.Hosted(t, testgraph.Faults{})
			target := to.Hosted(t, testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
				if m.IsCommit() && left.Add(-1) == 0 {
					(*stop.Load())()
				}
				return testgraph.Pass
			}})
			folder := t.TempDir()
			run := func(commands string) string {
				return shell(t, from, folder, "export NEO4J_URI="+source.URL+" TO="+target.URL+"\n"+commands)
			}

			const links = "cypherframe write relationships links.csv --type L --source N --source-key id=a --target " +
				"N --target-key id=b --batch-size 20"
			run(`{ echo id; seq 300; } > nodes.csv
				{ echo a,b,w; for i in $(seq 300); do echo $i,$((i % 7 + 1)),$i; done; } > links.csv
				cypherframe write nodes nodes.csv --label N --key id --batch-size 20
				` + links + "\n" + links + " --replace source\n" + links + " --mode update")
			from.Has(t, "MATCH (n)-[r]->() WHERE r.w = n.id RETURN count(*)", []any{300})
			Equal(t,
				run("cypherframe read relationships L --columns w -o - --format csv | sort -n | sed -n '2p;$p;$='"),
				"1\n300\n301\n")
			Says(t, []string{run("cypherframe schema")}, "[:L]  300 relationships")
			from.Raw(t, tangle)

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			stop.Store(&cancel)
			left.Store(40)
			Fails(t, command(ctx, folder, "copy", source.URL, target.URL).Run(), "killed")
			Says(t, []string{run(`cypherframe copy $NEO4J_URI $TO --resume --work-dir . --batch-size 25`)}, "resumed")
			Equal(t, to.Dump(t), from.Dump(t))
			Says(t, []string{run(`cypherframe verify $NEO4J_URI $TO`)},
				"no difference in 500 nodes and 700 relationships")

			to.Wipe(t)
			run(`cypherframe sync $NEO4J_URI $TO --once --capture diff --batch-size 100`)
			run(links + " --mode delete\ncypherframe write nodes nodes.csv --label N --key id --constant seen=true")
			from.Raw(t, "MATCH ()-[r:K {w: 1}]->() SET r.w = 9")
			Says(t, []string{run("cypherframe sync $NEO4J_URI $TO --once\ncypherframe verify $NEO4J_URI $TO")},
				"no difference in 500 nodes and 400 relationships")
			for _, h := range []*testgraph.Hosted{source, target} {
				Equal(t, h.Moves.Load() > 3 && h.Refusals.Load() > 3, true)
			}
		})
	}
}

func TestAirRoutesGoThroughAHostedServerTwice(t *testing.T) {
	Long(t)
	from := testgraph.Whole(t, testgraph.Neo4j5)
	to := testgraph.Whole(t, testgraph.Neo4j2026)
	source := from.Hosted(t, testgraph.Faults{})
	target := to.Hosted(t, testgraph.Faults{})
	for range 2 {
		out := shell(t, from, Data(t, "air-routes"), strings.Join([]string{
			"export NEO4J_URI=" + source.URL + " TO=" + target.URL,
			`cypherframe write nodes nodes.csv --label Place --label-column '~label' --key 'id=~id'`,
			`cypherframe write relationships edges.csv --type-column '~label' --source Place --source-key 'id=~from' ` +
				`--target Place --target-key 'id=~to' --key 'id=~id'`,
			"cypherframe copy $NEO4J_URI $TO --merge --work-dir " + t.TempDir(),
			"cypherframe verify $NEO4J_URI $TO",
		}, "\n"))
		Says(t, []string{out}, "no difference in 3,749 nodes and 57,645 relationships")
	}
}
