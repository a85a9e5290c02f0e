package ledger

import (
	"context"
	"crypto/rand"

	"github.com/cypherframe/cypherframe/internal/neo"
)

const (
	// MatchCapture finds the entry that describes a source's trigger and outbox.
	MatchCapture = "MATCH (capture:" + neo.CaptureLabel + ") "
	// CountOwn is an item for the SET of each write that we make beside a running trigger.
	CountOwn = "capture.accounted = capture.accounted + 1"
)

// Outbox is one run's lease on the outbox of a source. The capture entry holds it.
type Outbox struct {
	// Owner is set by Claim.
	Owner   string
	claimed bool
}

// Claim gives the outbox to a follower, if it still has the previous one.
// After an outage it takes nothing back from a later run.
func (o *Outbox) Claim(ctx context.Context, conn *neo.Conn, previous, follower string) error {
	const take = MatchCapture + "SET capture.lock = $owner, " + CountOwn + " WITH capture " +
		"WHERE coalesce(capture.follower, '') IN [$before, $follower] " +
		"AND (NOT $again OR coalesce(capture.owner, $owner) = $owner) " +
		"SET capture.follower = $follower, capture.owner = $owner RETURN 1"
	if o.Owner == "" {
		o.Owner = rand.Text()
	}
	p := params{"owner": o.Owner, "before": previous, "follower": follower, "again": o.claimed}
	rows, err := conn.WriteRows(ctx, take, p)
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return ErrSyncTakenOver
	}
	o.claimed = true
	return nil
}

// CheckLease takes the properties of the capture entry, or nil if there is none.
func (o *Outbox) CheckLease(capture map[string]any) error {
	if capture["follower"] != nil && capture["owner"] != o.Owner {
		return ErrSyncTakenOver
	}
	return nil
}

// Prune notes how far a transaction prunes the outbox. It locks the capture entry, and gives it for CheckLease.
func (*Outbox) Prune(tx *neo.Tx, pruned int64) (capture map[string]any, _ error) {
	const advance = MatchCapture + "SET capture.lock = $lock, " + CountOwn + " WITH capture " +
		"SET capture.pruned = CASE WHEN $pruned > capture.pruned THEN $pruned ELSE capture.pruned END " +
		"RETURN properties(capture)"
	rows, err := tx.Rows(advance, params{"lock": rand.Text(), "pruned": pruned})
	if err != nil || len(rows) == 0 {
		return nil, neo.AgainIfDeleted(err)
	}
	return rows[0][0].(map[string]any), nil
}
