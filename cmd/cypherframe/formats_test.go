package main

import (
	"path/filepath"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

const everyType = `UNWIND range(1, 3) AS id RETURN id, 'a text too long to be inline' AS text, 0.5 AS float,
	date('2024-02-29') AS day, ['a', 'b'] AS tags,
	datetime('2024-02-29T12:00[Europe/Berlin]') AS at, duration('P1M2DT3S') AS takes, point({x: 1, y: 2}) AS place,
		localtime('07:15') AS clock`

// loadsBack checks that the nodes of a label are those of everyType.
func loadsBack(t *testing.T, g *testgraph.Graph, label string) {
	t.Helper()
	g.Has(t, "CALL () { "+everyType+" } MATCH (n:"+label+
		"@ {id: id, text: text, float: float, day: day, tags: tags, takes: takes, place: place, clock: clock}) "+
		"WHERE n.at.epochSeconds = at.epochSeconds RETURN count(n)", []any{3})
}

func TestPipesThroughPython(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	script := Must(filepath.Abs("testdata/relay.py"))
	Python(t, "-c", "import polars")
	for _, peer := range []string{"pyarrow", "polars", "duckdb"} {
		shell(t, g, t.TempDir(), `cypherframe read query "`+everyType+`" --format arrow -o - | '`+
			Services(t, "path", "python")+`' '`+script+`' `+peer+
			g.Name(" | cypherframe write nodes - --key id --label "+peer+"@"))
		loadsBack(t, g, peer)
	}
}

func TestAFailureReachesTheOtherEndOfAPipe(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	script := Must(filepath.Abs("testdata/relay.py"))
	out := shell(t, g, t.TempDir(), `cypherframe read query 'UNWIND range(0, 99999) AS i `+
		`RETURN 1 / (99999 - i) AS n' --cast n=integer --format arrow | '`+
		Services(t, "path", "python")+`' '`+script+`' pyarrow >/dev/null || echo "${PIPESTATUS[*]}"`)
	Says(t, []string{out}, "/ by zero", "1 1")
}

func TestEveryFormatThroughEveryCloud(t *testing.T) {
	for _, scheme := range []string{"s3", "gs", "az"} {
		t.Run(scheme, func(t *testing.T) {
			if scheme != "s3" {
				Long(t)
			}
			everyFormatThrough(t, scheme)
		})
	}
}

func everyFormatThrough(t *testing.T, scheme string) {
	g := testgraph.On(t, testgraph.Neo4j5)
	_, folder := Cloud(t, scheme)
	for label, name := range map[string]string{
		"A": "t.parquet", "B": "t.csv.gz", "C": "t.jsonl", "D": "t.arrow", "E": "t.arrows",
	} {
		shell(t, g, t.TempDir(), `cypherframe read query "`+everyType+`" --exact -o `+folder+"/"+name+
			g.Name("\ncypherframe write nodes "+folder+"/"+name+" --key id --label "+label+"@"))
		loadsBack(t, g, label)
	}
	out := shell(t, g, t.TempDir(), g.Name(`cypherframe show `+folder+`/t.arrow -o `+folder+`/parts --part-mb 1
		cypherframe write nodes '`+folder+`/parts/*.parquet' --label F@ --key id --cast id=boolean --rejects `+folder+
		`/bad.jsonl || test $? = 3
		cypherframe write nodes `+folder+`/bad.jsonl --label G@ --key id
		cypherframe write nodes `+folder+`/parts --label F@ --key id --rejects `+folder+`/t.jsonl || test $? = 2`))
	Says(t, []string{out}, "wrote 2 rejected rows", "which is not a rejects file")
	shell(t, g, t.TempDir(), g.Name(`export TMPDIR=$PWD
		cypherframe copy $NEO4J_URI `+folder+`/export --labels A@
		cypherframe copy `+folder+`/export here
		cypherframe verify `+folder+`/export here`))
	g.Has(t, "MATCH (n:G@) WHERE n.day = date('2024-02-29') RETURN count(n)", []any{2})
}
