package frame_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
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
		{prices.Derive("v", "v ?? 0"), []any{"0.00", "9.00", "10.00"}},
		{prices.Derive("v", "v > 9 ? -1e-3 : v"), []any{"-0.001", "9.000", nil}},
		{prices.Derive("v", "v ?? sum(v ?? 100)"), []any{"9.00", "10.00", "119.00"}},
		{prices.Derive("v", "v ?? (countRows() * 100)"), []any{"9.00", "10.00", "300.00"}},
		{prices.Derive("v", `v ?? "none"`), []any{"10.00", "9.00", "none"}},
		{prices.Filter("v == max(v)"), []any{"10.00"}},
		{prices.Filter(`float(v) < float(max(v)) && "$" + v == "$9.00"`), []any{"9.00"}},
	} {
		Same(t, exact(Must(c.rows.Sort("v").Frame()), "v"), c.want)
	}
	Fails(t, fill(1e300).Err(), "does not fit a decimal")
}

func TestDecimalsAreNotAddedAsText(t *testing.T) {
	prices := decimals(4, 2, `"10.00"`, `"9.00"`)
	for _, source := range []string{"v + v", "let p = v; p + p", `(v ?? "0") + sum(v).over(v)`} {
		Fails(t, prices.Derive("x", source).Err(), "would take a decimal for text")
	}
}

func TestDecimalsAreComparedAsNumbers(t *testing.T) {
	prices := decimals(38, 2, `"10.10"`, `"9.00"`, `"9007199254740993.00"`, "null")
	for source, want := range map[string][]any{
		"v == 10.1":              {true, false, false, nil},
		`v != "10.1"`:            {false, true, true, nil},
		`v > "9.5"`:              {true, false, true, nil},
		"10 <= v":                {true, false, true, nil},
		"v > 9007199254740992":   {false, false, true, nil},
		"v < max(v)":             {true, true, false, nil},
		"(v ?? 0) == 0":          {false, false, false, true},
		"v in [9, 10.1]":         {true, true, false, nil},
		`v not in ["9", "n/a"]`:  {true, false, true, nil},
		"v in 1..9":              {false, true, false, nil},
		`v in split("9 x", " ")`: {false, true, false, nil},
		`v[1:] == "0.1"`:         {false, false, false, nil},
		"v in collect(v)":        {true, true, true, nil},
		`v == "n/a"`:             {false, false, false, nil},
		`v < float("Inf")`:       {true, true, true, nil},
		"v == nil":               {false, false, false, true},

		"v in collect(v ?? 0.125)":         {true, true, true, nil},
		"v in collect(v ?? 0.125).over(v)": {true, true, true, nil},
		`let p = v; let q = p; q > "9.5"`:  {true, false, true, nil},
	} {
		t.Run(source, func(t *testing.T) { Same(t, exact(Must(prices.Derive("x", source).Frame()), "x"), want) })
	}
	_, err := prices.Filter(`v < "n/a"`).Frame()
	Fails(t, err, "compares a decimal only with a number")
}

func TestDecimalsInListsAndStructsAreNumbersToo(t *testing.T) {
	price := &arrow.Decimal128Type{Precision: 4, Scale: 2}
	line := arrow.StructOf(arrow.Field{Name: "price", Type: price}, arrow.Field{Name: "zip", Type: textTypes[0]})
	columns := arrow.NewSchema([]arrow.Field{
		{Name: "prices", Type: arrow.ListOf(price), Nullable: true},
		{Name: "lines", Type: arrow.ListOf(line), Nullable: true},
		{Name: "fees", Type: arrow.MapOf(textTypes[0], price), Nullable: true},
	}, nil)
	orders := frame.From(frame.FromTable(Must(array.TableFromJSON(memory.DefaultAllocator, columns, []string{`[
		{"prices": ["10.00", "9.00"], "lines": [{"price": "10.00", "zip": "01"}, {"price": "9.00", "zip": "1"}],
		 "fees": [{"key": "post", "value": "10.00"}]}, {}]`}))))
	for _, source := range []string{
		"prices[0] > prices[1]",
		"9 in prices",
		"prices == [10, 9]",
		`all(prices, # > "8.5")`,
		"any(lines, .price == 9)",
		"any(lines, any(prices, # == 9) && .zip == '1')",
		"lines[0].zip != lines[1].zip",
		"find(lines, .zip == '01').price > 9.5",
		"let p = map(lines, .price); p[0] > p[1]",
		"reverse(prices)[0] < prices[:1][0]",
		"flatten([prices, prices])[3] == 9",
		"sortBy(prices, float(#))[0] == 9",
		"sum(lines, float(.price)) == 19",
		"fees.post == 10 && 'post' in fees && 10 in values(fees)",
		"lines[1].price == min(lines[1].price)",
		"prices != nil ? [prices] == [[10, 9]] && [10, 9] in [prices] : nil",
		"prices != nil ? 10 in collect(first(prices)) : nil",
		"{a: prices[0], b: '01'}.a > '9.5' && {a: prices[0], b: '01'}.b != '1'",
		"groupBy(lines, .zip)['01'][0].price == 10",
		"reduce(prices, #acc > # ? #acc : #) == 10",
	} {
		t.Run(source, func(t *testing.T) {
			Same(t, exact(Must(orders.Derive("x", source).Frame()), "x"), []any{true, nil})
		})
	}
	first := Must(orders.Derive("v", "lines[0].price").Concat(decimals(4, 2, `"9.00"`)).Sort("v").Frame())
	Same(t, exact(first, "v"), []any{"9.00", "10.00", nil})
	for _, source := range []string{
		"sort(prices)", "sortBy(lines, .price)", "prices[0] + prices[1]", "sum(prices)", "sum(lines, .price)",
		"reduce(prices, #acc + #)", "reduce(lines, #acc + .price, prices[0])",
	} {
		Fails(t, orders.Derive("x", source).Err(), "for text")
	}
	Fails(t, decimals(4, 2, `"9.00"`).Derive("x", "sort(collect(v))").Err(), "for text")
	Fails(t, orders.Derive("x", "max(find(lines, true).price)").Err(), "would compare decimals")
	Fails(t, failure(orders.Derive("x", "max(prices)").Frame()), "invalid argument for max")
}

func TestDecimalsInDictionariesAndListsSortAsNumbers(t *testing.T) {
	price := &arrow.Decimal128Type{Precision: 4, Scale: 2}
	coded := dictionary(t, price, `["10.00", null, "9.00", "-1.00", "-2.00"]`, "[0, 1, 2, 3, 4]")
	for _, a := range []arrow.Array{coded, inExtension(coded)} {
		Same(t, exact(Must(chainOf(a).Sort("v").Frame()), "v"), []any{"-2.00", "-1.00", "9.00", "10.00", nil})
		Same(t, exact(Must(chainOf(a).Group(nil, frame.Max("v").As("v")).Frame()), "v"), []any{"10.00"})
	}
	Same(t, exact(Must(chainOf(coded).Derive("x", "max(v)").Frame()), "x")[0], any("10.00"))
	lists := decimals(4, 2, `"10.00"`, `"9.00"`).Group(key("v"), frame.Collect("v").As("all")).Sort("all")
	Same(t, exact(Must(lists.Frame()), "v"), []any{"9.00", "10.00"})
}

func TestDecimalsWithANegativeScaleKeepTheirValues(t *testing.T) {
	b := array.NewDecimal128Builder(memory.DefaultAllocator, &arrow.Decimal128Type{Precision: 3, Scale: -2})
	b.AppendValues([]decimal128.Num{decimal128.FromI64(999), {}, decimal128.FromI64(-1)}, nil)
	hundreds := chainOf(b.NewArray())
	Same(t, exact(Must(hundreds.Frame()), "v"), []any{"99900", "0", "-100"})
	for source, want := range map[string]any{"max(v)": "99900", "min(v)": "-100", "sum(v)": "99800"} {
		Same(t, exact(Must(hundreds.Derive("x", source).Frame()), "x")[0], want)
	}
}

// chainOf has a column v, with a record for each array.
func chainOf(parts ...arrow.Array) *frame.Chain {
	columns := arrow.NewSchema([]arrow.Field{{Name: "v", Type: parts[0].DataType(), Nullable: true}}, nil)
	var records []arrow.Record
	for _, a := range parts {
		records = append(records, array.NewRecord(columns, []arrow.Array{a}, int64(a.Len())))
	}
	return frame.From(frame.FromTable(array.NewTableFromRecords(columns, records)))
}
