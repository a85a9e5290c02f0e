package main

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/graph"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// progressLine is what a command prints only where the machine is slow.
var progressLine = regexp.MustCompile(`(?m)^[a-z]+ing.*: [\d,]+( of [\d,]+)?\n`)

// shell runs commands in a folder, against the graph's server, and gives all that they print.
func shell(t *testing.T, g *testgraph.Graph, folder, commands string) string {
	t.Helper()
	command := exec.Command("bash", "-euo", "pipefail", "-c", commands)
	command.Dir = folder
	command.Env = append(os.Environ(), "NEO4J_URI="+g.URL+"/"+g.DB.Database(), "GORACE=atexit_sleep_ms=0")
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", commands, err, out)
	}
	return progressLine.ReplaceAllString(string(out), "")
}

func TestAirRoutes(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	data := Data(t, "air-routes")
	out := t.TempDir()
	g.Claim(t, "Place")
	load := func(command string) (report graph.Report) {
		OK(t, json.Unmarshal([]byte(shell(t, g, data, command+" --json")), &report))
		return report
	}
	for _, created := range [][2]int64{{3749, 57645}, {0, 0}} {
		places := load(`cypherframe write nodes nodes.csv --label Place --label-column '~label' --key 'id=~id'`)
		links := load(`cypherframe write relationships edges.csv --type-column '~label' --source Place --source-key ` +
			`'id=~from' --target Place --target-key 'id=~to' --key 'id=~id'`)
		Equal(t, [2]int64{places.Written, links.Written}, [2]int64{3749, 57645})
		Equal(t, [2]int64{places.NodesCreated, links.RelationshipsCreated}, created)
	}
	shell(t, g, out, "cypherframe read relationships route --source airport --target airport -o command.parquet")
	g.Clear(t)
	shell(t, g, Root(), "go run ./examples/airroutes '"+data+"' '"+out+"/program.parquet'")
	for _, file := range []string{"command.parquet", "program.parquet"} {
		Equal(t, Python(t, "testdata/compare_routes.py", data, filepath.Join(out, file)), "50637 routes are equal\n")
	}
}

func TestSparkConnectorFolderLoads(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	shell(t, g, Data(t, "spark-connector"), g.Name("cypherframe write nodes ports --label Port@ --mode create"))
	types := g.Raw(t, "MATCH (n:Port@) UNWIND keys(n) AS key RETURN collect(DISTINCT valueType(n[key]))")[0][0]
	for _, name := range []string{"POINT", "DURATION", "LOCAL TIME", "ZONED TIME"} {
		Says(t, []string{string(Must(json.Marshal(types)))}, name)
	}
	g.Has(t, "MATCH (n:Port@) RETURN count(n), sum(size([key IN keys(n) "+
		"WHERE key CONTAINS '.' OR key STARTS WITH '<']))", []any{2, 0})
}

func TestInterrupt(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	folder := t.TempDir()
	running := make(chan bool, 1)
	target := g.Through(t, testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
		if m.Has("sum(") {
			running <- true
		}
		return testgraph.Pass
	}}, bolt.Config{}).Driver().Target()
	command := exec.Command("cypherframe", "read", "query",
		"UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN sum(a % b)",
		"-o", filepath.Join(folder, "never.parquet"), "--url", target.String(), "--transaction-timeout", "20s")
	command.Env = append(os.Environ(), "NEO4J_PASSWORD=test-password")
	stderr := bufio.NewReader(Must(command.StderrPipe()))
	OK(t, command.Start())
	<-running
	OK(t, command.Process.Signal(os.Interrupt))
	Equal(t, strings.TrimSpace(Must(stderr.ReadString('\n'))), "interrupted")
	Fails(t, command.Wait(), "130")
	Equal(t, len(Must(os.ReadDir(folder))), 0)
}
