package pipeline_test

import (
	"path/filepath"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestACopyKeepsAnEmbeddingThatItsIndexLeavesOut(t *testing.T) {
	from, to := testgraph.Whole(t, testgraph.Neo4j5), testgraph.Whole(t, testgraph.Neo4j2026)
	from.Raw(t, "CREATE VECTOR INDEX FOR (n:Doc) ON n.v "+
		"OPTIONS {indexConfig: {`vector.dimensions`: 2, `vector.similarity_function`: 'cosine'}}")
	from.Raw(t, "CREATE (:Doc {v: [1.0, 2.0]}), (:Doc {v: [0.5]})")
	Says(t, mustCopy(t, from.URL, to.URL).Warnings, "2 numbers", "Doc(v)", "will not find them")
	Equal(t, to.Dump(t), from.Dump(t))

	// A cast in the plan exports them in 32 bits, unless that would change one.
	folder := filepath.Join(t.TempDir(), "export")
	export := func() error {
		plan := Must(pipeline.Plan(t.Context(), transfer(from.URL, folder), options(t)))
		table := plan.Tables["Doc"]
		table.Cast = map[string]string{"v": "float32[]"}
		plan.Tables["Doc"] = table
		return failure(plan.Run(t.Context(), options(t)))
	}
	from.Raw(t, "CREATE (:Doc {v: [0.1]})")
	Fails(t, export(), "0.1 needs more than 32 bits")
	from.Raw(t, "MATCH (n:Doc {v: [0.1]}) DELETE n")
	OK(t, export())
	file := Must(Must(parquet.Open(t.Context(), folder+"/Doc.parquet", parquet.ReadOptions{})).Collect())
	Says(t, []string{file.ArrowSchema().String()}, "v: type=list<element: float32")
	Equal(t, Must(pipeline.Verify(t.Context(), transfer(folder, from.URL), options(t))).Same(), true)
}

func TestACopyRestoresVectorsOrRefusesBeforeItWrites(t *testing.T) {
	g := testgraph.Whole(t, testgraph.Neo4j2026)
	h := g.Hosted(t, testgraph.Faults{})
	h.StoresVectors.Store(true)
	opts := options(t)
	opts.Connectors["neo4j"] = opts.Connectors["bolt"]
	// In pieces of three rows, some have only vectors in mixed, and others only lists.
	g.Raw(t, "CREATE (:A) WITH 1 AS one UNWIND range(1, 7) AS i "+
		"CREATE (n:Doc {v: ['VECTOR', 'FLOAT32', toString(i), '0.5']})-[:R {v: ['VECTOR', 'INT8', '1']}]->(n) "+
		"SET n.mixed = CASE WHEN i < 4 THEN ['VECTOR', 'FLOAT64', '1.0'] ELSE [1.0] END")
	folder := filepath.Join(t.TempDir(), "export")
	Must(pipeline.Copy(t.Context(), transfer(h.URL, folder), opts))
	file := Must(Must(parquet.Open(t.Context(), folder+"/Doc.parquet", parquet.ReadOptions{})).Collect())
	Says(t, []string{file.ArrowSchema().String()}, "v: type=list<element: float32")
	before := g.Dump(t)

	g.Wipe(t)
	Fails(t, failure(pipeline.Copy(t.Context(), transfer(folder, g.URL), opts)), "VECTOR", "block format", "as lists")
	g.Has(t, "MATCH (n) RETURN count(n)", row{0})

	Must(pipeline.Copy(t.Context(), transfer(folder, h.URL), opts))
	Equal(t, len(g.Dump(t)), len(before))
	Equal(t, Must(pipeline.Verify(t.Context(), transfer(folder, h.URL), opts)).Same(), true)
	g.Raw(t, "MATCH (n:Doc {mixed: ['VECTOR', 'FLOAT64', '1.0']}) WITH n LIMIT 1 SET n.mixed = [1.0]")
	Says(t, Must(pipeline.Verify(t.Context(), transfer(folder, h.URL), opts)).Examples, "vector([1.0], 1, FLOAT64)")
}
