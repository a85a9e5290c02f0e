package infer

import (
	"fmt"
	"math"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// packed holds cells as Neo4j sent them, until their census can choose an Arrow type.
type packed struct {
	cells  []byte
	rows   int
	census *column.Census
}

// SetPacked is Set for the next value of a reader. A number that float32 would change is an error,
// since unlike the text in a file it is exact.
func (c *Cells) SetPacked(r *packstream.Reader) error {
	p := &c.packed
	if p.rows > c.batch.rows {
		return fmt.Errorf("%w: a row has two values for one column", packstream.ErrMalformed)
	}
	if c.cast != nil && !hasType(*r, c.cast) {
		cast, err := castPacked(r, *c.cast)
		if err != nil {
			return err
		}
		r = &cast
	}
	if p.census == nil {
		p.census = &column.Census{}
		if c.cast != nil {
			p.census.Declare(*c.cast)
		}
	}
	start := r.Rest()
	p.census.AddPacked(r)
	cell := r.Since(start)
	p.pad(c.batch.rows)
	p.cells = append(p.cells, cell...)
	p.rows++
	c.batch.bytes += len(cell)
	return r.Err()
}

func (p *packed) pad(rows int) {
	for ; p.rows < rows; p.rows++ {
		p.cells = packstream.Append(p.cells, nil)
	}
}

// moveTo keeps the room for the next chunk.
func (p *packed) moveTo(chunk *column.ChunkBuilder, name string) {
	chunk.AddPacked(name, p.census, p.cells)
	*p = packed{cells: p.cells[:0]}
}

// hasType tells that a cast would leave the next value as it is.
func hasType(r packstream.Reader, t *schema.Type) bool {
	if t.Elem == nil || r.Kind() != schema.KindList {
		return takeOfType(&r, t)
	}
	for range r.List() {
		if !takeOfType(&r, t.Elem) {
			return false
		}
	}
	return true
}

func takeOfType(r *packstream.Reader, t *schema.Type) bool {
	kind := r.Kind()
	if kind == schema.KindFloat && t.Narrow {
		return fits32(r.Float())
	}
	r.Skip()
	return kind == t.Kind || kind == schema.KindNull
}

func fits32(f float64) bool { return float64(float32(f)) == f || math.IsNaN(f) }

// castPacked gives a reader of the value that the next one is cast to.
func castPacked(r *packstream.Reader, t schema.Type) (_ packstream.Reader, err error) {
	v := value.Listed(r.Value())
	if r.Err() != nil {
		return packstream.Reader{}, r.Err()
	}
	if t.Narrow || t.Elem != nil && t.Elem.Narrow {
		err = checkNarrow(v)
	}
	if err == nil {
		v, err = value.Cast(v, t)
	}
	return packstream.NewReader(packstream.Append(nil, v)), err
}

func checkNarrow(v any) error {
	numbers, isList := v.([]any)
	if !isList {
		numbers = []any{v}
	}
	for _, number := range numbers {
		f, _ := number.(float64)
		n, _ := number.(int64)
		if back, _ := value.Whole(float64(float32(n))); !fits32(f) || back != n {
			return fmt.Errorf("%s needs more than 32 bits, so float32 would change it: read the column without "+
				"that cast, and to round it, cast the table afterwards", value.Brief(number))
		}
	}
	return nil
}
