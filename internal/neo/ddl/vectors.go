package ddl

import (
	"context"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// VectorIndex is one that takes only embeddings of one length. Neo4j stores any other, and leaves it out in silence.
type VectorIndex struct {
	schema.Index
	Property   string
	Dimensions int
}

// VectorIndexes picks those from some indexes.
func VectorIndexes(indexes []schema.Index) (found []VectorIndex) {
	for _, x := range indexes {
		option, _ := value.FromGo(x.Options["vector.dimensions"])
		if dimensions, fixed := value.KeyForm(option).(int64); fixed && x.Kind == "vector" {
			found = append(found, VectorIndex{x, x.Properties[0], int(dimensions)}) // any others are for filters
		}
	}
	return found
}

// StoredVectorIndexes gives those of a database, or none if the user may not list them.
func StoredVectorIndexes(ctx context.Context, conn *neo.Conn) ([]VectorIndex, error) {
	rows, err := conn.Rows(ctx, "SHOW INDEXES YIELD type, entityType, labelsOrTypes, properties, options "+
		"WHERE type = 'VECTOR' RETURN entityType, labelsOrTypes, properties, options.indexConfig", nil)
	if neo.Is(err, "Forbidden") {
		return nil, nil
	}
	return VectorIndexes(value.MapList(rows, func(row []any) schema.Index {
		x := schema.Index{Kind: "vector", Labels: neo.Strings(row[1]), Properties: neo.Strings(row[2])}
		x.Options, _ = row[3].(map[string]any)
		if row[0] != "NODE" {
			x.Labels, x.Types = nil, x.Labels
		}
		return x
	})), err
}

// Covers takes the labels of a node, or the type of a relationship.
func (x VectorIndex) Covers(labels []string, relationshipType string) bool {
	return lists.Overlap(x.Labels, labels) || slices.Contains(x.Types, relationshipType)
}

// Misfit explains what is wrong with an embedding of another length.
func (x VectorIndex) Misfit(length int) string {
	return fmt.Sprintf("the %s takes %s, and would leave out this embedding of %s",
		x.Index, value.Count(x.Dimensions, "number"), value.Count(length, ""))
}

// Kept is the warning of a copy or a sync, which must not change the graph.
func (x VectorIndex) Kept() string {
	return fmt.Sprintf("some embeddings do not have the %s that the %s takes: they are stored, but its searches "+
		"will not find them", value.Count(x.Dimensions, "number"), x.Index)
}
