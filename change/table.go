package change

import (
	"context"
	"slices"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/infer"
	"github.com/cypherframe/cypherframe/schema"
)

var (
	fixedColumns = []string{
		"time", "transaction", "operation", "id", "type", "source_id", "target_id", "labels_before", "labels_after",
	}
	fixedTypes = []string{
		"datetime", "integer", "string", "string", "string", "string", "string", "string[]", "string[]",
	}
)

// Table gives events as Arrow batches, a row for each. After some fixed columns come before.P and after.P for each
// property P. They are exact.
func Table(ctx context.Context, events []*Event) (*frame.Stream, error) {
	casts := map[string]schema.Type{}
	for i, name := range fixedColumns {
		casts[name], _ = schema.ParseType(fixedTypes[i]) // they are all valid
	}
	return infer.Table{
		Exact: true, InMemory: true, Casts: casts,
		Describe: func(tally column.Tally, _ int64) (names, _ []string, _ error) {
			own := lists.Without(tally.Names(), fixedColumns...)
			return append(slices.Clone(fixedColumns), lists.Sorted(own)...), nil, nil
		},
		Chunks: func(_ context.Context, emit func(column.Chunk) error) (err error) {
			batch := infer.NewBatch(casts)
			for i := 0; i < len(events) && err == nil; i++ {
				err = addRow(batch, events[i])
				if err == nil && (batch.Full() || i == len(events)-1) {
					err = emit(batch.Chunk())
				}
			}
			return err
		},
	}.Stream(ctx)
}

func addRow(batch *infer.Batch, e *Event) error {
	row := map[string]any{"transaction": e.Transaction, "operation": string(e.Op), "id": e.ID}
	if !e.Time.IsZero() {
		row["time"] = e.Time.In(value.Offset(0))
	}
	if e.Type != "" {
		row["type"], row["source_id"], row["target_id"] = e.Type, e.Source.ID, e.Target.ID
	}
	for side, image := range map[string]*Image{"before": e.Before, "after": e.After} {
		if image == nil {
			continue
		}
		if e.Type == "" {
			row["labels_"+side] = value.Strings(image.Labels)
		}
		for name, v := range image.Properties {
			row[side+"."+name] = v
		}
	}
	for name, v := range row {
		cells, err := batch.Column(name)
		if err == nil {
			err = cells.Set(v)
		}
		if err != nil {
			return err
		}
	}
	batch.EndRow()
	return nil
}
