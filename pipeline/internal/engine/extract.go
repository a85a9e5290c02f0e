package engine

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
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/pipeline/internal/pseudonym"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

const defaultReadWorkers = 4

// extractor copies the pieces of tables to the work folder.
type extractor struct{ *job }

// findWave finds the pieces of the tables in files, or of those on servers, and gives the tables that are to be read.
func (ex extractor) findWave(ctx context.Context, tables []*table, remote bool) (wave []*table, _ error) {
	for _, t := range tables {
		faulty := ex.faults.Within(t.path()) || remote && len(ex.faults) > 0
		if faulty || t.Of != "" || (t.File == "") != remote {
			continue
		}
		if err := ex.findPieces(ctx, t); err != nil {
			return nil, err
		}
		if t.pieces != nil {
			wave = append(wave, t)
		}
	}
	return wave, nil
}

// disconnectIdle closes the sources that the load does not read: a database pays for every hour of an open snapshot.
func (ex extractor) disconnectIdle(tables []*table) {
	for at := range ex.sources {
		readsInPlace := func(t *table) bool { return t.File == "" && cmp.Or(t.From, ex.From) == at && t.inPlace() }
		if !slices.ContainsFunc(tables, readsInPlace) {
			ex.disconnect(at)
		}
	}
}

// findPieces finds a table's pieces. A resumed run keeps the earlier ones, and looks again only at what has a checksum.
func (ex extractor) findPieces(ctx context.Context, t *table) (err error) {
	t.source = ex.opts.Files
	if t.File == "" {
		if t.source, err = ex.connect(ctx, cmp.Or(t.From, ex.From)); err != nil {
			return err
		}
		if err := ex.saveMoment(ctx); err != nil {
			return err
		}
	}
	if t.Since, err = ex.since(t); err != nil {
		return ex.asFault(ctx, t.path()+".incremental", err)
	}
	if mended, ok := ex.work.Mended[t.name]; ok {
		return ex.restoreMended(ctx, t, mended)
	}
	earlier, resumed := ex.work.Pieces[t.name]
	if resumed && !slices.ContainsFunc(earlier, hasChecksum) {
		t.pieces = earlier
		return nil
	}
	ex.progress(graph.Progress{Step: "looking at " + t.name})
	pieces, err := t.source.Pieces(ctx, t.Table.Table)
	err = pseudonym.Censor(t.Hash, err)
	if err == nil && len(pieces) == 0 {
		err = errors.New("its source gave no piece: even an empty table has one")
	}
	if err != nil {
		return ex.asFault(ctx, t.path(), err)
	}
	t.seal(pieces)
	if resumed && !slices.Equal(pieces, earlier) {
		return ex.refuseChanged("the input of table " + t.name)
	}
	t.pieces = pieces
	ex.work.Pieces[t.name] = pieces
	return nil
}

func hasChecksum(p graph.Piece) bool { return p.Checksum != "" }

// extract reads the nodes' tables before the others, which the check of refs relies on.
func (ex extractor) extract(ctx context.Context, tables []*table) error {
	if err := ex.work.save(ctx); err != nil {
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
		ex.progress(graph.Progress{Step: graph.StepReading, Done: now, Total: max(total, now) * min(total, 1)})
	}
	var read moments
	for _, ofNodes := range []bool{true, false} {
		wave := lists.Keep(tables, func(t *table) bool {
			makesNodes := slices.ContainsFunc(ex.Nodes, func(n graph.Nodes) bool { return n.Table == t.name })
			return makesNodes == ofNodes && !t.inPlace()
		})
		if err := ex.readPieces(ctx, wave, passed, &read); err != nil {
			return err
		}
	}
	if read.earlier.Load() && read.later.Load() {
		return ex.warnAndSave(ctx, "the job was resumed, so its tables span two moments of the source")
	}
	return nil
}

// moments tells whether any piece of a server's was from an earlier run, and whether any was not.
type moments struct{ earlier, later atomic.Bool }

func (ex extractor) readPieces(ctx context.Context, tables []*table, passed func(rows int), read *moments) error {
	if ex.work.cluster != nil {
		return ex.spreadReads(ctx, tables, read)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(ex.opts.ReadWorkers, defaultReadWorkers))
	for _, t := range tables {
		t.records = make([]pieceRecord, len(t.pieces))
		for i, piece := range t.pieces {
			group.Go(func() (err error) {
				var reused bool
				t.records[i], reused, err = ex.work.writeOnce(ctx, t.pieceName(i), passed,
					func(*pieceRecord) (*frame.Stream, error) { return t.read(ctx, piece) })
				if piece.Checksum == "" && reused {
					read.earlier.Store(true)
				} else if piece.Checksum == "" {
					read.later.Store(true)
				}
				return ex.asReadFault(ctx, t, err)
			})
		}
	}
	return group.Wait()
}

func (ex extractor) asReadFault(ctx context.Context, t *table, err error) error {
	if t.File != "" || err == nil {
		return ex.asFault(ctx, t.path(), err)
	}
	return fmt.Errorf("read table %s: %w", t.name, err)
}

// checkCounts compares the rows that were read with what a source counts, if it can.
func (ex extractor) checkCounts(ctx context.Context, tables []*table) error {
	checked := 0
	for _, t := range tables {
		source, counts := t.source.(graph.Counted)
		if !counts || ex.work.Fingerprint != "" { // a load has begun with these rows
			continue
		}
		ex.progress(graph.Progress{Step: "counting " + t.name})
		after, err := source.Count(ctx, t.Table.Table)
		var before, read int64
		for i, piece := range t.pieces {
			before += piece.Rows
			read += t.records[i].Rows
		}
		switch {
		case err != nil:
			return fmt.Errorf("count table %s: %w", t.name, err)
		case before == after && read == after:
			checked++
		case before == after:
			return spec.Refuse("table %s gave %s, but its source counts %s: stop its writers, and run again with %s",
				t.name, value.Count(read, "row"), value.Count(after, ""), diag.Restart)
		default:
			err = ex.warnAndSave(ctx,
				fmt.Sprintf("table %s went from %s to %s while it was read, and gave %s: "+
					"stop the source's writers for a copy of one moment",
					t.name, value.Count(before, "row"), value.Count(after, ""), value.Count(read, "")))
		}
		if err != nil {
			return err
		}
	}
	if checked > 0 {
		ex.note("the source's own counts agree for " + value.Count(checked, "table"))
	}
	return nil
}
