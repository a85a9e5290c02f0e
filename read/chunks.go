package read

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/internal/base/column"
)

// The driver's cost is per record, so each record carries a pack of rows, sized by recent ones.
const (
	firstPackRows = 2
	mostPackRows  = 128
	packBytes     = 1 << 20
	piecePacks    = 128
)

func (s *scan) packRows() int64 {
	if size := s.rowBytes.Load(); size > 0 {
		return min(max(packBytes/size, 1), mostPackRows)
	}
	return firstPackRows
}

// chunks reads pieces side by side, each in a transaction of its own, and emits their rows in order.
func (s *scan) chunks(ctx context.Context, emit func(column.Chunk) error) error {
	var asking sync.WaitGroup
	if s.Workers == 0 {
		asking.Go(func() { s.Workers = s.conn.Capacity(ctx).Workers })
	}
	found, err := s.findIDs(ctx)
	defer found.close()
	if asking.Wait(); err != nil {
		return err
	}
	emit = counted(s.Progress, found.total, emit)
	s.layouts.start(s.items, found.total)
	if len(s.excluded) > 0 { // their nulls would pass for properties that a compact row lacks
		s.layouts.lessons = 0
	}
	// A batch keeps its room from piece to piece.
	idle := make(chan *rows, s.Workers)
	for range s.Workers {
		idle <- newRows(s)
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	group, ctx := errgroup.WithContext(ctx)
	// The piece whose rows are being emitted is no longer in the queue.
	queue := make(chan chan column.Chunk, s.Workers-1)
	group.Go(func() error {
		defer close(queue)
		for found.next <= found.last {
			out := make(chan column.Chunk, 1)
			if err := send(ctx, queue, out); err != nil {
				return err
			}
			packs, err := found.take(piecePacks, s.packRows())
			group.Go(func() error {
				defer close(out)
				if err == nil {
					rows := <-idle
					err = (&piece{scan: s, rows: rows, packs: packs, listed: found.list != nil, out: out}).read(ctx)
					idle <- rows
				}
				if err != nil {
					cancel(err) // before the close, so that no later piece is emitted after the gap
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
	_ = group.Wait() // a piece that fails is the cause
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
