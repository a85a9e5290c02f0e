package graphscan

import (
	"context"
	"errors"
	"fmt"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// Of gives the whole graph of a database.
func Of(db *bolt.DB) Graph {
	return Graph{Conn: (*neo.Conn)(db), Address: db.Driver().Target().Host + "/" + db.Database()}
}

// Name has the database's own id, which holds at any address.
func (g Graph) Name(ctx context.Context) (string, error) {
	rows, err := g.Rows(ctx, "CALL db.info() YIELD id RETURN id", nil)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("database %s (%.12s)", g.Settings().Database, rows[0][0]), nil
}

// Outage wraps change.ErrUnavailable around an error that may pass.
func (g Graph) Outage(err error) error {
	// A server that starts or stops gives the last of these.
	stopped := neo.Is(err, "DatabaseNotFound", "TransactionStartFailed", "Terminated", "TransactionTerminated",
		"UnknownError")
	if stopped || neo.Transient(err) || errors.Is(err, neo.ErrUnknownOutcome) {
		return fmt.Errorf("%s is %w: %w", g.Address, change.ErrUnavailable, err)
	}
	return err
}
