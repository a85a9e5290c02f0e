package cdc

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/retry"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ddl"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
	"github.com/cypherframe/cypherframe/schema"
)

// This file installs the trigger, and proves that it runs.
//
// It writes only while the capture node is there, whose properties are:
//
//	version, id       of the outbox's format, and of this outbox
//	keys              the properties to note of a relationship's ends
//	live              set once the trigger has been heard
//	probe, heard      a text that we set, and the trigger's copy of it
//	broken            set once changes may be missing
//	follower, owner   the sink, and the run, that have the lease
//	pruned            the number of the last batch that is gone
//	system, accounted what shows, with started, that the trigger has not paused: see pause.go

//go:embed trigger.cypher
var trigger string

const (
	outboxVersion = 1
	triggerName   = "cypherframe"
	matchCapture  = ledger.MatchCapture
	matchRows     = "MATCH (row:" + neo.OutboxLabel + ") "
)

var outboxIndex = schema.Index{
	Name: "_cypherframe_outbox", Labels: []string{neo.OutboxLabel}, Properties: []string{"_seq"},
}

var apocSettings = "add dbms.security.procedures.unrestricted=apoc.trigger.* to conf/neo4j.conf, " +
	"add apoc.trigger.enabled=true and apoc.trigger.refresh=1000 to conf/apoc.conf, and restart it; " +
	"or use " + useDiff.String() + ", which needs none of that"

// StartTrigger starts to note a database's changes, for a sync with NoCopy to a target that is seeded from a later
// dump. Its warnings tell what that costs.
func StartTrigger(ctx context.Context, db *bolt.DB) (warnings []string, err error) {
	if err := newDatabase(db).startTrigger(ctx); err != nil {
		return nil, err
	}
	return []string{triggerCost}, nil
}

func (d database) startTrigger(ctx context.Context) error {
	state, err := d.capture(ctx)
	if err != nil {
		return err
	}
	if state["live"] == true {
		if heard, err := d.probe(ctx); err != nil || heard && state["broken"] == nil {
			return err
		}
		return fmt.Errorf("the capture on %s has stopped, or has lost changes: run cleanup there, and start it again",
			d.Address)
	}
	found, err := d.rules(ctx)
	if err != nil {
		return err
	}
	return d.install(ctx, found.keyProperties)
}

// own gives transactions that the trigger passes over, or for "probe", answers.
func (d database) own(purpose string) database {
	return d.with(func(s *neo.Settings) { s.Purpose = purpose })
}

func (d database) system() database {
	return d.with(func(s *neo.Settings) { s.Database = "system" })
}

// updateCapture runs clauses on the capture node, in a transaction that the trigger passes over.
func (d database) updateCapture(ctx context.Context, clauses string, params map[string]any) error {
	_, err := d.own("outbox").WriteRows(ctx, matchCapture+clauses, params)
	return err
}

// capture gives the properties of the capture node, or nil.
func (d database) capture(ctx context.Context) (map[string]any, error) {
	rows, err := d.Rows(ctx, matchCapture+"RETURN properties(capture)", nil)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	state := object(rows[0][0])
	if version := integer(state["version"]); version > outboxVersion {
		return nil, limit.Newer("the outbox of "+d.Address, version, outboxVersion)
	}
	if len(rows) > 1 {
		return nil, fmt.Errorf("two runs have started capture on %s at once: run cleanup there, and start one",
			d.Address)
	}
	return state, nil
}

// takesTrigger goes by the version. A trigger that does not compile would fail every write of the application's.
func (d database) takesTrigger() bool {
	var major, minor int
	_, _ = fmt.Sscanf(d.Version(), "%d.%d", &major, &minor)
	return major > 5 || major == 5 && minor >= 24
}

// canInstall changes nothing.
func (d database) canInstall(ctx context.Context) error {
	if !d.takesTrigger() {
		return fmt.Errorf("the trigger needs Neo4j 5.24 or later, and %s is %s: use %s", d.Address,
			d.Version(), useDiff)
	}
	_, err := d.triggers(ctx)
	return d.explainAPOC(err)
}

func (d database) explainAPOC(err error) error {
	switch {
	case d.isAura() && neo.Is(err, "ProcedureNotFound", "ProcedureRegistrationFailed", "Forbidden"):
		return fmt.Errorf("%s is on Aura, which has no triggers: leave out %s, for one that works", d.Address,
			diag.Capture)
	case neo.Is(err, "ProcedureNotFound"):
		return fmt.Errorf("%s lacks APOC: copy the apoc jar from its labs folder to its plugins folder, %s", d.Address,
			apocSettings)
	case neo.Is(err, "ProcedureRegistrationFailed") ||
		err != nil && strings.Contains(err.Error(), "apoc.trigger.enabled"):
		return fmt.Errorf("%s does not let APOC have triggers: %s", d.Address, apocSettings)
	case neo.Is(err, "Forbidden"):
		return fmt.Errorf("only an administrator may install the trigger: %w", err)
	case err != nil:
		return fmt.Errorf("install the trigger: %w", err)
	}
	return nil
}

// installGrace lets a commit that slipped past a new trigger end before a copy reads.
var installGrace = time.Second

// install is safe to repeat. It returns once every later commit is noted.
func (d database) install(ctx context.Context, keys []string) error {
	err := d.canInstall(ctx)
	if err != nil {
		return err
	}
	_, err = d.system().WriteRows(ctx, "CALL apoc.trigger.install($database, $name, $statement, {phase: 'before'})",
		map[string]any{"database": d.Settings().Database, "name": triggerName, "statement": trigger})
	if err != nil {
		return d.explainAPOC(err)
	}
	own := d.own("outbox")
	_, err = own.WriteRows(ctx, ddl.CreateIndex(outboxIndex), nil)
	if err == nil {
		_, err = d.Rows(ctx, "CALL db.awaitIndex($name, 3600)", map[string]any{"name": outboxIndex.Name})
	}
	if err == nil {
		_, err = own.WriteRows(ctx, "MERGE (capture:"+neo.CaptureLabel+") SET capture:"+neo.LedgerLabel+
			", capture += {kind: 'capture', version: $version, keys: $keys, "+
			"id: coalesce(capture.id, $id), pruned: coalesce(capture.pruned, 0)}",
			map[string]any{"version": outboxVersion, "id": rand.Text(), "keys": keys})
	}
	if err == nil {
		err = d.awaitTrigger(ctx, true)
	}
	if err == nil {
		err = retry.Sleep(ctx, installGrace)
	}
	if err == nil {
		err = d.startAudits(ctx)
	}
	if err == nil {
		err = d.updateCapture(ctx, "SET capture.live = true, "+countOwn, nil)
	}
	return err
}

// probe tells whether the trigger runs. A read after it sees all of any commit that has begun to show.
func (d database) probe(ctx context.Context) (heard bool, _ error) {
	params := map[string]any{"token": rand.Text()}
	_, err := d.own("probe").WriteRows(ctx, matchCapture+"SET capture.probe = $token, "+countOwn, params)
	if err != nil {
		return false, err
	}
	// Another run may have probed since.
	state, err := d.capture(ctx)
	return state != nil && state["heard"] == state["probe"], err
}

// awaitTrigger waits for APOC, which looks for new and dropped triggers only now and then.
func (d database) awaitTrigger(ctx context.Context, running bool) error {
	const patience = 5 * time.Minute
	for start := time.Now(); time.Since(start) < patience; {
		if heard, err := d.probe(ctx); err != nil || heard == running {
			return err
		}
		if err := retry.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
		if time.Since(start) > 5*time.Second {
			d.warn("APOC takes up to a minute to notice a trigger: " +
				"apoc.trigger.refresh=1000 in conf/apoc.conf makes that a second")
		}
	}
	return errors.New("APOC has not noticed the change to its triggers in 5 minutes: " +
		"set apoc.trigger.refresh=1000 in conf/apoc.conf, and restart the server")
}

// uninstall tells whether there was anything to remove.
func (d database) uninstall(ctx context.Context) (found bool, _ error) {
	state, err := d.capture(ctx)
	if err != nil {
		return false, err
	}
	own := d.own("outbox")
	params := map[string]any{"database": d.Settings().Database, "name": triggerName, "index": outboxIndex.Name}
	if err = d.updateCapture(ctx, "SET capture.broken = true", nil); err != nil {
		return false, err
	}
	dropped, err := d.system().WriteRows(ctx, "CALL apoc.trigger.drop($database, $name)", params)
	// Where we have left no capture node, a server or a user that cannot have triggers has none of ours.
	if err != nil && (neo.Code(err) == "" || neo.Is(err, "Forbidden") && state != nil) {
		return false, err
	}
	if err = d.awaitTrigger(ctx, false); err != nil {
		return false, err
	}
	indexes, err := d.Rows(ctx, "SHOW INDEXES YIELD name WHERE name = $index", params)
	if neo.Is(err, "Forbidden") {
		err = nil
	}
	for more := true; more && err == nil; {
		var rows [][]any
		rows, err = own.WriteRows(ctx, matchRows+"WITH row LIMIT 10000 DETACH DELETE row RETURN count(*)", nil)
		more = err == nil && integer(rows[0][0]) > 0
	}
	if err == nil && len(indexes) > 0 {
		_, err = own.WriteRows(ctx, ddl.DropIndex(outboxIndex.Name), nil)
	}
	if err == nil {
		err = d.updateCapture(ctx, "DETACH DELETE capture", nil)
	}
	return state != nil || len(dropped)+len(indexes) > 0, err
}
