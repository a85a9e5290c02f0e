// Package write stores the rows of a table in Neo4j, as nodes, as relationships,
// or through a statement of your own.
//
// A write first reads and checks the whole table and sorts it by key, in
// temporary files if it is large. Then it commits batches side by side. It is
// not one transaction: its report, which is never nil, tells what became of
// every row even when it fails.
package write

import (
	"context"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ledger"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/write/internal/load"
)

// Constraints says what to do about a node key that has no uniqueness constraint.
type Constraints string

// The zero value is CreateConstraints.
const (
	CreateConstraints  Constraints = "create"
	RequireConstraints Constraints = "require" // fail before any write
	NoConstraints      Constraints = "none"    // go on without one
)

// Options say how to write. The zero value stops at the first bad row.
type Options struct {
	// Cast declares the types of columns, by the names that schema.ParseType takes. A cell that
	// does not cast makes a bad row.
	Cast        map[string]string
	Constraints Constraints

	// Rejects, if set, lets the write go on past bad rows. It is called at the
	// end with those rows, which gain the columns <reject.row>, <reject.column>
	// and <reject.cause>. It is not called if there are none.
	Rejects func(ctx context.Context, rows *frame.Stream) error
	// MaxRejects stops the write once there are more bad rows. Zero means no limit.
	MaxRejects int64

	// Mirror, if set, writes only the rows that differ from what is stored, and deletes what the table lacks.
	Mirror *graph.Mirror

	// DryRun checks every row, looks up the keys and fills the report's Plan. It changes nothing.
	DryRun bool
	// A Query, or a write in create mode, fails with graph.ErrRefused if an unfinished run has
	// committed some of its rows. Resume then writes only the others, and Restart writes them all.
	// Other writes are safe to repeat, and need neither.
	Resume, Restart bool
	// AllowUnmatched is for a Query that filters on purpose. A row that it matches nothing for is
	// then filtered, not bad.
	AllowUnmatched bool

	// Workers is the number of transactions at once. Unless set it suits the server's cores and
	// distance, and is 1 for Query.
	Workers int
	// BatchSize is the most rows in a transaction. It is 5,000 unless set. Large rows make smaller batches.
	BatchSize int
	// WorkDir holds the temporary files. It is the system's temporary folder unless set.
	WorkDir  string
	Progress func(graph.Progress)
}

// ErrMapping marks a mapping or options that do not fit the table. Nothing was written.
var ErrMapping = load.ErrMapping

// Nodes writes a node for each row. It closes the stream.
func Nodes(
	ctx context.Context, db *bolt.DB, rows *frame.Stream, m schema.NodeMapping, opts Options,
) (*graph.Report, error) {
	return newWrite(db, rows, opts).Step(ctx, graph.Step{Nodes: &graph.Nodes{NodeMapping: m}})
}

// Relationships writes a relationship for each row. It closes the stream.
func Relationships(
	ctx context.Context, db *bolt.DB, rows *frame.Stream, m schema.RelationshipMapping, opts Options,
) (*graph.Report, error) {
	return newWrite(db, rows, opts).Step(ctx, graph.Step{Relationships: &graph.Relationships{RelationshipMapping: m}})
}

// Query runs a statement for each row, which it sees as the map `row`. It closes the stream.
//
// A row that it matches nothing for is a bad row. Where the statement's shape hides that, the rows count as sent.
func Query(ctx context.Context, db *bolt.DB, rows *frame.Stream, cypher string, opts Options) (*graph.Report, error) {
	return newWrite(db, rows, opts).Query(ctx, cypher)
}

func newWrite(db *bolt.DB, rows *frame.Stream, o Options) load.Write {
	return load.Write{Conn: (*neo.Conn)(db), Rows: rows, Options: load.Options{
		Cast: o.Cast, Constraints: string(o.Constraints), Rejects: o.rejects(), MaxRejects: o.MaxRejects,
		Mirror: o.Mirror, DryRun: o.DryRun, Resume: o.Resume, Restart: o.Restart, AllowUnmatched: o.AllowUnmatched,
		Workers: o.Workers, BatchSize: o.BatchSize, WorkDir: o.WorkDir, Progress: o.Progress,
	}}
}

// rejects spares the caller the empty stream by which the engine tells a pipeline to remove an older file.
func (o Options) rejects() func(context.Context, *frame.Stream) error {
	if o.Rejects == nil {
		return nil
	}
	return func(ctx context.Context, rows *frame.Stream) error {
		if rows.Rows() == 0 {
			return rows.Close()
		}
		return o.Rejects(ctx, rows)
	}
}

// Target gives a database as the target of a pipeline.
func Target(db *bolt.DB) graph.Target { return load.Target((*neo.Conn)(db)) }

// Cleanup deletes what jobs have left in a database: checkpoints, watermarks, and the
// stamps on the nodes of an unfinished copy. It stops any of them that is running.
// With no names it does so for every job, and for single writes. It gives the jobs that it found.
func Cleanup(ctx context.Context, db *bolt.DB, jobs ...string) (found []string, err error) {
	return ledger.Cleanup(ctx, (*neo.Conn)(db), jobs...)
}
