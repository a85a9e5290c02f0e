package write_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/write"
)

func ExampleNodes_mirror() {
	ctx := context.Background()
	db, err := bolt.Open(ctx, bolt.ConfigFromEnv())
	if err != nil {
		log.Fatal(err)
	}
	mapping := schema.NodeMapping{Labels: []string{"ExampleShelf"}, Key: schema.Key{{Column: "id"}}}
	var report *graph.Report
	for _, ids := range [][]int{{1, 2}, {2, 3}} {
		shelves, err := frame.FromColumns([]string{"id"}, ids)
		if err != nil {
			log.Fatal(err)
		}
		report, err = write.Nodes(ctx, db, shelves.Stream(), mapping, write.Options{Mirror: &graph.Mirror{}})
		if err != nil {
			log.Fatal(err)
		}
	}
	nodes := report.Changes.Nodes
	fmt.Println(nodes.Created, "created,", nodes.Unchanged, "unchanged,", nodes.Deleted, "deleted")
	if err := db.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 1 created, 1 unchanged, 1 deleted
}

func ExampleNodes() {
	ctx := context.Background()
	books, err := frame.FromRows([]string{"isbn", "pages"}, [][]any{{"0-1", 320}, {nil, 96}, {"0-1", 324}})
	if err != nil {
		log.Fatal(err)
	}
	db, err := bolt.Open(ctx, bolt.ConfigFromEnv())
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	mapping := schema.NodeMapping{Labels: []string{"ExampleBook"}, Key: schema.Key{{Column: "isbn"}}}
	report, err := write.Nodes(ctx, db, books.Stream(), mapping, write.Options{
		Rejects: func(_ context.Context, rows *frame.Stream) error {
			bad, err := rows.Collect()
			fmt.Println(bad)
			return err
		},
	})
	fmt.Println(report.Written, "written,", report.Folded, "folded,", report.Rejected, "rejected; error:", err)
	// Output:
	// isbn      pages  <reject.row>  <reject.column>  <reject.cause>
	// string  integer       integer  string           string
	// ──────  ───────  ────────────  ───────────────  ───────────────
	// null         96             2  isbn             the key is null
	// 1 row, 5 columns
	// 1 written, 1 folded, 1 rejected; error: <nil>
}
