package write_test

import (
	"math"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/read"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/write"
)

var float32s = map[string]string{"v": "float32[]"}

func TestFloat32ListsAreStoredIn32Bits(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		narrow := func(names string, rows ...row) *frame.Stream { return Must(table(names, rows...).Cast(float32s)) }
		tenth := float64(float32(0.1))
		m := people(g, "")
		m.Labels = g.Labels("P@", "Q@")
		m.Nulls = schema.RemoveOnNull
		nodes(t, g, narrow("id v", row{1, row{0.1, 2}}, row{2, row{1}}, row{3, row{1}}), m, plain).
			gives(counts{Written: 3})
		relationships(t, g, table("a b v", row{1, 2, row{0.1}}), knows(g, ""), write.Options{Cast: float32s}).
			gives(counts{Written: 1})
		relationships(t, g, narrow("a b v", row{1, 2, row{0.1, 0.5}}), knows(g, ""), plain).gives(counts{Written: 1})
		g.Has(t, "MATCH (n:Q@)-[r]->() RETURN n.v, r.v", row{row{tenth, 2.0}, row{tenth, 0.5}})
		if g.Server == testgraph.Neo4j5 { // later versions no longer tell the width
			for procedure, owner := range map[string]string{"node": "nodeType", "rel": "relType"} {
				g.Has(t, "CALL db.schema."+procedure+"TypeProperties() YIELD "+owner+", propertyName, propertyTypes "+
					"WHERE "+owner+" CONTAINS '@' AND propertyName = 'v' RETURN propertyTypes", row{row{"FloatArray"}})
			}
		}

		// The procedures take none of the first three. Of rows with one key, the last wins, whichever way it is stored.
		nan := row{math.NaN()}
		nodes(t, g, narrow("id v", row{1, row{5}}, row{1, nan}, row{2, row{}}, row{3, row{5}}, row{3, nil},
			row{4, nan}, row{4, row{6}}), m, plain).gives(counts{Written: 4, Folded: 3})
		f := Must(read.Nodes(t.Context(), g.DB,
			read.NodeQuery{Labels: g.Labels("Q@"), Columns: []string{"v"}, OrderBy: []string{"id"}, Cast: float32s}))
		Same(t, Must(f.Values("v")), row{nan, row{}, nil, row{6.0}})
		Equal(t, f.ArrowSchema().Field(0).Type.String(), "list<element: float32, nullable>")
	})
}

func TestAnEmbeddingThatItsIndexWouldLeaveOutIsABadRow(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	const options = " OPTIONS {indexConfig: {`vector.dimensions`: 2, `vector.similarity_function`: 'cosine'}}"
	g.Raw(t, "CREATE VECTOR INDEX FOR (n:Doc@) ON n.v"+options)
	g.Raw(t, "CREATE VECTOR INDEX FOR ()-[r:K@]-() ON r.v"+options)
	two, three := row{1.0, 2.0}, row{1.0, 2.0, 3.0}
	var rejected *frame.Frame

	m := people(g, "")
	m.LabelColumn = "label"
	doc := g.Name("Doc@")
	rows := []row{{1, doc, two, three}, {2, doc, three, two}, {3, nil, three, nil}, {4, doc, nil, nil}}
	nodes(t, g, table("id label v other", rows...), m, plain).fails("row 2", `"v"`, "takes 2 numbers", "embedding of 3")
	g.Has(t, "MATCH (n:P@) RETURN count(n)", row{0})
	nodes(t, g, table("id label v other", rows...), m, keeping(&rejected)).gives(counts{Written: 3, Rejected: 1})
	Same(t, Must(rejected.Values("id")), row{2})

	relationships(t, g, table("a b v", row{1, 3, three}, row{3, 1, two}), knows(g, ""), keeping(&rejected)).
		gives(counts{Written: 1, Rejected: 1})
	g.Has(t, "MATCH (:P@)-[r]->() RETURN r.v", row{two})

	m = schema.NodeMapping{Labels: []string{doc}, Key: key("id")}
	for why, v := range map[string]any{
		"cast to float32[]": "[0.1, 0.2]", "unless": "0.1;0.2",
		"only zeros": row{0.0, 0.0}, "finite": row{math.NaN(), 1.0},
	} {
		nodes(t, g, table("id v", row{9, v}), m, plain).fails("row 1", why)
	}
	m.Constants = map[string]any{"v": three}
	nodes(t, g, table("id", row{9}), m, plain).fails("embedding of 3")
}

func TestVectorsAreRestoredOrRefusedBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j2026)
	vectors := func() *frame.Stream {
		return Must(read.StreamQuery(t.Context(), g.DB, read.CypherQuery{Exact: true, Cypher: "CYPHER 25 " +
			"UNWIND [1, 2] AS id RETURN id, vector([id, 0.5], 2, FLOAT32) AS v, " +
			"[null, vector([7], 1, INT8), 'x'][id] AS w"}))
	}
	nodes(t, g, vectors(), people(g, ""), plain).fails(`column "v"`, "VECTOR", "block format", "float32[]")
	older := testgraph.On(t, testgraph.Neo4j5)
	nodes(t, older, vectors(), people(older, ""), write.Options{Cast: float32s}).fails(`column "w"`, "has no such type")
	inMap := Must(read.StreamQuery(t.Context(), g.DB,
		read.CypherQuery{Cypher: "CYPHER 25 RETURN 1 AS id, {a: vector([1], 1, INT8)} AS m"}))
	nodes(t, g, inMap, people(g, ""), plain).fails(`column "m"`, "VECTOR inside it")
	g.Has(t, "MATCH (n:P@) RETURN count(n)", row{0})
	Says(t, query(t, g, vectors(), "CREATE (:Q@ {v: row.v})", plain).Warnings, `"v" as lists`)

	h := g.Hosted(t, testgraph.Faults{})
	h.StoresVectors.Store(true)
	db := Must(bolt.Open(t.Context(), bolt.Config{URL: h.URL}))
	defer func() { OK(t, db.Close()) }()
	m := people(g, "")
	m.CreateOnly = []string{"w"}
	for range 2 {
		Equal(t, Must(write.Nodes(t.Context(), db, vectors(), m, plain)).Written, 2)
		stored := Must(read.Nodes(t.Context(), db, read.NodeQuery{
			Labels: m.Labels, Columns: []string{"id", "v", "w"}, OrderBy: []string{"id"}, Exact: true,
		}))
		SameTable(t, stored, Must(vectors().Collect()))
		Equal(t, stored.Columns()[1].Type.Vector, "float32")
	}
}
