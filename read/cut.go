package read

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sort"
	"sync"

	"github.com/cypherframe/cypherframe/internal/base/spill"
)

// This file cuts a table into pieces of even size. A piece is a range of ids, so any process can read it.

// lists holds the sorted ids of each scattered table, so that a source lists one once, and not for each piece.
type lists struct {
	mu      sync.Mutex
	file    *spill.File
	byTable map[string]*io.SectionReader
}

func (l *lists) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	file := l.file
	l.file, l.byTable = nil, nil
	if file == nil {
		return nil
	}
	return file.Close()
}

// tableName is the same for two scans of the same rows.
func (s *scan) tableName() string { return fmt.Sprintf("%q %q %#v", s.pattern, s.Where, s.Params) }

// survey measures a table, and lists its ids unless they are all but consecutive. The caller holds the lock.
func (l *lists) survey(ctx context.Context, s *scan, alwaysList bool) (span, *io.SectionReader, error) {
	match, err := s.matchIDs()
	if err != nil {
		return span{}, nil, err
	}
	all, match, err := s.measure(ctx, match)
	// A condition that draws lots is tested only where the ids are listed.
	if err != nil || all.fills(1.25) && !alwaysList && !s.drawsLots() {
		return all, nil, err
	}
	if l.file == nil {
		l.file, l.byTable = spill.NewFile(s.WorkDir, listMemory), map[string]*io.SectionReader{}
	}
	start := l.file.Size()
	if err := s.listSorted(ctx, match, all.Rows, l.file); err != nil {
		return all, nil, err
	}
	list, err := l.file.Section(start, l.file.Size()-start)
	if err == nil {
		l.byTable[s.tableName()] = list
	}
	return all, list, err
}

// cut gives ranges of equal width where the ids are consecutive, and otherwise cuts their list.
func (d database) cut(ctx context.Context, s *scan) ([]span, error) {
	d.lists.mu.Lock()
	defer d.lists.mu.Unlock()
	all, list, err := d.lists.survey(ctx, s, false)
	if err != nil {
		return nil, err
	}
	units := all.Last - all.First + 1
	if list != nil {
		units = list.Size() / idBytes
		all.Rows = units
	}
	if units == 0 {
		return []span{{Last: -1, Dense: true}}, nil
	}
	parts := make([]span, (all.Rows-1)/int64(d.PieceRows)+1)
	count := int64(len(parts))
	// The first few parts take one more, so that none is empty.
	start := func(i int64) int64 { return i*(units/count) + min(i, units%count) }
	for i := range count {
		first, last := start(i), start(i+1)-1
		if list == nil {
			parts[i] = span{First: all.First + first, Last: all.First + last, Rows: all.Rows / count, Dense: true}
			continue
		}
		var ends [2]int64
		for end, position := range []int64{first, last} {
			if err := readIDs(list, position, ends[end:end+1]); err != nil {
				return nil, err
			}
		}
		parts[i] = span{First: ends[0], Last: ends[1], Rows: last - first + 1}
	}
	return parts, nil
}

// idsOf finds a piece's ids. A process that has not cut the table lists it at its first piece.
func (d database) idsOf(ctx context.Context, s *scan, part span) (*ids, error) {
	// Work folders may hold pieces that were taken for dense by an overflow, or despite a random condition.
	if part.Dense && (part.Last < part.First || part.fills(1<<10) && !s.drawsLots()) {
		return part.ids(), nil
	}
	d.lists.mu.Lock()
	defer d.lists.mu.Unlock()
	var err error
	list := d.lists.byTable[s.tableName()]
	if list == nil {
		_, list, err = d.lists.survey(ctx, s, true)
	}
	if err != nil {
		return nil, err
	}
	search := func(past func(id int64) bool) int64 {
		return int64(sort.Search(int(list.Size()/idBytes), func(i int) bool {
			var id [1]int64
			err = cmp.Or(err, readIDs(list, int64(i), id[:]))
			return past(id[0])
		}))
	}
	first := search(func(id int64) bool { return id >= part.First })
	end := search(func(id int64) bool { return id > part.Last })
	return &ids{total: end - first, next: first, last: end - 1, list: list}, err
}
