package parquetfile

import (
	"bytes"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/limit"
)

// batch is what one leaf holds for some whole rows.
type batch struct {
	entries  int
	def, rep []uint8
	values   values
}

// cursor copies rows from the pages of a chunk into a batch.
type cursor struct {
	column       string // the table's, for messages
	pages        pageReader
	entry, value int // the next of each in the page
	rows         int // that start in the rest of the page
	widest       int // no row in the page takes more bytes in a frame
	entrySize    int // what even a null takes there
	batch        batch
	held         int64                       // what the batch counts as in the budget
	last         struct{ offsets, data int } // the sizes of the last batch, which the next is likely to have
}

func newCursor(file storage.File, group rowGroup, n *node, readAhead int64, shared *budget) *cursor {
	stored := group.Chunks[n.leaf.chunk].Chunk
	start := stored.Data
	if stored.Dictionary > 0 && (stored.Dictionary < start || start == 0) {
		start = stored.Dictionary
	}
	c := &cursor{entrySize: max(n.leaf.width, 4)}
	c.pages = pageReader{
		node: n, chunk: stored, file: file, readAhead: readAhead, budget: shared,
		offset: start, end: start + stored.Size, left: stored.Entries,
	}
	if t, ok := n.field.Type.(arrow.FixedWidthDataType); ok {
		c.entrySize = max(t.Bytes(), 1)
	}
	return c
}

// load makes sure that a row starts in the current page.
func (c *cursor) load() error {
	if c.rows > 0 {
		return nil
	}
	if err := c.nextPage(); err != nil {
		return err
	}
	if len(c.pages.rep) > 0 && c.pages.rep[0] != 0 {
		return damaged("the column starts in the middle of a list")
	}
	return nil
}

func (c *cursor) nextPage() error {
	if err := c.pages.next(); err != nil {
		return err
	}
	c.entry = 0
	c.value = 0
	c.rows = c.pages.entries
	most := 1
	for start, rep := 0, c.pages.rep; start < len(rep); {
		end := nextRow(rep, start+1)
		most, start, c.rows = max(most, end-start), end, c.rows-(end-start-1)
	}
	if len(c.pages.rep) > 0 && c.pages.rep[0] != 0 { // the end of the last page's row
		c.rows--
	}
	c.widest = most * (c.entrySize + c.pages.longest)
	return nil
}

// nextRow gives the first entry, from the given one on, that starts a row, or else the end of the page.
func nextRow(rep []uint8, from int) int {
	if i := bytes.IndexByte(rep[from:], 0); i >= 0 {
		return from + i
	}
	return len(rep)
}

// nextIsLarge tells whether the next row's values, as far as they are in this page, fill a frame alone.
func (c *cursor) nextIsLarge() bool {
	p := &c.pages
	end := c.entry + 1
	if p.node.rep > 0 {
		end = nextRow(p.rep, end)
	}
	count := p.present(c.entry, end)
	switch {
	case p.node.leaf.width > 0:
		return count*p.node.leaf.width > frameBytes
	case !p.indexed:
		return p.values.offsets[c.value+count]-p.values.offsets[c.value] > frameBytes
	}
	return count == 1 && p.pending == nil && len(p.dictionary.at(int(p.indices[c.value]), 0)) > frameBytes
}

// take adds rows that start in the current page. The last may run on into later ones.
func (c *cursor) take(rows int) error {
	for {
		end := c.entry + rows
		c.rows -= rows
		if c.pages.node.rep > 0 {
			for end = nextRow(c.pages.rep, c.entry); rows > 0; rows-- {
				end = nextRow(c.pages.rep, end+1)
			}
		}
		if err := c.copy(end); err != nil {
			return err
		}
		if c.pages.node.rep == 0 || end < c.pages.entries || c.pages.left == 0 {
			return nil
		}
		// What the batch shares with this page outlasts it.
		if err := c.pages.budget.hold(&c.held, max(int64(len(c.batch.values.data))-c.held, 0)); err != nil {
			return err
		}
		if err := c.nextPage(); err != nil {
			return err
		}
	}
}

// copy adds the page's entries up to end.
func (c *cursor) copy(end int) error {
	p := &c.pages
	b := &c.batch
	from := c.value
	c.value += p.present(c.entry, end)
	size := c.entrySize
	if p.node.rep > 0 {
		size += limit.Item
	}
	if err := p.budget.hold(&c.held, int64(end-c.entry)*int64(size)); err != nil {
		return err
	}
	b.entries += end - c.entry
	if b.entries > largestPage/8 {
		return errHugeRow
	}
	if p.node.def > 0 {
		b.def = append(b.def, p.def[c.entry:end]...)
	}
	if p.node.rep > 0 {
		b.rep = append(b.rep, p.rep[c.entry:end]...)
	}
	c.entry = end
	width := p.node.leaf.width
	if b.values.offsets == nil && width == 0 {
		b.values.offsets = make([]uint32, 1, max(c.last.offsets, 1))
	}
	switch {
	case p.indexed:
		return c.copyIndexed(from)
	case width > 0:
		return c.add(p.values.data[from*width : c.value*width])
	}
	source := p.values.offsets[from : c.value+1]
	offsets := b.values.offsets
	start := uint32(len(b.values.data))
	for _, offset := range source[1:] {
		offsets = append(offsets, offset-source[0]+start)
	}
	b.values.offsets = offsets
	return c.add(p.values.data[source[0]:source[len(source)-1]])
}

func (c *cursor) copyIndexed(from int) error {
	p := &c.pages
	v := &c.batch.values
	width := c.pages.node.leaf.width
	indices, err := p.nextIndices(from, c.value)
	if err != nil {
		return err
	}
	size := len(indices) * width
	if width == 0 {
		offsets := v.offsets
		bounds := p.dictionary.offsets
		for _, i := range indices {
			size += int(bounds[i+1] - bounds[i])
			offsets = append(offsets, uint32(len(v.data)+size))
		}
		v.offsets = offsets
	}
	if len(indices) == 1 {
		return c.add(p.dictionary.at(int(indices[0]), width))
	}
	if err := c.grow(size); err != nil {
		return err
	}
	data := v.data
	for _, i := range indices {
		data = append(data, p.dictionary.at(int(i), width)...)
	}
	v.data = data
	return nil
}

// add appends bytes of the page or the dictionary. Those that fill a frame alone are not copied: the frame shares them.
func (c *cursor) add(data []byte) error {
	v := &c.batch.values
	if len(data) > frameBytes && len(v.data) == 0 && c.pages.node.leaf.convert == nil { // which may change them
		v.data = slices.Clip(data)
		c.pages.budget.shared += int64(len(data))
		return c.pages.budget.hold(&c.held, 0)
	}
	err := c.grow(len(data))
	if err == nil {
		v.data = append(v.data, data...)
	}
	return err
}

// grow makes room for more bytes, and at first for a batch like the last.
func (c *cursor) grow(size int) error {
	v := &c.batch.values
	if len(v.data)+size > largestPage {
		return errHugeRow
	}
	if c.pages.node.leaf.width == 0 { // the others count by their entries
		c.pages.budget.copied += int64(size)
		if err := c.pages.budget.hold(&c.held, int64(size)); err != nil {
			return err
		}
	}
	if v.data == nil && size > 0 && c.last.data <= frameBytes {
		size = max(size, c.last.data+c.last.data/16)
	}
	v.data = slices.Grow(v.data, size)
	return nil
}

// size gives the bytes that the batch takes in a frame.
func (c *cursor) size() int {
	if c.pages.node.leaf.width > 0 {
		return c.batch.entries * c.entrySize
	}
	return c.batch.entries*c.entrySize + len(c.batch.values.data)
}

// flush hands over the batch. Its levels last until the next take, and its values for good.
func (c *cursor) flush() batch {
	b := c.batch
	c.last.offsets, c.last.data = len(b.values.offsets), len(b.values.data)
	c.pages.budget.release(&c.held)
	c.pages.budget.shared, c.pages.budget.copied = 0, 0
	c.batch = batch{def: b.def[:0], rep: b.rep[:0]}
	return b
}

// finish checks that the chunk has nothing beyond the rows that were taken.
func (c *cursor) finish() error {
	if c.pages.left != 0 || c.entry < c.pages.entries {
		return damaged("the column has more rows than the footer counts")
	}
	return nil
}
