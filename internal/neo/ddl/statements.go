// Package ddl spells and makes constraints and indexes, on every version and edition of Neo4j.
package ddl

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// on spells the entities of a rule, as n, and their properties.
func on(labels, types, properties []string) (pattern, list string) {
	quote := func(prefix, between string, names []string) string {
		quoted := value.MapList(names, func(name string) string { return prefix + neo.Quote(name) })
		return strings.Join(quoted, between)
	}
	pattern = "FOR (n:" + quote("", "|", labels) + ")"
	if len(types) > 0 {
		pattern = "FOR ()-[n:" + quote("", "|", types) + "]-()"
	}
	return pattern, quote("n.", ", ", properties)
}

func create(what, name, rest string) string {
	if name != "" {
		what += " " + neo.Quote(name)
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
	cypher := create("CONSTRAINT", c.Name,
		fmt.Sprintf("%s REQUIRE (%s) IS %s", pattern, properties, cmp.Or(demand[c.Kind], "UNIQUE")))
	if strings.Contains(strings.ToUpper(c.PropertyType), "VECTOR") {
		return neo.InCypher25(cypher)
	}
	return cypher
}

// CreateIndex is safe to repeat.
func CreateIndex(x schema.Index) string {
	pattern, properties := on(x.Labels, x.Types, x.Properties)
	what := strings.ToUpper(x.Kind) + " INDEX"
	rest := pattern + " ON (" + properties + ")"
	switch x.Kind {
	case "vector":
		if len(x.Properties) > 1 { // the others are for filters
			_, vector := on(nil, nil, x.Properties[:1])
			_, filters := on(nil, nil, x.Properties[1:])
			rest = pattern + " ON (" + vector + ") WITH [" + filters + "]"
		}
	case "", "range": // on 4.4 the plain form is a B-tree, the only kind that its queries use
		what = "INDEX"
	case "fulltext":
		rest = pattern + " ON EACH [" + properties + "]"
	}
	if len(x.Options) > 0 {
		rest += " OPTIONS " + neo.Literal(map[string]any{"indexConfig": x.Options})
	}
	cypher := create(what, x.Name, rest)
	if x.Kind == "vector" && len(x.Labels)+len(x.Types)+len(x.Properties) > 2 {
		return neo.InCypher25(cypher)
	}
	return cypher
}

// Covering gives the constraints that each have a range index like x of their own.
func Covering(x schema.Index) (all []schema.Constraint) {
	if cmp.Or(x.Kind, "range") == "range" {
		for _, kind := range []string{"unique", "key"} {
			all = append(all, schema.Constraint{
				Kind: kind, Label: cmp.Or(x.Labels...), Type: cmp.Or(x.Types...), Properties: x.Properties,
			})
		}
	}
	return all
}

// IndexOf spells the range index that a uniqueness constraint has of its own, as Index.String does.
func IndexOf(c schema.Constraint) string {
	return schema.Index{Labels: []string{c.Label}, Types: []string{c.Type}, Properties: c.Properties}.String()
}

// DropConstraint gives a statement that is safe to repeat.
func DropConstraint(name string) string { return "DROP CONSTRAINT " + neo.Quote(name) + " IF EXISTS" }

// DropIndex gives a statement that is safe to repeat.
func DropIndex(name string) string { return "DROP INDEX " + neo.Quote(name) + " IF EXISTS" }
