package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/schema"
)

// This file says which columns are hashed. For a copy it follows the keys, and adapts constraints and indexes.

// Hashes tells whether the job needs the key of the hash.
func (p *Pipeline) Hashes() bool {
	return len(p.Hash) > 0 ||
		slices.ContainsFunc(p.TableNames(), func(name string) bool { return len(p.Tables[name].Hash) > 0 })
}

// ColumnsOf gives the columns that a name to hash stands for.
func ColumnsOf(name string) []string {
	if column.Reserved(name) {
		return []string{name}
	}
	own := column.Unescape(name)
	return []string{name, column.RelPrefix + own, column.SourcePrefix + own, column.TargetPrefix + own}
}

// HashedColumns gives all that a table hashes, if it has them.
func (p *Pipeline) HashedColumns(table string) (columns []string) {
	t := p.Tables[table]
	names := t.Hash
	if t.Of == "" { // any other has met the job's own
		names = slices.Concat(p.Hash, names)
	}
	for _, name := range names {
		columns = lists.AddNew(columns, ColumnsOf(name)...)
	}
	return columns
}

func (p *Pipeline) checkHashes(f *Faults) {
	for _, name := range p.TableNames() {
		if p.Tables[name].Bare && slices.ContainsFunc(p.HashedColumns(name), column.Reserved) {
			f.Add(TablePath(name), "the ids of a bare table are Neo4j's own, and cannot be hashed")
		}
		ordered := p.Tables[name].Incremental.Column
		if ordered != "" && slices.Contains(p.HashedColumns(name), ordered) {
			f.Add(TablePath(name)+".incremental", "the column %q is hashed, and hashes have no order", ordered)
		}
	}
}

// hashing is a copy whose hashes are being worked out.
type hashing struct {
	*Pipeline
	// properties are those that are not named, and share a column with a hashed one.
	properties map[keys.Key]bool
	// refs is set once they are hashed.
	refs bool
	// grown tells that the last pass has found more.
	grown bool
}

// hashProperties adds, to the tables of a copy, the columns that hold a hashed property under another name.
func (p *Pipeline) hashProperties() error {
	h := &hashing{Pipeline: p, properties: map[keys.Key]bool{}, grown: len(p.Hash) > 0}
	for h.grown {
		h.grown = false
		for _, s := range p.Steps() {
			h.spread(s)
			if err := h.check(s); err != nil {
				return err
			}
		}
	}
	h.adaptRules()
	return nil
}

// PropertyUses gives the keys of a step, and the other properties that it names a column for.
func PropertyUses(s graph.Step) []keys.Use {
	uses := keys.Uses(s, nil)
	add := func(owner keys.Key, renamed map[string]string) {
		for _, property := range lists.SortedKeys(renamed) {
			owner.Property = property
			uses = append(uses, keys.Use{Key: owner, Column: keys.Column{Table: s.Table, Name: renamed[property]}})
		}
	}
	if n := s.Nodes; n != nil {
		add(keys.Key{Label: cmp.Or(n.Labels...)}, n.Properties)
		return uses
	}
	r := s.Relationships
	add(keys.Key{Type: r.Type}, r.Properties)
	add(keys.Key{Label: r.Source.Label}, r.Source.Properties)
	add(keys.Key{Label: r.Target.Label}, r.Target.Properties)
	return uses
}

// spread hashes all the columns that hold a hashed key, so that relationships still find their ends.
func (h *hashing) spread(s graph.Step) {
	for _, use := range PropertyUses(s) {
		isRef := use.Key == keys.Key{}
		if isRef && h.refs || h.hasProperty(use.Key) {
			h.add(s.Table, use.Column.Name)
		}
		if !h.hasColumn(s.Table, use.Column.Name) {
			continue
		}
		if isRef || hasRefOfKey(s, use.Key.Property) {
			h.grown = h.grown || !h.refs
			h.refs = true
		}
		if !isRef && !h.hasProperty(use.Key) {
			h.properties[use.Key] = true
			h.Warnings = append(h.Warnings,
				fmt.Sprintf("the property %s is hashed too, since it holds the same values as a hashed one", use.Key))
			h.grown = true
		}
		// A SQL source gives a foreign key twice where it has looked up the parent's own spelling.
		if own, ok := strings.CutPrefix(use.Column.Name, "<"+column.TargetPrefix); ok && !isRef {
			h.add(s.Table, strings.TrimSuffix(own, ">"))
		}
	}
	// An end may be found by a property that is no key, and has a column of its own name.
	for key := range h.properties {
		if s.Nodes != nil && slices.Contains(s.Nodes.Labels, key.Label) && !namesColumnFor(s, key.Property) {
			h.add(s.Table, column.Escape(key.Property))
		}
	}
}

// hasRefOfKey tells a Gremlin vertex, whose ref spells out its key. Other refs only number the rows, and must
// stay as they are: their hashes would show everyone those of 1, 2 and 3.
func hasRefOfKey(s graph.Step, property string) bool {
	n := s.Nodes
	return n != nil && n.Ref != "" && slices.Contains(keys.Properties(n.Key, ""), property) &&
		slices.ContainsFunc(n.Key, func(part schema.KeyPart) bool { return part.Column == column.ElementID })
}

func namesColumnFor(s graph.Step, property string) bool {
	return slices.ContainsFunc(PropertyUses(s), func(use keys.Use) bool { return use.Key.Property == property })
}

func (h *hashing) add(table, name string) {
	if !h.hasColumn(table, name) {
		t := h.Tables[table]
		t.Hash = lists.Sorted(append(t.Hash, name))
		h.Tables[table] = t
		h.grown = true
	}
}

func (h *hashing) hasColumn(table, name string) bool {
	return slices.Contains(h.HashedColumns(table), name)
}

func (h *hashing) hasProperty(key keys.Key) bool {
	return h.properties[key] || key.Property != "" && slices.Contains(h.Hash, column.Escape(key.Property))
}

// check refuses a step that would store a hashed property's values in the clear.
func (h *hashing) check(s graph.Step) error {
	var tokens string
	var constants map[string]any
	if n := s.Nodes; n != nil {
		tokens, constants = n.LabelColumn, n.Constants
	} else {
		tokens, constants = s.Relationships.TypeColumn, s.Relationships.Constants
	}
	if tokens != "" && h.hasColumn(s.Table, tokens) {
		return Refuse("table %s takes its labels or types from %q, so that cannot be hashed", s.Table, tokens)
	}
	for _, property := range h.Hash {
		if _, constant := constants[property]; constant {
			return Refuse("the mapping of table %s has the constant %q, which cannot be hashed: "+
				"run plan, and change it there", s.Table, property)
		}
	}
	return nil
}

// isHashed tells whether a property is, on any of some labels or types.
func (h *hashing) isHashed(labels, types []string, property string) bool {
	onLabel := func(label string) bool { return h.hasProperty(keys.Key{Label: label, Property: property}) }
	onType := func(name string) bool { return h.hasProperty(keys.Key{Type: name, Property: property}) }
	return slices.ContainsFunc(labels, onLabel) || slices.ContainsFunc(types, onType)
}

// adaptRules changes the constraints and indexes that text would not fit. All others hold for hashes too.
func (h *hashing) adaptRules() {
	for i, c := range h.Constraints {
		if c.Kind != "type" || !h.isHashed([]string{c.Label}, []string{c.Type}, cmp.Or(c.Properties...)) {
			continue
		}
		h.Constraints[i].PropertyType = typeOfHashes(c.PropertyType)
		if after := h.Constraints[i].PropertyType; !strings.EqualFold(after, c.PropertyType) {
			h.Warnings = append(h.Warnings, fmt.Sprintf("the %s becomes one for %s, since a hash is text", c, after))
		}
	}
	h.Indexes = slices.DeleteFunc(h.Indexes, func(x schema.Index) bool {
		unfit := (x.Kind == "point" || x.Kind == "vector") && h.isHashed(x.Labels, x.Types, cmp.Or(x.Properties...))
		if unfit {
			h.Warnings = append(h.Warnings, fmt.Sprintf("the %s is left out, since a hash is text", x))
		}
		return unfit
	})
}

// typeOfHashes takes a Cypher type such as INTEGER | LIST<FLOAT NOT NULL>.
func typeOfHashes(original string) string {
	var types []string
	for part := range strings.SplitSeq(strings.ToUpper(original), "|") {
		hashed := "STRING"
		if strings.Contains(part, "LIST") {
			hashed = "LIST<STRING NOT NULL>"
		}
		types = lists.AddNew(types, hashed)
	}
	return strings.Join(types, " | ")
}
