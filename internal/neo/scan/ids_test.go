package scan

import (
	"math"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func pages(ids *IDs, packs int, size int64) (all [][][]int64) {
	for ids.More() {
		all = append(all, Must(ids.Take(packs, size)).packs)
	}
	return all
}

func TestEachIDIsDealtOnce(t *testing.T) {
	Equal(t, pages(Span{First: 5, Last: 11}.IDs(), 2, 3), [][][]int64{{{5, 7}, {8, 10}}, {{11, 11}}})
	Equal(t, pages(Span{Last: -1}.IDs(), 2, 3), nil)
	Equal(t, pages(ListOf([]int64{9, -2, 1 << 62}).IDs(), 1, 2), [][][]int64{{{9, -2}}, {{1 << 62}}})
	Equal(t, pages(ListOf(nil).IDs(), 1, 2), nil)
}

func TestASpanPicksFromASortedList(t *testing.T) {
	list := ListOf([]int64{-4, 2, 3, 50, math.MaxInt64})
	Equal(t, pages(Must(list.Within(Span{First: 2, Last: 50})), 1, 9), [][][]int64{{{2, 3, 50}}})
	Equal(t, Must(list.Within(Span{First: 4, Last: 49})).More(), false)
	Equal(t, Must(list.Within(Span{First: math.MinInt64, Last: math.MaxInt64})).Total, 5)
}

func TestOnlyDenseIDsAreSought(t *testing.T) {
	for span, want := range map[Span]bool{
		{Last: -1}:                         true,
		{First: 1, Last: 250, Rows: 100}:   true,
		{First: 1, Last: 251, Rows: 100}:   false,
		{Last: 30 << 20, Rows: 2 << 20}:    true,
		{math.MaxInt64, math.MaxInt64, 1}:  false,
		{math.MinInt64, math.MaxInt64, 10}: false,
	} {
		if span.cheapToSeek() != want {
			t.Errorf("%+v: got %v", span, !want)
		}
	}
}

func TestTheRestOfAPageHasTheIDsThatWereNotTaken(t *testing.T) {
	ranges := Must(Span{First: 4, Last: 7}.IDs().Take(2, 2))
	ranges.taken = []int64{5}
	ranges.packTheRest()
	Equal(t, ranges.packs, [][]int64{{4, 6}, {7}})
	listed := Must(ListOf([]int64{8, 3, 5}).IDs().Take(2, 2))
	listed.size = 1
	listed.packTheRest()
	Equal(t, listed.packs, [][]int64{{8}, {3}, {5}})
}
