package cdc_test

import (
	"context"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/internal/neo"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

func (p *pair) administer(cypher string, params object) {
	system := (*neo.Conn)(p.from.DB).With(func(s *neo.Settings) { s.Database = "system" })
	OK(p.t, system.Write(p.t.Context(), func(tx *neo.Tx) error {
		_, err := tx.Rows(cypher, params)
		return err
	}))
}

// unseen makes a change while the trigger is stopped or dropped. APOC may not have noticed yet that it is back.
func (p *pair) unseen(how, cypher string) {
	statement := p.from.Raw(p.t, "CALL apoc.trigger.list() YIELD query RETURN query")[0][0]
	p.administer("CALL apoc.trigger."+how+"('cypherframetest', 'cypherframe')", nil)
	for len(p.from.Raw(p.t, "CALL apoc.trigger.list() YIELD paused WHERE NOT paused RETURN 1")) > 0 {
		time.Sleep(20 * time.Millisecond)
	}
	p.from.Raw(p.t, cypher)
	if how == "stop" {
		p.administer("CALL apoc.trigger.start('cypherframetest', 'cypherframe')", nil)
		return
	}
	p.administer("CALL apoc.trigger.install('cypherframetest', 'cypherframe', $statement, {phase: 'before'})",
		object{"statement": statement})
}

func TestAPauseThatHasEndedIsMended(t *testing.T) {
	Long(t)
	p := newPair(t)
	p.from.Raw(t, "CREATE (:Port {n: 0})")
	p.sync(change.Options{})
	for _, how := range []string{"stop", "drop"} {
		p.from.Raw(t, "MATCH (p:Port) SET p.n = 1")
		p.unseen(how, "MATCH (p:Port) SET p.n = 2")
		Says(t, p.sync(change.Options{}).Warnings, "may have been paused")
		Equal(t, p.sync(change.Options{}).Warnings, nil)
	}
}

func TestAServerThatHasRunWithoutAPOCIsMended(t *testing.T) {
	Long(t)
	p := newPair(t)
	p.from.Raw(t, "CREATE (:Port {n: 0})")
	p.sync(change.Options{})
	// The trigger passes over these transactions, as it does over ours.
	unheard := (*neo.Conn)(p.from.DB).With(func(s *neo.Settings) { s.Purpose = "outbox" })
	commit := func(cypher string) {
		OK(t, unheard.Write(t.Context(), func(tx *neo.Tx) error {
			_, err := tx.Rows(cypher, nil)
			return err
		}))
	}
	const restart = "MATCH (c:_Capture) SET c.started = c.started - 1, c.accounted = c.accounted + 1"
	commit(restart)
	p.from.Raw(t, "MATCH (p:Port) SET p.n = 1")
	Equal(t, p.sync(change.Options{}).Warnings, nil)
	commit(restart)
	commit("MATCH (p:Port) SET p.n = 2")
	Says(t, p.sync(change.Options{}).Warnings, "may have been paused")
	Equal(t, p.sync(change.Options{}).Warnings, nil)
}

func TestAPauseBetweenTwoProbesIsMended(t *testing.T) {
	Long(t)
	p := newPair(t)
	p.from.Raw(t, "CREATE (:Port {n: 0})")
	p.sync(change.Options{})
	cdc.AuditOften(t)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	from, to := p.ends()
	paused := false
	report, err := change.Sync(ctx, from, to, change.Options{Progress: func(r change.Report) {
		if r.CaughtUp && !paused { // the source waits for this, so no probe sees the pause
			p.unseen("stop", "MATCH (p:Port) SET p.n = 1")
			paused = true
		} else if r.CaughtUp && r.Events() > 0 {
			stop()
		}
	}})
	OK(t, err)
	Says(t, report.Warnings, "may have been paused")
	testsync.InStep(t, p.from, p.to)
}

func TestOnlyARealPauseStopsATargetThatCannotBeCompared(t *testing.T) {
	Long(t)
	p := newPair(t)
	p.apply.Strategy = cdc.Schema
	p.from.Raw(t, "CREATE CONSTRAINT FOR (p:Port) REQUIRE p.code IS UNIQUE")
	p.from.Raw(t, "CREATE (:Port {code: 0})")
	p.sync(change.Options{})
	p.from.Raw(t, "CREATE INDEX FOR (p:Port) ON (p.name)") // it takes a transaction, and has no rows
	for round := range 3 {
		p.from.Raw(t, "UNWIND range(1, 7) AS i CREATE (:Port {code: 10 * $round + i})", "round", round)
		p.from.Raw(t, "MATCH (p:Port) SET p.name = $round", "round", round)
		if round > 0 {
			p.administer("CREATE USER visitor SET PASSWORD 'not-a-secret'", nil)
			p.administer("DROP USER visitor", nil)
		}
		Equal(t, p.sync(change.Options{}).Warnings, nil)
	}
	p.unseen("stop", "MATCH (p:Port {code: 0}) SET p.name = -1")
	for range 2 {
		_, err := p.try(change.Options{})
		Fails(t, err, "may be lost", "may have been paused", "REMOVE capture.system")
	}
	p.from.Raw(t, "MATCH (capture:_Capture) REMOVE capture.system")
	Must(p.try(change.Options{}))
}
