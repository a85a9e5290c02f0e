package graphfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/schema"
)

// modelFile is what Neo4j's Data Importer saves, in its versions 2 and 3.
type modelFile struct {
	Model struct {
		Schema struct {
			Graph modelSchema `yaml:"graphSchema"`
		} `yaml:"graphSchemaRepresentation"`
		Extensions struct {
			Keys []struct {
				Node     pointer
				Property pointer `yaml:"keyProperty"`
			} `yaml:"nodeKeyProperties"`
		} `yaml:"graphSchemaExtensionsRepresentation"`
		Mapping struct {
			Source struct {
				Type string
			} `yaml:"dataSourceSchema"`
			Nodes         []modelMapping `yaml:"nodeMappings"`
			Relationships []modelMapping `yaml:"relationshipMappings"`
		} `yaml:"graphMappingRepresentation"`
		Configurations struct {
			Ignored   []string `yaml:"idsToIgnore"`
			Separator string   `yaml:"arrayDelimiter"`
		}
	} `yaml:"dataModel"`

	// objects has each by the pointer to it, and tables the name of each file's.
	objects map[pointer]modelObject
	tables  map[string]string
	taken   glob.Names
}

type modelSchema struct {
	Labels               []modelObject `yaml:"nodeLabels"`
	Types                []modelObject `yaml:"relationshipTypes"`
	Nodes                []modelObject `yaml:"nodeObjectTypes"`
	Relationships        []modelObject `yaml:"relationshipObjectTypes"`
	Constraints, Indexes []modelObject
}

type pointer struct {
	Ref string `yaml:"$ref"`
}

// modelObject has the fields of every kind.
type modelObject struct {
	// Ref is set where the object only points to another.
	Ref         string `yaml:"$ref"`
	ID          string `yaml:"$id"`
	Token, Name string
	Properties  []modelObject
	Labels      []pointer
	From, To    pointer
	// Type is that of a property, or points to that of a relationship.
	Type struct {
		Ref   string `yaml:"$ref"`
		Type  string
		Items struct{ Type string }
	}
	Label            pointer `yaml:"nodeLabel"`
	RelationshipType pointer `yaml:"relationshipType"`
	ConstraintType   string  `yaml:"constraintType"`
	IndexType        string  `yaml:"indexType"`
}

type modelField struct {
	Property pointer
	Field    string `yaml:"fieldName"`
}

type modelMapping struct {
	Node, Relationship pointer
	Table              string       `yaml:"tableName"`
	Properties         []modelField `yaml:"propertyMappings"`
	From               modelField   `yaml:"fromMapping"`
	To                 modelField   `yaml:"toMapping"`
	// Version 3 has a field for each key property.
	FromFields map[string]string `yaml:"fromMappings"`
	ToFields   map[string]string `yaml:"toMappings"`
	Filter     any               `yaml:"mappingFilter"`
}

func (m *modelFile) index(objects []modelObject) {
	for _, o := range objects {
		if o.ID != "" {
			m.objects[pointer{"#" + o.ID}] = o
			m.index(o.Properties)
		}
	}
}

func (m *modelFile) translate(t *translation) error {
	m.objects, m.tables, m.taken = map[pointer]modelObject{}, map[string]string{}, glob.Names{}
	all := m.Model.Schema.Graph
	m.index(slices.Concat(all.Labels, all.Types, all.Nodes, all.Relationships))
	if len(m.Model.Mapping.Nodes) == 0 {
		return errors.New("it maps no file to nodes, or is older than version 2")
	}
	for _, given := range m.Model.Mapping.Nodes {
		table := m.table(t, given)
		n := schema.NodeMapping{Labels: m.labels(given.Node), Columns: []string{}}
		n.Properties = m.properties(t, table, given.Properties)
		var err error
		if n.Key, err = keyed(n.Properties, []string{m.key(given.Node).Token}); err != nil {
			return fmt.Errorf("the nodes of %q: %w", given.Table, err)
		}
		t.Nodes = append(t.Nodes, graph.Nodes{Table: table, NodeMapping: n})
	}
	for _, given := range m.Model.Mapping.Relationships {
		table := m.table(t, given)
		kind := m.objects[given.Relationship]
		r := schema.RelationshipMapping{
			Type: m.objects[pointer{kind.Type.Ref}].Token, Properties: m.properties(t, table, given.Properties),
			Source:  m.endpoint(t, table, kind.From, given.From, given.FromFields),
			Target:  m.endpoint(t, table, kind.To, given.To, given.ToFields),
			Columns: []string{}, Optional: true,
		}
		t.Relationships = append(t.Relationships, graph.Relationships{Table: table, RelationshipMapping: r})
	}
	m.addRules(t)
	if ignored := m.Model.Configurations.Ignored; len(ignored) > 0 {
		t.leaveOut("the ids to ignore, %s: filter those rows out in a step", value.List(ignored))
	}
	return nil
}

func (m *modelFile) table(t *translation, given modelMapping) string {
	if given.Filter != nil {
		t.leaveOut("a filter on %q: make it a step of a table", given.Table)
	}
	if m.tables[given.Table] != "" {
		return m.tables[given.Table]
	}
	name := m.taken.Take(stem(given.Table))
	m.tables[given.Table] = name
	if kind := m.Model.Mapping.Source.Type; kind == "" || kind == "local" {
		t.Tables[name] = graph.Table{File: t.file(given.Table)}
	} else {
		t.Tables[name] = graph.Table{Relation: given.Table}
		t.leaveOut("the connection for table %s: give it a from", name)
	}
	return name
}

func (m *modelFile) labels(node pointer) []string {
	return value.MapList(m.objects[node].Labels, func(label pointer) string { return m.objects[label].Token })
}

func (m *modelFile) key(node pointer) modelObject {
	for _, k := range m.Model.Extensions.Keys {
		if k.Node == node {
			return m.objects[k.Property]
		}
	}
	return modelObject{}
}

func (m *modelFile) properties(t *translation, table string, fields []modelField) map[string]string {
	properties := map[string]string{}
	for _, f := range fields {
		properties[m.objects[f.Property].Token] = f.Field
		m.cast(t, table, f.Field, m.objects[f.Property])
	}
	return properties
}

func (m *modelFile) cast(t *translation, table, field string, property modelObject) {
	declared := property.Type.Type
	if items := property.Type.Items.Type; items != "" {
		declared = items + "[" + m.Model.Configurations.Separator + "]"
	}
	if _, err := schema.ParseType(declared); err != nil {
		t.leaveOut("the type %q of property %q: add a cast", declared, property.Token)
		return
	}
	t.cast(table, field, declared)
}

func (m *modelFile) endpoint(
	t *translation, table string, node pointer, one modelField, many map[string]string,
) schema.Endpoint {
	key := m.key(node)
	field := cmp.Or(one.Field, many["#"+key.ID])
	m.cast(t, table, field, key)
	return schema.Endpoint{Label: cmp.Or(m.labels(node)...), Key: schema.Key{{Property: key.Token, Column: field}}}
}

func (m *modelFile) addRules(t *translation) {
	constraintKinds := map[string]string{"uniqueness": "unique", "key": "key", "propertyExistence": "exists"}
	all := m.Model.Schema.Graph
	token := func(p modelObject) string { return m.objects[pointer{p.Ref}].Token }
	for _, rule := range slices.Concat(all.Constraints, all.Indexes) {
		c := schema.Constraint{
			Kind: constraintKinds[rule.ConstraintType], Name: rule.Name,
			Label: m.objects[rule.Label].Token, Type: m.objects[rule.RelationshipType].Token,
			Properties: value.MapList(rule.Properties, token),
		}
		x := schema.Index{
			Kind: strings.TrimPrefix(strings.ToLower(rule.IndexType), "default"), Name: rule.Name,
			Properties: c.Properties,
			Labels:     lists.Without([]string{c.Label}, ""), Types: lists.Without([]string{c.Type}, ""),
		}
		backs := func(known schema.Constraint) bool { return known.Name == rule.Name }
		switch {
		case c.Kind != "" && c.Check() == nil:
			t.Constraints = append(t.Constraints, c)
		case rule.IndexType != "" && slices.ContainsFunc(t.Constraints, backs):
		case rule.IndexType != "" && x.Check() == nil:
			t.Indexes = append(t.Indexes, x)
		default:
			t.leaveOut("the rule %q: add it to constraints or indexes", rule.Name)
		}
	}
}
