package sqlrows_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	_ "modernc.org/sqlite"

	"github.com/cypherframe/cypherframe/connectors/sqlrows"
)

func ExampleOpen() {
	ctx := context.Background()
	warehouse, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = warehouse.Close() }()
	if _, err := warehouse.Exec("CREATE TABLE ships (name text, built date, tons real)"); err != nil {
		log.Panic(err)
	}

	result, err := warehouse.QueryContext(ctx, "SELECT name, built, tons FROM ships WHERE tons > ?", 100)
	if err != nil {
		log.Panic(err)
	}
	rows, err := sqlrows.Open(ctx, result, sqlrows.ReadOptions{})
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = rows.Close() }()
	for _, c := range rows.Columns() {
		fmt.Println(c.Name, c.Type)
	}
	// Output:
	// name string
	// built date
	// tons float
}
