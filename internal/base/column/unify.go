package column

import (
	"maps"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/schema"
)

// Chunk is some rows of a table whose schema is not yet known. Its record has
// the types of its own values, with companions, so it has lost nothing.
type Chunk struct {
	Record   arrow.Record
	Censuses map[string]*Census
}

// NewChunk builds a chunk from columns of values, each of the same length.
func NewChunk(names []string, columns [][]any, rows int) Chunk {
	b := NewChunkBuilder(rows)
	for i, name := range names {
		b.AddValues(name, columns[i])
	}
	return b.Chunk()
}

// ChunkBuilder makes a chunk of so many rows, column by column.
type ChunkBuilder struct {
	rows     int
	fields   []arrow.Field
	arrays   []arrow.Array
	censuses Tally
}

// NewChunkBuilder starts with no column.
func NewChunkBuilder(rows int) *ChunkBuilder { return &ChunkBuilder{rows: rows, censuses: Tally{}} }

// AddValues adds a column.
func (b *ChunkBuilder) AddValues(name string, values []any) {
	census := &Census{}
	for _, v := range values {
		census.Add(v)
	}
	b.addValues(name, census, values)
}

func (b *ChunkBuilder) addValues(name string, census *Census, values []any) {
	t := census.Type()
	b.add(name, census, Build(t, values))
	if len(census.Losses(name)) > 0 {
		b.fields = append(b.fields, CompanionField(name))
		b.arrays = append(b.arrays, BuildCompanion(t, values))
	}
}

func (b *ChunkBuilder) add(name string, census *Census, cells arrow.Array) {
	b.censuses[name] = census
	b.fields = append(b.fields, schema.Column{Name: name, Type: census.Type()}.ArrowField())
	b.arrays = append(b.arrays, cells)
}

// Chunk gives the columns that were added.
func (b *ChunkBuilder) Chunk() Chunk {
	return Chunk{Record: array.NewRecord(arrow.NewSchema(b.fields, nil), b.arrays, int64(b.rows)), Censuses: b.censuses}
}

// CompanionField describes the companion of a column.
func CompanionField(name string) arrow.Field {
	return schema.Column{Name: Companion(name), Type: TextType}.ArrowField()
}

// Tally holds the census of each column of a table.
type Tally map[string]*Census

// Column gives the census of a column, starting one if need be.
func (t Tally) Column(name string) *Census {
	if t[name] == nil {
		t[name] = &Census{}
	}
	return t[name]
}

// Add counts in the values of a chunk.
func (t Tally) Add(chunk Chunk) {
	for name, census := range chunk.Censuses {
		t.Column(name).Merge(census)
	}
}

// Names lists the columns in no order.
func (t Tally) Names() []string { return slices.Collect(maps.Keys(t)) }

// Unified is the schema of a whole table.
type Unified struct {
	Schema   *arrow.Schema
	Warnings []string
	columns  []unifiedColumn
}

type unifiedColumn struct {
	schema.Column
	field     arrow.Field
	companion bool
}

// Unify settles the types of the named columns. With exact, a column that
// cannot hold its values gets a companion. Either way it gets a warning.
func (t Tally) Unify(names []string, exact bool) *Unified {
	u := &Unified{}
	var fields []arrow.Field
	for _, name := range names {
		census := t.Column(name)
		c := unifiedColumn{Column: schema.Column{Name: name, Type: census.Type()}}
		c.field = c.ArrowField()
		for _, loss := range census.Losses(name) {
			c.companion = exact
			loss.InCompanion = exact
			u.Warnings = append(u.Warnings, loss.String())
		}
		switch {
		case c.companion && census.Counts[schema.KindVector] > 0:
			fields = append(fields, Marked(c.field, VectorsKey, "true"), CompanionField(name))
		case c.companion:
			fields = append(fields, c.field, CompanionField(name))
		case census.whyString() != "":
			fields = append(fields, Marked(c.field, StringifiedKey, "true"))
		default:
			fields = append(fields, c.field)
		}
		u.columns = append(u.columns, c)
	}
	u.Schema = arrow.NewSchema(fields, nil)
	return u
}

// Convert gives a chunk's record the schema of the table. Only columns whose type differs are built again.
func (u *Unified) Convert(record arrow.Record) arrow.Record {
	rows := int(record.NumRows())
	find := func(name string) int { return append(record.Schema().FieldIndices(name), -1)[0] }
	arrays := make([]arrow.Array, 0, u.Schema.NumFields())
	for _, c := range u.columns {
		at := find(c.Name)
		if at >= 0 && find(Companion(c.Name)) < 0 && record.Schema().Field(at).Equal(c.field) {
			arrays = append(arrays, record.Column(at))
			if c.companion {
				arrays = append(arrays, array.MakeArrayOfNull(Memory, arrow.BinaryTypes.String, rows))
			}
			continue
		}
		values := make([]any, rows)
		if at >= 0 {
			values = Values(Stored(record, at), rows)
		}
		arrays = append(arrays, Build(c.Type, values))
		if c.companion {
			arrays = append(arrays, BuildCompanion(c.Type, values))
		}
	}
	return array.NewRecord(u.Schema, arrays, int64(rows))
}
