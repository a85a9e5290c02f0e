package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/ipc"
	"golang.org/x/sync/errgroup"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/cluster"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

// This file is the side of a run that hands tasks to other machines. Tasks and their outcomes are files in the work folder.

// goOn lets a run resume itself.
func (r *run) goOn() (again bool) {
	w, unfinished := r.work, r.status.Unfinished
	if again = w.cluster != nil && w.Run == w.cluster.Run && (w.Begun || unfinished == "" || unfinished == w.Fingerprint && !r.opts.Restart); again {
		r.opts.Resume, r.opts.Restart = true, false
	}
	return again
}

// inParallel is for small requests to storage.
func inParallel(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := range n {
		group.Go(func() error { return work(ctx, i) })
	}
	return group.Wait()
}

// spread runs a stage. It gives an outcome for each task, which is nil if it has none, and the first task that has failed for good.
func (r *run) spread(ctx context.Context, s *stage, atOnce int, progress func(tasks int, rows int64)) (all []*outcome, failed *task, err error) {
	w, name := r.work, "stage-"+rand.Text()
	s.Version, s.Layout, s.Outline = version, w.Layout, r.outline()
	s.Merge = r.transfer != nil && r.transfer.Merge
	s.Rejects, s.MaxRejects, s.BatchSize = r.opts.Rejects != "", r.opts.MaxRejects, r.opts.BatchSize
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

// gather gives the file of each task, and tells how many were there already. The checkpoint then fixes them: a task that was
// only paused may yet write another.
func (r *run) gather(ctx context.Context, s *stage, verb string) (notes []kept, reused int, failed *task, err error) {
	w, all := r.work, s.Tasks
	take := func(outcomes []*outcome) {
		for i, o := range outcomes {
			if o != nil && o.Failure == nil {
				w.Kept[s.Tasks[i].Name] = o.Kept
			}
		}
		s.Tasks = slices.DeleteFunc(slices.Clone(s.Tasks), func(t task) bool { return w.Kept[t.Name].File != "" })
	}
	for i := range all {
		all[i].Name = w.Epoch + "-" + all[i].Name
	}
	var outcomes []*outcome
	if take(nil); r.opts.Resume {
		outcomes, _ = w.outcomes(ctx, s.Tasks) // a damaged one is made again
		take(outcomes)
	}
	if reused = len(all) - len(s.Tasks); len(s.Tasks) > 0 {
		outcomes, failed, err = r.spread(ctx, s, r.opts.ReadWorkers, func(tasks int, _ int64) {
			r.progress(graph.Progress{Step: verb, Done: int64(reused + tasks), Total: int64(len(all))})
		})
		if err != nil {
			return nil, reused, failed, err
		}
		take(outcomes)
	}
	for _, t := range all {
		notes = append(notes, w.Kept[t.Name])
	}
	return notes, reused, nil, w.save(ctx)
}

// spreadReads is readPieces on the cluster.
func (r *run) spreadReads(ctx context.Context, tables []*table) (earlier, later bool, _ error) {
	s := &stage{Snapshots: map[string]string{}}
	for _, t := range tables {
		since := ""
		if t.Since != nil {
			since = value.Tagged(t.Since.Value)
		}
		for i := range t.pieces {
			s.Tasks = append(s.Tasks, task{Kind: reading, Table: t.name, Name: t.pieceName(i), Piece: t.pieces[i], Since: since, Keys: t.Keys})
		}
		if source, ok := t.source.(cluster.Frozen); ok {
			if s.Snapshots[t.name] = source.Snapshot(); source.Snapshot() == "" {
				r.warn("%s cannot share a snapshot among workers, so they read different moments: stop its writers for a copy of one", cmp.Or(t.From, r.From))
			}
		}
	}
	live := slices.ContainsFunc(s.Tasks, func(t task) bool { return t.Piece.Checksum == "" })
	notes, reused, failed, err := r.gather(ctx, s, "reading pieces")
	if failed != nil {
		return false, false, r.blameRead(ctx, r.tables[failed.Table], err)
	} else if err != nil {
		return false, false, err
	}
	earlier, later = live && reused > 0, live && reused < len(notes)
	for _, t := range tables {
		t.notes, notes = notes[:len(t.pieces)], notes[len(t.pieces):]
	}
	return earlier, later, nil
}

// share adds some tables, as they are now, to a stage. It first makes a file of one that only this machine could open.
func (r *run) share(ctx context.Context, s *stage, names ...string) error {
	for _, name := range names {
		t := r.tables[name]
		if t.shared == nil {
			note, _, err := r.work.keep(ctx, t.file+"-"+t.checksum[:16], func(int) {}, func(*kept) (*frame.Stream, error) { return t.open(ctx) })
			if err != nil {
				return fmt.Errorf("table %s: %w", name, err)
			}
			t.shared = &shared{Files: []string{note.File}, Rows: note.Rows}
		}
		if s.Tables == nil {
			s.Tables = map[string]*shared{}
		}
		if s.Tables[name] = t.shared; t.shared.Of != "" {
			if err := r.share(ctx, s, t.shared.Of); err != nil {
				return err
			}
		}
	}
	return nil
}

func sharedFiles(notes []kept, u *united) *shared {
	if u.converts {
		return nil
	}
	var schema bytes.Buffer
	_ = ipc.NewWriter(&schema, ipc.WithSchema(u.schema)).Close() // it was read from such a file
	return &shared{Files: filesOf(notes), Schema: schema.Bytes(), Rows: u.rows}
}

// spreadSteps runs a table's steps on each of its parts. It gives no notes where only the whole table gives the result, or the
// right message, as when the parts disagree on a type.
func (r *run) spreadSteps(ctx context.Context, t *table, open func(context.Context) (*frame.Stream, error)) ([]kept, error) {
	if r.work.cluster == nil || t.shared == nil || t.Incremental.Column != "" || slices.ContainsFunc(t.Steps, Step.needsAll) || r.work.Kept[t.file].File != "" {
		return nil, nil
	}
	const partRows = 1 << 18
	if piece := t.shared.Piece; piece != nil && piece.Divisible {
		rows, err := open(ctx)
		if err != nil {
			return nil, nil //nolint:nilerr // the whole table tells
		}
		t.shared.Parts, _ = int(rows.Rows()/partRows)+1, rows.Close() // nothing was read
	}
	s := &stage{}
	if err := r.share(ctx, s, append(t.inputs(), t.name)...); err != nil || s.parts(t.name) < 2 {
		return nil, err
	}
	for i := range s.parts(t.name) {
		s.Tasks = append(s.Tasks, task{Kind: making, Table: t.name, Name: fmt.Sprint(t.file, "-made-", i), Part: i})
	}
	notes, _, failed, err := r.gather(ctx, s, "making the pieces of "+t.name)
	if failed != nil {
		return nil, nil
	}
	full := slices.DeleteFunc(slices.Clone(notes), func(note kept) bool { return note.Rows == 0 })
	if len(full) == 0 || slices.ContainsFunc(full, func(note kept) bool {
		return note.Schema != full[0].Schema || !slices.Equal(note.Warnings, full[0].Warnings)
	}) {
		return nil, err
	}
	return notes, nil
}

// spreadOutputs is writeOutputs on the cluster.
func (r *run) spreadOutputs(ctx context.Context, tables []*table) error {
	s := &stage{}
	for _, t := range tables {
		if err := r.share(ctx, s, t.name); err != nil {
			return err
		}
		s.Tasks = append(s.Tasks, task{Kind: writing, Table: t.name})
	}
	outcomes, _, err := r.spread(ctx, s, 0, func(_ int, rows int64) { r.progress(graph.Progress{Step: "writing files", Done: rows}) })
	for i := 0; i < len(tables) && err == nil; i++ {
		r.wrote(tables[i], outcomes[i].Kept)
	}
	return err
}

// spreader is for the target.
func (r *run) spreader() *cluster.Spread {
	var rejects []kept
	return &cluster.Spread{
		Machines: r.work.cluster.Machines,
		Run: func(ctx context.Context, tables, parts []string, atOnce int, progress func(rows int64)) ([]string, error) {
			s, results := &stage{}, make([]string, len(parts))
			for name, t := range r.tables {
				if t.hollow {
					s.Hollow = append(s.Hollow, name)
				}
			}
			for i, part := range parts {
				s.Tasks = append(s.Tasks, task{Kind: loading, Table: tables[i], Position: part})
			}
			if err := r.share(ctx, s, tables...); err != nil {
				return nil, err
			}
			outcomes, _, err := r.spread(ctx, s, atOnce, func(_ int, rows int64) { progress(rows) })
			for i, o := range outcomes {
				if o == nil {
					continue
				} else if results[i] = o.Result; o.Kept.Rows > 0 {
					rejects = append(rejects, o.Kept)
				}
				for _, warning := range o.Warnings {
					r.warn("%s", warning)
				}
			}
			return results, err
		},
		Gather: func(ctx context.Context, s graph.Step) error {
			notes := rejects
			if rejects = nil; len(notes) == 0 {
				return r.opts.Files.Remove(ctx, r.rejectsFile(s, ""))
			}
			rows, err := r.work.chain(ctx, filesOf(notes), &united{})
			if err != nil {
				return err
			}
			return r.write(ctx, r.rejectsFile(s, ""), rows)
		},
	}
}

// outline is a checksum of the pipeline without its servers, which machines may know by other names.
func (r *run) outline() string {
	if r.transfer != nil {
		return ""
	}
	text, _ := document.Encode(r.public().withLocations(func(graph.Location, string) graph.Location { return graph.Location{} }), false) // plan has encoded it
	return content.Sum(string(text))
}
