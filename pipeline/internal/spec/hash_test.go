package spec

import (
	"testing"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// Only Enterprise has constraints on types, so no test server can show this.
func TestAConstraintOnAHashedPropertysTypeAsksForText(t *testing.T) {
	p := Transfer{Selection: graph.Selection{HashProperties: []string{"id"}}}.Pipeline()
	for _, c := range [][2]string{
		{"id", "INTEGER | FLOAT"}, {"id", "DATE | LIST<DATE NOT NULL>"}, {"id", "STRING"}, {"age", "INTEGER"},
	} {
		p.Constraints = append(p.Constraints,
			schema.Constraint{Kind: "type", Label: "P", Properties: c[:1], PropertyType: c[1]})
	}
	testenv.OK(t, p.hashProperties())
	for i, want := range []string{"STRING", "STRING | LIST<STRING NOT NULL>", "STRING", "INTEGER"} {
		testenv.Equal(t, p.Constraints[i].PropertyType, want)
	}
	testenv.Equal(t, len(p.Warnings), 2)
}
