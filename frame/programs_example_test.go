package frame_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
)

func ExampleStream_All() {
	ships, _ := frame.FromColumns([]string{"name"}, []string{"Tern", "Skua"})
	rows := ships.Stream()
	for row, err := range rows.All() {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row.Value("name"))
	}
	// Output:
	// Tern
	// Skua
}

func ExampleFrame_MarshalJSON() {
	ships, _ := frame.FromRows([]string{"name", "built"}, [][]any{{"Tern", schema.Date(19807)}, {"Skua", nil}})
	text, err := json.Marshal(ships)
	fmt.Println(string(text), err)
	// Output: [{"name":"Tern","built":"2024-03-25"},{"name":"Skua","built":null}] <nil>
}

func ExampleDiff() {
	want, _ := frame.FromRows([]string{"name", "tons"}, [][]any{{"Tern", 120}, {"Skua", 80}})
	got, _ := frame.FromRows([]string{"name", "tons"}, [][]any{{"Tern", 120}, {"Skua", nil}})
	fmt.Println(frame.Diff(want, got, frame.DiffOptions{}))
	// Output: row 2, column "tons": want 80, got null
}
