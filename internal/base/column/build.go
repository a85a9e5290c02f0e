package column

import (
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Memory is garbage-collected, so nothing built with it needs a Release.
var Memory memory.Allocator = memory.NewGoAllocator()

// TextType is the type of a column of strings.
var TextType = schema.Type{Kind: schema.KindString}

// Build makes an array of type t, which a Census of the values, or of more, gave.
func Build(t schema.Type, values []any) arrow.Array {
	b := NewBuilder(t)
	b.builder.Reserve(len(values))
	if texts, ok := b.builder.(*array.StringBuilder); ok {
		size := 0
		for _, v := range values {
			text, _ := v.(string)
			size += len(text)
		}
		texts.ReserveData(size)
	}
	for _, v := range values {
		b.Append(v)
	}
	return b.Array()
}

// Builder makes arrays one value at a time.
type Builder struct {
	builder array.Builder
	// Append takes nil, or a value that a Census which gave the builder's type has seen.
	Append func(any)
}

// NewBuilder starts an array of type t.
func NewBuilder(t schema.Type) *Builder {
	b := array.NewBuilder(Memory, schema.Column{Type: t}.ArrowField().Type)
	return &Builder{builder: b, Append: appender(b, t)}
}

// Array gives the values appended since its last call.
func (b *Builder) Array() arrow.Array { return b.builder.NewArray() }

func appender(b array.Builder, t schema.Type) func(any) {
	add := presentAppender(b, t)
	return func(v any) {
		if v == nil {
			b.AppendNull()
		} else {
			add(v)
		}
	}
}

func nanosPerUnit(t schema.Type) int64 {
	if t.Nanos {
		return 1
	}
	return int64(time.Microsecond)
}

func presentAppender(b array.Builder, t schema.Type) func(any) {
	unit := nanosPerUnit(t)
	switch b := b.(type) {
	case *array.BooleanBuilder:
		return func(v any) { b.Append(v.(bool)) }
	case *array.Int64Builder:
		return func(v any) { b.Append(v.(int64)) }
	case *array.Int8Builder, *array.Int16Builder, *array.Int32Builder:
		add := integerAppender(b)
		return func(v any) { add(v.(int64)) }
	case *array.Float64Builder:
		return func(v any) {
			f, ok := v.(float64)
			if !ok { // the census was widened
				f = float64(v.(int64))
			}
			b.Append(f)
		}
	case *array.Float32Builder:
		return func(v any) { b.Append(float32(v.(float64))) }
	case *array.StringBuilder:
		return func(v any) { b.Append(value.Text(v)) }
	case *array.BinaryBuilder:
		return func(v any) { b.Append(v.([]byte)) }
	case *array.Date32Builder:
		return func(v any) { b.Append(arrow.Date32(v.(schema.Date))) }
	case *array.Time64Builder:
		return func(v any) { b.Append(arrow.Time64(int64(v.(schema.LocalTime)) / unit)) }
	case *array.TimestampBuilder:
		return func(v any) { b.Append(timestamp(instant(v), unit)) }
	case *array.ListBuilder:
		add := appender(b.ValueBuilder(), *t.Elem)
		return func(v any) {
			b.Append(true)
			for _, item := range value.Listed(v).([]any) {
				add(item)
			}
		}
	case *array.StructBuilder:
		return structAppender(b, t)
	}
	return func(any) { b.AppendNull() }
}

// integerAppender is for the items of a vector, which fit their width.
func integerAppender(b array.Builder) func(int64) {
	switch b := b.(type) {
	case *array.Int8Builder:
		return func(n int64) { b.Append(int8(n)) }
	case *array.Int16Builder:
		return func(n int64) { b.Append(int16(n)) }
	case *array.Int32Builder:
		return func(n int64) { b.Append(int32(n)) }
	}
	return b.(*array.Int64Builder).Append
}

// instant gives a datetime in UTC, or a local one as it is.
func instant(v any) schema.LocalDateTime {
	if t, ok := v.(time.Time); ok {
		return schema.LocalDateTime{Seconds: t.Unix(), Nanos: t.Nanosecond()}
	}
	return v.(schema.LocalDateTime)
}

func timestamp(t schema.LocalDateTime, unit int64) arrow.Timestamp {
	return arrow.Timestamp(t.Seconds*(1e9/unit) + int64(t.Nanos)/unit)
}

func structAppender(b *array.StructBuilder, t schema.Type) func(any) {
	parts := newParts(b, t)
	switch t.Kind {
	case schema.KindTime:
		return func(v any) { parts.addTime(v.(schema.Time)) }
	case schema.KindDuration:
		return func(v any) { parts.addDuration(v.(schema.Duration)) }
	case schema.KindPoint:
		return func(v any) { parts.addPoint(v.(schema.Point)) }
	}
	fields := make([]func(any), len(t.Fields))
	for i, field := range t.Fields {
		fields[i] = appender(b.FieldBuilder(i), field.Type)
	}
	return func(v any) {
		b.Append(true)
		for i, field := range t.Fields {
			fields[i](v.(map[string]any)[field.Name])
		}
	}
}

// parts builds the structs that stand for one value.
type parts struct {
	*array.StructBuilder
	unit int64
}

func newParts(b *array.StructBuilder, t schema.Type) parts { return parts{b, nanosPerUnit(t)} }

func (p parts) small(i, n int)         { p.FieldBuilder(i).(*array.Int32Builder).Append(int32(n)) }
func (p parts) integer(i int, n int64) { p.FieldBuilder(i).(*array.Int64Builder).Append(n) }
func (p parts) float(i int, f float64) { p.FieldBuilder(i).(*array.Float64Builder).Append(f) }

func (p parts) addTime(v schema.Time) {
	p.Append(true)
	p.FieldBuilder(0).(*array.Time64Builder).Append(arrow.Time64(int64(v.Clock) / p.unit))
	p.small(1, v.Offset)
}

func (p parts) addDuration(v schema.Duration) {
	p.Append(true)
	p.integer(0, v.Months)
	p.integer(1, v.Days)
	p.integer(2, v.Seconds)
	p.small(3, v.Nanos)
}

func (p parts) addPoint(v schema.Point) {
	p.Append(true)
	p.small(0, v.SRID)
	p.float(1, v.X)
	p.float(2, v.Y)
	if v.HasZ() {
		p.float(3, v.Z)
	} else {
		p.FieldBuilder(3).AppendNull()
	}
}

// asStored gives what v reads back as from a column of type t.
func asStored(v any, t schema.Type) any {
	if v != nil && t.Kind == schema.KindString {
		return value.Text(v)
	}
	switch v := v.(type) {
	case int64:
		if t.Kind == schema.KindFloat {
			return float64(v)
		}
	case time.Time:
		if location, err := value.Location(t.Zone); err == nil {
			return v.In(location)
		}
	case value.Vector:
		return v.Items()
	case []any:
		if t.Elem != nil {
			return value.MapList(v, func(item any) any { return asStored(item, *t.Elem) })
		}
	case map[string]any:
		entries := make(map[string]any, len(v))
		for _, field := range t.Fields {
			entries[field.Name] = asStored(v[field.Name], field.Type)
		}
		return entries
	}
	return v
}

// BuildCompanion holds the values that a column of type t changes, and null for the others.
func BuildCompanion(t schema.Type, values []any) arrow.Array {
	b := NewBuilder(TextType)
	for _, v := range values {
		if value.Same(asStored(v, t), v) {
			b.Append(nil)
		} else {
			b.Append(value.Tagged(v))
		}
	}
	return b.Array()
}
