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

func presentAppender(b array.Builder, t schema.Type) func(any) {
	unit := int64(time.Microsecond)
	if t.Nanos {
		unit = 1
	}
	switch b := b.(type) {
	case *array.BooleanBuilder:
		return func(v any) { b.Append(v.(bool)) }
	case *array.Int64Builder:
		return func(v any) { b.Append(v.(int64)) }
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
		return func(v any) {
			seconds, nanos := instant(v)
			b.Append(arrow.Timestamp(seconds*(1e9/unit) + int64(nanos)/unit))
		}
	case *array.ListBuilder:
		add := appender(b.ValueBuilder(), *t.Elem)
		return func(v any) {
			b.Append(true)
			for _, item := range v.([]any) {
				add(item)
			}
		}
	case *array.StructBuilder:
		return structAppender(b, t)
	}
	return func(any) { b.AppendNull() }
}

func instant(v any) (seconds int64, nanos int) {
	if t, ok := v.(time.Time); ok {
		return t.Unix(), t.Nanosecond()
	}
	local := v.(schema.LocalDateTime)
	return local.Seconds, local.Nanos
}

func structAppender(b *array.StructBuilder, t schema.Type) func(any) {
	parts := make([]func(any), b.NumField())
	for i := range parts {
		part := schema.Type{Nanos: t.Nanos}
		if t.Kind == schema.KindMap {
			part = t.Fields[i].Type
		}
		parts[i] = appender(b.FieldBuilder(i), part)
	}
	small := func(i, n int) { b.FieldBuilder(i).(*array.Int32Builder).Append(int32(n)) }
	return func(v any) {
		b.Append(true)
		switch v := v.(type) {
		case schema.Time:
			parts[0](v.Clock)
			small(1, v.Offset)
		case schema.Duration:
			parts[0](v.Months)
			parts[1](v.Days)
			parts[2](v.Seconds)
			small(3, v.Nanos)
		case schema.Point:
			small(0, v.SRID)
			parts[1](v.X)
			parts[2](v.Y)
			if v.HasZ() {
				parts[3](v.Z)
			} else {
				parts[3](nil)
			}
		case map[string]any:
			for i, field := range t.Fields {
				parts[i](v[field.Name])
			}
		}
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
