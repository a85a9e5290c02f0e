// Package infer makes a stream of rows whose types are known only after the last of them.
package infer

import (
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// MaxColumns bounds the width of a table.
const MaxColumns = 10_000

var errTooWide = fmt.Errorf("the table has more than %s columns: choose some with %s or, in JSON Lines, "+
	"write fewer keys", value.Count(MaxColumns, ""), diag.QueryColumns)

const (
	batchRows  = 16 << 10
	batchBytes = 8 << 20
	cellBytes  = 16
)

// Batch gathers rows cell by cell, until they are made into a chunk.
type Batch struct {
	casts   map[string]schema.Type
	byName  map[string]*Cells
	columns []*Cells
	rows    int
	bytes   int
}

// Cells is one column of a batch. It is filled either by Set or by SetPacked.
type Cells struct {
	batch  *Batch
	name   string
	cast   *schema.Type
	values []any
	packed packed
}

// NewBatch starts a batch in which some columns have declared types.
func NewBatch(casts map[string]schema.Type) *Batch {
	return &Batch{casts: casts, byName: map[string]*Cells{}}
}

// Column finds or starts a column. It stays valid for the life of the batch.
func (b *Batch) Column(name string) (*Cells, error) {
	if c := b.byName[name]; c != nil {
		return c, nil
	}
	if len(b.columns) == MaxColumns {
		return nil, errTooWide
	}
	c := &Cells{batch: b, name: name}
	if t, ok := b.casts[name]; ok {
		c.cast = &t
	}
	b.byName[name], b.columns = c, append(b.columns, c)
	return c, nil
}

// Names lists the columns in the order in which they were started.
func (b *Batch) Names() (names []string) {
	for _, c := range b.columns {
		names = append(names, c.name)
	}
	return names
}

// Name gives the column's name.
func (c *Cells) Name() string { return c.name }

// Set fills the column's cell in the current row. A cell that is not set is null.
func (c *Cells) Set(v any) (err error) {
	if c.cast != nil {
		if v, err = value.Cast(v, *c.cast); err != nil {
			return err
		}
	}
	c.pad(c.batch.rows)
	c.values = append(c.values, v)
	c.batch.bytes += value.Size(v)
	return nil
}

func (c *Cells) pad(rows int) {
	if len(c.values) != rows {
		missing := max(rows-len(c.values), 0)
		c.values = append(slices.Grow(c.values, missing), make([]any, missing)...)[:rows]
	}
}

// EndRow moves on to the next row.
func (b *Batch) EndRow() { b.rows++ }

// Rows counts the rows since the last chunk.
func (b *Batch) Rows() int { return b.rows }

// Bytes estimates their size.
func (b *Batch) Bytes() int { return b.bytes }

// Full tells that it is time for a chunk.
func (b *Batch) Full() bool {
	return b.rows >= batchRows || b.bytes >= batchBytes || b.rows*len(b.columns)*cellBytes >= batchBytes
}

// Chunk gives the rows, and empties the batch.
func (b *Batch) Chunk() column.Chunk {
	chunk := column.NewChunkBuilder(b.rows)
	for _, c := range b.columns {
		if c.packed.rows > 0 {
			c.packed.pad(b.rows)
			c.packed.moveTo(chunk, c.name)
		} else if len(c.values) > 0 {
			c.pad(b.rows)
			chunk.AddValues(c.name, c.values)
			clear(c.values)
			c.values = c.values[:0]
		}
	}
	b.rows, b.bytes = 0, 0
	return chunk.Chunk()
}
