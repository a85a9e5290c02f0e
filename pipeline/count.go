package pipeline

import (
	"context"
	"fmt"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// checkCounts compares the rows that were read with what a source counts, if it can.
func (r *run) checkCounts(ctx context.Context, tables []*table) error {
	checked := 0
	for _, t := range tables {
		source, counts := t.source.(graph.Counted)
		if !counts || r.work.Fingerprint != "" { // a load has begun with these rows
			continue
		}
		r.progress(graph.Progress{Step: "counting " + t.name})
		after, err := source.Count(ctx, t.Table.Table)
		var before, read int64
		for i, piece := range t.pieces {
			before, read = before+piece.Rows, read+t.notes[i].Rows
		}
		switch {
		case err != nil:
			return fmt.Errorf("count table %s: %w", t.name, err)
		case before == after && read == after:
			checked++
		case before == after:
			return refuse("table %s gave %s, but its source counts %s: stop its writers, and run again with --restart", t.name, value.Count(read, "row"), value.Count(after, ""))
		default:
			err = r.remember(ctx, fmt.Sprintf("table %s went from %s to %s while it was read, and gave %s: stop the source's writers for a copy of one moment",
				t.name, value.Count(before, "row"), value.Count(after, ""), value.Count(read, "")))
		}
		if err != nil {
			return err
		}
	}
	if checked > 0 {
		r.note("the source's own counts agree for " + value.Count(checked, "table"))
	}
	return nil
}

// disconnect closes a source, and notes what it has cost.
func (r *run) disconnect(at graph.Location) {
	if source, ok := r.sources[at].(graph.Counted); ok && source.Cost() != "" && r.work.cluster == nil { // it knows only its own share
		r.note(source.Cost())
	}
	release(r.sources[at])
	r.sources[at] = nil
}
