package neo

import (
	"context"
	"encoding/base64"
	"strings"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

// LastTransaction gives the id of the leader's latest transaction, or 0 if its bookmark has an unknown form.
// Community tells that id in no other way. It also serves the system database.
func (c *Conn) LastTransaction(ctx context.Context) (id int64, err error) {
	cypher := "MATCH (n) RETURN 1 LIMIT 1"
	if c.settings.Database == "system" {
		cypher = "SHOW DEFAULT DATABASE YIELD name"
	}
	err = c.again(ctx, func(ctx context.Context) error {
		session := c.settings.Driver.NewSession(ctx, neo4j.SessionConfig{DatabaseName: c.settings.Database})
		defer func() { _ = session.Close(ctx) }() // nothing was written
		result, err := session.Run(ctx, cypher, nil, c.configure)
		if err == nil {
			_, err = result.Consume(ctx)
		}
		id = transactionOf(strings.Join(session.LastBookmarks(), " "))
		return explain(err)
	})
	return id, err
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
