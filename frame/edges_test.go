package frame_test

import (
	"sync"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/frame"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestPeriodsStartWhereTheClocksChange(t *testing.T) {
	for _, c := range [][4]string{
		{"America/Sao_Paulo", "2018-11-04T12:00:00-02:00", `t.Truncate(duration("24h"))`, "2018-11-04T01:00:00-02:00"},
		{"Australia/Lord_Howe", "2024-10-06T02:45:00+11:00", `floor(t, "hour")`, "2024-10-06T02:30:00+11:00"},
		{"Australia/Lord_Howe", "2024-04-07T01:45:00+10:30", `floor(t, "hour")`, "2024-04-07T01:00:00+11:00"},
		{"America/New_York", "2024-11-03T01:30:00-05:00", `floor(t, "hour")`, "2024-11-03T01:00:00-05:00"},
		{"America/New_York", "2024-11-03T01:45:00-04:00", `t.Round(duration("1h"))`, "2024-11-03T01:00:00-05:00"},
	} {
		at := Must(time.Parse(time.RFC3339, c[1])).In(Must(time.LoadLocation(c[0])))
		Equal(t, string(Must(Must(of("t", at).Derive("t", c[2])).MarshalJSON())), `[{"t":"`+c[3]+`"}]`)
	}
}

func TestNamesInAPivot(t *testing.T) {
	f := Must(frame.FromRows(key("k", "count"), [][]any{{1, "a"}, {1, nil}, {2, "null"}, {2, "k"}}))
	Same(t, Must(f.Head(2).Pivot(key("k"), "count", frame.CountRows())).Row(0).Map(),
		map[string]any{"k": 1, "a": 1, "null": 1})
	Fails(t, failure(f.Pivot(key("k"), "count", frame.CountRows())),
		`a value of "count" would make a second column named "null"`)
	Fails(t, failure(f.Tail(1).Pivot(key("k"), "count", frame.CountRows())), `a second column named "k"`)
}

func TestDescribeFindsNoDeviationInEqualNumbers(t *testing.T) {
	Same(t, Must(of("v", 0.1, 0.1, 0.1).Describe()).Row(0).Value("std"), 0.0)
}

func TestNoiseDoesNotMismatchUnorderedRows(t *testing.T) {
	const noisy = 0.30000000000000004
	want := Must(frame.FromRows(key("x", "y"), [][]any{{0.3, 1.0}, {noisy, 2.0}}))
	got := Must(frame.FromRows(key("x", "y"), [][]any{{0.3, 2.0}, {noisy, 1.0}}))
	Equal(t, frame.Diff(want, got, frame.DiffOptions{IgnoreRowOrder: true, Tolerance: 1e-9}), "")
	Says(t, []string{frame.Diff(want, got, frame.DiffOptions{IgnoreRowOrder: true})}, "wanted row 1 is missing")
}

// It is for the race detector.
func TestReadersShareListsOfNulls(t *testing.T) {
	nothing := of("v", []any{nil}, []any{})
	rows := Must(nothing.Chain().Concat(nothing).Derive("key", "len(v)").Frame())
	var readers sync.WaitGroup
	sorted := make([]*frame.Chain, 4)
	for i := range sorted {
		readers.Go(func() { sorted[i] = rows.Chain().Sort("key") })
	}
	readers.Wait()
	for _, c := range sorted {
		Same(t, exact(Must(c.Frame()), "v"), []any{[]any{}, []any{}, []any{nil}, []any{nil}})
	}
}
