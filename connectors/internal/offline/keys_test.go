package offline

import (
	"bytes"
	"math"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

type keyPair struct {
	a, b  any
	equal bool
}

var minusZero = math.Copysign(0, -1)

func keyPairs() map[string]keyPair {
	noon := time.Unix(1_600_000_000, 0)
	at := func(zone string) time.Time { return noon.In(Must(value.Location(zone))) }
	point := func(x float64) schema.Point { return schema.Point{SRID: 7203, X: x, Y: 1} }
	hour := schema.LocalTime(time.Hour)
	return map[string]keyPair{
		"an integer and a float":   {int64(1), 1.0, true},
		"a number and its text":    {int64(1), "1", false},
		"beyond a float's digits":  {int64(1<<53 + 1), float64(1 << 53), false},
		"lists of numbers":         {[]any{int64(1), int64(2)}, []any{1.0, 2.0}, true},
		"lists with a fraction":    {[]any{1.0, 2.0}, []any{1.0, 2.5}, false},
		"a list and its item":      {[]any{int64(1)}, int64(1), false},
		"one instant, one zone":    {at("Europe/Berlin"), at("Europe/Berlin"), true},
		"one instant, two offsets": {at("+01:00"), at("+02:00"), false},
		"one instant, two zones":   {at("Europe/Berlin"), at("Europe/Paris"), false},
		"a zone and its offset":    {at("Europe/Berlin"), at("+02:00"), false},
		"UTC and no offset":        {at("UTC"), at("+00:00"), false},
		"one time, two offsets":    {schema.Time{Clock: hour}, schema.Time{Clock: 2 * hour, Offset: 3600}, false},
		"a day and 24 hours":       {schema.Duration{Days: 1}, schema.Duration{Seconds: 86400}, false},
		"zeros in points":          {point(0), point(minusZero), false},
	}
}

func TestHashesAndEncodedKeysAgreeOnWhatIsEqual(t *testing.T) {
	hash := func(v any) keyHash {
		var h hasher
		OK(t, h.addValue("id", "id", v))
		return h.sum()
	}
	pairs := keyPairs()
	// These are equal by Cypher's =, although a constraint tells them apart.
	pairs["zeros"] = keyPair{0.0, minusZero, true}
	pairs["zeros in lists"] = keyPair{[]any{0.0, 2.5}, []any{minusZero, 2.5}, true}
	for name, c := range pairs {
		t.Run(name, func(t *testing.T) {
			Equal(t, bytes.Equal(value.AppendKey(nil, c.a), value.AppendKey(nil, c.b)), c.equal)
			Equal(t, hash(c.a) == hash(c.b), c.equal)
		})
	}
}

func TestAConstraintAgreesOnWhatIsEqual(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	g.Raw(t, "CREATE CONSTRAINT FOR (n:K@) REQUIRE n.id IS UNIQUE")
	for name, c := range keyPairs() {
		t.Run(name, func(t *testing.T) {
			g.Raw(t, "MATCH (n:K@) DELETE n")
			for _, v := range []any{c.a, c.b} {
				g.Raw(t, "MERGE (:K@ {id: $v})", "v", neo.ToDriver(v))
			}
			g.Has(t, "MATCH (n:K@) RETURN count(n) = 1", []any{c.equal})
		})
	}
}
