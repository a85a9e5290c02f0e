package write

import (
	"context"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/schema"
)

// PreviewNodes tests a mapping with no server. It gives the node that Nodes would send for each good row, in the
// columns of a read: <labels> and the properties. It closes the stream.
//
// Mappings and rows are checked as in a write, and of the options it uses Cast, Rejects and MaxRejects. The report
// counts the good rows as not attempted. Rows with one key stay apart, and nothing is looked up.
func PreviewNodes(
	ctx context.Context, rows *frame.Stream, m schema.NodeMapping, opts Options,
) (*frame.Frame, *graph.Report, error) {
	return newWrite(nil, rows, opts).Preview(ctx, graph.Step{Nodes: &graph.Nodes{NodeMapping: m}})
}

// PreviewRelationships is PreviewNodes for Relationships. The columns are <rel.type>, <source.labels>,
// <target.labels>, and the properties after "source.", "target." and "rel.".
func PreviewRelationships(
	ctx context.Context, rows *frame.Stream, m schema.RelationshipMapping, opts Options,
) (*frame.Frame, *graph.Report, error) {
	step := graph.Step{Relationships: &graph.Relationships{RelationshipMapping: m}}
	return newWrite(nil, rows, opts).Preview(ctx, step)
}
