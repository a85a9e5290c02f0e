// Package graphscan reads a graph as the events that would create it, in the order of their ids.
package graphscan

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strconv"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/scan"
)

// Place is an entity in that order.
type Place struct {
	Relationship bool  `json:"relationship,omitempty"`
	ID           int64 `json:"id"`
}

// PlaceOf returns the place of an event that a scan has made.
func PlaceOf(e *change.Event) *Place {
	id, _ := strconv.ParseInt(e.ID, 10, 64) // the scan spelled it
	return &Place{e.Type != "", id}
}

// Graph is a database. No transaction stays open while a caller works on its events.
type Graph struct {
	*neo.Conn
	// Address names it for users.
	Address string
	WorkDir string
	// Label, if set, keeps only its nodes and the relationships between them.
	Label string
	// EndProperties are those to read of a relationship's ends.
	EndProperties []string
	// VectorsAsLists is for a reader that has no use for their type. Otherwise they are errors.
	VectorsAsLists bool
	// NoNodes and NoRelationships leave those out of Each.
	NoNodes, NoRelationships bool
}

// Emit takes the events.
type Emit = func(*change.Event) error

// Each leaves out what is at or before a place, if one is given.
func (g Graph) Each(ctx context.Context, after *Place, emit Emit) error {
	for _, relationships := range []bool{false, true} {
		r := &reader{Graph: g, relationships: relationships}
		if relationships && g.NoRelationships || !relationships && (g.NoNodes || after != nil && after.Relationship) {
			continue
		}
		pattern, _, filter := r.pattern()
		var params map[string]any
		if after != nil && after.Relationship == relationships {
			filter += " AND id(e) > $after"
			params = map[string]any{"after": after.ID}
		}
		ids, err := g.match("MATCH "+pattern+filter, params).Find(ctx)
		if err == nil {
			err = r.read(ctx, ids, emit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Around gives the relationships of some nodes.
func (g Graph) Around(ctx context.Context, nodes iter.Seq[string], emit Emit) error {
	const around = "UNWIND $nodes AS wanted MATCH (n) WHERE id(n) = wanted WITH n SKIP 0 MATCH (n)-[e]-()"
	ids, err := g.match(around, map[string]any{"nodes": internalIDs(nodes)}).Sorted(ctx, scan.Uncounted)
	if err != nil {
		return err
	}
	return (&reader{Graph: g, relationships: true}).read(ctx, ids, emit)
}

// Nodes gives those of some nodes that exist.
func (g Graph) Nodes(ctx context.Context, ids iter.Seq[string], emit Emit) error {
	return (&reader{Graph: g}).read(ctx, scan.ListOf(internalIDs(ids)).IDs(), emit)
}

// internalIDs takes the ids of events, and leaves out any that is no number.
func internalIDs(ids iter.Seq[string]) (all []int64) {
	for id := range ids {
		if number, err := strconv.ParseInt(id, 10, 64); err == nil {
			all = append(all, number)
		}
	}
	return all
}

// match finds the entities that a statement calls e.
func (g Graph) match(cypher string, params map[string]any) scan.Match {
	return scan.Match{Conn: g.Conn, Cypher: cypher + " WITH id(e) AS _id", Params: params, WorkDir: g.WorkDir}
}

// Check refuses the values that no event can carry.
func Check(v any) error {
	switch v := v.(type) {
	case value.Vector:
		return errors.New("a change cannot carry a VECTOR: store it as a list, or use copy")
	case map[string]any:
		for name, item := range v {
			if err := Check(item); err != nil {
				return fmt.Errorf("%q: %w", name, err)
			}
		}
	}
	return nil
}
