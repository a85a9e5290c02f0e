package ledger

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/neo"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestOnlyALaterVersionIsRefused(t *testing.T) {
	OK(t, checkVersion("a job", int64(neo.LedgerVersion-1)))
	OK(t, checkVersion("a job", int64(neo.LedgerVersion)))
	Fails(t, checkVersion("a job", int64(neo.LedgerVersion+1)), "the ledger of a job")
}

func TestPlacesKeepTheirStoredForm(t *testing.T) {
	places := []int64{9, 2, 3, 4, 0, 200}
	packed := packRuns(places)
	Equal(t, packed, []byte{0, 3, 3, 8, 0xfc, 2})

	var set spill.Bits
	Equal(t, unpackRuns(&set, packed), 6)
	for place := range int64(256) {
		Equal(t, set.Has(place), slices.Contains(places, place))
	}
}

func TestRefsKeepTheirStoredForm(t *testing.T) {
	want := []Ref{{Name: []byte("ab"), ID: 5, Stamp: 1}, {Name: []byte("ac"), ID: 4, Stamp: 2}}
	var refs Refs
	for _, ref := range want {
		refs.Add(ref)
	}
	Equal(t, refs.packed, []byte{10, 2, 0, 4, 'a', 'b', 1, 2, 2, 2, 'c'})

	var got []Ref
	keep := func(ref Ref) error {
		ref.Name = slices.Clone(ref.Name)
		got = append(got, ref)
		return nil
	}
	OK(t, unpackRefs(refs.packed, keep))
	Equal(t, got, want)
	for _, cut := range []int{1, 5, 8, 10} {
		Equal(t, errors.Is(unpackRefs(refs.packed[:cut], keep), ErrDamaged), true)
	}
}

func TestAnotherRunIsAwaitedOnlyWhileItCommits(t *testing.T) {
	for name, c := range map[string]struct{ commitsFor, runsFor, want time.Duration }{
		"ended":        {0, 0, 0},
		"killed":       {0, time.Hour, idleTime},
		"completes":    {time.Minute, time.Minute, time.Minute},
		"killed later": {time.Minute, time.Hour, time.Minute + idleTime},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				OK(t, awaitIdle(t.Context(), func() (bool, int64, error) {
					elapsed := time.Since(start)
					return elapsed < c.runsFor, 1 + int64(min(elapsed, c.commitsFor)/time.Second), nil
				}))
				Equal(t, time.Since(start), c.want)
			})
		})
	}
}
