package column

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file makes columns of the bytes that Neo4j sends, and makes no Go value on the way. The rules are those of
// Census, so a table is the same whichever way its values come.

// AddPacked is Add for the next value of a reader. What it passes to Add stays on the stack.
func (c *Census) AddPacked(r *packstream.Reader) { c.addPacked(r, 0) }

func (c *Census) addPacked(r *packstream.Reader, depth int) {
	if depth > packstream.MaxDepth {
		r.Fail(packstream.ErrTooDeep)
	}
	switch kind := r.Kind(); kind {
	case schema.KindNull:
		r.Null()
	case schema.KindInteger:
		c.Add(r.Int())
	case schema.KindDate:
		c.Add(r.Date())
	case schema.KindLocalTime:
		c.Add(r.LocalTime())
	case schema.KindTime:
		c.Add(r.Time())
	case schema.KindLocalDateTime:
		c.Add(r.LocalDateTime())
	case schema.KindDateTime:
		c.Add(r.DateTime())
	case schema.KindDuration:
		c.Add(r.Duration())
	case schema.KindPoint:
		c.Add(r.Point())
	case schema.KindVector:
		itemType, _ := r.Vector()
		c.Add(value.Vector{Type: itemType})
	case schema.KindList:
		c.Counts[kind]++
		count := r.List()
		elem := c.items()
		floats := r.SkipFloats(count)
		elem.Counts[schema.KindFloat] += int64(floats)
		for i := floats; i < count && r.Err() == nil; i++ {
			elem.addPacked(r, depth+1)
		}
	case schema.KindMap:
		c.Counts[kind]++
		for count := r.Map(); count > 0 && r.Err() == nil; count-- {
			key := r.Bytes()
			field := c.fields[string(key)]
			if field == nil {
				field = c.field(string(key))
			}
			field.addPacked(r, depth+1)
		}
	default:
		c.Counts[kind]++
		r.Skip()
	}
}

// AddPacked adds a column to a chunk. The census has seen all its cells, which are so many values of PackStream.
func (b *ChunkBuilder) AddPacked(name string, census *Census, cells []byte) {
	r := packstream.NewReader(cells)
	if len(census.Losses(name)) > 0 { // the text of each value is needed
		b.addValues(name, census, Values(func(int) any { return r.Value() }, b.rows))
		return
	}
	t := census.Type()
	builder := NewBuilder(t).builder
	reserve(builder, census, b.rows, len(cells))
	add := packedAppender(builder, t)
	for range b.rows {
		add(&r)
	}
	b.add(name, census, builder.NewArray())
}

// reserve makes room for some cells, which took so many bytes in PackStream.
func reserve(b array.Builder, census *Census, cells, bytes int) {
	b.Reserve(cells)
	switch b := b.(type) {
	case *array.StringBuilder:
		b.ReserveData(bytes)
	case *array.ListBuilder:
		var items int64
		for _, count := range census.items().Counts {
			items += count
		}
		reserve(b.ValueBuilder(), census.items(), int(items), bytes)
	}
}

type unpacker = func(*packstream.Reader)

func packedAppender(b array.Builder, t schema.Type) unpacker {
	add := presentUnpacker(b, t)
	return func(r *packstream.Reader) {
		if r.Null() {
			b.AppendNull()
		} else {
			add(r)
		}
	}
}

func presentUnpacker(b array.Builder, t schema.Type) unpacker {
	unit := nanosPerUnit(t)
	switch b := b.(type) {
	case *array.BooleanBuilder:
		return func(r *packstream.Reader) { b.Append(r.Bool()) }
	case *array.Int64Builder:
		return func(r *packstream.Reader) { b.Append(r.Int()) }
	case *array.Float64Builder:
		return func(r *packstream.Reader) { b.Append(r.Float()) }
	case *array.Float32Builder:
		return func(r *packstream.Reader) { b.Append(float32(r.Float())) }
	case *array.StringBuilder:
		return func(r *packstream.Reader) { b.BinaryBuilder.Append(r.Bytes()) }
	case *array.BinaryBuilder:
		return func(r *packstream.Reader) { b.Append(r.Bytes()) }
	case *array.Date32Builder:
		return func(r *packstream.Reader) { b.Append(arrow.Date32(r.Date())) }
	case *array.Time64Builder:
		return func(r *packstream.Reader) { b.Append(arrow.Time64(int64(r.LocalTime()) / unit)) }
	case *array.TimestampBuilder:
		return func(r *packstream.Reader) { b.Append(timestamp(r.LocalDateTime(), unit)) }
	case *array.ListBuilder:
		return listUnpacker(b, t)
	case *array.StructBuilder:
		return structUnpacker(b, t)
	}
	return func(r *packstream.Reader) { r.Skip() }
}

func listUnpacker(b *array.ListBuilder, t schema.Type) unpacker {
	if t.Vector != "" {
		add := itemAppender(b.ValueBuilder())
		size := value.ItemBytes(t.Vector)
		return func(r *packstream.Reader) {
			b.Append(true)
			for _, data := r.Vector(); len(data) > 0; data = data[size:] {
				add(data[:size])
			}
		}
	}
	add := packedAppender(b.ValueBuilder(), *t.Elem)
	doubles, _ := b.ValueBuilder().(*array.Float64Builder)
	var run []float64
	return func(r *packstream.Reader) {
		b.Append(true)
		count := r.List()
		if doubles != nil {
			run = r.AppendFloats(run[:0], count)
			doubles.AppendValues(run, nil)
			count -= len(run)
		}
		for range count {
			add(r)
		}
	}
}

// itemAppender takes the bytes of one item of a vector.
func itemAppender(b array.Builder) func([]byte) {
	switch b := b.(type) {
	case *array.Float32Builder:
		return func(item []byte) { b.Append(math.Float32frombits(binary.BigEndian.Uint32(item))) }
	case *array.Float64Builder:
		return func(item []byte) { b.Append(math.Float64frombits(binary.BigEndian.Uint64(item))) }
	}
	add := integerAppender(b)
	return func(item []byte) { add(packstream.Signed(item)) }
}

func structUnpacker(b *array.StructBuilder, t schema.Type) unpacker {
	parts := newParts(b, t)
	switch t.Kind {
	case schema.KindTime:
		return func(r *packstream.Reader) { parts.addTime(r.Time()) }
	case schema.KindDuration:
		return func(r *packstream.Reader) { parts.addDuration(r.Duration()) }
	case schema.KindPoint:
		return func(r *packstream.Reader) { parts.addPoint(r.Point()) }
	}
	places := map[string]int{}
	fields := make([]unpacker, len(t.Fields))
	for i, field := range t.Fields {
		places[field.Name] = i
		fields[i] = packedAppender(b.FieldBuilder(i), field.Type)
	}
	return func(r *packstream.Reader) {
		b.Append(true)
		for range r.Map() {
			if i := places[string(r.Bytes())]; b.FieldBuilder(i).Len() < b.Len() {
				fields[i](r)
			} else { // a key that stands twice
				r.Skip()
			}
		}
		for i := range fields {
			if b.FieldBuilder(i).Len() < b.Len() {
				b.FieldBuilder(i).AppendNull()
			}
		}
	}
}
