package offline

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/ddl"
	"github.com/cypherframe/cypherframe/schema"
)

// This file writes the importer's arguments, and the script to run after it.

const (
	argumentsName  = "import.args"
	scriptName     = "schema.cypher"
	enterpriseName = "schema-enterprise.cypher"
	usualBuffer    = 4 << 20
)

func (l *load) finish(ctx context.Context) error {
	renames := l.renames()
	needsEnterprise := slices.ContainsFunc(l.Constraints, func(c schema.Constraint) bool {
		return c.Kind != "" && c.Kind != "unique"
	})
	if needsEnterprise {
		l.Warn("some constraints need Neo4j Enterprise: there, run " + enterpriseName + " in place of " + scriptName)
	}
	watermarks, err := l.Complete()
	if err != nil {
		return err
	}
	texts := map[string][]string{scriptName: l.script(renames, watermarks, false)}
	if needsEnterprise {
		texts[enterpriseName] = l.script(renames, watermarks, true)
	}
	// The arguments come last, since nothing can be imported without them.
	texts[argumentsName] = l.arguments()
	for _, name := range slices.Backward(lists.SortedKeys(texts)) {
		err := l.write(ctx, name, func(w io.Writer) error {
			_, err := io.WriteString(w, strings.Join(texts[name], "\n")+"\n")
			return err
		})
		if err != nil {
			return err
		}
	}
	l.Made(fmt.Sprintf("importer's files: in %s, run neo4j-admin database import full DATABASE @%s, start the server, "+
		"on Enterprise run CREATE DATABASE if the name is new, and run %s", string(l.folder), argumentsName,
		scriptName))
	return nil
}

func (l *load) arguments() []string {
	lines := []string{
		"# In this folder: neo4j-admin database import full DATABASE @" + argumentsName,
		"--id-type=integer", "--input-encoding=UTF-8", fmt.Sprintf("--array-delimiter=U+%04X", delimiter),
		"--legacy-style-quoting=false",
		"--strict=true", "--bad-tolerance=0",
	}
	longest := 0
	for _, p := range l.parts() {
		longest = max(longest, p.longest)
	}
	// Its buffer must hold a line, in which every character may be a doubled quote.
	if 4*longest > usualBuffer {
		lines = append(lines, fmt.Sprint("--read-buffer-size=", 4*longest))
	}
	var multiline []string
	for _, p := range l.parts() {
		for _, name := range p.files {
			flag, _, _ := strings.Cut(name, "-")
			path := "./" + name // version 2026 takes no bare name
			lines = append(lines, "--"+flag+"="+path)
			if p.multiline {
				multiline = append(multiline, path)
			}
		}
	}
	if len(multiline) > 0 { // it reads these more slowly
		lines = append(lines, "--multiline-fields-format=v2", "--multiline-fields="+strings.Join(multiline, ","))
	}
	return lines
}

// renames gives the statements that put properties back from their stand-ins.
func (l *load) renames() (statements []string) {
	var renamed []string
	for pattern, parts := range map[string][]*part{"(n)": l.nodes, "()-[n]->()": l.relationships} {
		for _, p := range parts {
			for id := range p.used {
				if c := l.columns.all[id]; c.role == property && standIn(c.name) != c.name {
					renamed = append(renamed, c.name)
					statements = append(statements, fmt.Sprintf("MATCH %s WHERE n.%s IS NOT NULL "+
						"CALL { WITH n SET n.%s = n.%[2]s REMOVE n.%[2]s } IN TRANSACTIONS",
						pattern, standIn(c.name), neo.Quote(c.name)))
				}
			}
		}
	}
	if len(renamed) > 0 {
		names := value.List(slices.Compact(lists.Sorted(renamed)))
		l.Warn("the importer cannot read the names " + names + ": these properties get them from " + scriptName)
	}
	return slices.Compact(lists.Sorted(statements))
}

// rules gives the constraints and indexes that a load would make.
func (l *load) rules(enterprise bool) (constraints []schema.Constraint, indexes []schema.Index) {
	for _, c := range l.Constraints {
		if !enterprise && c.Unique() {
			c.Kind = ""
		}
		if enterprise || c.Unique() {
			constraints = append(constraints, c)
		}
	}
	// The keys were met in no fixed order.
	byConstraint := func(a, b *key) int { return strings.Compare(a.constraint().String(), b.constraint().String()) }
	for _, k := range slices.SortedFunc(slices.Values(l.keys.all[1:]), byConstraint) {
		switch {
		case k.declared || k.relationship:
		case k.unique || !k.shared:
			constraints = append(constraints, k.constraint())
		default:
			indexes = append(indexes, schema.Index{Labels: []string{k.token}, Properties: k.given})
		}
	}
	return constraints, slices.DeleteFunc(append(indexes, l.Indexes...), func(x schema.Index) bool {
		return slices.ContainsFunc(ddl.Covering(x), func(covering schema.Constraint) bool {
			return slices.ContainsFunc(constraints, func(c schema.Constraint) bool {
				return c.String() == covering.String()
			})
		})
	})
}

func (l *load) script(renames []string, watermarks map[string]string, enterprise bool) []string {
	constraints, indexes := l.rules(enterprise)
	statements := slices.Concat(renames, value.MapList(constraints, ddl.CreateConstraint),
		value.MapList(indexes, ddl.CreateIndex))
	statements = append(statements, "CALL db.awaitIndexes(604800)")
	for _, cypher := range l.After {
		statements = append(statements, strings.TrimRight(cypher, "; \t\r\n")+"\n") // it may end in a comment
	}
	for _, table := range lists.SortedKeys(watermarks) {
		entry := map[string]any{"version": neo.LedgerVersion, "kind": "watermark", "name": l.Name, "table": table}
		statements = append(statements, fmt.Sprintf("MERGE (entry:%s %s) ON CREATE SET entry.value = %s",
			neo.LedgerLabel, neo.Literal(entry), neo.Literal(watermarks[table])))
	}
	lines := []string{
		"// On Enterprise, first: cypher-shell -d system 'CREATE DATABASE `DATABASE` IF NOT EXISTS WAIT'",
		"// Once the server has started: cypher-shell -d DATABASE -f FILE",
	}
	for _, cypher := range statements {
		lines = append(lines, cypher+";")
	}
	return lines
}
