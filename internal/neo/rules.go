package neo

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file spells the statements that make constraints and indexes.

// on spells the entities of a rule, as n, and their properties.
func on(labels, types, properties []string) (pattern, list string) {
	quote := func(prefix, between string, names []string) string {
		quoted := make([]string, len(names))
		for i, name := range names {
			quoted[i] = prefix + Quote(name)
		}
		return strings.Join(quoted, between)
	}
	if pattern = "FOR (n:" + quote("", "|", labels) + ")"; len(types) > 0 {
		pattern = "FOR ()-[n:" + quote("", "|", types) + "]-()"
	}
	return pattern, quote("n.", ", ", properties)
}

func create(what, name, rest string) string {
	if name != "" {
		what += " " + Quote(name)
	}
	return "CREATE " + what + " IF NOT EXISTS " + rest
}

// CreateConstraint is safe to repeat.
func CreateConstraint(c schema.Constraint) string {
	pattern, properties := on([]string{c.Label}, nil, c.Properties)
	demand := map[string]string{"key": "NODE KEY", "exists": "NOT NULL", "type": ":: " + c.PropertyType}
	if c.Type != "" {
		pattern, _ = on(nil, []string{c.Type}, nil)
		demand["key"] = "RELATIONSHIP KEY"
	}
	cypher := create("CONSTRAINT", c.Name, fmt.Sprintf("%s REQUIRE (%s) IS %s", pattern, properties, cmp.Or(demand[c.Kind], "UNIQUE")))
	if strings.Contains(strings.ToUpper(c.PropertyType), "VECTOR") {
		return cypher25 + cypher
	}
	return cypher
}

// CreateIndex is safe to repeat.
func CreateIndex(x schema.Index) string {
	pattern, properties := on(x.Labels, x.Types, x.Properties)
	what, rest := strings.ToUpper(x.Kind)+" INDEX", pattern+" ON ("+properties+")"
	dialect := ""
	switch x.Kind {
	case "vector":
		if len(x.Properties) > 1 { // the others are for filters
			_, vector := on(nil, nil, x.Properties[:1])
			_, filters := on(nil, nil, x.Properties[1:])
			rest = pattern + " ON (" + vector + ") WITH [" + filters + "]"
		}
		if len(x.Labels)+len(x.Types)+len(x.Properties) > 2 {
			dialect = cypher25
		}
	case "", "range": // on 4.4 the plain form is a B-tree, the only kind that its queries use
		what = "INDEX"
	case "fulltext":
		rest = pattern + " ON EACH [" + properties + "]"
	}
	if len(x.Options) > 0 {
		rest += " OPTIONS " + Literal(map[string]any{"indexConfig": x.Options})
	}
	return dialect + create(what, x.Name, rest)
}

// Covering gives the constraints that each have a range index like x of their own.
func Covering(x schema.Index) (all []schema.Constraint) {
	if cmp.Or(x.Kind, "range") == "range" {
		for _, kind := range []string{"unique", "key"} {
			all = append(all, schema.Constraint{Kind: kind, Label: cmp.Or(x.Labels...), Type: cmp.Or(x.Types...), Properties: x.Properties})
		}
	}
	return all
}

// The server reads \u0027 as a quote, even after a backslash that is itself escaped.
var textEscapes = strings.NewReplacer(`\u`, `\u005C\u005Cu`, `\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`)

// Literal spells a value for a script, which has no parameters. All but numbers, booleans, lists and maps become text.
func Literal(given any) string {
	v, _ := value.FromGo(given) // what is no value is null, which the server refuses
	var items []string
	switch v := v.(type) {
	case nil, bool, int64, float64:
		return strings.Replace(value.Text(v), "e+", "e", 1)
	case []any:
		for _, item := range v {
			items = append(items, Literal(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			items = append(items, Quote(key)+": "+Literal(v[key]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return "'" + textEscapes.Replace(value.Text(v)) + "'"
}
