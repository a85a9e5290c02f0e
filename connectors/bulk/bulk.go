// Package bulk writes a graph as the files of Neo4j's offline importer, neo4j-admin database import full.
//
// It folds rows with one key, and sets aside dangling relationships, as a load
// into an empty database would, so the importer has nothing to skip. docs/guides/bulk.md has the format.
package bulk

import (
	"context"
	"errors"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/internal/offline"
	"github.com/cypherframe/cypherframe/graph"
)

// Connector opens bulk:FOLDER as a target.
func Connector() graph.Connector {
	return graph.Connector{Target: func(_ context.Context, at graph.Location) (graph.Target, error) {
		path, _ := at.Path()
		if path == "" || strings.Contains(path, "://") {
			return nil, errors.New("the importer's files go to a folder on this machine: write bulk:FOLDER")
		}
		return offline.ImporterFiles(path), nil
	}}
}
