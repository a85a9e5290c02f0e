package spill_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { Main(m) }

func TestSorterIsStableInMemoryAndOnDisk(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		sorter := spill.NewSorter(folder, rapid.SampledFrom([]int{1, 500, 1 << 20}).Draw(t, "limit"))
		want := [][2][]byte{}
		for i, key := range rapid.SliceOf(rapid.SliceOfN(rapid.ByteRange(0, 1), 0, 20)).Draw(t, "keys") {
			want = append(want, [2][]byte{append([]byte{}, key...), {byte(i)}})
			OK(t, sorter.Add(key, want[i][1]))
		}
		slices.SortStableFunc(want, func(a, b [2][]byte) int { return bytes.Compare(a[0], b[0]) })
		got := [][2][]byte{}
		OK(t, sorter.Each(func(key, data value.Reader) error {
			got = append(got, [2][]byte{key, data})
			return nil
		}))
		Equal(t, got, want)
		OK(t, sorter.Close())
	})
}

func TestFileTruncates(t *testing.T) {
	for _, limit := range []int{0, 4, 100} {
		file := spill.NewFile(t.TempDir(), limit)
		Must(file.Write([]byte("abc")))
		Must(file.Write([]byte("def")))
		OK(t, file.Truncate(2))
		Must(file.Write([]byte("x")))
		Equal(t, string(Must(io.ReadAll(Must(file.Section(0, file.Size()))))), "abx")
		OK(t, file.Close())
	}
}

func TestSortOnSeveralCores(t *testing.T) {
	for _, distinct := range []int{1, 3, 1e9} {
		random := rand.New(rand.NewPCG(1, 2))
		numbers := make([]int, 20_000)
		for i := range numbers {
			numbers[i] = random.IntN(distinct)
		}
		want := slices.Sorted(slices.Values(numbers))
		spill.Sort(numbers, cmp.Compare)
		Equal(t, slices.Equal(numbers, want), true)
	}
}

func TestAnIndexFindsKeysInAnyOrder(t *testing.T) {
	sorter := spill.NewSorter(t.TempDir(), 1<<20)
	name := func(n int) []byte { return fmt.Appendf(nil, "%06d", n) }
	for n := 10; n < 9000; n += 2 {
		OK(t, sorter.Add(name(n), name(n)))
	}
	OK(t, sorter.Add(name(500), []byte("+")))
	index := Must(spill.NewIndex(t.TempDir(), 100, Must(sorter.Sorted())))
	asked := []int{0, 10, 10, 11, 8998, 8996, 500, 9000, 12}
	var keys [][]byte
	for _, n := range asked {
		keys = append(keys, name(n))
	}
	found := make([]string, len(keys))
	OK(t, index.Find(keys, func(i int, value []byte) { found[i] = string(value) }))
	Equal(t, found, []string{"", "000010", "000010", "", "008998", "008996", "000500+", "", "000012"})
	OK(t, errors.Join(index.Close(), sorter.Close()))
}
