package read

import (
	"context"
	"fmt"
	"sync"

	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/neo/scan"
)

// This file cuts a table into pieces of even size. A piece is a range of ids, so any process can read it.

// span is the position of a graph.Piece.
type span struct {
	scan.Span
	// Dense is set if every id of a piece is sought, and not only those of a list.
	Dense bool `json:"dense"`
	// Part is set if the table has other spans.
	Part bool `json:"part"`
}

// lists holds the sorted ids of each scattered table, so that a source lists one once, and not for each piece.
type lists struct {
	mu      sync.Mutex
	file    *spill.File
	byTable map[string]*scan.List
}

func (l *lists) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	file := l.file
	l.file = nil
	l.byTable = nil
	if file == nil {
		return nil
	}
	return file.Close()
}

// tableName is the same for two reads of the same rows.
func (t *table) tableName() string { return fmt.Sprintf("%q %q %#v", t.pattern, t.Where, t.Params) }

// measure counts a table, and lists its ids unless they are all but consecutive. The caller holds the lock.
func (l *lists) measure(ctx context.Context, t *table, alwaysList bool) (scan.Span, *scan.List, error) {
	match, err := t.widerMatch(ctx)
	if err != nil {
		return scan.Span{}, nil, err
	}
	all, err := match.Measure(ctx)
	// A random condition is tested only where the ids are listed.
	if err != nil || all.Fills(1.25) && !alwaysList && !t.filterIsRandom() {
		return all, nil, err
	}
	if l.file == nil {
		l.file = scan.NewListFile(t.WorkDir)
		l.byTable = map[string]*scan.List{}
	}
	list, err := match.AppendSorted(ctx, all.Rows, l.file)
	if err == nil {
		l.byTable[t.tableName()] = list
	}
	return all, list, err
}

// cut gives ranges of equal width where the ids are consecutive, and otherwise cuts their list.
func (d database) cut(ctx context.Context, t *table) ([]span, error) {
	d.lists.mu.Lock()
	defer d.lists.mu.Unlock()
	all, list, err := d.lists.measure(ctx, t, false)
	if err != nil {
		return nil, err
	}
	units := all.Last - all.First + 1
	if list != nil {
		units = list.Len()
		all.Rows = units
	}
	if units == 0 {
		return []span{{Span: scan.Span{Last: -1}, Dense: true}}, nil
	}
	parts := make([]span, (all.Rows-1)/int64(d.PieceRows)+1)
	count := int64(len(parts))
	// The first few parts take one more, so that none is empty.
	start := func(i int64) int64 { return i*(units/count) + min(i, units%count) }
	for i := range count {
		first := start(i)
		last := start(i+1) - 1
		if list == nil {
			parts[i].Span = scan.Span{First: all.First + first, Last: all.First + last, Rows: all.Rows / count}
			parts[i].Dense = true
			continue
		}
		parts[i].Rows = last - first + 1
		if parts[i].First, err = list.At(first); err != nil {
			return nil, err
		}
		if parts[i].Last, err = list.At(last); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// idsOf finds a piece's ids. A process that has not cut the table lists it at its first piece.
func (d database) idsOf(ctx context.Context, t *table, part span) (*scan.IDs, error) {
	// Work folders may hold pieces that were taken for dense by an overflow, or despite a random condition.
	if part.Dense && (part.Last < part.First || part.Fills(1<<10) && !t.filterIsRandom()) {
		return part.IDs(), nil
	}
	d.lists.mu.Lock()
	defer d.lists.mu.Unlock()
	var err error
	list := d.lists.byTable[t.tableName()]
	if list == nil {
		_, list, err = d.lists.measure(ctx, t, true)
	}
	if err != nil {
		return nil, err
	}
	return list.Within(part.Span)
}
