package ddl

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestConstraintStatements(t *testing.T) {
	const create = "CREATE CONSTRAINT IF NOT EXISTS "
	id := []string{"id"}
	for want, c := range map[string]schema.Constraint{
		create + "FOR (n:`A`) REQUIRE (n.`id`) IS UNIQUE":                 {Label: "A", Properties: id},
		create + "FOR (n:`A`) REQUIRE (n.`id`) IS NODE KEY":               {Label: "A", Properties: id, Kind: "key"},
		create + "FOR ()-[n:`R`]-() REQUIRE (n.`id`) IS RELATIONSHIP KEY": {Type: "R", Properties: id, Kind: "key"},
		"CREATE CONSTRAINT `a b` IF NOT EXISTS FOR (n:`A`) REQUIRE (n.`id`) IS NOT NULL": {
			Name: "a b", Label: "A", Properties: id, Kind: "exists",
		},
		"CYPHER 25 " + create + "FOR (n:`A`) REQUIRE (n.`id`) IS :: VECTOR<FLOAT>(3)": {
			Label: "A", Properties: id, Kind: "type", PropertyType: "VECTOR<FLOAT>(3)",
		},
	} {
		Equal(t, CreateConstraint(c), want)
	}
}

func TestIndexStatements(t *testing.T) {
	a := []string{"A"}
	xy := []string{"x", "y"}
	for want, x := range map[string]schema.Index{
		"CREATE INDEX IF NOT EXISTS FOR (n:`A`) ON (n.`x`, n.`y`)": {Labels: a, Properties: xy},
		"CREATE FULLTEXT INDEX IF NOT EXISTS FOR ()-[n:`R`|`S`]-() ON EACH [n.`x`, n.`y`]": {
			Kind: "fulltext", Types: []string{"R", "S"}, Properties: xy,
		},
		"CREATE VECTOR INDEX IF NOT EXISTS FOR (n:`A`) ON (n.`x`) OPTIONS {`indexConfig`: {`vector.dimensions`: 3}}": {
			Kind: "vector", Labels: a, Properties: xy[:1], Options: map[string]any{"vector.dimensions": 3},
		},
		"CYPHER 25 CREATE VECTOR INDEX IF NOT EXISTS FOR (n:`A`) ON (n.`x`) WITH [n.`y`]": {
			Kind: "vector", Labels: a, Properties: xy,
		},
	} {
		Equal(t, CreateIndex(x), want)
	}
}

func TestAnIndexIsStuckOnlyAfterItIsPopulated(t *testing.T) {
	for name, c := range map[string]struct {
		populatesFor, endsAfter, want time.Duration
		stuck                         bool
	}{
		"orphan":       {0, time.Hour, orphanTime, true},
		"large orphan": {time.Minute, time.Hour, time.Minute + orphanTime, true},
		"slow client":  {time.Minute, 64 * time.Second, 64 * time.Second, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				err := poll(t.Context(), orphanTime, func() (bool, bool, error) {
					return time.Since(start) >= c.endsAfter, time.Since(start) <= c.populatesFor, nil
				})
				Equal(t, errors.Is(err, errStuck), c.stuck)
				Equal(t, time.Since(start).Truncate(time.Second), c.want)
			})
		})
	}
}
