package neo

import (
	"context"
	"encoding/base64"
	"strings"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

// anyRead is the least statement that gives a bookmark.
const anyRead = "MATCH (n) RETURN 1 LIMIT 1"

// Moment gives the server's bookmark, which changes with each commit of any client.
func (c *Conn) Moment(ctx context.Context) (string, error) {
	return c.bookmark(ctx, neo4j.AccessModeRead, anyRead)
}

// LastTransaction gives the id of the leader's latest transaction, or 0 if its bookmark has an unknown form.
// Community tells that id in no other way. It also serves the system database.
func (c *Conn) LastTransaction(ctx context.Context) (int64, error) {
	cypher := anyRead
	if c.settings.Database == "system" {
		cypher = "SHOW DEFAULT DATABASE YIELD name"
	}
	bookmark, err := c.bookmark(ctx, neo4j.AccessModeWrite, cypher)
	return transactionOf(bookmark), err
}

// bookmark uses a session that shares no bookmarks, so that it has only the server's.
func (c *Conn) bookmark(ctx context.Context, mode neo4j.AccessMode, cypher string) (bookmark string, err error) {
	err = c.Retry(ctx, func(ctx context.Context) error {
		config := neo4j.SessionConfig{AccessMode: mode, DatabaseName: c.settings.Database}
		session := c.settings.Driver.NewSession(ctx, config)
		defer func() { _ = session.Close(ctx) }() // nothing was written
		result, err := session.Run(ctx, cypher, nil, c.configure)
		if err == nil {
			_, err = result.Consume(ctx)
		}
		bookmark = strings.Join(session.LastBookmarks(), " ")
		return explain(err)
	})
	return bookmark, err
}

// transactionOf reads PackStream: a list of one database's 16 bytes and its transaction, and then an empty list.
func transactionOf(bookmark string) (id int64) {
	const head, idBytes, tail = "\x91\xcc\x10", 16, "\x90"
	raw, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(bookmark, "FB:"))
	packed := string(raw)
	if err != nil || len(packed) <= len(head)+idBytes+len(tail) {
		return 0
	}
	if !strings.HasPrefix(packed, head) || !strings.HasSuffix(packed, tail) {
		return 0
	}
	number := raw[len(head)+idBytes : len(raw)-len(tail)]
	if len(number) > 1 { // the first byte tells the width
		number = number[1:]
	}
	for _, b := range number {
		id = id<<8 | int64(b)
	}
	return id
}
