package frame_test

import (
	"fmt"
	"log"

	"github.com/cypherframe/cypherframe/frame"
)

func ExampleFrame_DrawBars() {
	picture, err := orders.Chain().
		Group([]string{"customer"}, frame.Sum("count").As("items")).
		DrawBars("customer", "items", frame.ChartOptions{Title: "Items bought"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(picture)
	// Output:
	// Items bought
	// Ada  9  ████████████████████████████████████████
	// Bo   1  ████
}

func ExampleFrame_Show() {
	fmt.Println(orders.Show(frame.TextOptions{Rows: 2, Digits: 2}))
	// Output:
	// customer  price    count
	// string    float  integer
	// ────────  ─────  ───────
	// Ada        2.50        4
	// …             …        …
	// Ada        1.00        3
	// 4 rows (2 shown), 3 columns
}
