package cdc_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/read"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

var errCrash = errors.New("crash")

// The copy is slow and crashes, so that much changes behind it and ahead of it.
func TestALiveCopyWithCrashes(t *testing.T) {
	Long(t)
	for _, strategy := range []cdc.Strategy{cdc.SourceID, cdc.Schema} {
		t.Run(string(strategy), func(t *testing.T) {
			p := newLivePair(t)
			p.apply.Strategy, p.capture.BatchSize = strategy, 20
			writers := testsync.Write(t, p.from, strategy == cdc.SourceID, 20*time.Millisecond)
			writers.Await(t, 200)
			batches := 0
			for crashes := 0; crashes < 8; crashes++ {
				from, to := p.ends()
				_, err := change.Sync(t.Context(), from, spy{Sink: to, after: func(b *change.Batch) error {
					if b.Phase == change.Copying {
						writers.Await(t, 5)
					}
					if len(b.Events) > 0 {
						batches++
					}
					return map[bool]error{true: errCrash}[batches%5 == 0 && len(b.Events) > 0]
				}}, change.Options{})
				Fails(t, err, "crash")
			}
			p.capture.BatchSize = 0
			Must(p.try(change.Options{}))
			writers.Await(t, 300)
			writers.Stop()
			Equal(t, p.sync(change.Options{}).Warnings, nil)

			// No code of ours reads these, and they would show any trace.
			Must(cdc.Cleanup(t.Context(), p.from.DB))
			Must(cdc.Cleanup(t.Context(), p.to.DB))
			Equal(t, p.to.Dump(t), p.from.Dump(t))
			for _, g := range []*testgraph.Graph{p.from, p.to} {
				g.Has(t, "SHOW INDEXES YIELD type, labelsOrTypes WHERE type <> 'LOOKUP' RETURN labelsOrTypes",
					row{row{"Port"}})
			}
			p.from.Has(t, "CALL apoc.trigger.list() YIELD name RETURN name")
		})
	}
}

func TestEventsHaveWholeImages(t *testing.T) {
	p := newPair(t)
	p.from.Raw(t, "CREATE CONSTRAINT FOR (p:Port) REQUIRE p.code IS UNIQUE")
	p.from.Raw(t, "CREATE (:Port:Old {code: 'a', n: 1, gone: 2})-[:SAILS {h: 1}]->(:Port {code: 'b'})")
	p.sync(change.Options{})
	p.from.Raw(t, "MATCH (a:Old)-->(b) DETACH DELETE b SET a:New, a.code = 'b', a.added = [] REMOVE a:Old, a.gone "+
		"CREATE (a)-[:TOWS]->(:Buoy)")
	p.from.Raw(t, "CREATE (n:Brief) DELETE n")
	var got []string
	from, to := p.ends()
	Must(testsync.Once(t, from, spy{Sink: to, before: func(b *change.Batch) error {
		for _, e := range b.Events {
			for _, image := range []*change.Image{e.Before, e.After} {
				if image != nil {
					slices.Sort(image.Labels) // the server's order is that in which it first met them
				}
			}
			got = append(got, fmt.Sprint(e.Op, " ", e.Type, " ", e.Before, e.After, e.Source.Properties["code"],
				" ", e.Target.Labels, e.Target.Properties["code"]))
		}
		return nil
	}}, change.Options{}))
	Equal(t, got, []string{
		"deleted SAILS &{[] map[h:1]} <nil>a [Port]b",
		"deleted  &{[Port] map[code:b]} <nil> <nil> [] <nil>",
		"updated  &{[Old Port] map[code:a gone:2 n:1]} &{[New Port] map[added:[] code:b n:1]} <nil> [] <nil>",
		"created  <nil> &{[Buoy] map[]} <nil> [] <nil>",
		"created TOWS <nil> &{[] map[]}b [Buoy] <nil>",
	})
	p.from.Has(t, "MATCH (row:_Change) RETURN row")
}

func TestATransactionLargerThanABatchStaysWhole(t *testing.T) {
	Long(t)
	p := newPair(t)
	p.capture.BatchSize = 10
	p.sync(change.Options{})
	for _, n := range []int{3, 4, 95, 6, 6} {
		p.from.Raw(t, "UNWIND range(1, $n) AS i CREATE (:N {i: i})", "n", n)
	}
	var sizes []int
	from, to := p.ends()
	Must(testsync.Once(t, from, spy{Sink: to, before: func(b *change.Batch) error {
		sizes = append(sizes, len(b.Events))
		return nil
	}}, change.Options{}))
	Equal(t, slices.DeleteFunc(sizes, func(n int) bool { return n == 0 }), []int{7, 95, 6, 6})
}

func TestOurNodesDoNotShow(t *testing.T) {
	p := newPair(t)
	Must(cdc.StartTrigger(t.Context(), p.from.DB))
	p.from.Raw(t, "CREATE (:Port)")
	p.from.Has(t, "MATCH (n) RETURN count(n)", row{3})
	Equal(t, Must(read.Nodes(t.Context(), p.from.DB, read.NodeQuery{})).Len(), 1)
	layout := Must(read.Source(p.from.DB, read.SourceOptions{}).Describe(t.Context(), graph.Selection{}))
	Equal(t, [...]int{len(layout.Tables), len(layout.Indexes)}, [...]int{1, 0})
	Equal(t, strings.Contains(Must(read.Schema(t.Context(), p.from.DB, read.SchemaQuery{})).String(), "_C"), false)
}

func TestALossIsNoticedAndRepaired(t *testing.T) {
	Long(t)
	p := newPair(t)
	p.from.Raw(t, "CREATE (:Port {n: 0})")
	p.sync(change.Options{})
	system := (*neo.Conn)(p.from.DB).With(func(s *neo.Settings) { s.Database = "system" })
	for i, lose := range []func(){
		func() { p.from.Raw(t, "MATCH (row:_Change) DELETE row") },
		func() { p.from.Raw(t, "MATCH (row:_Change) SET row = {}") },
		func() { p.from.Raw(t, "MATCH (n) DETACH DELETE n") },
		func() {
			OK(t, (*bolt.DB)(system).Exec(t.Context(), "CALL apoc.trigger.drop('cypherframetest', 'cypherframe')", nil))
			for len(p.from.Raw(t, "CALL apoc.trigger.list()")) > 0 {
				time.Sleep(50 * time.Millisecond)
			}
		},
		func() { // as if from a backup
			position := p.to.Raw(t, "MATCH (entry {kind: 'sync'}) RETURN entry.position")[0][0]
			p.sync(change.Options{})
			p.to.Raw(t, "MATCH (entry {kind: 'sync'}) SET entry.position = $position", "position", position)
		},
	} {
		p.from.Raw(t, "CREATE (:Port {n: $n})", "n", i)
		lose()
		p.from.Raw(t, "MATCH (p:Port) SET p.later = $n", "n", i)
		for range 2 {
			_, err := p.try(change.Options{})
			Fails(t, err, "are lost", "Options.Repair")
		}
		p.sync(change.Options{Repair: true})
	}
}

func TestAWipeStopsARunningSync(t *testing.T) {
	p := newPair(t)
	p.from.Raw(t, "CREATE (:Port)")
	ended := p.start(t.Context())
	p.from.Raw(t, "MATCH (n) DETACH DELETE n")
	Fails(t, <-ended, "are lost")
	p.to.Has(t, "MATCH (p:Port) RETURN count(p)", row{1})
}

func TestOneFollower(t *testing.T) {
	p := newPair(t)
	first := p.start(t.Context())
	other := *p
	other.to = testgraph.Whole(t, testgraph.Neo4j4)
	_, err := other.try(change.Options{})
	Fails(t, err, "has one follower", "17686", "Kafka")
	Equal(t, other.to.Dump(t), nil)

	ctx, stop := context.WithCancel(t.Context())
	second := p.start(ctx)
	Fails(t, <-first, "has taken over")
	stop()
	OK(t, <-second)
}

func TestACommitOfUnknownOutcomeDoublesNothing(t *testing.T) {
	Long(t)
	p := newPair(t)
	p.apply.Strategy = cdc.Schema
	p.from.Raw(t, "CREATE CONSTRAINT FOR (p:Port) REQUIRE p.code IS UNIQUE")
	p.from.Raw(t, "CREATE (:Port {code: 1})")
	p.sync(change.Options{})
	for _, fault := range []testgraph.Action{testgraph.Cut, testgraph.LoseAnswer, testgraph.Overtake} {
		p.from.Raw(t, "MATCH (p:Port) CREATE (p)-[:SAILS]->(p)")
		var state atomic.Int32
		db := p.to.Through(t, testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
			if m.Has("CREATE (s)") {
				state.CompareAndSwap(0, 1)
			} else if m.IsCommit() && state.CompareAndSwap(1, 2) {
				return fault
			}
			return testgraph.Pass
		}}, bolt.Config{})
		from, _ := p.ends()
		Must(testsync.Once(t, from, Must(cdc.NewSink(db, p.apply)), change.Options{}))
		Equal(t, state.Load(), 2)
		testsync.InStep(t, p.from, p.to)
	}
}

func TestDiffFromAServerWithNothingInstalled(t *testing.T) {
	p := newPair(t)
	p.from = testgraph.Whole(t, testgraph.Neo4j4)
	p.capture = cdc.SourceOptions{Capture: cdc.Diff, BatchSize: 30}
	writers := testsync.Write(t, p.from, true, 10*time.Millisecond)
	for range 5 {
		writers.Await(t, 100)
		Must(p.try(change.Options{}))
	}
	writers.Stop()
	p.from.Raw(t, "MATCH (p:Port) WITH p LIMIT 3 DETACH DELETE p")
	Equal(t, p.sync(change.Options{}).Warnings, nil)
	Equal(t, p.sync(change.Options{}).Events(), 0)
	p.from.Has(t, "MATCH (n:_Cypherframe) RETURN n")

	p.capture.Capture = cdc.Trigger
	_, err := p.try(change.Options{Repair: true})
	Fails(t, err, "needs Neo4j 5.24", `SourceOptions.Capture = "diff"`)
}

func TestRepairMendsEveryKindOfDrift(t *testing.T) {
	Long(t)
	p := newPair(t)
	p.capture.BatchSize = 1
	p.from.Raw(t, "CREATE CONSTRAINT FOR (p:Port) REQUIRE p.code IS UNIQUE")
	p.from.Raw(t, "CREATE CONSTRAINT FOR ()-[r:SAILS]-() REQUIRE r.n IS UNIQUE")
	p.from.Raw(t, "UNWIND range(1, 6) AS i CREATE (p:Port {code: i, n: 1})-[:SAILS {n: i}]->(p), (p)-[:TOWS]->(p)")
	p.sync(change.Options{})
	for _, drift := range []string{
		"MATCH (p {code: 1})-[r:SAILS]->(), (q {code: 2})-[s:SAILS]->() SET p.code = 0, r.n = 0 " +
			"SET q.code = 1, s.n = 1 SET p.code = 2, r.n = 2",
		"MATCH (p {code: 3}) DETACH DELETE p",
		"MATCH (p {code: 4}) SET p.n = 1.0, p:Extra CREATE (p)-[:STRAY]->(:Port {code: 3}), (p)-[:STRAY]->(p)",
		"MATCH (p {code: 5})-[r:TOWS]->() CREATE (p)-[twin:TOWS]->(p) SET twin = properties(r), twin.extra = 1",
		"MATCH (p {code: 6}) REMOVE p._cypherframeSyncId",
	} {
		p.to.Raw(t, drift)
	}
	p.from.Raw(t, "MATCH (p {code: 4}) SET p.w = 2")
	Says(t, Must(p.try(change.Options{})).Warnings, "was not as an event expected", "other properties")
	p.sync(change.Options{Repair: true})
	Equal(t, p.sync(change.Options{Repair: true}).Events(), 0)
}

func TestAdoptingASeededTarget(t *testing.T) {
	Long(t)
	p := newPair(t)
	p.from.Raw(t, "CREATE CONSTRAINT FOR (p:Port) REQUIRE p.code IS UNIQUE")
	p.from.Raw(t, "CREATE (:Port {code: 1})-[:SAILS]->(:Port {code: 2})")
	Must(cdc.StartTrigger(t.Context(), p.from.DB))
	// The replay takes the first node through the key that the second has in the dump.
	for _, move := range [][2]int{{1, 3}, {3, 4}, {2, 3}} {
		p.from.Raw(t, "MATCH (p {code: $from}) SET p.code = $to", "from", move[0], "to", move[1])
	}
	p.to.Raw(t, "CREATE CONSTRAINT FOR (p:Port) REQUIRE p.code IS UNIQUE")
	p.to.Raw(t, "CREATE (:Port {code: 4})-[:SAILS]->(:Port {code: 3})")
	_, err := p.try(change.Options{})
	Fails(t, err, "has data", "Options.NoCopy")
	_, err = p.try(change.Options{NoCopy: true})
	Fails(t, err, "SET n:`_CypherframeSync`, n.`_cypherframeSyncId` = toString(id(n))")
	_, err = p.try(change.Options{Repair: true})
	Fails(t, err, "stamp them")

	ids := p.from.Raw(t, "MATCH (a)-[r]->(b) RETURN [e IN [a, r, b] | toString(id(e))]")[0][0]
	p.to.Raw(t, "MATCH (a)-[r]->(b) SET a:SourceEvent, b:SourceEvent, a.sourceId = $ids[0], r.sourceId = $ids[1], "+
		"b.sourceId = $ids[2]", "ids", ids)
	p.from.Raw(t, "MATCH ()-[r]->() SET r.h = 1")
	p.capture = cdc.SourceOptions{BatchSize: 1} // it finds the trigger, and the names of the stamp
	report := p.sync(change.Options{NoCopy: true})
	Equal(t, report.Warnings, nil)
	Equal(t, [...]int64{report.Copied, report.Events()}, [...]int64{0, 4})
}

func TestWhatAStrategyCannotTakeIsReported(t *testing.T) {
	Long(t)
	p := newPair(t)
	p.apply.Strategy = cdc.Schema
	p.from.Raw(t, "CREATE CONSTRAINT FOR (p:Port) REQUIRE p.code IS UNIQUE")
	p.sync(change.Options{})
	p.to.Raw(t, "CREATE CONSTRAINT FOR (p:Port) REQUIRE p.name IS UNIQUE")
	p.from.Raw(t, "CREATE (:Port {code: 1})-[:AT]->(:Buoy)")
	_, err := p.try(change.Options{})
	Fails(t, err, `"Buoy" was created, but no uniqueness constraint identifies it`)
	p.to.Has(t, "MATCH (p:Port) RETURN p")

	p.from.Raw(t, "CREATE (:Port {code: 2, name: 'x'})")
	p.from.Raw(t, "MATCH (p {code: 1}) SET p.name = 'x' CREATE (:Port {code: 3})")
	p.from.Raw(t, "CREATE (:Port {code: 4})")
	var rejects []string
	report := Must(p.try(change.Options{Rejects: func(_ context.Context, all []change.Reject) error {
		for _, r := range all {
			rejects = append(rejects, r.String())
		}
		return nil
	}}))
	Says(t, rejects, "identifies its end")
	Says(t, rejects, "was updated, but the target refuses its transaction", "already exists")
	Equal(t, report.Rejected, 4)
	p.to.Has(t, "MATCH (p:Port) RETURN p.code ORDER BY p.code", row{1}, row{2}, row{4})

	_, err = p.try(change.Options{Repair: true})
	Fails(t, err, "source-id strategy")
	p.apply.Strategy = cdc.SourceID
	_, err = p.try(change.Options{})
	Fails(t, err, `was begun with SinkOptions.Strategy = "schema"`)
}

func TestMarkersOfOtherNames(t *testing.T) {
	Long(t)
	p := newPair(t)
	p.capture.Capture, p.apply.Marker.Property = cdc.Diff, "sourceId"
	p.from.Raw(t, "CREATE (n:Doc {sourceId: 'crm'})-[:CITES {sourceId: 7}]->(n)")
	_, err := p.try(change.Options{})
	Fails(t, err, `its own property "sourceId" would be lost`, "Marker.Property")
	Must(cdc.Cleanup(t.Context(), p.to.DB))
	p.apply.Marker = graph.Marker{Label: "From `a`", Property: "100% 'id'"}
	p.sync(change.Options{})

	second := *p
	second.from = testgraph.Whole(t, testgraph.Neo4j4)
	second.from.Raw(t, "CREATE (:Other)")
	_, err = second.try(change.Options{})
	Fails(t, err, "would collide", "Marker.Label")
	second.apply.Marker.Label = "Second"
	Must(second.try(change.Options{Repair: true}))
	Must(cdc.Cleanup(t.Context(), p.to.DB))
	p.to.Has(t, "MATCH (n) RETURN labels(n), properties(n) ORDER BY labels(n)",
		row{row{"Doc"}, object{"sourceId": "crm"}}, row{row{"Other"}, object{}})
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	p := newPair(t)
	p.from, p.to = p.to, p.from
	_, err := p.try(change.Options{})
	Fails(t, err, "lacks APOC", "apoc.trigger.enabled=true", "unrestricted")
	p.capture.Capture = cdc.Native
	_, err = p.try(change.Options{})
	Fails(t, err, "has no db.cdc", `SourceOptions.Capture = "diff"`, `SourceOptions.Capture = "trigger"`,
		"the trigger makes a small write")
	Equal(t, slices.Concat(p.from.Dump(t), p.to.Dump(t)), nil)
}

func TestTheDefaultCaptureWorksAndChangesNothing(t *testing.T) {
	Long(t)
	p := newPair(t)
	p.capture.Capture, p.apply.Strategy = "", cdc.Schema
	p.from.Raw(t, "CREATE (:Port)")
	_, err := p.try(change.Options{})
	Fails(t, err, "has no db.cdc", `SourceOptions.Capture = "trigger"`, "changes the source")
	p.apply.Strategy = ""
	Says(t, p.sync(change.Options{}).Warnings, `uses SourceOptions.Capture = "diff"`,
		`SourceOptions.Capture = "trigger"`)
	p.from.Has(t, "MATCH (n:_Cypherframe) RETURN n")

	p.capture.Capture = cdc.Trigger
	p.from.Raw(t, "MATCH (p:Port) SET p.n = 1")
	Equal(t, p.sync(change.Options{}).Nodes, change.Counts{Updated: 1})
}

func TestARefusedTargetLeavesTheSourceAsItWas(t *testing.T) {
	p := newPair(t)
	p.from.Raw(t, "CREATE (:Port)")
	p.to.Raw(t, "CREATE (:Other)")
	p.apply = cdc.SinkOptions{Strategy: cdc.Schema, Merge: true}
	_, err := p.try(change.Options{})
	Fails(t, err, "only into an empty database")
	for _, opts := range []change.Options{{}, {NoCopy: true}} {
		from, to := p.ends()
		_, err = testsync.Once(t, from, spy{Sink: to, before: func(*change.Batch) error { return errCrash }}, opts)
		Fails(t, err, "crash")
	}
	p.from.Has(t, "MATCH (n:_Cypherframe) RETURN n")
	p.from.Has(t, "CALL apoc.trigger.list() YIELD name RETURN name")
}

func TestAConstraintThatTheSourceHasDropped(t *testing.T) {
	Long(t)
	for strategy, phrase := range map[cdc.Strategy]string{
		cdc.SourceID: "drop that in the target too", cdc.Schema: "not unique in the source",
	} {
		t.Run(string(strategy), func(t *testing.T) {
			p := newPair(t)
			p.apply.Strategy = strategy
			p.from.Raw(t, "CREATE CONSTRAINT one FOR (p:P) REQUIRE p.id IS UNIQUE")
			p.from.Raw(t, "CREATE (:P {id: 1})")
			p.sync(change.Options{})
			p.from.Raw(t, "DROP CONSTRAINT one")
			p.from.Raw(t, "CREATE (:P {id: 1, second: true})")
			for _, repair := range []bool{false, strategy == cdc.SourceID} {
				_, err := p.try(change.Options{Repair: repair})
				Fails(t, err, phrase)
				p.to.Has(t, "MATCH (p:P) RETURN p.second", row{nil})
			}
		})
	}
}

func TestAUsersOwnMarkerLabelIsRefused(t *testing.T) {
	p := newPair(t)
	p.apply.Marker.Label = "Copied"
	p.from.Raw(t, "CREATE (:Copied)")
	_, err := p.try(change.Options{})
	Fails(t, err, "another Marker.Label")
}
