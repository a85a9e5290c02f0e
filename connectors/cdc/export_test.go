package cdc

import (
	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// Mock puts another function in the place of the server's db.cdc.
func Mock(from change.Source, procedure func(*neo.Tx, string, map[string]any) ([][]any, error)) {
	from.(*source).procedure = procedure
}
