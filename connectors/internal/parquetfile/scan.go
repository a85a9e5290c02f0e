package parquetfile

import (
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

const (
	frameRows  = 1 << 16
	frameBytes = 8 << 20
	// Each leaf reads ahead, since a request to remote storage is slow, but all of them together no more than a frame.
	maxReadAhead = 1 << 20
)

// scanner turns the row groups of the parts into records.
type scanner struct {
	source
	schema     *arrow.Schema
	waiting    []waitingPart
	partitions map[string]glob.Partition

	part   *part
	budget *budget
	groups []rowGroup // those still to start
	row    int64      // the part's next

	left    int64 // rows in the current row group
	cursors []*cursor
	lacking int // bytes that a row takes in the columns that the part lacks
	column  string
}

// waitingPart is a part that is still to be opened for its rows.
type waitingPart struct {
	path     string
	checksum uint32 // that its footer had at first
	// first is the first row group to read, and end the one after the last.
	first, end int
	groupRows  []int64 // only for keepShare
}

func (s *scanner) close() error {
	p := s.part
	s.part, s.cursors = nil, nil
	if p == nil {
		return nil
	}
	return p.file.Close()
}

func (s *scanner) next() (arrow.Record, error) {
	for s.left == 0 {
		if err := s.advance(); err != nil {
			return nil, err
		}
	}
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	record, err := s.record()
	if err != nil {
		return nil, fmt.Errorf("read %s: column %q: %w", s.part.name, s.column, err)
	}
	return record, nil
}

// advance starts the next row group, or opens the next part.
func (s *scanner) advance() (err error) {
	if len(s.groups) > 0 {
		s.start(s.groups[0])
		s.groups = s.groups[1:]
		return nil
	}
	if err := s.close(); err != nil {
		return err
	}
	if len(s.waiting) == 0 {
		return io.EOF
	}
	next := s.waiting[0]
	s.waiting = s.waiting[1:]
	if s.part, err = s.open(next.path); err != nil {
		return err
	}
	if s.part.checksum != next.checksum {
		return fmt.Errorf("read %s: the file has changed since it was opened: read it again", s.part.name)
	}
	s.budget = newBudget(s.part.file.Size())
	s.groups = s.part.footer.Groups[next.first:next.end]
	s.row = 0
	for _, skipped := range s.part.footer.Groups[:next.first] {
		s.row += skipped.Rows
	}
	return nil
}

// keepShare keeps the row groups that start in one of some equal runs of the rows, and counts their rows.
func (s *scanner) keepShare(part, parts int, total int64) (rows int64) {
	all := s.waiting
	var start int64
	s.waiting = nil
	for _, p := range all {
		p.first, p.end = p.end, 0
		for at, n := range p.groupRows {
			if start/(total/int64(parts)+1) == int64(part) {
				p.first, p.end = min(p.first, at), at+1
				rows += n
			}
			start += n
		}
		if p.end > 0 {
			s.waiting = append(s.waiting, p)
		}
	}
	return rows
}

func (s *scanner) start(group rowGroup) {
	s.left = group.Rows
	s.cursors = nil
	s.lacking = 0
	s.budget.held = 0
	for _, field := range s.schema.Fields() {
		n := s.part.columns[field.Name]
		if n == nil {
			s.lacking += 8
			continue
		}
		for _, l := range n.leaves() {
			c := newCursor(s.part.file, group, l, 0, s.budget)
			c.column = field.Name
			s.cursors = append(s.cursors, c)
		}
	}
	for _, c := range s.cursors {
		c.pages.readAhead = int64(min(maxReadAhead, frameBytes/len(s.cursors)+1))
	}
}

// each calls fn with every cursor, and leaves in s.column the one that failed.
func (s *scanner) each(fn func(*cursor) error) error {
	for _, c := range s.cursors {
		s.column = c.column
		if err := fn(c); err != nil {
			return err
		}
	}
	return nil
}

// fill gathers a frame's rows in the cursors. It takes them in steps that fit
// even if each row is as wide as the widest in its page.
func (s *scanner) fill() (rows int, err error) {
	for size := 0; s.left > 0 && rows < frameRows && size < frameBytes; {
		if err := s.each((*cursor).load); err != nil {
			return 0, err
		}
		step := int(min(s.left, int64(frameRows-rows)))
		widest := s.lacking + 1
		for _, c := range s.cursors {
			step = min(step, c.rows)
			widest += c.widest
		}
		if size > frameBytes/2 && size+widest > frameBytes {
			break
		}
		if rows > 0 && widest > frameBytes && slices.ContainsFunc(s.cursors, (*cursor).nextIsLarge) {
			break // in a frame of its own, it need not be copied
		}
		step = max(1, min(step, (frameBytes-size)/widest))
		if err := s.each(func(c *cursor) error { return c.take(step) }); err != nil {
			return 0, err
		}
		rows += step
		s.left -= int64(step)
		size = rows * s.lacking
		for _, c := range s.cursors {
			size += c.size()
		}
	}
	if s.left == 0 {
		err = s.each((*cursor).finish)
	}
	return rows, err
}

func (s *scanner) record() (_ arrow.Record, err error) {
	defer recoverAs(&err, damage)
	rows, err := s.fill()
	if err != nil {
		return nil, err
	}
	all := make(batches, len(s.cursors))
	for _, c := range s.cursors {
		all[c.pages.node.leaf] = c.flush()
	}
	arrays := make([]arrow.Array, s.schema.NumFields())
	for i, field := range s.schema.Fields() {
		s.column = field.Name
		if p, ok := s.partitions[field.Name]; ok {
			arrays[i] = column.Build(p.Type, slices.Repeat([]any{p.Values[s.part.name]}, rows))
			continue
		}
		if index := s.part.index; index != nil && index.Name == field.Name && field.Type.ID() == arrow.INT64 {
			arrays[i] = index.Array(s.row, int64(rows))
			continue
		}
		data, err := all.assemble(s.part.columns[field.Name], field.Type, rows)
		if err != nil {
			return nil, err
		}
		arrays[i] = array.MakeFromData(data)
	}
	s.row += int64(rows)
	return array.NewRecord(s.schema, arrays, int64(rows)), nil
}
