package write_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/write"
)

func ExamplePreviewNodes() {
	ctx := context.Background()
	books, _ := frame.FromRows([]string{"code", "pages"}, [][]any{{"0-1", "320"}})
	mapping := schema.NodeMapping{Labels: []string{"Book"}, Key: schema.Key{{Property: "isbn", Column: "code"}}}
	opts := write.Options{Cast: map[string]string{"pages": "integer"}}

	got, _, err := write.PreviewNodes(ctx, books.Stream(), mapping, opts)
	if err != nil {
		log.Fatal(err)
	}
	want, _ := frame.FromRows([]string{"<labels>", "isbn", "pages"}, [][]any{{[]string{"Book"}, "0-1", 320}})
	if diff := frame.Diff(want, got, frame.DiffOptions{}); diff != "" {
		log.Fatal(diff)
	}
	fmt.Println(got.Row(0).Map())
	// Output: map[<labels>:[Book] isbn:0-1 pages:320]
}
