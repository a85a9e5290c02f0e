package neo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/schema"
)

// Catalog is the constraints and indexes of a database, in terms that every version shares.
type Catalog struct {
	Constraints []schema.Constraint
	// Indexes leaves out those that belong to a constraint, our own, and the two look-up indexes of every database.
	Indexes []schema.Index
	// Others describes those that have no such terms.
	Others []string
	// Dependent are those of Constraints that belong to a graph type.
	Dependent []schema.Constraint
}

// constraintKinds gives our kind for the end of the server's name of a type.
var constraintKinds = map[string]string{
	"UNIQUENESS": "unique", "KEY": "key", "PROPERTY_EXISTENCE": "exists", "PROPERTY_TYPE": "type",
}

// Catalog asks the server.
func (c *Conn) Catalog(ctx context.Context) (found Catalog, err error) {
	constraints, err := c.showConstraints(ctx)
	if err != nil {
		return found, err
	}
	indexes, err := c.show(ctx, "SHOW INDEXES")
	if err != nil {
		return found, err
	}
	owned := map[string]bool{}
	for _, row := range constraints {
		rule := schema.Constraint{
			Kind:         row.text("type"),
			Name:         row.text("name"),
			Properties:   Strings(row["properties"]),
			PropertyType: row.text("propertyType"),
		}
		for word, kind := range constraintKinds {
			if strings.HasSuffix(row.text("type"), word) {
				rule.Kind = kind
			}
		}
		labels, types := row.tokens()
		rule.Label = cmp.Or(labels...)
		rule.Type = cmp.Or(types...)
		owned[rule.Name] = true
		if rule.Check() == nil {
			if row.text("classification") == "dependent" {
				found.Dependent = append(found.Dependent, rule)
			}
			found.Constraints = append(found.Constraints, rule)
		} else {
			found.Others = append(found.Others, fmt.Sprintf("the %s constraint %q", row.text("type"), rule.Name))
		}
	}
	for _, row := range indexes {
		index := schema.Index{
			Kind:       strings.ToLower(strings.Replace(row.text("type"), "BTREE", "RANGE", 1)),
			Name:       row.text("name"),
			Properties: Strings(row["properties"]),
		}
		index.Labels, index.Types = row.tokens()
		options, _ := row["options"].(map[string]any)
		index.Options, _ = options["indexConfig"].(map[string]any)
		maps.DeleteFunc(index.Options, func(name string, v any) bool {
			return index.Kind == "range" || v == nil || defaultOptions[name] == fmt.Sprint(v)
		})
		if index.Kind == "vector" && index.Options != nil && quantization(index.Options) == "" {
			index.Options[quantizes] = false // it is older than the setting, which later versions turn on unasked
		}
		switch {
		case index.Kind == "lookup" || owned[index.Name] || slices.ContainsFunc(index.Labels, IsOurs):
		case index.Check() == nil:
			found.Indexes = append(found.Indexes, index)
		default:
			found.Others = append(found.Others, fmt.Sprintf("the %s index %q", row.text("type"), index.Name))
		}
	}
	return found, nil
}

// Tokens lists, in order, the names that a procedure such as db.labels gives, without our own.
func (c *Conn) Tokens(ctx context.Context, procedure string) ([]string, error) {
	rows, err := c.Rows(ctx, "CALL "+procedure+"()", nil)
	var names []string
	for _, row := range rows {
		if !IsOurs(row[0].(string)) {
			names = append(names, row[0].(string))
		}
	}
	slices.Sort(names)
	return names, err
}

// constraintName is the form of the name that the server gives a constraint, and its index.
var constraintName = regexp.MustCompile(`^constraint_[0-9a-f]{1,8}$`)

// HalfMade takes the name of an index that no constraint owns, and tells that the server began it for one.
func HalfMade(index string) bool { return constraintName.MatchString(index) }

// shown is a row of SHOW, whose columns differ between versions.
type shown map[string]any

// showConstraints prefers Cypher 25, which alone tells of graph types.
func (c *Conn) showConstraints(ctx context.Context) ([]shown, error) {
	if c.preamble != "" {
		if rows, err := c.show(ctx, Cypher25+"SHOW CONSTRAINTS"); !LacksCypher25(err) {
			return rows, err
		}
	}
	return c.show(ctx, "SHOW CONSTRAINTS")
}

func (c *Conn) show(ctx context.Context, command string) (rows []shown, err error) {
	err = c.Read(ctx, func(tx *Tx) error {
		result, err := tx.Run(command+" YIELD *", nil)
		if err != nil {
			return err
		}
		keys, err := result.Keys()
		rows = nil
		if err != nil {
			return err
		}
		_, err = result.Each(func(values []any) error {
			row := shown{}
			for i, key := range keys {
				row[key] = values[i]
			}
			rows = append(rows, row)
			return nil
		})
		return err
	})
	slices.SortFunc(rows, func(a, b shown) int { return cmp.Compare(a.text("name"), b.text("name")) })
	return rows, err
}

func (row shown) text(key string) string {
	text, _ := row[key].(string)
	return text
}

func (row shown) tokens() (labels, types []string) {
	if row.text("entityType") == "NODE" {
		return Strings(row["labelsOrTypes"]), nil
	}
	return nil, Strings(row["labelsOrTypes"])
}

// Strings converts a list that the server sent, or a null.
func Strings(list any) []string {
	items, _ := list.([]any)
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i], _ = item.(string)
	}
	return texts
}
