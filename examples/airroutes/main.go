// Airroutes loads Kelvin R. Lawrence's air-routes data set into the Neo4j at NEO4J_URI, and exports the routes.
//
//	go run ./examples/airroutes FOLDER routes.parquet
//
// The folder holds nodes.csv and edges.csv.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/read"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/write"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: airroutes FOLDER OUTPUT.parquet")
	}
	ctx := context.Background()
	db, err := bolt.Open(ctx, bolt.ConfigFromEnv())
	if err == nil {
		err = loadPlaces(ctx, db, filepath.Join(os.Args[1], "nodes.csv"))
	}
	if err == nil {
		err = loadLinks(ctx, db, filepath.Join(os.Args[1], "edges.csv"))
	}
	if err == nil {
		err = exportRoutes(ctx, db, os.Args[2])
	}
	_ = db.Close()
	if err != nil {
		log.Fatal(err)
	}
}

func id(column string) schema.Key { return schema.Key{{Property: "id", Column: column}} }

func loadPlaces(ctx context.Context, db *bolt.DB, file string) error {
	rows, err := csv.Open(ctx, file, csv.ReadOptions{})
	if err != nil {
		return err
	}
	places := schema.NodeMapping{Labels: []string{"Place"}, LabelColumn: "~label", Key: id("~id")}
	report, err := write.Nodes(ctx, db, rows, places, write.Options{})
	fmt.Println(report) // it accounts for every row, after a failure too
	return err
}

func loadLinks(ctx context.Context, db *bolt.DB, file string) error {
	rows, err := csv.Open(ctx, file, csv.ReadOptions{})
	if err != nil {
		return err
	}
	report, err := write.Relationships(ctx, db, rows, schema.RelationshipMapping{
		TypeColumn: "~label",
		Source:     schema.Endpoint{Label: "Place", Key: id("~from")},
		Target:     schema.Endpoint{Label: "Place", Key: id("~to")},
		Key:        id("~id"),
	}, write.Options{})
	fmt.Println(report)
	return err
}

func exportRoutes(ctx context.Context, db *bolt.DB, file string) error {
	airport := []string{"airport"}
	routes := read.RelationshipQuery{Type: "route", Source: airport, Target: airport}
	rows, err := read.StreamRelationships(ctx, db, routes)
	if err != nil {
		return err
	}
	for _, warning := range rows.Warnings() {
		log.Print(warning)
	}
	return parquet.Write(ctx, file, rows, parquet.WriteOptions{})
}
