package ddl

import (
	"context"
	"fmt"
	"slices"
	"strings"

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

// Misfit tells why the index would leave out a value, or gives "".
func (x VectorIndex) Misfit(v any) string {
	items, isList := value.Listed(v).([]any)
	similarity, _ := x.Options["vector.similarity_function"].(string)
	isFinite := func(item any) bool {
		f, _ := item.(float64)
		return value.Numeric(value.KindOf(item)) && value.Finite(float64(float32(f)))
	}
	isNotZero := func(item any) bool { return value.KeyForm(item) != int64(0) }
	var what string
	switch {
	case !isList:
		what = "text, unless the column is cast to float32[]"
	case len(items) != x.Dimensions:
		what = "this embedding of " + value.Count(len(items), "")
	case slices.ContainsFunc(items, func(item any) bool { return !isFinite(item) }):
		what = "an embedding with a number that is not finite in 32 bits"
	case !strings.EqualFold(similarity, "euclidean") && !slices.ContainsFunc(items, isNotZero):
		what = "an embedding of only zeros, which has no direction"
	default:
		return ""
	}
	return fmt.Sprintf("the %s takes %s, and would leave out %s", x.Index, value.Count(x.Dimensions, "number"), what)
}

// Kept is the warning of a copy or a sync, which must not change the graph.
func (x VectorIndex) Kept() string {
	return fmt.Sprintf("some embeddings do not fit the %s, which takes %s: they are stored, but its searches "+
		"will not find them", x.Index, value.Count(x.Dimensions, "number"))
}
