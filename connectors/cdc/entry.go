package cdc

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
)

// This file keeps a sink's place in the ledger, and decides whether a sync may begin in a database.

// entry is what a sink knows of the ledger.
type entry struct {
	ledger ledger.Sync
	exists bool
	// marker is that on the entities now, if any.
	marker graph.Marker
	// others are the labels of other sources' markers.
	others []string
}

// claim fences out earlier runs. After an outage it takes nothing back from a later one.
func (s *sink) claim(ctx context.Context) (position string, _ error) {
	reopened := s.ledger.Owner != ""
	if !reopened {
		s.ledger.Owner = rand.Text()
	}
	s.ledger.Conn = s.Conn
	s.ledger.Source = s.session.Source
	entries, err := s.ledger.Entries(ctx, s.Address)
	if err != nil {
		return "", err
	}
	existed := s.exists
	s.exists = false
	s.others = []string{}
	if s.Strategy == SourceID {
		s.Marker, err = s.chooseMarker(ctx, entries)
		if err != nil {
			return "", err
		}
	}
	s.marker = s.Marker
	for _, found := range entries {
		if err := s.checkEntry(found, reopened); err != nil {
			return "", err
		}
		if found.Source != s.session.Source {
			s.others = append(s.others, found.Marker.Label)
			continue
		}
		s.exists = true
		s.ledger.Entry = found.Entry
		s.marker = graph.Marker(found.Marker)
	}
	switch {
	case s.exists:
		return s.ledger.Claim(ctx)
	case existed:
		return "", errTakenOver
	}
	return "", s.checkStart(ctx)
}

// checkEntry tells why the sync cannot go on in a database that has this entry.
func (s *sink) checkEntry(found ledger.SyncEntry, reopened bool) error {
	own := found.Source == s.session.Source
	switch marker := graph.Marker(found.Marker); {
	case !own && marker.Label == s.Marker.Label && marker.Label != "" && !s.Merge:
		return fmt.Errorf("%s follows %s, whose ids would collide with these: give this source another %s or, "+
			"for a second topic of the same graph, add %s", s.Address, found.Source, diag.MarkerLabel, diag.SinkMerge)
	case !own:
	case s.exists:
		return fmt.Errorf("two runs have begun in %s at once: empty it, and start one", s.Address)
	case found.Position == ledger.Ended:
		return fmt.Errorf("a cleanup of %s has not completed: run it again", s.Address)
	case reopened && found.Owner != s.ledger.Owner:
		return errTakenOver
	case found.Strategy != string(s.Strategy) || s.Strategy == SourceID && marker != s.Marker:
		return fmt.Errorf("%s was begun with %s: give the same", s.Address, settingsOf(found))
	}
	return nil
}

func settingsOf(e ledger.SyncEntry) string {
	strategy := diag.Strategy.Set(e.Strategy)
	if e.Strategy == string(Schema) {
		return strategy.String()
	}
	return fmt.Sprintf("%s %s %s", strategy, diag.MarkerLabel.Set(e.Marker.Label),
		diag.MarkerProperty.Set(e.Marker.Property))
}

// free is the condition that n is a node of the user's, and of no other source's.
const free = "NOT n:" + neo.LedgerLabel + " AND none(label IN labels(n) WHERE label IN $others)"

// unmarked gives patterns for the nodes and the relationships, as n and r, that lack the marker.
func (s *sink) unmarked() (nodes, relationships string) {
	label := neo.Labels(s.Marker.Label)
	property := neo.Quote(s.Marker.Property)
	lacks := "NOT coalesce(%[1]s." + strings.ReplaceAll(property, "%", "%%") + " STARTS WITH '', false)"
	return "MATCH (n) WHERE " + free + " AND (NOT n" + label + " OR " + fmt.Sprintf(lacks, "n") + ") ",
		"MATCH (" + label + ")-[r]->(" + label + ") WHERE " + fmt.Sprintf(lacks, "r") + " "
}

func (s *sink) any(ctx context.Context, match string) (bool, error) {
	rows, err := s.Rows(ctx, match+" RETURN 1 LIMIT 1", map[string]any{"others": s.others})
	return len(rows) > 0, err
}

// checkStart is for a database that has not followed this source. It changes nothing.
func (s *sink) checkStart(ctx context.Context) error {
	hasData, err := s.any(ctx, "MATCH (n) WHERE "+free)
	adopting := s.session.NoCopy || s.session.Repair
	switch {
	case err != nil || s.Merge:
		return err
	case !hasData && s.session.NoCopy:
		s.warn(fmt.Sprintf("%s is empty, so with %s it gets only what changes", s.Address, diag.NoCopy))
		return nil
	case !hasData || adopting && s.Strategy == Schema:
		return nil
	case !adopting:
		return fmt.Errorf("%s has data: sync to an empty database; or add %s if it was seeded from the source, "+
			"or %s to keep unrelated data", s.Address, diag.NoCopy, diag.SinkMerge)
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
	return fmt.Errorf("%[1]s has entities without their ids in the source. "+
		"While their internal ids are still the source's, stamp them:\n"+
		"  MATCH (n) CALL { WITH n SET n%[2]s, n.%[3]s = toString(id(n)) } IN TRANSACTIONS;\n"+
		"  MATCH ()-[r]->() CALL { WITH r SET r.%[3]s = toString(id(r)) } IN TRANSACTIONS;", s.Address,
		neo.Labels(s.Marker.Label), neo.Quote(s.Marker.Property))
}

// markStrays gives ids that no source has to the entities without one, so that a comparison deletes them.
func (s *sink) markStrays(ctx context.Context) error {
	nodes, relationships := s.unmarked()
	set := " SET e." + neo.Quote(s.Marker.Property) + " = 'stray ' + toString(id(e))"
	return s.execute(ctx, map[string]any{"others": s.others},
		nodes+"WITH n AS e CALL { WITH e SET e"+neo.Labels(s.Marker.Label)+set+" } IN TRANSACTIONS",
		relationships+"WITH r AS e CALL { WITH e"+set+" } IN TRANSACTIONS")
}
