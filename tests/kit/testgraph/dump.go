package testgraph

import (
	"fmt"
	"slices"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j/dbtype"

	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// The server's own text for a value shows its zone and every digit, and the driver's Go type shows its type.
const dumped = `[k IN keys(%[1]s) | [k, %[1]s[k], CASE
	WHEN toStringOrNull(%[1]s[k]) IS NOT NULL THEN toString(%[1]s[k])
	ELSE [item IN %[1]s[k] | toString(item)] END]]`

// Dump spells the whole database, our own nodes too, a line for each entity and in order. No code of ours reads it.
func (g *Graph) Dump(t testenv.T) (lines []string) {
	t.Helper()
	properties := func(list any) (texts []string) {
		for _, entry := range list.([]any) {
			name, v, text := entry.([]any)[0], entry.([]any)[1], entry.([]any)[2]
			if items, _ := v.([]any); len(items) > 0 {
				v = items[0]
			}
			switch v.(type) {
			case float64, dbtype.Point2D, dbtype.Point3D: // each Java spells them its own way
				text = fmt.Sprintf("%#v", entry.([]any)[1])
			}
			texts = append(texts, fmt.Sprintf("%s=%T %q", name, v, text))
		}
		return slices.Sorted(slices.Values(texts))
	}
	nodes := map[any]string{}
	for _, row := range g.Raw(t, "MATCH (n) RETURN id(n), labels(n), "+fmt.Sprintf(dumped, "n")) {
		var labels []string
		for _, label := range row[1].([]any) {
			labels = append(labels, label.(string))
		}
		slices.Sort(labels)
		nodes[row[0]] = fmt.Sprint(labels, properties(row[2]))
		lines = append(lines, nodes[row[0]])
	}
	for _, row := range g.Raw(t, "MATCH (s)-[r]->(t) RETURN id(s), id(t), type(r), "+fmt.Sprintf(dumped, "r")) {
		lines = append(lines, fmt.Sprint(nodes[row[0]], " -", row[2], properties(row[3]), "-> ", nodes[row[1]],
			" loop: ", row[0] == row[1]))
	}
	slices.Sort(lines)
	return lines
}
