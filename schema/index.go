package schema

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Index is an index on nodes or on relationships.
type Index struct {
	// Kind is range, text, point, fulltext or vector. Empty is range.
	Kind string `json:"kind" jsonschema:"enum=range,enum=text,enum=point,enum=fulltext,enum=vector"`
	// Name is the server's choice unless set.
	Name string `json:"name"`
	// Labels or Types say what is indexed. Only a full-text or a vector index takes several.
	Labels     []string `json:"label" file:"short"`
	Types      []string `json:"type" file:"short"`
	Properties []string `json:"properties" jsonschema:"required"`
	// Options are Neo4j's index settings, such as "vector.dimensions" and "fulltext.analyzer".
	Options map[string]any `json:"options"`
}

// Constraint is a rule for the nodes of one label, or the relationships of one type.
type Constraint struct {
	// Kind is unique, key, exists or type. Empty is unique.
	Kind string `json:"kind" jsonschema:"enum=unique,enum=key,enum=exists,enum=type"`
	// Name is the server's choice unless set.
	Name       string   `json:"name"`
	Label      string   `json:"label"`
	Type       string   `json:"type"`
	Properties []string `json:"properties" jsonschema:"required"`
	// PropertyType is the Cypher type that a constraint of the kind type demands, such as "INTEGER | FLOAT".
	PropertyType string `json:"property_type"`
}

// Check tells why no server could have the index.
func (x Index) Check() error {
	tokens := len(x.Labels) + len(x.Types)
	switch {
	case (len(x.Labels) == 0) == (len(x.Types) == 0):
		return errors.New("an index needs either a label or a type")
	case len(x.Properties) == 0:
		return errors.New("an index needs properties")
	}
	switch x.Kind {
	case "", "range":
		if tokens > 1 {
			return errors.New("a range index takes one label or type")
		}
	case "text", "point":
		if tokens+len(x.Properties) > 2 {
			return fmt.Errorf("a %s index takes one label or type, and one property", x.Kind)
		}
	case "fulltext", "vector":
	default:
		return fmt.Errorf("an index is range, text, point, fulltext or vector, not %q", x.Kind)
	}
	return nil
}

// cypherType lets nothing through that could end the statement around it.
var cypherType = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9 <>|(),]*$`)

// Check tells why no server could have the constraint.
func (c Constraint) Check() error {
	switch {
	case (c.Label == "") == (c.Type == ""):
		return errors.New("a constraint needs either a label or a type")
	case len(c.Properties) == 0:
		return errors.New("a constraint needs properties")
	case !c.Unique() && c.Kind != "exists" && c.Kind != "type":
		return fmt.Errorf("a constraint is unique, key, exists or type, not %q", c.Kind)
	case !c.Unique() && len(c.Properties) > 1:
		return fmt.Errorf("a constraint of the kind %s takes one property", c.Kind)
	case (c.Kind == "type") != cypherType.MatchString(c.PropertyType):
		return errors.New("the kind type, and no other, takes a property_type such as STRING or LIST<INTEGER NOT NULL>")
	}
	return nil
}

// Unique tells whether the properties identify an entity.
func (c Constraint) Unique() bool { return c.Kind == "" || c.Kind == "unique" || c.Kind == "key" }

// String says what the index is, whatever its name and options.
func (x Index) String() string {
	return rule(x.Kind, "range", "index", strings.Join(x.Labels, "|"), strings.Join(x.Types, "|"), x.Properties)
}

// String says what the constraint is, whatever its name.
func (c Constraint) String() string {
	return strings.TrimSuffix(rule(c.Kind, "unique", "constraint", c.Label, c.Type, c.Properties)+" "+
		strings.ToUpper(c.PropertyType), " ")
}

func rule(kind, usual, noun, label, relationship string, properties []string) string {
	if relationship != "" {
		label = "[" + relationship + "]"
	}
	return fmt.Sprintf("%s %s on %s(%s)", cmp.Or(kind, usual), noun, label, strings.Join(properties, ", "))
}
