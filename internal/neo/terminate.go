package neo

import (
	"cmp"
	"context"
	"errors"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/internal/base/retry"
)

// This file ends transactions that nobody is waiting for. The server keeps their locks for as long as it takes their
// connections to be alive.

// Terminate ends this user's transactions in the database whose tags start with a text.
func (c *Conn) Terminate(ctx context.Context, tag string) error {
	return c.repeat(ctx, func() error { return c.terminate(ctx, tag) })
}

func (c *Conn) terminate(ctx context.Context, tag string) error {
	var ids []string
	const show = "SHOW TRANSACTIONS YIELD transactionId, database, metaData " +
		"WHERE database = $database AND metaData.cypherframeJob STARTS WITH $tag RETURN collect(transactionId)"
	params := map[string]any{"database": c.settings.Database, "tag": tag}
	_, err := c.exec(ctx, neo4j.AccessModeWrite, c.preamble+show, params, func(row []any) { ids = Strings(row[0]) })
	if err == nil && len(ids) > 0 {
		_, err = c.Exec(ctx, neo4j.AccessModeWrite, c.preamble+"TERMINATE TRANSACTIONS $ids",
			map[string]any{"ids": ids})
	}
	return err
}

// abandon notes a write that has lost its connection.
func (c *Conn) abandon(ctx context.Context, tag string, err error) {
	if errors.As(err, new(*neo4j.ConnectivityError)) || errors.Is(context.Cause(ctx), retry.ErrSilent) {
		c.abandoned.Store(tag, c)
	}
}

// terminateAbandoned ends those writes before the next, which might wait for them for ever.
func (c *Conn) terminateAbandoned(ctx context.Context) error {
	for tag, conn := range c.abandoned.Range {
		if err := conn.(*Conn).terminate(ctx, tag.(string)); ctx.Err() != nil || Transient(err) {
			return cmp.Or(err, ctx.Err())
		}
		c.abandoned.Delete(tag) // also where the server does not allow it
	}
	return nil
}
