package write

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// The ledger is all our state in a database: nodes with one label, a version and a kind.
//
//	worker     token, worker, number, name   the last transaction of one worker of one write; for a share, with its step
//	job        name, owner, fingerprint      a pipeline's run that has not completed, with its history
//	batch      name, step, queue, places     the rows of one of its transactions, and their refs
//	step       name, step, report            a write or a statement that it has completed
//	matched …  name, step, queue, places     rows that it has matched by content, and their refs
//	watermark  name, table, value            how far a completed run has read a table
//
// A single write that is not safe to repeat is a job too: see rerun.
// Package cdc has the kinds sync and capture, and the outbox.
const (
	anyEntry = "MATCH (entry:" + neo.LedgerLabel + ") "
	newEntry = "CREATE (entry:" + neo.LedgerLabel + " {version: $version}) SET entry += $entry "
	// entryByID spares a scan of the label. The caller proves that the id has not been reused.
	entryByID = "MATCH (entry) WHERE id(entry) = $id WITH entry SKIP 0 WHERE entry:" + neo.LedgerLabel + " "
)

// addEntry gives the id of the new node.
func addEntry(tx *neo.Tx, kind string, entry map[string]any) (int64, error) {
	entry["kind"] = kind
	rows, err := tx.Rows(newEntry+"RETURN id(entry)", map[string]any{"version": neo.LedgerVersion, "entry": entry})
	if neo.Is(err, "Forbidden") {
		return 0, fmt.Errorf("this write must create, change and delete nodes with the label %s, which keep a lost commit from doubling rows: %w", neo.LedgerLabel, err)
	} else if err != nil {
		return 0, err
	}
	return rows[0][0].(int64), nil
}

// ledger settles commits of unknown outcome, for work that is not safe to
// repeat. Each worker has a node, in which every transaction leaves its number.
// A run that takes a job over deletes these nodes, which stops the workers of the old one.
type ledger struct {
	conn  *neo.Conn
	token string
	// load is the pipeline's run, if there is one.
	load *load
	// ids and numbers hold each worker's node, and its latest transaction.
	ids, numbers []int64
}

func (j *job) openLedger(ctx context.Context) (err error) {
	if j.ledger == nil && !j.DryRun {
		j.ledger, err = newLedger(ctx, j.conn, nil, j.Workers)
	}
	return err
}

// newLedger commits the nodes ahead of any data, so that a second attempt
// finds the node, and waits at its lock for a commit that is still under way.
func newLedger(ctx context.Context, conn *neo.Conn, within *load, workers int) (*ledger, error) {
	l := &ledger{conn: conn, token: rand.Text(), load: within, ids: make([]int64, workers), numbers: make([]int64, workers)}
	err := conn.Write(ctx, func(tx *neo.Tx) (err error) {
		if within != nil {
			err = within.fence(tx)
		}
		for worker := 0; worker < workers && err == nil; worker++ {
			err = l.addWorker(tx, worker)
		}
		return err
	})
	if neo.Is(err, "Forbidden") {
		return nil, err
	}
	return l, err
}

func (l *ledger) addWorker(tx *neo.Tx, worker int) (err error) {
	entry := map[string]any{"token": l.token, "worker": worker, "number": l.numbers[worker]}
	if l.load != nil {
		if entry["name"] = l.load.Name; l.load.share != nil {
			entry["step"] = l.load.share.path()
		}
	}
	l.ids[worker], err = addEntry(tx, "worker", entry)
	return err
}

// once makes work take effect once, however often it is attempted. A nil ledger leaves it as it is.
func (l *ledger) once(worker int, work func(*neo.Tx) error) func(*neo.Tx) error {
	if l == nil {
		return work
	}
	l.numbers[worker]++
	params := map[string]any{"token": l.token, "worker": worker, "number": l.numbers[worker]}
	return func(tx *neo.Tx) error {
		params["id"] = l.ids[worker]
		rows, err := tx.Rows(entryByID+"AND entry.token = $token AND entry.worker = $worker SET entry.lock = $number "+
			"WITH entry, entry.number AS before SET entry.number = $number RETURN max(before)", params)
		switch {
		case neo.Is(err, "EntityNotFound"): // deleted while we waited for its lock
			return neo.Again(err)
		case err != nil:
			return err
		case rows[0][0] == params["number"]:
			return nil // an earlier attempt was committed
		case rows[0][0] == nil && l.load != nil:
			return graph.ErrTakenOver
		case rows[0][0] == nil && tx.Unsure:
			return errors.New("the ledger that would tell has been deleted")
		case rows[0][0] == nil: // by another client, with nothing in doubt
			if err := l.addWorker(tx, worker); err != nil {
				return err
			}
		}
		tx.Unsure, tx.Counters = false, neo.Counters{}
		return work(tx)
	}
}

func (l *ledger) transactions() (count int64) {
	for i := 0; l != nil && i < len(l.numbers); i++ {
		count += l.numbers[i]
	}
	return count
}

func (l *ledger) remove(ctx context.Context) error {
	if l == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return l.conn.Write(ctx, func(tx *neo.Tx) error {
		_, err := tx.Rows(anyEntry+"WHERE entry.token = $token DETACH DELETE entry", map[string]any{"token": l.token})
		return err
	})
}
