package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

const hashKey = "a key for the tests"

func TestASubgraphOfChinookGoesToEveryKindOfTarget(t *testing.T) {
	Long(t)
	t.Setenv("CYPHERFRAME_HASH_KEY", hashKey)
	t.Setenv("SHOP", "sqlite:"+Data(t, "chinook")+"/Chinook_Sqlite.sqlite")
	g := testgraph.Whole(t, testgraph.Neo4j5)
	folder := t.TempDir()
	run := func(command string) []string { return []string{shell(t, g, folder, command)} }
	run(`cypherframe copy "$SHOP" "$NEO4J_URI" --hash-properties EmployeeId,Phone`)
	Says(t, run(`cypherframe verify "$SHOP" "$NEO4J_URI" --hash-properties EmployeeId,Phone`),
		"no difference in 6,892 nodes and 24,529 relationships")

	// Norway has one customer, with one agent and 7 invoices. Those have 38 lines, and the agent 19 more customers
	// and a manager.
	const part = ` --where 'n:Customer AND n.Country = $c' --param c=Norway --hops 2 --hash-properties CustomerId,Email`
	for _, to := range []string{"export", "g.graphml", "g.cypher", "neptune:neptune", "bulk:bulk"} {
		Says(t, run(`cypherframe copy "$NEO4J_URI" `+to+part), "total", " 133 ")
	}
	Says(t, run(`cypherframe verify "$NEO4J_URI" export`+part), "no difference in 67 nodes and 66 relationships")
	Equal(t, run(`grep -rl bjorn.hansen . || true`), []string{""})
	Says(t, run(`grep -rl Hansen .`), "g.graphml", "g.cypher", "neptune")
}

func TestAHashedSubgraphOnTemporal(t *testing.T) {
	Long(t)
	g := testgraph.Whole(t, testgraph.Neo4j5)
	g.Raw(t, "UNWIND range(1, 50) AS i CREATE (:A {id: i, mail: 'hidden' + i})-[:L]->(:B {id: i})")
	folder, shared := t.TempDir(), t.TempDir()
	t.Setenv("CYPHERFRAME_HASH_KEY", hashKey)
	f := newFleet(t, 2, shared)
	// The parameter must stay an integer on its way to the workers.
	const part = ` --query 'MATCH (n:A) RETURN n ORDER BY n.id LIMIT $n' --param n=7 --hops 1 --hash-properties mail,id`
	shell(t, g, folder, `CYPHERFRAME_HASH_KEY= cypherframe copy "$NEO4J_URI" export`+part+f.flags)
	Says(t, []string{shell(t, g, folder, `cypherframe verify "$NEO4J_URI" export`+part)},
		"no difference in 14 nodes and 7 relationships")
	files := 0
	OK(t, filepath.WalkDir(shared, func(name string, _ os.DirEntry, err error) error {
		if text, unread := os.ReadFile(name); unread == nil {
			files++
			Equal(t, strings.Contains(string(text), hashKey) || strings.Contains(string(text), "hidden"), false)
		}
		return err
	}))
	Equal(t, files > 0, true)
	f.checkHistories(hashKey, "hidden")
}
