package scan

import (
	"fmt"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// The driver builds a local datetime in the host's time zone, which shifts a time that a change of clocks skips.
// A Reader whose Decoder has doubts therefore refuses the pack, and has the server send such values as text.

// TimeAsText rewrites the Cypher for a value: a local datetime, or a list of them, comes as text inside a map.
func TimeAsText(cypher string) string {
	// Values of different types do not compare, which makes this a test of type on every version.
	const earliest = "localdatetime('-999999999-01-01T00:00')"
	return fmt.Sprintf("CASE WHEN %[1]s >= %[2]s THEN {local: toString(%[1]s)} "+
		"WHEN %[1]s >= [%[2]s] THEN {local: [_item IN %[1]s | toString(_item)]} ELSE %[1]s END", cypher, earliest)
}

// TimesAsText does so for each value of a map. Cypher cannot build a map, so it comes as a list of pairs.
func TimesAsText(cypher string) string {
	return fmt.Sprintf("[_map IN [%s] | [_key IN keys(_map) | [_key, %s]]][0]", cypher, TimeAsText("_map[_key]"))
}

// Properties takes a map, or the pairs of TimesAsText.
func Properties(sent any) map[string]any {
	if properties, isMap := sent.(map[string]any); isMap {
		return properties
	}
	pairs, _ := sent.([]any)
	properties := make(map[string]any, len(pairs))
	for _, pair := range pairs {
		properties[pair.([]any)[0].(string)] = pair.([]any)[1]
	}
	return properties
}

// Decoder turns the driver's values of properties into ours.
type Decoder struct {
	neo.Decoder
	// TimesAsText is set for the rows of a query that uses the functions above.
	TimesAsText bool
}

// Decode takes the value of one property.
func (d *Decoder) Decode(v any) (any, error) {
	v, err := d.Decoder.Decode(v)
	if err != nil || !d.TimesAsText {
		return v, err
	}
	// No property is a map, so a map is a local datetime.
	wrapped, ok := v.(map[string]any)
	if !ok {
		return v, nil
	}
	t := schema.Type{Kind: schema.KindLocalDateTime}
	if value.KindOf(wrapped["local"]) == schema.KindList {
		return value.Cast(wrapped["local"], schema.Type{Kind: schema.KindList, Elem: &t})
	}
	return value.Cast(wrapped["local"], t)
}
