package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// rejects remembers the bad rows.
type rejects struct {
	mu   sync.RWMutex
	bits spill.Bits
	// causes, by row, and a copy of the input are kept only for Options.Rejects.
	causes *spill.Sorter
	input  *spill.Records
}

const (
	rejectsInReport = 10
	rejectsBytes    = 16 << 20
)

// errBadRows stops a job. The caller gets the bad row in its place.
var errBadRows = errors.New("too many bad rows")

func (r *rejects) keep(j *job) {
	r.causes, r.input = j.newSorter(rejectsBytes), spill.NewRecords(j.WorkDir, rejectsBytes)
}

func (r *rejects) keepInput(record arrow.Record) error {
	if r.input == nil {
		return nil
	}
	return r.input.Add(record)
}

func (r *rejects) has(row int64) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.bits.Has(row)
}

func (r *rejects) mark(row int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bits.Add(row)
}

// reject counts rows as bad, once each, and stops the job if it may have no more.
func (j *job) reject(bad graph.Reject, rows ...int64) {
	var err error
	j.note(func(report *graph.Report) {
		for _, bad.Row = range rows {
			if j.rejects.has(bad.Row) {
				continue
			}
			j.rejects.mark(bad.Row)
			report.Rejected++
			at, _ := slices.BinarySearchFunc(report.Rejects, bad, func(a, b graph.Reject) int { return cmp.Compare(a.Row, b.Row) })
			report.Rejects = slices.Insert(report.Rejects, at, bad)[:min(len(report.Rejects)+1, rejectsInReport)]
			if j.rejects.causes != nil && err == nil {
				err = j.rejects.causes.Add(value.Append(nil, bad.Row), value.Append(value.Append(nil, []byte(bad.Column)), []byte(bad.Cause)))
			}
		}
		if err == nil && !j.DryRun && (j.Rejects == nil || j.MaxRejects > 0 && report.Rejected > j.MaxRejects) {
			err = errBadRows
		}
	})
	_ = j.stop(err) // the workers ask for it
}

func (*rejects) explain(j *job) error {
	if j.Rejects == nil {
		return j.report.Rejects[0]
	}
	return tooMany(j.MaxRejects, j.report.Rejects[0])
}

func tooMany(most int64, first graph.Reject) error {
	return fmt.Errorf("more than %s, of which the first is %w", value.Count(most, "bad row"), first)
}

var rejectColumns = []schema.Column{
	{Name: column.RejectRow, Type: schema.Type{Kind: schema.KindInteger}},
	{Name: column.RejectColumn, Type: schema.Type{Kind: schema.KindString}},
	{Name: column.RejectCause, Type: schema.Type{Kind: schema.KindString}},
}

func isRejectColumn(name string) bool {
	return slices.ContainsFunc(rejectColumns, func(c schema.Column) bool { return c.Name == name })
}

// deliver gives the bad rows to Options.Rejects, as they were in the input.
func (r *rejects) deliver(ctx context.Context, j *job, evenIfNone bool) error {
	if r.input == nil {
		return nil
	}
	defer func() { _ = r.input.Close() }() // scratch space
	if j.report.Rejected == 0 && !evenIfNone {
		return nil
	}
	causes, err := r.causes.Sorted()
	if err != nil {
		return err
	}
	rows := &rejectedRows{rejects: r, causes: causes, left: j.report.Rejected}
	var fields []arrow.Field
	for at, field := range j.table.schema.Fields() {
		if !isRejectColumn(field.Name) { // a rejects file that is loaded again gets new ones
			fields, rows.kept = append(fields, field), append(rows.kept, at)
		}
	}
	for _, c := range rejectColumns {
		fields = append(fields, c.ArrowField())
	}
	rows.schema = arrow.NewSchema(fields, nil)
	stream, err := frame.NewStream(frame.Producer{Schema: rows.schema, Next: rows.next, Rows: j.report.Rejected})
	if err != nil {
		return err
	}
	return errors.Join(j.Rejects(ctx, stream), stream.Close())
}

// rejectedRows walks the copy of the input beside the causes, which are in the same order.
type rejectedRows struct {
	*rejects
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
	for ; r.record == nil || r.at == r.record.NumRows() || !r.has(r.before+r.at+1); r.at++ {
		if r.record == nil || r.at == r.record.NumRows() {
			r.before, r.at = r.before+r.at, -1
			if r.record, err = r.input.Next(); err != nil {
				return nil, err
			}
		}
	}
	start := r.at
	var cells [3][]any
	for ; r.at < r.record.NumRows() && r.has(r.before+r.at+1); r.at++ {
		_, data, err := r.causes()
		if err != nil {
			return nil, fmt.Errorf("the cause of row %d is lost: %w", r.before+r.at+1, err)
		}
		texts := value.Reader(data)
		var name any
		if text := texts.Next().([]byte); len(text) > 0 {
			name = string(text)
		}
		cells = [3][]any{append(cells[0], r.before+r.at+1), append(cells[1], name), append(cells[2], string(texts.Next().([]byte)))}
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
