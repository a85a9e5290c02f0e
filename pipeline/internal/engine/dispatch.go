package engine

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow/ipc"
	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

// This file hands tasks to other machines. Tasks and their outcomes are files in the work folder.

// inParallel is for small requests to storage.
func inParallel(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := range n {
		group.Go(func() error { return work(ctx, i) })
	}
	return group.Wait()
}

// spread runs a stage. It gives an outcome for each task, which is nil if it has none, and the
// first task that has failed for good.
func (j *job) spread(
	ctx context.Context, s *stageFile, atOnce int, progress func(tasks int, rows int64),
) (all []*outcome, failed *task, err error) {
	w, name := j.work, "stage-"+rand.Text()
	s.Version = spec.Version
	s.Name = j.Name
	s.Mirror = j.Mirror != nil
	s.Layout = w.Layout
	s.Outline = j.Outline()
	s.HashMark = j.HashMark
	s.Chosen = lists.Keep(j.TableNames(), j.InSubgraph)
	s.Merge = j.Transfer != nil && j.Transfer.Merge
	s.Rejects = j.opts.Rejects != ""
	s.MaxRejects = j.opts.MaxRejects
	s.BatchSize = j.opts.BatchSize
	for i := range s.Tasks {
		s.Tasks[i].Name = cmp.Or(s.Tasks[i].Name, fmt.Sprint(name, "-", i))
	}
	if err := w.store(ctx, name+".json", s); err != nil {
		return nil, nil, err
	}
	err = w.cluster.Spread(ctx, name, len(s.Tasks), atOnce, progress)
	if ctx.Err() != nil && s.Tasks[0].Kind != loading { // only a load has something to account for
		return nil, nil, context.Cause(ctx)
	}
	all, lost := w.outcomes(context.WithoutCancel(ctx), s.Tasks)
	for i, o := range all {
		if o != nil && o.Stage == name && o.Failure != nil {
			return all, &s.Tasks[i], o.Failure
		} else if o == nil || o.Failure != nil {
			lost = cmp.Or(lost, fmt.Errorf("a worker's file is missing from %s, which all machines must share", w.path))
		}
	}
	return all, nil, cmp.Or(err, lost)
}

func (w *work) outcomes(ctx context.Context, tasks []task) ([]*outcome, error) {
	all := make([]*outcome, len(tasks))
	return all, inParallel(ctx, len(tasks), func(ctx context.Context, i int) error {
		_, err := w.load(ctx, tasks[i].Name+".json", &all[i])
		return err
	})
}

// stageRunner is spread, or something else that ends with the same outcomes.
type stageRunner func(
	ctx context.Context, s *stageFile, atOnce int, progress func(tasks int, rows int64),
) (all []*outcome, failed *task, err error)

// gather gives the file of each task, and tells how many were there already. The checkpoint then fixes them: a task
// that was only paused may yet write another.
func (j *job) gather(
	ctx context.Context, s *stageFile, verb string, run stageRunner,
) (records []pieceRecord, reused int, failed *task, err error) {
	w, all := j.work, s.Tasks
	take := func(outcomes []*outcome) {
		for i, o := range outcomes {
			if o != nil && o.Failure == nil {
				w.Records[s.Tasks[i].Name] = o.Record
			}
		}
		s.Tasks = lists.Keep(s.Tasks, func(t task) bool { return w.Records[t.Name].File == "" })
	}
	for i := range all {
		all[i].Name = w.Epoch + "-" + all[i].Name
	}
	var outcomes []*outcome
	take(nil)
	if j.opts.Resume {
		outcomes, _ = w.outcomes(ctx, s.Tasks) // a damaged one is made again
		take(outcomes)
	}
	reused = len(all) - len(s.Tasks)
	if len(s.Tasks) > 0 {
		outcomes, failed, err = run(ctx, s, j.opts.ReadWorkers, func(tasks int, _ int64) {
			j.progress(graph.Progress{Step: verb, Done: int64(reused + tasks), Total: int64(len(all))})
		})
		if err != nil {
			return nil, reused, failed, err
		}
		take(outcomes)
	}
	for _, t := range all {
		records = append(records, w.Records[t.Name])
	}
	return records, reused, nil, w.save(ctx)
}

// share adds some tables, as they are now, to a stage. It first makes a file of one that only this machine could open.
func (j *job) share(ctx context.Context, s *stageFile, names ...string) error {
	for _, name := range names {
		t := j.tables[name]
		if t.shared == nil {
			saved, _, err := j.work.writeOnce(ctx, t.file+"-"+t.checksum[:16], func(int) {},
				func(*pieceRecord) (*frame.Stream, error) { return t.open(ctx) })
			if err != nil {
				return fmt.Errorf("table %s: %w", name, err)
			}
			t.shared = &sharedTable{Files: []string{saved.File}, Rows: saved.Rows}
		}
		if s.Tables == nil {
			s.Tables = map[string]*sharedTable{}
		}
		s.Tables[name] = t.shared
		if t.shared.Of != "" {
			if err := j.share(ctx, s, t.shared.Of); err != nil {
				return err
			}
		}
	}
	return nil
}

func sharedFiles(records []pieceRecord, u *union) *sharedTable {
	if len(u.tally) > 0 { // some values change their type
		return nil
	}
	var schema bytes.Buffer
	_ = ipc.NewWriter(&schema, ipc.WithSchema(u.schema)).Close() // it was read from such a file
	return &sharedTable{Files: filesOf(records), Schema: schema.Bytes(), Rows: u.rows}
}

// spreadReads is readPieces on the cluster. Where no other machine can join a source's snapshot, each would see
// another moment, so this one reads alone.
func (ex extractor) spreadReads(ctx context.Context, tables []*table, read *moments) error {
	private := lists.Keep(tables, func(t *table) bool {
		source, frozen := t.source.(cluster.Frozen)
		return frozen && source.Snapshot() == ""
	})
	if err := ex.gatherReads(ctx, private, read, ex.readAlone); err != nil {
		return err
	}
	return ex.gatherReads(ctx, lists.Without(tables, private...), read, ex.spread)
}

// readAlone is a stageRunner that reads from the sources that this machine has open.
func (ex extractor) readAlone(
	ctx context.Context, s *stageFile, atOnce int, progress func(tasks int, rows int64),
) ([]*outcome, *task, error) {
	all := make([]*outcome, len(s.Tasks))
	var done atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(atOnce, defaultReadWorkers))
	for i, task := range s.Tasks {
		group.Go(func() error {
			t := ex.tables[task.Table]
			saved, err := ex.work.writePiece(ctx, task.Name, func(int) {},
				func(*pieceRecord) (*frame.Stream, error) { return t.read(ctx, task.Piece) })
			if err != nil {
				return ex.asReadFault(ctx, t, err)
			}
			all[i] = &outcome{Record: saved}
			if err := ex.work.store(ctx, task.Name+".json", all[i]); err != nil {
				return err
			}
			progress(int(done.Add(1)), 0)
			return nil
		})
	}
	return all, nil, group.Wait()
}

func (ex extractor) gatherReads(ctx context.Context, tables []*table, read *moments, run stageRunner) error {
	if len(tables) == 0 {
		return nil
	}
	s := &stageFile{Snapshots: map[string]string{}}
	for _, t := range tables {
		since := ""
		if t.Since != nil {
			since = value.Tagged(t.Since.Value)
		}
		for i := range t.pieces {
			s.Tasks = append(s.Tasks, task{
				Kind: reading, Table: t.name, Name: t.pieceName(i), Piece: t.pieces[i], Since: since, Keys: t.Keys,
			})
		}
		if source, ok := t.source.(cluster.Frozen); ok {
			s.Snapshots[t.name] = source.Snapshot()
		}
	}
	live := slices.ContainsFunc(s.Tasks, func(t task) bool { return t.Piece.Checksum == "" })
	records, reused, failed, err := ex.gather(ctx, s, "reading pieces", run)
	if failed != nil {
		return ex.asReadFault(ctx, ex.tables[failed.Table], err)
	} else if err != nil {
		return err
	}
	if live && reused > 0 {
		read.earlier.Store(true)
	}
	if live && reused < len(records) {
		read.later.Store(true)
	}
	for _, t := range tables {
		t.records = records[:len(t.pieces)]
		records = records[len(t.pieces):]
	}
	return nil
}

// spreadSteps runs a table's steps on each of its parts. It gives no records where only the whole table gives the
// result, or the right message, as when the parts disagree on a type.
func (un *unifier) spreadSteps(ctx context.Context, t *table, open opener) ([]pieceRecord, error) {
	if un.work.cluster == nil || t.shared == nil || t.Incremental.Column != "" ||
		slices.ContainsFunc(t.Steps, spec.Step.NeedsAll) || un.work.Records[t.file].File != "" {
		return nil, nil
	}
	const partRows = 1 << 18
	if piece := t.shared.Piece; piece != nil && piece.Divisible {
		rows, err := open(ctx)
		if err != nil {
			return nil, nil //nolint:nilerr // the whole table tells
		}
		t.shared.Parts = int(rows.Rows()/partRows) + 1
		closeQuietly(rows)
	}
	s := &stageFile{}
	if err := un.share(ctx, s, append(t.Inputs(), t.name)...); err != nil || s.parts(t.name) < 2 {
		return nil, err
	}
	for i := range s.parts(t.name) {
		s.Tasks = append(s.Tasks, task{Kind: making, Table: t.name, Name: fmt.Sprint(t.file, "-made-", i), Part: i})
	}
	records, _, failed, err := un.gather(ctx, s, "making the pieces of "+t.name, un.spread)
	if failed != nil {
		return nil, nil
	}
	full := lists.Keep(records, func(saved pieceRecord) bool { return saved.Rows > 0 })
	if len(full) == 0 || slices.ContainsFunc(full, func(saved pieceRecord) bool {
		return saved.Schema != full[0].Schema || !slices.Equal(saved.Warnings, full[0].Warnings)
	}) {
		return nil, err
	}
	return records, nil
}

// spreadOutputs is writeOutputs on the cluster.
func (ld *loader) spreadOutputs(ctx context.Context, tables []*table) error {
	s := &stageFile{}
	for _, t := range tables {
		if err := ld.share(ctx, s, t.name); err != nil {
			return err
		}
		s.Tasks = append(s.Tasks, task{Kind: writing, Table: t.name})
	}
	outcomes, _, err := ld.spread(ctx, s, 0, func(_ int, rows int64) {
		ld.progress(graph.Progress{Step: "writing files", Done: rows})
	})
	for i := 0; i < len(tables) && err == nil; i++ {
		ld.outputEnded(tables[i], outcomes[i].Record)
	}
	return err
}

// newSpread is for the target.
func (ld *loader) newSpread() *cluster.Spread {
	var rejects []pieceRecord
	return &cluster.Spread{
		Machines: ld.work.cluster.Machines,
		Run: func(
			ctx context.Context, tables, parts []string, atOnce int, progress func(rows int64),
		) ([]string, error) {
			s := &stageFile{}
			results := make([]string, len(parts))
			for name, t := range ld.tables {
				if t.columnsUnknown {
					s.ColumnsUnknown = append(s.ColumnsUnknown, name)
				}
			}
			for i, part := range parts {
				s.Tasks = append(s.Tasks, task{Kind: loading, Table: tables[i], Position: part})
			}
			if err := ld.share(ctx, s, tables...); err != nil {
				return nil, err
			}
			outcomes, _, err := ld.spread(ctx, s, atOnce, func(_ int, rows int64) { progress(rows) })
			for i, o := range outcomes {
				if o == nil {
					continue
				}
				results[i] = o.Result
				if o.Record.Rows > 0 {
					rejects = append(rejects, o.Record)
				}
				ld.warn(o.Warnings...)
			}
			return results, err
		},
		Gather: func(ctx context.Context, s graph.Step) error {
			records := rejects
			rejects = nil
			if len(records) == 0 {
				return ld.opts.Files.Remove(ctx, ld.rejectsFile(s, ""))
			}
			rows, err := ld.work.chain(ctx, filesOf(records), &union{})
			if err != nil {
				return err
			}
			return ld.write(ctx, ld.rejectsFile(s, ""), rows)
		},
	}
}
