package spill_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/internal/base/spill"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestIntsComeOnceAndInOrderWhateverTheirSpread(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		special := rapid.SampledFrom([]int64{math.MinInt64, -1, 0, 1 << 60, 6 << 60, math.MaxInt64})
		given := rapid.SliceOf(rapid.OneOf(special, rapid.Int64())).Draw(t, "given")
		set := spill.NewInts(dir, rapid.SampledFrom([]int{32, 1 << 20}).Draw(t, "limit"))
		for _, n := range given {
			OK(t, set.Add(n))
		}
		var got []int64
		OK(t, set.Each(func(n int64) error {
			got = append(got, n)
			return nil
		}))
		OK(t, set.Close())
		Equal(t, got, slices.Compact(slices.Sorted(slices.Values(given))))
	})
}
