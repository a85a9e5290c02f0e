package neo

import (
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// InCypher25 marks a generated statement that Cypher 5 cannot spell.
func InCypher25(cypher string) string { return Cypher25 + cypher }

// The server reads \u0027 as a quote, even after a backslash that is itself escaped.
var textEscapes = strings.NewReplacer(`\u`, `\u005C\u005Cu`, `\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`)

// Literal spells a value for a script, which has no parameters. All but numbers, booleans, lists and maps become text.
func Literal(given any) string {
	v, _ := value.FromGo(given) // what is no value is null, which the server refuses
	switch v := v.(type) {
	case nil, bool, int64, float64:
		return strings.Replace(value.Text(v), "e+", "e", 1)
	case []any:
		return "[" + strings.Join(value.MapList(v, Literal), ", ") + "]"
	case map[string]any:
		var items []string
		for _, key := range lists.SortedKeys(v) {
			items = append(items, Quote(key)+": "+Literal(v[key]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return "'" + textEscapes.Replace(value.Text(v)) + "'"
}
