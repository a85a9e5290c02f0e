package lists

import (
	"slices"
	"testing"
	"time"
)

func TestCopiesLeaveTheListAlone(t *testing.T) {
	list := []int{3, 1, 2, 1}
	odd := func(n int) bool { return n%2 == 1 }
	for _, c := range []struct{ got, want []int }{
		{Keep(list, odd), []int{3, 1, 1}},
		{Without(list, 1, 4), []int{3, 2}},
		{AddNew(slices.Clip(list), 4, 2, 4), []int{3, 1, 2, 1, 4}},
		{list, []int{3, 1, 2, 1}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
}

// A mapping tells no list of columns from an empty one.
func TestNilAndEmptyStayApart(t *testing.T) {
	none := func(int) bool { return false }
	if Keep(nil, none) != nil || Without(nil, 1) != nil {
		t.Error("nil became a list")
	}
	if Keep([]int{1}, none) == nil || Without([]int{1}, 1) == nil {
		t.Error("a list became nil")
	}
}

func TestSearches(t *testing.T) {
	if !Overlap([]int{1, 2}, []int{2, 3}) || Overlap([]int{1}, []int{2}) {
		t.Error("Overlap is wrong")
	}
	if !HasAlike([]time.Month{time.May}, time.May) || HasAlike([]time.Month{time.May}, time.June) {
		t.Error("HasAlike is wrong")
	}
}
