// Calls is a service that writes a few rows at a time: it merges a Parquet file as Person nodes, ten to a call, on one
// connection of the library.
package main

import (
	"context"
	"log"
	"os"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/write"
)

const callRows = 10

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: calls FILE")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, file string) error {
	db, err := bolt.Open(ctx, bolt.ConfigFromEnv())
	if err != nil {
		return err
	}
	rows, err := parquet.Open(ctx, file, parquet.ReadOptions{})
	if err != nil {
		return err
	}
	people := schema.NodeMapping{Labels: []string{"Person"}, Key: schema.Key{{Column: "id"}}}
	return rows.Each(func(f *frame.Frame) error {
		for _, record := range f.Records() {
			for from := int64(0); from < record.NumRows(); from += callRows {
				slice := record.NewSlice(from, min(from+callRows, record.NumRows()))
				few, err := frame.FromTable(array.NewTableFromRecords(slice.Schema(), []arrow.Record{slice}))
				if err == nil {
					_, err = write.Nodes(ctx, db, few.Stream(), people, write.Options{})
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}
