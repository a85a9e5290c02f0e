package write_test

import (
	"errors"
	"testing"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

func TestACastTakesTheOrderThatTheColumnShows(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	opts := write.Options{Cast: map[string]string{"born": "date"}}
	_, err := write.Nodes(t.Context(), g.DB, table("id born", row{1, "01.02.2024"}), people(g, ""), opts)
	Fails(t, err, "date(dmy)")
	Equal(t, errors.Is(err, write.ErrMapping), true)
	at := neo4j.Point2D{X: 1, Y: 2, SpatialRefId: 7203}
	rows := table("id born at", row{1, "01.02.2024", at}, row{2, "25.03.2024", nil})
	Must(write.Nodes(t.Context(), g.DB, rows, people(g, ""), opts))
	g.Has(t, "MATCH (p:P@) RETURN p.born.month, p.at.y ORDER BY p.id", row{2, 2.0}, row{3, nil})
}
