package frame

import (
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
)

// merge gives the rows of sorted runs in one order, and equal rows in that of their runs. It takes over the store.
func (st *store) merge(runs []*run, by []string) (*Stream, error) {
	for len(runs) > st.width() {
		// Only as many are merged ahead as it takes to leave few enough.
		var fewer []*run
		for len(runs) > 1 && len(fewer)+len(runs) > st.width() {
			count := min(st.width(), len(runs), len(fewer)+len(runs)-st.width()+1)
			r, err := st.keep(st.stream(st.merger(runs[:count], by)))
			if err != nil {
				return nil, errors.Join(err, st.blocks.Close())
			}
			fewer = append(fewer, r)
			runs = runs[count:]
		}
		runs = append(fewer, runs...)
	}
	p := st.merger(runs, by)
	p.Close = st.blocks.Close
	return st.stream(p)
}

// merger works in rounds. Each sorts the rows that it holds of the runs, by the rules of Sort itself, and gives
// those that no row still on disk can come before.
type merger struct {
	header
	store   *store
	by      []string
	cursors []*cursor
	// The round has these rows of this record left to give.
	record arrow.Record
	rows   []int32
}

// cursor holds the next rows of a run, and lists its blocks that are still on disk.
type cursor struct {
	held   []arrow.Record
	blocks []int
}

func (st *store) merger(runs []*run, by []string) Producer {
	m := &merger{header: runs[0].header, store: st, by: by}
	var warnings []string
	for _, r := range runs {
		m.cursors = append(m.cursors, &cursor{blocks: r.blocks})
		warnings = append(warnings, r.warnings...)
	}
	return Producer{Schema: m.arrow, Warnings: distinct(warnings), Next: m.next}
}

func (m *merger) next() (arrow.Record, error) {
	if len(m.rows) == 0 {
		m.record = nil
		if err := m.round(); err != nil {
			return nil, err
		}
	}
	rows := m.rows[:min(len(m.rows), pairRows)]
	m.rows = m.rows[len(rows):]
	return take(m.record, rows)
}

func (m *merger) round() error {
	m.cursors = slices.DeleteFunc(m.cursors, func(c *cursor) bool { return len(c.held)+len(c.blocks) == 0 })
	if len(m.cursors) == 0 {
		return io.EOF
	}
	for _, c := range m.cursors {
		if err := c.fill(m.store); err != nil {
			return err
		}
	}
	active, limit, err := m.contenders()
	if err != nil {
		return err
	}
	var records []arrow.Record
	var owners []int32
	end := int32(-1)
	for i, c := range active {
		for _, record := range c.held {
			records = append(records, record)
			owners = append(owners, slices.Repeat([]int32{int32(i)}, int(record.NumRows()))...)
		}
		if c == limit {
			end = int32(len(owners) - 1)
		}
	}
	if m.record, m.rows, err = newFrame(m.header, records...).ordered(m.by); err != nil {
		return err
	}
	if limit != nil {
		m.rows = m.rows[:slices.Index(m.rows, end)+1]
	}
	given := make([]int64, len(active))
	for _, row := range m.rows {
		given[owners[row]]++
	}
	for i, c := range active {
		c.skip(given[i])
	}
	return nil
}

// contenders gives the cursor whose last row ends the round, unless all runs are in memory, and those that
// start no later than that. Without this, a table that is sorted already would be sorted again for each run.
func (m *merger) contenders() (active []*cursor, limit *cursor, _ error) {
	var ends []arrow.Record
	for _, c := range m.cursors {
		last := c.held[len(c.held)-1]
		ends = append(ends, c.held[0].NewSlice(0, 1), last.NewSlice(last.NumRows()-1, last.NumRows()))
	}
	_, rows, err := newFrame(m.header, ends...).ordered(m.by)
	started := make([]bool, len(m.cursors))
	for _, row := range rows {
		started[row/2] = true
		if c := m.cursors[row/2]; row%2 == 1 && len(c.blocks) > 0 {
			limit = c
			break
		}
	}
	for i, c := range m.cursors {
		if started[i] {
			active = append(active, c)
		}
	}
	return active, limit, err
}

// fill holds a whole block beyond the one that is partly given, so that a round gives many rows of each run.
func (c *cursor) fill(st *store) error {
	for len(c.blocks) > 0 && len(c.held) < 2 {
		block, err := st.block(c.blocks[0])
		if err != nil {
			return err
		}
		c.held = append(c.held, block)
		c.blocks = c.blocks[1:]
	}
	return nil
}

func (c *cursor) skip(rows int64) {
	for rows > 0 {
		first := c.held[0]
		if rows < first.NumRows() {
			c.held[0] = first.NewSlice(rows, first.NumRows())
			return
		}
		rows -= first.NumRows()
		c.held = slices.Delete(c.held, 0, 1)
	}
}

// sortedRuns sorts each chunk of a stream into a run.
func (st *store) sortedRuns(s *Stream, by []string) (runs []*run, _ error) {
	for {
		f, last, err := s.chunk()
		if err != nil {
			return nil, err
		}
		record, rows, err := f.ordered(by)
		if err != nil {
			return nil, err
		}
		r := &run{header: s.header}
		runs = append(runs, r)
		if err := st.add(r, record, rows); err != nil || last {
			return runs, err
		}
	}
}
