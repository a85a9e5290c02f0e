package write

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/retry"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file waits for indexes. A constraint takes two commits, of which the first is its index. If the client or the
// server ends between them, that index can stay: it stands in the constraint's way, and may never come online.

// errStuck marks an index that has been full for a time, and is still not done.
var errStuck = errors.New("it is full, but does not come online")

// watch returns once the index is gone, or done says so of its state. It does not wait on the server,
// where that holds a lock which another client needs to finish the index's constraint.
func watch(ctx context.Context, conn *neo.Conn, name string, patience time.Duration, done func(state any) (bool, error)) error {
	for filling := time.Now(); ; {
		rows, err := conn.Rows(ctx, "SHOW INDEXES YIELD name, state, populationPercent WHERE name = $name "+
			"RETURN state, state = 'POPULATING' AND populationPercent < 100", map[string]any{"name": name})
		if err != nil || len(rows) == 0 {
			return err
		} else if ended, err := done(rows[0][0]); ended || err != nil {
			return err
		} else if rows[0][1] == true {
			filling = time.Now()
		} else if time.Since(filling) > patience {
			return errStuck
		}
		if err := retry.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}

func awaitIndex(ctx context.Context, conn *neo.Conn, name string) error {
	err := watch(ctx, conn, name, 5*time.Minute, func(state any) (bool, error) { return state != "POPULATING", nil })
	if errors.Is(err, errStuck) {
		return fmt.Errorf("drop the index %s, which may be left from a constraint that was interrupted: %w", name, err)
	} else if err != nil {
		return err
	}
	_, err = conn.Rows(ctx, "CALL db.awaitIndex($name, 60)", map[string]any{"name": name}) // it tells of a failure
	if neo.Is(err, "IndexCreationFailed") {                                                // the rest of the message is a Java stack
		return fmt.Errorf("drop the index %s, which has failed, and shorten the values or do without it: %s", name, serverCause(err))
	}
	return err
}

func isConstraint(ctx context.Context, conn *neo.Conn, name string) (bool, error) {
	rows, err := conn.Rows(ctx, "SHOW CONSTRAINTS YIELD name WHERE name = $name RETURN name", map[string]any{"name": name})
	return len(rows) > 0, err
}

// abandoned takes an index that was begun for a constraint, and waits to see whether anyone finishes that.
func abandoned(ctx context.Context, conn *neo.Conn, name string) (bool, error) {
	err := watch(ctx, conn, name, 5*time.Second, func(any) (bool, error) { return isConstraint(ctx, conn, name) })
	if errors.Is(err, errStuck) {
		return true, nil
	}
	return false, err
}

// dropAbandoned spares one whose maker was only slow: the statement waits for that client's lock, and is then refused.
func dropAbandoned(ctx context.Context, conn *neo.Conn, name string) error {
	err := define(ctx, conn, "DROP INDEX "+neo.Quote(name)+" IF EXISTS")
	if err == nil || neo.Is(err, "IndexDropFailed") {
		return nil
	}
	return fmt.Errorf("drop the index %s, which is left from a constraint that was interrupted: %w", name, err)
}
