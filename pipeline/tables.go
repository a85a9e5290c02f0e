package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/streaming"
)

// This file makes each table ready: able to give the same rows any number of times.

// table is a Table during a run.
type table struct {
	Table
	name string
	// file starts the names of its files in the work folder.
	file   string
	source graph.Source
	pieces []graph.Piece
	notes  []kept
	// partial is set if it holds only new rows.
	partial bool

	// The rest are set once it is ready.
	open     func(context.Context) (*frame.Stream, error)
	checksum string
	schema   *arrow.Schema
	// shared is set where another machine can open it too.
	shared *shared
	// watermark is the one to keep if the run succeeds.
	watermark string
	purpose   string
	// dropped holds the rows, from 1, that the check of refs has taken out, and left counts them.
	dropped spill.Bits
	left    graph.Report
	// whole is open before that check.
	whole func(context.Context) (*frame.Stream, error)
	// hollow is set if it has no rows, and for that reason none of its columns.
	hollow bool
	// surplus is set where some rows have too many cells.
	surplus bool
}

func tableFile(name string) string { return content.Sum(name)[:16] }

func (t *table) pieceName(i int) string { return fmt.Sprint(t.file, "-", i) }

// needed lists the tables that the mapping or an output uses, each after those that it is made from.
func (r *run) needed() (tables []*table) {
	r.tables = map[string]*table{}
	var add func(name string)
	add = func(name string) {
		if spec, known := r.Tables[name]; known && r.tables[name] == nil {
			t := &table{Table: spec, name: name, file: tableFile(name), partial: r.isPartial(name)}
			r.tables[name], t.Watermark = t, spec.Incremental.Column
			for _, input := range spec.inputs() {
				add(input)
			}
			tables = append(tables, t)
		}
	}
	for _, s := range r.Steps() {
		add(s.Table)
	}
	for _, name := range r.tableNames() {
		if r.Tables[name].Output != "" && !r.verifying {
			add(name)
		}
	}
	for _, name := range r.tableNames() {
		if r.tables[name] == nil && !r.verifying {
			r.warn("nothing uses table %s, so it is not read", name)
		}
	}
	return tables
}

// prepare reads the files first, and a server only if no fault has shown by then.
func (r *run) prepare(ctx context.Context) error {
	tables := r.needed()
	r.markKeys(tables)
	stored, err := r.storedKeys(ctx)
	if err != nil {
		return err
	}
	for _, remote := range []bool{false, true} {
		var wave []*table
		for _, t := range tables {
			if t.Of == "" && (t.File == "") == remote && !r.faults.within(tablePath(t.name)) && (!remote || len(r.faults) == 0) {
				if err := r.cut(ctx, t); err != nil {
					return err
				} else if t.pieces != nil {
					wave = append(wave, t)
				}
			}
		}
		if remote && len(r.faults) > 0 {
			break
		}
		if err := r.extract(ctx, wave); err != nil {
			return err
		}
		if err := r.checkCounts(ctx, wave); err != nil {
			return err
		}
		if remote {
			added, err := r.mend(ctx, wave)
			if err != nil {
				return err
			}
			tables = append(tables, added...)
		}
		for _, t := range tables {
			if err := r.finish(ctx, t); err != nil {
				return err
			}
		}
		if err := r.agreeOnKeys(ctx, tables, stored); err != nil {
			return err
		}
		r.checkColumns(ctx)
		if err := r.checkKeyTypes(ctx, stored); err != nil {
			return err
		}
	}
	r.checkOwners(ctx)
	if err := context.Cause(ctx); err != nil || len(r.faults) > 0 {
		return cmp.Or(err, r.explain(r.faults))
	}
	if err := r.checkRefs(ctx); err != nil {
		return err
	}
	// A database pays for every hour that a snapshot stays open.
	for at := range r.sources {
		if !slices.ContainsFunc(tables, func(t *table) bool { return t.File == "" && cmp.Or(t.From, r.From) == at && t.inPlace() }) {
			r.disconnect(at)
		}
	}
	return nil
}

// blame makes a fault of an error that lies in what a table says, or in its file.
func (r *run) blame(ctx context.Context, path string, err error) error {
	if err == nil || ctx.Err() != nil || r.file == "" || lacksSpace(err) {
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults.add(path, "%v", err)
	return nil
}

// finish makes a table ready, if all that it needs is.
func (r *run) finish(ctx context.Context, t *table) error {
	unready := func(name string) bool { return r.tables[name] == nil || r.tables[name].open == nil }
	if t.open != nil || r.faults.within(tablePath(t.name)) || slices.ContainsFunc(t.inputs(), unready) || t.Of == "" && t.notes == nil && !t.inPlace() {
		return nil
	}
	open, sums := func(ctx context.Context) (*frame.Stream, error) { return t.read(ctx, t.pieces[0]) }, []string{}
	var err error
	switch {
	case t.Of != "":
		open = func(ctx context.Context) (*frame.Stream, error) {
			rows, err := r.tables[t.Of].open(ctx)
			if err != nil {
				return nil, err
			}
			return t.exclude(rows)
		}
		sums, t.shared = append(sums, r.tables[t.Of].checksum), &shared{Of: t.Of}
		t.Since, err = r.since(t)
	case t.inPlace():
		sums, t.shared = append(sums, t.pieces[0].Checksum), &shared{Piece: &t.pieces[0]}
	default:
		for _, note := range t.notes {
			sums = append(sums, note.Checksum)
			r.pass(t, note.Warnings)
		}
		var u *united
		if u, err = r.unify(ctx, t); err == nil {
			t.shared = sharedFiles(t.notes, u)
			open = func(ctx context.Context) (*frame.Stream, error) { return r.work.chain(ctx, filesOf(t.notes), u) }
		}
	}
	if err == nil {
		err = r.checkSurplus(ctx, t, open)
	}
	if err != nil {
		return r.blame(ctx, tablePath(t.name), err)
	}
	if len(t.Steps) == 0 && (t.Incremental.Column == "" || r.verifying) {
		t.open, t.checksum = open, content.Sum(sums...)
		return nil
	}
	return r.transform(ctx, t, open)
}

// pass passes on a table's warnings, but for those of values that a companion column has kept.
func (r *run) pass(t *table, warnings []string) {
	for _, warning := range warnings {
		if t.Output != "" || !column.KeptLoss(warning).InCompanion {
			r.warn("table %s: %s", t.name, warning)
		}
	}
}

// transform keeps the result of a table's steps, which might give another the next time.
func (r *run) transform(ctx context.Context, t *table, open func(context.Context) (*frame.Stream, error)) error {
	var notes []kept
	var err error
	if !t.surplus {
		notes, err = r.spreadSteps(ctx, t, open)
	}
	if err != nil {
		return err
	} else if notes == nil {
		note, path, err := r.transformWhole(ctx, t, open)
		if notes = []kept{note}; err != nil {
			return r.blame(ctx, tablePath(t.name)+path, err)
		}
	}
	var sums []string
	var read int64
	t.shared = &shared{}
	for _, note := range notes {
		if read += note.Read; note.Rows > 0 || len(notes) == 1 {
			sums, t.shared.Files, t.shared.Rows = append(sums, note.Checksum), append(t.shared.Files, note.File), t.shared.Rows+note.Rows
			r.pass(t, note.Warnings)
		}
	}
	r.report.Notes = append(r.report.Notes, fmt.Sprintf("table %s made %s of the %s that it read", t.name, value.Count(t.shared.Rows, "row"), value.Count(read, "")))
	made := t.shared
	t.checksum, t.watermark = content.Sum(sums...), notes[0].Watermark
	t.open = func(ctx context.Context) (*frame.Stream, error) {
		return r.work.chain(ctx, made.Files, &united{rows: made.Rows})
	}
	return nil
}

// transformWhole gives, with an error, its place within the table.
func (r *run) transformWhole(ctx context.Context, t *table, open func(context.Context) (*frame.Stream, error)) (note kept, path string, err error) {
	var done int64
	passed := func(rows int) {
		done += int64(rows)
		r.progress(graph.Progress{Step: "making " + t.name, Done: done})
	}
	note, _, err = r.work.keep(ctx, t.file, passed, func(note *kept) (*frame.Stream, error) {
		rows, err := open(ctx)
		if err != nil {
			return nil, err
		}
		rows = streaming.Observe(rows, func(n int) { note.Read += int64(n) })
		if t.Incremental.Column != "" && !r.verifying {
			if rows, err = r.onlyNew(t, rows, note); err != nil {
				path = ".incremental"
				return nil, err
			}
		}
		rows, err = withoutSurplus(rows)
		if err != nil {
			return nil, err
		}
		rows, path, err = t.apply(rows, func(name string) (*frame.Stream, error) { return r.tables[name].open(ctx) })
		if err == nil && t.surplus {
			return withSurplus(ctx, rows, open)
		}
		return rows, err
	})
	return note, path, err
}

// apply runs the steps, and gives the place of one that fails.
func (t *table) apply(rows *frame.Stream, open func(table string) (*frame.Stream, error)) (_ *frame.Stream, path string, err error) {
	for i, step := range t.Steps {
		if t.partial {
			if err := step.checkPartial(rows); err != nil {
				return nil, fmt.Sprint(".steps.", i), errors.Join(err, rows.Close())
			}
		}
		if rows, err = step.apply(rows, open); err != nil {
			return nil, fmt.Sprint(".steps.", i), err
		}
	}
	return rows, "", nil
}
