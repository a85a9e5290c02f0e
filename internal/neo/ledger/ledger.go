// Package ledger keeps our own state in a database: nodes with one label, a version and a kind.
//
//	worker     token, worker, number, name   the last transaction of one worker of one write
//	job        name, owner, fingerprint      a run that has not completed, with its history
//	batch      name, step, queue, places     the rows of one of its transactions, and their refs
//	step       name, step, report            a write or a statement that it has completed
//	matched …  name, step, queue, places     rows that it has matched by content, and their refs
//	watermark  name, table, value            how far a completed run has read a table
//	sync       source, owner, position       how far a sink has followed a source
//	capture    follower, owner, pruned       who follows a source's outbox, and how far
//
// An entry is written in the transaction of the data that it describes. Jobs and syncs each have a [Lease], so that
// only one run at a time can commit. Package cdc adds the state of its trigger.
package ledger

import (
	"errors"
	"fmt"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// Kinds of entry that other packages name.
const (
	Batches              = "batch"
	MatchedNodes         = "matched nodes"
	MatchedRelationships = "matched relationships"
)

const (
	anyEntry = "MATCH (entry:" + neo.LedgerLabel + ") "
	named    = anyEntry + "WHERE entry.name = $name "
	// byID spares a scan of the label. The caller proves that the id has not been reused.
	byID = "MATCH (entry) WHERE id(entry) = $id WITH entry SKIP 0 WHERE entry:" + neo.LedgerLabel + " "

	// Size is a subquery that counts the entries, as ours.
	Size = "CALL { " + anyEntry + "RETURN count(entry) AS ours } "
)

// ErrDamaged marks an entry that cannot be read.
var ErrDamaged = errors.New("the ledger is damaged: run cleanup, and start the job again")

type params = map[string]any

// checkVersion refuses an entry that a later release has written.
func checkVersion(what string, version any) error {
	if number, _ := version.(int64); number > neo.LedgerVersion {
		return limit.Newer("the ledger of "+what, version, neo.LedgerVersion)
	}
	return nil
}

// add gives the id of the new entry.
func add(tx *neo.Tx, kind string, entry params) (int64, error) {
	const create = "CREATE (entry:" + neo.LedgerLabel + " {version: $version}) SET entry += $entry RETURN id(entry)"
	entry["kind"] = kind
	rows, err := tx.Rows(create, params{"version": neo.LedgerVersion, "entry": entry})
	if neo.Is(err, "Forbidden") {
		return 0, fmt.Errorf("this write must create, change and delete nodes with the label %s, "+
			"which keep a lost commit from doubling rows: %w", neo.LedgerLabel, err)
	}
	if err != nil {
		return 0, err
	}
	return rows[0][0].(int64), nil
}

// exec has the transaction repeated if another client deletes an entry under it.
func exec(tx *neo.Tx, cypher string, p params) error {
	_, err := tx.Rows(cypher, p)
	return neo.AgainIfDeleted(err)
}

func text(v any) string {
	s, _ := v.(string)
	return s
}

// Lease is a run's claim on an entry. It has no term: it ends when another run puts its own name in the entry.
type Lease struct {
	// Owner is the run's random name.
	Owner string `json:"owner"`
	// Entry is the internal id of the node.
	Entry int64 `json:"entry"`
}

// check fails unless the run still owns the entry. Its clauses must change the entry, and so lock it before the
// owner is read and until the transaction ends.
func (l Lease) check(tx *neo.Tx, clauses string, p params) error {
	p["id"] = l.Entry
	rows, err := tx.Rows(byID+clauses+" WITH entry RETURN entry.owner", p)
	if err == nil && (len(rows) == 0 || rows[0][0] != l.Owner) {
		return diag.ErrTakenOver
	}
	return neo.AgainIfDeleted(err)
}
