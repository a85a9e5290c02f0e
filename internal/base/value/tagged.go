package value

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/cypherframe/cypherframe/schema"
)

// Tagged spells v as JSON that keeps every type: {"integer":"42"}, {"list":[{"float":"1.0"}]}.
// Companion columns store this form, so it must stay readable for good.
func Tagged(v any) string { return jsonText(tag(v)) }

// vectorTag is followed by the type of the items.
const vectorTag = "vector."

func tag(v any) any {
	var content any
	switch v := v.(type) {
	case nil:
		return nil
	case Vector:
		return map[string]any{vectorTag + v.Type: MapList(v.Items(), tag)}
	case []any:
		content = MapList(v, tag)
	case map[string]any:
		content = mapEntries(v, tag)
	default:
		content = Text(v)
	}
	return map[string]any{KindOf(v).String(): content}
}

var errTagged = errors.New(`not a value with its type, such as {"integer":"42"}`)

// ParseTagged is the reverse of Tagged.
func ParseTagged(text string) (any, error) {
	var tagged any
	if json.Unmarshal([]byte(text), &tagged) != nil {
		return nil, errTagged
	}
	var failure error
	var untag func(any) any
	untag = func(v any) any {
		if wrapper, _ := v.(map[string]any); len(wrapper) == 1 {
			for name, content := range wrapper {
				switch content := content.(type) {
				case []any:
					items := MapList(content, untag)
					itemType, isVector := strings.CutPrefix(name, vectorTag)
					if !isVector {
						return items
					}
					if vector, ok := VectorOf(itemType, items); ok {
						return vector
					}
				case map[string]any:
					return mapEntries(content, untag)
				case string:
					t, err := schema.ParseType(name)
					if parsed, ok := Parse(content, t.Kind); ok && err == nil {
						return parsed
					}
				}
			}
		}
		if v != nil {
			failure = errTagged
		}
		return nil
	}
	v := untag(tagged)
	return v, failure
}
