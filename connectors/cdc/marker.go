package cdc

import (
	"cmp"
	"context"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
)

// This file names the marker of SourceID, where the user has not.

var (
	// ownMarker has names that no user's graph has.
	ownMarker = graph.Marker{Label: "_CypherframeSync", Property: "_cypherframeSyncId"}
	// streamsMarker is that of Neo4j Streams and the Connector for Kafka.
	streamsMarker = graph.Marker{Label: "SourceEvent", Property: "sourceId"}
)

func fillMarker(m, from graph.Marker) graph.Marker {
	return graph.Marker{Label: cmp.Or(m.Label, from.Label), Property: cmp.Or(m.Property, from.Property)}
}

// withDefaults keeps each pair of names together.
func withDefaults(m graph.Marker) graph.Marker {
	if m.Label == streamsMarker.Label || m.Property == streamsMarker.Property {
		return fillMarker(m, streamsMarker)
	}
	return fillMarker(m, ownMarker)
}

// chooseMarker completes the user's names from what the database has.
func (s *sink) chooseMarker(ctx context.Context, entries []ledger.SyncEntry) (graph.Marker, error) {
	for _, entry := range entries {
		if entry.Source == s.session.Source && entry.Strategy == string(SourceID) {
			return fillMarker(s.given, graph.Marker(entry.Marker)), nil
		}
	}
	own := withDefaults(s.given)
	streams := fillMarker(s.given, streamsMarker)
	for _, entry := range entries { // a second topic of the same graph must find the first one's nodes
		other := graph.Marker(entry.Marker)
		if other.Label == own.Label || other.Label == streams.Label {
			return fillMarker(s.given, other), nil
		}
	}
	if !s.session.NoCopy && !s.session.Repair {
		return own, nil
	}
	for _, m := range []graph.Marker{own, streams} {
		// A stamp is on every node, so a label that only some have is the user's own, unless there is other data.
		marked := "n" + neo.Labels(m.Label) + " AND n." + neo.Quote(m.Property) + " IS NOT NULL"
		stamped, err := s.any(ctx, "MATCH (n) WHERE "+marked)
		if err == nil && stamped && m != own && !s.Merge {
			var lacking bool
			lacking, err = s.any(ctx, "MATCH (n) WHERE "+free+" AND NOT ("+marked+")")
			stamped = !lacking
		}
		if err != nil || stamped {
			return m, err
		}
	}
	return own, nil
}
