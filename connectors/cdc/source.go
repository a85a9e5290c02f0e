package cdc

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
	"github.com/cypherframe/cypherframe/schema"
)

// Capture is a way to learn of a database's changes.
type Capture string

// The kinds of capture.
const (
	// Trigger installs an APOC trigger, which notes each change in an outbox. It slows the application's writes.
	Trigger Capture = "trigger"
	// Native reads db.cdc, on Enterprise and Aura.
	Native Capture = "cdc"
	// Diff installs nothing, and compares the source with the sink in rounds.
	Diff Capture = "diff"
)

// triggerCost is for a user who is about to install the trigger.
const triggerCost = "the trigger makes a small write take about 1.6 times as long, and a bulk write about 6 times, " +
	"until cleanup removes it"

// SourceOptions may all be left out.
type SourceOptions struct {
	// Capture is, unless set, that of the sink's position. The first time, it is Trigger if StartTrigger has run,
	// or else Native where that can work, or else Diff.
	Capture Capture
	// BatchSize is about the most events in a batch. It is 5,000 unless set.
	BatchSize int
	// WorkDir holds the temporary files. It is the system's temporary folder unless set.
	WorkDir string
}

type source struct {
	SourceOptions
	graph graphscan.Graph
	name  string
	// lease is on the outbox, and outlasts a session.
	lease ledger.Outbox
	// watching is set once this run has made sure that the trigger has missed nothing before it.
	watching bool
	// procedures runs calls of db.cdc.
	procedures func(*neo.Conn, context.Context, ...neo.Statement) ([][][]any, error)
}

// NewSource gives a database's graph, and then its changes. It changes nothing until it is followed.
func NewSource(ctx context.Context, db *bolt.DB, opts SourceOptions) (_ change.Source, err error) {
	if !slices.Contains([]Capture{"", Trigger, Native, Diff}, opts.Capture) {
		return nil, fmt.Errorf("the capture is trigger, cdc or diff, not %q", opts.Capture)
	}
	opts.BatchSize = cmp.Or(max(opts.BatchSize, 0), 5000)
	s := &source{SourceOptions: opts, graph: newDatabase(db).Graph, procedures: (*neo.Conn).Results}
	s.graph.WorkDir = opts.WorkDir
	if s.name, err = s.graph.Name(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *source) Name() string { return s.name }

const positionVersion = 1

// The steps of a position, in order.
const (
	resetting     = "reset"   // capture is to start from now
	copying       = "copy"    // the graph is to be sent, from After on
	comparing     = "compare" // or its differences from the sink
	replaying     = "replay"
	applyingRules = "settle" // the constraints are to be made
	following     = "follow"
)

// position is all that a source needs to go on.
type position struct {
	Version int     `json:"version"`
	Capture Capture `json:"capture"`
	Step    string  `json:"step"`
	// Repair is set where the sink may hold anything.
	Repair bool `json:"repair,omitempty"`
	// Adopt is set where it holds the graph already, until capture has started.
	Adopt bool             `json:"adopt,omitempty"`
	After *graphscan.Place `json:"after,omitempty"`

	// Cursor is that of db.cdc.
	Cursor string `json:"cursor,omitempty"`
	// Outbox is the id of the outbox. Batch is the number of its last batch that the target has applied, and
	// Pruned that of the last which is known to have been deleted from it.
	Outbox string `json:"outbox,omitempty"`
	Batch  int64  `json:"batch,omitempty"`
	Pruned int64  `json:"pruned,omitempty"`
	// Applied are the transactions of the batches between.
	Applied []transaction `json:"applied,omitempty"`
	// Moves are the latest changes of keys.
	Moves []string `json:"moves,omitempty"`
}

func (s *source) Follow(ctx context.Context, session *change.Session) error {
	f := &follower{
		source: s, database: database{s.graph, session.Warn}, session: session,
		position: position{Version: positionVersion},
	}
	if session.Position != "" {
		if err := json.Unmarshal([]byte(session.Position), &f.position); f.Version > positionVersion {
			return limit.Newer("the position in "+session.Sink, f.Version, positionVersion)
		} else if err != nil && !session.Repair {
			return fmt.Errorf("the position in %s is damaged: %s", session.Sink, f.repairAdvice())
		}
	}
	return f.classify(f.follow(ctx))
}

func (f *follower) canCompare() bool { return f.session.Scanner != nil || f.session.Differ != nil }

func (f *follower) repairAdvice() string {
	if !f.canCompare() {
		return "run cleanup on the source, and sync to a new target, since this one cannot be compared with it"
	}
	return "run sync with " + string(diag.Repair) + ", which compares the graphs, mends the target and goes on"
}

// errTakenOver ends a run whose place a later one has taken.
var errTakenOver = ledger.ErrSyncTakenOver

// rules is a source's constraints and indexes, as of a moment.
type rules struct {
	change.Rules
	// keys are the uniqueness constraints of nodes, and keyProperties all their properties.
	keys          []schema.Constraint
	keyProperties []string
}

func (d database) rules(ctx context.Context) (found rules, _ error) {
	catalog, err := d.Catalog(ctx)
	if neo.Is(err, "Forbidden") {
		d.warn("this user may not list the constraints and indexes of " + d.Address + ", so they are left out")
	} else if err != nil {
		return found, err
	}
	for _, other := range catalog.Others {
		d.warn(other + " is left out: cypherframe does not know its kind")
	}
	found.Rules = change.Rules{Constraints: catalog.Constraints, Indexes: catalog.Indexes}
	found.keyProperties = []string{}
	for _, c := range catalog.Constraints {
		if c.Unique() && c.Label != "" {
			found.keys = append(found.keys, c)
			found.keyProperties = lists.AddNew(found.keyProperties, c.Properties...)
		}
	}
	slices.Sort(found.keyProperties)
	return found, nil
}
