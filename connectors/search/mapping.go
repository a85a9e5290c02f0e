package search

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/search/internal/spel"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// This file reads and compiles the mapping file.

type mappingFile struct {
	Defaults struct {
		Key                string   `json:"key_property"`
		ArticleKey         string   `json:"keyProperty"`
		NodesIndex         string   `json:"nodes_index"`
		RelationshipsIndex string   `json:"relationships_index"`
		Remaining          *bool    `json:"include_remaining_properties"`
		NodeBlacklist      []string `json:"blacklisted_node_properties"`
		RelationsBlacklist []string `json:"blacklisted_relationship_properties"`
		ExcludeEmpty       bool     `json:"exclude_empty_properties"`
	} `json:"defaults"`
	Nodes         []mappingEntry `json:"node_mappings"`
	Relationships []mappingEntry `json:"relationship_mappings"`
}

type mappingEntry struct {
	Condition  string            `json:"condition"`
	Index      string            `json:"index"`
	Type       string            `json:"type"`
	Properties map[string]string `json:"properties"`
}

type mapping struct {
	// key is the property that names a document. Without one, the entity's id does.
	key                     string
	remaining, excludeEmpty bool
	nodes, relationships    side
	// ends is all that the rules read of a relationship's nodes.
	ends        spel.Ends
	fingerprint string
	warn        func(string)
}

type side struct {
	rules     []*rule
	blacklist []string
}

// rule is one entry. Its name is its place in the file.
type rule struct {
	name                  string
	condition, index, typ term
	fields                []term
}

// term is a constant, a statement, or what runs on an entity.
type term struct {
	name, source string
	run          func(*spel.Entity) (any, error)
	query        string
	ends         spel.Ends
	constant     bool
}

func (m *mapping) side(relationships bool) *side {
	if relationships {
		return &m.relationships
	}
	return &m.nodes
}

func (m *mapping) rules() []*rule { return slices.Concat(m.nodes.rules, m.relationships.rules) }

func readMapping(name string, warn func(string)) (*mapping, error) {
	if name == "" {
		return defaultMapping(warn), nil
	}
	var file mappingFile
	unknown, err := document.ReadJSON(name, &file)
	d := &file.Defaults
	switch {
	case err != nil:
		return nil, faults{err}
	case len(unknown) > 0: // it may be a misspelt blacklist
		return nil, faults{errors.New(unknown[0] + ": mend or remove it; docs/guides/search.md lists the keys")}
	case len(file.Nodes)+len(file.Relationships) == 0:
		return nil, faults{
			fmt.Errorf("%s has no node_mappings and no relationship_mappings, so it would index nothing", name),
		}
	case d.Key != "" && d.ArticleKey != "" && d.Key != d.ArticleKey:
		return nil, faults{fmt.Errorf("%s has both key_property and keyProperty: keep one", name)}
	}
	d.Key = cmp.Or(d.Key, d.ArticleKey, "uuid")
	d.ArticleKey = ""
	d.Remaining = cmp.Or(d.Remaining, new(true))
	plain, _ := json.Marshal(file) // it came from JSON
	m := &mapping{
		key:           d.Key,
		remaining:     *d.Remaining,
		excludeEmpty:  d.ExcludeEmpty,
		warn:          warn,
		fingerprint:   fmt.Sprintf("%.8x", sha256.Sum256(plain)),
		nodes:         side{blacklist: d.NodeBlacklist},
		relationships: side{blacklist: d.RelationsBlacklist},
	}
	c := &compiler{mapping: m, file: name}
	c.list("node_mappings", file.Nodes, "nodes_index", d.NodesIndex)
	c.onRelationships = true
	c.list("relationship_mappings", file.Relationships, "relationships_index", d.RelationshipsIndex)
	if len(c.faults) > 0 {
		return nil, c.faults
	}
	return m, nil
}

// faults is an ErrMapping.
type faults []error

func (all faults) Error() string   { return errors.Join(all...).Error() }
func (all faults) Unwrap() []error { return append([]error{ErrMapping}, all...) }

type compiler struct {
	*mapping
	file            string
	onRelationships bool
	faults          faults
}

func (c *compiler) fault(place string, err error) {
	c.faults = append(c.faults, fmt.Errorf("%s: %s: %w", c.file, place, err))
}

func (c *compiler) list(list string, entries []mappingEntry, defaultName, defaultIndex string) {
	for i, entry := range entries {
		r := &rule{name: fmt.Sprintf("entry %d of %s", i+1, list)}
		if strings.TrimSpace(entry.Condition) == "" {
			c.warn(r.name +
				" has no condition, and so matches nothing: allNodes() or allRelationships() matches everything")
			continue
		}
		r.condition = c.expression(r.name+", condition", entry.Condition, false)
		r.index = c.name(r.name+", index", cmp.Or(entry.Index, defaultIndex))
		r.typ = c.name(r.name+", type", entry.Type)
		if r.index.source == "" {
			c.fault(r.name, fmt.Errorf("it has no index, and defaults has no %s", defaultName))
		} else if err := checkIndex(r.index.source); err != nil && r.index.constant {
			c.fault(r.name+", index", fmt.Errorf("%w; only a text with ( and ) is an expression", err))
		}
		for _, name := range lists.SortedKeys(entry.Properties) {
			field := c.expression(fmt.Sprintf("%s, field %q", r.name, name), entry.Properties[name], true)
			field.name = name
			if strings.TrimSpace(name) == "" || name == "_id" {
				c.fault(r.name, fmt.Errorf("a field cannot have the name %q", name))
			}
			r.fields = append(r.fields, field)
		}
		own := c.side(c.onRelationships)
		own.rules = append(own.rules, r)
	}
}

// name takes a text for an expression only if it has brackets, as the module does.
func (c *compiler) name(place, source string) term {
	if strings.Contains(source, "(") && strings.Contains(source, ")") {
		return c.expression(place, source, false)
	}
	return term{source: source, constant: true, run: func(*spel.Entity) (any, error) { return source, nil }}
}

func (c *compiler) expression(place, source string, mayQuery bool) term {
	e, err := spel.Compile(source, c.onRelationships, func(text string) { c.warn(place + ": " + text) })
	if err == nil && e.Query != "" && !mayQuery {
		err = errors.New("only a field can use query()")
	}
	if err != nil {
		c.fault(place, err)
		return term{source: source}
	}
	c.ends.Add(e.Ends)
	return term{source: source, run: e.Run, query: e.Query, ends: e.Ends}
}

// defaultFingerprint is the fingerprint of no file.
const defaultFingerprint = "default"

// defaultMapping keeps labels and types apart, since one field has one type in an index.
func defaultMapping(warn func(string)) *mapping {
	computed := func(name string, get func(*spel.Entity) any) term {
		return term{name: name, source: name, run: func(e *spel.Entity) (any, error) { return get(e), nil }}
	}
	always := computed("", func(*spel.Entity) any { return true })
	untyped := computed("", func(*spel.Entity) any { return "" })
	nodes := &rule{
		name: "the default mapping", condition: always, typ: untyped,
		index: computed("neo4j-node-LABEL", func(e *spel.Entity) any {
			if len(e.Labels) == 0 {
				return "neo4j-node"
			}
			return indexFor("neo4j-node-" + slices.Min(e.Labels))
		}),
	}
	nodes.fields = []term{
		computed("@labels", func(e *spel.Entity) any { return value.Strings(lists.Sorted(e.Labels)) }),
	}
	relationships := &rule{name: nodes.name, condition: always, typ: untyped}
	relationships.index = computed("neo4j-relationship-TYPE", func(e *spel.Entity) any {
		return indexFor("neo4j-relationship-" + e.Type)
	})
	relationships.fields = []term{
		computed("@type", func(e *spel.Entity) any { return e.Type }),
		computed("@source", func(e *spel.Entity) any { return e.Start.ID }),
		computed("@target", func(e *spel.Entity) any { return e.End.ID }),
	}
	return &mapping{
		remaining:     true,
		nodes:         side{rules: []*rule{nodes}},
		relationships: side{rules: []*rule{relationships}},
		fingerprint:   defaultFingerprint,
		warn:          warn,
	}
}

const (
	notInIndex     = ` "*\<>,/?#:|`
	mostIndexBytes = 255
)

func indexFor(name string) string {
	name = strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(notInIndex, r) {
			return '_'
		}
		return r
	}, strings.ToLower(name))
	return strings.ToValidUTF8(name[:min(len(name), mostIndexBytes)], "")
}

// checkIndex also keeps a user's data from naming a system's index, or several at once.
func checkIndex(name string) error {
	switch {
	case name != strings.ToLower(name):
		return fmt.Errorf("%s cannot name an index, which has no capital letters: see toLowerCase()", value.Brief(name))
	case name == "" || name != indexFor(name) || strings.ContainsAny(name[:1], "_-+."):
		return fmt.Errorf("%s cannot name an index, which has 1 to %d bytes, no space and none of %s, "+
			"and does not start with _ - + or a dot", value.Brief(name), mostIndexBytes, notInIndex[1:])
	case name == stateIndex:
		return fmt.Errorf("the index %s is our own", name)
	}
	return nil
}
