package ddl

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/retry"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// A constraint takes two commits, of which the first is its index. If the client or the server ends between them,
// that index can stay as an orphan: it stands in the constraint's way, and may never come online.

// How long an index may stay unfinished once it is fully populated.
const (
	orphanTime = 5 * time.Second
	onlineTime = 5 * time.Minute
)

var errStuck = errors.New("it is full, but does not come online")

// poll returns once look reports the end, or with errStuck once it has not reported populating for the timeout.
func poll(ctx context.Context, timeout time.Duration, look func() (ended, populating bool, _ error)) error {
	for moved := time.Now(); ; {
		ended, populating, err := look()
		switch {
		case ended || err != nil:
			return err
		case populating:
			moved = time.Now()
		case time.Since(moved) > timeout:
			return errStuck
		}
		if err := retry.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}

type index struct {
	conn *neo.Conn
	name string
}

// watch returns once the index is gone, or done says so of its state. It does not wait on the server,
// where that holds a lock which another client needs to finish the index's constraint.
func (x index) watch(ctx context.Context, timeout time.Duration, done func(state any) (bool, error)) error {
	const show = "SHOW INDEXES YIELD name, state, populationPercent WHERE name = $name " +
		"RETURN state, state = 'POPULATING' AND populationPercent < 100"
	return poll(ctx, timeout, func() (ended, populating bool, _ error) {
		rows, err := x.conn.Rows(ctx, show, map[string]any{"name": x.name})
		if err != nil || len(rows) == 0 {
			return true, false, err
		}
		ended, err = done(rows[0][0])
		return ended, rows[0][1] == true, err
	})
}

func (x index) await(ctx context.Context) error {
	err := x.watch(ctx, onlineTime, func(state any) (bool, error) { return state != "POPULATING", nil })
	if errors.Is(err, errStuck) {
		return fmt.Errorf("drop the index %s, which may be left from a constraint that was interrupted: %w",
			x.name, err)
	}
	if err != nil {
		return err
	}
	// Only this call tells why an index has failed.
	_, err = x.conn.Rows(ctx, "CALL db.awaitIndex($name, 60)", map[string]any{"name": x.name})
	if neo.Is(err, "IndexCreationFailed") {
		return fmt.Errorf("drop the index %s, which has failed, and shorten the values or do without it: %s",
			x.name, neo.Brief(err))
	}
	return err
}

func (x index) hasConstraint(ctx context.Context) (bool, error) {
	const show = "SHOW CONSTRAINTS YIELD name WHERE name = $name RETURN name"
	rows, err := x.conn.Rows(ctx, show, map[string]any{"name": x.name})
	return len(rows) > 0, err
}

// isOrphan is for an index that was begun for a constraint. It waits to see whether anyone finishes that.
func (x index) isOrphan(ctx context.Context) (bool, error) {
	err := x.watch(ctx, orphanTime, func(any) (bool, error) { return x.hasConstraint(ctx) })
	if errors.Is(err, errStuck) {
		return true, nil
	}
	return false, err
}

// dropOrphan spares one whose maker was only slow: the statement waits for that client's lock, and is then refused.
func (x index) dropOrphan(ctx context.Context) error {
	err := run(ctx, x.conn, DropIndex(x.name))
	if err == nil || neo.Is(err, "IndexDropFailed") {
		return nil
	}
	return fmt.Errorf("drop the index %s, which is left from a constraint that was interrupted: %w", x.name, err)
}

// run repeats a statement while another client is making the same thing.
func run(ctx context.Context, conn *neo.Conn, cypher string) error {
	attempts := 0
	return conn.Write(ctx, func(tx *neo.Tx) error {
		attempts++
		_, err := tx.Rows(cypher, nil)
		raced := neo.Is(err, "EquivalentSchemaRuleAlreadyExists", "ConstraintAlreadyExists", "IndexAlreadyExists")
		if raced && attempts < 10 {
			return neo.Again(err)
		}
		return err
	})
}
