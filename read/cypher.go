package read

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/internal/neo/scan"
)

// item is one element of the list that the server builds for each row.
type item struct {
	cypher string
	// name is the item's column. It is empty for a map of all the properties of a part.
	name   string
	prefix string
	// usual, in PackStream, stands in for a null, which the server sends in its place.
	usual []byte
}

// column finds the Cypher behind a column's name. If brief, it may leave out a usual value.
func (t *table) column(name string, brief bool) (item, error) {
	owner, property := t.parts[0], name
	var reserved []string
	for _, p := range t.parts {
		switch rest, prefixed := strings.CutPrefix(name, p.prefix); {
		case name == p.id:
			return item{name: name, cypher: t.conn.ElementID(p.variable)}, nil
		case name == p.kind && p.variable == "rel":
			return item{name: name, cypher: "type(rel)"}, nil
		case name == p.kind && len(p.tokens) == 1 && brief:
			return item{
				name:   name,
				usual:  packstream.Append(nil, []any{p.tokens[0]}),
				cypher: fmt.Sprintf("CASE size(labels(%s)) WHEN 1 THEN null ELSE labels(%[1]s) END", p.variable),
			}, nil
		case name == p.kind:
			return item{name: name, cypher: "labels(" + p.variable + ")"}, nil
		case prefixed:
			owner = p
			property = rest
		}
		reserved = append(reserved, p.id, p.kind)
	}
	if column.Reserved(name) {
		return item{}, column.Missing(name, append(reserved, "and the properties"))
	}
	if owner.prefix == "" {
		property = column.Unescape(property)
	}
	if err := neo.CheckName(property); err != nil {
		return item{}, fmt.Errorf("column %q: %w", name, err)
	}
	return item{name: columnName(owner.prefix, property), cypher: owner.variable + "." + neo.Quote(property)}, nil
}

func columnName(prefix, property string) string {
	if prefix == "" {
		return column.Escape(property)
	}
	return prefix + property
}

// properties gives the item for all the properties of a part. An excluded one is null, since it may
// be large, or unreadable.
func (t *table) properties(p part) item {
	entries := []string{".*"}
	for _, name := range t.excluded {
		property, ok := strings.CutPrefix(name, p.prefix)
		if ok && neo.CheckName(property) == nil && !column.Reserved(name) {
			if p.prefix == "" {
				property = column.Unescape(property)
			}
			entries = append(entries, neo.Quote(property)+": null")
		}
	}
	if len(entries) == 1 {
		return item{cypher: "properties(" + p.variable + ")", prefix: p.prefix}
	}
	return item{cypher: p.variable + " {" + strings.Join(entries, ", ") + "}", prefix: p.prefix}
}

func (t *table) projection() ([]item, error) {
	var items []item
	names := t.Columns
	if len(names) == 0 {
		names = nil
		for _, p := range t.parts {
			names = append(names, p.id, p.kind)
			items = append(items, t.properties(p))
		}
	}
	for _, name := range names {
		it, err := t.column(name, true)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(items, func(other item) bool { return other.name == it.name }) {
			return nil, fmt.Errorf("the column %q is named twice", name)
		}
		items = append(items, it)
	}
	return items, nil
}

func (it item) scanned() scan.Item {
	return scan.Item{Cypher: it.cypher, Properties: it.name == "", Property: it.name != "" && !column.Reserved(it.name)}
}

// where joins conditions with the user's, and hides our own nodes from a read of all.
func (t *table) where(users string, conditions ...string) string {
	if len(t.parts) == 1 && len(t.Labels) == 0 {
		conditions = append(conditions, "NOT n:"+neo.LedgerLabel)
	}
	if strings.TrimSpace(users) != "" {
		conditions = append(conditions, "(\n"+users+"\n)") // the line break ends a // comment
	}
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

// filterIsRandom tells that the user's condition must not be tested twice.
func (t *table) filterIsRandom() bool { return neo.IsRandom(t.Where) }

func (t *table) orderKeys() (keys []string, err error) {
	for _, key := range t.OrderBy {
		name, descending := column.Direction(key)
		it, err := t.column(name, false)
		if err != nil {
			return nil, fmt.Errorf("order: %w", err)
		}
		keys = append(keys, it.cypher)
		if descending {
			keys[len(keys)-1] += " DESC"
		}
	}
	return keys, nil
}

// tokenTests gives the conditions that make the bare pattern the whole one.
func (t *table) tokenTests() (conditions []string) {
	for _, p := range t.parts {
		if len(p.tokens) > 0 {
			conditions = append(conditions, p.variable+neo.Labels(p.tokens...))
		}
	}
	return conditions
}

func (t *table) pageQuery() scan.Query {
	variables := value.MapList(t.parts, func(p part) string { return p.variable })
	filter := t.Where
	if t.filterIsRandom() {
		filter = ""
	}
	return scan.Query{
		Pattern:   t.bare,
		Variables: strings.Join(variables, ", "),
		Sought:    variables[0],
		Clauses:   t.where(filter, t.tokenTests()...),
		Row:       value.MapList(t.items, item.scanned),
		Params:    t.params,
		Ordered:   len(t.OrderBy) > 0,
	}
}
