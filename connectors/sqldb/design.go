package sqldb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/schema"
)

// This file gives a table its columns and its keys.

const (
	idColumn     = "_id"
	labelsColumn = "_labels"
	exactSuffix  = "_exact"
	// leastWidth leaves room for later rows in a key, and for four such columns in an index of MySQL.
	leastWidth   = 191
	mostKeyParts = 16
)

// draft is a table, and all that is known of its rows.
type draft struct {
	*graphTable
	survey
	// common are the labels that all its nodes have, and others those that any has beside the main one.
	common, others []string
	// ends holds the tables that the relationships start and end in.
	ends [2][]*draft

	// numbered is set where the key is a number of ours. The key's columns come first, and then the labels or the ends.
	numbered bool
	// These give the place of a column: by its property, by that of the column whose companion it is, and by
	// the table of an end.
	places      map[string]int
	exactPlaces map[int]int
	endPlaces   [2]map[*draft]int
}

func (d *draft) String() string {
	if d.Type != "" {
		return "type " + value.Brief(d.Type)
	}
	return "label " + value.Brief(d.Label)
}

// designer makes the columns of one table.
type designer struct {
	*draft
	*form
	names *identifiers
	warn  func(format string, args ...any)
}

// design needs the tables of the ends to be designed. The constraints come best first.
func (d *draft) design(f *form, constraints []schema.Constraint, warn func(string)) error {
	n := &designer{d, f, f.columnNames(), func(format string, args ...any) {
		warn(fmt.Sprintf("in table %q, ", d.Name) + fmt.Sprintf(format, args...))
	}}
	d.graphTable.rows = d.survey.rows
	properties, companions := n.propertyColumns()
	n.chooseKeys(properties, constraints)
	if d.numbered = d.Key == nil; d.numbered {
		d.Key = []string{n.addOwn(idColumn, schema.KindInteger).Name}
		d.Columns[0].notNull = true
	} else {
		for _, name := range d.Key {
			d.Columns = append(d.Columns, named(properties, name, func(c *graphColumn) string { return c.Name }))
		}
	}
	n.addEnds()
	if len(d.others) > 0 {
		d.Labels = n.addOwn(labelsColumn, schema.KindString).Name
		n.warn("column %q lists the nodes' other labels, which are %s", d.Labels, value.List(lists.Sorted(d.others)))
	}
	d.Columns = slices.Concat(d.Columns, lists.Without(properties, d.Columns...), companions)
	if len(d.Columns) > f.mostColumns {
		return diag.Errorf(graph.ErrRefused, "the %s needs %s, and a table of %s has at most %s: "+
			"leave out some with %s", d, value.Count(len(d.Columns), "column"), f.product,
			value.Count(f.mostColumns, ""), diag.ExcludeProperties)
	}
	d.places, d.exactPlaces = map[string]int{}, map[int]int{}
	for i, c := range d.Columns {
		if c.Property != "" {
			d.places[c.Property] = i
		}
		if c.Exact != "" {
			d.exactPlaces[i] = d.place(c.Exact)
		}
	}
	return nil
}

func (n *designer) propertyColumns() (columns, companions []*graphColumn) {
	properties := lists.SortedKeys(n.properties)
	for i, name := range n.names.takeAll(properties) {
		p := n.properties[properties[i]]
		kind, list, mixed := p.columnType()
		c := newColumn(name, kind, list)
		c.Property = properties[i]
		columns = append(columns, c)
		if name != c.Property {
			n.warn("property %q is column %q, since %s cannot have its name there", c.Property, name, n.product)
		}
		if !mixed && !p.inexact {
			continue
		}
		c.Exact = n.names.take(name + exactSuffix)
		companions = append(companions, newColumn(c.Exact, schema.KindString, false))
		if mixed {
			n.warn("property %q has mixed types, so its column is %s, and column %q keeps each other value exactly",
				c.Property, n.typeOf(c), c.Exact)
		} else {
			n.warn("property %q has values that %s cannot hold: its column has the nearest or a null, "+
				"and column %q keeps them exactly", c.Property, n.typeOf(c), c.Exact)
		}
	}
	return columns, companions
}

// addOwn adds a column that holds no property.
func (n *designer) addOwn(wish string, kind schema.Kind) *graphColumn {
	c := newColumn(n.names.take(wish), kind, false)
	if c.Name != wish {
		n.warn("column %q has that name in the place of %q, which is taken or too long", c.Name, wish)
	}
	n.Columns = append(n.Columns, c)
	return c
}

// chooseKeys makes a primary key of the first constraint that can be one, and a unique key of each other.
func (n *designer) chooseKeys(properties []*graphColumn, constraints []schema.Constraint) {
	var made []string
	for _, rule := range constraints {
		applies := rule.Type == n.Type && (rule.Type != "" || slices.Contains(n.common, rule.Label))
		absent := slices.ContainsFunc(rule.Properties, func(name string) bool { return n.properties[name] == nil })
		spelled := value.List(lists.Sorted(rule.Properties))
		if !applies || absent || slices.Contains(made, spelled) {
			continue
		}
		made = append(made, spelled)
		key := value.MapList(rule.Properties, func(name string) *graphColumn {
			return named(properties, name, func(c *graphColumn) string { return c.Property })
		})
		if obstacle := n.keyObstacle(key); obstacle != "" {
			n.warn("there is no key for the %s, because %s", rule, obstacle)
			continue
		}
		primary := n.Key == nil && !slices.ContainsFunc(key, func(c *graphColumn) bool {
			return n.properties[c.Property].count < n.survey.rows
		})
		for _, c := range key {
			c.width = max(n.properties[c.Property].characters, leastWidth)
			c.notNull = c.notNull || primary
		}
		if primary {
			n.Key = columnNames(key)
		} else {
			n.unique = append(n.unique, columnNames(key))
		}
	}
}

func (n *designer) keyObstacle(key []*graphColumn) string {
	const fixedSize = 16
	size := 0
	for _, c := range key {
		switch {
		case !canIdentify(c):
			return fmt.Sprintf("%s does not tell the values of %q apart as Neo4j does", n.product, c.Property)
		case c.kind == schema.KindString || c.kind == schema.KindBytes:
			size += n.keySize(n.properties[c.Property])
		default:
			size += fixedSize
		}
	}
	if size > n.keyBytes || len(key) > mostKeyParts {
		return "its values are too long for an index of " + n.product
	}
	return ""
}

// addEnds adds the key of each table that an end is in. Where there are several, a row fills one of them.
func (n *designer) addEnds() {
	references := 0
	for side, role := range [...]string{"source", "target"} {
		n.endPlaces[side] = map[*draft]int{}
		tables := n.ends[side]
		slices.SortFunc(tables, func(a, b *draft) int { return a.number - b.number })
		for _, to := range tables {
			references++
			ref := reference{Table: to.Name, to: to.graphTable, unchecked: references > n.mostReferences}
			n.endPlaces[side][to] = len(n.Columns)
			prefix := role + "_"
			if len(tables) > 1 {
				prefix += to.Name + "_"
			}
			for _, part := range to.Columns[:len(to.Key)] {
				c := n.addOwn(prefix+cmp.Or(strings.TrimPrefix(part.Name, "_"), part.Name), part.kind)
				c.notNull = len(tables) == 1
				if !ref.unchecked {
					c.width = part.width
				}
				ref.Columns = append(ref.Columns, c.Name)
			}
			n.Ends[side] = append(n.Ends[side], ref)
		}
	}
	if references > n.mostReferences {
		n.warn("only the first %d of the %d references to nodes are foreign keys, since %s has room for no more",
			n.mostReferences, references, n.product)
	}
}

func columnNames(columns []*graphColumn) []string {
	return value.MapList(columns, func(c *graphColumn) string { return c.Name })
}

// rankConstraints puts first the uniqueness constraints that make the better primary key. The key of a mapping counts
// as one of the kind key.
func rankConstraints(job *graph.Job, unique []schema.Constraint) []schema.Constraint {
	rank := func(c schema.Constraint) int {
		declared := slices.IndexFunc(job.Constraints, func(own schema.Constraint) bool { return sameKey(own, c) })
		c.Kind = "key"
		if declared >= 0 {
			c.Kind = job.Constraints[declared].Kind
		}
		return keys.Rank(c)
	}
	return slices.SortedFunc(slices.Values(unique), func(a, b schema.Constraint) int {
		return cmp.Or(rank(a)-rank(b), slices.Compare(a.Properties, b.Properties), strings.Compare(a.Label, b.Label))
	})
}

func sameKey(a, b schema.Constraint) bool {
	return a.Unique() && b.Unique() && a.Label == b.Label && a.Type == b.Type &&
		slices.Equal(lists.Sorted(a.Properties), lists.Sorted(b.Properties))
}
