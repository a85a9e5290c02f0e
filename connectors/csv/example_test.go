package csv_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/frame"
)

func ExampleOpen() {
	// prices.csv is as a German spreadsheet saves it: 007;1.234,50;01.02.2024
	rows, err := csv.Open(context.Background(), "testdata/prices.csv", csv.ReadOptions{DateOrder: "dmy"})
	if err != nil {
		log.Fatal(err)
	}
	prices, err := rows.Collect()
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range prices.Columns() {
		fmt.Println(c.Name, c.Type, prices.Row(0).Value(c.Name))
	}
	// Output:
	// sku string 007
	// price float 1234.5
	// since date 2024-02-01
}

func ExampleWrite() {
	people, err := frame.FromRows([]string{"id", "zip", "tags"}, [][]any{
		{1, "10115", []string{"admin"}},
		{2, "", nil},
	})
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	name := filepath.Join(dir, "people.csv")
	if err := csv.Write(context.Background(), name, people.Stream(), csv.WriteOptions{}); err != nil {
		fmt.Println(err)
	}
	text, _ := os.ReadFile(name)
	fmt.Print(string(text))
	// Output:
	// id,zip:string,tags:string[]
	// 1,10115,"[""admin""]"
	// 2,"",
}
