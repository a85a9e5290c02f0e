//go:build duckdb_arrow

// Duckdb runs a query in DuckDB, and writes its result to the Neo4j database that NEO4J_URI names.
//
// It is a module of its own, because DuckDB's driver needs cgo. Run it in this folder:
//
//	go run -tags duckdb_arrow .
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/cypherframe/cypherframe/connectors/arrow18"
	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/write"
)

const islands = "SELECT id, name, people, founded FROM '../demo/islands.csv'"

func main() {
	ctx := context.Background()
	db, err := bolt.Open(ctx, bolt.ConfigFromEnv())
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	report, err := load(ctx, db, islands, "DuckIsland")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report)
}

// load merges a node for each row of a query, by its column id.
func load(ctx context.Context, db *bolt.DB, query, label string) (*graph.Report, error) {
	// DuckDB would otherwise download any extension that a query needs.
	duck, err := duckdb.NewConnector("?autoinstall_known_extensions=false", nil)
	if err != nil {
		return nil, err
	}
	defer duck.Close()
	conn, err := duck.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	tables, err := duckdb.NewArrowFromConn(conn)
	if err != nil {
		return nil, err
	}

	reader, err := tables.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	rows, err := arrow18.FromReader(reader)
	if err != nil {
		return nil, err
	}
	mapping := schema.NodeMapping{Labels: []string{label}, Key: schema.Key{{Column: "id"}}}
	return write.Nodes(ctx, db, rows, mapping, write.Options{})
}
