package change

import (
	"context"
	"errors"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/schema"
)

// ErrUnavailable marks an outage. Sync waits, opens the sink again, and has the source go on from its position.
var ErrUnavailable = errors.New("unavailable")

// ErrTakenOver ends a run whose place a later one has taken.
var ErrTakenOver = diag.ErrTakenOver

// Source gives events in the order in which they happened.
type Source interface {
	// Name stays the same from run to run. A sink keeps a position for each.
	Name() string
	// Follow calls Deliver with each batch after the session's position, until that fails.
	Follow(ctx context.Context, session *Session) error
}

// Sink stores events. Its methods are called one at a time.
type Sink interface {
	// Name stays the same from run to run.
	Name() string
	// Open gives the position of the last batch that was applied, or "". No earlier run can apply another after it.
	Open(ctx context.Context, session *Session) (position string, err error)
	// Apply stores a batch with its position, or else in a way that is safe to repeat, and the position last.
	// Its error is Rejects if some events are at fault.
	Apply(ctx context.Context, batch *Batch) error
}

// Scanner is a Sink that can be compared with its source.
type Scanner interface {
	// Scan gives events that would make what the sink holds, in order. A Partial one tells only that its node exists.
	Scan(ctx context.Context, each func(*Event) error) error
	// Plain gives an image of the source's as Scan would give it back.
	Plain(image *Image) *Image
}

// Differ is a Sink that holds something made from the entities, and so must compare itself with its source.
type Differ interface {
	// Differences gives the events that its own Apply needs, to match the graph that scan gives.
	// Apply may run meanwhile.
	Differences(ctx context.Context, scan func(each func(*Event) error) error, emit func(*Event) error) error
}

// Session lasts from the start of a run, or from an outage, to the next outage.
type Session struct {
	// Source and Sink are their names.
	Source, Sink string
	// Position is what the sink's Open gave.
	Position string
	// Once, NoCopy and Repair are as in Options. Repair is cleared once the sink has a position that says so.
	Once, NoCopy, Repair bool
	// Scanner is the sink, if it is one, unless its Open sets another. The source may use it after
	// a batch with no events.
	Scanner Scanner
	// Differ is the sink, if it is one. The same holds.
	Differ Differ
	// Deliver starts to apply a batch. It returns once the batch before is done, or this one if it
	// is empty or has caught up.
	Deliver func(*Batch) error
	// Warn tells the user something, once.
	Warn func(text string)
}

// Phase tells how far a sink can be trusted.
type Phase string

// The phases.
const (
	// Copying events are what a scan has found, at no one moment.
	Copying Phase = "copying"
	// Replaying events happened during that scan, which may have seen them already.
	Replaying Phase = "replaying"
	// Following events each lead from one state of the source to the next.
	Following Phase = "following"
)

// Batch is some whole transactions.
type Batch struct {
	Events []*Event
	// Rejects are the records among them that are no events.
	Rejects []Reject
	// Position means nothing to the sink, and holds no secret.
	Position string
	Phase    Phase
	// Rules, if set, are to be made now. Such a batch has no events.
	Rules *Rules
	// CaughtUp is set if the source had no more when it was read.
	CaughtUp bool
	// Pause is the one to make after such a batch, unless the options give an interval.
	Pause time.Duration
	// Done, if set, is called once the sink has the batch, on the goroutine of Follow.
	Done func(context.Context) error
}

// Rules are a source's constraints and indexes.
type Rules struct {
	Constraints []schema.Constraint `json:"constraints"`
	Indexes     []schema.Index      `json:"indexes"`
}
