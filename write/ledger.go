package write

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/cypherframe/cypherframe/internal/neo"
)

// ledger settles commits of unknown outcome, for work that is not safe to
// repeat. Each worker has a node, in which every transaction leaves its number.
type ledger struct {
	conn *neo.Conn
	job  string
	// numbers holds each worker's latest.
	numbers []int64
}

const (
	ledgerVersion = 1
	ledgerEntry   = "MERGE (entry:" + neo.LedgerLabel + " {job: $job, worker: worker}) ON CREATE SET entry.version = $version"
)

// openLedger commits the nodes ahead of any data, so that a second attempt
// finds the node, and waits at its lock for a commit that is still under way.
func (j *job) openLedger(ctx context.Context) error {
	if j.ledger != nil || j.DryRun {
		return nil
	}
	j.ledger = &ledger{conn: j.conn, job: rand.Text(), numbers: make([]int64, j.Workers)}
	err := j.conn.Write(ctx, func(tx *neo.Tx) error {
		_, err := tx.Rows("UNWIND range(0, $workers - 1) AS worker "+ledgerEntry+", entry.number = 0",
			map[string]any{"job": j.ledger.job, "workers": j.Workers, "version": ledgerVersion})
		return err
	})
	if neo.Is(err, "Forbidden") {
		j.ledger = nil
		return fmt.Errorf("this write must create, change and delete nodes with the label %s, which keep a lost commit from doubling rows: %w", neo.LedgerLabel, err)
	}
	return err
}

// once makes work take effect once, however often it is attempted. A nil ledger leaves it as it is.
func (l *ledger) once(worker int, work func(*neo.Tx) error) func(*neo.Tx) error {
	if l == nil {
		return work
	}
	l.numbers[worker]++
	number := l.numbers[worker]
	return func(tx *neo.Tx) error {
		rows, err := tx.Rows("WITH $worker AS worker "+ledgerEntry+" SET entry.lock = $number "+
			"WITH entry, entry.number AS before SET entry.number = $number RETURN max(before)",
			map[string]any{"job": l.job, "worker": worker, "number": number, "version": ledgerVersion})
		switch {
		case err != nil:
			return err
		case rows[0][0] == number:
			return nil // an earlier attempt was committed
		case rows[0][0] == nil && tx.Unsure:
			return errors.New("the ledger that would tell has been deleted")
		}
		tx.Unsure, tx.Counters = false, neo.Counters{}
		return work(tx)
	}
}

func (l *ledger) remove(ctx context.Context) error {
	if l == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return l.conn.Write(ctx, func(tx *neo.Tx) error {
		_, err := tx.Rows("MATCH (entry:"+neo.LedgerLabel+" {job: $job}) DETACH DELETE entry", map[string]any{"job": l.job})
		return err
	})
}
