// Quickstart adds two columns to a CSV file, loads it into the Neo4j at NEO4J_URI, and reads it back.
// Run it from the top of the checkout.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/read"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/write"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	db, err := bolt.Open(ctx, bolt.ConfigFromEnv())
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()

	rows, err := frame.From(csv.Open(ctx, "examples/demo/islands.csv", csv.ReadOptions{})).
		Derive("density", "round(people / area, 1)").
		Window(frame.WindowOptions{Sort: []string{"density desc"}}, frame.Rank()).
		Stream()
	if err != nil {
		return err
	}
	report, err := write.Nodes(ctx, db, rows,
		schema.NodeMapping{Labels: []string{"DemoIsland"}, Key: schema.Key{{Column: "id"}}}, write.Options{})
	if err != nil {
		return err
	}
	fmt.Println(report)

	islands, err := read.Nodes(ctx, db, read.NodeQuery{Labels: []string{"DemoIsland"}, Where: "n.people > 500"})
	if err != nil {
		return err
	}
	fmt.Println(islands)
	return nil
}
