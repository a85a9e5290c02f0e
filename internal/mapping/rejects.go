package mapping

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

var rejectColumns = []schema.Column{
	{Name: column.RejectRow, Type: schema.Type{Kind: schema.KindInteger}},
	{Name: column.RejectColumn, Type: schema.Type{Kind: schema.KindString}},
	{Name: column.RejectCause, Type: schema.Type{Kind: schema.KindString}},
}

func isRejectColumn(name string) bool {
	return slices.ContainsFunc(rejectColumns, func(c schema.Column) bool { return c.Name == name })
}

// rejectsSchema gives the columns of a table's bad rows, and the places of those that come from the table.
func rejectsSchema(table *arrow.Schema) (_ *arrow.Schema, kept []int) {
	var fields []arrow.Field
	for at, field := range table.Fields() {
		if !isRejectColumn(field.Name) { // a rejects file that is loaded again gets new ones
			fields = append(fields, field)
			kept = append(kept, at)
		}
	}
	for _, c := range rejectColumns {
		fields = append(fields, c.ArrowField())
	}
	return arrow.NewSchema(fields, nil), kept
}

// NoRejects gives the bad rows of a table that has none.
func NoRejects(table *arrow.Schema) (*frame.Stream, error) {
	columns, _ := rejectsSchema(table)
	return frame.NewStream(frame.Producer{Schema: columns, Next: func() (arrow.Record, error) { return nil, io.EOF }})
}

// deliver gives the bad rows to Options.Rejects, as they were in the input.
func (t *Tally) deliver(ctx context.Context) error {
	causes, err := t.causes.Sorted()
	if err != nil {
		return err
	}
	rows := &rejectedRows{tally: t, causes: causes, left: t.Report.Rejected}
	rows.schema, rows.kept = rejectsSchema(t.table.Schema)
	stream, err := frame.NewStream(frame.Producer{Schema: rows.schema, Next: rows.next, Rows: t.Report.Rejected})
	if err != nil {
		return err
	}
	return errors.Join(t.opts.Rejects(ctx, stream), stream.Close())
}

// rejectedRows walks the copy of the input beside the causes, which are in the same order.
type rejectedRows struct {
	tally  *Tally
	causes spill.Next
	schema *arrow.Schema
	kept   []int
	// read counts the rows that were looked at, and left the bad ones after them.
	read, left int64
}

// next gives the bad rows of the next record that has any.
func (r *rejectedRows) next() (record arrow.Record, err error) {
	if r.left == 0 {
		return nil, io.EOF
	}
	var picks []int32
	var first int64
	for len(picks) == 0 {
		if record, err = r.tally.input.Next(); err != nil {
			return nil, err
		}
		first = r.read + 1
		r.read += record.NumRows()
		for at := range record.NumRows() {
			if r.tally.IsRejected(first + at) {
				picks = append(picks, int32(at))
			}
		}
	}
	var cells [3][]any
	for _, at := range picks {
		row := first + int64(at)
		_, data, err := r.causes()
		if err != nil {
			return nil, fmt.Errorf("the cause of row %d is lost: %w", row, err)
		}
		texts := value.Reader(data)
		var name any
		if text := texts.Next().([]byte); len(text) > 0 {
			name = string(text)
		}
		for i, cell := range [...]any{row, name, string(texts.Next().([]byte))} {
			cells[i] = append(cells[i], cell)
		}
		r.left--
	}
	arrays, err := column.TakeAll(value.MapList(r.kept, record.Column), picks)
	if err != nil {
		return nil, err
	}
	for i, c := range rejectColumns {
		arrays = append(arrays, column.Build(c.Type, cells[i]))
	}
	return array.NewRecord(r.schema, arrays, int64(len(picks))), nil
}
