package sqldb

import (
	"cmp"
	"slices"

	"github.com/cypherframe/cypherframe/connectors/internal/naming"
	"github.com/cypherframe/cypherframe/internal/base/lists"
)

// This file makes labels and types of the names in a database.

// labels names every table, so that a table has the same label whichever others are chosen.
func labels(tables []*table, home string) map[*table]string {
	preferred := func(t *table) string { return cmp.Or(naming.Camel(naming.Singular(t.name)), t.name) }
	// The plain name goes to a table before a view, to the home schema, and to the name that needs no change.
	rank := func(t *table) (n int) {
		changed := preferred(t) != naming.Camel(naming.Words(t.name))
		for _, worse := range []bool{t.view || t.partition, t.schema != home, changed} {
			n *= 2
			if worse {
				n++
			}
		}
		return n
	}
	schemas := map[string][]string{}
	for _, t := range tables {
		schemas[preferred(t)] = lists.AddNew(schemas[preferred(t)], t.schema)
	}
	all := map[*table]string{}
	used := naming.Set{}
	for _, t := range slices.SortedStableFunc(slices.Values(tables),
		func(a, b *table) int { return rank(a) - rank(b) }) {
		prefix := ""
		if t.schema != home && len(schemas[preferred(t)]) > 1 {
			prefix = naming.Camel(naming.Words(t.schema))
		}
		all[t] = used.First(prefix+preferred(t), prefix+naming.Camel(naming.Words(t.name)))
	}
	return all
}

// types gives the names for a foreign key's relationships, best first.
func (k *foreignKey) types(parentLabel string) []string {
	// In (tenant, manager_id) to (tenant, id), the column that tells is the one with another name.
	distinctive := k.fields
	if len(distinctive) > 1 {
		distinctive = lists.Keep(distinctive, func(f *field) bool { return k.parent.field(f.name) == nil })
	}
	telling := ""
	if len(distinctive) == 1 {
		telling = distinctive[0].name
	}
	return naming.Types(names(k.fields), telling, parentLabel)
}
