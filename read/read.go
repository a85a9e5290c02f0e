// Package read gives nodes, relationships and the results of queries as frames or streams.
//
// The types of the columns are inferred from every value. A stream therefore
// reads everything, into temporary files if it is large, before its first
// frame, unless Cast declares all its columns.
package read

import (
	"context"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// NodeQuery chooses nodes. Their columns are <elementId>, <labels>, and the properties in name order.
type NodeQuery struct {
	// Labels are those that a node must all have. None means every node.
	Labels []string
	// Where is a Cypher condition on n, such as "n.born > $year".
	Where  string
	Params map[string]any
	// Columns, if set, are the only columns, in this order.
	Columns []string
	// OrderBy names columns, each perhaps followed by " desc".
	OrderBy []string
	// Limit is the most rows to give. Zero means all.
	Limit int64
	// Exact adds a companion, <exact.NAME>, to each column that cannot hold its
	// values as they are. A write restores the values from it.
	Exact bool
	// Cast declares the types of columns, by the names that schema.ParseType takes.
	Cast map[string]string
	// Workers is the number of connections that read at once. Unless set it suits the server's cores and distance.
	Workers int
	// WorkDir holds the temporary files. It is the system's temporary folder unless set.
	WorkDir  string
	Progress func(graph.Progress)
}

// RelationshipQuery chooses relationships. Their columns are <rel.elementId>,
// <rel.type>, <source.elementId>, <source.labels>, source.P for each property
// of the source, the same for the target, and rel.P.
type RelationshipQuery struct {
	// Type is empty for every type.
	Type string
	// Source and Target are the labels that the ends must all have.
	Source, Target []string
	// Where is a Cypher condition on source, rel and target.
	Where string

	// The rest are as in NodeQuery. A column without a prefix is rel's.

	Params   map[string]any
	Columns  []string
	OrderBy  []string
	Limit    int64
	Exact    bool
	Cast     map[string]string
	Workers  int
	WorkDir  string
	Progress func(graph.Progress)
}

// CypherQuery is a query of your own. Its columns are its RETURN items; nodes,
// relationships, paths and maps become structs.
type CypherQuery struct {
	// Cypher runs once, as it is, in a read transaction.
	Cypher string

	// The rest are as in NodeQuery.

	Params   map[string]any
	Exact    bool
	Cast     map[string]string
	WorkDir  string
	Progress func(graph.Progress)
}

// Nodes reads nodes into memory.
func Nodes(ctx context.Context, db *bolt.DB, q NodeQuery) (*frame.Frame, error) {
	return collect(logged(ctx, db)(nodeTable((*neo.Conn)(db), q).stream(ctx, true)))
}

// StreamNodes reads nodes in bounded memory.
func StreamNodes(ctx context.Context, db *bolt.DB, q NodeQuery) (*frame.Stream, error) {
	return logged(ctx, db)(nodeTable((*neo.Conn)(db), q).stream(ctx, false))
}

// Relationships reads relationships, with their ends, into memory.
func Relationships(ctx context.Context, db *bolt.DB, q RelationshipQuery) (*frame.Frame, error) {
	return collect(logged(ctx, db)(relationshipTable((*neo.Conn)(db), q).stream(ctx, true)))
}

// StreamRelationships reads relationships, with their ends, in bounded memory.
func StreamRelationships(ctx context.Context, db *bolt.DB, q RelationshipQuery) (*frame.Stream, error) {
	return logged(ctx, db)(relationshipTable((*neo.Conn)(db), q).stream(ctx, false))
}

// Query reads the result of a query into memory.
func Query(ctx context.Context, db *bolt.DB, q CypherQuery) (*frame.Frame, error) {
	return collect(logged(ctx, db)(q.stream(ctx, (*neo.Conn)(db), true)))
}

// StreamQuery reads the result of a query in bounded memory.
func StreamQuery(ctx context.Context, db *bolt.DB, q CypherQuery) (*frame.Stream, error) {
	return logged(ctx, db)(q.stream(ctx, (*neo.Conn)(db), false))
}

func collect(s *frame.Stream, err error) (*frame.Frame, error) {
	if err != nil {
		return nil, err
	}
	return s.Collect()
}

// logged passes on the result of a read, and gives its warnings to the database's logger.
func logged(ctx context.Context, db *bolt.DB) func(*frame.Stream, error) (*frame.Stream, error) {
	return func(s *frame.Stream, err error) (*frame.Stream, error) {
		if err == nil {
			diag.Log(ctx, (*neo.Conn)(db).Settings().Logger, "read", s.Warnings())
		}
		return s, err
	}
}
