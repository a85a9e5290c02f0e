package sqldb

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/gertd/go-pluralize"

	"github.com/cypherframe/cypherframe/internal/base/lists"
)

// This file makes labels and types of the names in a database.

var (
	wordBreak = regexp.MustCompile(`([\p{Ll}\pN])(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})`)
	word      = regexp.MustCompile(`[\pL\pN\pM]+`)
)

// words splits order_items, OrderItems and "ORDER ITEMS" alike, and gives them in lower case.
func words(name string) []string {
	return word.FindAllString(strings.ToLower(wordBreak.ReplaceAllString(name, "$1$3 $2$4")), -1)
}

func camel(words []string) (name string) {
	for _, w := range words {
		letters := []rune(w)
		name += string(unicode.ToTitle(letters[0])) + string(letters[1:])
	}
	return name
}

func upperSnake(words []string) string { return strings.ToUpper(strings.Join(words, "_")) }

var english = sync.OnceValue(func() *pluralize.Client {
	rules := pluralize.NewClient()
	rules.AddSingularRule(`(?i)(cache|sku)s$`, "$1")
	rules.AddUncountableRule(`(?i)^(gps|dns)$`)
	return rules
})

func singular(name string) []string {
	all := words(name)
	// Data and media are what people call one of them.
	if last := len(all) - 1; last >= 0 && !strings.HasSuffix(all[last], "a") && len(all[last]) > 2 {
		all[last] = english().Singular(all[last])
	}
	return all
}

// nameSet gives out names that differ.
type nameSet map[string]bool

// first gives the first candidate that is free, or else the last with a number.
func (used nameSet) first(candidates ...string) string {
	candidates = lists.Without(candidates, "")
	name := candidates[0]
	for i := 1; used[name]; i++ {
		name = fmt.Sprint(candidates[len(candidates)-1], "_", i-len(candidates)+2)
		if i < len(candidates) {
			name = candidates[i]
		}
	}
	used[name] = true
	return name
}

// labels names every table, so that a table has the same label whichever others are chosen.
func labels(tables []*table, home string) map[*table]string {
	preferred := func(t *table) string { return cmp.Or(camel(singular(t.name)), t.name) }
	// The plain name goes to a table before a view, to the home schema, and to the name that needs no change.
	rank := func(t *table) (n int) {
		for _, worse := range []bool{t.view || t.partition, t.schema != home, preferred(t) != camel(words(t.name))} {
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
	used := nameSet{}
	for _, t := range slices.SortedStableFunc(slices.Values(tables),
		func(a, b *table) int { return rank(a) - rank(b) }) {
		prefix := ""
		if t.schema != home && len(schemas[preferred(t)]) > 1 {
			prefix = camel(words(t.schema))
		}
		all[t] = used.first(prefix+preferred(t), prefix+camel(words(t.name)))
	}
	return all
}

var (
	keyWords     = []string{"id", "fk", "key", "code", "no", "uuid", "ref"}
	prepositions = []string{"to", "by", "of", "in", "at", "on", "from", "for", "with"}
)

// types gives the names for a foreign key's relationships, best first: artist_id makes HAS_ARTIST,
// and reports_to REPORTS_TO.
func (k *foreignKey) types(parentLabel string) []string {
	// In (tenant, manager_id) to (tenant, id), the column that tells is the one with another name.
	distinctive := k.fields
	if len(distinctive) > 1 {
		distinctive = lists.Keep(distinctive, func(f *field) bool { return k.parent.field(f.name) == nil })
	}
	var role []string
	if len(distinctive) == 1 {
		role = words(distinctive[0].name)
	}
	if len(role) > 0 && slices.Contains(keyWords, role[len(role)-1]) {
		role = role[:len(role)-1]
	}
	if len(role) > 0 && (role[0] == "fk" || role[0] == "id") {
		role = role[1:]
	}
	if len(role) == 0 {
		role = words(parentLabel)
	}
	if len(role) < 2 || role[0] != "has" && !slices.Contains(prepositions, role[len(role)-1]) {
		role = append([]string{"has"}, role...)
	}
	return []string{upperSnake(role), upperSnake(words("has " + strings.Join(names(k.fields), " ")))}
}
