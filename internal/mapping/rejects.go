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

// deliver gives the bad rows to Options.Rejects, as they were in the input.
func (t *Tally) deliver(ctx context.Context) error {
	causes, err := t.causes.Sorted()
	if err != nil {
		return err
	}
	rows := &rejectedRows{tally: t, causes: causes, left: t.Report.Rejected}
	var fields []arrow.Field
	for at, field := range t.table.Schema.Fields() {
		if !isRejectColumn(field.Name) { // a rejects file that is loaded again gets new ones
			fields = append(fields, field)
			rows.kept = append(rows.kept, at)
		}
	}
	for _, c := range rejectColumns {
		fields = append(fields, c.ArrowField())
	}
	rows.schema = arrow.NewSchema(fields, nil)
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
	left   int64

	record arrow.Record
	before int64 // rows in the records before this one
	at     int64
}

// next gives a run of neighbouring bad rows.
func (r *rejectedRows) next() (_ arrow.Record, err error) {
	if r.left == 0 {
		return nil, io.EOF
	}
	for ; r.record == nil || r.at == r.record.NumRows() || !r.tally.IsRejected(r.before+r.at+1); r.at++ {
		if r.record == nil || r.at == r.record.NumRows() {
			r.before, r.at = r.before+r.at, -1
			if r.record, err = r.tally.input.Next(); err != nil {
				return nil, err
			}
		}
	}
	start := r.at
	var cells [3][]any
	for ; r.at < r.record.NumRows() && r.tally.IsRejected(r.before+r.at+1); r.at++ {
		_, data, err := r.causes()
		if err != nil {
			return nil, fmt.Errorf("the cause of row %d is lost: %w", r.before+r.at+1, err)
		}
		texts := value.Reader(data)
		var name any
		if text := texts.Next().([]byte); len(text) > 0 {
			name = string(text)
		}
		for i, cell := range [...]any{r.before + r.at + 1, name, string(texts.Next().([]byte))} {
			cells[i] = append(cells[i], cell)
		}
		r.left--
	}
	var arrays []arrow.Array
	for _, at := range r.kept {
		arrays = append(arrays, array.NewSlice(r.record.Column(at), start, r.at))
	}
	for i, c := range rejectColumns {
		arrays = append(arrays, column.Build(c.Type, cells[i]))
	}
	return array.NewRecord(r.schema, arrays, r.at-start), nil
}
