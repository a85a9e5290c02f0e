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
