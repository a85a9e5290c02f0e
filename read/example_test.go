package read_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/read"
)

func ExampleQuery() {
	ctx := context.Background()
	db, err := bolt.Open(ctx, bolt.ConfigFromEnv())
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	days, err := read.Query(ctx, db, read.CypherQuery{
		Cypher: "UNWIND range(1, $n) AS n RETURN n, date('2024-02-27') + duration({days: n}) AS day",
		Params: map[string]any{"n": 2},
	})
	fmt.Println(days, err)
	// Output:
	//       n  day
	// integer  date
	// ───────  ──────────
	//       1  2024-02-28
	//       2  2024-02-29
	// 2 rows, 2 columns <nil>
}

func ExampleStreamQuery() {
	ctx := context.Background()
	db, err := bolt.Open(ctx, bolt.ConfigFromEnv())
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	rows, err := read.StreamQuery(ctx, db, read.CypherQuery{Cypher: "UNWIND [1, 2, 'three'] AS v RETURN v"})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(strings.Replace(rows.Warnings()[0], "; ", "\n", 1))
	fmt.Println(rows.Each(func(f *frame.Frame) error {
		fmt.Println(f.Len(), "rows")
		return nil
	}))
	// Output:
	// column "v" has mixed types (2 integer, 1 string), so it became string
	// NodeQuery.Exact keeps the original values, and NodeQuery.Cast picks one type
	// 3 rows
	// <nil>
}
