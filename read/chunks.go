package read

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

// The driver's cost is per record, so each record carries a pack of rows, sized by recent ones.
const (
	firstPackRows = 2
	mostPackRows  = 128
	packBytes     = 1 << 20
	pagePacks     = 128
	packPatience  = 2 * time.Second
)

func (t *table) packRows() int64 {
	if size := t.rowBytes.Load(); size > 0 {
		return min(max(packBytes/size, 1), mostPackRows)
	}
	return firstPackRows
}

// chunks reads pages side by side, each in a transaction of its own, and emits their rows in order.
func (t *table) chunks(ctx context.Context, emit func(column.Chunk) error) error {
	var asking sync.WaitGroup
	if t.Workers == 0 {
		asking.Go(func() { t.Workers = t.conn.Capacity(ctx).Workers })
	}
	found, err := t.findIDs(ctx)
	defer found.Close()
	asking.Wait()
	if err != nil {
		return err
	}
	emit = withProgress(t.Progress, found.Total, emit)
	t.layouts.start(t.items, found.Total)
	if len(t.excluded) > 0 { // their nulls would pass for properties that a compact row lacks
		t.layouts.layoutsLeft = 0
	}
	// A batch keeps its room from page to page.
	idle := make(chan *rows, t.Workers)
	for range t.Workers {
		idle <- newRows(t)
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	group, ctx := errgroup.WithContext(ctx)
	// The page whose rows are being emitted is no longer in the queue.
	queue := make(chan chan column.Chunk, t.Workers-1)
	group.Go(func() error {
		defer close(queue)
		for found.More() {
			out := make(chan column.Chunk, 1)
			if err := send(ctx, queue, out); err != nil {
				return err
			}
			page, err := found.Take(pagePacks, t.packRows())
			group.Go(func() error {
				defer close(out)
				if err == nil {
					rows := <-idle
					err = rows.read(ctx, page, out)
					idle <- rows
				}
				if err != nil {
					cancel(err) // before the close, so that no later page is emitted after the gap
				}
				return err
			})
		}
		return nil
	})
	for out := range queue {
		for chunk := range out {
			if ctx.Err() != nil {
				break
			}
			if err := emit(chunk); err != nil {
				cancel(err)
			}
		}
	}
	failure := context.Cause(ctx)
	_ = group.Wait() // a page that fails is the cause
	return failure
}

func send[T any](ctx context.Context, to chan<- T, item T) error {
	select {
	case to <- item:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
