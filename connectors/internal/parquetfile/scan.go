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
	paths      []string // of the parts still to open
	checksums  []uint32 // that their footers had at first
	partitions map[string]glob.Partition
	// spans, if set, has the first row group to read of each path, and the one after the last.
	spans [][2]int

	part   *part
	budget *budget
	groups []rowGroup // those still to start
	row    int64      // the part's next

	left    int64 // rows in the current row group
	cursors []namedCursor
	lacking int // bytes that a row takes in the columns that the part lacks
	column  string
}

type namedCursor struct {
	*cursor
	column string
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
	if len(s.paths) == 0 {
		return io.EOF
	}
	if s.part, err = s.open(s.paths[0]); err != nil {
		return err
	}
	if s.part.checksum != s.checksums[0] {
		return fmt.Errorf("read %s: the file has changed since it was opened: read it again", s.part.name)
	}
	s.budget = newBudget(s.part.file.Size())
	s.paths, s.checksums, s.groups = s.paths[1:], s.checksums[1:], s.part.footer.Groups
	s.row = 0
	if s.spans != nil {
		for _, skipped := range s.groups[:s.spans[0][0]] {
			s.row += skipped.Rows
		}
		s.groups, s.spans = s.groups[s.spans[0][0]:s.spans[0][1]], s.spans[1:]
	}
	return nil
}

// keepShare keeps the row groups that start in one of some equal runs of the rows, and counts their rows.
func (s *scanner) keepShare(groups [][]int64, part, parts int, total int64) (rows int64) {
	paths, checksums, start := s.paths, s.checksums, int64(0)
	s.paths, s.checksums = nil, nil
	for i, own := range groups {
		first, end := len(own), 0
		for at, n := range own {
			if start/(total/int64(parts)+1) == int64(part) {
				first, end, rows = min(first, at), at+1, rows+n
			}
			start += n
		}
		if end > 0 {
			s.paths = append(s.paths, paths[i])
			s.checksums = append(s.checksums, checksums[i])
			s.spans = append(s.spans, [2]int{first, end})
		}
	}
	return rows
}

func (s *scanner) start(group rowGroup) {
	s.left, s.cursors, s.lacking = group.Rows, nil, 0
	s.budget.held = 0
	for _, field := range s.schema.Fields() {
		n := s.part.columns[field.Name]
		if n == nil {
			s.lacking += 8
			continue
		}
		for _, l := range n.leaves() {
			s.cursors = append(s.cursors, namedCursor{newCursor(s.part.file, group, l, 0, s.budget), field.Name})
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
		if err := fn(c.cursor); err != nil {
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
		step, widest := int(min(s.left, int64(frameRows-rows))), s.lacking+1
		for _, c := range s.cursors {
			step, widest = min(step, c.rows), widest+c.widest
		}
		if size > frameBytes/2 && size+widest > frameBytes {
			break
		}
		if rows > 0 && widest > frameBytes && slices.ContainsFunc(s.cursors, namedCursor.nextIsLarge) {
			break // in a frame of its own, it need not be copied
		}
		step = max(1, min(step, (frameBytes-size)/widest))
		if err := s.each(func(c *cursor) error { return c.take(step) }); err != nil {
			return 0, err
		}
		rows, s.left = rows+step, s.left-int64(step)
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
