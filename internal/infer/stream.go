package infer

import (
	"context"
	"errors"
	"io"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/schema"
)

// Table says how to turn chunks into a stream.
type Table struct {
	// Chunks calls emit with each chunk, in order.
	Chunks func(ctx context.Context, emit func(column.Chunk) error) error
	// Names, if set, gives the columns, or nil if they depend on the rows. It is called after the first chunk.
	Names func() []string
	// Describe gives the columns in order, and warnings, once all rows are seen.
	Describe func(tally column.Tally, rows int64) (names, warnings []string, err error)

	// Warnings are those that are known before any row.
	Warnings []string
	Casts    map[string]schema.Type
	// Exact gives a companion to each column that cannot hold its values.
	Exact bool
	// InMemory is for a caller that will collect the stream anyway.
	InMemory bool
	WorkDir  string
}

const memoryLimit = 32 << 20

// Stream yields the chunks with one schema. Unless the casts settle that
// schema, it first keeps every chunk, on disk if need be.
func (t Table) Stream(ctx context.Context) (*frame.Stream, error) {
	next, stop := t.pull(ctx)
	tally := column.Tally{}
	for name, declared := range t.Casts {
		tally.Column(name).Declare(declared)
	}
	chunk, err := next()
	if err == nil && !t.InMemory && t.Names != nil && t.declared(t.Names()) {
		unified := tally.Unify(t.Names(), false)
		return frame.NewStream(frame.Producer{
			Schema: unified.Schema, Warnings: t.Warnings, Close: stop,
			Next: converted(ctx, unified, chunk.Record, func() (arrow.Record, error) {
				chunk, err := next()
				return chunk.Record, err
			}),
		})
	}

	limit := memoryLimit
	if t.InMemory {
		limit = math.MaxInt
	}
	kept := spill.NewRecords(t.WorkDir, limit)
	rows := int64(0)
	for err == nil {
		rows += chunk.Record.NumRows()
		tally.Add(chunk)
		if len(tally) > MaxColumns {
			err = errTooWide
		} else if err = kept.Add(chunk.Record); err == nil {
			chunk, err = next()
		}
	}
	_ = stop() // it cannot fail
	var names, warnings []string
	if err == io.EOF { //nolint:errorlint // only a bare io.EOF is the end
		names, warnings, err = t.Describe(tally, rows)
	}
	if err != nil {
		return nil, errors.Join(err, kept.Close())
	}
	unified := tally.Unify(names, t.Exact)
	producer := frame.Producer{
		Schema: unified.Schema, Rows: rows, Warnings: slices.Concat(t.Warnings, warnings, unified.Warnings),
		Next: converted(ctx, unified, nil, kept.Next), Close: kept.Close,
	}
	return frame.NewStream(oneAhead(producer))
}

// oneAhead fetches each record while the caller works on the one before it.
func oneAhead(p frame.Producer) frame.Producer {
	var fetching sync.WaitGroup
	var record arrow.Record
	var err error
	next, closeAll := p.Next, p.Close
	fetch := func() { record, err = next() }
	started := false
	p.Next = func() (arrow.Record, error) {
		if !started {
			started = true
			fetch()
		}
		fetching.Wait()
		if err != nil {
			return nil, err
		}
		defer fetching.Go(fetch)
		return record, nil
	}
	p.Close = func() error {
		fetching.Wait()
		return closeAll()
	}
	return p
}

// pull gives the chunks one call at a time, and io.EOF after the last.
func (t Table) pull(ctx context.Context) (next func() (column.Chunk, error), stop func() error) {
	end := io.EOF
	pull, halt := iter.Pull(func(yield func(column.Chunk) bool) {
		err := t.Chunks(ctx, func(chunk column.Chunk) error {
			if !yield(chunk) {
				return io.ErrClosedPipe
			}
			return nil
		})
		if err != nil {
			end = err
		}
	})
	next = func() (column.Chunk, error) {
		if chunk, ok := pull(); ok {
			return chunk, nil
		}
		return column.Chunk{}, end
	}
	return next, func() error {
		halt()
		return nil
	}
}

// declared tells whether the casts settle the Arrow type of each column.
func (t Table) declared(names []string) bool {
	undecided := func(name string) bool { return !column.Settled(t.Casts[name]) }
	return len(names) > 0 && !slices.ContainsFunc(names, undecided)
}

// converted yields rest, if any, and then what next gives. It cuts a chunk that
// is much narrower than the table, whose nulls would otherwise fill the memory.
func converted(
	ctx context.Context, unified *column.Unified, rest arrow.Record, next func() (arrow.Record, error),
) func() (arrow.Record, error) {
	most := int64(max(4*batchBytes/cellBytes/(unified.Schema.NumFields()+1), 1))
	return func() (record arrow.Record, err error) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		record, rest = rest, nil
		if record == nil {
			if record, err = next(); err != nil {
				return nil, err
			}
		}
		if record.NumRows() > most {
			record, rest = record.NewSlice(0, most), record.NewSlice(most, record.NumRows())
		}
		return unified.Convert(record), nil
	}
}
