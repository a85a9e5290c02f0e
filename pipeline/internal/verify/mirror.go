package verify

import (
	"context"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/pipeline/internal/engine"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

// differenceOf gives the difference that each change of a mirror would mend.
var differenceOf = map[string]string{
	"create": "missing", "change": "differing", "delete": "extra", "mark": "extra", "keep": "extra",
}

// compareMirror counts as a difference all that a mirror would change, or would keep against its source.
func compareMirror(ctx context.Context, p *spec.Pipeline, opts engine.Options) (*Result, error) {
	tables, err := engine.Read(ctx, p, opts, nil)
	if err != nil {
		return nil, err
	}
	defer tables.Close(context.WithoutCancel(ctx))
	changes, err := tables.Mirrored(ctx)
	if err != nil {
		return nil, err
	}
	return &Result{
		Nodes: countOf(changes.Nodes), Relationships: countOf(changes.Relationships),
		Labels: value.MapList(changes.Labels, countOf), Types: value.MapList(changes.Types, countOf),
		Warnings: tables.AllWarnings(),
		Examples: value.MapList(changes.Examples, func(line string) string {
			verb, rest, _ := strings.Cut(line, ":")
			return differenceOf[verb] + ":" + rest
		}),
	}, nil
}

func countOf(c graph.Change) Count {
	both := c.Changed + c.Unchanged
	return Count{
		Name: c.Name, From: both + c.Created, To: both + c.Deleted + c.Kept,
		Missing: c.Created, Extra: c.Deleted + c.Kept, Differing: c.Changed,
	}
}
