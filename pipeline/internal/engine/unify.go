package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/internal/streaming"
	"github.com/cypherframe/cypherframe/pipeline/internal/spec"
)

// unifier makes each table ready: able to give the same rows, with the same columns, any number of times.
type unifier struct {
	*job
	// stored tells the types of the target's keys.
	stored keys.Stored
	// checked holds the entries that have met their columns.
	checked map[string]bool
}

func newUnifier(j *job) *unifier { return &unifier{job: j, checked: map[string]bool{}} }

// begin comes before any file is read, since a file's keys are read as the job and the target need them.
func (un *unifier) begin(ctx context.Context, tables []*table) (err error) {
	un.markKeys(tables)
	un.stored, err = un.storedKeys(ctx)
	return err
}

// unify makes ready the tables whose pieces have been read, and checks the mapping against them.
func (un *unifier) unify(ctx context.Context, tables []*table) error {
	for _, t := range tables {
		if err := un.makeReady(ctx, t); err != nil {
			return err
		}
	}
	if err := un.agreeOnKeys(ctx, tables); err != nil {
		return err
	}
	un.checkColumns(ctx)
	return un.checkKeyTypes(ctx)
}

// makeReady makes a table ready, if all that it needs is.
func (un *unifier) makeReady(ctx context.Context, t *table) error {
	unready := func(name string) bool { return un.tables[name] == nil || un.tables[name].open == nil }
	if t.open != nil || un.faults.Within(spec.TablePath(t.name)) || slices.ContainsFunc(t.Inputs(), unready) || t.Of == "" && t.records == nil && !t.inPlace() {
		return nil
	}
	open, sums := func(ctx context.Context) (*frame.Stream, error) { return t.read(ctx, t.pieces[0]) }, []string{}
	var err error
	switch {
	case t.Of != "":
		open = func(ctx context.Context) (*frame.Stream, error) {
			rows, err := un.tables[t.Of].open(ctx)
			if err != nil {
				return nil, err
			}
			return t.exclude(rows)
		}
		sums, t.shared = append(sums, un.tables[t.Of].checksum), &sharedTable{Of: t.Of}
		t.Since, err = un.since(t)
	case t.inPlace():
		sums, t.shared = append(sums, t.pieces[0].Checksum), &sharedTable{Piece: &t.pieces[0]}
	default:
		for _, note := range t.records {
			sums = append(sums, note.Checksum)
			un.warnOfTable(t, note.Warnings)
		}
		var u *unified
		if u, err = un.unifyPieces(ctx, t); err == nil {
			t.shared = sharedFiles(t.records, u)
			open = func(ctx context.Context) (*frame.Stream, error) { return un.work.chain(ctx, filesOf(t.records), u) }
		}
	}
	if err == nil {
		err = un.checkSurplus(ctx, t, open)
	}
	if err != nil {
		return un.asFault(ctx, spec.TablePath(t.name), err)
	}
	if len(t.Steps) == 0 && (t.Incremental.Column == "" || un.verifying) {
		t.open, t.checksum = open, content.Sum(sums...)
		return nil
	}
	return un.transform(ctx, t, open)
}

// transform keeps the result of a table's steps, which might give another the next time.
func (un *unifier) transform(ctx context.Context, t *table, open func(context.Context) (*frame.Stream, error)) error {
	var notes []pieceRecord
	var err error
	if !t.surplus {
		notes, err = un.spreadSteps(ctx, t, open)
	}
	if err != nil {
		return err
	} else if notes == nil {
		note, path, err := un.transformWhole(ctx, t, open)
		if notes = []pieceRecord{note}; err != nil {
			return un.asFault(ctx, spec.TablePath(t.name)+path, err)
		}
	}
	var sums []string
	var read int64
	t.shared = &sharedTable{}
	for _, note := range notes {
		if read += note.Read; note.Rows > 0 || len(notes) == 1 {
			sums, t.shared.Files, t.shared.Rows = append(sums, note.Checksum), append(t.shared.Files, note.File), t.shared.Rows+note.Rows
			un.warnOfTable(t, note.Warnings)
		}
	}
	un.report.Notes = append(un.report.Notes, fmt.Sprintf("table %s made %s of the %s that it read", t.name, value.Count(t.shared.Rows, "row"), value.Count(read, "")))
	made := t.shared
	t.checksum, t.watermark = content.Sum(sums...), notes[0].Watermark
	t.open = func(ctx context.Context) (*frame.Stream, error) {
		return un.work.chain(ctx, made.Files, &unified{rows: made.Rows})
	}
	return nil
}

// transformWhole gives, with an error, its place within the table.
func (un *unifier) transformWhole(ctx context.Context, t *table, open func(context.Context) (*frame.Stream, error)) (note pieceRecord, path string, err error) {
	var done int64
	passed := func(rows int) {
		done += int64(rows)
		un.progress(graph.Progress{Step: "making " + t.name, Done: done})
	}
	note, _, err = un.work.writeOnce(ctx, t.file, passed, func(note *pieceRecord) (*frame.Stream, error) {
		rows, err := open(ctx)
		if err != nil {
			return nil, err
		}
		rows = streaming.Observe(rows, func(n int) { note.Read += int64(n) })
		if t.Incremental.Column != "" && !un.verifying {
			if rows, err = un.onlyNew(t, rows, note); err != nil {
				path = ".incremental"
				return nil, err
			}
		}
		rows, err = withoutSurplus(rows)
		if err != nil {
			return nil, err
		}
		rows, path, err = t.apply(rows, func(name string) (*frame.Stream, error) { return un.tables[name].open(ctx) })
		if err == nil && t.surplus {
			return withSurplus(ctx, rows, open)
		}
		return rows, err
	})
	return note, path, err
}
