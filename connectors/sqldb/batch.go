package sqldb

import (
	"bytes"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file gathers rows into chunks. Nearly every cell is of its column's type, and goes
// straight into Arrow. From the first that is not, a chunk's column is kept as values.

const batchRows, batchBytes = 16 << 10, 8 << 20

type columnBuffer struct {
	*output
	// builder is nil where no cell is direct.
	builder array.Builder
	values  []any
	boxed   bool
}

func newColumnBuffer(o *output) *columnBuffer {
	buffer := &columnBuffer{output: o}
	if o.direct && o.at >= 0 && o.fallback == nil && (o.cast == nil || o.cast.Kind == o.kind) {
		buffer.builder = array.NewBuilder(column.Memory, buffer.field().Type)
	}
	buffer.boxed = buffer.builder == nil
	return buffer
}

func (c *columnBuffer) field() arrow.Field {
	return schema.Column{Name: c.name, Type: c.neo4j()}.ArrowField()
}

// add gives about the bytes that the cell takes.
func (c *columnBuffer) add(cells []any) (size int, _ error) {
	if !c.boxed {
		if size, ok := c.addDirectly(cells[c.at]); ok {
			return size, nil
		}
		a := c.builder.NewArray()
		c.values = column.Values(column.Get(c.field(), a), a.Len())
		c.boxed = true
	}
	v, err := c.value(cells)
	c.values = append(c.values, v)
	return value.Size(v), err
}

func (c *columnBuffer) addDirectly(cell any) (size int, ok bool) {
	const fixed = 8
	if cell == nil {
		c.builder.AppendNull()
		return fixed, true
	}
	text, spelled := cell.([]byte)
	switch b := c.builder.(type) {
	case *array.StringBuilder:
		if c.padded {
			text = bytes.TrimRight(text, " ")
		}
		ok = spelled && utf8.Valid(text)
		if ok {
			b.BinaryBuilder.Append(text)
		}
	case *array.Int64Builder:
		n, isNumber := cell.(int64)
		ok = isNumber
		if spelled {
			var err error
			n, err = strconv.ParseInt(string(text), 10, 64)
			ok = err == nil
		}
		if ok {
			b.Append(n)
		}
	case *array.Date32Builder:
		var micros int64
		micros, ok = usualInstant(text)
		if ok {
			b.Append(arrow.Date32(micros / (24 * time.Hour).Microseconds()))
		}
	case *array.TimestampBuilder:
		var micros int64
		micros, ok = usualInstant(text)
		if ok {
			b.Append(arrow.Timestamp(micros))
		}
	}
	return fixed + len(text), ok
}

// usualInstant reads 2024-12-31, which may go on with 23:59:59, up to six more digits, and +00.
func usualInstant(text []byte) (micros int64, ok bool) {
	const pattern, longest = "0000-00-00 00:00:00.000000", 26
	if n := len(text) - len("+00"); n > len(time.DateOnly) && string(text[n:]) == "+00" {
		text = text[:n]
	}
	if len(text) != len(time.DateOnly) && len(text) < len(time.DateTime) || len(text) > longest {
		return 0, false
	}
	var parts [7]int
	part := 0
	for i, c := range text {
		if digit := c - '0'; pattern[i] == '0' && digit <= 9 {
			parts[part] = parts[part]*10 + int(digit)
			continue
		}
		if c != pattern[i] {
			return 0, false
		}
		part++
	}
	for i := len(text); i < longest && parts[6] > 0; i++ {
		parts[6] *= 10
	}
	t := time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], parts[6]*1000, time.UTC)
	// Beyond these years, the type of a column depends on its other values.
	usualYear := parts[0] > 1700 && parts[0] < 2200
	validMonth := parts[1] >= 1 && parts[1] <= 12
	validDay := parts[2] >= 1 && parts[2] <= 28 || t.Day() == parts[2]
	return t.UnixMicro(), usualYear && validMonth && validDay && parts[3] < 24
}

// chunkOf empties the buffers.
func chunkOf(buffers []*columnBuffer, rows int) column.Chunk {
	var names []string
	var boxed [][]any
	for _, buffer := range buffers {
		if buffer.boxed {
			names = append(names, buffer.name)
			boxed = append(boxed, buffer.values)
		}
	}
	chunk := column.NewChunk(names, boxed, rows)
	fields := chunk.Record.Schema().Fields()
	arrays := chunk.Record.Columns()
	for _, buffer := range buffers {
		if !buffer.boxed {
			a := buffer.builder.NewArray()
			census := &column.Census{}
			census.Counts[buffer.kind] = int64(a.Len() - a.NullN())
			fields = append(fields, buffer.field())
			arrays = append(arrays, a)
			chunk.Censuses[buffer.name] = census
			buffer.builder.Reserve(rows)
			if texts, ok := a.(*array.String); ok {
				buffer.builder.(*array.StringBuilder).ReserveData(len(texts.ValueBytes()) * 9 / 8)
			}
		}
		clear(buffer.values)
		buffer.values = buffer.values[:0]
		buffer.boxed = buffer.builder == nil
	}
	chunk.Record = array.NewRecord(arrow.NewSchema(fields, nil), arrays, int64(rows))
	return chunk
}
