package write_test

import (
	"errors"
	"testing"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/neo"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

func TestARejectCarriesTheServersError(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	rows := Must(frame.FromRows([]string{"n"}, [][]any{{1}, {0}})).Stream()
	_, err := write.Query(t.Context(), g.DB, rows, g.Name("MERGE (:P@ {n: 1 / row.n})"), write.Options{})
	reject, _ := errors.AsType[graph.Reject](err)
	Equal(t, reject.Row, 2)
	Equal(t, reject.Kind, graph.RejectServer)
	Equal(t, neo.Code(err), "Neo.ClientError.Statement.ArithmeticError")
}
