package xlsx

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/cypherframe/cypherframe/internal/files/content"
)

// grid is a content.Grid, and a storage.File. Its bytes have, for each cell that holds something,
// its row, column, kind and length as varints, and then its text.
type grid struct {
	*io.SectionReader
	types map[string]string
	// left and right are the outermost columns that hold something.
	left, right int
	merges      []merge // from the top
	// placeholders is set where a formula's 0 stands for no value.
	placeholders bool
}

// zeroFormula marks the kind of a kept cell whose formula has the value 0.
const zeroFormula content.CellKind = 1 << 7

// merge is the first column of a merged area.
type merge struct{ column, top, bottom int32 }

func (*grid) Close() error { return nil }

func (g *grid) Types() map[string]string { return g.types }

func (g *grid) Rows() func() (int, []content.Cell, error) {
	r := &gridReader{grid: g, source: content.Buffered(g), pending: g.merges, spans: map[int]span{}}
	r.cells = make([]content.Cell, g.right-g.left+1)
	r.advance()
	return r.next
}

type gridReader struct {
	*grid
	source *bufio.Reader
	cells  []content.Cell

	// The cell that has been read ahead.
	row, column int
	cell        content.Cell
	err         error

	pending []merge
	spans   map[int]span // by their place in a row
}

// span is a merged cell that reaches down to a row.
type span struct {
	cell   content.Cell
	bottom int
}

func (r *gridReader) advance() {
	var numbers [4]uint64
	for i := range numbers {
		numbers[i], r.err = binary.ReadUvarint(r.source)
		if r.err != nil {
			return
		}
	}
	text := make([]byte, numbers[3])
	_, r.err = io.ReadFull(r.source, text)
	kind := content.CellKind(numbers[2])
	r.row, r.column = int(numbers[0]), int(numbers[1])
	r.cell = content.Cell{Text: string(text), Kind: kind &^ zeroFormula}
	if kind&zeroFormula != 0 && r.placeholders {
		r.cell = content.Cell{}
	}
}

func (r *gridReader) next() (int, []content.Cell, error) {
	if r.err != nil {
		return 0, nil, r.err
	}
	row := r.row
	for clear(r.cells); r.err == nil && r.row == row; r.advance() {
		r.cells[r.column-r.left] = r.cell
	}
	if r.err != nil && r.err != io.EOF { //nolint:errorlint // only a bare one is the end
		return 0, nil, r.err
	}
	// Only a row with a cell of its own gets those above, so a header that is two rows high stays one row.
	for at, s := range r.spans {
		if s.bottom < row {
			delete(r.spans, at)
		} else if r.cells[at].Text == "" {
			r.cells[at] = s.cell
		}
	}
	for ; len(r.pending) > 0 && int(r.pending[0].top) <= row; r.pending = r.pending[1:] {
		m := r.pending[0]
		if at := int(m.column) - r.left; int(m.top) == row && at >= 0 && at < len(r.cells) {
			r.spans[at] = span{r.cells[at], int(m.bottom)}
		}
	}
	return row, r.cells, nil
}
