package graphfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// specFile is version 1 of Neo4j's import-spec.
type specFile struct {
	Version string
	Config  map[string]any
	Sources []specSource
	Targets struct{ Nodes, Relationships, Queries []specTarget }
	Actions []specTarget
}

type specSource struct {
	Name, Type, SQL, Query, Format string
	Header, URLs                   []string
	Delimiter                      string `yaml:"column_delimiter"`
}

type specTarget struct {
	Name, Source, Type, Query, Stage string
	Active                           *bool
	Labels                           []string
	IdentifyingLabel                 string        `yaml:"identifying_label"`
	WriteMode                        string        `yaml:"write_mode"`
	MatchMode                        string        `yaml:"node_match_mode"`
	Start                            specReference `yaml:"start_node_reference"`
	End                              specReference `yaml:"end_node_reference"`
	Transformations                  any           `yaml:"source_transformations"`
	Properties                       []specProperty
	Schema                           map[string][]specRule
}

type specProperty struct {
	Field string `yaml:"source_field"`
	Name  string `yaml:"target_property"`
	Node  string `yaml:"node_property"`
	// Type is a name or, for a vector, an object.
	Type any `yaml:"target_property_type"`
}

type specRule struct {
	Name, Label, Property string
	Labels, Properties    []string
	Options               map[string]any
}

// specReference is a node target's name, alone or with the columns of its key.
type specReference struct {
	Name string
	Key  []specProperty `yaml:"key_mappings"`
}

func (r *specReference) UnmarshalYAML(node *yaml.Node) error {
	type fields specReference
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&r.Name)
	}
	return node.Decode((*fields)(r))
}

func active(targets []specTarget) []specTarget {
	return lists.Keep(targets, func(t specTarget) bool { return t.Active == nil || *t.Active })
}

func (s *specFile) translate(t *translation) error {
	if s.Version != "1" {
		return fmt.Errorf("its version is %q, and only 1 is known", s.Version)
	}
	for _, source := range s.Sources {
		uses := func(target specTarget) bool { return target.Source == source.Name }
		if slices.ContainsFunc(active(slices.Concat(s.Targets.Nodes, s.Targets.Relationships)), uses) {
			t.Tables[source.Name] = source.table(t)
		}
	}
	for _, add := range []struct {
		targets []specTarget
		entry   func(*translation, specTarget) error
	}{{s.Targets.Nodes, s.addNodes}, {s.Targets.Relationships, s.addRelationships}} {
		for _, target := range active(add.targets) {
			if _, known := t.Tables[target.Source]; !known {
				return fmt.Errorf("target %q names the source %q, which is not there", target.Name, target.Source)
			}
			if err := add.entry(t, target); err != nil {
				return fmt.Errorf("target %q: %w", target.Name, err)
			}
		}
	}
	for _, target := range active(s.Targets.Queries) {
		t.leaveOut("the query target %q: run its statement with write query", target.Name)
	}
	for _, action := range active(s.Actions) {
		t.leaveOut("the %s action %q of the stage %s: put a statement in before or after",
			action.Type, action.Name, cmp.Or(action.Stage, "end"))
	}
	if s.Config["reset_db"] == true {
		t.leaveOut("reset_db: nothing is deleted unasked")
	}
	return nil
}

func (s specSource) table(t *translation) graph.Table {
	switch {
	case s.SQL+s.Query != "":
		t.leaveOut("the connection of the %s source %q: give its table a from", s.Type, s.Name)
		return graph.Table{Query: s.SQL + s.Query}
	case len(s.URLs) == 0:
		t.leaveOut("the rows of the %s source %q: save them in a file", s.Type, s.Name)
		return graph.Table{File: s.Name + ".csv"}
	case len(s.URLs) > 1:
		t.leaveOut("all but the first file of the source %q: name them with a glob", s.Name)
	}
	return graph.Table{File: t.file(s.URLs[0]), FileOptions: graph.FileOptions{Names: s.Header, Delimiter: s.Delimiter}}
}

var specTypes = strings.NewReplacer("byte_array", "bytes", "_array", "[]", "local_", "local", "zoned_", "")

// properties declares their types too.
func (target specTarget) properties(t *translation) (map[string]string, error) {
	if target.Transformations != nil {
		t.leaveOut("the source_transformations of target %q: make them steps of a table", target.Name)
	}
	properties := map[string]string{}
	for _, p := range target.Properties {
		properties[p.Name] = p.Field
		declared, err := p.declared()
		if err != nil {
			return nil, err
		}
		if _, isVector := p.Type.(map[string]any); isVector {
			t.Notes = append(t.Notes, fmt.Sprintf("the vectors of property %q are stored as lists", p.Name))
		}
		t.cast(target.Source, p.Field, declared)
	}
	return properties, nil
}

func (p specProperty) declared() (string, error) {
	switch given := p.Type.(type) {
	case nil:
		return "", nil
	case map[string]any:
		name := strings.ToLower(fmt.Sprint(given["name"]))
		if strings.HasPrefix(name, "integer") {
			return "integer[]", nil
		}
		return strings.TrimSuffix(name, "_vector") + "[]", nil
	}
	t, err := schema.ParseType(specTypes.Replace(strings.ToLower(fmt.Sprint(p.Type))))
	if err != nil {
		return "", fmt.Errorf("property %q has the unknown type %v", p.Name, p.Type)
	}
	return t.String(), nil
}

func (target specTarget) labels() []string {
	return lists.AddNew(lists.Without([]string{target.IdentifyingLabel}, ""), target.Labels...)
}

// keys gives the constraints that identify, each with its label.
func (target specTarget) keys() []specRule {
	return value.MapList(slices.Concat(target.Schema["key_constraints"], target.Schema["unique_constraints"]),
		func(r specRule) specRule {
			r.Label = cmp.Or(r.Label, cmp.Or(target.labels()...))
			return r
		})
}

func (target specTarget) mode() schema.Mode {
	return schema.Mode(strings.ToLower(cmp.Or(target.WriteMode, "merge")))
}

func (*specFile) addNodes(t *translation, target specTarget) (err error) {
	m := schema.NodeMapping{Labels: target.labels(), Mode: target.mode(), Columns: []string{}}
	if m.Properties, err = target.properties(t); err != nil {
		return err
	}
	if keys := target.keys(); len(keys) > 0 {
		m.Labels = lists.AddNew([]string{keys[0].Label}, m.Labels...)
		m.Key, err = keyed(m.Properties, keys[0].Properties)
	}
	t.Nodes = append(t.Nodes, graph.Nodes{Table: target.Source, NodeMapping: m})
	target.addRules(t, cmp.Or(m.Labels...))
	return err
}

func (s *specFile) addRelationships(t *translation, target specTarget) (err error) {
	m := schema.RelationshipMapping{
		Type: target.Type, Mode: target.mode(), Endpoints: schema.Endpoints(strings.ToLower(target.MatchMode)),
		Columns: []string{},
	}
	if m.Properties, err = target.properties(t); err != nil {
		return err
	}
	if m.Source, err = s.endpoint(t, target, target.Start); err != nil {
		return err
	}
	if m.Target, err = s.endpoint(t, target, target.End); err != nil {
		return err
	}
	if keys := target.keys(); len(keys) > 0 {
		m.Key, err = keyed(m.Properties, keys[0].Properties)
	}
	t.Relationships = append(t.Relationships, graph.Relationships{Table: target.Source, RelationshipMapping: m})
	target.addRules(t, "")
	return err
}

func (s *specFile) endpoint(t *translation, from specTarget, r specReference) (end schema.Endpoint, err error) {
	at := slices.IndexFunc(s.Targets.Nodes, func(n specTarget) bool { return n.Name == r.Name })
	if at < 0 {
		return end, fmt.Errorf("there is no node target %q", r.Name)
	}
	node := s.Targets.Nodes[at]
	columns := map[string]string{}
	for _, p := range r.Key {
		columns[p.Node] = p.Field
	}
	keys := lists.Keep(node.keys(), func(key specRule) bool {
		return len(r.Key) == 0 || slices.Equal(lists.Sorted(key.Properties), lists.SortedKeys(columns))
	})
	if len(keys) == 0 {
		return end, fmt.Errorf("the node target %q has no key or unique constraint for this reference", r.Name)
	}
	for _, p := range node.Properties {
		if slices.Contains(keys[0].Properties, p.Name) {
			columns[p.Name] = cmp.Or(columns[p.Name], p.Field)
			declared, _ := p.declared() // an active node target has told of that
			t.cast(from.Source, columns[p.Name], declared)
		}
	}
	end.Label = keys[0].Label
	end.Key, err = keyed(columns, keys[0].Properties)
	return end, err
}

// addRules takes the label for the rules that name none. It is empty for relationships.
func (target specTarget) addRules(t *translation, label string) {
	for _, list := range lists.SortedKeys(target.Schema) {
		kind, noun, _ := strings.Cut(list, "_")
		for _, r := range target.Schema[list] {
			properties := lists.AddNew(r.Properties, lists.Without([]string{r.Property}, "")...)
			c := schema.Constraint{Kind: kind, Name: r.Name, Type: target.Type, Properties: properties}
			x := schema.Index{Kind: kind, Name: r.Name, Properties: properties, Options: r.Options}
			if nested, ok := r.Options["indexConfig"].(map[string]any); ok {
				x.Options = nested
			}
			if label == "" {
				x.Types = []string{target.Type}
			} else if c.Label, x.Labels = cmp.Or(r.Label, label), r.Labels; len(r.Labels) == 0 {
				x.Labels = []string{c.Label}
			}
			if kind == "existence" {
				c.Kind = "exists"
			}
			switch {
			case noun == "indexes" && x.Check() == nil:
				t.Indexes = append(t.Indexes, x)
			case noun == "constraints" && c.Check() == nil:
				t.Constraints = append(t.Constraints, c)
			default:
				t.leaveOut("%q in the %s of target %q: add it to constraints or indexes", r.Name, list, target.Name)
			}
		}
	}
}
