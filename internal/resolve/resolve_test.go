package resolve_test

import (
	"testing"

	"github.com/cypherframe/cypherframe/internal/resolve"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestEachModeHasAnEffectOnANewKeyAndOnAKnownOne(t *testing.T) {
	for mode, want := range map[schema.Mode][2]resolve.Effect{
		"":            {resolve.Create, resolve.Change},
		schema.Merge:  {resolve.Create, resolve.Change},
		schema.Create: {resolve.Create, resolve.Duplicate},
		schema.Update: {resolve.NotFound, resolve.Change},
		schema.Delete: {resolve.Skip, resolve.Delete},
	} {
		Equal(t, [2]resolve.Effect{resolve.EffectOf(mode, false), resolve.EffectOf(mode, true)}, want)
	}
}

func TestOnlyANewEntityGetsCreateOnlyValues(t *testing.T) {
	for effect, want := range map[resolve.Effect][2]bool{
		resolve.Create: {true, true}, resolve.Change: {true, false},
		resolve.Delete: {}, resolve.Skip: {}, resolve.NotFound: {}, resolve.Duplicate: {},
	} {
		Equal(t, [2]bool{effect.Sets(false), effect.Sets(true)}, want)
	}
}

func TestAKeyMustFindExactlyOneEntity(t *testing.T) {
	for _, c := range []struct {
		ids  []int64
		want int64
	}{
		{[]int64{0}, 0},
		{[]int64{7, 7}, 7},
		{[]int64{0, 7}, resolve.Ambiguous},
		{[]int64{7, 8, 7}, resolve.Ambiguous},
		{[]int64{7, 8, 8}, resolve.Ambiguous},
	} {
		found := int64(resolve.Missing)
		for _, id := range c.ids {
			found = resolve.Match(found, id)
		}
		Equal(t, found, c.want)
	}
}

func TestTheFirstBadEndIsBlamed(t *testing.T) {
	for found, want := range map[[2]int64]string{
		{0, 0}:                               "",
		{resolve.Missing, 1}:                 "no P node has a = 1",
		{1, resolve.Missing}:                 "no P node has b = 2",
		{resolve.Ambiguous, resolve.Missing}: "more than one P node has a = 1",
	} {
		cause := ""
		if side, bad := resolve.BadEnd(found); bad {
			cause = resolve.KeyCause(found[side], "P node", [2]string{"a = 1", "b = 2"}[side])
		}
		Equal(t, cause, want)
	}
	Equal(t, resolve.RefCause(resolve.Missing, "x"), `no node of this job has the ref "x"`)
}
