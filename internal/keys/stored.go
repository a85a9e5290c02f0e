package keys

import (
	"context"
	"fmt"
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

func storedKind(ctx context.Context, conn *neo.Conn, key Key, own schema.Kind) (schema.Kind, error) {
	match := "MATCH (n" + neo.Labels(key.Label) + ")"
	if key.Label == "" {
		match = "MATCH ()-[n" + neo.Labels(key.Type) + "]->()"
	}
	if samples[own] == nil || neo.CheckName(key.Label+key.Type) != nil || neo.CheckName(key.Property) != nil {
		return schema.KindNull, nil
	}
	property := "n." + neo.Quote(key.Property)
	rows, err := conn.Rows(ctx, fmt.Sprintf("%s WHERE %s IS NOT NULL RETURN %[2]s LIMIT 1", match, property), nil)
	if err != nil || len(rows) == 0 {
		return schema.KindNull, err
	}
	example, err := new(neo.Decoder).Decode(rows[0][0])
	if err != nil || Alike(value.KindOf(example), own) {
		return own, err
	}
	// The stored keys may be of several types. Values of different types do not compare.
	rows, err = conn.Rows(ctx, fmt.Sprintf("%s WHERE %[2]s >= $v OR %[2]s < $v RETURN 1 LIMIT 1", match, property),
		map[string]any{"v": neo.ToDriver(samples[own])})
	if err != nil || len(rows) > 0 {
		return own, err
	}
	return value.KindOf(example), nil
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
