// Package naming makes labels and types of the names of tables and columns.
package naming

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/gertd/go-pluralize"

	"github.com/cypherframe/cypherframe/internal/base/lists"
)

var (
	wordBreak = regexp.MustCompile(`([\p{Ll}\pN])(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})`)
	word      = regexp.MustCompile(`[\pL\pN\pM]+`)
)

// Words splits order_items, OrderItems and "ORDER ITEMS" alike, and gives them in lower case.
func Words(name string) []string {
	return word.FindAllString(strings.ToLower(wordBreak.ReplaceAllString(name, "$1$3 $2$4")), -1)
}

// Camel joins words as a label does.
func Camel(words []string) (name string) {
	for _, w := range words {
		letters := []rune(w)
		name += string(unicode.ToTitle(letters[0])) + string(letters[1:])
	}
	return name
}

// UpperSnake joins words as a type does.
func UpperSnake(words []string) string { return strings.ToUpper(strings.Join(words, "_")) }

var english = sync.OnceValue(func() *pluralize.Client {
	rules := pluralize.NewClient()
	rules.AddSingularRule(`(?i)(cache|sku)s$`, "$1")
	rules.AddUncountableRule(`(?i)^(gps|dns)$`)
	return rules
})

// Singular gives the words of a name, with the last in the singular.
func Singular(name string) []string {
	all := Words(name)
	// Data and media are what people call one of them.
	if last := len(all) - 1; last >= 0 && !strings.HasSuffix(all[last], "a") && len(all[last]) > 2 {
		all[last] = english().Singular(all[last])
	}
	return all
}

// Set gives out names that differ.
type Set map[string]bool

// First gives the first candidate that is free, or else the last with a number.
func (used Set) First(candidates ...string) string {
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

var (
	keyWords     = []string{"id", "fk", "key", "code", "no", "uuid", "ref"}
	prepositions = []string{"to", "by", "of", "in", "at", "on", "from", "for", "with"}
)

// Role gives the words of a column's name without those that only say that it is a key.
// It also tells whether the name looks like that of a key or a reference.
func Role(column string) (role []string, refers bool) {
	all := Words(column)
	role = all
	if len(role) > 0 && slices.Contains(keyWords, role[len(role)-1]) {
		role = role[:len(role)-1]
	}
	if len(role) > 0 && (role[0] == "fk" || role[0] == "id") {
		role = role[1:]
	}
	return role, len(role) < len(all) || endsInPreposition(role)
}

func endsInPreposition(role []string) bool {
	return len(role) > 1 && slices.Contains(prepositions, role[len(role)-1])
}

// Types gives the names for a foreign key's relationships, best first: artist_id makes HAS_ARTIST,
// and reports_to REPORTS_TO. Telling is the one of its columns that has a role, if there is one.
func Types(columns []string, telling, parentLabel string) []string {
	role, _ := Role(telling)
	if len(role) == 0 {
		role = Words(parentLabel)
	}
	if len(role) < 2 || role[0] != "has" && !endsInPreposition(role) {
		role = append([]string{"has"}, role...)
	}
	return []string{UpperSnake(role), UpperSnake(Words("has " + strings.Join(columns, " ")))}
}
