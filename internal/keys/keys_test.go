package keys_test

import (
	"testing"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/keys"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestTheColumnsOfOneKeyAgreeOnAKind(t *testing.T) {
	const null, integer, float, text = schema.KindNull, schema.KindInteger, schema.KindFloat, schema.KindString
	end := func(column string) schema.Endpoint {
		return schema.Endpoint{Label: "P", Key: schema.Key{{Property: "id", Column: column}}}
	}
	m := schema.RelationshipMapping{Source: end("a"), Target: end("b")}
	uses := keys.Uses(graph.Step{Relationships: &graph.Relationships{RelationshipMapping: m}}, nil)
	for name, c := range map[string]struct{ a, b, stored, wishA, wishB schema.Kind }{
		"numbers are alike":          {integer, float, null, null, null},
		"text keeps every cell":      {integer, text, null, text, null},
		"the stored keys come first": {integer, text, integer, null, integer},
		"an empty column has no say": {null, integer, text, null, text},
	} {
		t.Run(name, func(t *testing.T) {
			kinds := func(of keys.Column) schema.Kind { return map[string]schema.Kind{"a": c.a, "b": c.b}[of.Name] }
			stored := func(keys.Key, schema.Kind) (schema.Kind, error) { return c.stored, nil }
			wishes := keys.Wishes{}
			Must(wishes.Agree(uses, kinds, stored))
			Equal(t, wishes.Of(uses), map[string]schema.Kind{"a": c.wishA, "b": c.wishB})
			Equal(t, Must(wishes.Agree(uses, kinds, stored)), nil)
		})
	}
}
