package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
)

// This file reads changed nodes and their relationships again, by id.

// fetched is some nodes as they are now. One that it does not name has been deleted, or is in no table.
type fetched struct {
	records map[*table][]pieceRecord
	marks   map[int64]marks
	// lost has the last table of each node that moved on every time before it could be read.
	lost map[int64]*table
}

// fetch asks for the nodes' labels, reads each from the table of those, and repeats that for any that have moved on.
func (m *mender) fetch(ctx context.Context, ids []int64) (fetched, error) {
	const mostRounds, batchRows = 40, 1 << 17
	found := fetched{records: map[*table][]pieceRecord{}, marks: map[int64]marks{}}
	for round := 0; round < mostRounds && len(ids) > 0; round++ {
		byTable, before := map[*table][]int64{}, found.lost
		found.lost = map[int64]*table{}
		err := m.live.Labels(ctx, ids, func(id int64, labels []string) error {
			// A node that a table's condition has turned down once is not asked for again.
			if t := m.tableFor(labels); t != nil && (before[id] != t || !t.isFiltered()) {
				byTable[t] = append(byTable[t], id)
				found.lost[id] = t
			}
			return nil
		})
		if err != nil {
			return found, err
		}
		for _, t := range m.nodes {
			for batch := range slices.Chunk(byTable[t], batchRows) {
				if err := m.fetchFrom(ctx, t, batch, found); err != nil {
					return found, fmt.Errorf("read changed nodes again: %w", err)
				}
			}
		}
		ids = lists.SortedKeys(found.lost)
	}
	return found, nil
}

func (m *mender) fetchFrom(ctx context.Context, t *table, ids []int64, found fetched) error {
	saved, err := m.reread(ctx, t, ids)
	if err != nil || saved.Rows == 0 {
		return err
	}
	found.records[t] = append(found.records[t], saved)
	if len(m.identifying[t]) == 0 {
		if m.identifying[t], _, err = m.work.identifying(ctx, []pieceRecord{saved}); err != nil {
			return err
		}
	}
	return m.eachMarkedIn(ctx, saved, m.identifying[t], func(row marked) {
		found.marks[row.id] = row.marks
		delete(found.lost, row.id)
	})
}

func (m *mender) mendRelationships(ctx context.Context, t *table) error {
	if len(m.changed) == 0 {
		return nil
	}
	m.results[t] = &mended{}
	for _, saved := range t.records {
		if err := m.mendPiece(ctx, t, saved, m.results[t]); err != nil {
			return err
		}
	}
	return nil
}

// mendPiece reads the relationships of changed nodes again. One that is the same before and after the
// read of its ends was there in between. One whose properties have changed needs its ends to last until now.
func (m *mender) mendPiece(ctx context.Context, t *table, saved pieceRecord, result *mended) error {
	before := map[int64]marked{}
	err := m.eachMarkedIn(ctx, saved, nil, func(row marked) {
		if m.isChanged(row.ends[0]) || m.isChanged(row.ends[1]) {
			before[row.id] = row
		}
	})
	if err != nil || len(before) == 0 {
		result.Records = append(result.Records, saved)
		return err
	}
	fresh, err := m.reread(ctx, t, lists.SortedKeys(before))
	if err != nil {
		return err
	}
	sure, doubtful := map[int64]bool{}, map[int64]bool{}
	var edited []marked
	err = m.eachMarkedIn(ctx, fresh, nil, func(row marked) {
		switch old := before[row.id]; {
		case old.ends != row.ends: // it was deleted, and this is a new one
		case old.marks.share(row.marks):
			sure[row.id] = true
		default:
			edited = append(edited, row)
		}
	})
	if err == nil {
		err = m.checkEnds(ctx, edited, sure, doubtful)
	}
	if err != nil {
		return err
	}

	untouched, err := m.filter(ctx, saved, column.RelID, func(id int64) bool { return before[id].marks == nil })
	if err != nil {
		return err
	}
	result.Records = append(result.Records, untouched)
	for list, chosen := range map[*[]pieceRecord]map[int64]bool{&result.Records: sure, &result.Doubtful: doubtful} {
		if len(chosen) == 0 {
			continue
		}
		part, err := m.filter(ctx, fresh, column.RelID, func(id int64) bool { return chosen[id] })
		if err != nil {
			return err
		}
		*list = append(*list, part)
	}
	return nil
}

// checkEnds reads the changed ends of some relationships once more. One whose end has gone is in neither set.
func (m *mender) checkEnds(ctx context.Context, edited []marked, sure, doubtful map[int64]bool) error {
	ends := map[int64]bool{}
	for _, row := range edited {
		for _, end := range row.ends {
			if m.changed[end] != nil {
				ends[end] = true
			}
		}
	}
	now, err := m.fetch(ctx, lists.SortedKeys(ends))
	gone := func(end int64) bool { return ends[end] && now.marks[end] == nil && now.lost[end] == nil }
	differs := func(end int64) bool { return ends[end] && !m.changed[end].share(now.marks[end]) }
	for _, row := range edited {
		switch {
		case slices.ContainsFunc(row.ends[:], gone):
		case slices.ContainsFunc(row.ends[:], differs):
			doubtful[row.id] = true
		default:
			sure[row.id] = true
		}
	}
	return err
}

func (m *mender) store(ctx context.Context, produce producer) (pieceRecord, error) {
	m.files++
	name := fmt.Sprint("mended-", m.files)
	return m.work.writePiece(ctx, name, func(int) {}, produce)
}

func (m *mender) reread(ctx context.Context, t *table, ids []int64) (pieceRecord, error) {
	return m.store(ctx, func(*pieceRecord) (*frame.Stream, error) {
		return t.conceal(m.live.Reread(ctx, t.Table.Table, ids))
	})
}

// filter makes a file of the rows whose ids pass.
func (m *mender) filter(
	ctx context.Context, saved pieceRecord, idColumn string, passes func(id int64) bool,
) (pieceRecord, error) {
	return m.store(ctx, func(*pieceRecord) (*frame.Stream, error) {
		rows, err := m.work.open(ctx, saved.File)
		if err != nil {
			return nil, err
		}
		return pickRows(rows, func(record arrow.Record, _ int64) (chosen []int32, _ error) {
			id := idsIn(record, idColumn)
			for row := range int(record.NumRows()) {
				if passes(id(row)) {
					chosen = append(chosen, int32(row))
				}
			}
			return chosen, nil
		})
	})
}

func (m *mender) eachMarkedIn(ctx context.Context, saved pieceRecord, identifying []string, each func(marked)) error {
	rows, err := m.work.open(ctx, saved.File)
	if err != nil {
		return err
	}
	return eachMarked(rows, identifying, func(row marked) error {
		each(row)
		return nil
	})
}
