package document

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Encode gives a struct as Decode reads it, without its zero fields, and with a line for each entry of a list or map at
// the top. With escape, a ${NAME} in a value is kept from being expanded, unless it is a whole password.
func Encode(v any, escape bool) (_ []byte, err error) {
	e := &encoder{escape: escape}
	root := e.encode(reflect.ValueOf(v), field{})
	root.Style = 0
	for _, n := range root.Content {
		if len(n.Content) > 0 && (n.Kind == yaml.SequenceNode || n.Content[1].Kind == yaml.MappingNode) {
			n.Style = 0
		}
	}
	var out bytes.Buffer
	writer := yaml.NewEncoder(&out)
	writer.SetIndent(2)
	err = cmp.Or(e.err, writer.Encode(root), writer.Close())
	return out.Bytes(), err
}

type encoder struct {
	escape bool
	err    error
}

func collection(kind yaml.Kind) *yaml.Node { return &yaml.Node{Kind: kind, Style: yaml.FlowStyle} }

func scalar(tag, text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: text}
	if text == "<<" || strings.Contains(text, "\n") {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func (e *encoder) text(text string, f field) *yaml.Node {
	if f.env && e.escape && (f.key != "password" || !IsVariable(text)) {
		text = variable.ReplaceAllString(text, "$$$0")
	}
	return scalar("!!str", text)
}

func (e *encoder) encode(v reflect.Value, f field) *yaml.Node {
	n := collection(yaml.MappingNode)
	switch kind := v.Kind(); {
	case v.Type() == keyType:
		return e.key(v.Interface().(schema.Key))
	case f.isSwitch && kind == reflect.Pointer && v.Elem().IsZero():
		return e.encode(reflect.ValueOf(true), field{})
	case kind == reflect.Pointer:
		return e.encode(v.Elem(), f)
	case kind == reflect.Interface:
		found, err := value.FromGo(v.Interface())
		e.err = cmp.Or(e.err, err)
		return e.anyValue(found, f)
	case kind == reflect.Struct:
		for _, f := range fieldsOf(v.Type()) {
			item := v.FieldByIndex(f.index)
			isEmpty := (item.Kind() == reflect.Slice || item.Kind() == reflect.Map) && item.Len() == 0
			if !item.IsZero() && (!isEmpty || f.empty) {
				n.Content = append(n.Content, scalar("", f.key), e.encode(item, f))
			}
		}
		if f, ok := shortField(v.Type()); ok && len(n.Content) == 2 && n.Content[0].Value == f.key {
			return n.Content[1]
		}
	case kind == reflect.Slice && f.short && v.Len() == 1:
		return e.encode(v.Index(0), f)
	case kind == reflect.Slice:
		n.Kind = yaml.SequenceNode
		for _, item := range v.Seq2() {
			n.Content = append(n.Content, e.encode(item, f))
		}
	case kind == reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
		for _, key := range keys {
			n.Content = append(n.Content, scalar("!!str", key.String()), e.encode(v.MapIndex(key), f))
		}
	case kind == reflect.String:
		return e.text(v.String(), f)
	default:
		return scalar("", fmt.Sprint(v.Interface()))
	}
	return n
}

func (e *encoder) key(key schema.Key) *yaml.Node {
	n := collection(yaml.SequenceNode)
	if slices.ContainsFunc(key, func(part schema.KeyPart) bool { return part.Property != "" }) {
		n.Kind = yaml.MappingNode
	}
	for _, part := range key {
		if n.Kind == yaml.MappingNode {
			n.Content = append(n.Content, scalar("!!str", cmp.Or(part.Property, part.Column)))
		}
		n.Content = append(n.Content, scalar("!!str", part.Column))
	}
	return n
}

func (e *encoder) anyValue(v any, f field) *yaml.Node {
	switch v := v.(type) {
	case nil:
		return scalar("", "null")
	case string:
		return e.text(v, f)
	case bool, int64:
		return scalar("", value.Text(v))
	case float64:
		if text := value.Text(v); value.Finite(v) && strings.Contains(text, ".") {
			return scalar("", text)
		}
	case []any, map[string]any:
		f.short = false // without its brackets, a list would read back as its item
		return e.encode(reflect.ValueOf(v), f)
	}
	return scalar("!"+value.KindOf(v).String(), value.Text(v))
}
