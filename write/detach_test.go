package write_test

import (
	"testing"

	. "github.com/cypherframe/cypherframe/internal/testenv"
	"github.com/cypherframe/cypherframe/internal/testgraph"
	"github.com/cypherframe/cypherframe/schema"
)

func TestDetachAHubThatNoTransactionCanHold(t *testing.T) {
	const rounds, each = 30, 1000
	g := testgraph.On(t, testgraph.Small)
	addPeople(t, g, 3)
	for range rounds {
		g.Raw(t, "MATCH (a:P@ {id: 0}), (b:P@ {id: 1}) UNWIND range(1, $n) AS i CREATE (a)-[:K@]->(b)", "n", each)
	}
	g.Raw(t, "MATCH (a:P@ {id: 0}), (b:P@ {id: 1}), (c:P@ {id: 2}) CREATE (a)-[:K@]->(a), (c)-[:K@]->(a), (b)-[:K@]->(c)")
	m := people(g, schema.Delete)
	m.Detach = true
	o := nodes(t, g, table("id", row{0}, row{7}), m, plain).gives(counts{Written: 1, Filtered: 1})
	Equal(t, o.RelationshipsDeleted, rounds*each+2)
	g.Has(t, allLinks, row{1, 2, nil})
}
