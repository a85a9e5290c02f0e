package cdc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
)

// This file notices a pause of the trigger that has ended unseen.
//
// APOC keeps no history. But it commits each stop, start, drop and install in the system database, so there has been
// no pause while that has no new transaction. Other administration commits there too, so the database's own
// transactions are also counted: none is missing if each is in the outbox, or has been pruned from it, or is ours.
// A server that runs without APOC for a while leaves no trace there, so the same count follows a restart.
// The capture node keeps these numbers:
//
//	started     when the server had started, at the last audit
//	system      the latest transaction of the system database at which the trigger had missed nothing
//	accounted   how many of this database's transactions need no row in the outbox

// countOwn is an item for the SET of each write that we make beside a running trigger.
const countOwn = ledger.CountOwn

// rowShare is a row's part of its transaction, so that any set of rows can be counted alone.
const rowShare = "1.0 / row._total"

// rounding is far more than a sum of shares can be off by.
const rounding = 0.01

var (
	errStopped = errors.New("its trigger has been dropped, paused or switched off")
	errPaused  = errors.New("its trigger may have been paused, dropped or switched off for a while")
)

// audit gives errStopped unless the trigger runs, and errPaused unless it has missed nothing since the last audit.
func (d database) audit(ctx context.Context) error {
	// New names and indexes take transactions too. They are let off once the rest shows that there was no pause.
	const fewRows = 20_000
	low, high, err := d.unaccounted(ctx, fewRows)
	if err != nil {
		return err
	}
	harmless := math.Floor(min(max(low, 0), high) + rounding)
	state, err := d.hear(ctx)
	if err != nil {
		return err
	}
	system, err := d.system().LastTransaction(ctx)
	if err != nil {
		return err
	}
	known, watched := state["system"].(int64)
	switch {
	case system == 0:
		d.warn("the bookmarks of " + d.Address + " have an unknown form, so a brief pause of its trigger goes unseen")
	case watched && system != known:
		err = d.ruleOutPause(ctx, known, system)
	case !watched:
		_, err = d.running(ctx)
	}
	if err != nil || watched && system == known && harmless == 0 {
		return err
	}
	return d.updateCapture(ctx,
		"SET capture.system = $system, capture.accounted = coalesce(capture.accounted, 0) + $more + 1",
		map[string]any{"system": system, "more": harmless})
}

// startAudits takes the trigger to have missed nothing so far.
func (d database) startAudits(ctx context.Context) error {
	err := d.updateCapture(ctx, "SET capture += {system: null, started: null, accounted: 0}", nil)
	if err != nil {
		return err
	}
	return d.audit(ctx)
}

// hear gives the properties of the capture node, once the trigger has answered.
func (d database) hear(ctx context.Context) (map[string]any, error) {
	heard, err := d.probe(ctx)
	if err != nil {
		return nil, err
	}
	state, err := d.capture(ctx)
	if err != nil || heard {
		return state, err
	}
	// This keeps the doubt, even if the trigger comes back with no trace in the system database.
	err = d.updateCapture(ctx, "SET capture.system = -1, "+countOwn, nil)
	if err != nil {
		return nil, err
	}
	active, err := d.running(ctx)
	if err != nil {
		return nil, err
	}
	if state == nil || !active {
		return nil, errStopped
	}
	err = d.awaitTrigger(ctx, true) // it has just been started again
	if err != nil {
		return nil, err
	}
	return d.capture(ctx)
}

// triggers gives the name of each, and whether it is paused.
func (d database) triggers(ctx context.Context) ([][]any, error) {
	return d.system().WriteRows(ctx, "CALL apoc.trigger.show($database) YIELD name, paused RETURN name, paused",
		map[string]any{"database": d.Settings().Database})
}

// running gives errStopped unless the system database has the trigger as running, which APOC heeds only after a while.
// It is false where we may not ask.
func (d database) running(ctx context.Context) (bool, error) {
	rows, err := d.triggers(ctx)
	if err != nil {
		return false, unlessRefused(err)
	}
	for _, row := range rows {
		if row[0] == triggerName && row[1] == false {
			return true, nil
		}
	}
	return false, errStopped
}

func unlessRefused(err error) error {
	if neo.Code(err) == "" || neo.Transient(err) {
		return err
	}
	return nil
}

// checkRestart gives errPaused if the server has been restarted since the last run, and has transactions with no rows.
// During a run, the probes tell whether APOC is there.
func (o *outbox) checkRestart(ctx context.Context) error {
	rows, err := o.own("outbox").WriteRows(ctx, "CALL dbms.queryJmx('java.lang:type=Runtime') YIELD attributes "+
		matchCapture+"RETURN attributes.StartTime.value, capture.started, capture.system", nil)
	if err != nil || len(rows) == 0 {
		return unlessRefused(err)
	}
	started, known, watched := rows[0][0], rows[0][1], rows[0][2] != nil
	if started != known && known != nil && watched && !o.watching {
		low, _, err := o.unaccounted(ctx, math.MaxInt64)
		if err != nil {
			return err
		}
		if low >= 1-rounding {
			return errPaused
		}
	}
	o.watching = true
	if started == known {
		return nil
	}
	return o.updateCapture(ctx, "SET capture.started = $started, "+countOwn, map[string]any{"started": started})
}

// ruleOutPause gives errPaused unless the system database's new transactions have done no harm.
func (d database) ruleOutPause(ctx context.Context, known, system int64) error {
	active, err := d.running(ctx)
	if err != nil {
		return err
	}
	latest, err := d.system().LastTransaction(ctx)
	if err != nil {
		return err
	}
	if active && latest == system && system == known+1 { // a pause takes one to begin, and one to end
		return nil
	}
	// The count is exact only if nothing commits meanwhile.
	const patience = 3 * time.Second
	for start := time.Now(); time.Since(start) < patience; {
		low, high, err := d.unaccounted(ctx, math.MaxInt64)
		if err != nil || high < rounding {
			return err
		}
		if low >= 1-rounding {
			break
		}
	}
	return errPaused
}

// unaccounted gives bounds on the number of transactions that have no rows and are not accounted for.
// It reads only so many rows, and knows nothing if there are more.
func (d database) unaccounted(ctx context.Context, most int64) (low, high float64, _ error) {
	before, err := d.LastTransaction(ctx)
	if err != nil {
		return 0, 0, err
	}
	var rows [][]any
	err = d.Read(ctx, func(tx *neo.Tx) (err error) {
		rows, err = tx.Rows("CALL { "+matchRows+"WITH row LIMIT $most "+
			"RETURN count(*) AS n, sum("+rowShare+") AS noted } "+
			matchCapture+"WHERE n < $most RETURN toFloat(noted + coalesce(capture.accounted, 0))",
			map[string]any{"most": most})
		return neo.AgainIfDeleted(err)
	})
	if err != nil || len(rows) == 0 {
		return 0, math.Inf(1), err
	}
	after, err := d.LastTransaction(ctx)
	explained, _ := rows[0][0].(float64)
	return float64(before) - explained, float64(after) - explained, err
}

// recoverPause has the graphs compared, which finds whatever the trigger has missed.
func (f *follower) recoverPause() error {
	if !f.canCompare() {
		return fmt.Errorf("changes of %s may be lost, since %w: %s; or, if you know that it has run throughout, run "+
			matchCapture+"REMOVE capture.system on the source, and then this command again",
			f.Address, errPaused, f.repairAdvice())
	}
	f.warn("the graphs are compared, since changes of " + f.Address + " may be missing: " + errPaused.Error())
	f.Step = resetting
	f.Repair = true
	return f.sendPosition()
}
