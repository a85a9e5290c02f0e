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
)

// unifier makes each table ready: able to give the same rows, with the same columns, any number of times.
type unifier struct {
	*job
	// stored tells the types of the target's keys.
	stored keys.Stored
	// checked holds the entries that have met their columns.
	checked map[string]bool
}

// newUnifier comes before any file is read, since a file's keys are read as the job and the target need them.
func newUnifier(ctx context.Context, j *job, tables []*table) (_ *unifier, err error) {
	un := &unifier{job: j, checked: map[string]bool{}}
	un.markKeys(tables)
	un.stored, err = un.storedKeys(ctx)
	return un, err
}

// readyTable gives a step's table, or nil if that is not ready or the step has a fault.
func (un *unifier) readyTable(s graph.Step) *table {
	if t := un.tables[s.Table]; t != nil && t.open != nil && !un.faults.Within(s.Path) {
		return t
	}
	return nil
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
	unread := t.Of == "" && t.records == nil && !t.inPlace()
	if t.open != nil || unread || un.faults.Within(t.path()) || slices.ContainsFunc(t.Inputs(), unready) {
		return nil
	}
	open := func(ctx context.Context) (*frame.Stream, error) { return t.read(ctx, t.pieces[0]) }
	var sums []string
	var err error
	switch {
	case t.Of != "":
		open = func(ctx context.Context) (*frame.Stream, error) {
			return t.conceal(un.tables[t.Of].open(ctx))
		}
		sums = append(sums, un.tables[t.Of].checksum)
		t.shared = &sharedTable{Of: t.Of}
		t.Since, err = un.since(t)
	case t.inPlace():
		sums = append(sums, t.pieces[0].Checksum)
		t.shared = &sharedTable{Piece: &t.pieces[0]}
	default:
		for _, saved := range t.records {
			sums = append(sums, saved.Checksum)
			un.warnOfTable(t, saved.Warnings)
		}
		var u *union
		u, err = un.unifyPieces(ctx, t)
		if err == nil {
			t.shared = sharedFiles(t.records, u)
			open = func(ctx context.Context) (*frame.Stream, error) { return un.work.chain(ctx, filesOf(t.records), u) }
		}
	}
	if err == nil {
		err = t.noteColumns(ctx, open)
	}
	if err == nil {
		err = un.checkSurplus(ctx, t, open)
	}
	if err != nil {
		return un.asFault(ctx, t.path(), err)
	}
	if len(t.Steps) == 0 && (t.Incremental.Column == "" || un.verifying) {
		t.open = open
		t.checksum = content.Sum(sums...)
		return nil
	}
	return un.transform(ctx, t, open)
}

// transform keeps the result of a table's steps, which might give another the next time.
func (un *unifier) transform(ctx context.Context, t *table, open opener) error {
	var records []pieceRecord
	var err error
	if !t.surplus {
		records, err = un.spreadSteps(ctx, t, open)
	}
	if err != nil {
		return err
	} else if records == nil {
		saved, path, err := un.transformWhole(ctx, t, open)
		records = []pieceRecord{saved}
		if err != nil {
			return un.asFault(ctx, t.path()+path, err)
		}
	}
	var sums []string
	var read int64
	t.shared = &sharedTable{}
	for _, saved := range records {
		read += saved.Read
		if saved.Rows > 0 || len(records) == 1 {
			sums = append(sums, saved.Checksum)
			t.shared.Files = append(t.shared.Files, saved.File)
			t.shared.Rows += saved.Rows
			un.warnOfTable(t, saved.Warnings)
		}
	}
	t.stepsNote = fmt.Sprintf("table %s made %s of the %s that it read",
		t.name, value.Count(t.shared.Rows, "row"), value.Count(read, ""))
	un.note(t.stepsNote)
	made := t.shared
	t.checksum = content.Sum(sums...)
	t.watermark = records[0].Watermark
	t.open = func(ctx context.Context) (*frame.Stream, error) {
		return un.work.chain(ctx, made.Files, &union{rows: made.Rows})
	}
	return nil
}

// transformWhole gives, with an error, its place within the table.
func (un *unifier) transformWhole(
	ctx context.Context, t *table, open opener,
) (saved pieceRecord, path string, err error) {
	var done int64
	passed := func(rows int) {
		done += int64(rows)
		un.progress(graph.Progress{Step: "making " + t.name, Done: done})
	}
	saved, _, err = un.work.writeOnce(ctx, t.file, passed, func(saved *pieceRecord) (*frame.Stream, error) {
		rows, err := open(ctx)
		if err != nil {
			return nil, err
		}
		rows = streaming.Observe(rows, func(n int) { saved.Read += int64(n) })
		if t.Incremental.Column != "" && !un.verifying {
			if rows, err = un.onlyNew(t, rows, saved); err != nil {
				path = ".incremental"
				return nil, err
			}
		}
		rows, err = withoutSurplus(rows, nil)
		if err != nil {
			return nil, err
		}
		rows, path, err = t.apply(ctx, rows, un.work.scratch,
			func(name string) (*frame.Stream, error) { return un.tables[name].open(ctx) })
		if err == nil && t.surplus {
			return withSurplus(ctx, rows, open)
		}
		return rows, err
	})
	return saved, path, err
}
