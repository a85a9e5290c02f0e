package gremlin

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// mappings is the file of the CosmosToNeo4j tool.
type mappings struct {
	Nodes, Relationships []labelRule

	file     string
	warnings []string
}

type labelRule struct {
	Cosmos, Neo4j string
	Properties    []propertyRule
}

type propertyRule struct {
	Cosmos, Neo4j    string
	Ignored, Indexed bool
}

func readMappings(name string) (*mappings, error) {
	m := &mappings{file: name}
	if name == "" {
		return m, nil
	}
	var err error
	if m.warnings, err = document.ReadJSON(name, m); err != nil {
		return nil, err
	}
	if m.Nodes == nil && m.Relationships == nil {
		return nil, fmt.Errorf(`%s has neither "Nodes" nor "Relationships", each a list of {"Cosmos": LABEL, `+
			`"Neo4j": LABEL}`, name)
	}
	return m, errors.Join(m.check("Nodes", m.Nodes), m.check("Relationships", m.Relationships))
}

func (m *mappings) check(list string, rules []labelRule) error {
	for i, rule := range rules {
		fault := ""
		names := map[string]bool{}
		for _, p := range rule.Properties {
			m.checkSpaces(p.Neo4j)
			if p.Cosmos == "" {
				fault = `has a property without "Cosmos"`
			} else if !p.Ignored && p.Neo4j != "" && names[p.Neo4j] {
				fault = fmt.Sprintf("gives two properties the name %q", p.Neo4j)
			}
			names[p.Neo4j] = !p.Ignored
		}
		m.checkSpaces(rule.Neo4j)
		if rule.Cosmos == "" {
			fault = `lacks "Cosmos", the label in the source`
		} else if slices.ContainsFunc(rules[:i], func(other labelRule) bool {
			return other.Cosmos == rule.Cosmos && !reflect.DeepEqual(other, rule)
		}) {
			fault = fmt.Sprintf("maps %q a second time: keep one", rule.Cosmos)
		}
		if fault != "" {
			return fmt.Errorf("%s: entry %d of %s %s", m.file, i+1, list, fault)
		}
	}
	return nil
}

func (m *mappings) checkSpaces(name string) {
	if name != strings.TrimSpace(name) {
		m.warnings = append(m.warnings,
			fmt.Sprintf("%s has the name %q, which keeps the spaces around it", m.file, name))
	}
}

func (m *mappings) rules(edges bool) (noun string, _ []labelRule) {
	if edges {
		return "edge", m.Relationships
	}
	return "vertex", m.Nodes
}

func (m *mappings) find(edges bool, label string) labelRule {
	_, rules := m.rules(edges)
	for _, rule := range rules {
		if rule.Cosmos == label {
			return rule
		}
	}
	return labelRule{}
}

// moves tells whether any rule renames or ignores a property.
func (m *mappings) moves(property string) bool {
	return slices.ContainsFunc(slices.Concat(m.Nodes, m.Relationships), func(rule labelRule) bool {
		return slices.ContainsFunc(rule.Properties, func(p propertyRule) bool {
			return p.Cosmos == property && (p.Ignored || p.Neo4j != "")
		})
	})
}

// compare warns of the labels that only the file has, and of those that only the source has.
func (m *mappings) compare(edges bool, labels []string) (warnings []string) {
	noun, rules := m.rules(edges)
	for _, rule := range rules {
		if !slices.Contains(labels, rule.Cosmos) {
			warnings = append(warnings, fmt.Sprintf("%s names the label %q, which no %s has: labels are case-sensitive",
				m.file, rule.Cosmos, noun))
		}
	}
	rest := lists.Keep(labels, func(label string) bool { return m.find(edges, label).Cosmos == "" })
	if len(rest) > 0 && m.file != "" {
		warnings = append(warnings,
			fmt.Sprintf("these %s labels are not in %s, and keep their names: %s", noun, m.file, value.List(rest)))
	}
	return warnings
}
