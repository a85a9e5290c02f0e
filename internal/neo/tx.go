package neo

import (
	"context"
	"errors"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/internal/base/retry"
)

// Tx is one attempt at a transaction.
type Tx struct {
	// Repeated is set from the second attempt on.
	Repeated bool
	// Unsure is set once an attempt's commit has had no clear answer. Work that
	// is not safe to repeat must find out what happened, and may then clear it.
	Unsure bool
	// Divisible is set by a write that can be made smaller. It is not repeated for lack of memory,
	// which may show only in the commit.
	Divisible bool
	// Counters add up what this attempt's statements have changed.
	Counters Counters

	conn *Conn
	ctx  context.Context
	tx   neo4j.ExplicitTransaction
	// commitError is the answer that set Unsure.
	commitError error
}

// Counters are the server's own counts of changes.
type Counters struct {
	NodesCreated, NodesDeleted, RelationshipsCreated, RelationshipsDeleted int
}

// commitGrace is how long a commit may still take after a cancellation. Waiting for it keeps the report true.
const commitGrace = 10 * time.Second

func (t *Tx) attempt(ctx context.Context, mode neo4j.AccessMode, tag string, work func(*Tx) error) error {
	t.ctx = ctx
	ending, stop := interruptible(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), retry.ErrSilent) {
			stop()
		}
		select {
		case <-ending.Done():
		case <-time.After(commitGrace):
			stop()
		}
	})()

	session := t.conn.session(t.ctx, mode)
	// Closing rolls back. Its failure adds nothing: the server also rolls back when the connection ends.
	defer func() { _ = session.Close(ending) }()
	var err error
	configure := func(config *neo4j.TransactionConfig) { t.conn.configureAs(config, tag) }
	t.tx, err = session.BeginTransaction(t.ctx, configure)
	if err != nil {
		return explain(err)
	}
	t.Counters = Counters{}
	if err := work(t); err != nil {
		return err
	}
	if mode == neo4j.AccessModeRead {
		_ = t.tx.Commit(ending) // the rows have been handed on, and another attempt would hand them on again
		return nil
	}
	if err := t.ctx.Err(); err != nil {
		return err
	}
	err = explain(t.tx.Commit(ending))
	if err != nil && !refused(err) {
		t.Unsure = true
		t.commitError = err
		return Again(err)
	}
	return err
}

// Result is the answer to a statement, row by row.
type Result struct {
	tx     *Tx
	result neo4j.ResultWithContext
}

// Run starts a statement that we generated.
func (t *Tx) Run(cypher string, params map[string]any) (Result, error) {
	return t.RunAsIs(t.conn.dialect(cypher), params)
}

// RunAsIs starts a user's statement.
func (t *Tx) RunAsIs(cypher string, params map[string]any) (Result, error) {
	result, err := t.tx.Run(t.ctx, cypher, params)
	return Result{t, result}, explain(err)
}

// Rows runs a generated statement and gives all its rows, as the driver's values.
func (t *Tx) Rows(cypher string, params map[string]any) (rows [][]any, err error) {
	err = t.Each(cypher, params, func(row []any) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// Explain plans a statement, as it is, without running it.
func (t *Tx) Explain(cypher string, params map[string]any) (neo4j.ResultSummary, error) {
	result, err := t.RunAsIs("EXPLAIN "+cypher, params)
	if err != nil {
		return nil, err
	}
	return result.Each(func([]any) error { return nil })
}

// Keys names the result's columns.
func (r Result) Keys() ([]string, error) {
	keys, err := r.result.Keys()
	return keys, explain(err)
}

// Each calls fn with every row, as the driver's values.
func (r Result) Each(fn func(row []any) error) (neo4j.ResultSummary, error) {
	for r.result.Next(r.tx.ctx) {
		if err := fn(r.result.Record().Values); err != nil {
			r.abandon()
			return nil, err
		}
	}
	summary, err := r.result.Consume(r.tx.ctx)
	if err != nil {
		return nil, explain(err)
	}
	counts := summary.Counters()
	total := &r.tx.Counters
	total.NodesCreated += counts.NodesCreated()
	total.NodesDeleted += counts.NodesDeleted()
	total.RelationshipsCreated += counts.RelationshipsCreated()
	total.RelationshipsDeleted += counts.RelationshipsDeleted()
	return summary, nil
}

// abandon makes the driver drop the connection. A rollback would first read the rest of the result.
func (r Result) abandon() {
	cancelled, cancel := context.WithCancel(r.tx.ctx)
	cancel()
	_, _ = r.result.Consume(cancelled)
}

// Each runs a statement, and hands its rows to fn as they come.
func (t *Tx) Each(cypher string, params map[string]any, fn func(row []any) error) error {
	result, err := t.Run(cypher, params)
	if err == nil {
		_, err = result.Each(fn)
	}
	return err
}
