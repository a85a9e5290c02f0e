package main

import (
	"slices"

	"github.com/cypherframe/cypherframe/frame"
)

// operation has its twins, under the same name, in peer.py.
type operation struct {
	name string
	// checked is the column of integers that must agree, and in its order unless anyOrder is set.
	checked  string
	anyOrder bool
	run      func() *frame.Chain
}

func operations(orderRows, customers *frame.Frame) []operation {
	orders := orderRows.Chain()
	city, customer := []string{"city"}, []string{"customer"}
	cities := orders.Group(city, frame.CountRows().As("orders"))
	sums := []frame.Aggregate{frame.Sum("id").As("id"), frame.Mean("price"), frame.Max("count")}
	return []operation{
		{"filter", "id", false, func() *frame.Chain { return orders.Filter("price > 20 && count < 7") }},
		{"derive a number", "x", false, func() *frame.Chain { return orders.Derive("x", "count * 2 + id") }},
		{"sort by a float", "id", false, func() *frame.Chain { return orders.Sort("price") }},
		{"sort by a string and an integer", "id", false, func() *frame.Chain {
			return orders.Sort("city", "customer desc")
		}},
		{"join on an integer", "id", false, func() *frame.Chain {
			return orders.Join(customers, frame.JoinOptions{On: customer})
		}},
		{"join on a string", "id", false, func() *frame.Chain {
			return orders.Join(cities, frame.JoinOptions{Kind: frame.LeftJoin, On: city})
		}},
		{"group by a string", "id", false, func() *frame.Chain { return orders.Group(city, sums...) }},
		{"group by an integer", "id", false, func() *frame.Chain { return orders.Group(customer, sums...) }},
		{"count-distinct and median", "x", false, func() *frame.Chain {
			return orders.Group(city, frame.CountDistinct("customer").As("x"), frame.Median("price"))
		}},
		{"distinct", "id", false, func() *frame.Chain { return orders.Distinct("customer") }},
		{"rank", "x", false, func() *frame.Chain {
			return orders.Window(frame.WindowOptions{By: city, Sort: customer}, frame.Rank().As("x"))
		}},
		{"rolling sum", "x", false, func() *frame.Chain {
			return orders.Window(frame.WindowOptions{By: city}, frame.Sum("count").Rolling(7).As("x"))
		}},
		{"top 3 of each group", "id", false, func() *frame.Chain { return orders.Top(3, city, "price") }},
		{"pivot", "customer", true, func() *frame.Chain { return orders.Pivot(customer, "count", frame.Sum("id")) }},
		{"melt", "value", true, func() *frame.Chain {
			return orders.Melt(frame.MeltOptions{Keep: []string{"id"}, Columns: []string{"customer", "count"}})
		}},
	}
}

func (op operation) checksum(f *frame.Frame) (sum uint64) {
	numbers, _, err := f.Ints(op.checked)
	check(err)
	if op.anyOrder {
		slices.Sort(numbers)
	}
	for i, n := range numbers {
		sum += uint64(i+1) * uint64(n)
	}
	return sum
}
