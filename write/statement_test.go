package write_test

import (
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/frame"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

const findPerson = "MATCH (p:P@ {id: row.id}) "

// twoOfThree has no person for its second row.
func twoOfThree() *frame.Stream {
	return table("id tags", row{0, row{1, 2}}, row{9, row{1}}, row{1, row{}})
}

func TestARowThatAStatementFindsNothingFor(t *testing.T) {
	t.Parallel()
	written := counts{Written: 2, Rejected: 1}
	sent := counts{Sent: 2, Rejected: 1}
	cases := []struct {
		cypher string
		want   counts
		logs   int
	}{
		{findPerson + "CREATE (:Log@) // RETURN p", written, 2},
		{findPerson + "CREATE (l:Log@ {with: 'WITH x'}) SET l.call = 1 RETURN count(l) AS n, 1;", written, 2},
		{
			"CREATE (l:Log@) with l, row.id AS id match (p:P@ {id: id}) WHERE 'ab' STARTS WITH 'a' SET l.x = 1",
			written, 2,
		},
		{"WITH * WHERE row.id < 9 CREATE (l:Log@) SET l = row", written, 2},
		{"MATCH (p:P@) WHERE p.id >= row.id CREATE (:Log@)", written, 3},
		{findPerson + "UNWIND row.tags AS tag CREATE (:Log@)", sent, 2},
		{findPerson + "WITH collect(p) AS people CREATE (:Log@)", sent, 1},
		{findPerson + "WITH DISTINCT 1 AS one CREATE (:Log@)", sent, 1},
		{findPerson + "OPTIONAL MATCH (p)-->(q) CREATE (:Log@)", sent, 2},
		{"OPTIONAL " + findPerson + "SET p.seen = true", counts{Sent: 3}, 0},
		{"WITH head([(p:P@ {id: row.id})-->() | p]) AS p SET p.seen = true", counts{Sent: 3}, 0},
		{findPerson + "CREATE (:Log@ {text: 'a [ ( b collect { c'})", written, 2},
		{"CALL { WITH row " + findPerson + "CREATE (:Log@) }", counts{Sent: 3}, 2},
		{"WITH row.id % 2 AS odd, count(*) AS n CREATE (:Log@)", counts{Sent: 3}, 2},
	}
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		addPeople(t, g, 2)
		for _, c := range cases {
			t.Log(c.cypher)
			o := query(t, g, twoOfThree(), c.cypher, tolerant).gives(c.want)
			Equal(t, strings.Contains(o.String(), "written"), c.want.Sent == 0)
			g.Has(t, "MATCH (l:Log@) DELETE l RETURN count(*)", row{c.logs})
		}
	})
}

func TestAStatementStopsAtAnUnmatchedRowUnlessItFilters(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	addPeople(t, g, 2)
	const cypher = findPerson + "CREATE (:Log@)"
	query(t, g, twoOfThree(), cypher, write.Options{DryRun: true}).gives(counts{Rejected: 1, NotAttempted: 2})
	query(t, g, twoOfThree(), cypher, plain).fails("row 2", "matched nothing", "Options.AllowUnmatched")
	g.Has(t, "MATCH (l:Log@) RETURN count(l)", row{0})
	o := query(t, g, twoOfThree(), cypher, write.Options{AllowUnmatched: true}).gives(counts{Written: 2, Filtered: 1})
	Equal(t, len(o.Warnings), 0)
	g.Has(t, "MATCH (l:Log@) RETURN count(l)", row{2})
}
