package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
)

// This file copies the pieces of tables to the work folder.

func (r *run) connect(ctx context.Context, at graph.Location) (graph.Source, error) {
	if r.sources[at] == nil {
		source, err := r.opts.source(ctx, at)
		if err != nil {
			return nil, err
		}
		r.sources[at] = source
	}
	return r.sources[at], nil
}

// cut finds a table's pieces. A resumed run keeps the earlier ones, and looks again only at what has a checksum.
func (r *run) cut(ctx context.Context, t *table) (err error) {
	if t.source = r.opts.Files; t.File == "" {
		if t.source, err = r.connect(ctx, cmp.Or(t.From, r.From)); err != nil {
			return err
		}
		if err := r.noteMoment(ctx); err != nil {
			return err
		}
	}
	if t.Since, err = r.since(t); err != nil {
		return r.blame(ctx, tablePath(t.name)+".incremental", err)
	}
	if mended, ok := r.work.Mended[t.name]; ok {
		return r.restore(ctx, t, mended)
	}
	earlier, resumed := r.work.Pieces[t.name]
	if resumed && !slices.ContainsFunc(earlier, func(p graph.Piece) bool { return p.Checksum != "" }) {
		t.pieces = earlier
		return nil
	}
	r.progress(graph.Progress{Step: "looking at " + t.name})
	pieces, err := t.source.Pieces(ctx, t.Table.Table)
	if err == nil && len(pieces) == 0 {
		err = errors.New("its source gave no piece: even an empty table has one")
	}
	if err != nil {
		return r.blame(ctx, tablePath(t.name), err)
	}
	if resumed && !slices.Equal(pieces, earlier) {
		return r.changed("the input of table " + t.name)
	}
	t.pieces, r.work.Pieces[t.name] = pieces, pieces
	return nil
}

// extract reads the nodes' tables before the others, which the check of refs relies on.
func (r *run) extract(ctx context.Context, tables []*table) error {
	if err := r.work.save(ctx); err != nil {
		return err
	}
	var done, total int64
	for _, t := range tables {
		for _, piece := range t.pieces {
			total += piece.Rows
		}
	}
	passed := func(rows int) {
		now := atomic.AddInt64(&done, int64(rows))
		r.progress(graph.Progress{Step: "reading", Done: now, Total: max(total, now) * min(total, 1)})
	}
	var earlier, later bool
	for _, ofNodes := range []bool{true, false} {
		wave := slices.DeleteFunc(slices.Clone(tables), func(t *table) bool {
			return ofNodes != slices.ContainsFunc(r.Nodes, func(n graph.Nodes) bool { return n.Table == t.name }) || t.inPlace()
		})
		read := func(ctx context.Context, tables []*table) (bool, bool, error) {
			return r.readPieces(ctx, tables, passed)
		}
		if r.work.cluster != nil && len(wave) > 0 {
			read = r.spreadReads
		}
		reused, made, err := read(ctx, wave)
		if earlier, later = earlier || reused, later || made; err != nil {
			return err
		}
	}
	if earlier && later {
		return r.remember(ctx, "the job was resumed, so its tables span two moments of the source")
	}
	return nil
}

// readPieces tells whether any piece of a server's was from an earlier run, and whether any was not.
func (r *run) readPieces(ctx context.Context, tables []*table, passed func(rows int)) (_, _ bool, err error) {
	var earlier, later atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(r.opts.ReadWorkers, 4))
	for _, t := range tables {
		t.notes = make([]kept, len(t.pieces))
		for i, piece := range t.pieces {
			group.Go(func() (err error) {
				var reused bool
				t.notes[i], reused, err = r.work.keep(ctx, t.pieceName(i), passed, func(*kept) (*frame.Stream, error) { return t.read(ctx, piece) })
				if piece.Checksum == "" && reused {
					earlier.Store(true)
				} else if piece.Checksum == "" {
					later.Store(true)
				}
				return r.blameRead(ctx, t, err)
			})
		}
	}
	err = group.Wait()
	return earlier.Load(), later.Load(), err
}

func (r *run) blameRead(ctx context.Context, t *table, err error) error {
	if t.File != "" || err == nil {
		return r.blame(ctx, tablePath(t.name), err)
	}
	return fmt.Errorf("read table %s: %w", t.name, err)
}

func (t *table) inPlace() bool {
	return len(t.pieces) == 1 && t.pieces[0].InPlace && t.pieces[0].Checksum != ""
}

func (t *table) read(ctx context.Context, piece graph.Piece) (*frame.Stream, error) {
	rows, err := t.source.Read(ctx, t.Table.Table, piece)
	if err != nil {
		return nil, err
	}
	return t.exclude(rows)
}

func (t *table) exclude(rows *frame.Stream) (*frame.Stream, error) {
	if present := slices.DeleteFunc(slices.Clone(t.Exclude), func(name string) bool { return !rows.ArrowSchema().HasField(name) }); len(present) > 0 {
		return rows.Drop(present...)
	}
	return rows, nil
}
