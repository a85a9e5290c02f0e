// Package change has the events by which a graph changes, and Sync, which carries them from a Source to a Sink.
//
// Package cdc has both for Neo4j, package kafka for a topic, and package folder a sink of Parquet files.
package change

import (
	"fmt"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Op is what happened to an entity.
type Op string

// The operations.
const (
	Created Op = "created"
	Updated Op = "updated"
	Deleted Op = "deleted"
)

// Event is what one transaction did to one node or relationship.
type Event struct {
	Op Op
	// ID is the entity's internal id in the source, as text. A source may reuse it after a delete.
	ID string
	// Type is that of a relationship, and empty for a node.
	Type string
	// Before is nil for Created, and After for Deleted.
	Before, After *Image
	// Partial is set where the images of an update may leave out what has stayed the same.
	Partial bool
	// Source and Target are the ends of a relationship.
	Source, Target End
	// Keys are the uniqueness constraints that the source is known to have.
	Keys []schema.Constraint

	// Transaction is the same for the events of one transaction, and 0 for those of a copy.
	Transaction int64
	// Time is when that transaction committed, by the source's clock.
	Time time.Time
	// Origin, if set, tells where the event was read, such as an offset.
	Origin fmt.Stringer
}

// Image is the content of an entity. Its values are the Go types listed with schema.Kind.
type Image struct {
	Labels     []string
	Properties map[string]any
}

// End is a node at the end of a relationship. Of its properties, it has only those in keys.
type End struct {
	ID string
	Image
}

// Latest gives After or, for a delete, Before.
func (e *Event) Latest() *Image {
	if e.After != nil {
		return e.After
	}
	return e.Before
}

// String names the entity and what happened, as in: node 17 "Port" was updated.
func (e *Event) String() string {
	if e.Type != "" {
		return fmt.Sprintf("relationship %s %q was %s", value.Printable(e.ID), e.Type, e.Op)
	}
	if image := e.Latest(); image != nil && len(image.Labels) > 0 {
		return fmt.Sprintf("node %s %s was %s", value.Printable(e.ID), value.List(image.Labels), e.Op)
	}
	return fmt.Sprintf("node %s was %s", value.Printable(e.ID), e.Op)
}

// Reject is an event that a sink cannot take, or a record that is no event.
type Reject struct {
	// Event is nil for such a record.
	Event  *Event
	Origin fmt.Stringer
	Cause  string
}

// Reject gives the event with a cause.
func (e *Event) Reject(format string, args ...any) Reject {
	return Reject{Event: e, Origin: e.Origin, Cause: fmt.Sprintf(format, args...)}
}

func (r Reject) String() string {
	text := r.Cause
	if r.Event != nil {
		text = r.Event.String() + ", but " + text
	}
	if r.Origin != nil {
		text = r.Origin.String() + ": " + text
	}
	return text
}

// Rejects is the error of a batch that was not applied because of some of its events.
type Rejects []Reject

func (all Rejects) Error() string {
	if len(all) == 1 {
		return all[0].String()
	}
	if len(all) == 0 {
		return "no rejects"
	}
	return fmt.Sprintf("%s (and %d more)", all[0], len(all)-1)
}
