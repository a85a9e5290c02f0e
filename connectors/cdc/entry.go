package cdc

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file keeps a sink's place in the ledger, and decides whether a sync may begin in a database.

const matchEntries = "MATCH (entry:" + neo.LedgerLabel + " {kind: 'sync'}) "

// entry is the ledger's node for one source: its source, strategy, owner and position, and the label and property of its marker.
type entry struct {
	exists bool
	id     int64
	owner  string
	// marker is that on the entities now, if any.
	marker graph.Marker
	// others are the labels of other sources' markers.
	others []string
}

// ended is the position while cleanup strips the markers.
const ended = "ended"

func markerOf(properties map[string]any) graph.Marker {
	return graph.Marker{Label: text(properties["label"]), Property: text(properties["property"])}
}

// claim fences out earlier runs. After an outage it takes nothing back from a later one.
func (s *sink) claim(ctx context.Context) (position string, _ error) {
	again := s.owner != ""
	if !again {
		s.owner = rand.Text()
	}
	// The lock waits for a commit that is under way.
	rows, err := s.write(ctx, matchEntries+"FOREACH (_ IN CASE entry.source WHEN $source THEN [1] ELSE [] END | SET entry.lock = $lock) WITH entry RETURN id(entry), properties(entry)",
		map[string]any{"source": s.session.Source, "lock": rand.Text()})
	if err != nil {
		return "", err
	}
	existed := s.exists
	s.exists, s.others = false, []string{}
	if s.Strategy == SourceID {
		s.Marker, err = s.chooseMarker(ctx, rows)
		if err != nil {
			return "", err
		}
	}
	s.marker = s.Marker
	for _, row := range rows {
		found := object(row[1])
		marker := markerOf(found)
		switch {
		case integer(found["version"]) > neo.LedgerVersion:
			return "", limit.Newer("the ledger of "+s.Address, found["version"], neo.LedgerVersion)
		case found["source"] != s.session.Source && marker.Label == s.Marker.Label && marker.Label != "" && !s.Merge:
			return "", fmt.Errorf("%s follows %s, whose ids would collide with these: give this source another --id-label or, for a second topic of the same graph, add --merge", s.Address, found["source"])
		case found["source"] != s.session.Source:
			s.others = append(s.others, marker.Label)
			continue
		case s.exists:
			return "", fmt.Errorf("two runs have begun in %s at once: empty it, and start one", s.Address)
		case found["position"] == ended:
			return "", fmt.Errorf("a cleanup of %s has not completed: run it again", s.Address)
		case again && found["owner"] != s.owner:
			return "", errTakenOver
		case found["strategy"] != string(s.Strategy) || s.Strategy == SourceID && marker != s.Marker:
			return "", fmt.Errorf("%s was begun with %s: give the same", s.Address, flagsOf(found))
		}
		s.exists, s.id, s.marker = true, integer(row[0]), marker
	}
	if !s.exists && existed {
		return "", errTakenOver
	} else if !s.exists {
		return "", s.admit(ctx)
	}
	rows, err = s.write(ctx, matchEntries+"WHERE id(entry) = $id SET entry.owner = $owner WITH entry RETURN entry.position", map[string]any{"id": s.id, "owner": s.owner})
	if err != nil || len(rows) == 0 {
		return "", cmp.Or(err, errTakenOver)
	}
	return text(rows[0][0]), nil
}

func flagsOf(entry map[string]any) string {
	if entry["strategy"] == string(Schema) {
		return "--strategy schema"
	}
	return fmt.Sprintf("--strategy %s --id-label %q --id-property %q", entry["strategy"], entry["label"], entry["property"])
}

// free is the condition that n is a node of the user's, and of no other source's.
const free = "NOT n:" + neo.LedgerLabel + " AND none(label IN labels(n) WHERE label IN $others)"

// unmarked gives patterns for the nodes and the relationships, as n and r, that lack the marker.
func (s *sink) unmarked() (nodes, relationships string) {
	label, property := neo.Labels(s.Marker.Label), neo.Quote(s.Marker.Property)
	lacks := "NOT coalesce(%[1]s." + strings.ReplaceAll(property, "%", "%%") + " STARTS WITH '', false)"
	return "MATCH (n) WHERE " + free + " AND (NOT n" + label + " OR " + fmt.Sprintf(lacks, "n") + ") ",
		"MATCH (" + label + ")-[r]->(" + label + ") WHERE " + fmt.Sprintf(lacks, "r") + " "
}

func (s *sink) any(ctx context.Context, match string) (bool, error) {
	rows, err := s.Rows(ctx, match+" RETURN 1 LIMIT 1", map[string]any{"others": s.others})
	return len(rows) > 0, err
}

// admit is for a database that has not followed this source. It changes nothing.
func (s *sink) admit(ctx context.Context) error {
	hasData, err := s.any(ctx, "MATCH (n) WHERE "+free)
	adopting := s.session.NoCopy || s.session.Repair
	switch {
	case err != nil || s.Merge:
		return err
	case !hasData && s.session.NoCopy:
		s.session.Warn(s.Address + " is empty, so with --no-copy it gets only what changes")
		return nil
	case !hasData || adopting && s.Strategy == Schema:
		return nil
	case !adopting:
		return fmt.Errorf("%s has data: sync to an empty database; or add --no-copy if it was seeded from the source, or --merge to keep unrelated data", s.Address)
	}
	nodes, relationships := s.unmarked()
	var lacking bool
	if s.session.Repair { // it deletes what has no marker, so some must have one
		lacking, err = s.any(ctx, "MATCH (n"+neo.Labels(s.Marker.Label)+")")
		lacking = !lacking
	} else if lacking, err = s.any(ctx, nodes); !lacking && err == nil {
		lacking, err = s.any(ctx, relationships)
	}
	if err != nil || !lacking {
		return err
	}
	return fmt.Errorf("%[1]s has entities without their ids in the source. While their internal ids are still the source's, stamp them:\n"+
		"  MATCH (n) CALL { WITH n SET n%[2]s, n.%[3]s = toString(id(n)) } IN TRANSACTIONS;\n"+
		"  MATCH ()-[r]->() CALL { WITH r SET r.%[3]s = toString(id(r)) } IN TRANSACTIONS;", s.Address, neo.Labels(s.Marker.Label), neo.Quote(s.Marker.Property))
}

// markStrays gives ids that no source has to the entities without one, so that a comparison deletes them.
func (s *sink) markStrays(ctx context.Context) error {
	nodes, relationships := s.unmarked()
	set := " SET e." + neo.Quote(s.Marker.Property) + " = 'stray ' + toString(id(e))"
	for _, cypher := range []string{
		nodes + "WITH n AS e CALL { WITH e SET e" + neo.Labels(s.Marker.Label) + set + " } IN TRANSACTIONS",
		relationships + "WITH r AS e CALL { WITH e" + set + " } IN TRANSACTIONS",
	} {
		if _, err := s.Exec(ctx, neo4j.AccessModeWrite, cypher, map[string]any{"others": s.others}); err != nil {
			return err
		}
	}
	return nil
}

// begin commits the entry, and then looks for a twin. Of two runs, at least one sees the other, and yields.
func (s *sink) begin(ctx context.Context) error {
	params := map[string]any{"source": s.session.Source, "owner": s.owner, "version": neo.LedgerVersion, "strategy": string(s.Strategy)}
	_, err := s.write(ctx, "MERGE (entry:"+neo.LedgerLabel+" {kind: 'sync', source: $source, owner: $owner}) SET entry.version = $version, entry.strategy = $strategy"+s.markerItems(), params)
	if err != nil {
		return err
	}
	rows, err := s.write(ctx, matchEntries+"WHERE entry.source = $source RETURN id(entry)", params)
	if err == nil && len(rows) == 1 {
		s.exists, s.id = true, integer(rows[0][0])
	} else if err == nil {
		_, err = s.write(ctx, matchEntries+"WHERE entry.owner = $owner DELETE entry", params)
		return cmp.Or(err, errTakenOver)
	}
	return err
}

func (s *sink) markerItems() string {
	if s.marker.Label == "" {
		return ", entry.label = null, entry.property = null"
	}
	return ", entry.label = " + neo.Literal(s.marker.Label) + ", entry.property = " + neo.Literal(s.marker.Property)
}

// hold puts the marker, and a position if there is one, in a transaction. It fails unless this run owns the entry.
func (s *sink) hold(tx *neo.Tx, position *string) error {
	rows, err := tx.Rows("MATCH (entry) WHERE id(entry) = $id WITH entry SKIP 0 WHERE entry:"+neo.LedgerLabel+" AND entry.kind = 'sync' "+
		"SET entry.position = coalesce($position, entry.position)"+s.markerItems()+" WITH entry RETURN entry.owner", map[string]any{"id": s.id, "position": position})
	if err == nil && (len(rows) == 0 || rows[0][0] != s.owner) {
		return errTakenOver
	}
	return neo.AgainIfDeleted(err)
}
