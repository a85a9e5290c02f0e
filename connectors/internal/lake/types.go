package lake

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/schema"
)

var primitives = map[string]arrow.DataType{
	"string": arrow.BinaryTypes.String, "binary": arrow.BinaryTypes.Binary, "boolean": arrow.FixedWidthTypes.Boolean,
	"byte": arrow.PrimitiveTypes.Int8, "short": arrow.PrimitiveTypes.Int16,
	"integer": arrow.PrimitiveTypes.Int32, "long": arrow.PrimitiveTypes.Int64,
	"float": arrow.PrimitiveTypes.Float32, "double": arrow.PrimitiveTypes.Float64,
	"date": arrow.FixedWidthTypes.Date32, "void": arrow.Null,
	"timestamp":     &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
	"timestamp_ntz": &arrow.TimestampType{Unit: arrow.Microsecond},
}

var errSchema = errors.New("the schema in its log is damaged: copy the table again")

const maxDepth = 100

func parseSchema(text string) ([]arrow.Field, error) {
	var root map[string]any
	if json.Unmarshal([]byte(text), &root) != nil {
		return nil, errSchema
	}
	return parseFields(root["fields"], 0)
}

func parseFields(list any, depth int) (fields []arrow.Field, _ error) {
	items, _ := list.([]any)
	if len(items) == 0 {
		return nil, errSchema
	}
	if len(items) > limit.Columns {
		return nil, unsupported("more than " + value.Count(limit.Columns, "column"))
	}
	taken := map[string]bool{}
	for _, item := range items {
		field, _ := item.(map[string]any)
		name, ok := field["name"].(string)
		if !ok || taken[name] {
			return nil, errSchema
		}
		taken[name] = true
		if notes, _ := field["metadata"].(map[string]any); notes["delta.typeChanges"] != nil {
			return nil, unsupported(fmt.Sprintf("type widening (typeWidening) in %q", name))
		}
		t, err := parseType(field["type"], name, depth)
		if err != nil {
			return nil, err
		}
		fields = append(fields, arrow.Field{Name: name, Type: t, Nullable: true})
	}
	return fields, nil
}

func parseType(declared any, field string, depth int) (arrow.DataType, error) {
	if depth > maxDepth {
		return nil, unsupported(fmt.Sprintf("types that are nested more than %d deep", maxDepth))
	}
	nested, ok := declared.(map[string]any)
	if ok {
		declared = nested["type"]
	}
	name, _ := declared.(string)
	switch name {
	case "":
		return nil, errSchema
	case "struct":
		fields, err := parseFields(nested["fields"], depth+1)
		return arrow.StructOf(fields...), err
	case "array":
		elem, err := parseType(nested["elementType"], field, depth+1)
		if err != nil {
			return nil, err
		}
		return column.ListOf(arrow.Field{Type: elem, Nullable: true}), nil
	case "map":
		key, err := parseType(nested["keyType"], field, depth+1)
		if err != nil {
			return nil, err
		}
		item, err := parseType(nested["valueType"], field, depth+1)
		if err != nil {
			return nil, err
		}
		return arrow.MapOf(key, item), nil
	case "udt": // Spark's own, such as the vectors of its machine learning
		return parseType(nested["sqlType"], field, depth+1)
	}
	if t := primitives[name]; t != nil {
		return t, nil
	}
	var d arrow.Decimal128Type
	_, err := fmt.Sscanf(name, "decimal(%d,%d)", &d.Precision, &d.Scale)
	if err != nil || d.Precision < 1 || d.Precision > 38 || d.Scale < 0 || d.Scale > 38 {
		return nil, unsupported(fmt.Sprintf("the type %q in %q", name, field))
	}
	return &d, nil
}

// partition takes a column's values from the log. The names of folders are only a custom.
func partition(name string, fields []arrow.Field, root string, files []*file) (p glob.Partition, err error) {
	at := slices.IndexFunc(fields, func(f arrow.Field) bool { return strings.EqualFold(f.Name, name) })
	if at < 0 || arrow.IsNested(fields[at].Type.ID()) {
		return p, errSchema
	}
	p.Column, err = schema.ColumnOf(fields[at])
	p.Values = map[string]any{}
	for _, f := range files {
		text := f.partitionValue(name)
		if text == "" {
			continue
		}
		v, ok := parseValue(text, fields[at].Type, p.Type.Kind)
		if !ok {
			return p, fmt.Errorf("the log has %q for %s, which is no %s: write that partition again", text,
				f.Path, p.Type)
		}
		p.Values[root+f.Path] = v
	}
	return p, err
}

func (f *file) partitionValue(name string) string {
	for key, text := range f.PartitionValues {
		if strings.EqualFold(key, name) {
			return text
		}
	}
	return ""
}

var (
	number = regexp.MustCompile(`^[-+]?\d{0,80}\.?\d{0,80}([eE][-+]?\d{1,2})?$`)
	// escaped is how the deltalake package spells bytes. Spark writes them as they are.
	escaped = regexp.MustCompile(`^(\\u00[[:xdigit:]]{2})+$`)
)

// parseValue gives what the same value would be in a file.
func parseValue(text string, t arrow.DataType, kind schema.Kind) (any, bool) {
	switch t := t.(type) {
	case *arrow.BinaryType:
		if escaped.MatchString(text) {
			data, err := hex.DecodeString(strings.ReplaceAll(text, `\u00`, ""))
			return data, err == nil
		}
		return []byte(text), true
	case *arrow.Decimal128Type:
		n := new(big.Rat)
		if !number.MatchString(text) || n.UnmarshalText([]byte(text)) != nil {
			return nil, false
		}
		return n.FloatString(int(t.Scale)), true
	}
	v, ok := value.Parse(text, kind)
	if f, is := v.(float64); is && t.ID() == arrow.FLOAT32 {
		v = float64(float32(f))
	}
	if instant, is := v.(time.Time); is {
		v = instant.UTC()
	}
	return v, ok
}
