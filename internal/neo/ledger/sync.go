package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
)

const syncEntries = "MATCH (entry:" + neo.LedgerLabel + " {kind: 'sync'}) "

// Ended is the position of a sync while a cleanup strips its markers.
const Ended = "ended"

// ErrSyncTakenOver ends a sync that has lost its lease.
var ErrSyncTakenOver = fmt.Errorf("%w, or cleanup has ended this one", diag.ErrTakenOver)

// Marker is the label and the property in which entities have their ids in a source. It may be empty.
type Marker struct{ Label, Property string }

func (m Marker) assignments() string {
	if m.Label == "" {
		return ", entry.label = null, entry.property = null"
	}
	return ", entry.label = " + neo.Literal(m.Label) + ", entry.property = " + neo.Literal(m.Property)
}

// SyncEntry is what a database remembers of one source.
type SyncEntry struct {
	Lease
	Source, Strategy, Position string
	Marker                     Marker
}

func syncEntry(row []any) SyncEntry {
	p := row[1].(map[string]any)
	return SyncEntry{
		Lease:  Lease{Owner: text(p["owner"]), Entry: row[0].(int64)},
		Source: text(p["source"]), Strategy: text(p["strategy"]), Position: text(p["position"]),
		Marker: Marker{text(p["label"]), text(p["property"])},
	}
}

// Sync is one run's access to the entry of a source.
type Sync struct {
	Conn   *neo.Conn
	Source string
	Lease
}

// Entries gives those of all sources, once any commit of this one's has ended. Address names the database in an error.
func (s *Sync) Entries(ctx context.Context, address string) (entries []SyncEntry, _ error) {
	const lockOwn = "FOREACH (_ IN CASE entry.source WHEN $source THEN [1] ELSE [] END | SET entry.lock = $lock) "
	rows, err := s.Conn.WriteRows(ctx, syncEntries+lockOwn+"WITH entry RETURN id(entry), properties(entry)",
		params{"source": s.Source, "lock": rand.Text()})
	for _, row := range rows {
		if err := checkVersion(address, row[1].(map[string]any)["version"]); err != nil {
			return nil, err
		}
		entries = append(entries, syncEntry(row))
	}
	return entries, err
}

// Claim takes the lease of an entry that exists, and gives its position.
func (s *Sync) Claim(ctx context.Context) (position string, _ error) {
	const take = syncEntries + "WHERE id(entry) = $id SET entry.owner = $owner WITH entry RETURN entry.position"
	rows, err := s.Conn.WriteRows(ctx, take, params{"id": s.Entry, "owner": s.Owner})
	if err != nil || len(rows) == 0 {
		return "", cmp.Or(err, ErrSyncTakenOver)
	}
	return text(rows[0][0]), nil
}

// Begin commits a new entry, and then looks for another. Of two runs, at least one sees the other, and yields.
func (s *Sync) Begin(ctx context.Context, strategy string, m Marker) error {
	const create = "MERGE (entry:" + neo.LedgerLabel + " {kind: 'sync', source: $source, owner: $owner}) " +
		"SET entry.version = $version, entry.strategy = $strategy"
	p := params{"source": s.Source, "owner": s.Owner, "version": neo.LedgerVersion, "strategy": strategy}
	if _, err := s.Conn.WriteRows(ctx, create+m.assignments(), p); err != nil {
		return err
	}
	rows, err := s.Conn.WriteRows(ctx, syncEntries+"WHERE entry.source = $source RETURN id(entry)", p)
	if err != nil {
		return err
	}
	if len(rows) != 1 {
		_, err = s.Conn.WriteRows(ctx, syncEntries+"WHERE entry.owner = $owner DELETE entry", p)
		return cmp.Or(err, ErrSyncTakenOver)
	}
	s.Entry = rows[0][0].(int64)
	return nil
}

// Checkpoint stores the marker, and the position if there is one. It fails unless this run has the lease.
func (s *Sync) Checkpoint(tx *neo.Tx, position *string, m Marker) error {
	const store = "AND entry.kind = 'sync' SET entry.position = coalesce($position, entry.position)"
	err := s.check(tx, store+m.assignments(), params{"position": position})
	if errors.Is(err, diag.ErrTakenOver) {
		return ErrSyncTakenOver
	}
	return err
}

// EndSyncs takes the lease of every sync into a database, and leaves each unable to go on.
func EndSyncs(ctx context.Context, conn *neo.Conn) ([]SyncEntry, error) {
	const end = syncEntries + "SET entry.owner = '', entry.position = $ended RETURN id(entry), properties(entry)"
	rows, err := conn.WriteRows(ctx, end, params{"ended": Ended})
	return value.MapList(rows, syncEntry), err
}

// DeleteSyncs deletes their entries, and their parts, which may be large.
func DeleteSyncs(ctx context.Context, conn *neo.Conn) error {
	const deleteParts = syncParts + "CALL { WITH part DELETE part } IN TRANSACTIONS OF 8 ROWS"
	if _, err := conn.Exec(ctx, neo4j.AccessModeWrite, deleteParts, nil); err != nil {
		return err
	}
	_, err := conn.WriteRows(ctx, syncEntries+"DETACH DELETE entry", nil)
	return err
}

// A part has the fingerprints of events that a sync has applied ahead of its position.
const (
	syncParts = "MATCH (part:" + neo.LedgerLabel + " {kind: 'sync part'}) "
	ownParts  = syncParts + "WHERE part.source = $source "
)

// AddPart belongs in the transaction that applies the events.
func (s *Sync) AddPart(tx *neo.Tx, fingerprints []byte) error {
	const create = "CREATE (:" + neo.LedgerLabel +
		" {kind: 'sync part', version: $version, source: $source, events: $events})"
	return exec(tx, create, params{"version": neo.LedgerVersion, "source": s.Source, "events": fingerprints})
}

// Parts gives the fingerprints of each. It calls restart before every attempt.
func (s *Sync) Parts(ctx context.Context, restart func(), each func(fingerprints []byte)) error {
	const cypher = ownParts + "RETURN part.events"
	return s.Conn.Stream(ctx, cypher, params{"source": s.Source}, restart, func(row []any) error {
		fingerprints, _ := row[0].([]byte)
		each(fingerprints)
		return nil
	})
}

// DeleteParts deletes at most so many.
func (s *Sync) DeleteParts(tx *neo.Tx, most int) error {
	return exec(tx, ownParts+"WITH part LIMIT $most DELETE part", params{"source": s.Source, "most": most})
}
