package read

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// item is one element of the list that the server builds for each row.
type item struct {
	cypher string
	// name is the item's column. It is empty for a map of all the properties of a part.
	name   string
	prefix string
	// usual stands in for a null, which the server sends in its place.
	usual any
	// counts is set on the number of a part's properties, which follows them. It is how many items they take.
	counts int
}

// column finds the Cypher behind a column's name. If brief, it may leave out a usual value.
func (s *scan) column(name string, brief bool) (item, error) {
	owner, property := s.parts[0], name
	var reserved []string
	for _, p := range s.parts {
		switch rest, prefixed := strings.CutPrefix(name, p.prefix); {
		case name == p.id:
			return item{name: name, cypher: s.conn.ElementID(p.variable)}, nil
		case name == p.kind && p.variable == "rel":
			return item{name: name, cypher: "type(rel)"}, nil
		case name == p.kind && len(p.tokens) == 1 && brief:
			return item{name: name, usual: []any{p.tokens[0]}, cypher: fmt.Sprintf("CASE size(labels(%s)) WHEN 1 THEN null ELSE labels(%[1]s) END", p.variable)}, nil
		case name == p.kind:
			return item{name: name, cypher: "labels(" + p.variable + ")"}, nil
		case prefixed:
			owner, property = p, rest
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

// properties gives the item for all the properties of a part. An excluded one is null, since the driver may not decode it.
func (s *scan) properties(p part) item {
	entries := []string{".*"}
	for _, name := range s.excluded {
		if property, ok := strings.CutPrefix(name, p.prefix); ok && neo.CheckName(property) == nil && !column.Reserved(name) {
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

func (s *scan) projection() ([]item, error) {
	var items []item
	names := s.Columns
	if len(names) == 0 {
		names = nil
		for _, p := range s.parts {
			names = append(names, p.id, p.kind)
			items = append(items, s.properties(p))
		}
	}
	for _, name := range names {
		it, err := s.column(name, true)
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

// row gives the Cypher for one row. A careful row sends local datetimes, and
// lists of them, as text inside a map, out of reach of the host's time zone.
func (l *layout) row() string {
	asText := func(v string) string {
		// Values of different types do not compare, which makes this a test of type on every version.
		const earliest = "localdatetime('-999999999-01-01T00:00')"
		return fmt.Sprintf("CASE WHEN %[1]s >= %[2]s THEN {local: toString(%[1]s)} "+
			"WHEN %[1]s >= [%[2]s] THEN {local: [_item IN %[1]s | toString(_item)]} ELSE %[1]s END", v, earliest)
	}
	list := make([]string, len(l.items))
	for i, it := range l.items {
		switch {
		case !l.careful || column.Reserved(it.name):
			list[i] = it.cypher
		case it.name == "":
			list[i] = fmt.Sprintf("[_map IN [%s] | [_key IN keys(_map) | [_key, %s]]][0]", it.cypher, asText("_map[_key]"))
		default:
			list[i] = asText(it.cypher)
		}
	}
	return "[" + strings.Join(list, ", ") + "]"
}

// where joins conditions with the user's, and hides our own nodes from a read of all.
func (s *scan) where(users string, conditions ...string) string {
	if len(s.parts) == 1 && len(s.Labels) == 0 {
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

var random = regexp.MustCompile(`(?i)\brand(omUUID)?\s*\(`)

// drawsLots tells that the user's condition must not be tested twice.
func (s *scan) drawsLots() bool { return random.MatchString(s.Where) }

func (s *scan) orderKeys() (keys []string, err error) {
	for _, key := range s.OrderBy {
		name, descending := column.Direction(key)
		it, err := s.column(name, false)
		if err != nil {
			return nil, fmt.Errorf("order: %w", err)
		}
		if keys = append(keys, it.cypher); descending {
			keys[len(keys)-1] += " DESC"
		}
	}
	return keys, nil
}

// matchIDs gives the Cypher that finds the ids to read, as _id, in the user's order and up to the limit.
func (s *scan) matchIDs() (string, error) {
	keys, err := s.orderKeys()
	if err != nil {
		return "", err
	}
	cypher := fmt.Sprintf("MATCH %s%s WITH id(%s) AS _id", s.pattern, s.where(s.Where), s.parts[0].variable)
	if len(keys) > 0 {
		cypher += " ORDER BY " + strings.Join(keys, ", ")
	}
	if s.Limit > 0 {
		cypher += fmt.Sprintf(" LIMIT %d", s.Limit)
	}
	return cypher, nil
}

// tokenTests gives the conditions that make the bare pattern the whole one.
func (s *scan) tokenTests() (conditions []string) {
	for _, p := range s.parts {
		if len(p.tokens) > 0 {
			conditions = append(conditions, p.variable+neo.Labels(p.tokens...))
		}
	}
	return conditions
}

// packs gives the Cypher that answers each pack of ids with one record. SKIP 0
// keeps the planner from trading the seek by id for a scan of a label or an index.
func (s *scan) packs(listed bool, l *layout) string {
	match := fmt.Sprintf("MATCH %s WHERE id(%s) IN range(_pack[0], _pack[1])", s.bare, s.parts[0].variable)
	switch {
	case listed && len(s.OrderBy) == 0:
		match = fmt.Sprintf("MATCH %s WHERE id(%s) IN _pack", s.bare, s.parts[0].variable)
	case listed: // slower, but it keeps the order
		match = fmt.Sprintf("UNWIND _pack AS _id MATCH %s WHERE id(%s) = _id", s.bare, s.parts[0].variable)
	}
	var variables []string
	for _, p := range s.parts {
		variables = append(variables, p.variable)
	}
	users := s.Where
	if s.drawsLots() {
		users = ""
	}
	return fmt.Sprintf("UNWIND $_packs AS _pack CALL { WITH _pack %s WITH %s SKIP 0%s%s RETURN collect(%s) AS _rows } RETURN _rows",
		match, strings.Join(variables, ", "), s.where(users, s.tokenTests()...), l.with, l.row())
}
