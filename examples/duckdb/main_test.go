//go:build duckdb_arrow

package main

import (
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestAQueryReachesNeo4jWithItsTypes(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	// DuckDB gives 2,048 rows at a time, and frees each batch for the next.
	const query = `SELECT i AS id, 'the name of ship ' || i AS name, DATE '2024-03-31' + i::INT AS built,
		(i / 4)::DECIMAL(9, 2) AS price, [i, i + 1] AS decks, INTERVAL 1 MONTH AS cycle,
		nullif(i % 2 = 0, false) AS even FROM range(5000) AS ships(i)`
	for _, created := range []int64{5000, 0} {
		report := Must(load(t.Context(), g.DB, query, g.Name("Ship@")))
		Equal(t, [2]int64{report.Written, report.NodesCreated}, [2]int64{5000, created})
	}
	g.Has(t, `MATCH (n:Ship@) WHERE n.name = 'the name of ship ' + n.id AND n.decks = [n.id, n.id + 1]
		AND n.built = date('2024-03-31') + duration({days: n.id}) AND toFloat(n.price) = n.id / 4.0
		AND n.cycle = duration('P1M') RETURN count(n), count(n.even)`, []any{5000, 2500})
	Equal(t, Must(load(t.Context(), g.DB, islands, g.Name("Island@"))).Written, 5)
}
