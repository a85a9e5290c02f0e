package keys

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// Stored gives the kind of the stored keys: the caller's own if any of them has it, and null if there are none.
type Stored func(key Key, own schema.Kind) (schema.Kind, error)

// In asks a database, each question once.
func In(ctx context.Context, conn *neo.Conn) Stored {
	type question struct {
		key Key
		own schema.Kind
	}
	answers := map[question]schema.Kind{}
	return func(key Key, own schema.Kind) (schema.Kind, error) {
		if kind, asked := answers[question{key, own}]; asked {
			return kind, nil
		}
		kind, err := storedKind(ctx, conn, key, own)
		if err == nil {
			answers[question{key, own}] = kind
		}
		return kind, err
	}
}

// samples has a value of each kind that a cell of text can be inferred as.
var samples = map[schema.Kind]any{
	schema.KindBoolean: false, schema.KindInteger: int64(0), schema.KindFloat: 0.0, schema.KindString: "",
	schema.KindDate: schema.Date(0), schema.KindLocalTime: schema.LocalTime(0), schema.KindTime: schema.Time{},
	schema.KindLocalDateTime: schema.LocalDateTime{}, schema.KindDateTime: time.Unix(0, 0).UTC(),
}

// Probe asks a database about the stored keys of some entities.
type Probe struct {
	Conn *neo.Conn
	// Pattern matches the entities, as n.
	Pattern string
}

// Example gives the values of one entity that has all the properties, or nil.
func (p Probe) Example(ctx context.Context, properties ...string) (values []any, _ error) {
	parts := value.MapList(properties, func(name string) string { return "n." + neo.Quote(name) })
	cypher := fmt.Sprintf("MATCH %s WHERE %s IS NOT NULL RETURN %s LIMIT 1",
		p.Pattern, strings.Join(parts, " IS NOT NULL AND "), strings.Join(parts, ", "))
	rows, err := p.Conn.Rows(ctx, cypher, nil)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	for _, stored := range rows[0] {
		v, err := new(neo.Decoder).Decode(stored)
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}

// HasTypeOf tells whether any entity has a property of a value's type. Values of different types do not compare.
func (p Probe) HasTypeOf(ctx context.Context, property string, v any) (bool, error) {
	const compare = "MATCH %s WHERE n.%s >= $v OR n.%[2]s < $v RETURN 1 LIMIT 1"
	rows, err := p.Conn.Rows(ctx, fmt.Sprintf(compare, p.Pattern, neo.Quote(property)),
		map[string]any{"v": neo.ToDriver(v)})
	return len(rows) > 0, err
}

func storedKind(ctx context.Context, conn *neo.Conn, key Key, own schema.Kind) (schema.Kind, error) {
	probe := Probe{conn, "(n" + neo.Labels(key.Label) + ")"}
	if key.Label == "" {
		probe.Pattern = "()-[n" + neo.Labels(key.Type) + "]->()"
	}
	if samples[own] == nil || neo.CheckName(key.Label+key.Type) != nil || neo.CheckName(key.Property) != nil {
		return schema.KindNull, nil
	}
	example, err := probe.Example(ctx, key.Property)
	if example == nil {
		return schema.KindNull, err
	}
	if Alike(value.KindOf(example[0]), own) {
		return own, nil
	}
	// The stored keys may be of several types.
	found, err := probe.HasTypeOf(ctx, key.Property, samples[own])
	if err != nil || found {
		return own, err
	}
	return value.KindOf(example[0]), nil
}

// KindIn gives the kind of a column as a write sees it, or null if it has none or several.
func KindIn(s *arrow.Schema, name string) schema.Kind {
	at := s.FieldIndices(name)
	if len(at) == 0 {
		return schema.KindNull
	}
	field := s.Field(at[0])
	if declared, ok := field.Metadata.GetValue(column.DeclaredKey); ok {
		t, _ := schema.ParseType(declared) // one that is damaged has no kind
		return t.Kind
	}
	c, _ := schema.ColumnOf(field) // likewise
	if c.Type.Kind == schema.KindString && s.HasField(column.Companion(name)) {
		return schema.KindNull
	}
	return c.Type.Kind
}
