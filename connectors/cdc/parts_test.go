package cdc_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

// interrupted syncs until the target has committed two parts, and gives whether that was before the end.
func (p *pair) interrupted() bool {
	ctx, stop := context.WithCancel(p.t.Context())
	defer stop()
	var parts atomic.Int32
	var inPart atomic.Bool
	db := p.to.Through(p.t, testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
		switch {
		case m.IsBegin() || m.Has("events: $events"):
			inPart.Store(!m.IsBegin())
		case m.IsCommit() && inPart.Load() && parts.Add(1) == 2:
			stop()
			return testgraph.LoseAnswer
		}
		return testgraph.Pass
	}}, bolt.Config{})
	from, _ := p.ends()
	_, err := change.Sync(ctx, from, Must(cdc.NewSink(db, p.apply)), change.Options{Once: true})
	if parts.Load() < 2 {
		OK(p.t, err)
	}
	return parts.Load() >= 2
}

func TestATransactionTooLargeForTheTargetIsAppliedInParts(t *testing.T) {
	Long(t)
	for _, strategy := range []cdc.Strategy{cdc.SourceID, cdc.Schema} {
		t.Run(string(strategy), func(t *testing.T) {
			cdc.SkipInstallGrace(t)
			p := &pair{t: t, from: testsync.Source(t), to: testgraph.Whole(t, testgraph.Small)}
			defer func() { // Wipe takes too many at once
				for range 40 {
					p.to.Raw(t, "MATCH (p:Port) WITH p LIMIT 1 DETACH DELETE p")
				}
			}()
			p.capture.Capture, p.apply.Strategy = cdc.Trigger, strategy
			p.from.Raw(t, "CREATE CONSTRAINT FOR (p:Port) REQUIRE p.code IS UNIQUE")
			Must(p.try(change.Options{}))
			const recode = "MATCH (p:Port) WITH p, p.code AS old REMOVE p.code WITH collect([p, old]) AS all " +
				"UNWIND all AS one WITH one[0] AS p, one[1] AS old SET p.text = $text + toString(old), p.code = "
			steps := []string{
				"UNWIND range(0, 39) AS i CREATE (p:Port {code: i, text: $text})-[:SAILS {text: $text}]->(p)",
				recode + "old + 1",
				recode + "41 - old WITH p MATCH (p)-[r]->() DELETE r CREATE (p)-[:TOWS {text: $text}]->(p)",
			}
			if strategy == cdc.SourceID {
				steps = append(steps, recode+"old % 40 + 1")
			}
			for _, step := range steps {
				p.from.Raw(t, step, "text", strings.Repeat("x", 50_000))
				Equal(t, p.interrupted(), true)
				p.capture.BatchSize = 7 // the next session cuts its batches in another way
				for _, warning := range Must(p.try(change.Options{})).Warnings {
					Says(t, []string{warning}, "in parts")
				}
				const all = "MATCH (p:Port)-[r]->(q) RETURN p.code, size(p.text), type(r), size(r.text), q.code " +
					"ORDER BY p.code"
				p.to.Has(t, all, p.from.Raw(t, all)...)
				p.to.Has(t, "MATCH (n:_Cypherframe) RETURN n.kind", row{"sync"})
			}
		})
	}
}

// Enterprise checks key, existence and type constraints only in the commit. On Community, a trigger does as much.
func TestWhatOnlyACommitRefusesIsSetAside(t *testing.T) {
	to := testgraph.Whole(t, testgraph.Neo4j5)
	server := &pair{t: t, from: to}
	await := func(triggers int) {
		for len(to.Raw(t, "CALL apoc.trigger.list()")) != triggers {
			time.Sleep(20 * time.Millisecond)
		}
	}
	server.administer("CALL apoc.trigger.install('cypherframetest', 'rule', $statement, {phase: 'before'})",
		object{"statement": "UNWIND $createdNodes AS n RETURN 1 / (n.n - 3)"})
	defer await(0)
	defer server.administer("CALL apoc.trigger.drop('cypherframetest', 'rule')", nil)
	await(1)

	from := &testsync.Memory{Position: "end"}
	for n := range int64(10) {
		after := &change.Image{Labels: []string{"Port"}, Properties: object{"n": n}}
		from.Events = append(from.Events, &change.Event{
			Op: change.Created, ID: fmt.Sprint(n), After: after, Transaction: 1 + n/2,
		})
	}
	_, err := testsync.Once(t, from, Must(cdc.NewSink(to.DB, cdc.SinkOptions{})), change.Options{})
	Fails(t, err, `node 2 "Port" was created, but the target refuses its transaction`)
	keep := func(context.Context, []change.Reject) error { return nil }
	report := Must(testsync.Once(t, from, Must(cdc.NewSink(to.DB, cdc.SinkOptions{})), change.Options{Rejects: keep}))
	Equal(t, report.Rejected, 2)
	to.Has(t, "MATCH (p:Port) WITH p ORDER BY p.n RETURN collect(p.n)", row{row{0, 1, 4, 5, 6, 7, 8, 9}})
	to.Has(t, "MATCH (n:_Cypherframe) RETURN n.position", row{"end"})
}
