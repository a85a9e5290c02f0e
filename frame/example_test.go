package frame_test

import (
	"fmt"
	"log"

	"github.com/cypherframe/cypherframe/frame"
)

func ExampleFromRows() {
	people, err := frame.FromRows([]string{"name", "born"}, [][]any{{"Ada", 1815}, {"", nil}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(people)
	// Output:
	// name       born
	// string  integer
	// ──────  ───────
	// Ada        1815
	// ""         null
	// 2 rows, 2 columns
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

type order struct {
	Customer string   `frame:"customer"`
	Price    *float64 `frame:"price"`
	Count    int      `frame:"count"`
}

var orders = must(
	frame.FromStructs([]order{{"Ada", new(2.5), 4}, {"Bo", new(9.0), 1}, {"Ada", nil, 2}, {"Ada", new(1.0), 3}}))

func ExampleChain() {
	totals := orders.Chain().
		Derive("total", "price * count").
		Group([]string{"customer"}, frame.CountRows(), frame.Sum("total").As("spent")).
		Sort("spent desc")
	fmt.Println(totals)
	// Output:
	// customer    count  spent
	// string    integer  float
	// ────────  ───────  ─────
	// Ada             3   13.0
	// Bo              1    9.0
	// 2 rows, 3 columns
}

func ExampleStepError() {
	_, err := orders.Chain().Head(3).Sort("cost").Select("customer").Frame()
	fmt.Println(err)
	// Output: step 2 (Sort): there is no column "cost": the columns are "customer", "price", "count"
}

func ExampleChain_Window() {
	running := orders.Chain().Window(frame.WindowOptions{By: []string{"customer"}, Sort: []string{"count"}},
		frame.Rank(), frame.Shift("count", 1).As("before"), frame.Sum("count").Cumulative().As("so_far"))
	fmt.Println(running.Drop("price"))
	// Output:
	// customer    count     rank   before   so_far
	// string    integer  integer  integer  integer
	// ────────  ───────  ───────  ───────  ───────
	// Ada             4        3        3        9
	// Bo              1        1     null        1
	// Ada             2        1     null        2
	// Ada             3        2        2        5
	// 4 rows, 5 columns
}

func ExampleFrame_Join() {
	towns := must(frame.FromColumns([]string{"name", "town"}, []string{"Ada"}, []string{"Alder"}))
	joined := must(orders.Head(2).Join(towns, frame.JoinOptions{
		Kind: frame.LeftJoin, On: []string{"customer"}, RightOn: []string{"name"},
	}))
	fmt.Println(must(joined.Values("town")))
	// Output: [Alder <nil>]
}

func ExampleFrame_FilterFunc() {
	cheap, err := orders.FilterFunc(func(r *frame.Row) bool {
		price, ok := r.Float("price")
		return ok && price < 5
	})
	if err != nil {
		log.Fatal(err)
	}
	var rows []order
	if err := cheap.ToStructs(&rows); err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(rows), *rows[1].Price)
	// Output: 2 1
}
