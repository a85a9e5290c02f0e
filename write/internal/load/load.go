// Package load sends rows to Neo4j in batches. It is the engine behind package write.
//
// One table is a tableLoad. Its writer (nodes, relationships or statement) puts the encoded rows in a queue, which
// sorts them and folds those with one key into an op. A finder turns keys into ids, a schedule keeps batches that
// share a node apart, a pass commits them, and the tally counts each row once.
//
// A whole graph is a jobRun, whose phases are listed in LoadSpread. Each of its steps is one tableLoad.
package load

import (
	"context"
	"errors"
	"fmt"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/neo"
)

const (
	mostWorkers      = 64
	defaultBatchRows = 5000
	batchBytes       = 2 << 20
	sorterBytes      = 64 << 20
)

// The choices for Options.Constraints.
const (
	createConstraints  = "create"
	requireConstraints = "require"
	noConstraints      = "none"
)

// Options are as in package write.
type Options struct {
	Cast        map[string]string
	Constraints string
	Rejects     func(ctx context.Context, rows *frame.Stream) error
	MaxRejects  int64

	Mirror *graph.Mirror

	DryRun, Resume, Restart, AllowUnmatched bool

	Workers, BatchSize int
	WorkDir            string
	Progress           func(graph.Progress)
}

// ErrMapping is as in package write.
var ErrMapping = mapping.ErrMapping

// Write is one write of a table, outside any pipeline. Each method closes the rows.
type Write struct {
	Conn *neo.Conn
	Rows *frame.Stream
	Options
}

// Step writes a node or a relationship for each row.
func (w Write) Step(ctx context.Context, s graph.Step) (*graph.Report, error) {
	return w.run(ctx, &s, planStep(s))
}

// Query runs a statement for each row.
func (w Write) Query(ctx context.Context, cypher string) (*graph.Report, error) {
	return w.run(ctx, nil, func(l *tableLoad) (writer, error) { return newStatement(l, cypher) })
}

// run takes no step for a statement.
func (w Write) run(ctx context.Context, s *graph.Step, plan planner) (report *graph.Report, err error) {
	if err := w.Rows.Err(); err != nil {
		return &graph.Report{}, err
	}
	if w.Conn == nil {
		return &graph.Report{}, errors.Join(errors.New("a write needs a database"), w.Rows.Close())
	}
	defer func() { diag.Log(ctx, w.Conn.Settings().Logger, "write", report.Warnings) }()
	if s != nil {
		w.Rows, err = w.withKeys(*s, keys.In(ctx, w.Conn))
		if err != nil {
			return &graph.Report{}, err
		}
	}
	switch {
	case w.Mirror != nil && s == nil:
		err = fmt.Errorf("%w: a mirror needs a mapping, to know what is its own", ErrMapping)
		return &graph.Report{}, errors.Join(err, w.Rows.Close())
	case w.Mirror != nil:
		return w.mirror(ctx, *s)
	}
	return newTableLoad(w.Conn, w.Options).run(ctx, w.Rows, plan)
}
