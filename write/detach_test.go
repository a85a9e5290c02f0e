package write_test

import (
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestDetachAHubThatNoTransactionCanHold(t *testing.T) {
	const rounds, each = 30, 1000
	g := testgraph.On(t, testgraph.Small)
	addPeople(t, g, 3)
	for range rounds {
		g.Raw(t, "MATCH (a:P@ {id: 0}), (b:P@ {id: 1}) UNWIND range(1, $n) AS i CREATE (a)-[:K@]->(b)", "n", each)
	}
	g.Raw(t, "MATCH (a:P@ {id: 0}), (b:P@ {id: 1}), (c:P@ {id: 2}) "+
		"CREATE (a)-[:K@]->(a), (c)-[:K@]->(a), (b)-[:K@]->(c)")
	m := people(g, schema.Delete)
	m.Detach = true
	o := nodes(t, g, table("id", row{0}, row{7}), m, plain).gives(counts{Written: 1, Filtered: 1})
	Equal(t, o.RelationshipsDeleted, rounds*each+2)
	g.Has(t, allLinks, row{1, 2, nil})
}

func TestOnlyTheFirstRowThatLacksMemoryIsRepeated(t *testing.T) {
	g := testgraph.On(t, testgraph.Small)
	const cypher = "UNWIND range(1, row.n) AS i CREATE (:Log@ {i: i})"
	attempts := map[string]int{}
	counted := through(t, g, time.Nanosecond, func(m testgraph.Message) testgraph.Action {
		for _, name := range []string{"first row", "second row"} {
			if m.Has(name) {
				attempts[name]++
			}
		}
		return testgraph.Pass
	})
	opts := tolerant
	opts.BatchSize = 1
	rows := table("name n", row{"first row", 100_000}, row{"second row", 100_000}, row{"third row", 1})
	query(t, counted, rows, cypher, opts).gives(counts{Sent: 1, Rejected: 2})
	Equal(t, attempts, map[string]int{"first row": 2, "second row": 1})
}
