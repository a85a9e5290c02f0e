package keys

import (
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/schema"
)

// Rank is lower for a uniqueness constraint that is likelier to identify its entities for good, where another is on
// a name that may change: one of the kind key, then the shorter, then one whose name ends in id.
func Rank(c schema.Constraint) int {
	const notKey = 1 << 16
	rank := 2 * len(c.Properties)
	if c.Kind != "key" {
		rank += notKey
	}
	if len(c.Properties) == 0 || !strings.HasSuffix(strings.ToLower(c.Properties[0]), "id") {
		rank++
	}
	return rank
}

// Ranked gives a copy with the better keys first.
func Ranked(constraints []schema.Constraint) []schema.Constraint {
	return slices.SortedStableFunc(slices.Values(constraints), func(a, b schema.Constraint) int {
		return Rank(a) - Rank(b)
	})
}
