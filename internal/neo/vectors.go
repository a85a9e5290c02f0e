package neo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

// This file asks what a server can do with embeddings.

// Cypher25 starts a generated statement that Cypher 5 cannot spell.
const Cypher25 = "CYPHER 25 "

// CheckVectors tells why the database cannot store values of the type VECTOR. The server itself would say so only
// at a commit.
func (c *Conn) CheckVectors(ctx context.Context) error {
	tooOld := fmt.Errorf("Neo4j %s has no such type", c.version)
	if c.preamble == "" {
		return tooOld
	}
	_, err := c.Results(ctx, Statement{Cypher: Cypher25 + "RETURN size(vector([1], 1, INT8))"})
	if Is(err, "ArgumentError", "SyntaxError") {
		return tooOld
	} else if err != nil {
		return err
	}
	var store string
	system := c.With(func(s *Settings) { s.Database = "system" })
	// A user who may not ask learns it from the first batch.
	_, _ = system.exec(ctx, neo4j.AccessModeRead, "SHOW DATABASES YIELD name, store WHERE name = $name RETURN store",
		map[string]any{"name": c.settings.Database}, func(row []any) { store, _ = row[0].(string) })
	if store != "" && !strings.HasPrefix(store, "block") {
		return errors.New("the database cannot store those: only Enterprise's block format and Aura can")
	}
	return nil
}

// The procedures that store a list of floats in 32 bits.
const (
	SetNodeFloats         = "db.create.setNodeVectorProperty"
	SetRelationshipFloats = "db.create.setRelationshipVectorProperty"
)

// MayCall tells whether the server has a procedure, and lets this user call it. It asks once.
func (c *Conn) MayCall(ctx context.Context, procedure string) (bool, error) {
	if known, asked := c.learnt.Load(procedure); asked {
		return known.(bool), nil
	}
	rows, err := c.Rows(ctx, "SHOW PROCEDURES EXECUTABLE YIELD name WHERE name = $name RETURN name",
		map[string]any{"name": procedure})
	if err != nil && !Is(err, "Forbidden") {
		return false, err
	}
	c.learnt.Store(procedure, len(rows) > 0)
	return len(rows) > 0, nil
}
