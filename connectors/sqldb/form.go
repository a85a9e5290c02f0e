package sqldb

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/cypherframe/cypherframe/schema"
)

// form is what a database's tables can hold.
type form struct {
	product string
	// typeOf spells a column's type.
	typeOf func(c *graphColumn) string
	// rich is set where there are arrays, intervals and times with an offset. Elsewhere those are text.
	rich bool
	// holdsFloat tells whether a float stays as it is.
	holdsFloat func(f float64) bool
	// noNUL is set where text cannot have that character.
	noNUL bool
	// utc follows a datetime, and hexMark comes before bytes.
	utc, hexMark string

	mostColumns, mostReferences int
	// keyBytes is the room in an index, and keySize gives what a column of text takes of it.
	keyBytes int
	keySize  func(p *profile) int

	// fold gives the same text for the names that the database takes for one.
	fold func(name string) string
	// mend, if set, changes what the database refuses in a name.
	mend func(name string, ofTable bool) string
	// longestName counts bytes.
	longestName     int
	reservedColumns []string
	// setUp readies a connection for writing.
	setUp []string
	// relations takes a schema, and gives each name that a table cannot also have, and 1 if it is a table's.
	relations string
	// dependents takes a schema. It gives each foreign key or view that keeps one of its tables from being dropped:
	// that table, the other, and 1 if the other is in the same schema.
	dependents string
}

// identifiers gives out the names of one schema's tables, or of one table's columns.
type identifiers struct {
	*form
	ofTables bool
	taken    map[string]bool
}

func (f *form) tableNames() *identifiers {
	return &identifiers{f, true, map[string]bool{f.fold(ownTable): true}}
}

func (f *form) columnNames() *identifiers {
	n := &identifiers{f, false, map[string]bool{}}
	for _, name := range f.reservedColumns {
		n.taken[f.fold(name)] = true
	}
	return n
}

// legal gives the nearest name that the database keeps as it is. A long one ends in a hash of the whole,
// so that it does not depend on which others there are.
func (n *identifiers) legal(wish, suffix string) string {
	name := strings.ReplaceAll(wish, "\x00", "_")
	if n.mend != nil {
		name = n.mend(name, n.ofTables)
	}
	if n.ofTables && stagedName.MatchString(name) {
		name += "_"
	}
	if len(name)+len(suffix) <= n.longestName {
		return name + suffix
	}
	suffix = fmt.Sprintf("_%08x%s", uint32(xxh3.HashString(wish)), suffix)
	end := n.longestName - len(suffix)
	for !utf8.RuneStart(name[end]) {
		end--
	}
	return name[:end] + suffix
}

func (n *identifiers) take(wish string) string {
	name := n.legal(wish, "")
	for i := 2; n.taken[n.fold(name)]; i++ {
		name = n.legal(wish, fmt.Sprint("_", i))
	}
	n.taken[n.fold(name)] = true
	return name
}

// takeAll first serves the wishes that can be granted as they are.
func (n *identifiers) takeAll(wishes []string) []string {
	given := make([]string, len(wishes))
	for i, wish := range wishes {
		if n.legal(wish, "") == wish && !n.taken[n.fold(wish)] {
			given[i] = n.take(wish)
		}
	}
	for i, wish := range wishes {
		if given[i] == "" {
			given[i] = n.take(wish)
		}
	}
	return given
}

// canIdentify tells the kinds that every database indexes, and takes for equal only where Neo4j does.
func canIdentify(c *graphColumn) bool {
	unfit := []schema.Kind{schema.KindDuration, schema.KindTime, schema.KindPoint}
	return !c.list && c.Exact == "" && !slices.Contains(unfit, c.kind)
}
