package read

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/scan"
)

// Each record carries a pack of rows, sized by recent ones. A page is about one chunk, so a worker that has read its
// page need not wait for those before it.
const (
	firstPackRows = 2
	mostPackRows  = 512
	packBytes     = 192 << 10
	pagePacks     = 32
)

func (t *table) packRows() int64 {
	if size := t.rowBytes.Load(); size > 0 {
		return min(max(packBytes/size, 1), mostPackRows)
	}
	return firstPackRows
}

// chunks emits all the rows of the table, in order.
func (t *table) chunks(ctx context.Context, emit func(column.Chunk) error) error {
	few, err := t.readFew(ctx)
	switch {
	case err != nil:
		return err
	case few == nil:
		return t.readPages(ctx, emit)
	case few.Rows() == 0:
		return nil
	}
	return withProgress(t.Progress, int64(few.Rows()), emit)(few.Chunk())
}

// fewRows is the most that one statement reads sooner than the several that find ids and seek them.
const fewRows = 2000

var errMany = errors.New("the table has more than a few rows")

// readFew reads a small table in one statement. Of a large one it learns only the size of the rows, and gives nil.
func (t *table) readFew(ctx context.Context) (few *rows, _ error) {
	limit := int64(fewRows + 1)
	if t.Limit > 0 {
		limit = min(limit, t.Limit)
	}
	// To put the first few in order, the server would look at all.
	if t.assigned != nil || t.filterIsRandom() || len(t.OrderBy) > 0 && limit > fewRows {
		return nil, nil
	}
	q := t.pageQuery()
	// DISTINCT, since a scan of an index can meet an entity again after another client has changed it.
	match, err := t.firstOf("DISTINCT "+q.Variables, limit)
	if err != nil {
		return nil, err
	}
	err = t.conn.Retry(ctx, func(ctx context.Context) error {
		few = newRows(t)
		err := t.conn.Fetch(ctx, q.Direct(match, func(row *packstream.Reader) error {
			if few.Full() {
				return errMany
			}
			return few.add(row)
		}))
		if neo.TooLarge(err) || errors.Is(err, neo.ErrHostZone) {
			return errMany
		}
		return neo.AgainIfDeleted(err)
	})
	if errors.Is(err, errMany) || err == nil && few.Rows() > fewRows {
		few.measure()
		return nil, nil
	}
	return few, err
}

// readPages reads pages side by side, each in a transaction of its own, and emits their rows in order.
func (t *table) readPages(ctx context.Context, emit func(column.Chunk) error) error {
	var asking sync.WaitGroup
	if t.Workers == 0 {
		asking.Go(func() { t.Workers = t.conn.Capacity(ctx).Workers })
	}
	found, err := t.findIDs(ctx)
	asking.Wait()
	if err != nil {
		return err
	}
	defer found.Close()
	emit = withProgress(t.Progress, found.Total, emit)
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

// read sends all the rows of a page.
func (r *rows) read(ctx context.Context, page *scan.Page, out chan<- column.Chunk) error {
	if ctx.Err() != nil { // the batch may hold the rows of a page that failed
		return context.Cause(ctx)
	}
	err := page.Read(ctx, r.table.conn, r.table.pageQuery(), func(row *packstream.Reader) error {
		if err := r.add(row); err != nil || !r.Full() {
			return err
		}
		return send(ctx, out, r.chunk())
	})
	if err != nil || r.Rows() == 0 {
		return err
	}
	return send(ctx, out, r.chunk())
}

func send[T any](ctx context.Context, to chan<- T, item T) error {
	select {
	case to <- item:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
