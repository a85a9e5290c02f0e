package testsync

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

// values has one of each type, and some that the server takes for equal.
const values = `[1, 1.0, 0.0, -0.0, 0.0/0, 9007199254740993, 'a', '2024-01-01', true, [], [1, 2], [1.0, 2.0], ['x'],
	date('2024-02-29'), [date('+12345-01-01')], localtime('09:30'), time('09:30+02:00'),
	localdatetime('2024-03-31T02:30'), datetime('2024-03-05T09:30[Europe/Oslo]'),
	datetime('2024-03-05T09:30:00.000000001Z'), duration('P1M-2DT3.5S'), point({latitude: 59.9, longitude: 10.7}),
	[point({x: 1, y: 2, z: 3})], $bytes, null, null, null][$v % 27]`

// keyed touch only nodes that a constraint identifies. The few keys make ids and keys come back.
var keyed = []string{
	"MERGE (p:Port {code: $a}) SET p.v = " + values,
	"UNWIND range($a, $a + 4) AS code MERGE (p:Port {code: code}) SET p.n = $v",
	"MATCH (p:Port {code: $a}) SET p.w = " + values + " REMOVE p.n",
	"MATCH (p:Port {code: $a}) SET p.code = $b",
	"MATCH (p:Port {code: $a}), (q:Port {code: $b}) WHERE p <> q SET p.code = -1 - $a SET q.code = $a SET p.code = $b",
	"MATCH (p:Port {code: $a}) DETACH DELETE p",
	"MATCH (p:Port {code: $a}) DETACH DELETE p WITH count(*) AS gone MATCH (q:Port {code: $b}) " +
		"CREATE (:Port {code: $a, again: true})-[:SAILS]->(q)",
	"MATCH (p:Port {code: $a}) SET p:Big:`Free port` REMOVE p:Small",
	"MATCH (p:Port {code: $a}) SET p:Small REMOVE p:Big",
	"MATCH (p:Port {code: $a}), (q:Port {code: $b}) CREATE (p)-[:SAILS {v: " + values +
		"}]->(q), (p)-[:SAILS]->(q), (p)-[:SAILS]->(q)",
	"MATCH (p:Port {code: $a}), (q:Port {code: $b}) CREATE (p)-[:TOWS {n: $v, code: randomUUID()}]->(q), " +
		"(q)-[:SAILS]->(q)",
	"MATCH (:Port {code: $a})-[r]->() WITH r LIMIT 2 SET r.v = " + values,
	"MATCH (:Port {code: $a})-[r]-() WITH r LIMIT 1 DELETE r",
}

var keyless = []string{
	"MATCH (p:Port {code: $a}) CREATE (p)<-[:AT]-({n: $b}), (:Buoy)",
	"MATCH (p:Port {code: $a}) REMOVE p:Port SET p:Ruin",
	"MATCH (n:Ruin) WITH n LIMIT 1 DETACH DELETE n",
}

// Workload is four writers, each with a seed of its own.
type Workload struct {
	Commits atomic.Int64
	// Stop returns once they have ended.
	Stop func()
}

// Write gives a graph its constraint, and changes it at random. Unless all is set, every node has a key.
func Write(t testing.TB, g *testgraph.Graph, all bool, pause time.Duration) *Workload {
	g.Raw(t, "CREATE CONSTRAINT IF NOT EXISTS FOR (p:Port) REQUIRE p.code IS UNIQUE")
	statements := keyed
	if all {
		statements = slices.Concat(keyed, keyless)
	}
	stopped, stop := context.WithCancel(context.Background())
	var writers sync.WaitGroup
	w := &Workload{Stop: func() {
		stop()
		writers.Wait()
	}}
	t.Cleanup(w.Stop)
	for seed := range uint64(4) {
		writers.Go(func() {
			const codes = 60
			for random := rand.New(rand.NewPCG(seed, 1)); stopped.Err() == nil; time.Sleep(pause) {
				cypher := statements[random.IntN(len(statements))]
				params := map[string]any{
					"a": random.IntN(codes), "b": random.IntN(codes), "v": random.IntN(1000), "bytes": []byte{0, 255},
				}
				_, err := (*neo.Conn)(g.DB).Exec(context.Background(), neo4j.AccessModeWrite, cypher, params)
				if err == nil {
					w.Commits.Add(1)
					// The writers get in each other's way.
				} else if !neo.Is(err, "DeadlockDetected", "ConstraintValidationFailed", "EntityNotFound") {
					t.Errorf("%s: %v", cypher, err)
				}
			}
		})
	}
	return w
}

// Await returns after so many more commits.
func (w *Workload) Await(t testing.TB, commits int64) {
	for goal := w.Commits.Load() + commits; w.Commits.Load() < goal && !t.Failed(); {
		time.Sleep(10 * time.Millisecond)
	}
}
