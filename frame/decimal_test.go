package frame_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/cypherframe/cypherframe/frame"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// decimals has a column v.
func decimals(precision, scale int32, cells ...string) *frame.Chain {
	t := &arrow.Decimal128Type{Precision: precision, Scale: scale}
	columns := arrow.NewSchema([]arrow.Field{{Name: "v", Type: t, Nullable: true}}, nil)
	rows := `[{"v": ` + strings.Join(cells, `}, {"v": `) + `}]`
	return frame.From(frame.FromTable(Must(array.TableFromJSON(memory.DefaultAllocator, columns, []string{rows}))))
}

func TestDecimalsStayNumbers(t *testing.T) {
	prices := decimals(4, 2, `"10.00"`, `"9.00"`, "null")
	fill := func(v any) *frame.Chain { return prices.FillNull(map[string]any{"v": v}) }
	outer := frame.JoinOptions{Kind: frame.OuterJoin, On: key("v")}
	running := prices.Head(2).Window(frame.WindowOptions{}, frame.Sum("v").Cumulative()).
		Rename(map[string]string{"v": "price"})
	for _, c := range []struct {
		rows *frame.Chain
		want []any
	}{
		{fill(0), []any{"0.00", "9.00", "10.00"}},
		{fill(nil), []any{"9.00", "10.00", nil}},
		{fill(-100.125), []any{"-100.125", "9.000", "10.000"}},
		{fill(1e-7), []any{"0.0000001", "9.0000000", "10.0000000"}},
		{fill("none"), []any{"10.00", "9.00", "none"}},
		{prices.Concat(decimals(38, 0, `"-200"`), of("v", nil)), []any{"-200.00", "9.00", "10.00", nil, nil}},
		{prices.Join(decimals(9, 2, `"100.00"`), outer), []any{"9.00", "10.00", "100.00", nil}},
		{running.Melt(frame.MeltOptions{Value: "v"}), []any{"9.00", "10.00", "10.00", "19.00"}},
		{prices.Filter("v == max(v)"), []any{"10.00"}},
		{prices.Filter(`float(v) < float(max(v)) && "$" + v == "$9.00"`), []any{"9.00"}},
	} {
		Same(t, exact(Must(c.rows.Sort("v").Frame()), "v"), c.want)
	}
	Fails(t, fill(1e300).Err(), "does not fit a decimal")
}

func TestDecimalsAreNotAddedOrOrderedAsText(t *testing.T) {
	prices := decimals(4, 2, `"10.00"`, `"9.00"`)
	for _, source := range []string{"v + v", `v > "5"`, "v < max(v)", `(v ?? "0") + sum(v).over(v)`, "5 <= v"} {
		Fails(t, prices.Derive("x", source).Err(), "would take a decimal for text")
	}
}
