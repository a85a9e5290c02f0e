// Package cdc captures the changes of a Neo4j database, and applies changes to one. docs/guides/sync.md has the rules.
package cdc

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/internal/graphscan"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// The settings that messages advise.
var (
	useDiff     = diag.Capture.Set(Diff)
	useTrigger  = diag.Capture.Set(Trigger)
	useSourceID = diag.Strategy.Set(SourceID)
)

// database is what a source and a sink share.
type database struct {
	graphscan.Graph
	// warn is that of the session, if there is one.
	warn func(string)
}

func ignore(string) {}

func newDatabase(db *bolt.DB) database {
	// change.Sync waits out anything longer, and tells of it.
	impatient := func(s *neo.Settings) { s.RetryTime = min(s.RetryTime, 3*time.Second) }
	return database{graphscan.Of(db), ignore}.with(impatient)
}

func (d database) with(settings func(*neo.Settings)) database {
	d.Conn = d.With(settings)
	return d
}

// execute runs each statement once, as it is, and so lets it make its own transactions.
func (d database) execute(ctx context.Context, params map[string]any, statements ...string) error {
	for _, cypher := range statements {
		if _, err := d.Exec(ctx, neo4j.AccessModeWrite, cypher, params); err != nil {
			return err
		}
	}
	return nil
}

// classify wraps change.ErrUnavailable around an error that may pass.
func (d database) classify(err error) error {
	switch {
	case err == nil || errors.Is(err, change.ErrUnavailable) || errors.As(err, new(peerError)):
		return err
	case neo.TooLarge(err):
		return fmt.Errorf("%s lacks the memory for a batch: lower %s, or give the server more: %w",
			d.Address, diag.BatchSize, err)
	}
	return d.Outage(err)
}

// peerError is an error of the other end of the sync, which this one must not classify.
type peerError struct{ error }

func (e peerError) Unwrap() error { return e.error }

func object(v any) map[string]any {
	fields, _ := v.(map[string]any)
	return fields
}

func integer(v any) int64 {
	n, _ := v.(int64)
	return n
}

func text(v any) string {
	s, _ := v.(string)
	return s
}
