package cdc_test

import (
	"testing"

	"github.com/cypherframe/cypherframe/change"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestALocalTimeThatTheHostsZoneSkipsIsSynced(t *testing.T) {
	p := newPair(t)
	const at = "WITH localdatetime('2024-03-31T02:30') AS at "
	p.from.Raw(t, at+"CREATE (n:Port {at: at, moved: at})-[:SAILS {times: [at]}]->(n)")
	p.sync(change.Options{})
	// The sink reads what the target has, and must tell it from the hour after.
	p.from.Raw(t, at+"MATCH (n:Port)-[r]->() SET n.moved = at + duration('PT1H'), n.more = [at], r.times = [at, at]")
	Equal(t, p.sync(change.Options{}).Warnings, nil)
	p.to.Has(t, "MATCH (n:Port)-[r]->() RETURN toString(n.at), toString(n.moved), toString(r.times[1])",
		row{"2024-03-31T02:30:00", "2024-03-31T03:30:00", "2024-03-31T02:30:00"})
}

func TestASyncKeepsAnEmbeddingThatItsIndexLeavesOut(t *testing.T) {
	p := newPair(t)
	p.from.Raw(t, "CREATE VECTOR INDEX FOR (n:Doc) ON n.v "+
		"OPTIONS {indexConfig: {`vector.dimensions`: 2, `vector.similarity_function`: 'cosine'}}")
	p.from.Raw(t, "CREATE (:Doc {v: [1.0, 2.0]}), (:Doc {v: [1.0]}), (:Other {v: [1.0]})")
	Says(t, p.sync(change.Options{}).Warnings, "2 numbers", "Doc(v)")
	p.from.Raw(t, "CREATE (:Doc {v: [3.0, 4.0]}), (:Other {v: [2.0]})")
	Equal(t, p.sync(change.Options{}).Warnings, nil)
	p.from.Raw(t, "CREATE (:Doc {v: [1.0, 2.0, 3.0]})")
	Says(t, p.sync(change.Options{}).Warnings, "2 numbers", "Doc(v)")
}
